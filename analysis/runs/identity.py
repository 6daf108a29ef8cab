"""Which stored run a command means.

A run is named after its model and settings. Finer facts, such as a checksum of every byte of the weights, are kept in
run.json as its evidence: they can tell two runs apart, and they leave the names of earlier runs as they are.
"""

import glob
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from analysis.benchmarks.dataset import Dataset
from analysis.core import public
from analysis.core.files import Cache, digest, slug
from analysis.models.backend import Backend
from analysis.parameters import AskingParameters
from analysis.runs import store
from analysis.runs.pipeline import Asker
from analysis.runs.store import Run

WRITTEN = "written by the model"  # As the evidence on a file, which then says nothing about the model.


def evidence_of(asker: Asker, cache: Cache) -> dict[str, str]:
    """What is known of the model now, beyond its settings."""
    evidence = asker.backend.evidence(cache)
    if asker.backend.has_token_limit:  # `-p max_tokens 16` has the same settings as a default of 16.
        evidence["token_limit"] = "raised as needed" if asker.may_raise_limit else "fixed"
    return evidence


def find_run(data: Dataset, asker: Asker, parameters: AskingParameters, evidence: dict[str, str]) -> Run:
    """The stored run of this model on this data with these settings, or else a new one that is not on disk yet."""
    model, settings = public.name(parameters.model), _settings(data, asker, parameters)
    folder = parameters.store / data.benchmark.name
    about = data.about() | {"model": model, "settings": settings}
    if parameters.prompt:  # To name it by. Only the template's text decides which run this is.
        about["prompt_file"] = Path(parameters.prompt).name
    stems = {_stem(model), _stem(parameters.model)}  # Earlier versions named a run after a model's whole path.
    runs = [Run.open(path.parent) for stem in stems for path in folder.glob(f"{glob.escape(stem)}-*/run.json")]
    # Where several fit, as when a served model's folder is gone from this disk, the latest is meant.
    runs.sort(key=lambda run: (run.settings == settings, run.asked[-1:], run.name), reverse=True)
    for run in runs:
        if run.model == model and _is_same(run, settings, evidence, asker.backend):
            kept = {"settings": run.settings, "evidence": evidence | run.about.get("evidence", {})}
            return Run(run.folder, about | kept)
    name = f"{_stem(model)}-{digest([model, settings])[:8]}"
    if store.exists(folder / name):
        name = f"{_stem(model)}-{digest([model, settings, evidence])[:8]}"
    return Run(folder / name, about | {"evidence": evidence})


def _stem(model: str) -> str:
    return slug(model)[-60:].lstrip("._")


def conflicting(first: Mapping[str, str], second: Mapping[str, str]) -> list[str]:
    """The evidence that both have, and on which they differ."""
    shared = [name for name in first.keys() & second.keys() if WRITTEN not in (first[name], second[name])]
    return sorted(name for name in shared if first[name] != second[name])


def annotations(version: str) -> str:
    """The checksum in a data version. The Hub's commit beside it changes with every edit of the data card."""
    return version.partition("@")[0]


def _is_same(run: Run, settings: dict[str, Any], evidence: dict[str, str], backend: Backend) -> bool:
    held, held_evidence = run.settings, run.about.get("evidence", {})
    if conflicting(held_evidence, evidence) or annotations(held.get("data", "")) != annotations(settings["data"]):
        return False
    agreed = {name: value for name, value in evidence.items() if held_evidence.get(name) == value}
    differing = {name for name in held | settings if held.get(name) != settings.get(name)} - {"data"}
    # Revisions come last, since it may take the Hub to compare two.
    in_order = sorted(differing, key=lambda name: name.endswith("revision"))
    return all(backend.recognises(name, held.get(name), agreed) for name in in_order)


def _settings(data: Dataset, asker: Asker, parameters: AskingParameters) -> dict[str, Any]:
    """All that can change a reply, and nothing else: `limit`, `n_boot` or `concurrency` make no separate run."""
    settings: dict[str, Any] = {
        "data": data.version,
        "seed": parameters.seed if data.benchmark.shuffles else None,
        "rotate": parameters.rotate or None,
        "tag": parameters.tag,
        "repeats": parameters.repeats if parameters.repeats > 1 else None,
        "given_perception": parameters.given_perception or None,
    }
    has_frames = asker.sampling is not None or not asker.backend.needs_video
    if parameters.frame_order != "forward" and has_frames:
        settings["frame_order"] = parameters.frame_order
        if parameters.frame_order == "shuffled":
            settings["seed"] = parameters.seed
    if asker.backend.needs_video:
        settings |= {"frames": 0, "prompt": asker.templates, "max_tokens": asker.max_tokens}
        settings["context"] = "before_options" in data.items or None  # The prompt has it, and the template does not.
    else:  # A baseline looks at no frames, yet keeps what was asked for, so that it can stand in for a model.
        settings |= {"frames": parameters.frames, "fps": parameters.fps}
    if sampling := asker.sampling:
        settings |= {"frames": sampling.frames, "fps": sampling.fps, "frame_size": sampling.size}
        settings["folder_fps"] = data.folder_rates or None
        settings |= {"decoder": sampling.decoder, "allow_mismatch": parameters.allow_mismatch or None}
    settings = {name: value for name, value in (settings | asker.backend.identity).items() if value is not None}
    return store.public_settings(json.loads(json.dumps(settings, default=str)))  # As run.json will give them back.
