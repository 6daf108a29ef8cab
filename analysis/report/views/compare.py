"""Models side by side: their settings, ranks and wins, the stability of the ranking, and curves over frames."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pandas.io.formats.style import Styler

from analysis.core.notes import caveat_of
from analysis.kinds.choice import right_answers
from analysis.report import plots, unread
from analysis.report.figures import finished, new_panels
from analysis.report.tables import styled
from analysis.report.theme import series_style, themed
from analysis.report.words import PERCENT, decimals, label, number, title, with_unit, word
from analysis.results.comparison import Comparison, turned
from analysis.runs import settings
from analysis.stats.paired import LEVEL

POWER_CAPTION = (
    "Design effect: the variance with whole videos resampled, over that with items resampled. Detectable: the "
    "true difference that is found four times in five at the 5% level, before correction, between models as alike as "
    "these. A smaller one is found too, but less often."
)
STABILITY_CAPTION = (
    "Does the ranking survive other videos? Each check ranks the models again: with each source video left out in "
    "turn, with all videos weighted alike, and on random samples of the videos. ρ is Spearman's correlation with the "
    "whole ranking; low is its least value, or for samples its 2.5th percentile. A leader that only draws level is not "
    "kept. The largest change is that of any model's score."
)
_MOST_WITH_DECIMALS = 14  # More models leave a cell of `wins` room for whole points only.
_PANELS_ACROSS = 3


def setting_differences(comparison: Comparison) -> pd.DataFrame:
    """Each run's number of items, and its settings where runs of one benchmark differ. A dash is one not stated."""
    tables = []
    for name, runs in comparison.runs.items():
        stored = [scored.run for scored in runs.values()]
        table = pd.DataFrame(settings.shown(stored)).drop(columns="imported", errors="ignore")
        # Most runs state no seed, and other models have other weights, of course.
        table = table.drop(columns=list({"seed", "revision"} - set(settings.unequal(stored))), errors="ignore")
        names = {"benchmark": name, "run": list(runs), "stored as": [run.name for run in stored]}
        sizes = [int((scored.items["status"] != "missing").sum()) for scored in runs.values()]
        tables.append(pd.DataFrame(names).join(table.loc[:, table.nunique(dropna=False) > 1]).assign(n=sizes))
    table = pd.concat(tables, ignore_index=True)
    return table[[*table.columns.drop("n"), "n"]]


def stability(comparison: Comparison) -> Styler | None:
    """For each task with two or more models, how its ranking fares on other sets of videos."""
    if (data := comparison.stability).empty:
        return None
    text = {
        "Check": data["check"].str.capitalize(),
        "Videos": data["videos"].map("{:,}".format),
        "Mean ρ": data["rho"].map("{:.3f}".format),
        "Low ρ": data["rho_low"].map("{:.3f}".format),
        "Leader kept (%)": data["leader_kept"].map(number),
        "Order kept (%)": data["order_kept"].map(number),
        "Largest change": data["largest_change"].map(number),
    }
    groups = data["title"] + ", led by " + data["leader"]
    return styled(pd.DataFrame(text).replace("^-", "−", regex=True), row_groups=groups, tidy=data)


def wins(ranking: pd.DataFrame, pairs: pd.DataFrame) -> Figure | None:
    """One task's differences as a matrix, with the significant ones starred."""
    models = ranking.loc[~ranking["set_apart"], "model"].tolist()
    if (pairs := pairs[~pairs["set_apart"]]).empty:
        return None
    both = pd.concat([pairs, turned(pairs)], ignore_index=True)
    both["marks"] = np.where(both["p_holm"] < LEVEL, "*", "") + unread.daggers(both).str.strip()
    gap, marks = (
        both.pivot(index="model_a", columns="model_b", values=name).reindex(models, columns=models)
        for name in ("difference", "marks")
    )
    top = ranking.iloc[0]
    texts = gap.map(number, signed=True, digits=decimals(top) - (len(models) > _MOST_WITH_DECIMALS))
    measured = f"points of {word(top['metric'])}" if top["unit"] == PERCENT else word(top["metric"])
    note = f"Row minus column, in {measured}; n = {pairs['n'].max():,}. * p < 0.05 after Holm's correction."
    note += f" {unread.DAGGER_NOTE}" if unread.has_daggers(pairs) else ""
    return plots.matrix(gap, texts + marks.fillna("").astype(str), note, **plots.diverging(gap))


def ranks(ranking: pd.DataFrame) -> pd.Series:
    """The ranks that the paired tests leave open for each model, as in "rank 1–3"."""
    best, worst = (ranking[name].fillna(0).astype(int).astype(str) for name in ("rank_best", "rank_worst"))
    words = ("rank " + best.where(best == worst, best + "–" + worst)).where(ranking["ci_low"].notna(), "")
    return words.mask(ranking["set_apart"], ranking["n"].map("set apart, n = {:,}".format))


def all_wrong(comparison: Comparison, task: str) -> pd.DataFrame:
    """Candidates for label errors in the task of that title. Those on which the models also agree come first."""
    wrong = comparison.answers(task, "picked")[(comparison.answers(task, "score") == 0).all(axis=1)].dropna(how="all")
    votes = [Counter(row.dropna()).most_common(1)[0] for _, row in wrong.iterrows()]
    items = next(iter(comparison.shared[task].values())).items
    table = pd.DataFrame(votes, wrong.index, ["most picked", "models"])
    table.insert(0, "labelled right", right_answers(items))
    table.insert(0, "question", items["question"])
    return table.sort_values("models", ascending=False, kind="stable").reset_index(names="item_id")


@themed
def frame_curves(curves: pd.DataFrame, colour: str | None = None) -> Figure | None:
    """What `ablations.frame_curves` gives, with a panel for each task. `colour` is that of an only curve."""
    if curves.empty:
        return None
    tasks, names = curves.groupby("title", sort=False), list(curves["curve"].unique())
    down = -(-len(tasks) // _PANELS_ACROSS)
    panels = new_panels(2.0 * down, wide=len(tasks) > 1 or len(names) > 4)
    grid, keys = panels.add_gridspec(down, min(len(tasks), _PANELS_ACROSS)), {}
    for place, (task, points) in enumerate(tasks):
        ax, counts, first = panels.add_subplot(grid[place]), sorted(set(points["frames"])), points.iloc[0]
        for name, curve in points.groupby("curve", sort=False):
            order = names.index(name)
            style: dict[str, Any] = series_style(order) | ({"color": colour} if colour else {})
            x = curve["frames"].map(counts.index) + min(0.06, 0.5 / len(names)) * (order - (len(names) - 1) / 2)
            ax.vlines(x, curve["ci_low"], curve["ci_high"], style["color"], linewidth=1)
            bound = curve["if_right"].where((curve["if_right"] - curve["estimate"]).abs() > 1e-9)
            ax.scatter(x, bound, 25, style["color"], marker="2", linewidth=0.7)
            [keys[name]] = ax.plot(x, curve["estimate"], label=label(name), **style)
        ax.set_xticks(range(len(counts)), [str(count or "no video") for count in counts])
        ax.set(xlabel=f"Frames per clip (n = {points['n'].max():,})", xlim=(-0.4, len(counts) - 0.6))
        ax.set_ylabel(with_unit(title(first["metric"]), first["unit"]), parse_math=False)
        ax.set_title(str(task), parse_math=False)
    bound = " A tick: the score if unread, cut-off and failed replies were right." if unread.has_doubts(curves) else ""
    return finished(panels, [] if colour else list(keys.values()), caveat_of(curves), f"95% intervals.{bound}")
