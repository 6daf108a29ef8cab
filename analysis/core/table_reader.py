"""The one reader of users' tables: questions, predictions and reviews, from a file of any format or from memory.

A cell of a CSV file stays text: `None`, `NA` and `007` are as they were written.
"""

import csv
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.core import jsonfiles, workbooks
from analysis.core.column_names import USUAL, column_name
from analysis.core.errors import InputError, brief
from analysis.core.row import Record

SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".parquet")
Placed = Iterator[tuple[str, Record]]  # Each record, and where in the file it is.
_HEADER_WITHIN = 50  # Lines.


@dataclass(frozen=True)
class Header:
    """How the header of a kind of table is told from a title above it."""

    fits: Callable[[Collection[str]], bool]  # Whether a row's cells, as column names, are the header.
    subject: str  # What the rows are, for a message.
    unique: Collection[str] | None = None  # The names that two columns must not share. None stands for all.
    is_typed: bool = False  # In a file that people type, spaces before a cell mean nothing, and every quote must close.


@dataclass
class Sheet:
    """A CSV file or a workbook's sheet as it stands. `rows` has every row under the header, the empty ones too."""

    header: list[Any]
    rows: list[list[Any]] = field(default_factory=list)
    title: list[str] = field(default_factory=list)  # The lines above the header.
    separator: str = ","
    encoding: str = "utf_8"
    places: list[str] = field(default_factory=list)  # Of each row, as it was read.


@dataclass(frozen=True)
class Contents:
    """What a file holds. Of one JSON `document`, only the caller knows where the records are."""

    kind: str  # parquet, workbook, text, lines or document.
    records: Placed = field(default_factory=lambda: iter(()))
    document: Any = None


def read(path: Path, header: Header) -> Contents:
    """A file's contents. Its format is told from its bytes, and not from its name."""
    jsonfiles.check_size(path, path.stat().st_size)
    if path.suffix.lower() in (".pkl", ".pickle"):
        raise InputError(
            f"{path} is a pickle, which can run code when opened. Import the .xlsx, .tsv or .json beside it."
        )
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return Contents("parquet", _from_parquet(path))
    if magic == b"PK\x03\x04":
        _check_archive(path)
        return Contents("workbook", _records(path, header))
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path} is an old or an encrypted workbook. Save it as .xlsx or .csv.")
    text = jsonfiles.read_text(path)
    if not re.match(r'\s*(\{|\[\s*[\[{\]"])', text):
        if "json" in path.suffix.lower() and "{" in text and not _find_in_text(text, header):
            jsonfiles.parse(text, path)  # Names the comment or the code fence that stands above the JSON.
        return Contents("text", _records(path, header))
    if _is_json_lines(text):
        return Contents("lines", ((f"line {number}", record) for number, record in jsonfiles.lines(text, path)))
    return Contents("document", document=jsonfiles.parse(text, path))


def read_sheet(path: Path, header: Header) -> Sheet | None:
    """The cells of a workbook, or of a CSV or TSV file. None if it has no such header."""
    sheet = (_from_workbook if zipfile.is_zipfile(path) else _from_text)(path, header)
    if sheet is None:
        return None
    names = list(map(column_name, sheet.header))
    for name in names if header.unique is None else header.unique:
        if name and names.count(name) > 1:
            raise InputError(
                f"{path}, row {len(sheet.title) + 1}: two columns are called {name}. Rename or remove one."
            )
    for place, row in zip(sheet.places, sheet.rows, strict=True):
        if _is_filled(row[len(names) :]):
            raise InputError(
                f"{path}, {place} has more cells than the header. Name that column, or put quotes around a cell that "
                "holds the separator."
            )
    return sheet


def _records(path: Path, header: Header) -> Placed:
    if sheet := read_sheet(path, header):
        # A column with no name is called as pandas calls it.
        names = [column_name(name) or f"unnamed:_{number}" for number, name in enumerate(sheet.header)]
        for place, row in zip(sheet.places, sheet.rows, strict=True):
            if _is_filled(row) and row != sheet.header:  # Files that were joined repeat their header.
                yield place, dict(zip_longest(names, row[: len(names)], fillvalue=""))


def _is_filled(cells: Iterable[Any]) -> bool:
    return any(str(cell).strip() for cell in cells)


def _find(rows: Iterable[Sequence[Any]], header: Header) -> int | None:
    """The number of the row that is the header. What stands above it is a title."""
    for number, row in enumerate(islice(rows, _HEADER_WITHIN)):
        if header.fits(set(map(column_name, row))):
            return number
    return None


def _from_text(path: Path, header: Header) -> Sheet | None:
    text, encoding = jsonfiles.decode(path)
    if not (found := _find_in_text(text, header)):
        return None
    start, separator = found
    (_, names), *placed = _text_rows(path, text, start, separator, header.is_typed)
    while placed and placed[-1][1] in ([], ["```"]):  # A table that was copied from a chat ends in a fence.
        placed.pop()
    rows, places = [row for _, row in placed], [place for place, _ in placed]
    return Sheet(names, rows, text.split("\n")[:start], separator, encoding, places)


def _find_in_text(text: str, header: Header) -> tuple[int, str] | None:
    """How many lines stand above the header of a CSV or TSV file, and its separator. None if it has no header."""
    for number, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]):
        for separator in ",\t;|":
            if _find(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), header) is not None:
                return number, separator
    return None


