import json
import shutil
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest

from analysis.cli import main
from analysis.video import qevd
from tests.support import clips, read_json_lines

SPLIT = "QEVD-FIT-COACH"
# Start, end, text, is_transition. The same words after a gap are a new span; the last run reaches the last frame.
SPANS = [(5, 10, "squats", True), (20, 25, "good", False), (27, 30, "good", False), (41, 48, "rest", True)]
SPANS += [(55, 61, "lunges", True), (61, 70, "deeper", False), (100, 110, "done", True)]
EXPECTED = [(5, 44), (55, 105)]  # The rest between the two exercises holds no feedback.


def workout(folder, stem, unit=10**9):
    (folder / "long_range_videos").mkdir(parents=True, exist_ok=True)
    clips.write(folder / f"long_range_videos/{stem}.mp4", 120, rate=25)
    np.save(folder / f"long_range_videos/{stem}_timestamps.npy", np.linspace(0, 4, 120) * unit + 1.7e9 * unit)
    feedbacks = [""] * 115 + ["bye"] * 5
    for start, end, text, _ in SPANS:
        feedbacks[start:end] = [text] * (end - start)
    files = {
        "long_range_video_file": f"./long_range_videos/{stem}.mp4",
        "video_timestamps": f"./long_range_videos/{stem}_timestamps.npy",
    }
    return files | {"feedbacks": feedbacks, "is_transition": [span[3] for span in SPANS]}


def annotate(ends, folder="data/fitaqa", split=SPLIT):
    """FitAQA's annotations of some clips, each with one interval that ends at the given second."""
    common = {"task": "temporal_grounding", "dataset": split, "action_name": "Squat", "error_detail": "Shallow."}
    rows = [
        common | {"question_id": name, "video_name": name, "form_error": ["x"], "gold": [{"start": 0, "end": end}]}
        for name, end in ends.items()
    ]
    Path(folder, "data/temporal_grounding").mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows).to_parquet(Path(folder, "data/temporal_grounding/test.parquet"))


@pytest.fixture(autouse=True)
def numbered_from_zero(workspace):
    annotate({"9999_00.mp4": 1})


def lay_out(split=SPLIT, stems=("0000",), change=lambda workouts: None, **options):
    workouts = [workout(Path("in") / split, stem, **options) for stem in stems]
    change(workouts)
    (Path("in") / split / "feedbacks_long_range.json").write_text(json.dumps(workouts))


def cut(*flags, split=SPLIT):
    return main(["cut-qevd", "--input-root", "in", "--output-root", "out", "--splits", split, *flags])


def made(split=SPLIT):
    return sorted(path.name for path in (Path("out") / split).iterdir() if path.name not in (".lock", "segments.jsonl"))


@pytest.mark.parametrize(("split", "suffix", "unit"), [(SPLIT, "", 10**9), (f"{SPLIT}-Competition", "-CVPR2025", 1)])
def test_each_clip_starts_and_ends_on_the_right_frame_at_the_recovered_rate(split, suffix, unit):
    lay_out(split + suffix, ("0000", "0001"), unit=unit)
    assert cut("--workers", "2", split=split) == 0
    assert made(split) == ["0000_00.mp4", "0000_01.mp4", "0001_00.mp4", "0001_01.mp4"]
    for name, (first, last) in zip(made(split), EXPECTED * 2, strict=True):
        assert clips.indices_in(Path("out") / split / name) == list(range(first, last + 1))
        with av.open(f"out/{split}/{name}") as container:  # 120 timestamps over 4 s, where the file says 25 a second.
            assert (container.streams.video[0].average_rate, container.streams.video[0].codec.name) == (30, "h264")


def test_a_last_run_with_a_flag_of_its_own_is_a_span():
    assert qevd.boundaries(["go", "", "good", "", "end", "end", "end"], [True, False, True]) == [(0, 5)]


