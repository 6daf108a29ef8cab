"""A video's frames as its packets list them, without decoding any. Headers' frame counts are not to be trusted."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard
from av.video.stream import VideoStream

from analysis.video.clip import VideoError

# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless told otherwise.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}


@contextmanager
def opened(path: Path, probe: bool = True) -> Iterator[VideoStream]:
    """FFmpeg decodes a few frames on opening, to learn about the stream. An MP4's index can do without that `probe`."""
    options = {} if probe or path.suffix.lower() not in (".mp4", ".mov") else {"skip_frame": "all"}
    # A file object, not a name: FFmpeg would read a name such as "concat:a|b" as a protocol.
    with path.open("rb") as file, av.open(file, "r", options=options, **_ANY_TAGS) as container:
        if not container.streams.video:
            raise VideoError(f"{path.name} has no video stream")
        stream = container.streams.video[0]
        if stream.codec_context is None:
            raise VideoError(f"{path.name} is in a codec that FFmpeg cannot decode")
        stream.codec_context.options = {}
        for other in container.streams:
            if other.index != stream.index:
                other.discard = Discard.all
        yield stream


def packets(stream: VideoStream) -> Iterator[av.Packet]:
    """The packets in decoding order, up to where a truncated file ends."""
    container = cast(InputContainer, stream.container)
    with suppress(av.error.InvalidDataError, av.error.EOFError):
        yield from (packet for packet in container.demux(stream) if packet.size)


@dataclass(frozen=True)
class Timeline:
    """When each frame of a video is shown, and where decoding can start."""

    stamps: np.ndarray  # Each packet's presentation stamp, in decoding order.
    keyframes: np.ndarray  # The packets at which decoding can start.
    shown: np.ndarray  # The packets whose frames are shown, in the order of showing.
    times: np.ndarray  # Their seconds from the first.
    last_lasts: float
    stamps_reliable: bool  # Whether a decoded frame can be told by its stamp.
    codec: str
    claimed: int  # The header's count of packets, or 0.

    def duration(self, frames: int | None = None) -> float:
        """The seconds that the video lasts, or that its first `frames` do."""
        return float(self.times[:frames][-1] + self.last_lasts)

    def packets_at(self, stream: VideoStream, numbers: list[int]) -> Iterator[av.Packet]:
        """The packets with these rising numbers, told by their stamps. It ends early if one cannot be found."""
        coming, reached = packets(stream), 0
        for number in numbers:
            # Some containers seek only roughly, so aim a keyframe early, and read on from there.
            if number > reached and len(keys := self.keyframes[self.keyframes < number]) and keys[-1] > reached:
                cast(InputContainer, stream.container).seek(int(self.stamps[keys[-1]]), stream=stream)
                coming = packets(stream)
            stamp, reached = int(self.stamps[number]), number + 1
            if (packet := next((packet for packet in coming if packet.pts == stamp), None)) is None:
                return
            yield packet

    @classmethod
    def of(cls, path: Path) -> "Timeline":
        """The timeline of a video file."""
        with opened(path, probe=False) as stream:
            rows = [(p.pts, p.is_keyframe, p.is_discard, p.duration or 0) for p in packets(stream)]
            rate, tick = float(stream.guessed_rate or stream.average_rate or 25), float(stream.time_base or 0)
            is_avi, codec, claimed = stream.container.format.name == "avi", stream.codec_context.name, stream.frames
        if all(discard for _, _, discard, _ in rows):
            raise VideoError(f"{path.name} holds no frames")
        stamped = [row[0] for row in rows]
        has_stamps = None not in stamped and len(set(stamped)) == len(rows) and tick > 0
        stamps = np.array(stamped) if has_stamps else np.arange(len(rows))
        # A stream-copy cut keeps the packets before the cut, marked to be decoded and not shown.
        shown = np.flatnonzero([not row[2] for row in rows])
        shown = shown[np.argsort(stamps[shown])]
        # AVI stores a constant rate and no presentation stamps; with B-frames, the ones FFmpeg makes up are wrong.
        reliable = has_stamps and not is_avi
        by_stamp = has_stamps and (reliable or bool(np.all(np.diff(stamps) > 0)))
        times = (stamps[shown] - stamps[shown[0]]) * tick if by_stamp else np.arange(len(shown)) / rate
        last_lasts = (rows[shown[-1]][3] * tick if reliable else 0) or 1 / rate
        keyframes = np.flatnonzero([row[1] for row in rows])
        return cls(stamps, keyframes, shown, times, last_lasts, reliable, codec, 0 if is_avi else claimed)
