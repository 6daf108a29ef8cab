"""The changes that a reviewer makes. Each reads the file anew, so that what others wrote meanwhile is kept."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.benchmarks.spelling import known_spelling
from analysis.core.column_names import composed
from analysis.core.errors import InputError
from analysis.results.review import Review
from analysis.results.review_file import CHECKSUM, MARKS, Sheet, editing
from analysis.runs.store import Run


@dataclass(frozen=True)
class Reviewer:
    """One person, `by`, at work on one run's replies."""

    path: Path
    run: Run
    by: str

    def rows_among(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Of one item's rows, this person's about this run. Lacking any, those that nobody signed."""
        rows = rows[rows["model"] != ""]
        signed = rows[rows["by"] == known_spelling(self.by, rows["by"])]
        return signed if len(signed) else rows[rows["by"] == ""]

    def write(self, item_id: str, column: str, text: str, checksum: str = "") -> None:
        """Set this person's `category` or `note`, or the `answer` of the reply with that `checksum`.

        "" takes it back.
        """
        cells = {column: text, CHECKSUM: checksum} if column == "answer" else {column: text}
        with editing(self.path) as sheet:
            rows = self._rows(sheet, item_id)
            mine = self.rows_among(rows)
            is_own = rows["model"] == composed(self.run.name)  # A model's name would also mean its other runs.
            # People may differ on a category, but a reply has one reading. That of an earlier reply goes too.
            replaced = rows[is_own | (rows[column] != "")] if column == "answer" else mine[mine[column] != ""]
            if len(for_all := replaced.index[replaced["model"] == ""]):
                raise InputError(f"{self.path}, row {for_all[0]} gives this answer for every model. Change it there.")
            for number in replaced.index:
                sheet.put(number, **dict.fromkeys(cells, ""))
            # A row that names the model may be changed, but gets nothing new, which would reach the other runs too.
            fitting = mine.index[is_own[mine.index] | ((mine[column] != "") & (column != "answer"))]
            if text and len(fitting):
                sheet.put(fitting[0], **cells, by=self.by)
            elif text:
                self._add(sheet, item_id, model=self.run.name, **cells)
            _remove_if_empty(sheet, replaced.index)

    def exclude(self, item_id: str, is_excluded: bool) -> None:
        """Leave an item out for every model, or take it back in."""
        with editing(self.path) as sheet:
            rows = Review.of(self.path, sheet).for_data(self.run.synthetic).on([item_id]).rows
            replaced = rows.index[rows["exclude"] != ""]
            for number in replaced:
                sheet.put(number, exclude="")
            if is_excluded:
                self._add(sheet, item_id, exclude="yes")
            _remove_if_empty(sheet, replaced)

    def _rows(self, sheet: Sheet, item_id: str) -> pd.DataFrame:
        return Review.of(self.path, sheet).for_run(self.run).on([item_id]).rows

    def _add(self, sheet: Sheet, item_id: str, **cells: str) -> None:
        sheet.put(None, item_id=item_id, **cells, by=self.by, synthetic="yes" if self.run.synthetic else "")


def add_rows(path: Path, rows: pd.DataFrame) -> int:
    """Add rows in a review's columns to the file, except those that it has already. Returns how many were new."""
    with editing(path) as sheet:
        held, count = [cells for _, cells in sheet.records()], 0
        for row in rows.fillna("").astype(str).to_dict("records"):
            cells = {str(name): text for name, text in row.items() if text}
            if cells not in held:
                sheet.put(None, **cells)
                count += 1
        Review.of(path, sheet)  # Nothing is saved that could not be read back.
    return count


def _remove_if_empty(sheet: Sheet, numbers: pd.Index) -> None:
    """Of these rows, take out those that no longer say anything about their item."""
    only_names = {"item_id", "model", "by", *MARKS}
    empty = {number for number, cells in sheet.records() if number in numbers and cells.keys() <= only_names}
    # A cell under no heading is somebody's too.
    sheet.remove({number for number in empty if not sheet.has_loose_cells(number)})
