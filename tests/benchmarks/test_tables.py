"""A benchmark from a table: its columns, its answers, its faults, and its runs."""

import io
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis import InputError, from_table
from analysis.cli import main
from analysis.results.errors import analyse_errors
from tests.support import Recorder, clips, headline, manual
from tests.support.notes import noted

CSV, GROUNDING = manual.TABLES
COLOURS = ["red", "green", "blue", "black"]


def frame():
    return pd.read_csv(io.StringIO(CSV))


def items(table, **arguments):
    return analysis.load(from_table(table, "mine", **arguments)).items


def golds(answers, options=COLOURS, **arguments):
    rows = [{"id": n, "question": "?", "options": options, "answer": answer} for n, answer in enumerate(answers)]
    return "".join(items(pd.DataFrame(rows), **arguments)["gold"])


@pytest.fixture
def questions():
    Path("questions.csv").write_text(CSV)
    Path("clips").mkdir()
    for name in ("fall", "tea"):
        clips.write(f"clips/{name}.mp4")
    return "questions.csv"


SAVERS = {
    "excel.csv": lambda t, p: t.rename(columns=str.upper).to_csv(p, sep=";", encoding="utf-8-sig", index=False),
    "titled.tsv": lambda t, p: Path(p).write_text("Questions\r\n\r\n" + t.to_csv(sep="\t")),
    "reversed.xlsx": lambda t, p: t[::-1].to_excel(p, index=False),
    "floats.csv": lambda t, p: t.astype({"id": float}).to_csv(p),
    "q.json": lambda t, p: t.to_json(p, orient="records"),
    "by-id.json": lambda t, p: t.set_index("id").to_json(p, orient="index"),
    "q.jsonl": lambda t, p: t.to_json(p, orient="records", lines=True),
    "q.parquet": lambda t, p: t.astype({"id": float}).to_parquet(p),
}


@pytest.mark.parametrize("name", SAVERS)
def test_any_way_of_saving_gives_the_same_questions(name):
    SAVERS[name](frame(), name)
    data = analysis.load(name)
    found = data.items.sort_values("item_id")
    assert found[["item_id", "gold", "cluster", "room"]].to_numpy().tolist() == [
        ["1", "A", "fall.mp4", "bedroom"],
        ["2", "B", "fall.mp4", "bedroom"],
        ["3", "C", "tea.mp4", "kitchen"],
    ]
    assert found["options"].iloc[1] == ["In a chair", "On the floor"]
    assert data.version == analysis.load(from_table(frame().set_index("id"))).version


def test_a_data_set_whose_answer_is_a_class_label():
    import datasets

    rows = datasets.Dataset.from_dict({"question": ["a", "b", "c"], "choices": [["x", "y"]] * 3, "label": [0, 1, 1]})
    rows = rows.cast_column("label", datasets.ClassLabel(names=["B", "A"])).select([1, 0])
    assert items(rows)[["question", "gold"]].to_numpy().tolist() == [["b", "A"], ["a", "B"]]


@pytest.mark.parametrize(
    "columns",
    [
        {"options": "['A. red', 'B. blue']"},
        {"options": ["(A) red", "(B) blue", None]},
        {"choices": "red | blue"},
        {"candidates": "A.red\nB.blue"},
        {"options": {"B": "blue", "A": "red"}},
        {"A": "A. red", "B": "B. blue", "C": None},
        {"Option 1": "red", "Option 2": "blue"},
        {"a0": "red", "a1": "blue"},
        {"question": "Which?\nA. red\nB. blue"},
    ],
)
def test_options(columns):
    [item] = items(pd.DataFrame([{"question": "Which?", "answer": "blue"} | columns])).to_dict("records")
    assert (item["question"], item["options"], item["gold"]) == ("Which?", ["red", "blue"], "B")


def test_more_options_than_letters():
    table = pd.DataFrame([{"id": 1, "question": "?", "options": [f"verb {n}" for n in range(30)], "answer": "verb 27"}])
    scored = analysis.evaluate(from_table(table), model := Recorder("The answer is 28."), frames=0, n_boot=20)
    assert scored.items["score"].item() == 1 and model.seen[0][1].endswith("option number only.")


