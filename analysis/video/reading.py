"""A clip's frames and length, from a video file or a folder of frames."""

import math
import re
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from analysis.core.errors import brief
from analysis.video import decord_reader, pyav
from analysis.video.clip import Clip, Sampling, VideoError
from analysis.video.timeline import Timeline


def read_clip(path: Path, sampling: Sampling) -> Clip:
    """The frames that `sampling` chooses. The part from its start to its end stands as a clip of its own."""
    try:
        if path.is_dir():
            clip = _read_folder(path, sampling)
        else:
            clip = (decord_reader if sampling.decoder == "decord" else pyav).read(path, sampling)
    except (av.FFmpegError, OSError) as error:
        raise VideoError(f"cannot read {path.name} ({brief(error)})") from None
    if clip.duration + 1 < sampling.end < math.inf:
        clip.warning = clip.warning or "the video is over before the question's end, so less of it is shown"
    clip.times = [max(time - sampling.start, 0.0) for time in clip.times]
    clip.duration = min(sampling.end, clip.duration) - sampling.start
    return clip


def clip_duration(path: Path) -> float | None:
    """Seconds, or None for a clip that cannot be read."""
    try:
        return float(len(frame_files(path))) if path.is_dir() else Timeline.of(path).duration()
    except (av.FFmpegError, OSError, VideoError):
        return None


def frame_count(path: Path, sampling: Sampling) -> int:
    """How many frames `read_clip` would give, without decoding any. 0 for a clip that cannot be read."""
    try:
        if path.is_dir():
            count = len(frame_files(path))
            return len(sampling.choose(np.arange(count, dtype=float), count))
        timeline = Timeline.of(path)
        return len(sampling.choose(timeline.times, timeline.duration()))
    except (av.FFmpegError, OSError, VideoError):
        return 0


def frame_files(folder: Path) -> list[Path]:
    """In numerical order: frame10 follows frame9."""
    suffixes = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
    files = [file for file in folder.iterdir() if file.suffix.lower() in suffixes and not file.name.startswith(".")]
    if not files:
        raise VideoError(f"the folder {folder.name} holds no frames")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name))


def _read_folder(folder: Path, sampling: Sampling) -> Clip:
    """A folder holds one frame a second."""
    files = frame_files(folder)
    chosen = sampling.choose(np.arange(len(files), dtype=float), len(files))
    frames = []
    for place in chosen:
        with Image.open(files[place]) as stored:
            image = ImageOps.exif_transpose(stored).convert("RGB")
        frames.append(image.resize(sampling.fit(*image.size), Image.Resampling.BICUBIC))
    return Clip(frames, chosen.astype(float).tolist(), float(len(files)))
