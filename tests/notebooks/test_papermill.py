"""Every notebook, through papermill's command line."""

import os
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.cli import main
from tests.support import papermill, releases
from tests.support.outputs import ITEMS, check_report, compile_tables
from tests.support.servers import free_port

pytestmark = pytest.mark.slow

HEADLINES = {
    "exact": {"multiple_choice": "accuracy"},
    "actionlens": {"multiple_choice": "accuracy macro_accuracy"},
    "fitaqa": {
        "perception": "accuracy question_macro_accuracy",
        "judgement": "precision recall f1",
        "paired": "both_correct",
        "temporal_grounding": "miou recall@0.3 recall@0.5 recall@0.7",
    },
    "egoactionbench": {"dense_captioning": "EgoActionScore m_tIoU F1 Temporal Hand Verb Objects Tools Motion Semantic"},
}


def no_hub():
    return os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HOME": str(Path("hf").absolute())}


@pytest.mark.needs("pdflatex")
@pytest.mark.parametrize("benchmark", HEADLINES)
def test_each_benchmark_on_the_demo(benchmark):
    done = papermill(benchmark, data="demo", n_boot=200)
    folder = Path("reports", benchmark, analysis.list_runs()["run"].item())
    table = check_report(done, folder, synthetic=True).query("facet == 'overall' and group == 'all'")
    wanted = {(task, metric) for task, metrics in HEADLINES[benchmark].items() for metric in metrics.split()}
    assert wanted <= set(zip(table["task"], table["metric"], strict=True)) and "100%" in done.stderr
    assert (folder / "items.csv").read_text().startswith(ITEMS) and pd.read_csv(folder / "items.csv")["score"].between(
        0, 1
    ).all()
    assert "image/jpeg" in (folder / "report.html").read_text()
    compile_tables((folder / "tables").glob("*.tex"))


def test_the_real_gemini_log_with_no_network(shared):
    done = papermill(
        "actionlens", env=no_hub(), model="gemini", predictions=shared / "actionlens-logs/gemini-3-flash-preview"
    )
    folder = Path("reports/actionlens/gemini")
    row = check_report(done, folder, synthetic=False).iloc[0]
    assert 731 <= pd.read_csv(folder / "items.csv")["score"].sum() <= 736 and row["n"] == 1194
    assert [row["ci_low"], row["ci_high"]] == pytest.approx([58.0, 64.5], abs=0.5)
    assert "532 of 1,194" in (folder / "report.html").read_text()
    assert len(pd.read_csv(folder / "tables/scorer-disagreements.csv")) == 735 - 532


@pytest.mark.needs("pdflatex")
def test_compare_and_audit_on_the_real_logs(real_runs, shared):
    check_report(
        papermill("compare", benchmark="actionlens", models="gpt,qwen,gemini"), "reports/actionlens/compare", False
    )
    assert (
        Path("reports/actionlens/compare/pairs.csv")
        .read_text()
        .startswith("model_a,model_b,task,metric,difference,ci_low,ci_high,p,p_holm")
    )
    done = papermill("audit", env=no_hub(), benchmark="actionlens", predictions=shared / "actionlens-logs/gpt-5.2")
    table = check_report(done, "reports/actionlens/audit", synthetic=False)
    assert set(table["model"]) == {"probe:longest", "probe:central", "probe:learned", *real_runs}
    assert "Overfull" not in compile_tables([Path("reports/actionlens/compare/tables/main.tex")])
    compile_tables(Path("reports").rglob("*.tex"))


def test_compare_across_benchmarks_and_audit_on_the_demo():
    for benchmark in HEADLINES:
        for name, skill in (("weak", 0.4), ("strong", 0.9)):
            file = releases.predictions("p.jsonl", analysis.load(benchmark, data="demo"), skill)
            analysis.evaluate(benchmark, name, data="demo", predictions=file)
    table = check_report(papermill("compare", benchmark="all", n_boot=200), "reports/all/compare", synthetic=True)
    assert set(table["benchmark"]) == set(HEADLINES) and Path("reports/all/compare/figures/scores.pdf").exists()
    check_report(papermill("compare", benchmark="egoactionbench", n_boot=200, out_dir="out"), "out", synthetic=True)
    check_report(papermill("audit", benchmark="fitaqa", data="demo", n_boot=200, out_dir="out"), "out", synthetic=True)
    assert not Path("out/pairs.csv").exists()  # An earlier report's files do not linger.


def test_a_sweep_goes_on_past_a_failure(capsys):
    models = ["baseline:A", "baseline:nonsense", "baseline:B"]
    assert (
        main(["sweep", "--models", *models, "--benchmarks", "actionlens", "-p", "data", "demo", "-p", "n_boot", "100"])
        == 1
    )
    assert "Failed: baseline:nonsense on actionlens: InputError" in capsys.readouterr().err
    assert pd.read_csv("reports/actionlens/compare/pairs.csv").loc[0, ["model_a", "model_b"]].tolist() == models[::2]
