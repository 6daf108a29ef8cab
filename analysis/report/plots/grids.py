"""Heat maps with a number in each cell."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.core.errors import InputError
from analysis.report import doubts
from analysis.report.figures import PaperFigure, finished
from analysis.report.plots.arranging import arrange, value_column, with_columns
from analysis.report.theme import INK, fine_print, themed
from analysis.report.words import label, labels
from analysis.results.marks import caveat_of
from analysis.stats.paired import LEVEL

_MOST_WITH_ARROWS = 12  # More columns leave a cell no room for a second number.
PERCENT = {"vmin": 0, "vmax": 100}


@themed
def heatmap(table: pd.DataFrame, *, x: str | None = None, y: str | None = None, ax: Axes | None = None) -> Any:
    """One metric's scores or differences over two columns, with n: by default two facets, or groups and models."""
    value = value_column(table)
    table = with_columns(table, x, y)
    if table.empty:
        return None
    places = arrange(table, y, x)
    if places["panel"].nunique() > 1:
        raise InputError(
            f"A heat map shows one metric, and this table has {'; '.join(places['panel'].unique()[:4])}. Keep one, as "
            'with breakdown(..., task=, metric=), or name "metric" in x= or y=.'
        )
    texts, note = _score_texts(table, places["hue"].nunique()) if value == "estimate" else _difference_texts(table)
    if "n" in table:
        sizes = table["n"].map(" (n = {:,.0f})".format)
        if (sizes.groupby(places["row"]).nunique() == 1).all():
            places["row"] = labels(places["row"]) + sizes
        else:
            texts += sizes
    rows, columns = places["row"].unique(), places["hue"].unique()
    values, texts = (
        places.assign(cell=cell).pivot(index="row", columns="hue", values="cell").reindex(index=rows, columns=columns)
        for cell in (table[value], texts)
    )

    longest = max(len(label(name, 58)) for name in columns)
    is_slanted = longest * len(columns) > 85
    if ax is None:
        ax = PaperFigure(0.55 + 0.2 * max(len(rows), 4) + (0.04 * longest if is_slanted else 0), True).panels.subplots()
    cells(ax, values, texts, **(PERCENT if value == "estimate" else diverging(values)))
    if is_slanted:
        ax.tick_params(axis="x", labelrotation=40)
        for name in ax.get_xticklabels():
            name.set(ha="right", rotation_mode="anchor")
    measured = textwrap.fill(places["panel"][0], 8 + 3 * max(len(rows), 4), break_long_words=False)  # To its height.
    bar = ax.figure.colorbar(ax.collections[0], ax=ax, label=measured, aspect=8 + len(rows), pad=0.02)
    bar.ax.spines[:].set_visible(False)
    return finished(ax, [], caveat_of(table), note)


def _score_texts(table: pd.DataFrame, n_columns: int) -> tuple[pd.Series, str]:
    texts = table["estimate"].map("{:.0f}".format)
    if not doubts.has_doubts(table):
        return texts, ""
    if n_columns > _MOST_WITH_ARROWS:
        return texts, "Unread, cut-off and failed replies count as wrong; metrics.csv says what they could add."
    texts += table["if_right"].map("→{:.0f}".format).where(table["if_right"].round() > table["estimate"].round(), "")
    return texts, "After an arrow: the score if the unread, cut-off and failed replies were right."


def _difference_texts(table: pd.DataFrame) -> tuple[pd.Series, str]:
    texts, notes = table["difference"].map(lambda gap: "" if pd.isna(gap) else f"{round(gap):+d}"), []
    if "p_holm" in table:
        texts += np.where(table["p_holm"] < LEVEL, "*", "")
        notes.append("* p < 0.05 after Holm's correction.")
    if doubts.has_daggers(table):
        notes.append(doubts.DAGGER_NOTE)
    return texts + doubts.daggers(table).str.strip(), " ".join(notes)


@themed
def matrix(
    values: pd.DataFrame, texts: pd.DataFrame | None = None, note: str = "", *, ax: Axes | None = None, **colours: Any
) -> Any:
    """A square table of percentages, such as models by the same models. The columns go by number.

    `texts` replaces the numbers in the cells, and `colours` are matplotlib's `cmap`, `vmin` and `vmax`.
    """
    if len(values) < 2:
        return None
    if ax is None:
        ax = PaperFigure(0.45 + 0.24 * len(values), width=2.2 + 0.42 * len(values)).panels.subplots()
    cells(ax, values, values.map("{:.0f}".format) if texts is None else texts, **(colours or PERCENT))
    ax.set_xticks(ax.get_xticks(), [str(number) for number in range(1, len(values) + 1)])
    names = [f"{name}  {number}" for number, name in enumerate(labels(values.index, 34), 1)]
    ax.set_yticks(ax.get_yticks(), names, parse_math=False)
    ax.tick_params(labeltop=True, labelbottom=False)
    return finished(ax, [], "", note)


def diverging(values: pd.DataFrame) -> dict[str, Any]:
    """Colours for differences, centred on zero."""
    reach = 1.3 * max(np.nan_to_num(values.astype(float).abs().max().max()), 1)
    return {"cmap": "RdBu", "vmin": -reach, "vmax": reach}


def cells(ax: Axes, values: pd.DataFrame, texts: pd.DataFrame, **colours: Any) -> None:
    """Draw `values` in colour, with the text at the same place of `texts` on each."""
    numbers = values.to_numpy(float)
    mesh = ax.pcolormesh(np.ma.masked_invalid(numbers), edgecolors="white", linewidth=0.6, **colours)
    is_dark = mesh.to_rgba(np.nan_to_num(numbers))[..., :3] @ (0.3, 0.59, 0.11) < 0.5
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": fine_print(), "in_layout": False}
    places = np.argwhere(~np.isnan(numbers))
    written = [str(text) for text in texts.to_numpy()[tuple(places.T)]]
    inks = ["white" if is_dark[row, column] else INK for row, column in places]
    for (row, column), text, ink in zip(places, written, inks, strict=True):
        ax.text(column + 0.5, row + 0.5, text, color=ink, **style)
    ax.set_xticks(np.arange(values.shape[1]) + 0.5, labels(values.columns, 58), parse_math=False)
    ax.set_yticks(np.arange(len(values)) + 0.5, labels(values.index, 60), parse_math=False)
    ax.set_ylim(len(values), 0)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
