"""Runs side by side, on the same items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.benchmarks import BenchmarkLike
from analysis.benchmarks.names import name_of
from analysis.core.caveats import joined
from analysis.core.display import Displayed
from analysis.core.errors import InputError, suggest
from analysis.metrics.stakes import STAKE_COLUMNS
from analysis.results import columns, entrants
from analysis.results.contest import Contest, hold_contest
from analysis.results.grading import ABRIDGED
from analysis.results.marks import marked
from analysis.results.parameters import CompareParameters
from analysis.results.scored import METRIC_COLUMNS, Scored

PAIR_COLUMNS = ["model_a", "model_b", "task", "metric", "difference", "ci_low", "ci_high", "p", "p_holm"]
Models = str | Scored | Sequence[str | Scored] | Mapping[str, Scored] | None


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """`metrics` and `pairs` are the rows of metrics.csv and pairs.csv."""

    contests: list[Contest]
    parameters: CompareParameters
    notes: list[str]

    @property
    def runs(self) -> list[Scored]:
        """The runs that take part in any task."""
        return list({id(scored): scored for contest in self.contests for scored in contest.runs.values()}.values())

    @property
    def caveat(self) -> str:
        """What every figure and table must say."""
        return joined(scored.caveat for scored in self.runs)

    @property
    def metrics(self) -> pd.DataFrame:
        """Each model's scores, overall and by facet."""
        table = pd.concat([contest.scores for contest in self.contests], ignore_index=True)
        names = [*METRIC_COLUMNS, "method", "rank_best", "rank_worst", "benchmark", *STAKE_COLUMNS]
        return self._marked(table[[*names, *(name for name in ("repeat_sd", "without_reader") if name in table)]])

    @property
    def pairs(self) -> pd.DataFrame:
        """Each pair's overall differences, a minus b."""
        table = pd.concat([contest.pairs for contest in self.contests], ignore_index=True)
        names = [*PAIR_COLUMNS, "n", "benchmark", "unread_could_explain"]
        return self._marked(table.loc[table["facet"] == "overall", names])

    @property
    def pairs_by_facet(self) -> pd.DataFrame:
        """Each pair's difference in each group of each facet. Holm's correction is within a facet."""
        table = pd.concat([contest.pairs for contest in self.contests], ignore_index=True)
        names = [*PAIR_COLUMNS[:4], "facet", "group", "n", *PAIR_COLUMNS[4:], "unread_could_explain"]
        return self._marked(table.loc[table["facet"] != "overall", names])

    def _marked(self, table: pd.DataFrame) -> pd.DataFrame:
        for scored in self.runs:
            scored.check_unedited()
        return marked(table.reset_index(drop=True), self.runs[0].data.synthetic, self.caveat)

    def _summary(self) -> tuple[list[str], pd.DataFrame]:
        return [self.caveat, *self.notes], pd.concat(contest.ranking for contest in self.contests)[METRIC_COLUMNS]

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.runs)} runs>"


def compare(benchmark: BenchmarkLike, models: Models = None, **parameters: Any) -> Comparison:
    """Compare runs of one benchmark, or of `all`. It takes the compare notebook's parameters.

    `models` holds names of models or stored runs, or scored runs, which may be filtered or assigned to. As a dict, it
    gives each scored run the name to print. `metric` is one of the benchmark's, or a column that all runs have. With
    a `reference`, only that model is tested against each other one, and Holm's correction is over those pairs.
    """
    names = entrants.names_of(models)
    given = CompareParameters.checked(parameters | {"benchmark": name_of(benchmark), "models": names})
    by_benchmark, notes = entrants.gather(benchmark, models, given)
    if given.reference:
        given = given.model_copy(update={"reference": _label_of(given.reference, by_benchmark)})
    contests = []
    for scored in by_benchmark:
        notes += remarks(scored)
        held = (hold_contest(task, scored, given, notes) for task in _tasks(scored, given))
        contests += [contest for contest in held if contest]
    if not contests:
        raise InputError("These runs have no item in common. Name runs that overlap, with `-p models A,B`.")
    if given.reference:
        notes.append(f"Only the pairs with {given.reference} are tested, and Holm's correction is over those alone.")
    return Comparison(contests, given, notes)


def _label_of(reference: str, by_benchmark: list[dict[str, Scored]]) -> str:
    runs = [(label, one) for scored in by_benchmark for label, one in scored.items()]
    labels = {label for label, _ in runs}
    if reference in labels:
        return reference
    meant = {label for label, one in runs if reference in (one.run.name, one.model)}
    if len(meant) > 1:
        raise InputError(f"The reference {reference} could be {' or '.join(sorted(meant))}. Name one of them.")
    if not meant:
        raise InputError(f"The reference {reference} is not among the runs compared. {suggest(reference, labels)}")
    return meant.pop()


def _tasks(scored: dict[str, Scored], given: CompareParameters) -> list[str]:
    """The runs' tasks; with a `metric`, those that have it."""
    tasks = {name: task for one in scored.values() for name, task in one.tasks.items()}
    if not given.metric:
        return list(tasks)
    known = {name for task in tasks.values() for name in task.metrics}
    if given.metric in known:
        return [name for name in tasks if all(_has(one, name, given.metric) for one in scored.values())]
    lacking = [label for label, one in scored.items() if given.metric not in one.items]
    if 0 < len(lacking) < len(scored):
        raise InputError(f"{', '.join(lacking)} has no column {given.metric}. Assign it to every run.")
    for one in scored.values():
        columns.check_metric(given.metric, one.items, known)
    derived = next(iter(scored.values())).benchmark.derived_tasks
    return [name for name, task in tasks.items() if name not in derived and task.has(given.metric)]


def _has(scored: Scored, task: str, metric: str) -> bool:
    return task not in scored.tasks or metric in scored.tasks[task].metrics


def remarks(scored: dict[str, Scored]) -> list[str]:
    """What a reader must know about one benchmark's runs."""
    imports: dict[str, list[str]] = {}
    for label, one in scored.items():
        if "imported" in one.run.settings:
            imports.setdefault(one.run.settings["imported"], []).append(label)
    notes = [f"Warning: {' and '.join(same)} hold the same replies." for same in imports.values() if len(same) > 1]
    long = [label for label, one in scored.items() if any(ABRIDGED in str(text) for text in one.items["response"])]
    if long:
        notes.append(f"Scored whole, but shortened in items.csv: the long replies of {', '.join(long)}.")
    for name in ("missing", "judge", "reader", "review"):
        if len({getattr(one.scoring, name) for one in scored.values()}) > 1:
            notes.append(f"Warning: the runs were scored with different values of {name}.")
    fullest = max(scored.values(), key=lambda one: len(one.items))
    notes += columns.blank_facets(fullest.benchmark, fullest.items)
    return notes + list(dict.fromkeys(note for one in scored.values() for note in one.reviewed.notes))
