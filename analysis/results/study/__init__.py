"""A study: several models on several benchmarks, run or opened, and set side by side."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import pandas as pd

from analysis.benchmarks.names import name_of
from analysis.core import progress
from analysis.core.display import Displayed
from analysis.core.errors import InputError, brief
from analysis.results import entrants
from analysis.results.auditing import leaks_in
from analysis.results.comparison import Comparison, remarks
from analysis.results.contest import Contest
from analysis.results.evaluation import evaluate
from analysis.results.parameters import CompareParameters
from analysis.results.scored import Scored
from analysis.results.study.checking import MIXED
from analysis.results.study.jobs import Job, plan
from analysis.results.study.parameters import StudyParameters
from analysis.results.study.standings import Standing, ablation_rows, standings
from analysis.runs.estimate import Estimate
from analysis.stats.paired import holm


@dataclass(frozen=True, repr=False)
class Study(Displayed):
    """`runs["exact"]["Ours-8B"]` is a scored run. `metrics` and `pairs` are the rows of metrics.csv and pairs.csv."""

    parameters: StudyParameters
    runs: dict[str, dict[str, Scored]]
    ablated: dict[str, dict[str, Scored]]  # The same for the ablations.
    changes: dict[str, dict[str, object]]  # The parameters that each ablation changes.
    standings: list[Standing]
    failures: list[str]
    notes: list[str]

    @property
    def reference(self) -> str | None:
        """The printed name of the model that the others are tested against."""
        return self.parameters.reference

    @property
    def synthetic(self) -> bool:
        """Whether the runs are on generated data."""
        return next(iter(self.standings[0].whole.runs.values())).data.synthetic

    def tasks(self, benchmark: str | None = None) -> list[Standing]:
        """The standings in the tasks that models are asked, of one benchmark or of all."""
        asked = [one for one in self.standings if one.whole.name not in one.whole.benchmark.derived_tasks]
        return [one for one in asked if benchmark in (None, one.whole.benchmark.name)]

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Each model's scores on its own items, overall and by the facets that the tables show."""
        tables = []
        for standing in self.standings:
            tables.append(self._compared(standing.whole).metrics.assign(set_apart=False))
            unranked = {"set_apart": True, "rank_best": float("nan"), "rank_worst": float("nan")}
            tables += [self._compared(part).metrics.assign(**unranked) for part in standing.parts]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The overall differences, a minus b. With a reference, it is always a."""
        return pd.concat([self._compared(one.tested).pairs for one in self.standings], ignore_index=True)

    @cached_property
    def ablations(self) -> pd.DataFrame:
        """Each ablation minus the reference, in each task. Holm's correction is over the ablations of one task."""
        rows = []
        for benchmark, ablated in self.ablated.items():
            if reference := self.runs.get(benchmark, {}).get(str(self.reference)):
                given = _to_compare(benchmark, self.parameters)
                for name, scored in ablated.items():
                    if not _is_same(scored, reference):
                        rows += ablation_rows(name, scored, reference, given)
        if not rows:
            return pd.DataFrame(columns=["ablation", "benchmark", "task", "metric", "difference", "ci_low", "ci_high"])
        table = pd.concat(rows, ignore_index=True)
        return table.assign(p_holm=table.groupby(["benchmark", "task"])["p"].transform(holm))

    def ablations_in(self, contest: Contest) -> pd.DataFrame:
        """The rows of `ablations` for one task."""
        table = self.ablations
        return table[(table["benchmark"] == contest.benchmark.name) & (table["task"] == contest.name)]

    @cached_property
    def frame_curve(self) -> pd.DataFrame:
        """In each task, the score of the reference and of the ablations that change only `frames`, by that number."""
        curves = []
        names = [name for name, change in self.changes.items() if change.keys() == {"frames"}]
        for standing in self.tasks() if names else ():
            contest = standing.whole
            of_task = self.ablations_in(contest)
            points = of_task[of_task["ablation"].isin(names)]
            if points.empty:
                continue
            points = points.assign(estimate=points["score"], ci_low=points["score_low"], ci_high=points["score_high"])
            held = self.runs[contest.benchmark.name][str(self.reference)].run.settings
            if "frames" in held and "fps" not in held:
                scores = contest.overall(standing.scores)
                points = pd.concat([points, scores[scores["model"] == self.reference].assign(frames=held["frames"])])
            points = points.dropna(subset="frames").astype({"frames": int}).sort_values("frames")
            curves.append(
                points[["frames", "metric", "n", "estimate", "ci_low", "ci_high"]].assign(title=contest.title)
            )
        return pd.concat(curves, ignore_index=True) if curves else pd.DataFrame()

    @cached_property
    def leaks(self) -> dict[str, pd.DataFrame]:
        """For each multiple-choice benchmark, the groups in which the audit's blind probes beat chance."""
        fullest = {one.whole.benchmark.name: next(iter(one.whole.runs.values())) for one in reversed(self.tasks())}
        given = self.parameters
        return {name: leaks_in(fullest[name].data, given.seed, given.n_boot) for name in self.runs}

    def _compared(self, contest: Contest) -> Comparison:
        return Comparison([contest], _to_compare(contest.benchmark.name, self.parameters), [])

    def __repr__(self) -> str:
        return f"<Study of {len(self.parameters.models)} models on {', '.join(self.runs)}>"


def conduct(study: StudyParameters) -> Study:
    """Run what the study lacks, and open the rest. A job that fails is named in `failures`, and the others go on."""
    done: list[tuple[Job, Scored]] = []
    failures = []
    for job in plan(study):
        try:
            done.append((job, cast(Scored, evaluate(job.benchmark, **job.parameters))))
        except Exception as error:  # A user's own model may raise anything.
            failures.append(_failure(job, error))
            progress.say(f"{failures[-1]} The study goes on.")
    if len({scored.data.synthetic for _, scored in done}) > 1:
        raise InputError(MIXED)

    runs, ablated, held, notes = {}, {}, [], list[str]()
    for given in study.benchmarks:
        name = name_of(given)
        of_models = {job.name: scored for job, scored in done if job.benchmark == given and not job.changes}
        if of_models:
            ordered = {model: of_models[model] for model in study.groups if model in of_models}
            [runs[name]], found = entrants.gather(given, ordered, _to_compare(name, study))
            found += remarks(runs[name])
            held += standings(runs[name], _to_compare(name, study), found)
            notes += [f"{next(iter(ordered.values())).benchmark.title}: {note}" for note in dict.fromkeys(found)]
            ablated[name] = {job.name: scored for job, scored in done if job.benchmark == given and job.changes}
    if not held:
        raise InputError(f"The study has no result. {' '.join(failures)}")
    changes = {job.name: job.changes for job, _ in done if job.changes}
    return Study(study, runs, ablated, changes, held, failures, notes)


def price(study: StudyParameters) -> str:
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
    return "\n".join([*lines, _total(list(estimates.values()))])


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


def _failure(job: Job, error: Exception) -> str:
    return f"{job} failed: {error if isinstance(error, InputError) else brief(error).rstrip('.') + '.'}"


def _to_compare(benchmark: str, study: StudyParameters) -> CompareParameters:
    values = {"benchmark": benchmark, "models": list(study.models), "reference": study.reference}
    return CompareParameters.checked(values | {"seed": study.seed, "n_boot": study.n_boot, "runs_dir": study.runs_dir})


def _is_same(ablated: Scored, reference: Scored) -> bool:
    """An ablation may name the value that the reference has anyway."""
    return ablated.run.folder == reference.run.folder and ablated.scoring == reference.scoring
