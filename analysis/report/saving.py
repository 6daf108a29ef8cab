"""Saving any figure: as a PDF, as a PNG that is a picture of the PDF, and as a small copy for screens."""

import io
import pickle
import tempfile
import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import pypdfium2
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter
from matplotlib.transforms import Bbox
from PIL import Image

from analysis.core.notes import joined
from analysis.core.threads import side_by_side
from analysis.report import measuring
from analysis.report.figures import CAVEAT_STYLE, CHARACTERS_AN_INCH, PRINT_DPI, PaperFigure
from analysis.report.theme import drawable

_SCREEN_COLOURS = 128


class Saved(NamedTuple):
    """A saved figure's width, and a PNG of it for screens."""

    inches: float
    for_screens: bytes
    has_photos: bool


def save(figure: Figure, caveat: str, png: Path, pdf: Path) -> Saved:
    """Write any figure, with the caveat on it and nothing cut off."""
    from analysis.report import fonts  # Slow to import, and a notebook with a helper seldom needs it.

    if isinstance(figure, PaperFigure):
        figure.stamp(caveat)
    _spell_out_missing_glyphs(figure)
    engine = figure.get_layout_engine()
    settings: dict[Any, Any] = {"figure.constrained_layout.use": False, "figure.autolayout": False, "pdf.fonttype": 42}
    settings["text.hinting"] = "no_hinting"  # So that the layout measures a text as the PDF sets it.
    with mpl.rc_context(settings), fonts.read_once(), measuring.texts_once():
        # Laid out once. While a figure has an engine, each `savefig` lays it out again and draws it twice.
        if engine is not None:
            engine.execute(figure)
        figure.set_layout_engine(None)
        box = None if isinstance(figure, PaperFigure) else _stamped_box(figure, caveat)
        Figure.savefig(figure, pdf, dpi=PRINT_DPI, bbox_inches=box, metadata={"CreationDate": None})
        figure.set_layout_engine(engine)
    has_photos = any(ax.images for ax in figure.axes)
    return Saved(box.width if box else figure.get_figwidth(), _rasterise(pdf, png, has_photos), has_photos)


def for_later(figure: Figure, caveat: str, png: Path, pdf: Path) -> Callable[[], Saved] | None:
    """A job for any process, which writes what `save` would write now. None if the figure cannot be copied."""
    settings = {name: mpl.rcParams[name] for name in mpl.rcParams if name != "backend"}
    try:
        return partial(_save_copy, pickle.dumps((figure, settings)), len(fontManager.ttflist), caveat, png, pdf)
    except Exception:  # It holds a lambda, for example.
        return None


def _save_copy(pickled: bytes, n_fonts: int, caveat: str, png: Path, pdf: Path) -> Saved:
    if len(fontManager.ttflist) < n_fonts:
        raise LookupError("The notebook has added fonts, which this process lacks.")
    settings: dict[Any, Any]
    figure, settings = pickle.loads(pickled)
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis) if not axis.get_label_text()):
        axis.set_label_coords(0, 0)  # Else every tick's name is measured to place an empty label.
    with mpl.rc_context(settings):
        return save(figure, caveat, png, pdf)


def warm_up() -> None:
    """Save a figure for nothing, so that the first real one finds the fonts read and the libraries loaded."""
    figure = PaperFigure(1)
    figure.panels.subplots()
    with tempfile.TemporaryDirectory() as folder:
        save(figure, "", Path(folder, "first.png"), Path(folder, "first.pdf"))


def _rasterise(pdf: Path, png: Path, has_photos: bool) -> bytes:
    """The PNG is a picture of the PDF. So it shows what a paper will, and matplotlib draws the figure only once.

    Returns the copy for screens. A plot has few colours, and with only those it takes a third of the room.
    """
    behind = (255, 255, 255, 0 if mpl.rcParams["savefig.transparent"] else 255)
    with pypdfium2.PdfDocument(pdf.read_bytes()) as document:
        picture = document[0].render(scale=PRINT_DPI / 72, fill_color=behind, rev_byteorder=True).to_pil()

    def encoded(colours: int | None) -> bytes:
        version = picture.convert("RGB").quantize(colours, Image.Quantize.FASTOCTREE) if colours else picture
        version.save(buffer := io.BytesIO(), "PNG", dpi=(PRINT_DPI, PRINT_DPI), compress_level=3)
        return buffer.getvalue()

    versions = side_by_side(encoded, [None] if has_photos else [None, _SCREEN_COLOURS])
    png.write_bytes(versions[0])
    return versions[-1]


def _spell_out_missing_glyphs(figure: Figure) -> None:
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        if not isinstance(axis.get_major_formatter(), ScalarFormatter):  # Drawing would write a tick's name anew.
            names = [text.get_text() for text in axis.get_ticklabels()]
            if any(drawable(name) != name for name in names):
                axis.set_ticks(axis.get_ticklocs(), [drawable(name) for name in names])
    texts = [*figure.texts, *(text for part in figure.subfigs for text in part.texts)]
    legends = [*figure.legends, *(legend for part in figure.subfigs for legend in part.legends)]
    for ax in figure.axes:
        texts += [*ax.texts, ax.title, ax.xaxis.label, ax.yaxis.label]
        legends += [legend] if (legend := ax.get_legend()) else []
    for text in (*texts, *(text for legend in legends for text in legend.findobj(Text))):
        text.set_text(drawable(text.get_text()))


def _stamped_box(figure: Figure, caveat: str) -> Bbox:
    """Put above a user's figure what it does not say yet. Returns the box in inches that holds all of it."""
    texts = [*figure.texts, *(text for ax in figure.axes for text in ax.texts)]
    said = joined(" ".join(text.get_text().split()) for text in texts if text.get_gid() == "caveat")
    box = Bbox.union([figure.bbox_inches, figure.get_tightbbox().padded(0.03)])
    if unsaid := joined([said, caveat]).removeprefix(said).strip():
        lines = "\n".join(textwrap.wrap(unsaid, int(box.width * CHARACTERS_AN_INCH)))
        place = (box.x0 + box.width / 2) / figure.get_figwidth(), (box.y1 + 0.03) / figure.get_figheight()
        stamp = figure.text(*place, lines, ha="center", va="bottom", size=6.5, **CAVEAT_STYLE)
        box = Bbox.union([box, stamp.get_window_extent().transformed(figure.dpi_scale_trans.inverted()).padded(0.02)])
    return box
