"""The rate of a table's folders of frames, which the folders themselves do not state."""

import math
import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from analysis.benchmarks.base import PREFIX
from analysis.benchmarks.questions import Questions
from analysis.core.errors import InputError
from analysis.core.files import is_inside
from analysis.core.records import Item
from analysis.core.row import positive_number
from analysis.video.reading import clip_duration


def with_rates(questions: Questions, timed_tasks: Collection[str]) -> Questions:
    """The questions, with the `folder_fps` that the table's own columns give, where the user gave none."""
    if (root := questions.video_root) is None:
        return questions
    items = [item.copy() for item in questions.items]
    for place, item in zip(questions.places, items, strict=True):
        video = item.get("video", "")
        # Not Path.is_dir, which raises for a name that is too long.
        if not (video and is_inside(video) and os.path.isdir(root / video)) or "folder_fps" in item:  # noqa: PTH112
            continue
        if rate := _stated_rate(item, root / video, f"{questions.origin}, {place}"):
            item["folder_fps"] = rate
        elif item["task"] in timed_tasks or "start" in item or "end" in item:
            item["fps_is_assumed"] = True
    return replace(questions, items=items)


def _stated_rate(item: Item, folder: Path, where: str) -> float | None:
    """A column `fps` may be that of the video from which the frames were taken, so a `duration` must bear it out."""
    if rate := positive_number(item.get(f"{PREFIX}folder_fps")):
        return rate
    rate = positive_number(item.get("fps"))
    length = None if "start" in item or "end" in item else positive_number(item.get(f"{PREFIX}duration"))
    if not length or not (count := clip_duration(folder)):
        return rate
    for tried in (rate or 1.0, 1.0):
        if math.isclose(count, length * tried, rel_tol=0.1, abs_tol=1):
            return tried
    raise InputError(
        f"{where}: the folder {folder.name} has {count:g} frames for a duration of {length:g}, and nothing states such "
        "a rate. Give the frames a second in a column folder_fps, or as analysis.from_table(table, folder_fps=3)."
    )
