"""Multiple choice. An item has `labels` and `options`, and an answer is one of the labels."""

import random
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

import pandas as pd

from analysis.core.records import Grade, Item, right_labels
from analysis.judges.reader import LABEL_OR_INTERVALS, options_of
from analysis.kinds.base import ACCURACY, NO_ANSWER, Kind, Outcome
from analysis.kinds.task import Task
from analysis.parameters import ScoringParameters
from analysis.parsing import parse_choice, supports_choice
from analysis.stats.sums import Metric

CORRECT = "correct"  # The role of a right option that has been given none.
PLACES = {label: place for labels in (ascii_uppercase[:9], "123456789") for place, label in enumerate(labels)}


class Choice(Kind):
    """One option out of several, scored by accuracy beside chance and each constant answer."""

    name = "multiple_choice"
    template, instruction = "{question}\n{options}\n\n{instruction}", "Answer with the option letter only."
    max_tokens, parameters = 16, ("rotate",)
    has_options, reader_form = True, LABEL_OR_INTERVALS
    errors = {"wrong option": "the reply picks another option than the gold one", NO_ANSWER: Kind.errors[NO_ANSWER]}

    def __init__(self, metrics: Sequence[Metric] = (ACCURACY,), other_metrics: Sequence[Metric] = ()) -> None:
        self.metrics, self.other_metrics = metrics, other_metrics

    def graded(self, reply: str, item: Item) -> Grade:
        answer = parse_choice(reply, item["labels"], item["options"], cut_off=item.get("cut_off") is True)
        return {"answer": answer} | self.grade(answer, item)

    def supported(self, answer: Any, quote: str, reply: str, item: Item) -> str | None:
        label, options = str(answer).strip(" .()"), options_of(item)
        return label if label in options and supports_choice(reply, quote, label, options) else None

    def guess(self, item: Item, rule: str, draw: random.Random) -> str:
        if not (labels := item["labels"]):
            return super().guess(item, rule, draw)
        if rule == "RANDOM":
            return labels[int(draw.random() * len(labels))]
        if rule == "LONGEST":
            return max(zip(labels, item["options"], strict=True), key=lambda option: len(option[1]))[0]
        place = PLACES.get(rule, 0)
        return labels[place] if place < len(labels) else rule

    def score(self, items: pd.DataFrame, scoring: ScoringParameters) -> Outcome:
        if not has_options(items).all():  # A benchmark that grades in its own way may ask without any.
            return super().score(items, scoring)
        chance = items.assign(score=1 / items["labels"].map(len))
        task = Task(items, self.metrics, self.other_metrics, chance, constant_answers(items))
        return Outcome({items["task"].iloc[0]: task})

    def describe(self, answer: Any, item: Item) -> str:
        text = dict(zip(item["labels"], item["options"], strict=False)).get(str(answer))
        return f"{answer} “{text}”" if text else str(answer)


def has_options(items: pd.DataFrame) -> pd.Series:
    """Which of these items are asked with options."""
    return items["labels"].map(len) > 0


def picked(items: pd.DataFrame) -> pd.Series:
    """The text of the option that each reply picks, since runs may order the options differently. Else its label."""
    rows = zip(items["labels"], items["options"], items["answer"], strict=True)
    texts = [dict(zip(labels, options or labels, strict=True)).get(str(answer)) for labels, options, answer in rows]
    return pd.Series(texts, items.index, "str")


def picked_roles(items: pd.DataFrame) -> pd.Series:
    """What the option that each reply picks stands for. `option_roles` is by text, and so holds in any order."""
    rows = zip(items["option_roles"], picked(items), items["answer"] == items["gold"], strict=True)
    roles = [
        (held.get(text) or (CORRECT if is_right else None)) if isinstance(held, dict) else None
        for held, text, is_right in rows
    ]
    return pd.Series(roles, items.index, "str")


def wrong_roles(items: pd.DataFrame) -> pd.Series:
    """For each item that has `option_roles`, the role of each of its wrong options. None stands for no role."""
    rows = items[["option_roles", "labels", "options", "gold"]].itertuples(index=False)
    roles = [
        [held.get(text) for label, text in zip(labels, options, strict=True) if label not in right_labels(gold)]
        for held, labels, options, gold in rows
    ]
    return pd.Series(roles, items.index, object)


def right_answers(items: pd.DataFrame) -> pd.Series:
    """Each item's right answer, by id, in a form that does not depend on the options' order. None where unknown."""
    texts: list[str | None] = []
    for gold, labels, options in items.reindex(columns=["gold", "labels", "options"]).to_numpy(object).tolist():
        if options:
            texts.append("; ".join(sorted(options[labels.index(label)] for label in right_labels(gold))))
        else:
            texts.append(None if labels else str(gold))
    return pd.Series(texts, items["item_id"], object)


def constant_answers(items: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each label, as "always A", the items as they would be if that label were every answer."""
    tables = {}
    for label in sorted({label for labels in items["labels"] for label in labels}):
        answer = pd.Series([label if label in labels else None for labels in items["labels"]], items.index, object)
        tables[f"always {label}"] = items.assign(answer=answer, score=(items["gold"] == label).astype(float))
    return tables
