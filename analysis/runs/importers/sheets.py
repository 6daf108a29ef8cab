"""CSV, TSV, xlsx and Parquet files as records. Every cell is text: `None`, `NA` and `007` stay as they are."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from analysis import jsonfiles
from analysis.errors import InputError, brief
from analysis.runs.importers import plain
from analysis.runs.importers.row import ID_COLUMNS, Record, column_name

Placed = Iterator[tuple[str, Record]]  # Each record, and where in the file it is.
_HEADER_WITHIN = 50  # Lines.


def _header(rows: Iterable[Sequence[Any]]) -> int | None:
    """The first row that names an id and a reply. What stands above it is a title."""
    return next(
        (n for n, row in enumerate(islice(rows, _HEADER_WITHIN)) if plain.recognises(set(map(column_name, row)))), None
    )


def _records(path: Path, rows: list[list[Any]], header_row: int) -> Placed:
    names = [column_name(name) for name in rows[0]]
    for name in (*ID_COLUMNS, *plain.REPLY_COLUMNS):
        if names.count(name) > 1:
            raise InputError(f"{path}, row {header_row}: two columns are called {name}. Rename or remove one.")
    for number, row in enumerate(rows[1:], header_row + 1):
        if any(str(cell).strip() for cell in row) and row != rows[0]:  # Files that were joined repeat their header.
            yield f"row {number}", dict(zip(names, row, strict=True))


def from_text(path: Path, text: str) -> Placed:
    top = [line[:10_000] for line in text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]]
    for separator in ",\t;|":
        start = _header(
            next(csv.reader([line.replace("\0", "")], delimiter=separator, skipinitialspace=True), []) for line in top
        )
        if start is None:
            continue
        try:
            # With the header read as a row, a row that has too many cells is an error and not a shifted one.
            table = pd.read_csv(
                io.StringIO(text.split("\n", start)[-1]),
                sep=separator,
                header=None,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=separator != "\t" and f"{separator} " in top[start],
            )
        except pd.errors.ParserError as error:
            cause = str(error).rpartition(":")[2].strip()
            if line := re.search(r"(?<=line )\d+", cause):  # pandas counted from the header.
                cause = cause.replace(f"line {line[0]}", f"row {int(line[0]) + start}")
            raise InputError(f"{path}: {cause}. Put quotes around cells that hold {separator!r}.") from None
        yield from _records(path, table.to_numpy().tolist(), start + 1)
        return


def check_archive(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            jsonfiles.check_size(path, sum(member.file_size for member in archive.infolist()))
    except zipfile.BadZipFile:
        raise InputError(f"{path} is a damaged archive. Save or download it again.") from None


def from_workbook(path: Path) -> Placed:
    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except (ValueError, KeyError, OSError, SyntaxError) as error:
        raise InputError(f"Cannot read {path} as a workbook ({brief(error)}). Save it as .xlsx or .csv.") from None
    cells = {name: sheet.to_numpy().tolist() for name, sheet in sheets.items()}
    found = {name: start for name, rows in cells.items() if (start := _header(rows)) is not None}
    if len(found) > 1:
        raise InputError(f"{path} has predictions on the sheets {', '.join(map(str, found))}. Save one of them alone.")
    for name, start in found.items():
        yield from _records(path, cells[name][start:], start + 1)


def from_parquet(path: Path) -> Placed:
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
