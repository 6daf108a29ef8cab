"""The path from parameters to a scored run."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from analysis import judges
from analysis.benchmarks import BenchmarkLike, dataset
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.dataset import Dataset
from analysis.benchmarks.tabular import TableBenchmark, questions_now
from analysis.core import table_reader
from analysis.core.errors import InputError
from analysis.core.notes import Note
from analysis.models import backend_for, custom
from analysis.models.backend import Backend, Model
from analysis.parameters import CHANGE_REPLIES, ONLY_FOR_ASKING, Group, ScoringParameters, SplitParameters
from analysis.results.accepted import EvaluationParameters
from analysis.results.review import Review
from analysis.results.scored import Scored
from analysis.results.scoring import score
from analysis.runs import definitions, store
from analysis.runs.corrected import on_other_data, regrouped, with_present_answers
from analysis.runs.costs import Estimate, estimate
from analysis.runs.importers import IN_MEMORY
from analysis.runs.importing import import_run
from analysis.runs.runner import run_model
from analysis.runs.store import Run


def load(benchmark: BenchmarkLike, **parameters: Any) -> Dataset:
    """A benchmark's questions. It takes the notebooks' `data`, `video_root`, `limit`, `split`, `seed` and filters."""
    definition = definitions.find(benchmark, parameters)
    selection = EvaluationParameters.checked(definition, parameters).data
    choosing = {"limit", "split", "val_share", *definition.filters}
    source = selection.model_dump(exclude=choosing, exclude_defaults=True)
    return dataset.narrowed(replace(dataset.load_all(definition, selection), source=source), selection).timed()


def evaluate(
    benchmark: BenchmarkLike | Dataset, model: str | Model = "baseline:random", **parameters: Any
) -> Scored | Estimate:
    """Run `model`, import `predictions` under its name, or open the stored run of that name; then score the replies.

    `benchmark` is a name, a table's path, what `from_table` gave, or some items from `load(...).where(...)`.
    `predictions` is a path or a DataFrame. The other parameters are the notebooks' (docs/parameters.md). A run that is
    stored in part is completed. With `dry_run` it asks nothing, and returns an estimate of what is left to ask.
    """
    chosen = None
    if isinstance(benchmark, Dataset):
        chosen, benchmark = benchmark, benchmark.benchmark
        parameters = _with_source(chosen, model, parameters)
    custom_model = None if isinstance(model, str | Path | int | float | None) else custom.checked(model)
    definition = definitions.find(benchmark, parameters | {"model": model})
    table = take_table(parameters)
    given = EvaluationParameters.checked(
        definition, parameters | {"model": custom_model.name if custom_model else model}
    )
    given = replace(given, chosen=chosen)
    check(given, definition)

    if given.importing.predictions:
        run = import_run(definition, given.data, given.importing, table)
        return _score_stored(run, stored_data(run, given.scoring, definition), given)
    if custom_model is None and (stored := store.named(given.data.store, definition.name, given.model.model)):
        return _open(stored, definition, given)
    return _ask(definition, given, custom_model)


def _with_source(chosen: Dataset, model: Any, parameters: dict[str, Any]) -> dict[str, Any]:
    """The parameters, with those that find the data of the chosen items. A stored run has its questions already."""
    if settled := [name for name in ("data", "data_revision", *chosen.benchmark.parts) if name in parameters]:
        raise InputError(f"These items are loaded already. Give {settled[0]} to analysis.load, and not to evaluate.")
    values = {**chosen.source, **parameters}
    is_named = isinstance(model, str) and store.named(Group.taken_from(values).store, chosen.benchmark.name, model)
    if is_named and values.get("predictions") is None:
        return {name: value for name, value in values.items() if name in (*parameters, "runs_dir", "video_root")}
    return values


def check(given: EvaluationParameters, benchmark: Benchmark) -> None:
    """Refuse a judge, a review file or a combination of parameters that could not work, before any work."""
    judges.check(given.scoring, benchmark.has_judge)
    review = Review.named(given.scoring.review, benchmark.name)
    if benchmark.has_judge:
        review.of_judged_replies()
    if given.importing.predictions:
        _refuse(given, (*ONLY_FOR_ASKING, "dry_run"), "imported predictions")
    elif names := given.changed("reply_column", "reply_is", "replace"):
        raise InputError(f"{names[0]} is for an import. Add `-p predictions FILE`, or leave out `-p {names[0]}`.")
    elif given.asking.frames == 1 and given.changed("frame_order"):
        raise InputError("One frame has no order. Leave out `-p frame_order`, or raise `-p frames`.")
    elif given.asking.repeats > 1 and given.asking.rotate:
        raise InputError("A run has repeats or rotations, and not both. Leave out `-p repeats` or `-p rotate`.")


def check_sampling(given: EvaluationParameters, backend: Backend) -> None:
    """Refuse repeats that could only be copies of each other. A baseline or a user's own model has no temperature."""
    if given.asking.repeats == 1 or not backend.has_token_limit:
        return
    if not given.model.temperature:
        raise InputError("With a temperature of 0, all repeats would be the same. Add `-p temperature 0.7`.")
    if "seed" in (given.model.gen_args or {}):
        raise InputError("With a seed in gen_args, all repeats would be the same. Take it out of `-p gen_args`.")


