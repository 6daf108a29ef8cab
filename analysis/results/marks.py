"""What a table must say of itself wherever it goes: two columns, which survive `concat` and a CSV file."""

import re
from collections.abc import Iterable

import pandas as pd

SYNTHETIC = "Synthetic demo data: not a benchmark result."
MARK_COLUMNS = ["synthetic", "caveat"]


def marked(table: pd.DataFrame, synthetic: bool, caveat: str) -> pd.DataFrame:
    """`table` with the column `synthetic`, and with `caveat` if there is anything to say."""
    table = table.drop(columns=MARK_COLUMNS, errors="ignore").assign(synthetic=synthetic)
    return table.assign(caveat=caveat) if caveat else table


def joined(caveats: Iterable[str]) -> str:
    """Several caveats as one, with each sentence once."""
    sentences = (sentence for caveat in caveats for sentence in re.split(r"(?<=\.) (?=[A-Z])", caveat))
    return " ".join(dict.fromkeys(filter(None, sentences)))


def caveat_of(table: pd.DataFrame) -> str:
    """All that a table's marks say."""
    caveats = [SYNTHETIC] if "synthetic" in table and table["synthetic"].eq(True).any() else []
    if "caveat" in table:
        caveats += [str(caveat) for caveat in table["caveat"].dropna().unique()]
    return joined(caveats)
