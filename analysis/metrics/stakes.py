"""What is at stake in the replies that were unread, cut off or failed: how many they are, and what they could add."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.metrics.task import Task
from analysis.stats.groups import Groups
from analysis.stats.sums import Metric, tally

DOUBTS = ("unread", "cut_off", "failed")
COUNT_COLUMNS = [f"n_{doubt}" for doubt in DOUBTS]
STAKE_COLUMNS = [*COUNT_COLUMNS, "if_right"]


def with_stakes(
    table: pd.DataFrame, task: Task, metrics: Sequence[Metric], facets: Sequence[str], groups: Groups
) -> pd.DataFrame:
    """One model's scores with STAKE_COLUMNS, and a column for any other of the task's `alternatives`.

    `table` has `metric`, `group` and `estimate`, for the `groups` of `facets`. A rate of errors has no `if_right`,
    since it is no score. With repeats, `repeat_sd` is the standard deviation of the repeats' own scores.
    """
    counts = _counts(task, task.units_for(facets), groups).reindex(table["group"], fill_value=0)
    table = table.assign(**counts.set_axis(table.index).astype(int), if_right=table["estimate"])

    def estimates(other: Task) -> np.ndarray:
        if (units := other.units_for(facets)).empty:
            return np.full(len(table), np.nan)
        sums = tally(units, metrics, task.groups(facets, units), None)
        by_key = dict(zip(_keys(sums.table), 100 * sums.estimates(), strict=True))
        return np.array([by_key.get(key, np.nan) for key in _keys(table)], float)

    table = table.assign(**{name: estimates(other) for name, other in task.alternatives.items()})
    is_score = table["metric"].isin([metric.name for metric in metrics if metric.beside])
    if task.repeats:
        table["repeat_sd"] = np.where(is_score, np.std([estimates(one) for one in task.repeats], 0, ddof=1), np.nan)
    return table.assign(if_right=table["if_right"].where(is_score))


def _keys(table: pd.DataFrame) -> list[tuple[str, str]]:
    return list(zip(table["metric"], table["group"], strict=True))


def _counts(task: Task, units: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """Replies by group and doubt. A reply counts once in a group, however many of the group's units hang on it."""
    if task.doubts is None or task.doubts.empty:
        return pd.DataFrame(columns=COUNT_COLUMNS, dtype=int)
    codes, ids = pd.factorize(units["item_id"])
    places, kinds = ids.get_indexer(task.doubts["item_id"]), pd.Index(DOUBTS).get_indexer(task.doubts["doubt"])
    by_item = np.zeros((len(ids), len(DOUBTS)), int)
    np.add.at(by_item, (places[places >= 0], kinds[places >= 0]), 1)
    group, item = np.divmod(np.unique(groups.codes * len(ids) + codes[groups.rows]), max(len(ids), 1))
    counts = np.zeros((len(groups.table), len(DOUBTS)), int)
    np.add.at(counts, group, by_item[item])
    table = pd.DataFrame(counts, groups.table["group"], COUNT_COLUMNS)
    return table if table.index.is_unique else table.groupby(level=0).sum()


def could_be_explained(pairs: pd.DataFrame, scores: pd.DataFrame) -> np.ndarray:
    """For each pair, whether the lower model would draw level if its doubtful replies were all right."""
    keys = ["metric", "facet", "group"]
    to_gain = scores.set_index(["model", *keys]).eval("if_right - estimate")
    lower = pairs["model_a"].where(pairs["difference"] < 0, pairs["model_b"])
    gain = to_gain.reindex(pd.MultiIndex.from_arrays([lower, *(pairs[key] for key in keys)])).to_numpy(float)
    gap = pairs["difference"].abs().to_numpy(float)
    return (gap > 1e-9) & (gain >= gap - 1e-9)
