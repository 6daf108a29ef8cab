"""Which frames to take, the frames once taken, and the order in which they are shown."""

import math
import os
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from PIL import Image

from analysis.core.files import digest
from analysis.core.records import Item

_MOST_THREADS = 4  # More would wait for Python's lock, and each holds memory.


class VideoError(Exception):
    """This clip cannot be shown. Its items become errors, and the run goes on."""


@dataclass(frozen=True)
class Sampling:
    """`frames` a clip, or `fps` a second; with both, `frames` caps the rate. `size` is the longest side, 0 for all."""

    frames: int | None = None
    fps: float | None = None
    size: int = 448
    decoder: Literal["av", "decord"] = "av"
    threads: int | None = None  # For one clip. It changes no pixel. None uses the cores that are worth using.
    start: float = 0  # With `end`, the seconds of the video that the frames come from.
    end: float = math.inf
    folder_fps: float = 1  # The rate of a video that is a folder of frames.

    def of(self, item: Item) -> "Sampling":
        """The same sampling, within the part of its video that `item` is about."""
        start, end = item.get("start", 0), item.get("end", math.inf)
        return replace(self, start=start, end=end, folder_fps=item.get("folder_fps", 1))

    def choose(self, times: np.ndarray, duration: float) -> np.ndarray:
        """Indices into `times`, the moments at which a video's frames appear. No frame is taken twice."""
        if self.start == 0 and self.end == math.inf:
            return self._spread(times, duration)
        if self.start >= duration:
            raise VideoError(f"the question starts at {self.start:g} s, and its video ends at {duration:.2f} s")
        first, last = np.searchsorted(times, [self.start - 1e-6, self.end - 1e-6])
        if first == last:  # No frame appears in so short a part, so it is the one on screen.
            return np.array([max(first - 1, 0)])
        return first + self._spread(times[first:last] - times[first], min(self.end, duration) - times[first])

    def _spread(self, times: np.ndarray, duration: float) -> np.ndarray:
        total, count = len(times), self.frames
        if self.fps:
            moments = np.arange(0, duration - 1e-6, 1 / self.fps)
            if count is None or len(moments) <= count:
                return np.unique(np.searchsorted(times, moments + 1e-6, side="right") - 1)
        if count is None or count >= total:
            return np.arange(total)
        if count == 1:
            return np.array(
                [total // 2 if self.decoder == "decord" else np.searchsorted(times, duration / 2 + 1e-6) - 1]
            )
        if self.decoder == "decord":
            # What lmms-eval and ExAct's scripts do: evenly spaced indices, whatever their times.
            return np.linspace(0, total - 1, count, dtype=int)
        on_screen = np.searchsorted(times, np.linspace(0, times[-1], count) + 1e-6, side="right") - 1
        steps = np.arange(count)
        return np.minimum(np.maximum.accumulate(on_screen - steps), total - count) + steps

    def fit(self, width: float, height: float) -> tuple[int, int]:
        """The width and height at which a frame is shown. None is enlarged."""
        scale = min(1, self.size / max(width, height)) if self.size else 1
        return max(1, round(width * scale)), max(1, round(height * scale))


@dataclass(eq=False)
class Clip:
    """The frames that a model is shown."""

    frames: list[Image.Image]
    times: list[float]  # Seconds from the clip's first frame.
    duration: float
    warning: str = ""


def cores(most: int = _MOST_THREADS) -> int:
    """How many cores this process may decode on, up to `most`."""
    return min(most, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def frame_places(count: int, order: str, key: object) -> list[int]:
    """Which of `count` frames is shown first, second, and so on. `key` seeds a shuffle.

    A shuffle that would leave the frames as they were, or only reverse three or more, is drawn again.
    """
    places = list(range(count))
    if order == "forward" or count < 2:
        return places
    if order == "reversed" or count == 2:
        return places[::-1]
    shuffled, attempt = places, 0
    while shuffled in (places, places[::-1]):
        attempt += 1
        # By a hash, so that no library's version changes it.
        shuffled = [place for _, place in sorted((digest([key, attempt, place]), place) for place in places)]
    return shuffled


def reordered(clip: Clip, places: list[int]) -> Clip:
    """The times stay as they were, rising, so that neither a prompt nor a video's timing gives the order away."""
    return replace(clip, frames=[clip.frames[place] for place in places])
