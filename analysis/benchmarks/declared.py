"""A benchmark as plain data, which a run keeps so that it opens without the file that defined the benchmark."""

import json
from collections.abc import Mapping
from typing import Any

from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.questions import Questions
from analysis.kinds import KINDS

SHIPPED = ("actionlens", "egoactionbench", "exact", "exact-open", "fitaqa")
_ATTRIBUTES = (
    *("title", "note", "facets", "long_names", "columns", "stratum", "has_clusters", "shuffles"),
    *("grounding_tasks", "timed_tasks", "optional_parameters", "frames", "fps", "max_tokens"),
    *("templates", "instructions", "option_line", "varying_fields", "left_out", "macro_by"),
)
_SCORING_METHODS = ("grade", "score", "described")


class DeclaredBenchmark(Benchmark):
    """A benchmark with no code of its own. `questions` is None where only a log or a stored run will bring them."""

    video_folder = ""

    def __init__(self, name: str, definition: Mapping[str, Any], questions: Questions | None = None) -> None:
        self.name, self.title, self.questions = name, name, questions
        self.table: dict[str, Any] | None = definition.get("table")  # The file of questions, and how it was read.
        self.kinds = {task: KINDS[kind] for task, kind in definition.get("kinds", {}).items() if kind in KINDS}
        vars(self).update({key: value for key, value in definition.items() if key in _ATTRIBUTES})

    def for_workers(self) -> Benchmark:
        without_questions = DeclaredBenchmark(self.name, definition_of(self))
        without_questions.kinds = self.kinds
        return without_questions


def definition_of(benchmark: Benchmark) -> dict[str, Any]:
    """A benchmark's attributes as JSON values. `methods` names those with which it scores in a way of its own."""
    definition = {name: getattr(benchmark, name) for name in _ATTRIBUTES}
    if isinstance(benchmark, DeclaredBenchmark) and benchmark.table:
        definition["table"] = benchmark.table
    methods = [name for name in _SCORING_METHODS if getattr(type(benchmark), name) is not getattr(Benchmark, name)]
    if benchmark.kinds:
        definition["kinds"] = {task: kind.name for task, kind in benchmark.kinds.items()}
    if has_own_kinds(benchmark):
        methods.append("grade")
    return dict(json.loads(json.dumps(definition | {"methods": methods})))


def has_own_kinds(benchmark: Benchmark) -> bool:
    """Whether a benchmark has a kind of answer that its name alone does not give back."""
    return any(kind is not KINDS.get(kind.name) for kind in benchmark.kinds.values())
