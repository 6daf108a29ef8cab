"""Plain tables as people save them, and what is refused."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from analysis.runs.importers import read
from tests.support import releases
from tests.support.episodes import act
from tests.support.notes import noted

REPLIES = ["A", "None", "NA", "", 'It is "B", I think;\nyes', "é 答案是：C"]
TABLE = pd.DataFrame({"item_id": [f"perception_{n:06d}" for n in range(1, 7)], "response": REPLIES})
CSV = TABLE.to_csv(index=False)


def imported(path, name="m", **parameters):
    return analysis.evaluate("fitaqa", name, data="demo", predictions=path, n_boot=50, **parameters)


def text(content, encoding="utf-8"):
    return lambda path: path.write_bytes(content.encode(encoding))


SAVED = {
    "clean.csv": text(CSV),
    "bom.csv": text(CSV, "utf-8-sig"),
    "crlf.csv": text(CSV.replace("\n", "\r\n")),
    "semicolons.csv": text(TABLE.to_csv(index=False, sep=";")),
    "tabs.tsv": text(TABLE.to_csv(index=False, sep="\t")),
    "headers.csv": text(CSV.replace("item_id,response", " Item ID ,RESPONSE")),
    "blank rows.csv": text("\n" + CSV.replace("\nperception", "\n\n,\nperception")),
    "title.csv": text('Results, final; 5" clips, v2\n\n' + CSV),
    "shuffled.csv": text(TABLE.sample(frac=1, random_state=0).to_csv()),
    "extra.csv": text(TABLE.assign(answer="B", video_id="v", error="knees").iloc[:, ::-1].to_csv(index=False)),
    "twice.csv": text(CSV + CSV),
    "no suffix": text(TABLE.to_json(orient="records", lines=True)),
    "bom.jsonl": text(TABLE.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"), "utf-8-sig"),
    "list.json": text(TABLE.set_axis(["Question ID", "answer"], axis=1).to_json(orient="records", indent=2)),
    "title.xlsx": lambda path: TABLE.to_excel(path, startrow=2, startcol=1, index=False),
    "table.parquet": TABLE.to_parquet,
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it(name):
    SAVED[name](Path(name))
    assert {row.id: row.response for row in read(name).rows} == dict(TABLE.to_numpy())


@pytest.mark.slow
def test_statuses_and_coverage():
    pd.concat([TABLE, pd.DataFrame({"item_id": ["stray"], "response": ["A"]})]).to_csv("p.csv", index=False)
    scored = imported("p.csv")
    statuses = scored.items.set_index("item_id")["status"]
    assert statuses[TABLE["item_id"][:4]].tolist() == ["answered", "unparsed", "unparsed", "empty"]
    assert noted(scored, "unknown_ids") == [{"n": 1, "names": "stray"}]
    assert len(scored.items) == 6 and noted(scored, "scope")
    assert imported("p.csv", missing="wrong").breakdown(task="perception")["n"][0] == 72
    assert imported("p.csv", missing="skip").breakdown()[["task", "n"]].to_numpy().tolist() == [["perception", 6]] * 2


def test_ids_that_look_like_numbers():
    ids = ["007", "1.10", "1.1", "12"]
    save_json_lines(Path("own/annotations.jsonl"), [{"video_id": i, "duration": 2, "gt": [act(0, 1)]} for i in ids])
    reply = json.dumps(releases.by_hand([act(0, 1)]))
    pd.DataFrame({"id": ids, "output": reply}).to_csv("text.csv")
    pd.DataFrame({"id": [7, "1.10", 1.1, 12.0], "output": reply}).to_excel("numbers.xlsx")
    Path("by id.json").write_text(json.dumps(dict.fromkeys(ids, json.loads(reply))))
    for path in ("text.csv", "numbers.xlsx", "by id.json"):
        assert analysis.evaluate("egoactionbench", data="own", predictions=path).items["score"].tolist() == [1] * 4


def test_a_bare_segment_id_is_looked_up_and_refused_where_it_is_ambiguous():
    folder = releases.actionlens("own", scale=0.01)
    item = analysis.load("actionlens", data=folder).items.iloc[0]
    save_json_lines(Path("p.jsonl"), [{"segment_id": item["item_id"][3:], "response": item["gold"]}])
    assert analysis.evaluate("actionlens", "a", data=folder, predictions="p.jsonl").items["score"].sum() == 1
    (folder / "dataset/2_questions.json").write_bytes((folder / "dataset/1_questions.json").read_bytes())
    with pytest.raises(analysis.InputError, match="could be D1/.* or D2/"):
        analysis.evaluate("actionlens", "b", data=folder, predictions="p.jsonl")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            b"id,response\nperception_000001,A\nperception_000001,B\n",
            "two different replies, in p, row 2 and in p, row 3",
        ),
        (b"Title\nid,response\nperception_000001,A, since\n", "p, row 3 has more cells"),
        (b'id,response\nperception_000001,"A\nperception_000002,B\n', "p, line 2: a quote opens a cell"),
        (b"id,response,Response\nperception_000001,A,B\n", "p, row 1: two columns are called response"),
        (b"id,response\n,A\n", "p, row 2: the id is empty"),
        (b"id,response\nperception_000001,\x81\n", "Save it as UTF-8"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        (b"name,text\na,b\n", "holds no predictions"),
        (b"", "holds no predictions"),
        (b'{"id": "a", "response": "A"}\n{"id": \n', "p, line 2: not valid JSON"),
        (b'{"id": "a", "response": "A"}\n{"id": "b"}\n', "p, line 2: unlike the other rows"),
        (b"id,response\nD2/abc,A\n", "None of the 1 ids .* is FitAQA's"),
        (b"id,answer,pred\nperception_000001,A,B\n", "p, row 2: beside `pred`, `answer` may be the gold"),
        (b'{"id": "a", "answer": "A", "options": ["x", "y"]}', "`answer` may be the gold"),
        (b'{"id": "a", "answer": "A"}\n{"id": "b", "answer": "A", "output": "B"}\n', "line 1: it has the gold"),
        (b"PK\x03\x04junk", "damaged archive"),
        (b"PAR1junk", "as Parquet"),
        (b'{"id": "a", "response": "' + b"A" * 1_000_001 + b'"}', "limit of 1,000,000 characters"),
        (b'{"id": "a", "response": ' + b"[" * 101 + b"]" * 101 + b"}", "limit of 100"),
        (b"[" * 200_000, "limit of 100"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_refusal_names_the_file_the_row_and_the_cause(content, message):
    Path("p").write_bytes(content)
    with pytest.raises(analysis.InputError, match=message):
        imported("p")
    assert analysis.list_runs().empty


def test_a_file_past_the_size_limit_is_refused_unread(monkeypatch):
    with Path("huge.jsonl").open("wb") as file:
        file.truncate(2**30 + 1)
    with zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", "0" * 2**20)
    with pytest.raises(analysis.InputError, match="the limit is 1 GiB"):
        read("huge.jsonl")
    monkeypatch.setattr("analysis.core.jsonfiles.MAX_FILE_BYTES", 2**19)
    with pytest.raises(analysis.InputError, match="the limit is"):
        read("bomb.xlsx")


def test_other_content_never_overwrites_a_stored_run():
    Path("p.csv").write_text(CSV)
    folder = imported("p.csv").run.folder
    before = (folder / "replies.jsonl").read_bytes()
    SAVED["shuffled.csv"](Path("same.csv"))
    assert imported("same.csv").run.folder == folder
    Path("p.csv").write_text(CSV.replace(",A\n", ",B\n"))
    with pytest.raises(analysis.InputError, match="holds something else"):
        imported("p.csv")
    assert (folder / "replies.jsonl").read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["../../out", "/tmp/out", "..", "a\\..\\b", "Org/Model"])
def test_a_run_name_cannot_leave_its_folder(name, workspace):
    Path("p.csv").write_text(CSV)
    scored = imported("p.csv", name)
    assert scored.run.folder.resolve().parent == workspace / "runs/fitaqa" and name.endswith(scored.model.split("@")[0])


def test_half_an_emoji_does_no_harm():
    Path("p.jsonl").write_text('{"id": "perception_000001", "response": "Answer: A \\ud83d"}')
    assert imported("p.jsonl").items["response"][0] == "Answer: A ?"


def test_foreign_ids_are_refused_before_any_download(shared):
    with pytest.raises(analysis.InputError, match="is ExAct's"):
        analysis.evaluate("exact", "m", predictions=shared / "actionlens-logs/gpt-5.2")
