"""Which time intervals a reply gives.

The steps, each in a module of its own:

1. `tidy` rewrites tables and mark-up as plain words.
2. `spans` pairs the numbers, and `units` keeps the pairs that are times.
3. `lists` finds the spans that are given as JSON. If there are any, they are the answer.
4. Otherwise `context` sets aside the spans that are given for another reason, such as the clip's own length
   (`background`) or a stretch of good form (`absence`), and `agreement` checks that the rest belong together.
"""

import math
import re

from analysis.parsing.intervals.absence import shows_no_fault
from analysis.parsing.intervals.background import is_background
from analysis.parsing.intervals.context import answers_in_prose
from analysis.parsing.intervals.lists import Block, blocks
from analysis.parsing.intervals.spans import Form, Number, find_spans
from analysis.parsing.intervals.tidy import tidy
from analysis.parsing.intervals.units import Timed, in_seconds
from analysis.parsing.reasoning import final_text
from analysis.parsing.sentences import sentence_after, sentence_before
from analysis.parsing.stance import SUPPOSITION, refuses, retracts, thinks_aloud

Interval = tuple[float, float]

_ANNOUNCEMENT = re.compile(r"final answer|answer ?:")
_SHORT = 400  # A longer reply without a span may praise one thing and fault another.
_EMPTY_LIST = re.compile(r"\[\s?\]")
_ONE_WORD_NO = re.compile(r"\W{0,3}(?:none|never|no)\W{0,3}")
_EXCEPTION = re.compile(r"\b(?:but|except|until|however|although|only|before|after|apart|other than)\b|\d")
_LIST_OF_ENDS = r"\bend\w*(?: times?)?'?: \["
_ROW_OF_THREE_NUMBERS = r"\[\s?[\d.]++,\s?[\d.]++,\s?\d"
_FLAGGED_AS_NO_FAULT = r"(?<!correct): false\b|correct: true\b"
_LABELLED_AS_NO_FAULT = r"(?:label|status|form|type): (?:correct|good|fine|normal|no error)\b"
_ODD_DATA = re.compile(rf"{_LIST_OF_ENDS}|{_ROW_OF_THREE_NUMBERS}|{_FLAGGED_AS_NO_FAULT}|{_LABELLED_AS_NO_FAULT}")


def parse_intervals(reply: str, *, cut_off: bool = False) -> list[Interval] | None:
    """The distinct intervals in seconds, as written. `[]` means "it never occurs", and None that the reply is unread.

    `cut_off` says that the token limit ended the reply. Then only a list of spans that was closed counts.

    >>> parse_intervals("The clip runs from 0 to 30 s. The sag begins at 00:04 and lasts 3 seconds.")
    [(4.0, 7.0)]
    >>> parse_intervals("The error was not detected."), parse_intervals("Frames: [12, 20]")
    ([], None)
    """
    text = tidy(final_text(reply))
    if cut_off and thinks_aloud(text):
        return None
    text = _from_last_announcement(text)
    found = find_spans(text)
    spans = in_seconds(text, found.spans)
    listed = [block for block in blocks(text, spans) if not is_background(text, block.start, block.end)]
    if listed:
        return _from_lists(text, listed, cut_off)
    if _gives_an_empty_list(text, spans, cut_off):
        return []
    if cut_off:
        return None
    if not found.spans:
        return [] if _says_never(text) else None
    return _from_prose(text, spans, found.loose)


def _from_last_announcement(text: str) -> str:
    """What follows the last "Answer:", if that holds a number or a list. Otherwise the whole text."""
    announcements = list(_ANNOUNCEMENT.finditer(text))
    if not announcements:
        return text
    last = announcements[-1]
    lead = text[: last.start()]
    is_inside_data = lead.count("[") > lead.count("]")
    if is_inside_data or SUPPOSITION.occur_in(sentence_before(text, last.start())):
        return text
    rest = text[last.start() :]
    return rest if re.search(r"\d|\[|\b(?:none|never|no|not)\b", rest) else text


def _from_lists(text: str, listed: list[Block], cut_off: bool) -> list[Interval] | None:
    last = listed[-1]
    if retracts(text[last.end :]) or any(_ODD_DATA.search(text, block.start, block.end) for block in listed):
        return None
    if cut_off and not (last.is_nested and last.lists_are_closed and text.find("[", last.end) < 0):
        return None
    if SUPPOSITION.occur_in(sentence_before(text, last.start)) and refuses(text):
        return None
    kept = [_entries(text, block) for block in listed]
    versions = {frozenset(span.interval for span in spans) for spans in kept}
    # Objects may come one to a line, but two whole lists that differ are two answers.
    if len(versions) > 1 and (any(block.is_nested for block in listed) or retracts(text[listed[0].end : last.start])):
        return None
    return _distinct([span for spans in kept for span in spans])


def _entries(text: str, block: Block) -> list[Timed]:
    """A block's spans, less any in a side field: beside "start" and "end", a "5-6 s" in a note is no entry."""
    spans = [span for span in block.spans if not is_background(text, span.start, span.end)]
    for forms in ((Form.ENDS, Form.LENGTH), (Form.PAIR,)):
        if entries := [span for span in spans if span.form in forms]:
            return entries
    return spans


def _gives_an_empty_list(text: str, spans: list[Timed], cut_off: bool) -> bool:
    lists = list(_EMPTY_LIST.finditer(text))
    if not lists or refuses(text) or retracts(text[lists[-1].end() :]):
        return False
    start, end = lists[-1].span()
    if SUPPOSITION.occur_in(sentence_before(text, start) + sentence_after(text, end)):
        return False
    if cut_off and (text.count("[") > text.count("]") or text.count("{") > text.count("}")):
        return False
    is_last_line = text.endswith("\n[]")
    return not spans or is_last_line or answers_in_prose(text, spans) == []


def _says_never(text: str) -> bool:
    if _ONE_WORD_NO.fullmatch(text.rpartition("answer:")[2]):
        return True
    if len(text) > _SHORT or refuses(text) or _EXCEPTION.search(text) or SUPPOSITION.occur_in(text) or "?" in text:
        return False
    return shows_no_fault(text)


def _from_prose(text: str, spans: list[Timed], loose: list[Number]) -> list[Interval] | None:
    answers = answers_in_prose(text, spans)
    if not answers or refuses(text) or retracts(text[answers[0].end :]):
        return None
    # A start without an end would be left out of the answer in silence.
    ends = {moment for span in spans for moment in span.interval}
    for number in loose:
        is_a_time = number.scale is not None or number.end >= len(text) - 3
        if is_a_time and number.amount not in ends and not is_background(text, number.start, number.end):
            return None
    return _distinct(answers)


def _distinct(spans: list[Timed]) -> list[Interval] | None:
    intervals = list(dict.fromkeys(span.interval for span in spans))
    if not intervals or any(math.isnan(start + end) for start, end in intervals):
        return None
    return intervals
