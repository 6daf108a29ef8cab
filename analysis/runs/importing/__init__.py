"""Turning another tool's predictions into a stored run."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from analysis.benchmarks import dataset
from analysis.benchmarks.base import Benchmark
from analysis.core import progress, public
from analysis.core.errors import InputError
from analysis.core.files import digest, slug
from analysis.core.records import Item, Reply, items_of
from analysis.core.row import Row, as_reply
from analysis.parameters import ImportParameters, Parameters
from analysis.parsing import parse_choice
from analysis.runs import importers, store
from analysis.runs.importers import inspect_logs, plain, repeated
from analysis.runs.importers.base import Log
from analysis.runs.importers.exact_results import WRONG_QUESTION
from analysis.runs.importing import joining, labelling, save_import
from analysis.runs.store import Run

_TOO_GOOD = 20  # So many replies that are all right are probably no model's.
_LIKE_A_REPLY = re.compile("pred|respon|output|repl[yi]|answer|generat|complet")


def import_run(benchmark: Benchmark, selection: Parameters, parameters: ImportParameters, table: Any = None) -> Run:
    """Store predictions with their questions, under the name in `parameters.model`.

    They are the DataFrame `table`, or else the files in `parameters.predictions`.
    """
    predictions = parameters.predictions if table is None else table
    log = importers.read(predictions, parameters.reply_column, needs_ids=False, own_id=benchmark.id_columns)
    data, rows, unknown = joining.joined(benchmark, log.rows, selection, parameters.repeats)
    items = {item["item_id"]: item for item in items_of(data.items)}
    items |= labelling.as_shown(items, rows, data.benchmark, parameters)
    if not parameters.reply_column:
        _check_not_gold(rows, items)
    data = replace(data, items=dataset.table(list(items.values()))).timed()
    lengths = labelling.percent_of(data, rows, parameters.reply_is)
    replies = [{"item_id": item_id} | _reply(rows[item_id], lengths.get(item_id)) for item_id in sorted(rows)]

    is_named = bool(parameters.changed("model"))
    model = parameters.model if is_named else log.stated("model") or _file_name(parameters)
    shown = [[item_id, items[item_id]["options"] if rows[item_id].options else None] for item_id in sorted(rows)]
    settings = {
        "data": data.version,
        "imported": digest([[_as_first_stored(reply, rows[reply["item_id"]]) for reply in replies], shown])[:16],
        "seed": parameters.seed if parameters.option_order else None,
        "frames": log.stated("frames") if parameters.frames is None else parameters.frames,
        "fps": parameters.fps if parameters.changed("frames", "fps") else log.stated("fps"),
        "tag": parameters.tag,
    }
    about = data.about() | {
        "model": public.name(model),
        "settings": {name: value for name, value in settings.items() if value is not None},
        "import": {
            "reader": save_import.READER,
            "all_repeats": True,
            "formats": sorted({row.format for row in log.rows}),
            "files": sorted({Path(row.file).name for row in log.rows}),
            "skipped_files": log.skipped,
            "unknown_ids": unknown,
            "wrong_question": sum(WRONG_QUESTION in (row.error or "") for row in log.rows),
        },
    }
    # A log may name its model by a whole path, after which earlier versions named the run.
    stems = ("-".join(filter(None, (name, parameters.tag))) for name in (model, public.name(model)))
    earlier, folder = (parameters.store / benchmark.name / slug(stem) for stem in stems)
    run = Run(earlier if store.exists(earlier) else folder, about)
    save_import.check_name(run, is_named)

    doubts = _doubts(log, rows, items, save_import.twins(run, replies))
    for reply in replies:
        row = rows[reply["item_id"]]
        reply["warning"] = "; ".join([*doubts, *_doubts_of_row(row, items[reply["item_id"]])]) or None
    save_import.save(run, data.items, replies, parameters)
    for doubt in doubts:
        progress.say(f"Warning for {run.name}: {doubt}.")
    return run


def _file_name(parameters: ImportParameters) -> str:
    path = Path(parameters.predictions or "").absolute()
    return path.name if path.is_dir() else path.stem


def _reply(row: Row, percent_of: float | None) -> Reply:
    text: Reply = {"error": row.error} if row.error else {"response": row.response}
    reply = text | {"cut_off": row.cut_off or None, "logged_answer": row.logged_answer}
    if percent_of:
        reply["percent_of"] = percent_of
    if repeated.is_unanimous(row):  # Else the log's verdict on one repeat says nothing about our mean over all.
        reply["logged_correct"] = row.logged_correct
    if row.repeats:
        others = (_reply(one, percent_of) for one in row.repeats)
        repeats = [{name: value for name, value in other.items() if value is not None} for other in others]
        reply["repeats"] = cast(list[Reply], repeats)
    return reply


def _as_first_stored(reply: Reply, row: Row) -> Reply:
    """Repeats that are all alike were once stored as one reply, and such a run must still be found."""
    if repeated.is_unanimous(row):
        return cast(Reply, {name: value for name, value in reply.items() if name != "repeats"})
    return reply


def _is_right(text: str, item: Item) -> bool:
    return bool(item["labels"]) and parse_choice(text, item["labels"], item["options"]) == item.get("gold")


def _is_too_good(rows: dict[str, Row], items: dict[str, Item]) -> bool:
    answered = {item_id: row for item_id, row in rows.items() if not row.error and items[item_id]["labels"]}
    return len(answered) >= _TOO_GOOD and all(_is_right(row.response, items[key]) for key, row in answered.items())


def _check_not_gold(rows: dict[str, Row], items: dict[str, Item]) -> None:
    """Refuse a table whose supposed replies are all right, beside another column that looks like a model's."""
    table = {item_id: row for item_id, row in rows.items() if row.format == plain.NAME and items[item_id]["labels"]}
    if not _is_too_good(table, items):
        return
    for item_id, row in table.items():
        taken = plain.reply_column(row.fields)
        for name, cell in row.fields.items():
            is_rival = name not in (taken, "answer") and _LIKE_A_REPLY.search(name) and as_reply(cell).strip()
            if is_rival and not _is_right(as_reply(cell), items[item_id]):
                raise InputError(
                    f"{row.where}: the column `{taken}` is right on every row, and `{name}` is not, so `{taken}` may "
                    "be the gold answer. Type `-p reply_column` with the name of the column of replies."
                )


def _doubts(log: Log, rows: dict[str, Row], items: dict[str, Item], twins: list[str]) -> list[str]:
    """What the report must say about the whole import."""
    doubts = [f"the folder's summaries give different values for {name}" for name in log.disputed()]
    if twins:
        doubts.append(f"the same replies were already stored under another name, {', '.join(twins)}")
    # Data sets keep their gold answers under these two names as well.
    column = next((plain.reply_column(row.fields) for row in rows.values() if row.format == plain.NAME), None)
    if column in ("answer", "output") and _is_too_good(rows, items):
        doubts.append(f"every reply is the right answer, so check that the column `{column}` holds the model's")
    return doubts


def _doubts_of_row(row: Row, item: Item) -> list[str]:
    doubts = []
    if labelling.gold_differs(row, item):
        doubts.append("the log gives another right answer than the data, whose answer counts")
    if not repeated.is_unanimous(row):
        kind = "epoch" if row.format == inspect_logs.NAME else "repeat"
        doubts.append(f"the score is the mean over {1 + len(row.repeats)} {kind}s, and one {kind}'s reply is shown")
    return doubts
