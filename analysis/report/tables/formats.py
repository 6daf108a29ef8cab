"""Writing a table as CSV, and through pandas's Styler as HTML and LaTeX."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup, escape

from analysis.core.files import digest, write_text
from analysis.report.tables.cells import Table
from analysis.report.tex import tex

# A style that both formats can show: its CSS, then its HTML tag and its LaTeX command.
_EMPHASES = {
    ("font-weight", "bold"): ("b", r"\textbf"),
    ("font-style", "italic"): ("i", r"\textit"),
    ("text-decoration", "underline"): ("u", r"\underline"),
}


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """A spreadsheet runs a cell that starts with = + - or @ as a formula; after an apostrophe it does not."""

    def defused(value: Any) -> Any:
        risky = isinstance(value, str) and (value.lstrip()[:1] in ("=", "+", "-", "@") or value[:1] in ("\t", "\r"))
        return f"'{value}" if risky else value

    safe = table.rename(columns=defused)
    for place, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(place, table.iloc[:, place].astype(object).map(defused))
    text = safe.to_csv(index=False, float_format="%.8g", lineterminator="\r\n")
    write_text(path, text.replace("\0", "\ufffd"))  # pandas and spreadsheets end a cell at a NUL.


def html(table: Table, caption: str = "", most_rows: int | None = None) -> Markup:
    """The table under its caption."""

    def cell(text: str, css: dict[str, str]) -> str:
        text = str(escape(text))
        # As tags, since JupyterLab drops the styles from a notebook that papermill wrote.
        for tag, _ in _emphases(css):
            text = f"<{tag}>{text}</{tag}>"
        return text

    cells = _marked_up(table, cell).iloc[:most_rows]
    css = pd.DataFrame("", cells.index, cells.columns)
    for (row, column), style in table.css.items():
        if row < len(css):
            css.iat[row, column] = "".join(f"{name}:{value};" for name, value in style.items()).replace("<", "")
    aligned = [
        {"selector": f".col{n}", "props": "text-align:right;white-space:nowrap" if is_numeric else "text-align:left"}
        for n, is_numeric in enumerate(_are_numeric(table))
    ]
    styler = _styler(cells, [str(escape(name)) for name in table.text]).set_table_styles(aligned)
    styler = styler.set_uuid(digest([caption, cells.to_numpy().tolist()])[:8]).apply(lambda _: css, axis=None)
    return Markup("<p><small>{}</small></p>{}").format(caption, Markup(styler.to_html()))


def latex(table: Table, caption: str, name: str) -> str:
    """A float with the label `tab:<name>`. It needs only \\usepackage{booktabs}."""

    def cell(text: str, css: dict[str, str]) -> str:
        text = f"{{{tex(text)}}}"  # In braces: after `\\`, LaTeX would take a leading [ or * for an argument.
        for number, (_, command) in enumerate(_emphases(css)):
            text = f"{command}{{{text}}}" if number else command + text
        return text

    widths = [int(values.str.len().max()) for _, values in table.text.items()]
    # A long heading is stacked above its column, and does not widen it.
    headings = [
        textwrap.wrap(str(heading), max(width, 14), break_long_words=False) or [""]
        for heading, width in zip(table.text, widths, strict=True)
    ]
    characters = sum(max([width, *map(len, lines)]) + 2 for width, lines in zip(widths, headings, strict=True))
    size = "small" if characters < 100 else "scriptsize" if characters < 130 else "tiny"
    stacks = [r"\\".join(cell(line, {}) for line in lines) for lines in headings]
    stacks = [rf"\shortstack{{{stack}}}" if r"}\\{" in stack else stack for stack in stacks]
    alignment = "".join("r" if is_numeric else "l" for is_numeric in _are_numeric(table))
    tabular = _styler(_marked_up(table, cell), stacks).to_latex(column_format=alignment, hrules=True)
    environment = "table*" if characters > 50 else "table"
    lines = [
        rf"\begin{{{environment}}}",
        rf"\centering\{size}\setlength{{\tabcolsep}}{{{4 if characters < 115 else 1.5}pt}}",
        rf"\caption{{{tex(caption)}}}",
        rf"\label{{tab:{name.encode('ascii', 'backslashreplace').decode().replace(chr(92), '')}}}\smallskip",
        tabular.rstrip(),
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def _emphases(css: dict[str, str]) -> list[tuple[str, str]]:
    return [markup for (name, value), markup in _EMPHASES.items() if css.get(name) == value]


def _marked_up(table: Table, cell: Callable[[str, dict[str, str]], str]) -> pd.DataFrame:
    rows = enumerate(table.text.to_numpy().tolist())
    return pd.DataFrame([[cell(text, table.css.get((i, j), {})) for j, text in enumerate(row)] for i, row in rows])


def _styler(cells: pd.DataFrame, headings: list[str]) -> Any:
    return cells.style.hide().format_index(lambda place: headings[place], axis=1)


def _are_numeric(table: Table) -> list[bool]:
    return [bool(values.str.fullmatch(r"[-+<–\d.,\[\]/†*e% ]+").all()) for _, values in table.text.items()]
