"""How soon the viewer opens, and how large a report's page is."""

import random
import time
from pathlib import Path

import analysis
from tests.speed import result
from tests.support import browser, papermill, read_json_lines, releases
from tests.support.releases import WORDS, save_json_lines


def _wordy(benchmark, model, folder, words, seed=0):
    """Import replies that reason for so many random words before they answer. Such text packs badly."""
    file = releases.predictions("p.jsonl", analysis.load(benchmark, data=folder), skill=0.4 + seed / 80, seed=seed)
    draw = random.Random(seed)
    rows = read_json_lines(file)
    for row in rows:
        row["response"] = f"<think>{' '.join(draw.choices(WORDS, k=words))}</think>{row['response']}"
    save_json_lines(Path(file), rows)
    return analysis.evaluate(benchmark, model, data=folder, predictions=file)


def _megabytes(notebook, **parameters):
    papermill(notebook, n_boot=200, out_dir="out", **parameters).check_returncode()
    return Path("out/report.html").stat().st_size / 1e6


def pages():
    for benchmark in ("exact", "actionlens", "fitaqa", "egoactionbench"):
        items = _wordy(benchmark, "wordy", getattr(releases, benchmark)(benchmark), 500).items
        size = _megabytes(benchmark, model="wordy")
        result(f"MB of a full-size page for {benchmark}", f"{len(items):,} replies of 500 words", size, 8, True)
    models = [_wordy("fitaqa", f"model-{seed}", "fitaqa", 20, seed).model for seed in range(25)]
    size = _megabytes("compare", benchmark="fitaqa", models=",".join(models))
    result("MB of the page for 25 models on FitAQA", "replies of 20 words", size, 10, True)


def viewer():
    folder = releases.actionlens("release", 10)
    file = releases.predictions("p.jsonl", analysis.load("actionlens", data=folder), skill=0.5)
    count = len(analysis.evaluate("actionlens", "m", data=folder, predictions=file).items)
    first = "import analysis\nscored = analysis.evaluate('actionlens', 'm')\nprint('scored', len(scored.items))"
    browser.write_notebook(".", first, "analysis.browse(scored)")
    with browser.chromium() as chromium, browser.jupyterlab(".") as address:
        page = browser.open_notebook(chromium, address)
        browser.run_cell(page, 0)
        page.get_by_text(f"scored {count}").wait_for()
        start = time.perf_counter()
        browser.run_cell(page, 1).locator(".question").wait_for()
        seconds = time.perf_counter() - start
    result(
        "Seconds to open the viewer", f"{count:,} items, from running the cell to the first question", seconds, 2, True
    )
