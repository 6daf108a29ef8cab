"""Telling spans of time from spans of frames, degrees or repetitions, and putting them in seconds."""

import re
from typing import NamedTuple

from analysis.parsing.intervals.spans import Form, Number, Span
from analysis.parsing.phrases import any_of
from analysis.parsing.times import scale_of

_NOT_TIME = 0.0  # The scale of anything that is not a time.

_OTHER_THING = any_of(
    r"frames?, images?, indices, index, idx, reps?, repetitions?, sets?, rounds?, steps?, pixels?, px, degrees?, deg, "
    r"angles?, coordinates?, coords?, positions?, points?, bbox, box, keypoints?, scale, scores?, confidence, "
    r"severity, rating, percent\w*, counts?, ages?, xy, size, resolution"
)
_LINKING = any_of(
    r"numbers?, nos?\., ids?, range, ranges, span, spans, intervals?, of, is, are, was, at, from, between, about, "
    r"around, stays, goes, drops, rises, changes, ranging, varies, start\w*, begin\w*, end, interest, with, the, error"
)
_OTHER_BEFORE = re.compile(rf"\b{_OTHER_THING}(?:[\s:=#()\[{{'-]|{_LINKING}\b)*+$")
_ABOUT_FRAMES = re.compile(r"\b(?:frames?|indices)\b[^.,;\n]*+\s?[-\[\s]*+$")
_LOOKING_AT_FRAMES = re.compile(
    r"(?:based on|from|looking at|analy[sz]ing|reviewing|given) (?:the|these) (?:\w+ )?(?:frames|images)\W+$"
)
_OTHER_AFTER = re.compile(
    r"[\])]{0,2} ?\(?(?:[°%]|(?:in |as )?(?:more |full |\w+th )?"
    r"(?:frames?|reps?|repetitions?|sets?|times|pixels?|px|degrees?|deg|percent|cm|mm|m|meters?|metres?|inch|inches|"
    r"feet|ft|kg|kilos?|lbs?|pounds?|bpm|fps|hz|x|steps?|squats|years?|fractions?|normali[sz]ed)"
    r"\b(?!:? ?\d| ?:))"
)
_UNIT_WORD = r"(milliseconds?|ms|seconds?|secs?|s|minutes?|mins?)"
_UNIT_BEFORE = re.compile(rf"(?<![\w']){_UNIT_WORD}[\s:=()\[{{'-]*+(?:(?:start|from):? )?$")
_UNIT_AFTER = re.compile(rf"[\])]{{1,2}} ?\(?(?:in )?{_UNIT_WORD}\b(?! ?:)")
_UNIT_FIELD = re.compile(r"\bunits?'?: '?([a-z]+)")
_TIME_BEFORE = re.compile(r"\b(?:times?|timestamps?|intervals?|segments?|spans?|answer)[\s:=\[('-]*+$")
_LIST_GAP = re.compile(r"(?:[\s,;\[\]()]|and\b|from\b|between\b|again\b|then\b)*+")

# Without a unit, "2-5" is a time only among words that leave nothing else for it to count.
_NEUTRAL_BEFORE = re.compile(
    r"(?:^|[^a-z\s]|\n|\b(?:from|between|at|during|in|around|about|approximately|and|again|then|occurs|"
    r"times?|timestamps?|intervals?|segments?|spans?|range|error|fault|t)(?: is| are)?|\b(?:it|that|answer) is)\s*$"
)
_NEUTRAL_AFTER = re.compile(
    r" ?(?:$|[^a-z ])| (?:and|or|when|where|while|as|in|the|he|she|they|his|her|it|with|but|then)\b"
)


class Timed(NamedTuple):
    """A span of time, and where it stands in the text."""

    interval: tuple[float, float]
    start: int
    end: int
    form: Form
    is_sure: bool  # False for a bare "2-5" or "(2, 5)", which might yet count something else.


def in_seconds(text: str, spans: list[Span]) -> list[Timed]:
    """Those of `spans` that are times. A unit carries over to the other spans of its list.

    >>> from analysis.parsing.intervals.spans import find_spans
    >>> text = "frames 3-5 and 8-9, at 70-80°, from 1 to 2 minutes"
    >>> [timed.interval for timed in in_seconds(text, find_spans(text).spans)]
    [(60.0, 120.0)]
    """
    scales = _shared_backwards(text, spans, [_scale(text, span) for span in spans])
    declared = _UNIT_FIELD.search(text)
    default = (scale_of(declared[1]) or _NOT_TIME) if declared else None
    headings: dict[Form, float] = {}  # "Frames:" holds for the later spans of the same form.
    timed = []
    for span, written in zip(spans, scales, strict=True):
        heading = None if span.first.scale or span.second.scale else _scale_before(span.first)
        if heading is not None:
            headings[span.form] = heading
        elif _TIME_BEFORE.search(span.first.lead):
            headings.pop(span.form, None)
        scale = written if written is not None else headings.get(span.form, default)
        if scale == _NOT_TIME or (scale is None and not _could_be_time(text, span)):
            continue
        is_sure = scale is not None or span.form in (Form.ENDS, Form.LENGTH)
        timed.append(Timed(_interval(span, scale or 1.0), span.start, span.end, span.form, is_sure))
    return timed


def _scale(text: str, span: Span) -> float | None:
    """The unit that is written at the span: on its numbers, after them, or before them."""
    for number in (span.first, span.second):
        if number.scale is None and _OTHER_AFTER.match(text, number.end):
            return _NOT_TIME
        if number.scale is None and span.form is Form.ENDS and _scale_before(number) == _NOT_TIME:
            return _NOT_TIME
    if span.second.scale or span.first.scale:
        return span.second.scale or span.first.scale
    if unit := _UNIT_AFTER.match(text, span.end):
        return scale_of(unit[1])
    return _scale_before(span.first)


def _scale_before(number: Number) -> float | None:
    lead = number.lead[-60:]
    if unit := _UNIT_BEFORE.search(lead):
        return scale_of(unit[1])
    if _LOOKING_AT_FRAMES.search(lead) or (_TIME_BEFORE.search(lead) and "frame" not in lead[-20:]):
        return None
    return _NOT_TIME if _OTHER_BEFORE.search(lead) or _ABOUT_FRAMES.search(lead) else None


def _shared_backwards(text: str, spans: list[Span], scales: list[float | None]) -> list[float | None]:
    """In "2-5 and 8-9 s", the unit at the end of the list is that of the spans before it."""
    shared = list(scales)
    for place in reversed(range(len(spans) - 1)):
        is_listed = _LIST_GAP.fullmatch(text, spans[place].end, spans[place + 1].start)
        if shared[place] is None and is_listed:
            shared[place] = shared[place + 1]
    return shared


def _could_be_time(text: str, span: Span) -> bool:
    if span.form is not Form.RANGE:
        return True
    return bool(_NEUTRAL_BEFORE.search(span.first.lead[-30:]) and _NEUTRAL_AFTER.match(text, span.end))


def _interval(span: Span, scale: float) -> tuple[float, float]:
    first = span.first.amount * (span.first.scale or scale)
    second = span.second.amount * (span.second.scale or scale)
    if span.form is Form.LENGTH:
        second += first
    return round(first, 9), round(second, 9)
