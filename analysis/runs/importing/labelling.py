"""What an imported reply stands for: the options as the model saw them, and seconds or hundredths of the clip."""

import math
import re
from collections.abc import Mapping
from string import ascii_uppercase

from analysis.benchmarks.base import PREFIX, Benchmark
from analysis.benchmarks.dataset import Dataset
from analysis.benchmarks.declared import DeclaredBenchmark
from analysis.benchmarks.tabular import cells
from analysis.core import options
from analysis.core.column_names import OPTION_COLUMNS, REPLY_COLUMNS, composed
from analysis.core.errors import InputError
from analysis.core.records import Item, extended, items_of, right_labels
from analysis.core.row import Row, positive_number
from analysis.kinds import Intervals
from analysis.parameters import ImportParameters
from analysis.parsing import parse_choice, parse_intervals
from analysis.runs.importers import exact_results, plain

_SAMPLE = 200  # Replies that are enough to tell letters from numbers.
_FEWEST_NUMBERS = 5  # Replies that are enough to tell a column of numbers from a model that went astray.
_MOSTLY = 0.8  # With this share of numbers among the replies, the others stand for no answer.
UNITS = ("percent", "seconds")  # Those values of `reply_is` that are about times.
_ROUNDING = 1  # Seconds by which a model's own idea of the clip's end may be late.


def as_shown(
    items: dict[str, Item], rows: dict[str, Row], benchmark: Benchmark, parameters: ImportParameters
) -> dict[str, Item]:
    """The multiple-choice items among `rows`, by id, each with the order and labels that its reply refers to."""
    rows = {item_id: rows[item_id] for item_id in sorted(rows) if items[item_id]["options"]}
    for item_id, row in rows.items():
        _align_padding(row, items[item_id])
    shown = {item_id: _reordered(items[item_id], row) for item_id, row in rows.items()}
    answered = {item_id: row for item_id, row in rows.items() if not row.error and row.response.strip()}

    reordered_files = {row.file for key, row in rows.items() if shown[key]["options"] != items[key]["options"]}
    for item_id, row in answered.items():
        if not row.options and benchmark.shuffles and not parameters.option_order:
            _refuse_label(
                row,
                shown[item_id],
                f"{benchmark.title} has no fixed option order",
                "Add them as an `options` list; or, if they were in this workspace's order for this seed, type "
                "`-p option_order seed`.",
            )
        if not row.options and row.file in reordered_files:
            _refuse_label(row, shown[item_id], "other rows have reordered options", "Add this row's, or remove it.")
        if name := _other_order(row, shown[item_id]):
            _refuse_label(
                row,
                shown[item_id],
                f"the column `{name}` has the options in another order",
                f"Give them, in the order shown, in one column `options`, and remove `{name}`.",
            )

    # ExAct's own scripts are known to number the options from 1.
    unsure = [(row, shown[key]) for key, row in answered.items() if row.format != exact_results.NAME]
    numbered = [(row, item) for row, item in unsure if item["labels"][0].isdigit()]
    lettered = [(row, item) for row, item in unsure if not item["labels"][0].isdigit()]
    stated = None if parameters.reply_is in UNITS else parameters.reply_is
    reading = stated or _reading_of_numbers(lettered, isinstance(benchmark, DeclaredBenchmark))
    if reading in ("index0", "index1"):
        return {item_id: _relabelled(item, _numbers(item, int(reading[-1]))) for item_id, item in shown.items()}
    if reading == "letter" or _picks_letters(numbered[:_SAMPLE]):
        return {item_id: _relabelled(item, _letters(item)) for item_id, item in shown.items()}
    _check_first_number(numbered)
    return shown


def gold_differs(row: Row, item: Item) -> bool:
    """Whether a row states another right answer than that of its item, as shown."""
    if not (row.options and item["options"] and row.gold):
        return False
    labels = row.labels or item["labels"]
    stated = [place for place, pair in enumerate(zip(labels, row.options, strict=True)) if row.gold in pair]
    return bool(stated) and not {item["labels"].index(label) for label in right_labels(item["gold"])} & set(stated)


def _letters(item: Item) -> list[str]:
    return item["labels"] if item["labels"][0].isalpha() else list(ascii_uppercase[: len(item["labels"])])


def _numbers(item: Item, first: int) -> list[str]:
    return [str(first + place) for place in range(len(item["labels"]))]


