"""The records that pass between layers. They are dicts, since the store keeps them as JSON."""

from typing import Any, TypedDict, cast

import numpy as np
import pandas as pd


class Item(TypedDict, total=False):
    """One question. A benchmark's facets stand beside these keys, under their own names: see `extended`."""

    item_id: str
    task: str
    cluster: str  # The source video.
    question: str
    labels: list[str]  # Empty where there are no options.
    options: list[str]
    option_roles: dict[str, str]  # What an option stands for, such as a reversal, by its text.
    gold: Any  # A label, intervals or actions. A log's failed row may not know it.
    video: str  # Relative to the video root. A log may not know it.
    start: float  # With `end`, the seconds of the video that are shown. Other times count from `start`.
    end: float
    duration: float  # Of what is shown.
    folder_fps: float  # The frames a second, where the video is a folder of frames. Without it, one.
    fps_is_assumed: bool  # The video is such a folder, its times matter, and nothing says what its rate is.
    sha256: str | None
    cut_by_user: bool  # Then another checksum than `sha256` only warns.
    rotation: int  # How far the options are turned, as the item is shown.
    repeat: int  # Which sample of the question is asked for, from 0.
    cut_off: bool  # Of the reply that is being graded.
    percent_of: float | None  # The same.


class Reply(TypedDict, total=False):
    """A line of replies.jsonl, with a `response` or an `error`. docs/store.md explains each key. None is not stored."""

    item_id: str
    rotation: int | None
    repeat: int | None
    response: str
    error: str
    cut_off: bool | None
    in_reasoning: bool | None
    reasoning: str | None
    limit: int | None
    probabilities: dict[str, float] | None
    usage: dict[str, int]
    made_with: str | None
    answered_by: str
    warning: str | None
    # Of the clip that was shown.
    times: list[float]
    frame_places: list[int] | None
    duration: float
    video_bytes: int | None
    video_sha256: str | None
    # Of an import.
    logged_answer: str | None
    logged_correct: bool | None
    percent_of: float  # The reply's times are hundredths of so many seconds.
    repeats: list["Reply"]
    # From the reader, in memory only.
    reading: str
    reader_quote: str


Grade = dict[str, Any]  # What a reply is found to say: `answer` and `score`, and any further columns of `.items`.
Replies = dict[tuple[str, int], Reply]  # By item id, and by rotation or repeat: a run has only one of the two.


def key_of(record: Item | Reply) -> tuple[str, int]:
    """The place in `Replies` of a reply, or of the reply to an item as it is shown."""
    return record["item_id"], record.get("rotation") or record.get("repeat") or 0


def right_labels(gold: Any) -> list[Any]:
    """The labels of the right options: one, or with a user's own kind of answer perhaps several."""
    return gold if isinstance(gold, list) else [gold]


def extended(item: Item, **columns: Any) -> Item:
    """`item` with further columns, such as a benchmark's facets."""
    return cast(Item, {**item, **columns})


def items_of(table: pd.DataFrame) -> list[Item]:
    """The rows of a table of items, without their missing values."""
    columns = {str(name): cells for name, cells in table.items() if cells.notna().any()}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*(c.tolist() for c in columns.values()), strict=True)]
    for name, cells in columns.items():
        for place in np.flatnonzero(cells.isna()).tolist():
            del rows[place][name]
    return cast(list[Item], rows)
