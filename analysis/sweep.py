"""A list of models over a list of benchmarks, through papermill, and then their comparison."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from analysis import benchmarks, progress
from analysis.benchmarks.base import Benchmark
from analysis.errors import InputError
from analysis.files import digest, slug, workspace
from analysis.layout import notebook_path
from analysis.parameters import CompareParameters, Parameters


def sweep(models: Sequence[str], names: Sequence[str], given: Mapping[str, Any]) -> list[str]:
    """Returns what failed. One failure does not stop the rest."""
    chosen = [benchmarks.get(name) for name in names]
    if "model" in given or "predictions" in given:
        raise InputError("A sweep takes its models from --models. Leave out -p model and -p predictions.")
    parameters = Parameters.checked(given)
    root = Path(parameters.out_dir).expanduser() if parameters.out_dir else workspace() / "reports"
    failures = []
    done: dict[str, list[str]] = {}
    for benchmark in chosen:
        # A parameter of one benchmark, such as `subset`, does not trouble the others.
        own = {k: v for k, v in given.items() if k not in Benchmark.SPECIFIC or k in benchmark.parameters}
        for model in models:
            folder = root / benchmark.name / f"{slug(model)}-sweep-{digest([model, own])[:6]}"
            if fault := _execute(benchmark.name, own | {"model": model}, folder):
                failures.append(f"{model} on {benchmark.name}: {fault}")
            else:
                run = json.loads((folder / "provenance.json").read_text(encoding="utf-8"))["run"]
                done.setdefault(benchmark.name, []).append(run)
    everything = {"all": [run for runs in done.values() for run in runs]} if len(done) > 1 else {}
    shared = {name: value for name, value in given.items() if name in CompareParameters.model_fields}
    for name, runs in (done | everything).items():
        if fault := _execute("compare", shared | {"benchmark": name, "models": runs}, root / name / "compare"):
            failures.append(f"compare on {name}: {fault}")
    return failures


def _execute(notebook: str, parameters: Mapping[str, Any], folder: Path) -> str:
    """Run a notebook, and keep the executed copy with its report. Returns the last line of its error, if it failed."""
    import papermill

    progress.say(f"{notebook}: {parameters.get('model') or parameters['benchmark']}")
    folder.mkdir(parents=True, exist_ok=True)
    values = {**parameters, "out_dir": str(folder)}
    try:
        papermill.execute_notebook(notebook_path(notebook), folder / "notebook.ipynb", values, progress_bar=False)
    except papermill.PapermillExecutionError as error:
        return f"{error.ename}: {error.evalue}"
    except RuntimeError as error:  # The kernel died, as when a model does not fit in memory.
        return f"{type(error).__name__}: {error}"
    return ""
