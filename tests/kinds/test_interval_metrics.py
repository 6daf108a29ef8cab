import json
import tempfile
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis.kinds import intervals
from tests.support import read_json_lines

SPAN = st.tuples(st.integers(0, 20), st.integers(1, 8)).map(lambda s: (s[0], s[0] + s[1]))
SPANS = st.lists(SPAN, min_size=1, max_size=4)


def scores(gold, predicted):
    table = pd.DataFrame({"id": range(len(gold)), "question": "When?", "answer": map(json.dumps, gold)})
    replies = table[["id"]].assign(response=list(map(json.dumps, predicted)))
    benchmark = analysis.from_table(table, "spans", task="temporal_grounding")
    scored = analysis.evaluate(benchmark, "m", predictions=replies, runs_dir=tempfile.mkdtemp(dir="."), n_boot=20)
    found = scored.breakdown(metric=[name for name in scored.tasks["temporal_grounding"].metrics if "r1@" not in name])
    return dict(zip(found["metric"], found["estimate"] / 100, strict=True))


def seconds(spans):
    return {second for start, end in spans for second in range(start, end)}


def test_by_hand():
    # IoUs: [0, 10] with [0, 5] is 0.5; [20, 30] with [20, 28] is 0.8; the second question's interval has no match.
    found = scores([[[0, 10], [20, 30]], [[0, 4]]], [[[20, 28], [0, 5], [40, 45], [50, 52]], []])
    assert found == pytest.approx(
        {"miou": 1.3 / 3, "recall@0.3": 2 / 3, "recall@0.5": 2 / 3, "recall@0.7": 1 / 3}
        | {"precision@0.3": 2 / 4, "precision@0.5": 2 / 4, "precision@0.7": 1 / 4}
        | {"miou_by_question": 0.65 / 2, "union_iou": 13 / 27 / 2}
    )


def test_one_prediction_serves_one_gold_interval():
    assert intervals.matched_iou([[0, 4], [4, 10]], [[0, 10]]).tolist() == [0, 0.6]


def test_a_threshold_is_reached_despite_rounding():
    assert scores([[[0.1, 0.7]]], [[[0.4, 0.7]]])["recall@0.5"] == 1


def test_irregular_intervals_are_counted_and_scored_as_written():
    assert intervals.irregularities([(5, 1), (4, 6), (8, 12), (-2, -1)], 10) == {
        "reversed": 1,
        "overlapping": 1,
        "out_of_range": 2,
    }
    assert intervals.matched_iou([[1, 5], [8, 10]], [(5, 1), (4, 6), (8, 12)]).tolist() == [1, 0.5]


@settings(max_examples=10)
@given(SPANS, SPANS)
def test_matching_equals_brute_force(gold, predicted):
    def overlap(a, b):
        return len(seconds([a]) & seconds([b])) / len(seconds([a, b])) if b else 0

    padded = predicted + [None] * (len(gold) - len(predicted))
    best = max(sum(map(overlap, gold, chosen)) for chosen in permutations(padded, len(gold)))
    assert intervals.matched_iou(gold, predicted).sum() == pytest.approx(best)
    expected = len(seconds(gold) & seconds(predicted)) / len(seconds(gold + predicted))
    assert intervals.union_iou(gold, predicted) == pytest.approx(expected)


@pytest.mark.slow
@settings(max_examples=10)
@given(SPANS, SPANS)
def test_order_does_not_matter(gold, predicted):
    assert scores([gold], [predicted]) == scores([gold[::-1]], [predicted[::-1]])


@pytest.mark.slow
@settings(max_examples=10)
@given(SPANS)
def test_gold_scores_100(gold):
    assert set(scores([gold], [gold]).values()) == {1.0}


def test_iou_reproduces_qvhighlights(shared):
    gold = {
        row["qid"]: row["relevant_windows"]
        for row in read_json_lines(shared / "qvhighlights/highlight_val_release.jsonl")
    }
    rows = read_json_lines(shared / "qvhighlights/sample_val_preds.jsonl")
    best = np.array(
        [intervals.matched_iou(gold[row["qid"]], [row["pred_relevant_windows"][0][:2]]).max() for row in rows]
    )
    assert [round(100 * (best >= t - 1e-9).mean(), 2) for t in (0.5, 0.7)] == [53.94, 34.84]
