"""The odd rows and the layouts of real releases and logs."""

import json
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import analysis
from analysis import InputError, from_table
from analysis.parsing import parse_choice, parse_intervals
from analysis.results.errors import analyse_errors
from tests.support import SHARED, Recorder, headline, read_json_lines
from tests.support.notes import noted

CASES = SHARED / "cases"
MOVES = ["sits", "jumps", "waves", "kneels"]
needs_cases = pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases is absent")


def imported(benchmark, predictions, name="m", **more):
    return analysis.evaluate(benchmark, name, predictions=predictions, n_boot=20, **more)


def first_score(scored):
    return round(scored.breakdown()["estimate"].iloc[0], 1)


def refusal(call, *arguments, **more):
    with pytest.raises(InputError) as raised:
        call(*arguments, **more)
    return str(raised.value)


def column(table, name, **more):
    return analysis.load(table, **more).items[name].tolist()


def table_of(rows, **arguments):
    return from_table(pd.DataFrame([{"id": n, "question": "Which?"} | row for n, row in enumerate(rows)]), **arguments)


def replies(*texts):
    return pd.DataFrame({"id": range(len(texts)), "response": texts})


def log_of(rows):
    Path("1_samples_moves.jsonl").write_text("\n".join(json.dumps({"doc_id": n} | row) for n, row in enumerate(rows)))
    return "1_samples_moves.jsonl"


def one_option(folder, table):
    return column(table, "labels")[2], first_score(imported("log", next(folder.glob("*samples*"))))


def options_twice(folder, table):
    model = Recorder(lambda prompt: prompt[prompt.index(f". {MOVES[int(prompt[6])]}") - 1])
    scored = analysis.evaluate(table, model, frames=0, rotate=True, n_boot=20)
    return {prompt.count("jumps") for _, prompt in model.seen}, headline(scored, "circular_accuracy")


def padded_option(folder, table):
    scored = imported(table, folder / "log")
    return scored.items["options"][0], scored.breakdown()["chance"].item(), first_score(scored)


def hundredths(folder, table):
    names_it = "reply_is percent" in refusal(imported, table, folder / "replies.jsonl")
    return names_it, first_score(imported(table, folder / "replies.jsonl", reply_is="percent"))


def submission_keys(folder, table):
    scored = imported("log", folder)
    return list(scored.benchmark.columns), scored.items["logged_correct"].tolist()


def token_cap(folder, table):
    scored = imported("log", next(folder.glob("*samples*")))
    return noted(scored, "cut_off"), first_score(scored)


def frame_folder(folder, table):
    scored = analysis.evaluate(table, Recorder("[1, 2]"), frames=2, n_boot=20)
    return scored.items["duration"].item(), scored.items["times"][0]


def common_files(folder, table):
    alone = ["correct-choice.csv", "ground-truth-answer.jsonl", "nested.json"]
    runs = [imported(f"log{n}", folder / name) for n, name in enumerate(alone)]
    runs += [imported(table, folder / name, name) for name in ("id-to-letter.json", "nested.json")]
    return set(map(first_score, runs)), column(folder / "by-video.json", "gold")


def of_log(folder, table):
    return first_score(imported("log", folder))


LAYOUTS = {
    "one-option": (one_option, (["A"], 100)),
    "blank-option": (lambda _, table: (column(table, "gold"), column(table, "options")[1][1]), (list("ABD"), "jumps")),
    "options-twice": (options_twice, ({1}, 100)),
    "padded-option": (padded_option, (MOVES, 25, 100)),
    "hundredths": (hundredths, (True, 100)),
    "scored-windows": (lambda folder, table: headline(imported(table, folder / "replies.jsonl"), "r1@0.7"), 100),
    "grounding-log": (of_log, 100),
    "macro": (
        lambda folder, table: [
            first_score(imported(table, folder / "replies.jsonl", macro_by=by)) for by in (None, "kind")
        ],
        [75, 50],
    ),
    "submission-keys": (submission_keys, ([], [True, False, False, False, True, False])),
    "repeats": (of_log, 66.7),
    "likelihoods": (of_log, 100),
    "token-cap": (token_cap, ([{"n": 2}], 0)),
    "clip-relative": (
        lambda _, table: (
            "clip_seconds" in refusal(analysis.load, table),
            column(table, "gold", answer_is="clip_seconds"),
        ),
        (True, [[[20, 30]], [[10, 20]]]),
    ),
    "never-and-instant": (
        lambda _, table: first_score(
            imported(table, pd.DataFrame({"id": ["q0", "q1", "q2"], "response": ["6-12 s", "never", "[4, 4]"]}))
        ),
        100,
    ),
    "frame-folder": (frame_folder, (2, pytest.approx([0, 5 / 3], abs=0.01))),
    "common-files": (common_files, ({50}, [[[6, 12]], [[15, 20]]])),
}