@pytest.mark.parametrize(
    "answers",
    [
        ["a", "(D)"],
        ["A. red", "Option D"],
        ["Red.", " black"],
        ["A", "black"],
        ["0E+00", 3],
        [0, 3],
        ["1", "4.0"],
        [0.0, 3.0],
    ],
)
def test_answers(answers):
    assert golds(answers) == "AD"


def test_answers_that_the_table_leaves_open():
    for answers, options in (([1, 2, 3], COLOURS), ([0, 1], [1, 0, 5]), (["A", "B"], ["B", "A"])):
        with pytest.raises(InputError, match="-p answer_is"):
            golds(answers, options)
    assert [golds([1, 3], answer_is=first) for first in ("index0", "index1")] == ["BD", "AC"]
    assert golds([2, 7], [7, 2]) == "BA"
    with pytest.raises(InputError, match="-p answer_is text"):
        golds([2, 3, 4] * 3 + [1], [5, 4, 3, 2])
    frame().assign(answer=1).to_csv("open.csv")
    assert analysis.load("open.csv", answer_is="index0").items["gold"].tolist() == ["B"] * 3
    with pytest.raises(InputError, match="not one of its options"):
        golds([0, 4])


def test_all_faults_are_listed_with_their_rows_before_any_model_runs(questions):
    rows = ["1,tea.mp4,Again?,x,y,,A,", "5,tea.mp4,Who?,x,y,,C,", "6,gone.mp4,Who?,x,y,,A,", "7,tea.mp4,None?,,,,A,"]
    Path(questions).write_text(CSV + "\n".join(rows))
    with pytest.raises(InputError) as raised:
        analysis.evaluate(questions, model := Recorder(), video_root="clips")
    for part in ("1 (in row 2, row 5)", "row 6 ('C')", "row 7 (gone.mp4)", "row 8"):
        assert part in str(raised.value)
    Path(questions).write_text(CSV + rows[2])
    with pytest.raises(InputError, match=r"row 5 \(gone.mp4\).*-p missing skip"):
        analysis.evaluate(questions, model, video_root="clips")
    assert not model.seen and analysis.list_runs().empty
    assert main(["videos", questions, "--video-root", "clips"]) == 1
    scored = analysis.evaluate(questions, model, video_root="clips", frames=1, missing="skip", n_boot=20)
    assert scored.breakdown()["n"].item() == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: analysis.load("nowhere.csv"), "no file nowhere.csv"),
        (lambda: analysis.load(None), "-p benchmark"),
        (lambda: from_table(frame(), "ExAct"), "name exact is taken"),
        (lambda: from_table(frame(), cluster="rooom"), "Did you mean room"),
        (lambda: from_table(frame().drop(columns="answer")), "no column for the answer"),
        (lambda: from_table(frame().drop(columns=["A", "B", "C"])), "no column for the options"),
        (lambda: from_table(frame().head(0)), "holds no questions"),
        (lambda: from_table({"test": frame()}), "one split"),
        (lambda: items(frame().assign(video="../a.mp4")), "leaves its folder"),
        (lambda: items(frame().assign(start=3, end=2)), "end is not after the start"),
        (lambda: analysis.evaluate(from_table(frame().drop(columns="video")), Recorder()), "-p frames 0"),
        (lambda: analysis.load("exact", answer_is="text"), "Leave out -p answer_is"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["duration", "task", "answer", "score", "model", "status", "Group", "In / out"])
def test_a_column_with_one_of_our_names_is_a_facet(name):
    table = frame().rename(columns={"answer": "key"}).assign(**{name: ["x", "X ", "y"]})
    scored = analysis.evaluate(from_table(table, answer="key"), "baseline:A", n_boot=20)
    assert scored.breakdown(name).set_index("group")["estimate"].tolist() == [50, 0]
    assert scored.metrics()["facet"].nunique() == 3


