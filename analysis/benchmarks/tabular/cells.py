"""A table's cells as texts and options. A cell that cannot be read raises ValueError with the cause."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from analysis.core import options
from analysis.core.options import is_blank
from analysis.core.row import as_text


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
