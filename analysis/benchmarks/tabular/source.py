"""A table of questions, and what each of its columns is for: a role such as the question, or a facet.

A role goes to the column that the user named, or else to the first with a usual name.
"""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from analysis.benchmarks.base import MOST_GROUPS, PREFIX
from analysis.benchmarks.tabular import cells
from analysis.core import table_reader
from analysis.core.column_names import USUAL, column_name, composed
from analysis.core.errors import InputError, MissingInputError, suggest
from analysis.core.options import is_blank, structure
from analysis.core.records import Item, Reply
from analysis.core.row import Record, as_text, split_prompt
from analysis.core.table_reader import Header, Placed
from analysis.core.workspace import located, workspace
from analysis.kinds import KINDS, Choice, Intervals, Kind, intervals

Tasks = str | Kind | Sequence[str | Kind] | None

_FURTHER_START = re.compile(r"start(_time|_sec)?[_.]?\d+")
_OPTION_COLUMN = re.compile(r"(?P<stem>(?:option|choice|candidate|opt|answer)_?|a(?=\d)|)(?:a|0|1)")
# A column with one of these names is kept under PREFIX and its name, so that neither hides the other.
_OURS = {
    *Item.__annotations__,
    *Reply.__annotations__,
    # Of graded items, and of the units of a task.
    *("answer", "score", "status", "doubt", "read_by"),
    *("picked_role", "pair", "circular", "rotations", "failed_rotations"),
    *("rotated_answers", "reversed", "overlapping", "out_of_range", "first_iou", "length", "iou", "question_iou"),
    *("union_iou", "is_question", "is_predicted", "is_gold", "gold_length", "one", "value", "is_known", "probes"),
    # Of the tables of scores.
    *("model", "run", "benchmark", "metric", "facet", "group", "overall", "n", "n_clusters", "estimate", "ci_low"),
    *("ci_high", "method", "chance", "constant", "if_right", "synthetic", "caveat", "accuracy", "difference", "p"),
}
_LONGEST = 1000  # Characters. A column with more in a cell, such as subtitles or an image, is left behind.
_ALWAYS_FEW = 12  # So many values make a facet in a table of any length.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")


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


@dataclass(frozen=True)
class Columns:
    """The columns of each role: none, one, or for `id`, `options` and `answer` perhaps several."""

    id: list[str]
    question: list[str]
    options: list[str]
    answer: list[str]
    video: list[str]
    cluster: list[str]
    start: list[str]
    end: list[str]

    @property
    def used(self) -> set[str]:
        """The columns that have a role."""
        return {name for role in USUAL for name in getattr(self, role)}


def find(table: Table, named: Mapping[str, Any], task: Tasks) -> tuple[list[Kind], Columns]:
    """The kinds of answer that a row may have, and the columns by role.

    Without a `task`, a table with intervals and no options is temporal grounding.
    """
    kinds = _kinds(task)
    if not table.records:
        raise InputError(f"{table.origin} holds no questions. Give it a row for each.")
    found = {role: checked(table, names, role) for role, names in named.items() if names is not None}
    # The video's column may well be a part of the id, and the cluster too.
    taken = {name for role in found.keys() - {"id", "cluster", "video"} for name in found[role]}
    free = [name for name in table.columns if name not in taken and not all(map(is_blank, table.cells(name)))]
    for role, usual in USUAL.items():
        found.setdefault(role, [name for name in usual if name in free][:1])
    found["options"] = found["options"] or _one_column_an_option(table, free)
    if not found["question"]:
        raise _lacking(table, "question")

    kinds = kinds or [KINDS[Intervals.name if _has_intervals(table, found) else Choice.name]]
    is_grounding = all(isinstance(kind, Intervals) for kind in kinds)  # Its answer may stand in two columns.
    if not any(kind.has_options for kind in kinds):
        found["options"] = []
        if is_grounding and not found["answer"] and found["start"] and found["end"]:
            if further := [name for name in free if _FURTHER_START.fullmatch(name)]:
                raise InputError(
                    f"{table.origin} has a further interval in {further[0]}, which would not count. Put all of a "
                    'question\'s intervals into one column answer, as in "1-3; 5-8", or remove the further columns.'
                )
            found |= {"answer": found["start"] + found["end"], "start": [], "end": []}
    elif all(kind.has_options for kind in kinds) and not _has_options(table, found):
        raise InputError(
            f"{_lacking(table, 'options')} Yes and no are options too. If there are none, type `-p task number` or "
            "`-p task free_text`; from_table takes task too. For temporal grounding, the answer's column "
            f"({', '.join(found['answer']) or 'there is none'}) must hold intervals such as [1.5, 3.5]; or write "
            'from_table(table, answer=["start", "end"]).'
        )
    if not found["answer"]:
        raise _lacking(table, "answer")
    if len(found["answer"]) > min(kind.most_answer_columns for kind in kinds):
        raise InputError("answer names one column; or those of an interval's start and end, or of several references.")
    return kinds, Columns(**found)


