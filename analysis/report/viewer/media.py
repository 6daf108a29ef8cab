"""A clip and its frames as bytes that a browser shows."""

import io
from fractions import Fraction

import av
from PIL import Image

from analysis.report.footage import Footage
from analysis.video.clip import Clip, Sampling
from analysis.video.timeline import opened

_PLAYABLE = {".mp4": ("h264",), ".m4v": ("h264",), ".webm": ("vp8", "vp9")}
_MOST_BYTES = 50_000_000  # A larger file is sent as a small copy.
_COPY = Sampling(frames=600, size=480)  # A longer clip keeps its length, at a lower frame rate.
_MILLISECOND = Fraction(1, 1000)
# One thread, since libvpx's threads spin while they wait for a busy core.
_QUICK_VP8 = {"deadline": "realtime", "cpu-used": "-12", "threads": "1", "qmax": "20", "g": "30"}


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
