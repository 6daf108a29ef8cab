"""Counts, histograms and parts of a whole."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from analysis.core.errors import InputError
from analysis.report.figures import PaperFigure, finished
from analysis.report.plots.arranging import ALL, with_columns
from analysis.report.theme import fine_print, series_style, themed
from analysis.report.words import label, title
from analysis.results.marks import caveat_of

_MOST_BARS = 40


@themed
def counts(items: pd.DataFrame, *columns: str, unit: str = "Questions", ax: Axes | None = None) -> Any:
    """How many items have each value, a panel a column. A list counts under each of its values."""
    shown = {column: _tallied(items[column]) for column in columns if column in items and items[column].notna().any()}
    if not shown:
        return None
    if ax is not None and len(shown) > 1:
        raise InputError("One ax has room for one column. Call counts once for each.")
    most = max(map(len, shown.values()))
    axes: Any = [ax]
    if ax is None:
        axes = PaperFigure(0.75 + 0.15 * most, len(shown) > 1).panels.subplots(1, len(shown), squeeze=False)[0]
    for one, (column, tallies) in zip(axes, shown.items(), strict=True):
        bars = one.barh(range(len(tallies)), tallies.to_numpy(), 0.72, color=series_style(0)["color"])
        one.bar_label(bars, [f"{n:,}" for n in tallies], padding=2, size=fine_print())
        _name_rows(one, [label(value, 40) for value in tallies.index], most)
        one.set(xlim=(0, max(tallies.max(), 1) * 1.25), xlabel=unit)
        one.set_title(title(column), loc="left")
        one.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    has_lists = any(isinstance(value, list) and len(value) > 1 for column in shown for value in items[column])
    return finished(one, [], caveat_of(items), "A question with several labels counts under each." if has_lists else "")


def _tallied(values: pd.Series) -> pd.Series:
    """Categories and short labels in their own order, and any others with the most common first."""
    tallies = (values.explode() if values.dtype == object else values).value_counts().sort_index()
    if not isinstance(values.dtype, pd.CategoricalDtype) and any(len(str(value)) > 2 for value in tallies.index):
        tallies = tallies.sort_values(ascending=False, kind="stable")
    if len(tallies) <= _MOST_BARS:
        return tallies
    rest = tallies.iloc[_MOST_BARS - 1 :]
    return pd.concat([tallies.iloc[: _MOST_BARS - 1], pd.Series({f"({len(rest)} others)": rest.sum()})])


def _name_rows(ax: Axes, names: list[str], room: int) -> None:
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylim(room - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


@themed
def histogram(
    values: pd.Series, name: str, unit: str, bins: Sequence[float] | str = "auto", *, ax: Axes | None = None
) -> Any:
    """The distribution of `values`, whose axis is labelled `name`. `unit` is what is counted, as in "Clips"."""
    if (known := values.dropna()).empty:
        return None
    ax = PaperFigure(1.9).panels.subplots() if ax is None else ax
    is_discrete = isinstance(bins, str) and pd.api.types.is_integer_dtype(known) and known.max() - known.min() < 40
    colour = series_style(0)["color"]
    sns.histplot(x=known.to_numpy(), bins=bins, discrete=is_discrete, color=colour, alpha=1, linewidth=0.4, ax=ax)
    ax.set(xlabel=name, ylabel=f"{unit} (n = {len(known):,})")
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    if is_discrete:
        ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        ax.set_xlim(known.min() - 1.5, known.max() + 1.5)
    return finished(ax, [], "")


@themed
def stacked(
    table: pd.DataFrame,
    *,
    x: str = "estimate",
    y: str = "group",
    hue: str = "metric",
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Any:
    """A bar for each value of `y`, with its n, made of one part for each value of `hue`. `x` has the parts' lengths."""
    table = with_columns(table, x, y, hue)
    if table.empty:
        return None
    if table.duplicated([y, hue]).any():
        raise InputError(f"Several of the table's rows have the same {y} and {hue}. Keep one model and one task.")
    first = table.drop_duplicates(y)
    parts = table.pivot(index=y, columns=hue, values=x).reindex(index=first[y], columns=table[hue].unique()).fillna(0)
    names = [ALL if name == "all" else label(name) for name in first[y]]
    if "n" in table:
        names = [f"{name} (n = {n:,})" for name, n in zip(names, first["n"], strict=True)]
    ax = PaperFigure(0.5 + 0.19 * len(parts), width=5.6).panels.subplots() if ax is None else ax
    starts, longest, keys = parts.cumsum(axis=1) - parts, max(parts.sum(axis=1).max(), 1), []
    for number, name in enumerate(parts):
        colour, lengths = series_style(number)["color"], parts[name]
        boxes = [_box(row, left, left + lengths.iloc[row]) for row, left in enumerate(starts[name])]
        # As one artist, since a patch for each part takes longer than all the rest of the plot.
        keys.append(ax.add_collection(PolyCollection(boxes, facecolors=colour, linewidths=0, label=title(str(name)))))
        ink = "white" if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) < 0.5 else "black"
        for place in np.flatnonzero(lengths >= 0.05 * longest).tolist():
            middle, length = starts[name].iloc[place] + lengths.iloc[place] / 2, lengths.iloc[place]
            text = f"{length:,.0f}" if longest > 50 or length % 1 == 0 else f"{length:.1f}"
            ax.text(middle, place, text, ha="center", va="center", size=fine_print(), color=ink, in_layout=False)
    _name_rows(ax, names, len(names))
    ax.set(xlim=(0, longest), xlabel=xlabel or ("Share (%)" if x == "estimate" else title(x)))
    return finished(ax, keys, caveat_of(table))


def _box(row: int, left: float, right: float) -> list[tuple[float, float]]:
    return [(left, row - 0.375), (right, row - 0.375), (right, row + 0.375), (left, row + 0.375)]
