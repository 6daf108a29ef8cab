"""A review file as a sheet of cells: reading it as people save it, and changing cells without disturbing the rest.

A spreadsheet that was left open saves an older copy over what the viewer has written since. So each change is also
kept in a record beside the file, and the file's last heading says when we saved it. Any later change is put back. What
a person deletes from an up-to-date copy stays deleted.
"""

import codecs
import csv
import io
import json
import re
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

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
WHOSE = ("item_id", "model", "by", "synthetic")  # They say what a row is about, and the others what is said of it.
_HEADER = table_reader.Header(lambda names: "item_id" in names, "a review", unique=COLUMNS, is_typed=True)
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_SAVED = "saved %Y-%m-%d %H:%M:%S.%f UTC"  # The heading of an empty column. Such texts sort by time.
_IS_SAVED = re.compile(r"saved [\d-]{10} [\d:.]{15} UTC")


@dataclass
class Sheet(table_reader.Sheet):
    """A review's cells. Row numbers are a spreadsheet's."""

    header: list[str] = field(default_factory=lambda: list(COLUMNS))
    saved: str = ""  # When we last saved the copy that this one comes from.
    restored: int = 0  # How many changes the file lacks, and the record has put back.
    changes: list[dict[str, Any]] = field(default_factory=list)  # Since it was read: `row`, `before` and `after`.

    @property
    def names(self) -> list[str]:
        """Each column's name: a known one in its usual spelling, and any other as it is written."""
        names = [composed(name).strip() for name in self.header]
        return [column_name(name) if column_name(name) in (*COLUMNS, *MARKS) else name for name in names]

    def records(self, item_id: str = "") -> Iterator[tuple[int, dict[str, str]]]:
        """The number and the filled cells of each row that has any, or of those that have this id."""
        names = self.names
        for number, row in enumerate(self.rows, len(self.title) + 2):
            if item_id and item_id not in map(_as_meant, row[names.index("item_id") :][:1]):
                continue
            if (cells := _filled(names, row)) and row != self.header:  # Files that were joined repeat their header.
                yield number, cells

    def put(self, number: int | None, **cells: str) -> None:
        """Write cells into the row of that number, or into a new row. A column that is lacking is added."""
        if number is None:
            self.rows.append([])
        row, names = self.rows[-1 if number is None else number - len(self.title) - 2], self.names
        before = _filled(names, row)
        lacking = [name for name, text in cells.items() if text and name not in names]
        self.header += lacking
        row += [""] * (len(self.header) - len(row))
        for place, name in enumerate([*names, *lacking]):
            if name in cells:
                row[place] = f"'{cells[name]}" if _FORMULA.match(cells[name]) else cells[name]

        after = _filled([*names, *lacking], row)
        said = [{name: held.get(name, "") for name in cells if name not in WHOSE} for held in (before, after)]
        self.changes.append({"row": {name: after.get(name, "") for name in WHOSE}, "before": said[0], "after": said[1]})

    def redo(self, change: dict[str, Any]) -> bool:
        """Make a recorded change again, unless it is there. What has been typed into its cells since is kept too."""
        whose, before, after = change["row"], change["before"], change["after"]

        def holding(cells: dict[str, str]) -> int | None:
            wanted = (whose | cells).items()
            rows = self.records(whose["item_id"])
            return next(
                (number for number, row in rows if all(row.get(name, "") == text for name, text in wanted)), None
            )

        number, is_deletion = holding(before), not any(after.values())
        if number is None if is_deletion else holding(after) is not None:
            return False
        self.put(number, **whose, **after)
        return True

    def drop_emptied_rows(self) -> None:
        """Take out the rows that a change has left with nothing to say. A cell under no heading is somebody's too."""
        names = self.names
        changed = {tuple(change["row"].values()) for change in self.changes if not any(change["after"].values())}

        def is_emptied(row: list[str]) -> bool:
            says_nothing = all(name in (*WHOSE, *MARKS) for name, cell in zip(names, row, strict=False) if cell.strip())
            return says_nothing and tuple(_filled(names, row).get(name, "") for name in WHOSE) in changed

        self.rows = [row for row in self.rows if not is_emptied(row)]


def _filled(names: list[str], row: list[str]) -> dict[str, str]:
    return {name: _as_meant(cell) for name, cell in zip(names, row, strict=False) if name and cell.strip()}


