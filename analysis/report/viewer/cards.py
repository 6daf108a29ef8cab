"""What the browser is sent: the controls' choices, a piece of the list, and the item on show. It all fits JSON."""

from dataclasses import asdict
from typing import Any, cast

import pandas as pd

from analysis.core.records import Grade
from analysis.report.item_record import describe, item_records, verdicts
from analysis.report.viewer.desk import Desk
from analysis.report.viewer.filters import PATTERNS, REVIEW_STATES, reviewed_rows
from analysis.results.marks import SYNTHETIC
from analysis.results.review import NO_ANSWER

_LISTED = 25


def page(desk: Desk) -> dict[str, Any]:
    """Everything but the clip and its frames."""
    run, data = desk.run, desk.run.scored.data
    facets = run.facets()
    first = desk.position // _LISTED * _LISTED
    reviewed = set(reviewed_rows(run)["item_id"])
    outcomes = verdicts(data.benchmark, run.outcomes.loc[desk.ids[first : first + _LISTED]])
    outcomes = outcomes.mask(outcomes.index.isin(run.excluded), "excluded")
    several = len(desk.runs) > 1
    chosen = desk.filters.facets  # A value that is chosen stays on offer, even if no item has it any more.
    choices = {name: sorted({*values.unique(), chosen.get(name, "")} - {""}) for name, values in facets.items()}
    return {
        "title": data.title,
        "notice": " ".join(filter(None, [SYNTHETIC if data.synthetic else "", *run.faults])),
        "rule": data.benchmark.mistakes.rule,
        "models": list(desk.runs),
        "patterns": [pair for pair in PATTERNS.items() if several or pair[0] not in ("only", "all")],
        "states": list(REVIEW_STATES.items()),
        "statuses": sorted({*run.outcomes["status"].unique(), desk.filters.status} - {""}),
        "facets": [(name, values) for name, values in choices.items() if values and (name != "task" or values[1:])],
        "filters": asdict(desk.filters),
        "seed": desk.seed,
        "by": desk.by,
        "categories": list(desk.categories),
        "count": len(desk.ids),
        "reviewed": len(reviewed.intersection(desk.ids)),
        "position": desk.position,
        "list": [
            {"place": place, "id": name, "verdict": verdict, "is_reviewed": name in reviewed}
            for place, (name, verdict) in enumerate(outcomes.items(), first)
        ],
        "card": None if desk.item_id is None else _card(desk, desk.item_id, facets),
    }


def _card(desk: Desk, item_id: str, facets: dict[str, pd.Series]) -> dict[str, Any]:
    run = desk.run
    tagged_first = {desk.filters.model: run} | desk.runs
    holders = {label: one for label, one in tagged_first.items() if item_id in one.items.index}
    rows = [(label, pd.DataFrame([one.reviewed_item(item_id)])) for label, one in holders.items()]
    record = item_records(run.scored.benchmark, rows)[item_id]
    for reply, one in zip(record.replies, holders.values(), strict=True):
        if item_id in one.corrections:
            before = cast(Grade, one.item(item_id))
            answer = describe(run.scored.benchmark, before, before.get("answer"))
            reply.remarks.append(f"Before the review: {answer.text or 'no answer'}.")
    values = {name: column[column.index == item_id].unique() for name, column in facets.items()}
    values.pop("reviewed category")  # Others' categories stay folded away, for an independent second opinion.
    return {
        **asdict(record),
        "tracks": [asdict(track) for track in record.tracks],
        "facets": [(name, ", ".join(held)) for name, held in values.items() if len(held)],
        "answer_hint": f"{', '.join(one.label for one in record.options) or 'written as in a reply'}, or {NO_ANSWER}",
        "is_excluded": item_id in run.excluded,
        **_review(desk, item_id),
    }


def _review(desk: Desk, item_id: str) -> dict[str, Any]:
    rows = desk.run.review.on([item_id]).rows
    mine = desk.reviewer.rows_among(rows)
    others = []
    for row in rows.drop(mine.index).to_dict("records"):
        if said := ". ".join(filter(None, [row["category"], row["note"]])):
            whom = "" if row["model"] else ", for every model"
            others.append(f"{row['by'] or 'Unsigned'}{whom}: {said}")
    filled = {name: next(filter(None, mine[name]), "") for name in ("category", "note")}
    return filled | {"answer": next(filter(None, rows["answer"]), ""), "others": others}


def stored_replies(desk: Desk, item_id: str) -> dict[str, dict[str, Any]]:
    """For each model, what only the store has: a reply that a comparison shortened, and the reasoning beside it."""
    stored = {}
    for label, run in desk.runs.items():
        reply = run.scored.run.replies().get((item_id, 0), {})
        stored[label] = {"text": reply.get("response"), "reasoning": reply.get("reasoning")}
    return stored
