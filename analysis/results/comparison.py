"""Runs side by side. A run has one score, that of its own report; a pair is tested on the items that both have."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.benchmarks import BenchmarkLike
from analysis.benchmarks.base import MOST_GROUPS
from analysis.benchmarks.names import name_of
from analysis.core.display import Displayed
from analysis.core.errors import InputError, some_of, suggest
from analysis.core.notes import Note, caveat, gathered, lines, marked
from analysis.kinds.choice import picked, right_answers
from analysis.kinds.task import Task
from analysis.parameters import CompareParameters
from analysis.results import ablations, columns, repeats
from analysis.results.estimates import DOUBT_COLUMNS, estimate
from analysis.results.grading import ABRIDGED
from analysis.results.scored import METRIC_COLUMNS, Scored
from analysis.results.selecting import OF_SCORING, Methods, each_run, names_of, select_runs
from analysis.runs import settings
from analysis.runs.costs import Spending
from analysis.stats import paired
from analysis.stats.bootstrap import FEWEST_CLUSTERS
from analysis.stats.stability import stability
from analysis.stats.sums import cluster_index, join, tally

PAIR_COLUMNS = ["model_a", "model_b", "task", "metric", "difference", "ci_low", "ci_high", "p", "p_holm"]
COST_COLUMNS = ["input_tokens", "output_tokens", "cost_usd"]
NEARLY_ALL = 0.95  # Of the fullest run's items. A run with fewer is set apart.

Models = str | Scored | Sequence[str | Scored] | Mapping[str, str | Scored | Sequence[str | Scored]] | None
Runs = dict[str, dict[str, Scored]]  # By benchmark, and then by the name to print.
Breakdowns = Literal["all", "paper", "none"]  # By every facet, as the benchmark's paper has them, or not at all.


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """`scores` and `differences` are tidy tables of every task, metric and group. The others are parts of those two.

    In both, `title` names the benchmark and the task, `is_headline` marks the metric that ranks the models, and
    `set_apart` a run that has only part of the items, or a pair with such a run. `is_derived` marks a task that is
    scored from the replies to others. `methods` has each model's scored runs, by benchmark and name.
    """

    methods: Methods
    scores: pd.DataFrame
    differences: pd.DataFrame
    shared: dict[str, dict[str, Task]]  # By title: the task of each ranked run, on the items that all of those have.
    parameters: CompareParameters
    notes: list[Note]
    name: str = "compare"  # Of its report's folder.

    @property
    def runs(self) -> Runs:
        """The scored runs, by benchmark and name. Those of a method that has several are numbered, as in "Ours #2"."""
        return {benchmark: each_run(methods) for benchmark, methods in self.methods.items()}

    @property
    def every_run(self) -> list[Scored]:
        """The runs of all benchmarks."""
        return [scored for of_benchmark in self.runs.values() for scored in of_benchmark.values()]

    @property
    def synthetic(self) -> bool:
        """Whether the runs are on generated data."""
        return self.every_run[0].data.synthetic

    @property
    def caveat(self) -> str:
        """What every figure and table must say."""
        return caveat(self.notes)

    @property
    def metrics(self) -> pd.DataFrame:
        """The rows of metrics.csv: each model's scores, overall and by facet, and a run's tokens and cost."""
        names = [*METRIC_COLUMNS, "method", "rank_best", "rank_worst", "benchmark", *DOUBT_COLUMNS]
        names += [name for name in ("repeat_sd", "without_reader") if name in self.scores]
        return self._marked(
            self.scores[[*names, "unit", "lower_is_better", "set_apart", "n_runs", "run_sd", *COST_COLUMNS]]
        )

    @property
    def pairs(self) -> pd.DataFrame:
        """The rows of pairs.csv: each pair's overall differences, a minus b."""
        names = [*PAIR_COLUMNS, "n", "benchmark", "unread_could_explain", "unit", "set_apart"]
        return self._marked(self.differences.loc[self.differences["facet"] == "overall", names])

    @property
    def pairs_by_facet(self) -> pd.DataFrame:
        """Each pair's difference in each group of each facet. Holm's correction is within a facet."""
        names = [*PAIR_COLUMNS[:4], "facet", "group", "n", *PAIR_COLUMNS[4:], "unread_could_explain", "unit"]
        return self._marked(self.differences.loc[self.differences["facet"] != "overall", names])

    @property
    def ranking(self) -> pd.DataFrame:
        """Each task's overall scores in the metric that ranks the models: the best first, and those set apart last."""
        table = self.scores[self.scores["is_headline"] & (self.scores["facet"] == "overall")]
        order = np.lexsort([-paired.merit(table), table["set_apart"], pd.factorize(table["title"])[0]])
        return self._marked(table.iloc[order])

    @property
    def summary(self) -> pd.DataFrame:
        """The columns of `ranking` that a reader needs first."""
        table = self.ranking.assign(task=lambda rows: rows["title"])
        names = ["task", "model", "metric", "n", "estimate", "ci_low", "ci_high", "unit", *DOUBT_COLUMNS]
        return table[[*names, *(["n_runs", "run_sd"] if (table["n_runs"] > 1).any() else [])]]

    @property
    def selection(self) -> str:
        """How the items of the ranked runs and of the reference were chosen, as in `limit=20`. "" for all items."""
        rows = self.scores[~self.scores["set_apart"] | (self.scores["model"] == self.parameters.reference)]
        runs = rows[["benchmark", "model"]].drop_duplicates().itertuples(index=False)
        return "; ".join(sorted({self.methods[benchmark][model][0].selection for benchmark, model in runs} - {""}))

    def notes_on(self, benchmark: str) -> list[Note]:
        """The notes that hold for one of the benchmarks."""
        own = next(iter(self.runs[benchmark].values())).benchmark.title
        tasks = set(self.scores.loc[self.scores["benchmark"] == benchmark, "title"]) - {own}
        notes = [note for note in self.notes if note.where in ("", own, *tasks)]
        return [note if note.where in tasks else replace(note, where="") for note in notes]

    def leads(self, facet: str = "overall") -> pd.DataFrame:
        """The differences in the ranking metric. `model_a` is the reference, or else the higher-ranked model."""
        table = self.differences[self.differences["is_headline"] & (self.differences["facet"] == facet)]
        places = {key: place for place, key in enumerate(self.ranking[["title", "model"]].itertuples(False, None))}

        def place_of(rows: pd.DataFrame, side: str) -> np.ndarray:
            return np.array([places[key] for key in zip(rows["title"], rows[side], strict=True)], int)

        if not self.parameters.reference:
            is_turned = place_of(table, "model_a") > place_of(table, "model_b")
            table = pd.concat([table[~is_turned], paired.turned(table[is_turned])])
        return self._marked(table.iloc[np.lexsort([place_of(table, "model_b"), place_of(table, "model_a")])])

    @property
    def ablations(self) -> pd.DataFrame:
        """The difference that each `change` of one setting makes, between two runs of one model."""
        return ablations.changes(self._first_runs, self.leads())

    @property
    def frame_curves(self) -> pd.DataFrame:
        """The scores of each set of runs that differ in nothing but their `frames`. `curve` names the set."""
        return ablations.frame_curves(self._first_runs, self.ranking.query("not set_apart"))

    @property
    def _first_runs(self) -> Runs:
        return {name: {label: runs[0] for label, runs in held.items()} for name, held in self.methods.items()}

    @property
    def settings(self) -> pd.DataFrame:
        """Each run's number of items, its tokens and cost, and its settings where runs of one benchmark differ."""
        tables = []
        for name, runs in self.runs.items():
            stored = [scored.run for scored in runs.values()]
            table = pd.DataFrame(settings.shown(stored)).drop(columns="imported", errors="ignore")
            # Most runs state no seed, and other models have other weights, of course.
            table = table.drop(columns=list({"seed", "revision"} - set(settings.unequal(stored))), errors="ignore")
            names = {"benchmark": name, "run": list(runs), "stored as": [run.name for run in stored]}
            sizes = [int((scored.items["status"] != "missing").sum()) for scored in runs.values()]
            table = pd.DataFrame(names).join(table.loc[:, table.nunique(dropna=False) > 1]).assign(n=sizes)
            tables.append(table.join(_costs(list(runs.values())).dropna(axis="columns", how="all")))
        table = pd.concat(tables, ignore_index=True)
        last = table.columns.intersection(["n", *COST_COLUMNS])
        return table[[*table.columns.drop(last), *last]]

    def answers(self, title: str, column: str) -> pd.DataFrame:
        """A column of the ranked runs' items, side by side. `picked` is the text of the option that a model chose.

        A method with several runs has that of its first.
        """
        tasks, table = self.shared[title], {}
        for model in filter(tasks.__contains__, self.ranking.loc[lambda rows: rows["title"] == title, "model"]):
            items = tasks[model].items.loc[tasks[model].units["item_id"].unique()]
            table[model] = picked(items) if column == "picked" else items[column]
        return pd.DataFrame(table)

    @cached_property
    def power(self) -> pd.DataFrame:
        """For each task the `detectable` difference and the `design_effect`, as medians over pairs and models."""
        rows, leads = [], self.leads()
        for title, tasks in self.shared.items():
            units, effects = next(iter(tasks.values())).units, []
            for task in tasks.values():
                by_item = task.units.assign(cluster=task.units["item_id"])
                sums = (tally(one, task.headline[:1], (), cluster_index(one)) for one in (task.units, by_item))
                effects += list(paired.design_effect(*sums))
            errors = leads.loc[(leads["title"] == title) & ~leads["set_apart"] & (leads["se"] > 1e-4), "se"]
            sizes = {"title": title, "items": units["item_id"].nunique(), "videos": units["cluster"].nunique()}
            rows.append(
                sizes | {"design_effect": pd.Series(effects).median(), "detectable": paired.detectable(errors.median())}
            )
        return pd.DataFrame(rows)

    @cached_property
    def stability(self) -> pd.DataFrame:
        """How each ranking fares on other sets of videos. docs/statistics.md has the method."""
        parts, leaders = [], self.ranking.drop_duplicates("title").set_index("title")["model"]
        for title, every in self.shared.items():
            first, tasks = next(iter(every.values())), {name: task for name, task in every.items() if _has_score(task)}
            if len(tasks) > 1 and len(clusters := cluster_index(first.units)) >= FEWEST_CLUSTERS:
                sums = join([tally(task.units, task.headline[:1], (), clusters) for task in tasks.values()])
                sizes = first.units.assign(one=1).groupby("cluster")[first.headline[0].counted].sum().reindex(clusters)
                found = stability(
                    sums, sizes.clip(lower=1).to_numpy(float), self.parameters.seed, self.parameters.n_boot
                )
                parts.append(found.assign(title=title, leader=leaders[title], unit=first.headline[0].unit))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["title", "check", "leader_kept"])

    def _marked(self, table: pd.DataFrame) -> pd.DataFrame:
        for scored in self.every_run:
            scored.check_unedited()
        return marked(table.reset_index(drop=True), self.synthetic, self.caveat)

    def _summary(self) -> tuple[list[str], pd.DataFrame]:
        return lines(self.notes), self.summary

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.every_run)} runs>"


