"""Replies that are numbers, and ids that could be joined in two ways, on a benchmark of the user's own."""

import pandas as pd
import pytest

import analysis
from analysis import from_table

QUESTIONS = pd.DataFrame({"id": range(40), "question": [f"Which {n}?" for n in range(40)], "answer": list("ABCD") * 10})
COLOURS = QUESTIONS.assign(A="red", B="blue", C="green", D="pink")
COUNTS = QUESTIONS.assign(A=4, B=3, C=2, D=1)


def right(table, replies, **parameters):
    predictions = replies if isinstance(replies, pd.DataFrame) else table[["id"]].assign(prediction=replies)
    return (
        analysis.evaluate(from_table(table), "m", predictions=predictions, n_boot=20, **parameters).items["score"].sum()
    )


@pytest.mark.parametrize("nothing", [-1, "error", ""])
def test_one_reply_that_is_no_answer_leaves_the_others_as_they_are(nothing):
    assert right(COLOURS, [0, nothing, 2, 3] + [0, 1, 2, 3] * 9) == 39


def test_a_handful_of_numbers_is_proven_or_refused_like_any_column():
    assert right(COLOURS.head(4), [0, 1, 2, 3]) == 4
    with pytest.raises(analysis.InputError, match="reply_is index0"):
        right(COLOURS.head(2), [1, 2], replace=True)


def test_where_the_options_are_numbers_one_row_does_not_decide_and_the_user_does():
    table = COUNTS.assign(A=[5] + [4] * 39)
    for first in (4, 5):
        with pytest.raises(analysis.InputError, match="reply_is text"):
            right(table, [first, 3, 2, 1] + [4, 3, 2, 1] * 9)
    assert right(table, [4, 3, 2, 1] * 10, reply_is="text") == 39
    assert right(table, [1, 2, 3, 4] * 10, reply_is="index1", replace=True) == 40


def test_numbers_keep_their_meaning_when_scored_on_corrected_answers():
    right(COLOURS, [0, 1, 2, 3] * 10)
    COLOURS.assign(answer=["B", *COLOURS["answer"][1:]]).to_csv("corrected.csv", index=False)
    assert analysis.evaluate(from_table(COLOURS), "m", data="corrected.csv", n_boot=20).items["score"].sum() == 39


def test_predictions_are_joined_on_the_column_that_they_share_with_the_table():
    table = COLOURS.assign(question_id=range(1, 41))
    assert right(table, table[["question_id"]].assign(response=table["answer"])) == 40


def test_a_row_beside_another_items_question_is_refused():
    with pytest.raises(analysis.InputError, match="another item's question; 39 rows"):
        right(COLOURS, COLOURS[["question"]].assign(id=range(1, 41), response=COLOURS["answer"]))


def test_options_follow_their_own_letters():
    def gold(options, answer):
        [item] = analysis.load(
            from_table(pd.DataFrame([{"question": "?", "options": options, "answer": answer}]))
        ).items.itertuples()
        return item.options[item.labels.index(item.gold)]

    assert gold("B. x|A. y|C. z", "A") == gold({"label": ["A", "B"], "text": ["y", "x"]}, "A") == "y"
    assert gold("a|b\nc|d", "B") == "c|d"
    for options in ("A. x|C. y|D. z", ["A. x", "C. y", "D. z"]):
        assert gold(options, "C") == "y"


def test_a_stored_run_takes_the_tables_present_facets_and_clusters():
    right(COLOURS, [0, 1, 2, 3] * 10)
    edited = from_table(COLOURS.assign(room=list("ab") * 20, cluster=list("wxyz") * 10))
    table = analysis.evaluate(edited, "m", n_boot=20).breakdown("room")
    assert table[["group", "n_clusters", "estimate"]].to_numpy().tolist() == [["a", 2, 100], ["b", 2, 100]]
