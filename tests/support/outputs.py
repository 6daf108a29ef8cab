"""Checks on what a report's folder holds."""

import json
import os
import re
import subprocess
from pathlib import Path

import pandas as pd

from analysis.report import tables

METRICS = "model,task,metric,facet,group,n,n_clusters,estimate,ci_low,ci_high"
ITEMS = "item_id,task,response,answer,status,score"


def compile_tables(paths):
    """All in one document that loads booktabs and nothing else. Returns LaTeX's log.

    Mark the test with `@pytest.mark.needs("pdflatex")`.
    """
    body = "".join(f"{path.read_text()}\\clearpage\n" for path in paths)
    Path("paper.tex").write_text(
        f"\\documentclass[twocolumn]{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and Path("paper.pdf").exists(), done.stdout[-2000:]
    return done.stdout


def page_in_browser(path):
    """The page's document once Chromium has loaded it. Mark the test with `@pytest.mark.needs("chromium")`."""
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --user-data-dir=browser" + " --no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *flags.split(), "--dump-dom", Path(path).absolute().as_uri()]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


def check_report(done, folder, synthetic):
    """The contract's files, with the demo marked on each. Returns metrics.csv."""
    folder = Path(folder)
    assert done.returncode == 0, done.stderr[-3000:]
    assert f"The report is at {folder.absolute() / 'report.html'}" in done.stderr
    assert "Warning:" not in done.stderr + "".join(streams("out.ipynb"))
    assert (folder / "metrics.csv").read_text().startswith(METRICS)
    assert json.loads((folder / "provenance.json").read_text())["synthetic"] == synthetic
    page = (folder / "report.html").read_text()
    assert (
        page.index("<h2>") == page.index("<h2>Findings")
        and "report.add" not in page
        and "http" not in page.partition("<pre>")[0].replace("http-equiv", "")[:2000]
    )
    pictures = sorted((folder / "figures").glob("*.png"))
    assert pictures and all(b"/FontFile2" in path.with_suffix(".pdf").read_bytes() for path in pictures)
    ours = [
        path for path in folder.rglob("*") if path.suffix in (".csv", ".tex", ".html") and "paper-" not in path.name
    ]
    assert all(("Synthetic demo data" in path.read_text()) == synthetic for path in ours)
    table = pd.read_csv(folder / "metrics.csv")
    spread = table.dropna(subset="ci_low")
    assert (spread["ci_low"] <= spread["estimate"]).all() and (spread["estimate"] <= spread["ci_high"]).all()
    assert (spread["ci_low"] < spread["ci_high"]).all()
    return table


def streams(notebook):
    cells = json.loads(Path(notebook).read_text())["cells"]
    return ["".join(output.get("text", "")) for cell in cells for output in cell.get("outputs", ())]


def shown(table):
    """The texts that a reader sees in a table, under the columns' own headings."""
    return tables.cells_of(tables.as_styler(table)).text.droplevel("span", axis=1).reset_index(drop=True)


def emphases(table):
    """For each cell of a Styler, its emphases as HTML's tags."""
    return tables.cells_of(table).css.map(tables.emphases).to_numpy().tolist()


def notes(result, type):
    """The runs and the values of each of a result's notes of one type."""
    return [(note.runs, dict(note.values)) for note in result.notes if note.type == type]


def without_stamp(text, separator):
    """A review file's text without its last column, which is empty and says when it was saved."""
    return re.sub(rf"{separator}(saved [^\r]+ UTC)?\r\n", "\r\n", text)
