"""A qualitative figure for a paper: items with their frames, question and replies."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.benchmarks.mistakes import Span
from analysis.core.errors import InputError
from analysis.core.records import Grade, Item, items_of
from analysis.report.figures import finished, new_panels
from analysis.report.footage import Footage
from analysis.report.theme import COLOURS, INK, fine_print, scale, themed, widths
from analysis.report.words import label
from analysis.results.errors import Errors
from analysis.results.reviewing import by_first_reply
from analysis.results.sampling import in_random_order
from analysis.video.clip import Clip, VideoError

_FRAMES, _FRAME_SIZE = 6, 360
_MOST_MODELS, _DRAWN, _PER_FIGURE = 4, 3, 3
_LINE = 0.125  # Inches.
_CHARACTERS_AN_INCH = 16.5
_RIGHT, _WRONG, _FAINT = "#007a5a", "#b03a00", "#555555"


def drawn(errors: Errors) -> list[str]:
    """Three ids by the seed: of reviewed errors of different categories first, and then of any wrong answers."""
    seed, items = errors.parameters.seed, errors.items
    tagged = errors.tags.drop_duplicates("item_id").set_index("item_id")["category"]
    of_each = tagged.loc[in_random_order(tagged.index, seed)].drop_duplicates().index
    read = set(items.loc[items["wrong"] & (items["status"] == "answered"), "item_id"])
    others = in_random_order(read or set(items.loc[items["wrong"], "item_id"]), seed)
    return list(dict.fromkeys([*of_each, *others]))[:_DRAWN]


@dataclass(frozen=True)
class _Example:
    clip: Clip | None
    lines: list[tuple[str, dict[str, Any]]]  # Each with its style.
    tracks: list[tuple[str, list[Span]]]
    duration: float | None


def figures(errors: Errors, item_ids: Sequence[str], models: Sequence[str] = ()) -> dict[str, Figure]:
    """The items with their frames, question and replies, three to a figure. `models` is by default the first four."""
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
        rows.append((_draw_text, example, _LINE * (len(example.lines) + (0.2 if example.tracks else 1))))
        if example.tracks:
            rows.append((_draw_tracks, example, 1.15 * _LINE * (len(example.tracks) + 2)))
    heights = [height for _, _, height in rows]
    panels = new_panels(sum(heights) + 0.1, wide=True)
    strips = panels.subfigures(len(rows), squeeze=False, height_ratios=heights, hspace=0)[:, 0]
    for panel, (draw, example, _) in zip(strips, rows, strict=True):
        draw(panel.subplots(), example)
    notes = []
    if not all(example.clip for example in shown):
        notes.append("An item without frames has no video at hand.")
    if not models and len(errors.runs) > _MOST_MODELS:
        notes.append(f"{_MOST_MODELS} of the {len(errors.runs)} models are shown.")
    return finished(panels, [], errors.caveat, " ".join(notes))


def _example(errors: Errors, item_id: str, models: Sequence[str], width: int) -> _Example:
    held = errors.items[errors.items["item_id"] == item_id].set_index("model")["wrong"]
    replies: dict[str, Grade] = {}
    for model in models or errors.runs:
        items = errors.runs[model].items
        for row in items_of(by_first_reply(items[items["item_id"] == item_id])):
            replies[model] = cast(Grade, row)
    replies = dict(list(replies.items())[: len(models) or _MOST_MODELS])
    if not replies:
        raise InputError(f"None of these runs has the item {item_id}. Choose ids from errors.items.")
    item, spans = next(iter(replies.values())), errors.benchmark.mistakes.spans

    lines = _wrapped(item_id, width, 1, color=_FAINT) + _wrapped(item["question"], int(0.88 * width), 4, weight="bold")
    for name, text in zip(item["labels"], item["options"], strict=False):
        is_gold = name == item.get("gold")
        lines += _wrapped(f"{name}. {text}{' (gold)' if is_gold else ''}", width, 4, color=_RIGHT if is_gold else INK)
    for model, reply in replies.items():
        tags = errors.tags.loc[(errors.tags["model"] == model) & (errors.tags["item_id"] == item_id), "category"]
        mark, colour = ("✗", _WRONG) if held.get(model, True) else ("✓", _RIGHT)
        about = ", ".join([_verdict(reply, item), *tags.unique()])
        said = label(reply.get("response") or reply.get("error") or "", int(1.4 * width))
        lines += _wrapped(f"{mark} {label(model)} ({about}): “{said}”", width, 3, color=colour)

    owners = [("Gold", spans(item.get("gold"))), *((model, spans(one.get("answer"))) for model, one in replies.items())]
    lanes = sorted({span.lane for _, held_spans in owners for span in held_spans})
    tracks = [
        (", ".join(filter(None, [label(owner, 24), lane])), [span for span in held_spans if span.lane == lane])
        for lane in lanes
        for owner, held_spans in owners
    ]
    return _Example(_clip(errors, replies), lines, tracks, item.get("duration"))


def _verdict(reply: Grade, on_show: Grade) -> str:
    if "answer" not in reply:
        return "no answer"
    if not reply["labels"]:
        return f"score {reply['score']:.2f}"
    if reply["options"] == on_show["options"]:
        return f"picks {reply['answer']}"
    text = dict(zip(reply["labels"], reply["options"], strict=False)).get(reply["answer"], reply["answer"])
    return f"saw another order, and picks “{label(text)}”"


def _wrapped(text: str, width: int, most: int, **style: Any) -> list[tuple[str, dict[str, Any]]]:
    return [(line, style) for line in textwrap.wrap(label(text, 2000), width, max_lines=most, placeholder=" …")]


def _clip(errors: Errors, replies: dict[str, Grade]) -> Clip | None:
    """A few of the frames that the first model with the video at hand saw."""
    for model, reply in replies.items():
        scored = errors.runs[model]
        try:
            clip, _ = Footage.of(scored.data, cast(Item, reply)).seen(scored.run, _FRAME_SIZE, reply.get("times"))
        except VideoError:
            continue
        places = np.unique(np.linspace(0, len(clip.frames) - 1, _FRAMES).round().astype(int))
        return Clip([clip.frames[place] for place in places], [clip.times[place] for place in places], clip.duration)
    return None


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
    room = len(example.lines) + (0.2 if example.tracks else 1)
    for place, (line, style) in enumerate(example.lines):
        panel.text(0.007, 1 - (place + 0.5) / room, line, va="center", size=7 * scale(), **style)
    ax.set_axis_off()


def _draw_tracks(ax: Axes, example: _Example) -> None:
    last = max([span.end for _, spans in example.tracks for span in spans], default=1)
    length = example.clip.duration if example.clip else example.duration or last
    for place, (name, spans) in enumerate(example.tracks):
        colour = COLOURS[2] if name.partition(",")[0] == "Gold" else COLOURS[4]
        bars = [(span.start, span.end - span.start) for span in spans]
        ax.broken_barh(bars, (place - 0.42, 0.84), facecolor=colour, edgecolor="white", linewidth=0.5)
        ordered = sorted(spans)
        for span, limit in zip(ordered, [*(later.start for later in ordered[1:]), length], strict=False):
            start = max(span.start, 0)
            room = int(125 * (min(span.end, limit, length) - start) / length / scale())  # Characters.
            if span.text and room >= 5:
                text = textwrap.shorten(label(span.text, 200), room, placeholder="…")
                ax.text(start, place, f" {text}", va="center", size=5 * scale(), clip_on=True, in_layout=False)
    ax.set_yticks(range(len(example.tracks)), [name for name, _ in example.tracks])
    ax.set(xlim=(0, length), ylim=(len(example.tracks) - 0.4, -0.6))
    ax.xaxis.set_major_formatter("{x:g} s")
    ax.tick_params(labelsize=fine_print(), left=False)
    ax.spines["left"].set_visible(False)
