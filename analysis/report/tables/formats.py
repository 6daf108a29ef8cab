"""Writing a table as CSV, and through pandas's Styler as HTML."""

from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup, escape
from pandas.io.formats.style import Styler

from analysis.core.files import digest, write_text
from analysis.report.tables.cells import Table


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """A spreadsheet runs a cell that starts with = + - or @ as a formula; after an apostrophe it does not."""

    def is_risky(value: Any) -> bool:
        return isinstance(value, str) and (value.lstrip()[:1] in ("=", "+", "-", "@") or value[:1] in ("\t", "\r"))

    def defused(value: Any) -> Any:
        return f"'{value}" if is_risky(value) else value

    safe = table.rename(columns=defused)
    for place, kind in enumerate(table.dtypes):
        cells = table.iloc[:, place]
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(place, cells.astype(object).map(defused))
    text = safe.to_csv(index=False, float_format="%.8g", lineterminator="\r\n")
    write_text(path, text.replace("\0", "\ufffd"), sync=False)  # pandas and spreadsheets end a cell at a NUL.


def html(table: Table, caption: str = "", most_rows: int | None = None) -> Markup:
    """The table under its caption."""
    rows, styles, width = [], [], table.text.shape[1]
    for row, texts in enumerate(table.text.iloc[:most_rows].to_numpy().tolist()):
        if heading := table.blocks.get(row):
            rows.append([f"<i>{escape(heading)}</i>", *[""] * (width - 1)])
            styles.append([""] * width)
        rows.append([_cell(table, text, row, column) for column, text in enumerate(texts)])
        styles.append([_css(table.css.get((row, column), {})) for column in range(width)])
    headings = [
        str(escape(name) if place not in table.spans else Markup("{}<br>{}").format(table.spans[place], name))
        for place, name in enumerate(table.text.columns)
    ]
    aligned: list[Any] = [
        {"selector": f".col{n}", "props": "text-align:right;white-space:nowrap" if is_numeric else "text-align:left"}
        for n, is_numeric in enumerate(table.are_numeric)
    ]
    styler = Styler(pd.DataFrame(rows), cell_ids=False).hide().format_index(lambda place: headings[place], axis=1)
    styler = styler.set_table_styles(aligned).set_uuid(digest([caption, rows])[:8])
    # The format and the limits are given, so that pandas's options, which are the user's, do not change the cells.
    styler = styler.format(str).apply(lambda _: pd.DataFrame(styles), axis=None)
    shown = styler.to_html(max_rows=len(rows), max_columns=width)
    return Markup("<p><small>{}</small></p>{}").format(caption, Markup(shown))


def _cell(table: Table, text: str, row: int, column: int) -> str:
    text = str(escape(text))
    # As tags, since JupyterLab drops the styles from a notebook that papermill wrote.
    for tag in table.emphases(row, column):
        text = f"<{tag}>{text}</{tag}>"
    return f"{text}<br><small>{escape(below)}</small>" if (below := table.below.get((row, column))) else text


def _css(style: dict[str, str]) -> str:
    return "".join(f"{name}:{value};" for name, value in style.items()).replace("<", "")
