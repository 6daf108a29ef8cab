"""Models side by side in each group of a facet."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.report import plots, tables
from analysis.report.theme import PAGE, PaperFigure, label, themed, title, word
from analysis.report.views.compare import as_dots, diverging, each, leader_first
from analysis.results.comparison import Comparison
from analysis.results.contest import Contest
from analysis.stats.paired import LEVEL

_MOST_HUES = 8


def _split(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(facet): rows for facet, rows in table.groupby("facet", sort=False) if facet != "overall"}


@each
def scores(contest: Contest) -> dict[str, PaperFigure | None]:
    figures = {}
    for facet, table in _split(contest.scores).items():
        table = (
            table.set_index("model")
            .loc[[m for m in contest.ranking["model"] if m in set(table["model"])]]
            .reset_index()
        )
        crowded = len(contest.runs) > _MOST_HUES or len(table) > 70
        table.attrs["facets"] = [facet]
        figures[facet] = _score_grid(table) if crowded else plots.intervals(table)
    return figures


@themed
def _score_grid(table: pd.DataFrame) -> PaperFigure:
    sizes = table.groupby("group", sort=False)["n"].max()
    values = table.pivot(index="group", columns="model", values="estimate").loc[sizes.index, table["model"].unique()]
    return _grid(
        values,
        values.map("{:.0f}".format),
        sizes,
        f"{title(table['metric'].iloc[0])} (%); metrics.csv has the intervals and the unread replies.",
        cmap="viridis",
        vmin=0,
        vmax=100,
    )


def _grid(values: pd.DataFrame, texts: pd.DataFrame, sizes: pd.Series, note: str, **colours: Any) -> PaperFigure:
    longest = max(len(label(name, 58)) for name in values.columns)
    figure = PaperFigure(PAGE, 0.45 + 0.045 * longest + 0.19 * len(values))
    ax = figure.panels.subplots()
    plots.cells(ax, values, texts, **colours)
    ax.set_yticks(ax.get_yticks(), [f"{label(name)} (n = {n:,})" for name, n in sizes.items()])
    ax.set_xticks(
        ax.get_xticks(), [label(name, 58) for name in values.columns], rotation=40, ha="right", rotation_mode="anchor"
    )
    figure.note(note)
    return figure


@each
@themed
def gaps(contest: Contest) -> dict[str, PaperFigure]:
    """The leader against each other model in each group: a forest plot where that fits, and else a matrix."""
    figures = {}
    for facet, pairs in _split(contest.pairs).items():
        table = as_dots(leader_first(contest, pairs))
        table = table if len(contest.runs) <= 3 else table[table["model_a"] == contest.ranking["model"].iloc[0]]
        note = "Holm's correction is over all pairs and groups of this facet."
        if len(table) <= 45 and table["row"].nunique() <= _MOST_HUES:
            sides = table["n"].map("n = {:,}, ".format) + table["side"]
            drawn = table.assign(
                hue=table["row"], row=table["group"], side=sides, panel=f"Difference in {word(contest.metric)}"
            )
            figures[facet] = plots.dots(drawn, note=note, gaps=True)
        else:
            sizes = table.groupby("group", sort=False)["n"].max()
            text = table["difference"].map(lambda gap: "" if pd.isna(gap) else f"{round(gap):+d}") + np.where(
                table["p_holm"] < LEVEL, "*", ""
            )
            text += tables.daggers(table).str.strip()
            if table["unread_could_explain"].any():
                note += f" {tables.DAGGER_NOTE}"
            grid = (
                table.assign(text=text)
                .pivot(index="group", columns="row", values=["difference", "text"])
                .loc[sizes.index]
            )
            note = f"Difference in {word(contest.metric)} (points). * p < 0.05; {note}"
            figures[facet] = _grid(
                pd.DataFrame(grid["difference"]),
                pd.DataFrame(grid["text"]),
                sizes,
                note,
                **diverging(table[["difference"]]),
            )
    return figures


def pair_rows(comparison: Comparison) -> pd.DataFrame:
    table = pd.concat([contest.pairs for contest in comparison.contests], ignore_index=True)
    columns = [
        "model_a",
        "model_b",
        "task",
        "metric",
        "facet",
        "group",
        "n",
        "difference",
        "ci_low",
        "ci_high",
        "p",
        "p_holm",
        "unread_could_explain",
    ]
    return table.loc[table["facet"] != "overall", columns]
