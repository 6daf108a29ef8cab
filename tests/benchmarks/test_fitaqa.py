import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from analysis.benchmarks.fitaqa.form_errors import DIMENSION_OF, TAXONOMY
from tests.support import Recorder, demo_copy, headline, releases
from tests.support.notes import noted, warnings_of

KNEE, TRUNK = "Insufficient Knee Flexion", "Trunk Instability"
# Option A is the correct form. Each row: question, labels, gold, and the replies to perception and judgement.
PAIRS = [
    ("q1", [KNEE], "B", "B", "B"),
    ("q1", [KNEE, TRUNK], "B", "B", "A"),
    ("q1", [KNEE], "B", "A", "C"),
    ("q1", [TRUNK], "A", "A", "A"),
    ("q2", [TRUNK], "A", "C", "no idea"),
    ("q2", [KNEE], "B", "", "B"),
    ("q2", [KNEE], "B", "C", "no idea"),
]


@pytest.fixture
def by_hand():
    rows, replies = [], []
    for number, (question, errors, gold, *said) in enumerate(PAIRS):
        for task, reply in zip(("perception", "judgement"), said, strict=True):
            video = {"dataset": "UCF101", "video_name": f"v{number}", "action_name": "squat", "form_error": errors}
            options = [{"label": label, "text": f"text {label}{label}"} for label in "ABC"]
            asked = {"question": question, "options": options, "gold": gold, "correct_form_option": "A"}
            rows.append({"question_id": f"{task}_{number:06d}", "task": task} | video | asked)
            replies.append({"question_id": rows[-1]["question_id"], "response": reply})
    Path("own/data/multiple_choice").mkdir(parents=True)
    pd.DataFrame(rows).to_parquet("own/data/multiple_choice/test-00000-of-00001.parquet")
    save_json_lines(Path("replies.jsonl"), replies[::-1])
    return analysis.evaluate("fitaqa", "m", data="own", predictions="replies.jsonl")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("perception", {"accuracy": 3 / 7, "question_macro_accuracy": (3 / 4 + 0) / 2, "miss_rate": 1 / 5}),
        # Three hits (a wrong error still flags), two misses (one unread), and one false alarm (unread).
        (
            "judgement",
            {"precision": 3 / 4, "recall": 3 / 5, "f1": 2 / 3, "specificity": 1 / 2, "balanced_accuracy": 0.55},
        ),
        ("judgement", {"accuracy": 3 / 7, "says_correct_form": 2 / 5, "is_correct_form": 1 / 5}),
        (
            "paired",
            {"both_correct": 2 / 7, "sees_but_misjudges": 1 / 7, "judges_without_seeing": 1 / 7, "neither": 3 / 7},
        ),
        ("paired", {"judgement_given_perception": 2 / 3, "judgement_given_misperception": 1 / 4}),
    ],
)
def test_by_hand(by_hand, task, expected):
    assert {name: headline(by_hand, name, task) / 100 for name in expected} == pytest.approx(expected)


def test_two_questions_that_claim_one_pair_are_refused(by_hand):
    file = "own/data/multiple_choice/test-00000-of-00001.parquet"
    pd.read_parquet(file).replace({"question_id": {"perception_000001": "perception_b_000000"}}).to_parquet(file)
    with pytest.raises(analysis.InputError, match="same number"):
        analysis.evaluate("fitaqa", "baseline:random", data="own").metrics()


def test_baselines_by_hand(by_hand):
    [f1] = by_hand.breakdown(task="judgement", metric="f1").to_dict("records")
    assert (f1["constant"], f1["constant_answer"]) == (pytest.approx(100 * 10 / 12), "always error")
    assert f1["chance"] == pytest.approx(100 * 2 * (5 * 2 / 3) / (7 * 2 / 3 + 5))
    assert by_hand.breakdown(task="paired")["chance"].item() == pytest.approx(100 / 9)


def test_an_item_counts_under_each_of_its_errors(by_hand):
    table = by_hand.breakdown(
        "form_error", task="perception", metric=["accuracy", "miss_rate", "false_alarm_rate"]
    ).set_index(["group", "metric"])[["n", "estimate"]]
    assert table.loc[KNEE].to_numpy().tolist() == [[5, 40], [5, 20]]  # No correct form, so no false-alarm rate.
    assert table.loc[TRUNK].to_numpy().tolist() == [[3, pytest.approx(200 / 3)], [1, 0], [2, 50]]


