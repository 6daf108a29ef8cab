"""Pairing the numbers of a reply into spans, whatever they turn out to measure."""

import math
import re
from enum import Enum, auto
from typing import NamedTuple

from analysis.parsing.phrases import any_of
from analysis.parsing.times import amount_and_scale, times_in

_LOOK_BACK = 100
_ABOUT = r"(?:(?:the|about|around|approximately|roughly|time|timestamp|seconds?|frames?|t ?=|~) ?){0,3}"
_TO = any_of(
    r"-{1,3}>?, [–—~→到至], =>, \\.{2,3}, to, until, till, through, thru, up to, all the way to, up until, "
    r"through to, bis, hasta, à"
)
_RANGE = re.compile(rf"(?:\.| mark)?[°%]? ?{_TO} ?{_ABOUT}")
_AND = re.compile(rf"(?: mark)?[°%]? (?:and|&) {_ABOUT}")
_BETWEEN = re.compile(rf"(?:between|start and end(?: times| timestamps)?(?: are)?):? {_ABOUT}$")
_UNTIL = re.compile(rf",? and (?:stays|remains|continues|persists|lasts)[a-z ]{{0,20}} until {_ABOUT}")
# The brackets of "[2, 5]". A label may come first or last in them, as in "['sag', 2, 5]".
_PAIR_OPENS = re.compile(r"[\[(]\s?(?:[a-z'][^\[\](){}\d]{0,80},\s?)?$")
_PAIR_CLOSES = re.compile(r"\s?(?:,\s?[a-z'][^\[\]{}]{0,200})?[\])]")
_NEGATIVE = re.compile(r"(?:[\[(]|(?:start|end|time): )-$")

_STARTS = any_of(
    r"start\w*, begin\w*, began, onset, from, commenc\w+, first (?:appears|occurs|seen|visible|shows), sets in, "
    r"kicks in, emerges, appears at"
)
_ENDS = any_of(
    r"end, ends, ended, ending, endtime, stop\w*, finish\w*, until, till, to(?=(?: \w+)?'? ?[:=]), offset, "
    r"over(?= at| by), ceas\w+, conclud\w+, resolv\w+, disappears, subsides, gone, corrected, recovers, "
    r"(?:continu|last|persist|go|run|extend)\w* (?:on |up )?(?:to|through)"
)
_LASTS = any_of(
    r"last(?:s|ed|ing)(?! (?:on |up )?(?:to|through)), duration, length, for(?= (?:about |around |roughly )?$)"
)
_KEYWORD = re.compile(rf"\b(?:(?P<start>{_STARTS})|(?P<end>{_ENDS})|(?P<length>{_LASTS}))\b")
_FIELD = re.compile(r"[:=]\s?'?$")
_COUNTED = re.compile(r"\b(?:rep|repetition|set|step) #?$")
_RELATIVE = re.compile(r" (?:before the end|from the end|after that|afterwards?|earlier)\b")
_APART = re.compile(r"[.;}]|^\n")
_AGAIN = re.compile(r"\b(?:again|also)\b[a-z ]{0,20}(?:at|around) $")
_ANOTHER_RANGE = re.compile(r" to \d|[-–]\d| [-–] \d")
_KEYWORD_REACH = re.compile(r"[^.;,\n]{0,40}\n?-? ?")


class Form(Enum):
    """How a span is written."""

    PAIR = auto()  # "[2, 5]"
    RANGE = auto()  # "2-5 s", "between 2 and 5"
    ENDS = auto()  # "starts at 2 and ends at 5", '"start": 2, "end": 5'
    LENGTH = auto()  # "starts at 2 and lasts 3 s"


class Number(NamedTuple):
    """A number in a reply, with its unit and its place."""

    amount: float
    scale: float | None  # Its unit in seconds, if a unit of time is written.
    start: int
    end: int
    lead: str  # The text since the number before, up to `_LOOK_BACK` characters.


class Span(NamedTuple):
    """Two numbers that belong together."""

    form: Form
    first: Number
    second: Number

    @property
    def start(self) -> int:
        """Where the span starts in the text."""
        return min(self.first.start, self.second.start)

    @property
    def end(self) -> int:
        """Where the span ends in the text."""
        return max(self.first.end, self.second.end)


class Found(NamedTuple):
    """The spans of a reply, and the times that belong to none."""

    spans: list[Span]
    loose: list[Number]  # Times that open or close a span which the reply never completes.


