"""The viewer's state: the runs, the review file, the list of items and the place in it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from analysis.benchmarks.spelling import known_spelling
from analysis.core.errors import InputError
from analysis.report.viewer.filters import Filters, listed
from analysis.report.viewer.shown import ShownRun
from analysis.results import readings
from analysis.results.grading import ABRIDGED
from analysis.results.review import Review
from analysis.results.review_edits import Reviewer
from analysis.results.review_file import read_sheet
from analysis.results.scored import Scored


class Desk:
    """The list changes only with the filters, so an item stays in sight after it is tagged."""

    def __init__(self, runs: Mapping[str, Scored], path: Path, by: str, seed: int) -> None:
        self.path, self.by, self.seed = path, by, seed
        self.categories: list[str] = []  # It only grows, so that a category keeps its key.
        self._sheet = read_sheet(path)
        review = Review.of(path, self._sheet)
        self.runs = {label: ShownRun(scored, review) for label, scored in runs.items()}
        self._learn_categories(review)
        self.ids: list[str] = []
        self.position = 0
        self.filters = Filters(model=next(iter(runs)))
        self.choose(self.filters)

    @property
    def run(self) -> ShownRun:
        """The run whose replies are being tagged."""
        return self.runs[self.filters.model]

    @property
    def reviewer(self) -> Reviewer:
        """What writes to the file."""
        return Reviewer(self.path, self.run.scored.run, self.by)

    @property
    def item_id(self) -> str | None:
        """The item on show, if any passes the filters."""
        return self.ids[self.position] if self.ids else None

    def read_review(self) -> None:
        """Catch up with the file, which a spreadsheet or another viewer may have changed."""
        if (sheet := read_sheet(self.path)) != self._sheet:
            review = Review.of(self.path, sheet)
            self._sheet = sheet
            for run in self.runs.values():
                run.follow(review)
            self._learn_categories(review)

    def _learn_categories(self, review: Review) -> None:
        for name in review.for_data(next(iter(self.runs.values())).scored.run.synthetic).rows["category"].unique():
            if name and known_spelling(name, self.categories) not in self.categories:
                self.categories.append(name)

    def choose(self, filters: Filters) -> None:
        """List other items. On turning to another model, the item stays on show if it is listed."""
        if filters.other in ("", filters.model):
            filters = replace(filters, other=next((label for label in self.runs if label != filters.model), ""))
        stays = self.item_id if filters.model != self.filters.model else None
        self.ids, self.position, self.filters = listed(self.runs, filters, self.by, self.seed), 0, filters
        if stays in self.ids:
            self.position = self.ids.index(stays)

    def go_to(self, position: int) -> None:
        """Show the item at that place in the list, or the nearest."""
        self.position = max(0, min(position, len(self.ids) - 1))

    def write(self, column: str, text: str) -> None:
        """Save the category, the corrected answer or the note for the item on show."""
        item_id, checksum = self._on_show(), ""
        if column == "answer" and text:
            self.run.corrected(self.run.item(item_id), text)  # It refuses what `evaluate` would refuse.
            reply = str(self.run.items.at[item_id, "response"])
            is_whole = ABRIDGED not in reply
            checksum = readings.checksum(reply) if is_whole else readings.checksums(self.run.scored.run)[item_id]
        text = known_spelling(text, self.categories) if column == "category" else text
        self.reviewer.write(item_id, column, text, checksum)
        self.read_review()

    def toggle_exclusion(self) -> None:
        """Leave the item on show out of every score, or take it back in."""
        item_id = self._on_show()
        self.reviewer.exclude(item_id, item_id not in self.run.excluded)
        self.read_review()

    def _on_show(self) -> str:
        if self.item_id is None:
            raise InputError("No item is on show. Loosen the filters.")
        return self.item_id
