"""Whether a multiple-choice benchmark can be passed without the video."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis import benchmarks
from analysis.benchmarks import BenchmarkLike, dataset
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.dataset import Dataset
from analysis.benchmarks.declared import DeclaredBenchmark
from analysis.core.caveats import joined
from analysis.core.display import Displayed
from analysis.core.errors import InputError
from analysis.core.parameters import DataParameters, ScoringParameters, check_names
from analysis.metrics.choice import ACCURACY, right_answers
from analysis.metrics.stakes import with_stakes
from analysis.metrics.task import Task
from analysis.results import reviewing
from analysis.results.evaluation import rescore, take_table
from analysis.results.marks import SYNTHETIC, marked
from analysis.results.parameters import AuditParameters, without_foreign
from analysis.results.review import Review
from analysis.results.reviewing import Reviewed
from analysis.results.scored import METRIC_COLUMNS
from analysis.runs import definitions, settings, store
from analysis.runs.importers import joining, reading
from analysis.stats import probes
from analysis.stats.contest import scores_and_pairs
from analysis.stats.paired import holm

PROBES = ("probe:longest", "probe:central", "probe:learned")


@dataclass(frozen=True, repr=False)
class Audit(Displayed):
    """`items` has each probe's score on each question, and `leaks` each probe's lead over chance in each group."""

    data: Dataset
    parameters: AuditParameters
    items: pd.DataFrame
    probes: pd.DataFrame
    leaks: pd.DataFrame
    runs: pd.DataFrame  # The stored runs' accuracy where the probes fail, and where one passes.
    scope: str  # The part of the release, unless it is the usual one.
    reviewed: list[Reviewed]  # What the review did to the questions, and then to each stored run.

    @property
    def caveat(self) -> str:
        """What every figure and table must say."""
        return _caveat(self.data, self.scope, self.reviewed)

    @property
    def notes(self) -> list[str]:
        """What the review changed, and the scores without it."""
        return list(dict.fromkeys(note for one in self.reviewed for note in one.notes))

    @property
    def metrics(self) -> pd.DataFrame:
        """The rows of metrics.csv."""
        table = pd.concat([self.probes, self.runs], ignore_index=True)[[*METRIC_COLUMNS, "method", "chance"]]
        return marked(table, self.data.synthetic, self.caveat)

    def _summary(self) -> tuple[list[str], pd.DataFrame]:
        return [self.caveat, *self.notes], self.probes[self.probes["facet"] == "overall"]

    def __repr__(self) -> str:
        return f"<Audit of {self.data.benchmark.title}: {len(self.items):,} items>"


def audit(benchmark: BenchmarkLike, **parameters: Any) -> Audit:
    """Probe a benchmark's options, from `data` or from a log with its own questions. No model, no video."""
    definition = definitions.find(benchmark, parameters)
    parameters.pop("answer_is", None)
    table = take_table(parameters)
    values = without_foreign(definition, parameters) | {"benchmark": definition.name}
    check_names(values, [*AuditParameters.model_fields, *definition.parts])
    checked, selection = AuditParameters.taken_from(values), definition.data_parameters.taken_from(values)
    data = _questions(definition, selection, checked.predictions if table is None else table)
    items = data.items[data.items["options"].map(len) > 1].sort_values("item_id", ignore_index=True)
    items, reviewed = _reviewed_and_probed(items, data, checked)

    probed, found = _beside_chance(items, data.benchmark, reviewed.facets, checked.seed, checked.n_boot)
    scope = " and ".join(definition.parts[switch] for switch in selection.changed(*definition.parts))
    runs, reviewed_runs = _runs(data, items, checked)
    probed, found, runs = (
        marked(table, data.synthetic, _caveat(data, scope, [reviewed, *reviewed_runs]))
        for table in (probed, found, runs)
    )
    return Audit(data, checked, items, probed, found, runs, scope, [reviewed, *reviewed_runs])


def leaks_in(data: Dataset, seed: int, n_boot: int) -> pd.DataFrame:
    """The rows of an audit's `leaks` that are leaks. There are none where the questions cannot be audited."""
    items = data.items[data.items["options"].map(len).gt(1) & data.items["gold"].notna()]
    by_task = items.sort_values("item_id").groupby("task", sort=False)
    probed = [_probed(rows, data.benchmark.stratum, seed) for _, rows in by_task if rows["cluster"].nunique() > 1]
    if not probed:
        return pd.DataFrame()
    return _beside_chance(pd.concat(probed), data.benchmark, [], seed, n_boot)[1].query("leak")


