"""From a path to rows: finding the files, and giving each to the importer that recognises its content."""

import glob
import json
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from analysis.core import table_reader, workbooks
from analysis.core.column_names import ID_COLUMNS, OPTION_COLUMNS, REPLY_COLUMNS, column_name, id_column
from analysis.core.errors import InputError, MissingInputError, suggest
from analysis.core.row import MAX_REPLY_CHARACTERS, Record, Row, as_text
from analysis.core.workspace import located
from analysis.runs.importers import exact_results, inspect_logs, lmms_eval, openai_batch, plain
from analysis.runs.importers.base import Importer, Log, LogFile

# The first that recognises a file reads it, so a new one goes at the top.
IMPORTERS: list[Importer] = [
    inspect_logs.InspectLog(),
    lmms_eval.LmmsEval(),
    exact_results.ExActResults(),
    openai_batch.OpenAIBatch(),
    plain.PlainTable(),
]
IN_MEMORY = "DataFrame"  # What stands for the file's name where there is no file.
_NEEDS = f"an id ({', '.join(ID_COLUMNS[:5])}) and a reply (response, prediction, output or answer)"


def read(predictions: Any, reply_column: str | None = None, needs_ids: bool = True, own_id: Sequence[str] = ()) -> Log:
    """A file, a folder with all below it, a pattern such as `logs/20260417*`, or a DataFrame.

    Without `needs_ids`, a row of lmms-eval may have only its position. `own_id` names the columns that gave a table's
    questions their ids.
    """
    log, column = Log(), column_name(reply_column) if reply_column else None
    if table_reader.is_in_memory(predictions):
        log.rows = _rows(Path(IN_MEMORY), table_reader.from_memory(predictions), column, own_id)
        predictions = "The DataFrame"
    else:
        for path in (files := _files(predictions)):
            found = _read_file(path, column, own_id, is_alone=len(files) == 1)
            log.rows += found.rows
            log.summaries += found.summaries
            log.skipped += [] if found.rows else [path.name]
    if not log.rows:
        way_out = (
            f"There is no column {reply_column} beside an id" if reply_column else "For a reply under another name"
        )
        raise InputError(
            f"{predictions} holds no predictions. It needs {_NEEDS}, or a format in docs/importing.md. {way_out}: "
            "type `-p reply_column` with the name of the replies' column."
        )
    for row in log.rows:
        row.id = row.id.strip()
        if needs_ids or row.position is None:
            check_id(row)
        for one in (row, *row.repeats):
            if len(one.response) > MAX_REPLY_CHARACTERS:
                raise InputError(
                    f"{one.where}: the reply is over the limit of {MAX_REPLY_CHARACTERS:,} characters. Shorten it."
                )
            if one.cut_off and not one.response.strip():
                one.error = one.error or "the token limit was reached before the reply began"
    return log


def check_id(row: Row) -> None:
    """Refuse a row that cannot be joined to a question."""
    if not row.id and row.position is not None:
        raise InputError(
            f"{row.where}: it has no item id, in `doc` or in a metric, and `doc_id` is only a position. Log the id; or "
            "give `-p benchmark` a new name, to score the log on its own questions."
        )
    if not row.id:
        raise InputError(f"{row.where}: the id is empty. Fill it in, or remove the row.")


def _files(predictions: str) -> list[Path]:
    path = located(predictions)
    if path.is_file():
        return [path]
    found = path.rglob("*") if path.is_dir() else map(Path, glob.glob(str(path)))  # noqa: PTH207
    top = len(path.parts) if path.is_dir() else -1
    suffixes = {*table_reader.SUFFIXES, *(suffix for importer in IMPORTERS for suffix in importer.suffixes)}
    files = [
        file
        for file in sorted(found)
        if file.suffix.lower() in suffixes
        and file.is_file()
        and not any(p.startswith((".", "~$")) for p in file.parts[top:])
    ]
    if not files and not path.is_dir():
        raise MissingInputError(f"There is no file or folder {predictions}. Correct `-p predictions`.")
    return list({file.resolve(): file for file in files}.values())  # VLMEvalKit links its files one level up.


