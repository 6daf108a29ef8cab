"""EgoActionBench's published results. These need no predictions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from analysis.benchmarks.egoactionbench import BENCHMARK
from analysis.report.figures import finished, new_panels
from analysis.report.plots import cells
from analysis.report.theme import COLOURS, GREY, INK, fine_print, themed

__all__ = ["adaptation", "duration_heatmaps", "field_profile", "leaderboard", "results"]

_FIELDS = ["Hand", "Verb", "Objects", "Tools", "Motion"]
_SOURCE = "Published scores (arXiv 2611.03646), on 1,407 episodes and 41,132 actions."
_GROUP_COLOURS = (GREY, *COLOURS)


def results() -> pd.DataFrame:
    """The published rows by group, the best of each group first."""
    table = BENCHMARK.published()
    order = table["group"].map({name: place for place, name in enumerate(table["group"].unique())})
    return table.iloc[np.lexsort([-table["EgoActionScore"], order])].reset_index(drop=True)


def by_duration() -> pd.DataFrame:
    """The published scores for each length of action."""
    return BENCHMARK.published("duration")


@themed
def leaderboard() -> Figure:
    """Each model's EgoActionScore, and its gap to the human expert."""
    table = results()
    human = table["EgoActionScore"][table["group"] == "Human"].item()
    colours = dict(zip(table["group"].unique(), _GROUP_COLOURS, strict=False))
    y = table.index + 0.5 * pd.factorize(table["group"])[0]
    panels = new_panels(4, width=4.8)
    ax = panels.subplots()
    ax.hlines(y, table["EgoActionScore"], human, "#dddddd", linewidth=0.7)
    drawn = ax.barh(y, table["EgoActionScore"], 0.75, color=table["group"].map(colours))
    ax.bar_label(
        drawn, fmt="%.1f", padding=2, size=fine_print(), bbox={"facecolor": "white", "linewidth": 0, "pad": 0.6}
    )
    ax.vlines(human, y[0], y[-1] + 0.5, INK, linewidth=0.7, linestyle="--")
    for place, score in zip(y[1:], table["EgoActionScore"][1:], strict=True):
        ax.text(human + 1.5, place, f"−{human - score:.1f}", va="center", size=fine_print(), color="#555555")
    ax.set_yticks(y, table["model"])
    ax.set(xlim=(0, 100), ylim=(y[-1] + 0.7, -0.7), xlabel="EgoActionScore, and the gap to the human expert")
    ax.tick_params(axis="y", length=0)
    return finished(panels, [Patch(color=colour, label=name) for name, colour in colours.items()], note=_SOURCE)


@themed
def field_profile() -> Figure:
    """Every model in grey, and each group's best in colour."""
    table = results()
    panels = new_panels(2.5, width=4.8)
    ax = panels.subplots()
    ax.plot(_FIELDS, table[_FIELDS].T.to_numpy(), color="#dddddd", linewidth=0.6)
    best = table.drop_duplicates("group").set_index("model")[_FIELDS]
    styles = zip(best.iterrows(), _GROUP_COLOURS, "osD^vP", strict=False)
    lines = [
        ax.plot(_FIELDS, row, color=c, marker=m, markersize=3.5, linewidth=1.2, label=name)[0]
        for (name, row), c, m in styles
    ]
    ax.set(ylim=(0, 100), ylabel="Score (%)")
    return finished(
        panels,
        [*lines, Line2D([], [], color="#dddddd", label="Other models")],
        note=f"In colour, the best of each group. {_SOURCE}",
    )


@themed
def duration_heatmaps() -> Figure:
    """Four published metrics, by model and length of action."""
    table = by_duration()
    panels = new_panels(3.5, wide=True)
    axes = panels.subplots(2, 2, sharex=True, sharey=True)
    for ax, (metric, rows) in zip(axes.flat, table.groupby("metric", sort=False), strict=True):
        values = rows.set_index("model").drop(columns="metric")
        values = values.rename(
            columns=lambda name: name.replace("under ", "<").replace("5 s or more", "≥5").removesuffix(" s")
        )
        cells(ax, values, values.map("{:.1f}".format), cmap="viridis", vmin=0, vmax=100)
        ax.set_title(str(metric), loc="left")
    for ax in axes[1]:
        ax.set_xlabel("Length of the action (s)")
    panels.colorbar(axes[0, 0].collections[0], ax=axes, label="Score (%)", aspect=30, pad=0.02).outline.set_visible(
        False
    )
    return finished(panels, note=_SOURCE)


@themed
def adaptation() -> Figure:
    """Each adapted model against the backbone that its name gives in brackets."""
    table = results().set_index("model")
    adapted, scores = table.index[table["group"] == "Adapted"], table.drop(columns="group")
    panels = new_panels(2.4, wide=True)
    y = np.arange(scores.shape[1])
    for ax, name in zip(panels.subplots(1, len(adapted), sharey=True), adapted, strict=True):
        backbone = name.partition("(")[2].rstrip(")")
        before, after = scores.loc[backbone], scores.loc[name]
        ax.hlines(y, before, after, "#bbbbbb", linewidth=1.2)
        keys = ax.plot(before, y, "o", markersize=4, label="Backbone") + ax.plot(
            after, y, "s", markersize=4, label="Adapted (EgoAction)"
        )
        for place, low, high in zip(y, before, after, strict=True):
            ax.text(max(low, high) + 2.5, place, f"{high - low:+.1f}", va="center", size=fine_print())
        ax.set_yticks(y, scores.columns)
        ax.set(xlim=(0, 100), ylim=(len(y) - 0.4, -0.6), xlabel="Score (%)")
        ax.set_title(backbone, loc="left")
        ax.tick_params(axis="y", length=0)
    return finished(panels, keys, note=_SOURCE)
