"""Temporal grounding, where the answer is the intervals in which something happens: reading and scoring a reply."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.core.records import Grade, Item
from analysis.metrics import intervals
from analysis.metrics.bins import second_bins
from analysis.metrics.task import Task
from analysis.parsing import parse_intervals
from analysis.stats.sums import share

TASK = "temporal_grounding"
TEMPLATE = "{timing}{question}\n\n{instruction}"
LENGTH_EDGES = (2, 5, 10, 20)
# What papers call R@1: how often the first interval of a reply reaches this IoU with any of the right ones.
_FIRST_HITS = tuple(share(f"r1@{t}", f"first_hit@{t}", "is_question") for t in intervals.THRESHOLDS)


def grade(item: Item, response: str) -> Grade:
    """A reply's intervals as its `answer`, and as its `score` the mean IoU of the right intervals."""
    written = parse_intervals(response, cut_off=item.get("cut_off") is True)
    predicted = written or []
    return {
        "answer": None if written is None else [list(span) for span in intervals.in_order(written)],
        "score": float(intervals.matched_iou(item["gold"], predicted).mean()),
        "first_iou": float(intervals.matched_iou(item["gold"], predicted[:1]).max()),
        **intervals.irregularities(predicted, item.get("duration", math.nan)),
    }


def caveat(items: pd.DataFrame) -> str:
    """What a report must say if right intervals lie beyond their clips, as those in the wrong unit do."""
    pairs = zip(items["gold"], items["duration"], strict=True)
    if late := sum(any(start >= duration for start, _ in gold) for gold, duration in pairs):
        return f"In {late:,} of the questions a right interval starts after its clip has ended; times must be seconds."
    return ""


def task(items: pd.DataFrame, with_r1: bool = True) -> Task:
    """The task of graded items. Its units are the right intervals."""

    def units(predictions: list[Any], first_iou: Any) -> pd.DataFrame:
        table = intervals.grounding_units(items.assign(first_iou=first_iou), predictions)
        hits = {
            f"first_hit@{t}": table["is_question"] * (table["first_iou"] >= t - intervals.SLACK)
            for t in intervals.THRESHOLDS
        }
        return table.assign(gold_length=second_bins(table["length"], LENGTH_EDGES), **hits)

    answered = [answer if isinstance(answer, list) else [] for answer in items["answer"]]
    headline = (*intervals.HEADLINE, *_FIRST_HITS) if with_r1 else intervals.HEADLINE
    scored = Task(units(answered, items["first_iou"]), headline, intervals.OTHERS)
    if items["duration"].isna().any():  # The annotations give no clip's length; only its file does.
        return scored
    whole = [[[0, duration]] for duration in items["duration"]]
    first_iou = [intervals.matched_iou(gold, clip).max() for gold, clip in zip(items["gold"], whole, strict=True)]
    return replace(scored, constants={"whole clip": units(whole, first_iou)})
