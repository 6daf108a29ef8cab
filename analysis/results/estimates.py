"""A task's scores in each group, with their intervals, their baselines and what hangs on the doubtful replies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.kinds.task import DOUBTS, Task
from analysis.stats import seeds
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
    `constant`, `constant_answer`, DOUBT_COLUMNS, one for any other of its task's `alternatives`, `n_runs` and `run_sd`,
    and with repeats `repeat_sd`.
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
    scores = scores.assign(n_runs=1, run_sd=np.nan).assign(**pd.concat(context or [pd.DataFrame()]))
    if (scores["n_runs"] > 1).any():
        scores, differences = _over_runs(scores, differences, metrics)
    return scores.drop(columns=["se", "degrees_of_freedom"]), differences.drop(columns="degrees_of_freedom")


def _over_runs(
    scores: pd.DataFrame, differences: pd.DataFrame, metrics: Sequence[Metric]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores and differences of tasks among which some have several runs.

    The intervals over videos are those of the runs' pooled answers. In a metric such as F1 the pooled score is not
    quite the mean of the runs' own, and is moved there.
    """
    move = (scores.pop("mean_of_runs") - scores["estimate"]).fillna(0)
    keyed = scores.assign(move=move).set_index(["model", "metric", "group"])
    a, b = (
        keyed.loc[pd.MultiIndex.from_frame(differences[[side, "metric", "group"]])] for side in ("model_a", "model_b")
    )
    scores = scores.assign(**scores[["estimate", "ci_low", "ci_high", "if_right"]].add(move, axis=0))
    gap_move = a["move"].to_numpy() - b["move"].to_numpy()
    differences = differences.assign(**differences[["difference", "ci_low", "ci_high"]].add(gap_move, axis=0))

    scores, differences = seeds.widened(scores, "estimate", scores), seeds.widened(differences, "difference", a, b)
    least, greatest = ({metric.name: metric.shown_bounds[end] for metric in metrics} for end in (0, 1))
    span = differences["metric"].map(greatest).astype(float) - differences["metric"].map(least).astype(float)
    for end in ("ci_low", "ci_high"):
        scores[end] = scores[end].clip(scores["metric"].map(least), scores["metric"].map(greatest))
        differences[end] = differences[end].clip(-span, span)
    return scores, differences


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
    more: dict[str, Any] = dict(zip(COUNT_COLUMNS, counts.T, strict=True))
    more["constant_answer"] = np.where(is_score, answers, None)
    if runs := task.runs or (task.repeats if task.repeats_may_be_runs else ()):
        each_run = pd.DataFrame([estimates(one.units_for(facets)) for one in runs])
        more |= {"n_runs": len(runs), "run_sd": each_run.std().to_numpy()}
        more["mean_of_runs"] = each_run.mean(skipna=False).to_numpy() if task.runs else np.nan
    return pd.DataFrame({"n_runs": 1, "run_sd": np.nan} | shown | more | others, scores.index)


def _doubts(task: Task, units: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """Each group's doubts by kind. A reply counts once in a group, however many of the group's units hang on it."""
    counts = np.zeros((len(groups.table), len(DOUBTS)), int)
    if task.doubts is not None and len(task.doubts):
        for key in {"item_id", "unit_id"}.intersection(task.doubts, units):
            members = pd.DataFrame({"group": groups.codes, key: units[key].array.take(groups.rows)}).drop_duplicates()
            found = members.merge(task.doubts[[key, "doubt"]].dropna().astype(object), on=key)
            np.add.at(counts, (found["group"].to_numpy(), pd.Index(DOUBTS).get_indexer(found["doubt"])), 1)
    return pd.DataFrame(counts, groups.table["group"]).groupby(level=0).sum()
