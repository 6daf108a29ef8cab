import gc
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import psutil
import pytest
from PIL import Image

import analysis
from analysis.video import timeline
from analysis.video.clip import Sampling, VideoError
from analysis.video.reading import clip_duration, read_clip, timeline_of
from tests.support import Recorder, clips

BOTH = pytest.mark.parametrize("decoder", ["av", "decord"])


def indices(path, **sampling):
    return [clips.index_of(frame) for frame in read_clip(Path(path), Sampling(**sampling)).frames]


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", *arguments], check=True)


@pytest.mark.slow
@BOTH
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("b.mp4", "libx264", None),
        ("open.mp4", "libx264", {"x264-params": "open-gop=1:keyint=12:bframes=3:b-adapt=0:scenecut=0"}),
        ("b.mkv", "libx264", None),
        ("b.avi", "mpeg4", None),
        ("h264.avi", "libx264", None),
        ("mpeg4.mp4", "mpeg4", None),
        ("hevc.mp4", "libx265", {"x265-params": "keyint=20:log-level=none"}),
        ("vp9.webm", "libvpx-vp9", {"g": "20"}),
    ],
)
def test_the_frames_are_the_right_frames(decoder, name, codec, options):
    path = clips.write(Path(name), codec=codec, options=options)
    clip = read_clip(path, Sampling(4, decoder=decoder))
    assert [clips.index_of(frame) for frame in clip.frames] == [0, 33, 66, 99]
    assert (clip.times, clip.duration, clip.warning) == (pytest.approx([0, 1.32, 2.64, 3.96]), pytest.approx(4), "")
    assert indices(path, frames=7, decoder=decoder) == [0, 16, 33, 49, 66, 82, 99]
    for count in (32, 61):  # In whole numbers, so that no rounding is shared with the code.
        assert indices(path, frames=count, decoder=decoder) == [99 * n // (count - 1) for n in range(count)]
    assert indices(path, frames=1, decoder=decoder) == [50]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
@pytest.mark.parametrize("open_groups", [0, 1])
def test_a_part_of_a_video_reads_only_its_own_packets(name, open_groups, monkeypatch):
    options = {"x264-params": f"open-gop={open_groups}:keyint=12:bframes=3:b-adapt=0:scenecut=0"}
    path = clips.write(Path(name), 600, options=options)
    shared, read, packets = timeline_of(path), [], timeline.packets
    monkeypatch.setattr(timeline, "packets", lambda stream: (read.append(1) or packet for packet in packets(stream)))
    monkeypatch.delattr("analysis.video.pyav._in_order")
    for start in (0, 1, 11, 23):
        read.clear()
        clip = read_clip(path, Sampling(3, start=start, end=start + 1), shared)
        assert [clips.index_of(frame) for frame in clip.frames] == [25 * start + n for n in (0, 12, 24)]
        assert len(read) < 100


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on memory")
def test_a_lack_of_memory_is_never_blamed_on_the_file():
    with av.open("large.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast"}, width=1920, height=1080)
        for _ in range(8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((1080, 1920, 3), np.uint8))))
        container.mux(stream.encode(None))
    script = """
import pathlib, psutil, resource
from analysis.video.reading import Sampling, read_clip
for megabytes in (*range(2, 80, 3), 2000):
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + megabytes * 2**20, -1))
    try:
        print(len(read_clip(pathlib.Path("large.mp4"), Sampling(8, size=0, threads=1)).frames))
    except Exception as error:
        print(type(error).__name__)
"""
    outcomes = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(outcomes) == {"InputError", "8"}


@pytest.mark.slow
def test_a_missing_decord_stops_only_a_run_that_asks_for_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "decord", None)
    with pytest.raises(analysis.InputError, match="-p decoder av"):
        analysis.evaluate("actionlens", Recorder(), data="demo", limit=5, decoder="decord")
    assert analysis.evaluate("actionlens", Recorder(), data="demo", limit=5).items["error"].isna().all()