def _reading_of_numbers(replies: list[tuple[Row, Item]], may_prove: bool) -> str | None:
    """How a column of numbers is meant, where the options have letters. None if the replies are no such column."""
    numbers = [(row, item) for row, item in replies if re.fullmatch(r"-?\d+", row.response.strip())]
    if len(numbers) < max(_MOSTLY * len(replies), 1 if may_prove else _FEWEST_NUMBERS):
        return None
    if may_prove and (reading := _proven([pair for pair in numbers if not pair[0].response.strip().startswith("-")])):
        return reading
    row = numbers[0][0]
    raise InputError(
        f"{row.where}: the options have letters, but nearly every reply is a number, such as {row.response.strip()}. "
        "That may be a place counted from 0 or from 1, or an option's text. Say which: type `-p reply_is index0`, "
        "`-p reply_is index1` or `-p reply_is text`."
    )


def _proven(replies: list[tuple[Row, Item]]) -> str | None:
    """The one reading that fits every number: counted from 0 or from 1, or as texts. None unless it is beyond doubt."""
    texts = [row.response.strip() for row, _ in replies]
    readings = cells.every_reading(texts, [item for _, item in replies])
    fits = {name: 1 - places.count(None) / max(len(texts), 1) for name, places in readings.items()}
    complete = [name for name, share in fits.items() if share == 1]
    if len(complete) != 1:
        return None
    [reading] = complete
    # Where the options are numbers too, one stray reply must not decide between texts and places.
    rival = max(fits["index0"], fits["index1"]) if reading == "text" else fits["text"]
    if rival > (0.9 if reading == "text" else 0.5):
        return None
    # A 0 may stand for no answer, among replies that count from 1 and happen never to pick the last option. But then
    # they would hardly be right as often as by the other count.
    golds = (item["labels"].index(right_labels(item["gold"])[0]) for _, item in replies)
    pairs = list(zip(readings[reading], golds, strict=True))
    right, shifted = (sum(place == gold + shift for place, gold in pairs) for shift in (0, 1))
    return None if reading == "index0" and shifted > 2 * right else reading


def _comparable(texts: list[str], labels: list[str]) -> list[str]:
    if all(text.startswith(f"{label}. ") for label, text in zip(labels, texts, strict=False)):
        texts = [text.partition(" ")[2] for text in texts]
    return [" ".join(composed(text).split()) for text in texts]


def _align_padding(row: Row, item: Item) -> None:
    """A tool may or may not have shown the options that only fill a list up. That moves no other option."""
    shown, size = options.unpadded(row.options), len(item["options"])
    if shown and len(row.options) != size and len(shown) == len(options.unpadded(item["options"])):
        row.options = shown + item["options"][len(shown) :]
        row.labels = _numbers(item, int(row.labels[0])) if row.labels and row.labels[0].isdigit() else []


def _reordered(item: Item, row: Row) -> Item:
    if not row.options:
        return item
    labels = row.labels or item["labels"]
    shown, in_data = _comparable(row.options, labels), _comparable(item["options"], item["labels"])
    if sorted(shown) != sorted(in_data):
        raise InputError(
            f"{row.where}: the options of {row.id} are not those in the data. Give `-p data` the release that the "
            "predictions were made on."
        )
    return _relabelled(item, labels, None if shown == in_data else [in_data.index(text) for text in shown])


def _relabelled(item: Item, labels: list[str], order: list[int] | None = None) -> Item:
    """`item` under new labels. `order` gives, for each of them, the option's old place."""
    texts = item["options"] if order is None else [item["options"][place] for place in order]

    def moved(label: str) -> str:
        place = item["labels"].index(label)
        return labels[place if order is None else texts.index(item["options"][place])]

    pointers = {name: moved(str(label)) for name, label in item.items() if _holds_label(name, label, item)}
    several = {"gold": sorted(map(moved, item["gold"]))} if isinstance(item.get("gold"), list) else {}
    return extended(item, labels=labels, options=texts, **pointers, **several)


def _holds_label(name: str, value: object, item: Item) -> bool:
    """`gold` does, and so does a column such as `default_option`, whose name ends in `_option`."""
    return (name == "gold" or name.endswith("_option")) and value in item["labels"]


def _refuse_label(row: Row, item: Item, cause: str, way_out: str) -> None:
    """Stop if the reply is a label. One that states an option's text means the same in any order."""
    if any(parse_choice(row.response, labels) for labels in (item["labels"], _letters(item), ["0"])):
        raise InputError(
            f"{row.where}: {cause}, so the reply {row.response[:40]!r} means nothing without the options that were "
            f"shown. {way_out}"
        )


