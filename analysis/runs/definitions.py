"""Finding a benchmark with the store's help: a run keeps its benchmark's definition beside its questions."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from analysis import benchmarks
from analysis.benchmarks import BenchmarkLike, names
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.declared import SHIPPED, DeclaredBenchmark, has_own_kinds
from analysis.benchmarks.questions import FROM_LOG, Questions
from analysis.benchmarks.tabular import TableBenchmark, file_of, from_table
from analysis.core.column_names import composed
from analysis.core.errors import InputError
from analysis.core.records import items_of
from analysis.kinds import Choice, Intervals
from analysis.kinds.choice import right_answers
from analysis.parameters import Parameters
from analysis.runs import corrected, store
from analysis.runs.store import Run


class UndefinedBenchmark(DeclaredBenchmark):
    """A name that no file defines. Its questions are those of a log, or else those that a stored run keeps."""

    answer_is: str | None = None


def find(given: BenchmarkLike, parameters: Mapping[str, Any]) -> Benchmark:
    """The benchmark that a command with these parameters means."""
    benchmark, macro_by = _find(given, parameters), parameters.get("macro_by")
    if macro_by is not None and benchmark.name in SHIPPED:
        raise InputError(f"{benchmark.title} has its authors' metrics. Leave out `-p macro_by`.")
    return benchmark.averaged_by(macro_by)


def _find(given: BenchmarkLike, parameters: Mapping[str, Any]) -> Benchmark:
    selection = Parameters.taken_from(parameters)
    name, runs_dir, data = names.name_of(given), selection.store, selection.data
    of_table, model = {key: parameters.get(key) for key in ("answer_is", "task")}, parameters.get("model")
    is_import = parameters.get("predictions") is not None
    if not benchmarks.is_defined(given) and (is_import or store.stored(runs_dir, name)):
        if data:
            return from_table(data, name, **_as_stored(of_table, runs_dir, name))
        if of_table["task"] is not None:
            raise InputError(f"task is for a table of questions, and {given} is none. Give `-p benchmark` its path.")
        return _undefined(str(given), runs_dir, of_table["answer_is"])
    try:
        is_table = not isinstance(given, Benchmark) and names.is_path(str(given))
        benchmark = benchmarks.get(given, **(_as_stored(of_table, runs_dir, name) if is_table else of_table))
    except InputError:
        # Its file is gone or broken, which does not matter to a stored run.
        run = store.named(runs_dir, name, model) if isinstance(model, str) and not (is_import or data) else None
        if run is None or "definition" not in run.about:
            raise
        return outline_of(run)
    if not isinstance(benchmark, TableBenchmark):
        switches = benchmark.data_parameters.taken_from(parameters).changed(*benchmark.variants)
        return benchmark.variants[switches[0]] if switches else benchmark
    if data:
        return benchmark.with_table(data)
    runs_of(benchmark, runs_dir)
    corrected.keep_answers(benchmark, runs_dir)
    return benchmark


def _as_stored(of_table: dict[str, Any], runs_dir: Path, name: str) -> dict[str, Any]:
    """A table does not show that its answers are numbers or free text, but the runs on it do."""
    tables = [run.about.get("definition", {}).get("table") for run in store.stored(runs_dir, name)]
    tasks = {table.get("task") for table in tables if table} - {Choice.name, Intervals.name}
    return of_table | {"task": tasks.pop()} if of_table["task"] is None and len(tasks) == 1 else of_table


def runs_of(table: TableBenchmark, runs_dir: Path) -> list[Run]:
    """The runs under a table's name, except those of a file of that name in another folder, with other questions.

    If all are that file's, the name is taken: the two would share their reports and their review.
    """
    runs, path = store.stored(runs_dir, table.name), file_of(table)
    if path is None or names.name_of(path.stem) != table.name:
        return runs
    namesakes = {
        run.name: theirs
        for run in runs
        if (theirs := file_of(outline_of(run))) and names.name_of(theirs.stem) == table.name
    }
    others = [run.name for run in runs if run.name in namesakes and is_other_table(run, table)]
    if others and len(others) == len(namesakes):
        raise InputError(
            f"{path} would be called {table.name}, and the runs, reports and review of that name belong to another "
            f"table, {namesakes[others[0]]}. Rename the file, as to {path.parent.name}-{path.name}; or write "
            'analysis.from_table(path, name="NAME").'
        )
    return [run for run in runs if run.name not in others]


def is_other_table(run: Run, given: Run | TableBenchmark) -> bool:
    """Whether a run was made on another table than `given` was, and not on an earlier state or a copy of that one.

    It was if the two are not files in one folder, and at least half of the ids that both have mean other questions.
    """
    if isinstance(given, Run):
        path, origin, version = (
            file_of(outline_of(given)),
            given.about["data"]["origin"],
            given.about["data"]["version"],
        )
    else:
        assert given.questions is not None
        path, origin, version = file_of(given), given.questions.origin, given.questions.version
    theirs, data = file_of(outline_of(run)), run.about["data"]
    if version == data["version"] or (path and theirs and path.parent.resolve() == theirs.parent.resolve()):
        return False
    if FROM_LOG in (origin, data["origin"]):  # A log words its questions anew.
        return False
    items = given.items() if isinstance(given, Run) else pd.DataFrame(given.questions.items if given.questions else [])
    # A DataFrame has no folder to tell by, and may well have had most of its answers corrected.
    ours, other = (_meanings(table, with_answers=bool(path and theirs)) for table in (items, run.items()))
    shared = ours.keys() & other.keys()
    return 2 * sum(ours[item_id] == other[item_id] for item_id in shared) <= len(shared)


def _meanings(items: pd.DataFrame, with_answers: bool) -> dict[str, list[Any]]:
    """By id, what each question is, in a form that depends on neither the options' order nor the video's folder."""
    answers = right_answers(items[items["gold"].notna()]).to_dict() if with_answers and "gold" in items else {}
    return {
        composed(item["item_id"]): composed(
            [item["question"], sorted(item["options"]), Path(item.get("video", "")).name, answers.get(item["item_id"])]
        )
        for item in items_of(items)
    }


def outline_of(run: Run) -> Benchmark:
    """A run's benchmark, without any code of the user's. It names things, but may not score as that code does."""
    name, packaged = run.about["benchmark"], benchmarks.all_benchmarks()
    if name in packaged or "definition" not in run.about:
        return benchmarks.get(name)
    return DeclaredBenchmark(name, run.about["definition"])


def benchmark_of(run: Run, at_hand: Benchmark | None = None) -> Benchmark:
    """The benchmark that scores a stored run. `at_hand` is the one that the user gave, if any."""
    if at_hand is not None and _has_code(at_hand):
        return at_hand
    outline, methods = outline_of(run), run.about.get("definition", {}).get("methods")
    if not methods or not isinstance(outline, DeclaredBenchmark):
        return outline
    with suppress(InputError):
        if _has_code(found := benchmarks.get(outline.name)):
            return found
    if "grade" in methods:
        raise InputError(
            f"The replies of {run.name} are read by {outline.title}'s own `grade` or Kind, so nothing else can score "
            f"them. Give the benchmark itself in place of its name, or restore benchmarks/{outline.name}.py."
        )
    lacking = f"{outline.title}'s own code ({', '.join(methods)}) is not at hand, so these are the standard metrics."
    outline.note = f"{outline.note} {lacking}".strip()
    return outline


def _has_code(benchmark: Benchmark) -> bool:
    return not isinstance(benchmark, DeclaredBenchmark) or has_own_kinds(benchmark)


def _undefined(title: str, runs_dir: Path, answer_is: str | None) -> UndefinedBenchmark:
    name = names.new_name(title)
    runs = [run for run in store.stored(runs_dir, name) if "definition" in run.about]
    if runs:
        fullest = max(runs, key=lambda run: (len(run.items()), (run.folder / "run.json").stat().st_mtime))
        benchmark = UndefinedBenchmark(name, fullest.about["definition"], _questions_of(fullest))
        if fullest.about["definition"]["methods"]:  # New runs would not be scored as the stored ones are.
            benchmark.questions = None
    else:
        benchmark = UndefinedBenchmark(name, {"title": title})
    benchmark.answer_is = answer_is
    return benchmark


def _questions_of(run: Run) -> Questions:
    items, data = items_of(run.items()), run.about["data"]
    return Questions(
        items,
        [f"line {number}" for number in range(1, len(items) + 1)],
        data["origin"],
        data["version"],
        run.video_root,
        synthetic=data["synthetic"],
        size=data.get("size"),
    )
