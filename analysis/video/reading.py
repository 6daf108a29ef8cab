"""A clip's frames and length, from a video file or a folder of frames."""

import errno
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from analysis.core.errors import InputError, brief
from analysis.video import decord_reader, pyav
from analysis.video.clip import Clip, Sampling, VideoError
from analysis.video.timeline import Timeline

_SPARE_BYTES = 2**29  # More than a decoder holds for 4K video.


def read_clip(path: Path, sampling: Sampling, timeline: Timeline | None = None) -> Clip:
    """The frames that `sampling` chooses. The part from its start to its end stands as a clip of its own."""
    with _reading(path):
        if path.is_dir():
            clip = _read_folder(path, sampling)
        else:
            decoder = decord_reader if sampling.decoder == "decord" else pyav
            clip = decoder.read(path, timeline or Timeline.of(path), sampling)
    if clip.warning:
        _check_memory(path)
    if clip.duration + 1 < sampling.end < math.inf:
        clip.warning = clip.warning or "the video is over before the question's end, so less of it is shown"
    clip.times = [max(time - sampling.start, 0.0) for time in clip.times]
    clip.duration = min(sampling.end, clip.duration) - sampling.start
    return clip


def timeline_of(path: Path) -> Timeline | None:
    """What a video's parts can share, as it takes a pass over the whole file. None for a folder or a bad file."""
    with suppress(VideoError), _reading(path):
        return None if path.is_dir() else Timeline.of(path)
    return None


def clip_duration(path: Path) -> float | None:
    """Seconds, or for a folder its number of frames. None for a clip that cannot be read."""
    with suppress(VideoError), _reading(path):
        return float(len(frame_files(path))) if path.is_dir() else Timeline.of(path).duration()
    return None


def frame_count(path: Path, sampling: Sampling, timeline: Timeline | None = None) -> int:
    """How many frames `read_clip` would give, without decoding any. 0 for a clip that cannot be read."""
    with suppress(VideoError), _reading(path):
        if path.is_dir():
            count = len(frame_files(path))
            return len(sampling.choose(np.arange(count) / sampling.folder_fps, count / sampling.folder_fps))
        timeline = timeline or Timeline.of(path)
        return len(sampling.choose(timeline.times, timeline.duration()))
    return 0


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """A fault of the file becomes a VideoError. A lack of memory is the machine's fault, and stops the run."""
    try:
        yield
    except Exception as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            raise _out_of_memory(path) from None
        _check_memory(path)
        if isinstance(error, av.FFmpegError | OSError):
            raise VideoError(f"cannot read {path.name} ({brief(error)})") from None
        raise


def _check_memory(path: Path) -> None:
    """A decoder that gets no memory reports invalid data. So a file is blamed only while there is memory to spare."""
    try:
        np.empty(_SPARE_BYTES, np.uint8)
    except MemoryError:
        raise _out_of_memory(path) from None


def _out_of_memory(path: Path) -> InputError:
    return InputError(
        f"Ran out of memory while reading {path.name}. Any replies so far are kept: run again with more memory or a "
        "lower `-p concurrency`. Or lower `-p frames`, `-p fps` or `-p frame_size`, which starts a separate run."
    )


def frame_files(folder: Path) -> list[Path]:
    """In numerical order: frame10 follows frame9."""
    suffixes = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
    files = [file for file in folder.iterdir() if file.suffix.lower() in suffixes and not file.name.startswith(".")]
    if not files:
        raise VideoError(f"the folder {folder.name} holds no frames")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name))


def _read_folder(folder: Path, sampling: Sampling) -> Clip:
    files = frame_files(folder)
    times, duration = np.arange(len(files)) / sampling.folder_fps, len(files) / sampling.folder_fps
    chosen = sampling.choose(times, duration)
    frames = []
    for place in chosen:
        with Image.open(files[place]) as stored:
            image = ImageOps.exif_transpose(stored).convert("RGB")
        frames.append(image.resize(sampling.fit(*image.size), Image.Resampling.BICUBIC))
    return Clip(frames, times[chosen].tolist(), duration)
