"""One look for every figure: colour-blind safe, at a paper's widths, with embedded fonts."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import matplotlib as mpl
from matplotlib import patheffects, pyplot
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.rcsetup import cycler

from analysis.core.errors import InputError, suggest

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
# For models, where names stand beside the marks: the rest of that palette, and then Paul Tol's.
_OF_THE_REFERENCE = COLOURS[5]
_OF_MODELS = (
    *("#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#E69F00", "#332288", "#117733", "#882255", "#44AA99", "#999933"),
    *("#AA4499", "#4477AA", "#222255", "#225555", "#666633", "#663333", "#77AADD", "#44BB99", "#AAAA00", "#555555"),
    *("#225522", "#6699CC", "#997700", "#994455", "#004488", "#33BBEE", "#009988", "#000000"),
)
MARKERS = "osD^vPX*"
GREY, INK = "#8c8c8c", "#222222"


class Venue(NamedTuple):
    """The widths of a column and of the text block in inches, and the size of a figure's type in points."""

    column: float
    page: float
    type_size: float = 8
    height: float = 8.85  # Of the text block.
    smallest_type: float = 0  # In tables and figures, where the venue has a rule.
    has_captions_below: bool = False  # Of tables.
    cites_by_name: bool = False  # Such a citation is much wider than a number.
    forbids_cid_fonts: bool = False


# The widths are those of each venue's LaTeX template.
VENUES = {
    "paper": Venue(3.4, 7.0),
    **dict.fromkeys(("cvpr", "iccv", "wacv"), Venue(3.28, 6.875)),
    "eccv": Venue(4.8, 4.8, height=7.6),
    **dict.fromkeys(("neurips", "iclr"), Venue(5.5, 5.5, cites_by_name=True)),
    "icml": Venue(3.25, 6.75, cites_by_name=True),
    **dict.fromkeys(("acl", "emnlp"), Venue(3.03, 6.3, has_captions_below=True, cites_by_name=True)),
    "aaai": Venue(3.3, 7.0, 9, smallest_type=9, has_captions_below=True, cites_by_name=True, forbids_cid_fonts=True),
}
# The font is matplotlib's own, so a figure is the same on every machine.
_LOOK: dict[str, Any] = {
    **dict.fromkeys(("axes.labelsize", "axes.titlesize", "figure.labelsize"), "medium"),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize", "legend.title_fontsize"), "small"),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width", "grid.linewidth"), 0.6),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.color": "#e6e6e6",
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.4,
    "legend.handlelength": 1.3,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.6,
    "figure.dpi": 150,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
}

P = ParamSpec("P")
T = TypeVar("T")


def theme(venue: str = "paper") -> dict[str, Any]:
    """The look as matplotlib settings, for `plt.rcParams.update(...)` or `plt.rc_context(...)`.

    `figure.figsize` is one column of the venue wide. What a user's matplotlibrc file sets is left out, and so stays.
    """
    if venue.lower() not in VENUES:
        raise InputError(f"There is no venue {venue}. {suggest(venue, VENUES)}")
    rules = VENUES[venue.lower()]
    settings = _LOOK | {"figure.figsize": (rules.column, round(0.62 * rules.column, 2)), "font.size": rules.type_size}
    if rules.smallest_type:
        settings |= {name: rules.smallest_type for name, size in _LOOK.items() if size == "small"}
    if rules.forbids_cid_fonts:  # matplotlib embeds only those or Type 3. With a path effect, it draws outlines.
        settings["path.effects"] = [patheffects.Normal()]
    return _still_default(settings, mpl.rcParamsOrig)


def _still_default(settings: dict[str, Any], held: Mapping[Any, Any]) -> dict[str, Any]:
    defaults: Mapping[Any, Any] = mpl.rcParamsDefault
    return {name: value for name, value in settings.items() if held[name] == defaults[name]}


def themed(draw: Callable[P, T]) -> Callable[P, T]:
    """Draw in the theme, except where the user has changed a setting. An `ax` takes only the theme's colours."""

    @wraps(draw)
    def inside(*args: P.args, **kwargs: P.kwargs) -> T:
        pyplot.draw_if_interactive()  # It starts Jupyter's display of figures, which the context below would undo.
        look = theme() if kwargs.get("ax") is None else {"axes.prop_cycle": _LOOK["axes.prop_cycle"]}
        # A `$` in a model's name or reply is a dollar sign.
        settings: dict[Any, Any] = _still_default(look, mpl.rcParams) | {"text.parse_math": False}
        with mpl.rc_context(settings):
            return draw(*args, **kwargs)

    return inside


def widths() -> tuple[float, float]:
    """The widths in inches of a narrow and of a wide figure, under the present settings."""
    narrow = float(mpl.rcParams["figure.figsize"][0])
    pages = {venue.column: venue.page for venue in VENUES.values()}
    return narrow, pages.get(narrow, max(narrow, VENUES["paper"].page))


def present_venue() -> Venue:
    """The venue whose theme is in use. With none, a table is fitted to LaTeX's plain two-column article."""
    venues = {venue.column: venue for name, venue in VENUES.items() if name != "paper"}
    return venues.get(float(mpl.rcParams["figure.figsize"][0]), Venue(3.17, 6.48, height=7.6))


def colours_for(models: Sequence[str], reference: str | None) -> dict[str, str]:
    """A colour for each model. The reference has one that no other model gets."""
    others = [name for name in models if name != reference]
    colours = {name: _OF_MODELS[place % len(_OF_MODELS)] for place, name in enumerate(others)}
    return {name: colours.get(name, _OF_THE_REFERENCE) for name in models}


def scale() -> float:
    """How much larger the present type is than the theme's, for heights that make room for text."""
    return float(mpl.rcParams["font.size"]) / 8


def fine_print() -> float:
    """The size in points of the numbers that are written beside marks."""
    return max(6 * scale(), present_venue().smallest_type)


def series_style(number: int) -> dict[str, Any]:
    """The colour and marker of a plot's `number`-th series. When the colours come round again, the markers differ."""
    colours = mpl.rcParams["axes.prop_cycle"].by_key().get("color", COLOURS)
    marker = MARKERS[(number + number // len(colours)) % len(MARKERS)]
    return {"color": to_hex(colours[number % len(colours)]), "marker": marker}


def drawable(text: str) -> str:
    """A character that the figure's fonts lack is written as its code, since all such would be drawn as one box."""
    if text.isascii():
        return text
    known = _glyphs(tuple(findfont(FontProperties(family=[family])) for family in mpl.rcParams["font.family"]))
    return "".join(one if one.isspace() or ord(one) in known else f"<U+{ord(one):04X}>" for one in text)


@cache
def _glyphs(fonts: tuple[str, ...]) -> frozenset[int]:
    return frozenset(code for font in fonts for code in get_font(font).get_charmap())
