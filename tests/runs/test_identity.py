"""Which stored replies a command may reuse."""

import json
import shutil
import sqlite3
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch
from PIL import Image

import analysis
from analysis.cli import main
from tests.support import ROOT, Recorder, demo_copy, headline, read_json_lines
from tests.support.notes import noted
from tests.support.servers import changed, completion, failure


def run(model, **parameters):
    return analysis.evaluate("actionlens", model, **{"data": "demo", "limit": 10, "n_boot": 20} | parameters)


def answers(model, **parameters):
    return set(run(model, **parameters).items["answer"])


MINE = """
LETTER = "{letter}"
def helper(): return {helper}
class Mine:
    name = "mine"
    def generate(self, frames, prompt):
        return {body}
"""


@pytest.fixture
def write_mine(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    yield lambda body="helper()", helper="LETTER", letter="A": Path("mine.py").write_text(
        MINE.format(body=body, helper=helper, letter=letter)
    )
    sys.modules.pop("mine", None)


@pytest.mark.slow
@pytest.mark.parametrize("edit", [{"body": '"B"'}, {"helper": '"B"'}, {"letter": "B"}])
def test_an_edit_in_a_live_kernel_never_gets_the_old_codes_replies(write_mine, edit):
    write_mine()
    first = run("python:mine:Mine")
    old = sys.modules["mine"].Mine()
    by_object = run(old)
    write_mine(**edit)
    assert run(old).run.name == by_object.run.name  # The old code is still what runs.
    assert answers(old, frames=2) == {"A"}
    assert answers("python:mine:Mine") == answers(sys.modules["mine"].Mine(), frames=2) == {"B"}
    write_mine()
    assert run("python:mine:Mine").run.name == first.run.name


class Threshold:
    name = "threshold"

    def __init__(self, options):
        self.options, self.calls, self.api_key = options, 0, str(id(self))
        self.layer = torch.nn.Linear(1, 1)
        self.layer.load_state_dict({"weight": torch.ones(1, 1), "bias": torch.zeros(1)})

    def generate(self, frames, prompt):
        self.calls += 1
        return "A" if self.layer(torch.ones(1)).item() > self.options["above"] else "B"


@pytest.mark.slow
def test_an_objects_settings_and_weights_count_and_its_state_does_not():
    model = Threshold({"above": 0})
    assert (answers(model), answers(Threshold({"above": 2}))) == ({"A"}, {"B"})
    run(model), run(again := Threshold({"above": 0}))
    assert (model.calls, again.calls) == (10, 0)
    model.layer.weight.data *= -1
    assert answers(model) == {"B"} and len(analysis.list_runs()) == 3
    assert analysis.compare("actionlens").metrics["model"].nunique() == 3


class Configured:
    name = "configured"

    def __init__(self):
        self.config, self.table = {"letter": None, "calls": 0}, pd.DataFrame({"letter": [None]})
        self.late = self.answer_token = None

    def generate(self, frames, prompt):
        self.config["calls"] += 1
        self.late = self.late or "A"
        return self.config["letter"] or self.table["letter"][0] or self.answer_token or self.late


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.config.update(letter="B"),
        lambda model: setattr(model, "table", pd.DataFrame({"letter": ["B"]})),
        lambda model: setattr(model, "late", "B"),
        lambda model: setattr(model, "answer_token", "B"),
    ],
)
def test_a_setting_counts_even_where_it_lies_beside_state(change):
    model = Configured()
    assert answers(model, frames=0) == answers(model, frames=0) == {"A"} and model.config["calls"] == 10
    change(model)
    assert answers(model, frames=0) == {"B"}


def test_a_clip_with_other_bytes_is_asked_again_and_no_other():
    folder = demo_copy("actionlens")
    video = folder / run(Recorder(), data=folder).items["video"][0]
    whole = video.read_bytes()
    for content in (whole.replace(b"x264", b"y264"), whole[:-200], whole):
        video.write_bytes(content)
        scored = run(model := Recorder(), data=folder)
        assert len(model.seen) + (scored.items["status"] == "error").sum() == 1
    assert set(scored.items["status"]) == {"answered"}


def test_a_changed_folder_of_frames_is_asked_again():
    folder = demo_copy("actionlens")
    frames = folder / analysis.load("actionlens", data=folder, limit=10).items["video"][0]
    frames.unlink()
    frames.mkdir()
    for colour, asked in (("red", 10), ("red", 0), ("blue", 1)):
        Image.new("RGB", (32, 32), colour).save(frames / "1.bmp")
        run(model := Recorder(), data=folder)
        assert len(model.seen) == asked


def test_another_folder_of_other_videos_is_refused_and_a_moved_one_is_not():
    folder = demo_copy("actionlens")
    run(Recorder(), data=folder)
    shutil.copytree(folder, "copy")
    run(model := Recorder(), data=folder, video_root="copy")
    assert not model.seen
    for video in Path(shutil.copytree(folder, "blurred")).rglob("*.mp4"):
        video.write_bytes(video.read_bytes() + b"\0")
    with pytest.raises(analysis.InputError, match="-p tag"):
        run(Recorder(), data=folder, video_root="blurred")