def test_skipping_frames_changes_no_pixel(monkeypatch):
    monkeypatch.delattr("analysis.video.pyav._in_order")  # The slow way must not be what passes this.
    path = clips.write(Path("a.mp4"))
    with av.open(str(path)) as container:
        plain = [
            frame.reformat(format="rgb24", interpolation="BICUBIC").to_ndarray() for frame in container.decode(video=0)
        ]
    assert all(np.array_equal(frame, plain[clips.index_of(frame)]) for frame in read_clip(path, Sampling(9)).frames)


@pytest.mark.slow
@pytest.mark.needs("ffmpeg")
def test_the_number_of_threads_changes_no_pixel():
    ffmpeg("-f", "lavfi", "-i", "testsrc2=size=1280x720:duration=1", "-pix_fmt", "yuv420p", "a.mp4")
    one, *more = (np.array(read_clip(Path("a.mp4"), Sampling(4, threads=n)).frames) for n in (1, 3, None))
    assert one.shape == (4, 252, 448, 3) and all(np.array_equal(one, other) for other in more)


def test_a_stream_copy_cut_starts_at_the_cut():
    clips.write("whole.mp4", 120)
    ffmpeg("-ss", "0.6", "-i", "whole.mp4", "-c", "copy", "cut.mp4")
    assert indices("cut.mp4", frames=3) == [15, 67, 119]
    assert clip_duration(Path("cut.mp4")) == pytest.approx(105 / 25)
    with pytest.raises(VideoError, match="stream-copy cut. Use `-p decoder av`"):
        indices("cut.mp4", frames=3, decoder="decord")


