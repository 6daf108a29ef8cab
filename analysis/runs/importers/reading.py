"""From a path to rows: finding the files, and telling each one's format from its content."""

import glob
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from analysis.core import jsonfiles
from analysis.core.errors import InputError, suggest
from analysis.core.row import ID_COLUMNS, MAX_REPLY_CHARACTERS, Record, Row, column_name
from analysis.core.workspace import located
from analysis.runs.importers import exact_results, inspect_logs, lmms_eval, openai_batch, plain, sheets

_FORMATS: tuple[Any, ...] = (lmms_eval, exact_results, openai_batch, plain)
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".parquet", ".eval")
_NEEDS = f"an id ({', '.join(ID_COLUMNS[:5])}) and a reply (response, prediction, output or answer)"


@dataclass
class Log:
    """What a path holds."""

    rows: list[Row] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # Files in a folder that hold no predictions.
    summaries: list[dict[str, Any]] = field(default_factory=list)  # The model, frames and fps, from summary files.

    def disputed(self) -> list[str]:
        """What the summaries disagree on."""
        names = dict.fromkeys(name for summary in self.summaries for name in summary)
        return [name for name in names if len({str(own[name]) for own in self.summaries if name in own}) > 1]

    def stated(self, name: str) -> Any:
        """The summaries' value for `name`, where they have just one."""
        return None if name in self.disputed() else next((own[name] for own in self.summaries if name in own), None)


def read(predictions: str, reply_column: str | None = None) -> Log:
    """A file, a folder with all below it, or a pattern such as `logs/20260417*`."""
    log = Log()
    for path in _files(predictions):
        rows = _read_file(path, log, column_name(reply_column) if reply_column else None)
        log.rows += rows
        log.skipped += [] if rows else [path.name]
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
        if not row.id:
            raise InputError(f"{row.where}: the id is empty. Fill it in, or remove the row.")
        for one in (row, *row.repeats):
            if len(one.response) > MAX_REPLY_CHARACTERS:
                raise InputError(
                    f"{one.where}: the reply is over the limit of {MAX_REPLY_CHARACTERS:,} characters. Shorten it."
                )
            if one.cut_off and not one.response.strip():
                one.error = one.error or "the token limit was reached before the reply began"
    return log


def _files(predictions: str) -> list[Path]:
    path = located(predictions)
    if path.is_file():
        return [path]
    found = path.rglob("*") if path.is_dir() else map(Path, glob.glob(str(path)))  # noqa: PTH207
    top = len(path.parts) if path.is_dir() else -1
    files = [
        file
        for file in sorted(found)
        if file.suffix.lower() in _SUFFIXES
        and file.is_file()
        and not any(p.startswith((".", "~$")) for p in file.parts[top:])
    ]
    if not files and not path.is_dir():
        raise InputError(f"There is no file or folder {predictions}. Correct `-p predictions`.")
    return list({file.resolve(): file for file in files}.values())  # VLMEvalKit links its files one level up.


def _read_file(path: Path, log: Log, reply_column: str | None) -> list[Row]:
    jsonfiles.check_size(path, path.stat().st_size)
    with path.open("rb") as file:
        magic = file.read(4)
    if path.suffix.lower() in (".pkl", ".pickle"):
        raise InputError(
            f"{path} is a pickle, which can run code when opened. Import the .xlsx, .tsv or .json beside it."
        )
    if magic == b"PAR1":
        return _rows(path, sheets.from_parquet(path), reply_column)
    if magic == b"PK\x03\x04":
        sheets.check_archive(path)
        if path.suffix.lower() == ".eval":
            return _inspect_rows(path, reply_column)
        rows = _rows(path, sheets.from_workbook(path, reply_column), reply_column)
        for row in rows:
            row.cut_off |= len(row.response) > sheets.LONGEST_CELL or sheets.fills_a_cell(row.response)
        return rows
    text = jsonfiles.read_text(path)
    if not re.match(r'\s*(\{|\[\s*[\[{\]"])', text):
        rows = _rows(path, sheets.from_text(path, text, reply_column), reply_column)
        for row in rows:  # It may have been saved from a workbook.
            row.cut_off |= sheets.fills_a_cell(row.response)
        return rows
    if _is_json_lines(text):
        return _rows(path, ((f"line {n}", record) for n, record in jsonfiles.lines(text, path)), reply_column)
    document = jsonfiles.parse(text, path)
    if inspect_logs.is_log(document):
        return _inspect_rows(path, reply_column)
    if lmms_eval.is_summary(document):
        log.summaries.append(lmms_eval.summary(document))
        return []
    records = enumerate(_records(document, path), 1)
    return _rows(path, ((f"record {n}", record) for n, record in records), reply_column)


