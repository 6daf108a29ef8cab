"""A review file as a sheet of cells: reading it as people save it, and changing cells without disturbing the rest."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from analysis.core import jsonfiles
from analysis.core.errors import InputError
from analysis.core.files import write_text
from analysis.core.row import column_name

COLUMNS = ("item_id", "model", "exclude", "category", "answer", "note", "by")
MARKS = ("synthetic", "caveat")  # Every CSV file of a report has these, so rows that were copied from one bring them.
_HEADER_WITHIN = 50  # Lines.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


@dataclass
class Sheet:
    """`rows` has every row under the header, the empty ones too, so that row numbers are a spreadsheet's."""

    header: list[str] = field(default_factory=lambda: list(COLUMNS))
    rows: list[list[str]] = field(default_factory=list)
    title: list[str] = field(default_factory=list)  # The lines above the header.
    separator: str = ","

    @property
    def names(self) -> list[str]:
        """Each column's name: a known one in its usual spelling, and any other as it is written."""
        return [column_name(name) if column_name(name) in (*COLUMNS, *MARKS) else name.strip() for name in self.header]

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """The number and the filled cells of each row that has any."""
        names = self.names
        for number, row in enumerate(self.rows, len(self.title) + 2):
            cells = {name: _as_meant(cell) for name, cell in zip(names, row, strict=False) if name and cell.strip()}
            if cells and row != self.header:  # Files that were joined repeat their header.
                yield number, cells

    def put(self, number: int | None, **cells: str) -> None:
        """Write cells into the row of that number, or into a new row. A column that is lacking is added."""
        if number is None:
            self.rows.append([])
        row = self.rows[-1] if number is None else self._row(number)
        for name, text in cells.items():
            if name not in self.names and not text:
                continue
            if name not in self.names:
                self.header.append(name)
            row += [""] * (len(self.header) - len(row))
            row[self.names.index(name)] = f"'{text}" if _FORMULA.match(text) else text

    def has_loose_cells(self, number: int) -> bool:
        """Whether a row has anything in a column that has no name."""
        return any(cell.strip() and not name for name, cell in zip(self.names, self._row(number), strict=False))

    def _row(self, number: int) -> list[str]:
        return self.rows[number - len(self.title) - 2]

    def remove(self, numbers: set[int]) -> None:
        """Take out the rows of these numbers."""
        self.rows = [row for number, row in enumerate(self.rows, len(self.title) + 2) if number not in numbers]


def _as_meant(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def read_sheet(path: Path) -> Sheet:
    """The file's cells. A file that is absent or empty has no rows."""
    text = jsonfiles.read_text(path) if path.exists() else ""
    if not text.strip():
        return Sheet()
    csv.field_size_limit(jsonfiles.MAX_FILE_BYTES)
    lines = io.StringIO(text).readlines()
    start, separator = _header_line(path, lines)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=separator != "\t", strict=True)
    rows: list[list[str]] = []
    try:
        for row in reader:
            rows.append(row)
    except csv.Error:
        raise InputError(
            f"{path}, row {start + len(rows) + 1}: a quote opens a cell and does not close it properly. Remove the "
            'quote; or put quotes around that cell, and write the one inside it as "".'
        ) from None
    sheet = Sheet(rows[0], rows[1:], lines[:start], separator)
    _check_shape(path, sheet)
    return sheet


def _header_line(path: Path, lines: list[str]) -> tuple[int, str]:
    """Which line is the header, and its separator."""
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in sorted(",;\t|", key=lambda separator: separator not in line):
            if "item_id" in map(column_name, next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])):
                return number, separator
    raise InputError(f"The review file {path} has no column item_id. Begin it with the line {','.join(COLUMNS)}")


def _check_shape(path: Path, sheet: Sheet) -> None:
    names = sheet.names
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{path}: two columns are called {twice[0]}. Rename or remove one.")
    for number, row in enumerate(sheet.rows, len(sheet.title) + 2):
        if any(cell.strip() for cell in row[len(names) :]):
            raise InputError(
                f"{path}, row {number} has more cells than the header. Name that column, or put quotes around a cell "
                "that holds the separator."
            )


@contextmanager
def editing(path: Path) -> Iterator[Sheet]:
    """The sheet as it is on disk now, which is saved if the block ends well. One writer at a time."""
    path = path.resolve()  # A link to a shared file stays a link.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            sheet = read_sheet(path)
            yield sheet
            text = io.StringIO()
            if path.exists() and path.read_bytes().startswith(codecs.BOM_UTF8):
                text.write("\ufeff")  # Excel knows UTF-8 by this mark.
            text.writelines(line.replace("\n", "\r\n") for line in sheet.title)
            width = len(sheet.header)
            padded = [row[:width] + [""] * (width - len(row)) for row in sheet.rows]
            csv.writer(text, delimiter=sheet.separator).writerows([sheet.header, *padded])
            write_text(path, text.getvalue())
    except OSError as error:
        raise InputError(
            f"Cannot write {path} ({error.strerror}). If a spreadsheet has it open, close it there and try again."
        ) from None
