"""General plots, in the style of seaborn: the caller names the columns for `x`, `y`, `hue` and `col`.

A plot looks at nothing but its table. It returns an ordinary figure, or with `ax=` draws there and returns that. With
nothing to draw it returns None. Scores are in the table's column `unit`, or else in percent.
"""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from analysis.core.errors import InputError, suggest
from analysis.core.notes import caveat_of
from analysis.report import unread
from analysis.report.figures import finished, new_panels
from analysis.report.theme import COLOURS, GREY, INK, fine_print, scale, series_style, themed, widths
from analysis.report.words import PERCENT, decimals, label, labels, number, p_words, title, units_of, with_unit, word
from analysis.stats.paired import LEVEL

__all__ = ["axis_name", "counts", "heatmap", "histogram", "intervals", "stacked"]

Role = str | Sequence[str] | None  # A column, or several whose values are joined.

_ALL = "All"
_MEASURES = ("benchmark", "task", "metric")  # Together they say what a score is of.
_MOST_BARS = 40
_MOST_WITH_ARROWS = 12  # More columns leave a heat map's cell no room for a second number.
_ALL_OF_100: dict[str, Any] = {"vmin": 0, "vmax": 100}
_ROW = 0.175  # Inches.
_PANELS_ACROSS = 4
_MOST_POINTS = 600
_BESIDE: dict[str, dict[str, Any]] = {
    "chance": {"marker": "|", "color": INK, "markersize": 8, "label": "Chance"},
    "constant": {"marker": "x", "color": COLOURS[5], "markersize": 4, "label": "Best constant answer"},
    "if_right": {"marker": "4", "color": INK, "markersize": 5, "label": "If unread, cut-off and failed were right"},
}
_HOLLOW: dict[str, Any] = {"marker": "o", "color": GREY, "mfc": "white", "label": "Too little data for an interval"}
_UNCLIPPED: dict[str, Any] = {"linestyle": "", "clip_on": False, "in_layout": False}


# From a table's columns to the texts of rows, colours and panels.


def _value_column(table: pd.DataFrame) -> str:
    if not isinstance(table, pd.DataFrame):
        raise InputError("This plot takes a table, such as scored.breakdown(...) or comparison.metrics.")
    if not (names := [name for name in ("estimate", "difference") if name in table]):
        raise InputError(
            f"This plot needs a column estimate or difference, and the table has {', '.join(map(str, table))}. "
            "Give it a breakdown, or a comparison's metrics or pairs."
        )
    return names[0]


def _with_columns(table: pd.DataFrame, *names: str | None) -> pd.DataFrame:
    """`table`, newly indexed, with each named column. A facet's comes from `facet` and `group`, as in metrics.csv.

    The rows of other facets are left out, and the overall ones count as the group "All". A table of
    differences gains `pair`, as in "a − b".
    """
    table = table.reset_index(drop=True)
    if {"model_a", "model_b"} <= set(table) and "pair" not in table:
        first, second = (pd.Series(labels(table[side], 28), dtype="str") for side in ("model_a", "model_b"))
        table = table.assign(pair=first + " − " + second)
    for name in filter(None, names):
        is_facet = "facet" in table and any(name in str(facet).split("/") for facet in table["facet"].unique())
        if is_facet and (name not in table or table[name].isna().any()):
            values = [_part(name, *row) for row in zip(table["facet"], table["group"].map(str), strict=True)]
            table = table.assign(**{name: values}).dropna(subset=name).reset_index(drop=True)
        elif name not in table:
            raise InputError(f"The table has no column {name}. {suggest(name, map(str, table))}")
    return table


def _part(name: str, facet: str, group: str) -> str | None:
    if facet == "overall":
        return _ALL
    facets = facet.split("/")
    if name not in facets:
        return None
    values = [group] if len(facets) == 1 else group.split("/")
    if len(values) != len(facets):
        raise InputError(f"The group {group} cannot be split into {' and '.join(facets)}. Add those as columns.")
    return values[facets.index(name)]


def _listed(role: Role) -> list[str]:
    return [role] if isinstance(role, str) else list(role or ())


