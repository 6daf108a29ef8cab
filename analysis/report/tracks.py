"""An item's timeline in a figure: a track for the right answer and one for each model's."""

import math
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from analysis.kinds.base import Span
from analysis.kinds.intervals import PAST_THE_END
from analysis.report.figures import finished, new_panels
from analysis.report.item_record import ItemRecord, item_records
from analysis.report.theme import COLOURS, fine_print, scale, themed
from analysis.report.words import label
from analysis.results.review import by_first_reply
from analysis.results.scored import Scored

GOLD, PREDICTED = COLOURS[2], "#c8c8c8"
_MOST_SPANS = 400  # Of a track. A model that loops may give thousands.
_CHARACTERS_AN_INCH = 20  # Of the text in a span.

GoldColour = Callable[[str, Span], str]  # From an item's id and one of its right spans.


def draw(ax: Axes, record: ItemRecord, length: float | None = None, gold_colour: GoldColour | None = None) -> None:
    """An item's tracks, over `length` seconds: by default the clip's, or else up to the last span's end."""
    tracks = record.tracks
    length = length or record.duration or max((span.end for track in tracks for span in track.spans), default=0) or 1
    characters = _CHARACTERS_AN_INCH * ax.bbox.width / ax.figure.dpi / scale()
    for place, track in enumerate(tracks):
        spans = sorted(track.spans[:_MOST_SPANS])
        colours = [GOLD if track.is_gold else PREDICTED] * len(spans)
        if track.is_gold and gold_colour:
            colours = [gold_colour(record.id, span) for span in spans]
        bars = [(span.start, span.end - span.start) for span in spans]
        ax.broken_barh(bars, (place - 0.42, 0.84), facecolors=colours, edgecolor="white", linewidth=0.5)
        if (last := max((span.end for span in spans), default=0)) > length + PAST_THE_END:
            beyond: dict[str, Any] = {"ha": "right", "va": "center", "size": fine_print(), "in_layout": False}
            ax.text(length, place, f"→ {last:g} s", bbox={"facecolor": "white", "linewidth": 0, "pad": 0.5}, **beyond)
        # A later span covers an earlier one, so a text gets only the part that stays in view.
        for span, colour, limit in zip(spans, colours, [*(later.start for later in spans[1:]), length], strict=False):
            start = max(span.start, 0)
            room = int(characters * (min(span.end, limit, length) - start) / length)
            if span.text and room >= 5:
                text = textwrap.shorten(label(span.text, 200), room, placeholder="…")
                ink = "white" if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) < 0.5 else "black"
                ax.text(start, place, f" {text}", va="center", size=5 * scale(), color=ink, in_layout=False)
    ax.set_yticks(range(len(tracks)), [label(track.name, 30) for track in tracks])
    ax.set(xlim=(0, length), ylim=(len(tracks) - 0.4, -0.6))
    ax.xaxis.set_major_formatter("{x:g} s")
    ax.tick_params(labelsize=fine_print(), left=False)
    ax.spines["left"].set_visible(False)


@themed
def best_to_worst(
    scored: Scored,
    items: pd.DataFrame,
    most: int,
    across: int = 1,
    gold_colour: GoldColour | None = None,
    legend: Mapping[str, str] | None = None,
) -> Figure | None:
    """The timelines of up to `most` of a run's `items`, spread evenly from the best scored to the worst.

    `legend` has a colour for each meaning of `gold_colour`.
    """
    ranked = by_first_reply(items).dropna(subset="score").sort_values("score", ascending=False, kind="stable")
    if ranked.empty:
        return None
    shown = ranked.iloc[np.unique(np.linspace(0, len(ranked) - 1, most).round().astype(int))]
    records = list(item_records(scored.benchmark, [("Predicted", shown)]).values())
    down = math.ceil(len(records) / across)
    panels = new_panels(down * (0.42 + 0.16 * max(2, *(len(record.tracks) for record in records))), wide=True)
    grid = panels.add_gridspec(down, across)
    for place, (record, score, status) in enumerate(zip(records, shown["score"], shown["status"], strict=True)):
        ax = panels.add_subplot(grid[place])
        draw(ax, record, gold_colour=gold_colour)
        unread = "" if status == "answered" else f" ({status})"
        ax.set_title(f"{label(record.id, 72 // across)}: score {score:.2f}{unread}", loc="left", size="small", pad=2)
    keys = [Patch(color=colour, label=name) for name, colour in (legend or {}).items()]
    note = f"{len(shown)} of {len(ranked):,} items, evenly spread from the best scored to the worst."
    return finished(panels, keys, scored.caveat, note)
