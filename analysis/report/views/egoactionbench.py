"""A run on EgoActionBench."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.benchmarks.egoactionbench import BENCHMARK, TASK, dense, outcomes
from analysis.benchmarks.mistakes import Span
from analysis.report import findings as common
from analysis.report import tracks
from analysis.report.theme import COLOURS, GREY
from analysis.report.views import published as beside
from analysis.report.words import count, with_interval
from analysis.results.scored import Scored

COLUMNS = [metric.name for metric in (*dense.HEADLINE, dense.CONTENT)]
_EPISODES = 1407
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


def findings(scored: Scored) -> list[str]:
    """The general findings, then where the points go and what the judge did."""
    sentences, facts, units = common.general(scored), scored.outcome.provenance, _units(scored)
    losses = lost_points(scored).set_index("outcome")
    if len(worst := losses["lost"].nlargest(2).loc[lambda lost: lost > 0.05]):
        causes = " and ".join(
            f"{name} ({lost:.1f} points, n = {losses.at[name, 'n']:,})" for name, lost in worst.items()
        )
        sentences.append(f"Of the {losses['lost'].sum():.1f} points lost, most go to: {causes}.")
    surplus, invalid = (int((units["outcome"] == f"{kind} prediction").sum()) for kind in ("surplus", "invalid"))
    sentences.append(f"There are {count(surplus, 'surplus prediction')} and {invalid:,} invalid; both lower F1.")
    if failed := facts.get("failed_calls"):
        left_out = int((units["outcome"] == "not judged").sum())
        sentences.append(
            f"{count(failed, 'judge call')} failed, which leaves out {count(left_out, 'action')}. "
            "Their predictions still count against F1. Run again to retry them."
        )
    if unsupported := facts.get("matches_without_evidence"):
        sentences.append(
            f"{count(unsupported, 'match', 'matches')} quoted evidence that is not in the caption, and earned nothing."
        )
    if unread := facts["actions_with_unread_facet"]:
        sentences.append(
            f"{count(unread, 'action')} had a `facet` of unknown shape, so the required fields are derived from "
            "the caption, and may not be the authors'."
        )
    if derived := facts["actions_with_fields_derived_from_caption"] - unread:
        sentences.append(
            f"{count(derived, 'action')} had no `facet`, so the required fields are derived from the caption."
        )
    if not scored.outcome.caveat:
        sentences.append(differences(scored))
    return sentences


def differences(scored: Scored) -> str:
    """How the run differs from the published ones."""
    judge = f" Its judge is {scored.scoring.judge} with our prompt; the paper's is Qwen3-32B with its own."
    return beside.differences(scored, _EPISODES, "2 a second", "our wording of the prompt") + judge


def beside_published(scored: Scored) -> Figure | None:
    """Only the paper's judge gives scores that may stand beside the paper's."""
    if "qwen3-32b" not in scored.scoring.judge.lower():
        return None
    table = BENCHMARK.published().rename(columns={"EgoActionScore": "estimate"})
    table = table.assign(kind=np.where(table["group"] == "Human", "Human", "Published model"))
    both = pd.concat([table, scored.breakdown(metric="EgoActionScore").assign(kind=beside.THIS_RUN)])
    return beside.ranking(both, "EgoActionScore", differences(scored))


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
