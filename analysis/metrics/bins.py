"""Lengths in seconds as an ordered facet."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def second_bins(seconds: pd.Series, edges: Sequence[float]) -> pd.Series:
    """Bins that hold their lower bound. Rounding first keeps 1.14 - 0.64 in the bin that starts at 0.5."""
    between = [f"{low:g}–{high:g} s" for low, high in zip(edges, edges[1:], strict=False)]
    labels = [f"under {edges[0]:g} s", *between, f"{edges[-1]:g} s or more"]
    return pd.cut(seconds.astype(float).round(6), [-np.inf, *edges, np.inf], right=False, labels=labels)
