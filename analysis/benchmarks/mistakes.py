"""What a benchmark knows about its wrong answers. The defaults serve multiple choice and temporal grounding."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.metrics import intervals

ENOUGH_IOU = 0.5
NO_ANSWER = "no answer"
RIGHT = ""  # The kind of a unit that is no mistake.


class Span(NamedTuple):
    """A stretch of a clip, in seconds. `lane` sets apart spans that may overlap, such as each hand's."""

    start: float
    end: float
    lane: str = ""
    text: str = ""


class Mistakes:
    """A benchmark with kinds of error of its own has a subclass in its folder."""

    rule = f"A choice is wrong unless it is the gold one, and intervals are wrong below a mean IoU of {ENOUGH_IOU}."
    meanings: Mapping[str, str] = {  # Of each kind, in the order in which they are listed.
        "wrong option": "the reply picks another option than the gold one",
        "early": "the prediction overlaps the gold interval, and its middle comes before",
        "late": "the prediction overlaps the gold interval, and its middle comes after",
        "too long": "the prediction overlaps the gold interval, and is at least twice as long",
        "too short": "the prediction overlaps the gold interval, and is at most half as long",
        "elsewhere": "no predicted interval touches the gold one",
        "not found": "the reply has no interval left for this one",
        NO_ANSWER: "the reply is missing, or no answer could be read from it",
    }
    # Where an item has too many units to read at once, a report lists those: each column, and its heading.
    unit_headings: Mapping[str, str] = {}
    unit_texts: Sequence[str] = ()  # Those of the columns that hold sentences.

    def is_wrong(self, items: pd.DataFrame) -> pd.Series:
        """Which of the scored items are wrong, by `rule`. One that has no score is not."""
        enough = np.where(items["labels"].map(len) > 0, 1, ENOUGH_IOU)
        return items["score"] < enough - intervals.SLACK

    def spans(self, answer: Any) -> list[Span]:
        """A gold or a read answer on a timeline. A choice has no spans."""
        return [Span(start, end) for start, end in answer] if isinstance(answer, list) else []

    def kinds(self, task: str, units: pd.DataFrame) -> pd.Series:
        """For each unit of a task, one of `meanings`, or RIGHT."""
        if "is_gold" in units:
            return _grounding_kinds(units)
        holds = [units["score"] == 1, units["answer"].isna()]
        return pd.Series(np.select(holds, [RIGHT, NO_ANSWER], "wrong option"), units.index)


def _grounding_kinds(units: pd.DataFrame) -> pd.Series:
    """An item's units are its gold intervals, in time order."""
    places = units.groupby("item_id").cumcount()
    rows = zip(units["gold"], places, units["answer"], units["iou"], strict=True)
    kinds = [_grounding_kind(intervals.spans(gold)[place], answer, iou) for gold, place, answer, iou in rows]
    return pd.Series(kinds, units.index, str)


def _grounding_kind(gold: np.ndarray, answer: Any, matched_iou: float) -> str:
    if matched_iou >= ENOUGH_IOU - intervals.SLACK:
        return RIGHT
    if not isinstance(answer, list):
        return NO_ANSWER
    predicted = intervals.spans(answer)
    overlaps = intervals.iou(gold[None], predicted)[0]
    if not answer or overlaps.max() >= ENOUGH_IOU - intervals.SLACK:  # A good one was matched to another interval.
        return "not found"
    if overlaps.max() == 0:
        return "elsewhere"
    nearest = predicted[overlaps.argmax()]
    stretch = (nearest[1] - nearest[0]) / (gold[1] - gold[0])
    if stretch >= 2:
        return "too long"
    if stretch <= 0.5:
        return "too short"
    return "early" if nearest.mean() < gold.mean() else "late"
