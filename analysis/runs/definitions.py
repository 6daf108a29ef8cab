"""Finding a benchmark with the store's help: a run keeps its benchmark's definition beside its questions."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from analysis import benchmarks
from analysis.benchmarks import BenchmarkLike, names
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.declared import DeclaredBenchmark
from analysis.benchmarks.questions import Questions
from analysis.benchmarks.tabular import TableBenchmark, from_table
from analysis.core.errors import InputError
from analysis.core.parameters import DataParameters
from analysis.core.records import items_of
from analysis.runs import store
from analysis.runs.store import Run


class UndefinedBenchmark(DeclaredBenchmark):
    """A name that no file defines. Its questions are those of a log, or else those that a stored run keeps."""

    answer_is: str | None = None


def find(given: BenchmarkLike, parameters: Mapping[str, Any]) -> Benchmark:
    """The benchmark that a command with these parameters means."""
    selection = DataParameters.taken_from(parameters)
    name, runs_dir, data = names.name_of(given), selection.store, selection.data
    answer_is, model = parameters.get("answer_is"), parameters.get("model")
    is_import = parameters.get("predictions") is not None
    if not benchmarks.is_defined(given) and (is_import or store.stored(runs_dir, name)):
        return from_table(data, name, answer_is=answer_is) if data else _undefined(str(given), runs_dir, answer_is)
    try:
        benchmark = benchmarks.get(given, answer_is)
    except InputError:
        # Its file is gone or broken, which does not matter to a stored run.
        run = store.named(runs_dir, name, model) if isinstance(model, str) and not (is_import or data) else None
        if run is None or "definition" not in run.about:
            raise
        return outline_of(run)
    return benchmark.with_table(data) if data and isinstance(benchmark, TableBenchmark) else benchmark


def outline_of(run: Run) -> Benchmark:
    """A run's benchmark, without any code of the user's. It names things, but may not score as that code does."""
    name, packaged = run.about["benchmark"], benchmarks.all_benchmarks()
    if name in packaged or "definition" not in run.about:
        return benchmarks.get(name)
    return DeclaredBenchmark(name, run.about["definition"])


def benchmark_of(run: Run, at_hand: Benchmark | None = None) -> Benchmark:
    """The benchmark that scores a stored run. `at_hand` is the one that the user gave, if any."""
    if at_hand is not None and not isinstance(at_hand, DeclaredBenchmark):
        return at_hand
    outline, methods = outline_of(run), run.about.get("definition", {}).get("methods")
    if not methods or not isinstance(outline, DeclaredBenchmark):
        return outline
    with suppress(InputError):
        if not isinstance(found := benchmarks.get(outline.name), DeclaredBenchmark):
            return found
    if "grade" in methods:
        raise InputError(
            f"The replies of {run.name} are read by {outline.title}'s own `grade`, so nothing else can score them. "
            f"Restore or mend benchmarks/{outline.name}.py."
        )
    lacking = f"{outline.title}'s own code ({', '.join(methods)}) is not at hand, so these are the standard metrics."
    outline.note = f"{outline.note} {lacking}".strip()
    return outline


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
        f"{data['origin'].partition(', as the run ')[0]}, as the run {run.name} keeps it",
        data["version"],
        Path(data["video_root"]) if data["video_root"] else None,
        synthetic=data["synthetic"],
        size=data.get("size"),
    )
