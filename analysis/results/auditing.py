"""Whether a benchmark can be passed without the video, and which of its questions are faulty or hard."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from analysis.benchmarks import BenchmarkLike, dataset
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.dataset import Dataset
from analysis.benchmarks.declared import DeclaredBenchmark
from analysis.benchmarks.tabular import OF_A_TABLE
from analysis.core.display import Displayed
from analysis.core.errors import InputError, some_of
from analysis.core.notes import Note, caveat, gathered, lines, marked
from analysis.kinds.base import ACCURACY
from analysis.kinds.choice import right_answers
from analysis.kinds.task import Task
from analysis.parameters import AuditParameters, Parameters, ScoringParameters, check_names
from analysis.results.accepted import without_foreign
from analysis.results.estimates import estimate
from analysis.results.evaluation import rescore, stored_data, take_table
from analysis.results.faults import RECURS, faults
from analysis.results.review import Review, Reviewed, doubtful_rows, facets_among, further_columns, kept
from analysis.results.scored import METRIC_COLUMNS
from analysis.runs import definitions, importers, settings, store
from analysis.runs.importing import joining
from analysis.stats import probes
from analysis.stats.paired import holm, scores_and_pairs

PROBES = ("probe:longest", "probe:central", "probe:learned")


@dataclass(frozen=True, repr=False)
class Audit(Displayed):
    """`items` has each probe's score on each question, and `leaks` each probe's lead over chance in each group.

    `probes` has the probes' scores by group, and `runs` the stored runs' accuracy where the probes fail and where one
    passes. `data` is the dataset. `questions` has every question, also those with no options, with its `difficulty`:
    the percentage of the score that the `n_runs` stored runs lose on it. `faults` has a column of booleans for each.
    """

    data: Dataset
    parameters: AuditParameters
    items: pd.DataFrame
    questions: pd.DataFrame
    faults: pd.DataFrame
    probes: pd.DataFrame
    leaks: pd.DataFrame
    runs: pd.DataFrame  # The stored runs' accuracy where the probes fail, and where one passes.
    scope: str  # The part of the release, unless it is the usual one.
    reviewed: Reviewed  # What the review did to the questions.
    notes: list[Note]

    @property
    def caveat(self) -> str:
        """What every figure and table must say."""
        return caveat(self.notes)

    @property
    def metrics(self) -> pd.DataFrame:
        """The rows of metrics.csv."""
        table = pd.concat([self.probes, self.runs], ignore_index=True)[[*METRIC_COLUMNS, "method", "chance", "unit"]]
        return marked(table, self.data.synthetic, self.caveat)

    @property
    def summary(self) -> pd.DataFrame:
        """Each probe's overall score."""
        return self.probes.loc[self.probes["facet"] == "overall", [*METRIC_COLUMNS, "chance", "unit"]]

    def _summary(self) -> tuple[list[str], pd.DataFrame]:
        return lines(self.notes), self.summary

    def __repr__(self) -> str:
        return f"<Audit of {self.data.benchmark.title}: {len(self.questions):,} items>"


def audit(benchmark: BenchmarkLike, **parameters: Any) -> Audit:
    """Probe a benchmark's options and check its questions, from `data` or from a log. It asks no model."""
    definition = definitions.find(benchmark, parameters)
    parameters = {name: value for name, value in parameters.items() if name not in OF_A_TABLE}
    table = take_table(parameters)
    values = without_foreign(definition, parameters) | {"benchmark": definition.name}
    check_names(values, [*AuditParameters.model_fields, *definition.parts])
    checked, selection = AuditParameters.taken_from(values), definition.data_parameters.taken_from(values)
    data = _questions(definition, selection, checked.predictions if table is None else table)
    data = replace(data, video_root=dataset.video_root(definition, selection) or data.video_root)
    questions, reviewed = _reviewed(data, checked)
    stored = _stored_runs(data, questions, checked)
    answers = pd.concat(
        [pd.DataFrame(columns=["item_id", "score"]), *(rows.query("doubt != 'failed'") for _, rows in stored.values())]
    )
    by_item = answers.astype({"score": float}).groupby("item_id")["score"]
    questions["difficulty"] = questions["item_id"].map(100 * (1 - by_item.mean()))
    questions["n_runs"] = questions["item_id"].map(by_item.count()).fillna(0).astype(int)

    items = _with_probes(questions, data, checked.seed)
    probed, found = _beside_chance(items, data.benchmark, reviewed.facets, checked.seed, checked.n_boot)
    scope = " and ".join(definition.parts[switch] for switch in selection.changed(*definition.parts))
    runs = _where_probes_fail(stored, items, checked)
    of_runs = gathered({label: of_review for label, (of_review, _) in stored.items()})
    notes = [*data.notes, *([Note("scope", {"scope": scope})] if scope else []), *reviewed.notes, *of_runs]
    if len(data.items) < data.benchmark.paper.size and not (scope or data.synthetic):
        notes += Note.counted("subset", len(data.items), of=data.benchmark.paper.size)
    notes += _leak_notes(found) or [Note("no_leak" if len(items) else "no_options")]
    flags = faults(replace(data, items=questions))
    notes += [Note("faulty", {"n": int(n), "fault": fault}) for fault, n in flags.sum().drop(RECURS).items() if n]
    probed, found, runs = (marked(table, data.synthetic, caveat(notes)) for table in (probed, found, runs))
    return Audit(data, checked, items, questions, flags, probed, found, runs, scope, reviewed, notes)


