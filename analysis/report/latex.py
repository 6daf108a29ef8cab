"""Text and tables as LaTeX that needs only booktabs.

A table is fitted to the venue's page without running LaTeX: it shrinks, and then it is split. Widths are in ems of
Computer Modern, LaTeX's default, which is wider than the Times of most venues.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise, product
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.font_manager import get_font
from matplotlib.ft2font import LoadFlags
from pandas.io.formats.style import Styler
from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from analysis.core.notes import SYNTHETIC
from analysis.report.tables import CITE, SHADE, Cells, cells_of, emphases
from analysis.report.theme import Venue, present_venue

_LONGEST_WORD = 28
# As text, these signs come from a font that many installations have only as Type 3, which venues forbid.
_AS_MATH = {
    **{"↑": r"\uparrow", "↓": r"\downarrow", "←": r"\leftarrow", "→": r"\rightarrow", "§": r"\mathsection"},
    **{"†": r"^\dagger", "‡": r"^\ddagger", "•": r"\bullet", "×": r"\times", "·": r"\cdot", "÷": r"\div"},
}
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[
        UnicodeToLatexConversionRule(
            RULE_DICT, {ord(sign): rf"\ensuremath{{{math}}}" for sign, math in _AS_MATH.items()}
        ),
        "defaults",
    ],
    replacement_latex_protection="braces-all",
    unknown_char_warning=False,
)
# The characters that plain LaTeX can set: most of Latin, Greek, and the usual signs. A test compiles them all.
_SETTABLE = re.compile(
    "(?![«»¸ÐÞðþĄąĐđĘęĮįŉŊŋŲų\u03a2])[ -žΑ-ΩΆΈΉΊΌΎΏά-ώϑϕϵ]"
    "|[‐–—‘’“”†‡•…‰′″€™←↑→↓↔⇒⇔∀∂∃∆∇∈∉∏∑−∓∗∘√∝∞∧∨∩∪∫∼≈≠≡≤≥≪≫⊂⊃⊆⊇⊕⊗⋅⁰⁴-⁻₀-₉]"
)
_MARKS = "↑↓*†‡≈"  # After a number they hang into the gap between the columns.
_SMALLER = 0.85  # The size of a line below a cell.
_BOLD = 1.16
_WIDER = {9: 1.04, 8: 1.08, 7: 1.16}  # Small sizes of Computer Modern have wider letters.
# From the best to the worst: whether it spans the page, the type's size and the columns' gap in points, and the most
# ems of a column of text.
_TRIES = (
    *((False, size, gap, 30) for size, gap in ((9, 10), (8, 6))),
    *((True, size, gap, 30) for size, gap in ((9, 10), (8, 8), (8, 6))),
    *((True, size, 5, most) for size, most in ((8, 16), (7, 16), (7, 10))),
    (True, 8, 6, 12),  # It is split.
)
_SIGNS = dict(zip(_MARKS, (r"\uparrow", r"\downarrow", "*", r"\dagger", r"\ddagger", r"\approx"), strict=True))
_EMPHASES = {"b": "textbf", "i": "textit", "u": "underline"}
_RULE_ABOVE = r"\midrule "
# A grey rule behind the next lines. Unlike \rowcolor it needs no package, and without xcolor it does nothing.
_SHADE = r"\noalign{\ifdefined\color{\color[gray]{0.9}\hrule height HEIGHT}\kern-HEIGHT\fi}"
_LINES = r"\dimexpr\arraystretch\normalbaselineskip*{}\relax"
_FLOATS_IN_WAITING = 10  # LaTeX stops if too many floats wait for their page.


def _settable(text: str) -> str:
    """A character that plain LaTeX lacks is written as its code, so that two names stay distinct."""
    return "".join(
        character if _SETTABLE.match(character) else f"<U+{ord(character):04X}>"
        for character in text
        if character.isprintable()
    )


def tex(text: str) -> str:
    """One line of text, as LaTeX."""
    line = _settable(unicodedata.normalize("NFC", " ".join(text.split())))
    return str(_ENCODER.unicode_to_latex(line)).replace("|", r"\textbar{}").replace("--", "-{}-")


def running_text(text: str) -> str:
    """As `tex`, for a paragraph or a caption, in which a long name or path may break at the end of a line."""
    words = []
    for word in unicodedata.normalize("NFC", text).split():
        is_long = len(_settable(word)) > _LONGEST_WORD
        parts = re.findall(r"[^ -ž]|[ -ž]{1,11}?[-/_.]|[ -ž]{1,12}", word) if is_long else [word]
        words.append(r"\allowbreak{}".join(map(tex, parts)))
    return " ".join(words)


def label_of(name: str) -> str:
    """A file's name as the name of a \\label."""
    return name.encode("ascii", "backslashreplace").decode().replace("\\", "")


