"""CSV, TSV, xlsx and Parquet files as records. Every cell is text: `None`, `NA` and `007` stay as they are."""

import csv
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from analysis.core import jsonfiles, workbooks
from analysis.core.errors import InputError, brief
from analysis.core.row import Record, column_name

Placed = Iterator[tuple[str, Record]]  # Each record, and where in the file it is.
LONGEST_CELL = 32_767  # A workbook cuts off what is longer, without a word.
_HEADER_WITHIN = 50  # Lines.


@dataclass(frozen=True)
class Header:
    """How the header of a kind of table is told from a title above it."""

    fits: Callable[[Collection[str]], bool]  # Whether a row's cells, as column names, are the header.
    subject: str  # What the rows are, for a message.
    unique: Collection[str] | None = None  # The names that two columns must not share. None stands for all.


def fills_a_cell(text: str) -> bool:
    """Whether a text is just as long as a workbook's cell can be, by any of the ways in which writers count."""
    lengths = (len(text), len(text.encode("utf-16-le")) // 2)  # Excel counts an emoji as two.
    # Reading has made each CR LF one character.
    return any(LONGEST_CELL in (length, length + text.count("\n")) for length in lengths)


def _find(rows: Iterable[Sequence[Any]], header: Header) -> int | None:
    """The number of the row that is the header. What stands above it is a title."""
    for number, row in enumerate(islice(rows, _HEADER_WITHIN)):
        if header.fits(set(map(column_name, row))):
            return number
    return None


def _records(path: Path, rows: Iterator[tuple[str, list[Any]]], header: Header) -> Placed:
    """The records under the first of `rows`, which is the header."""
    place, first = next(rows)
    names = [column_name(name) for name in first]
    for name in names if header.unique is None else header.unique:
        if name and names.count(name) > 1:
            raise InputError(f"{path}, {place}: two columns are called {name}. Rename or remove one.")
    names = [name or f"unnamed:_{number}" for number, name in enumerate(names)]  # As pandas calls them.
    for place, row in rows:
        if any(str(cell).strip() for cell in row[len(names) :]):
            raise InputError(
                f"{path}: Expected {len(names)} fields in {place}, saw {len(row)}. Put quotes around cells that hold "
                "the separator."
            )
        if any(str(cell).strip() for cell in row) and row != first:  # Files that were joined repeat their header.
            yield place, dict(zip_longest(names, row[: len(names)], fillvalue=""))


def from_text(path: Path, text: str, header: Header) -> Placed:
    """The records of a CSV or TSV file."""
    if found := find_in_text(text, header):
        yield from _records(path, text_rows(path, text, *found), header)


def find_in_text(text: str, header: Header) -> tuple[int, str] | None:
    """How many lines stand above the header of a CSV or TSV file, and its separator. None if it has no header."""
    for number, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]):
        for separator in ",\t;|":
            if _find(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), header) is not None:
                return number, separator
    return None


def text_rows(
    path: Path, text: str, start: int, separator: str, is_typed: bool = False
) -> Iterator[tuple[str, list[str]]]:
    """The place and the cells of the header, which `find_in_text` found, and of each row below it.

    In a file that `is_typed` by people, spaces before a cell mean nothing, and every quote must close.
    """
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


def check_archive(path: Path) -> None:
    """Refuse a ZIP file that is damaged, or too large once unpacked."""
    try:
        with zipfile.ZipFile(path) as archive:
            jsonfiles.check_size(path, sum(member.file_size for member in archive.infolist()))
    except zipfile.BadZipFile:
        raise InputError(f"{path} is a damaged archive. Save or download it again.") from None


def from_workbook(path: Path, header: Header) -> Placed:
    """The records of the one sheet that has the header."""
    if found := find_in_workbook(path, header):
        start, rows = found
        yield from _records(path, ((f"row {number}", row) for number, row in enumerate(rows, start + 1)), header)


def find_in_workbook(path: Path, header: Header) -> tuple[int, list[list[Any]]] | None:
    """Of the one sheet that has the header: how many rows stand above that, and the rows from there on."""
    check_archive(path)
    cells = workbooks.read(path)
    found = {name: start for name, rows in cells.items() if (start := _find(rows, header)) is not None}
    if len(found) > 1:
        raise InputError(f"{path} has {header.subject} on the sheets {', '.join(found)}. Save one of them alone.")
    return next(((start, cells[name][start:]) for name, start in found.items()), None)


def from_parquet(path: Path) -> Placed:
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
