"""An item on show: one record for `show`, the page's list, the viewer and the figures of examples."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, cast

import pandas as pd

from analysis.benchmarks.base import Benchmark
from analysis.core.records import Grade, Item, items_of, right_labels
from analysis.kinds.base import Span
from analysis.kinds.intervals import PAST_THE_END

LONGEST_REPLY = 1000  # Characters, on the page and in `show`.
_READERS = {"reader": ", by the reader", "review": ", by the review"}
_UNREAD = {
    "unparsed": "no answer was found in the reply",
    "empty": "the reply is empty",
    "error": "the request failed",
    "missing": "there is no reply",
}


@dataclass(frozen=True)
class Answer:
    """A right answer or a model's, in a few words and on a timeline."""

    text: str = ""
    spans: list[Span] = field(default_factory=list)


@dataclass(frozen=True)
class Option:
    """One of a question's options."""

    label: str
    text: str
    is_gold: bool


@dataclass(frozen=True)
class ReplyRecord:
    """What one model said to an item, and what became of it."""

    model: str
    verdict: str  # "right", "wrong" or "unscored".
    score: float | None  # Only a score between 0 and 1, which the verdict does not tell.
    answer: Answer
    reading: str  # As in "read as B “a squat”, by the reader", or why nothing was read.
    remarks: list[str]
    text: str

    @property
    def outcome(self) -> str:
        """As in "wrong, score 0.31"."""
        return self.verdict if self.score is None else f"{self.verdict}, score {self.score:.2f}"

    @property
    def short_text(self) -> str:
        """The middle of a long reply gives way, since the answer is at one end."""
        half = LONGEST_REPLY // 2
        return self.text if len(self.text) <= LONGEST_REPLY else f"{self.text[:half]} […] {self.text[-half:]}"


@dataclass(frozen=True)
class Track:
    """A row of a timeline: the right answer's spans or one model's, in one lane."""

    name: str
    is_gold: bool
    spans: list[Span]


@dataclass(frozen=True)
class ItemRecord:
    """A question, as the first run asked it, with every run's reply."""

    id: str
    question: str
    options: list[Option]
    gold: Answer
    duration: float | None
    replies: list[ReplyRecord]

    @property
    def tracks(self) -> list[Track]:
        """The timeline's rows, lane by lane. There are none where no answer has a span."""
        owners = [("Gold", self.gold), *((reply.model, reply.answer) for reply in self.replies)]
        lanes = sorted({span.lane for _, answer in owners for span in answer.spans})
        return [
            Track(f"{name}, {lane}" if lane else name, place == 0, [span for span in answer.spans if span.lane == lane])
            for lane in lanes
            for place, (name, answer) in enumerate(owners)
        ]


def item_records(benchmark: Benchmark, runs: Iterable[tuple[str, pd.DataFrame]]) -> dict[str, ItemRecord]:
    """A record for each item, by id. A run is a model's name and its `items`, or questions that have no replies."""
    records: dict[str, ItemRecord] = {}
    for model, items in runs:
        has_replies = "status" in items
        rows = items.assign(verdict=verdicts(benchmark, items)) if has_replies else items
        for row in cast(list[Grade], items_of(rows)):
            record = records.get(row["item_id"]) or records.setdefault(row["item_id"], _record(benchmark, row))
            if has_replies:
                record.replies.append(_reply(benchmark, model, row, record))
    return records


def verdicts(benchmark: Benchmark, items: pd.DataFrame) -> pd.Series:
    """For each reply, "right", "wrong" or "unscored"."""
    items = items.assign(score=items.get("score", float("nan")))
    is_wrong = benchmark.is_wrong(items)
    return is_wrong.map({True: "wrong", False: "right"}).where(items["score"].notna(), "unscored")


def describe(benchmark: Benchmark, item: Grade, answer: Any) -> Answer:
    """An answer to `item`, for a reader."""
    kind = benchmark.kind_of(item["task"])
    return Answer() if answer is None else Answer(kind.describe(answer, cast(Item, item)), kind.spans(answer))


def _record(benchmark: Benchmark, row: Grade) -> ItemRecord:
    gold, texts = row.get("gold"), zip(row["labels"], row["options"], strict=False)
    options = [Option(label, text, label in right_labels(gold)) for label, text in texts]
    return ItemRecord(
        row["item_id"], row.get("question", ""), options, describe(benchmark, row, gold), row.get("duration"), []
    )


def _reply(benchmark: Benchmark, model: str, row: Grade, record: ItemRecord) -> ReplyRecord:
    answer, score = describe(benchmark, row, row.get("answer")), row.get("score")
    reading = _UNREAD.get(row["status"], f"read as {answer.text}" if answer.text else "answered")
    last = max((span.end for span in answer.spans), default=0)
    is_late = record.duration is not None and last > record.duration + PAST_THE_END
    is_reordered = list(row["options"]) != [option.text for option in record.options]
    remarks = [
        f"The reader's quote: “{row['reader_quote']}”" if "reader_quote" in row else "",
        f"The judge: “{row['judge_reason']}”" if "judge_reason" in row else "",
        f"This is the first of {len(row['repeat_scores'])} replies." if "repeat_scores" in row else "",
        f"It runs to {last:g} s, past the clip's end at {record.duration:.1f} s." if is_late else "",
        "The reply was cut off." if row.get("cut_off") else "",
        "This model saw the options in another order." if is_reordered else "",
        row.get("warning", ""),
    ]
    return ReplyRecord(
        model=model,
        verdict=row["verdict"],
        score=None if score in (0, 1) else score,
        answer=answer,
        reading=reading + _READERS.get(row.get("read_by", ""), ""),
        remarks=list(filter(None, remarks)),
        text=row.get("response") or row.get("error") or "",
    )
