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
    rows = [
        (item, root / video, place)
        for place, item in zip(questions.places, items, strict=True)
        # Not Path.is_dir, which raises for a name that is too long.
        if (video := item.get("video")) and is_inside(video) and os.path.isdir(root / video)  # noqa: PTH112
    ]
    # A column `fps` may be that of the videos from which the frames were taken. Then the parts run past the folders.
    overruns = [_overruns(item, folder) for item, folder, _ in rows if "fps" in item and "end" in item]
    trusts_fps = 10 * sum(overruns) <= len(overruns)
    for item, folder, place in rows:
        stated = item.get("folder_fps") or positive_number(item.get(f"{PREFIX}folder_fps"))
        fps = positive_number(item.get("fps")) if trusts_fps else None
        if rate := stated or _borne_out(fps, item, folder, f"{questions.origin}, {place}"):
            item["folder_fps"] = rate
        elif item["task"] in timed_tasks or "start" in item or "end" in item:
            item["fps_is_assumed"] = True
    return replace(questions, items=items)


def _overruns(item: Item, folder: Path) -> bool:
    return (item["end"] - 1) * (positive_number(item.get("fps")) or 0) > (clip_duration(folder) or math.inf)


def _borne_out(fps: float | None, item: Item, folder: Path, where: str) -> float | None:
    """`fps` or else 1, whichever fits the table's `duration`. Without a duration, `fps` stands."""
    length = None if "start" in item or "end" in item else positive_number(item.get(f"{PREFIX}duration"))
    if not length or not (count := clip_duration(folder)):
        return fps
    for rate in (fps or 1.0, 1.0):
        if math.isclose(count, length * rate, rel_tol=0.1, abs_tol=1):
            return rate
    raise InputError(
        f"{where}: the folder {folder.name} has {count:g} frames for a duration of {length:g}, and nothing states such "
        "a rate. Give the frames a second in a column folder_fps, or as analysis.from_table(table, folder_fps=3)."
    )
