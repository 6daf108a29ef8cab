"""Writing H.264 clips."""

import io
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer

from analysis.core.files import replacing
from analysis.video.clip import Clip


def write_clip(path: Path, frames: Iterable[av.VideoFrame], rate: Fraction) -> None:
    """Write `frames` at a constant `rate`. `path` appears whole or not at all."""
    with replacing(path) as scratch, av.open(str(scratch.absolute()), "w", format="mp4") as container:
        _encode(container, frames, rate)


def as_mp4(clip: Clip) -> bytes:
    """A video of just the clip's frames, at the rate that puts each where it was in the clip. It needs two frames.

    The rate is constant, since servers work a frame's time out from its index.
    """
    rate = Fraction((len(clip.times) - 1) / (clip.times[-1] - clip.times[0])).limit_denominator(1000)
    with av.open(buffer := io.BytesIO(), "w", format="mp4") as container:
        _encode(container, (av.VideoFrame.from_image(frame) for frame in clip.frames), rate)
    return buffer.getvalue()


def _encode(container: OutputContainer, frames: Iterable[av.VideoFrame], rate: Fraction) -> None:
    # One thread: clips are cut side by side, and the same frames give the same bytes on any number of cores.
    stream = container.add_stream("libx264", rate, {"crf": "18", "preset": "veryfast", "threads": "1"})
    stream.pix_fmt = "yuv420p"
    for place, frame in enumerate(frames):
        if place == 0:  # 4:2:0 colour needs even sides.
            stream.width, stream.height = frame.width // 2 * 2, frame.height // 2 * 2
        frame.pts, frame.time_base, frame.pict_type = place, 1 / rate, av.video.frame.PictureType.NONE
        container.mux(stream.encode(frame))
    container.mux(stream.encode(None))
