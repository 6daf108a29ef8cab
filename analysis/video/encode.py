"""Writing H.264 clips."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av

from analysis.files import replacing


def write_clip(path: Path, frames: Iterable[av.VideoFrame], rate: Fraction) -> None:
    """Write `frames` at a constant `rate`. `path` appears whole or not at all."""
    with replacing(path) as scratch, av.open(str(scratch.absolute()), "w", format="mp4") as container:
        # One thread: clips are cut side by side, and the same frames give the same bytes on any number of cores.
        stream = container.add_stream("libx264", rate, {"crf": "18", "preset": "veryfast", "threads": "1"})
        stream.pix_fmt = "yuv420p"
        for place, frame in enumerate(frames):
            if place == 0:  # 4:2:0 colour needs even sides.
                stream.width, stream.height = frame.width // 2 * 2, frame.height // 2 * 2
            frame.pts, frame.time_base, frame.pict_type = place, 1 / rate, av.video.frame.PictureType.NONE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
