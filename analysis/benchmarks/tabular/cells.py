"""A table's cells as options, seconds and intervals. A cell that cannot be read raises ValueError with the cause."""

import math
import re
import unicodedata
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from analysis.core import options
from analysis.core.options import is_blank
from analysis.core.row import as_text

_TIME = r"(?:\d+:){0,2}\d*\.?\d+"
_NO_INTERVALS = "The answer is no interval, such as [2, 5.5], and the row has no options"


def text(cell: Any) -> str:
    """A cell as text, without the white space around it."""
    return "" if is_blank(cell) else as_text(cell).strip()


def names(column: Sequence[Any]) -> list[str]:
    """A column of ids or groups as texts. One empty cell makes pandas save all of its whole numbers as 4.0."""
    texts = list(map(text, column))
    are_whole = all(re.fullmatch(r"(\d+\.0)?", written) for written in texts)
    return [written.removesuffix(".0") for written in texts] if are_whole else texts


def option_texts(cells: Sequence[Any]) -> list[str]:
    """The options in one cell or in a cell each, without any "A. " of their own."""
    listed = options.structure(cells[0]) if len(cells) == 1 else list(cells)
    if isinstance(listed, dict) and listed.keys() == {"label", "text"}:  # As ARC and others on the Hub have them.
        listed = dict(zip(listed["label"], listed["text"], strict=True))
    if isinstance(listed, list | tuple):
        blanks = [is_blank(option) for option in listed]
        if blanks != sorted(blanks):  # Leaving it out would move the later options to other letters.
            raise ValueError("An option before the last is empty (pandas reads None and NA so, unless na_filter=False)")
    if len(cells) > 1:
        texts = [text(cell) for cell in cells if not is_blank(cell)]
    elif shown := options.of_cell(listed):
        texts = [option.strip() for option in shown[1]]
    else:
        texts = _parted(listed) if isinstance(listed, str) else []
    if len(texts) < 2 or not all(texts):
        raise ValueError('It has no two options, in a list such as ["red", "blue"] or in a column each')
    return _without_letters(texts)


def _parted(cell: str) -> list[str]:
    return [part.strip() for part in cell.strip().split("\n" if "\n" in cell.strip() else "|")]


def _without_letters(texts: list[str]) -> list[str]:
    letters = ascii_uppercase[: len(texts) + 2]  # A later letter is rather someone's initial.
    matches = [match for option in texts if (match := re.fullmatch(rf"\(?([{letters}])[.):]\s*(\S.*)", option, re.S))]
    if len(matches) < len(texts):
        return texts
    by_letter = dict(sorted((match[1], match[2]) for match in matches))
    if "".join(by_letter) != letters[: len(texts)]:  # The answer's letter would then be another option's place.
        raise ValueError("The options' own letters skip or repeat one")
    return list(by_letter.values())


def seconds(cell: Any) -> float:
    """A time such as 75.5, 75,5, 1,200.5 or 1:15.5."""
    written = unicodedata.normalize("NFKC", text(cell)).removesuffix("s").strip()
    if grouped := re.fullmatch(r"\d{1,3}(?:([ '’])\d{3}(?:[.,]\d+)?|([.,])\d{3}(?!\2)[.,]\d+)", written):
        written = written.replace(grouped[1] or grouped[2], "")
    if not re.fullmatch(r"[1-9]\d{0,2},\d{3}", written):  # That comma may part the thousands.
        written = written.replace(",", ".")
    if not re.fullmatch(rf"{_TIME}(?:[eE][+-]?\d+)?", written):
        raise ValueError("A time is neither seconds, such as 75.5, nor 1:15.5")
    total = sum(float(part) * 60**place for place, part in enumerate(reversed(written.split(":"))))
    if not math.isfinite(total):
        raise ValueError("A time is too large")
    return total


def intervals(cells: Sequence[Any]) -> list[list[float]]:
    """The intervals in a cell, as [2, 5], [[2, 5], [7, 9]] or "2-5; 7-9"; or the one in two cells."""
    value = options.structure(cells[0]) if len(cells) == 1 else list(cells)
    if isinstance(value, str):
        value = _written_intervals(value)
    if isinstance(value, dict):
        value = [value]
    if not isinstance(value, list | tuple) or not value:
        raise ValueError(_NO_INTERVALS)
    pairs = value if isinstance(value[0], list | tuple | dict) else [value]
    pairs = [[pair.get("start"), pair.get("end")] if isinstance(pair, dict) else pair for pair in pairs]
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise ValueError(_NO_INTERVALS)
    found = [[seconds(start), seconds(end)] for start, end in pairs]
    if any(end <= start for start, end in found):
        raise ValueError("An interval does not end after it starts")
    return found


def _written_intervals(cell: str) -> list[Any] | None:
    if cell.lstrip().startswith("["):  # As numpy prints an array, with no commas.
        return [pair.split() for pair in re.findall(r"\[([^\[\]]*)\]", re.sub(r"\.(?!\d)", "", cell))]
    matches = [
        re.fullmatch(rf"\s*({_TIME})\s*s?\s*(?:-|–|to)\s*({_TIME})\s*s?\s*", part) for part in re.split("[;,]", cell)
    ]
    return [match.groups() for match in matches if match] if all(matches) else None
