"""From tidy cells to a table with row groups and headings over several columns."""

from typing import Any

import pandas as pd
from pandas.io.formats.style import Styler

from analysis.core.notes import joined
from analysis.report.tables import styled
from analysis.report.words import number

_DEFAULTS = {"span": "", "block": "", "mark": "", "note": "", "is_best": False, "set_apart": False}


def table(cells: pd.DataFrame, intervals: bool = False, heading: str = "Model") -> Styler | None:
    """The table of `score_cells`, `context_cells` or `ablation_cells`, for `report.add`.

    Blocks and rows come in the cells' order, and columns in that of `place`. With `intervals`, each score has its 95%
    interval below it. The first row holds each column's n, and a row that is set apart has its own beside its name.
    """
    if cells.empty:
        return None
    absent = [name for name in (*_DEFAULTS, "estimate", "difference", "ci_low", "ci_high") if name not in cells]
    cells = cells.reset_index(drop=True).assign(**dict.fromkeys(absent)).fillna(_DEFAULTS)
    note, cells = joined(cells["note"].unique()), cells.dropna(subset="row")
    columns = cells.drop_duplicates("place").sort_values("place")
    place_of = {place: position for position, place in enumerate(columns["place"], 1)}

    texts, blocks = [["n", *(f"{size:,.0f}" for size in columns["size"])]], [""]
    bold, below = [[False] * len(texts[0])], [[""] * len(texts[0])]
    for block, of_block in cells.groupby("block", sort=False):
        for name, of_row in of_block.groupby("row", sort=False):
            texts.append([_name(str(name), of_row), *["–"] * len(columns)])
            blocks.append(str(block))
            bold.append([False] * len(texts[0]))
            below.append([""] * len(texts[0]))
            for cell in of_row.to_dict("records"):
                place = place_of[cell["place"]]
                texts[-1][place], bold[-1][place] = _value(cell) + cell["mark"], bool(cell["is_best"])
                if intervals and pd.notna(cell["ci_low"]):
                    below[-1][place] = f"[{number(cell['ci_low'])}, {number(cell['ci_high'])}]".replace("-", "−")
    headings = pd.MultiIndex.from_arrays([["", *columns["span"]], [heading, *columns["column"]]])
    tidy = cells.drop(columns=["note", *absent], errors="ignore")
    return styled(
        pd.DataFrame(texts, columns=headings), row_groups=blocks, bold=bold, below=below, note=note, tidy=tidy
    )


def _value(cell: dict[Any, Any]) -> str:
    is_gap = pd.notna(cell["difference"])
    return number(cell["difference" if is_gap else "estimate"], signed=is_gap).replace("-", "−")


def _name(name: str, cells: pd.DataFrame) -> str:
    """With the n of each task, where that is not the column's."""
    if not cells["set_apart"].any():
        return name
    ranking = cells[cells["is_headline"].astype(bool)] if "is_headline" in cells else cells
    sizes = ", ".join(f"{n:,.0f}" for n in (ranking if len(ranking) else cells)["n"])
    return f"{name} (n = {sizes})"
