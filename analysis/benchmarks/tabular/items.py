"""An item for each row of a table. A faulty row is noted and not raised, so that all can be listed together."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from string import ascii_uppercase
from typing import Any

from analysis.benchmarks.questions import NO_OPTION, Faults
from analysis.benchmarks.tabular import answers, cells
from analysis.benchmarks.tabular.roles import Columns
from analysis.benchmarks.tabular.source import Table
from analysis.core.column_names import composed
from analysis.core.errors import InputError
from analysis.core.files import digest
from analysis.core.options import is_blank
from analysis.core.records import Item
from analysis.core.row import split_prompt
from analysis.kinds import Choice, Kind
from analysis.kinds.intervals import seconds

_NO_TIME = ("", "NA", "NaN", "nan")  # As R, MATLAB and numpy write a missing number.


class ItemReader:
    """After `read`, `faults` holds what is wrong with the rows, and `notes` what a report must say about them."""

    def __init__(self, table: Table, kinds: list[Kind], columns: Columns, answer_is: str | None) -> None:
        self.table, self.kinds, self.columns, self.answer_is = table, kinds, columns, answer_is
        self.faults: Faults = {}
        self.notes: list[str] = []
        self.advice = "Fix or remove those rows."
        self._names = {name: cells.names(table.cells(name)) for name in (*columns.id, *columns.cluster)}

    def read(self) -> list[Item]:
        """The items, in the table's order."""
        if self.answer_is is not None and not any(isinstance(kind, Choice) for kind in self.kinds):
            raise InputError(f"{self.table.origin} has no options for answer_is to be about. Leave out `-p answer_is`.")
        items = [self._item(row, self._kind(row)) for row in range(len(self.table.records))]
        for kind in self.kinds:
            its_own = {row: item for row, item in enumerate(items) if item["task"] == kind.name}
            if isinstance(kind, Choice):  # Only the whole column shows how its answers are written.
                self._add_choices(its_own)
            else:
                self._add_answers(its_own, kind)
        if len({item["item_id"] for item in items}) < len(items):
            source = f"the column {' and '.join(self.columns.id)}" if self.columns.id else "the questions themselves"
            self.advice += f" The ids come from {source}; a column item_id would give others."
        return items

    def _cells(self, row: int, names: list[str]) -> list[Any]:
        return [self.table.records[row].get(name) for name in names]

    def _text(self, row: int, names: list[str]) -> str:
        return "_".join(map(cells.text, self._cells(row, names)))

    def _name(self, row: int, names: list[str]) -> str:
        return "_".join(self._names[name][row] for name in names)

    @contextmanager
    def _noting(self, row: int, names: list[str]) -> Iterator[None]:
        """Note a ValueError as a fault of this row, beside what it has in these columns."""
        try:
            yield
        except ValueError as error:
            self._note(str(error), row, names)

    def _note(self, fault: str, row: int, names: list[str]) -> None:
        written = ", ".join(filter(None, map(cells.text, self._cells(row, names))))
        place = self.table.places[row]
        self.faults.setdefault(fault, []).append(f"{place} ({written[:40]!r})" if written else place)

    def _kind(self, row: int) -> Kind:
        """The first kind that fits. A row with options and a faulty answer stays faulty, and is no free text."""
        if len(self.kinds) == 1:
            return self.kinds[0]
        question, _, options = split_prompt(self._text(row, self.columns.question))
        cells_of_options = self._cells(row, self.columns.options)
        has_options = bool(options) or any(cells.text(cell) not in ("", "[]") for cell in cells_of_options)
        with suppress(ValueError):
            options = cells.option_texts(cells_of_options) if cells_of_options else options
        item = Item(question=question, labels=list(ascii_uppercase[: len(options)]), options=options)
        kinds = [kind for kind in self.kinds if kind.has_options == has_options] or self.kinds
        return next((kind for kind in kinds if self._fits(kind, row, item)), kinds[0])

    def _fits(self, kind: Kind, row: int, item: Item) -> bool:
        if isinstance(kind, Choice):
            readings = answers.every_reading([self._text(row, self.columns.answer)], [item["options"]])
            return any(places != [None] for places in readings.values())
        try:
            kind.gold(self._answer(row), item)
        except ValueError:
            return False
        return True

    def _answer(self, row: int) -> Any:
        [first, *more] = held = self._cells(row, self.columns.answer)
        return held if more else first if isinstance(first, list | dict) else cells.text(first)

    def _item(self, row: int, kind: Kind) -> Item:
        columns = self.columns
        item = Item(task=kind.name, question=self._text(row, columns.question), labels=[], options=[])
        if kind.has_options and not columns.options:
            item["question"], _, item["options"] = split_prompt(item["question"])
        if kind.has_options and not item["options"]:
            with self._noting(row, columns.options):
                item["options"] = cells.option_texts(self._cells(row, columns.options))
        if not item["question"]:
            self._note("The question is empty", row, [])
        if video := self._video(row):
            item["video"] = video
        with self._noting(row, columns.start + columns.end):
            item |= self._part(row)

        # Not the row's number: predictions that count their rows otherwise would meet the wrong questions.
        item["item_id"] = self._name(row, columns.id) if columns.id else f"q{digest(item)[:10]}"
        if any(map(is_blank, self._cells(row, columns.id))):
            self._note("The id is empty", row, [])
            item["item_id"] = self.table.places[row]
        item["cluster"] = composed(self._name(row, columns.cluster) or video or item["item_id"])
        if columns.cluster and not self._name(row, columns.cluster):
            self._note(f"The source video, in {columns.cluster[0]}, is empty", row, [])
        return item

    def _video(self, row: int) -> str:
        [cell] = self._cells(row, self.columns.video) or [None]
        path = cells.text(cell.get("path") if isinstance(cell, dict) else cell)  # A data set's Video column has dicts.
        return path.replace("\\", "/").removeprefix("./")

    def _part(self, row: int) -> Item:
        """The seconds of its video that a question is about, where the row names any."""
        part = Item()
        if (start := self._text(row, self.columns.start)) not in _NO_TIME:
            part["start"] = seconds(start)
        if (end := self._text(row, self.columns.end)) not in _NO_TIME:
            part["end"] = seconds(end)
            if part["end"] <= part.get("start", 0):
                raise ValueError("The end is not after the start")
        return part

    def _add_choices(self, items: dict[int, Item]) -> None:
        rows = [row for row, item in items.items() if item["options"]]
        written = [self._text(row, self.columns.answer) for row in rows]
        reading, places = answers.right_places(written, [items[row]["options"] for row in rows], self.answer_is)
        most = max((len(item["options"]) for item in items.values()), default=0)
        labels = list(ascii_uppercase) if most <= len(ascii_uppercase) else [str(n + 1) for n in range(most)]
        doubled = 0
        for row, place in zip(rows, places, strict=True):
            if place is None:
                self._note(f"{NO_OPTION} (read as {reading})", row, self.columns.answer)
                continue
            options = items[row]["options"]
            items[row] |= {"labels": labels[: len(options)], "gold": labels[place]}
            doubled += reading == "text" and options.count(options[place]) > 1
        if doubled:
            self.notes.append(f"In {doubled:,} of the questions two options have the answer's text; the first counts.")

    def _add_answers(self, items: dict[int, Item], kind: Kind) -> None:
        for row, item in items.items():
            with self._noting(row, self.columns.answer):
                item["labels"] = list(ascii_uppercase[: len(item["options"])])
                item["gold"] = kind.gold(self._answer(row), item)
        if kind.needs_duration and any(item.get("start") for item in items.values()):
            self.notes.append("Times count from the start of the part that a question shows.")
