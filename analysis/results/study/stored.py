"""The stored run that a study's entry means, where it names no model that can be run here.

runs/<benchmark>/studies.json has the run that each job gave, so that a study is rebuilt from its file and runs/ alone.
"""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from analysis.benchmarks.names import name_of
from analysis.core.errors import InputError, suggest
from analysis.core.files import digest, write_text
from analysis.core.workspace import located
from analysis.models import backend_class
from analysis.parameters import AskingParameters, Group, ModelParameters, ScoringParameters
from analysis.results.accepted import defaults
from analysis.results.evaluation import stored_data
from analysis.results.scored import Scored
from analysis.results.scoring import score
from analysis.runs import settings, store
from analysis.runs.store import Run

_RECORD = "studies.json"


def is_model(name: str) -> bool:
    """Whether a name is that of a model, and so not that of replies which exist already."""
    return bool(backend_class(name)) or "/" in name or os.path.isdir(located(name))  # noqa: PTH112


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
            f"The stored run {run.name} cannot be asked again, and {benchmark} has no run of "
            f"it that differs only by {_in_words(changed)}. Name its model instead, or import such a run."
        )
    return _only(others, name)


def unknown(name: str, folder: Path, benchmarks: Sequence[str]) -> InputError:
    """The error for a name that means nothing on any of the benchmarks."""
    runs = [run for benchmark in benchmarks for run in store.stored(folder, benchmark)]
    advice = suggest(name, {word for run in runs for word in (run.name, run.model)})
    return InputError(f"{name} is no model, and no run of {', '.join(benchmarks)} in {folder}. {advice}")


def record(parameters: Mapping[str, Any], scored: Scored) -> None:
    """Keep which run a job with these parameters gave, and on which of its items."""
    path = scored.run.folder.parent / _RECORD
    item_ids = sorted(scored.reviewed.before["item_id"]) if scored.selection else None
    entry = {"run": scored.run.name, "selection": scored.selection, "item_ids": item_ids}
    if recorded(scored.benchmark.name, parameters) != entry:
        with suppress(OSError), FileLock(path.with_name(".studies.lock")):  # The store may be read-only.
            write_text(path, json.dumps(_entries(path) | {_key(parameters): entry}))


def recorded(benchmark: str, parameters: Mapping[str, Any]) -> dict[str, Any] | None:
    """What `record` kept of a job."""
    return _entries(Group.taken_from(parameters).store / name_of(benchmark) / _RECORD).get(_key(parameters))


def reopened(benchmark: str, parameters: Mapping[str, Any]) -> Scored | None:
    """The run that a job gave before, scored as the job says. None if there is none."""
    scoring, entry = ScoringParameters.taken_from(parameters), recorded(benchmark, parameters)
    if not entry or not (run := store.named(scoring.store, name_of(benchmark), entry["run"])):
        return None
    data = stored_data(run, scoring)
    if entry["item_ids"]:
        data = replace(data, items=data.where(item_id=entry["item_ids"]).items.reset_index(drop=True))
    return score(run, replace(data, selection=entry["selection"]), scoring)


def _entries(path: Path) -> dict[str, dict[str, Any]]:
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _key(parameters: Mapping[str, Any]) -> str:
    """Of what decides a job's replies and items. The seed does that too."""
    of_scoring = ScoringParameters.model_fields.keys() - {"seed"}
    return digest({name: str(value) for name, value in parameters.items() if name not in of_scoring})[:16]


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
