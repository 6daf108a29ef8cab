"""A table with an id and a reply. VLMEvalKit's predictions are such a table, with the options beside them."""

import json
import re

from analysis.core import options
from analysis.core.column_names import ID_COLUMNS, REPLY_COLUMNS, id_column
from analysis.core.errors import InputError
from analysis.core.row import Record, Row, as_reply, as_text, as_verdict
from analysis.runs.importers.base import Importer

NAME = "table"
HANDS = ("left_hand", "right_hand", "both_hands")
_ROW_NUMBERS = re.compile(r"|index|_index_level_0_|unnamed:_\d+")  # What pandas calls its index in a file.


class PlainTable(Importer):
    """A record is any row with an id and a reply."""

    name = NAME
    takes_reply_column = True

    def recognises(self, record: Record) -> bool:
        """Whether a row has an id, and a reply or an error."""
        return id_column(record) is not None and any(name in record for name in (*REPLY_COLUMNS, *HANDS, "error"))

    def row(self, record: Record) -> Row:
        """One row's prediction."""
        column = reply_column(record)
        hands = {hand: options.structure(record[hand]) or [] for hand in HANDS if hand in record}
        response = as_reply(record[column]) if column else json.dumps(hands) if hands else ""
        error = as_text(record.get("error")).strip()
        # Beside a reply, a column called `error` may be anything, such as the form error that is asked about.
        failed = not response.strip() and error.lower() not in ("", "false", "0", "none", "null", "nan")
        labels, texts = options.of_record(record)
        # Only VLMEvalKit's layouts are known to hold these two; in our own items.csv `answer` is the parsed one.
        is_vlmevalkit = bool(texts) and ("candidates" in record or {"a", "b"} <= record.keys())
        gold = as_reply(record.get("answer")).strip() if is_vlmevalkit and column != "answer" else ""
        verdicts = ["hit", "is_correct", "correct", "score"] if is_vlmevalkit else ["hit", "is_correct", "correct"]
        return Row(
            id=as_text(record[id_column(record) or ""]),
            response=response,
            error=response if response.startswith("Failed to obtain answer") else error if failed else None,
            cut_off=bool(as_verdict(record.get("cut_off"))) or record.get("finish_reason") == "length",
            question=as_text(record.get("question")),
            labels=labels,
            options=texts,
            gold=gold or None,
            logged_correct=next((as_verdict(record[name]) for name in verdicts if name in record), None),
            fields=record,
        )

    def check(self, rows: list[Row]) -> None:
        """Refuse a file in which the replies' column is in doubt.

        Taking a gold `answer` for the reply would score 100. So it is the reply only where every other column is
        known to be something else.
        """
        answered = [row for row in rows if reply_column(row.fields) == "answer"]
        if answered and any(reply_column(row.fields) not in ("answer", None) for row in rows):
            raise InputError(f"{answered[0].where}: it has the gold `answer` and no reply. Add one, or remove it.")
        names = dict.fromkeys(name for row in rows for name in row.fields)
        others = [name for name in names if not _is_known(name, rows)] if answered else []
        if others:
            raise InputError(
                f"{answered[0].where}: beside `{'`, `'.join(others[:8])}`, `answer` may be the gold answer. Type "
                "`-p reply_column` with the name of the column of the model's replies, even if that is `answer`."
            )
        silent = [row for row in rows if not row.error]
        if silent and not names.keys() & {*REPLY_COLUMNS, *HANDS}:
            raise InputError(
                f"{silent[0].where}: it has neither an error nor a reply under a name that we know. Type "
                f"`-p reply_column` with the name of the replies' column, from: {', '.join(names)}."
            )


def reply_column(record: Record) -> str | None:
    """The column that holds the reply, going by its name. `PlainTable.check` says whether `answer` may be trusted."""
    return next((name for name in REPLY_COLUMNS if name in record), None)


def _is_known(name: str, rows: list[Row]) -> bool:
    """Whether a column is known to hold no replies."""
    if _ROW_NUMBERS.fullmatch(name) and name != id_column(rows[0].fields):
        cells = [text for row in rows if (text := as_text(row.fields.get(name)).strip())]
        return all(map(str.isdigit, cells)) and 2 * len(set(cells)) >= len(cells)
    return name in (*ID_COLUMNS, "answer", "error", "task", "diagnostic")