def find_spans(text: str) -> Found:
    """The spans of a tidied reply, in order.

    >>> found = find_spans("[1, 2], 3-4 s, and it starts at 5 s, peaks at 6 s and ends at 7 s")
    >>> [(span.form.name, span.first.amount, span.second.amount) for span in found.spans]
    [('PAIR', 1.0, 2.0), ('RANGE', 3.0, 4.0), ('ENDS', 5.0, 7.0)]
    """
    numbers = _numbers(text)
    spans, singles = [], []
    place = 0
    while place < len(numbers):
        form = _joined(text, *numbers[place : place + 2]) if place + 1 < len(numbers) else None
        if form is None:
            singles.append(numbers[place])
            place += 1
            continue
        first, second = numbers[place : place + 2]
        place += 2
        if form is Form.RANGE and place < len(numbers) and re.fullmatch("[-–]", numbers[place].lead):
            first = first._replace(amount=math.nan)  # "2-5-8" is no span, and spoils the reading.
        spans.append(Span(form, first, second))
    fields = [number for number in singles if _FIELD.search(number.lead[-4:])]
    if "{" in text and any(_keyword_of(number) == "start" for number in fields):
        singles = fields  # A number within a description, as in "goes to the 94th floor", ends no span.
    worded, loose = _by_keywords(text, singles)
    return Found(sorted(spans + worded, key=lambda span: span.start), loose)


def _keyword_of(number: Number) -> str | None:
    """Whether the words just before `number` make it a "start", an "end" or a "length"."""
    keywords = list(_KEYWORD.finditer(number.lead))
    if not keywords or _COUNTED.search(number.lead[-12:]):
        return None
    if not _KEYWORD_REACH.fullmatch(number.lead, keywords[-1].end()):
        return None
    if keywords[-1]["end"] and number.lead.endswith("after "):
        return None  # "It stops after 5 s" may be a time or a length.
    # In "starts at the end of the squat at 3 s", the verb decides.
    verbs = [word for word in keywords if word["length"] or not number.lead.startswith(" of ", word.end())]
    return (verbs or keywords)[-1].lastgroup


def _numbers(text: str) -> list[Number]:
    numbers: list[Number] = []
    previous_end = 0
    for time in times_in(text):
        start = time.start()
        if start != previous_end and "a" <= text[start - 1] <= "z":
            continue  # Part of a name, such as "t1" or "mp4".
        amount, scale = amount_and_scale(time)
        lead = text[max(previous_end, start - _LOOK_BACK) : start]
        if lead.endswith("-") and _NEGATIVE.search(lead):
            amount, lead = -amount, lead[:-1]
        numbers.append(Number(amount, scale, start, time.end(), lead))
        previous_end = time.end()
    return numbers


def _joined(text: str, first: Number, second: Number) -> Form | None:
    """How two neighbouring numbers form a span by what stands between them, if they do."""
    gap = second.lead
    if gap.strip() in (",", ";") and _PAIR_OPENS.search(first.lead) and _PAIR_CLOSES.match(text, second.end):
        return Form.PAIR
    if _RANGE.fullmatch(gap) and not _heads_an_entry(text, first, second):
        return Form.RANGE
    if _AND.fullmatch(gap) and _BETWEEN.search(first.lead):
        return Form.RANGE
    if first.scale and _UNTIL.fullmatch(gap) and first.lead.endswith((" at ", " around ")):
        return Form.ENDS
    return None


def _heads_an_entry(text: str, first: Number, second: Number) -> bool:
    """Whether `first` only numbers an entry, as in "rep 1 - 4 s to 6 s"."""
    is_set_off = first.scale is None and second.lead in (" - ", " – ", " — ")
    return is_set_off and bool(_ANOTHER_RANGE.match(text, second.end))


def _by_keywords(text: str, numbers: list[Number]) -> tuple[list[Span], list[Number]]:
    """Pair each start with the end or the length that follows it. In one sentence or object, the end may come first."""
    spans, loose = [], []
    start: Number | None = None
    end: Number | None = None
    for number in numbers:
        keyword = _keyword_of(number)
        if keyword and _RELATIVE.match(text, number.end):
            number = number._replace(amount=math.nan)
        if keyword == "start" and end and not _APART.search(number.lead):
            spans.append(Span(Form.ENDS, number, end))
            end = None
        elif keyword == "start":
            loose += [left for left in (start, end) if left]
            start, end = number, None
        elif keyword and start:
            is_a_length = keyword == "length" or text.startswith(" later", number.end)
            spans.append(Span(Form.LENGTH if is_a_length else Form.ENDS, start, number))
            start = None
        elif keyword == "end":
            loose += [end] if end else []
            end = number
        elif number.scale and _AGAIN.search(number.lead):
            loose.append(number)
    return spans, loose + [left for left in (start, end) if left]
