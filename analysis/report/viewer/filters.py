"""Which items the viewer lists."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from analysis.benchmarks.spelling import known_spelling
from analysis.core.row import composed
from analysis.report.viewer.shown import ShownRun
from analysis.results.sampling import in_random_order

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


def listed(runs: Mapping[str, ShownRun], filters: Filters, by: str, seed: int) -> list[str]:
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
