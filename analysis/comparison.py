"""Stored runs side by side, on the items that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis import benchmarks
from analysis.benchmarks.base import Benchmark
from analysis.errors import InputError
from analysis.evaluation import rescore
from analysis.metrics.task import Task
from analysis.parameters import CompareParameters
from analysis.runs import settings, store
from analysis.runs.store import Run
from analysis.scored import METRIC_COLUMNS, Scored
from analysis.stats.contest import scores_and_pairs

PAIR_COLUMNS = ["model_a", "model_b", "task", "metric", "difference", "ci_low", "ci_high", "p", "p_holm"]


@dataclass(frozen=True)
class Contest:
    """One task of one benchmark."""

    benchmark: Benchmark
    name: str
    runs: dict[str, Scored]
    tasks: dict[str, Task]  # On the shared items.
    left_out: int  # Items that only some of the runs have.
    scores: pd.DataFrame
    pairs: pd.DataFrame

    @property
    def task(self) -> Task:
        return next(iter(self.tasks.values()))

    @property
    def metric(self) -> str:
        return self.task.headline[0].name

    def overall(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of `scores` or `pairs` that rank the models."""
        return table[(table["facet"] == "overall") & (table["metric"] == self.metric)]

    @property
    def ranking(self) -> pd.DataFrame:
        return self.overall(self.scores).sort_values("estimate", ascending=False, kind="stable")


@dataclass(frozen=True, repr=False)
class Comparison:
    """`metrics` and `pairs` are the rows of metrics.csv and pairs.csv."""

    contests: list[Contest]
    parameters: CompareParameters
    notes: list[str]

    @property
    def runs(self) -> list[Scored]:
        return list({scored.run.folder: scored for own in self.contests for scored in own.runs.values()}.values())

    @property
    def caveat(self) -> str:
        return max((scored.caveat for scored in self.runs), key=len)

    @property
    def metrics(self) -> pd.DataFrame:
        table = pd.concat([contest.scores for contest in self.contests], ignore_index=True)
        return table[[*METRIC_COLUMNS, "method", "rank_best", "rank_worst", "benchmark"]]

    @property
    def pairs(self) -> pd.DataFrame:
        table = pd.concat([contest.pairs for contest in self.contests], ignore_index=True)
        return table.loc[table["facet"] == "overall", [*PAIR_COLUMNS, "n", "benchmark"]].reset_index(drop=True)

    def _repr_html_(self) -> str:
        from analysis.report import display

        return display.comparison(self)

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.runs)} runs>"


def compare(benchmark: str, models: str | Sequence[str] | None = None, **parameters: Any) -> Comparison:
    """Compare stored runs of one benchmark, or of `all`. It takes the compare notebook's parameters."""
    checked = CompareParameters.checked(parameters | {"benchmark": benchmark, "models": models})
    everything = checked.benchmark == "all"
    chosen = list(benchmarks.all_benchmarks().values()) if everything else [benchmarks.get(checked.benchmark)]
    runs = [run for own in chosen for run in store.stored(checked.store, own.name)]
    if not runs:
        raise InputError(
            f"{checked.store} holds no run of {checked.benchmark}. Run its notebook, or correct -p runs_dir."
        )
    runs, notes = _of_one_kind(store.choose(runs, checked.models) if checked.models else runs, checked.models)
    contests = []
    for own in chosen:
        held = [run for run in runs if run.about["benchmark"] == own.name]
        scored = {label: rescore(run, checked) for label, run in zip(settings.labels(held), held, strict=True)}
        for task in dict.fromkeys(task for one in scored.values() for task in one.tasks):
            contests += _contest(own, task, scored, () if everything else own.facets, checked, notes)
    if not contests:
        raise InputError("These runs have no item in common. Name runs that overlap, with -p models A,B.")
    return Comparison(contests, checked, notes)


def _of_one_kind(runs: list[Run], names: list[str] | None) -> tuple[list[Run], list[str]]:
    """Synthetic and real runs never mix: the real ones win, unless a name that was asked for would be lost."""
    real = [run for run in runs if not run.synthetic]
    if len(real) in (0, len(runs)):
        return runs, []
    for name in set(names or ()) - {word for run in real for word in (run.name, run.model)}:
        raise InputError(f"{name} ran on synthetic data and {real[0].name} on real data. Give -p models one kind only.")
    return real, [f"Left out, since they are synthetic: {', '.join(run.name for run in runs if run.synthetic)}."]


def right_answers(items: pd.DataFrame) -> pd.Series:
    """Each item's right answer, by id, in a form that does not depend on the options' order."""
    rows = zip(items["gold"], items["labels"], items["options"], strict=True)
    texts = [
        options[labels.index(gold)] if options else None if labels else str(gold) for gold, labels, options in rows
    ]
    return pd.Series(texts, items["item_id"], object)


def _contest(
    benchmark: Benchmark,
    name: str,
    scored: dict[str, Scored],
    facets: Sequence[str],
    parameters: CompareParameters,
    notes: list[str],
) -> list[Contest]:
    held = {label: _asked(one, name) for label, one in scored.items()}
    if absent := [label for label, ids in held.items() if not ids]:
        notes.append(f"Left out of {name}, for which they hold no prediction: {', '.join(absent)}.")
    runs = {label: one for label, one in scored.items() if label not in absent}
    if not runs:
        return []
    shared, some = set.intersection(*(held[label] for label in runs)), set.union(*held.values())
    golds = pd.concat([right_answers(one.items[one.items["item_id"].isin(shared)]) for one in runs.values()])
    if revised := set(golds.index[golds.groupby(level=0).transform("nunique") > 1]):
        notes.append(
            f"{len(revised):,} items of {name} are left out: their right answer differs between the runs' data."
        )
    if not (shared := shared - revised):
        notes.append(f"The runs have no item of {name} in common.")
        return []

    tasks = {label: one.tasks[name].on(shared) for label, one in runs.items()}
    units, first = {label: task.units for label, task in tasks.items()}, next(iter(tasks.values()))
    parts = [scores_and_pairs(units, first.headline, (), parameters.seed, parameters.n_boot)]
    for facet in facets:
        # A facet that needs the videos may be known for some runs only.
        known = [
            set(table.loc[table[facet].notna(), "item_id"]) if facet in table else set() for table in units.values()
        ]
        if known[0] and all(ids == known[0] for ids in known):
            parts.append(scores_and_pairs(units, first.headline[:1], [facet], parameters.seed, parameters.n_boot))
    scores, pairs = (
        pd.concat(tables, ignore_index=True).assign(task=name, benchmark=benchmark.name)
        for tables in zip(*parts, strict=True)
    )
    return [Contest(benchmark, name, runs, tasks, len(some - shared), scores, pairs)]


def _asked(scored: Scored, task: str) -> set[str]:
    """The items of a task that a run was asked. A pair needs both of its questions."""
    if task not in scored.tasks:
        return set()
    units, missing = scored.tasks[task].units, scored.items[scored.items["status"] == "missing"]
    key = "pair" if task in scored.benchmark.derived_tasks else "item_id"
    return set(units.loc[~units[key].isin(missing[key]), "item_id"])
