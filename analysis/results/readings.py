"""Which reply a corrected reading is about. It means nothing for any other reply.

The viewer writes the reply's checksum beside a reading. For a row that was typed without one, the store is the witness.
"""

import glob
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from analysis.core import jsonfiles
from analysis.core.column_names import composed
from analysis.core.files import digest, write_text
from analysis.core.records import key_of
from analysis.results import repeats
from analysis.results.review_file import CHECKSUM
from analysis.runs import store
from analysis.runs.importing.save_import import SET_ASIDE
from analysis.runs.store import Run


def checksum(reply: str) -> str:
    """A short name for a reply's text. The letter keeps a spreadsheet from taking it for a number."""
    return f"r{digest(reply)[:10]}"


def checksums(run: Run) -> dict[str, str]:
    """By item id, the checksum of the reply that is shown and reviewed, as the store has it now."""
    shown = repeats.samples(Run(run.folder, run.about), "wrong")[0]
    return {
        item_id: checksum(one["response"]) for (item_id, turn), one in shown.items() if "response" in one and not turn
    }


def of_other_replies(rows: pd.DataFrame, path: Path, run: Run, now: dict[str, str]) -> dict[int, str]:
    """Of these readings in the review file `path`, those that do not hold for `run`: why not, by row number.

    `now` is the run's `checksums`.
    """
    rows = rows[rows["item_id"].isin(list(now))]
    typed = rows[rows[CHECKSUM] == ""]
    meant = rows[CHECKSUM].to_dict() | (_as_typed(typed, path, run, now) if len(typed) else {})
    reasons = {
        number: "it is a reading of another reply, or of one that was since replaced"
        for number, item_id in rows["item_id"].items()
        if meant[number] not in ("", now[item_id])
    }
    if len(of_model := typed[~typed["model"].isin(["", composed(run.name)])]):
        stored = store.stored(run.folder.parents[1], run.folder.parent.name)
        others = [checksums(one) for one in stored if (one.model, one.synthetic) == (run.model, run.synthetic)]
        for number, item_id in of_model["item_id"].items():
            if any(other.get(item_id, now[item_id]) != now[item_id] for other in others):
                reasons[number] = f"{run.model} has several runs, whose replies differ, and the row names none of them"
    return {int(str(number)): reason for number, reason in reasons.items()}


def _as_typed(rows: pd.DataFrame, path: Path, run: Run, now: dict[str, str]) -> dict[int, str]:
    """For each row about a reply that was replaced, the checksum of the one that stood when the file was saved.

    The next saving would blur that, so the run keeps what was found at first sight.
    """
    record, saved = run.folder / "readings.json", path.stat().st_mtime
    known = jsonfiles.parse(jsonfiles.read_text(record), record) if record.exists() else {}
    earlier: dict[str, list[tuple[float, str]]] = {}
    for until, item_id, reply in sorted(_replies_ever(run), key=lambda held: held[0]):
        earlier.setdefault(item_id, []).append((until, checksum(reply)))
    meant, found = {}, dict(known)
    for number, item_id, answer in rows[["item_id", "answer"]].itertuples():
        held = earlier.get(item_id, [])
        if any(one != now[item_id] for _, one in held):
            stood = next((one for until, one in held if saved < until), now[item_id])
            meant[number] = found.setdefault(f"{item_id} {answer}", stood)
    if found != known:
        with suppress(OSError):  # A store may be read-only.
            write_text(record, json.dumps(found, indent=2) + "\n")
    return meant


def _replies_ever(run: Run) -> Iterator[tuple[float, str, str]]:
    """Every reply that was stored under a run's name, with the latest time at which another can have replaced it."""
    aside = run.folder.parent / SET_ASIDE
    held = [(run.folder, (run.folder / "replies.jsonl").stat().st_mtime)]
    for path in aside.glob(f"{glob.escape(run.name)}-*/run.json"):
        if path.parent.name.rpartition("-")[0] == run.name:
            # A folder that is set aside keeps its own mtime, and a copy of the workspace keeps no ctime.
            held.append((path.parent, min(path.parent.stat().st_ctime, aside.stat().st_mtime)))
    for folder, until in held:
        for reply in Run(folder, {}).history():
            if "response" in reply and not key_of(reply)[1]:
                yield until, reply["item_id"], reply["response"]
