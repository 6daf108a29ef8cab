"""Choosing items: by the values of their columns, as a validation or test part, or as a seeded sample."""

import unicodedata
from collections.abc import Mapping
from numbers import Real
from typing import Any

import pandas as pd

from analysis.benchmarks.base import PREFIX
from analysis.core.errors import InputError, some_of, suggest
from analysis.core.files import digest

_MOST_NAMED = 5
_VALIDATION = ("val", "validation", "valid", "dev")
_MOST_TOGETHER = 24  # Questions on one clip. More would take a sample far past its limit.


def matches(items: pd.DataFrame, values: Mapping[str, Any], condition: Any = None) -> pd.Series:
    """Which rows meet the `condition`, and have one of the wanted values in each named column.

    Letter case does not matter, 0 is 0.0, and None stands for a missing value.
    """
    keep = pd.Series(True, items.index) if condition is None else _meeting(items, condition)
    for column, wanted in values.items():
        column = _column_for(column, wanted, items)
        if column not in items:
            raise InputError(f"The items have no column {column}. {suggest(column, map(str, items))}")
        is_mask = isinstance(wanted, pd.Series) and wanted.dtype == bool
        if callable(wanted) or is_mask:
            raise InputError(f"{column} needs values. For a condition, write where(condition).")
        held = items[column].astype(object).explode()
        if isinstance(wanted, str) and not held.map(_key).eq(_key(wanted)).any():  # As in the parameters: "D1,D5".
            wanted = [part.strip() for part in wanted.split(",")]
        keys, names = held.map(_key), {_key(value): value for value in _listed(wanted)}
        # A Series, such as another run's ids, is worked out and not typed: what it lacks here is no slip.
        unknown = [] if isinstance(wanted, pd.Series | pd.Index) else sorted(names.keys() - set(keys))
        if unknown:
            known = set(held.dropna().astype(str))
            listed = " or ".join(str(names[key]) for key in unknown[:_MOST_NAMED])
            raise InputError(f"No item has the {column} {listed}. {suggest(str(names[unknown[0]]), known)}")
        is_among = items.index.isin(held.index[keys.isin(names)])
        if _is_a_column(wanted, items) and (is_among != (_keys(items[column]) == _keys(wanted))).any():
            raise InputError(
                f"{column} is given a whole column, which could be meant row by row. For that, write "
                f'where(lambda items: items["{column}"] == other). For any of its values, give '
                "other.drop_duplicates()."
            )
        keep &= is_among
    if not keep.any():
        raise InputError(f"No item has {selection_in_words(values)}. Ask for less.")
    return keep


def _meeting(items: pd.DataFrame, condition: Any) -> pd.Series:
    flags = pd.Series(condition(items) if callable(condition) else condition).convert_dtypes()
    if isinstance(condition, pd.Series) or callable(condition):
        by_id = flags.index.dtype == items["item_id"].dtype and flags.index.is_unique
        labels = pd.Index(items["item_id"]) if by_id else items.index
        flags = flags.reindex(labels) if labels.isin(flags.index).all() else flags.head(0)
    if flags.dtype != "boolean" or len(flags) != len(items):
        raise InputError('A condition is a boolean for each item, as in where(lambda items: items["score"] < 0.5).')
    if not flags.any():
        raise InputError("No item meets the condition. Ask for less.")
    return pd.Series(flags.fillna(False).to_numpy(bool), items.index)


def _is_a_column(wanted: Any, items: pd.DataFrame) -> bool:
    """Ids never repeat, and are meant as a set."""
    return isinstance(wanted, pd.Series) and wanted.index.equals(items.index) and not _keys(wanted).is_unique


def _column_for(name: str, wanted: Any, items: pd.DataFrame) -> str:
    """A table's own `task` is `meta_task`. That is the one meant, where our `task` has none of these values."""
    theirs = PREFIX + name
    if theirs not in items or name not in items:
        return name
    keys = {_key(value) for value in _listed(wanted)}
    return name if keys & set(items[name].astype(object).explode().map(_key)) else theirs


