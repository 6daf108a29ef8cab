"""A study: `evaluate` for each of its models on each of its benchmarks, and then one comparison."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import pandas as pd

from analysis.benchmarks.names import name_of
from analysis.core import progress
from analysis.core.display import Displayed
from analysis.core.errors import InputError, MissingInputError, brief
from analysis.core.notes import Note, lines, marked
from analysis.results.comparison import Comparison, Runs, compare_runs
from analysis.results.evaluation import evaluate
from analysis.results.parameters import CompareParameters
from analysis.results.scored import Scored
from analysis.results.selecting import check_same_questions
from analysis.results.study import stored
from analysis.results.study.jobs import MIXED, Job, plan
from analysis.results.study.reviewer_notes import reviewer_notes
from analysis.results.study.study_file import StudyParameters
from analysis.runs.estimate import Estimate
from analysis.stats.paired import turned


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
