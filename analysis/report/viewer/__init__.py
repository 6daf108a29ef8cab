"""The item viewer: a widget in which to watch clips, read replies and write the review file.

Python holds the state and does the filtering. The browser is sent one item at a time, and sends back what was pressed.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import anywidget
import pandas as pd
import traitlets

from analysis.benchmarks.spelling import known_spelling
from analysis.core.errors import InputError, brief
from analysis.core.notes import SYNTHETIC
from analysis.core.records import Grade
from analysis.core.workspace import located
from analysis.parameters import Group
from analysis.report.footage import Footage, as_jpeg, playable
from analysis.report.item_record import describe, item_records, verdicts
from analysis.report.viewer.state import PATTERNS, REVIEW_STATES, Filters, ViewerState, reviewed_rows
from analysis.report.words import word
from analysis.results.comparison import Comparison
from analysis.results.errors import Errors
from analysis.results.errors.tagger import read_categories
from analysis.results.review import NO_ANSWER, OFF, is_by_a_model, usual_path, usual_reviewer
from analysis.results.scored import Scored
from analysis.runs import settings
from analysis.video.clip import VideoError

_HERE = Path(__file__).parent
_FRAME_SIZE = 224
_LISTED = 25


def browse(
    *runs: Scored | Comparison | Errors, review: str | Path | None = None, by: str = "", seed: int | None = None
) -> "Viewer":
    """The item viewer for scored runs of one benchmark, or those of a comparison or an error analysis.

    What you tag is saved to `review`, by default the file that the runs were scored with, and signed with `by`, by
    default your login name or the one that you last typed in. `seed` draws the random sample. See docs/errors.md.
    """
    scored = [one for given in runs for one in _scored_runs(given)]
    if not scored:
        raise InputError("browse needs a run, as in analysis.browse(analysis.evaluate(benchmark, model)).")
    if len(titles := sorted({one.data.title for one in scored})) > 1:
        raise InputError(f"These runs are of {' and '.join(titles)}. Browse one benchmark at a time.")
    by_label = dict(zip(settings.labels([one.run for one in scored]), scored, strict=True))
    if len(by_label) < len(scored):
        raise InputError("One of these runs stands twice. Give each run once.")
    path = _review_file(review, scored)
    if errors := next((given for given in runs if isinstance(given, Errors)), None):
        by, seed = by or errors.parameters.reviewer or "", errors.parameters.seed if seed is None else seed
    categories = list(errors.categories if errors else read_categories(None, path))
    seed, by = Group.checked({"seed": seed or 0}).seed, str(by).strip()
    return Viewer(ViewerState(by_label, path, by or usual_reviewer(path), seed, categories), given_name=by)


def _scored_runs(given: Any) -> list[Scored]:
    if isinstance(given, Comparison):
        return given.every_run
    if isinstance(given, Errors):
        return list(given.runs.values())
    if isinstance(given, list | tuple):
        return [one for part in given for one in _scored_runs(part)]
    if not isinstance(given, Scored):
        raise InputError(
            f"browse takes scored runs, and was given {given!r:.60}. Open a stored run first, with "
            "analysis.evaluate(benchmark, name)."
        )
    return [given]


def _review_file(review: str | Path | None, scored: list[Scored]) -> Path:
    if review is not None:
        if review is False or str(review).lower() == OFF:
            raise InputError("The viewer needs a review file to save to. Give review a path, or leave it out.")
        return located(str(review), is_output=True).absolute()
    paths = {path for one in scored if (path := one.reviewed.review.path)}
    if len(paths) > 1:
        raise InputError(f"These runs have the review files {' and '.join(sorted(map(str, paths)))}. Give review one.")
    return paths.pop() if paths else usual_path(scored[0].benchmark.name)


class Viewer(anywidget.AnyWidget):
    """`page` is all that the browser shows, except the clip and its frames, which it asks for."""

    _esm = (_HERE / "viewer.js").read_text(encoding="utf-8")
    _css = (_HERE / "viewer.css").read_text(encoding="utf-8")
    page = traitlets.Dict().tag(sync=True)

    def __init__(self, state: ViewerState, given_name: str) -> None:
        super().__init__(page=_page(state) | {"turn": "", "message": "", "is_fault": False})
        self._state, self._given_name = state, given_name
        self._background = ThreadPoolExecutor(1)  # Converting a clip must not hold up the next key.
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return f"<Viewer of {', '.join(self._state.runs)}: it shows in JupyterLab, while the kernel runs>"

    def _receive(self, _: Any, request: dict[str, Any], buffers: list[bytes]) -> None:
        if request["action"] == "media":
            self._background.submit(self._send_media, request)
            return
        try:
            self._state.read_review()
            outcome = {"message": self._act(request), "is_fault": False}
        except InputError as error:
            outcome = {"message": f"Not done: {error}", "is_fault": True}
        self.page = _page(self._state) | outcome | {"turn": request["turn"], "action": request["action"]}

    def _act(self, request: dict[str, Any]) -> str:
        """Do what was asked, and say what was saved."""
        state = self._state
        match request["action"]:
            case "filter":
                state.choose(Filters(**request["filters"]))
            case "step":
                state.go_to(state.position + request["by"])
            case "go":
                state.go_to(request["to"])
            case "sign":
                state.sign(request["text"].strip())
                if self._given_name not in ("", state.by):
                    return f"This cell signs as {self._given_name} when it runs again. Change the name there too."
            case "exclude":
                state.exclude(request.get("is_excluded", True))
                return f"Saved to {state.path}"
            case "numbered" if request["number"] <= len(state.categories):
                state.write("category", state.categories[request["number"] - 1])
                return f"Saved to {state.path}"
            case "category" | "answer" | "note" as column:
                on_page = (self.page["card"] or {}).get(column, "")
                state.write(column, request["text"].strip(), request.get("seen", on_page))
                return f"Saved to {state.path}"
        return ""

    def _send_media(self, request: dict[str, Any]) -> None:
        item_id, key = request["item_id"], {"key": request["key"]}
        if item_id != self._state.item_id:  # The user has moved on.
            return
        run = self._state.runs[request["model"]]
        try:
            item = run.item(item_id)
            footage = Footage.of(run.scored.data, item)
            clip, kind = playable(footage, request["convert"])
            self.send(key | {"clip": {"type": kind, "warning": footage.warning}}, [clip])
            seen, caption = footage.seen(run.scored.run, _FRAME_SIZE, item.get("times"))
            self.send(key | {"frames": {"times": seen.times, "caption": caption}}, list(map(as_jpeg, seen.frames)))
        except VideoError as error:
            self.send(key | {"fault": f"No clip: {error}"})
        except Exception as error:  # In a thread, nobody would see it otherwise.
            self.send(key | {"fault": f"No clip: {brief(error)}"})
        self.send(key | {"stored": _stored_replies(self._state, item_id)})


def _page(state: ViewerState) -> dict[str, Any]:
    """What the browser is sent, as JSON: the controls' choices, a piece of the list, and the item on show."""
    run, data = state.run, state.run.scored.data
    facets = run.facets()
    first = state.position // _LISTED * _LISTED
    rows = reviewed_rows(run)
    reviewed = set(rows.loc[rows["by"] == known_spelling(state.by, rows["by"].unique()), "item_id"])
    outcomes = verdicts(data.benchmark, run.outcomes.loc[state.ids[first : first + _LISTED]])
    outcomes = outcomes.mask(outcomes.index.isin(run.excluded), "excluded")
    several = len(state.runs) > 1
    chosen = state.filters.facets  # A value that is chosen stays on offer, even if no item has it any more.
    choices = {name: sorted({*values.unique(), chosen.get(name, "")} - {""}) for name, values in facets.items()}
    return {
        "title": data.title,
        "notice": " ".join(filter(None, [SYNTHETIC if data.synthetic else "", *run.faults])),
        "rule": " ".join(
            f"An item of {word(task)} is wrong if its score is under {data.benchmark.kind_of(task).wrong_below:g}."
            for task in data.benchmark.max_tokens
        ),
        "models": list(state.runs),
        "patterns": [pair for pair in PATTERNS.items() if several or pair[0] not in ("only", "all")],
        "states": list(REVIEW_STATES.items()),
        "statuses": sorted({*run.outcomes["status"].unique(), state.filters.status} - {""}),
        "facets": [(name, values) for name, values in choices.items() if values and (name != "task" or values[1:])],
        "filters": asdict(state.filters),
        "seed": state.seed,
        "by": state.by,
        "categories": list(state.categories),
        "count": len(state.ids),
        "reviewed": len(reviewed.intersection(state.ids)),
        "position": state.position,
        "list": [
            {"place": place, "id": name, "verdict": verdict, "is_reviewed": name in reviewed}
            for place, (name, verdict) in enumerate(outcomes.items(), first)
        ],
        "card": None if state.item_id is None else _card(state, state.item_id, facets),
    }