def compare(benchmark: BenchmarkLike, models: Models = None, **parameters: Any) -> Comparison:
    """Compare runs of one benchmark, or of `all`. It takes the compare notebook's parameters.

    `models` holds names of models or stored runs, or scored runs, which may be filtered or assigned to. As a dict, it
    gives each the name to print, and a list of runs is one method, as in `{"Ours": [seed0, seed1, seed2]}`. `metric`
    is one of the benchmark's, or a column that all runs have. With a `reference`, only that model is tested against
    each other one, and Holm's correction is over those pairs.
    """
    given = CompareParameters.checked(parameters | {"benchmark": name_of(benchmark), "models": names_of(models)})
    methods, notes = select_runs(benchmark, models, given)
    if given.reference:
        given = given.model_copy(update={"reference": _label_of(given.reference, methods)})
    compared = compare_runs(methods, given, "none" if given.benchmark == "all" else "all", bool(given.models))
    return replace(compared, notes=notes + compared.notes)


def compare_runs(methods: Methods, given: CompareParameters, breakdowns: Breakdowns, test_all: bool) -> Comparison:
    """The comparison of scored runs.

    A run that is set apart is tested only with `test_all`, as the reference, or where no two runs are ranked.
    """
    scores, differences, shared = list[pd.DataFrame](), list[pd.DataFrame](), {}
    notes = [Note("reference", {"name": given.reference})] if given.reference else []
    for its_methods in methods.values():
        of_benchmark = each_run(its_methods)
        benchmark = next(iter(of_benchmark.values())).benchmark
        costs = pd.DataFrame({label: _costs(runs).mean(skipna=False) for label, runs in its_methods.items()}).T
        facets, found = _facets(of_benchmark, given, breakdowns)
        found += _notes_on(of_benchmark)
        notes += [replace(note, where=benchmark.title if len(methods) > 1 else "") for note in found]
        revised = _with_other_answers(of_benchmark)
        for name in _task_names(of_benchmark, given):
            title = f"{benchmark.title} {name.replace('_', ' ')}" if len(benchmark.max_tokens) > 1 else benchmark.title
            further = [one.metric for one in benchmark.paper.columns if one.task == name and breakdowns == "paper"]
            tasks = {
                label: repeats.of_method(
                    [_ranked_by(scored.tasks[name].bare(), given.metric, further) for scored in runs], benchmark.facets
                )
                for label, runs in its_methods.items()
                if all(scored.has_predictions(name) for scored in runs)
            }
            if absent := tuple(label for label in its_methods if label not in tasks):
                notes.append(Note("no_prediction", {"task": title}, absent))
            if tasks:
                of_runs, of_pairs, shared[title], found = _compare_tasks(tasks, facets, revised, given, test_all)
                notes += [
                    replace(note, where=title if title != benchmark.title or len(methods) > 1 else "") for note in found
                ]
                names = {"benchmark": benchmark.name, "task": name, "title": title}
                is_derived = name in benchmark.derived_tasks
                scores.append(of_runs.join(costs, on="model").assign(**names, is_derived=is_derived))
                differences.append(of_pairs.assign(**names, is_derived=is_derived))
    if not scores:
        raise InputError("None of these runs has a prediction. Name others, with `-p models A,B`.")
    of_runs, of_pairs = (pd.concat(parts, ignore_index=True) for parts in (scores, differences))
    return Comparison(methods, of_runs, of_pairs, shared, given, notes)


