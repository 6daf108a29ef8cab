"""A run on EgoActionBench."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.benchmarks.egoactionbench import BENCHMARK, TASK
from analysis.benchmarks.paper import Published
from analysis.kinds.base import Span
from analysis.kinds.captions import matching
from analysis.kinds.captions import units as outcomes
from analysis.report import tracks
from analysis.report.theme import COLOURS, GREY
from analysis.report.views import published as beside
from analysis.report.words import with_interval
from analysis.results.scored import Scored

COLUMNS = [metric.name for metric in (*matching.HEADLINE, matching.CONTENT)]
_OUTCOME_COLOURS = dict(
    zip(
        outcomes.OUTCOMES,
        ("#000000", COLOURS[5], COLOURS[3], COLOURS[1], COLOURS[6], COLOURS[4], COLOURS[2]),
        strict=True,
    )
) | {"not judged": GREY}


def _units(scored: Scored) -> pd.DataFrame:
    return scored.outcome.tasks[TASK].units


def actions(scored: Scored) -> pd.DataFrame:
    """A row for each gold action, with its outcome."""
    return _units(scored).loc[lambda units: units["fault"].isna()]


def beside_published(scored: Scored) -> Figure | None:
    """Only the paper's judge gives scores that may stand beside the paper's."""
    if not isinstance(published := BENCHMARK.published_beside(scored.items, scored.scoring.judge), Published):
        return None
    table = published.rows.rename(columns={"EgoActionScore": "estimate"})
    both = pd.concat([table, scored.breakdown(metric="EgoActionScore").assign(kind=beside.THIS_RUN)])
    return beside.ranking(both, "EgoActionScore", f"{beside.in_words(scored, published)} {published.note}")


def by(scored: Scored, facet: str) -> pd.DataFrame:
    """Every column for each group of a facet, a row a column."""
    table = scored.breakdown(facet, metric=COLUMNS)
    cells = table.assign(cell=table.apply(with_interval, axis=1))
    sizes = table[table["metric"] == COLUMNS[0]].set_index("group")["n"]
    wide = cells.pivot(index="metric", columns="group", values="cell").reindex(COLUMNS, columns=sizes.index)
    wide = wide.rename(columns=lambda group: f"{group} (n = {sizes[group]:,})")
    return wide.rename_axis(columns=None).reset_index(names="Metric")


def lost_points(scored: Scored) -> pd.DataFrame:
    """For each outcome its count, and the points lost through each part of the score."""
    return outcomes.lost_points(_units(scored))


def invalid(scored: Scored) -> pd.DataFrame:
    """The predicted actions that are invalid, each with its fault."""
    units = _units(scored)
    return units.loc[units["outcome"] == "invalid prediction", ["item_id", "fault", "hand", "start", "end", "caption"]]


def not_judged(scored: Scored) -> pd.DataFrame:
    """The actions that are left out because a call to the judge failed."""
    units = _units(scored)
    return units.loc[units["outcome"] == "not judged", ["item_id", "hand", "start", "end", "caption"]]


def timelines(scored: Scored) -> Figure | None:
    """The best, the median and the worst episode, with each gold action in the colour of its outcome."""
    outcome_of = actions(scored).groupby(["item_id", "hand", "start", "end"])["outcome"].first()

    def colour(item_id: str, span: Span) -> str:
        return _OUTCOME_COLOURS[outcome_of.get((item_id, span.lane, span.start, span.end), "not judged")]

    legend = {name.capitalize(): _OUTCOME_COLOURS[name] for name in outcomes.OUTCOMES}
    return tracks.best_to_worst(scored, scored.items, 3, gold_colour=colour, legend=legend)