def leaks_in(data: Dataset, seed: int, n_boot: int) -> list[Note]:
    """A note on any leak that an audit would find. There is none where the questions cannot be audited."""
    items = data.items[data.items["options"].map(len).gt(1) & data.items["gold"].notna()]
    by_task = items.sort_values("item_id").groupby("task", sort=False)
    probed = [_probed(rows, data.benchmark.stratum, seed) for _, rows in by_task if rows["cluster"].nunique() > 1]
    if not probed:
        return []
    return _leak_notes(_beside_chance(pd.concat(probed), data.benchmark, [], seed, n_boot)[1])


def _leak_notes(leaks: pd.DataFrame) -> list[Note]:
    found = leaks[leaks["leak"]].sort_values("difference", ascending=False, kind="stable")
    places = []
    for row in found.drop_duplicates(["task", "facet", "group"]).to_dict("records"):
        group = "overall" if row["facet"] == "overall" else f"on {row['group']}"
        task = f" in {row['task']}" if leaks["task"].nunique() > 1 else ""
        places.append(f"by {row['difference']:.1f} points {group}{task}")
    return [Note("leak", {"places": some_of(places, 6)})] if places else []


def _beside_chance(
    items: pd.DataFrame, benchmark: Benchmark, further_facets: Sequence[str], seed: int, n_boot: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each probe's score in each group, and its lead over chance."""
    if items.empty:
        names = [*METRIC_COLUMNS, "method", "chance", "unit"]
        return pd.DataFrame(columns=names), pd.DataFrame(columns=[*names, "difference", "p_holm"]).assign(leak=False)
    scores, leaks = [], []
    for task, rows in items.groupby("task", sort=False):
        units = {name: rows.assign(score=rows[name]) for name in (*PROBES, "chance")}
        facets = [*benchmark.facets_of(rows), *(name for name in further_facets if rows[name].notna().any())]
        for by in [(), *([facet] for facet in facets)]:
            estimates, gaps = scores_and_pairs(units, [ACCURACY], by, seed, n_boot, [(p, "chance") for p in PROBES])
            chance = estimates[estimates["model"] == "chance"].set_index("group")["estimate"]
            of_probes = estimates[estimates["model"] != "chance"]
            of_probes = of_probes.drop(columns=["se", "degrees_of_freedom"])
            scores.append(of_probes.assign(task=task, chance=of_probes["group"].map(chance)))
            leaks.append(gaps.assign(task=task))
    found = (
        pd.concat(leaks, ignore_index=True)
        .rename(columns={"model_a": "model"})
        .drop(columns=["model_b", "se", "degrees_of_freedom"])
    )
    # One family for the whole audit: a clean benchmark shows no leak at all 19 times in 20.
    found["p_holm"] = holm(found["p"])
    found["leak"] = (found["p_holm"] < 0.05) & (found["difference"] > 0)
    return pd.concat(scores, ignore_index=True), found


def _reviewed(data: Dataset, checked: AuditParameters) -> tuple[pd.DataFrame, Reviewed]:
    """The questions that the review keeps, with its further columns."""
    every = data.items.sort_values("item_id", ignore_index=True)
    whole = Review.named(checked.review, data.benchmark.name).for_every_model(data.synthetic)
    review = whole.on(every["item_id"])
    excluded = review.excluded()
    left = kept(every, excluded, review)
    columns = further_columns(left, review, (*PROBES, "chance", "probes", "difficulty", "n_runs"))
    without = _probe_scores(_with_probes(every, data, checked.seed)) if excluded else []
    warnings = doubtful_rows(whole, every["item_id"])
    return left.assign(**columns), Reviewed(review, every, excluded, (), facets_among(columns), without, warnings)


def _with_probes(questions: pd.DataFrame, data: Dataset, seed: int) -> pd.DataFrame:
    """Those of the questions that have options, with each probe's score."""
    items = questions[questions["options"].map(len) > 1].reset_index(drop=True)
    if items.empty:
        return items.reindex(columns=[*items, *PROBES, "chance", "probes"])
    if items["cluster"].nunique() < 2:
        raise InputError("An audit needs questions on two or more source videos. Give `-p data` more of the benchmark.")
    return pd.concat([_probed(rows, data.benchmark.stratum, seed) for _, rows in items.groupby("task", sort=False)])


def _probe_scores(items: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "task": task,
            "metric": f"the accuracy of {probe}",
            "estimate": 100 * rows[probe].mean(),
            "unit": "%",
            "n": len(rows),
        }
        for task, rows in items.groupby("task", sort=False)
        for probe in PROBES
    ]


