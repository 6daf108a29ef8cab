"""Which questions a log's rows answer: joined on ids, never on the order of rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from analysis.benchmarks import all_benchmarks, dataset
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.dataset import Dataset
from analysis.benchmarks.declared import DeclaredBenchmark
from analysis.benchmarks.questions import FROM_LOG
from analysis.benchmarks.tabular import TableBenchmark
from analysis.core.column_names import composed, id_column
from analysis.core.errors import InputError, suggest
from analysis.core.files import digest
from analysis.core.records import Item
from analysis.core.row import Row, as_text
from analysis.parameters import Parameters
from analysis.runs.definitions import UndefinedBenchmark
from analysis.runs.importers import check_id, plain, repeated
from analysis.runs.importing import questions_from_log


def joined(
    benchmark: Benchmark, rows: list[Row], parameters: Parameters, repeats: int = 1
) -> tuple[Dataset, dict[str, Row], list[str]]:
    """The data that `rows` answer, each item's row, and the ids that name no item."""
    is_from_log = isinstance(benchmark, UndefinedBenchmark) and questions_from_log.kind_in(rows, benchmark) is not None
    if isinstance(benchmark, UndefinedBenchmark) and is_from_log:
        benchmark, rows = questions_from_log.benchmark_in(rows, benchmark)
        data = dataset.load_all(benchmark, parameters)
    else:
        for row in rows:
            check_id(row)
            row.id = benchmark.key(row)
        data = _questions(benchmark, rows, parameters)
    left_out = set(data.left_out["item_id"]) - set(data.items["item_id"])
    row_of, unknown = _by_item(repeated.gathered(rows, repeats), [*data.items["item_id"], *left_out], benchmark)
    if not (row_of := {item_id: row for item_id, row in row_of.items() if item_id not in left_out}):
        raise InputError(f"{rows[0].file} answers only questions that have no usable answer. Fix those, or add others.")
    if isinstance(benchmark, DeclaredBenchmark):
        _check_questions(row_of, data)
    if not is_from_log:
        _check_numbering(row_of, unknown, data)
    return data, row_of, unknown


def _check_questions(row_of: dict[str, Row], data: Dataset) -> None:
    """A row that quotes another item's question has the wrong id, as when one file counts from 0 and one from 1."""
    asked = dict(zip(data.items["item_id"], data.items["question"].map(_plain), strict=True))
    known = set(asked.values())
    quoted = {item_id: _plain(row.question) for item_id, row in row_of.items()}
    if wrong := [item_id for item_id, text in quoted.items() if text in known and text != asked[item_id]]:
        row = row_of[wrong[0]]
        raise InputError(
            f"{row.where}: the id {row.id} stands beside {row.question[:60]!r}, which is another item's question; "
            f"{len(wrong):,} rows are like that. Give the predictions the ids that the questions have."
        )


def _check_numbering(row_of: dict[str, Row], unknown: list[str], data: Dataset) -> None:
    """Refuse ids that count from 0 where the data's count from 1, or the reverse, or that may be row numbers."""
    ids, first = data.items["item_id"].tolist(), next(iter(row_of.values()))
    asked = dict(zip(ids, data.items["question"].map(_plain), strict=True))
    if len({asked[key] for key, row in row_of.items() if _plain(row.question) == asked[key]}) > 1:
        return  # The questions beside the ids prove them.
    table = data.benchmark if isinstance(data.benchmark, TableBenchmark) else None
    column = table.joined_on(first) if table else [id_column(first.fields) or ""]
    numbers = {_number(as_text(row.fields.get(column[0], row.id))): key for key, row in row_of.items()}
    namesake = table.ids_by.get(column[0]) if table else None
    known = set(map(_number, namesake or ids))
    if len(column) > 1 or -1 in known:
        return
    low, high, strays = min(known), max(known), {_number(text.rpartition(" ")[2]) for text in unknown}
    if (low == 1 and 0 in strays and high not in numbers) or (low == 0 and high + 1 in strays and 0 not in numbers):
        cause = f"the ids seem to count from {1 - low}, and the questions' ids count from {low}"
    elif column == ["index"] and not namesake and (0 in strays or max(*numbers, *strays, 0) < len(ids)):
        if all(ids[number : number + 1] == [key] for number, key in numbers.items()):
            return
        cause = "`index` may be pandas's row number, which is not the question's id"
    else:
        return
    raise InputError(
        f"{first.file}: {cause}, so replies would meet the wrong questions. Put the questions' ids into a column "
        "item_id, and remove any rows of other questions."
    )


def _number(item_id: str) -> int:
    """An id that is a whole number, or else -1."""
    return int(match[1]) if (match := re.fullmatch(r"\s*(\d{1,18})(\.0+)?\s*", item_id)) else -1


def _plain(text: str) -> str:
    return " ".join(composed(text).casefold().split())


