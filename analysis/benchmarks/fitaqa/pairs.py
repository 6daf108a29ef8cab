"""Two questions on one thing: whether a model sees it, and whether it judges it."""

import pandas as pd

from analysis.metrics.task import Deferred, Task
from analysis.stats.sums import share

HEADLINE = (share("both_correct", "score"),)
OTHERS = (
    share("sees_but_misjudges", "only_seen", beside=False),
    share("judges_without_seeing", "only_judged", beside=False),
    share("neither", "neither", beside=False),
    share("judgement_given_perception", "score", "seen", beside=False),
    share("judgement_given_misperception", "only_judged", "unseen", beside=False),
)


def paired_task(seeing: Task, judging: Task) -> Task:
    """Join the two tasks on their `pair` column. A pair takes the id and the facets of its judging question."""
    assert seeing.chance is not None and judging.chance is not None

    def constants() -> dict[str, pd.DataFrame]:
        shared = [name for name in seeing.constants if name in judging.constants]
        return {name: _joined(seeing.constants[name], judging.constants[name]) for name in shared}

    chance = _joined(seeing.chance, judging.chance)
    return Task(_joined(seeing.units, judging.units), HEADLINE, OTHERS, chance, Deferred(constants))


def _joined(seeing: pd.DataFrame, judging: pd.DataFrame) -> pd.DataFrame:
    pairs = judging.merge(seeing[["pair", "score"]].rename(columns={"score": "seen"}), on="pair", validate="1:1")
    seen, judged = pairs["seen"], pairs["score"]
    return pairs.assign(
        score=seen * judged,
        unseen=1 - seen,
        only_seen=seen * (1 - judged),
        only_judged=(1 - seen) * judged,
        neither=(1 - seen) * (1 - judged),
    )
