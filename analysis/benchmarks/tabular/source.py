"""Reading a table of questions, from a file or from memory."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from analysis.core import table_reader
from analysis.core.column_names import USUAL, column_name
from analysis.core.errors import InputError, MissingInputError
from analysis.core.options import is_blank
from analysis.core.row import Record
from analysis.core.table_reader import Header, Placed
from analysis.core.workspace import located, workspace


@dataclass(frozen=True)
class Table:
    """Records whose names are in lower case, and where each stands in its file."""

    records: list[Record]
    places: list[str]
    name: str
    origin: str
    folder: Path | None  # Where its videos are, unless the user says otherwise.
    is_file: bool = False

    @cached_property
    def columns(self) -> list[str]:
        """The name of every column, in their order."""
        return list(dict.fromkeys(name for record in self.records for name in record))

    def cells(self, column: str) -> list[Any]:
        """A column's value in each row."""
        return [record.get(column) for record in self.records]


def read(table: Any, named: Mapping[str, Any]) -> Table:
    """A DataFrame, a `datasets.Dataset` or a path as a table. `named` holds the columns that the user has named."""
    if table_reader.is_in_memory(table):
        return _table(table_reader.from_memory(table), "table", "the table", workspace().absolute(), is_file=False)
    if not isinstance(table, str | os.PathLike):
        raise InputError(
            f"from_table takes a DataFrame, one split of a data set, or a path, and not a {type(table).__name__}. "
            'Write pandas.DataFrame(rows), or dataset["test"].'
        )
    origin = os.fspath(table)
    if not (path := located(origin)).is_file():
        raise MissingInputError(f"There is no file {origin}. Correct the path of the table of questions.")
    asked = named.get("question") or USUAL["question"]
    questions = list(map(column_name, [asked] if isinstance(asked, str | int) else asked))

    def is_header(names: Collection[str]) -> bool:
        return len(set(names) - {""}) > 1 and any(name in names for name in questions)

    contents = table_reader.read(path, Header(is_header, "questions"))
    records = table_reader.numbered(_records(contents.document)) if contents.kind == "document" else contents.records
    found = _table(records, path.stem, origin, path.absolute().parent, is_file=True)
    if not found.records:
        raise InputError(
            f"{origin} holds no questions. It needs a header with a column {' or '.join(questions)}, and rows below "
            'it. For another name, write analysis.from_table(path, question="NAME").'
        )
    return found


def _records(document: Any) -> list[Any]:
    """A JSON document's records: a list, the one list in an object, records by id, or one bare record."""
    if isinstance(document, list):
        return document
    if all(isinstance(record, dict) for record in document.values()):
        return [{"id": item_id} | record for item_id, record in document.items()]
    lists = [part for part in document.values() if isinstance(part, list) and part and isinstance(part[0], dict)]
    is_record = any(column_name(name) in USUAL["question"] for name in document)
    return lists[0] if len(lists) == 1 and not is_record else [document]


def _table(placed: Placed, name: str, origin: str, folder: Path, is_file: bool) -> Table:
    records: list[Record] = []
    places = []
    for place, given in table_reader.flattened(placed):
        if not isinstance(given, Mapping):
            raise InputError(f"{origin}, {place}: this is no record with named fields. Fix or remove it.")
        record = {column_name(key): value for key, value in given.items()}
        if len(record) < len(given):
            raise InputError(f"{origin}, {place}: two columns differ only in letter case or spacing. Rename one.")
        if not all(map(is_blank, record.values())):
            records.append(record)
            places.append(place)
    return Table(records, places, name, origin, folder, is_file)
