"""An empty figure at the venue's size."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.report.figures import finished, new_panels

_ACROSS = 3


def panels(count: int) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels: one fills a column, and more fill the page's width in rows of three."""
    down, across = -(-count // _ACROSS), min(count, _ACROSS)
    panels = new_panels(1.8 * down, wide=count > 1)
    grid = panels.add_gridspec(down, across)
    return finished(panels), [panels.add_subplot(grid[place]) for place in range(count)]
