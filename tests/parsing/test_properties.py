"""All three parsers on hostile text."""

import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.parsing.actions import parse_actions
from analysis.parsing.choice import parse_choice
from analysis.parsing.intervals import parse_intervals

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
def test_any_text_gives_a_well_formed_result(text):
    choice, intervals, actions = (parse(text) for parse in PARSERS)
    assert choice in ("A", "B", None)
    assert all(abs(moment) < float("inf") for interval in intervals or () for moment in interval)
    assert all(action.fault or action.start < action.end for action in (actions.actions if actions else ()))


def _work(parse, text):
    """Processor seconds, the least of three: other processes do not add to them."""
    costs = []
    for _ in range(3):
        start = time.thread_time()
        parse(text)
        costs.append(time.thread_time() - start)
    return min(costs)


def _grows_linearly(unit):
    # Sixteen times the text costs 16 times as much if linear, and 256 times if quadratic.
    short = unit * (2000 // len(unit))
    return all(_work(parse, short * 16) < 80 * _work(parse, short) + 0.05 for parse in PARSERS)


@pytest.mark.parametrize(
    "unit", [*PIECES, '{"\\"', '{"start":1 ', "1:", "1,", "start 1 ", "A\n", "A is correct ", "a'", '"a" ']
)
def test_repeating_a_hostile_piece_costs_linear_time(unit):
    assert _grows_linearly(unit)


def test_repeating_seeded_mixtures_costs_linear_time():
    draw = random.Random(0)
    for _ in range(15):
        unit = "".join(draw.choices(PIECES, k=draw.randint(2, 6)))
        assert _grows_linearly(unit), unit
