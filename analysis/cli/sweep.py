"""A list of models over a list of benchmarks, through papermill, and then their comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

import papermill

from analysis import benchmarks
from analysis.benchmarks.names import is_path
from analysis.benchmarks.tabular import OF_A_TABLE
from analysis.cli.notebooks import notebook_path
from analysis.core import progress
from analysis.core.errors import InputError, brief
from analysis.core.files import slug
from analysis.core.workspace import workspace
from analysis.parameters import CompareParameters
from analysis.results.accepted import EvaluationParameters, foreign_to
from analysis.runs import definitions


def sweep(models: Sequence[str], names: Sequence[str], given: Mapping[str, Any]) -> list[str]:
    """Run each model on each benchmark, and return what failed. One failure does not stop the rest."""
    chosen = {name: definitions.find(name, _for(name, given)) for name in names}
    if single := " and ".join(sorted(given.keys() & {"model", "predictions", "out_dir"})):
        raise InputError(f"A sweep makes several reports, so one {single} cannot serve. Leave out {single}.")
    # A parameter of one benchmark, such as `subset`, does not trouble the others.
    taken = {}
    for name, benchmark in chosen.items():
        taken[name] = {key: value for key, value in _for(name, given).items() if key not in foreign_to(benchmark)}
        EvaluationParameters.checked(benchmark, taken[name])
    failures: list[str] = []
    done: dict[str, list[str]] = {}
    for name, benchmark in chosen.items():
        notebook, parameters = benchmark.name, taken[name]
        if notebook not in benchmarks.all_benchmarks() or not notebook_path(notebook).exists():
            notebook, parameters = "benchmark", parameters | {"benchmark": name}
        for model in models:
            if run := _execute(notebook, parameters | {"model": model}, f"{model} on {benchmark.name}", failures):
                done.setdefault(benchmark.name, []).append(run)
    everything = {"all": [run for runs in done.values() for run in runs]} if len(done) > 1 else {}
    shared = {name: value for name, value in given.items() if name in CompareParameters.model_fields}
    for name, runs in (done | everything).items():
        _execute("compare", shared | {"benchmark": name, "models": runs}, f"compare on {name}", failures)
    return failures


def _for(benchmark: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """OF_A_TABLE is for the tables among the benchmarks."""
    return {name: value for name, value in given.items() if name not in OF_A_TABLE or is_path(benchmark)}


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
