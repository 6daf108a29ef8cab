"""Under papermill other processes save figures. Nothing in the report or the notebook may show that they did."""

import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest

from analysis.core.threads import cores

START = """
import matplotlib as mpl, os, psutil, seaborn as sns
from analysis import notebook, plots
given = dict(model="baseline:A", data="demo", limit=40, n_boot=50)
scored, report = notebook.run("actionlens", given | {"out_dir": "second"}, second_core=True)
table = scored.breakdown("diagnostic")
"""
ADD = """
figure = plots.intervals(table)
report.add(figure, "plain", "As drawn.")
figure.axes[0].set_xlabel("Changed after it was added")
report.add(figure, "changed")
report.add(plots.intervals(table.head(1)), "twice")
with mpl.rc_context({"savefig.transparent": True}):
    report.add(plots.intervals(table), "twice")
report.add(sns.countplot(scored.items, y="diagnostic"), "my-axes")
report.add(sns.displot(scored.items, x="score", col="gold"), "my-grid")

figure = plots.intervals(table)
figure.axes[0].xaxis.set_major_formatter(lambda x, _: f"{x:g} points")
report.add(figure, "with-a-lambda")

mpl.font_manager.fontManager.addfont("own.ttf")
figure = plots.intervals(table)
figure.axes[0].set_title("In a font of my own", family="Own")
report.add(figure, "with-my-font")

class Mine(mpl.ticker.Formatter):
    def __call__(self, x, pos=None):
        return f"{x:g}!"
figure = plots.intervals(table)
figure.axes[0].xaxis.set_major_formatter(Mine())
report.add(figure, "with-my-class")
"""
UNTIL_IT_WORKS = """
import time
report.add(plots.intervals(table), "first")
for _ in range(600):
    if (report.folder / "figures/first.png").exists():
        break
    time.sleep(0.1)
print((report.folder / "figures/first.png").exists())
"""
FONT = """
from fontTools.ttLib import TTFont
font = TTFont(mpl.font_manager.findfont("DejaVu Serif"))
for record in font["name"].names:
    record.string = "Own"
font.save("own.ttf")
"""
needs_two_cores = pytest.mark.skipif(cores() < 2, reason="With one core there is no second process.")


def run(*cells):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel)
    nbformat.write(book, "in.ipynb")
    command = [sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", "-p", "unused", "0"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    return done, {cell.source: cell.get("outputs") for cell in nbformat.read("out.ipynb", 4).cells}


def pictures(outputs):
    return [output["data"]["text/html"] for output in outputs if output.output_type == "display_data"]


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@needs_two_cores
def test_the_files_and_the_cells_are_as_without_it():
    alone = 'scored, report = notebook.run("actionlens", given | {"out_dir": "alone"})'
    again = alone + UNTIL_IT_WORKS + ADD
    count = "print(len(psutil.Process().children()))"
    done, outputs = run(START, FONT, count, UNTIL_IT_WORKS, ADD, "report.finish()", again, "report.finish()")
    assert done.returncode == 0, done.stderr
    assert int(outputs[count][0]["text"]) > 0 and outputs[UNTIL_IT_WORKS][-1]["text"] == "True\n"
    assert files("second") == files("alone") and len(list(Path("second/figures").iterdir())) == 18
    assert b"+Own" in files("second")["with-my-font.pdf"]
    assert files("second")["plain.png"] != files("second")["changed.png"]
    assert pictures(outputs[UNTIL_IT_WORKS] + outputs[ADD]) == pictures(outputs[again])
    assert ["<img" in html for html in pictures(outputs[ADD])] == [True] * 9  # And pyplot shows none again.


@needs_two_cores
def test_a_notebook_that_fails_keeps_its_figures():
    add = 'report.add(plots.intervals(table), "kept")'
    done, outputs = run(START, add, "1 / 0")
    assert "ZeroDivisionError" in done.stderr and Path("second/figures/kept.pdf").exists()
    assert ["<img" in html for html in pictures(outputs[add])] == [True]


@needs_two_cores
def test_the_processes_end_with_a_killed_kernel():
    kill = 'open("children", "w").write(" ".join(str(one.pid) for one in psutil.Process().children()))\nos._exit(1)'
    run(START, UNTIL_IT_WORKS, kill)
    children = list(map(int, Path("children").read_text().split()))
    for _ in range(300):
        if not (alive := [pid for pid in children if is_running(pid)]):
            break
        time.sleep(0.1)
    assert children and not alive


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
