"""A number as the answer, such as the quality of an action or a count of repetitions. Nothing is rounded."""

import random
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.notes import Note
from analysis.core.records import Grade, Item
from analysis.core.row import as_text
from analysis.kinds.base import NO_ANSWER, RIGHT, SLACK, Kind, Outcome
from analysis.kinds.task import Task
from analysis.parameters import ScoringParameters
from analysis.parsing.numbers import parse_number, plain_number, supports_number
from analysis.stats.sums import Metric
from analysis.stats.weighted import pearson, spearman

_PAIR = ("gold", "predicted")
_TOLERANCES = 1 - np.linspace(0.5, 0.95, 10)  # As VSI-Bench's scorer computes them, so that ties fall as they do there.
_LARGEST = 1e15  # A model that repeats a digit writes numbers whose squares overflow.


class Number(Kind):
    """An item's `score` is its relative accuracy, which is 1 within 5% of the right answer."""

    name = "number"
    instruction = "Answer with one number only."
    max_tokens = 32
    reader_form = '"answer" is the one number that the reply gives, such as 7.5 for "7.5 out of 10". Do no arithmetic.'
    metrics = (
        Metric("spearman", spearman, columns=_PAIR, unit="", bounds=(-1, 1)),
        Metric("pearson", pearson, columns=_PAIR, unit="", bounds=(-1, 1)),
        Metric("mae", "absolute_error", unit="answer units", bounds=(0, inf), lower_is_better=True),
        Metric("relative_l2", "relative_square", unit="×100", bounds=(0, inf), lower_is_better=True),
        Metric("within_one", "is_within_one"),
        Metric("mean_relative_accuracy", "score"),
    )
    errors = {
        "too high": "the number is over 5% above the right one",
        "too low": "the number is over 5% below the right one",
        NO_ANSWER: Kind.errors[NO_ANSWER],
    }

    def gold(self, cell: Any, item: Item) -> float:
        if (number := plain_number(as_text(cell).strip())) is None or abs(number) >= _LARGEST:
            raise ValueError("The answer is no number, such as 7.5")
        return number

    def read(self, reply: str, item: Item) -> float | None:
        number = parse_number(reply, item.get("question", ""))
        return number if number is not None and abs(number) < _LARGEST else None

    def grade(self, answer: Any, item: Item) -> Grade:
        return {"score": 0.0 if answer is None else float(_relative_accuracy(np.array([item["gold"]]), answer)[0])}

    def supported(self, answer: Any, quote: str, reply: str, item: Item) -> str | None:
        number = plain_number(as_text(answer).strip())
        return self.write(number) if number is not None and supports_number(reply, quote, number) else None

    def write(self, answer: Any) -> str:
        return as_text(answer)

    def describe(self, answer: Any, item: Item) -> str:
        return f"{answer:.6g}"

    def guess(self, item: Item, rule: str, draw: random.Random) -> str:
        """A baseline does not know the scale. A random one says 0 to 10, and `baseline:5` says 5."""
        return str(draw.randint(0, 10)) if rule == "RANDOM" else rule if rule.isdigit() else "1"

    def score(self, items: pd.DataFrame, scoring: ScoringParameters) -> Outcome:
        items = items.astype({"gold": float, "answer": float})
        constants = {f"always {one:.6g}": _units(items.assign(answer=one)) for one in _best_constants(items["gold"])}
        units = _units(items)
        notes = Note.counted("median_for_unread", items["answer"].isna().sum(), median=items["gold"].median())
        notes += [Note("no_correlation")] if (units[list(_PAIR)].nunique() < 2).any() else []
        task = Task(units, self.metrics, self.other_metrics, constants=constants)
        return Outcome({items["task"].iloc[0]: task}, notes=notes, item_columns=units[["predicted", "absolute_error"]])

    def classify(self, units: pd.DataFrame) -> pd.Series:
        holds = [units["score"] >= 1 - SLACK, units["answer"].isna(), units["answer"] > units["gold"]]
        return pd.Series(np.select(holds, [RIGHT, NO_ANSWER, "too high"], "too low"), units.index)


def _units(items: pd.DataFrame) -> pd.DataFrame:
    """An unread reply is wrong where a metric has right and wrong. Elsewhere it counts as the median right answer."""
    gold, answer = items["gold"], items["answer"]
    predicted, extent = answer.fillna(gold.median()), gold.max() - gold.min()
    return items.assign(
        predicted=predicted,
        absolute_error=(predicted - gold).abs(),
        relative_square=100 * ((predicted - gold) / (extent or np.nan)) ** 2,
        is_within_one=_is_within_one(gold.to_numpy(), answer.to_numpy()),
        score=_relative_accuracy(gold.to_numpy(), answer.to_numpy()),
    )


def _is_within_one(gold: np.ndarray, answer: np.ndarray | float) -> np.ndarray:
    return np.abs(answer - gold) <= 1 + SLACK


def _relative_accuracy(gold: np.ndarray, answer: np.ndarray | float) -> np.ndarray:
    """The share of the tolerances from 5% to 50% that each answer is within. Only 0 is near 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.where(answer == gold, 0, np.abs(answer - gold) / np.abs(gold))
    return (error[:, None] <= _TOLERANCES).mean(1)


def _best_constants(answers: pd.Series) -> list[float]:
    """The median and the mean, which have the least errors, and the percentiles that do best in the two accuracies."""
    gold = answers.to_numpy()
    candidates = np.unique(np.percentile(gold, range(101), method="nearest"))
    best = [max(candidates, key=lambda one: rate(gold, one).mean()) for rate in (_is_within_one, _relative_accuracy)]
    return [float(np.median(gold)), float(gold.mean()), *best]
