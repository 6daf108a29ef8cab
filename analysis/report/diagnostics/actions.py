"""What became of each action of a dense caption."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.benchmarks.egoactionbench import TASK
from analysis.kinds.base import Span
from analysis.kinds.captions import units as outcomes
from analysis.report import tracks
from analysis.report.theme import COLOURS, GREY
from analysis.results.scored import Scored

_OUTCOME_COLOURS = dict(
    zip(
        outcomes.OUTCOMES,
        ("#000000", COLOURS[5], COLOURS[3], COLOURS[1], COLOURS[6], COLOURS[4], COLOURS[2]),
        strict=True,
    )
) | {"not judged": GREY}


def _units(scored: Scored) -> pd.DataFrame:
    return scored.outcome.tasks[TASK].units


def lost_points(scored: Scored) -> pd.DataFrame:
    """For each outcome its count, and the points lost through each part of the score."""
    return outcomes.lost_points(_units(scored))


def outcome_timelines(scored: Scored) -> Figure | None:
    """The best, the median and the worst episode, with each gold action in the colour of its outcome."""
    outcome_of = (
        _units(scored)
        .loc[lambda units: units["fault"].isna()]
        .groupby(["item_id", "hand", "start", "end"])["outcome"]
        .first()
    )

    def colour(item_id: str, span: Span) -> str:
        return _OUTCOME_COLOURS[outcome_of.get((item_id, span.lane, span.start, span.end), "not judged")]

    legend = {name.capitalize(): _OUTCOME_COLOURS[name] for name in outcomes.OUTCOMES}
    return tracks.best_to_worst(scored, scored.items, 3, gold_colour=colour, legend=legend)