def test_a_question_sees_only_its_part_of_the_video(questions):
    table = frame().assign(start=[None, "0:02", 1], end=[1, None, 9], video=lambda t: Path.cwd() / "clips" / t["video"])
    benchmark = from_table(table)
    assert analysis.evaluate(benchmark, Recorder(), frames=40, dry_run=True).images == 25 + 40 + 40
    scored = analysis.evaluate(benchmark, model := Recorder(), frames=2, n_boot=20)
    assert [list(map(clips.index_of, frames)) for frames, _ in model.seen] == [[0, 24], [50, 99], [25, 99]]
    assert scored.items["duration"].tolist() == [1, 2, 3] and scored.items["times"][1] == [0, 1.96]
    assert scored.items["warning"].notna().tolist() == [False, False, True]
    late = analysis.evaluate(from_table(table.assign(start=[0, 5, 1])), Recorder(), frames=1, n_boot=20)
    assert "its video ends at 4.00 s" in late.items["error"][1]


def test_grounding(questions):
    Path("when.csv").write_text(GROUNDING)
    scored = analysis.evaluate("when.csv", Recorder("[[2, 3.5]]"), video_root="clips", frames=1, n_boot=20)
    row = scored.breakdown(metric="miou").iloc[0]
    assert (row["estimate"], row["constant"]) == pytest.approx((100 * (0.5 + 0 + 1) / 3, 100 * (1.5 + 1.5) / 4 / 3))
    part = pd.DataFrame([{"video": "clips/tea", "question": "When?", "start": 1, "end": 3, "answer": [2, 3]}])
    assert headline(analysis.evaluate(from_table(part), "baseline:A", n_boot=20), "miou") == 50
    assert items(part.drop(columns="answer"))["gold"].item() == [[1, 3]]
    with pytest.raises(InputError, match="not between the start and the end"):
        items(part.assign(start=2.5))


def test_intervals_that_could_not_count_are_named(questions):
    wide = pd.DataFrame([{"video": "clips/tea", "question": "When?", "start": 1, "end": 2, "Start 2": 3, "End 2": 4}])
    with pytest.raises(InputError, match="further interval in start_2"):
        from_table(wide)
    late = pd.DataFrame({"video": "clips/tea", "question": ["a", "b", "c"], "answer": ["1-2", "3-9", "1-2; 65-75"]})
    assert noted(analysis.evaluate(from_table(late), "baseline:A", n_boot=20), "late_intervals") == [{"n": 1}]


def test_blank_cells_of_a_facet_are_counted_and_a_measurement_is_no_facet():
    table = pd.DataFrame({"id": range(30), "question": "?", "A": "x", "B": "y", "answer": "A", "seconds": range(30)})
    table.assign(room=["hall", "yard", None] * 10).to_csv("q.csv", index=False)
    scored, blank = analysis.evaluate("q.csv", "baseline:A", n_boot=20), [{"n": 10, "of": 30, "facet": "room"}]
    assert scored.facets == ["room"] and noted(scored, "blank_facet") == blank
    assert noted(analysis.compare("q", n_boot=20), "blank_facet") == blank


@pytest.mark.slow
@pytest.mark.parametrize("name", ["questions.csv", "questions", "mine"])
def test_every_door_says_that_the_right_answers_have_changed(questions, name):
    Path("benchmarks").mkdir()
    Path("benchmarks/mine.py").write_text(
        "import analysis, pandas\nBENCHMARK = analysis.from_table(pandas.read_csv('questions.csv'))"
    )
    run = analysis.evaluate("mine" if name == "mine" else questions, "baseline:A", n_boot=20).run.name

    def caveats():
        opened = analysis.evaluate(name, run, n_boot=20)
        return [one.caveat for one in (opened, analysis.compare(name, n_boot=20), analyse_errors(name, n_boot=20))]

    frame()[::-1].assign(light=["on", "off", "on"]).to_csv(questions)
    assert caveats() == ["", "", ""]
    frame().assign(answer="B").to_csv(questions)
    assert all("The table has changed" in caveat for caveat in caveats())
    # The bare name stands for the stored questions. The others read the table, and make a run on its answers.
    assert ("The table has changed" in analysis.evaluate(name, "baseline:B", n_boot=20).caveat) == (name == "questions")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (CSV, {}),
        (GROUNDING, {}),
        ("video,query,start,end\na.mp4,When?,1,2\n", {}),
        ('question,answer\n"Which?\nA. x\nB. y",B\n', {}),
        (
            "v,n,ask,x,y,z\na,1,?,p,q,0\na,2,!,p,q,1\n",
            {"id": ("v", "n"), "question": "Ask", "options": ["x", "y"], "answer": "z"},
        ),
    ],
)
def test_an_unchanged_table_is_not_called_changed(text, arguments):
    Path("q.csv").write_text(text)
    analysis.evaluate(from_table("q.csv", **arguments), Recorder(), frames=0, n_boot=20)
    assert "has changed" not in analysis.compare("q", n_boot=20).caveat


