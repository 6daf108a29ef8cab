"""Released calls. The notebooks of earlier versions make them; today's compare notebook does the same in its cells."""

import pandas as pd

from analysis.report import plots
from analysis.report.figures import PaperFigure
from analysis.report.views.compare import each
from analysis.results.comparison import Comparison
from analysis.results.contest import Contest

_MOST_MODELS, _MOST_POINTS = 8, 70


def _by_facet(table: pd.DataFrame, contest: Contest) -> dict[str, PaperFigure]:
    figures = {}
    for facet, rows in table[table["facet"] != "overall"].groupby("facet", sort=False):
        is_crowded = len(contest.runs) > _MOST_MODELS or len(rows) > _MOST_POINTS
        figures[str(facet)] = plots.heatmap(rows) if is_crowded else plots.intervals(rows)
    return figures


@each
def scores(contest: Contest) -> dict[str, PaperFigure]:
    """For each facet, the models' scores in each group."""
    return _by_facet(contest.scores, contest)


@each
def gaps(contest: Contest) -> dict[str, PaperFigure]:
    """For each facet, the leader against each other model in each group."""
    return _by_facet(contest.with_first(contest.reference or contest.leader, contest.pairs), contest)


def pair_rows(comparison: Comparison) -> pd.DataFrame:
    """Every pair's difference in every group."""
    return comparison.pairs_by_facet
