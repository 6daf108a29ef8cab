"""The viewer's state: the runs under the review file as it is now, the filters, and the place in the list."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import pandas as pd

from analysis.benchmarks.spelling import known_spelling
from analysis.core.column_names import composed
from analysis.core.errors import InputError
from analysis.core.records import Grade, Item, items_of
from analysis.report.viewer.reviewer import Reviewer
from analysis.results.grading import ABRIDGED, grade_correction
from analysis.results.review import (
    NO_ANSWER,
    Review,
    by_first_reply,
    checksum,
    checksums,
    in_random_order,
    is_by_a_model,
    login_name,
)
from analysis.results.review_file import editing, read_sheet, record, recorded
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
        self.tags, self.model_tags = self.review.tags(), self.review.tags(of_models=True)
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
        status, score = "unparsed" if grade["answer"] is None else "answered", grade["score"]
        if self.scored.outcome.item_scores is not None:  # Its score is known only once a judge has seen it.
            alone = pd.DataFrame([row | grade]).reindex(columns=self.items.columns.union(list(grade), sort=False))
            scores = self.scored.benchmark.score(alone, self.scored.scoring).item_scores
            score = score if scores is None else scores.iloc[0]
        return {"answer": grade["answer"], "status": status, "score": None if pd.isna(score) else float(score)}

    def as_stored(self, item: Item, typed: str) -> str:
        """A reading in its kind's own form, such as [[1, 3]], since a spreadsheet would turn 1-3 into a date."""
        benchmark = self.scored.benchmark
        if (answer := grade_correction(benchmark, item, typed)["answer"]) is None:
            return NO_ANSWER
        written = benchmark.kind_of(item["task"]).write(answer)
        with suppress(InputError):  # A benchmark's own `grade` may not read that form.
            return written if grade_correction(benchmark, item, written)["answer"] == answer else typed
        return typed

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
    """The rows in which a person has judged an item. One that only gives a further column is not among them."""
    rows = run.review.rows
    return rows[(rows[["exclude", "category", "answer", "note"]] != "").any(axis=1) & ~is_by_a_model(rows)]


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

    def __init__(self, runs: Mapping[str, Scored], path: Path, by: str, seed: int, categories: Sequence[str]) -> None:
        self.path, self.by, self.seed = path, by, seed
        # It only grows, and is kept in the record, so that a category keeps its key.
        self.categories: list[str] = list(dict.fromkeys(entry["category"] for entry in recorded(path, "category")))
        self._learn(categories)
        self._places: dict[str, str | None] = {}  # The item that each model's list was left at.
        self._chosen: str | None = None  # The item that the user last went to.
        self._sheet = read_sheet(path)
        review = Review.of(path, self._sheet)
        self.runs = {label: ShownRun(scored, review) for label, scored in runs.items()}
        self._follow(review)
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
        if (sheet := read_sheet(self.path)) != self._sheet or sheet.restored:
            review = Review.of(self.path, sheet)
            self._sheet = sheet
            for run in self.runs.values():
                run.follow(review)
            self._follow(review)

    def _follow(self, review: Review) -> None:
        rows = review.for_data(next(iter(self.runs.values())).scored.run.synthetic).rows
        self._learn(sorted(rows["category"].unique(), key=str.casefold))
        if self._sheet.restored:
            with suppress(InputError), editing(self.path):  # Saving puts those changes back into the file itself.
                pass

    def _learn(self, categories: Sequence[str]) -> None:
        if new := [
            name for name in categories if name and known_spelling(name, self.categories) not in self.categories
        ]:
            self.categories += new
            with suppress(OSError):  # The folder may be read-only.
                record(self.path, [{"category": name} for name in new])

    def sign(self, by: str) -> None:
        """Go on under another name, which this login's next viewer starts with too."""
        self.by = by
        with suppress(OSError):
            record(self.path, [{"login": login_name(), "by": by}])

    def choose(self, filters: Filters) -> None:
        """List other items. Another model's list opens at the same item, or else where it was left."""
        if filters.other in ("", filters.model):
            filters = replace(filters, other=next((label for label in self.runs if label != filters.model), ""))
        if filters.model == self.filters.model:
            self._places, self._chosen = {}, None
        else:
            self._places[self.filters.model], self._chosen = self.item_id, self._chosen or self.item_id
        self.ids, self.filters = _listed(self.runs, filters, self.by, self.seed), filters
        wanted = (self._chosen, self._places.get(filters.model))
        self.position = next((self.ids.index(item_id) for item_id in wanted if item_id in self.ids), 0)

    def go_to(self, position: int) -> None:
        """Show the item at that place in the list, or the nearest."""
        self.position = max(0, min(position, len(self.ids) - 1))
        self._chosen = self.item_id

    def write(self, column: str, text: str, seen: str = "") -> None:
        """Save the category, the corrected answer or the note for the item on show, in place of the text `seen`."""
        item_id = self._on_show()
        if column == "category":
            self.reviewer.tag(item_id, known_spelling(text, self.categories))
        elif column == "note":
            self.reviewer.note(item_id, text, seen)
        else:
            item, reply = self.run.item(item_id), str(self.run.items.at[item_id, "response"])
            if text:
                self.run.corrected(item, text)  # It refuses what `evaluate` would refuse.
            of_reply = checksum(reply) if ABRIDGED not in reply else checksums(self.run.scored.run)[item_id]
            self.reviewer.read_as(item_id, text and self.run.as_stored(item, text), text and of_reply, seen)
        self.read_review()

    def exclude(self, is_excluded: bool) -> None:
        """Leave the item on show out of every score, or take it back in."""
        self.reviewer.exclude(self._on_show(), is_excluded)
        self.read_review()

    def _on_show(self) -> str:
        if self.item_id is None:
            raise InputError("No item is on show. Loosen the filters.")
        return self.item_id
