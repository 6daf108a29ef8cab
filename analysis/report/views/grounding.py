"""FitAQA's temporal grounding."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.benchmarks.fitaqa import GROUNDING
from analysis.report import tracks
from analysis.report.words import count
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


def timelines(scored: Scored) -> Figure | None:
    """Questions spread evenly from the best scored to the worst."""
    return tracks.best_to_worst(scored, _items(scored), _TIMELINES, across=2)
