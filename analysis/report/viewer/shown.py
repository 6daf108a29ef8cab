"""One run in the viewer: its items as they were before any review, under the review file as it is now."""

from functools import cached_property
from typing import Any, cast

import pandas as pd

from analysis.core.errors import InputError
from analysis.core.records import Grade, Item, items_of
from analysis.core.row import composed
from analysis.results.grading import grade_correction
from analysis.results.review import Review
from analysis.results.reviewing import by_first_reply
from analysis.results.scored import Scored

_MOST_VALUES = 300  # A column with more is no facet to choose from.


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
        self.outcomes = self.items[["labels", "status", "score"]].copy()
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
        return self.scored.benchmark.mistakes.is_wrong(self.outcomes)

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
