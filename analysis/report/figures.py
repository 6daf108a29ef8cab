"""A figure for a paper: its key, its note, and the caveat above it."""

import io
import textwrap
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter
from matplotlib.transforms import Bbox, offset_copy

from analysis.core.caveats import joined
from analysis.report.theme import drawable, fine_print, scale, themed, widths

SCREEN_DPI = 125
PRINT_DPI = 200
CAVEAT_STYLE: dict[str, Any] = {"color": "#b03a00", "gid": "caveat", "parse_math": False}
CHARACTERS_AN_INCH = 19.5  # Of a note or a caveat.
_KEY_CHARACTERS = 24  # On one line of the legend of a user's panel, so that it has room for two columns.


class PaperFigure(Figure):
    """A figure that keeps its look when it is saved, and shows itself in a notebook. pyplot never holds on to it."""

    def __init__(self, height: float, wide: bool = False, width: float | None = None) -> None:
        """`height` is in inches at the theme's type size. The width is a column's, or if `wide` the page's."""
        narrow, page = widths()
        width = min(max(width, narrow), page) if width else page if wide else narrow
        super().__init__((width, height * scale()), dpi=PRINT_DPI, layout="constrained")
        FigureCanvasAgg(self)
        self.set_layout_engine("constrained", w_pad=0.09)  # A long name is a little wider in a PDF than as measured.
        self._caveat = self._note = ""

    @property
    def panels(self) -> Any:
        """Where the axes go. A legend outside them is then laid out apart from the caveat and the note."""
        return self.subfigs[0] if self.subfigs else self.subfigures()

    @themed
    def stamp(self, caveat: str) -> "PaperFigure":
        """Say above the figure what must not be lost when it is copied."""
        if (whole := joined([self._caveat, caveat])) != self._caveat:
            self._make_room(self._lines(whole), self._lines(self._caveat))
            self._caveat = whole
            self.suptitle("\n".join(self._lines(whole)), fontsize=6.5, **CAVEAT_STYLE)
        return self

    def note(self, text: str) -> None:
        """Say below the figure what it cannot be read without."""
        if text:
            self._make_room(self._lines(text), [])
            self._note = text
            self._note_artist = self.supxlabel("\n".join(self._lines(text)), fontsize=6.5, color="#555555")

    def take_note(self) -> str:
        """The note, for a caption. The picture no longer shows it."""
        if self._note and self._note_artist.get_visible():
            self._note_artist.set(visible=False, in_layout=False)
            self.set_figheight(self.get_figheight() - 0.12 * len(self._lines(self._note)) - 0.05)
        return self._note

    def key(self, handles: list[Any]) -> None:
        """A legend above the panels, in as many rows as it needs."""
        if handles:
            labels = [handle.get_label() for handle in handles]
            columns = _columns_that_fit(_key_lengths(labels), self.get_figwidth())
            rows = -(-len(handles) // columns)
            self.set_figheight(self.get_figheight() + (0.15 * rows + 0.08) * scale())
            self.panels.legend(handles, labels, loc="outside upper center", ncols=columns)

    @themed
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """As matplotlib's, with the fonts embedded."""
        super().savefig(*args, **kwargs)

    def _lines(self, text: str) -> list[str]:
        return textwrap.wrap(text, int(self.get_figwidth() * CHARACTERS_AN_INCH))

    def _make_room(self, lines: list[str], before: list[str]) -> None:
        self.set_figheight(self.get_figheight() + 0.12 * (len(lines) - len(before)) + (0 if before else 0.05))

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(buffer := io.BytesIO(), format="png")
        return buffer.getvalue(), {"width": round(self.get_figwidth() * SCREEN_DPI)}


def _key_lengths(labels: list[str]) -> list[float]:
    return [(0.054 * max(map(len, label.split("\n"))) + 0.33) * scale() for label in labels]


def _columns_that_fit(lengths: list[float], room: float) -> int:
    """The most columns of a legend that fit. matplotlib fills them one after the other."""
    for columns in range(len(lengths), 1, -1):
        if sum(max(column) for column in np.array_split(lengths, columns)) < room:
            return columns
    return 1


def finished(ax: Axes, keys: list[Any], caveat: str, note: str = "") -> Any:
    """What a plot returns, with its key, caveat and note: its figure if it made one, and else the user's `ax`."""
    figure = ax.get_figure(root=True)
    if isinstance(figure, PaperFigure):
        figure.key(keys)
        figure.note(note)
        return figure.stamp(caveat)
    assert figure is not None
    inches = ax.get_position().width * figure.get_figwidth()
    if keys:  # Below the axis's label, where it hides no point.
        below = offset_copy(ax.transAxes, figure, y=-28 * scale(), units="points")
        labels = [textwrap.fill(key.get_label(), _KEY_CHARACTERS, break_long_words=False) for key in keys]
        columns = _columns_that_fit(_key_lengths(labels), 1.2 * inches)  # It may reach under the rows' names.
        where: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
        ax.legend(keys, labels, fontsize="small", ncols=columns, **where)
    if text := joined([caveat, note]):
        lines = textwrap.wrap(text, max(24, int(inches * CHARACTERS_AN_INCH * 6.5 / fine_print())))
        # Above the place of a title, which the user may still add.
        lift = mpl.rcParams["axes.titlepad"] + 1.5 * mpl.rcParams["font.size"]
        place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "center"}
        ax.annotate("\n".join(lines), (0.5, 1), (0, lift), size=fine_print(), **place, **CAVEAT_STYLE)
    return ax


def save(figure: Figure, caveat: str, png: Path, pdf: Path) -> float:
    """Write any figure with nothing cut off, under what it does not yet say of `caveat`. Returns its inches across."""
    _spell_out_missing_glyphs(figure)
    figure.draw_without_rendering()
    box = Bbox.union([figure.bbox_inches, figure.get_tightbbox().padded(0.03)])
    said = caveat_on(figure)
    lines = textwrap.wrap(joined([said, caveat]).removeprefix(said).strip(), int(box.width * CHARACTERS_AN_INCH))
    place = (box.x0 + box.width / 2) / figure.get_figwidth(), (box.y1 + 0.03) / figure.get_figheight()
    stamp = figure.text(*place, "\n".join(lines), ha="center", va="bottom", size=6.5, **CAVEAT_STYLE)
    if lines:
        box = Bbox.union([box, stamp.get_window_extent().transformed(figure.dpi_scale_trans.inverted()).padded(0.02)])
    try:
        with mpl.rc_context({"pdf.fonttype": 42}):
            figure.savefig(pdf, dpi=PRINT_DPI, bbox_inches=box, metadata={"CreationDate": None})
            figure.savefig(png, dpi=PRINT_DPI, bbox_inches=box)
    finally:
        stamp.remove()
    return box.width


def caveat_on(figure: Figure) -> str:
    """What our plots have stamped on a figure."""
    return joined(" ".join(text.get_text().split()) for text in figure.findobj(Text) if text.get_gid() == "caveat")


def _spell_out_missing_glyphs(figure: Figure) -> None:
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        if not isinstance(axis.get_major_formatter(), ScalarFormatter):  # Drawing would write a tick's name anew.
            names = [text.get_text() for text in axis.get_ticklabels()]
            if any(drawable(name) != name for name in names):
                axis.set_ticks(axis.get_ticklocs(), [drawable(name) for name in names])
    for text in figure.findobj(Text):
        text.set_text(drawable(text.get_text()))
