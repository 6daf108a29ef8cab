"""What a review file says, and what that does to a run: exclusions, corrected readings, categories and further columns.

A corrected reading means nothing for any other reply. So the viewer writes the reply's checksum beside it, and for a
row that was typed without one, the store is the witness.
"""

import getpass
import glob
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.benchmarks.spelling import one_spelling
from analysis.core import jsonfiles, progress, public
from analysis.core.column_names import composed
from analysis.core.errors import InputError, some_of
from analysis.core.files import digest, sha256, slug, write_text
from analysis.core.notes import Note
from analysis.core.records import key_of
from analysis.core.row import as_verdict
from analysis.core.workspace import located, workspace
from analysis.kinds.task import Task
from analysis.results import repeats
from analysis.results.review_file import CHECKSUM, COLUMNS, MARKS, Sheet, read_sheet, record_of, recorded
from analysis.runs import store
from analysis.runs.importing.save_import import SET_ASIDE
from analysis.runs.store import Run
from analysis.stats.sums import tally

OFF = "off"
NO_ANSWER = "unparsed"  # As an `answer`: the reply gives none, whatever was read from it.
VERDICT = "verdict"
BY_A_MODEL = "model:"  # How `by` starts in a row that no person wrote.
WAY_OUT = "or type `-p review off`"
_TICKS = {"x": True, "y": True, "n": False}
_MOST_GROUPS = 40  # A further column with more values is free text, and gets no breakdown unless one is asked for.


def usual_path(benchmark: str) -> Path:
    """Where the workspace keeps a benchmark's review."""
    path = workspace() / "reviews" / f"{slug(benchmark)}.csv"
    # The review of VLM4D.jsonl may well be saved as VLM4D.csv, which only some systems take for the same name.
    alike = (other for other in sorted(path.parent.glob("*")) if other.name.casefold() == path.name.casefold())
    return path if path.exists() else next(alike, path)


def review_path(review: str | None, benchmark: str) -> Path | None:
    """The file that the parameter `review` means, or None for `off`. Only the usual file may be absent."""
    if review is None:
        return usual_path(benchmark)
    if review.lower() == OFF:
        return None
    if not (path := located(review)).is_file():
        raise InputError(f"There is no review file {path}. Correct `-p review`, {WAY_OUT}.")
    return path.absolute()


def usual_reviewer(path: Path) -> str:
    """The name that was last typed into the viewer under this login, for this file; or else the login's own."""
    signed = [entry["by"] for entry in recorded(path, "login") if entry["login"] == login_name()]
    return signed[-1] if signed else login_name()


def login_name() -> str:
    """The user's name on this machine."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return ""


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
        if path and sheet.restored:
            warnings.append(
                f"Warning: {path.name} was saved from an older copy, so the viewer's later changes are taken from "
                f"{record_of(path).name}. Open the file anew before you edit it. To drop them, delete that record."
            )
        return cls(path, rows.assign(**switches, **spelled, model=rows["model"].map(public.name)), tuple(warnings))

    def of_judged_replies(self) -> "Review":
        """The review of a benchmark that has a judge. `verdict` is then "yes", "no" or "", and only ever a person's."""
        rows = self.rows.rename(columns=lambda name: VERDICT if name.lower() == VERDICT else name)
        if VERDICT not in rows:
            return self
        verdicts = _yes_or_no(rows[VERDICT].mask(is_by_a_model(rows), ""), self.path)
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
        is_taggers = is_by_a_model(review.rows) & (review.rows[CHECKSUM] != "")
        if self.path is None or not (is_taggers | (said != "")).any():
            return review
        now = checksums(run)
        rows = review.spelled_as(now).rows
        review = review._without(rows.index[is_taggers & (rows[CHECKSUM] != rows["item_id"].map(now))], "category")
        reasons = of_other_replies(rows.assign(answer=said)[said != ""], self.path, run, now)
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

    def tags(self, of_models: bool = False) -> pd.DataFrame:
        """People's or models' `item_id`, `model`, `by` and `category`. A row for one model outranks one for all."""
        rows = self.rows[(self.rows["category"] != "") & (is_by_a_model(self.rows) == of_models)]
        names_model = rows["model"] != ""
        stands = names_model == names_model.groupby([rows["item_id"], rows["by"]]).transform("max")
        return rows.loc[stands, ["item_id", "model", "by", "category"]].drop_duplicates(["item_id", "by", "category"])


