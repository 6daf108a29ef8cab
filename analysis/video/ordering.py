"""A clip's frames in another order, to see whether a model uses time at all."""

from dataclasses import replace

from analysis.core.files import digest
from analysis.video.clip import Clip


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
