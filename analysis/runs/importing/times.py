"""What an imported reply's times stand for: seconds, or hundredths of the clip."""

import math
from collections.abc import Mapping

from analysis.benchmarks.base import PREFIX
from analysis.benchmarks.dataset import Dataset
from analysis.core.errors import InputError
from analysis.core.records import Item, items_of
from analysis.core.row import Row, positive_number
from analysis.kinds import Intervals
from analysis.parsing import parse_intervals

UNITS = ("percent", "seconds")  # Those values of `reply_is` that are about times.
_ROUNDING = 1  # Seconds by which a model's own idea of the clip's end may be late.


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