def _costs(runs: list[Scored]) -> pd.DataFrame:
    """COST_COLUMNS for each run: what the requests for its items took, in all of its tasks. Unknown ones are NaN."""
    rows = []
    for scored in runs:
        spent = Spending.of(scored.run, set(scored.items["item_id"])) if scored.spending.tokens else scored.spending
        rows.append((spent.tokens.get("input"), spent.tokens.get("output"), spent.price and spent.price.dollars))
    return pd.DataFrame(rows, columns=COST_COLUMNS, dtype=float)


def _compare_tasks(
    tasks: dict[str, Task], facets: list[str], revised: set[str], given: CompareParameters, test_all: bool
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Task], list[Note]]:
    """One task's scores and differences, the ranked runs' task on the items that they share, and notes."""
    tasks = _with_shared_metrics(tasks)
    items = {label: frozenset(task.units["item_id"]) for label, task in tasks.items()}
    holders = Counter(items.values())
    fullest = max(holders, key=lambda ids: (len(ids), ids == items.get(given.reference or ""), holders[ids]))
    ranked = [label for label in tasks if len(items[label] & fullest) >= NEARLY_ALL * len(fullest)]
    pairable = {label: _with_a_value(task) - revised for label, task in tasks.items()}
    common = frozenset.intersection(*(pairable[label] for label in ranked))

    wanted = [(given.reference, other) for other in tasks] if given.reference else combinations(tasks, 2)
    tested: dict[tuple[str, str], frozenset[str]] = {}  # The items on which each pair is tested.
    for a, b in ((a, b) for a, b in wanted if a != b and a in tasks):
        if a in ranked and b in ranked:
            tested[a, b] = common
        elif test_all or len(ranked) < 2 or (given.reference and a not in ranked):
            tested[a, b] = pairable[a] & pairable[b]
    scores, differences = _estimates(tasks, items, {pair: ids for pair, ids in tested.items() if ids}, facets, given)

    headline = next(iter(tasks.values())).headline[0].name
    scores = scores.assign(is_headline=scores["metric"] == headline, set_apart=~scores["model"].isin(ranked))
    is_apart = ~(differences["model_a"].isin(ranked) & differences["model_b"].isin(ranked))
    differences = differences.assign(is_headline=differences["metric"] == headline, set_apart=is_apart)
    differences["p_holm"] = differences.groupby(["metric", "facet", "set_apart"])["p"].transform(paired.holm)
    differences["unread_could_explain"] = _could_be_explained(differences, scores)
    between_ranked = differences[(differences["facet"] == "overall") & ~is_apart]
    for metric, rows in scores[(scores["facet"] == "overall") & ~scores["set_apart"]].groupby("metric"):
        rows = rows.dropna(subset="estimate")  # A constant answer has no correlation, and so no rank.
        ranks = paired.rank_intervals(rows["model"], between_ranked[between_ranked["metric"] == metric])
        scores.loc[rows.index, ["rank_best", "rank_worst"]] = np.column_stack(ranks)

    apart = [label for label in tasks if label not in ranked]
    notes = [Note("set_apart", {"n": len(items[label] & fullest), "of": len(fullest)}, (label,)) for label in apart]
    if len(ranked) > 1 and common != fullest:
        notes.append(Note("shared_items", {"n": len(common), "of": len(fullest)}))
    if given.reference and given.reference not in tasks:
        notes.append(Note("no_reference", {"name": given.reference}))
    doubted = paired.significant_wins(between_ranked.query("is_headline and unread_could_explain"))
    for winner, losers in doubted.groupby("winner", sort=False)["loser"]:
        notes.append(Note("could_explain", {"names": some_of(list(losers))}, (str(winner),)))
    notes += Note.counted("revised_answers", len(revised & fullest))
    return scores, differences, {label: tasks[label].on(common) for label in ranked}, notes


