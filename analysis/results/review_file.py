"""A review file as a sheet of cells: reading it as people save it, and changing cells without disturbing the rest."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from analysis.core import jsonfiles, table_reader
from analysis.core.column_names import column_name, composed
from analysis.core.errors import InputError
from analysis.core.files import replacing
from analysis.core.row import as_text

COLUMNS = ("item_id", "model", "exclude", "category", "answer", "note", "by")
CHECKSUM = "reply_checksum"  # Of the reply that a row's `answer` is a reading of.
# Every CSV file of a report has the first two, so rows that were copied from one bring them.
MARKS = ("synthetic", "caveat", CHECKSUM)
_HEADER = table_reader.Header(lambda names: "item_id" in names, "a review", unique=COLUMNS, is_typed=True)
_FORMULA = re.compile(r"'*\s*[=+\-@]")


@dataclass
class Sheet(table_reader.Sheet):
    """A review's cells. Row numbers are a spreadsheet's."""

    header: list[str] = field(default_factory=lambda: list(COLUMNS))

    @property
    def names(self) -> list[str]:
        """Each column's name: a known one in its usual spelling, and any other as it is written."""
        names = [composed(name).strip() for name in self.header]
        return [column_name(name) if column_name(name) in (*COLUMNS, *MARKS) else name for name in names]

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
    cell = composed(cell).strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def read_sheet(path: Path) -> Sheet:
    """The cells of a CSV file or a workbook. A file that is absent or empty has no rows."""
    if not path.exists():
        return Sheet()
    if not (found := table_reader.read_sheet(path, _HEADER)):
        if not zipfile.is_zipfile(path) and not jsonfiles.decode(path)[0].strip():
            return Sheet()
        raise InputError(f"The review file {path} has no column item_id. Begin it with the line {','.join(COLUMNS)}")
    header, *rows = (list(map(as_text, row)) for row in (found.header, *found.rows))
    sheet = Sheet(header, rows, found.title, found.separator, found.encoding)
    if twice := [name for name in sheet.names if name and sheet.names.count(name) > 1]:
        raise InputError(f"{path}: two columns are called {twice[0]}. Rename or remove one.")
    return sheet


@contextmanager
def editing(path: Path) -> Iterator[Sheet]:
    """The sheet as it is on disk now, which is saved if the block ends well. One writer at a time."""
    path = path.resolve()  # A link to a shared file stays a link.
    if path.suffix.lower() == ".xlsx" or zipfile.is_zipfile(path):
        raise InputError(f"{path} is a workbook, which is only read. Save it as CSV, and give `review` that file.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            sheet = read_sheet(path)
            yield sheet
            text = io.StringIO()
            text.writelines(f"{line}\r\n" for line in sheet.title)
            width = len(sheet.header)
            padded = [row[:width] + [""] * (width - len(row)) for row in sheet.rows]
            csv.writer(text, delimiter=sheet.separator).writerows([sheet.header, *padded])
            has_mark = path.exists() and path.read_bytes().startswith(codecs.BOM_UTF8)  # Excel knows UTF-8 by it.
            try:
                data = text.getvalue().encode("utf_8_sig" if has_mark else sheet.encoding)
            except UnicodeEncodeError:  # A new cell has a letter that cp1252 lacks.
                data = text.getvalue().encode("utf_8_sig", errors="replace")
            with replacing(path) as scratch:
                scratch.write_bytes(data)
    except OSError as error:
        raise InputError(
            f"Cannot write {path} ({error.strerror}). If a spreadsheet has it open, close it there and try again."
        ) from None