def _other_order(row: Row, item: Item) -> str | None:
    """A table's column, under a name that we do not know, that lists the options otherwise than `item` does."""
    if row.format != plain.NAME or "shuffled_options" in row.fields:
        return None
    known, labels = (*REPLY_COLUMNS, *OPTION_COLUMNS), item["labels"]
    cells = [(name, cell) for name, cell in row.fields.items() if name not in known and cell != row.response]
    in_cells = [(name, found) for name, cell in cells if (found := options.of_cell(cell))]
    in_columns = [] if row.options else list(options.lists_in(row.fields))
    if not in_cells and not in_columns:
        return None
    in_data = _comparable(item["options"], labels)
    places = [[str(first + n) for n in range(len(in_data))] for first in (0, 1)]
    for name, (own_labels, texts) in in_cells:
        listed = _comparable(texts, own_labels or labels)
        if any(_is_reordering(listed, usual) for usual in ([in_data] if row.options else [in_data, *places])):
            return name
    return next((name for name, texts in in_columns if _is_reordering(_comparable(texts, labels), in_data)), None)


def _is_reordering(listed: list[str], usual: list[str]) -> bool:
    return listed != usual and sorted(listed) == sorted(usual)


def _picks_letters(replies: list[tuple[Row, Item]]) -> bool:
    """A letter can only be an option's place, so where most replies are letters, the options were lettered."""
    letters = sum(parse_choice(row.response, _letters(item)) is not None for row, item in replies)
    numbers = sum(parse_choice(row.response, item["labels"]) is not None for row, item in replies)
    return letters > max(numbers, len(replies) / 2)


def _check_first_number(replies: list[tuple[Row, Item]]) -> None:
    """Replies that are counted from the wrong number often name a place past one end, and hardly ever the other end."""
    outside, far_end = [], 0
    for row, item in replies:
        size, from_one = len(item["labels"]), item["labels"][0] == "1"
        stray, end = ("0", str(size)) if from_one else (str(size), "0")
        if stray in row.response or end in row.response:
            picked = parse_choice(row.response, [str(number) for number in range(size + 1)])
            outside += [(row, from_one)] if picked == stray else []
            far_end += picked == end
    if len(outside) > 4 * far_end:
        row, from_one = outside[0]
        theirs, ours, fix = (0, 1, "Add 1 to") if from_one else (1, 0, "Take 1 from")
        raise InputError(
            f"{row.where}: the replies seem to be counted from {theirs}, and the options are numbered from {ours}: "
            f"{len(outside):,} are like {row.response[:40]!r}, which is no option. {fix} each reply; or, where such "
            "a reply stands for no answer, leave it empty."
        )


def percent_of(data: Dataset, rows: Mapping[str, Row], reply_is: str | None) -> dict[str, float]:
    """For each reply whose times are hundredths, by id, its clip's length in seconds."""
    tasks = [task for task in data.benchmark.max_tokens if isinstance(data.benchmark.kind_of(task), Intervals)]
    items = items_of(data.items[data.items["task"].isin(tasks) & data.items["item_id"].isin(list(rows))])
    lengths = {item["item_id"]: length for item in items if (length := _length(item))}
    if reply_is in UNITS and not items:
        raise InputError(
            f"reply_is {reply_is} is for intervals, and no question asks for any. Leave out `-p reply_is`."
        )
    if reply_is == "percent":
        if unknown := [item["item_id"] for item in items if item["item_id"] not in lengths]:
            raise InputError(
                f"Hundredths need each clip's length, and that of {len(unknown):,} is unknown, such as {unknown[0]}. "
                "Give `-p video_root` the clips, or give the questions a column duration, in seconds."
            )
        return lengths
    if reply_is != "seconds":
        _check_seconds(rows, lengths)
    return {}


def _length(item: Item) -> float | None:
    """By the clip's file, or else by the table."""
    if "duration" in item:
        return item["duration"]
    end = item.get("end") or positive_number(item.get(f"{PREFIX}duration")) or math.nan
    return length if (length := end - item.get("start", 0)) > 0 else None


def _check_seconds(rows: Mapping[str, Row], lengths: Mapping[str, float]) -> None:
    ends = [
        (item_id, max(span))
        for item_id in lengths
        for row in (rows[item_id], *rows[item_id].repeats)
        for span in parse_intervals(row.response) or ()
    ]
    late = [(item_id, end) for item_id, end in ends if end > lengths[item_id] + _ROUNDING]
    if 2 * len(late) > len(ends):
        item_id, end = late[0]
        raise InputError(
            f"{rows[item_id].where}: a span ends at {end:g} in a clip of {lengths[item_id]:g} s, and {len(late):,} of "
            f"{len(ends):,} spans end after their clip. If the times are hundredths of the clip, type "
            "`-p reply_is percent`; to score them as they are, `-p reply_is seconds`."
        )
