"""Which runs a comparison is of, and what each is called."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from analysis import benchmarks
from analysis.benchmarks import dataset
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.declared import DeclaredBenchmark
from analysis.benchmarks.questions import FROM_LOG
from analysis.benchmarks.tabular import TableBenchmark, file_of
from analysis.core.errors import InputError, some_of, suggest
from analysis.core.notes import Note
from analysis.kinds.choice import right_answers
from analysis.parameters import CompareParameters
from analysis.results.evaluation import rescore
from analysis.results.review import Review
from analysis.results.scored import Scored
from analysis.runs import corrected, definitions, settings, store
from analysis.runs.store import Run

OF_SCORING = ("missing", "judge", "judge_prompt", "reader", "review")

Methods = dict[str, dict[str, list[Scored]]]  # By benchmark and the name to print: one run, or a method's several.


def names_of(models: Any) -> Any:
    """`models` as a list of names, with the name of its run in the place of each scored run."""
    if not (_scored_among(models) or isinstance(models, Mapping)):
        return models
    return [one.run.name if isinstance(one, Scored) else one for one in _listed(models)]


def select_runs(benchmark: Any, models: Any, given: CompareParameters) -> tuple[Methods, list[Note]]:
    """For each benchmark its scored runs, by label; and notes on those that were left out."""
    names = _benchmark_names(models, given)
    at_hand = {name: _at_hand(name if given.benchmark == "all" else benchmark, given) for name in names}
    notes = list[Note]()
    if isinstance(models, Mapping):
        opened = {str(label): _opened(held, at_hand, given, str(label)) for label, held in models.items()}
        scored = [one for held in opened.values() for one in held]
    elif _scored_among(models):
        scored = _opened(models, at_hand, given)
    else:
        runs = _stored(at_hand, given)
        runs, notes = _of_one_kind(_named(runs, given.models) if given.models else runs, given.models)
        if given.benchmark == "all":
            runs = [run for run in runs if _can_be_scored(run, notes)]
        # Abridged: the whole replies of many runs would fill the memory.
        scored = [rescore(run, given, True, at_hand[run.about["benchmark"]]) for run in runs]
    _check_given(scored, _scored_among(models), at_hand, given)

    methods: Methods = {}
    for name in names:
        if not (held := [one for one in scored if one.benchmark.name == name]):
            continue
        if isinstance(models, Mapping):
            its_own = {label: [one for one in runs if one.benchmark.name == name] for label, runs in opened.items()}
            methods[name] = {label: runs for label, runs in its_own.items() if runs}
        else:
            methods[name] = _labelled(held)
        check_comparable(methods[name])
        if len(_scored_among(models)) < len(scored):
            _check_same_answers(each_run(methods[name]))
    return methods, notes


def each_run(methods: Mapping[str, list[Scored]]) -> dict[str, Scored]:
    """One benchmark's runs by label. Those of a method that has several are numbered, as in "Ours #2"."""
    return {
        f"{label} #{number}" if len(runs) > 1 else label: scored
        for label, runs in methods.items()
        for number, scored in enumerate(runs, 1)
    }


def check_comparable(methods: Mapping[str, list[Scored]]) -> None:
    """Refuse runs on other questions under the same ids, and a method whose runs have no mean."""
    _check_same_questions(each_run(methods))
    for label, runs in methods.items():
        if len({scored.run.folder for scored in runs}) < len(runs):
            raise InputError(f"One run stands twice in {label}, which would hide the spread. Give each once.")
        if len({frozenset(scored.items["item_id"]) for scored in runs}) > 1:
            sizes = ", ".join(f"{scored.run.name} has {len(scored.items):,}" for scored in runs)
            raise InputError(f"The runs of {label} are on different items: {sizes}. Evaluate them on the same ones.")


def _at_hand(benchmark: Any, given: CompareParameters) -> Benchmark | None:
    """The benchmark as its table or its file is today. Stored runs open without that too."""
    try:
        found = benchmarks.get(benchmark)
    except InputError:
        return None
    if isinstance(found, TableBenchmark):
        corrected.keep_answers(found, given.store)
    return found


