"""The expected readings here and in fixtures/intervals.jsonl are model-labelled."""

import pytest

from analysis.parsing import parse_intervals
from tests.support import ROOT, read_json_lines

CASES = [(case["reply"], case["answer"]) for case in read_json_lines(ROOT / "tests/fixtures/intervals.jsonl")] + [
    ("[9, 4]", [[9, 4]]),
    ("[[-1, 3]]", [[-1, 3]]),
    ('[{"end": 4, "start": 1}, {"end": 9, "start": 6}]', [[1, 4], [6, 9]]),
    ('{"start_time": "00:03", "end_time": "00:07.5"}', [[3, 7.5]]),
    ("It starts at 2 s and ends at 6 s.", [[2, 6]]),
    ("In this 0-30 s clip: [[2, 5]]", [[2, 5]]),
    ("From 1 to 2 minutes.", [[60, 120]]),
    ("1m5s - 1m10s", [[65, 70]]),
    ("Perhaps 1-2 s. Final answer: 3-4 s", [[3, 4]]),
    ("[[1, 2], [3, 4], [5,", [[1, 2], [3, 4]]),
    ("[[1, 4], [2, 5]]", [[1, 4], [2, 5]]),
    ("[[1, 2]] or perhaps [[3, 4]]", None),
    ("[[1, 2]]. Wait, that is wrong.", None),
    ("It looks like 3-5 s and 8-9 s.", None),
    ("From 2 to 5 s, and again from 8", None),
    ("[[0.0, 70.0, 0.99]]", [[0, 70]]),
    ("[[1, 2, 0.2], [5, 9, 0.7]]", [[5, 9]]),
    ("[[1, 2, 7.5], [5, 9, -0.7]]", [[1, 2]]),
    ("[[1, 2, 3], [5, 9, 12]]", None),
    ("Start: 0:02 - 0:04\nEnd: 0:09 - 0:11", None),
    ("It starts around 2-4 s and stops somewhere between 9 and 11 s.", None),
    ("The start time is 0:02-0:04 and the end time is 0:09-0:11.", None),
    ("Start and end times: 2 - 4 s", [[2, 4]]),
    ("Start time - End time: 2 - 4 s", [[2, 4]]),
    ("It happens near the end, at 20-24 s.", [[20, 24]]),
    ("She stops at the door at 3-5 s.", [[3, 5]]),
    ("None.", []),
    ("Frames 3-5", None),
    ("She does 8-10 reps.", None),
    ("I cannot tell whether the error does not occur.", None),
    ("[0.00, 8.83, 17.83]", None),
    ("9" * 100_000, None),
]


@pytest.mark.parametrize(("reply", "answer"), CASES, ids=lambda value: str(value)[:40])
def test_reading(reply, answer):
    assert parse_intervals(reply) == (answer and [tuple(interval) for interval in answer])
