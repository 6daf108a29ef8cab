"""Several rows for one question that are repeats of it: a model's samples, seeds, or several people's answers."""

import re
from collections import Counter
from dataclasses import replace

from analysis.core.errors import InputError
from analysis.core.row import Row, as_text
from analysis.runs.importers import plain

# A table's column that says whose answer a row is, or which sample.
WHO_COLUMNS = (
    *("repeat", "epoch", "seed", "rater", "rater_id", "annotator", "annotator_id"),
    *("participant", "participant_id", "person", "worker", "worker_id", "workerid", "by"),
)


_OF_A_METHOD = ("model", "method", "step", "checkpoint")  # Rows that differ in one of these are no repeats.
_NEARLY_ALL = 0.99


def gathered(rows: list[Row], most: int) -> list[Row]:
    """The rows, with those that are proven to be repeats of one question joined into one.

    The proof is a column that tells them apart, or `most` above 1: the user's word that a question has up to so many.
    """
    by_id: dict[str, list[Row]] = {}
    for row in rows:
        by_id.setdefault(row.id, []).append(row)
    _check_seeds(rows, len(by_id))
    joined = []
    for same in by_id.values():
        if name := next((name for name in _OF_A_METHOD if len({_cell(row, name) for row in same}) > 1), None):
            raise InputError(
                f"{same[-1].where}: the rows of {same[0].id} differ in `{name}`. Import each one by itself."
            )
        if len(same) > 1 and len({_who(row) for row in same} - {""}) == len(same):
            joined.append(as_repeats(sorted(same, key=_place)))
        elif len(same) > most > 1:
            raise InputError(f"{same[0].where}: {same[0].id} has {len(same)} rows. Raise `-p repeats`, or remove some.")
        elif len(same) > 1 and most > 1:
            joined.append(as_repeats(same))
        else:
            joined += same
    return joined


def _check_seeds(rows: list[Row], n_items: int) -> None:
    """People may each answer some of the questions. A seed that lacks some is a run that has not finished."""
    sizes = Counter(seed for row in rows if (seed := _cell(row, "seed")))
    # Where most rows have a seed of their own, it is that of a sample, and names no run.
    for seed, size in sizes.items() if len(sizes) < n_items / 2 < len(rows) / 2 else ():
        if size < _NEARLY_ALL * n_items:
            raise InputError(
                f"{rows[0].file}: seed {seed} has {size:,} of the {n_items:,} questions. Complete it or remove it; or "
                "import each seed by itself, and give compare a list of those runs."
            )


def _cell(row: Row, name: str) -> str:
    return as_text(row.fields.get(name)).strip() if row.format == plain.NAME else ""


def _who(row: Row) -> str:
    return " ".join(filter(None, (_cell(row, name) for name in WHO_COLUMNS)))


def _place(row: Row) -> str:
    """By name, with 2 before 10. So the order of a file's rows changes nothing."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), _who(row))


def as_repeats(rows: list[Row]) -> Row:
    """One row that holds the others. A failure never comes first."""
    first, *rest = sorted((one for row in rows for one in (row, *row.repeats)), key=lambda row: row.error is not None)
    if other := next((row for row in rest if not row.error and row.options != first.options), None):
        raise InputError(f"{other.where}: the repeats show other options. Import each as a table of its own.")
    if other := next((row for row in rest if row.gold and first.gold and row.gold != first.gold), None):
        raise InputError(f"{other.where}: the repeats of {other.id} have different right answers. Fix one.")
    return replace(first, repeats=[replace(row, repeats=[]) for row in rest])


def is_unanimous(row: Row) -> bool:
    """Whether all of a row's repeats are the same text as its own."""
    return all((one.response, one.error) == (row.response, row.error) for one in row.repeats)
