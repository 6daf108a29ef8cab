import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import analysis
from tests.support import ROOT, headline

FORMAT_1 = ROOT / "tests/fixtures/format-1"


@pytest.fixture
def kept():
    """Runs as format 1 wrote them. They are never regenerated: every later version must open them."""
    return Path(shutil.copytree(FORMAT_1, "runs"))


@pytest.mark.slow
def test_format_1_opens_whole(kept):
    expected = pd.read_csv(kept / "expected.csv", keep_default_na=False)
    assert set(expected["benchmark"]) == {"exact", "actionlens", "fitaqa", "egoactionbench"}
    for (benchmark, name), rows in expected.groupby(["benchmark", "run"]):
        scored = analysis.evaluate(benchmark, name)
        assert scored.items["item_id"].tolist() == rows["item_id"].tolist()
        assert scored.items["response"].fillna("").tolist() == rows["response"].tolist()
        assert scored.items["status"].tolist() == rows["status"].tolist()
        assert scored.items["score"].tolist() == pytest.approx(rows["score"].tolist())
    assert len(analysis.compare("all").runs) == 4
    assert all(
        path.read_bytes() == (kept / path.relative_to(FORMAT_1)).read_bytes() for path in FORMAT_1.rglob("*.json*")
    )


def test_a_later_format_is_refused(kept):
    [path] = (kept / "exact").glob("*/run.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    with pytest.raises(analysis.InputError, match="Upgrade"):
        analysis.evaluate("exact", path.parent.name)


def test_damage_in_mid_file_is_named_and_nothing_is_rewritten():
    scored = analysis.evaluate("actionlens", data="demo")
    path = scored.run.folder / "replies.jsonl"
    whole = path.read_text().splitlines(keepends=True)
    path.write_text(damaged := "".join([*whole[:2], "{torn\n", *whole[3:]]))
    with pytest.raises(analysis.InputError, match="line 3 is damaged"):
        analysis.evaluate("actionlens", data="demo")
    assert path.read_text() == damaged
    path.write_text(damaged.replace("{torn\n", ""))
    assert headline(analysis.evaluate("actionlens", data="demo"), "accuracy") == headline(scored, "accuracy")


def test_a_stored_run_refuses_settings_that_it_was_not_made_with():
    name = analysis.evaluate("actionlens", data="demo").run.name
    with pytest.raises(analysis.InputError, match="frames cannot change the stored run"):
        analysis.evaluate("actionlens", name, frames=8)
