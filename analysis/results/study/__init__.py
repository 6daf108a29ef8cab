"""A study: `evaluate` for each of its models on each of its benchmarks, and then one comparison."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import pandas as pd

from analysis.benchmarks.names import name_of
from analysis.core import progress
from analysis.core.display import Displayed
from analysis.core.errors import InputError, MissingInputError, brief, some_of
from analysis.core.notes import Note, caveat, lines, marked
from analysis.parameters import CompareParameters
from analysis.results.auditing import leaks_in
from analysis.results.comparison import Breakdowns, Comparison, Runs, compare_runs
from analysis.results.evaluation import evaluate
from analysis.results.scored import Scored
from analysis.results.selecting import Methods, check_comparable
from analysis.results.study import stored
from analysis.results.study.jobs import AS_GIVEN, MIXED, Job, plan
from analysis.results.study.study_file import StudyParameters
from analysis.runs import settings
from analysis.runs.costs import Estimate
from analysis.stats.paired import LEVEL, holm, merit, turned
from analysis.stats.stability import LEAVE_ONE_OUT
from analysis.stats.sums import ENOUGH_CLUSTERS

_STABLE = 90  # A leader that is kept in this percentage of cases is no cause for an objection.
_WHAT_AN_ABLATION_IS = ("no_video", "frame_order", "given_perception")  # Its name says so, and no note need.


class StudyEstimate(str):
    """What a dry run of a study gives: a line for each job, and the sum."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, repr=False)
class Study(Displayed):
    """`comparison` is of the models. `ablated` has a comparison for each ablated model, of it with its ablations, and
    `under` one for each ablation, of those models with each other.

    `parameters` has the study's settings, and `failures` the jobs that failed.
    """

    parameters: StudyParameters
    comparison: Comparison
    ablated: dict[str, Comparison]
    under: dict[str, Comparison]
    failures: list[str]

    @property
    def runs(self) -> Runs:
        """The scored runs, as in `runs["exact"]["Ours-8B"]`."""
        return self.comparison.runs

    @property
    def metrics(self) -> pd.DataFrame:
        """The rows of metrics.csv: each model's scores, overall and by the facets that the tables show."""
        return self.comparison.metrics

    @property
    def pairs(self) -> pd.DataFrame:
        """The rows of pairs.csv: the overall differences, a minus b. With a reference, it is always a."""
        return self.comparison.pairs

    @cached_property
    def ablations(self) -> pd.DataFrame:
        """Each ablation's `score`, and its `difference` from the unchanged `model`, in each task's ranking metric."""
        names = {"model": "ablation", "estimate": "score", "ci_low": "score_low", "ci_high": "score_high"}
        parts = []
        for compared in self.ablated.values():
            changes = turned(compared.leads()).rename(columns={"model_a": "ablation", "model_b": "model"})
            table = changes.merge(compared.ranking[["title", *names, "run_sd"]].rename(columns=names))
            order = list(dict.fromkeys(name for methods in compared.methods.values() for name in methods))
            parts.append(table.iloc[table["ablation"].map(order.index).argsort(kind="stable")])
        return self._gathered(parts, ["model", "ablation", "score"])

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """The first ablated model minus each other one, under each `ablation`. Holm's correction is within a task."""
        parts = [compared.leads().assign(ablation=ablation) for ablation, compared in self.under.items()]
        table = self._gathered(parts, ["model_a", "model_b", "ablation", "p"])
        # The gap with no ablation has been tested already, unless another model is the reference.
        pairs, keys = self.comparison.leads(), ["title", "model_a", "model_b"]
        tested = table[keys].astype(str).merge(pd.concat([pairs, turned(pairs)])[[*keys, "p_holm"]], "left")["p_holm"]
        is_ablated = table["ablation"] != AS_GIVEN
        corrected = table["p"].where(is_ablated).groupby(table["title"]).transform(holm)
        return table.assign(p_holm=corrected.where(is_ablated, tested.fillna(table["p_holm"])))

    def curves(self, setting: str) -> pd.DataFrame:
        """Each ablated `model`'s scores by `frames` or by `fps`, from the ablations that change nothing else."""
        parts = []
        for model, compared in self.ablated.items():
            for row in compared.ranking.query("not set_apart").to_dict("records"):
                own, other = (compared.methods[row["benchmark"]][name][0].run for name in (model, row["model"]))
                changed = set(settings.differing(own, other)) - {"frames", "tag"}  # `frames` stands for `fps` too.
                is_same_model = own.model == other.model or own.settings.get(setting) != other.settings.get(setting)
                value = other.settings.get(setting)
                if other.settings.get("frames") == 0:  # No video is the start of either curve.
                    value = 0
                elif "fps" in other.settings and setting != "fps":  # Its `frames` is only a cap.
                    value = None
                if value is not None and is_same_model and not changed:
                    parts.append(pd.DataFrame([row | {"model": model, setting: value}]))
        table = self._gathered(parts, ["model", setting]).drop_duplicates(["model", "title", setting])
        has_curve = table.duplicated(["model", "title"], keep=False)
        return table[has_curve].sort_values(setting, kind="stable", ignore_index=True)

    def _gathered(self, parts: list[pd.DataFrame], first: list[str]) -> pd.DataFrame:
        if not parts:
            return pd.DataFrame(columns=[*first, "benchmark", "title", "metric", "difference", "p_holm"])
        table = pd.concat(parts, ignore_index=True).query("not is_derived").reset_index(drop=True)
        said = caveat(self.ablation_notes)
        return marked(table[[*first, *table.columns.drop(first)]], self.comparison.synthetic, said)

    @cached_property
    def _unablated(self) -> set[str]:
        """The names of the ablated models, and of each run with no ablation."""
        return {*self.ablated, *(run for runs in self.runs.values() for run in runs)}

    @cached_property
    def ablation_notes(self) -> list[Note]:
        """The notes on the ablated models, in which an ablation's run has a name such as "Ours / no video"."""
        notes = []
        for model, compared in self.ablated.items():
            for note in compared.notes:
                runs = tuple(run if run in self._unablated else f"{model} / {run}" for run in note.runs)
                is_of_all = all(note in other.notes for other in self.ablated.values())
                notes.append(replace(note, runs=runs or (() if is_of_all else (model,))))
        return notes

    @cached_property
    def notes(self) -> list[Note]:
        """The notes on the models and on their ablations, the jobs that failed, and what a reviewer may object to."""
        run_models = list(filter(self.parameters.is_run, self.parameters.models))
        failed = [Note("failed_job", {"text": failure}) for failure in self.failures]
        of_ablations = [
            note
            for note in self.ablation_notes
            if note.runs and self._unablated.isdisjoint(note.runs) and note.type not in _WHAT_AN_ABLATION_IS
        ]
        return [*self.comparison.notes, *of_ablations, *failed, *reviewer_notes(self.comparison, run_models)]

    def _summary(self) -> tuple[list[str], pd.DataFrame]:
        return lines(self.notes), self.comparison.summary

    def __repr__(self) -> str:
        return f"<Study of {len(self.parameters.models)} models on {', '.join(self.runs)}>"


