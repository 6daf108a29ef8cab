"""Scores and differences as points with their intervals."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from analysis.report import doubts
from analysis.report.figures import PaperFigure, finished
from analysis.report.plots.arranging import arrange, value_column, with_columns
from analysis.report.theme import COLOURS, GREY, INK, fine_print, scale, series_style, themed, widths
from analysis.report.words import labels, p_words
from analysis.core.notes import caveat_of

_ROW = 0.175  # Inches.
_PANELS_ACROSS = 4
_MOST_POINTS = 600
_BESIDE: dict[str, dict[str, Any]] = {
    "chance": {"marker": "|", "color": INK, "markersize": 8, "label": "Chance"},
    "constant": {"marker": "x", "color": COLOURS[5], "markersize": 4, "label": "Best constant answer"},
    "if_right": {"marker": "4", "color": INK, "markersize": 5, "label": "If unread, cut-off and failed were right"},
}
_HOLLOW: dict[str, Any] = {"marker": "o", "color": GREY, "mfc": "white", "label": "Too few videos for an interval"}
_UNCLIPPED: dict[str, Any] = {"linestyle": "", "clip_on": False, "in_layout": False}


@themed
def intervals(
    table: pd.DataFrame,
    chance: float | None = None,
    *,
    y: str | None = None,
    hue: str | None = None,
    ax: Axes | None = None,
    beside: str | None = None,
    xlabel: str | None = None,
    zoom: bool = False,
    palette: Mapping[str, str] | None = None,
    highlight: str | None = None,
) -> Any:
    """Points with 95% intervals, from the columns `estimate` (or `difference`), `ci_low` and `ci_high`.

    `y` names the column for the rows, and `hue` that for the colours. By default a row is a group, a colour is a model
    or a second facet, and each metric has a panel. `beside` names a column of text for the right edge, in place of n.
    Chance and the best constant answer are marked where the table has them; `chance` draws one line instead. The axis
    of a score runs from 0 to 100, or with `zoom` fits the data. `palette` gives a colour to each value of `hue`, or
    else to each row. `highlight` names a row to set off.
    """
    is_gap = value_column(table) == "difference"
    table, note = _drawable(with_columns(table, y, hue, beside))
    if table.empty:
        return None
    points = arrange(table, y, hue, has_panels=ax is None).join(_numbers(table, with_baselines=chance is None))
    # Where the right edge has other things to say, an n that a panel's rows share goes on its axis.
    sizes = table["n"].groupby(points["panel"]) if "n" in table and (beside or is_gap) else None
    has_one_n = sizes is not None and bool((sizes.nunique() == 1).all())
    size = sizes.max().map("n = {:,.0f}".format).to_dict() if sizes is not None and has_one_n else {}
    points["side"] = table[beside].fillna("").map(str) if beside else _sizes_and_tests(table, not has_one_n)
    points["side"] += doubts.daggers(table)
    rows, panels, hues = (list(dict.fromkeys(points[name])) for name in ("row", "panel", "hue"))
    if hue and isinstance(table[hue].dtype, pd.CategoricalDtype):  # So that a value keeps its colour between plots.
        hues = [str(value) for value in table[hue].cat.categories]
    styles = {name: series_style(number) for number, name in enumerate(hues) if name in set(points["hue"])}
    palette = palette or {}
    styles = {name: style | {"color": palette.get(name, style["color"])} for name, style in styles.items()}
    points["colour"] = points["hue"].map({name: style["color"] for name, style in styles.items()})
    if len(styles) == 1:
        points["colour"] = points["row"].map(lambda row: palette.get(row)).fillna(points["colour"])
    offsets = np.linspace(-0.42, 0.42, 2 * len(styles) + 1)[1::2]
    points["place"] = points["row"].map({row: place for place, row in enumerate(rows)})
    points["y"] = points["place"] + points["hue"].map(dict(zip(styles, offsets, strict=True)))
    names = labels(rows, 60 if is_gap and not y else 44 if len(panels) < 3 else 34)

    axes = [ax] if ax is not None else _panels(len(panels), names, len(styles), points["side"])
    in_key = dict(zip(styles, labels(styles), strict=True))
    keys = {name: Line2D([], [], label=in_key[name], **style) for name, style in styles.items() if name}
    for number, (one, panel) in enumerate(zip(axes, panels, strict=True)):
        keys |= _draw(one, points[points["panel"] == panel], styles)
        if is_gap or chance is not None:
            line = one.axvline(chance or 0, color=GREY, linewidth=0.8, linestyle="--", zorder=1, label="Chance")
            keys |= {} if is_gap else {"\0chance": line}
        if not is_gap and not zoom:
            one.set_xlim(-2, 102)
        one.set_xlabel(_axis_label(panel, xlabel, size.get(panel, ""), len(panels)), parse_math=False)
        one.xaxis.set_major_locator(MaxNLocator(5 if len(panels) < 3 else 3, steps=[1, 2, 2.5, 5, 10]))
        is_first = number % _PANELS_ACROSS == 0
        one.set_yticks(range(len(rows)) if is_first else [], names if is_first else [], parse_math=False)
        one.set_ylim(len(rows) - 0.45, -0.55)
        if highlight in rows:
            _set_off(one, rows.index(highlight))
    if doubts.has_daggers(table):
        note = f"{note} {doubts.DAGGER_NOTE}".strip()
    return finished(axes[0], list(keys.values()), caveat_of(table), note)


def _drawable(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A whole metrics.csv may have thousands of rows. Then only its overall scores are drawn, and the plot says so."""
    if len(table) > _MOST_POINTS and "facet" in table and (is_overall := table["facet"] == "overall").any():
        note = f"Only the overall rows of {len(table):,} are drawn. Choose a facet and a metric for the others."
        return table[is_overall].reset_index(drop=True), note
    return table, ""