def test_a_table_that_needs_answer_is_is_read_again_as_it_was():
    table = pd.DataFrame({"id": [1, 2], "question": "?", "options": "x|y|z|w", "answer": [1, 2]})
    table.to_csv("q.csv", index=False)
    analysis.evaluate("q.csv", "baseline:A", answer_is="index1", n_boot=20)
    assert "has changed" not in analysis.compare("q.csv", n_boot=20).caveat
    table.assign(answer=2).to_csv("q.csv", index=False)
    assert "has changed" in analysis.compare("q.csv", n_boot=20).caveat


def test_a_review_whose_ids_pandas_saved_as_floats(questions):
    Path("review.csv").write_text("item_id,exclude\n2.0,yes\n")
    scored = analysis.evaluate(questions, "baseline:A", review="review.csv", n_boot=20)
    assert scored.items["item_id"].tolist() == ["1", "3"] and not scored.reviewed.warnings


def test_resuming_and_a_table_that_changes(questions):
    asked = {"video_root": "clips", "frames": 1, "n_boot": 20}
    analysis.evaluate(questions, model := Recorder(), limit=1, **asked)
    frame()[::-1].assign(light=["on", "off", "on"]).to_csv(questions)
    scored = analysis.evaluate(questions, model, **asked)
    assert len(model.seen) == 3 and scored.facets == ["room", "light"] and not scored.caveat
    frame().assign(answer="A").to_csv(questions)
    assert "The table has changed" in analysis.evaluate(questions, scored.run.name).caveat
    assert headline(analysis.evaluate(questions, scored.run.name, data=questions), "accuracy") == 100
    frame().assign(question="Another?").to_csv(questions)
    analysis.evaluate(questions, "baseline:A")
    with pytest.raises(InputError, match="different questions under the ids"):
        analysis.compare(questions)
    Path(questions).unlink()
    for name in (questions, "questions"):
        assert analysis.evaluate(name, scored.run.name).items["score"].sum() == 1


def test_runs_whose_facets_were_recoded_in_between_are_still_compared():
    analysis.evaluate(from_table(frame()), "baseline:A")
    analysis.evaluate(benchmark := from_table(frame().assign(room=["x", "y", "z"])), "baseline:B")
    assert set(analysis.compare(benchmark, n_boot=20).metrics["group"]) == {"all", "x", "y", "z"}
    compared = analysis.compare("table", n_boot=20)  # Without the table, nothing says which coding is meant.
    assert set(compared.metrics["facet"]) == {"overall"} and noted(compared, "unlike_facets") == [{"names": "room"}]


def test_predictions_join_on_the_tables_own_id_column():
    table = frame().assign(question_id=[3, 1, 2])
    replies = table[["id", "question_id"]].assign(response=list("ABC"))
    assert headline(analysis.evaluate(from_table(table), "m", predictions=replies), "accuracy") == 100


def test_numbers_as_replies_count_only_where_they_prove_their_first():
    table = pd.DataFrame({"id": range(6), "question": "?", "options": [COLOURS] * 6, "answer": list("ABCDAB")})

    def score(name, numbers):
        replies = pd.DataFrame({"id": range(6), "prediction": numbers})
        return analysis.evaluate(from_table(table), name, predictions=replies).items["score"].sum()

    assert (score("zero", [0, 1, 2, 3, 0, 0]), score("one", [1, 2, 3, 4, 1, 1])) == (5, 5)
    for numbers in ([1, 2, 3, 3, 1, 2], [1, 2, 3, 0, 1, 2]):
        with pytest.raises(InputError, match="from 0 or from 1"):
            score("open", numbers)