def _beside_chance(
    items: pd.DataFrame, benchmark: Benchmark, further_facets: Sequence[str], seed: int, n_boot: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each probe's score in each group, and its lead over chance."""
    scores, leaks = [], []
    for task, rows in items.groupby("task", sort=False):
        units = {name: rows.assign(score=rows[name]) for name in (*PROBES, "chance")}
        facets = [*benchmark.facets_of(rows), *(name for name in further_facets if rows[name].notna().any())]
        for by in [(), *([facet] for facet in facets)]:
            estimates, gaps = scores_and_pairs(units, [ACCURACY], by, seed, n_boot, [(p, "chance") for p in PROBES])
            chance = estimates[estimates["model"] == "chance"].set_index("group")["estimate"]
            of_probes = estimates[estimates["model"] != "chance"]
            scores.append(of_probes.assign(task=task, chance=of_probes["group"].map(chance)))
            leaks.append(gaps.assign(task=task))
    found = pd.concat(leaks, ignore_index=True).rename(columns={"model_a": "model"}).drop(columns=["model_b", "se"])
    # One family for the whole audit: a clean benchmark shows no leak at all 19 times in 20.
    found["p_holm"] = holm(found["p"])
    found["leak"] = (found["p_holm"] < 0.05) & (found["difference"] > 0)
    return pd.concat(scores, ignore_index=True), found


def _caveat(data: Dataset, scope: str, reviewed: list[Reviewed]) -> str:
    sentences = [SYNTHETIC if data.synthetic else "", f"Covers {scope}." if scope else ""]
    return joined([*sentences, data.note, *(one.caveat for one in reviewed)])


def _reviewed_and_probed(items: pd.DataFrame, data: Dataset, checked: AuditParameters) -> tuple[pd.DataFrame, Reviewed]:
    """The questions that the review keeps, with its further columns and each probe's score."""

    def probed(questions: pd.DataFrame) -> pd.DataFrame:
        if questions["cluster"].nunique() < 2:
            raise InputError(
                "An audit needs questions on two or more source videos. Give `-p data` more of the benchmark."
            )
        by_task = questions.groupby("task", sort=False)
        return pd.concat([_probed(rows, data.benchmark.stratum, checked.seed) for _, rows in by_task])

    whole = Review.named(checked.review, data.benchmark.name).for_every_model(data.synthetic)
    review = whole.on(items["item_id"])
    excluded = review.excluded()
    kept = probed(reviewing.kept(items, excluded, review))
    columns = reviewing.further_columns(kept, review)
    without = _probe_scores(probed(items)) if excluded else []
    warnings = reviewing.doubtful_rows(whole, data.items["item_id"])
    facets = reviewing.facets_among(columns)
    reviewed = Reviewed(review, "the probes", items, excluded, (), facets, without, _probe_scores(kept), warnings)
    return kept.assign(**columns), reviewed


def _probe_scores(items: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {"task": task, "metric": f"the accuracy of {probe}", "estimate": 100 * rows[probe].mean(), "n": len(rows)}
        for task, rows in items.groupby("task", sort=False)
        for probe in PROBES
    ]


def _questions(benchmark: Benchmark, selection: DataParameters, predictions: Any) -> Dataset:
    if not benchmark.has_options:
        choices = [name for name, other in benchmarks.all_benchmarks().items() if other.has_options]
        raise InputError(f"{benchmark.title} has no options to audit. Give `-p benchmark` one of {', '.join(choices)}.")
    if predictions is None:
        return dataset.load_all(benchmark, selection)
    data, rows, _ = joining.joined(benchmark, reading.read(predictions, needs_ids=False).rows, selection)
    return data.where(item_id=list(rows))


def _probed(items: pd.DataFrame, kind: str, seed: int) -> pd.DataFrame:
    options, clusters = items["options"].tolist(), items["cluster"].tolist()
    gold = [labels.index(label) for labels, label in zip(items["labels"], items["gold"], strict=True)]
    merits = (
        probes.longest(options),
        probes.central(options),
        probes.learned(options, gold, clusters, items[kind].tolist(), seed),
    )
    scores = pd.DataFrame({name: probes.credit(m, gold) for name, m in zip(PROBES, merits, strict=True)}, items.index)
    outright = scores.max(axis=1) == 1
    return items.assign(
        **scores, chance=1 / items["options"].map(len), probes=outright.map({True: "passed", False: "failed"})
    )


def _runs(data: Dataset, items: pd.DataFrame, checked: AuditParameters) -> tuple[pd.DataFrame, list[Reviewed]]:
    runs = [run for run in store.stored(checked.store, data.benchmark.name) if run.synthetic == data.synthetic]
    runs = store.choose(runs, checked.models) if checked.models else runs
    tables = [pd.DataFrame(columns=[*METRIC_COLUMNS, "method"])]
    reviewed = []
    for label, run in zip(settings.labels(runs), runs, strict=True):
        scored = rescore(
            run, ScoringParameters(runs_dir=checked.runs_dir, review=checked.review), at_hand=data.benchmark
        )
        reviewed.append(scored.reviewed)
        answered = scored.items.query("status != 'missing'")
        if isinstance(data.benchmark, DeclaredBenchmark):  # An earlier table may have had other questions.
            now = right_answers(items).reindex(answered["item_id"])
            answered = answered[right_answers(answered).to_numpy() == now.to_numpy()]
        for task, rows in items.merge(answered[["item_id", "score", "doubt"]]).groupby("task", sort=False):
            table = scores_and_pairs({label: rows}, [ACCURACY], ["probes"], checked.seed, checked.n_boot)[0]
            if_right = Task(rows.assign(score=rows["score"].where(rows["doubt"].isna(), 1.0)), [ACCURACY])
            doubts = rows[["item_id", "doubt"]].dropna()
            whole = Task(rows, [ACCURACY], doubts=doubts, alternatives={"if_right": if_right})
            table = with_stakes(table, whole, [ACCURACY], ["probes"], whole.groups(["probes"]))
            chance = 100 * rows.groupby("probes")["chance"].mean()
            tables.append(table.assign(task=task, chance=table["group"].map(chance)))
    return pd.concat(tables[1:] or tables, ignore_index=True), reviewed
