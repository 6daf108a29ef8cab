"""Which column of a table holds what: the one that the user named, or else the first with a usual name."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from string import ascii_lowercase
from typing import Any

from analysis.benchmarks.tabular.source import Table
from analysis.core.column_names import USUAL, column_name
from analysis.core.errors import InputError, suggest
from analysis.core.options import is_blank
from analysis.core.row import as_text, split_prompt
from analysis.kinds import KINDS, Choice, Intervals, Kind, intervals

Tasks = str | Kind | Sequence[str | Kind] | None

_FURTHER_START = re.compile(r"start(_time|_sec)?[_.]?\d+")
_OPTION_COLUMN = re.compile(r"(?P<stem>(?:option|choice|candidate|opt|answer)_?|a(?=\d)|)(?:a|0|1)")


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
