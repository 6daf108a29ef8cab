import os
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import av
import decord
import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from analysis.video.clip import Sampling
from analysis.video.reading import read_clip
from tests.speed import result, seconds


def footage(path, width, height, duration):
    """A camera pan over a fine texture with a block moving against it, in x264's default structure, at 30 a second."""
    rng = np.random.default_rng(0)
    scene = sum(
        gaussian_filter(rng.normal(size=(height + 400, width + 400, 3)), (s, s, 0)) * s * 90 for s in (1.5, 6, 25)
    )
    scene = np.clip(128 + scene, 0, 255).astype(np.uint8)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "23", "preset": "medium"})
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        for n in range(30 * duration):
            x, y, left = int(200 + 199 * np.sin(n / 50)), int(200 + 199 * np.cos(n / 70)), 7 * n % (width - 300)
            pixels = scene[y : y + height, x : x + width].copy()
            pixels[200:500, left : left + 300] = np.roll(scene[:300, :300], n * 3, 0)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode(None))
    return path


def _resized(frames):
    return [Image.fromarray(frame).resize((448, 252), Image.Resampling.BICUBIC) for frame in frames]


def with_decord(path, count, threads):
    reader = decord.VideoReader(str(path), num_threads=threads)
    return _resized(reader.get_batch(np.linspace(0, len(reader) - 1, count, dtype=int).tolist()).asnumpy())


def with_torchcodec(path, count, threads):
    from torchcodec.decoders import VideoDecoder

    reader = VideoDecoder(path, dimension_order="NHWC", num_ffmpeg_threads=threads)
    return _resized(reader.get_frames_at(np.linspace(0, len(reader) - 1, count, dtype=int).tolist()).data.numpy())


def _best(peer, path, count, cores):
    """A peer at the better of its own choice of threads (0) and the number that we would use."""
    return min(seconds(partial(peer, path, count, threads), 2) for threads in ((0, 4 * cores) if cores > 1 else (1,)))


def decode():
    cores = sorted(os.sched_getaffinity(0))
    for width, height, duration in ((1920, 1080, 10), (1280, 720, 60)):
        path = footage(Path(f"{height}.mp4"), width, height, duration)
        for threads in sorted({1, len(cores)}):
            os.sched_setaffinity(0, cores[:threads])
            for count in (8, 32):
                ours, theirs = (
                    seconds(partial(read_clip, path, Sampling(count)), 3),
                    _best(with_decord, path, count, threads),
                )
                codec = (
                    f"{_best(with_torchcodec, path, count, threads):.2f} s"
                    if find_spec("torchcodec")
                    else "not installed"
                )
                detail = f"ours {ours:.2f} s, decord {theirs:.2f} s, torchcodec {codec}"
                result(
                    f"Decoding {count} frames of {height}p, {duration} s, on {threads} core(s)",
                    detail,
                    theirs / ours,
                    2,
                )
