"""An ordinary matplotlib figure for a paper: its size, its legend, its note, the caveat above it, and saving it."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure, SubFigure
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter
from matplotlib.transforms import Bbox, offset_copy

from analysis.core.notes import joined, unsaid
from analysis.report.theme import drawable, fine_print, present_venue, scale, widths

SCREEN_DPI = 125
_PRINT_DPI = 200
_CAVEAT_STYLE: dict[str, Any] = {"color": "#b03a00", "gid": "caveat", "parse_math": False}
_NOTE_STYLE: dict[str, Any] = {"color": "#555555", "gid": "note", "parse_math": False}
_CHARACTERS_AN_INCH = 19.5  # Of a note or a caveat.
_KEY_CHARACTERS = 24  # On one line of the legend of a user's panel, so that it has room for two columns.


def new_panels(height: float, wide: bool = False, width: float | None = None) -> SubFigure:
    """The part of a new figure in which to make axes. `finished` gives the figure, which pyplot does not hold on to.

    `height` is in inches at the theme's type size. The width is a column's, or if `wide` the page's.
    """
    narrow, page = widths()
    width = min(max(width, narrow), page) if width else page if wide else narrow
    figure: Any = Figure((width, height * scale()), layout="constrained")
    FigureCanvasAgg(figure)
    figure.set_layout_engine("constrained", w_pad=0.09)  # A long name is a little wider in a PDF than as measured.
    # The subfigure in between holds the caveat and the note, so that the figure's own title and labels are the user's.
    return figure.subfigures().subfigures()


def finished(target: SubFigure | Axes, keys: Sequence[Any] = (), caveat: str = "", note: str = "") -> Any:
    """What a plot returns, with its legend of `keys`: the figure around `new_panels`, or else the user's axes.

    The caveat above it must not be lost when it is copied. The note says what it cannot be read without.
    """
    if isinstance(target, Axes):
        return _finished_axes(target, keys, joined([caveat, note]))
    figure: Any = target.get_figure(root=True)
    frame, inches = figure.subfigs[0], figure.get_figwidth()
    if keys:
        labels = [key.get_label() for key in keys]
        columns = _columns_that_fit(_key_lengths(labels), inches)
        target.legend(keys, labels, loc="outside upper center", ncols=columns)
        figure.set_figheight(figure.get_figheight() + (0.15 * math.ceil(len(keys) / columns) + 0.08) * scale())
    for text, write, style in ((caveat, frame.suptitle, _CAVEAT_STYLE), (note, frame.supxlabel, _NOTE_STYLE)):
        if text:
            wrapped = textwrap.fill(text, _characters_in(inches), break_on_hyphens=False)
            written = write(wrapped, fontsize=_note_size(), **style)
            figure.set_figheight(figure.get_figheight() + _height_of(written))
    for ax in figure.axes:  # matplotlib would make the ticks when it draws them, and so without the theme.
        ax.xaxis.get_major_ticks()
        ax.yaxis.get_major_ticks()
    return figure


def take_note(figure: Figure) -> str:
    """A figure's note, for a caption. The picture no longer shows it."""
    notes = [text for text in figure.findobj(Text) if text.get_gid() == "note"]
    for note in notes:
        if note.get_visible():
            note.set(visible=False, in_layout=False)
            figure.set_figheight(figure.get_figheight() - _height_of(note))
    return " ".join(word for note in notes for word in note.get_text().split())


def _note_size() -> float:
    return max(6.5, present_venue().smallest_type)


def _characters_in(inches: float) -> int:
    return int(inches * _CHARACTERS_AN_INCH * 6.5 / _note_size())


def _height_of(text: Text) -> float:
    return 0.12 * _note_size() / 6.5 * len(text.get_text().splitlines()) + 0.05


def _key_lengths(labels: list[str]) -> list[float]:
    return [(0.054 * max(map(len, label.split("\n"))) + 0.33) * scale() for label in labels]


def _columns_that_fit(lengths: list[float], room: float) -> int:
    """The most columns of a legend that fit. matplotlib fills them one after the other."""
    for columns in range(len(lengths), 1, -1):
        if sum(max(column) for column in np.array_split(lengths, columns)) < room:
            return columns
    return 1


def _finished_axes(ax: Axes, keys: Sequence[Any], text: str) -> Axes:
    figure: Any = ax.get_figure(root=True)
    inches = ax.get_position().width * figure.get_figwidth()
    if keys:  # Below the axis's label, where it hides no point.
        below = offset_copy(ax.transAxes, figure, y=-28 * scale(), units="points")
        labels = [textwrap.fill(key.get_label(), _KEY_CHARACTERS, break_long_words=False) for key in keys]
        columns = _columns_that_fit(_key_lengths(labels), 1.2 * inches)  # It may reach under the rows' names.
        where: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
        ax.legend(keys, labels, fontsize="small", ncols=columns, **where)
    if text:
        lines = textwrap.wrap(text, max(24, int(inches * _CHARACTERS_AN_INCH * 6.5 / fine_print())))
        # Above the place of a title, which the user may still add.
        lift = mpl.rcParams["axes.titlepad"] + 1.5 * mpl.rcParams["font.size"]
        place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "center"}
        ax.annotate("\n".join(lines), (0.5, 1), (0, lift), size=fine_print(), **place, **_CAVEAT_STYLE)
    return ax


def save(figure: Figure, caveat: str, png: Path, pdf: Path) -> float:
    """Write any figure with nothing cut off, under what it does not yet say of `caveat`. Returns its inches across."""
    _spell_out_missing_glyphs(figure)
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    box = Bbox.union([figure.bbox_inches, figure.get_tightbbox().padded(0.03)])
    lines = textwrap.wrap(unsaid(caveat, caveat_on(figure)), _characters_in(box.width))
    place = (box.x0 + box.width / 2) / figure.get_figwidth(), (box.y1 + 0.03) / figure.get_figheight()
    stamp = figure.text(*place, "\n".join(lines), ha="center", va="bottom", size=_note_size(), **_CAVEAT_STYLE)
    if lines:
        box = Bbox.union([box, stamp.get_window_extent().transformed(figure.dpi_scale_trans.inverted()).padded(0.02)])
    layout = figure.get_layout_engine()
    legends = [legend for legend in figure.legends if legend.get_bbox_to_anchor() is figure.bbox]
    for legend in legends:  # Else it would follow the edge of the larger box, into the stamp.
        legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
    try:
        with mpl.rc_context({"pdf.fonttype": 42, "figure.constrained_layout.use": False, "figure.autolayout": False}):
            figure.set_layout_engine(None)  # Both files keep the layout that the box was measured on.
            figure.savefig(pdf, dpi=_PRINT_DPI, bbox_inches=box, metadata={"CreationDate": None})
            figure.savefig(png, dpi=_PRINT_DPI, bbox_inches=box)
    finally:
        stamp.remove()
        for legend in legends:
            legend.set_bbox_to_anchor(None)
        figure.set_layout_engine(layout)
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