def selection_in_words(values: Mapping[str, Any], condition: Any = None) -> str:
    """As in `source=UCF101,Kinetics-700; item_id in 312 values`."""
    words = [] if condition is None else ["a condition"]
    for column, wanted in values.items():
        listed = [str(value) for value in _listed(wanted)]
        is_short = 0 < len(listed) <= _MOST_NAMED
        words.append(f"{column}={','.join(listed)}" if is_short else f"{column} in {len(listed):,} values")
    return "; ".join(words)


def selection_in_prose(selection: str) -> str:
    """For a paper: `split=test; limit=20` is ", from the test split, sampled at random"."""
    parts = []
    for name, _, value in (part.partition("=") for part in selection.split("; ") if "=" in part):
        usual = {"split": f"from the {'validation' if value == 'val' else value} split", "limit": "sampled at random"}
        if name not in ("seed", "val_share"):
            parts.append(usual.get(name, f"with {name.replace('_', ' ')} {value.replace(',', ', ')}"))
    return "".join(f", {part}" for part in parts)


def _listed(wanted: Any) -> list[Any]:
    if isinstance(wanted, set | frozenset):
        return sorted(wanted, key=str)
    return list(wanted) if pd.api.types.is_list_like(wanted) else [wanted]


def _keys(values: pd.Series) -> pd.Series:
    return values.astype(object).map(_key)


def _key(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "\0missing"
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{float(value):.15g}"
    return unicodedata.normalize("NFC", str(value)).casefold()


def in_split(items: pd.DataFrame, split: str, val_share: float) -> pd.Series:
    """Which rows are in a part. A video's part depends on its name alone, and so on no seed and no other video."""
    names = _VALIDATION if _key(split) in _VALIDATION else (_key(split),)
    if "split" in items:
        keep = _keys(items["split"]).isin(names)
        advice = f"The table's own column split has {some_of(items['split'].dropna().unique().tolist())}. Name one"
        advice += " of those, or rename that column to get our parts by source video."
    elif names in (_VALIDATION, ("test",)):
        is_val = items["cluster"].map(lambda video: int(digest(["split", str(video)])[:8], 16) / 16**8 < val_share)
        keep = is_val == (names == _VALIDATION)
        advice = f"These items are from {items['cluster'].nunique():,} videos. Use more, or change `-p val_share`."
    else:
        raise InputError(f"split cannot be {split!r}. Type `-p split val`, `-p split test` or `-p split all`.")
    if not keep.any():
        raise InputError(f"No item is in the split {split}. {advice}")
    return keep


def sample(items: pd.DataFrame, stratum: str, limit: int, seed: int) -> pd.DataFrame:
    """Whole clips, in proportion from each stratum and at least one from each. A larger limit holds a smaller's.

    Each part of a video is a clip. The questions of a clip that has very many are drawn one by one.
    """
    clip = items["video"].fillna(items["item_id"])
    part = items.reindex(columns=["start", "end"]).astype(float)
    clip = clip.mask(part.notna().any(axis=1), clip + " " + part["start"].map(str) + " " + part["end"].map(str))
    clip = clip.mask(clip.map(clip.value_counts()) > _MOST_TOGETHER, clip + " " + items["item_id"])
    clips = items[stratum].groupby(clip).agg(["min", "size"])
    clips = clips.loc[sorted(clips.index, key=lambda name: digest([seed, name]))]
    sizes = clips.groupby("min")["size"]
    midpoint = (sizes.cumsum() - clips["size"] / 2) / sizes.transform("sum")
    order = midpoint.where(sizes.cumcount() > 0, 0).sort_values(kind="stable")
    taken = clips["size"][order.index]
    return items[clip.isin(order.index[(taken.cumsum() - taken / 2 <= limit) | (order == 0)])]
