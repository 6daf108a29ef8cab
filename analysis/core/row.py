"""One prediction, whatever file it came from."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

from analysis.core.errors import InputError

MAX_REPLY_CHARACTERS = 1_000_000
_VERDICTS = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("0", "false", "no"), False)
_OPTION_LINE = re.compile(
    r"^(?i:options:|choices:)?[^\S\n]*(?:\(?([A-Z])[.):]|Option\s(\d+):)(?:[^\S\n]+|(?<!:)$)(.*)$", re.M
)

Record = Mapping[str, Any]


@dataclass
class Row:
    """One reply in a file of predictions, with all that the file says about its question."""

    id: str
    response: str = ""
    error: str | None = None
    cut_off: bool = False
    output_tokens: int | None = None
    repeats: list["Row"] = field(default_factory=list)  # Further samples of the same question.
    # What the model was shown, and the right answer as a label or as text, where the file says.
    question: str = ""
    labels: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    gold: str | None = None
    # The other tool's own reading.
    logged_answer: str | None = None
    logged_correct: bool | None = None
    fields: Record = field(default_factory=dict)
    position: int | None = None  # lmms-eval's `doc_id`: the question's place in its data, which is no id.
    # Filled in by the reader.
    format: str = ""
    file: str = ""
    place: str = ""

    @property
    def where(self) -> str:
        """The file and the place in it, for a message."""
        return f"{self.file}, {self.place}"

    def gold_label(self, labels: Sequence[str]) -> str | None:
        """The right answer as one of `labels`, whether the file gives a label, a text or both."""
        if self.gold is None or self.gold in labels:
            return self.gold
        for label, text in zip(labels, self.options, strict=False):
            if self.gold.strip() in (label, text.strip(), f"{label}. {text}"):
                return label
        raise InputError(f"the answer {self.gold[:60]!r} is none of the options. Fix that row.")


def as_text(value: Any) -> str:
    """A reply or an id as text. A list that holds one text is that text, and any other structure its JSON."""
    inner = value
    while isinstance(inner, list) and len(inner) == 1:
        inner = inner[0]
    if isinstance(inner, str):
        return inner.encode(errors="replace").decode()
    if isinstance(value, float) and value.is_integer():  # A spreadsheet's 3 is 3.0.
        return str(int(value))
    return "" if value is None else json.dumps(value, default=str)


def as_reply(cell: Any) -> str:
    """A cell as text. One empty cell makes pandas save a whole column of option numbers as 4.0, which is 4."""
    text = as_text(cell)
    number = re.fullmatch(r"\s*(\d{1,2})([.,]0+)?([eE][+-]?0+)?\s*", text)
    return number[1] if number and (number[2] or number[3]) else text


def positive_number(cell: Any) -> float | None:
    """A cell's number, if it holds one above 0."""
    text = as_text(cell).strip()
    return float(text) or None if re.fullmatch(r"\d{1,12}(\.\d*)?", text) else None


def as_verdict(value: Any) -> bool | None:
    """Yes or no, as a file or a spreadsheet writes it. None for anything else."""
    return _VERDICTS.get(unicodedata.normalize("NFKC", as_reply(value)).strip().lower())


def split_prompt(prompt: str) -> tuple[str, list[str], list[str]]:
    """A logged prompt's question, labels and options: the lines `A. ...`, `B. ...` or `Option 1: ...`, in order."""
    lines = list(_OPTION_LINE.finditer(prompt))
    # Subtitles or an example may come first, with such lines of their own.
    starts = [place for place, line in enumerate(lines[:-1] or lines) if (line[1] or line[2]) in ("A", "1")]
    lines = lines[starts[-1] :] if starts else []
    labels, texts = [line[1] or line[2] for line in lines], [line[3].strip() for line in lines]
    question = prompt[: lines[0].start()].strip() if lines else ""
    counted = [str(n) for n in range(1, len(lines) + 1)], list(ascii_uppercase[: len(lines)])
    if len(lines) > 1 and labels in counted:
        return question, labels, texts
    # Lines such as "A: Hello" may be a dialogue, and so are options only in a regular list.
    is_listed = question and all(line[1] and prompt[line.end(1)] != ":" for line in lines)
    shown = by_own_letters(labels, texts) if is_listed else None
    return (question, *shown) if shown else (prompt, [], [])


def by_own_letters(letters: list[str], texts: list[str]) -> tuple[list[str], list[str]] | None:
    """Options in the order of their own letters, which may skip or repeat. None if those may be people's initials.

    Each letter keeps its meaning. Of two options with one letter, that which is out of place gets a free letter.

    >>> by_own_letters(list("ABD"), list("xyz")), by_own_letters(list("ACC"), list("xyz"))
    ((['A', 'B', 'D'], ['x', 'y', 'z']), (['A', 'B', 'C'], ['x', 'y', 'z']))
    """
    if sorted(letters) != list(ascii_uppercase[: len(letters)]):
        is_rising = letters == sorted(letters) and set(letters) <= set(ascii_uppercase[: len(letters) + 2])
        if not is_rising or len(set(letters)) < (2 if letters[0] == "A" else 3) or len(letters) > len(ascii_uppercase):
            return None
    owners = {letter: letters.index(letter) for letter in letters}
    owners |= {letter: place for place, letter in enumerate(letters) if letter == ascii_uppercase[place]}
    free = (letter for letter in ascii_uppercase if letter not in letters)
    text_of = {letter if owners[letter] == n else next(free): texts[n] for n, letter in enumerate(letters)}
    return sorted(text_of), [text_of[letter] for letter in sorted(text_of)]