@dataclass(frozen=True)
class _Layout:
    """`columns` and `rows` hold the places that each float shows. There are several where one cannot hold them."""

    venue: Venue
    is_wide: bool
    size: int
    gap: float
    widths: list[float]
    columns: list[list[int]]
    rows: list[range]


def table(styler: Styler, caption: str, name: str, opening: str = "") -> str:
    """A float with the label `tab:<name>`. What one float cannot hold goes on in `tab:<name>:2`, and so on.

    `opening` is LaTeX to stand before the `caption`, which is text.
    """
    cells, label = cells_of(styler), f"tab:{label_of(name)}"
    layout = _fit(cells, opening + caption, present_venue())
    continued = rf"Table~\ref{{{label}}}, continued." + (f" {SYNTHETIC}" if SYNTHETIC in caption else "")
    floats = []
    for number, (columns, rows) in enumerate(product(layout.columns, layout.rows), 1):
        part = _part(cells, layout, columns, rows)
        if number == 1:
            floats.append(_float(part, layout, f"{opening} {running_text(caption)}".strip(), label))
        else:
            floats.append(_float(part, layout, continued, f"{label}:{number}"))
        if number % _FLOATS_IN_WAITING == 0:
            floats.append("\\clearpage\n")
    return "".join(floats)


def _float(styler: Styler, layout: _Layout, caption: str, label: str) -> str:
    environment = "table*" if layout.is_wide else "table"
    size = rf"\fontsize{{{layout.size}}}{{{layout.size + 2}}}\selectfont"
    # The user's settings are for their own Stylers.
    options = ["styler.latex.environment", "styler.render.max_rows", "styler.render.max_columns"]
    with pd.option_context(dict.fromkeys(options)):
        tabular = styler.to_latex(hrules=True, sparse_columns=True, multicol_align="c")
    body = rf"{{{size}\setlength{{\tabcolsep}}{{{layout.gap / 2:.1f}pt}}" + f"\n{tabular}\\par}}"
    titled = f"\\caption{{{caption}}}\n\\label{{{label}}}"
    parts = [body, titled] if layout.venue.has_captions_below else [titled, r"\smallskip", body]
    return "\n".join([rf"\begin{{{environment}}}[tp]", r"\centering", *parts, rf"\end{{{environment}}}", ""])


def _part(cells: Cells, layout: _Layout, columns: list[int], rows: range) -> Styler:
    """One float's part of the table. Its cells are LaTeX already: Styler's own escaping leaves Δ and ± as they are."""
    sides = ["r" if is_numeric else "l" for is_numeric in cells.are_numeric]
    body = pd.DataFrame(_rows(cells, layout, columns, rows), None, _headings(cells, layout, columns, sides), object)
    column_format: Any = {"selector": "column_format", "props": [("", "".join(sides[place] for place in columns))]}
    styler = Styler(body, table_styles=[column_format]).format(str).format_index(str, axis="columns")
    return styler.hide().hide(axis="columns", level="place")


def _headings(cells: Cells, layout: _Layout, columns: list[int], sides: list[str]) -> pd.MultiIndex:
    """Any shared headings, and each column's own. Its place stands between, or Styler would join two of one name."""
    headings, spans, rules = list(cells.text.columns), list[str](), ""
    for span, places in groupby(columns, lambda place: headings[place][0]):
        widths = [layout.widths[place] for place in places]
        if span:
            rules += rf"\cmidrule(lr){{{len(spans) + 1}-{len(spans) + len(widths)}}}"
        spans += [_stacked(_wrapped(span, _across(widths, layout)), "c")] * len(widths)
    names = [_stacked(_wrapped(headings[place][1], layout.widths[place]), sides[place]) for place in columns]
    names[0] = rules + names[0]
    levels = {"span": spans, "place": columns, "name": names} if rules else {"place": columns, "name": names}
    return pd.MultiIndex.from_frame(pd.DataFrame(levels))


