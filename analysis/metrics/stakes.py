"""What is at stake in the replies that were unread, cut off or failed: how many they are, and what they could add."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from analysis.metrics.task import DOUBTS, Task, with_columns
from analysis.stats.groups import Groups
from analysis.stats.sums import Metric, in_percent

COUNT_COLUMNS = [f"n_{doubt}" for doubt in DOUBTS]
STAKE_COLUMNS = [*COUNT_COLUMNS, "if_right"]
_NO_DOUBTS = np.zeros(len(DOUBTS), int)


def with_stakes(
    table: pd.DataFrame, task: Task, metrics: Sequence[Metric], facets: Sequence[str], groups: Groups
) -> pd.DataFrame:
    """One model's scores with STAKE_COLUMNS, and a column for any other of the task's `alternatives`.

    `table` has `metric`, `group` and `estimate`, for the `groups` of `facets`. A rate of errors has no `if_right`,
    since it is no score. With repeats, `repeat_sd` is the standard deviation of the repeats' own scores.
    """
    return with_columns(table, _stakes(_keys(table), table["estimate"].to_numpy(), task, metrics, facets, groups))


def with_each_models_stakes(
    table: pd.DataFrame,
    tasks: Mapping[str, Task],
    metrics: Sequence[Metric],
    facets: Sequence[str],
    groups: Mapping[str, Groups],
) -> pd.DataFrame:
    """As `with_stakes`, for a table in which the rows of each `model` of `tasks` follow one another."""
    keys, estimates, models = _keys(table), table["estimate"].to_numpy(), table["model"].to_numpy(object)
    parts = []
    for model, task in tasks.items():
        rows = np.flatnonzero(models == model)
        parts.append(_stakes([keys[row] for row in rows], estimates[rows], task, metrics, facets, groups[model]))
    names = dict.fromkeys(name for part in parts for name in part)
    columns = {name: [part.get(name, np.nan * part["if_right"]) for part in parts] for name in names}
    return with_columns(table, {name: np.concatenate(values) for name, values in columns.items()})


def _stakes(
    keys: list[tuple[str, str]],
    estimate: np.ndarray,
    task: Task,
    metrics: Sequence[Metric],
    facets: Sequence[str],
    groups: Groups,
) -> dict[str, np.ndarray]:
    own = task.units_for(facets)
    is_score = np.isin([metric for metric, _ in keys], [metric.name for metric in metrics if metric.beside])

    def estimates(other: Task) -> np.ndarray:
        if (units := other.units_for(facets)).empty:
            return np.full(len(keys), np.nan)
        is_grouped_alike = all(facet in task.items for facet in facets) and units["item_id"].equals(own["item_id"])
        its_groups = groups if is_grouped_alike else task.groups(facets, units)
        its_keys = product([metric.name for metric in metrics], its_groups.table["group"].tolist())
        by_key = dict(zip(its_keys, in_percent(units, metrics, its_groups), strict=True))
        return np.array([by_key.get(key, np.nan) for key in keys], float)

    counts = _counts(task, own, groups)
    by_row = np.array([counts.get(group, _NO_DOUBTS) for _, group in keys], int).reshape(-1, len(DOUBTS))
    columns = dict(zip(COUNT_COLUMNS, by_row.T, strict=True)) | {"if_right": estimate}
    columns |= {name: estimates(other) for name, other in task.alternatives.items()}
    columns["if_right"] = np.where(is_score, columns["if_right"], np.nan)
    if task.repeats:
        columns["repeat_sd"] = np.where(is_score, np.std([estimates(one) for one in task.repeats], 0, ddof=1), np.nan)
    return columns


def _keys(table: pd.DataFrame) -> list[tuple[str, str]]:
    return list(zip(table["metric"].tolist(), table["group"].tolist(), strict=True))


def _counts(task: Task, units: pd.DataFrame, groups: Groups) -> dict[str, np.ndarray]:
    """Each group's doubts by kind. A reply counts once in a group, however many of the group's units hang on it."""
    if task.doubts is None or task.doubts.empty:
        return {}
    counts = np.zeros((len(groups.table), len(DOUBTS)), int)
    for key in {"item_id", "unit_id"}.intersection(task.doubts, units):
        members = pd.DataFrame({"group": groups.codes, key: units[key].array.take(groups.rows)}).drop_duplicates()
        found = members.merge(task.doubts[[key, "doubt"]].dropna().astype(object), on=key)
        np.add.at(counts, (found["group"].to_numpy(), pd.Index(DOUBTS).get_indexer(found["doubt"])), 1)
    by_name: dict[str, np.ndarray] = {}
    for name, row in zip(groups.table["group"].tolist(), counts, strict=True):
        by_name[name] = by_name.get(name, _NO_DOUBTS) + row
    return by_name


def could_be_explained(pairs: pd.DataFrame, scores: pd.DataFrame) -> np.ndarray:
    """For each pair, whether the lower model would draw level if its doubtful replies were all right."""
    keys = ["metric", "facet", "group"]
    to_gain = scores.assign(gain=scores["if_right"] - scores["estimate"]).set_index(["model", *keys])["gain"]
    lower = pairs["model_a"].where(pairs["difference"] < 0, pairs["model_b"])
    gain = to_gain.reindex(pd.MultiIndex.from_arrays([lower, *(pairs[key] for key in keys)])).to_numpy(float)
    gap = pairs["difference"].abs().to_numpy(float)
    return (gap > 1e-9) & (gain >= gap - 1e-9)
