"""A table's cells as texts, options and right answers. A cell that cannot be read raises ValueError with the cause.

How the answers are written is settled for the whole column, and never row by row.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import Any

from analysis.core import options
from analysis.core.errors import InputError
from analysis.core.options import Shown, is_blank
from analysis.core.records import Item
from analysis.core.row import as_reply, as_text, by_own_letters, split_prompt

MOST_LEFT_OUT = 0.01  # The share of a table's rows that may have no usable answer.
Places = list[int | None]  # For each row its right option, counted from 0. None where the answer is no option.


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


def _loose(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".")


def _by_letter(answer: str, item: Item) -> int | None:
    """`B`, `b`, `(B)`, `Option B`, or `B. ` before that option's text."""
    match = re.fullmatch(r"(?:option[ _]?)?\(?([a-z])(?:[.):]\s*(.*))?", answer, re.I | re.S | re.A)
    if not match or match[1].upper() not in item["labels"]:
        return None
    place = item["labels"].index(match[1].upper())
    return place if not match[2] or _loose(match[2]) in ("", _loose(item["options"][place])) else None


def _by_text(answer: str, item: Item) -> int | None:
    if answer and answer in item["options"]:
        return item["options"].index(answer)
    alike = [place for place, text in enumerate(item["options"]) if _loose(text) == _loose(answer)]
    return alike[0] if len(alike) == 1 else None


def _by_number(first: int) -> Callable[[str, Item], int | None]:
    def place(answer: str, item: Item) -> int | None:
        match = re.fullmatch(r"(\d{1,4})(?:[.,]0+)?", as_reply(answer))
        return int(match[1]) - first if match and 0 <= int(match[1]) - first < len(item["options"]) else None

    return place


def _by_letter_or_text(answer: str, item: Item) -> int | None:
    meant = {_by_letter(answer, item), _by_text(answer, item)} - {None}
    return meant.pop() if answer and len(meant) == 1 else None


READINGS = {"letter": _by_letter, "text": _by_text, "index0": _by_number(0), "index1": _by_number(1)}
_IN_WORDS = {
    "letter": "letters",
    "text": "the options' texts",
    "index0": "numbers counted from 0",
    "index1": "numbers counted from 1",
}


def right_places(answers: Sequence[str], items: Sequence[Item], answer_is: str | None) -> tuple[str, Places]:
    """How the answers are written, and each one's place. If no reading fits all rows, that which fits most."""
    readings = every_reading(answers, items)
    if answer_is is not None:
        if answer_is not in READINGS:
            raise InputError(f"answer_is cannot be {answer_is!r}. Give `-p answer_is` one of {', '.join(READINGS)}.")
        return answer_is, readings[answer_is]
    complete = {name: places for name, places in readings.items() if None not in places}
    # The rows that will be left out must not hide that the others can be read in two ways.
    few = MOST_LEFT_OUT * len(answers)
    complete = complete or {name: places for name, places in readings.items() if places.count(None) <= few}
    # Where the options are numbers, one slip among answers that are their texts must not turn all into places.
    if complete and "letter" not in complete and 10 * readings["text"].count(None) <= len(answers):
        complete["text"] = readings["text"]
    if len({tuple(places) for places in complete.values()}) > 1:
        raise InputError(
            f"The answers could be {' or '.join(_IN_WORDS[name] for name in complete)}, and the table does not show "
            f"which. Type {' or '.join(f'`-p answer_is {name}`' for name in complete)}; from_table takes answer_is too."
        )
    readings["letter or text"] = list(map(_by_letter_or_text, answers, items))
    return min(readings.items(), key=lambda reading: reading[1].count(None))


def every_reading(answers: Sequence[str], items: Sequence[Item]) -> dict[str, Places]:
    """The answers' places under each of READINGS."""
    return {name: list(map(read, answers, items)) for name, read in READINGS.items()}
