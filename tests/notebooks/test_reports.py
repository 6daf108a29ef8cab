"""Where reports go, and what a live kernel leaves behind."""

import json
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import analysis
from tests.support import releases


def report_of(finish=True, **parameters):
    scored = analysis.evaluate("actionlens", **{"data": "demo", "n_boot": 20} | parameters)
    report = analysis.open_report(scored)
    report.add(scored.breakdown(), "scores")
    if finish:
        report.finish()
    return report


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_a_partial_report_goes_beside_the_full_one_and_states_its_scope():
    usual = report_of(limit=20).folder
    assert report_of().folder == usual
    full = contents(usual)
    assert b"Covers" not in full[Path("tables/scores.tex")]
    assert report_of(diagnostic="D1").folder.name == f"{usual.name}-diagnostic_D1"
    moved = usual.with_name(f"{usual.name}-limit_20")
    assert "20 of 80 items, with limit=20" in (moved / "tables/scores.tex").read_text()
    assert report_of(limit=20).folder == moved and contents(usual) == full


@pytest.mark.slow
def test_a_partial_run_states_its_scope_when_it_is_opened_by_name():
    name = report_of(limit=20).folder.name
    assert "20 of 80 items" in (report_of(model=name).folder / "tables/scores.tex").read_text()


def test_a_demo_audit_goes_beside_the_real_one():
    folders = []
    real = releases.actionlens("real", 0.02)
    (real / "SYNTHETIC.txt").unlink()
    for data in (real, "demo"):
        report = analysis.open_report(analysis.audit("actionlens", data=data, n_boot=20))
        report.finish()
        folders.append(report.folder)
    assert [folder.name for folder in folders] == ["audit", "audit-demo"]
    assert [json.loads((folder / "provenance.json").read_text())["synthetic"] for folder in folders] == [False, True]


@pytest.mark.slow
def test_a_finished_report_stays_whole_until_the_next_is_finished():
    first = report_of(out_dir="out")
    first.csv(pd.DataFrame({"a": [1]}), "tables/old.csv")
    first.finish()
    Path("out/mine.txt").write_text("mine")
    before = contents(Path("out"))
    second = report_of(out_dir="out", model="baseline:A", finish=False)
    assert contents(Path("out")) == before
    second.finish()
    after = contents(Path("out"))
    assert after.keys() == before.keys() - {Path("tables/old.csv")} and b"baseline:A" in after[Path("metrics.csv")]


@pytest.mark.slow
def test_two_first_reports_begun_in_one_folder_are_each_whole():
    reports = {label: report_of(out_dir="out", model=f"baseline:{label}", finish=False) for label in "AB"}
    for label, report in reports.items():
        report.add(pd.Series({"x": 1}), f"only-{label}")
    for label, report in reports.items():
        report.finish()
        assert [path.name for path in Path("out/tables").glob("only-*.csv")] == [f"only-{label}.csv"]
        for name in ("metrics.csv", "tables/scores.csv"):
            assert set(pd.read_csv(f"out/{name}")["model"]) == {f"baseline:{label}"}


@pytest.mark.slow
def test_a_partial_report_that_finishes_last_does_not_replace_the_full_one():
    partial, full = report_of(limit=20, finish=False), report_of(finish=False)
    full.finish()
    partial.finish()
    assert [len(pd.read_csv(report.folder / "items.csv")) for report in (partial, full)] == [20, 80]


@pytest.mark.slow
def test_a_plot_shows_once_in_a_fresh_kernel_and_leaves_the_kernel_as_it_was():
    sources = [
        "import datasets, gc, matplotlib as mpl",
        "state = lambda: (gc.get_threshold(), gc.get_freeze_count(), mpl.rcParams['font.size'],"
        " datasets.is_progress_bar_enabled())",
        "before = state()\nfrom analysis import evaluate, open_report, plots",
        'scored = evaluate("actionlens", data="demo", n_boot=20); report = open_report(scored)',
        "plots.intervals(scored.breakdown())",
        'report.add(plots.intervals(scored.breakdown()), "scores")',
        "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
        "assert state() == before",
    ]
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    NotebookClient(book, kernel_name="python3").execute()
    pictures = [sum("image/png" in str(output.get("data")) for output in cell.outputs) for cell in book.cells]
    assert pictures[4:7] == [1, 1, 1]
