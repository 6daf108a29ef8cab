"""Rewriting tables, tags and wrapped times as plain words."""

import re

from analysis.parsing.intervals.number_words import in_digits
from analysis.parsing.markup import plain

# "<start>", "<|end_time|>", but not "<|begin_of_box|>"
_NAMING_TAG = re.compile(
    r"<\|?(?!\w{3,5}_of_box)((?:start|begin|end|stop|from|to|frame)\w{0,12}|\w{1,12}_(?:start|end))\|?>", re.I
)
_CAMEL_CASE = re.compile(r"(start|begin|end|stop|frame|time)(?=[A-Z])")
_A_TIME = r"(?:t ?= ?)?\d[\d:.]{0,14}(?: ?(?:s|secs?|seconds?|ms))?"
# "[3 s]", "(00:03)", "<3.0>", "{3}" or "'3'"
_WRAPPED_TIME = re.compile(rf"\[({_A_TIME})\]|\(({_A_TIME})\)|<\|?({_A_TIME})\|?>|\{{({_A_TIME})\}}|'({_A_TIME})'")
_UNIT_IN_BRACES = re.compile(r"\{ ?(s|secs?|seconds?|ms|min|to) ?\}")
# A whole reply such as "3, 8", "{3, 8}" or "<3.0><8.0>".
_BARE_PAIR = re.compile(r"\A[{<]?(\d[\d.:]{0,12})(?:, |> ?<)(\d[\d.:]{0,12})(?<=\d)[}>]?\Z")
# "[2,5]", whose comma is no decimal point.
_TIGHT_PAIR = re.compile(r"([\[(]\s?-?[\d.]{1,20}),(?=-?[\d.]{1,20}\s?(?:[\])]|,\s?[\"']))")
# "{s: 2, e: 5}"
_SHORT_KEYS = re.compile(r"\{\s?(?:s|t0|t1|in): ([\d.:]{1,20}),\s?(?:e|t1|t2|out):")
_CSV_HEADER = re.compile(r"start[a-z ()]{0,12}, ?end[a-z ()]{0,12}(?:,[a-z ]{1,20}){0,4}")
_RULE_CELL = re.compile(r":?-+:?")
_ARROWS = {"\\rightarrow": " to ", "\\to": " to ", "\\sim": " to ", "^\\circ": "°", "^{\\circ}": "°"}


def tidy(reply: str) -> str:
    """The lower-case text that the rules for intervals read.

    >>> tidy("<start>3</start><end>8</end>"), tidy("[00:03] - [00:08]"), tidy("[[2,5]]")
    ('start: 3 end: 8', '00:03 - 00:08', '[[2, 5]]')
    """
    for latex, words in _ARROWS.items():
        reply = reply.replace(latex, words)
    text = plain(_NAMING_TAG.sub(r" \1: ", reply))
    text = _CAMEL_CASE.sub(r"\1 ", text).lower()
    text = _UNIT_IN_BRACES.sub(r" \1 ", text).replace("  ", " ")
    text = _BARE_PAIR.sub(r"[\1, \2]", text)
    text = _TIGHT_PAIR.sub(r"\1, ", text)
    text = _WRAPPED_TIME.sub(lambda wrapped: wrapped[wrapped.lastindex or 0], text)
    text = _SHORT_KEYS.sub(r"{start: \1, end:", text.replace('"', "").replace("  ", " "))
    return _tables_as_lines(in_digits(text))


def _tables_as_lines(text: str) -> str:
    r"""Each row of a table, with every cell after its column's name.

    >>> _tables_as_lines("| start | end |\n|---|---|\n| 3 | 8 |")
    'start: 3, end: 8'
    """
    lines = []
    header: list[str] = []
    for line in text.split("\n"):
        cells = _cells(line, header)
        if len(cells) < 2:
            header = []
            lines.append(line)
        elif all(_RULE_CELL.fullmatch(cell) for cell in cells):
            continue
        elif not header and not re.search(r"\d", line):
            header = cells
        elif len(cells) == len(header) and not re.match(r"start|begin|end|from|to\b", cells[0]):
            lines.append(", ".join(f"{name[:40]}: {cell}" for name, cell in zip(header, cells, strict=True)))
        else:
            lines.append(" ".join(cells))
    return "\n".join(lines)


def _cells(line: str, header: list[str]) -> list[str]:
    if "|" in line:
        return [cell.strip() for cell in line.strip("|").split("|")]
    if header or _CSV_HEADER.fullmatch(line):
        return [cell.strip() for cell in line.split(",")]
    return [line]