def test_judgement_agrees_with_scikit_learn():
    folder = releases.fitaqa("own", pairs=300, grounding=5)
    file = releases.predictions("p.jsonl", analysis.load("fitaqa", data=folder), skill=0.4)
    scored = analysis.evaluate("fitaqa", "m", data=folder, predictions=file, n_boot=100)
    items = scored.items.query("task == 'judgement'")
    truth = items["gold"] != items["correct_form_option"]
    said = np.where(items["response"] == "Unsure.", ~truth, items["response"] != items["correct_form_option"])
    for name in ("precision", "recall", "f1", "balanced_accuracy"):
        assert headline(scored, name, "judgement") == pytest.approx(
            100 * getattr(metrics, f"{name}_score")(truth, said)
        )


@pytest.mark.slow
def test_one_file_holds_all_three_tasks_and_gold_scores_100():
    file = releases.predictions("gold.jsonl", analysis.load("fitaqa", data="demo"))
    table = analysis.evaluate("fitaqa", "gold", data="demo", predictions=file).breakdown()
    assert set(table["task"]) == {"perception", "judgement", "paired", "temporal_grounding"}
    assert table["estimate"].tolist() == pytest.approx([100] * 10) and (table["ci_low"] < 99).all()


def test_the_whole_clip_baseline_is_the_longest_gold_interval_over_the_duration():
    scored = analysis.evaluate("fitaqa", "baseline:longest", data="demo", tasks="temporal_grounding")
    total = sum(
        max(b - a for a, b in gold) / duration for gold, duration in scored.items[["gold", "duration"]].to_numpy()
    )
    [row] = scored.breakdown(metric="miou").to_dict("records")
    assert [row["estimate"], row["constant"]] == pytest.approx([100 * total / row["n"]] * 2)


def test_the_grounding_prompt_gives_the_frames_times():
    model = Recorder("[]")
    scored = analysis.evaluate("fitaqa", model, data="demo", tasks="temporal_grounding", limit=1, fps=0.5)
    [(frames, prompt)], duration = model.seen, scored.items["duration"].item()
    assert len(frames) == duration / 2 and f"{duration:.2f} seconds long" in prompt and "0.00, 2.00, 4.00" in prompt
    assert scored.items[["status", "answer"]].to_numpy().tolist() == [["answered", []]]


def test_the_taxonomy_is_the_cards(shared):
    card = (shared.parent / "benchmarks/cards/fitaqa.txt").read_text()
    assert {error: dimension for dimension, error in re.findall(r"^\d+\t(.+?)\t(.+?)\t", card, re.M)} == DIMENSION_OF
    assert (len(DIMENSION_OF), len(TAXONOMY)) == (38, 6)


@pytest.mark.slow
def test_a_wrong_short_clip_is_never_shown_and_a_cut_clip_only_warns():
    videos = demo_copy("fitaqa") / "videos"
    for name in ("QEVD-FIT-300k/demo_0000.mp4", "QEVD-FIT-COACH/demo_0036.mp4"):
        with (videos / name).open("ab") as file:
            file.write(b"\0" * 8)
    (videos / "Kinetics-700/demo_0002.mp4").rename(videos / "Kinetics-700/other name.mp4")
    items = analysis.evaluate("fitaqa", Recorder(), data=videos.parent).items.set_index("video")
    assert set(items.index[items["status"] == "error"]) == {"QEVD-FIT-300k/demo_0000.mp4"}
    assert items["error"].dropna().str.contains("wrong SHA-256").all()
    assert set(items["warning"].dropna().index) == {"QEVD-FIT-COACH/demo_0036.mp4"}

    allowed = analysis.evaluate(
        "fitaqa", Recorder(), data=videos.parent, sources="QEVD-FIT-300k", allow_mismatch="true"
    )
    assert list(warnings_of(allowed).values()) == [4]


@pytest.mark.slow
def test_a_user_with_some_sources_runs_on_those_and_is_told_the_coverage():
    folder = demo_copy("fitaqa")
    (folder / "videos/UCF101").rename("elsewhere")
    assert noted(analysis.evaluate("fitaqa", Recorder(), data=folder), "no_reply") == [{"n": 36, "of": 156}]
    model = Recorder()
    some = analysis.evaluate("fitaqa", model, data=folder, sources="kinetics-700, EgoExo-Fitness")
    assert not model.seen and len(some.items) == 72 and noted(some, "scope")


def test_options_are_never_rotated():
    with pytest.raises(analysis.InputError, match="order is fixed"):
        analysis.evaluate("fitaqa", data="demo", rotate=True)
