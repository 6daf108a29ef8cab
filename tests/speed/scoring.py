import subprocess
import sys
from functools import partial
from itertools import count

import nbformat
import numpy as np
import pandas as pd
from scipy import stats

import analysis
from tests.speed import IMPORTS, alone, in_turns, result, seconds
from tests.support import SHARED, epic, papermill, releases


def twenty_models():
    """6,701 items on 1,500 clips, each clip in one of 50 groups."""
    rng = np.random.default_rng(0)
    cluster = rng.integers(1500, size=6701)
    items = pd.DataFrame({"cluster": cluster, "kind": cluster % 50})
    return {f"model {n}": items.assign(score=1.0 * (rng.random(6701) < 0.4 + n / 50)) for n in range(20)}


def with_scipy(models):
    for units in models.values():
        for rows in (units, *(rows for _, rows in units.groupby("kind"))):
            sums = rows.groupby("cluster")["score"].agg(["sum", "size"]).to_numpy().T
            stats.bootstrap(
                tuple(sums),
                lambda right, size, axis: right.sum(axis) / size.sum(axis),
                paired=True,
                n_resamples=10_000,
                method="percentile",
                rng=0,
            )


def bootstrap():
    setup = """
from analysis.kinds.choice import ACCURACY
from analysis.stats.paired import scores_and_pairs
from tests.speed.scoring import twenty_models, with_scipy
models = twenty_models()"""
    work = "for by in ((), ['kind']): scores_and_pairs(models, [ACCURACY], by, 0, 10_000, {})"
    ours, peak = min(alone(setup, work.format("[]")) for _ in range(3))
    with_pairs, theirs = alone(setup, work.format("None")), alone(setup, "with_scipy(models)")[0]
    detail = f"ours {ours:.2f} s, scipy {theirs:.1f} s; {with_pairs[0]:.1f} s with all 9,690 paired differences too"
    result("Intervals for 20 models and 50 groups", detail, theirs / ours, 1)
    result("Their peak memory in GB", f"{with_pairs[1] / 1024:.2f} with the differences", peak / 1024, 2, True)


def notebook():
    cell = nbformat.v4.new_code_cell(IMPORTS)
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), "imports.ipynb")
    command = [sys.executable, "-m", "papermill", "imports.ipynb", "out.ipynb"]
    measures, turn = (
        {"imports": lambda: seconds(lambda: subprocess.run(command, capture_output=True, check=True))},
        count(),
    )

    def run(name, folder, file):
        return seconds(
            lambda: papermill(name, model=f"m{next(turn)}", data=folder, predictions=file).check_returncode()
        )

    for name, size in {"actionlens": (), "exact": (), "fitaqa": (), "egoactionbench": (1407, 41132)}.items():
        folder = getattr(releases, name)(name, *size)
        file = releases.predictions(f"{name}.jsonl", analysis.load(name, data=folder), skill=0.5)
        measures[name] = partial(run, name, folder, file)
    costs = in_turns(**measures)
    bare = costs.pop("imports")
    for name, ours in costs.items():
        detail = f"ours {ours:.1f} s, imports only {bare:.1f} s"
        result(f"The {name} notebook at full size", detail, ours / bare, 3, True)


def _scored(benchmark, folder):
    file = releases.predictions(f"{folder}.jsonl", analysis.load(benchmark, data=folder), skill=0.5)
    return alone(
        "import analysis.results.evaluation",
        f"analysis.evaluate('{benchmark}', data='{folder}', predictions='{file}').metrics()",
    )


def captions():
    usual, large = (_scored("egoactionbench", releases.egoactionbench(f"x{n}", 1407 * n, 41132 * n)) for n in (1, 10))
    result("Seconds for 1,407 episodes", "import, judge, and every row of metrics.csv", usual[0], 60, True)
    result("Their peak memory in GB", "one process", usual[1] / 1024, 2, True)
    result("Ten times the episodes", f"{large[0]:.0f} s, {large[1] / 1024:.1f} GB", large[0] / usual[0], 12, True)


def imports():
    sizes = [_scored("actionlens", releases.actionlens(f"x{n}", n)) for n in (1, 5, 10)]
    detail = "; ".join(
        f"{6701 * n:,} items: {s:.1f} s, {mb:.0f} MB" for n, (s, mb) in zip((1, 5, 10), sizes, strict=True)
    )
    result("Importing and scoring ten times the items", detail, sizes[2][0] / sizes[0][0], 12, True)


def judge():
    path = SHARED / "data/epic-kitchens/EPIC_100_validation.csv"
    if not path.exists():
        print(f"No judge measure: {path} is absent.")
        return
    for table in (epic.strategies(path), epic.agreement(path), epic.pair_agreement(SHARED / "data/caption-pairs.csv")):
        print(table.round(2).to_string())
