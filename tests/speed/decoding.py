import os
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import av
import numpy as np
import pandas as pd
from PIL import Image
from scipy.ndimage import gaussian_filter

import analysis
from analysis.video.clip import Sampling
from analysis.video.reading import read_clip
from tests.speed import alone, in_turns, result, seconds
from tests.support import Recorder
from tests.support.servers import ChatServer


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
    import decord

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


def _repeated(clip, path, times):
    """A long video without encoding one: the same packets again and again."""
    with av.open(str(clip)) as source, av.open(str(path), "w") as target:
        stream, length = target.add_stream_from_template(source.streams.video[0]), source.streams.video[0].duration
        packets = [packet for packet in source.demux() if packet.size]
        for turn in range(times):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts = packet.pts + turn * length, packet.dts + turn * length
                copy.time_base, copy.is_keyframe, copy.stream = packet.time_base, packet.is_keyframe, stream
                target.mux(copy)
    return path


def _twenty_questions(path, minutes):
    starts = np.linspace(0, 60 * minutes - 10, 20)
    table = pd.DataFrame({"video": path.name, "start": starts, "end": starts + 10, "question": "What moves?"})
    benchmark = analysis.from_table(table.assign(A="A block", B="Nothing", answer="A"), name="parts", video_root=".")
    scored = analysis.evaluate(benchmark, Recorder(), frames=8, runs_dir=tempfile.mkdtemp(dir="."))
    assert scored.items["error"].isna().all()


def parts():
    clip = footage(Path("clip.mp4"), 640, 512, 10)
    for suffix in ("mp4", "mkv"):
        short, long = (_repeated(clip, Path(f"{minutes}.{suffix}"), 6 * minutes) for minutes in (6, 60))
        cost = in_turns(
            short=partial(seconds, partial(_twenty_questions, short, 6)),
            long=partial(seconds, partial(_twenty_questions, long, 60)),
        )
        detail = f"{cost['long']:.1f} s against {cost['short']:.1f} s"
        name = f"Twenty questions on parts of an hour of {suffix.upper()}, against six minutes"
        result(name, detail, cost["long"] / cost["short"], 2, at_most=True)


def episodes():
    """Sixteen episodes of five minutes at 2 frames a second, which take 270 MB each once decoded."""
    path = _repeated(footage(Path("clip.mp4"), 912, 512, 2), Path("episode.mp4"), 150)
    for number in range(16):
        os.link(path, f"{number}.mp4")
    rows = [
        {"video": f"{n}.mp4", "question": "What moves?", "A": "A block", "B": "No", "answer": "A"} for n in range(16)
    ]
    pd.DataFrame(rows).to_csv("episodes.csv", index=False)
    with ChatServer(lambda request: time.sleep(30) or "A", keep=False) as server:
        models = {"a server": f"'openai:m', base_url='{server.url}'", "a model of one's own": "Slow()"}
        slow = "class Slow:\n  name = 'slow'\n  def generate(self, frames, prompt): return time.sleep(5) or 'A'"
        for name, model in models.items():
            took, peak = alone(
                f"import analysis\n{slow}", f"analysis.evaluate('episodes.csv', {model}, fps=2, check_tokens=False)"
            )
            result(f"Peak memory in GB on long episodes, with {name}", f"{took:.0f} s", peak / 1024, 1.5, at_most=True)
