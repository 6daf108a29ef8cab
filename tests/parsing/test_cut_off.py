"""Replies that the token limit ended. The expected readings are model-labelled."""

import math

import pytest

from analysis import benchmarks
from analysis.parsing import parse_choice, parse_intervals

OPTIONS = ["lunging", "skipping rope", "rowing", "planking"]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The answer is B because", "B"),
        ("Answer: B. The person", "B"),
        ("B. skipping rope", "B"),
        ("B. skipp", "B"),
        ("B\n\nExplanation: the", "B"),
        ("</think>B. Since", "B"),
        ("B", "B"),
        ("The correct answer is **B**", "B"),
        ("The correct answer is **B. skipping", "B"),
        ("Option B is correct because the", "B"),
        ('{"answer": "B", "why": "the', "B"),
        ("The man is skipping rope. His feet", "B"),
        ("The answer is B", None),
        ("The answer is B, but", None),
        ("The answer is B. However, the", None),
        ("Okay, so the answer is B. The feet", None),
        ("Take each in turn. Option A is correct. Option", None),
        ("A. lunging: this needs a split stance.", None),
        ("A. lunging\nB", None),
        ("B. row", None),
        ("Option B: this needs a jump, and", None),
        ("Let me look at (A) first. The", None),
        ("A person is", None),
        ("Okay, the user wants... maybe the answer is B, but wait", None),
        ("The answer is B or", None),
    ],
)
def test_only_a_finished_statement_is_a_choice(reply, answer):
    assert parse_choice(reply, list("ABCD"), OPTIONS, cut_off=True) == answer


@pytest.mark.parametrize("reply", ["1. **Analyze the video:**", "1.", "1. The person", "Thinking Process:\n\n1."])
def test_a_numbered_step_is_no_choice(reply):
    assert parse_choice(reply, list("1234"), OPTIONS, cut_off=True) is None


@pytest.mark.parametrize(("reply", "answer"), [("No, the back is", "B"), ("Yes. The", "A"), ("No video was", None)])
def test_yes_or_no_is_finished_at_its_comma(reply, answer):
    assert parse_choice(reply, ["A", "B"], ["Yes", "No"], cut_off=True) == answer


@pytest.mark.parametrize(
    ("benchmark", "item", "reply"),
    [
        (
            "exact",
            {"task": "multiple_choice", "labels": ["A", "B"], "options": OPTIONS[:2], "gold": "B"},
            "The answer is B",
        ),
        ("fitaqa", {"task": "perception", "labels": ["A", "B"], "options": OPTIONS[:2], "gold": "B"}, "I think B"),
        ("fitaqa", {"task": "temporal_grounding", "gold": [[2, 5]]}, "[[2, 5], [8,"),
    ],
)
def test_grading_knows_that_a_reply_was_cut_off(benchmark, item, reply):
    grade = benchmarks.get(benchmark).grade
    assert [grade(item | {"cut_off": flag}, reply)["score"] for flag in (True, None, math.nan)] == [0, 1, 1]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("[[2, 5]] because the", [(2, 5)]),
        ("[] since the", []),
        ('{"spans": [{"start": 2, "end": 5}], "why": "the', [(2, 5)]),
        ("[[2, 5]", None),
        ("[2, 5], and", None),
        ("Okay, maybe [[2, 5]]. Then", None),
        ("[[2, 5], [8,", None),
        ("It sags from 2 to 5 s, and again from", None),
    ],
)
def test_only_a_closed_list_gives_spans(reply, answer):
    assert parse_intervals(reply, cut_off=True) == answer
