"""All three parsers on hostile text."""

import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.parsing import final_text, parse_actions, parse_choice, parse_intervals

PIECES = [
    "Answer: ",
    "A",
    "(B) ",
    " or ",
    "Option 1",
    "\\boxed{",
    "<think>",
    "</think>",
    "jumping ",
    "is correct",
    "\n",
]
PIECES += ["{", "}", "[", "]", '"', "'", "\\", ":", ",", " ", '"left_hand"', '"start"', "end", "1", ".", "-", "to", "s"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40).map("".join)
PARSERS = [lambda text: parse_choice(text, ["A", "B"], ["jumping", "sitting"]), parse_intervals, parse_actions]


@given(TEXTS)
@pytest.mark.slow
def test_any_text_gives_a_well_formed_result(text):
    choice, intervals, actions = (parse(text) for parse in PARSERS)
    assert choice in ("A", "B", None)
    assert all(abs(moment) < float("inf") for interval in intervals or () for moment in interval)
    assert all(action.fault or action.start < action.end for action in (actions.actions if actions else ()))


@given(TEXTS)
def test_the_final_text_is_a_slice_of_the_reply(text):
    assert final_text(text) in text


@given(TEXTS)
def test_reasoning_never_changes_a_reading(text):
    assert parse_choice(f"<think>{text}</think>B", ["A", "B"]) == "B"
    assert parse_intervals(f"<think>{text}</think>[[2, 5]]") == [(2, 5)]


def _calls(parse, text):
    """How many functions `parse` calls: a measure of work that does not depend on the machine."""
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += event in ("call", "c_call")

    parse(text)  # Fills the caches.
    sys.setprofile(count)
    try:
        parse(text)
    finally:
        sys.setprofile(None)
    return calls


def _grows_linearly(unit):
    # Eight times the text is 8 times the work if linear, and 64 times if quadratic.
    short = unit * (800 // len(unit))
    return all(_calls(parse, short * 8) < 12 * _calls(parse, short) for parse in PARSERS)


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit", [*PIECES, '{"\\"', '{"start":1 ', "1:", "1,", "start 1 ", "A\n", "A is correct ", "a'", '"a" ', "1-2 s, "]
)
def test_repeating_a_hostile_piece_costs_linear_work(unit):
    assert _grows_linearly(unit)


def test_repeating_seeded_mixtures_costs_linear_work():
    draw = random.Random(0)
    for _ in range(15):
        unit = "".join(draw.choices(PIECES, k=draw.randint(2, 6)))
        assert _grows_linearly(unit), unit


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["9", " ", "[", "1.", "1,", "e", "\\", ',"a":"', "~~a", "<", "frames ", "analysis "])
def test_a_long_run_of_one_thing_is_unread(unit):
    # Work inside a pattern makes no calls. If it grew with the square of the length, this would run for minutes.
    text = unit * (200_000 // len(unit))
    assert [parse(text) for parse in PARSERS] == [None, None, None]
