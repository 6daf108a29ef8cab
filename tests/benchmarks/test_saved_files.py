"""Questions, predictions and reviews as Excel, macOS and pandas save them."""

import shutil
import unicodedata
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import analysis
from analysis import InputError, from_table
from tests.support import headline

QUICK = {"n_boot": 20}
NFD = unicodedata.normalize("NFD", "café")


def questions(ids=range(1, 9), **columns):
    table = pd.DataFrame({"id": ids, "question": [f"Which {n}?" for n in range(len(ids))], "A": "x", "B": "y"})
    return table.assign(**{"answer": ["A", "B"] * (len(ids) // 2)} | columns)


def workbook(path, *rows):
    """A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    for row, cells in enumerate(rows, 1):
        for column, cell in enumerate(cells, 1):
            written = book.active.cell(row, column, cell[0] if isinstance(cell, tuple) else cell)
            if isinstance(cell, tuple):
                written.number_format = cell[1]
    book.save(path)
    return path


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
def test_excels_encodings(encoding, capfd):
    files = {
        "q.csv": "id;question;A;B;answer\r\né1;Où?;£5 café;½ — ÉÉ;B\r\né2;Où?;x;y;A\r\né3;Où?;x;y;A\r\n",
        "p.csv": "id\tresponse\r\né1\t½ — ÉÉ\r\né2\tB\r\né3\tA\r\n",
        "r.csv": "item_id,exclude,category\r\né2,yes,“flou”\r\n",
    }
    for name, text in files.items():
        Path(name).write_bytes(text.encode(encoding))
    scored = analysis.evaluate("q.csv", "m", predictions="p.csv", review="r.csv", **QUICK)
    assert scored.items.set_index("item_id")["score"].to_dict() == {"é1": 1, "é3": 1}
    assert scored.items["options"][0] == ["£5 café", "½ — ÉÉ"]
    said = [line for line in capfd.readouterr().err.splitlines() if "cp1252" in line]
    assert [any(name in line for line in said) for name in files] == [encoding == "cp1252"] * 3


def test_utf_8_that_looks_odd_is_still_utf_8():
    Path("p.csv").write_bytes("id,response\r\n1,B ✓✓✓\r\n2,**B** £5 日本語\r\n".encode())
    scored = analysis.evaluate(from_table(questions([1, 2])), "m", predictions="p.csv", **QUICK)
    assert scored.items["response"].tolist() == ["B ✓✓✓", "**B** £5 日本語"]


def test_a_comment_above_json_is_named():
    Path("q.json").write_text("// ours\n" + questions().to_json(orient="records"))
    with pytest.raises(InputError, match="line 1: not valid JSON"):
        analysis.load("q.json")


def test_a_workbooks_cells_are_as_the_sheet_shows_them():
    shown = {
        "0:01:05": (time(0, 1, 5), "h:mm:ss"),
        "1:05": (time(1, 5), "h:mm"),
        "01:15.5": (time(0, 1, 15, 500_000), "mm:ss.0"),
        "0:02:00": (time(0, 1, 59, 600_000), "h:mm:ss"),
        "25:30:00": (timedelta(hours=25.5), "[h]:mm:ss"),
        "75:05": (timedelta(seconds=4505), "[mm]:ss"),
        "1:05 PM": (time(13, 5), "[$-409]h:mm\\ AM/PM;@"),
        "25%": (0.25, "0%"),
        "7%": (0.07, "0%"),
        "13%": (0.125, "0%"),
        "12.50%": (0.125, "0.00%"),
        "100%": (1, "0.##%"),
        "TRUE": True,
        "FALSE": False,
        "2-Jan": (date(2024, 1, 2), "d-mmm"),
        "02.01.2024": (date(2024, 1, 2), "dd\\.mm\\.yyyy"),
        "2024-01-02": (date(2024, 1, 2), "mm-dd-yy"),
        "2024-01-02 03:04": (datetime(2024, 1, 2, 3, 4), "yyyy-mm-dd hh:mm"),
        "1.256": (1.256, "0.0"),
        "3": 3.0,
    }
    rows = [[n, "?", cell, "other", cell] for n, cell in enumerate(shown.values())]
    table = workbook("q.xlsx", ["id", "question", "A", "B", "answer"], *rows)
    replies = workbook("p.xlsx", ["id", "response"], *([row[0], row[2]] for row in rows))
    items = analysis.evaluate(table, "m", predictions=replies, reply_is="text", **QUICK).items
    assert items["options"].str[0].tolist() == items["response"].tolist() == list(shown)
    assert set(items["gold"]) == {"A"}


def test_times_in_a_workbook_are_seconds_and_a_review_may_be_one():
    times = [(time(0, 1, 5), "h:mm:ss"), (time(1, 15), "h:mm")]
    table = workbook("q.xlsx", ["id", "question", "start", "end"], [1, "When?", *times], [2, "And?", *times])
    review = workbook("r.xlsx", ["Ours"], ["item_id", "exclude", "seen"], [1, True], [2, False, (0.25, "0%")])
    replies = pd.DataFrame({"id": [1, 2], "response": "[65, 70]"})
    scored = analysis.evaluate(table, "m", predictions=replies, review=review, **QUICK)
    assert scored.items[["item_id", "gold", "seen"]].to_numpy().tolist() == [["2", [[65, 75]], "25%"]]


def test_seconds_as_people_and_r_write_them():
    ends = ["1,200.5", "1.200,5", "1\u202f200,5", "１２００.５"]
    items = analysis.load(from_table(questions(range(4), start=["NA", "NaN", "1", "1"], end=ends))).items
    assert items["end"].tolist() == [1200.5] * 4 and items["start"].isna().tolist() == [True, True, False, False]
    for unclear in ("1,200", "1.200.5", "#REF!"):
        with pytest.raises(InputError, match="A time is neither"):
            analysis.load(workbook("q.xlsx", ["question", "options", "answer", "end"], ["?", "x|y", "A", unclear]))


def test_an_accent_in_two_characters_is_the_same_accent():
    both = ["café", NFD] * 2
    table = questions([f"{NFD}/{n}" for n in range(4)], room=both, cluster=both, tags=[[one] for one in both])
    replies = pd.DataFrame({"id": [f"café/{n}" for n in range(4)], "response": "A"})
    rows = [f"café/{n},{one},{one}" for n, one in enumerate(both)]
    Path("r.csv").write_text("\n".join(["item_id,category,light", *rows]))
    scored = analysis.evaluate(from_table(table), "m", predictions=replies, review="r.csv", **QUICK)
    scored = scored.assign(mine=dict(zip(replies["id"], both, strict=True)))
    for facet in ("room", "tags", "light", "mine"):
        found = scored.breakdown(facet)[["group", "n", "n_clusters", "estimate"]]
        assert found.to_numpy().tolist() == [["café", 4, 1, 50]]
    assert scored.reviewed.review.tags()["category"].tolist() == ["café"] * 4
    assert len(scored.where(room=NFD, item_id="café/0").items) == 1
    assert len(analysis.load(from_table(table)).where(room=NFD).items) == 4
    with pytest.raises(InputError, match="twice"):
        analysis.load(from_table(questions(["café", NFD])))


def test_a_stored_run_with_both_forms_of_an_accent_has_one_group():
    run = analysis.evaluate(from_table(questions(room=["café", "hall"] * 4)), "baseline:A", **QUICK).run
    path = run.folder / "items.jsonl"
    path.write_text(path.read_text().replace("café", NFD, 2))
    assert analysis.evaluate("table", run.name, **QUICK).breakdown("room")["n"].tolist() == [4, 4]


@pytest.mark.parametrize(
    ("ids", "column", "numbers"),
    [
        (range(1, 9), "index", range(8)),
        (range(1, 9), "index", [2, 3, 5]),
        (range(1, 9), "index", range(20)),
        ([3, 1, 2, 0], "index", range(4)),
        (range(1, 9), "id", range(8)),
        (range(8), "id", range(1, 9)),
    ],
)
def test_row_numbers_are_not_taken_for_ids(ids, column, numbers):
    replies = pd.DataFrame({column: numbers, "response": "A"})
    with pytest.raises(InputError, match="item_id"):
        analysis.evaluate(from_table(questions(ids)), "m", predictions=replies)


def test_an_index_that_is_proven_to_be_the_id_counts():
    def score(name, table, replies):
        replies = replies.rename(columns={"answer": "response"})
        return headline(
            analysis.evaluate(from_table(table, name), "m", predictions=replies, missing="skip"), "accuracy"
        )

    table = questions()
    indexed = table.rename(columns={"id": "index"})
    assert score("whole", table, indexed[["index", "answer"]]) == 100
    assert score("quoted", table, indexed[["index", "question", "answer"]][:3]) == 100
    assert score("own", indexed, indexed[["index", "answer"]][:3]) == 100
    assert score("beside", table, table[["id", "answer"]].reset_index()) == 100
    assert score("zero", questions(range(8)), table[["answer"]].reset_index()[:3]) == 100
    with pytest.raises(InputError, match="count from 0"):
        score("shifted", indexed, table[["answer"]].reset_index())


@pytest.fixture
def namesakes():
    for folder in ("falls", "gait", "reviews"):
        Path(folder).mkdir()
    questions().to_csv("falls/test.csv", index=False)
    questions(A="limps").to_csv("gait/test.csv", index=False)
    Path("reviews/test.csv").write_text("item_id,exclude\n2,yes\n")
    return analysis.evaluate("falls/test.csv", "baseline:A", **QUICK).run.name


def test_a_second_table_of_the_same_name_is_refused(namesakes, monkeypatch):
    for door in (analysis.evaluate, analysis.compare, analysis.audit):
        with pytest.raises(InputError, match="another table"):
            door("gait/test.csv")
    assert len(analysis.evaluate(from_table("gait/test.csv", "gait"), "baseline:A", **QUICK).items) == 8
    monkeypatch.chdir("gait")
    with pytest.raises(InputError, match="another table"):
        analysis.evaluate("test.csv")


def test_a_table_keeps_its_runs_and_its_review_when_it_is_moved_or_corrected(namesakes, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("moved") / "workspace", symlinks=True))
    Path("falls").rename("trips")
    scored = analysis.evaluate("trips/test.csv", "baseline:A", **QUICK)
    assert (scored.run.name, len(scored.items)) == (namesakes, 7)
    questions(answer=list("ABABABAA")).to_csv("gait/test.csv", index=False)
    assert analysis.evaluate("gait/test.csv", "baseline:A", **QUICK).items["score"].tolist() == [1, 1, 0, 1, 0, 1, 1]


def test_two_tables_that_share_a_name_in_the_store_share_no_review_and_no_comparison(namesakes):
    run = analysis.evaluate("gait/test.csv", "baseline:B", runs_dir="elsewhere", review="off", **QUICK).run
    shutil.move(run.folder, "runs/test")
    with pytest.raises(InputError, match="-p review"):
        analysis.evaluate("gait/test.csv", "baseline:B")
    assert len(analysis.evaluate("falls/test.csv", "baseline:A", review="reviews/test.csv", **QUICK).items) == 7
    assert set(analysis.compare("gait/test.csv", review="off", **QUICK).metrics["model"]) == {"baseline:B"}


def accuracies(compared):
    return compared.metrics.query("facet == 'overall'").set_index("model")["estimate"].to_dict()


@pytest.mark.slow
@pytest.mark.parametrize("door", ["compare", "open", "ask"])
def test_a_dataframes_corrected_answers_count_under_its_name_too(door):
    old = [analysis.evaluate(from_table(questions(), "mine"), f"baseline:{label}", **QUICK) for label in "AB"]
    corrected = from_table(questions(answer=list("AAAAAABB")), "mine")
    if door == "compare":
        assert accuracies(analysis.compare(corrected, **QUICK)) == {"baseline:A": 75, "baseline:B": 25}
    else:
        model = old[0].run.name if door == "open" else "baseline:A"
        assert headline(analysis.evaluate(corrected, model, **QUICK), "accuracy") == 75
    for name in ("mine", "all"):
        assert accuracies(analysis.compare(name, ["baseline:B"], **QUICK)) == {"baseline:B": 25}
    assert headline(analysis.evaluate("mine", "baseline:B", **QUICK), "accuracy") == 25
    for given in ("mine", corrected):
        with pytest.raises(InputError, match="Evaluate again"):
            analysis.compare(given, old)


def test_a_files_corrected_answers_count_where_the_question_is_the_same():
    questions(video=Path.cwd() / "clips" / "a.mp4").to_csv("q.csv", index=False)
    run = analysis.evaluate("q.csv", "baseline:A", **QUICK).run
    stored = (run.folder / "items.jsonl").read_bytes()
    table = pd.read_csv("q.csv").assign(answer="A")
    table.loc[1, "question"] = "Another?"
    table.to_csv("q.csv", index=False)
    for name in ("q", "q.csv"):
        assert accuracies(analysis.compare(name, **QUICK)) == {"baseline:A": 87.5}
    assert (run.folder / "items.jsonl").read_bytes() == stored


def test_runs_on_different_answers_are_not_ranked_where_nothing_says_which_count():
    analysis.evaluate(from_table(questions(), "mine"), "baseline:A", **QUICK)
    analysis.evaluate(from_table(questions(answer="A"), "mine"), "baseline:B", **QUICK)
    Path("runs/mine/answers.json").unlink()
    with pytest.raises(InputError, match="different right answers"):
        analysis.compare("mine")
