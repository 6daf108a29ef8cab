"""A benchmark from a table with a row a question.

`source` finds which column holds what, `cells` reads them, and `items` makes an item of each row.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from analysis.benchmarks import names
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.declared import DeclaredBenchmark
from analysis.benchmarks.questions import Questions
from analysis.benchmarks.tabular import cells, source
from analysis.benchmarks.tabular.items import ItemReader
from analysis.benchmarks.tabular.source import Table, Tasks, checked, find, further_columns
from analysis.core import public
from analysis.core.column_names import ID_COLUMNS, composed, id_column
from analysis.core.errors import InputError
from analysis.core.files import digest
from analysis.core.options import structure, unpadded
from analysis.core.records import Item, extended
from analysis.core.row import Row, as_text, positive_number
from analysis.core.workspace import located, workspace
from analysis.kinds import Intervals, Kind

INDEPENDENT = "No column names the source video, so the intervals treat the questions as independent."
# Other values in these make a separate run. The order of the rows, the file's format and the facets do not.
_VERSIONED = ("item_id", "question", "options", "gold", "video", "start", "end")

# The arguments of `from_table` that are parameters too, beside a table's path.
OF_A_TABLE = ("answer_is", "macro_by", "task")

Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Layout:
    """How a table is to be read: the arguments of `from_table`."""

    named: dict[str, Names]  # The columns that the user named, by their role.
    task: Tasks = None
    answer_is: str | None = None
    facets: Names = None
    video_root: Path | None = None
    macro_by: str | None = None
    folder_fps: float | str | None = None
    roles: str | None = None


class TableBenchmark(DeclaredBenchmark):
    """The benchmark of one table."""

    def __init__(self, title: str, table: Table, layout: Layout) -> None:
        offered, found = find(table, layout.named, layout.task)
        reader = ItemReader(table, offered, found, layout.answer_is)
        items = reader.read()
        kinds = [kind for kind in offered if any(item["task"] == kind.name for item in items)]
        with_roles = _add_roles(items, table, layout.roles)
        values, facets = further_columns(table, {*found.used, *with_roles}, layout.facets)
        items = [extended(item, **{name: values[name][row] for name in values}) for row, item in enumerate(items)]
        _add_folder_fps(items, table, layout.folder_fps)
        ids = [item["item_id"] for item in items]
        places = [place for row, place in enumerate(table.places) if row not in reader.left_out]
        items = [item for row, item in enumerate(items) if row not in reader.left_out]
        version = digest(sorted(digest([item.get(name) for name in _VERSIONED]) for item in items))[:16]
        root = layout.video_root or table.folder
        questions = Questions(items, places, table.origin, version, root, reader.faults, reader.advice)

        has_clusters = bool(found.cluster or found.video)
        notes = reader.notes if has_clusters else [INDEPENDENT, *reader.notes]
        definition = {
            "title": title,
            "facets": [*facets, *(facet for kind in kinds for facet in kind.facets)],
            "columns": list(values),
            "has_clusters": has_clusters,
            "left_out": list(reader.left_out.values()),
            "macro_by": layout.macro_by,
        }
        definition |= {"note": " ".join(notes)} | _asking(kinds, questions)
        if table.is_file:
            path = located(table.origin)
            stored = (Path(public.path(path.parent)) / path.name).as_posix()
            task = ",".join(kind.name for kind in offered)
            how = {"path": stored, "answer_is": layout.answer_is, "task": task, "roles": layout.roles}
            definition["table"] = how | asdict(found)
        super().__init__(names.new_name(title), definition, questions)
        self.layout, self.id_columns, self.kinds = layout, found.id, {kind.name: kind for kind in kinds}
        with_ids = [name for name in (*ID_COLUMNS, *found.id) if name in table.columns]
        by_column = {name: dict(zip(composed(cells.names(table.cells(name))), ids, strict=True)) for name in with_ids}
        # For each column that tells the questions apart, the `item_id` that each of its values means.
        self.ids_by = {name: known for name, known in by_column.items() if len(known) == len(ids)}

    def joined_on(self, row: Row) -> list[str]:
        """Predictions may have several id columns. Those that gave the questions their ids count."""
        has_own = self.id_columns and all(as_text(row.fields.get(name)).strip() for name in self.id_columns)
        return list(self.id_columns) if has_own and "item_id" not in row.fields else [id_column(row.fields) or ""]

    def key(self, row: Row) -> str:
        """A column that the table has too is joined to that one, and never to another with like values."""
        [name, *_] = columns = self.joined_on(row)
        if columns == list(self.id_columns) and name != "item_id":
            return "_".join(as_text(row.fields[name]).strip() for name in columns)
        if name in self.ids_by and name != "item_id":
            return self.ids_by[name].get(composed(row.id.strip()), f"{name} {row.id}")
        return row.id

    def with_table(self, path: str) -> "TableBenchmark":
        """The same benchmark with the questions of another file, such as a corrected copy."""
        other = TableBenchmark(self.title, source.read(path, self.layout.named), self.layout)
        other.name = self.name
        return other


def from_table(
    table: Any,
    name: str | None = None,
    *,
    id: Names = None,
    question: str | None = None,
    options: Names = None,
    answer: Names = None,
    video: str | None = None,
    cluster: str | None = None,
    start: str | None = None,
    end: str | None = None,
    answer_is: str | None = None,
    facets: Names = None,
    task: Tasks = None,
    video_root: str | os.PathLike[str] | None = None,
    macro_by: str | None = None,
    folder_fps: float | str | None = None,
    roles: str | None = None,
) -> TableBenchmark:
    """A benchmark from a DataFrame, a `datasets.Dataset` or a file. It goes wherever a benchmark's name does.

    The arguments from `id` to `end` name columns, and are needed only for names that are not the usual ones. `id` may
    be several columns, which are joined by "_". `options` is one column of lists, or a list of columns. `cluster` is
    the source video, where that is not `video`. `start` and `end` are the seconds of the video that are shown.

    `task` is multiple_choice, temporal_grounding with intervals as the `answer`, number, free_text or a Kind; or a list
    of these, of which each row takes the first that fits. `answer_is` is letter, text, index0 or index1, where the
    table leaves that open. `facets` are the columns to break scores down by: by default the others that have 2 to 40
    values, unless most rows have one of their own.

    For intervals, `answer_is="clip_seconds"` says that they count from `start`. With `macro_by`, the headline is the
    mean of the scores of that column's groups. `folder_fps` is the rate of folders of frames, as a number or a column.
    `roles` is a column, by default `option_roles`, that says what each option stands for, as in docs/errors.md.

    Rows with no usable answer are left out and counted, up to 1% of the table. Beyond that they are refused, like
    other faulty rows, when the benchmark is used, together with any missing clips.
    """
    named = {"id": id, "question": question, "options": options, "answer": answer, "video": video}
    named |= {"cluster": cluster, "start": start, "end": end}
    read = source.read(table, named)
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise InputError(f"name must be a text, and is {name!r}. Runs are stored under it.")
    if macro_by is not None:
        checked(read, macro_by, "macro_by")
    layout = Layout(named, task, answer_is, facets, macro_by=macro_by, folder_fps=folder_fps, roles=roles)
    if video_root is not None:
        layout = replace(layout, video_root=located(os.fspath(video_root)).absolute())
    return TableBenchmark(name or read.name, read, layout)


def _add_roles(items: list[Item], table: Table, given: str | None) -> list[str]:
    """Give the items their `option_roles`, and return the column that has them, if any does."""
    columns = checked(table, given, "roles") if given else [name for name in table.columns if name == "option_roles"]
    for item, place, cell in zip(items, table.places, table.cells(*columns), strict=True) if columns else ():
        listed = structure(cell)
        if isinstance(listed, dict):
            listed = [
                listed.get(label, listed.get(text))
                for label, text in zip(item["labels"], item["options"], strict=False)
            ]
        roles = list(map(cells.text, listed if isinstance(listed, list) else re.split(r"[|\n]", as_text(cell))))
        if not any(roles) or not item["labels"]:
            continue
        if not len(unpadded(roles)) <= len(item["options"]) <= len(roles):
            raise InputError(
                f"{table.origin}, {place}: {columns[0]} has {len(roles)} roles for {len(item['options'])} options. "
                "Give one for each, in their order and separated by |. That of the right option may be empty."
            )
        item["option_roles"] = {text: role for text, role in zip(item["options"], roles, strict=False) if role}
    return columns


def _add_folder_fps(items: list[Item], table: Table, given: float | str | None) -> None:
    if given is None:
        return
    rates = table.cells(*checked(table, given, "folder_fps")) if isinstance(given, str) else [given] * len(items)
    for item, place, rate in zip(items, table.places, rates, strict=True):
        if number := positive_number(rate):
            item["folder_fps"] = number
        elif cells.text(rate):
            raise InputError(f"{table.origin}, {place}: folder_fps is {rate!r}. Make it a number above 0.")


def file_of(benchmark: Benchmark) -> Path | None:
    """The file of a benchmark's table, if it came from one. It may be gone."""
    if not isinstance(benchmark, DeclaredBenchmark) or not benchmark.table:
        return None
    in_workspace = workspace() / benchmark.table["path"]
    return in_workspace if in_workspace.exists() else located(benchmark.table["path"]).absolute()


