"""From a run's raw replies to a row for each item: what the reply says, whether that is right, and who read it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.dataset import Dataset
from analysis.core.errors import InputError, some_of
from analysis.core.records import Grade, Item, Replies, Reply, extended, items_of
from analysis.core.row import as_reply
from analysis.kinds.base import PEOPLE
from analysis.kinds.choice import picked_roles
from analysis.parameters import ScoringParameters
from analysis.results.columns import with_composed
from analysis.results.review import NO_ANSWER, WAY_OUT, Review
from analysis.runs.pipeline import rotated
from analysis.runs.store import Run

ABRIDGED = " [… the store has the whole reply …] "
_LONGEST = 1500  # Characters of an abridged reply.
_FROM_REPLY = ("response", "error", "cut_off", "probabilities", "times", "warning", "usage", "made_with", "answered_by")
_FROM_LOG = ("logged_answer", "logged_correct")
_KEPT = {*_FROM_REPLY, *_FROM_LOG, "duration", "reader_quote", "percent_of"}
_ADDED = ("answer", "read_by", "reader_quote", "doubt")


@dataclass(frozen=True)
class Graded:
    """A run's table of items, and the same table as it would be without a reader's or a review's readings."""

    items: pd.DataFrame
    by_rules: pd.DataFrame | None  # None without a reader.
    unreviewed: pd.DataFrame
    provenance: dict[str, Any]
    warnings: list[str]


def grade_run(
    run: Run, replies: Replies, data: Dataset, scoring: ScoringParameters, review: Review, abridged: bool = False
) -> Graded:
    """Read `run`'s replies to `data`'s items, or one repeat of them. `review` has the rows about those.

    With `abridged`, long replies are read whole, and then kept without their middles.
    """
    grader = _Grader(data.benchmark, replies, bool(run.settings.get("rotate")))
    items = _with_verdicts(items_of(data.items), review)
    corrections, warnings = _corrections(review, items, grader)
    rows = [grader.row(item) for item in items]
    by_rules, provenance = None, dict[str, Any]()
    if scoring.reader and any(data.benchmark.kind_of(task).reader_form for task in data.benchmark.max_tokens):
        by_rules = _table(grader.corrected(items, rows, corrections), data, abridged)
        rows, provenance = _with_reader(grader, items, rows, scoring)
    unreviewed = _table(rows, data, abridged)
    reviewed = _table(grader.corrected(items, rows, corrections), data, abridged) if corrections else unreviewed
    return Graded(reviewed, by_rules, unreviewed, provenance, warnings)


def grade_correction(benchmark: Benchmark, item: Item, answer: str) -> Grade:
    """What a reply says if a review reads it as `answer`. An answer that cannot be read itself is an error."""
    text = "" if answer.lower() == NO_ANSWER else as_reply(answer)
    labels = {label.casefold(): label for label in item["labels"]}
    grade = benchmark.grade(
        Item(gold=None) | item | Item(cut_off=False, percent_of=None), labels.get(text.casefold(), text)
    )
    if text and grade["answer"] is None:
        example = (
            f"one of {', '.join(item['labels'])}"
            if labels
            else f"such as {benchmark.kind_of(item['task']).write(item['gold'])[:60]}"
        )
        raise InputError(
            f"{answer!r:.60} is no answer to {item['item_id']}. Write an answer ({example}), or {NO_ANSWER} if the "
            "reply gives none."
        )
    return grade


def _with_verdicts(items: list[Item], review: Review) -> list[Item]:
    verdicts = review.verdicts()
    return (
        [extended(item, **{PEOPLE: verdicts.get(item["item_id"], math.nan)}) for item in items] if verdicts else items
    )


def _corrections(review: Review, items: list[Item], grader: "_Grader") -> tuple[dict[str, Grade], list[str]]:
    """The review's reading of each reply that it corrects, by id; and warnings about those rows."""
    rows = review.rows[review.rows["answer"] != ""]
    if rows.empty:
        return {}, []
    by_id = {item["item_id"]: item for item in items}
    grades = {}
    for number, item_id, answer in rows[["item_id", "answer"]].itertuples():
        try:
            grades[number] = grade_correction(grader.benchmark, by_id[item_id], answer)
        except InputError as error:
            raise InputError(f"{review.name}, row {number}: {error}") from None
    as_read = rows.assign(answer=[str(grade["answer"]) for grade in grades.values()])  # So that b agrees with B.
    if conflicts := replace(review, rows=as_read).conflicts("answer"):
        raise InputError(f"{conflicts} Keep one reading of each reply, {WAY_OUT}.")

    corrections = dict(zip(rows["item_id"], grades.values(), strict=True))
    silent = [name for name in corrections if not grader.replies.get((name, 0), {}).get("response", "").strip()]
    warnings = []
    if silent:
        warnings.append(f"Warning: there is no reply to {some_of(silent, 20)}, so the review's answer is not used.")
    if for_all := list(rows.index[rows["model"] == ""]):
        warnings.append(
            f"Warning: {review.name}, row {some_of(for_all, 20)}: an answer with no model becomes the reading of every "
            "model's reply. It does not change the gold answer."
        )
    return {name: grade for name, grade in corrections.items() if name not in silent}, warnings