def take_table(parameters: dict[str, Any]) -> Any:
    """The DataFrame that was given as `predictions`, if one was. A name takes its place among the parameters."""
    if not table_reader.is_in_memory(table := parameters.get("predictions")):
        return None
    parameters["predictions"] = IN_MEMORY
    return table


def _ask(benchmark: Benchmark, given: EvaluationParameters, custom_model: Model | None) -> Scored | Estimate:
    backend = backend_for(given.model, custom_model)
    check_sampling(given, backend)
    # A baseline looks at no clip, but with `video_root` it is a quick check of a new table.
    uses_clips = (backend.needs_video or bool(given.data.video_root)) and given.asking.frames != 0
    whole = dataset.load_all(benchmark, given.data, needs_clips=uses_clips and given.scoring.missing != "skip")
    whole = replace(whole, changes=_change_of_table(benchmark, whole.version))
    data = dataset.narrowed(whole, given.data, given.chosen).timed()
    if given.model.dry_run:
        return estimate(data, backend, given.asking)
    run = run_model(data, backend, given.asking, may_skip=given.scoring.missing == "skip")
    return score(run, data, given.scoring)


def _open(run: Run, benchmark: Benchmark, given: EvaluationParameters) -> Scored | Estimate:
    _refuse(given, (*CHANGE_REPLIES, *benchmark.parts), f"the stored run {run.name}")
    if given.model.dry_run:
        return Estimate.of_stored(run)
    whole = stored_data(run, given.scoring, benchmark)
    if given.changed("data", "data_revision"):
        whole = on_other_data(run, whole, benchmark, given.data)
    return _score_stored(run, whole, given)


def _score_stored(run: Run, whole: Dataset, given: EvaluationParameters) -> Scored:
    whole = replace(whole, video_root=dataset.video_root(whole.benchmark, given.data) or whole.video_root)
    return score(run, dataset.narrowed(whole, given.data, given.chosen).timed(), given.scoring)


def stored_data(run: Run, parameters: Group, at_hand: Benchmark | None = None) -> Dataset:
    """The questions that a run keeps with it, so that it is scored again with no download.

    Where the run's table has since had its right answers corrected, those count.
    """
    about, benchmark = run.about["data"], definitions.benchmark_of(run, at_hand)
    items = run.items()
    if isinstance(at_hand, TableBenchmark) and at_hand.questions and at_hand.questions.version == about["version"]:
        benchmark, items = at_hand, regrouped(items, at_hand.questions.items)
    table = at_hand if isinstance(at_hand, TableBenchmark) else benchmark
    held = Dataset(
        benchmark=benchmark.averaged_by(at_hand.macro_by if at_hand else None),
        items=dataset.table(items),
        origin=about["origin"],
        version=about["version"],
        synthetic=about["synthetic"],
        video_root=run.video_root,
        runs_dir=parameters.store,
        size=about.get("size"),
        changes=_change_of_table(table, about["version"]),
    )
    is_other = isinstance(at_hand, TableBenchmark) and at_hand.table and definitions.is_other_table(run, at_hand)
    return held if is_other else with_present_answers(held, table)


def _change_of_table(benchmark: Benchmark, version: str) -> tuple[Note, ...]:
    """What every output must say if a benchmark's table no longer has this version."""
    questions = questions_now(benchmark)
    return (Note("table_changed"),) if questions and questions.version != version else ()


def rescore(run: Run, scoring: ScoringParameters, abridged: bool = False, at_hand: Benchmark | None = None) -> Scored:
    """A stored run, scored on the questions that it keeps, or on their `split`. `abridged` is as for `score`.

    `at_hand` is the benchmark that the user gave, whose own code may be needed.
    """
    data = stored_data(run, scoring, at_hand)
    return score(run, dataset.split(data, SplitParameters.taken_from(dict(scoring))), scoring, abridged)


def list_runs(runs_dir: str | Path | None = None) -> pd.DataFrame:
    """The stored runs, with the names that `model` and `models` take."""
    folder = Group.checked({"runs_dir": runs_dir}).store
    rows = []
    for run in (run for name in store.benchmark_names(folder) for run in store.stored(folder, name)):
        replies = sum("response" in reply for (_, rotation), reply in run.replies().items() if not rotation)
        names = (run.about["benchmark"], run.name, run.model)
        rows.append((*names, len(run.items()), replies, run.settings.get("frames"), run.synthetic))
    table = pd.DataFrame(rows, columns=["benchmark", "run", "model", "items", "replies", "frames", "synthetic"])
    return table.astype({"frames": "Int64"})


def _refuse(given: EvaluationParameters, names: tuple[str, ...], subject: str) -> None:
    if changed := given.changed(*names):
        advice = " and ".join(f"`-p {name}`" for name in changed)
        raise InputError(
            f"{' and '.join(changed)} cannot change {subject}. Leave out {advice}, or give `-p model` a model to run."
        )