@BOTH
@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.needs("ffmpeg")
def test_rotation_is_applied_as_ffmpeg_applies_it(decoder, degrees):
    with av.open(str(clips.write("flat.mp4", 10))) as source, av.open("turned.mp4", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            target.mux(packet)
    ffmpeg("-i", "turned.mp4", "-vf", "select=eq(n\\,9)", "-frames:v", "1", "last.png")
    ours, theirs = read_clip(Path("turned.mp4"), Sampling(2, decoder=decoder)).frames[1], Image.open("last.png")
    assert ours.size == theirs.size == ((192, 96) if degrees == 180 else (96, 192))
    assert np.abs(np.asarray(ours, int) - np.asarray(theirs)).mean() < 6


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.needs("ffmpeg")
def test_a_mirror_flag_is_applied_as_ffmpeg_applies_it(degrees):
    with av.open(str(clips.write("flat.mp4", 10))) as source, av.open("mirrored.mp4", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees, hflip=True)
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            target.mux(packet)
    ffmpeg("-i", "mirrored.mp4", "-vf", "select=eq(n\\,9)", "-frames:v", "1", "last.png")
    ours, theirs = read_clip(Path("mirrored.mp4"), Sampling(2)).frames[1], Image.open("last.png")
    assert ours.size == theirs.size and np.abs(np.asarray(ours, int) - np.asarray(theirs)).mean() < 6
    if degrees == 0:  # Index 9 with its twelve stripes in reverse, and still the right way up.
        assert clips.index_of(ours) == 2**11 + 2**8 and ours.getpixel((5, 5))[1] < 40
    with pytest.raises(VideoError, match="mirror"):
        read_clip(Path("mirrored.mp4"), Sampling(2, decoder="decord"))


def test_a_variable_rate_is_sampled_evenly_in_time():
    # 50 frames in the first second, then 50 more at five a second.
    path = clips.write(Path("v.mp4"), milliseconds=[*range(0, 1000, 20), *range(1000, 11000, 200)])
    clip = read_clip(path, Sampling(4))
    assert ([clips.index_of(frame) for frame in clip.frames], clip.times) == (
        [0, 63, 81, 99],
        pytest.approx([0, 3.6, 7.2, 10.8]),
    )
    clip = read_clip(path, Sampling(4, decoder="decord"))
    assert ([clips.index_of(frame) for frame in clip.frames], clip.times) == (
        [0, 33, 66, 99],
        pytest.approx([0, 0.66, 4.2, 10.8]),
    )
    assert len(set(indices(path, frames=90))) == 90


@pytest.mark.needs("ffmpeg")
def test_pixels_that_are_not_square_are_stretched_as_a_player_would():
    ffmpeg("-i", clips.write("a.mp4", 5), "-vf", "setsar=2", "wide.mp4")
    assert read_clip(Path("wide.mp4"), Sampling(2)).frames[0].size == (384, 96)


@pytest.mark.needs("ffmpeg")
def test_tags_in_another_encoding_do_no_harm():
    ffmpeg("-i", clips.write("a.mp4", 5), "-c", "copy", "-metadata", b"title=caf\xe9", "tagged.avi")
    assert indices("tagged.avi", frames=2) == [0, 4]


def test_av1():
    path = clips.write(Path("a.mp4"), 40, "libsvtav1", options={"g": "16", "crf": "10", "svtav1-params": "enable-tf=0"})
    assert indices(path, frames=4) == [0, 13, 26, 39]
    with pytest.raises(VideoError, match="AV1"):
        indices(path, frames=4, decoder="decord")


@BOTH
@pytest.mark.parametrize("count", [1, 7])
def test_a_very_short_clip_gives_each_frame_once(decoder, count):
    assert indices(clips.write("a.mp4", count), frames=32, decoder=decoder) == list(range(count))


@BOTH
def test_a_capped_rate_still_spans_the_clip(decoder):
    path = clips.write(Path("a.mp4"), 300, rate=5)
    assert indices(path, fps=0.1, decoder=decoder) == [0, 50, 100, 150, 200, 250]
    times = read_clip(path, Sampling(8, fps=2, decoder=decoder)).times
    assert (len(times), times[0], times[-1]) == (8, 0, pytest.approx(59.8))


@pytest.mark.parametrize("into_packet", [0, 9])
def test_a_truncated_clip_gives_frames_from_what_decodes(into_packet):
    path = clips.write(Path("a.mp4"), 90, options={"bf": "0", "g": "30"}, container_options={"movflags": "faststart"})
    with av.open(str(path)) as container:
        end = [packet.pos for packet in container.demux()][60]
    path.write_bytes(path.read_bytes()[: end + into_packet])
    clip = read_clip(path, Sampling(4))
    assert [clips.index_of(frame) for frame in clip.frames] == [0, 19, 39, 59]
    assert clip.duration == pytest.approx(2.4) and "cut short" in clip.warning
    with pytest.raises(VideoError, match="cut short"):
        indices(path, frames=4, decoder="decord")


@BOTH
@pytest.mark.parametrize("content", [b"", b"not a video" * 100])
def test_what_is_no_video_is_an_error(decoder, content):
    Path("a.mp4").write_bytes(content)
    with pytest.raises(VideoError, match="a.mp4"):
        indices("a.mp4", frames=2, decoder=decoder)


def test_a_folder_of_frames_is_a_clip_at_one_frame_a_second():
    Path("frames").mkdir()
    for index in range(12):
        Image.fromarray(clips.picture(index)).save(f"frames/frame{index + 1}.jpg")
    Path("frames/._frame1.jpg").write_text("left by macOS")
    clip = read_clip(Path("frames"), Sampling(3, size=96))
    assert ([clips.index_of(frame) for frame in clip.frames], clip.times, clip.duration) == ([0, 5, 11], [0, 5, 11], 12)
    assert clip.frames[0].size == (96, 48)


@BOTH
@pytest.mark.slow
def test_memory_is_flat_over_a_thousand_clips(decoder):
    path, process, marks = clips.write(Path("a.mp4"), 12), psutil.Process(), []
    gc.collect()
    for reads in (100, 333, 333, 333):
        for _ in range(reads):
            read_clip(path, Sampling(3, decoder=decoder))
        marks.append((process.memory_info().rss, process.num_fds()))
    # A leak grows in every round. The allocator may take a new arena in any one.
    assert np.diff([rss for rss, _ in marks]).min() < 10 * 2**20 and marks[-1][1] <= marks[0][1]
