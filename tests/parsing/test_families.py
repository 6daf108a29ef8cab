"""Families of replies that are easy to misread. The expected readings are model-labelled.

fixtures/replies.jsonl holds faults reported of similar tools, and fixtures/wordings.jsonl other wordings of each.
fixtures/blind.jsonl was written without a look at the rules.
"""

from collections import Counter
from string import ascii_uppercase

import pytest

from analysis.parsing import parse_choice, parse_intervals
from tests.support import ROOT, read_json_lines

REPORTED = read_json_lines(ROOT / "tests/fixtures/replies.jsonl")
WORDINGS = read_json_lines(ROOT / "tests/fixtures/wordings.jsonl")
BLIND = read_json_lines(ROOT / "tests/fixtures/blind.jsonl")
CASES = REPORTED + WORDINGS + BLIND

# The floor on what is read: how many of a family's answers may be left unread. In every other family, none may.
MOST_UNREAD = {
    "self_correction": 44,
    "later_rival_answer": 25,
    "context_span_read_as_answer": 24,
    "ordinal": 14,
    "never_in_other_words": 11,
    "comma_decimals": 4,
    "other_language_cue": 4,
    "minutes_words": 2,
    "other_units_read_as_seconds": 2,
    "option_text_then_explanation": 1,
    "start_end_in_words": 1,
    "yes_no_then_explanation": 1,
}


def read(case):
    if case["kind"] == "choice":
        labels = case.get("labels") or list(ascii_uppercase[: len(case["options"])])
        return parse_choice(case["reply"], labels, case["options"])
    intervals = parse_intervals(case["reply"])
    return intervals and [list(interval) for interval in intervals]


def misread(cases):
    return [case["reply"] for case in cases if read(case) not in (case["expected"], None)]


def unread(cases):
    return [case["reply"] for case in cases if case["expected"] is not None and read(case) is None]


@pytest.mark.parametrize("family", sorted({case["family"] for case in CASES}))
def test_a_family_is_never_misread_and_is_read_down_to_its_floor(family):
    cases = [case for case in CASES if case["family"] == family]
    assert misread(cases) == []
    assert len(unread(cases)) <= MOST_UNREAD.get(family, 0)


def test_every_clear_answer_is_read():
    assert unread([case for case in REPORTED + WORDINGS if not case["unparsed_is_fine"]]) == []


def test_every_family_has_eight_other_wordings():
    counts = Counter(case["family"] for case in WORDINGS)
    assert {case["family"] for case in REPORTED} == {family for family, count in counts.items() if count >= 8}


def test_replies_that_were_written_without_a_look_at_the_rules():
    """docs/metrics.md quotes these counts."""
    assert len(BLIND) == 448 and len(unread(BLIND)) <= 54
