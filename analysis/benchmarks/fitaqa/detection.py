"""FitAQA's questions as the detection of erroneous form: any option but "correct form" flags an error."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.metrics.choice import ACCURACY, constant_answers
from analysis.metrics.task import Deferred, Task, with_columns
from analysis.stats.sums import Metric, Ratio, share

HEADLINE = (
    Metric("f1", (Ratio("twice_hit", "flagged_and_positive"),), n="one"),
    share("precision", "hit", "flagged"),
    share("recall", "hit", "positive"),
)
ERROR_RATES = (
    share("miss_rate", "miss", "positive", beside=False),
    share("false_alarm_rate", "alarm", "negative", beside=False),
)
OTHERS = (
    ACCURACY,
    share("specificity", "pass", "negative"),
    Metric("balanced_accuracy", (Ratio("hit", "positive"), Ratio("pass", "negative")), n="one"),
    *ERROR_RATES,
)
_LEAN = (
    share("says_correct_form", "says_correct", "answered", beside=False),
    share("is_correct_form", "is_correct", "answered", beside=False),
)


def detection_task(items: pd.DataFrame, headline: Sequence[Metric], others: Sequence[Metric]) -> Task:
    """Perception or judgement, from graded items. A question is positive where the form is erroneous."""
    correct_form, is_read = items["correct_form_option"], items["answer"].notna()
    positive, n_options = items["gold"] != correct_form, items["labels"].map(len)
    items = items.assign(
        answered=is_read, says_correct=is_read & (items["answer"] == correct_form), is_correct=is_read & ~positive
    )

    def as_answered(units: pd.DataFrame) -> pd.DataFrame:
        # A reply with no choice is wrong either way: a miss on a positive item, a false alarm on a negative one.
        flags = (units["answer"] != correct_form).where(units["answer"].notna(), ~positive)
        return _units(units, positive, flags.astype(float))

    def constants() -> dict[str, pd.DataFrame]:
        by_verdict = {
            "always error": _units(items.assign(score=positive / (n_options - 1)), positive, 1.0),
            "always correct form": _units(items.assign(score=1.0 - positive), positive, 0.0),
        }
        return by_verdict | {name: as_answered(units) for name, units in constant_answers(items).items()}

    chance = _units(items.assign(score=1 / n_options), positive, 1 - 1 / n_options)
    return Task(as_answered(items), headline, (*others, *_LEAN), chance, Deferred(constants))


def _units(items: pd.DataFrame, positive: pd.Series, flagged: ArrayLike) -> pd.DataFrame:
    """`flagged` is 0 or 1, or the probability of a flag."""
    is_positive, flagged = positive.to_numpy(float), np.asarray(flagged)
    hit, alarm = is_positive * flagged, (1 - is_positive) * flagged
    columns = {"positive": is_positive, "negative": 1 - is_positive, "flagged": hit + alarm, "hit": hit, "alarm": alarm}
    columns |= {"miss": is_positive - hit, "pass": 1 - is_positive - alarm}
    return with_columns(items, columns | {"twice_hit": 2 * hit, "flagged_and_positive": hit + alarm + is_positive})
