"""The expected readings here and in fixtures/choices.jsonl are model-labelled."""

import pytest

from analysis.parsing import parse_choice
from tests.support import ROOT, read_json_lines

OPTIONS = ["squatting", "lunging", "jumping", "standing still"]


@pytest.mark.parametrize("case", read_json_lines(ROOT / "tests/fixtures/choices.jsonl"), ids=lambda case: case["reply"])
def test_reported_faults(case):
    assert parse_choice(case["reply"], case["labels"], case["options"]) == case["answer"]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The correct answer is **C. jumping**.", "C"),
        ("Answer: (b)", "B"),
        ("Answer: a", "A"),
        ("<answer>B</answer>", "B"),
        ("Ｂ", "B"),
        (" thoughtful\nA", "A"),
        ("The person in the blue box is B. lunging.", "B"),
        ("Option B is correct.", "B"),
        ("I would choose D because the feet never move.", "D"),
        ("A is wrong. B is correct.", "B"),
        ("A. squatting: no\nB. lunging: no\nC. jumping: yes\n\nAnswer: C", "C"),
        ("The answer is jumping.", "C"),
        ("A person is jumping.", "C"),
        ("B\n\nThe legs are split, unlike in option A.", "B"),
        ("A. squatting\nB. lunging\nC. jumping\nD. standing still", None),
        ("The answer is A or C.", None),
        ("Answer: A, C", None),
        ("Answer: A/B", None),
        ("A and B", None),
        ("Either A or B is correct.", None),
        ("The answer is not A.", None),
        ("Not A.", None),
        ("A is incorrect.", None),
        ("It is not option B.", None),
        ("The answer is a matter of opinion.", None),
        ("The person is not jumping.", None),
        ("The person isn't jumping.", None),
        ("The person is squatting or lunging.", None),
        ("Is the person jumping?", None),
        ("Answer: B. Wait, no. Final answer: none of them", None),
        ("Answer: B. Wait, no. Final answer: E", None),
        ("The answer is B. jumping", None),
        ("I cannot answer. A clearer video is needed.", None),
        ("Please choose from A, B, C or D.", None),
        ("", None),
    ],
)
def test_letters(reply, answer):
    assert parse_choice(reply, list("ABCD"), OPTIONS) == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Option 3", "3"),
        ("The most accurate feedback is Option 2.", "2"),
        ("Option 4 provides the most accurate feedback.", "4"),
        ("Option 2: lunging", "2"),
        ("3 people are visible.", None),
        ("1.5 seconds in, it is too dark.", None),
        ("1. The knees bend.\n2. The feet leave the floor.", None),
        ("Answer: 2 or 3", None),
        ("2-3", None),
        ("9" * 100_000, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_numbers(reply, answer):
    assert parse_choice(reply, list("12345"), [*OPTIONS, "kneeling"]) == answer


def test_the_longer_of_two_nested_options_wins():
    assert parse_choice("He is walking while talking.", ["A", "B"], ["walking", "walking while talking"]) == "B"


def test_an_explanation_may_open_with_a_word_of_blame():
    assert parse_choice("B. Incorrect knee alignment is visible.", list("ABCD"), OPTIONS) == "B"


def test_a_label_that_its_explanation_contradicts_is_unread():
    assert parse_choice("Answer: B. The person is jumping.", list("ABCD"), OPTIONS) is None


def test_yes_follows_its_option_whatever_the_order():
    assert parse_choice("Yes, the back is flat.", ["A", "B"], ["No, it is not correct.", "Yes, it is correct."]) == "B"


def test_no_is_unread_where_two_options_open_with_it():
    options = ["Yes.", "No, the back rounds.", "No, the heels lift."]
    assert parse_choice("No", list("ABC"), options) is None
    assert parse_choice("No, the heels lift. Look at them.", list("ABC"), options) == "C"


def test_a_model_stuck_in_a_loop_is_read_only_if_it_repeats_an_answer():
    assert parse_choice("Answer: B\n" * 2000, list("ABCD"), OPTIONS) == "B"
    assert parse_choice("Answer: B. " + "Not A. " * 2000, list("ABCD"), OPTIONS) is None


def test_a_negative_number_is_no_label_but_may_be_an_options_text():
    assert [parse_choice(reply, "123") for reply in ("-1", "- 1")] == [None, "1"]
    assert parse_choice("-1", "ABC", ["1", "-1", "0"]) == "B"
