"""What a review file says: the items to leave out, the corrected readings, the categories and further columns."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from analysis.benchmarks.spelling import one_spelling
from analysis.core import jsonfiles, public
from analysis.core.column_names import composed
from analysis.core.errors import InputError, some_of
from analysis.core.files import digest, slug
from analysis.core.row import as_verdict
from analysis.core.workspace import located, workspace
from analysis.results import readings
from analysis.results.review_file import CHECKSUM, COLUMNS, MARKS, Sheet, read_sheet
from analysis.runs import store
from analysis.runs.store import Run

OFF = "off"
NO_ANSWER = "unparsed"  # As an `answer`: the reply gives none, whatever was read from it.
VERDICT = "verdict"
BY_A_MODEL = "model:"  # How `by` starts in a row that no person wrote.
WAY_OUT = "or type `-p review off`"
_TICKS = {"x": True, "y": True, "n": False}


def usual_path(benchmark: str) -> Path:
    """Where the workspace keeps a benchmark's review."""
    return workspace() / "reviews" / f"{slug(benchmark)}.csv"


def review_path(review: str | None, benchmark: str) -> Path | None:
    """The file that the parameter `review` means, or None for `off`. Only the usual file may be absent."""
    if review is None:
        return usual_path(benchmark)
    if review.lower() == OFF:
        return None
    if not (path := located(review)).is_file():
        raise InputError(f"There is no review file {path}. Correct `-p review`, {WAY_OUT}.")
    return path.absolute()


def in_random_order(item_ids: Iterable[str], seed: int) -> list[str]:
    """The first n are a random sample. It holds every smaller one, and stays as it is when other items come or go."""
    return sorted(item_ids, key=lambda item_id: digest(["review", seed, item_id]))