def _benchmark_names(models: Any, given: CompareParameters) -> list[str]:
    held = [*store.benchmark_names(given.store), *(one.benchmark.name for one in _scored_among(models))]
    if given.benchmark == "all":
        return list(dict.fromkeys([*benchmarks.all_benchmarks(), *held]))
    if given.benchmark not in held and not benchmarks.is_defined(given.benchmark):
        advice = suggest(given.benchmark, {*benchmarks.all_benchmarks(), *held})
        raise InputError(f"There is no benchmark {given.benchmark} with a run in {given.store}. {advice}")
    return [given.benchmark]


def _can_be_scored(run: Run, notes: list[Note]) -> bool:
    """One benchmark whose code is gone does not stop the comparison of all the others."""
    try:
        definitions.benchmark_of(run)
    except InputError as error:
        notes.append(Note("left_out", {"why": str(error)}, (run.name,)))
        return False
    return True


def _check_same_questions(scored: dict[str, Scored]) -> None:
    """Two tables or logs may share a name and their ids. Their runs must not pass for runs on the same questions."""
    (first_label, first), *others = scored.items()
    if not isinstance(first.benchmark, DeclaredBenchmark):
        return
    for label, other in others:
        shared = first.items.merge(other.items, on="item_id")
        differs = shared["options_x"].map(sorted) != shared["options_y"].map(sorted)
        if FROM_LOG not in (first.data.origin, other.data.origin):  # A log words the question as its prompt did.
            differs |= shared["question_x"] != shared["question_y"]
        if differs.any():
            raise InputError(
                f"{first_label} and {label} have different questions under the ids "
                f"{some_of(shared['item_id'][differs].tolist())}. Name runs on one version of {first.benchmark.title} "
                "with `-p models A,B`; `analysis runs` lists them."
            )


def _check_same_answers(scored: dict[str, Scored]) -> None:
    """Runs that were found by name must not be ranked against different right answers."""
    if not isinstance(next(iter(scored.values())).benchmark, DeclaredBenchmark):
        return
    answers = pd.concat([right_answers(one.items.dropna(subset="gold")) for one in scored.values()])
    counts = answers.groupby(level=0).nunique()
    if differing := counts.index[counts > 1].tolist():
        raise InputError(
            f"The runs {some_of(list(scored))} have different right answers for {some_of(differing)}. Give compare the "
            "table whose answers count, in place of its name, or name other runs with `-p models A,B`."
        )


def _listed(models: Any) -> list[Any]:
    if isinstance(models, Mapping):
        return [one for held in models.values() for one in _listed(held)]
    return list(models) if isinstance(models, list | tuple) else [models]


def _scored_among(models: Any) -> list[Scored]:
    return [one for one in _listed(models) if isinstance(one, Scored)]


def _stored(at_hand: Mapping[str, Benchmark | None], given: CompareParameters) -> list[Run]:
    runs = []
    for name, one in at_hand.items():
        runs += (
            definitions.runs_of(one, given.store)
            if isinstance(one, TableBenchmark)
            else store.stored(given.store, name)
        )
    if not runs:
        raise InputError(
            f"{given.store} holds no run of {given.benchmark}. Run its notebook, or correct `-p runs_dir`."
        )
    return runs


def _opened(
    models: Any, at_hand: Mapping[str, Benchmark | None], given: CompareParameters, label: str = ""
) -> list[Scored]:
    """The scored runs as they are, and among them those that are given by name. `label` is that of their method."""
    scored = []
    for one in _listed(models):
        if isinstance(one, Scored):
            scored.append(one)
            continue
        runs = _named(_stored(at_hand, given), [one])
        # A model's runs differ in their settings, and so are no seeds of one method.
        if label and len({run.about["benchmark"] for run in runs}) < len(runs):
            raise InputError(f"{one} could be the run {' or '.join(run.name for run in runs)}. Name those of {label}.")
        scored += [rescore(run, given, at_hand=at_hand[run.about["benchmark"]]) for run in runs]
    if not scored:
        raise InputError(f"{label} has no run. Give it one, or leave it out.")
    return scored


