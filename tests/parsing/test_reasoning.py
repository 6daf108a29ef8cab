import pytest

from analysis.parsing import final_text, parse_actions, parse_choice, parse_intervals

MARKERS = [
    ("<think>", "</think>"),
    ("<THINKING>", "</THINKING>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<unused94>thought\n", "<unused95>"),
]
THOUGHT = 'The answer is A, at [[1, 2]], or {"left_hand": [{"start": 1, "end": 2, "caption": "hold"}]}.'


@pytest.mark.parametrize(("opening", "closing"), MARKERS)
def test_what_follows_the_reasoning_is_kept_as_it_is(opening, closing):
    assert final_text(f"{opening}{THOUGHT}{closing}\n **B** \n") == "\n **B** \n"
    assert final_text(f"{THOUGHT}{closing}B") == "B"


@pytest.mark.parametrize("opening", [opening for opening, _ in MARKERS])
def test_no_task_reads_reasoning_that_never_closed(opening):
    reply = opening + THOUGHT
    assert [parse_choice(reply, ["A", "B"]), parse_intervals(reply), parse_actions(reply)] == [None, None, None]


@pytest.mark.parametrize("reply", ["", " B\n", "I think <b>B</b>.", "Analysis: B", "analysis shows B", "[Reasoning] B"])
def test_a_reply_without_reasoning_is_whole(reply):
    assert final_text(reply) == reply