@dataclass(frozen=True)
class Review:
    """`rows` has the file's columns, indexed by row number. An empty cell is "", and `exclude` is "yes", "no" or ""."""

    path: Path | None
    rows: pd.DataFrame
    warnings: tuple[str, ...] = ()
    is_judged: bool = False  # Whether `verdict` is a yes or no on a judged reply, and not just a further column.

    @classmethod
    def named(cls, review: str | None, benchmark: str) -> "Review":
        """The review that the parameter `review` means. Without a file it has no rows."""
        path = review_path(review, benchmark)
        return cls.of(path, read_sheet(path) if path else Sheet())

    @classmethod
    def of(cls, path: Path | None, sheet: Sheet) -> "Review":
        """The review that a file's cells hold."""
        records = dict(sheet.records())
        names = list(dict.fromkeys([*COLUMNS, *MARKS, *filter(None, sheet.names)]))
        rows = pd.DataFrame(list(records.values()), list(records), names, dtype=object).fillna("")
        if nameless := list(rows.index[rows["item_id"] == ""]):
            raise InputError(f"{path}, row {some_of(nameless)}: there is no item_id. Fill it in, or remove the row.")
        if "exclude" not in sheet.names and (
            near := [name for name in names if re.match(r"\W*exclu.", name, re.I) and name != "exclude"]
        ):
            raise InputError(f"{path} has a column {near[0]}, which excludes nothing. Call it exclude.")
        switches = {name: _yes_or_no(rows[name], path) for name in ("exclude", "synthetic")}
        spelled = {name: one_spelling(rows[name]) for name in ("category", "by")}
        warnings = jsonfiles.encoding_warnings(path and Path(path.name), sheet.encoding)
        return cls(path, rows.assign(**switches, **spelled, model=rows["model"].map(public.name)), tuple(warnings))

    def of_judged_replies(self) -> "Review":
        """The review of a benchmark that has a judge. `verdict` is then "yes", "no" or "", and only ever a person's."""
        rows = self.rows.rename(columns=lambda name: VERDICT if name.lower() == VERDICT else name)
        if VERDICT not in rows:
            return self
        verdicts = _yes_or_no(rows[VERDICT].mask(rows["by"].str.lower().str.startswith(BY_A_MODEL), ""), self.path)
        warnings = list(self.warnings)
        if for_all := list(rows.index[(verdicts != "") & (rows["model"] == "")]):
            warnings.append(
                f"Warning: {self.name}, row {some_of(for_all)}: a verdict with no model counts for every model's reply."
            )
        return replace(self, rows=rows.assign(verdict=verdicts), warnings=tuple(warnings), is_judged=True)

    def verdicts(self) -> dict[str, float]:
        """By item id, the share of people who accept the reply."""
        if not self.is_judged:
            return {}
        rows = self.rows[self.rows[VERDICT] != ""].drop_duplicates(["item_id", "by", VERDICT])
        return {str(name): mean for name, mean in (rows[VERDICT] == "yes").groupby(rows["item_id"]).mean().items()}

    @property
    def _about_a_reply(self) -> list[str]:
        """The columns that mean nothing for any other reply."""
        return ["answer", VERDICT] if self.is_judged else ["answer"]

    @property
    def name(self) -> str:
        """The file, as a report may name it."""
        return public.name(self.path or "")

    @property
    def facets(self) -> list[str]:
        """The further columns."""
        return [str(name) for name in self.rows if name not in (*COLUMNS, *MARKS, *self._about_a_reply)]

    def for_every_model(self, synthetic: bool) -> "Review":
        """The rows that name no model."""
        return self.for_data(synthetic)._for([""])

    def for_run(self, run: Run) -> "Review":
        """The rows that name this run, its model or no model, without the readings that are of other replies."""
        review = self.for_data(run.synthetic)._for(["", composed(run.name), composed(run.model)])
        if run.model != run.name and store.named(run.folder.parents[1], run.folder.parent.name, run.model):
            # An import with no tag has its model's name. What is said of its replies is not about this run's.
            review = review._without(
                review.rows.index[review.rows["model"] == composed(run.model)], *self._about_a_reply, "category"
            )
        said = review.rows[self._about_a_reply].sum(axis=1)
        if self.path is None or (said == "").all():
            return review
        now = readings.checksums(run)
        rows = review.spelled_as(now).rows
        reasons = readings.of_other_replies(rows.assign(answer=said)[said != ""], self.path, run, now)
        dropped = [
            f"Warning: {self.name}, row {number}: the {' or '.join(self._about_a_reply)} for "
            f"{rows.at[number, 'item_id']} is dropped from {run.name}, since {reason}. If it holds for that run's "
            f"reply, write {run.name} under model and {now[str(rows.at[number, 'item_id'])]} under {CHECKSUM}."
            for number, reason in reasons.items()
        ]
        review = review._without(pd.Index(list(reasons)), *self._about_a_reply)
        return replace(review, warnings=(*self.warnings, *dropped))

    def _without(self, numbers: pd.Index, *columns: str) -> "Review":
        rows = self.rows.copy()
        rows.loc[numbers, list(columns)] = ""
        return replace(self, rows=rows)

    def for_data(self, synthetic: bool) -> "Review":
        """The demo's items have the ids of real ones, so a row that was made on the demo counts only there."""
        return self if synthetic else replace(self, rows=self.rows[self.rows["synthetic"] != "yes"])

    def _for(self, models: list[str]) -> "Review":
        return replace(self, rows=self.rows[self.rows["model"].isin(models)])

    def on(self, item_ids: Collection[str]) -> "Review":
        """The rows about these items."""
        rows = self.spelled_as(item_ids).rows
        return replace(self, rows=rows[rows["item_id"].isin(item_ids)])

    def spelled_as(self, item_ids: Collection[str]) -> "Review":
        """With 007 put back where a spreadsheet made it 7, or pandas 7.0, if that can mean one item only.

        An id's accents are put back too, where the items have them as separate characters.
        """
        if self.rows.empty:
            return self
        known = set(item_ids)
        names = pd.Series(list(known), dtype=object)
        bare = names.set_axis(names.map(lambda name: str(int(name)) if name.isdecimal() else composed(name)))
        restored = bare[~bare.index.duplicated(keep=False)].to_dict()
        ids = self.rows["item_id"].map(
            lambda name: name if name in known else restored.get(re.sub(r"^(\d+)\.0$", r"\1", name), name)
        )
        return replace(self, rows=self.rows.assign(item_id=ids))

    def what_counts(self) -> set[tuple[str, ...]]:
        """The exclusions and the corrected readings: all that can change a score."""
        cells = self.rows[["item_id", "exclude", "answer"]]
        return set(map(tuple, cells[(cells["exclude"] == "yes") | (cells["answer"] != "")].to_numpy()))

    def excluded(self) -> set[str]:
        """The ids of the items to leave out."""
        if conflicts := self.conflicts("exclude"):
            raise InputError(f"{conflicts} Keep one value for each item, {WAY_OUT}.")
        return set(self.rows.loc[self.rows["exclude"] == "yes", "item_id"])

    def values(self, column: str) -> pd.Series:
        """A column's value for each item that has one, by id. An item whose rows conflict has none."""
        filled = self.rows.loc[self.rows[column] != "", ["item_id", column]].drop_duplicates()
        return filled.drop_duplicates("item_id", keep=False).set_index("item_id")[column]

    def conflicts(self, column: str, within: Collection[str] = ()) -> str:
        """A sentence that names the rows which give one item different values, or "" if there are none.

        Rows that differ in the columns `within` do not conflict.
        """
        keys = ["item_id", *within]
        filled = self.rows[self.rows[column] != ""].drop_duplicates([*keys, column])
        rivals = filled[filled.duplicated(keys, keep=False)].groupby(keys, sort=False)
        named = [f"{key[0]} (rows {' and '.join(map(str, rows.index))})" for key, rows in rivals]
        return f"In {self.name}, rows conflict on {column} for {some_of(named, 20)}." if named else ""

    def tags(self) -> pd.DataFrame:
        """`item_id`, `model`, `by` and `category`. A person's row for the model outranks theirs for every model."""
        rows = self.rows[self.rows["category"] != ""]
        names_model = rows["model"] != ""
        stands = names_model == names_model.groupby([rows["item_id"], rows["by"]]).transform("max")
        return rows.loc[stands, ["item_id", "model", "by", "category"]].drop_duplicates(["item_id", "by", "category"])


def _yes_or_no(cells: pd.Series, path: Path | None) -> pd.Series:
    words = {"": ""}
    for cell in set(cells) - {""}:
        if (verdict := _TICKS.get(cell.lower(), as_verdict(cell))) is not None:
            words[cell] = "yes" if verdict else "no"
    if len(unclear := cells[~cells.isin(list(words))]):
        raise InputError(
            f"{path}, row {some_of(list(unclear.index))}: {cells.name} is {unclear.iloc[0]!r:.60}. Write yes or no, or "
            "leave it empty. A reason goes under note."
        )
    return cells.map(words).astype(object)