def _estimates(
    tasks: dict[str, Task],
    items: dict[str, frozenset[str]],
    tested: dict[tuple[str, str], frozenset[str]],
    facets: list[str],
    given: CompareParameters,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each run's scores on its own items, and each pair's differences on theirs. As a rule all are the same items."""
    first, scores, differences = next(iter(tasks.values())), [], []
    for ids in dict.fromkeys([*items.values(), *tested.values()]):
        own = [label for label in tasks if items[label] == ids]
        pairs = [pair for pair in tested if tested[pair] == ids]
        in_pairs = {label for pair in pairs for label in pair}
        on_these = {label: task.on(ids) for label, task in tasks.items() if label in own or label in in_pairs}
        usable = [
            name for name in facets if all(one.has(name) and name not in one.variants for one in on_these.values())
        ]
        for by in [[], *([name] for name in usable)]:
            metrics = first.headline[:1] if by else first.headline
            of_runs, of_pairs = estimate(on_these, metrics, by, given.seed, given.n_boot, pairs)
            scores.append(of_runs[of_runs["model"].isin(own)])
            differences.append(of_pairs)
    order = {name: place for place, name in enumerate(["overall", *facets])}
    of_runs, of_pairs = (
        pd.concat(parts).sort_values("facet", key=lambda names: names.map(order), kind="stable", ignore_index=True)
        for parts in (scores, differences)
    )
    return of_runs, of_pairs


def _could_be_explained(pairs: pd.DataFrame, scores: pd.DataFrame) -> np.ndarray:
    """For each pair, whether the worse model would draw level if its doubtful replies were all right."""
    keys = ["metric", "facet", "group"]
    gains = scores.assign(gain=paired.merit(scores, "if_right") - paired.merit(scores))
    worse = pairs["model_a"].where(paired.merit(pairs, "difference") < 0, pairs["model_b"])
    gain = pairs[keys].assign(model=worse).merge(gains[["model", *keys, "gain"]], "left")["gain"].to_numpy(float)
    gap = pairs["difference"].abs().to_numpy(float)
    return (gap > 1e-9) & (gain >= gap - 1e-9)


def _ranked_by(task: Task, metric: str | None, further: list[str]) -> Task:
    """The task with the metrics to compare as its headline."""
    if metric is None:
        return replace(task, headline=[*task.headline, *(one for one in task.others if one.name in further)])
    return replace(task, headline=[task.metrics[metric]]) if metric in task.metrics else task.mean_of(metric)


def _with_shared_metrics(tasks: dict[str, Task]) -> dict[str, Task]:
    """A run may lack a metric that another has, as when only that one was judged."""
    names = set.intersection(*({metric.name for metric in task.headline} for task in tasks.values()))
    shared = [metric for metric in next(iter(tasks.values())).headline if metric.name in names]
    return {label: replace(task, headline=shared) for label, task in tasks.items()}


def _has_score(task: Task) -> bool:
    return not np.isnan(tally(task.units, task.headline[:1], (), None).estimates()).any()


def _with_a_value(task: Task) -> frozenset[str]:
    """The items that can be in a pair: a user's own metric may lack a value for some."""
    known = task.units.get(f"count of {task.headline[0].name}", slice(None))
    return frozenset(task.units["item_id"][known])


def _with_other_answers(runs: dict[str, Scored]) -> set[str]:
    """The items whose right answer is not the same in all runs."""
    golds = pd.concat([right_answers(scored.items) for scored in runs.values()])
    return set(golds.index[golds.groupby(level=0).transform("nunique") > 1])


def _differs(runs: dict[str, Scored], column: str) -> bool:
    """Whether any item has different values in two runs, or has one in some runs only."""
    first, *others = (one.items.set_index("item_id").reindex(columns=[column])[column] for one in runs.values())
    versions = [first, *(values for values in others if not values.equals(first))]
    return bool((pd.concat(values.astype(object).map(str) for values in versions).groupby(level=0).nunique() > 1).any())


def _facets(runs: dict[str, Scored], given: CompareParameters, breakdowns: Breakdowns) -> tuple[list[str], list[Note]]:
    """The benchmark's facets and the assigned columns, as far as they put all runs' items into the same groups."""
    if _differs(runs, "cluster"):
        raise InputError(
            f"{some_of(list(runs))} give their questions different source videos, or clusters, so they cannot be "
            "paired. Assign all the same; or evaluate all on one table, which asks no stored question again."
        )
    first = next(iter(runs.values()))
    assigned = [name for one in runs.values() for name in one.assigned if name not in ("cluster", given.metric)]
    few_values = [
        name for name in assigned if name in first.items and first.items[name].astype(str).nunique() <= MOST_GROUPS
    ]
    offered = [] if breakdowns == "none" else list(dict.fromkeys([*first.benchmark.facets, *few_values]))
    if breakdowns == "paper" and (wanted := first.benchmark.paper.columns):
        offered = [name for name in offered if name in {column.facet for column in wanted}]
    unlike = [name for name in offered if _differs(runs, name)]
    notes = [Note("unlike_facets", {"names": ", ".join(unlike)})] if unlike else []
    return [name for name in offered if name not in unlike], notes


def _notes_on(runs: dict[str, Scored]) -> list[Note]:
    """The runs' own notes, and what makes them unlike or too much alike."""
    notes = gathered({label: scored.notes for label, scored in runs.items()})
    holders: dict[str, list[str]] = {}
    for label, one in runs.items():
        holders.setdefault(one.run.settings.get("imported") or one.run.name, []).append(label)
    notes += [Note("same_replies", runs=tuple(same)) for same in holders.values() if len(same) > 1]
    if long := [
        label
        for label, one in runs.items()
        if one.items["response"].astype(str).str.contains(ABRIDGED, regex=False).any()
    ]:
        notes.append(Note("shortened", runs=tuple(long)))
    if names := [name for name in OF_SCORING if len({getattr(one.scoring, name) for one in runs.values()}) > 1]:
        notes.append(Note("unequal_scoring", {"names": ", ".join(names)}))
    stored = [one.run for one in runs.values()]
    for name in (name for name in settings.unequal(stored) if name != "tag"):
        values = zip(runs, stored, settings.shown(stored), strict=True)
        stated = {label: shown.get(name, "the default") for label, run, shown in values if settings.states(run, name)}
        each = [f"{value} for {label}" for label, value in stated.items()] if len(stated) <= 4 else stated.values()
        notes.append(Note("unequal_settings", {"name": name, "values": some_of(list(dict.fromkeys(each)), 8)}))
    return notes


def _label_of(reference: str, methods: Methods) -> str:
    labelled = [(label, one) for held in methods.values() for label, runs in held.items() for one in runs]
    labels = {label for label, _ in labelled}
    if reference in labels:
        return reference
    meant = {label for label, one in labelled if reference in (one.run.name, one.model)}
    if len(meant) > 1:
        raise InputError(f"The reference {reference} could be {' or '.join(sorted(meant))}. Name one of them.")
    if not meant:
        raise InputError(f"The reference {reference} is not among the runs compared. {suggest(reference, labels)}")
    return meant.pop()


def _task_names(runs: dict[str, Scored], given: CompareParameters) -> list[str]:
    """The runs' tasks; with a `metric`, those that have it."""
    every = [(name, task) for one in runs.values() for name, task in one.tasks.items()]
    tasks, metric = dict(every), given.metric
    if not metric:
        return list(tasks)
    known = {name for task in tasks.values() for name in task.metrics}
    if metric in known:
        return [name for name in tasks if all(metric in task.metrics for its, task in every if its == name)]
    lacking = [label for label, one in runs.items() if metric not in one.items]
    if 0 < len(lacking) < len(runs):
        raise InputError(f"{', '.join(lacking)} has no column {metric}. Assign it to every run.")
    for one in runs.values():
        columns.check_metric(metric, one.items, known)
    derived = next(iter(runs.values())).benchmark.derived_tasks
    return [name for name, task in tasks.items() if name not in derived and task.has(metric)]
