"""A table as LaTeX, through pandas's Styler. It needs only booktabs, and fits the venue whose theme is in use."""

from collections.abc import Iterator
from itertools import groupby, product
from typing import Any, NamedTuple

import pandas as pd
from pandas.io.formats.style import Styler

from analysis.report.tables.cells import Table
from analysis.report.tables.typesetting import MARKS, SMALLER, Layout, fit, wrapped
from analysis.report.tex import label_of, running_text, tex
from analysis.report.theme import table_room
from analysis.core.notes import SYNTHETIC

_MARKS = dict(zip(MARKS, (r"\uparrow", r"\downarrow", "*", r"\dagger"), strict=True))
# Styler's styles for LaTeX. Each is a command, and how it takes the cell's text.
_EMPHASES = {"b": "textbf:--rwrap;", "i": "textit:--rwrap;", "u": "underline:--rwrap;"}
_RULE_ABOVE = "midrule:--nowrap;"
_FLOATS_IN_WAITING = 10  # LaTeX stops if too many floats wait for their page.


class _Row(NamedTuple):
    """For each column, a cell's LaTeX and its styles."""

    cells: list[str]
    styles: list[str]


def latex(table: Table, caption: str, name: str) -> str:
    """A float with the label `tab:<name>`. What one float cannot hold goes on in `tab:<name>:2`, and so on."""
    label = f"tab:{label_of(name)}"
    layout = fit(table, caption, table_room())
    continued = rf"Table~\ref{{{label}}}, continued." + (f" {SYNTHETIC}" if SYNTHETIC in caption else "")
    floats = []
    for number, (columns, rows) in enumerate(product(layout.columns, layout.rows), 1):
        styler = _styler(table, layout, columns, rows)
        if number == 1:
            floats.append(_float(styler, layout, running_text(caption), label))
        else:
            floats.append(_float(styler, layout, continued, f"{label}:{number}"))
        if number % _FLOATS_IN_WAITING == 0:
            floats.append("\\clearpage\n")
    return "".join(floats)


def _float(styler: Styler, layout: Layout, caption: str, label: str) -> str:
    commands = {
        "label": f"{{{label}}}",
        "smallskip": "",
        "fontsize": rf"{{{layout.size}}}{{{layout.size + 2}}}\selectfont",
        "setlength": rf"{{\tabcolsep}}{{{layout.gap / 2:.1f}pt}}",
    }
    styles: list[Any] = [{"selector": command, "props": [("", rest)]} for command, rest in commands.items()]
    # pandas 3.0 would cut the table to the user's limits for display.
    with pd.option_context("styler.render.max_rows", None, "styler.render.max_columns", None):
        return styler.set_table_styles(styles, overwrite=False).to_latex(
            environment="table*" if layout.is_wide else "table",
            position="tp",
            position_float="centering",
            caption=caption,
            hrules=True,
            sparse_columns=True,
            multicol_align="c",
        )


def _styler(table: Table, layout: Layout, columns: list[int], rows: range) -> Styler:
    """One float's part of the table. Its cells are LaTeX already: Styler's own escaping leaves Δ and ± as they are."""
    body = list(_rows(table, layout, columns, rows))
    headings = _headings(table, layout, columns)
    cells = pd.DataFrame([row.cells for row in body], columns=headings, dtype=object)
    styles = pd.DataFrame([row.styles for row in body], columns=headings, dtype=object)
    sides: list[Any] = [{"selector": "column_format", "props": [("", "".join(_side(table, n) for n in columns))]}]
    styler = Styler(cells, table_styles=sides).format(str).apply(lambda _: styles, axis=None)
    return styler.hide().hide(axis="columns", level="place")


def _headings(table: Table, layout: Layout, columns: list[int]) -> pd.MultiIndex:
    """Any shared headings, and each column's own. Its place stands between, or Styler would join two of one name."""
    spans: list[str] = []
    rules = ""
    for span, places in groupby(columns, table.spans.get):
        widths = [layout.widths[place] for place in places]
        if span:
            rules += rf"\cmidrule(lr){{{len(spans) + 1}-{len(spans) + len(widths)}}}"
        spans += [_stacked(wrapped(span or "", _across(widths, layout)), "c")] * len(widths)
    names = [
        _stacked(wrapped(str(table.text.columns[place]), layout.widths[place]), _side(table, place))
        for place in columns
    ]
    names[0] = rules + names[0]
    levels = {"span": spans, "place": columns, "name": names} if rules else {"place": columns, "name": names}
    return pd.MultiIndex.from_frame(pd.DataFrame(levels))


def _rows(table: Table, layout: Layout, columns: list[int], rows: range) -> Iterator[_Row]:
    """The table's rows, each block of them under a rule and its heading, and the smaller lines under cells."""
    texts, empty = table.text.to_numpy().tolist(), [""] * (len(columns) - 1)
    for row in rows:
        rule = _RULE_ABOVE if row in table.blocks and row != rows.start else ""
        block = max((start for start in table.blocks if start <= row), default=-1)
        # A float that starts inside a block repeats its heading.
        if row in (block, rows.start) and (heading := table.blocks.get(block)):
            room = _across([layout.widths[place] for place in columns], layout)
            text = _wrapped_cell(wrapped(heading, room / 1.1))
            yield _Row([rf"\multicolumn{{1}}{{l}}{{\rlap{{\textit{{{text}}}}}}}", *empty], [rule, *empty])
            rule = ""
        cells, styles = [], []
        for place in columns:
            text, emphases = texts[row][place], table.emphases(row, place)
            is_numeric = table.are_numeric[place]
            cells.append(
                _number(text) if is_numeric else _wrapped_cell(wrapped(text, layout.widths[place], "b" in emphases))
            )
            styles.append("".join(_EMPHASES[tag] for tag in emphases))
        yield _Row(cells, [rule + styles[0], *styles[1:]])
        if any(below := [table.below.get((row, place), "") for place in columns]):
            size = rf"\fontsize{{{round(layout.size * SMALLER)}}}{{{layout.size}}}\selectfont"
            yield _Row([f"{{{size} {tex(text)}}}" for text in below], ["", *empty])


def _side(table: Table, place: int) -> str:
    return "r" if table.are_numeric[place] else "l"


def _across(widths: list[float], layout: Layout) -> float:
    return sum(widths) + (len(widths) - 1) * 0.8 * layout.gap / layout.size


def _number(text: str) -> str:
    """Its marks take no room, so that the digits of a column stay in line."""
    bare = text.rstrip(MARKS)
    marks = "".join(_MARKS[mark] for mark in text[len(bare) :])
    return _line(bare) + (rf"\rlap{{$^{{{marks}}}$}}" if marks else "")


def _stacked(lines: list[str], side: str) -> str:
    stack = r"\\".join(map(_line, lines))
    return stack if len(lines) == 1 else rf"\shortstack[{side}]{{{stack}}}"


def _wrapped_cell(lines: list[str]) -> str:
    texts = [_line(line) for line in lines]
    return texts[0] if len(texts) == 1 else r"\vtop{" + "".join(rf"\hbox{{\strut {text}}}" for text in texts) + "}"


def _line(text: str) -> str:
    """After `\\\\` or a rule, LaTeX would take a leading [ or * for an argument. Braces prevent that."""
    line = tex(text)
    return f"{{{line}}}" if line.startswith(("[", "*")) else line
