"""Multiple choice, as accuracy.

Items have `labels`, `gold`, `answer` (missing where unread) and `score`.
"""

from collections.abc import Sequence

import pandas as pd

from analysis.metrics.task import Task
from analysis.stats.sums import Metric, share

ACCURACY = share("accuracy", "score")


def macro(name: str, over: str) -> Metric:
    """The mean, over the values of the column `over`, of the accuracy within each."""
    return Metric(name, ACCURACY.ratios, over=over)


def right_answers(items: pd.DataFrame) -> pd.Series:
    """Each item's right answer, by id, in a form that does not depend on the options' order. None where unknown."""
    texts = []
    for gold, labels, options in items.reindex(columns=["gold", "labels", "options"]).to_numpy(object).tolist():
        if options:
            texts.append(options[labels.index(gold)])
        else:
            texts.append(None if labels else str(gold))
    return pd.Series(texts, items["item_id"], object)


def accuracy_task(items: pd.DataFrame, headline: Sequence[Metric] = (ACCURACY,), others: Sequence[Metric] = ()) -> Task:
    """A task whose units are the questions, beside chance and each constant answer."""
    chance = items.assign(score=1 / items["labels"].map(len))
    return Task(items, headline, others, chance, constant_answers(items))


def constant_answers(items: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each label, as "always A", the items as they would be if that label were every answer."""
    tables = {}
    for label in sorted({label for labels in items["labels"] for label in labels}):
        answer = pd.Series([label if label in labels else None for labels in items["labels"]], items.index, object)
        tables[f"always {label}"] = items.assign(answer=answer, score=(items["gold"] == label).astype(float))
    return tables