def _read_file(path: Path, reply_column: str | None, own_id: Sequence[str], is_alone: bool) -> Log:
    def is_header(names: Collection[str]) -> bool:
        record = _with_id(dict.fromkeys(names, ""), own_id)
        return (id_column(record) is not None and reply_column in names) or _importer_of(record) is not None

    unique = (*ID_COLUMNS, *REPLY_COLUMNS, *OPTION_COLUMNS, "a", "b", reply_column or "answer")
    file = LogFile(path, table_reader.Header(is_header, "predictions", unique))
    for importer in IMPORTERS:
        is_its_suffix = not importer.suffixes or path.suffix.lower() in importer.suffixes
        if is_its_suffix and (log := importer.read_file(file)):
            if log.rows and reply_column:
                raise _no_table(path, importer.name)
            for row in (sample for first in log.rows for sample in (first, *first.repeats)):
                row.format, row.file = importer.name, str(path)
            return log
    if (contents := file.contents).kind == "document":
        return Log(
            _rows(path, table_reader.numbered(_records(contents.document, path, is_alone)), reply_column, own_id)
        )
    rows = _rows(path, contents.records, reply_column, own_id)
    lmms_eval.mark_cut_off(rows)
    if contents.kind in ("workbook", "text"):  # A text file may have been saved from a workbook.
        for row in rows:
            is_too_long = contents.kind == "workbook" and len(row.response) > workbooks.LONGEST_CELL
            row.cut_off |= is_too_long or workbooks.fills_a_cell(row.response)
    return Log(rows)


def _importer_of(record: Record) -> Importer | None:
    return next((importer for importer in IMPORTERS if importer.recognises(record)), None)


def _as_record(given: Any) -> Record:
    return {column_name(name): value for name, value in given.items()} if isinstance(given, dict) else {}


def _no_table(path: Path, tool: str) -> InputError:
    return InputError(f"{path} is from {tool}, whose replies have a place of their own. Leave out `-p reply_column`.")


def _records(document: Any, path: Path, is_alone: bool) -> list[Any]:
    """A JSON document's records: a list, a list under a known key, one bare record, or replies by id."""
    if isinstance(document, list):
        return document
    for key in ("logs", "results", "predictions", "data"):
        if isinstance(document.get(key), list):
            return list(document[key])
    names = set(map(column_name, document))
    if names & {*ID_COLUMNS, "doc_id"} or _importer_of(_as_record(document)):
        return [document]
    if names & set(plain.HANDS):  # One episode's actions, in a file named after it.
        return [{"id": path.stem, "response": json.dumps(document)}]
    if document and all(isinstance(reply, dict) and set(reply) & set(plain.HANDS) for reply in document.values()):
        return [{"id": item_id, "response": reply} for item_id, reply in document.items()]
    if all(isinstance(record, dict) and set(record) & set(REPLY_COLUMNS[:3]) for record in document.values()):
        return [record | {"item_id": item_id} for item_id, record in document.items()]
    # A leaderboard's {id: reply}. Among other files, only letters tell it from a file of settings or scores.
    are_letters = all(isinstance(reply, str) and re.fullmatch("[A-Z]?", reply) for reply in document.values())
    if are_letters or (is_alone and not any(isinstance(reply, dict) for reply in document.values())):
        return [{"item_id": item_id, "response": reply} for item_id, reply in document.items()]
    return []


def _rows(path: Path, records: table_reader.Placed, reply_column: str | None, own_id: Sequence[str]) -> list[Row]:
    """The first record that a format recognises settles the file's format. Any record that does not fit is an error."""
    rows, importer, stray = [], None, None
    for place, given in table_reader.flattened(records):
        record = _with_id(_as_record(given), own_id)
        if reply_column:
            record = _with_reply(record, reply_column, path, place)
        importer = importer or _importer_of(record)
        stray = stray or (None if importer and importer.recognises(record) else place)
        if importer is None or record.get("status") == "missing":  # Our own items.csv lists what had no prediction.
            continue
        if stray:
            raise InputError(f"{path}, {stray}: unlike the other rows, it lacks {_NEEDS}. Fix or remove it.")
        try:
            row = importer.row(record)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            cause = (
                error if isinstance(error, ValueError) else f"it is not a whole {importer.name} row ({error!r}). Fix it"
            )
            raise InputError(f"{path}, {place}: {cause}.") from None
        for one in (row, *row.repeats):
            one.format, one.file, one.place = importer.name, str(path), place
        rows.append(row)
    if importer:
        importer.check(rows)
    return rows


def _with_id(record: Record, own_id: Sequence[str]) -> Record:
    """A record that has the questions' own id columns needs no id under a usual name."""
    if not own_id or id_column(record) or not set(own_id) <= set(record):
        return record
    return dict(record) | {"id": "_".join(as_text(record[name]).strip() for name in own_id)}


def _with_reply(record: Record, reply_column: str, path: Path, place: str) -> Record:
    """`record` with the chosen column as its only reply, under the name that both kinds of table know."""
    if (importer := _importer_of(record)) and not importer.takes_reply_column:
        raise _no_table(path, importer.name)
    if reply_column in record:
        rest = {name: value for name, value in record.items() if name not in (reply_column, "response")}
        return rest | {"model_response": record[reply_column]}
    if record.get("error"):  # A failure needs no reply, and must not get one from another column.
        return {name: value for name, value in record.items() if name not in REPLY_COLUMNS}
    if importer:
        raise InputError(
            f"{path}, {place}: there is no column {reply_column}. {suggest(reply_column, record)} Correct "
            "`-p reply_column`, or fix that row."
        )
    return record
