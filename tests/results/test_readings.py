"""A corrected reading is about one reply of one run."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.core.notes import lines
from tests.report.test_viewer import press
from tests.support import Recorder, clips
from tests.support.outputs import without_stamp

REVIEW = Path("reviews/q.csv")


@pytest.fixture(autouse=True)
def table():
    rows = [f"{n},{n}.mp4,Which {n}?,x,y,A" for n in (1, 2)]
    Path("q.csv").write_text("\n".join(["id,video,question,A,B,answer", *rows]))
    REVIEW.parent.mkdir()


def imported(*replies, **more):
    table = pd.DataFrame({"id": [1, 2], "response": replies})
    return analysis.evaluate("q.csv", "gpt", predictions=table, replace=True, n_boot=20, **more)


def answers(name):
    return analysis.evaluate("q.csv", name, n_boot=20).items["answer"].fillna("-").tolist()


@pytest.mark.slow
@pytest.mark.parametrize("tag", ["f8", None])
@pytest.mark.parametrize("other_reply", ["A", "A."])
def test_the_viewer_corrects_and_tags_one_run_of_an_import(tag, other_reply):
    first = imported("A", "A", tag=tag)
    imported(other_reply, "A", tag="f16")
    viewer = analysis.browse(first)
    press(viewer, "answer", text="B")
    press(viewer, "category", text="blur")
    assert (answers(first.run.name), answers("gpt-f16")) == (["B", "A"], ["A", "A"])
    assert analysis.evaluate("q.csv", "gpt-f16").reviewed.review.tags().empty


@pytest.mark.slow
def test_a_row_that_names_the_model_holds_where_it_can_mean_one_reply():
    imported("A", "Hm", tag="f8")
    REVIEW.write_text("item_id,model,answer,by\n1,gpt,B,ann\n2,gpt,B,ann\n")
    assert answers("gpt-f8") == ["B", "B"]
    second = imported("A", "A", tag="f16")
    assert (answers("gpt-f8"), answers("gpt-f16")) == (["B", "-"], ["B", "A"])
    assert "row 3" in " ".join(lines(second.notes))
    viewer = analysis.browse(analysis.evaluate("q.csv", "gpt-f8"), by="ann")
    press(viewer, "step", by=1)
    press(viewer, "answer", text="B")
    assert (answers("gpt-f8"), answers("gpt-f16")) == (["B", "B"], ["B", "A"])


@pytest.mark.slow
@pytest.mark.parametrize("by_hand", [True, False])
def test_a_reading_is_dropped_with_its_reply_and_comes_back_with_it(by_hand, capfd):
    viewer = analysis.browse(imported("Hm", "Hm"))
    if by_hand:
        REVIEW.write_text("item_id,model,answer\n1,gpt,B\n2,gpt,B\n")
    for _ in range(0 if by_hand else 2):
        press(viewer, "answer", text="B")
        press(viewer, "step", by=1)
    replaced = imported("A", "Hm")
    assert replaced.items["answer"].tolist() == ["A", "B"]
    assert "row 2" in " ".join(lines(replaced.notes)) and "row 2" in capfd.readouterr().err
    REVIEW.write_text(REVIEW.read_text() + "\n")
    assert answers("gpt") == ["A", "B"] and analysis.compare("q", n_boot=20).metrics["estimate"][0] == 50
    assert imported("Hm", "Hm").items["answer"].tolist() == ["B", "B"]


@pytest.mark.slow
@pytest.mark.parametrize("by_hand", [True, False])
def test_the_new_reply_can_be_corrected_in_its_turn(by_hand, tmp_path_factory, monkeypatch):
    imported("Hm", "A")
    REVIEW.write_text("item_id,model,answer\n1,gpt,B\n")
    replaced = imported("Well", "A")
    if by_hand:
        REVIEW.write_text("item_id,model,answer\n1,gpt,A\n")
    else:
        press(analysis.browse(replaced), "answer", text="A")
    again = imported("Well", "A")
    assert again.items["answer"].tolist() == ["A", "A"] and not again.reviewed.warnings
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("moved") / "workspace", symlinks=True))
    assert answers("gpt") == ["A", "A"]


def test_a_typed_reading_is_dropped_when_its_question_is_asked_again():
    class Watcher(Recorder):
        def generate(self, frames, prompt):
            return "Hm" if clips.index_of(frames[-1]) == 99 else "A"

    for name in ("1.mp4", "2.mp4"):
        clips.write(name)
    run = analysis.evaluate("q.csv", Watcher(), frames=2, n_boot=20).run
    REVIEW.write_text(f"item_id,model,answer\n1,{run.name},B\n2,{run.name},B\n")
    clips.write("1.mp4", 50)
    assert analysis.evaluate("q.csv", Watcher(), frames=2, n_boot=20).items["answer"].tolist() == ["A", "B"]


@pytest.mark.parametrize(
    ("encoding", "note", "saved_as"),
    [("cp1252", "à voir", "cp1252"), ("cp1252", "転倒", "utf-8-sig"), ("utf-16", "転倒", "utf-16")],
)
def test_the_viewer_keeps_a_file_that_excel_saved(encoding, note, saved_as):
    REVIEW.write_bytes("Révision\r\nitem_id\tcategory\r\n2\t“flou”\r\n".encode(encoding))
    press(analysis.browse(imported("A", "A"), by="Zoë"), "note", text=note)
    lines = ["Révision", "item_id\tcategory\tmodel\tnote\tby", "2\t“flou”\t\t\t", f"1\t\tgpt\t{note}\tZoë", ""]
    assert without_stamp(REVIEW.read_bytes().decode(saved_as), "\t") == "\r\n".join(lines)


def test_the_viewer_leaves_a_workbook_as_it_is():
    pd.DataFrame({"item_id": [2], "category": "blur"}).to_excel("r.xlsx")
    saved = Path("r.xlsx").read_bytes()
    assert press(analysis.browse(imported("A", "A", review="r.xlsx")), "note", text="x")["is_fault"]
    assert Path("r.xlsx").read_bytes() == saved
