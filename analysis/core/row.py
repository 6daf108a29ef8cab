"""One prediction, whatever file it came from."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from analysis.core.errors import InputError

MAX_REPLY_CHARACTERS = 1_000_000
_VERDICTS = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("0", "false", "no"), False)

Record = Mapping[str, Any]


@dataclass
class Row:
    """One reply in a file of predictions, with all that the file says about its question."""

    id: str
    response: str = ""
    error: str | None = None
    cut_off: bool = False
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


def as_verdict(value: Any) -> bool | None:
    """Yes or no, as a file or a spreadsheet writes it. None for anything else."""
    return _VERDICTS.get(unicodedata.normalize("NFKC", as_reply(value)).strip().lower())


def split_prompt(prompt: str) -> tuple[str, list[str], list[str]]:
    """A logged prompt's question, labels and options: the lines `A. ...`, `B. ...` or `Option 1: ...`, in order."""
    pattern = r"^(?i:options:|choices:)?[^\S\n]*(?:\(?([A-Z])[.):]|Option\s(\d+):)[^\S\n]+(.*)$"
    lines = list(re.finditer(pattern, prompt, re.M))
    # Subtitles or an example may come first, with such lines of their own.
    starts = [place for place, line in enumerate(lines[:-1]) if (line[1] or line[2]) in ("A", "1")]
    lines = lines[starts[-1] :] if starts else []
    labels = [line[1] or line[2] for line in lines]
    counted = [str(n) for n in range(1, len(lines) + 1)], [chr(ord("A") + n) for n in range(min(len(lines), 26))]
    if len(lines) < 2 or labels not in counted:
        return prompt, [], []
    return prompt[: lines[0].start()].strip(), labels, [line[3].strip() for line in lines]
