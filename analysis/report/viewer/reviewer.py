"""The changes that a person makes in the viewer. Each reads the file anew, so that what others wrote is kept."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.benchmarks.spelling import known_spelling
from analysis.core.column_names import composed
from analysis.core.errors import InputError
from analysis.results.review import Review
from analysis.results.review_file import CHECKSUM, Sheet, editing
from analysis.runs.store import Run


@dataclass(frozen=True)
class Reviewer:
    """One person, `by`, at work on one run's replies. `seen` is always the text that they had before them."""

    path: Path
    run: Run
    by: str

    def rows_among(self, rows: pd.DataFrame) -> pd.DataFrame:
        """This person's rows about one model."""
        return rows[(rows["model"] != "") & (rows["by"] == known_spelling(self.by, rows["by"].unique()))]

    def tag(self, item_id: str, category: str) -> None:
        """Set this person's category. "" takes it back."""
        with editing(self.path) as sheet:
            mine = self.rows_among(self._rows(sheet, item_id))
            self._replace(sheet, item_id, mine, mine.index[mine["category"] != ""], category=category)

    def note(self, item_id: str, text: str, seen: str) -> None:
        """Replace the note that they saw. One of theirs from elsewhere stays, in a row of its own."""
        with editing(self.path) as sheet:
            mine = self.rows_among(self._rows(sheet, item_id))
            known = [composed(one).strip() for one in (seen, text) if one.strip()]
            self._replace(sheet, item_id, mine, mine.index[mine["note"].isin(known)], note=text)

    def read_as(self, item_id: str, answer: str, checksum: str, seen: str) -> None:
        """Set the reading of the reply with that checksum. People may differ on a category, but a reply has one."""
        with editing(self.path) as sheet:
            rows = self._rows(sheet, item_id)
            held = rows[rows["answer"] != ""]
            if len(for_all := held.index[held["model"] == ""]):
                raise InputError(f"{self.path}, row {for_all[0]} gives this answer for every model. Change it there.")
            if len(held) and not held["answer"].isin([seen, answer]).any():
                raise InputError(
                    f"{item_id} has just been read as {held['answer'].iloc[0]}. To change that, type again."
                )
            # A reading of an earlier reply is not among `held`, and goes too.
            cleared = rows.index[(rows["model"] == composed(self.run.name)) | (rows["answer"] != "")]
            mine = self.rows_among(rows[rows["model"] == composed(self.run.name)])
            self._replace(sheet, item_id, mine, cleared, **{"answer": answer, CHECKSUM: checksum})

    def exclude(self, item_id: str, is_excluded: bool) -> None:
        """Leave an item out for every model, or take it back in. Another's exclusion stays as it is."""
        with editing(self.path) as sheet:
            rows = Review.of(self.path, sheet).for_data(self.run.synthetic).on([item_id]).rows
            for number in rows.index[rows["exclude"] == ("no" if is_excluded else "yes")]:
                sheet.put(number, exclude="")
            if is_excluded and not ((rows["exclude"] == "yes") & (rows["model"] == "")).any():
                self._add(sheet, item_id, exclude="yes")

    def _replace(self, sheet: Sheet, item_id: str, mine: pd.DataFrame, old: pd.Index, **cells: str) -> None:
        """Empty these cells in the rows `old`, and write them into one of `mine` or else into a new row."""
        for number in old:
            sheet.put(number, **dict.fromkeys(cells, ""))
        column, text = next(iter(cells.items()))
        # A row that names the model may be changed, but gets nothing new, which would reach its other runs too.
        is_free = (mine["model"] == composed(self.run.name)) & (mine[column] == "")
        if text and len(fitting := mine.index[mine.index.isin(old) | is_free]):
            sheet.put(fitting[0], **cells)
        elif text:
            self._add(sheet, item_id, model=self.run.name, **cells)

    def _rows(self, sheet: Sheet, item_id: str) -> pd.DataFrame:
        return Review.of(self.path, sheet).for_run(self.run).on([item_id]).rows

    def _add(self, sheet: Sheet, item_id: str, **cells: str) -> None:
        sheet.put(None, item_id=item_id, **cells, by=self.by, synthetic="yes" if self.run.synthetic else "")
