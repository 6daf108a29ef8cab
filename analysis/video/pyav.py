"""Decoding with PyAV: only the packets that the wanted frames depend on, and each frame checked by its stamp."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from PIL import Image

from analysis.video.clip import Clip, Sampling, VideoError, cores
from analysis.video.timeline import Timeline, opened, packets


def read(path: Path, timeline: Timeline, sampling: Sampling) -> Clip:
    """The chosen frames of a video file. Of a damaged one, they come from the part that decodes."""
    count = len(timeline.shown)
    chosen = sampling.choose(timeline.times, timeline.duration())
    frames = _by_stamp(path, timeline, timeline.shown[chosen], sampling) if timeline.stamps_reliable else None
    if frames is None:
        frames, decoded = _in_order(path, timeline, chosen, sampling)
        if not 0 < decoded <= count:
            raise VideoError(f"{path.name} lists {count} frames, and {decoded} decode")
        if decoded < count:
            count = decoded
            chosen = sampling.choose(timeline.times[:count], timeline.duration(count))
            frames, _ = _in_order(path, timeline, chosen, sampling)
    short = count < len(timeline.shown) or len(timeline.stamps) < timeline.claimed
    warning = "the file is damaged or cut short; frames come from the part that decodes" if short else ""
    return Clip(frames, timeline.times[chosen].tolist(), timeline.duration(count), warning)


def _by_stamp(path: Path, timeline: Timeline, wanted: np.ndarray, sampling: Sampling) -> list[Image.Image] | None:
    """The frames of the packets `wanted`, or None if any fails to come out of the decoder."""
    stretches: dict[int, int] = {}  # From a keyframe's packet to the last wanted packet that depends on it.
    keys = timeline.keyframes
    for packet in wanted:
        # In an open group of pictures, a frame that is shown before its keyframe needs the group before.
        usable = keys[(keys <= packet) & (timeline.stamps[keys] <= timeline.stamps[packet])]
        first = usable[-1] if len(usable) else 0
        stretches[first] = max(packet, stretches.get(first, 0))

    # Stretches are independent, so they decode side by side with none of the waiting that frame threads do.
    most = sampling.threads or cores()
    jobs = sorted(stretches.items(), key=lambda stretch: stretch[0] - stretch[1])
    workers = most if len(jobs) >= 2 * most else 1
    # Within a stretch each frame waits on the one before, so it takes a deep pipeline to fill the cores.
    threads = 1 if workers == most else 4 * most
    stamps = set(timeline.stamps[wanted].tolist())
    lots = [sorted(jobs[worker::workers]) for worker in range(workers)]
    try:
        with ThreadPoolExecutor(workers) as pool:  # PyAV and Pillow work outside Python's lock.
            parts = list(pool.map(lambda lot: _decode(path, timeline, lot, stamps, sampling, threads), lots))
    except av.FFmpegError:
        return None
    found = {stamp: image for part in parts for stamp, image in part.items()}
    return [found[stamp] for stamp in timeline.stamps[wanted]] if found.keys() == stamps else None


def _decode(
    path: Path, timeline: Timeline, stretches: list[tuple[int, int]], stamps: set[int], sampling: Sampling, threads: int
) -> dict[int, Image.Image]:
    found, scaler = {}, VideoReformatter()
    with opened(path, probe=False) as stream:
        codec = stream.codec_context
        codec.thread_type, codec.thread_count = "AUTO", threads
        needed = {number for first, last in stretches for number in range(first, last + 1)}
        can_skip = codec.name in ("h264", "hevc", "mpeg4", "mpeg2video")
        for number, packet in zip(sorted(needed), timeline.packets_at(stream, sorted(needed)), strict=False):
            if can_skip:
                codec.skip_frame = "DEFAULT" if packet.pts in stamps else "NONREF"
            frames = codec.decode(packet)
            if number + 1 not in needed:
                frames += codec.decode(None)
                codec.flush_buffers()
            for frame in frames:
                if frame.pts in stamps and frame.pts is not None and not frame.is_corrupt:
                    found[frame.pts] = _image(frame, stream, sampling, scaler)
    return found


def _in_order(path: Path, timeline: Timeline, chosen: np.ndarray, sampling: Sampling) -> tuple[list[Image.Image], int]:
    """The frames at the places `chosen`, and how many frames decode before the first fault."""
    wanted, images, count = set(chosen.tolist()), [], 0
    expected, scaler = timeline.stamps[timeline.shown], VideoReformatter()
    with opened(path) as stream:
        for frame in _all_frames(stream):
            # Past a frame that was lost, places no longer give the right times.
            if frame.is_corrupt or (timeline.stamps_reliable and frame.pts not in expected[count : count + 1]):
                break
            if count in wanted:
                images.append(_image(frame, stream, sampling, scaler))
            count += 1
    return images, count


def _all_frames(stream: VideoStream) -> Iterator[av.VideoFrame]:
    """Up to the first fault of the file, and then those that the decoder still holds."""
    for lot in (packets(stream), [None]):
        try:
            for packet in lot:
                yield from stream.codec_context.decode(packet)
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise


def _image(frame: av.VideoFrame, stream: VideoStream, sampling: Sampling, scaler: VideoReformatter) -> Image.Image:
    pixel_shape = stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
    width, height = sampling.fit(frame.width * float(pixel_shape), frame.height)
    scaled = scaler.reformat(frame, width, height, "rgb24", interpolation="BICUBIC", threads=sampling.threads)
    return Image.fromarray(_as_shown(scaled.to_ndarray(), frame))


def _as_shown(pixels: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    """Turned and mirrored as the file says. `frame.rotation` alone takes a mirror for half a turn."""
    (a, b), (c, d) = display_matrix(frame)
    if abs(b) > abs(a):  # A quarter turn: rows become columns.
        pixels, a, d = pixels.transpose(1, 0, 2), c, b
    return pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]


def display_matrix(frame: av.VideoFrame) -> np.ndarray:
    """The 2 by 2 matrix that takes a stored point, as a row (x, y), to where it is shown."""
    data = frame.side_data.get("DISPLAYMATRIX")
    return np.eye(2) if data is None else np.frombuffer(data, np.int32).reshape(3, 3)[:2, :2] / 2**16


def is_mirrored(path: Path) -> bool:
    """Whether a video is shown as the mirror image of what it stores."""
    with opened(path) as stream:
        frame = next(_all_frames(stream), None)
        return frame is not None and bool(np.linalg.det(display_matrix(frame)) < 0)
