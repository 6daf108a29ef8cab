"""Clips whose frames carry their own index, as twelve black or white stripes."""

from fractions import Fraction

import av
import numpy as np

BITS = 12


def picture(index, width=192, height=96):
    stripes = [255 * (index >> bit & 1) for bit in range(BITS)]
    pixels = np.tile(np.repeat(np.array(stripes, np.uint8), width // BITS)[None, :, None], (height, 1, 3))
    pixels[: height // 6] = (255, 0, 0)  # The top is red.
    return pixels


def index_of(image):
    pixels = np.asarray(image)
    row = pixels[pixels.shape[0] * 2 // 3, :, 1]
    return sum(int(row[int((bit + 0.5) * len(row) / BITS)] > 127) << bit for bit in range(BITS))


def write(path, count=100, codec="libx264", rate=25, milliseconds=None, options=None, container_options=None):
    """`milliseconds` gives each frame's time, for a variable rate."""
    defaults = {
        "libx264": {"g": "24", "bf": "3", "x264-params": "b-adapt=0:scenecut=0"},
        "mpeg4": {"g": "12", "bf": "2"},
    }
    with av.open(str(path), "w", options=container_options or {}) as container:
        stream = container.add_stream(codec, rate, options or defaults.get(codec, {}))
        stream.width, stream.height, stream.pix_fmt, stream.bit_rate = 192, 96, "yuv420p", 800_000 * (codec == "mpeg4")
        if milliseconds:
            stream.codec_context.time_base = Fraction(1, 1000)
        for index in range(count):
            frame = av.VideoFrame.from_ndarray(picture(index), format="rgb24")
            frame.pts = milliseconds[index] if milliseconds else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def indices_in(path):
    """Every frame's index, by plain decoding in order."""
    with av.open(str(path)) as container:
        return [index_of(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]
