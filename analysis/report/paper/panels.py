"""An empty figure at the venue's size."""

from matplotlib.axes import Axes

from analysis.report.figures import PaperFigure

_ACROSS = 3


def panels(count: int) -> tuple[PaperFigure, list[Axes]]:
    """A figure with `count` panels: one fills a column, and more fill the page's width in rows of three."""
    down, across = -(-count // _ACROSS), min(count, _ACROSS)
    figure = PaperFigure(1.8 * down, wide=count > 1)
    grid = figure.panels.add_gridspec(down, across)
    return figure, [figure.panels.add_subplot(grid[place]) for place in range(count)]
