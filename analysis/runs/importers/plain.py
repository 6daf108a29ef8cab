"""A table with an id and a reply. VLMEvalKit's predictions are such a table, with the options in columns A, B, ..."""

import json
import re
from collections.abc import Collection
from itertools import takewhile
from string import ascii_lowercase
from typing import Any

from analysis.runs.importers.row import Record, Row, as_text, as_verdict, id_column

NAME = "table"
# In order of preference: beside any other of these, `answer` is the gold answer.
REPLY_COLUMNS = ("response", "model_response", "prediction", "output", "answer")
_RIVAL = re.compile(r"pred|repl[yi]|respon|output|generat|completion|model_answer|^(options|choices|a)$")
HANDS = ("left_hand", "right_hand", "both_hands")


def recognises(record: Collection[str]) -> bool:
    return id_column(record) is not None and any(name in record for name in (*REPLY_COLUMNS, *HANDS, "error"))


def reply_column(record: Record) -> str | None:
    """Taking a gold `answer` for the reply would score 100, so it is the reply only where nothing says otherwise."""
    column = next((name for name in REPLY_COLUMNS if name in record), None)
    for rival in (name for name in record if column == "answer" and _RIVAL.search(name)):
        raise ValueError(f"beside `{rival}`, `answer` may be the gold answer. Name the replies' column `response`")
    return column


def row(record: Record) -> Row:
    column = reply_column(record)
    hands = {hand: _structure(record[hand]) or [] for hand in HANDS if hand in record}
    response = as_text(record[column]) if column else json.dumps(hands) if hands else ""
    error = as_text(record.get("error")).strip()
    # Beside a reply, a column called `error` may be anything, such as the form error that is asked about.
    failed = not response.strip() and error.lower() not in ("", "false", "0", "none", "null", "nan")
    lettered = [as_text(record[name]) for name in takewhile(lambda name: as_text(record.get(name)), ascii_lowercase)]
    listed = _structure(record.get("options") or record.get("shuffled_options") or [])
    options = lettered if len(lettered) > 1 else listed if isinstance(listed, list) else []
    return Row(
        id=as_text(record[id_column(record) or ""]),
        response=response,
        error=response if response.startswith("Failed to obtain answer") else error if failed else None,
        question=as_text(record.get("question")),
        labels=list(ascii_lowercase[: len(lettered)].upper()) if len(lettered) > 1 else [],
        options=[as_text(option.get("text") if isinstance(option, dict) else option) for option in options],
        # Only VLMEvalKit's layout is known to put the gold answer there; in our own items.csv it is the parsed one.
        gold=as_text(record.get("answer")).strip() or None if len(lettered) > 1 and column != "answer" else None,
        logged_correct=as_verdict(record.get("hit", record.get("is_correct", record.get("correct")))),
        fields=record,
    )


def _structure(value: Any) -> Any:
    """A list, which a spreadsheet's cell holds as JSON."""
    if not (isinstance(value, str) and value.lstrip().startswith("[")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value