def _texts(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Each row's values as one name. Of several columns, those that are the same throughout are left out."""
    shown = [column for column in columns if table[column].astype(str).nunique() > 1] or columns[-1:]
    parts = [_groups(table) if column == "group" else table[column].astype(object).map(str) for column in shown]
    parts = [part.map(title) if column in _MEASURES else part for column, part in zip(shown, parts, strict=True)]
    return pd.Series([": ".join(row) for row in zip(*parts, strict=True)] or "", table.index)


def _groups(table: pd.DataFrame) -> pd.Series:
    """Where the groups are of several facets, each is named with its facet."""
    groups = table["group"].map(str)
    if "facet" not in table:
        return groups
    is_overall = table["facet"] == "overall"
    if table["facet"][~is_overall].nunique() > 1:
        groups = table["facet"].map(str).map(title) + ": " + groups
    return groups.mask(is_overall, _ALL)


def _defaults(table: pd.DataFrame, named: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """The columns for the groups, for the models and for what is measured, without those that have a role."""
    facets = (
        [str(facet).split("/") for facet in table["facet"].unique() if facet != "overall"] if "facet" in table else [[]]
    )
    groups = ["group"] if facets and not any(name in parts for parts in facets for name in named) else []
    if len(facets) == 1 and len(facets[0]) > 1 and "group" not in named and set(facets[0]) <= set(table):
        groups = facets[0]  # A breakdown by several facets has a column for each.
    models = ["model_a", "model_b"] if {"model_a", "model_b"} & set(named) else ["pair" if "pair" in table else "model"]

    def free(columns: Sequence[str]) -> list[str]:
        return [column for column in columns if column in table and column not in named]

    return free(groups), free(models), free(_MEASURES)


def _axis_names(table: pd.DataFrame, value: str, measures: Sequence[str]) -> pd.Series:
    """What each row's `value` measures, with the unit. `measures` are the columns that may tell."""
    if value not in ("estimate", "difference"):
        return pd.Series(title(value), table.index)
    is_gap = value == "difference"
    names = pd.Series("Difference" if is_gap else "Score", table.index)
    if "metric" in table and ("metric" in measures or table["metric"].nunique() == 1):
        metrics = table["metric"].map(str)
        names = "Difference in " + metrics.map(word) if is_gap else metrics.map(title)
    return names.combine(units_of(table), lambda name, unit: with_unit(name, unit, is_gap))


def axis_name(table: pd.DataFrame) -> str:
    """What a table's scores measure, as in "Accuracy (%)", for the axis of a figure of your own."""
    return " or ".join(_axis_names(table, "estimate", ["metric"]).unique())


def _check_places(places: pd.DataFrame, roles: str) -> None:
    if places.duplicated().any():
        raise InputError(
            f"Several of the table's rows would be drawn on one place. Name what tells them apart in {roles}, as a "
            'column or a list of columns. If there is none, add one, as with assign(run="first").'
        )


def _is_percent(table: pd.DataFrame, value: str) -> bool:
    """Whether an axis from 0 to 100 suits these rows."""
    is_score = value == "estimate" and (units_of(table) == PERCENT).all()
    return bool(is_score and table[value].dropna().between(-1e-6, 100 + 1e-6).all())


def _direction(table: pd.DataFrame, shown: Sequence[str], rows: Sequence[str]) -> str:
    """Which way the differences run, where the columns that are `shown` do not name each pair."""
    if not {"model_a", "model_b"} <= set(table) or "pair" in shown:
        return ""
    first, second = (label(table[side][0]) if table[side].nunique() == 1 else "" for side in ("model_a", "model_b"))
    if first or second:
        return f"{first or 'Each model'} minus {second or 'each model'}."
    if ("model_a" in rows) == ("model_b" in rows):
        return "The first model minus the second."
    return "The row's model minus the other." if "model_a" in rows else "The other model minus the row's."


def _name_rows(ax: Axes, names: list[str], room: int) -> None:
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylim(room - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def _one_axes(ax: Axes | None, height: float, **size: Any) -> tuple[SubFigure | Axes, Axes]:
    """What to give to `finished`, and where to draw."""
    if ax is not None:
        return ax, ax
    panels = new_panels(height, **size)
    return panels, panels.subplots()


# Points with intervals.


@themed
def intervals(
    table: pd.DataFrame,
    chance: float | None = None,
    *,
    x: str | None = None,
    y: Role = None,
    hue: Role = None,
    col: Role = None,
    ax: Axes | None = None,
    beside: str | None = None,
    xlabel: str | None = None,
    zoom: bool = False,
    palette: Mapping[str, str] | Sequence[str] | str | None = None,
    highlight: str | None = None,
) -> Any:
    """Points at `x`, by default `estimate` or `difference`, with the intervals from `ci_low` to `ci_high`.

    `y` names the rows, `hue` the colours and `col` the panels. By default a row is a group and a colour is a model or
    a pair. In a table without groups a row is a model, or a metric if there is one model. A metric that has no other
    role gets a panel, or in your `ax` a row.

    `beside` names a column of text for the right edge, in place of n. Chance and the best constant answer are marked
    where the table has them; `chance` draws one line instead. An axis in percent runs from 0 to 100, or with `zoom`
    fits the data. `highlight` sets off a row. As in seaborn, `palette` is a name, a list of colours, or a dict with a
    colour for each value of `hue`, or else for each row.
    """
    x = x or _value_column(table)
    table, note = _drawable(_with_columns(table, x, beside, *_listed(y), *_listed(hue), *_listed(col)))
    if table.empty:
        return None
    is_gap = x == "difference"
    y, hue, col = _roles(table, _listed(y), _listed(hue), _listed(col), has_panels=ax is None)
    points = _places(table, x, y, hue, col)
    if ax is not None and points["panel"].nunique() > 1:
        raise InputError("One ax has room for one panel, in one unit. Leave out ax=, or give it a part of the table.")
    points = points.join(_numbers(table, x, with_baselines=chance is None))
    points["size"], own_sizes = _sizes(table, points["panel"])
    tests = _tests(table) if is_gap else ""
    points["side"] = (own_sizes + ", " + (table[beside].astype(str).fillna("") if beside else tests)).str.strip(", ")
    points["side"] += unread.daggers(table)

    rows, hues = list(points["row"].unique()), list(points["hue"].unique())
    if len(hue) == 1 and isinstance(table[hue[0]].dtype, pd.CategoricalDtype):
        hues = [str(value) for value in table[hue[0]].cat.categories]  # A value keeps its colour between plots.
    colours = _by_name(palette, hues)
    styles = {name: series_style(place) for place, name in enumerate(hues) if name in set(points["hue"])}
    styles = {name: style | {"color": colours.get(name, style["color"])} for name, style in styles.items()}
    points["colour"] = points["hue"].map({name: style["color"] for name, style in styles.items()})
    if len(styles) == 1:
        points["colour"] = points["row"].map(lambda row: colours.get(row)).fillna(points["colour"])
    offsets = np.linspace(-0.42, 0.42, 2 * len(styles) + 1)[1::2]
    points["place"] = points["row"].map(rows.index)
    points["y"] = points["place"] + points["hue"].map(dict(zip(styles, offsets, strict=True)))

    panels = points.groupby("panel", sort=False)
    names = labels(rows, 60 if len(panels) < 3 or is_gap else 34)
    target, axes = (ax, [ax]) if ax is not None else _panels(len(panels), names, len(styles), points["side"])
    in_key = dict(zip(styles, labels(styles, 60), strict=True))
    keys = {name: Line2D([], [], label=in_key[name], **style) for name, style in styles.items() if name}
    for place, (axis, (_, part)) in enumerate(zip(axes, panels, strict=True)):
        keys |= _draw_points(axis, part, styles)
        if is_gap or chance is not None:
            line = axis.axvline(chance or 0, color=GREY, linewidth=0.8, linestyle="--", zorder=1, label="Chance")
            keys |= {} if is_gap else {"\0chance": line}
        if not zoom and _is_percent(table.loc[part.index], x):
            axis.set_xlim(-2, 102)
        first = part.iloc[0]
        axis.set_xlabel(
            _axis_label(first["col"], xlabel or first["axis"], first["size"], len(axes)), parse_math=False, wrap=True
        )
        axis.xaxis.set_major_locator(MaxNLocator(5 if len(axes) < 3 else 3, steps=[1, 2, 2.5, 5, 10]))
        _name_rows(axis, names if place % _PANELS_ACROSS == 0 else [], len(rows))
        if highlight in rows:
            _set_off(axis, rows.index(highlight))
    notes = [note, _direction(table, [*y, *hue, *col], y), unread.DAGGER_NOTE if unread.has_daggers(table) else ""]
    return finished(target, list(keys.values()), caveat_of(table), " ".join(filter(None, notes)))


def _by_name(palette: Mapping[str, str] | Sequence[str] | str | None, names: list[str]) -> Mapping[str, str]:
    if palette is None or isinstance(palette, Mapping):
        return palette or {}
    return dict(zip(names, sns.color_palette(palette, len(names)).as_hex(), strict=True))


def _roles(
    table: pd.DataFrame, y: list[str], hue: list[str], col: list[str], has_panels: bool
) -> tuple[list[str], list[str], list[str]]:
    """The columns for the rows, the colours and the panels, with the defaults for those that the caller left out."""
    groups, models, measures = _defaults(table, [*y, *hue, *col])
    if not y:
        is_one_model = models == ["model"] and table["model"].nunique() == 1
        y = groups or (measures if is_one_model else models) or measures or models
    # One model needs no legend. One pair does, or the sign of its difference could not be read.
    hue = hue or [
        name for name in (*models, *groups) if name not in y and (name == "pair" or table[name].nunique() > 1)
    ]
    measures = [name for name in measures if name not in y and table[name].nunique() > 1]
    return (y, hue, [*col, *measures]) if has_panels else ([*y, *measures], hue, col)


def _places(table: pd.DataFrame, x: str, y: list[str], hue: list[str], col: list[str]) -> pd.DataFrame:
    """Each point's `row`, `hue` and `panel`, as text. A panel is one value of `col` on one `axis`."""
    places = pd.DataFrame({"row": _texts(table, y), "hue": _texts(table, hue)})
    places["col"] = _texts(table, [name for name in col if name != "metric"])
    places["axis"] = _axis_names(table, x, col)
    places["panel"] = places["col"] + ": " + places["axis"]
    _check_places(places, "hue=, y= or col=")
    return places


def _drawable(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A whole metrics.csv may have thousands of rows. Then only its overall scores are drawn, and the plot says so."""
    if len(table) > _MOST_POINTS and "facet" in table and (is_overall := table["facet"] == "overall").any():
        note = f"Only the overall rows of {len(table):,} are drawn. Choose a facet and a metric for the others."
        return table[is_overall].reset_index(drop=True), note
    return table, ""


def _numbers(table: pd.DataFrame, x: str, with_baselines: bool) -> pd.DataFrame:
    names = ["ci_low", "ci_high", "if_right", *(["chance", "constant"] if with_baselines else [])]
    is_about_x = x in ("estimate", "difference") or not {"estimate", "difference"} & set(table)
    numbers = table.filter(names if is_about_x else []).reindex(columns=names).assign(value=table[x]).astype(float)
    numbers["is_bare"] = numbers["ci_low"].isna() & (is_about_x and "ci_low" in table)
    return numbers.assign(if_right=numbers["if_right"].where(numbers["if_right"] > numbers["value"] + 1e-9))


def _sizes(table: pd.DataFrame, panels: pd.Series) -> tuple[pd.Series, pd.Series]:
    """For each point, the n that most of its panel's points share, for the axis; and its own, if that is another."""
    sizes = table.reindex(columns=["n"])["n"].map("n = {:,.0f}".format, na_action="ignore").astype(str).fillna("")
    share = sizes.groupby([panels, sizes]).transform("size") / sizes.groupby(panels).transform("size")
    is_usual = (share > 2 / 3) & (sizes != "")
    usual = sizes.where(is_usual).groupby(panels).transform("first")
    usual += is_usual.groupby(panels).transform("all").map({True: "", False: " unless shown"})
    return usual.fillna(""), sizes.mask(is_usual, "")


def _tests(table: pd.DataFrame) -> pd.Series | str:
    if "p_holm" in table:
        return table["p_holm"].map(p_words).str.replace("p ", "p (Holm) ")
    return table["p"].map(p_words) if "p" in table else ""


def _set_off(ax: Axes, row: int) -> None:
    ax.axhspan(row - 0.5, row + 0.5, color="#fbe9dc", linewidth=0, zorder=0)
    for name in ax.get_yticklabels()[row : row + 1]:
        name.set_fontweight("bold")


def _axis_label(col: str, measured: str, size: str, n_panels: int) -> str:
    if n_panels == 1:
        return ", ".join(filter(None, [col, measured, size]))
    # In about the characters that a panel has room for.
    room = max(12, int((widths()[1] - 2) * 16 / scale() / min(n_panels, _PANELS_ACROSS)))
    return "\n".join(line for part in (col, measured, size) for line in textwrap.wrap(part, room))


def _panels(n_panels: int, names: list[str], n_hues: int, sides: pd.Series) -> tuple[SubFigure, list[Axes]]:
    down, across = math.ceil(n_panels / _PANELS_ACROSS), min(n_panels, _PANELS_ACROSS)
    height = 0.55 + _ROW * (len(names) * (0.45 + 0.55 * n_hues) + 0.6) + (0.36 if n_panels > 1 else 0)
    panels = new_panels(down * height, wide=n_panels > 1 or max(map(len, names)) + sides.str.len().max() > 34)
    grid = panels.add_gridspec(down, across)
    return panels, [panels.add_subplot(grid[place]) for place in range(n_panels)]


def _draw_points(ax: Axes, points: pd.DataFrame, styles: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """One panel. Returns the keys that it needs beside the colours."""
    keys = {}
    for (name, colour), part in points.groupby(["hue", "colour"], sort=False):
        style, is_bare = styles[str(name)] | {"color": colour}, part["is_bare"]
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
    for y, text in zip(points["y"], points["side"], strict=True):
        ax.text(1, y, text, transform=edge, va="center", size=fine_print(), color="#555555")
    ax.grid(axis="x")
    return keys


# Heat maps.


@themed
def heatmap(table: pd.DataFrame, *, x: Role = None, y: Role = None, ax: Axes | None = None) -> Any:
    """One metric's scores or differences over two columns, with n.

    By default a row is a group and a column is a model or a pair. A breakdown by two facets has one on each side.
    """
    value, across, down = _value_column(table), _listed(x), _listed(y)
    named = [*down, *across]
    table = _with_columns(table, *named)
    if table.empty:
        return None
    groups, models, measures = _defaults(table, named)
    down = down or groups[:1] or models
    across = across or [name for name in (*models, *groups) if name not in down]
    measured = _axis_names(table, value, measures)
    if measured.nunique() > 1:
        raise InputError(
            f"A heat map shows one metric in one unit, and this table has {'; '.join(measured.unique()[:4])}. Keep "
            'one, as with breakdown(..., task=, metric=), or name "metric" in x= or y=.'
        )
    places = pd.DataFrame({"row": _texts(table, down), "column": _texts(table, across)})
    _check_places(places, "x= or y=")
    texts, note = _score_texts(table, places["column"].nunique()) if value == "estimate" else _difference_texts(table)
    if "n" in table:
        sizes = table["n"].map(" (n = {:,.0f})".format)
        if (sizes.groupby(places["row"]).nunique() == 1).all():
            places["row"] = labels(places["row"]) + sizes
        else:
            texts += sizes
    rows, columns = places["row"].unique(), places["column"].unique()
    values, texts = (
        places.assign(cell=cell)
        .pivot(index="row", columns="column", values="cell")
        .reindex(index=rows, columns=columns)
        for cell in (table[value], texts)
    )

    longest = max(len(label(name, 58)) for name in columns)
    is_slanted = longest * len(columns) > 85
    height = 0.55 + 0.2 * max(len(rows), 4) + (0.04 * longest if is_slanted else 0)
    target, ax = _one_axes(ax, height, wide=True)
    colours = diverging(values) if value == "difference" else _ALL_OF_100 if _is_percent(table, value) else {}
    bar = {"label": textwrap.fill(measured[0], 8 + 3 * max(len(rows), 4), break_long_words=False), "pad": 0.02}
    cells(ax, values, texts, cbar=True, cbar_kws=bar | {"aspect": 8 + len(rows)}, **colours)
    if is_slanted:
        ax.set_xticks(ax.get_xticks(), labels(columns, 58), rotation=40, ha="right", rotation_mode="anchor")
    direction = _direction(table, [*down, *across], down)
    return finished(target, [], caveat_of(table), f"{direction} {note}".strip())


def _cell_numbers(table: pd.DataFrame, column: str, value: str) -> pd.Series:
    """Percentages are whole numbers. In any other unit, all cells have the decimals of the largest."""
    unit = units_of(table)[0]
    digits = 0 if unit == PERCENT else decimals({"estimate": table[value].abs().max(), "unit": unit})
    return table[column].map(lambda cell: number(cell, value == "difference", digits))


def _score_texts(table: pd.DataFrame, n_columns: int) -> tuple[pd.Series, str]:
    texts = _cell_numbers(table, "estimate", "estimate")
    if not unread.has_doubts(table):
        return texts, ""
    if n_columns > _MOST_WITH_ARROWS:
        return texts, "Unread, cut-off and failed replies count as wrong; metrics.csv says what they could add."
    if_right = _cell_numbers(table, "if_right", "estimate")
    texts += ("→" + if_right).where(table["if_right"].notna() & (if_right != texts), "")
    return texts, "After an arrow: the score if the unread, cut-off and failed replies were right."


def _difference_texts(table: pd.DataFrame) -> tuple[pd.Series, str]:
    texts, notes = _cell_numbers(table, "difference", "difference"), []
    if "p_holm" in table:
        texts += np.where(table["p_holm"] < LEVEL, "*", "")
        notes.append("* p < 0.05 after Holm's correction.")
    if unread.has_daggers(table):
        notes.append(unread.DAGGER_NOTE)
    return texts + unread.daggers(table).str.strip(), " ".join(notes)


def diverging(values: pd.DataFrame) -> dict[str, Any]:
    """Colours for differences, centred on zero."""
    reach = 1.3 * (np.nan_to_num(values.astype(float).abs().max().max()) or 1)
    return {"cmap": "RdBu", "vmin": -reach, "vmax": reach}


def cells(ax: Axes, values: pd.DataFrame, texts: pd.DataFrame, **options: Any) -> None:
    """Draw `values` in colour, with the text at the same place of `texts` on each. `options` go to `sns.heatmap`."""
    longest = max((len(text) for text in texts.to_numpy().flat if isinstance(text, str)), default=1)
    inches = 0.65 * ax.figure.bbox.width / ax.figure.dpi / values.shape[1]  # About a cell's width.
    style = {"size": min(fine_print(), 72 * inches / (0.55 * longest)), "in_layout": False}
    options = {"cmap": mpl.rcParams["image.cmap"], "cbar": False, "xticklabels": False, "yticklabels": False} | options
    sns.heatmap(values.astype(float), annot=texts, fmt="", annot_kws=style, linewidths=0.6, ax=ax, **options)
    ax.set_xticks(np.arange(values.shape[1]) + 0.5, labels(values.columns, 58), parse_math=False)
    ax.set_yticks(np.arange(len(values)) + 0.5, labels(values.index, 60), parse_math=False)
    ax.set(xlabel="", ylabel="")
    ax.tick_params(length=0)


# Counts, histograms and parts of a whole.


@themed
def counts(items: pd.DataFrame, *columns: str, unit: str = "Questions", ax: Axes | None = None) -> Any:
    """How many items have each value, a panel a column. A list counts under each of its values."""
    shown = {column: _tallied(items[column]) for column in columns if column in items and items[column].notna().any()}
    if not shown:
        return None
    if ax is not None and len(shown) > 1:
        raise InputError("One ax has room for one column. Call counts once for each.")
    most = max(map(len, shown.values()))
    target = new_panels(0.75 + 0.15 * most, wide=len(shown) > 1) if ax is None else ax
    axes = [target] if isinstance(target, Axes) else list(target.subplots(1, len(shown), squeeze=False)[0])
    for one, (column, tallies) in zip(axes, shown.items(), strict=True):
        bars = one.barh(range(len(tallies)), tallies.to_numpy(), 0.72, color=series_style(0)["color"])
        one.bar_label(bars, [f"{n:,}" for n in tallies], padding=2, size=fine_print())
        _name_rows(one, [label(value, 40) for value in tallies.index], most)
        one.set(xlim=(0, max(tallies.max(), 1) * 1.25), xlabel=unit)
        one.set_title(title(column), loc="left")
        one.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    has_lists = any(isinstance(value, list) and len(value) > 1 for column in shown for value in items[column])
    note = "A question with several labels counts under each." if has_lists else ""
    return finished(target, [], caveat_of(items), note)


def _tallied(values: pd.Series) -> pd.Series:
    """Categories and short labels in their own order, and any others with the most common first."""
    tallies = (values.explode() if values.dtype == object else values).value_counts().sort_index()
    if not isinstance(values.dtype, pd.CategoricalDtype) and any(len(str(value)) > 2 for value in tallies.index):
        tallies = tallies.sort_values(ascending=False, kind="stable")
    if len(tallies) <= _MOST_BARS:
        return tallies
    rest = tallies.iloc[_MOST_BARS - 1 :]
    return pd.concat([tallies.iloc[: _MOST_BARS - 1], pd.Series({f"({len(rest)} others)": rest.sum()})])


@themed
def histogram(
    values: pd.Series, name: str, unit: str, bins: Sequence[float] | str = "auto", *, ax: Axes | None = None
) -> Any:
    """The distribution of `values`, whose axis is labelled `name`. `unit` is what is counted, as in "Clips"."""
    if (known := values.dropna()).empty:
        return None
    target, ax = _one_axes(ax, 1.9)
    is_discrete = isinstance(bins, str) and pd.api.types.is_integer_dtype(known) and known.max() - known.min() < 40
    colour = series_style(0)["color"]
    sns.histplot(x=known.to_numpy(), bins=bins, discrete=is_discrete, color=colour, alpha=1, linewidth=0.4, ax=ax)
    ax.set(xlabel=name, ylabel=f"{unit} (n = {len(known):,})")
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    if is_discrete:
        ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        ax.set_xlim(known.min() - 1.5, known.max() + 1.5)
    return finished(target)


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
    table = _with_columns(table, x, y, hue)
    if table.empty:
        return None
    if table.duplicated([y, hue]).any():
        raise InputError(f"Several of the table's rows have the same {y} and {hue}. Keep one model and one task.")
    first = table.drop_duplicates(y)
    parts = table.pivot(index=y, columns=hue, values=x).reindex(index=first[y], columns=table[hue].unique()).fillna(0)
    names = [_ALL if name == "all" else label(name) for name in first[y]]
    if "n" in table:
        names = [f"{name} (n = {n:,})" for name, n in zip(names, first["n"], strict=True)]
    target, ax = _one_axes(ax, 0.5 + 0.19 * len(parts), width=5.6)
    starts, longest, keys = parts.cumsum(axis=1) - parts, max(parts.sum(axis=1).max(), 1), []
    for part, name in enumerate(parts):
        colour, lengths = series_style(part)["color"], parts[name]
        keys.append(ax.barh(range(len(parts)), lengths, 0.75, starts[name], color=colour, label=title(str(name))))
        ink = "white" if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) < 0.5 else "black"
        for place in np.flatnonzero(lengths >= 0.05 * longest).tolist():
            middle, length = starts[name].iloc[place] + lengths.iloc[place] / 2, lengths.iloc[place]
            text = f"{length:,.0f}" if longest > 50 or length % 1 == 0 else f"{length:.{1 if longest > 1 else 2}f}"
            ax.text(middle, place, text, ha="center", va="center", size=fine_print(), color=ink, in_layout=False)
    _name_rows(ax, names, len(names))
    unit = units_of(table)[0]
    ax.set(
        xlim=(0, longest),
        xlabel=xlabel or (with_unit("Share" if unit == PERCENT else "Total", unit) if x == "estimate" else title(x)),
    )
    return finished(target, keys, caveat_of(table))
