"""A list of models over a list of benchmarks, through papermill, and then their comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

import papermill

from analysis import benchmarks
from analysis.cli.layout import notebook_path
from analysis.core import progress
from analysis.core.errors import InputError, brief
from analysis.core.files import slug
from analysis.core.workspace import workspace
from analysis.results.parameters import CompareParameters, EvaluationParameters, foreign_to


def sweep(models: Sequence[str], names: Sequence[str], given: Mapping[str, Any]) -> list[str]:
    """Returns what failed. One failure does not stop the rest."""
    chosen = [benchmarks.get(name) for name in names]
    if single := " and ".join(sorted(given.keys() & {"model", "predictions", "out_dir"})):
        raise InputError(f"A sweep makes several reports, so one {single} cannot serve. Leave out {single}.")
    # A parameter of one benchmark, such as `subset`, does not trouble the others.
    taken = {one.name: {name: given[name] for name in given if name not in foreign_to(one)} for one in chosen}
    for benchmark in chosen:
        EvaluationParameters.checked(benchmark, taken[benchmark.name])
    failures: list[str] = []
    done: dict[str, list[str]] = {}
    for benchmark in chosen:
        for model in models:
            parameters = taken[benchmark.name] | {"model": model}
            if run := _execute(benchmark.name, parameters, f"{model} on {benchmark.name}", failures):
                done.setdefault(benchmark.name, []).append(run)
    everything = {"all": [run for runs in done.values() for run in runs]} if len(done) > 1 else {}
    shared = {name: value for name, value in given.items() if name in CompareParameters.model_fields}
    for name, runs in (done | everything).items():
        _execute("compare", shared | {"benchmark": name, "models": runs}, f"compare on {name}", failures)
    return failures


def _execute(notebook: str, parameters: dict[str, Any], what: str, failures: list[str]) -> str | None:
    """Run a notebook, and return the name of the stored run that it reported on, if any."""
    progress.say(f"Running {what}")
    executed = workspace() / "reports" / "sweep" / f"{slug(what)}.ipynb"
    executed.parent.mkdir(parents=True, exist_ok=True)
    try:
        cells = papermill.execute_notebook(notebook_path(notebook), executed, parameters, progress_bar=False).cells
    except papermill.PapermillExecutionError as error:
        failures.append(f"{what}: {error.ename}: {error.evalue}")
    except RuntimeError as error:  # The kernel died, as when a model does not fit in memory.
        failures.append(f"{what}: {brief(error)}")
    else:
        runs = (output.get("metadata", {}).get("run") for cell in cells for output in cell.get("outputs", ()))
        return next(filter(None, runs), None)
    return None