def _as_meant(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    cell = composed(cell).strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def record_of(path: Path) -> Path:
    """The viewer's own record of a review file. Besides the changes, it has the categories' keys and who signed."""
    return path.resolve().with_suffix(".viewer.jsonl")


def recorded(path: Path, key: str) -> list[dict[str, Any]]:
    """The entries of a review file's record that have this key, the oldest first."""
    entries = []
    for line in record_of(path).read_bytes().split(b"\n") if record_of(path).exists() else ():
        with suppress(ValueError):  # A crash may have torn a line.
            entries.append(json.loads(line))
    return [entry for entry in entries if key in entry]


def record(path: Path, entries: list[dict[str, Any]]) -> None:
    """Add to a review file's record, which whoever may change that file may change too."""
    is_new = not record_of(path).exists()
    path.parent.mkdir(parents=True, exist_ok=True)
    with record_of(path).open("a", encoding="ascii") as file:
        file.write("".join(f"\n{json.dumps(entry)}" for entry in entries))
    if is_new and path.exists():
        record_of(path).chmod(path.stat().st_mode | stat.S_IWUSR)


def read_sheet(path: Path) -> Sheet:
    """The cells of a CSV file or a workbook, with the recorded changes that it lacks. An absent file has no rows."""
    if not path.exists():
        return Sheet()
    sheet = _as_it_stands(path)
    later = [change for change in recorded(path, "saved") if change["saved"] > sheet.saved]
    if later and path.suffix.lower() != ".xlsx":
        sheet.restored = sum(map(sheet.redo, later))
        sheet.drop_emptied_rows()
        sheet.changes.clear()
    return sheet


def _as_it_stands(path: Path) -> Sheet:
    if not (found := table_reader.read_sheet(path, _HEADER)):
        if not zipfile.is_zipfile(path) and not jsonfiles.decode(path)[0].strip():
            return Sheet()
        raise InputError(f"The review file {path} has no column item_id. Begin it with the line {','.join(COLUMNS)}")
    table = [list(map(as_text, row)) for row in (found.header, *found.rows)]
    stamps = {place: name.strip() for place, name in enumerate(table[0]) if _IS_SAVED.fullmatch(name.strip())}
    unused = {place for place in stamps if all(row[place : place + 1] in ([], [""], [stamps[place]]) for row in table)}
    header, *rows = ([cell for place, cell in enumerate(row) if place not in unused] for row in table)
    sheet = Sheet(header, rows, found.title, found.separator, found.encoding, saved=max(stamps.values(), default=""))
    if twice := [name for name in sheet.names if name and sheet.names.count(name) > 1]:
        raise InputError(f"{path}: two columns are called {twice[0]}. Rename or remove one.")
    return sheet


@contextmanager
def editing(path: Path, is_recorded: bool = True) -> Iterator[Sheet]:
    """The sheet as it is on disk now, which is saved if the block ends well. One writer at a time."""
    path = path.resolve()  # A link to a shared file stays a link.
    if path.suffix.lower() == ".xlsx" or zipfile.is_zipfile(path):
        raise InputError(f"{path} is a workbook, which is only read. Save it as CSV, and give `review` that file.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            sheet = read_sheet(path)
            yield sheet
            sheet.drop_emptied_rows()
            # Another machine's clock may be ahead of ours.
            earlier = [datetime.strptime(one["saved"], _SAVED) for one in recorded(path, "saved")[-1:]]
            moment = max([datetime.now(UTC).replace(tzinfo=None), *(one + timedelta(seconds=0.001) for one in earlier)])
            _write(path, sheet, saved := moment.strftime(_SAVED))
            if is_recorded:
                record(path, [one | {"saved": saved} for one in sheet.changes if one["before"] != one["after"]])
    except OSError as error:
        raise InputError(
            f"Cannot write {path} ({error.strerror}). If a spreadsheet has it open, close it there and try again."
        ) from None


def _write(path: Path, sheet: Sheet, saved: str) -> None:
    text, width = io.StringIO(), len(sheet.header)
    text.writelines(f"{line}\r\n" for line in sheet.title)
    padded = [(row[:width] + [""] * (width + 1))[: width + 1] for row in sheet.rows]
    csv.writer(text, delimiter=sheet.separator).writerows([[*sheet.header, saved], *padded])
    has_mark = path.exists() and path.read_bytes().startswith(codecs.BOM_UTF8)  # Excel knows UTF-8 by it.
    try:
        data = text.getvalue().encode("utf_8_sig" if has_mark else sheet.encoding)
    except UnicodeEncodeError:  # A new cell has a letter that cp1252 lacks.
        data = text.getvalue().encode("utf_8_sig", errors="replace")
    with replacing(path) as scratch:
        scratch.write_bytes(data)
