"""A multiple-choice benchmark from a log alone: its rows carry the questions, options, right answers and facets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from analysis.benchmarks.questions import FROM_LOG
from analysis.benchmarks.tabular import Layout, TableBenchmark, cells
from analysis.benchmarks.tabular.source import Table
from analysis.core import options
from analysis.core.column_names import ID_COLUMNS, OPTION_COLUMNS, USUAL, column_name
from analysis.core.errors import InputError, some_of
from analysis.core.files import is_inside
from analysis.core.records import Item
from analysis.core.row import Record, Row, as_text, as_verdict
from analysis.kinds import Choice, Intervals, intervals
from analysis.runs.definitions import UndefinedBenchmark
from analysis.runs.importers import lmms_eval, plain

# A field with one of these words in its name is about the reply or repeats the right answer, and so is no facet.
_OF_THE_REPLY = re.compile(
    r"(^|_)(pred|preds|predicted|prediction|response|resps|output|reply|correct|hit|judge|parsed|extracted|acc|accuracy"
    r"|iou|miou|match|expected|gt|gold|truth)(_|$)|^(log|error|status|target|if_right|cut_off|finish_reason|read_by)$"
)
_ROLES = {"id": "item_id", "question": "question", "options": "options", "answer": "gold", "start": [], "end": []}


def kind_in(rows: list[Row], undefined: UndefinedBenchmark) -> str | None:
    """The kind of the questions that the rows hold with their right answers, if they hold any."""
    if any(len(_options(row)) > 1 and _gold(row) for row in rows):
        return Choice.name
    # A table that a stored run keeps knows more of its questions than a log does, such as the part that is shown.
    has_table = undefined.questions is not None and undefined.questions.origin != FROM_LOG
    return Intervals.name if not has_table and 2 * sum(map(_has_intervals, rows)) > len(rows) else None


def _has_intervals(row: Row) -> bool:
    try:
        return intervals.in_cell(_gold(row)) is not None
    except ValueError:
        return False


def benchmark_in(rows: list[Row], undefined: UndefinedBenchmark) -> tuple[TableBenchmark, list[Row]]:
    """The benchmark that a log holds, and the rows that belong to it, with the ids that their questions got."""
    title = undefined.title
    rows, note = _of_this_benchmark(rows, title)
    kind = kind_in(rows, undefined) or Choice.name
    _give_ids(rows)
    fields = [{column_name(name): value for name, value in row.fields.items()} for row in rows]
    facets = _further_fields(rows, fields)
    is_pooled = len({lmms_eval.task_of(row) for row in rows}) > 1
    records: dict[str, Record] = {}
    places: dict[str, str] = {}
    for row, held in zip(rows, fields, strict=True):
        record = {name: held.get(name) for name in facets} | _question(row, held)
        if is_pooled:
            record["log_task"] = lmms_eval.task_of(row)
        first = records.setdefault(row.id, record)
        places.setdefault(row.id, f"{Path(row.file).name} {row.place}")
        if any(first[name] != record[name] for name in ("question", "options", "gold")):
            raise InputError(
                f"The id {row.id} has two different questions or right answers, in {places[row.id]} and in "
                f"{row.where}. Give `-p predictions` the files of one run on one task."
            )
    filled = [{name: value for name, value in record.items() if value is not None} for record in records.values()]
    table = Table(list(filled), list(places.values()), title, FROM_LOG, None)
    named: dict[str, Any] = _ROLES | {role: role if role in table.columns else [] for role in ("video", "cluster")}
    layout = Layout(named, kind, undefined.answer_is, macro_by=undefined.macro_by)
    benchmark = TableBenchmark(title, table, layout)
    benchmark.note = f"{benchmark.note} {note}".strip()
    assert benchmark.questions is not None
    items = {item["item_id"]: item for item in benchmark.questions.items}
    for row in (row for row in rows if row.id in items):
        _align(row, items[row.id], has_verdict="score" not in facets)
    return benchmark, rows


def _of_this_benchmark(rows: list[Row], title: str) -> tuple[list[Row], str]:
    """lmms-eval logs all of a command's tasks in one folder. Those that bear the benchmark's name are meant."""
    tasks, name = sorted({lmms_eval.task_of(row) for row in rows} - {""}), column_name(title)
    meant = [task for task in tasks if column_name(task) == name]
    meant = meant or [task for task in tasks if column_name(task).startswith(f"{name}_")] or tasks
    notes = [f"The scores pool the log's {len(meant)} tasks."] if len(meant) > 1 else []
    if others := [task for task in tasks if task not in meant]:
        notes.append(f"Left out are the log's other tasks: {some_of(others)}.")
    return [row for row in rows if lmms_eval.task_of(row) not in others], " ".join(notes)


def _give_ids(rows: list[Row]) -> None:
    """A question's own id where the log has one. Else its position will do, since the same row holds the question."""
    by_file = defaultdict(list)
    for row in rows:
        by_file[row.file].append(row)
    for held in by_file.values():
        if held[0].format in (lmms_eval.NAME, plain.NAME):
            for row, item_id in zip(held, _ids(held), strict=True):
                row.id = item_id
    tasks_with = Counter(item_id for item_id, _ in {(row.id, lmms_eval.task_of(row)) for row in rows})
    if max(tasks_with.values()) > 1:
        for row in rows:
            row.id = f"{lmms_eval.task_of(row)}/{row.id}"