def _kinds(task: Tasks) -> list[Kind]:
    """On a command line, a list is written with commas."""
    listed = task.replace(",", " ").split() if isinstance(task, str) else task if isinstance(task, Sequence) else [task]
    kinds = []
    for given in listed if task is not None else []:
        kind = given() if isinstance(given, type) and issubclass(given, Kind) else given
        kind = KINDS.get(kind) if isinstance(kind, str) else kind
        if not (isinstance(kind, Kind) and kind.name):
            raise InputError(f"task is {', '.join(KINDS)} or a Kind that has a name, and cannot be {given!r}.")
        kinds.append(kind)
    if len({kind.name for kind in kinds}) < len(kinds):
        raise InputError("task has two kinds with one name. Rename one of them, or leave it out.")
    return kinds


def checked(table: Table, names: Any, role: str) -> list[str]:
    """The column or columns that the user named for a role, as the table's records call them."""
    listed = [column_name(name) for name in ([names] if isinstance(names, str | int) else names)]
    if absent := [name for name in listed if name not in table.columns]:
        raise InputError(f"{table.origin} has no column {absent[0]}, for {role}. {suggest(absent[0], table.columns)}")
    return listed


def _has_options(table: Table, found: Mapping[str, list[str]]) -> bool:
    """They may also be lines of the question itself."""
    questions = table.cells(found["question"][0])
    return bool(found["options"]) or any(len(split_prompt(as_text(question))[2]) > 1 for question in questions)


def _has_intervals(table: Table, found: Mapping[str, list[str]]) -> bool:
    if _has_options(table, found):
        return False
    names = found["answer"] or found["start"] + found["end"]
    for record in table.records:
        with suppress(ValueError):
            cells = [record.get(name) for name in names]
            if intervals.in_cell(cells[0] if len(cells) == 1 else cells):
                return True
    return False


def _one_column_an_option(table: Table, free: list[str]) -> list[str]:
    """`A`, `B`, ..., or `option_a`, `option_1` or `a0` and those that follow."""
    families = []
    for first in free:
        if match := _OPTION_COLUMN.fullmatch(first):
            labels = ascii_lowercase if first.endswith("a") else map(str, range(int(first[-1]), len(table.columns) + 1))
            families.append(list(takewhile(table.columns.__contains__, (match["stem"] + label for label in labels))))
    # `a1`, `a2`, ... are only the end of `a0`, `a1`, ...
    families = [one for one in families if len(one) > 1 and not any(one[0] in other[1:] for other in families)]
    if len(families) > 1:
        raise InputError(
            f"{table.origin} could have its options in {' or in '.join(', '.join(one) for one in families)}. Remove "
            "one set of columns, or write analysis.from_table(table, options=[...])."
        )
    return families[0] if families else []


def _lacking(table: Table, role: str) -> InputError:
    usual = ", ".join(USUAL[role][:3]) + (", or A, B, ..." if role == "options" else "")
    return InputError(
        f"{table.origin} has no column for the {role} ({usual}). Its columns are {', '.join(table.columns[:40])}. "
        f'Rename one, or write analysis.from_table(table, {role}="NAME").'
    )


def further_columns(table: Table, used: Collection[str], facets: Any) -> tuple[dict[str, list[Any]], list[str]]:
    """The values of each column that has no other role, and the facets: those named, or those with a few values."""
    chosen = None if facets is None else checked(table, facets, "facets")
    others = [name for name in table.columns if name not in used and not name.startswith("unnamed:")]
    kept = [name for name in others if all(map(_is_small, table.cells(name)))]
    values = {name: _values(table.cells(name)) for name in [*kept, *(chosen or ())]}
    if chosen is None:
        chosen = [name for name in kept if _makes_groups(values[name])]
    new_names = {name: _free_name(name, table.columns) for name in values}
    return {new_names[name]: values[name] for name in values}, [new_names[name] for name in chosen]


def _free_name(name: str, taken: Collection[str]) -> str:
    free = PREFIX + name if name in _OURS else name.replace("/", "_")  # A slash joins two facets in a breakdown.
    while free != name and free in taken:
        free += "_"
    return free


def _is_small(cell: Any) -> bool:
    parts = cell if isinstance(cell, list) else [cell]
    return not any(isinstance(part, dict | list | bytes) for part in parts) and len(cells.text(cell)) <= _LONGEST


def _values(column: list[Any]) -> list[Any]:
    """The same values from any format: numbers or booleans where every cell is one, and else texts or lists of them."""
    column = composed(column)
    texts = cells.names(column)
    if all(map(_NUMBER.fullmatch, texts)):
        numbers = list(map(float, texts))
        return list(map(int, numbers)) if all(number.is_integer() for number in numbers) else numbers
    if all(text.lower() in ("true", "false") for text in texts):
        return [text.lower() == "true" for text in texts]
    lists = [structure(cell) for cell in column]
    if all(isinstance(value, list) or not text for value, text in zip(lists, texts, strict=True)):
        lists = composed(lists)  # JSON may have hidden an accent in an escape.
        return [list(map(cells.text, value)) if isinstance(value, list) and value else None for value in lists]
    texts = [" ".join(text.split()) for text in texts]
    usual: dict[str, str] = {}
    for text, _ in Counter(sorted(texts)).most_common():  # Letter case makes no group of its own.
        usual.setdefault(text.casefold(), text)
    return [usual[text.casefold()] or None for text in texts]


def _makes_groups(values: list[Any]) -> bool:
    """A column in which most rows have a value of their own, such as a length in seconds, makes none."""
    count = len({part for value in values for part in (value if isinstance(value, list) else [value])} - {None})
    return 1 < count <= min(MOST_GROUPS, max(_ALWAYS_FEW, len(values) // 2))
