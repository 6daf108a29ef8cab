"""FitAQA's temporal grounding."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from analysis.benchmarks.fitaqa import GROUNDING
from analysis.report.figures import finished, new_panels
from analysis.report.theme import COLOURS, fine_print, themed
from analysis.report.words import count, label
from analysis.results.scored import Scored

_IRREGULAR = ("reversed", "overlapping", "out_of_range")
_TIMELINES = 12


def _items(scored: Scored) -> pd.DataFrame:
    return scored.items[(scored.items["task"] == GROUNDING) & scored.items["score"].notna()]


def findings(scored: Scored) -> list[str]:
    """The irregular intervals, and what the absence of videos leaves unknown."""
    if (items := _items(scored)).empty:
        return []
    counts = ", ".join(f"{int(items[name].sum()):,} {name.replace('_', ' ')}" for name in _IRREGULAR)
    sentences = [
        f"Predicted intervals: {counts}. Each is scored as the span between its two times, never merged or cropped."
    ]
    if untimed := int(items["duration"].isna().sum()):
        sentences.append(
            f"The videos of {count(untimed, 'grounding question')} are not at hand, so their lengths are "
            "unknown: "
            "there is no whole-clip baseline, and intervals past their end are not counted as out of range."
        )
    return sentences


@themed
def timelines(scored: Scored) -> Figure | None:
    """Questions spread evenly from the best scored to the worst."""
    if (items := _items(scored)).empty:
        return None
    ranked = items.sort_values("score", ascending=False, kind="stable")
    shown = ranked.iloc[np.unique(np.linspace(0, len(ranked) - 1, _TIMELINES).round().astype(int))]
    panels = new_panels(0.5 + 0.25 * len(shown), wide=True)
    ax = panels.subplots()
    ends = shown["duration"].fillna(shown["gold"].map(lambda gold: max(end for _, end in gold)))
    for place, item in enumerate(shown.to_dict("records")):
        ax.barh(place, item["duration"], 0.8, color="#eeeeee", linewidth=0)
        predicted = item["answer"] if isinstance(item["answer"], list) else []
        for spans, top, colour in ((item["gold"], -0.36, COLOURS[0]), (predicted[:200], 0.02, COLOURS[1])):
            ax.broken_barh(
                [(a, b - a) for a, b in spans], (place + top, 0.34), color=colour, edgecolor="white", linewidth=0.4
            )
        words = f"IoU {item['score']:.2f}" if item["status"] == "answered" else item["status"]
        ax.annotate(words, (1.01, place), xycoords=ax.get_yaxis_transform(), va="center", size=fine_print())
    ax.set_yticks(range(len(shown)), [label(name, 30) for name in shown["item_id"]])
    ax.set(xlim=(0, ends.max() * 1.05), ylim=(len(shown) - 0.45, -0.55), xlabel="Time (s)")
    ax.tick_params(axis="y", length=0)
    parts = {"Gold": COLOURS[0], "Predicted": COLOURS[1]} | (
        {"Clip": "#eeeeee"} if shown["duration"].notna().any() else {}
    )
    return finished(
        panels,
        [Patch(color=colour, label=name) for name, colour in parts.items()],
        note=f"{len(shown)} of {len(items):,} questions, evenly spread from the best scored to the worst.",
    )
