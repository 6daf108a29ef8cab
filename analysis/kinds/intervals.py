"""Temporal grounding, where the answer is the intervals in which something happens.

A predicted interval is the span between its two times, as written: a reversed one is turned round, and none is merged
or cropped. A score therefore never depends on whether the video is at hand.
"""

import json
import math
import random
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
import scipy

from analysis.core.notes import Note
from analysis.core.options import structure
from analysis.core.records import Grade, Item
from analysis.core.row import as_text
from analysis.judges.reader import LABEL_OR_INTERVALS
from analysis.kinds.base import NO_ANSWER, RIGHT, SLACK, Kind, Outcome, Span
from analysis.kinds.task import Task, second_bins
from analysis.parameters import ScoringParameters
from analysis.parsing import parse_intervals, supports_intervals
from analysis.stats.sums import Metric, share

Pairs = Sequence[Sequence[float]] | np.ndarray

THRESHOLDS = (0.3, 0.5, 0.7)
ENOUGH_IOU = 0.5
PAST_THE_END = 0.05  # Seconds. The prompt gives the duration to two decimals, and models round further.
MATCHED = (share("miou", "iou", "is_gold"), *(share(f"recall@{t}", f"hit@{t}", "is_gold") for t in THRESHOLDS))
# What papers call R@1: how often the first interval of a reply reaches this IoU with any of the right ones.
_FIRST_HITS = tuple(share(f"r1@{t}", f"first_hit@{t}", "is_question") for t in THRESHOLDS)
_LENGTH_EDGES = (2, 5, 10, 20)
_IRREGULAR = ("reversed", "overlapping", "out_of_range")
_OF_QUESTION = ("is_question", "is_predicted")
_TIME = r"(?:\d+:){0,2}\d*\.?\d+"
_NO_INTERVALS = "The answer is no interval, such as [2, 5.5], and the row has no options"

OUTSIDE_THE_PART = "The answer, in seconds of the whole video, is not between the start and the end"


class Intervals(Kind):
    """One or several intervals in seconds. The units are the gold intervals.

    An event that never occurs has the answer [], and is one unit. Its IoU is 1 if the reply says so, and else 0.
    """

    name = "temporal_grounding"
    template = "{timing}{question}\n\n{instruction}"
    instruction = "Find when this happens in the video. Answer only with one [start, end] pair in seconds."
    needs_duration, reader_form = True, LABEL_OR_INTERVALS
    most_answer_columns = 2
    facets = ("gold_length",)
    other_metrics = (
        *(share(f"precision@{t}", f"found@{t}", "is_predicted") for t in THRESHOLDS),
        share("miou_by_question", "question_iou", "is_question"),
        share("union_iou", "union_iou", "is_question"),
    )
    wrong_below = ENOUGH_IOU
    errors = {
        "early": "the prediction overlaps the gold interval, and its middle comes before",
        "late": "the prediction overlaps the gold interval, and its middle comes after",
        "too long": "the prediction overlaps the gold interval, and is at least twice as long",
        "too short": "the prediction overlaps the gold interval, and is at most half as long",
        "elsewhere": "no predicted interval touches the gold one",
        "not found": "the reply has no interval left for this one",
        "never occurs": "the reply gives an interval for an event that never occurs",
        NO_ANSWER: Kind.errors[NO_ANSWER],
    }

    def __init__(self, metrics: Sequence[Metric] = (*MATCHED, *_FIRST_HITS)) -> None:
        self.metrics = metrics

    def gold(self, cell: Any, item: Item) -> list[list[float]]:
        """A table gives seconds of the whole video, and an item counts from the start of the part that it shows."""
        gold, first, last = in_cell(cell), item.get("start", 0), item.get("end", math.inf)
        if any(start < first or end > last for start, end in gold):
            raise ValueError(OUTSIDE_THE_PART)
        return [[round(start - first, 6), round(end - first, 6)] for start, end in gold]

    def graded(self, reply: str, item: Item) -> Grade:
        written = _written(reply, item)
        predicted = written or []
        return {
            "answer": None if written is None else [list(span) for span in in_order(written)],
            "score": float(_unit_iou(item["gold"], written).mean()),
            "first_iou": float(_unit_iou(item["gold"], written and written[:1]).max()),
            **irregularities(predicted, item.get("duration", math.nan)),
        }

    def supported(self, answer: Any, quote: str, reply: str, item: Item) -> str | None:
        try:
            intervals = [(float(start), float(end)) for start, end in answer] if isinstance(answer, list) else None
        except (TypeError, ValueError):
            return None
        if intervals is None or not all(0 <= start < end < math.inf for start, end in intervals):
            return None
        return json.dumps(intervals) if supports_intervals(reply, quote, intervals) else None

    def guess(self, item: Item, rule: str, draw: random.Random) -> str:
        return json.dumps([guessed_span(item, rule, draw)])

    def score(self, items: pd.DataFrame, scoring: ScoringParameters) -> Outcome:
        answers = [answer if isinstance(answer, list) else None for answer in items["answer"]]
        task = Task(_units(items, answers), self.metrics, self.other_metrics, of_whole_item=_OF_QUESTION)
        if not (untimed := int(items["duration"].isna().sum())):  # Only a clip's file gives its length.
            whole = [[[0, duration]] for duration in items["duration"]]
            first_iou = [_unit_iou(gold, clip).max() for gold, clip in zip(items["gold"], whole, strict=True)]
            task = replace(task, constants={"whole clip": _units(items.assign(first_iou=first_iou), whole)})
        clips = zip(items["gold"], items["duration"], strict=True)
        late = sum(any(start >= duration for start, _ in gold) for gold, duration in clips)
        irregular = {name: int(items[name].sum()) for name in _IRREGULAR}
        notes = [*Note.counted("late_intervals", late), *Note.counted("no_durations", untimed)]
        notes += [Note("irregular_intervals", irregular)] if any(irregular.values()) else []
        return Outcome({items["task"].iloc[0]: task}, notes=notes)

    def describe(self, answer: Any, item: Item) -> str:
        return ", ".join(f"{start:g}–{end:g} s" for start, end in answer) or "no interval"

    def spans(self, answer: Any) -> list[Span]:
        return [Span(start, end) for start, end in answer] if isinstance(answer, list) else []

    def classify(self, units: pd.DataFrame) -> pd.Series:
        """An item's units are its gold intervals, in time order."""
        rows = zip(units["gold"], units.groupby("item_id").cumcount(), units["answer"], units["iou"], strict=True)
        return pd.Series(
            [_error(spans(gold)[place : place + 1], *rest) for gold, place, *rest in rows], units.index, str
        )