def _text_rows(path: Path, text: str, start: int, separator: str, is_typed: bool) -> Iterator[tuple[str, list[str]]]:
    """The place and the cells of the header, which `_find_in_text` found, and of each row below it."""
    csv.field_size_limit(jsonfiles.MAX_FILE_BYTES)
    # One more line, so that a quote which is never closed always spans lines.
    lines = [f"{line}\n" for line in text.split("\n")] + ["\n"]
    dialect: dict[str, Any] = {"delimiter": separator}
    dialect["skipinitialspace"] = separator != "\t" and (is_typed or f"{separator} " in lines[start])
    reader, first = csv.reader(lines[start:], **dialect), start
    for number, cells in enumerate(reader, start + 1):
        spanned = lines[first : start + reader.line_num]
        if len(spanned) > 1 or is_typed:
            try:  # Within one line, a loose quote costs nothing. Across lines, it swallows rows.
                next(csv.reader(spanned, strict=True, **dialect))
            except csv.Error:
                place = f"row {number}" if is_typed else f"line {first + 1}"
                raise InputError(
                    f"{path}, {place}: a quote opens a cell and does not close it properly. Remove the quote; "
                    'or put quotes around that cell, and write the one inside it as "".'
                ) from None
        is_one_line = len(spanned) == 1 and number == first + 1
        yield f"row {number}" if is_one_line else f"row {number} (from line {first + 1})", cells
        first += len(spanned)


def _check_archive(path: Path) -> None:
    """Refuse a ZIP file that is damaged, or too large once unpacked."""
    try:
        with zipfile.ZipFile(path) as archive:
            jsonfiles.check_size(path, sum(member.file_size for member in archive.infolist()))
    except zipfile.BadZipFile:
        raise InputError(f"{path} is a damaged archive. Save or download it again.") from None


def _from_workbook(path: Path, header: Header) -> Sheet | None:
    """The one sheet that has the header."""
    _check_archive(path)
    sheets = workbooks.read(path)
    found = {name: start for name, rows in sheets.items() if (start := _find(rows, header)) is not None}
    if len(found) > 1:
        raise InputError(f"{path} has {header.subject} on the sheets {', '.join(found)}. Save one of them alone.")
    if not found:
        return None
    [(name, start)] = found.items()
    names, *rows = sheets[name][start:]
    return Sheet(names, rows, [""] * start, places=[f"row {start + 2 + number}" for number in range(len(rows))])


def _from_parquet(path: Path) -> Placed:
    """The rows of a Parquet file."""
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            jsonfiles.check_size(path, sum(group.total_byte_size for group in groups))
            rows = file.read().to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {path} as Parquet ({brief(error)}). Save it again.") from None
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _is_json_lines(text: str) -> bool:
    first, _, rest = text.strip().partition("\n")
    return bool(rest) and first.startswith("{") and (first.rstrip().endswith("}") or rest.lstrip().startswith('{"'))


def numbered(records: list[Any]) -> Placed:
    """The records of a JSON list, each with its place."""
    return ((f"record {number}", record) for number, record in enumerate(records, 1))


def flattened(placed: Placed) -> Placed:
    """A record for each question, where a video's record holds several. Each gets the video's other fields."""
    for place, record in placed:
        questions = _questions_under(record) if isinstance(record, dict) else None
        if questions is None:
            yield place, record
        else:
            yield from ((f"{place}, question {number}", one) for number, one in enumerate(questions, 1))


def _questions_under(record: dict[str, Any]) -> list[Record] | None:
    """They are a list of records, as in Video-MME's results, or `sentences` beside `timestamps`, as in ActivityNet."""
    nested = [name for name in ("questions", "qa_pairs", "sentences") if isinstance(record.get(name), list)]
    if not nested or record.keys() & set(USUAL["question"]):
        return None
    questions, shared = record[nested[0]], {name: value for name, value in record.items() if name != nested[0]}
    if "id" in shared:  # It is the video's, and no question's.
        shared.setdefault("video_id", shared.pop("id"))
    if nested[0] == "sentences" and isinstance(spans := shared.pop("timestamps", None), list):
        video = next((shared[name] for name in USUAL["video"] if name in shared), None)
        spans = spans if len(spans) == len(questions) else [None] * len(questions)  # Then nothing pairs them.
        questions = [
            {"id": video and f"{video}_{number}", "question": sentence, "answer": spans[number]}
            for number, sentence in enumerate(questions)
        ]
    return [shared | one for one in questions] if all(isinstance(one, dict) for one in questions) else None


def is_in_memory(table: Any) -> bool:
    """Whether this is a DataFrame or a `datasets.Dataset`. The latter is told without its slow import."""
    return isinstance(table, pd.DataFrame) or (hasattr(table, "features") and hasattr(table, "to_list"))


def from_memory(table: Any) -> Placed:
    """The records of a DataFrame or a `datasets.Dataset`, with Python's own values and None for a missing one."""
    if not isinstance(table, pd.DataFrame):
        return _from_dataset(table)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f"The DataFrame has two columns called {repeated}. Rename or remove one.")
    places = [f"row {label}" for label in (table.index if table.index.is_unique else range(len(table)))]
    # An index of numbers without a name only counts the rows, and is no id.
    has_ids = any(table.index.names) or pd.api.types.is_string_dtype(table.index)
    if has_ids and not {name or "index" for name in table.index.names} & set(table.columns):
        table = table.reset_index()
    return zip(places, map(_plain, table.to_dict("records")), strict=True)


def _from_dataset(dataset: Any) -> Placed:
    # A ClassLabel column holds numbers that stand for its names, in any order.
    classes = {name: feature.names for name, feature in dataset.features.items() if hasattr(feature, "int2str")}
    for number, record in enumerate(dataset.to_list()):
        for name, names in classes.items():
            record[name] = names[record[name]] if record[name] in range(len(names)) else None
        yield f"row {number}", _plain(record)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(inner) for inner in value]
    if isinstance(value, Path):
        return str(value)
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    return value.item() if isinstance(value, np.generic) else value
