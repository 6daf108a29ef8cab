"""The notebooks through papermill, on local and served models."""

import json
import os
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import analysis
from tests.support import SMALL_MODEL, papermill, providers, tiny_models
from tests.support.outputs import check_report
from tests.support.servers import changed, completion, failure, prompt_of

pytestmark = pytest.mark.slow

QUICK = {"data": "demo", "limit": 6, "n_boot": 20, "out_dir": "out"}


def test_the_small_real_model():
    done = papermill("fitaqa", model=SMALL_MODEL, data="demo", limit=5, frames=2, n_boot=20, out_dir="out")
    check_report(done, "out", synthetic=True)
    items = pd.read_csv("out/items.csv").query("task != 'temporal_grounding'")
    assert items["status"].tolist() == ["answered"] * 4 and Path("out/figures/calibration.png").exists()
    provenance = json.loads(Path("out/provenance.json").read_text())
    assert provenance["frames"] == 2 and provenance["tokens"]["input"] > 500
    assert len(provenance["settings"]["revision"]) == 40


def test_two_copies_of_a_local_model_in_a_kernel_reply_as_one_does():
    """One cell is enough: what is special to a notebook is that Dask must start inside the kernel's event loop."""
    folder, settings = tiny_models.save("qwen3_5"), {"reasoning": "off", "system": "Hi.", "max_tokens": 4, **QUICK}
    cell = nbformat.v4.new_code_cell(f"import analysis; analysis.evaluate('fitaqa', {folder!r}, gpus=2, **{settings})")
    [executed] = NotebookClient(nbformat.v4.new_notebook(cells=[cell])).execute().cells
    printed = "".join(output.get("text", "") for output in executed.outputs)
    assert "100%" in printed and "Warning:" not in printed
    alone = analysis.evaluate("fitaqa", folder, runs_dir="alone", **settings)
    stored = analysis.evaluate("fitaqa", analysis.list_runs()["run"].item(), n_boot=20)
    assert stored.run.name == alone.run.name
    assert stored.items["response"].tolist() == alone.items["response"].tolist() and stored.items["error"].isna().all()


def test_a_scripted_server_and_no_key_in_any_output(server):
    def script(request):
        is_first = prompt_of(request) == prompt_of(server.requests[0])
        return failure(500, "bad key-that-is-secret") if is_first else "B"

    server.script = script
    env = os.environ | {"OPENAI_API_KEY": "key-that-is-secret"}
    served = {"model": "openai:m", "base_url": server.url, "retries": 0, "frames": 1}
    served |= {"api_key_env": "OPENAI_API_KEY", "missing": "skip"}
    done = papermill("actionlens", env=env, data="demo", rotate="true", n_boot=20, out_dir="out", **served)
    assert "circular_accuracy" in set(check_report(done, "out", synthetic=True)["metric"])
    assert "HTTP 500" in done.stderr
    written = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    assert not any(b"key-that-is-secret" in content for content in [*written, done.stderr.encode()])


def test_a_dry_run_and_then_gpt_5_with_its_tokens_and_cost(server):
    def script(request):
        reply = providers.gpt_5(request)
        reply = completion("[[1, 2]]") if reply[0] == 200 and "interval" in prompt_of(request) else reply
        return changed(reply, model="gpt-5-2025-08-07") if reply[0] == 200 else reply

    server.script = script
    served = {"model": "openai:gpt-5", "base_url": server.url, "reasoning": "low", **QUICK}
    done = papermill("fitaqa", dry_run="true", **served)
    assert done.returncode == 0 and "requests are still to make" in done.stderr and "list prices" in done.stderr
    assert not server.requests and not Path("out").exists()
    check_report(papermill("fitaqa", **served), "out", synthetic=True)
    items, provenance = pd.read_csv("out/items.csv"), json.loads(Path("out/provenance.json").read_text())
    assert set(items["response"]) == {"B", "[[1, 2]]"} and f"{len(items)} requests" in done.stderr
    assert provenance["answered_by"] == ["gpt-5-2025-08-07"]
    assert provenance["requested_but_not_applied"] == {"temperature": 0, "reasoning": "low"}  # No reply has reasoned.
    assert provenance["cost_usd"] == pytest.approx(len(items) * (10 * 1.25 + 2 * 10) / 1e6)  # OpenAI's list prices.
    assert f"{10 * len(items)} input tokens" in Path("out/report.html").read_text()


def test_spent_credit_is_the_last_line(server):
    server.script = lambda request: failure(402, "Insufficient credits")
    done = papermill("fitaqa", model="openai:m", base_url=server.url, **QUICK)
    assert done.returncode and "is spent (HTTP 402: Insufficient credits)" in done.stderr.strip().splitlines()[-1]


def test_real_clips_as_the_only_questions(shared, server):
    events = pd.read_csv(shared / "gmdcsa24/events.csv").head(3)
    rows = [
        {"question_id": f"grounding_{n}", "task": "temporal_grounding", "dataset": "clips", "video_name": event[0]}
        | {
            "action_name": "Daily life",
            "form_error": ["Fall"],
            "error_detail": "A fall.",
            "gold": [{"start": 1, "end": 3}],
        }
        for n, event in enumerate(events.itertuples(index=False))
    ]
    Path("falls/data/temporal_grounding").mkdir(parents=True)
    pd.DataFrame(rows).to_parquet("falls/data/temporal_grounding/test.parquet")
    server.script = lambda request: "From 1 to 2 s.\0"
    served = {"model": "openai:m", "base_url": server.url, "frames": 2, "n_boot": 20, "out_dir": "out"}
    check_report(papermill("fitaqa", data="falls", video_root=shared / "gmdcsa24", **served), "out", synthetic=False)
    items = pd.read_csv("out/items.csv")
    assert items["score"].tolist() == [0.5] * 3 and set(items["response"]) == {"From 1 to 2 s.\ufffd"}