def _written(reply: str, item: Item) -> list[tuple[float, float]] | None:
    """A reply's intervals in seconds."""
    length, cut_off = item.get("percent_of"), item.get("cut_off") is True
    if not length:
        return parse_intervals(reply, cut_off=cut_off)
    written = parse_intervals(re.sub(r" ?(%|percent\b)", "", reply), cut_off=cut_off)
    return written and [(round(start * length / 100, 6), round(end * length / 100, 6)) for start, end in written]


def guessed_span(item: Item, rule: str, draw: random.Random) -> list[float]:
    """A baseline's start and end: random ones, or else the whole clip."""
    if not (duration := item.get("duration")):
        raise ValueError("the clip's length is unknown, since its video is not at hand")
    return sorted(round(draw.random() * duration, 2) for _ in range(2)) if rule == "RANDOM" else [0, duration]


def in_order(intervals: Pairs) -> list[tuple[float, float]]:
    """Each start before its end, in time order so that ties do not depend on the order given."""
    return sorted((float(min(pair)), float(max(pair))) for pair in intervals)


def spans(intervals: Pairs) -> np.ndarray:
    """(N, 2) the intervals `in_order`."""
    return np.array(in_order(intervals)).reshape(-1, 2)


def intersection(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(N, 2) and (M, 2) to (N, M) seconds in common."""
    return np.maximum(0, np.minimum(a[:, None, 1], b[:, 1]) - np.maximum(a[:, None, 0], b[:, 0]))


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(N, 2) and (M, 2) to (N, M) intersection over union. An instant matches only itself."""
    common = intersection(a, b)
    union = (a[:, 1] - a[:, 0])[:, None] + (b[:, 1] - b[:, 0]) - common
    return np.divide(common, union, out=(a[:, None, 0] == b[:, 0]).astype(float), where=union > 0)


def matched_iou(gold: Pairs, predicted: Pairs) -> np.ndarray:
    """(N,) each gold interval's IoU, in time order, under the one-to-one matching with the greatest total."""
    overlap = iou(spans(gold), spans(predicted))
    rows, columns = scipy.optimize.linear_sum_assignment(overlap, maximize=True)
    scores = np.zeros(len(overlap))
    scores[rows] = overlap[rows, columns]
    return scores


def _unit_iou(gold: Pairs, answer: Pairs | None) -> np.ndarray:
    """(N,) the IoU of each of a question's units. `answer` is None for an unread reply, which does not say "never"."""
    if len(gold):
        return matched_iou(gold, [] if answer is None else answer)
    return np.array([float(answer is not None and len(answer) == 0)])


def union_iou(gold: Pairs, predicted: Pairs) -> float:
    """The IoU of all the gold intervals together with all the predicted ones together."""
    a, b = in_order(gold), in_order(predicted)
    either = _covered(sorted(a + b))
    return (_covered(a) + _covered(b) - either) / either if either else float(a == b)


def _covered(ordered: list[tuple[float, float]]) -> float:
    """The seconds that spans in time order cover, with overlaps counted once."""
    seconds, reached = 0.0, -math.inf
    for start, end in ordered:
        seconds += max(0, end - max(start, reached))
        reached = max(reached, end)
    return seconds


def irregularities(predicted: Pairs, duration: float) -> dict[str, int]:
    """How many intervals are reversed, overlap an earlier one, or leave the clip (`duration` may be NaN)."""
    ordered = in_order(predicted)
    reached = accumulate((end for _, end in ordered), max)
    return {
        "reversed": sum(end < start for start, end in predicted),
        "overlapping": sum(start < end for (start, _), end in zip(ordered[1:], reached, strict=False)),
        "out_of_range": sum(start < 0 or end > duration + PAST_THE_END for start, end in ordered),
    }


def _units(items: pd.DataFrame, predictions: Sequence[Pairs | None]) -> pd.DataFrame:
    """A unit for each gold interval. What belongs to the whole question is on its first."""
    rows, values = [], []
    for row, (gold, predicted) in enumerate(zip(items["gold"], predictions, strict=True)):
        scores = _unit_iou(gold, predicted)
        whole = (1, 0, 0, 0) if predicted is None else (1, len(predicted), scores.mean(), union_iou(gold, predicted))
        lengths = [end - start for start, end in in_order(gold)] or [math.nan]
        for place, (length, score) in enumerate(zip(lengths, scores, strict=True)):
            rows.append(row)
            values.append((length, score, *(whole if place == 0 else (0, 0, 0, 0))))
    names = ["length", "iou", "is_question", "is_predicted", "question_iou", "union_iou"]
    units = items.iloc[rows].reset_index(drop=True).assign(**pd.DataFrame(values, columns=names, dtype=float))
    for threshold in THRESHOLDS:
        units[f"hit@{threshold}"] = (units["iou"] >= threshold - SLACK).astype(float)
        units[f"found@{threshold}"] = units[f"hit@{threshold}"] * units["length"].notna()
        units[f"first_hit@{threshold}"] = units["is_question"] * (units["first_iou"] >= threshold - SLACK)
    return units.assign(is_gold=1.0, gold_length=second_bins(units["length"], _LENGTH_EDGES))


def _error(gold: np.ndarray, answer: Any, matched_iou: float) -> str:
    """`gold` is (1, 2), or (0, 2) for an event that never occurs."""
    if matched_iou >= ENOUGH_IOU - SLACK:
        return RIGHT
    if not isinstance(answer, list):
        return NO_ANSWER
    if not len(gold):
        return "never occurs"
    predicted = spans(answer)
    overlaps = iou(gold, predicted)[0]
    if not answer or overlaps.max() >= ENOUGH_IOU - SLACK:  # A good one was matched to another interval.
        return "not found"
    if overlaps.max() == 0:
        return "elsewhere"
    nearest = predicted[overlaps.argmax()]
    stretch = (nearest[1] - nearest[0]) / np.ptp(gold)
    if stretch >= 2:
        return "too long"
    if stretch <= 0.5:
        return "too short"
    return "early" if nearest.mean() < gold.mean() else "late"


def seconds(cell: Any) -> float:
    """A time such as 75.5, 75,5, 1,200.5 or 1:15.5."""
    written = unicodedata.normalize("NFKC", as_text(cell).strip()).removesuffix("s").strip()
    if grouped := re.fullmatch(r"\d{1,3}(?:([ '’])\d{3}(?:[.,]\d+)?|([.,])\d{3}(?!\2)[.,]\d+)", written):
        written = written.replace(grouped[1] or grouped[2], "")
    if not re.fullmatch(r"[1-9]\d{0,2},\d{3}", written):  # That comma may part the thousands.
        written = written.replace(",", ".")
    if not re.fullmatch(rf"{_TIME}(?:[eE][+-]?\d+)?", written):
        raise ValueError("A time is neither seconds, such as 75.5, nor 1:15.5")
    total = sum(float(part) * 60**place for place, part in enumerate(reversed(written.split(":"))))
    if not math.isfinite(total):
        raise ValueError("A time is too large")
    return total


def in_cell(cell: Any) -> list[list[float]]:
    """The intervals in a cell, as [2, 5], [[2, 5], [7, 9]] or "2-5; 7-9". [] and "never" say that there is none."""
    value = structure(cell)
    if value == [] or (isinstance(value, str) and value.strip().lower() == "never"):
        return []
    if isinstance(value, str):
        value = _written_intervals(value)
    if isinstance(value, dict):
        value = [value]
    if not isinstance(value, list | tuple) or not value:
        raise ValueError(_NO_INTERVALS)
    pairs = value if isinstance(value[0], list | tuple | dict) else [value]
    pairs = [[pair.get("start"), pair.get("end")] if isinstance(pair, dict) else pair for pair in pairs]
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise ValueError(_NO_INTERVALS)
    found = [[seconds(start), seconds(end)] for start, end in pairs]
    if any(end < start for start, end in found):
        raise ValueError("An interval ends before it starts")
    return found


def _written_intervals(cell: str) -> list[Any] | None:
    if cell.lstrip().startswith("["):  # As numpy prints an array, with no commas.
        return [pair.split() for pair in re.findall(r"\[([^\[\]]*)\]", re.sub(r"\.(?!\d)", "", cell))]
    matches = [
        re.fullmatch(rf"\s*({_TIME})\s*s?\s*(?:-|–|to)\s*({_TIME})\s*s?\s*", part) for part in re.split("[;,]", cell)
    ]
    return [match.groups() for match in matches if match] if all(matches) else None
