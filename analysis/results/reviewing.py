"""Applying a review to a table of items, and saying what it changed."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.core import progress
from analysis.core.column_names import composed
from analysis.core.errors import InputError, some_of
from analysis.core.files import sha256
from analysis.core.notes import Note
from analysis.kinds.task import Task
from analysis.results.review import WAY_OUT, Review
from analysis.runs import store
from analysis.stats.sums import tally

_MOST_GROUPS = 40  # A further column with more values is free text, and gets no breakdown unless one is asked for.


@dataclass(frozen=True)
class Reviewed:
    """What a review did to one run, or to an audit's questions."""

    review: Review  # The rows that apply.
    before: pd.DataFrame  # The items as they are without the review.
    excluded: Collection[str] = ()
    corrected: Collection[str] = ()  # The items whose reading changed.
    facets: tuple[str, ...] = ()
    without: list[dict[str, Any]] = field(default_factory=list)  # `task`, `metric`, `estimate`, `unit` and `n`.
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for warning in self.warnings:  # A script has no report in which to read them.
            progress.say(warning)

    @property
    def notes(self) -> list[Note]:
        """How many items changed, the scores without the review, and its doubtful rows."""
        notes = Note.counted("excluded", len(self.excluded), of=len(self.before))
        notes += Note.counted("corrected_readings", len(self.corrected))
        if self.without:
            notes.append(Note("without_review", {"scores": _in_words(self.without)}))
        elif len(self.review.rows) and not self.review.verdicts():
            notes.append(Note("review_idle", {"file": self.review.name}))
        return notes + [Note("review_warning", {"text": text}) for text in self.warnings]

    @property
    def provenance(self) -> dict[str, Any]:
        """For provenance.json. Nothing, where there was no review."""
        if not (self.notes or self.review.verdicts()) or self.review.path is None:
            return {}
        about = {"file": self.review.name, "sha256": sha256(self.review.path), "warnings": self.warnings}
        counts = {"excluded": len(self.excluded), "corrected": len(self.corrected), "without_review": self.without}
        return {"review": about | counts}


def _in_words(scores: list[dict[str, Any]]) -> str:
    several = len({score["task"] for score in scores}) > 1
    parts = []
    for score in scores:
        name = f"{score['metric']} on {score['task']}" if several else score["metric"]
        parts.append(f"{name.replace('_', ' ')} is {score['estimate']:.1f} {score['unit']} (n = {score['n']:,})")
    return ", ".join(parts).replace(" %", "%")


def kept(items: pd.DataFrame, excluded: Collection[str], review: Review) -> pd.DataFrame:
    """`items` without the excluded ones."""
    if not excluded:
        return items
    if (rest := items[~items["item_id"].isin(excluded)]).empty:
        raise InputError(f"{review.name} excludes every item here. Widen the selection, {WAY_OUT}.")
    return rest.reset_index(drop=True)


def by_first_reply(items: pd.DataFrame) -> pd.DataFrame:
    """With the score of the reply that is shown and reviewed, where `score` is a mean over repeats."""
    if "repeat_scores" not in items:
        return items
    return items.assign(score=items["repeat_scores"].str[0].astype(float))


def further_columns(items: pd.DataFrame, review: Review, taken: Collection[str] = ()) -> dict[str, pd.Series]:
    """The review's further columns, with a value for each of `items`.

    A column that only repeats one of the items', such as the question beside each id, is passed over. `taken` has
    other names that the scores use.
    """
    columns = {}
    for name in review.facets:
        values = items["item_id"].map(review.values(name)).astype("str")
        if (is_given := values.notna()).sum() == 0:
            continue
        if name in items:
            given = zip(items.loc[is_given, "item_id"], values[is_given], items.loc[is_given, name], strict=True)
            if not (differing := [item_id for item_id, cell, value in given if not _repeats(cell, value)]):
                continue
            if len(differing) < is_given.sum():
                raise InputError(
                    f"In {review.name}, the column {name} differs from this run's for {some_of(differing)}. Those "
                    f"rows may be about other replies, so correct or remove them. For a column of your own, use a new "
                    f"name such as my_{name}."
                )
        if name in items or name in taken:
            raise InputError(
                f"{review.name} has a column {name}, which the scores use already and a review cannot change. "
                f"Remove it, or rename it, as to my_{name}."
            )
        columns[name] = values
    return columns


def _repeats(cell: str, value: Any) -> bool:
    spellings = [str(value), json.dumps(value, ensure_ascii=False, default=str)]
    if isinstance(value, float):
        spellings.append(f"{value:.8g}")
    return cell.casefold().split() in [composed(text).casefold().split() for text in spellings]


def facets_among(columns: Mapping[str, pd.Series]) -> tuple[str, ...]:
    """The further columns that have few enough values for a breakdown."""
    return tuple(name for name, values in columns.items() if values.nunique() <= _MOST_GROUPS)


def headline_scores(tasks: Mapping[str, Task]) -> list[dict[str, Any]]:
    """Each task's first metric."""
    scores = []
    for name, task in tasks.items():
        if len(task.units):
            sums = tally(task.units, task.headline[:1], (), None)
            score = {"estimate": float((sums.scale * sums.estimates())[0]), "n": int(sums.table["n"].iloc[0])}
            scores.append({"task": name, "metric": task.headline[0].name, "unit": task.headline[0].unit} | score)
    return scores


def doubtful_rows(review: Review, known_ids: Collection[str]) -> list[str]:
    """Warnings that name the unknown ids, and the conflicts that change no score."""
    warnings, review = list(review.warnings), review.spelled_as(known_ids)
    if unknown := list(review.rows.loc[~review.rows["item_id"].isin(known_ids), "item_id"].unique()):
        count = "1 id that is" if len(unknown) == 1 else f"{len(unknown):,} ids that are"
        warnings.append(f"Warning: {review.name} has {count} unknown among these items: {some_of(unknown, 20)}.")
    if conflicts := review.conflicts("category", within=("model", "by")):
        warnings.append(f"Warning: {conflicts} Such an item counts in equal parts under each category.")
    for name in review.facets:
        if conflicts := review.conflicts(name):
            warnings.append(f"Warning: {conflicts} Such an item gets no {name}.")
    return warnings


def unknown_models(review: Review, folder: Path) -> list[str]:
    """A warning that names the models of which a benchmark's `folder` in the store has no run."""
    if not (named := set(review.rows["model"]) - {""}):
        return []
    stored = {composed(name) for run in store.stored(folder.parent, folder.name) for name in (run.name, run.model)}
    if not (unknown := sorted(named - stored)):
        return []
    return [f"Warning: {review.name} names {some_of(unknown, 20)}, of which no run is stored. Those rows do nothing."]
