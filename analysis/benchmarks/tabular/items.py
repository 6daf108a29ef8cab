"""An item for each row of a table. A faulty row is noted and not raised, so that all can be listed together."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from string import ascii_uppercase
from typing import Any

from analysis.benchmarks.questions import NO_OPTION, Faults
from analysis.benchmarks.tabular import cells
from analysis.benchmarks.tabular.cells import MOST_LEFT_OUT
from analysis.benchmarks.tabular.source import Columns, Table
from analysis.core import progress
from analysis.core.column_names import composed
from analysis.core.errors import InputError
from analysis.core.files import digest
from analysis.core.options import PADDING, is_blank, structure, unpadded
from analysis.core.records import Item
from analysis.core.row import split_prompt
from analysis.kinds import Choice, Kind
from analysis.kinds.intervals import OUTSIDE_THE_PART, Intervals, seconds

_NO_TIME = ("", "NA", "NaN", "nan")  # As R, MATLAB and numpy write a missing number.


class ItemReader:
    """After `read`, `faults` holds what is wrong with the rows, and `notes` what a report must say about them.

    `left_out` then describes, by their number, the few rows that cannot be scored. Those have no faults.
    """

    def __init__(self, table: Table, kinds: list[Kind], columns: Columns, answer_is: str | None) -> None:
        self.table, self.kinds, self.columns, self.answer_is = table, kinds, columns, answer_is
        self.faults: Faults = {}
        self.left_out: dict[int, dict[str, str]] = {}
        self.notes: list[str] = []
        self.advice = "Fix or remove those rows."
        self._names = {name: cells.names(table.cells(name)) for name in (*columns.id, *columns.cluster)}
        self._noted: list[tuple[int, str, str]] = []  # A row, its fault, and the row as a message names it.
        self._unanswered: dict[int, str] = {}  # Why a row cannot be scored.

    def read(self) -> list[Item]:
        """An item for each row, in the table's order."""
        if self.answer_is is not None and not any(map(self._takes_answer_is, self.kinds)):
            raise InputError(f"{self.table.origin} has no options for answer_is to be about. Leave out `-p answer_is`.")
        items = [self._item(row, self._kind(row)) for row in range(len(self.table.records))]
        if not self.columns.id:
            self._number_twins(items)
        for kind in self.kinds:
            its_own = {row: item for row, item in enumerate(items) if item["task"] == kind.name}
            if its_own and isinstance(kind, Choice):  # Only the whole column shows how its answers are written.
                self._add_choices(its_own)
            else:
                self._add_answers(its_own, kind)
        self._leave_out(items)
        for row, fault, named in self._noted:
            if row not in self.left_out:
                self.faults.setdefault(fault, []).append(named)
        if len({item["item_id"] for item in items}) < len(items):
            self.advice += (
                f" The ids come from the column {' and '.join(self.columns.id)}; a column item_id would give others."
            )
        return items

    def _number_twins(self, items: list[Item]) -> None:
        """A question that stands twice gets two ids, in the order of its answers and not of the rows."""
        seen: Counter[str] = Counter()
        for row in sorted(range(len(items)), key=lambda row: self._text(row, self.columns.answer)):
            seen[item_id := items[row]["item_id"]] += 1
            if seen[item_id] > 1:
                items[row]["item_id"] = f"{item_id}-{seen[item_id]}"

    def _leave_out(self, items: list[Item]) -> None:
        # Where many of the answers lie outside their parts, those that lie inside do so by chance.
        outside, parts = list(self._unanswered.values()).count(OUTSIDE_THE_PART), sum("start" in item for item in items)
        if len(self._unanswered) > MOST_LEFT_OUT * len(items) or outside > max(1, MOST_LEFT_OUT * parts):
            self.advice += f" Rows that cannot be scored are left out only up to {MOST_LEFT_OUT:.0%}."
            return
        for row, reason in sorted(self._unanswered.items()):
            self.left_out[row] = {
                "place": self.table.places[row],
                "item_id": items[row]["item_id"],
                "question": items[row]["question"],
                "answer": self._text(row, self.columns.answer),
                "reason": reason,
            }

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
        self._noted.append((row, fault, f"{place} ({written[:40]!r})" if written else place))
        columns = self.columns  # A faulty id or video is rather a sign that the whole table is misread.
        if names and names in (columns.question, columns.options, columns.answer, columns.start + columns.end):
            self._unanswered.setdefault(row, fault)

    def _takes_answer_is(self, kind: Kind) -> bool:
        return isinstance(kind, Choice) or (isinstance(kind, Intervals) and self.answer_is == "clip_seconds")

    def _kind(self, row: int) -> Kind:
        """The first kind that fits. A row with options and a faulty answer stays faulty, and is no free text."""
        if len(self.kinds) == 1:
            return self.kinds[0]
        question, _, options = split_prompt(self._text(row, self.columns.question))
        of_options = self._cells(row, self.columns.options)
        has_options = bool(options) or any(cells.text(cell) not in ("", "[]") for cell in of_options)
        with suppress(ValueError):
            options = cells.options_in(of_options)[1] if of_options else options
        item = Item(question=question, labels=list(ascii_uppercase[: len(options)]), options=options)
        kinds = [kind for kind in self.kinds if kind.has_options == has_options] or self.kinds
        return next((kind for kind in kinds if self._fits(kind, row, item)), kinds[0])

    def _fits(self, kind: Kind, row: int, item: Item) -> bool:
        if isinstance(kind, Choice):
            readings = cells.every_reading([self._text(row, self.columns.answer)], [item])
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
        columns, labels = self.columns, list[str]()
        item = Item(task=kind.name, question=self._text(row, columns.question), labels=[], options=[])
        if kind.has_options and columns.options:
            with self._noting(row, columns.options):
                labels, item["options"] = cells.options_in(self._cells(row, columns.options))
        elif kind.has_options:
            item["question"], labels, item["options"] = split_prompt(item["question"])
            if not labels:
                self._note("The question has no lines with options", row, columns.answer)
        if not item["question"]:
            self._note("The question is empty", row, columns.question)
        if video := self._video(row):
            item["video"] = video
        with self._noting(row, columns.start + columns.end):
            item |= self._part(row)

        asked = item | {"options": unpadded(item["options"], ("",))}
        # Not the row's number: predictions that count their rows otherwise would meet the wrong questions.
        item["item_id"] = self._name(row, columns.id) if columns.id else f"q{digest(asked)[:10]}"
        if any(map(is_blank, self._cells(row, columns.id))):
            self._note("The id is empty", row, [])
            item["item_id"] = self.table.places[row]
        item["cluster"] = composed(self._name(row, columns.cluster) or video or item["item_id"])
        if columns.cluster and not self._name(row, columns.cluster):
            self._note(f"The source video, in {columns.cluster[0]}, is empty", row, [])

        item["labels"] = labels if labels and labels[0].isalpha() else list(ascii_uppercase[: len(item["options"])])
        if columns.options and item["options"]:
            with self._noting(row, columns.options):
                item["question"] = cells.without_options(item["question"], item["options"])
        return item

    def _video(self, row: int) -> str:
        [cell] = self._cells(row, self.columns.video) or [None]
        if isinstance(listed := structure(cell), list) and len(listed) > 1:
            self._note("It has several videos, and a question can show only one", row, self.columns.video)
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
        if rows and all(len(items[row]["options"]) == 1 for row in rows):
            self._note("No question has two options", rows[0], [])
        written = [self._text(row, self.columns.answer) for row in rows]
        reading, places = cells.right_places(written, [items[row] for row in rows], self.answer_is)
        answered = [(items[row], place) for row, place in zip(rows, places, strict=True) if place is not None]
        for row, place in zip(rows, places, strict=True):
            if place is None:
                self._note(f"{NO_OPTION} (read as {reading})", row, self.columns.answer)
                items[row]["labels"] = []
        are_numbered = max(len(item["options"]) for item in items.values()) > len(ascii_uppercase)
        padding, doubled = _padding(answered), []
        for item, place in answered:
            options = item["options"]
            if "" not in (real := unpadded(options, padding)):  # Beside a blank option, a last one is no padding.
                options = options[: max(len(real), place + 1)]
            labels = [str(n + 1) for n in range(len(options))] if are_numbered else item["labels"][: len(options)]
            item |= {"options": options, "labels": labels, "gold": labels[place]}
            if reading == "text" and options.count(options[place]) > 1:
                doubled.append(item["item_id"])
        if blank := sum(not item["options"][place] for item, place in answered):
            self.notes.append(f"In {blank:,} of the questions the right option is blank (pandas drops None and N/A).")
        if doubled:  # A note stands on every figure, which one question in a thousand does not warrant.
            tell = self.notes.append if len(doubled) > MOST_LEFT_OUT * len(rows) else progress.say
            where = f"In {len(doubled):,} of the questions, such as {doubled[0]},"
            tell(f"{where} two options have the answer's text; the first counts.")

    def _add_answers(self, items: dict[int, Item], kind: Kind) -> None:
        counts_from_start = self.answer_is == "clip_seconds" and isinstance(kind, Intervals)
        for row, item in items.items():
            with self._noting(row, self.columns.answer):
                cell = self._answer(row)
                item["gold"] = kind.gold(cell, item | {"start": 0, "end": math.inf} if counts_from_start else item)
                length = item.get("end", math.inf) - item.get("start", 0)
                if counts_from_start and any(start > length for start, _ in item["gold"]):
                    raise ValueError("The answer, counted from the start, begins after the end")
        if OUTSIDE_THE_PART in map(self._unanswered.get, items):
            self.advice += " If the answers count from the start, type `-p answer_is clip_seconds`."
        if kind.needs_duration and any(item.get("start") for item in items.values()):
            self.notes.append("Times count from the start of the part that a question shows.")


def _padding(answered: list[tuple[Item, int]]) -> tuple[str, ...]:
    """What only fills a list of options up. "N/A" is a real option where it is often right, or often not last."""
    holders = [(item["options"], place) for item, place in answered if set(item["options"]) & set(PADDING) - {""}]
    real = sum(
        place >= len(unpadded(options)) or any(text in PADDING for text in unpadded(options))
        for options, place in holders
    )
    return ("",) if real > MOST_LEFT_OUT * len(holders) else PADDING