def rewrite(path, change):
    path.write_text(json.dumps([change(record) for record in json.loads(path.read_text())]))


def test_a_stored_run_is_scored_on_corrected_gold_and_refused_on_other_questions():
    folder = demo_copy("actionlens")
    before = run("baseline:A", data=folder, limit=None)
    name, gaze = before.run.name, before.items.query("diagnostic == 'D5'")
    path = folder / "dataset/5_gaze_detection.json"
    rewrite(path, lambda record: record | {"answer": "A"})
    after = run(name, data=folder, limit=None)
    corrected = int((gaze["gold"] != "A").sum())
    assert after.items["score"].sum() == before.items["score"].sum() + corrected
    assert noted(after, "corrected_answers")[0]["n"] == corrected
    assert headline(run(name, data=None, limit=None), "accuracy") == headline(before, "accuracy")
    rewrite(path, lambda record: record | {"question": "Who?"})
    for data, message in ((folder, "the question of D5/.* differs"), ("nowhere", "not a folder")):
        with pytest.raises(analysis.InputError, match=message):
            run(name, data=data)


def test_a_corrected_exact_release_keeps_the_order_that_the_model_saw():
    folder = demo_copy("exact")
    before = analysis.evaluate("exact", "baseline:1", data=folder, seed=3)
    records = read_json_lines(folder / "data/metadata.jsonl")
    for record, options in zip(records, before.items["options"], strict=True):
        record |= {"groundTruth": options[0], "negative_comments": options[1:]}
    (folder / "data/metadata.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    assert headline(before, "accuracy") < 50
    assert headline(analysis.evaluate("exact", before.run.name, data=folder), "accuracy") == 100


@pytest.mark.slow
def test_two_machines_parts_of_one_run_are_merged(server, capsys):
    served = {"model": "openai:m", "base_url": server.url, "limit": None, "retries": 0, "concurrency": 1}
    server.script = lambda request: failure(500) if len(server.requests) == 2 else "A"
    ours = run(diagnostic="D1", missing="skip", **served).items
    server.script = lambda request: "B" if len(server.requests) == len(ours) + 3 else "A"
    theirs = run(diagnostic="D1,D2", runs_dir="other/runs", **served).items
    run("baseline:B", runs_dir="other/runs")
    before = {path: path.read_bytes() for path in Path("other").rglob("*.json*")}
    assert main(["merge", "other"]) == 1
    said = capsys.readouterr().out
    assert f"{len(theirs) - len(ours) + 1} replies added" in said and said.count("Conflict") == 1
    assert f"replies to {ours['item_id'][2]} differ, 'A' here and 'B' there" in said
    asked = len(server.requests)
    assert run(diagnostic="D1,D2", **served).items["response"].tolist() == ["A"] * len(theirs)
    assert len(server.requests) == asked and len(analysis.list_runs()) == 2
    main(["merge", "other/runs"])
    assert capsys.readouterr().out.count(" 0 replies added") == 2
    assert before == {path: path.read_bytes() for path in before}
    assert main(["merge", "runs"]) == main(["merge", "nowhere"]) == 2


def test_runs_of_one_name_from_different_models_are_not_merged(server, capsys):
    for version, runs_dir, diagnostic in (("m-05", "runs", "D1"), ("m-08", "other", "D2")):
        server.script = lambda request, version=version: changed(completion("A"), model=version)
        run("openai:m", base_url=server.url, runs_dir=runs_dir, diagnostic=diagnostic)
    assert main(["merge", "other"]) == 1 and "answering model" in capsys.readouterr().out
    main(["merge", "other"])
    assert analysis.list_runs()["replies"].tolist() == [10, 10]


def test_a_damaged_cache_is_named_with_the_way_out():
    run(Recorder())
    with sqlite3.connect("runs/cache.sqlite") as db:
        assert db.execute("SELECT COUNT(*) FROM cache").fetchone()[0] == 10
    Path("runs/cache.sqlite").write_bytes(b"no database" * 100)
    with pytest.raises(analysis.InputError, match="cache.sqlite is damaged .* Delete it"):
        run(Recorder())


def test_a_template_for_exact_needs_no_question():
    Path("own.txt").write_text("Pick the feedback.\n{options}")
    analysis.evaluate("exact", model := Recorder("1"), data="demo", limit=1, prompt="own.txt")
    assert model.seen[0][1].startswith("Pick the feedback.\nOption 1: ")
    with pytest.raises(analysis.InputError, match="Add {question}"):
        run(Recorder(), prompt="own.txt")


def test_a_run_that_format_1_stored_is_found_and_resumed_by_the_same_command():
    """The fixture was written by commit 9893582, with five of these ten questions. Nothing listens at its address."""
    shutil.copytree(ROOT / "tests/fixtures/format-1-served/runs", "runs")
    [name] = analysis.list_runs()["run"]
    command = {
        "data": ROOT / "tests/fixtures/format-1-served/release",
        "base_url": "http://127.0.0.1:1/v1",
        "frames": 0,
    }
    assert run("openai:m", **command, limit=5).run.name == name
    assert (run("openai:m", **command, dry_run=True).stored, run("openai:m", **command, dry_run=True).requests) == (
        5,
        5,
    )
