"""A benchmark's questions as they were read: all that is wrong with them, and the rates of their folders of frames."""

import math
import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from analysis.benchmarks.base import PREFIX
from analysis.benchmarks.release import Release
from analysis.core.column_names import composed
from analysis.core.errors import InputError, MissingInputError, some_of
from analysis.core.files import is_inside
from analysis.core.records import Item, right_labels
from analysis.core.row import positive_number
from analysis.video.locate import path_of
from analysis.video.reading import clip_duration

FROM_LOG = "the log's own questions"  # The `origin` of questions that no file of the benchmark gave. Runs store it.
NO_OPTION = "The answer is not one of its options"
_MOST_LISTED = 8  # Rows, for each kind of fault.

Faults = dict[str, list[str]]  # For each kind of fault, the rows that have it.


@dataclass(frozen=True)
class Questions:
    """Items that are not checked yet. `places` says where each one stands in its file, as in "row 7"."""

    items: list[Item]
    places: list[str]
    origin: str
    version: str
    video_root: Path | None
    faults: Faults = field(default_factory=dict)  # Those that came up in reading.
    advice: str = "Fix or remove those rows."
    synthetic: bool = False
    release: Release | None = None  # Where missing clips can be downloaded from.
    size: int | None = None  # How many items there are in all, where these are only some.

    def check(self, tasks: Collection[str], clips_in: Path | None = None, needs_clips: bool = False) -> None:
        """Refuse faulty questions, and list the clips that are not in the folder `clips_in` with them.

        With `needs_clips`, a missing clip is reason enough.
        """
        if not self.items:
            raise InputError(f"{self.origin} holds no items. {self.advice}")
        faults = self._faults(tasks)
        missing = self._missing(clips_in) if clips_in and (faults or needs_clips) else []
        if not faults and not missing:
            return
        advice = [self.advice] if faults else []
        if missing:
            faults[f"The clip is not under {clips_in}"] = missing
            advice.append(
                "For the clips, correct `-p video_root`; or type `-p missing skip` to leave their questions out, or "
                "`-p frames 0` to ask without video."
            )
        listed = [f"{kind}: {some_of(rows, _MOST_LISTED)}." for kind, rows in faults.items()]
        raise (InputError if faults else MissingInputError)(
            f"{self.origin} cannot be used as it is. {' '.join([*listed, *advice])}"
        )

    def _faults(self, tasks: Collection[str]) -> Faults:
        faults: Faults = defaultdict(list, {kind: list(rows) for kind, rows in self.faults.items()})
        places_of = defaultdict(list)
        for place, item in zip(self.places, self.items, strict=True):
            places_of[composed(item["item_id"])].append(place)
            if item["task"] not in tasks:
                faults["It has an unknown task"].append(f"{place} ({item['task']})")
            if item["labels"] and any(label not in item["labels"] for label in right_labels(item.get("gold"))):
                faults[NO_OPTION].append(f"{place} ({item.get('gold')!r} of {item['item_id']})")
            if item.get("video") and not is_inside(item["video"]):
                faults["The video's path leaves its folder"].append(f"{place} ({item['video']})")
        for item_id, places in places_of.items():
            if len(places) > 1:
                faults["An id stands twice or more"].append(f"{item_id} (in {some_of(places)})")
        return dict(faults)

    def _missing(self, root: Path) -> list[str]:
        videos = [item.get("video", "") for item in self.items]
        if not any(videos):
            return []
        absent = {video for video in set(videos) if not video or (is_inside(video) and not path_of(root, video))}
        rows = zip(self.places, videos, strict=True)
        return [f"{place} ({video or 'none is named'})" for place, video in rows if video in absent]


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
