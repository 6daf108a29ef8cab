"""The name that an import is stored under, and the run that had it before."""

import json
from pathlib import Path

import pytest

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from tests.support import Recorder, logs, read_json_lines
from tests.support.notes import noted, warnings_of


def imported(name, **parameters):
    return analysis.evaluate("actionlens", name, predictions=logs.LMMS_EVAL, n_boot=20, **parameters)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["baseline:longest", "openai:x", "python:my.Model", "ckpt", "./ckpt/", "recorder"])
def test_an_import_cannot_take_a_models_name(name):
    Path("ckpt").mkdir()
    Path("ckpt/config.json").write_text("{}")
    analysis.evaluate("actionlens", Recorder(), data="demo", frames=0, limit=5)
    logs.lmms_eval("ABAB", "AAAA")
    with pytest.raises(analysis.InputError, match="names a model, which an import under that name would hide"):
        imported(name)
    assert len(analysis.list_runs()) == 1


def test_the_same_replies_under_another_name_are_a_warning():
    logs.lmms_eval("ABAB", "AAAA")
    assert not warnings_of(imported("first"))
    assert "first" in str(warnings_of(imported("second")))
    assert noted(analysis.compare("actionlens", n_boot=20), "same_replies")
    logs.lmms_eval("ABAC", "AAAA")
    assert not warnings_of(imported("third"))


def test_other_gold_answers_need_replace_and_the_old_run_is_set_aside():
    logs.lmms_eval("ABAB", "AAAA")
    folder = imported("m").run.folder
    before = {path.name: path.read_bytes() for path in folder.glob("*.json*")}
    logs.lmms_eval("ABA", "ABA")
    with pytest.raises(analysis.InputError, match="differs in: data, replies, gold answers.*-p replace true"):
        imported("m")
    logs.lmms_eval("ABAB", "ABAB")
    with pytest.raises(analysis.InputError, match=r"differs in: gold answers\)"):
        imported("m")
    assert analysis.evaluate("actionlens", "m").items["score"].tolist() == [1, 0, 1, 0]

    logs.lmms_eval("ABA", "ABA")
    for _ in range(2):  # The second time there is nothing to set aside.
        assert imported("m", replace=True).items["score"].tolist() == [1, 1, 1]
    [aside] = (folder.parent / ".replaced").iterdir()
    assert {path.name: path.read_bytes() for path in aside.iterdir()} == before
    assert analysis.list_runs()["run"].tolist() == ["m"]
    assert set(analysis.compare("actionlens", n_boot=20).metrics["model"]) == {"m"}


def test_a_file_that_an_earlier_version_misread_is_imported_again():
    failure = "[LMMS_EVAL_REQUEST_FAILED after 5 retries] A timeout"
    logs.lmms_eval(["A", failure], "AA")
    run = imported("m").run
    # As it was stored before such a reply was known for a failure.
    first, second = read_json_lines(run.folder / "replies.jsonl")
    save_json_lines(run.folder / "replies.jsonl", [first, {"item_id": second["item_id"], "response": failure}])
    about = json.loads((run.folder / "run.json").read_text())
    about["settings"]["imported"] = "0" * 16
    del about["import"]["reader"]
    (run.folder / "run.json").write_text(json.dumps(about))

    logs.lmms_eval(["B", failure], "AA")
    with pytest.raises(analysis.InputError, match="holds something else"):
        imported("m")
    logs.lmms_eval(["A", failure], "AA")
    assert imported("m").items["status"].tolist() == ["answered", "error"]
    assert (run.folder.parent / ".replaced/m-1/replies.jsonl").exists()