def _questions(benchmark: Benchmark, selection: Parameters, predictions: Any) -> Dataset:
    if predictions is None:
        return _of_stored_runs(benchmark, selection) or dataset.load_all(benchmark, selection)
    data, rows, _ = joining.joined(benchmark, importers.read(predictions, needs_ids=False).rows, selection)
    return data.where(item_id=list(rows))


def _of_stored_runs(benchmark: Benchmark, selection: Parameters) -> Dataset | None:
    """The questions of the fullest run that has all of its data's, where the workspace has no other."""
    has_data = selection.changed("data", *benchmark.parts) or dataset.local_folder(benchmark).exists()
    if has_data or isinstance(benchmark, DeclaredBenchmark):
        return None
    held = [stored_data(run, selection, benchmark) for run in store.stored(selection.store, benchmark.name)]
    whole = [data for data in held if len(data.items) >= (data.size or 0)]
    return max(whole, key=lambda data: (not data.synthetic, len(data.items)), default=None)


def _probed(items: pd.DataFrame, kind: str, seed: int) -> pd.DataFrame:
    if items["gold"].map(lambda gold: isinstance(gold, list)).any():
        raise InputError("An audit takes questions with one right option. Give it a table of only those.")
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


def _stored_runs(
    data: Dataset, questions: pd.DataFrame, checked: AuditParameters
) -> dict[str, tuple[list[Note], pd.DataFrame]]:
    """By label, the notes on each stored run's review, and its `score` and `doubt` wherever it has a reply."""
    runs = [run for run in store.stored(checked.store, data.benchmark.name) if run.synthetic == data.synthetic]
    runs = store.choose(runs, checked.models) if checked.models else runs
    scoring, found = ScoringParameters(runs_dir=checked.runs_dir, review=checked.review), {}
    for label, run in zip(settings.labels(runs), runs, strict=True):
        scored = rescore(run, scoring, abridged=True, at_hand=data.benchmark)
        answered = scored.items.query("status != 'missing'")
        if isinstance(data.benchmark, DeclaredBenchmark):  # An earlier table may have had other questions.
            now = right_answers(questions).reindex(answered["item_id"])
            answered = answered[right_answers(answered).to_numpy() == now.to_numpy()]
        found[label] = scored.reviewed.notes, answered[["item_id", "score", "doubt"]]
    return found


def _where_probes_fail(
    stored: dict[str, tuple[list[Note], pd.DataFrame]], items: pd.DataFrame, checked: AuditParameters
) -> pd.DataFrame:
    tables = [pd.DataFrame(columns=[*METRIC_COLUMNS, "method", "unit"])]
    for label, (_, answered) in stored.items():
        for task, rows in items.merge(answered).groupby("task", sort=False):
            if_right = Task(rows.assign(score=rows["score"].where(rows["doubt"].isna(), 1.0)), [ACCURACY])
            doubts = rows[["item_id", "doubt"]].dropna()
            whole = Task(rows, [ACCURACY], doubts=doubts, alternatives={"if_right": if_right})
            table = estimate({label: whole}, [ACCURACY], ["probes"], checked.seed, checked.n_boot)[0]
            chance = 100 * rows.groupby("probes")["chance"].mean()
            table = table.drop(columns=["n_runs", "run_sd"])
            tables.append(table.assign(task=task, chance=table["group"].map(chance)))
    return pd.concat(tables[1:] or tables, ignore_index=True)
