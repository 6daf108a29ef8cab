"""The stored run that a study's entry means, where it names no model that could be run."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from analysis.core.errors import InputError, suggest
from analysis.core.parameters import AskingParameters, ModelParameters
from analysis.core.workspace import located
from analysis.results.parameters import defaults
from analysis.runs import settings, store
from analysis.runs.store import Run


def is_model(name: str) -> bool:
    """Whether a name is that of a model, and so not that of replies which exist already."""
    return name.startswith(("baseline:", "openai:", "python:")) or "/" in name or os.path.isdir(located(name))  # noqa: PTH112


def find(folder: Path, benchmark: str, name: str, stated: Mapping[str, Any], changed: Mapping[str, Any]) -> Run | None:
    """The run of that name with the `stated` settings, or its model's run that differs from it only by `changed`.

    None where the benchmark has no run of that name.
    """
    runs = store.stored(folder, benchmark)
    if not (namesakes := [run for run in runs if name in (run.name, run.model)]):
        return None
    fitting = [run for run in namesakes if _has(run, stated)]
    if not fitting:
        raise InputError(
            f"The stored run {name} of {benchmark} does not have {_in_words(stated)}, and its replies cannot be "
            "changed. Leave that out, or name a model to run."
        )
    run = _only([run for run in fitting if run.name == name] or fitting, name)
    if _has(run, changed):
        return run
    others = [one for one in runs if one.model == run.model and _has(one, changed)]
    others = [one for one in others if set(settings.differing(run, one)) <= changed.keys()]
    if not others:
        raise InputError(
            f"The reference is the stored run {run.name}, which cannot be asked again, and {benchmark} has no run of "
            f"it that differs only by {_in_words(changed)}. Name its model instead, or import such a run."
        )
    return _only(others, name)


def unknown(name: str, folder: Path, benchmarks: Sequence[str]) -> InputError:
    """The error for a name that means nothing on any of the benchmarks."""
    runs = [run for benchmark in benchmarks for run in store.stored(folder, benchmark)]
    advice = suggest(name, {word for run in runs for word in (run.name, run.model)})
    return InputError(f"{name} is no model, and no run of {', '.join(benchmarks)} in {folder}. {advice}")


def _has(run: Run, wanted: Mapping[str, Any]) -> bool:
    usual = defaults(ModelParameters, AskingParameters)
    return all(
        run.settings.get(name, usual.get(name)) == value for name, value in store.public_settings(dict(wanted)).items()
    )


def _only(runs: list[Run], name: str) -> Run:
    if len(runs) > 1:
        raise InputError(f"{name} could be the stored run {' or '.join(run.name for run in runs)}. Name one of them.")
    return runs[0]


def _in_words(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in store.public_settings(dict(values)).items())