def _rows(cells: Cells, layout: _Layout, columns: list[int], rows: range) -> Iterator[list[str]]:
    """Each line's cells: the rows, a rule and a heading above each group, and the second lines."""
    are_numeric, starts_group, empty = cells.are_numeric, cells.starts_group, [""] * (len(columns) - 1)
    tails = [max(map(_tail, texts)) for _, texts in cells.text.items()]
    for row in rows:
        rule = _RULE_ABOVE if starts_group[row] and row != rows.start else ""
        # A float that starts inside a group repeats its heading.
        if (group := cells.text.index[row]) and (starts_group[row] or row == rows.start):
            room = _across([layout.widths[place] for place in columns], layout)
            heading = _wrapped_cell(_wrapped(group, room / 1.1))
            yield [rf"{rule}\multicolumn{{1}}{{l}}{{\rlap{{\textit{{{heading}}}}}}}", *empty]
            rule = ""
        texts, below, height = [], [], 1
        for place in columns:
            first, _, second = cells.text.iat[row, place].partition("\n")
            css, width = cells.css.iat[row, place], layout.widths[place]
            if are_numeric[place]:
                texts.append(_number(first, emphases(css), tails[place]))
            else:
                lines = _wrapped(first, width, "b" in emphases(css))
                cite = rf"\cite{{{css[CITE]}}}" if CITE in css else ""
                if cite and _width_of(lines[-1]) + _cited(css, layout.venue) > width + 0.01:
                    lines.append("")
                elif cite:
                    cite = f"~{cite}"
                texts.append(_emphasised(_wrapped_cell(lines, cite), emphases(css)))
                height = max(height, len(lines))
            below.append(_wrapped_cell(_wrapped(second, width / _SMALLER)))
        shade = _SHADE.replace("HEIGHT", _LINES.format(height + any(below))) if SHADE in cells.css.iat[row, 0] else ""
        yield [rule + shade + texts[0], *texts[1:]]
        if any(below):
            points = max(round(layout.size * _SMALLER), layout.venue.smallest_type)
            yield [rf"{{\fontsize{{{points}}}{{{layout.size}}}\selectfont {text}}}" for text in below]


def _emphasised(text: str, tags: list[str]) -> str:
    for tag in tags:
        text = rf"\{_EMPHASES[tag]}{{{text}}}"
    return text


def _cited(css: dict[str, Any], venue: Venue) -> float:
    """The ems that a cell's citation takes."""
    return (css[CITE].count(",") + 1) * (12.5 if venue.cites_by_name else 2.3) if CITE in css else 0


def _across(widths: list[float], layout: _Layout) -> float:
    return sum(widths) + (len(widths) - 1) * 0.8 * layout.gap / layout.size


def _parts_of(text: str) -> tuple[str, str, str]:
    """A cell's number, its spread as in " ± 0.4", and its marks."""
    first = text.partition("\n")[0]
    bare = first.rstrip(_MARKS)
    number, sign, spread = bare.partition(" ±")
    return number, sign + spread, first[len(bare) :]


def _tail(text: str) -> int:
    """About how many digits' room follows a cell's decimal point. A digit is half an em."""
    number, spread, _ = _parts_of(text)
    return len(number.partition(".")[2]) + max(0, len(spread) - 1)


def _number(text: str, tags: list[str], longest_tail: int) -> str:
    """Its marks take no room, and a lacking spread or decimal does, so that a column's points stay in line."""
    number, spread, marks = _parts_of(text)
    shown = r"\," + _line(spread).replace(" ", r"\,") if spread else ""
    hanging = rf"\rlap{{$^{{{''.join(_SIGNS[mark] for mark in marks)}}}$}}" if marks else ""
    lacking = longest_tail - (_tail(text) if "." in number else 1)
    return _emphasised(_line(number), tags) + shown + hanging + r"\enspace" * lacking + "{}" * (lacking > 0)


def _stacked(lines: list[str], side: str) -> str:
    stack = r"\\".join(map(_line, lines))
    return stack if len(lines) == 1 else rf"\shortstack[{side}]{{{stack}}}"


def _wrapped_cell(lines: list[str], ending: str = "") -> str:
    texts = [*map(_line, lines[:-1]), _line(lines[-1]) + ending]
    return texts[0] if len(texts) == 1 else r"\vtop{" + "".join(rf"\hbox{{\strut {text}}}" for text in texts) + "}"


def _line(text: str) -> str:
    """After `\\\\` or a rule, LaTeX would take a leading [ or * for an argument. Braces prevent that."""
    line = tex(text)
    return f"{{{line}}}" if line.startswith(("[", "*")) else line


def _fit(cells: Cells, caption: str, venue: Venue) -> _Layout:
    """The largest type at which a table fits a column or else the page."""
    are_numeric = cells.are_numeric
    cited = [max(_cited(css, venue) for css in styles) for _, styles in cells.css.items()]
    needed = [_needed(cells, place, is_numeric, venue) for place, is_numeric in enumerate(are_numeric)]
    for is_wide, size, gap, most in _TRIES:
        size = max(size, int(venue.smallest_type))
        widths = [
            width if are_numeric[place] else min(width, max(most, cited[place])) for place, width in enumerate(needed)
        ]
        points = [width * size * _WIDER[size] + gap for width in widths]
        room = 72 * (venue.page if is_wide else venue.column)
        if sum(points) <= room:
            break
    lines_of_caption = 1 + 10.5 * _width_of(caption) / room
    lines = max(12, (72 * venue.height - 12 * lines_of_caption) / (size + 2) - 7)
    columns = _split_columns(cells, points, room)
    spare = min((room - sum(points[place] for place in part)) / len(part) for part in columns)
    gap = max(gap, min(10, int(gap + spare)))
    is_wide = is_wide and venue.page > venue.column
    return _Layout(venue, is_wide, size, gap, widths, columns, _split_rows(cells, widths, lines))


