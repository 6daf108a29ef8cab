"""Decoding with decord, for the very frames that the published harnesses take."""

from pathlib import Path

import numpy as np
from PIL import Image

from analysis.core.errors import InputError
from analysis.video.clip import Clip, Sampling, VideoError
from analysis.video.pyav import is_mirrored
from analysis.video.timeline import Timeline


def read(path: Path, timeline: Timeline, sampling: Sampling) -> Clip:
    """The chosen frames of a video file. A file that decord is known to misread is refused."""
    try:
        import decord
    except ImportError:
        raise InputError(
            "`-p decoder decord` needs the library decord, which is not installed, and has no build for Intel Macs. "
            "Type `-p decoder av`, which takes the same frames at a constant frame rate."
        ) from None

    def refusal(why: str) -> VideoError:
        return VideoError(f"decord cannot be trusted with {path.name}: {why}. Use `-p decoder av`")

    if timeline.codec in ("av1", "libdav1d", "libaom-av1"):
        raise refusal("it does not read AV1")
    if len(timeline.shown) != len(timeline.stamps):
        raise refusal("it counts the hidden frames of a stream-copy cut")
    if len(timeline.stamps) < timeline.claimed:
        raise refusal("the file is cut short, and it repeats frames to fill the gap")
    if is_mirrored(path):
        raise refusal("it takes a mirror flag for a rotation")
    try:
        reader = decord.VideoReader(str(path.absolute()), num_threads=1)
        if len(reader) != len(timeline.shown):
            raise refusal(f"it counts {len(reader)} frames for {len(timeline.shown)}")
        chosen = sampling.choose(timeline.times, timeline.duration())
        # Never `get_batch`: its seeking silently gives wrong frames in an AVI with B-frames, and in any file whose
        # groups of pictures are open, as HEVC's are by default. Reading in order is exact.
        decoded = (reader.next() for _ in range(chosen[-1] + 1))
        images = [_image(frame.asnumpy(), sampling) for place, frame in enumerate(decoded) if place in chosen]
    except (RuntimeError, StopIteration, decord.DECORDError) as error:
        raise refusal(f"it failed ({str(error)[-100:].strip()})") from None
    return Clip(images, timeline.times[chosen].tolist(), timeline.duration())


def _image(pixels: np.ndarray, sampling: Sampling) -> Image.Image:
    image = Image.fromarray(pixels)
    return image.resize(sampling.fit(*image.size), Image.Resampling.BICUBIC)
