"""An import's place in the store: the names it may take, and what becomes of a run that has its name."""

import glob
import json
import os
import shutil
from itertools import count
from pathlib import Path

import pandas as pd

from analysis.core import progress
from analysis.core.errors import InputError
from analysis.core.files import slug
from analysis.core.options import structure
from analysis.core.records import Reply, key_of
from analysis.core.row import as_reply
from analysis.core.workspace import located
from analysis.kinds.choice import right_answers
from analysis.models import backend_class
from analysis.parameters import ImportParameters
from analysis.runs import store
from analysis.runs.store import Run

# Raise this when the same file is read to other replies, so that an import made before can be made again.
READER = 4
SET_ASIDE = ".replaced"  # A level below where runs are looked for.
_MODEL_FILES = ("config.json", "adapter_config.json")


def check_name(run: Run, is_typed: bool) -> None:
    """Refuse a name under which `evaluate` or `compare` would give the import in place of something else."""
    marks = [located(run.model) / name for name in _MODEL_FILES]
    # A log names the path of its own model. With a slash in it, that is never taken for a stored run's name.
    is_folder = (is_typed or "/" not in run.model) and any(map(os.path.isfile, marks))
    if run.name in ("compare", "audit"):
        taken = f"{run.name} is the name of a report's folder"
    elif backend_class(run.model) or is_folder or _has_run_here(run):
        taken = f"{run.model} names a model, which an import under that name would hide"
    else:
        return
    raise InputError(f"{taken}. Type `-p model` with another name, such as {slug(run.model)}-imported.")


def _has_run_here(run: Run) -> bool:
    if "/" in run.model:  # A Hub id is looked up on the Hub, and `compare` lists all of its runs.
        return False
    namesakes = [Run.open(path.parent) for path in run.folder.parent.glob(f"{glob.escape(slug(run.model))}-*/run.json")]
    return any(other.model == run.model and "imported" not in other.settings for other in namesakes)


def twins(run: Run, replies: list[Reply]) -> list[str]:
    """The other stored runs that hold just these replies."""
    texts = {reply["item_id"]: _texts(reply) for reply in replies if "response" in reply}
    others = [path for path in sorted(run.folder.parent.glob("*/replies.jsonl")) if path.parent != run.folder]
    return [path.parent.name for path in others if texts and store.exists(path.parent) and _holds(path, texts)]


def _texts(reply: Reply) -> list[str | None]:
    return [one.get("response") for one in (reply, *reply.get("repeats", ()))]


def _holds(path: Path, texts: dict[str, list[str | None]]) -> bool:
    """Line by line, since a store is large and the first lines nearly always settle it."""
    seen = set()
    with path.open("rb") as file:
        for line in file:
            try:
                reply = json.loads(line)
                if "response" in reply and not key_of(reply)[1]:
                    if texts[reply["item_id"]] != _texts(reply):
                        return False
                    seen.add(reply["item_id"])
            except (ValueError, LookupError, TypeError, AttributeError):
                return False
    return len(seen) == len(texts)


def save(run: Run, items: pd.DataFrame, replies: list[Reply], parameters: ImportParameters) -> None:
    """Store an import. Another run of its name stops that, or with `replace` is set aside."""
    with store.locked(run.folder):
        if not store.exists(run.folder):
            (run.folder / "items.jsonl").unlink(missing_ok=True)  # Of an import that was interrupted.
        elif names := _differences(held := Run.open(run.folder), run, items):
            if not (parameters.replace or _is_read_anew(held, names, replies, parameters)):
                kind = "" if held.synthetic == run.synthetic else "synthetic " if held.synthetic else "real "
                raise InputError(
                    f"The stored {kind}run {run.name} holds something else (it differs in: {', '.join(names)}), and is "
                    "left as it is. Give the model a new name, or another store with `-p runs_dir FOLDER`; or type "
                    "`-p replace true` to set that run aside."
                )
            progress.say(f"The run that was stored as {run.name} is set aside in {_set_aside(run.folder)}.")
        run.save(items, replies)


def _differences(held: Run, run: Run, items: pd.DataFrame) -> list[str]:
    names = [name for name in held.settings | run.settings if held.settings.get(name) != run.settings.get(name)]
    names = ["replies" if name == "imported" else name for name in names]
    if held.model != run.model:
        names.append("model")
    if len(old_items := held.items()):
        before, now = right_answers(old_items).dropna(), right_answers(items).dropna()
        shared = before.index.intersection(now.index)
        if (before[shared] != now[shared]).any():
            names.append("gold answers")
    return names


def _is_read_anew(held: Run, names: list[str], replies: list[Reply], parameters: ImportParameters) -> bool:
    """Whether `held` is this very import, as an earlier reader understood it. The same command must still work."""
    if "import" not in held.about or held.about["import"]["reader"] >= READER:
        return False
    from_the_log = {"replies", "frames", "fps"} - set(parameters.changed("frames", "fps"))
    before = {item_id: as_reply(reply.get("response")) for (item_id, _), reply in held.replies().items()}
    return (
        set(names) <= from_the_log
        and before.keys() == {reply["item_id"] for reply in replies}
        and all(_is_reading_of(before[reply["item_id"]], reply) for reply in replies if "response" in reply)
    )


def _is_reading_of(before: str, reply: Reply) -> bool:
    """lmms-eval's repeats and likelihoods were once stored as the JSON of their list."""
    is_from_list = isinstance(structure(before), list) and ("repeats" in reply or len(reply["response"]) == 1)
    return is_from_list or before == as_reply(reply["response"])


def _set_aside(folder: Path) -> Path:
    """Copied whole before anything is removed, so that a crash loses nothing. The lock stays where it is."""
    places = (folder.parent / SET_ASIDE / f"{folder.name}-{number}" for number in count(1))
    aside = next(place for place in places if not place.exists())
    shutil.copytree(folder, aside, ignore=shutil.ignore_patterns(".lock"))
    for name in ("run.json", "items.jsonl", "replies.jsonl"):
        (folder / name).unlink(missing_ok=True)
    return aside
