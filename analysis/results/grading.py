"""From a run's raw replies to a row for each item: what the reply says, whether that is right, and who read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.dataset import Dataset
from analysis.core.parameters import ScoringParameters
from analysis.core.records import Grade, Item, Replies, Reply, extended, items_of
from analysis.runs.asking import rotated
from analysis.runs.store import Run

ABRIDGED = " [… the store has the whole reply …] "
_FROM_REPLY = ("response", "error", "cut_off", "probabilities", "times", "warning", "usage", "made_with", "answered_by")
_FROM_LOG = ("logged_answer", "logged_correct")
_ADDED = ("answer", "read_by", "reader_quote", "doubt")


@dataclass(frozen=True)
class Graded:
    """`by_rules` is the same table without the reader's readings, if there was a reader."""

    items: pd.DataFrame
    by_rules: pd.DataFrame | None
    provenance: dict[str, Any]


def grade_run(run: Run, data: Dataset, scoring: ScoringParameters, room: int | None = None) -> Graded:
    """Read the replies that `run` holds for `data`'s items.

    Replies that together have more characters than `room` are read whole, and then kept without their middles.
    """
    grader = _Grader(data.benchmark, run.replies(), bool(run.settings.get("rotate")), scoring.missing)
    items = items_of(data.items)
    rows = [grader.row(item) for item in items]
    if not scoring.reader or not data.benchmark.has_options:
        return Graded(_table(rows, data, room), None, {})
    from analysis.judges.reader import read_replies

    unread = [pair for item, row in zip(items, rows, strict=True) for pair in grader.unread(item, row)]
    found = read_replies([(shown, reply["response"]) for shown, reply in unread], scoring)
    read = set()
    for (shown, reply), reading in zip(unread, found.readings, strict=True):
        if reading:
            reply |= {"reading": reading.text, "reader_quote": reading.quote}  # In memory only.
            read.add(shown["item_id"])
    again = [grader.row(item) if item["item_id"] in read else row for item, row in zip(items, rows, strict=True)]
    return Graded(_table(again, data, room), _table(rows, data, room), found.provenance)


@dataclass(frozen=True)
class _Grader:
    benchmark: Benchmark
    replies: Replies
    rotate: bool
    missing: str

    def row(self, item: Item) -> Grade:
        """An item with its reply, and what that is found to say."""
        reply = self.replies.get((item["item_id"], 0), {})
        names = (*_FROM_REPLY, *_FROM_LOG, "duration", "reader_quote")
        held: Grade = dict(reply)
        item = extended(item, **{name: held[name] for name in names if name in held and name not in item})
        row = {**item, **self._grade(item, reply)}
        row["status"] = _status(reply, row["answer"])
        if row["status"] == "answered":
            row["read_by"] = "reader" if "reading" in reply else "rules"
        row["doubt"] = self._doubt(item, row)
        if "repeats" in reply:
            counted = [one for one in reply["repeats"] if "response" in one or self.missing == "wrong"]
            row["score"] = float(np.mean([row["score"], *(self._grade(item, one)["score"] for one in counted)]))
        return row | self._rotations(item) if self.rotate else row

    def _grade(self, item: Item, reply: Reply) -> Grade:
        text = "" if reply.get("in_reasoning") else reply.get("reading") or reply.get("response") or ""
        return self.benchmark.grade(Item(gold=None) | item | {"cut_off": bool(reply.get("cut_off"))}, text)

    def _doubt(self, item: Item, row: Grade) -> str | None:
        """Why the score may be below what the model could do. A reply that was cut off after its answer leaves none."""
        if row["status"] in ("error", "missing"):
            return "failed"
        is_read = row["status"] == "answered"
        if row.get("cut_off") and not (is_read and self.benchmark.has_answered(item, row["response"])):
            return "cut_off"
        return None if is_read else "unread"

    def _rotations(self, item: Item) -> Grade:
        held = [self.replies.get((item["item_id"], turn), {}) for turn in range(len(item["labels"]))]
        turns = [self._grade(rotated(item, turn), reply) for turn, reply in enumerate(held)]
        right = [turn["score"] for turn in turns]
        return {
            "circular": min(right),
            "rotations": sum(right) / len(right),
            "failed_rotations": sum("response" not in reply for reply in held),
            "rotated_answers": [turn["answer"] for turn in turns],
        }

    def unread(self, item: Item, row: Grade) -> Iterator[tuple[Item, Reply]]:
        """The finished replies to an item in which the rules found no answer, each with the item as it was shown."""
        for turn, answer in enumerate(row.get("rotated_answers", [row["answer"]])):
            reply = self.replies.get((item["item_id"], turn), {})
            if _status(reply, answer) == "unparsed" and not reply.get("cut_off"):
                yield rotated(item, turn), reply


def _status(reply: Reply, answer: Any) -> str:
    if "response" not in reply:
        return "error" if reply else "missing"
    if not reply["response"].strip():
        return "empty"
    return "unparsed" if answer is None else "answered"


def _table(rows: list[Grade], data: Dataset, room: int | None) -> pd.DataFrame:
    if room is not None and sum(len(row.get("response", "")) for row in rows) > room:
        rows = [_abridged(row, max(room // len(rows), 2 * len(ABRIDGED))) for row in rows]
    items = pd.DataFrame(rows)
    absent = [name for name in (*data.items, *_FROM_REPLY, *_FROM_LOG, *_ADDED) if name not in items]
    return data.benchmark.described(items.assign(**dict.fromkeys(absent)).astype({"duration": float}))


def _abridged(row: Grade, most: int) -> Grade:
    if len(text := row.get("response", "")) <= most:
        return row
    half = (most - len(ABRIDGED)) // 2
    return row | {"response": text[:half] + ABRIDGED + text[-half:]}
