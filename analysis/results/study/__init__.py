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
from analysis.core.notes import Note, lines, marked
from analysis.parameters import CompareParameters
from analysis.results.auditing import leaks_in
from analysis.results.comparison import Comparison, Runs, compare_runs
from analysis.results.evaluation import evaluate
from analysis.results.scored import Scored
from analysis.results.selecting import check_same_questions
from analysis.results.study import stored
from analysis.results.study.jobs import MIXED, Job, plan
from analysis.results.study.study_file import StudyParameters
from analysis.runs.costs import Estimate
from analysis.stats.paired import LEVEL, merit, turned
from analysis.stats.stability import LEAVE_ONE_OUT
from analysis.stats.sums import ENOUGH_CLUSTERS


class StudyEstimate(str):
    """What a dry run of a study gives: a line for each job, and the sum."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, repr=False)
class Study(Displayed):
    """`comparison` is of the models. `ablated` is of the reference and its ablations, where it has any.

    `parameters` has the study's settings, and `failures` the jobs that failed.
    """

    parameters: StudyParameters
    comparison: Comparison
    ablated: Comparison | None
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
        """Each ablation's `score`, and its `difference` from the reference, in each task's ranking metric."""
        if self.ablated is None:
            return pd.DataFrame(columns=["ablation", "title", "metric", "difference", "ci_low", "ci_high", "p_holm"])
        names = {"model": "ablation", "estimate": "score", "ci_low": "score_low", "ci_high": "score_high"}
        scores = self.ablated.ranking[["title", *names]].rename(columns=names)
        gaps = turned(self.ablated.leads()).rename(columns={"model_a": "ablation"}).drop(columns="model_b")
        order = list(dict.fromkeys(name for runs in self.ablated.runs.values() for name in runs))
        table = gaps[~gaps["is_derived"]].merge(scores)
        table = table.sort_values("ablation", key=lambda names: names.map(order.index), kind="stable")
        return marked(table.reset_index(drop=True), self.ablated.synthetic, self.ablated.caveat)

    @property
    def frame_curve(self) -> pd.DataFrame:
        """In each task, the scores of the reference and of the ablations that change only `frames`."""
        if self.ablated is None:
            return pd.DataFrame()
        curves = self.ablated.frame_curves.query("not is_derived")
        own = curves.loc[curves["model"] == self.parameters.reference, "curve"]
        return curves[curves["curve"].isin(own)] if len(own) else curves

    @cached_property
    def notes(self) -> list[Note]:
        """The comparison's notes, the jobs that failed, and what a reviewer may object to."""
        failed = [Note("failed_job", {"text": failure}) for failure in self.failures]
        return [*self.comparison.notes, *failed, *reviewer_notes(self.comparison, list(self.parameters.models))]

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

    runs: Runs = {}
    ablated: Runs = {}
    for given in study.benchmarks:
        name, its_jobs = name_of(given), [job for job in jobs if job.benchmark == given and job in done]
        models = {job.name: done[job] for job in its_jobs if not job.is_ablation}
        if not models:
            continue
        runs[name] = {model: models[model] for model in study.groups if model in models}
        check_same_questions(runs[name])
        if reference := models.get(study.reference or ""):
            changed = {
                job.name: done[job] for job in its_jobs if job.is_ablation and not _is_same(done[job], reference)
            }
            ablated |= {name: {str(study.reference): reference} | changed} if changed else {}
    if not runs:
        raise InputError(f"The study has no result. {' '.join(failures)}")
    settings = CompareParameters(benchmark="all", reference=study.reference, seed=study.seed, n_boot=study.n_boot)
    of_ablations = compare_runs(ablated, settings, "none", test_all=True) if ablated else None
    return Study(study, compare_runs(runs, settings, "paper", test_all=False), of_ablations, failures)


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


def _is_same(ablated: Scored, reference: Scored) -> bool:
    """An ablation may name the value that the reference has anyway."""
    return all(getattr(ablated, name) == getattr(reference, name) for name in ("scoring", "selection")) and (
        ablated.run.folder == reference.run.folder
    )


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
    for runs in comparison.runs.values():
        fullest = max(runs.values(), key=lambda scored: len(scored.items))
        found = leaks_in(fullest.data, given.seed, given.n_boot)
        if absent := tuple(model for model in models if model not in runs):
            found.append(Note("no_result", runs=absent))
        if imported := tuple(model for model, scored in runs.items() if "imported" in scored.run.settings):
            found.append(Note("unchecked_settings", runs=imported))
        notes += [replace(note, where=fullest.benchmark.title) for note in found]
    for title, ranking in comparison.ranking.query("not is_derived").groupby("title", sort=False):
        notes += [replace(note, where=str(title)) for note in _of_task(comparison, ranking)]
    return notes


def _of_task(comparison: Comparison, ranking: pd.DataFrame) -> Iterator[Note]:
    top = ranking.iloc[0]
    scored = comparison.runs[top["benchmark"]][top["model"]]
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
        if kept < 100:
            yield Note("unstable_leader", {"kept": kept}, (top["model"],))

    own = scored.breakdown(task=top["task"], metric=top["metric"])
    if (merit(own, "constant") >= pd.concat([merit(own, "ci_low"), merit(own, "ci_high")]).min()).any():
        yield Note("constant_matches", {"answer": own["constant_answer"].iloc[0]}, (top["model"],))
