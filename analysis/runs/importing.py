"""Turning another tool's predictions into a stored run: joined on ids, never on the order of rows."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from analysis import dataset
from analysis.benchmarks.base import Benchmark, Item
from analysis.dataset import Dataset
from analysis.errors import InputError
from analysis.files import digest, slug
from analysis.parameters import Parameters
from analysis.parsing.choice import parse_choice
from analysis.runs import store
from analysis.runs.importers import reading
from analysis.runs.importers.exact_results import WRONG_QUESTION
from analysis.runs.importers.row import Row
from analysis.runs.store import Reply, Run

LOG_ORIGIN = "the log's own questions"


def import_run(benchmark: Benchmark, parameters: Parameters) -> Run:
    assert parameters.predictions is not None
    log = reading.read(parameters.predictions)
    data = questions(benchmark, log.rows, parameters)
    items = {item["item_id"]: item for item in store.records(data.items)}
    rows, unknown = by_item(log.rows, items, benchmark)
    items |= {item_id: _as_shown(items[item_id], row, benchmark, parameters) for item_id, row in rows.items()}
    data = replace(data, items=dataset.table(list(items.values())))
    replies = [_reply(item_id, rows[item_id]) for item_id in sorted(rows)]

    model = parameters.model if parameters.changed("model") else log.stated.get("model") or _own_name(parameters)
    frames = log.stated.get("frames") if parameters.frames is None else parameters.frames
    shown = [[item_id, items[item_id]["options"] if rows[item_id].options else None] for item_id in sorted(rows)]
    settings = {
        "data": data.version,
        "imported": digest([replies, shown])[:16],
        "seed": parameters.seed if parameters.option_order else None,
        "frames": frames,
        "fps": parameters.fps,
        "tag": parameters.tag,
    }
    about = {
        "benchmark": benchmark.name,
        "model": model,
        "settings": {name: value for name, value in settings.items() if value is not None},
        "data": data.about(),
        "import": {
            "formats": sorted({row.format for row in log.rows}),
            "files": sorted({Path(row.file).name for row in log.rows}),
            "skipped_files": log.skipped,
            "unknown_ids": unknown,
            "wrong_question": sum(WRONG_QUESTION in (row.error or "") for row in log.rows),
        },
    }
    run = Run(parameters.store / benchmark.name / slug("-".join(filter(None, (model, parameters.tag)))), about)
    return _stored(run, data.timed(), replies)


def _own_name(parameters: Parameters) -> str:
    path = Path(parameters.predictions or "").absolute()
    return path.name if path.is_dir() else path.stem


def _stored(run: Run, data: Dataset, replies: list[Reply]) -> Run:
    if run.name in ("compare", "audit"):
        raise InputError(f"{run.name} is the name of a report's folder. Type -p model with another name.")
    with store.locked(run.folder):
        if store.exists(run.folder):
            held = Run.open(run.folder)
            if (held.model, held.settings) != (run.model, run.settings):
                both = held.settings | run.settings
                names = [name for name in both if held.settings.get(name) != run.settings.get(name)] or ["model"]
                raise InputError(
                    f"The stored run {run.name} holds something else (it differs in: {', '.join(names)}), and is left "
                    f"as it is. Type -p model with a new name, or delete {run.folder} first."
                )
        run.save(data.items, replies)
    return run


def questions(benchmark: Benchmark, rows: list[Row], parameters: Parameters) -> Dataset:
    """The data that `rows` answer: the user's, or else the rows' own questions, or else the Hub's."""
    for row in rows:
        row.id = benchmark.key(row)
    if parameters.data is not None or dataset.local_folder(benchmark).exists():
        return dataset.load_all(benchmark, parameters)
    if not any(re.fullmatch(benchmark.id_pattern, row.id) for row in rows):
        raise _foreign(rows, benchmark, "")
    own = [benchmark.from_log(row) for row in sorted(rows, key=lambda row: (row.id, bool(row.options)))]
    if not all(own) or not any(row.options for row in rows):
        return dataset.load_all(benchmark, parameters)
    items = list({item["item_id"]: item for item in own if item}.values())
    version = digest([[item["item_id"], sorted(item["options"])] for item in items])[:16]
    root = dataset.video_root(benchmark, parameters)
    return Dataset(benchmark, dataset.table(items), LOG_ORIGIN, version, False, root, parameters.store)


