"""An item's clip on this machine, the frames of it that a model saw, and both as bytes that a browser shows."""

import io
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
import pandas as pd
from PIL import Image

from analysis.benchmarks.dataset import Dataset
from analysis.core.records import Item
from analysis.runs.store import Run
from analysis.video.clip import Clip, Sampling, VideoError
from analysis.video.reading import read_clip
from analysis.video.timeline import opened

_EVENLY = 8  # Frames to show where it is not known which the model saw.
_PLAYABLE = {".mp4": ("h264",), ".m4v": ("h264",), ".webm": ("vp8", "vp9")}
_MOST_BYTES = 50_000_000  # A larger file is sent as a small copy.
_COPY = Sampling(frames=600, size=480)  # A longer clip keeps its length, at a lower frame rate.
_MILLISECOND = Fraction(1, 1000)
# One thread, since libvpx's threads spin while they wait for a busy core.
_QUICK_VP8 = {"deadline": "realtime", "cpu-used": "-12", "threads": "1", "qmax": "20", "g": "30"}


@dataclass(frozen=True)
class Footage:
    """A video file or a folder of frames. The item may be about a part of it."""

    item: Item
    path: Path
    warning: str

    @classmethod
    def of(cls, data: Dataset, item: Item) -> "Footage":
        """Raises a VideoError that says what to do, where the clip is not at hand."""
        if "video" not in item:
            raise VideoError("the run does not say which video this item is about.")
        found = replace(data, items=pd.DataFrame([item])).videos(search=True).iloc[0]
        if found["path"] is None:
            where = f"is not in {data.video_root}" if data.video_root else "is not at hand"
            raise VideoError(f"the video {item['video']} {where}. Give evaluate the videos' folder as video_root.")
        is_other = found["state"] == "wrong checksum"
        return cls(item, found["path"], "This file's SHA-256 is not the release's." if is_other else "")

    def read(self, sampling: Sampling) -> Clip:
        """Frames of the part that the item is about."""
        return read_clip(self.path, sampling.of(self.item))

    def seen(self, run: Run, size: int, times: Any) -> tuple[Clip, str]:
        """The frames that a run's model saw at `times`, and what they are. Where it saw none, evenly spaced ones."""
        settings = run.settings
        if not times:
            why = "This run does not record which frames the model saw"
            if settings.get("frames") == 0:
                why = "The model saw no frames"
            return self.read(Sampling(_EVENLY, size=size)), f"{why}. These are evenly spaced."
        clip = self.read(Sampling(settings.get("frames"), settings.get("fps"), size, settings.get("decoder") or "av"))
        if len(clip.times) != len(times) or not np.allclose(clip.times, sorted(times), atol=1e-3):
            return clip, "These are not the frames that the model saw: the video differs from the run's."
        caption = f"The {len(times)} frames that the model saw."
        if (order := settings.get("frame_order", "forward")) != "forward":
            caption += f" It was shown them {order}."
        return clip, caption


def playable(footage: Footage, convert: bool) -> tuple[bytes, str]:
    """The clip and its media type: the file itself if browsers play it, and otherwise, or on demand, a copy."""
    if not convert and _plays_as_it_is(footage):
        return footage.path.read_bytes(), "video/webm" if footage.path.suffix.lower() == ".webm" else "video/mp4"
    return _as_webm(footage.read(_COPY)), "video/webm"


def _plays_as_it_is(footage: Footage) -> bool:
    path = footage.path
    codecs = _PLAYABLE.get(path.suffix.lower())
    is_part = "start" in footage.item or "end" in footage.item
    if is_part or not codecs or not path.is_file() or path.stat().st_size > _MOST_BYTES:
        return False
    with opened(path) as stream:
        if (stream.start_time or 0) > 0:  # A browser counts from 0, and we count from the first frame.
            return False
        return stream.codec_context.name in codecs and stream.codec_context.pix_fmt in ("yuv420p", "yuvj420p")


def _as_webm(clip: Clip) -> bytes:
    """VP8, which needs no licence and so plays in every browser. Each frame keeps its time."""
    with av.open(buffer := io.BytesIO(), "w", format="webm") as container:
        stream = container.add_stream("libvpx", 25, _QUICK_VP8)
        stream.pix_fmt, stream.bit_rate, stream.codec_context.time_base = "yuv420p", 1_500_000, _MILLISECOND
        stream.width, stream.height = clip.frames[0].size
        stamps = [0, *(round(time / _MILLISECOND) for time in clip.times[1:])]
        # The last frame stands twice, so that the copy is as long as the clip.
        frames = dict(zip([*stamps, round(clip.duration / _MILLISECOND)], [*clip.frames, clip.frames[-1]], strict=True))
        for stamp, image in frames.items():
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = stamp, _MILLISECOND
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return buffer.getvalue()


def as_jpeg(frame: Image.Image) -> bytes:
    """One frame."""
    frame.save(buffer := io.BytesIO(), "JPEG", quality=80)
    return buffer.getvalue()