def _questions(benchmark: Benchmark, rows: list[Row], parameters: Parameters) -> Dataset:
    """The user's data, or else the rows' own questions, or else the Hub's."""
    if isinstance(benchmark, UndefinedBenchmark) and benchmark.questions is None:
        raise InputError(
            f"There is no benchmark {benchmark.title}, and {rows[0].file} does not hold each question's options and "
            f"right answer. {suggest(benchmark.name, all_benchmarks())} Or give `-p benchmark` a table of them."
        )
    if (
        isinstance(benchmark, DeclaredBenchmark)
        or parameters.data is not None
        or dataset.local_folder(benchmark).exists()
    ):
        return dataset.load_all(benchmark, parameters)
    fitting_files = {row.file for row in rows if re.fullmatch(benchmark.id_pattern, row.id)}
    if not fitting_files:
        raise _foreign(rows, benchmark, "")
    items = _logged_items([row for row in rows if row.file in fitting_files], benchmark)
    if not items:
        return dataset.load_all(benchmark, parameters)
    _check_quotes(rows, lambda text: bool(re.fullmatch(benchmark.id_pattern, text)))
    version = digest([[item["item_id"], sorted(item["options"])] for item in items])[:16]
    root = dataset.video_root(benchmark, parameters)
    return Dataset(benchmark, dataset.table(items), FROM_LOG, version, False, root, parameters.store)


def _logged_items(rows: list[Row], benchmark: Benchmark) -> list[Item]:
    """The questions that the rows hold themselves. If one does, all must."""
    items, lacking = {}, []
    for row in sorted(rows, key=lambda row: (row.id, bool(row.options))):
        try:
            item = benchmark.from_log(row)
        except InputError as error:
            raise InputError(f"{row.where}: {error}") from None
        if item:
            items[item["item_id"]] = item
        else:
            lacking.append(row)
    if not any(item["options"] for item in items.values()):
        return []
    if lacking:
        raise InputError(
            f"{lacking[0].where}: the other rows carry their questions, but this one ({lacking[0].id}) lacks a whole "
            f"{benchmark.title} id, its options or its right answer. Fix or remove it, or give `-p data` the release."
        )
    return list(items.values())


def _foreign(rows: list[Row], benchmark: Benchmark, example: str) -> InputError:
    return InputError(
        f"None of the {len(rows):,} ids in the predictions is {benchmark.title}'s: {rows[0].where} has {rows[0].id!r}"
        f"{example}. Use the notebook of the benchmark that they are for, or correct `-p data`."
    )


def _loose(item_id: str) -> str:
    """An id without its diagnostic, and without what a spreadsheet does to a number."""
    bare = composed(item_id).rpartition("/")[2]
    return re.sub(r"^0+(?=\d)|\.0+$", "", bare) if re.fullmatch(r"\d+(\.0+)?", bare) else bare


def _by_item(rows: list[Row], known: Iterable[str], benchmark: Benchmark) -> tuple[dict[str, Row], list[str]]:
    """Each item's row, and the ids that name no item."""
    ids, alike = set(known), defaultdict(list)
    for item_id in sorted(ids):
        alike[_loose(item_id)].append(item_id)
    row_of: dict[str, Row] = {}
    unknown = []
    # A failure gives way to a reply: batches are retried, and ExAct's scripts repeat an id with a stray video.
    for row in sorted(rows, key=lambda row: (row.error is not None, row.logged_correct is None)):
        found = [row.id] if row.id in ids else alike.get(_loose(row.id), [])
        if "/" in row.id:
            found = [item_id for item_id in found if composed(item_id) == composed(row.id)]
        if len(found) > 1:
            raise InputError(f"{row.where}: the id {row.id} could be {' or '.join(found)}. Write the whole item_id.")
        if not found:
            unknown.append(row.id)
        elif row.error is None:
            _check_same(row_of.setdefault(found[0], row), row)
        else:
            row_of.setdefault(found[0], row)
    if not row_of:
        raise _foreign(rows, benchmark, f", and the data has ids like {min(ids)!r}")
    if missing := {name for item_id in ids - row_of.keys() for name in (item_id, item_id.rpartition("/")[2])}:
        _check_quotes(rows, missing.__contains__)
    return row_of, sorted(set(unknown))


def _check_same(first: Row, second: Row) -> None:
    """Two rows for one item are copies of each other, or else one of them would be chosen by chance."""
    replies = [[(one.response, one.options) for one in (row, *row.repeats)] for row in (first, second)]
    if replies[0] != replies[1]:
        what = "replies"
    elif first.gold and second.gold and first.gold != second.gold:
        what = "right answers"
    else:
        return
    raise InputError(
        f"The id {second.id} has two different {what}, in {first.where} and in {second.where}. Keep one, or "
        "give `-p predictions` one run's files, with a pattern such as 'logs/20260417*'. If they are several "
        "seeds, samples or people's answers, add a column `seed`, `repeat` or `rater` that tells them apart."
    )


def _check_quotes(rows: list[Row], is_id: Callable[[str], bool]) -> None:
    """Two stray quotes make valid CSV, with all the rows between them in one cell. Their ids give that away."""
    for row in rows:
        cells = row.fields.values() if row.format == plain.NAME else ()
        for line in (line for cell in cells if isinstance(cell, str) and "\n" in cell for line in cell.split("\n")):
            parts = [part.strip(' "') for part in re.split("[,;\t|]", line)]
            # A number is an id only where a row would have it; prose is full of numbers.
            found = [part for n, part in enumerate(parts) if is_id(part) and (n == 0 or not part.isdigit())]
            if len(parts) > 1 and found and not row.id.endswith(found[0]):
                raise InputError(
                    f"{row.where}: a stray quote has pulled other rows, such as that of {found[0]}, into one cell. "
                    'Remove the quote; or put quotes around that cell, and write the one inside it as "".'
                )
