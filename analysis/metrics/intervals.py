"""Temporal grounding with several intervals a question.

A predicted interval is the span between its two times, as written: a reversed one is turned round, and none is merged
or cropped. A score therefore never depends on whether the video is at hand.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from analysis.stats.sums import Metric, Ratio, share

Intervals = Sequence[Sequence[float]] | np.ndarray

THRESHOLDS = (0.3, 0.5, 0.7)
SLACK = 1e-9  # 0.1 / 0.2 must reach a threshold of 0.5 however the times were rounded to binary.
HEADLINE = (share("miou", "iou", "is_gold"), *(share(f"recall@{t}", f"hit@{t}", "is_gold") for t in THRESHOLDS))
OTHERS = (
    *(share(f"precision@{t}", f"hit@{t}", "is_predicted") for t in THRESHOLDS),
    Metric("miou_by_question", (Ratio("question_iou", "is_question"),)),
    Metric("union_iou", (Ratio("union_iou", "is_question"),)),
)


def spans(intervals: Intervals) -> np.ndarray:
    """(N, 2), each start before its end, in time order so that ties do not depend on the order given."""
    ordered = np.sort(np.asarray(intervals, float).reshape(-1, 2), axis=1)
    return ordered[np.lexsort(ordered.T[::-1])]


def intersection(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(N, 2) and (M, 2) to (N, M) seconds in common."""
    return np.maximum(0, np.minimum(a[:, None, 1], b[:, 1]) - np.maximum(a[:, None, 0], b[:, 0]))


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(N, 2) and (M, 2) to (N, M) intersection over union."""
    common = intersection(a, b)
    union = np.diff(a) + np.diff(b).T - common
    return np.divide(common, union, out=np.zeros_like(common), where=union > 0)


def matched_iou(gold: Intervals, predicted: Intervals) -> np.ndarray:
    """(N,) each gold interval's IoU, in time order, under the one-to-one matching with the greatest total."""
    return _matched_iou(_frozen(gold), _frozen(predicted)).copy()


def _frozen(intervals: Intervals) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, intervals))


@lru_cache(maxsize=4096)  # A reply is matched when it is graded, and again for each table of units.
def _matched_iou(gold: Intervals, predicted: Intervals) -> np.ndarray:
    overlap = iou(spans(gold), spans(predicted))
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    scores = np.zeros(len(overlap))
    scores[rows] = overlap[rows, columns]
    return scores


def union_iou(gold: Intervals, predicted: Intervals) -> float:
    """The IoU of all the gold intervals together with all the predicted ones together."""
    return _union_iou(_frozen(gold), _frozen(predicted))


@lru_cache(maxsize=4096)
def _union_iou(gold: Intervals, predicted: Intervals) -> float:
    a, b = spans(gold), spans(predicted)
    either = _covered(spans(np.concatenate([a, b])))
    return (_covered(a) + _covered(b) - either) / either if either else 0.0


def _covered(ordered: np.ndarray) -> float:
    """The seconds that (N, 2) spans in time order cover, with overlaps counted once."""
    reached = np.maximum.accumulate(np.concatenate([[-np.inf], ordered[:, 1]]))
    return float(np.maximum(0, ordered[:, 1] - np.maximum(ordered[:, 0], reached[:-1])).sum())


def irregularities(predicted: Intervals, duration: float) -> dict[str, int]:
    """How many intervals are reversed, overlap an earlier one, or leave the clip (`duration` may be NaN)."""
    ordered = spans(predicted)
    return {
        "reversed": sum(end < start for start, end in predicted),
        "overlapping": int((ordered[1:, 0] < np.maximum.accumulate(ordered[:, 1])[:-1]).sum()),
        # The prompt gives the duration to two decimals, and models round further.
        "out_of_range": int(((ordered[:, 0] < 0) | (ordered[:, 1] > duration + 0.05)).sum()),
    }


def grounding_units(items: pd.DataFrame, predictions: Sequence[Intervals]) -> pd.DataFrame:
    """A unit for each gold interval. What belongs to the whole question is on its first."""
    rows, values = [], []
    for row, (gold, predicted) in enumerate(zip(items["gold"], predictions, strict=True)):
        scores = matched_iou(gold, predicted)
        of_question = (1, len(predicted), scores.mean(), union_iou(gold, predicted))
        for place, ((start, end), score) in enumerate(zip(spans(gold), scores, strict=True)):
            rows.append(row)
            values.append((end - start, score, *(of_question if place == 0 else (0, 0, 0, 0))))
    names = ["length", "iou", "is_question", "is_predicted", "question_iou", "union_iou"]
    scored = pd.DataFrame(values, columns=names, dtype=float)
    hits = {f"hit@{t}": (scored["iou"] >= t - SLACK).astype(float) for t in THRESHOLDS}
    return items.iloc[rows].reset_index(drop=True).assign(**scored, **hits, is_gold=1.0)