def _check_given(
    every: list[Scored], ready: list[Scored], at_hand: Mapping[str, Benchmark | None], given: CompareParameters
) -> None:
    """`ready` are those of the runs that the user had scored already."""
    if foreign := [repr(one) for one in every if one.benchmark.name not in at_hand]:
        raise InputError(f"{', '.join(foreign)} is no run of {given.benchmark}. Compare runs of one benchmark.")
    if len({one.data.synthetic for one in every}) > 1:
        raise InputError("Some of these runs are on synthetic data, and some on real data. Compare one kind only.")
    for one in ready:
        unmet = [name for name in given.changed(*OF_SCORING) if getattr(one.scoring, name) != getattr(given, name)]
        if unmet := unmet + ([] if len(dataset.split(one.data, given).items) == len(one.data.items) else ["split"]):
            raise InputError(f"{unmet[0]} cannot change a run that is scored already. Give it to analysis.evaluate.")
        one.check_unedited()
        if cause := _outdated_by(one, at_hand[one.benchmark.name]):
            raise InputError(
                f"{cause} has changed the scores of {one.run.name} since analysis.evaluate gave them. Evaluate again, "
                "which asks no model, or give compare the runs' names."
            )


def _outdated_by(scored: Scored, at_hand: Benchmark | None) -> str:
    now = Review.named(scored.scoring.review, scored.benchmark.name).for_run(scored.run)
    if now.on(scored.reviewed.before["item_id"]).what_counts() != scored.reviewed.review.what_counts():
        return "The review file"
    table = at_hand if isinstance(at_hand, TableBenchmark) else definitions.outline_of(scored.run)
    # A run that was scored with `data` is on another file on purpose.
    is_other_file = file_of(table) not in (None, file_of(scored.benchmark))
    is_chosen = is_other_file or scored.data.origin != scored.run.about["data"]["origin"]
    is_corrected = corrected.with_present_answers(scored.data, table) is not scored.data
    return "A correction of the table" if is_corrected and not is_chosen else ""


def _labelled(scored: list[Scored]) -> dict[str, list[Scored]]:
    labels = settings.labels([one.run for one in scored])
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise InputError(
            f"{', '.join(repeated)} stands twice. Give each scored run a name of its own, in a dict such as "
            '{"before": first, "after": second}.'
        )
    return {label: [one] for label, one in zip(labels, scored, strict=True)}


def _named(runs: list[Run], names: list[str]) -> list[Run]:
    """The runs that `names` mean. One name can mean a run in each benchmark."""
    by_benchmark: dict[str, list[Run]] = {}
    for run in runs:
        by_benchmark.setdefault(run.about["benchmark"], []).append(run)
    chosen: dict[Path, Run] = {}
    for name in names:
        holders = [held for held in by_benchmark.values() if any(name in (run.name, run.model) for run in held)]
        for held in holders or [runs]:  # Where none has the name, `choose` says so.
            chosen |= {run.folder: run for run in store.choose(held, [name])}
    return list(chosen.values())


def _of_one_kind(runs: list[Run], names: list[str] | None) -> tuple[list[Run], list[Note]]:
    """Synthetic and real runs never mix: the real ones win, unless a name that was asked for would be lost."""
    real = [run for run in runs if not run.synthetic]
    if len(real) in (0, len(runs)):
        return runs, []
    if lost := sorted(set(names or ()) - {word for run in real for word in (run.name, run.model)}):
        raise InputError(
            f"{', '.join(lost)} ran on synthetic data and {real[0].name} on real data. Give `-p models` one kind only."
        )
    return real, [Note("left_out_synthetic", runs=tuple(run.name for run in runs if run.synthetic))]
