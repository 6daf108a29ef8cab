"""A model's name and replies stay text everywhere."""

import csv
import json
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from analysis.report import latex, tables
from tests.support import papermill
from tests.support.outputs import check_report, compile_tables, page_in_browser

NAME = r"=m $\frac$ 5% #1 & a_b ~^{ <b>x</b> |é"
REPLIES = [
    "<script>document.title='run'</script>",
    "<img src=x onerror=\"document.title='run'\">",
    '=HYPERLINK("x")',
    " @SUM(1)",
    r"$\undefined$ \input{x} }",
]


@pytest.mark.slow
@pytest.mark.needs("pdflatex", "chromium")
def test_through_a_notebook_a_browser_latex_and_csv():
    ids = analysis.load("actionlens", data="demo").items["item_id"]
    rows = [
        {"id": item_id, "response": reply}
        for item_id, reply in zip(ids, [*REPLIES, *(f"A. {r}" for r in REPLIES * 15)], strict=True)
    ]
    save_json_lines(Path("p.jsonl"), rows)
    check_report(
        papermill("actionlens", model=NAME, predictions="p.jsonl", data="demo", n_boot=50, out_dir="out"), "out", True
    )

    cells = json.loads(Path("out.ipynb").read_text())["cells"]
    shown = ["".join(o["data"]["text/html"]) for cell in cells for o in cell.get("outputs", ()) if "data" in o]
    assert all("mathjax_ignore" in html for html in shown)
    for html in (page_in_browser("out/report.html"), "".join(shown)):
        assert "&lt;script&gt;" in html and not any(
            tag in html for tag in ("<script>document", "<img src=x", '<img src="x', "<b>x")
        )
    for path in Path("out").rglob("*.csv"):
        assert not [
            cell for row in csv.reader(path.open(newline="")) for cell in row if cell.strip().startswith(("=", "@"))
        ]
    compile_tables(Path("out/tables").glob("*.tex"))
    assert analysis.evaluate("actionlens", analysis.list_runs()["run"].item()).items["response"][:5].tolist() == REPLIES


@pytest.mark.slow
@pytest.mark.needs("pdflatex")
def test_latex_takes_any_character():
    starts = [*range(0, 0x180, 16), *range(0x380, 0x400, 16), *range(0x2010, 0x20B0, 16), *range(0x2120, 0x22D0, 16)]
    texts = ["".join(map(chr, range(start, start + 16))) for start in starts] + [
        "[a]",
        "*b",
        "答案 Ж 😀",
        "–—‘’“”…−≤≥",
    ]
    Path("t.tex").write_text(latex.table(tables.as_styler(pd.DataFrame({"[x] %": texts})), r"\end{table} 100%", "t"))
    compile_tables([Path("t.tex")])


def test_numbers_in_a_csv_stay_numbers():
    tables.write_csv(pd.DataFrame({"gap": [-1.5], "name": ["-a"]}), Path("t.csv"))
    assert Path("t.csv").read_text().splitlines() == ["gap,name", "-1.5,'-a"]
