"""The errors notebook's figure of examples: items with their frames, question and replies."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.benchmarks.spelling import known_spelling
from analysis.core.errors import InputError
from analysis.core.records import Item, items_of
from analysis.report import tracks
from analysis.report.figures import finished, new_panels
from analysis.report.footage import Footage
from analysis.report.item_record import ItemRecord, item_records
from analysis.report.theme import INK, fine_print, scale, themed, widths
from analysis.report.words import label
from analysis.results.errors import Errors
from analysis.results.review import by_first_reply, in_random_order
from analysis.results.scored import Scored
from analysis.video.clip import Clip, VideoError

_FRAMES, _FRAME_SIZE = 6, 360
_MOST_MODELS, _DRAWN, _PER_FIGURE = 4, 3, 3
_LINE = 0.125  # Inches.
_CHARACTERS_AN_INCH = 16.5
_RIGHT, _WRONG, _FAINT = "#007a5a", "#b03a00", "#555555"


def example_ids(errors: Errors) -> list[str]:
    """Three ids by the seed: of reviewed errors of different categories first, and then of any wrong answers."""
    seed, items = errors.parameters.seed, errors.items
    tagged = _own_tags(errors).drop_duplicates("item_id").set_index("item_id")["category"]
    of_each = tagged.loc[in_random_order(tagged.index, seed)].drop_duplicates().index
    read = set(items.loc[items["wrong"] & (items["status"] == "answered"), "item_id"])
    others = in_random_order(read or set(items.loc[items["wrong"], "item_id"]), seed)
    return list(dict.fromkeys([*of_each, *others]))[:_DRAWN]


def _own_tags(errors: Errors) -> pd.DataFrame:
    """The reviewer's, and unsigned ones. A second reviewer must not see the first's."""
    by = known_spelling(errors.reviewer, errors.tags["by"].unique())
    return errors.tags[errors.tags["by"].isin([by, ""])]


@dataclass(frozen=True)
class _Example:
    record: ItemRecord
    clip: Clip | None
    lines: list[tuple[str, dict[str, Any]]]  # Each with its style.


def examples(errors: Errors, item_ids: Sequence[str], models: Sequence[str] = ()) -> dict[str, Figure]:
    """The items with their frames, question and replies, three to a figure, for `models` or four that erred."""
    excluded = {name for scored in errors.runs.values() for name in scored.reviewed.excluded}
    item_ids = [name for name in item_ids if name not in excluded - set(errors.items["item_id"])]
    starts = range(0, len(item_ids), _PER_FIGURE)
    parts = [_figure(errors, item_ids[start : start + _PER_FIGURE], models) for start in starts]
    return {str(number) if number > 1 else "": figure for number, figure in enumerate(parts, 1)}


@themed
def _figure(errors: Errors, item_ids: Sequence[str], models: Sequence[str]) -> Figure:
    width = widths()[1]
    shown = [_example(errors, item_id, models, int(width * _CHARACTERS_AN_INCH / scale())) for item_id in item_ids]
    rows: list[tuple[Any, _Example, float]] = []
    for example in shown:
        if example.clip:
            rows.append((_draw_frames, example, _frame_height(example.clip, width) / scale() + 1.2 * _LINE))
        rows.append((_draw_text, example, _LINE * (len(example.lines) + (0.2 if example.record.tracks else 1))))
        if example.record.tracks:
            rows.append((_draw_tracks, example, 1.15 * _LINE * (len(example.record.tracks) + 2)))
    heights = [height for _, _, height in rows]
    panels = new_panels(sum(heights) + 0.1, wide=True)
    strips = panels.subfigures(len(rows), squeeze=False, height_ratios=heights, hspace=0)[:, 0]
    for panel, (draw, example, _) in zip(strips, rows, strict=True):
        draw(panel.subplots(), example)
    notes = []
    if not all(example.clip for example in shown):
        notes.append("An item without frames has no video at hand.")
    if not models and len(errors.runs) > _MOST_MODELS:
        notes.append(f"{_MOST_MODELS} of the {len(errors.runs)} models are shown, those that erred first.")
    return finished(panels, [], errors.caveat, " ".join(notes))


def _example(errors: Errors, item_id: str, models: Sequence[str], width: int) -> _Example:
    holders = [model for model in models or errors.runs if (errors.runs[model].items["item_id"] == item_id).any()]
    if not holders:
        raise InputError(f"None of these runs has the item {item_id}. Choose ids from errors.items.")
    tags = _own_tags(errors).loc[lambda rows: rows["item_id"] == item_id]
    erred = set(errors.items.loc[(errors.items["item_id"] == item_id) & errors.items["wrong"], "model"])
    first = sorted(holders, key=lambda model: (model not in set(tags["model"]), model not in erred))
    runs = {model: errors.runs[model] for model in holders if models or model in first[:_MOST_MODELS]}
    rows = {model: by_first_reply(run.items[run.items["item_id"] == item_id]) for model, run in runs.items()}
    record = item_records(errors.benchmark, rows.items())[item_id]

    lines = _wrapped(item_id, width, 1, color=_FAINT) + _wrapped(record.question, int(0.88 * width), 4, weight="bold")
    for option in record.options:
        text = f"{option.label}. {option.text}{' (gold)' if option.is_gold else ''}"
        lines += _wrapped(text, width, 4, color=_RIGHT if option.is_gold else INK)
    if not record.options and not record.gold.spans:
        lines += _wrapped(f"{record.gold.text} (gold)", width, 4, color=_RIGHT)
    for reply in record.replies:
        categories = tags.loc[tags["model"] == reply.model, "category"]
        mark, colour = ("✓", _RIGHT) if reply.verdict == "right" else ("✗", _WRONG)
        about = ", ".join([reply.outcome, label(reply.reading, 60), *categories.unique()])
        said = label(reply.text, int(1.4 * width))
        lines += _wrapped(
            " ".join([f"{mark} {label(reply.model)} ({about}): “{said}”", *reply.remarks]), width, 4, color=colour
        )
    seen = (_clip(runs[model], items_of(row)[0]) for model, row in rows.items())
    return _Example(record, next(filter(None, seen), None), lines)


def _wrapped(text: str, width: int, most: int, **style: Any) -> list[tuple[str, dict[str, Any]]]:
    return [(line, style) for line in textwrap.wrap(label(text, 2000), width, max_lines=most, placeholder=" …")]


def _clip(scored: Scored, item: Item) -> Clip | None:
    """A few of the frames that a model saw, if the video is at hand."""
    try:
        clip, _ = Footage.of(scored.data, item).seen(scored.run, _FRAME_SIZE, item.get("times"))
    except VideoError:
        return None
    places = np.unique(np.linspace(0, len(clip.frames) - 1, _FRAMES).round().astype(int))
    return Clip([clip.frames[place] for place in places], [clip.times[place] for place in places], clip.duration)


def _frame_height(clip: Clip, width: float) -> float:
    return min(1.2, width / _FRAMES * clip.frames[0].height / clip.frames[0].width)


def _draw_frames(ax: Axes, example: _Example) -> None:
    assert example.clip is not None
    frames = example.clip.frames
    for place, frame in enumerate(frames):
        ax.imshow(frame, extent=(place, place + 0.98, 0, 0.98 * frame.height / frame.width), interpolation="none")
    ax.set(xlim=(0, _FRAMES), anchor="W", yticks=[])
    ax.set_xticks(np.arange(len(frames)) + 0.49, [f"{time:.1f} s" for time in example.clip.times], size=fine_print())
    ax.tick_params(length=0, pad=1.5)
    ax.spines[:].set_visible(False)


def _draw_text(ax: Axes, example: _Example) -> None:
    panel = ax.get_figure(root=False)
    assert panel is not None
    room = len(example.lines) + (0.2 if example.record.tracks else 1)
    for place, (line, style) in enumerate(example.lines):
        panel.text(0.007, 1 - (place + 0.5) / room, line, va="center", size=7 * scale(), **style)
    ax.set_axis_off()


def _draw_tracks(ax: Axes, example: _Example) -> None:
    tracks.draw(ax, example.record, example.clip.duration if example.clip else None)
