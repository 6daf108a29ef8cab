"""Prompt templates. A run stores its templates whole, so that a changed word makes a separate run."""

import re

from analysis.benchmarks.base import Benchmark
from analysis.core import jsonfiles
from analysis.core.errors import InputError, suggest
from analysis.core.files import digest
from analysis.core.records import Item
from analysis.core.workspace import located
from analysis.video.clip import Clip

FIELDS = ("question", "options", "duration", "times", "n_frames")
_TIMING = (
    "The video is {duration} seconds long. The {n_frames} frames shown are at these times, in seconds: {times}.\n\n"
)
_FIELD = re.compile(r"\{(\w+)\}")  # Not str.format: a template may show JSON without doubling its braces.


def templates(benchmark: Benchmark, file: str | None, with_video: bool) -> dict[str, str]:
    """Each task's template, the benchmark's or the user's, with only FIELDS left to fill."""
    custom = jsonfiles.read_text(located(file)) if file else "{prompt}"
    used = set(_FIELD.findall(custom))
    known = {*FIELDS, "prompt", "timing", "instruction"}
    if unknown := sorted(used - known):
        raise InputError(f"The template {file} has the unknown field {{{unknown[0]}}}. {suggest(unknown[0], known)}")
    needed = benchmark.varying_fields
    if "prompt" not in used and (lacking := [f"{{{name}}}" for name in needed if name not in used]):
        raise InputError(f"The template {file} would not ask the question. Add {' and '.join(lacking)}, or {{prompt}}.")
    parts = {"timing": _TIMING if with_video else ""}
    return {
        task: _fill(_fill(custom, {"prompt": usual}), parts | {"instruction": benchmark.instructions[task]}).strip()
        for task, usual in benchmark.templates.items()
    }


def name(benchmark: Benchmark, stored: dict[str, str]) -> str:
    """A short name for a run's templates, the same with and without video."""
    bare = {task: template.replace(_TIMING, "") for task, template in stored.items()}
    return "default" if bare == templates(benchmark, None, with_video=False) else digest(bare)[:6]


def render(template: str, option_line: str, item: Item, clip: Clip | None) -> str:
    """The prompt for one item: a template with its fields filled in."""
    duration = item.get("duration") or (clip.duration if clip else None)
    times = clip.times if clip else []
    pairs = zip(item["labels"], item["options"], strict=True)
    context = [str(line)] if (line := item.get("before_options")) else []  # ExAct's, where a record has one.
    values = {
        "question": item["question"],
        "options": "\n".join([*context, *(option_line.format(label=label, text=text) for label, text in pairs)]),
        "duration": f"{duration:.2f}" if duration else "an unknown number of",
        "times": ", ".join(f"{time:.2f}" for time in times),
        "n_frames": str(len(times)),
    }
    return _fill(template, values).strip()


def _fill(template: str, values: dict[str, str]) -> str:
    return _FIELD.sub(lambda field: values.get(field[1], field[0]), template)