@pytest.mark.slow
@needs_cases
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_its_right_result(name):
    (result, expected), folder = LAYOUTS[name], CASES / "layouts" / name
    assert result(folder, folder / "questions.jsonl") == expected


@needs_cases
def test_replies_of_real_models():
    for case in read_json_lines(CASES / "more-replies.jsonl"):
        if case["kind"] == "choice":
            read = parse_choice(case["reply"], "ABCD"[: len(case["options"])], case["options"])
        else:
            read = json.loads(json.dumps(parse_intervals(case["reply"])))
        assert read == case["expected"] or (read is None and case["unparsed_is_fine"]), case["reply"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("C", "C"),
        ("C is correct.", "C"),
        ("The answer is C.", "C"),
        ("Answer: C rinses cups", None),
        ("A. C mops.", "A"),
    ],
)
def test_a_letter_that_is_also_a_person(reply, expected):
    assert parse_choice(reply, "ABC", ["C mops.", "C is rinsing.", "C is cooking."]) == expected


def test_up_to_one_row_in_a_hundred_is_left_out_and_counted_everywhere():
    rows = [{"options": MOVES, "answer": "dances" if n == 0 else "sits"} for n in range(100)]
    scored = imported(table_of(rows), replies(*"A" * 100))
    assert first_score(scored) == 100 and not noted(scored, "unknown_ids")
    stored = analysis.evaluate("table", "m", n_boot=20)
    assert stored.data.left_out[["item_id", "answer"]].to_numpy().tolist() == [["0", "dances"]]
    for result in (scored, stored, analysis.compare("table", n_boot=20)):
        assert noted(result, "rows_left_out") == [{"n": 1}] and "left out" in result.caveat
    assert "row 0" in refusal(analysis.load, table_of(rows[:99]))


@pytest.mark.parametrize("fault", [{"question": ""}, {"start": 3, "end": 2}, {"options": None}, {"answer": None}])
def test_other_rows_that_are_left_out(fault):
    row = {"options": MOVES, "answer": "A"}
    assert analysis.load(table_of([row] * 99 + [row | fault])).left_out["item_id"].tolist() == ["99"]


def test_answers_that_fit_their_parts_by_chance_are_refused_with_the_others():
    rows = [{"answer": [1, 2]}] * 297 + [{"answer": [6, 8], "start": start} for start in (5, 20, 30)]
    assert "clip_seconds" in refusal(analysis.load, table_of(rows))


def test_a_row_that_is_left_out_does_not_settle_how_the_others_count():
    assert "answer_is" in refusal(table_of, [{"options": MOVES, "answer": 1 + n % 3 if n else -1} for n in range(100)])


@pytest.mark.parametrize(
    ("row", "shown", "right"),
    [
        ({"options": ["A. x", "B. y", "D. z"], "answer": "D"}, "Ax By Dz", "D"),
        ({"options": ["A. x", "B. y", "B. z", "C. w"], "answer": "C"}, "Ax By Cw Dz", "C"),
        ({"options": ["A. x", "C. y", "C. z"], "answer": "C"}, "Ax By Cz", "C"),
        ({"options": {"A": "x", "C": "z"}, "answer": "z"}, "Ax Cz", "C"),
        ({"question": "Which?\n(A) x\n(B)\n(D) z", "answer": "D"}, "Ax B Dz", "D"),
        ({"A": "x", "B": None, "C": "z", "D": None, "answer": "C"}, "Ax B Cz", "C"),
        ({"options": ["x", "y", ""], "answer": "B"}, "Ax By", "B"),
        ({"question": "Which? Options: (A) x, (B) y.", "options": ["x", "y", "N/A"], "answer": "B"}, "Ax By", "B"),
    ],
)
def test_options_keep_their_letters(row, shown, right):
    [item] = analysis.load(table_of([row])).items.to_dict("records")
    assert " ".join(map("".join, zip(item["labels"], item["options"], strict=True))) == shown
    assert (item["question"], item["gold"]) == ("Which?", right)


def test_a_log_with_a_blank_option_moves_no_letter():
    log = pd.DataFrame([{"index": 1, "candidates": ["", "x", "y", ""], "answer": "B", "prediction": "x"}])
    assert imported("log", log).items[["answer", "score"]].to_numpy().tolist() == [["B", 1]]


def test_not_applicable_stays_in_every_row_where_it_is_sometimes_right():
    table = table_of([{"options": ["yes", "no", "N/A"], "answer": answer} for answer in "ABC"])
    assert column(table, "labels") == [list("ABC")] * 3


def test_predictions_that_showed_the_padding():
    table = table_of([{"options": ["x", "y", "N/A"], "answer": "B"}])
    assert first_score(imported(table, replies("B").assign(A="x", B="y", C="N/A"))) == 100


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"options": MOVES, "video": ["a.mp4", "b.mp4"]}, "several videos"),
        ({"options": ["x", "y"], "question": "Which?\nA. y\nB. x"}, "another order"),
        ({"options": ["red, blue"]}, "two options"),
        ({"options": ["B. Obama", "D. Trump"]}, "initials"),
    ],
)
def test_rows_that_are_refused(row, cause):
    assert cause in refusal(lambda: analysis.load(table_of([{"answer": "A"} | row])))