def _numbers(table: pd.DataFrame, with_baselines: bool) -> pd.DataFrame:
    names = ["ci_low", "ci_high", "if_right", *(["chance", "constant"] if with_baselines else [])]
    numbers = table.reindex(columns=names).assign(value=table[value_column(table)]).astype(float)
    return numbers.assign(if_right=numbers["if_right"].where(numbers["if_right"] > numbers["value"] + 1e-9))


def _sizes_and_tests(table: pd.DataFrame, with_sizes: bool) -> pd.Series:
    parts = []
    if with_sizes and "n" in table:
        parts.append(table["n"].map(lambda n: "" if pd.isna(n) else f"n = {n:,.0f}"))
    if value_column(table) == "difference" and (tests := [name for name in ("p_holm", "p") if name in table]):
        words = table[tests[0]].map(p_words)
        parts.append(words.str.replace("p ", "p (Holm) ") if tests[0] == "p_holm" else words)
    return pd.Series([", ".join(filter(None, row)) for row in zip(*parts, strict=True)] or "", table.index)


def _set_off(ax: Axes, row: int) -> None:
    ax.axhspan(row - 0.5, row + 0.5, color="#fbe9dc", linewidth=0, zorder=0)
    for name in ax.get_yticklabels()[row : row + 1]:
        name.set_fontweight("bold")


def _axis_label(panel: str, xlabel: str | None, size: str, n_panels: int) -> str:
    place, colon, measured = panel.rpartition(": ")
    if n_panels < 2:
        return ", ".join(filter(None, [place + colon + (xlabel or measured), size]))
    # In about the characters that a panel has room for.
    room = max(12, int((widths()[1] - 2) * 16 / scale() / min(n_panels, _PANELS_ACROSS)))
    lines = [line for part in (place + colon, xlabel or measured, size) for line in textwrap.wrap(part, room)]
    return "\n".join(lines)


def _panels(n_panels: int, names: list[str], n_hues: int, sides: pd.Series) -> list[Axes]:
    down, across = -(-n_panels // _PANELS_ACROSS), min(n_panels, _PANELS_ACROSS)
    height = 0.55 + _ROW * (len(names) * (0.45 + 0.55 * n_hues) + 0.6) + (0.36 if n_panels > 1 else 0)
    is_wide = n_panels > 1 or max(map(len, names)) + sides.str.len().max() > 34
    panels = PaperFigure(down * height, is_wide).panels
    grid = panels.add_gridspec(down, across)
    return [panels.add_subplot(grid[number]) for number in range(n_panels)]


def _draw(ax: Axes, points: pd.DataFrame, styles: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """One panel. Returns the keys that it needs beside the colours."""
    keys = {}
    for (name, colour), part in points.groupby(["hue", "colour"], sort=False):
        style, is_bare = styles[str(name)] | {"color": colour}, part["ci_low"].isna()
        ax.hlines(part["y"], part["ci_low"], part["ci_high"], style["color"])
        ax.plot(part["value"][~is_bare].to_numpy(), part["y"][~is_bare].to_numpy(), **_UNCLIPPED, **style)
        if part["value"][is_bare].notna().any():
            ax.plot(
                part["value"][is_bare].to_numpy(), part["y"][is_bare].to_numpy(), mfc="white", **_UNCLIPPED, **style
            )
            keys["\0hollow"] = Line2D([], [], **_UNCLIPPED, **_HOLLOW)
    for name, mark in _BESIDE.items():
        if name in points and points[name].notna().any():
            place = points[name].to_numpy(), points["y"].to_numpy()
            [keys[f"\0{name}"]] = ax.plot(*place, markeredgewidth=0.8, zorder=1.8, **_UNCLIPPED, **mark)

    if (points.groupby("row")["side"].nunique() == 1).all():  # One text for a row, where its points agree.
        points = points.drop_duplicates("row").assign(y=lambda first: first["place"])
    edge = offset_copy(ax.get_yaxis_transform(), ax.get_figure(root=True), x=3, units="points")
    # All digits are equally wide, so the layout need measure only one text of each shape.
    is_measured = ~points["side"].str.replace(r"\d", "0", regex=True).duplicated()
    for y, text, measured in zip(points["y"], points["side"], is_measured, strict=True):
        ax.text(1, y, text, transform=edge, va="center", size=fine_print(), color="#555555", in_layout=measured)
    ax.grid(axis="x")
    ax.tick_params(axis="y", length=0)
    return keys