def _needed(cells: Cells, place: int, is_numeric: bool, venue: Venue) -> float:
    """A long heading is stacked above its column, and widens it only by its longest word."""
    span, name = cells.text.columns[place]
    longest_tail = max(map(_tail, cells.text.iloc[:, place]))
    shared = sum(other == span for other, _ in cells.text.columns)
    widths = [min(_width_of(word), 9) for word in name.split()]
    widths.append(min(_width_of(name) * 0.6, 4.5))
    widths += [min(_width_of(word), 9) / shared for word in span.split()]
    for text, css in zip(cells.text.iloc[:, place], cells.css.iloc[:, place], strict=True):
        first, _, second = text.partition("\n")
        plain = _width_of(first)
        if is_numeric:
            number = _parts_of(text)[0]
            plain = _width_of(number) + (longest_tail - (len(number.partition(".")[2]) or 1)) / 2 * bool(longest_tail)
        widths.append(plain * (_BOLD if "b" in emphases(css) else 1) + _cited(css, venue))
        widths.append(_width_of(second) * (1 if venue.smallest_type else _SMALLER * 1.1))
    return max(widths)


def _split_columns(cells: Cells, points: list[float], room: float) -> list[list[int]]:
    """Each part repeats the columns that name the rows. Columns under one heading stay together where they can."""
    if sum(points) <= room:
        return [list(range(len(points)))]
    names = [0, 1] if len(points) > 2 and not any(cells.are_numeric[:2]) else [0]
    spans, parts = cells.text.columns.get_level_values("span"), [list(names)]

    def fit(places: list[int]) -> bool:
        return sum(points[place] for place in places) <= room

    for span, group in groupby(range(len(names), len(points)), lambda place: spans[place]):
        places = list(group)
        for together in [places] if span and fit(names + places) else [[place] for place in places]:
            if parts[-1] != names and not fit(parts[-1] + together):
                parts.append(list(names))
            parts[-1] += together
    return parts


def _split_rows(cells: Cells, widths: list[float], most_lines: float) -> list[range]:
    cited = [any(CITE in css for css in styles) for styles in cells.css.to_numpy()]  # That may take a line more.

    def lines_of(text: str, width: float) -> int:
        return sum(len(_wrapped(line.rstrip(_MARKS), width)) for line in text.split("\n", 1))

    starts, used = [0], 0.0
    for row, (texts, starts_group) in enumerate(zip(cells.text.to_numpy(), cells.starts_group, strict=True)):
        needed = max(map(lines_of, texts, widths)) + 1.5 * starts_group + cited[row] / 2
        if used and used + needed > most_lines:
            starts.append(row)
            used = 0
        used += needed
    return [range(start, end) for start, end in pairwise([*starts, len(cells.text)])]


def _wrapped(text: str, room: float, is_bold: bool = False) -> list[str]:
    """The lines of a text in `room` ems. A word that is too long for a line is broken."""
    room = (room + 0.01) / (_BOLD if is_bold else 1)
    if _width_of(text) <= room:
        return [text]
    lines = [""]
    for word in re.findall(r" ?[^ -]*-+| ?[^ -]+", " ".join(text.split())):  # A line may also end after a hyphen.
        if lines[-1] and _width_of(lines[-1] + word) <= room:
            lines[-1] += word
            continue
        if lines[-1]:
            lines.append("")
        for character in word.lstrip():
            if lines[-1] and _width_of(lines[-1] + character) > room:
                lines.append("")
            lines[-1] += character
    return lines


def _width_of(text: str) -> float:
    """About how many ems LaTeX takes for a text, and rather more than less."""
    return sum(map(_width_of_character, text))


@cache
def _width_of_character(character: str) -> float:
    if len(written := _settable(character)) != 1:
        return _width_of(written)
    if character.isspace():
        return 0.34
    if not (character.isascii() and (character.isalnum() or character in ".,:;()[]-/%+=*'?!")):
        return 0.8 if character.islower() or character in "<>−–_" else 1
    font = get_font(Path(mpl.get_data_path(), "fonts", "ttf", "cmr10.ttf"))
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100
