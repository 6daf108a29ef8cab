import json
from itertools import permutations

import pytest

from analysis.parsing import Action, parse_actions

HOLD, CUT = {"start": 0, "end": 1.5, "caption": 'hold the "cup" {x}'}, {"start": 2, "end": 3, "caption": "cut it"}
REPLY = json.dumps({"left_hand": [HOLD], "right_hand": [CUT], "both_hands": []})
ACTIONS = [Action("left", 0, 1.5, HOLD["caption"]), Action("right", 2, 3, "cut it")]


@pytest.mark.parametrize(
    "reply",
    [
        REPLY,
        f"Here's the JSON [as asked]:\n```json\n{json.dumps(json.loads(REPLY), indent=2)}\n```\nThat's all {{really}}.",
        f'<think>{{"left_hand": [{json.dumps(CUT)}]}}</think>{REPLY}',
        f'Draft: {{"left_hand": [{json.dumps(CUT)}]}} Final: {REPLY}',
        REPLY.replace("}]", "},]"),
        str(json.loads(REPLY)),
        json.dumps([HOLD | {"hand": "left"}, CUT | {"hand": "Right hand"}]),
        json.dumps({"result": json.loads(REPLY)}),
        json.dumps({"left_hand": [HOLD | {"start": "0", "tools": ["a"]}], "right_hand": [CUT | {"more": {"a": 1}}]}),
    ],
)
def test_the_same_actions_however_wrapped(reply):
    assert parse_actions(reply) == (ACTIONS, False)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "action, expected",
    [
        ((1.5, 3, " it's {a} cup: null "), Action("left", 1.5, 3, "it's {a} cup: null")),
        ((2, 2, "cut"), Action("left", 2, 2, "cut", "end not after start")),
        ((0, 1, ""), Action("left", 0, 1, "", "no caption")),
    ],
)
def test_the_order_of_an_actions_fields_does_not_matter(action, expected, indent):
    for fields in permutations(zip(("start", "end", "caption"), action, strict=True)):
        assert parse_actions(json.dumps({"left_hand": [dict(fields)]}, indent=indent)) == ([expected], False)


def test_a_reply_cut_anywhere_keeps_just_its_complete_actions():
    ends = [REPLY.index(json.dumps(action)) + len(json.dumps(action)) for action in (HOLD, CUT)]
    for length in range(REPLY.index("[") + 1, len(REPLY)):
        assert parse_actions(REPLY[:length]) == (ACTIONS[: sum(end <= length for end in ends)], True), REPLY[:length]


@pytest.mark.parametrize(
    ("key", "action", "fault"),
    [
        ("left_hand", {"end": 1, "caption": "a"}, "missing or non-numeric time"),
        ("left_hand", CUT | {"start": "soon"}, "missing or non-numeric time"),
        ("left_hand", CUT | {"start": None}, "missing or non-numeric time"),
        ("left_hand", CUT | {"start": True}, "missing or non-numeric time"),
        ("left_hand", CUT | {"end": float("inf")}, "missing or non-numeric time"),
        ("left_hand", "hold the cup", "missing or non-numeric time"),
        ("left_hand", [1, 2, "hold the cup"], "missing or non-numeric time"),
        ("third_hand", CUT, "unknown hand"),
        ("left_hand", CUT | {"end": 1}, "end not after start"),
        ("left_hand", CUT | {"end": 2}, "end not after start"),
        ("left_hand", CUT | {"caption": None}, "no caption"),
    ],
)
def test_an_invalid_action_is_kept_with_its_fault(key, action, fault):
    assert [action.fault for action in parse_actions(json.dumps({key: [action]})).actions] == [fault]


def test_no_actions_is_an_answer_and_prose_is_not():
    assert parse_actions('{"left_hand": [], "right_hand": [], "both_hands": []}') == ([], False)
    for reply in ("[]", '{"actions": [ ]}', "<think>Hm.</think>```json\n[]\n```\n"):
        assert parse_actions(reply) == ([], False)
    for reply in ("The left hand holds a cup [1].", "I cannot fill in the [].", '{"errors": []}', "["):
        assert parse_actions(reply) is None


@pytest.mark.parametrize("written", ['"00:01.5"', "00:01.5", '"0:00:01,500"', '"1.5 s"', "1.5s", '"1,5"', '"1500 ms"'])
def test_times_are_read_as_in_intervals(written):
    reply = f'{{"left_hand": [{{"start": {written}, "end": "1 min 2 s", "caption": "cut it"}}]}}'
    assert parse_actions(reply).actions == [Action("left", 1.5, 62, "cut it")]


@pytest.mark.parametrize("written", ['"frame 1"', '"1 frame"', "1 000", '"1,500"', '"1-2"'])
def test_a_number_that_is_not_one_time_is_invalid(written):
    reply = f'{{"left_hand": [{{"start": {written}, "end": 9000, "caption": "cut it"}}]}}'
    assert [action.fault for action in parse_actions(reply).actions] == ["missing or non-numeric time"]
