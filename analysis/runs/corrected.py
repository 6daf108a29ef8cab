"""Scoring a stored run on another copy of its data, such as a release whose gold answers were corrected."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.benchmarks import dataset
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.dataset import Dataset
from analysis.benchmarks.tabular import TableBenchmark, questions_now
from analysis.core import jsonfiles
from analysis.core.errors import InputError
from analysis.core.files import write_text
from analysis.core.notes import Note
from analysis.core.records import Item, extended, items_of
from analysis.parameters import Parameters
from analysis.runs import store
from analysis.runs.store import Run

_ANSWERS = "answers.json"  # Beside a benchmark's runs.
_ASKED = ("item_id", "task", "question", "labels", "options", "gold", "video", "start", "end")


def on_other_data(run: Run, held: Dataset, benchmark: Benchmark, parameters: Parameters) -> Dataset:
    """The run's own items with the gold answers of the data that `parameters` name.

    The replies only mean something for the questions that were shown, so any other difference is refused.
    """
    other = _load(replace(held, benchmark=benchmark), parameters)
    advice = f"Leave out `-p data` and `-p data_revision` to score it as it was, or run {run.model} on that data."
    if other.synthetic != held.synthetic:
        raise InputError(f"The stored run {run.name} was made on {held.origin}, not {other.origin}. {advice}")
    released = {item["item_id"]: item for item in items_of(other.items)}
    items, corrected = [], 0
    for shown in items_of(run.items()):
        new = released.get(shown["item_id"])
        if difference := _difference(shown, new, "imported" in run.settings, held.benchmark):
            raise InputError(f"The stored run {run.name} cannot be scored on {other.origin}: {difference}. {advice}")
        items.append(_with_new_gold(shown, released[shown["item_id"]]))
        corrected += items[-1].get("gold") != shown.get("gold")
    root = other.video_root if parameters.video_root else held.video_root or other.video_root
    return replace(
        other,
        items=dataset.table(items),
        video_root=root,
        size=held.size,
        changes=tuple(Note.counted("corrected_answers", corrected, origin=other.origin)),
    )


def keep_answers(table: TableBenchmark, runs_dir: Path) -> None:
    """Keep the answers of a table that has no file, if a run has others. Its name alone then means these too."""
    if table.table or table.questions is None:
        return
    path, runs = runs_dir / table.name / _ANSWERS, store.stored(runs_dir, table.name)
    if path.exists() or any(run.about["data"]["version"] != table.questions.version for run in runs):
        held = _kept_answers(path)
        given = {item["item_id"]: {k: v for k, v in item.items() if k in _ASKED} for item in table.questions.items}
        if held | given != held:
            with suppress(OSError):  # A store may be read-only.
                write_text(path, json.dumps(held | given))


def _kept_answers(path: Path) -> dict[str, Any]:
    return dict(jsonfiles.parse(jsonfiles.read_text(path), path)) if path.exists() else {}


def with_present_answers(held: Dataset, table: Benchmark) -> Dataset:
    """Stored items with the right answers that their table has now, wherever it still asks the same question."""
    if (questions := questions_now(table)) is None:
        now = _kept_answers(held.runs_dir / held.benchmark.name / _ANSWERS)
    else:
        now = {} if questions.version == held.version else {item["item_id"]: item for item in questions.items}
    if not now:
        return held
    items, corrected = items_of(held.items), 0
    for shown in items:
        if "gold" not in (new := now.get(shown["item_id"], {})):
            continue
        if "video" in shown and new.get("video", "").endswith(f"/{shown['video']}"):  # A run's is under its root.
            new = new | {"video": shown["video"]}
        if not _difference(shown, new, False, held.benchmark):
            gold = _with_new_gold(shown, new)["gold"]
            corrected += gold != shown.get("gold")
            shown["gold"] = gold
    if not corrected:
        return held
    changes = (Note("table_changed"), *Note.counted("corrected_answers", corrected, origin="the table as it is now"))
    return replace(held, items=dataset.table(items), changes=changes)


def regrouped(held: pd.DataFrame, table: list[Item]) -> list[Item]:
    """A run's items with the facets and clusters that their table has now. Its questions and answers are the same."""
    now = {item["item_id"]: item for item in table}
    kept = ("labels", "options", "gold", "duration", "folder_fps", "fps_is_assumed")
    return [
        extended(now[item["item_id"]], **{name: value for name, value in item.items() if name in kept})
        for item in items_of(held)
    ]


def _load(held: Dataset, parameters: Parameters) -> Dataset:
    """A run does not say on which part of a release it was made, such as a subset, but the data's size does."""
    for switch in held.benchmark.parts:
        try:
            part = dataset.load_all(held.benchmark, parameters.model_copy(update={switch: True}))
        except InputError:
            continue
        if len(part.items) == (held.size or len(held.items)):
            return part
    return dataset.load_all(held.benchmark, parameters)


def _difference(shown: Item, new: Item | None, was_imported: bool, benchmark: Benchmark) -> str | None:
    name = shown["item_id"]
    if new is None:
        return f"it has no item {name}"
    # An import may know neither the question's wording nor the video's path.
    for field in ("task", "question", "video"):
        is_known = shown.get(field) and not (was_imported and field == "video")
        if is_known and str(shown[field]).split() != str(new.get(field)).split():
            return f"the {field} of {name} differs"
    if (shown.get("start"), shown.get("end")) != (new.get("start"), new.get("end")):
        return f"the start or the end of {name} differs"
    options = shown.get("options")
    is_reordered = options != new["options"] and "rotate" not in benchmark.optional_parameters  # A fixed order.
    if options and (sorted(options) != sorted(new["options"]) or is_reordered):
        return f"the options of {name} differ"
    return None


def _with_new_gold(shown: Item, new: Item) -> Item:
    """The new item, with the order and the labels of the options that the model saw."""
    if not shown.get("options") or (shown["options"], shown["labels"]) == (new["options"], new["labels"]):
        return shown | new
    place = new["labels"].index(new["gold"])
    if shown["options"] != new["options"]:
        place = shown["options"].index(new["options"][place])
    as_shown = Item(labels=shown["labels"], options=shown["options"])
    return shown | new | as_shown | {"gold": shown["labels"][place]}
