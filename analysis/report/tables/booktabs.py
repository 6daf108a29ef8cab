"""A table as LaTeX that needs only booktabs, and that fits the venue whose theme is in use."""

from itertools import groupby, product

from analysis.report.tables.cells import Table
from analysis.report.tables.typesetting import MARKS, SMALLER, Layout, fit, wrapped
from analysis.report.tex import label_of, running_text, tex
from analysis.report.theme import table_room
from analysis.results.marks import SYNTHETIC

_MARKS = dict(zip(MARKS, (r"\uparrow", r"\downarrow", "*", r"\dagger"), strict=True))
_COMMANDS = {"b": r"\textbf", "i": r"\textit", "u": r"\underline"}
_FLOATS_IN_WAITING = 10  # LaTeX stops if too many floats wait for their page.


def latex(table: Table, caption: str, name: str) -> str:
    """A float with the label `tab:<name>`. What one float cannot hold goes on in `tab:<name>:2`, and so on."""
    are_numeric, label = table.are_numeric, f"tab:{label_of(name)}"
    layout = fit(table, are_numeric, caption, table_room())
    environment = "table*" if layout.is_wide else "table"
    mark = f" {SYNTHETIC}" if SYNTHETIC in caption else ""
    lines = []
    for number, (columns, rows) in enumerate(product(layout.columns, layout.rows), 1):
        lines += [
            rf"\begin{{{environment}}}[tp]",
            r"\centering",
            rf"\caption{{{running_text(caption)}}}"
            if number == 1
            else rf"\caption{{Table~\ref{{{label}}}, continued.{mark}}}",
            rf"\label{{{label if number == 1 else f'{label}:{number}'}}}\smallskip",
            rf"\fontsize{{{layout.size}}}{{{layout.size + 2}}}\selectfont",
            rf"\setlength{{\tabcolsep}}{{{layout.gap / 2:.1f}pt}}",
            rf"\begin{{tabular}}{{{''.join('r' if are_numeric[place] else 'l' for place in columns)}}}",
            r"\toprule",
            *_headings(table, layout, columns, are_numeric),
            *_body(table, layout, columns, rows, are_numeric),
            r"\bottomrule",
            r"\end{tabular}",
            rf"\end{{{environment}}}",
        ]
        if number % _FLOATS_IN_WAITING == 0:
            lines.append(r"\clearpage")
    return "\n".join(lines) + "\n"


def _headings(table: Table, layout: Layout, columns: list[int], are_numeric: list[bool]) -> list[str]:
    spans, rules, start = [], [], 1
    for span, places in groupby(columns, table.spans.get):
        widths = [layout.widths[place] for place in places]
        text = _heading(wrapped(span or "", _across(widths, layout)), "c")
        spans.append(rf"\multicolumn{{{len(widths)}}}{{c}}{{{text}}}")
        if span:
            rules.append(rf"\cmidrule(lr){{{start}-{start + len(widths) - 1}}}")
        start += len(widths)
    names = [
        _heading(wrapped(str(table.text.columns[place]), layout.widths[place]), "r" if are_numeric[place] else "l")
        for place in columns
    ]
    return [_row(spans), "".join(rules), _row(names)] if rules else [_row(names)]


def _body(table: Table, layout: Layout, columns: list[int], rows: range, are_numeric: list[bool]) -> list[str]:
    lines, texts = [], table.text.to_numpy().tolist()
    for row in rows:
        if row == rows.start or row in table.blocks:
            lines.append(r"\midrule")
            # A float that starts inside a block repeats its heading.
            if heading := table.blocks.get(max((start for start in table.blocks if start <= row), default=-1)):
                room = _across([layout.widths[place] for place in columns], layout)
                text = _text(wrapped(heading, room / 1.1), ["i"])
                lines.append(_row([rf"\multicolumn{{{len(columns)}}}{{l}}{{{text}}}"]))
        cells = []
        for place in columns:
            text, emphases = texts[row][place], table.emphases(row, place)
            if are_numeric[place]:
                cells.append(_number(text, emphases))
            else:
                cells.append(_text(wrapped(text, layout.widths[place], "b" in emphases), emphases))
        lines.append(_row(cells))
        if any(below := [table.below.get((row, place), "") for place in columns]):
            size = rf"\fontsize{{{round(layout.size * SMALLER)}}}{{{layout.size}}}\selectfont"
            lines.append(_row([f"{{{size} {tex(text)}}}" for text in below]))
    return lines


def _across(widths: list[float], layout: Layout) -> float:
    return sum(widths) + (len(widths) - 1) * 0.8 * layout.gap / layout.size


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _number(text: str, emphases: list[str]) -> str:
    """Its marks take no room, so that the digits of a column stay in line."""
    bare = text.rstrip(MARKS)
    marks = "".join(_MARKS[mark] for mark in text[len(bare) :])
    return _emphasised(bare, emphases) + (rf"\rlap{{$^{{{marks}}}$}}" if marks else "")


def _heading(lines: list[str], side: str) -> str:
    stack = r"\\".join(_emphasised(line, []) for line in lines)
    return stack if len(lines) == 1 else rf"\shortstack[{side}]{{{stack}}}"


def _text(lines: list[str], emphases: list[str]) -> str:
    texts = [_emphasised(line, emphases) for line in lines]
    return texts[0] if len(texts) == 1 else r"\vtop{" + "".join(rf"\hbox{{\strut{text}}}" for text in texts) + "}"


def _emphasised(text: str, emphases: list[str]) -> str:
    text = f"{{{tex(text)}}}"  # In braces: after `\\`, LaTeX would take a leading [ or * for an argument.
    for number, tag in enumerate(emphases):
        text = f"{_COMMANDS[tag]}{{{text}}}" if number else _COMMANDS[tag] + text
    return text
