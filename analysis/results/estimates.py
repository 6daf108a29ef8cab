"""A task's scores in each group, with their intervals, their baselines and what hangs on the doubtful replies."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.kinds.task import DOUBTS, Task
from analysis.stats.paired import scores_and_pairs
from analysis.stats.sums import Groups, Metric, tally

COUNT_COLUMNS = [f"n_{doubt}" for doubt in DOUBTS]
DOUBT_COLUMNS = [*COUNT_COLUMNS, "if_right"]


def estimate(
    tasks: Mapping[str, Task],
    metrics: Sequence[Metric],
    facets: Sequence[str],
    seed: int,
    n_boot: int,
    pairs: Sequence[tuple[str, str]] = (),
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each model's scores, and the differences of `pairs`. Every score of a run, wherever it is shown, is made here.

    `tasks` has one task on the same items, by model. Beside the columns of `scores_and_pairs`, a score has `chance`,
    `constant`, `constant_answer`, DOUBT_COLUMNS, one for any other of its task's `alternatives`, and with repeats
    `repeat_sd`.
    """
    groups = {model: task.groups(facets) for model, task in tasks.items()}
    units = {model: task.units_for(facets) for model, task in tasks.items()}
    scores, differences = scores_and_pairs(units, metrics, groups, seed, n_boot, pairs)
    void = [metric.name for metric in metrics if not all(task.can_split(metric, facets) for task in tasks.values())]
    scores, differences = (table[~table["metric"].isin(void)] for table in (scores, differences))
    context = [
        _context(rows, tasks[str(model)], metrics, facets, groups[str(model)])
        for model, rows in scores.groupby("model", sort=False)
    ]
    return scores.assign(**pd.concat(context or [pd.DataFrame()])), differences


def _context(
    scores: pd.DataFrame, task: Task, metrics: Sequence[Metric], facets: Sequence[str], groups: Groups
) -> pd.DataFrame:
    """The further columns for one model's scores. A rate of errors has no baseline and no `if_right`."""
    keys = list(zip(scores["metric"], scores["group"], strict=True))
    is_score = scores["metric"].isin([metric.name for metric in metrics if metric.beside]).to_numpy()

    def estimates(units: pd.DataFrame, its_groups: Groups | None = None) -> np.ndarray:
        if units.empty:
            return np.full(len(keys), np.nan)
        sums = tally(units, metrics, its_groups or task.groups(facets, units), None)
        found = dict(
            zip(zip(sums.table["metric"], sums.table["group"], strict=True), sums.scale * sums.estimates(), strict=True)
        )
        return np.array([found.get(key, np.nan) for key in keys])

    columns = {"chance": np.nan if task.chance is None else estimates(task.chance, groups), "constant": np.nan}
    answers = None
    if task.constants:
        each = np.array([estimates(units, groups) for units in task.constants.values()]).round(9)
        best = np.nan_to_num(each * np.where(scores["lower_is_better"], -1, 1), nan=-np.inf).argmax(0)
        columns["constant"], answers = each[best, np.arange(len(keys))], np.array(list(task.constants), object)[best]
        answers[np.isnan(columns["constant"])] = None  # A constant has no correlation.
    others = {name: estimates(other.units_for(facets)) for name, other in task.alternatives.items()}
    columns["if_right"] = others.pop("if_right", scores["estimate"].to_numpy())
    if task.repeats:
        columns["repeat_sd"] = np.std([estimates(one.units_for(facets)) for one in task.repeats], 0, ddof=1)
    shown = {name: np.where(is_score, values, np.nan) for name, values in columns.items()}
    counts = _doubts(task, task.units_for(facets), groups).reindex(scores["group"]).to_numpy()
    more = {"constant_answer": np.where(is_score, answers, None), **dict(zip(COUNT_COLUMNS, counts.T, strict=True))}
    return pd.DataFrame(shown | more | others, scores.index)


def _doubts(task: Task, units: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """Each group's doubts by kind. A reply counts once in a group, however many of the group's units hang on it."""
    counts = np.zeros((len(groups.table), len(DOUBTS)), int)
    if task.doubts is not None and len(task.doubts):
        for key in {"item_id", "unit_id"}.intersection(task.doubts, units):
            members = pd.DataFrame({"group": groups.codes, key: units[key].array.take(groups.rows)}).drop_duplicates()
            found = members.merge(task.doubts[[key, "doubt"]].dropna().astype(object), on=key)
            np.add.at(counts, (found["group"].to_numpy(), pd.Index(DOUBTS).get_indexer(found["doubt"])), 1)
    return pd.DataFrame(counts, groups.table["group"]).groupby(level=0).sum()