def _with_reader(
    grader: "_Grader", items: list[Item], rows: list[Grade], scoring: ScoringParameters
) -> tuple[list[Grade], dict[str, Any]]:
    """The rows with the reader's readings, and its provenance."""
    from analysis.judges.reader import read_replies

    unread = [pair for item, row in zip(items, rows, strict=True) for pair in grader.unread(item, row)]
    kind_of = grader.benchmark.kind_of
    found = read_replies([(shown, reply["response"], kind_of(shown["task"])) for shown, reply in unread], scoring)
    read = set()
    for (shown, reply), reading, has_failed in zip(unread, found.readings, found.failed, strict=True):
        if reading:
            reply |= {"reading": reading.text, "reader_quote": reading.quote}  # In memory only.
        elif has_failed:  # Like a reply that never came: it is counted as failed, and the next run asks again.
            reply |= {"error": "the reader's request failed"}
        if reading or has_failed:
            read.add(shown["item_id"])
    again = [grader.row(item) if item["item_id"] in read else row for item, row in zip(items, rows, strict=True)]
    return again, found.provenance


@dataclass(frozen=True)
class _Grader:
    benchmark: Benchmark
    replies: Replies
    rotate: bool

    def corrected(self, items: list[Item], rows: list[Grade], corrections: dict[str, Grade]) -> list[Grade]:
        """The rows, with each correction that gives another answer in the place of the reading."""
        mended = []
        for item, row in zip(items, rows, strict=True):
            correction = corrections.get(item["item_id"])
            mended.append(self.row(item, correction) if correction and correction["answer"] != row["answer"] else row)
        return mended

    def row(self, item: Item, correction: Grade | None = None) -> Grade:
        """An item with its reply, and what that is found to say."""
        reply = self.replies.get((item["item_id"], 0), {})
        item = extended(item, **{name: value for name, value in reply.items() if name in _KEPT and name not in item})
        grade = correction or self._grade(item, reply)
        row = {**item, **grade}
        row["status"] = "answered" if correction and row["answer"] is not None else _status(reply, row["answer"])
        if correction:
            row["read_by"] = "review"
        elif row["status"] == "answered":
            row["read_by"] = "reader" if "reading" in reply else "rules"
        row["doubt"] = self._doubt(item, row)
        return row | self._rotations(item, grade) if self.rotate else row

    def _grade(self, item: Item, reply: Reply) -> Grade:
        text = "" if reply.get("in_reasoning") else reply.get("reading") or reply.get("response") or ""
        return self.benchmark.grade(Item(gold=None) | item | {"cut_off": bool(reply.get("cut_off"))}, text)

    def _doubt(self, item: Item, row: Grade) -> str | None:
        """Why the score may be below what the model could do. A reply that was cut off after its answer leaves none."""
        if row["status"] in ("error", "missing"):
            return "failed"
        is_read = row["status"] == "answered"
        if is_read and row["read_by"] == "review":
            return None
        if row.get("cut_off") and not (is_read and self.benchmark.has_answered(item, row["response"])):
            return "cut_off"
        return None if is_read else "unread"

    def _rotations(self, item: Item, first: Grade) -> Grade:
        held = [self.replies.get((item["item_id"], turn), {}) for turn in range(len(item["labels"]))]
        turns = [first, *(self._grade(rotated(item, turn), reply) for turn, reply in enumerate(held[1:], 1))]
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
            is_readable = self.benchmark.kind_of(item["task"]).reader_form and not reply.get("cut_off")
            if is_readable and _status(reply, answer) == "unparsed":
                yield rotated(item, turn), reply


def _status(reply: Reply, answer: Any) -> str:
    if "error" in reply or "response" not in reply:
        return "error" if reply else "missing"
    if not reply["response"].strip():
        return "empty"
    return "unparsed" if answer is None else "answered"


def _table(rows: list[Grade], data: Dataset, abridged: bool) -> pd.DataFrame:
    rows = list(map(_abridged, rows)) if abridged else rows
    items = with_composed(pd.DataFrame(rows), ["cluster", *data.benchmark.facets, *data.benchmark.columns])
    absent = [name for name in (*data.items, *_FROM_REPLY, *_FROM_LOG, *_ADDED) if name not in items]
    items = data.benchmark.described(items.assign(**dict.fromkeys(absent)).astype({"duration": float}))
    return items.assign(picked_role=picked_roles(items)) if "option_roles" in items else items


def _abridged(row: Grade) -> Grade:
    if len(text := row.get("response", "")) <= _LONGEST:
        return row
    half = (_LONGEST - len(ABRIDGED)) // 2
    return row | {"response": text[:half] + ABRIDGED + text[-half:]}
