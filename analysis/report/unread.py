"""How a table or a figure marks the replies that were unread, cut off or failed."""

import pandas as pd

from analysis.core.notes import Note
from analysis.report.words import PERCENT, decimals, number
from analysis.results.estimates import COUNT_COLUMNS
from analysis.stats.paired import merit

HEADINGS = dict(zip(COUNT_COLUMNS, ("Unread", "Cut off", "Failed"), strict=True))
IF_RIGHT_HEADING = "If those were right"
DAGGER = "†"
DAGGER_NOTE = f"{DAGGER}: the weaker model's unparsed, truncated or missing responses could explain the difference."


def has_doubts(table: pd.DataFrame) -> bool:
    """Whether any of a table's scores counts such a reply."""
    return {*COUNT_COLUMNS, "if_right"} <= set(table) and bool(table[COUNT_COLUMNS].fillna(0).any(axis=None))


def daggers(table: pd.DataFrame) -> pd.Series:
    """A mark for each difference that such replies could explain, and "" for any other row."""
    could = table.get("unread_could_explain", pd.Series(False, table.index))
    return could.eq(True).map({True: f" {DAGGER}", False: ""})


def has_daggers(table: pd.DataFrame) -> bool:
    """Whether `daggers` marks any row."""
    return bool((daggers(table) != "").any())


def upper_bounds(scores: pd.DataFrame) -> list[Note]:
    """For each model, the most that such replies could add to any of these scores."""
    scores = scores.assign(gain=merit(scores, "if_right") - merit(scores))
    most = scores[scores["gain"] > 1e-9].sort_values("gain", ascending=False, kind="stable").drop_duplicates("model")
    notes = []
    for row in most.to_dict("records"):
        gain = f"{number(row['gain'], digits=decimals(row))} {'points' if row['unit'] == PERCENT else row['unit']}"
        notes.append(Note("upper_bound", {"gain": gain.strip()}, (row["model"],)))
    return notes