def _card(state: ViewerState, item_id: str, facets: dict[str, pd.Series]) -> dict[str, Any]:
    run = state.run
    tagged_first = {state.filters.model: run} | state.runs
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
        **_review(state, item_id),
    }


def _review(state: ViewerState, item_id: str) -> dict[str, Any]:
    rows = state.run.review.on([item_id]).rows
    mine = state.reviewer.rows_among(rows)
    own = {name: next(filter(None, mine[name][::-1]), "") for name in ("category", "note")}
    others, of_models = list[str](), list[str]()
    for number, row, is_a_models in zip(rows.index, rows.to_dict("records"), is_by_a_model(rows), strict=True):
        texts = [row[name] for name in own if number not in mine.index or row[name] != own[name]]
        if said := ". ".join(filter(None, ["Excluded" if row["exclude"] == "yes" else "", *texts])):
            whom = "" if row["model"] else ", for every model"
            (of_models if is_a_models else others).append(f"{row['by'] or 'Unsigned'}{whom}: {said}")
    if of_models and not own["category"]:  # People's tags correct the model's only if they do not follow them.
        of_models = ["A model has tagged this. Its tag shows once you have given yours."]
    return own | {"answer": next(filter(None, rows["answer"]), ""), "others": others, "of_models": of_models}


def _stored_replies(state: ViewerState, item_id: str) -> dict[str, dict[str, Any]]:
    """For each model, what only the store has: a reply that a comparison shortened, and the reasoning beside it."""
    stored = {}
    for label, run in state.runs.items():
        reply = run.scored.run.replies().get((item_id, 0), {})
        stored[label] = {"text": reply.get("response"), "reasoning": reply.get("reasoning")}
    return stored
