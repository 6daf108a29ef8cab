"""From a stored run and its questions to a scored run."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import pandas as pd

from analysis.benchmarks.base import Benchmark, Outcome
from analysis.benchmarks.dataset import Dataset
from analysis.core.errors import InputError
from analysis.kinds.task import Task
from analysis.parameters import ScoringParameters
from analysis.results import repeats
from analysis.results.grading import Graded, grade_run
from analysis.results.review import (
    WAY_OUT,
    Review,
    Reviewed,
    doubtful_rows,
    facets_among,
    further_columns,
    headline_scores,
    kept,
    unknown_models,
)
from analysis.results.scored import Scored
from analysis.runs import corrected, definitions, settings, store
from analysis.runs.costs import Spending
from analysis.runs.store import Run
from analysis.stats.sums import share

_ROTATION = (
    share("circular_accuracy", "circular", beside=False),
    share("rotation_accuracy", "rotations", beside=False),
)


def score(run: Run, data: Dataset, scoring: ScoringParameters, abridged: bool = False) -> Scored:
    """Parse and score the raw replies that `run` holds for `data`'s items, as the review file has them.

    With `abridged`, long replies are kept without their middles.
    """
    benchmark, spending, surprises = data.benchmark, Spending.of(run), settings.surprises(run)
    if isinstance(benchmark, definitions.UndefinedBenchmark):  # Its questions and answers are an earlier run's.
        data = corrected.with_present_answers(data, benchmark)
    size = data.size or len(data.items)
    first, *further = repeats.samples(run, scoring.missing)
    answered = {item_id for item_id, _ in first}
    is_imported = "imported" in run.settings
    if scoring.missing is None and is_imported and data.items["item_id"].isin(answered).mean() < 0.5:
        # Such as people's answers to a sample. Nobody means the rest to count as wrong.
        data = replace(data, items=_with_ids(data, answered).items.reset_index(drop=True))
        if data.items.empty:
            chosen = f" ({data.selection})" if data.selection else ""
            raise InputError(
                f"{run.model} has a reply to none of these items{chosen}. Import predictions for them, or widen the "
                "selection."
            )
    scope = f"{len(data.items):,} of {size:,} items" if len(data.items) < size else ""
    whole_review = Review.named(scoring.review, benchmark.name)
    whole_review = whole_review.of_judged_replies() if benchmark.has_judge else whole_review
    of_run = whole_review.for_run(run)
    review = of_run.on(data.items["item_id"])
    if scoring.review is None:
        _check_one_table(review, run)
    excluded = review.excluded()
    graded = grade_run(run, first, data, scoring, review, abridged)
    others = [
        grade_run(run, replies, asked, scoring, review.on([]), abridged)  # A review reads the reply that is shown.
        for replies in further
        if len((asked := _with_ids(data, {item_id for item_id, _ in replies})).items)
    ]
    items = kept(graded.items, excluded, review)
    by_rules = None if graded.by_rules is None else kept(graded.by_rules, excluded, review)
    outcome = _outcome(benchmark, items, by_rules, scoring, bool(run.settings.get("rotate")))
    items = _with_scores(items, outcome, scoring)
    every = [(items, outcome), *_further(benchmark, others, excluded, scoring)]
    items, outcome = repeats.pooled(benchmark, every, is_imported)

    reread = set(items.loc[items["read_by"] == "review", "item_id"])
    before, without = items, []
    if excluded or reread:
        unreviewed = benchmark.score(_counted(graded.unreviewed, scoring), scoring)
        before = _with_scores(graded.unreviewed, unreviewed, scoring)
        every = [(before, unreviewed), *_further(benchmark, others, (), scoring)]
        before, unreviewed = repeats.pooled(benchmark, every, is_imported)
        without = headline_scores(unreviewed.tasks)
    taken = {str(name) for task in outcome.tasks.values() for name in (*task.metrics, *task.units, *task.variants)}
    columns = further_columns(items, review, taken)
    warnings = _warnings(whole_review, of_run, run, data) + graded.warnings
    facets = facets_among(columns)
    reviewed = Reviewed(review, before, excluded, reread, facets, without, warnings)
    outcome.provenance |= graded.provenance | reviewed.provenance
    outcome.notes += surprises
    data = replace(data, items=kept(data.items, excluded, review))
    return Scored(
        run, data, items.assign(**columns), outcome, scoring, spending, reviewed, scope, data.selection, tuple(columns)
    )


def _check_one_table(review: Review, run: Run) -> None:
    """The usual review file is named after the benchmark, and two tables with that name may have the same ids."""
    if review.rows.empty or "definition" not in run.about:
        return
    for other in store.stored(run.folder.parents[1], run.folder.parent.name):
        if definitions.is_other_table(other, run) and other.items()["item_id"].isin(review.rows["item_id"]).any():
            raise InputError(
                f"{run.name} and {other.name} are runs on different tables of one name, so {review.path} could be "
                f"about either. Give each table its own file with `-p review`, {WAY_OUT}."
            )


def _with_ids(data: Dataset, item_ids: set[str]) -> Dataset:
    return replace(data, items=data.items[data.items["item_id"].isin(item_ids)])


def _further(
    benchmark: Benchmark, others: list[Graded], excluded: Collection[str], scoring: ScoringParameters
) -> Iterator[tuple[pd.DataFrame, Outcome]]:
    """The scored items and the outcome of each repeat after the first."""
    for graded in others:
        is_kept = ~graded.items["item_id"].isin(excluded)
        if is_kept.any():
            by_rules = None if graded.by_rules is None else graded.by_rules[is_kept]
            outcome = _outcome(benchmark, graded.items[is_kept], by_rules, scoring, rotate=False)
            yield _with_scores(graded.items[is_kept], outcome, scoring), outcome


def _outcome(
    benchmark: Benchmark, items: pd.DataFrame, by_rules: pd.DataFrame | None, scoring: ScoringParameters, rotate: bool
) -> Outcome:
    """The tasks, each with its doubtful replies and with what it would be had those been read otherwise."""
    counted = _counted(items, scoring)
    outcome = benchmark.score(counted, scoring)
    alternatives = {}
    if counted["doubt"].notna().any():
        alternatives["if_right"] = benchmark.if_right(counted, outcome, scoring)
    if by_rules is not None:
        alternatives["without_reader"] = benchmark.score(_counted(by_rules, scoring), scoring).tasks
    for name, task in outcome.tasks.items():  # A task may come with doubts of its own, where its judge failed.
        doubts = _doubts(task, counted, "pair" if name in benchmark.derived_tasks else "item_id")
        outcome.tasks[name] = replace(
            task,
            others=(*task.others, *_ROTATION) if rotate else task.others,
            doubts=pd.concat([doubts, task.doubts], ignore_index=True),
            alternatives={**task.alternatives} | {column: tasks[name].bare() for column, tasks in alternatives.items()},
        )
    return outcome


def _with_scores(items: pd.DataFrame, outcome: Outcome, scoring: ScoringParameters) -> pd.DataFrame:
    """An item that does not count has no score."""
    items = items if outcome.item_columns is None else items.assign(**outcome.item_columns)
    return items.assign(score=_counted(items, scoring)["score"] if outcome.item_scores is None else outcome.item_scores)


def _warnings(review: Review, rows: Review, run: Run, data: Dataset) -> list[str]:
    """Of the rows that do not do what they seem to. An item that a filter leaves out is not unknown."""
    known = set(data.items["item_id"].tolist())
    if not known.issuperset(rows.rows["item_id"]):
        known |= set(run.items()["item_id"])
    return doubtful_rows(rows, known) + unknown_models(review, run.folder.parent)


def _counted(items: pd.DataFrame, scoring: ScoringParameters) -> pd.DataFrame:
    if scoring.missing != "skip":
        return items
    counted = items[~items["status"].isin(["missing", "error"])]
    if counted.empty:
        raise InputError("No item here has a prediction, so `-p missing skip` leaves nothing. Widen the selection.")
    return counted


def _doubts(task: Task, items: pd.DataFrame, key: str) -> pd.DataFrame:
    """A row for each doubtful reply, under the id of the units that hang on it. A pair hangs on two replies."""
    ids = dict(zip(task.units[key].tolist(), task.units["item_id"].tolist(), strict=True))
    is_doubtful = items["doubt"].notna()
    units = items[key][is_doubtful].map(ids.get)
    return pd.DataFrame({"item_id": units, "doubt": items["doubt"][is_doubtful]}).dropna()