def is_by_a_model(rows: pd.DataFrame) -> pd.Series:
    """Which of a review's rows no person wrote."""
    return rows["by"].astype(str).str.lower().str.startswith(BY_A_MODEL)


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


def checksum(reply: str) -> str:
    """A short name for a reply's text. The letter keeps a spreadsheet from taking it for a number."""
    return f"r{digest(reply)[:10]}"


def checksums(run: Run) -> dict[str, str]:
    """By item id, the checksum of the reply that is shown and reviewed, as the store has it now."""
    shown = repeats.samples(Run(run.folder, run.about), "wrong")[0]
    return {
        item_id: checksum(one["response"]) for (item_id, turn), one in shown.items() if "response" in one and not turn
    }


def of_other_replies(rows: pd.DataFrame, path: Path, run: Run, now: dict[str, str]) -> dict[int, str]:
    """Of these readings in the review file `path`, those that do not hold for `run`: why not, by row number.

    `now` is the run's `checksums`.
    """
    rows = rows[rows["item_id"].isin(list(now))]
    typed = rows[rows[CHECKSUM] == ""]
    meant = rows[CHECKSUM].to_dict() | (_as_typed(typed, path, run, now) if len(typed) else {})
    reasons = {
        number: "it is a reading of another reply, or of one that was since replaced"
        for number, item_id in rows["item_id"].items()
        if meant[number] not in ("", now[item_id])
    }
    if len(of_model := typed[~typed["model"].isin(["", composed(run.name)])]):
        stored = store.stored(run.folder.parents[1], run.folder.parent.name)
        others = [checksums(one) for one in stored if (one.model, one.synthetic) == (run.model, run.synthetic)]
        for number, item_id in of_model["item_id"].items():
            if any(other.get(item_id, now[item_id]) != now[item_id] for other in others):
                reasons[number] = f"{run.model} has several runs, whose replies differ, and the row names none of them"
    return {int(str(number)): reason for number, reason in reasons.items()}


def _as_typed(rows: pd.DataFrame, path: Path, run: Run, now: dict[str, str]) -> dict[int, str]:
    """For each row about a reply that was replaced, the checksum of the one that stood when the file was saved.

    The next saving would blur that, so the run keeps what was found at first sight.
    """
    record, saved = run.folder / "readings.json", path.stat().st_mtime
    known = jsonfiles.parse(jsonfiles.read_text(record), record) if record.exists() else {}
    earlier: dict[str, list[tuple[float, str]]] = {}
    for until, item_id, reply in sorted(_replies_ever(run), key=lambda held: held[0]):
        earlier.setdefault(item_id, []).append((until, checksum(reply)))
    meant, found = {}, dict(known)
    for number, item_id, answer in rows[["item_id", "answer"]].itertuples():
        held = earlier.get(item_id, [])
        if any(one != now[item_id] for _, one in held):
            stood = next((one for until, one in held if saved < until), now[item_id])
            meant[number] = found.setdefault(f"{item_id} {answer}", stood)
    if found != known:
        with suppress(OSError):  # A store may be read-only.
            write_text(record, json.dumps(found, indent=2) + "\n")
    return meant


def replaced(run: Run) -> set[str]:
    """The ids of the items that have had another reply under this run's name."""
    replies = {(item_id, reply) for _, item_id, reply in _replies_ever(run)}
    return {item_id for item_id, count in Counter(item_id for item_id, _ in replies).items() if count > 1}


def _replies_ever(run: Run) -> Iterator[tuple[float, str, str]]:
    """Every reply that was stored under a run's name, with the latest time at which another can have replaced it."""
    aside = run.folder.parent / SET_ASIDE
    held = [(run.folder, (run.folder / "replies.jsonl").stat().st_mtime)]
    for path in aside.glob(f"{glob.escape(run.name)}-*/run.json"):
        if path.parent.name.rpartition("-")[0] == run.name:
            # A folder that is set aside keeps its own mtime, and a copy of the workspace keeps no ctime.
            held.append((path.parent, min(path.parent.stat().st_ctime, aside.stat().st_mtime)))
    for folder, until in held:
        for reply in Run(folder, {}).history():
            if "response" in reply and not key_of(reply)[1]:
                yield until, reply["item_id"], reply["response"]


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
