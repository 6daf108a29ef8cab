"""`compare` and `paper` on 25 stored runs of FitAQA's full size, each as a whole process."""

import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import yaml

import analysis
from tests.speed import IMPORTS, in_turns, result
from tests.support import ROOT, releases

MODELS = [f"model-{number}" for number in range(25)]
# The kernel's own cost. It ends in its last cell, since papermill does not wait for the kernel's process.
_USAGE = """import resource
usage = resource.getrusage(resource.RUSAGE_SELF)
open("usage", "w").write(f"{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 2**20}")"""


def _cost(cells, **parameters):
    """Seconds on the clock, the kernel's seconds of CPU, and its peak memory in GB."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=[*cells, nbformat.v4.new_code_cell(_USAGE)], metadata=kernel), "in.ipynb"
    )
    Path("given.yml").write_text(yaml.safe_dump(parameters))
    start = time.perf_counter()
    command = [sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", "-f", "given.yml"]
    subprocess.run(command, capture_output=True, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    return time.perf_counter() - start, *map(float, Path("usage").read_text().split())


def measure():
    study = {"benchmarks": ["fitaqa"], "models": MODELS, "reference": MODELS[-1], "venue": "cvpr"}
    cells = {name: nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4).cells for name in ("paper", "compare")}
    costs = in_turns(
        imports=lambda: _cost([nbformat.v4.new_code_cell(IMPORTS)]),
        paper=lambda: _cost(cells["paper"], **study),
        compare=lambda: _cost(cells["compare"], benchmark="fitaqa"),
    )
    bare = costs.pop("imports")
    for name, (seconds, cpu, peak) in costs.items():
        detail = f"{seconds:.0f} s against {bare[0]:.1f} s; the kernel's CPU {cpu:.0f} s against {bare[1]:.1f} s"
        result(f"{name} on 25 full-size FitAQA runs", detail, seconds / bare[0], 10, True)
        result("Its peak memory in GB", "the kernel", peak, 2, True)


def studies():
    folder = releases.fitaqa("release")
    data = analysis.load("fitaqa", data=folder)
    for number, name in enumerate(MODELS):
        file = releases.predictions("replies.jsonl", data, 0.3 + number / 60, number)
        analysis.evaluate("fitaqa", name, data=folder, predictions=file)
    measure()
