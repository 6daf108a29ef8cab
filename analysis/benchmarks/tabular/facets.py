"""A table's other columns, and which of them are facets: the columns that scores are broken down by."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

from analysis.benchmarks import base
from analysis.benchmarks.tabular import cells, roles
from analysis.benchmarks.tabular.source import Table
from analysis.core.column_names import composed
from analysis.core.options import structure
from analysis.core.records import Item, Reply

# A column with one of these names is kept under `base.PREFIX` and its name, so that neither hides the other.
_OURS = {
    *Item.__annotations__,
    *Reply.__annotations__,
    # Of graded items, and of the units of a task.
    *("answer", "score", "status", "doubt", "read_by", "pair", "circular", "rotations", "failed_rotations"),
    *("rotated_answers", "reversed", "overlapping", "out_of_range", "first_iou", "length", "iou", "question_iou"),
    *("union_iou", "is_question", "is_predicted", "is_gold", "gold_length", "one", "value", "is_known", "probes"),
    # Of the tables of scores.
    *("model", "run", "benchmark", "metric", "facet", "group", "overall", "n", "n_clusters", "estimate", "ci_low"),
    *("ci_high", "method", "chance", "constant", "if_right", "synthetic", "caveat", "accuracy", "difference", "p"),
}
_LONGEST = 1000  # Characters. A column with more in a cell, such as subtitles or an image, is left behind.
_ALWAYS_FEW = 12  # So many values make a facet in a table of any length.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")


def further_columns(table: Table, used: Collection[str], facets: Any) -> tuple[dict[str, list[Any]], list[str]]:
    """The values of each column that has no other role, and the facets: those named, or those with a few values."""
    chosen = None if facets is None else roles.checked(table, facets, "facets")
    others = [name for name in table.columns if name not in used and not name.startswith("unnamed:")]
    kept = [name for name in others if all(map(_is_small, table.cells(name)))]
    values = {name: _values(table.cells(name)) for name in [*kept, *(chosen or ())]}
    if chosen is None:
        chosen = [name for name in kept if _makes_groups(values[name])]
    new_names = {name: _free_name(name, table.columns) for name in values}
    return {new_names[name]: values[name] for name in values}, [new_names[name] for name in chosen]


def _free_name(name: str, taken: Collection[str]) -> str:
    free = base.PREFIX + name if name in _OURS else name.replace("/", "_")  # A slash joins two facets in a breakdown.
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
    return 1 < count <= min(base.MOST_GROUPS, max(_ALWAYS_FEW, len(values) // 2))