def _ids(rows: list[Row]) -> list[str]:
    """The first id column that tells one file's questions apart. A video's id does so only by chance."""
    is_logged = rows[0].format == lmms_eval.NAME
    count = len({row.position for row in rows}) if is_logged else len(rows)
    for name in ID_COLUMNS:
        ids = [as_text(row.fields.get(name)).strip() for row in rows]
        if name != "video_id" and all(ids) and len(set(ids)) == count:
            return ids
    return [f"{lmms_eval.task_of(row)}/{row.position}" if is_logged else row.id for row in rows]


def _options(row: Row) -> list[str]:
    if row.options or row.format != lmms_eval.NAME:
        return row.options
    try:  # Early versions log the data's own record, and no prompt.
        return options.of_record(row.fields)[1]
    except ValueError:
        return []


def _gold(row: Row) -> str:
    gold = row.gold or ""
    if row.format == plain.NAME:  # In our own items.csv, `answer` is what the reply was read as.
        names = [name for name in ("gold", *USUAL["answer"]) if name != plain.reply_column(row.fields)]
        gold = next((cells.text(row.fields[name]) for name in names if name in row.fields), "")
    is_numbered_label = gold.isdigit() and gold in row.labels and len(row.labels) <= len(ascii_uppercase)
    return ascii_uppercase[row.labels.index(gold)] if is_numbered_label else gold


def _first(fields: Record, names: Iterable[str]) -> str | None:
    return next(filter(None, (cells.text(fields.get(name)) for name in names)), None)


def _question(row: Row, fields: Record) -> dict[str, Any]:
    question = cells.text(fields.get("question")) or row.question or "(The log does not hold the question.)"
    video, cluster = _first(fields, USUAL["video"]), _first(fields, USUAL["cluster"])
    skips_letters = row.labels and row.labels[-1].isalpha() and row.labels != list(ascii_uppercase[: len(row.labels)])
    is_one_file = video and is_inside(video) and not isinstance(options.structure(video), list)
    return {
        "item_id": row.id,
        "question": question,
        "options": dict(zip(row.labels, row.options, strict=True)) if skips_letters else _options(row),
        "gold": _gold(row),
        "video": video if is_one_file else None,
        "cluster": cluster or video,
    }


def _further_fields(rows: list[Row], fields: list[dict[str, Any]]) -> list[str]:
    """The fields that describe a question, and so are the same whichever model answers."""
    names = dict.fromkeys(name for held in fields for name in held)
    taken = {*ID_COLUMNS, *USUAL["video"], *USUAL["cluster"], *OPTION_COLUMNS, "question"}
    further = []
    for name in names:
        if name in taken or options.is_one_option(name) or _OF_THE_REPLY.search(name):
            continue
        pairs = [(cells.text(held[name]), row) for held, row in zip(fields, rows, strict=True) if name in held]
        # VLMEvalKit gives a failed request the score -1.
        is_verdict = name == "score" and all(text in ("", "-1") or as_verdict(text) is not None for text, _ in pairs)
        is_copy = "answer" in name and (
            all(text in (row.gold, _gold(row), *row.options) for text, row in pairs)
            or all(text in row.labels and row.gold == str(row.labels.index(text)) for text, row in pairs)
            or all(text == row.response.strip() for text, row in pairs)
            or any(row.format == plain.NAME and "gold" in row.fields for row in rows)
        )
        if not is_verdict and not is_copy:
            further.append(name)
    return further


def _align(row: Row, item: Item, has_verdict: bool) -> None:
    """Make a row agree with the item that was made of it, and work out the log's verdict where it only has a pick."""
    row.options, row.labels, row.gold = item["options"], row.labels[: len(item["options"])], None
    if not has_verdict and not row.fields.keys() & {"correct", "is_correct", "hit"}:
        row.logged_correct = None  # It came from a `score` that is no verdict.
    is_pick = item["labels"] and row.logged_answer in ("", *item["labels"])
    if row.logged_correct is None and is_pick:
        row.logged_correct = row.logged_answer == item.get("gold")
