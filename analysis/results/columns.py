"""A user's own columns: adding them to a run's items, and taking one as a metric."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.core.column_names import composed
from analysis.core.errors import InputError, suggest
from analysis.kinds.task import Task

# The scores were worked out from these, and would not follow a change.
_SCORED_FROM = (
    "item_id",
    "task",
    "pair",
    "labels",
    "options",
    "gold",
    "response",
    "answer",
    "status",
    "score",
    "doubt",
)
_ALSO_SCORED_FROM = ("cluster", "cut_off", "repeat_answers", "repeat_scores", "agreement", "rotated_answers")


def assigned(items: pd.DataFrame, columns: Mapping[str, Any], metrics: Collection[str]) -> pd.DataFrame:
    """`items.assign(**columns)`, where a Series or a dict may also be indexed by item id."""
    if taken := [name for name in columns if name in _SCORED_FROM or name in metrics]:
        raise InputError(
            f"{' and '.join(taken)} cannot be assigned, since the benchmark's scores use that name and would not "
            f'follow. Choose another, as in assign(my_{taken[0]}=...).breakdown(metric="my_{taken[0]}").'
        )
    for name, values in columns.items():
        items = items.assign(**{name: _aligned(values(items) if callable(values) else values, items, name)})
    if items["cluster"].isna().any():
        raise InputError("Every item needs a cluster. Fill the gaps, as in cluster=values.fillna(items.item_id).")
    return with_composed(items, columns)


def with_composed(items: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """With the texts of these columns in NFC, so that the way an accent is written makes no group of its own."""
    texts = {name: items[name] for name in names if name in items and items[name].dtype in ("str", object)}
    return items.assign(**{name: cells.map(composed).astype(cells.dtype) for name, cells in texts.items()})


def _aligned(values: Any, items: pd.DataFrame, name: str) -> Any:
    values = pd.Series(values) if isinstance(values, Mapping) else values
    if not isinstance(values, pd.Series):
        if pd.api.types.is_list_like(values) and len(values) != len(items):
            raise InputError(f"{name} has {len(values):,} values for {len(items):,} items. Give one for each item.")
        return values
    if values.index.has_duplicates:
        raise InputError(f"The index of {name} repeats a label. Give one value for each item.")
    ids, by_id = items["item_id"].map(composed), values.rename(index=composed)
    if by_id.index.isin(ids).any():
        return by_id.reindex(ids).set_axis(items.index)
    if not values.index.isin(items.index).any():
        raise InputError(f"The index of {name} matches no item. Index it like `.items`, or by item_id.")
    is_renumbered = values.index.equals(pd.RangeIndex(len(values)))  # As after a merge. `where` keeps the old numbers.
    if is_renumbered and not (values.index.isin(items.index).all() or items.index.isin(values.index).all()):
        raise InputError(
            f"The rows of {name} are numbered from 0, and those of `.items` are not, so values would go to the wrong "
            'items. Index them by item_id, as in table.set_index("item_id")["column"].'
        )
    return values


@dataclass(frozen=True)
class AsScored:
    """A table of items, and a copy of the columns that its scores came from."""

    items: pd.DataFrame
    copy: pd.DataFrame

    @classmethod
    def of(cls, items: pd.DataFrame, tasks: Collection[Task], is_timed: bool) -> "AsScored":
        """The items as they are now. With `is_timed`, the scores came from the clips' lengths too."""
        ratios = [ratio for task in tasks for metric in task.metrics.values() for ratio in metric.ratios]
        summed = [name for ratio in ratios for name in (ratio.numerator, ratio.denominator)]
        summed += [name for task in tasks for metric in task.metrics.values() for name in metric.columns]
        names = dict.fromkeys([*_SCORED_FROM, *_ALSO_SCORED_FROM, *summed, *(["duration"] if is_timed else [])])
        copy = items.filter(list(names))
        lists = {str(name): cells.map(_copied).astype(object) for name, cells in copy.items() if cells.dtype == object}
        return cls(items, copy.assign(**lists))

    def edited(self) -> list[str]:
        """What has changed since: "the rows", or the names of columns. Their order is no edit."""
        names = [str(name) for name in self.copy if name in self.items and not self.items[name].equals(self.copy[name])]
        if not names or "item_id" not in self.items:
            return names
        if sorted(map(str, self.items["item_id"])) != sorted(self.copy["item_id"]):
            return ["the rows"]
        before, now = (table.sort_values("item_id", ignore_index=True) for table in (self.copy, self.items))
        return [name for name in names if not _comparable(before[name]).equals(_comparable(now[name]))]


def _copied(cell: Any) -> Any:
    """pandas's own copy would share the lists and dicts in the cells."""
    if isinstance(cell, dict):
        return {name: _copied(inner) for name, inner in cell.items()}
    return list(map(_copied, cell)) if isinstance(cell, list) else cell


def _comparable(cells: pd.Series) -> pd.Series:
    """Lists as text, since one that holds NaN need not equal its copy."""
    return cells.astype(object).map(lambda cell: repr(cell) if isinstance(cell, list | dict) else cell).astype(object)


def check_metric(name: str, items: pd.DataFrame, known: Collection[str]) -> None:
    """Refuse a name that is neither one of the `known` metrics, nor a column of booleans or of values from 0 to 1."""
    if name in known:
        return
    if name not in items:
        raise InputError(f"There is no metric or column {name}. {suggest(name, [*known, *map(str, items)])}")
    values = items[name].dropna().infer_objects()
    if values.empty:
        raise InputError(f"The column {name} has no values, and so cannot be a metric.")
    if not pd.api.types.is_numeric_dtype(values):
        raise InputError(
            f"A metric needs booleans or values from 0 to 1, and the column {name} holds {values.iloc[0]!r:.40}. "
            f'To group by it, write breakdown("{name}").'
        )
    if not values.astype(float).between(0, 1).all():
        raise InputError(
            f"A metric needs booleans or values from 0 to 1, and the column {name} runs from {values.min():g} to "
            f"{values.max():g}. Scale it, or compare it with a threshold."
        )