def _inspect_rows(path: Path, reply_column: str | None) -> list[Row]:
    if reply_column:
        raise _no_table(path, inspect_logs.NAME)
    return inspect_logs.rows(path)


def _no_table(path: Path, form: str) -> InputError:
    return InputError(f"{path} is from {form}, whose replies have a place of their own. Leave out `-p reply_column`.")


def _is_json_lines(text: str) -> bool:
    first, _, rest = text.strip().partition("\n")
    return bool(rest) and first.startswith("{") and (first.rstrip().endswith("}") or rest.lstrip().startswith('{"'))


def _records(document: Any, path: Path) -> list[Any]:
    """A JSON document's records: a list, a list under a known key, one bare record, or replies by id."""
    if isinstance(document, list):
        return document
    for key in ("logs", "results", "predictions", "data"):
        if isinstance(document.get(key), list):
            return list(document[key])
    names = set(map(column_name, document))
    if names & {*ID_COLUMNS, "doc_id"}:
        return [document]
    if names & set(plain.HANDS):  # One episode's actions, in a file named after it.
        return [{"id": path.stem, "response": json.dumps(document)}]
    if document and all(isinstance(reply, dict) and set(reply) & set(plain.HANDS) for reply in document.values()):
        return [{"id": item_id, "response": reply} for item_id, reply in document.items()]
    return []


def _rows(path: Path, records: sheets.Placed, reply_column: str | None) -> list[Row]:
    """The first record that a format recognises settles the file's format. Any record that does not fit is an error."""
    rows, form, stray = [], None, None
    for place, given in records:
        record: Record = {column_name(name): value for name, value in given.items()} if isinstance(given, dict) else {}
        if reply_column:
            record = _with_reply(record, reply_column, path, place)
        form = form or next((form for form in _FORMATS if form.recognises(record)), None)
        stray = stray or (None if form and form.recognises(record) else place)
        if form is None or record.get("status") == "missing":  # Our own items.csv lists what had no prediction.
            continue
        if stray:
            raise InputError(f"{path}, {stray}: unlike the other rows, it lacks {_NEEDS}. Mend or remove it.")
        try:
            row = form.row(record)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            cause = (
                error if isinstance(error, ValueError) else f"it is not a whole {form.NAME} row ({error!r}). Mend it"
            )
            raise InputError(f"{path}, {place}: {cause}.") from None
        row.format, row.file, row.place = form.NAME, str(path), place
        rows.append(row)
    if form is plain:
        plain.check_columns(rows)
    return rows


def _with_reply(record: Record, reply_column: str, path: Path, place: str) -> Record:
    """`record` with the chosen column as its only reply, under the name that both kinds of table know."""
    for form in (lmms_eval, openai_batch):
        if form.recognises(record):
            raise _no_table(path, form.NAME)
    if reply_column in record:
        rest = {name: value for name, value in record.items() if name not in (reply_column, "response")}
        return rest | {"model_response": record[reply_column]}
    if record.get("error"):  # A failure needs no reply, and must not get one from another column.
        return {name: value for name, value in record.items() if name not in plain.REPLY_COLUMNS}
    if plain.recognises(record):
        raise InputError(
            f"{path}, {place}: there is no column {reply_column}. {suggest(reply_column, record)} Correct "
            "`-p reply_column`, or mend that row."
        )
    return record
