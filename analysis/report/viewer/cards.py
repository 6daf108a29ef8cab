"""What the browser is sent: the controls' choices, a piece of the list, and the item on show. It all fits JSON."""

from dataclasses import asdict
from typing import Any, cast

import pandas as pd

from analysis.core.records import Grade, Item
from analysis.report.viewer.desk import Desk
from analysis.report.viewer.filters import PATTERNS, REVIEW_STATES, reviewed_rows
from analysis.report.viewer.shown import ShownRun
from analysis.core.notes import SYNTHETIC
from analysis.results.review import NO_ANSWER

_LISTED = 25
_READERS = {"rules": "by the rules", "reader": "by the reader", "review": "by the review"}
_UNREAD = {
    "unparsed": "no answer was found in the reply",
    "empty": "the reply is empty",
    "error": "the request failed",
    "missing": "there is no reply",
}


def page(desk: Desk) -> dict[str, Any]:
    """Everything but the clip and its frames."""
    run, data = desk.run, desk.run.scored.data
    facets = run.facets()
    first = desk.position // _LISTED * _LISTED
    reviewed = set(reviewed_rows(run)["item_id"])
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
            {"place": place, "id": name, "verdict": _verdict(run, name), "is_reviewed": name in reviewed}
            for place, name in enumerate(desk.ids[first : first + _LISTED], first)
        ],
        "card": None if desk.item_id is None else _card(desk, desk.item_id, facets),
    }


def _verdict(run: ShownRun, item_id: str) -> str:
    if item_id in run.excluded:
        return "excluded"
    if pd.isna(run.outcomes.at[item_id, "score"]):
        return "unscored"
    return "wrong" if run.is_wrong[item_id] else "right"


def _card(desk: Desk, item_id: str, facets: dict[str, pd.Series]) -> dict[str, Any]:
    run, item = desk.run, desk.run.item(item_id)
    spans = run.scored.benchmark.mistakes.spans
    holders = {label: one for label, one in desk.runs.items() if item_id in one.items.index}
    replies = [_reply(label, one, item_id, item) for label, one in holders.items()]
    values = {name: column[column.index == item_id].unique() for name, column in facets.items()}
    values.pop("reviewed category")  # Others' categories stay folded away, for an independent second opinion.
    options = zip(item["labels"], item["options"], strict=False)
    return {
        "id": item_id,
        "facets": [(name, ", ".join(held)) for name, held in values.items() if len(held)],
        "question": item.get("question", ""),
        "options": [{"label": label, "text": text, "is_gold": label == item.get("gold")} for label, text in options],
        "gold": spans(item.get("gold")),
        "duration": item.get("duration"),
        "answer_hint": f"{', '.join(item['labels']) or 'written as in a reply'}, or {NO_ANSWER}",
        "replies": replies,
        "is_excluded": item_id in run.excluded,
        **_review(desk, item_id),
    }


def _reply(label: str, run: ShownRun, item_id: str, on_show: Item) -> dict[str, Any]:
    before = cast(Grade, run.item(item_id))
    row = before | run.corrections.get(item_id, {})
    reading = _reading(row)
    if row.get("answer") != before.get("answer"):
        reading += f", {_READERS['review']}. Before that: {_reading(before)}"
    elif "read_by" in row:
        reading += f", {_READERS[row['read_by']]}"
    remarks = [
        f"The reader's quote: “{row['reader_quote']}”" if "reader_quote" in row else "",
        f"This is the first of {len(row['repeat_scores'])} replies." if "repeat_scores" in row else "",
        "The reply was cut off." if row.get("cut_off") else "",
        "This model saw the options in another order." if row["options"] != on_show["options"] else "",
        row.get("warning", ""),
    ]
    return {
        "model": label,
        "verdict": _verdict(run, item_id),
        "score": None if row["labels"] and row.get("score") in (0, 1) else row.get("score"),
        "reading": reading[:1].upper() + reading[1:],
        "remarks": " ".join(filter(None, remarks)),
        "text": row.get("response", row.get("error", "")),
        "spans": run.scored.benchmark.mistakes.spans(row.get("answer")),
    }


def _reading(row: Grade) -> str:
    answer = row.get("answer")
    if answer is None:
        return _UNREAD[row["status"]]
    if row["labels"]:
        text = dict(zip(row["labels"], row["options"], strict=False)).get(answer)
        return f"read as {answer} “{text}”" if text else f"read as {answer}"
    if isinstance(answer, list):
        return "read as " + (", ".join(f"{start:g}–{end:g} s" for start, end in answer) or "no interval")
    return "read as on the timeline"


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
