"""From a stored run and its questions to a scored run."""

from dataclasses import replace

import pandas as pd

from analysis.benchmarks.dataset import Dataset
from analysis.core.errors import InputError
from analysis.core.parameters import ScoringParameters
from analysis.metrics.task import Task
from analysis.results.grading import grade_run
from analysis.results.scored import Scored
from analysis.runs.spending import Spending
from analysis.runs.store import Run
from analysis.stats.sums import share

_ROTATION = (
    share("circular_accuracy", "circular", beside=False),
    share("rotation_accuracy", "rotations", beside=False),
)


def score(run: Run, data: Dataset, scoring: ScoringParameters, scope: str = "", room: int | None = None) -> Scored:
    """Parse and score the raw replies that `run` holds for `data`'s items.

    Replies that together have more characters than `room` are scored whole, and then kept without their middles.
    """
    benchmark, spending, graded = data.benchmark, Spending.of(run), grade_run(run, data, scoring, room)
    run.forget_replies()
    items, counted = graded.items, _counted(graded.items, scoring)
    outcome = benchmark.score(counted, scoring)
    outcome.provenance |= graded.provenance
    alternatives = {}
    if counted["doubt"].notna().any():
        alternatives["if_right"] = benchmark.if_right(counted, outcome, scoring)
    if graded.by_rules is not None:
        alternatives["without_reader"] = benchmark.score(_counted(graded.by_rules, scoring), scoring).tasks
    for name, task in outcome.tasks.items():
        outcome.tasks[name] = replace(
            task,
            others=(*task.others, *_ROTATION) if run.settings.get("rotate") else task.others,
            doubts=_doubts(task, counted, "pair" if name in benchmark.derived_tasks else "item_id"),
            alternatives={column: tasks[name].bare() for column, tasks in alternatives.items()},
        )
    items["score"] = counted["score"] if outcome.item_scores is None else outcome.item_scores
    return Scored(run, data, items, outcome, scoring, spending, scope)


def _counted(items: pd.DataFrame, scoring: ScoringParameters) -> pd.DataFrame:
    if scoring.missing == "wrong":
        return items
    counted = items[~items["status"].isin(["missing", "error"])]
    if counted.empty:
        raise InputError("No item here has a prediction, so `-p missing skip` leaves nothing. Widen the selection.")
    return counted


def _doubts(task: Task, items: pd.DataFrame, key: str) -> pd.DataFrame:
    """A row for each doubtful reply, under the id of the units that hang on it. A pair hangs on two replies."""
    ids = task.units.drop_duplicates(key).set_index(key, drop=False)["item_id"]
    doubtful = items[items["doubt"].notna()]
    return pd.DataFrame({"item_id": doubtful[key].map(ids), "doubt": doubtful["doubt"]}).dropna()
