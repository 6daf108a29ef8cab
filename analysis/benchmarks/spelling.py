"""One group for a facet's value, however its letter case, spacing and punctuation vary."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd


def _key(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().replace("’", "'")
    return " ".join(re.sub("[_–—-]", " ", plain).split()).rstrip(".")


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def known_spelling(name: str, known: Iterable[str]) -> str:
    """`name` as `known` spells it. One that is not there only loses its spare white space."""
    key = _key(name)
    return next((one for one in known if _key(one) == key), None) or _tidy(name)


def one_spelling(names: pd.Series) -> pd.Series:
    """`names` with the variants of each replaced by its most common spelling."""
    counts = names.astype("str").value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    for name in map(str, counts.index):
        usual.setdefault(_key(name), _tidy(name))
    spelt = {name: usual[_key(name)] for name in map(str, counts.index)}
    return names.map(lambda name: spelt[str(name)], na_action="ignore")
