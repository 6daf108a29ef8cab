"""A table's cells as texts and options. A cell that cannot be read raises ValueError with the cause."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from analysis.core import options
from analysis.core.options import Shown, is_blank
from analysis.core.row import as_text, by_own_letters, split_prompt


def text(cell: Any) -> str:
    """A cell as text, without the white space around it."""
    return "" if is_blank(cell) else as_text(cell).strip()


def names(column: Sequence[Any]) -> list[str]:
    """A column of ids or groups as texts. One empty cell makes pandas save all of its whole numbers as 4.0."""
    texts = list(map(text, column))
    are_whole = all(re.fullmatch(r"(\d+\.0)?", written) for written in texts)
    return [written.removesuffix(".0") for written in texts] if are_whole else texts


def options_in(cells: Sequence[Any]) -> Shown:
    """The options in one cell or in a cell each: their own letters, if they have any, and their texts without those."""
    listed = options.structure(cells[0]) if len(cells) == 1 else options.unpadded(list(map(text, cells)), ("",))
    if isinstance(listed, dict) and listed.keys() == {"label", "text"}:  # As ARC and others on the Hub have them.
        listed = dict(zip(listed["label"], listed["text"], strict=True))
    labels, texts = ([], listed) if len(cells) > 1 else options.of_cell(listed) or ([], _parted(listed))
    texts = [option.strip() for option in texts]
    if not any(texts):
        raise ValueError('It has no options, in a list such as ["red", "blue"] or in a column each')
    return _with_own_letters(texts) or (labels, texts)


def _parted(cell: Any) -> list[str]:
    """A text in which nothing parts two options is rather a list in a form that we do not know."""
    parts = cell.strip().split("\n" if "\n" in cell.strip() else "|") if isinstance(cell, str) else []
    return parts if len(parts) > 1 and all(part.strip() for part in parts) else []


def _with_own_letters(texts: list[str]) -> Shown | None:
    letters = ascii_uppercase[: len(texts) + 2]  # A later letter is rather someone's initial.
    filled = [option for option in options.unpadded(texts) if option]
    matches = [match for option in filled if (match := re.fullmatch(rf"\(?([{letters}])[.):]\s*(.*)", option, re.S))]
    if len(matches) < len(filled) or not any(match[2] for match in matches):
        return None
    if not (shown := by_own_letters([match[1] for match in matches], [match[2] for match in matches])):
        raise ValueError("The options start with letters that may be labels or initials")
    return shown


def without_options(question: str, texts: list[str]) -> str:
    """A question without its own list of these options, which a prompt would show twice, and in two orders."""
    bare = [option.rstrip(".") for option in texts]
    real = [option.lower() for option in options.unpadded(bare)]
    if not all(option in question.lower() for option in real):
        return question
    entries = [rf"[\s,;]*(?<!\w)(?:option )?\(?(?:[a-z]|\d\d?)[.):][^\S\n]*{re.escape(one)}\.?(?!\w)" for one in bare]
    entries[len(real) :] = [f"(?:{entry})?" for entry in entries[len(real) :]]
    if listed := re.search(rf"(?:\b(?:options|choices):)?{''.join(entries)}", question, re.I):
        return f"{question[: listed.start()].strip()}\n{question[listed.end() :].strip()}".strip()
    if sorted(option.rstrip(".").lower() for option in split_prompt(question)[2]) == sorted(real) != []:
        raise ValueError("The question lists the options in another order than their column")
    return question
