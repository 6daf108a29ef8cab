"""The viewer's state: the runs under the review file as it is now, the filters, and the place in the list."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import pandas as pd

from analysis.benchmarks.spelling import known_spelling
from analysis.core.column_names import composed
from analysis.core.errors import InputError
from analysis.core.records import Grade, Item, items_of
from analysis.results.grading import ABRIDGED, grade_correction
from analysis.results.review import Review, by_first_reply, checksum, checksums, in_random_order
from analysis.results.review_edits import Reviewer
from analysis.results.review_file import read_sheet
from analysis.results.scored import Scored

_MOST_VALUES = 300  # A column with more is no facet to choose from.
PATTERNS = {
    "": "right or wrong",
    "wrong": "wrong",
    "right": "right",
    "only": "wrong, and right for",
    "all": "wrong for all models",
}
REVIEW_STATES = {
    "": "reviewed or not",
    "open": "not yet reviewed",
    "open_to_me": "not yet reviewed by me",
    "second": "tagged by others, and not by me",
    "done": "reviewed",
    "excluded": "excluded",
    "corrected": "reading corrected",
}


class ShownRun:
    """`items` is indexed by id. It has the excluded items too, so that they can be taken back in."""

    def __init__(self, scored: Scored, review: Review) -> None:
        self.scored = scored
        before, now = (table.set_index("item_id", drop=False) for table in (scored.reviewed.before, scored.items))
        is_filtered = len(now) + len(scored.reviewed.excluded) < len(before)
        self._added = [str(name) for name in now if name not in before or name in scored.assigned]
        self.items = by_first_reply(before.loc[now.index] if is_filtered else before).assign(**now[self._added])
        self.follow(review)

    def follow(self, review: Review) -> None:
        """Take the file's latest state."""
        self.review = review.for_run(self.scored.run).on(self.items.index)
        rows = self.review.rows
        self.excluded = set(rows.loc[rows["exclude"] == "yes", "item_id"])
        self.tags = self.review.tags()
        self.corrections: dict[str, Grade] = {}
        self.faults = [self.review.conflicts("exclude"), self.review.conflicts("answer"), *self.review.warnings]
        answers = self.review.values("answer")
        for item, answer in zip(items_of(self.items.loc[answers.index]), answers, strict=True):
            try:
                self.corrections[item["item_id"]] = self.corrected(item, answer)
            except InputError as error:
                self.faults.append(str(error))
        self.outcomes = self.items[["task", "status", "score"]].copy()
        for column in ("status", "score"):
            self.outcomes.loc[list(self.corrections), column] = [one[column] for one in self.corrections.values()]
        self.__dict__.pop("is_wrong", None)

    def corrected(self, item: Item, answer: str) -> Grade:
        """The `answer`, `status` and `score` of an item's reply, if it is read as `answer`."""
        row = cast(Grade, item)
        if not row.get("response", "").strip():
            raise InputError(f"There is no reply to {item['item_id']}, and so no reading to correct.")
        grade = grade_correction(self.scored.benchmark, item, answer)
        needs_judge = self.scored.outcome.item_scores is not None  # Then only `evaluate` can give the new score.
        status = "unparsed" if grade["answer"] is None else "answered"
        return {"answer": grade["answer"], "status": status, "score": (row if needs_judge else grade).get("score")}

    def item(self, item_id: str) -> Item:
        """An item with its reply, before any review."""
        return items_of(self.items.loc[[item_id]])[0]

    def reviewed_item(self, item_id: str) -> Grade:
        """An item with its reply, as the review reads it."""
        correction = self.corrections.get(item_id)
        return cast(Grade, self.item(item_id)) | (correction | {"read_by": "review"} if correction else {})

    @cached_property
    def is_wrong(self) -> pd.Series:
        """By id, with the corrected readings."""
        return self.scored.benchmark.is_wrong(self.outcomes)

    @property
    def is_right(self) -> pd.Series:
        """By id. An item that has no score is neither right nor wrong."""
        return self.outcomes["score"].notna() & ~self.is_wrong

    @cached_property
    def searched_text(self) -> pd.Series:
        """By id: all that a search looks through."""
        columns = (
            self.items[name].tolist() for name in ("item_id", "question", "options", "gold", "response", "error")
        )
        texts = [composed("\n".join(map(_words, values))).casefold() for values in zip(*columns, strict=True)]
        return pd.Series(texts, self.items.index, object)

    def facets(self) -> dict[str, pd.Series]:
        """Each facet's values as text, by id. An id stands once for each value that it has."""
        from_review = {name: self.review.values(name) for name in self.review.facets}
        return self._facets | from_review | {"reviewed category": self.tags.set_index("item_id")["category"]}

    @cached_property
    def _facets(self) -> dict[str, pd.Series]:
        facets, tasks = {}, self.scored.outcome.tasks.values()
        for name in dict.fromkeys(["task", *self.scored.facets, *self._added, "cluster"]):
            if name in self.items:
                values = self.items[name]
            elif of_units := [task.units.set_index("item_id")[name] for task in tasks if name in task.units]:
                values = pd.concat(of_units)
            else:
                continue
            values = values.explode().dropna().astype(str)
            if values.nunique() <= _MOST_VALUES:
                facets[name] = values
        return facets


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return _words(list(value.values()))
    if isinstance(value, list):
        return "\n".join(map(_words, value))
    return value if isinstance(value, str) else ""


