"""Fitting a table to a venue's page without running LaTeX: its type size, its line breaks, and where it is split.

Widths are in ems of Computer Modern, LaTeX's default, which is wider than the Times of most venues.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import matplotlib as mpl
from matplotlib.font_manager import get_font
from matplotlib.ft2font import LoadFlags

from analysis.report.tables.cells import Table
from analysis.report.tex import settable
from analysis.report.theme import Venue

MARKS = "↑↓*†"  # After a number they hang into the gap between the columns.
SMALLER = 0.85  # The size of a line below a cell.
_BOLD = 1.16
_WIDER = {9: 1.04, 8: 1.08, 7: 1.16}  # Small sizes of Computer Modern have wider letters.
# From the best to the worst: whether it spans the page, the type's size and the columns' gap in points, and the most
# ems of a column of text.
_TRIES = (
    *((False, size, gap, 30) for size, gap in ((9, 10), (8, 6))),
    *((True, size, gap, 30) for size, gap in ((9, 10), (8, 8), (8, 6))),
    *((True, size, 5, most) for size, most in ((8, 16), (7, 16), (7, 10))),
)
_WHEN_SPLIT = (True, 8, 6, 12)


@dataclass(frozen=True)
class Layout:
    """`columns` and `rows` hold the places that each float shows. There are several where one cannot hold them."""

    is_wide: bool
    size: int
    gap: float
    widths: list[float]
    columns: list[list[int]]
    rows: list[range]


def fit(table: Table, caption: str, venue: Venue) -> Layout:
    """The largest type at which a table fits a column or else the page."""
    are_numeric = table.are_numeric
    needed = [_needed(table, place, is_numeric) for place, is_numeric in enumerate(are_numeric)]
    for attempt in (*_TRIES, _WHEN_SPLIT):
        is_wide, size, gap, most = attempt
        widths = [width if are_numeric[place] else min(width, most) for place, width in enumerate(needed)]
        points = [width * size * _WIDER[size] + gap for width in widths]
        room = 72 * (venue.page if is_wide else venue.column)
        if sum(points) <= room:
            break
    lines_of_caption = 1 + 10.5 * width_of(caption) / room
    lines = max(12, (72 * venue.height - 12 * lines_of_caption) / (size + 2) - 7)
    columns = _split_columns(table, points, room)
    spare = min((room - sum(points[place] for place in part)) / len(part) for part in columns)
    gap = max(gap, min(10, int(gap + spare)))
    return Layout(is_wide and venue.page > venue.column, size, gap, widths, columns, _split_rows(table, widths, lines))


def _needed(table: Table, place: int, is_numeric: bool) -> float:
    """A long heading is stacked above its column, and widens it only by its longest word."""
    widths = [min(width_of(word), 9) for word in str(table.text.columns[place]).split()]
    widths.append(min(width_of(str(table.text.columns[place])) * 0.6, 4.5))
    if span := table.spans.get(place):
        shared = list(table.spans.values()).count(span)
        widths.append(min(max(map(width_of, span.split()), default=0), 9) / shared)
    for row, text in enumerate(table.text.iloc[:, place]):
        is_bold = table.css.get((row, place), {}).get("font-weight") == "bold"
        widths.append(width_of(text.rstrip(MARKS) if is_numeric else text) * (_BOLD if is_bold else 1))
        widths.append(width_of(table.below.get((row, place), "")) * SMALLER * 1.1)
    return max(widths)


def _split_columns(table: Table, points: list[float], room: float) -> list[list[int]]:
    """Each part repeats the columns that name the rows. Columns under one heading stay together where they can."""
    if sum(points) <= room:
        return [list(range(len(points)))]
    names = [0, 1] if len(points) > 2 and not any(table.are_numeric[:2]) else [0]
    parts = [list(names)]
    for place in range(len(names), len(points)):
        span = table.spans.get(place)
        starts_span = span and span != table.spans.get(place - 1)
        together = [other for other in table.spans if table.spans[other] == span] if starts_span else [place]
        if sum(points[other] for other in (*names, *together)) > room:
            together = [place]
        if parts[-1] != names and sum(points[other] for other in (*parts[-1], *together)) > room:
            parts.append(list(names))
        parts[-1].append(place)
    return parts


def _split_rows(table: Table, widths: list[float], most_lines: float) -> list[range]:
    starts, used = [0], 0.0
    with_line_below = {row for row, _ in table.below}
    for row, texts in enumerate(table.text.to_numpy().tolist()):
        lines = max(len(wrapped(text.rstrip(MARKS), width)) for text, width in zip(texts, widths, strict=True))
        needed = lines + (row in with_line_below) + 1.5 * (row in table.blocks)
        if used and used + needed > most_lines:
            starts.append(row)
            used = 0
        used += needed
    return [range(start, end) for start, end in zip(starts, [*starts[1:], len(table.text)], strict=True)]


def wrapped(text: str, room: float, is_bold: bool = False) -> list[str]:
    """The lines of a text in `room` ems. A word that is too long for a line is broken."""
    room = (room + 0.01) / (_BOLD if is_bold else 1)
    if width_of(text) <= room:
        return [text]
    lines = [""]
    for word in re.findall(r" ?[^ -]*-+| ?[^ -]+", " ".join(text.split())):  # A line may also end after a hyphen.
        if lines[-1] and width_of(lines[-1] + word) <= room:
            lines[-1] += word
            continue
        if lines[-1]:
            lines.append("")
        for character in word.lstrip():
            if lines[-1] and width_of(lines[-1] + character) > room:
                lines.append("")
            lines[-1] += character
    return lines


def width_of(text: str) -> float:
    """About how many ems LaTeX takes for a text, and rather more than less."""
    return sum(map(_width_of_character, text))


@cache
def _width_of_character(character: str) -> float:
    if len(written := settable(character)) != 1:
        return width_of(written)
    if character.isspace():
        return 0.34
    if not (character.isascii() and (character.isalnum() or character in ".,:;()[]-/%+=*'?!")):
        return 0.8 if character.islower() or character in "<>−–_" else 1
    font = get_font(Path(mpl.get_data_path(), "fonts", "ttf", "cmr10.ttf"))
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100