def questions_now(benchmark: Benchmark) -> Questions | None:
    """What a benchmark's table holds today, or None if it has none. A stored run knows its table's file."""
    if isinstance(benchmark, TableBenchmark):
        return benchmark.questions
    if not isinstance(benchmark, DeclaredBenchmark) or not (path := file_of(benchmark)) or not path.is_file():
        return None
    arguments = {name: value for name, value in (benchmark.table or {}).items() if name != "path"}
    try:
        return from_table(path, "now", **arguments).questions
    except InputError:
        return Questions([], [], str(path), "unreadable", None)


def _asking(kinds: list[Kind], questions: Questions) -> dict[str, Any]:
    """How the questions are asked."""
    can_rotate = all("rotate" in kind.parameters for kind in kinds)
    parameters = [name for kind in kinds for name in kind.parameters if can_rotate or name != "rotate"]
    return {
        "max_tokens": {kind.name: kind.max_tokens for kind in kinds},
        "templates": {kind.name: kind.template for kind in kinds},
        "instructions": {kind.name: _instruction(kind, questions) for kind in kinds},
        "optional_parameters": parameters,
        "varying_fields": ["question", "options"] if any(kind.has_options for kind in kinds) else ["question"],
    }


def _instruction(kind: Kind, questions: Questions) -> str:
    instruction, items = kind.instruction, [item for item in questions.items if item["task"] == kind.name]
    if any(item["labels"][:1] == ["1"] for item in items):
        instruction = instruction.replace("option letter", "option number")
    if isinstance(kind, Intervals) and any(len(item.get("gold", ())) > 1 for item in items):
        instruction = instruction.replace("one [start, end] pair", "a JSON list of [start, end] pairs")
    if isinstance(kind, Intervals) and any(item.get("gold") == [] for item in items):
        instruction += " If it never happens, answer []."
    return instruction
