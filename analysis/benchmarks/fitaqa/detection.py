"""FitAQA's questions as the detection of erroneous form, and the pairs of a perception and a judgement question."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.core.errors import InputError
from analysis.kinds.base import ACCURACY, NO_ANSWER, RIGHT, Kind, Outcome
from analysis.kinds.choice import Choice, constant_answers
from analysis.kinds.task import Task
from analysis.parameters import ScoringParameters
from analysis.stats.sums import Metric, Ratio, share

HEADLINE = (
    Metric("f1", (Ratio("twice_hit", "flagged_and_positive"),), n="one"),
    share("precision", "hit", "flagged"),
    share("recall", "hit", "positive"),
)
ERROR_RATES = (
    share("miss_rate", "miss", "positive", beside=False, lower_is_better=True),
    share("false_alarm_rate", "alarm", "negative", beside=False, lower_is_better=True),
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


class Detection(Choice):
    """Any option but "correct form" flags an error. A question is positive where the form is erroneous."""

    errors = {
        "miss": "the form is faulty, and the model calls it correct",
        "false alarm": "the form is correct, and the model finds a fault",
        "wrong fault": "the form is faulty, and the model names another fault",
        NO_ANSWER: Kind.errors[NO_ANSWER],
    }

    def score(self, items: pd.DataFrame, scoring: ScoringParameters) -> Outcome:
        correct_form, is_read = items["correct_form_option"], items["answer"].notna()
        positive, n_options = items["gold"] != correct_form, items["labels"].map(len)
        items = items.assign(
            answered=is_read, says_correct=is_read & (items["answer"] == correct_form), is_correct=is_read & ~positive
        )

        def as_answered(units: pd.DataFrame) -> pd.DataFrame:
            # A reply with no choice is wrong either way: it lowers the recall or the specificity.
            flags = (units["answer"] != correct_form).where(units["answer"].notna(), ~positive)
            table, is_read = _units(units, positive, flags.astype(float)), units["answer"].notna()
            return table.assign(miss=table["miss"] * is_read, alarm=table["alarm"] * is_read)  # It says neither.

        constants = {
            "always error": _units(items.assign(score=positive / (n_options - 1)), positive, 1.0),
            "always correct form": _units(items.assign(score=1.0 - positive), positive, 0.0),
            **{name: as_answered(units) for name, units in constant_answers(items).items()},
        }
        chance = _units(items.assign(score=1 / n_options), positive, 1 - 1 / n_options)
        task = Task(as_answered(items), self.metrics, (*self.other_metrics, *_LEAN), chance, constants)
        return Outcome({items["task"].iloc[0]: task})

    def classify(self, units: pd.DataFrame) -> pd.Series:
        """The first error that holds."""
        holds = {
            RIGHT: units["score"] == 1,
            NO_ANSWER: units["answer"].isna(),
            "false alarm": units["gold"] == units["correct_form_option"],
            "miss": units["answer"] == units["correct_form_option"],
        }
        return pd.Series(np.select(list(holds.values()), list(holds), "wrong fault"), units.index)


def _units(items: pd.DataFrame, positive: pd.Series, flagged: ArrayLike) -> pd.DataFrame:
    """`flagged` is 0 or 1, or the probability of a flag."""
    is_positive, flagged = positive.to_numpy(float), np.asarray(flagged)
    hit, alarm = is_positive * flagged, (1 - is_positive) * flagged
    columns = {"positive": is_positive, "negative": 1 - is_positive, "flagged": hit + alarm, "hit": hit, "alarm": alarm}
    columns |= {"miss": is_positive - hit, "pass": 1 - is_positive - alarm}
    return items.assign(**columns, twice_hit=2 * hit, flagged_and_positive=hit + alarm + is_positive)


class Paired(Kind):
    """Two questions on one thing: whether a model sees it, and whether it judges it."""

    name = "paired"
    metrics = (share("both_correct", "score"),)
    other_metrics = (
        share("sees_but_misjudges", "only_seen", beside=False, lower_is_better=True),
        share("judges_without_seeing", "only_judged", beside=False, lower_is_better=True),
        share("neither", "neither", beside=False, lower_is_better=True),
        share("judgement_given_perception", "score", "seen", beside=False),
        share("judgement_given_misperception", "only_judged", "unseen", beside=False),
    )
    errors = {
        "misjudgement": "the perception question of a pair is right, and its judgement question is wrong",
        "judged without seeing": "the judgement question of a pair is right, and its perception question is wrong",
        "both wrong": "both questions of a pair are wrong",
    }

    def joined(self, seeing: Task, judging: Task) -> Task:
        """The two tasks joined on their `pair` column. A pair takes the id and the facets of its judging question."""
        assert seeing.chance is not None and judging.chance is not None
        shared = [name for name in seeing.constants if name in judging.constants]
        constants = {name: _joined(seeing.constants[name], judging.constants[name]) for name in shared}
        chance = _joined(seeing.chance, judging.chance)
        return Task(_joined(seeing.units, judging.units), self.metrics, self.other_metrics, chance, constants)

    def classify(self, units: pd.DataFrame) -> pd.Series:
        holds = {
            RIGHT: units["score"] == 1,
            "misjudgement": units["seen"] == 1,
            "judged without seeing": units["only_judged"] == units["unseen"],
        }
        return pd.Series(np.select(list(holds.values()), list(holds), "both wrong"), units.index)


def _joined(seeing: pd.DataFrame, judging: pd.DataFrame) -> pd.DataFrame:
    if not (seeing["pair"].is_unique and judging["pair"].is_unique):
        raise InputError("Two questions of one task have the same number in their ids. Download the data again.")
    places = pd.Index(seeing["pair"]).get_indexer(judging["pair"])
    pairs = judging[places >= 0].reset_index(drop=True)
    seen, judged = seeing["score"].to_numpy()[places[places >= 0]], pairs["score"].to_numpy()
    columns = {"seen": seen, "unseen": 1 - seen, "only_seen": seen * (1 - judged), "only_judged": (1 - seen) * judged}
    return pairs.assign(**columns, score=seen * judged, neither=(1 - seen) * (1 - judged))
