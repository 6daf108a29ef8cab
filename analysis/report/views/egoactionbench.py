"""A run on EgoActionBench."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from analysis.benchmarks.egoactionbench import BENCHMARK, TASK, dense, outcomes
from analysis.parsing.actions import HANDS, Action
from analysis.report import findings as common
from analysis.report.figures import finished, new_panels
from analysis.report.theme import COLOURS, GREY, themed
from analysis.report.views import published as beside
from analysis.report.words import count, label, with_interval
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


@themed
def timelines(scored: Scored) -> Figure | None:
    """The best, the median and the worst episode: on each hand's track, truth above and prediction below."""
    ranked = scored.items.dropna(subset="score").sort_values("score", ascending=False, kind="stable")
    if ranked.empty:
        return None
    shown = ranked.iloc[np.unique([0, len(ranked) // 2, len(ranked) - 1])]
    panels = new_panels(0.2 + 1.55 * len(shown), wide=True)
    gold = actions(scored)
    for ax, item in zip(panels.subplots(len(shown), squeeze=False)[:, 0], shown.to_dict("records"), strict=True):
        truth = gold[gold["item_id"] == item["item_id"]]
        guesses = pd.DataFrame([guess for guess in item["actions"][:400] if not guess.fault], columns=Action._fields)
        _lane(ax, truth.assign(colour=truth["outcome"].map(_OUTCOME_COLOURS)), -0.42, item["duration"])
        _lane(ax, guesses.assign(colour="#d9d9d9"), 0, item["duration"])
        ax.set_yticks(range(3), [hand.capitalize() for hand in HANDS])
        ax.set(xlim=(0, item["duration"]), ylim=(2.5, -0.5), xlabel="Time (s)")
        subject = f"{label(item['item_id'], 70)}: EgoActionScore {100 * item['score']:.1f}"
        why_bare = "no valid action predicted" if item["status"] == "answered" else f"reply {item['status']}"
        ax.set_title(subject if len(guesses) else f"{subject} ({why_bare})", loc="left")
        ax.tick_params(axis="y", length=0)
    keys = [Patch(color=_OUTCOME_COLOURS[name], label=name.capitalize()) for name in outcomes.OUTCOMES]
    return finished(
        panels,
        [*keys, Patch(color="#d9d9d9", label="Prediction")],
        note=(
            "The best, the median and the worst episode. On each track the truth is above, coloured by outcome, and "
            "the prediction below."
        ),
    )


def _lane(ax: Any, segments: pd.DataFrame, top: float, duration: float) -> None:
    """Later segments cover earlier ones, so a caption gets only the part that stays in view."""
    segments = segments.sort_values("start", kind="stable")
    visible = np.fmin(segments["end"], segments.groupby("hand")["start"].shift(-1))
    lengths, tops = segments["end"] - segments["start"], segments["hand"].map(HANDS.index) + top
    boxes = [Rectangle((x, y), length, 0.4) for x, y, length in zip(segments["start"], tops, lengths, strict=True)]
    ax.add_collection(PatchCollection(boxes, facecolors=segments["colour"].tolist(), edgecolor="white", linewidth=0.6))
    for segment, y, seen_to in zip(segments.to_dict("records"), tops, visible, strict=True):
        start, end = max(segment["start"], 0), min(seen_to, duration)
        if (room := int((end - start) / max(duration, 1e-9) * 138)) >= 6:  # Characters that fit.
            words = label(segment["caption"], 400)
            words = words if len(words) <= room else words[: room - 2] + "…"
            ink = "white" if segment["colour"] in ("#000000", COLOURS[5], COLOURS[2]) else "black"
            ax.text((start + end) / 2, y + 0.21, words, ha="center", va="center", size=5.5, color=ink, in_layout=False)
