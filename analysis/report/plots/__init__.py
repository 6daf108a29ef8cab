"""General plots. Each takes a table and looks at nothing but its columns.

A plot returns a new figure, or with `ax=` draws there and returns that. With nothing to draw it returns None.
"""

from analysis.report.plots.bars import counts, histogram, stacked
from analysis.report.plots.grids import heatmap, matrix
from analysis.report.plots.points import intervals

__all__ = ["counts", "heatmap", "histogram", "intervals", "matrix", "stacked"]
