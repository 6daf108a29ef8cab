"""Two questions on one thing: whether a model sees it, and whether it judges it."""

import pandas as pd

from analysis.core.errors import InputError
from analysis.metrics.task import Deferred, Task, with_columns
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
    if not (seeing["pair"].is_unique and judging["pair"].is_unique):
        raise InputError("Two questions of one task have the same number in their ids. Download the data again.")
    places = pd.Index(seeing["pair"]).get_indexer(judging["pair"])
    pairs = (judging if (places >= 0).all() else judging[places >= 0]).reset_index(drop=True)
    seen, judged = seeing["score"].to_numpy()[places[places >= 0]], pairs["score"].to_numpy()
    columns = {"seen": seen, "unseen": 1 - seen, "only_seen": seen * (1 - judged), "only_judged": (1 - seen) * judged}
    return with_columns(pairs.assign(score=seen * judged), columns | {"neither": (1 - seen) * (1 - judged)})
