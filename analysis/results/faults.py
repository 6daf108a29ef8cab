"""What an audit finds wrong with single questions: repeats, answers given away, and times past a clip's end."""

import re
from contextlib import closing

import pandas as pd

from analysis.benchmarks.base import PREFIX
from analysis.benchmarks.dataset import Dataset
from analysis.core.files import Cache
from analysis.core.records import Item, items_of, right_labels
from analysis.core.row import positive_number
from analysis.kinds.choice import right_answers
from analysis.video import locate

RECURS = "with another question's text and options"  # A template that recurs on other clips is no mistake.
_ROUNDING = 0.1  # Seconds.


def faults(data: Dataset) -> pd.DataFrame:
    """A column of booleans for each fault, and a row for each of `data`'s items. NA stands where it cannot be told."""
    items = data.items
    options = items["options"].map(lambda texts: sorted(map(_plain, texts)))
    checksums = _checksums(data)
    asked = items.reindex(columns=["start", "end"]).assign(
        clip=checksums.fillna(items["video"]).fillna(items["item_id"]),
        text=items["task"] + items["question"].map(_plain) + options.map(str),
    )
    same = asked.groupby(list(asked), dropna=False).ngroup()
    answers = right_answers(items).set_axis(items.index).map(_plain, na_action="ignore")
    is_contradicted = answers.groupby(same).transform("nunique") > 1
    names = items["video"].groupby(checksums.fillna("")).transform("nunique")
    found = {
        "with two identical options": options.map(lambda texts: len(set(texts)) < len(texts)),
        RECURS: asked["text"].duplicated(keep=False),
        "asked twice on one clip": same.duplicated(keep=False) & ~is_contradicted,
        "asked twice on one clip, with different right answers": is_contradicted,
        "whose clip has the same bytes as one of another name": names.gt(1).astype("boolean").where(checksums.notna()),
        "with the right answer in the question": pd.Series(map(_gives_itself_away, items_of(items)), items.index),
        "with a time past the clip's end": _runs_over(data),
    }
    return pd.DataFrame(found).astype("boolean")


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")


def _checksums(data: Dataset) -> pd.Series:
    """Of each item's clip: by its file, or else as the release states it."""
    with closing(Cache(data.runs_dir)) as cache:
        by_video = {video: locate.checksum(path, cache) for video, path in data.videos()["path"].dropna().items()}
    stated = data.items.reindex(columns=["sha256"])["sha256"].astype("str").str.lower()
    return data.items["video"].map(by_video).astype("str").fillna(stated)


def _gives_itself_away(item: Item) -> bool:
    """Whether the question holds the right answer's words. "Left or right?" does not, as it holds both."""

    def is_in_question(text: str) -> bool:
        return len(text) > 1 and bool(re.search(rf"(?<!\w){re.escape(_plain(text))}(?!\w)", _plain(item["question"])))

    if not item["options"]:  # The references of free text.
        gold = item.get("gold")
        return isinstance(gold, list) and any(isinstance(text, str) and is_in_question(text) for text in gold)
    held = {label for label, text in zip(item["labels"], item["options"], strict=True) if is_in_question(text)}
    return bool(held) and held <= set(right_labels(item.get("gold")))


def _runs_over(data: Dataset) -> pd.Series:
    """The end of the part that a question shows, or of a right span, against the whole clip's length."""
    ends, stated = [], []
    for item in items_of(data.items):
        spans = data.benchmark.kind_of(item["task"]).spans(item.get("gold"))
        times = [item.get("start", 0) + span.end for span in spans] + [item.get("start"), item.get("end")]
        ends.append(max(filter(None, times), default=None))
        is_whole = "start" not in item and "end" not in item  # Otherwise a stated duration may be the part's.
        stated.append(item.get("duration") or positive_number(item.get(f"{PREFIX}duration")) if is_whole else None)
    last, lengths = (pd.Series(values, data.items.index, float) for values in (ends, stated))
    if last.notna().any():
        lengths = data.clip_lengths(last.notna()).reindex(last.index).fillna(lengths)
    return (last > lengths + _ROUNDING).astype("boolean").where(last.isna() | lengths.notna())