def _foreign(rows: list[Row], benchmark: Benchmark, example: str) -> InputError:
    return InputError(
        f"None of the {len(rows):,} ids in the predictions is {benchmark.title}'s: {rows[0].where} has {rows[0].id!r}"
        f"{example}. Use the notebook of the benchmark that they are for, or correct -p data."
    )


def _loose(item_id: str) -> str:
    """An id without its diagnostic, and without what a spreadsheet does to a number."""
    bare = item_id.rpartition("/")[2]
    return re.sub(r"^0+(?=\d)|\.0+$", "", bare) if re.fullmatch(r"\d+(\.0+)?", bare) else bare


def by_item(rows: list[Row], known: Iterable[str], benchmark: Benchmark) -> tuple[dict[str, Row], list[str]]:
    """Each item's row, and the ids that name no item."""
    ids, alike = set(known), defaultdict(list)
    for item_id in sorted(ids):
        alike[_loose(item_id)].append(item_id)
    joined: dict[str, Row] = {}
    unknown = []
    # A failure gives way to a reply: batches are retried, and ExAct's scripts repeat an id with a stray video.
    for row in sorted(rows, key=lambda row: (row.error is not None, row.logged_correct is None)):
        found = [row.id] if row.id in ids else [] if "/" in row.id else alike.get(_loose(row.id), [])
        if len(found) > 1:
            raise InputError(f"{row.where}: the id {row.id} could be {' or '.join(found)}. Write the whole item_id.")
        if not found:
            unknown.append(row.id)
            continue
        first = joined.setdefault(found[0], row)
        if row.error is None and (first.response, first.options) != (row.response, row.options):
            raise InputError(
                f"The id {row.id} has two different replies, in {first.where} and in {row.where}. Keep one, or "
                "give -p predictions one run's files, with a pattern such as 'logs/20260417*'."
            )
    if not joined:
        raise _foreign(rows, benchmark, f", and the data has ids like {min(ids)!r}")
    return joined, sorted(set(unknown))


def _comparable(options: list[str], labels: list[str]) -> list[str]:
    if all(text.startswith(f"{label}. ") for label, text in zip(labels, options, strict=False)):
        options = [text.partition(" ")[2] for text in options]
    return [" ".join(text.split()) for text in options]


def _as_shown(item: Item, row: Row, benchmark: Benchmark, parameters: Parameters) -> Item:
    """The item with its options in the order in which the model saw them."""
    if not item["labels"] or not item["options"]:
        return item
    if not row.options:
        order_unknown = benchmark.shuffles and not parameters.option_order and not row.error
        # With the options' texts withheld, only a label can be read; and a letter is one too.
        if order_unknown and any(parse_choice(row.response, labels) for labels in (item["labels"], list("ABCDE"))):
            raise InputError(
                f"{row.where}: {benchmark.title} has no fixed option order, so the reply {row.response[:40]!r} means "
                "nothing without the options that were shown. Add them as an `options` list; or, if they were in "
                "this workspace's order for this seed, type -p option_order seed."
            )
        return item
    labels = row.labels or item["labels"]
    shown, own = _comparable(row.options, labels), _comparable(item["options"], item["labels"])
    if sorted(shown) != sorted(own):
        raise InputError(
            f"{row.where}: the options of {row.id} are not those in the data. Give -p data the release that the "
            "predictions were made on."
        )
    if shown == own and labels == item["labels"]:
        return item

    def moved(label: str) -> str:
        return str(labels[shown.index(own[item["labels"].index(label)])])

    pointers = {name: moved(item[name]) for name in ("gold", "correct_form_option") if name in item}
    return item | {"labels": labels, "options": [item["options"][own.index(text)] for text in shown]} | pointers


def _reply(item_id: str, row: Row) -> dict[str, Any]:
    text = {"error": row.error} if row.error else {"response": row.response}
    logged = {"logged_answer": row.logged_answer, "logged_correct": row.logged_correct}
    return {"item_id": item_id, **text, "cut_off": row.cut_off or None, **logged}