@dataclass(frozen=True)
class Filters:
    """The state of the controls. "" and 0 let every item pass."""

    model: str  # The run whose items are listed, and whose replies are tagged.
    pattern: str = ""
    other: str = ""  # The run that is right, for the pattern `only`.
    status: str = ""
    state: str = ""
    text: str = ""
    facets: dict[str, str] = field(default_factory=dict)
    sample: int = 0


def _listed(runs: Mapping[str, ShownRun], filters: Filters, by: str, seed: int) -> list[str]:
    """The ids that pass. A sample is drawn before the state of review is looked at, so that work does not change it."""
    run = runs[filters.model]
    ids = run.items.index
    keep = _fits_pattern(runs, filters)
    if filters.status:
        keep &= run.outcomes["status"] == filters.status
    for name, values in run.facets().items():
        if filters.facets.get(name):
            keep &= ids.isin(values.index[values == filters.facets[name]])
    if text := composed(filters.text).strip().casefold():
        keep &= _across([one.searched_text.str.contains(text, regex=False) for one in runs.values()], ids).any(axis=1)
    if filters.sample:
        wrong = ids[keep & run.is_wrong & ~ids.isin(run.excluded)]
        chosen = pd.Index(in_random_order(wrong, seed)[: filters.sample])
    else:
        chosen = ids[keep]
    return _in_state(chosen, run, filters.state, by).tolist()


def _fits_pattern(runs: Mapping[str, ShownRun], filters: Filters) -> pd.Series:
    run = runs[filters.model]
    ids = run.items.index
    match filters.pattern:
        case "wrong":
            return run.is_wrong.copy()
        case "right":
            return run.is_right
        case "only":
            return run.is_wrong & runs[filters.other].is_right.reindex(ids, fill_value=False)
        case "all":
            return _across([one.is_wrong for one in runs.values()], ids).all(axis=1)
    return pd.Series(True, ids)


def _across(flags: list[pd.Series], ids: pd.Index) -> pd.DataFrame:
    """A column for each run. It is False for an item that the run lacks."""
    return pd.concat([one.reindex(ids, fill_value=False) for one in flags], axis=1)


def reviewed_rows(run: ShownRun) -> pd.DataFrame:
    """The rows in which somebody has judged an item. One that only gives a further column is not among them."""
    rows = run.review.rows
    return rows[(rows[["exclude", "category", "answer", "note"]] != "").any(axis=1)]


def _in_state(ids: pd.Index, run: ShownRun, state: str, by: str) -> pd.Index:
    rows, tags = reviewed_rows(run), run.tags
    by = known_spelling(by, rows["by"].unique())
    match state:
        case "open":
            return ids[~ids.isin(rows["item_id"])]
        case "open_to_me":
            return ids[~ids.isin(rows["item_id"][rows["by"] == by])]
        case "second":
            return ids[ids.isin(tags["item_id"]) & ~ids.isin(tags["item_id"][tags["by"] == by])]
        case "done":
            return ids[ids.isin(rows["item_id"])]
        case "excluded":
            return ids[ids.isin(run.excluded)]
        case "corrected":
            return ids[ids.isin(run.corrections)]
    return ids


class ViewerState:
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
        self.ids, self.position, self.filters = _listed(self.runs, filters, self.by, self.seed), 0, filters
        if stays in self.ids:
            self.position = self.ids.index(stays)

    def go_to(self, position: int) -> None:
        """Show the item at that place in the list, or the nearest."""
        self.position = max(0, min(position, len(self.ids) - 1))

    def write(self, column: str, text: str) -> None:
        """Save the category, the corrected answer or the note for the item on show."""
        item_id, of_reply = self._on_show(), ""
        if column == "answer" and text:
            self.run.corrected(self.run.item(item_id), text)  # It refuses what `evaluate` would refuse.
            reply = str(self.run.items.at[item_id, "response"])
            is_whole = ABRIDGED not in reply
            of_reply = checksum(reply) if is_whole else checksums(self.run.scored.run)[item_id]
        text = known_spelling(text, self.categories) if column == "category" else text
        self.reviewer.write(item_id, column, text, of_reply)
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