def run_jobs(study: StudyParameters) -> Study:
    """Run what the study lacks, and open the rest. A job that fails is named in `failures`, and the others go on."""
    done: dict[Job, Scored] = {}
    failures = []
    jobs = plan(study)
    # Imports come first, since a log may bring the questions that the other models are asked.
    for job in sorted(jobs, key=lambda job: "predictions" not in job.parameters):
        try:
            done[job] = _scored(job)
        except Exception as error:  # A user's own model may raise anything.
            cause = error if isinstance(error, InputError) else f"{brief(error).rstrip('.')}."
            failures.append(f"{job} failed: {cause}")
            progress.say(f"{failures[-1]} The study goes on.")
    if len({scored.data.synthetic for scored in done.values()}) > 1:
        raise InputError(MIXED)

    found: dict[tuple[str, str], dict[str, list[Scored]]] = {}  # By model and ablation, and then by benchmark.
    for job in filter(done.__contains__, jobs):
        found.setdefault((job.name, job.ablation), {}).setdefault(name_of(job.benchmark), []).append(done[job])

    def compared(
        keys: dict[str, tuple[str, str]], reference: str | None, breakdowns: Breakdowns, fewest: int = 2
    ) -> Comparison | None:
        """Of the runs with these keys, under these labels. An ablation needs its reference on the benchmark."""
        methods: Methods = {}
        for name in map(name_of, study.benchmarks):
            held = {label: found[key][name] for label, key in keys.items() if name in found.get(key, {})}
            if len(held) >= fewest and (fewest == 1 or reference in held):
                check_comparable(held)
                methods[name] = held
        given = CompareParameters(benchmark="all", reference=reference, seed=study.seed, n_boot=study.n_boot)
        return compare_runs(methods, given, breakdowns, test_all=fewest > 1) if methods else None

    if not (main := compared({model: (model, "") for model in study.groups}, study.reference, "paper", fewest=1)):
        raise InputError(f"The study has no result. {' '.join(failures)}")
    models, ablations = study.ablated_models, dict.fromkeys(job.ablation for job in jobs if job.ablation)
    under = {
        ablation or AS_GIVEN: compared({model: (model, ablation) for model in models}, models[0], "none")
        for ablation in (["", *ablations] if len(models) > 1 else [])
    }
    for (model, ablation), by_benchmark in found.items():  # An ablation may name the value that its model has anyway.
        for name in list(by_benchmark) if ablation else ():
            if _are_same(by_benchmark[name], found.get((model, ""), {}).get(name, [])):
                del by_benchmark[name]
    ablated = {
        model: compared({ablation or model: (model, ablation) for ablation in ["", *ablations]}, model, "none")
        for model in models
    }
    ablated_found, under_found = ({name: one for name, one in held.items() if one} for held in (ablated, under))
    return Study(study, main, ablated_found, under_found, failures)


def _scored(job: Job) -> Scored:
    """A job whose logs, data or model are not on this machine gets the run that it gave before."""
    try:
        scored = cast(Scored, evaluate(job.benchmark, **job.parameters))
    except MissingInputError as error:
        if (scored_before := stored.reopened(job.benchmark, job.parameters)) is None:
            raise
        progress.say(f"{job} is taken from the stored run {scored_before.run.name}, and not made again: {error}")
        return scored_before
    stored.record(job.parameters, scored)
    return scored


