"""Cutting QEVD-FIT-COACH workouts into single-exercise clips, by the six steps of FitAQA's card."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from itertools import groupby, pairwise
from pathlib import Path, PurePosixPath
from typing import Any

import av
import numpy as np
from filelock import FileLock

from analysis.core import jsonfiles, progress
from analysis.core.errors import InputError, brief
from analysis.core.files import inside, write_text
from analysis.video.clip import VideoError
from analysis.video.encode import write_clip
from analysis.video.timeline import Timeline, opened, packets

SPLITS = ("QEVD-FIT-COACH", "QEVD-FIT-COACH-Benchmark", "QEVD-FIT-COACH-Competition")
_INDEX = "feedbacks_long_range.json"
_FIELDS = ("long_range_video_file", "video_timestamps", "feedbacks", "is_transition")
_CLIP = re.compile(r"([^/]+)/(.+)_(\d{2,3})\.mp4")  # The split, the workout and the clip's number.
_OVERRUN = 1.0  # Seconds by which an annotated interval may end after its clip.


@dataclass(frozen=True)
class Segment:
    """One clip, as the frames of its workout: a line of segments.jsonl."""

    video_name: str
    source_video: str
    start_frame: int
    end_frame: int  # Inclusive.
    fps: float


@dataclass
class Outcome:
    """The clips that were planned, how many were written, and the workouts that could not be cut."""

    segments: list[Segment] = field(default_factory=list)
    written: int = 0
    broken: list[str] = field(default_factory=list)


def boundaries(feedbacks: Sequence[str], is_transition: Sequence[bool]) -> list[tuple[int, int]]:
    """Steps 1 to 4: each clip's first and last frame."""
    spans, start = [], 0  # A span's end is the first frame after it.
    for text, run in groupby(feedbacks):
        end = start + sum(1 for _ in run)
        if text:
            spans.append((start, end))
        start = end
    if len(spans) == len(is_transition) + 1 and spans[-1][1] == len(feedbacks):
        spans.pop()  # Qualcomm's loader drops a run that reaches the last frame, so such a run may have no flag.
    if len(spans) != len(is_transition):
        raise VideoError(f"it has {len(spans)} feedback spans and {len(is_transition)} is_transition flags")
    transitions = [place for place, flag in enumerate(is_transition) if flag]
    return [
        (spans[this][0], spans[following][0] + (spans[following][1] - spans[following][0]) // 2)
        for this, following in pairwise(transitions)
        if following > this + 1
    ]


def frame_rate(timestamps: np.ndarray) -> float:
    """Step 6. Two splits hold UNIX nanoseconds and one holds seconds; no workout lasts a million of those."""
    span = float(timestamps[-1] - timestamps[0]) if len(timestamps) else 0
    rate = len(timestamps) / (span / 1e9 if span > 1e6 else span) if span > 0 else 0
    if not 1 <= rate <= 1000:
        raise VideoError(f"its timestamps give {rate:.3g} frames a second")
    return rate


def cut(
    input_root: Path,
    output_root: Path,
    splits: Sequence[str],
    *,
    annotated: Mapping[str, float],
    first_index: int | None,
    workers: int,
    dry_run: bool = False,
    overwrite: bool = False,
) -> Outcome:
    """Cut every workout of `splits` into `output_root/<split>/`, beside a `segments.jsonl` that lists the clips.

    `annotated` has each `<split>/<video_name>` of FitAQA's annotations, with the end of its last interval in seconds.
    """
    indexes = {split.removesuffix("-CVPR2025"): _read_index(input_root, split) for split in splits}
    planned = {
        split: [_plan(folder, workout, place) for place, workout in enumerate(workouts, 1)]
        for split, (folder, workouts) in indexes.items()
    }
    first = _first_index(planned, annotated, first_index)
    total = Outcome()
    for split, plans in planned.items():
        folder, out = indexes[split][0], inside(output_root, split)
        out.mkdir(parents=True, exist_ok=True)
        with FileLock(out / ".lock"):
            for plan in plans:
                numbered = enumerate(plan.segments, first)
                plan.segments = [replace(one, video_name=f"{one.video_name}_{n:02d}.mp4") for n, one in numbered]
            segments = [segment for plan in plans for segment in plan.segments]
            _write_manifest(out, segments, overwrite=overwrite and not dry_run)
            for leftover in out.glob(".*.part"):  # From a process that was killed.
                leftover.unlink()
            if not dry_run:
                with ThreadPoolExecutor(workers) as pool, progress.bar(len(plans), split, "workout") as bar:
                    for job in [pool.submit(_cut_workout, folder, out, plan, overwrite) for plan in plans]:
                        job.result()
                        bar.update()
        total.segments += segments
        total.written += sum(plan.written for plan in plans)
        total.broken += [f"{split}: {fault}" for plan in plans for fault in plan.broken]
    return total


def _first_index(planned: Mapping[str, list[Outcome]], annotated: Mapping[str, float], stated: int | None) -> int:
    """Whether a workout's clips are numbered from 0 or from 1. The card does not say, so the annotations must."""
    lengths = {
        (split, plan.segments[0].video_name): [(one.end_frame - one.start_frame + 1) / one.fps for one in plan.segments]
        for split, plans in planned.items()
        for plan in plans
        if plan.segments
    }
    lacking: dict[int, list[str]] = {0: [], 1: []}  # By numbering, the annotated clips that it would not give,
    too_short: dict[int, list[str]] = {0: [], 1: []}  # and those that it would give too short for their intervals.
    for video, end in annotated.items():
        if parts := _CLIP.fullmatch(video):
            seconds = lengths.get((parts[1], parts[2]), [])
            for first in (0, 1):
                place = int(parts[3]) - first
                if place < 0 or 0 < len(seconds) <= place:
                    lacking[first].append(video)
                elif seconds and end > seconds[place] + _OVERRUN:
                    too_short[first].append(video)
    against = lacking if any(lacking.values()) else too_short
    if len(possible := [first for first in (0, 1) if not against[first]]) == 1:
        if stated is not None and stated not in possible:
            raise InputError(f"--first-index {stated} does not fit the annotated {against[stated][0]}. Leave it out.")
        return possible[0]
    if stated is None and lengths:
        cause = "both fit" if possible else f"00 does not fit {against[0][0]}, nor 01 {against[1][0]}"
        raise InputError(
            f"FitAQA's annotations do not settle whether a workout's clips are numbered from 00 or from 01 ({cause}), "
            "and the wrong choice shifts every clip. Cut the whole of all three splits, or, if you know the "
            "numbering, type --first-index 0 or --first-index 1."
        )
    return stated or 0


def _read_index(input_root: Path, split: str) -> tuple[Path, list[Any]]:
    for folder in (input_root / split, input_root / f"{split}-CVPR2025"):
        if (index := folder / _INDEX).is_file():
            workouts = jsonfiles.parse(jsonfiles.read_text(index), index)
            if not isinstance(workouts, list):
                raise InputError(f"{index} is not a list of workouts. Download the split again.")
            return folder, workouts
    raise InputError(f"{input_root / split / _INDEX} does not exist. Check --input-root, or list your --splits.")


def _write_manifest(out: Path, segments: Sequence[Segment], overwrite: bool) -> None:
    """Resuming keeps the clips that exist, so they must be the clips that this plan means by those names."""
    manifest, planned = out / "segments.jsonl", {segment.video_name: asdict(segment) for segment in segments}
    sources = {segment.source_video for segment in segments}
    earlier = [row for _, row in jsonfiles.lines(jsonfiles.read_text(manifest), manifest)] if manifest.exists() else []
    stale = [row for row in earlier if row["source_video"] in sources and planned.get(row["video_name"]) != row]
    for clip in (inside(out, row["video_name"]) for row in stale):
        if clip.exists() and not overwrite:
            raise InputError(f"{clip} was cut with other frames or numbering. Cut again with --overwrite.")
        clip.unlink(missing_ok=True)
    kept = [row for row in earlier if row["source_video"] not in sources and inside(out, row["video_name"]).exists()]
    write_text(manifest, "".join(json.dumps(row) + "\n" for row in (*planned.values(), *kept)))


def _plan(folder: Path, workout: Any, place: int) -> Outcome:
    """A workout's clips, which have the workout's name until `cut` numbers them."""
    name = f"workout {place}"
    try:
        name = workout.get("long_range_video_file", name)
        if absent := [key for key in _FIELDS if key not in workout]:
            raise VideoError(f"it lacks {', '.join(absent)}, which the card's procedure needs for clip boundaries")
        timestamps = np.load(inside(folder, workout["video_timestamps"]), allow_pickle=False)
        if len(timestamps) != len(workout["feedbacks"]):
            raise VideoError(f"it has {len(timestamps)} timestamps and feedback for {len(workout['feedbacks'])} frames")
        rate, stem = frame_rate(timestamps), PurePosixPath(name).stem
        frames = boundaries(workout["feedbacks"], workout["is_transition"])
        return Outcome([Segment(stem, name, *ends, rate) for ends in frames])
    except (VideoError, InputError, OSError, EOFError, ValueError, TypeError, AttributeError) as error:
        return Outcome(broken=[f"{name}: {brief(error)}"])


def _cut_workout(folder: Path, out: Path, plan: Outcome, overwrite: bool) -> None:
    for segment in plan.segments:
        target = out / segment.video_name
        if overwrite or not target.exists():
            try:
                frames = _frames(inside(folder, segment.source_video), segment.start_frame, segment.end_frame)
                write_clip(target, frames, Fraction(segment.fps).limit_denominator(1000))
            except (VideoError, InputError, av.FFmpegError, OSError) as error:
                plan.broken.append(f"{segment.source_video}: {brief(error)}")
                return
            plan.written += 1


def _frames(path: Path, first: int, last: int) -> Iterator[av.VideoFrame]:
    """Frames `first` to `last`, each told by its stamp, decoded from the keyframe before them."""
    timeline = Timeline.of(path)
    if last >= len(timeline.shown) or not timeline.stamps_reliable:
        raise VideoError(f"frame {last} is needed, and the video has {len(timeline.shown)} or no timestamps")
    stamps = timeline.stamps[timeline.shown[first : last + 1]].tolist()
    begin = max((key for key in timeline.keyframes if timeline.stamps[key] <= stamps[0]), default=0)
    with opened(path) as stream:
        for number, packet in enumerate(_then_drain(packets(stream))):
            for frame in stream.codec_context.decode(packet) if number >= begin else ():
                if frame.pts == stamps[0]:
                    stamps.pop(0)
                    yield _upright(frame)
                    if not stamps:
                        return
    raise VideoError(f"frame {last + 1 - len(stamps)} does not decode")


def _then_drain(source: Iterator[av.Packet]) -> Iterator[av.Packet | None]:
    yield from source
    yield None


def _upright(frame: av.VideoFrame) -> av.VideoFrame:
    """Apply the rotation that the file states, as the FFmpeg program does."""
    if not frame.rotation:
        return frame
    pixels = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels, np.uint8), format="rgb24")