def test_a_macro_mean_stays_with_its_run_and_needs_a_group_for_each_item():
    rows = [{"options": MOVES, "answer": "A", "task": task} for task in "xxxy"]
    imported(table_of(rows, macro_by="task"), replies(*"AAAB"))
    assert first_score(analysis.evaluate("table", "m", n_boot=20)) == 50
    assert analysis.compare("table", n_boot=20).metrics["estimate"].iloc[0] == 50
    assert "macro_by" in refusal(analysis.load, table_of([*rows, rows[0] | {"task": None}], macro_by="task"))


def test_only_a_reply_that_says_never_is_right_about_an_event_that_never_occurs():
    table = table_of([{"answer": []}] * 3 + [{"answer": [[1, 2]]}])
    scored = imported(table, replies("[]", "Hm.", "[1, 2]", "[1, 2]"))
    assert scored.items["score"].tolist() == [1, 0, 0, 1]
    assert (headline(scored, "precision@0.5"), scored.breakdown()["if_right"].iloc[0]) == (50, 75)
    assert analyse_errors("table", n_boot=20).caveat == scored.caveat


def test_what_counts_whole_questions_has_no_row_by_gold_length():
    scored = imported(table_of([{"answer": [[0, 1], [5, 15]]}]), replies("[[0, 1], [5, 15]]"))
    rows = scored.metrics().query("facet == 'gold_length'")
    assert set(rows["metric"]) == {"miou", "recall@0.3", "recall@0.5", "recall@0.7"}
    assert scored.breakdown("gold_length", metric="precision@0.5").empty


def test_hundredths_beside_an_unread_reply_and_seconds_that_are_meant():
    table = table_of([{"answer": [6, 12], "duration": 30}] * 2)
    row = imported(table, replies("20% to 40%", "Hm."), reply_is="percent").breakdown().iloc[0]
    assert (row["estimate"], row["if_right"]) == (50, 100)
    assert first_score(imported(table, replies("[6, 66]", "[6, 66]"), "late", reply_is="seconds")) == 10
    assert "length" in refusal(
        imported, table_of([{"answer": [6, 12]}], name="bare"), replies("1-2"), reply_is="percent"
    )


def test_the_rate_of_a_folder_of_frames():
    Path("clip").mkdir()
    for number in range(12):
        Image.new("RGB", (8, 8)).save(f"clip/{number}.png")

    def loaded(row, **arguments):
        return analysis.load(table_of([{"video": "clip", "answer": [0, 1]} | row], **arguments))

    rows = [{}, {"fps": 3}, {"fps": 30, "duration": 12}, {"fps": 3, "end": 9}, {"folder_fps": 6}]
    assert [loaded(row).items["duration"].item() for row in rows] == [12, 4, 12, 9, 2]
    assert [len(noted(loaded(row), "assumed_fps")) for row in rows] == [1, 0, 0, 1, 0]
    assert loaded({"rate": 4}, folder_fps="rate").items["duration"].item() == 3
    assert "folder_fps" in refusal(loaded, {"duration": 3})
    for rate in (1, 3):  # Another rate shows other times, so no reply is reused.
        table = table_of([{"video": "clip", "answer": [0, 1]}], folder_fps=rate)
        analysis.evaluate(table, Recorder(), frames=2, n_boot=20)
    assert len(analysis.list_runs()) == 2


def test_likelihoods_that_pick_no_option_are_refused():
    log = log_of([{"target": "A", "filtered_resps": [[0.4, False]], "input": "Which?\nA. x\nB. y"}])
    assert "likelihoods" in refusal(imported, "log", log)


@pytest.mark.slow
def test_qvhighlights_from_its_own_two_files(shared):
    folder = shared / "qvhighlights"
    scored = imported(folder / "highlight_val_release.jsonl", folder / "sample_val_preds.jsonl")
    assert [round(headline(scored, f"r1@{t}"), 2) for t in (0.5, 0.7)] == [53.94, 34.84]


@pytest.mark.parametrize(("n", "is_stamped"), [(10, True), (200, False)])
def test_an_answer_that_two_options_have_is_on_the_figures_only_where_it_matters(n, is_stamped, capfd):
    rows = {
        "id": range(n),
        "question": "Which?",
        "A": "up",
        "B": ["up"] + ["down"] * (n - 1),
        "C": "on",
        "answer": "up",
    }
    benchmark = analysis.from_table(pd.DataFrame(rows).assign(video=range(n)), "quiz")
    scored = analysis.evaluate(benchmark, "baseline:constant", n_boot=20)
    assert ("two options" in scored.caveat) == is_stamped and "two options" in scored.caveat + str(capfd.readouterr())