def test_a_dry_run_writes_only_the_manifest():
    lay_out()
    annotate({"0000_02.mp4": 1})
    assert cut("--dry-run") == 0 and made() == []
    rows = read_json_lines(f"out/{SPLIT}/segments.jsonl")
    assert [(row["video_name"], row["start_frame"], row["end_frame"]) for row in rows] == [
        ("0000_01.mp4", 5, 44),
        ("0000_02.mp4", 55, 105),
    ]


@pytest.mark.parametrize(
    ("ends", "flags", "first"),
    [
        ({"0000_00.mp4": 1, "0000_01.mp4": 1}, [], 0),
        ({"0000_01.mp4": 1, "0000_02.mp4": 1}, [], 1),
        ({"0000_01.mp4": 2.6}, [], 0),  # The clips last 1.33 s and 1.7 s.
        ({"0000_01.mp4": 1, "0007_05.mp4": 1}, [], None),
        ({"0000_00.mp4": 1, "0000_02.mp4": 1}, [], None),
        ({"0000_01.mp4": 1}, ["--first-index", "1"], 1),
        ({"0000_02.mp4": 1}, ["--first-index", "0"], None),
    ],
)
def test_the_annotations_settle_the_first_index_or_nothing_is_cut(ends, flags, first):
    lay_out()
    annotate(ends, "release")
    assert cut("--data", "release", *flags) == (2 if first is None else 0)
    if first is None:
        assert not Path("out").exists()
    else:
        assert made() == [f"0000_0{first}.mp4", f"0000_0{first + 1}.mp4"]
        assert clips.indices_in(Path("out", SPLIT, made()[0]))[0] == 5


def test_a_stated_first_index_needs_no_annotations():
    lay_out()
    shutil.rmtree("data/fitaqa/data")
    assert cut() == 2 and cut("--first-index", "1") == 0 and made() == ["0000_01.mp4", "0000_02.mp4"]


def test_it_resumes_overwrites_on_request_and_never_mixes_numberings(capsys):
    lay_out()
    cut()
    first, second = Path(f"out/{SPLIT}/0000_00.mp4"), Path(f"out/{SPLIT}/0000_01.mp4")
    first.write_bytes(b"kept")
    second.rename(second.with_name(".0000_01.mp4.killed.part"))
    assert cut() == 0 and first.read_bytes() == b"kept" and made() == [first.name, second.name]
    assert cut("--overwrite") == 0 and clips.indices_in(first)[0] == 5
    annotate({"0000_02.mp4": 1})
    assert cut() == 2 and "--overwrite" in capsys.readouterr().err
    assert cut("--overwrite") == 0 and made() == ["0000_01.mp4", "0000_02.mp4"]
    assert clips.indices_in(second)[0] == 5


def test_broken_workouts_are_named_and_the_rest_go_on(capsys):
    def damage(workouts):
        del workouts[0]["feedbacks"]
        workouts[1]["is_transition"] = [True]
        Path(f"in/{SPLIT}/long_range_videos/c.mp4").write_bytes(b"junk")
        clips.write(f"in/{SPLIT}/long_range_videos/d.mp4", 80)

    lay_out(stems="abcde", change=damage)
    assert cut() == 1
    faults = capsys.readouterr().err
    assert (
        all(words in faults for words in ("a.mp4: VideoError: it lacks feedbacks", "b.mp4", "c.mp4", "d.mp4"))
        and "e.mp4" not in faults
    )
    assert made() == ["d_00.mp4", "e_00.mp4", "e_01.mp4"]  # d is whole as far as its first clip.


def test_a_failure_in_mid_clip_leaves_nothing(monkeypatch):
    def failing(path, first, last):
        yield from list(frames(path, first, last))[:30]
        raise OSError("disk full")

    frames = qevd._frames
    monkeypatch.setattr(qevd, "_frames", failing)
    lay_out()
    assert cut() == 1 and made() == []


def test_a_wrong_root_is_refused(capsys):
    assert cut() == 2 and "--input-root" in capsys.readouterr().err
