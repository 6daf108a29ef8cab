"""A new importer or back end is one class and one entry in a list."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import analysis
from analysis.judges.embedded import Reference
from analysis.models import BACKENDS
from analysis.models.backend import Answer, Backend
from analysis.runs import importers
from analysis.runs.importers.base import Importer, Log, Row
from tests.support import headline
from tests.support.episodes import act, columns, episode


class Arena(Importer):
    """Records such as {"sample": "q1", "completion": "B"}."""

    name = "Arena"

    def recognises(self, record):
        return "sample" in record and "completion" in record

    def row(self, record):
        return Row(id=str(record["sample"]), response=record["completion"])


class Xml(Importer):
    name, suffixes = "XML", (".xml",)

    def read_file(self, file):
        if file.path.suffix == ".xml":
            return Log([Row(reply.get("id"), reply.text) for reply in ElementTree.parse(file.path).getroot()])
        return None


class Echo(Backend):
    """`echo:TEXT` replies with TEXT."""

    def ask(self, questions):
        for _ in questions:
            yield Answer(self.name)


@pytest.fixture(autouse=True)
def extended(monkeypatch):
    monkeypatch.setattr(importers, "IMPORTERS", [Arena(), Xml(), *importers.IMPORTERS])
    monkeypatch.setitem(BACKENDS, "echo", Echo)
    table = {"id": ["q0", "q1", "q2", "q3"], "question": "?", "A": "red", "B": "blue", "answer": list("ABBB")}
    pd.DataFrame(table).to_csv("q.csv", index=False)


REPLIES = pd.DataFrame({"Sample": ["q3", "q2", "q1", "q0"], "completion": list("BBAA")})
FILES = {
    "log.jsonl": REPLIES.to_json(orient="records", lines=True),
    "log.json": REPLIES.to_json(orient="records"),
    "log.csv": REPLIES.to_csv(index=False),
    "log.xml": "<log>" + "".join(f'<reply id="{key}">{text}</reply>' for key, text in REPLIES.to_numpy()) + "</log>",
}


@pytest.mark.parametrize("name", FILES)
def test_a_new_format_is_found_in_a_folder_and_scored(name):
    Path("logs").mkdir()
    Path("logs", name).write_text(FILES[name])
    scored = analysis.evaluate("q.csv", "theirs", predictions="logs", n_boot=20)
    assert scored.items.set_index("item_id")["score"].to_dict() == {"q0": 1, "q1": 0, "q2": 1, "q3": 1}


def test_a_new_prefix_is_a_model_also_in_a_study_and_no_name_for_an_import():
    study = {"benchmarks": ["q.csv"], "models": ["echo:A", "echo:B"], "frames": 0, "n_boot": 20}
    analysis.run_study(**study)
    assert analysis.list_runs()["model"].tolist() == ["echo:A", "echo:B"]
    assert headline(analysis.evaluate("q.csv", "echo:B", frames=0, n_boot=20), "accuracy") == 75
    with pytest.raises(analysis.InputError, match="temperature"):
        analysis.evaluate("q.csv", "echo:B", frames=0, temperature=1)
    with pytest.raises(analysis.InputError, match="names a model"):
        analysis.evaluate("q.csv", "echo:C", predictions=REPLIES)


def test_a_new_prefix_is_a_judge_with_verdicts_of_its_own():
    def content(match):
        verdict = json.dumps({name: [{"match": match, "evidence": "cut"}] for name in Reference._fields[1:]})
        return columns(episode([act(0, 2)], [act(0, 2)], judge=f"echo:{verdict}"))["Content"]

    assert (content(True), content(False)) == (100, 0)


def test_a_new_prefix_is_a_reader():
    replies = pd.DataFrame({"id": ["q0", "q1", "q2", "q3"], "response": ["A", "A", "Hmm.", "Hmm."]})
    scored = analysis.evaluate("q.csv", "m", predictions=replies, reader="echo:no answer", n_boot=20)
    assert scored.items["status"].tolist() == ["answered", "answered", "unparsed", "unparsed"]
    with pytest.raises(analysis.InputError, match="echo:NAME"):
        analysis.evaluate("q.csv", "m", reader="baseline:A")
