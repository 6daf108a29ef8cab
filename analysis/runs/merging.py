"""Joining another store into this one, as when two machines each ran a part of a model's run."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from analysis.core.errors import InputError
from analysis.core.files import digest
from analysis.core.records import Replies, items_of
from analysis.runs import identity, store
from analysis.runs.settings import answered_by
from analysis.runs.store import Run

_AS_ASKED = ("task", "question", "labels", "options", "gold", "start", "end")


@dataclass
class Merged:
    """What a merge did, a line a run, and what it left as it was because the two stores disagree."""

    done: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)


def merge(other: Path, runs_dir: Path) -> Merged:
    """Add what `other` holds to `runs_dir`. `other` is only read, and no reply in `runs_dir` is replaced."""
    if (other / "runs").is_dir():  # A workspace, rather than its store.
        other = other / "runs"
    paths = sorted(other.glob("*/*/run.json"))
    if not paths:
        raise InputError(f"{other} holds no stored run. Give the folder that has <benchmark>/<run>/run.json in it.")
    if other.resolve() == runs_dir.resolve():
        raise InputError(f"{other} is this store itself. Give the folder that was copied from the other machine.")
    merged = Merged()
    for theirs in [Run.open(path.parent) for path in paths]:
        ours = _place_for(theirs, runs_dir / theirs.folder.parent.name, merged)
        with store.locked(ours.folder):
            _join(ours, theirs, merged)
    return merged


def _place_for(theirs: Run, folder: Path, merged: Merged) -> Run:
    """Our run of the same model and settings, or else a new one."""
    held = sorted(store.stored(folder.parent, folder.name), key=lambda run: run.name != theirs.name)
    if same := next((run for run in held if _is_same_run(run, theirs)), None):
        return Run(same.folder, same.about | _evidence(theirs, same))
    name = theirs.name
    if store.exists(folder / name):
        name += "-" + digest([theirs.about, answered_by(theirs)])[:6]
        merged.conflicts.append(
            f"{folder.name}/{theirs.name}: the two runs of this name differ in their settings, weights, code or "
            f"answering model. The other one is now {name}."
        )
    return Run(folder / name, theirs.about)


def _evidence(*runs: Run) -> dict[str, dict[str, str]]:
    joined = {name: value for run in runs for name, value in run.about.get("evidence", {}).items()}
    return {"evidence": joined} if joined else {}


def _is_same_run(ours: Run, theirs: Run) -> bool:
    first, second = (
        run.settings | {"data": identity.annotations(run.settings.get("data", ""))} for run in (ours, theirs)
    )
    if (ours.model, first) != (theirs.model, second):
        return False
    if identity.conflicting(ours.about.get("evidence", {}), theirs.about.get("evidence", {})):
        return False
    return len({*answered_by(ours), *answered_by(theirs)}) <= 1


def _join(ours: Run, theirs: Run, merged: Merged) -> None:
    label = f"{ours.folder.parent.name}/{ours.name}"
    held = {item["item_id"]: item for item in items_of(ours.items())}
    items = items_of(theirs.items())
    differing = {
        item["item_id"]
        for item in items
        if item["item_id"] in held and any(item.get(name) != held[item["item_id"]].get(name) for name in _AS_ASKED)
    }
    merged.conflicts += [f"{label}: the question {item_id} differs. Ours is kept." for item_id in sorted(differing)]
    new = _new_replies(ours.replies(), theirs.replies(), differing, label, merged)
    added = [item for item in items if item["item_id"] not in held]
    if added:
        ours.save(pd.DataFrame(added, dtype=object))
    with ours.appending() as append:
        for reply in new.values():
            append(reply)
    answered = sum("response" in reply for reply in new.values())
    merged.done.append(f"{label}: {answered:,} replies added")


def _new_replies(ours: Replies, theirs: Replies, differing: set[str], label: str, merged: Merged) -> Replies:
    """Those that fill a gap: a question that we never asked, or one that failed here and not there."""
    new = {}
    for key, reply in theirs.items():
        held = ours.get(key)
        if key[0] in differing:
            continue
        if held is None or ("response" in reply and "response" not in held):
            new[key] = reply
        elif "response" in reply and reply["response"] != held["response"]:
            merged.conflicts.append(
                f"{label}: the replies to {key[0]} differ, {held['response'][:40]!r} here and "
                f"{reply['response'][:40]!r} there. Ours is kept."
            )
    return new
