"""What a person sees in a live kernel, in a subfolder of a workspace. One kernel runs all the cells."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from analysis.cli.notebooks import lay_out
from tests.support import papermill

pytestmark = pytest.mark.slow
CELLS = {
    "start": """
import analysis, pandas as pd
items = analysis.load("actionlens", data="demo").items
ids = items["item_id"]
items.assign(response="A")[["item_id", "response"]].to_csv("../../logs/a.csv", index=False)
""",
    "import": 'first = analysis.evaluate("actionlens", "a", data="demo", predictions="logs/a.csv", n_boot=20)',
    "run": 'second = analysis.evaluate("actionlens", "baseline:B", data="demo", n_boot=20)',
    "finish": 'report = analysis.open_report(first, "reports/mine"); report.finish()',
    "one": "analysis.show(ids[0], first, second)",
    "several": 'analysis.show(ids[:3], "a", "baseline:B")',
    "loop": "for item_id in ids[:2]:\n    analysis.show(item_id, first)",
    "summaries": """
for result in (first, first.data, analysis.compare("actionlens", n_boot=20)):
    display(result)
""",
    "number": 'analysis.evaluate("actionlens", data="demo", tag=2)',
    "advice": 'analysis.load("actionlens", data="nowhere")',
}


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    root = tmp_path_factory.mktemp("workspace")
    lay_out(root)
    for folder in ("logs", "notebooks/ideas"):
        (root / folder).mkdir()
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in CELLS.values()])
    place = {"metadata": {"path": str(root / "notebooks/ideas")}}
    NotebookClient(book, allow_errors=True, kernel_name="python3", resources=place).execute()
    return root, {name: cell.outputs for name, cell in zip(CELLS, book.cells, strict=True)}


def html_of(outputs):
    assert all("text/html" in output.get("data", ()) for output in outputs), outputs
    return [output["data"]["text/html"] for output in outputs]


def test_paths_and_the_store_are_found_from_the_root(live):
    root, _ = live
    assert (root / "runs/actionlens/a/run.json").exists() and (root / "reports/mine/report.html").exists()
    assert not list((root / "notebooks/ideas").iterdir())


def test_success_is_not_printed_as_an_error(live):
    outputs = [output for name in ("start", "import", "run", "finish") for output in live[1][name]]
    assert {output.get("name") for output in outputs} == {"stdout"}
    assert "The report is at" in outputs[-1]["text"]


def test_show_gives_html_once_also_for_several_ids_by_run_names_and_in_a_loop(live):
    [one], [several], loop = (html_of(live[1][name]) for name in ("one", "several", "loop"))
    assert [html.count("(right)</b>") for html in (one, several, *loop)] == [1, 3, 1, 1]
    assert several.count("<b>a</b>") == several.count("<b>baseline:B</b>") == 3


def test_results_show_themselves_as_tables_that_say_synthetic(live):
    assert ["<table" in html and "Synthetic" in html for html in html_of(live[1]["summaries"])] == [True] * 3


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("number", 'Put it in quotes: tag = "2".'),
        ("advice", 'or type data = "demo".'),
    ],
)
def test_a_message_speaks_of_cells_and_not_of_flags(live, cell, words):
    [error] = live[1][cell]
    assert words in error["evalue"] and " -p " not in error["evalue"] and len(error["evalue"]) < 400


def test_the_tutorial_runs_with_no_download_and_ends_in_a_report():
    done = papermill("tutorial")
    assert done.returncode == 0, done.stderr[-2000:]
    outputs = [output for cell in nbformat.read("out.ipynb", 4).cells for output in cell.get("outputs", ())]
    assert not [output for output in outputs if "Warning" in output.get("text", "")]
    assert Path("reports/tutorial/figures/my-figure.pdf").exists()
    assert "Synthetic" in Path("reports/tutorial/tables/my-regression.tex").read_text()