def _are_same(first: list[Scored], second: list[Scored]) -> bool:
    ours, theirs = ([(one.run.folder, one.scoring, one.selection) for one in runs] for runs in (first, second))
    return ours == theirs


def price(study: StudyParameters) -> StudyEstimate:
    """What each job would still ask and cost, and the sum. Nothing is asked or imported."""
    lines, estimates = [], dict[tuple[str, str], Estimate]()
    for job in plan(study):
        if "predictions" in job.parameters:
            lines.append(f"{job}: an import, which asks nothing.")
            continue
        try:
            one = cast(Estimate, evaluate(job.benchmark, **job.parameters, dry_run=True))
        except InputError as error:
            lines.append(f"{job} cannot be priced, and is not in the sum: {error}")
            continue
        # Two jobs may mean one run, which is asked only once.
        if (key := (job.benchmark, one.run)) in estimates and one.requests <= estimates[key].requests:
            lines.append(f"{job}: the same run as one above.")
            continue
        estimates[key] = one
        cost = "" if one.price is None else f", about ${one.price:,.2f}"
        lines.append(f"{job}: {one.requests:,} requests with {one.images:,} images{cost}; {one.stored:,} are stored.")
    return StudyEstimate("\n".join([*lines, _total(list(estimates.values()))]))


def _total(estimates: list[Estimate]) -> str:
    requests, images, read, written = (
        sum(getattr(one, name) for one in estimates) for name in ("requests", "images", "input_tokens", "output_tokens")
    )
    sentences = [
        f"Dry run of the study: nothing was asked. {requests:,} requests are still to make, with {images:,} images. "
        f"They would take about {read:,} input tokens and {written:,} output tokens."
    ]
    if prices := [one.price for one in estimates if one.price is not None]:
        sentences.append(f"That is about ${sum(prices):,.2f} for the models whose price is known.")
    if unpriced := dict.fromkeys(one.model for one in estimates if one.price is None and one.input_tokens):
        sentences.append(f"No price is known for {', '.join(unpriced)}.")
    sentences += dict.fromkeys(note for one in estimates for note in one.notes[1:])  # The first is the price.
    return " ".join([*sentences, "Calls of a judge or a reader are not counted."])


def reviewer_notes(comparison: Comparison, models: list[str]) -> list[Note]:
    """`models` are all that the study names."""
    notes, given = [], comparison.parameters
    for name, methods in comparison.methods.items():
        runs = comparison.runs[name]
        fullest = max(runs.values(), key=lambda scored: len(scored.items))
        found = leaks_in(fullest.data, given.seed, given.n_boot)
        if absent := tuple(model for model in models if model not in methods):
            found.append(Note("no_result", runs=absent))
        if imported := tuple(model for model, held in methods.items() if "imported" in held[0].run.settings):
            found.append(Note("unchecked_settings", runs=imported if len(imported) < len(methods) else ()))
        notes += [replace(note, where=fullest.benchmark.title) for note in found]
    for title, ranking in comparison.ranking.query("not is_derived").groupby("title", sort=False):
        notes += [replace(note, where=str(title)) for note in _of_task(comparison, ranking)]
    return notes


def _of_task(comparison: Comparison, ranking: pd.DataFrame) -> Iterator[Note]:
    top = ranking.iloc[0]
    scored = comparison.methods[top["benchmark"]][top["model"]][0]
    if scored.benchmark.has_clusters and top["n_clusters"] < ENOUGH_CLUSTERS:
        yield Note("few_videos", {"n": top["n_clusters"]})

    subject = comparison.parameters.reference or top["model"]
    pairs = comparison.leads().loc[lambda rows: (rows["title"] == top["title"]) & (rows["model_a"] == subject)]
    pairs = pairs.dropna(subset="difference")  # A constant answer has no correlation to differ from.
    is_significant, has_zero = pairs["p_holm"] < LEVEL, (pairs["ci_low"] <= 0) & (pairs["ci_high"] >= 0)
    for name, rows in {"not_significant": ~is_significant, "reaches_zero": is_significant & has_zero}.items():
        if rows.any():
            yield Note(name, {"names": some_of(list(pairs["model_b"][rows]), 12)}, (subject,))

    checks = comparison.stability
    for kept in checks.loc[(checks["title"] == top["title"]) & (checks["check"] == LEAVE_ONE_OUT), "leader_kept"]:
        if kept < _STABLE:
            yield Note("unstable_leader", {"kept": kept}, (top["model"],))

    own = scored.breakdown(task=top["task"], metric=top["metric"])
    own = own.assign(ci_low=top["ci_low"], ci_high=top["ci_high"])  # Of all the model's runs.
    if (merit(own, "constant") >= pd.concat([merit(own, "ci_low"), merit(own, "ci_high")]).min()).any():
        yield Note("constant_matches", {"answer": own["constant_answer"].iloc[0]}, (top["model"],))
