"""Times as people write them, alone and in spans.

`seconds` reads one time. `find_spans` pairs a reply's numbers, and `in_seconds` keeps the pairs that are times.
"""

import math
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from analysis.parsing.wording import any_of

# --- One time

_NUMBER = r"(?:\d++(?:[.,]\d++)*+|\.\d++)"
_HOURS, _MINUTES = r"(?:hours?|hrs?|h)", r"(?:minutes?|mins?|minutos?|minuten|分钟|分)"
_SECONDS = r"(?:seconds?|secs?|segundos?|sekunden?|secondes?|s|秒)"
_MILLISECONDS = r"(?:milliseconds?|msecs?|ms)"
_WORD_ENDS = r"(?![A-Za-z])"
_THEN = r"\.?,? ?(?:and )?"

# "01:05", "1:01:05.5", "00:01,500"
_CLOCK = r"\d{1,3}+(?::\d\d?+){1,2}+(?:\.\d++|,\d{1,3}+(?![\d:]))?+(?!:?\d)"
# "1 minute and 5 seconds", "1m5s", "1 min 5", "1'05"
_IN_PARTS = (
    rf"(?:(?P<hours>\d++) ?{_HOURS}{_THEN})?(?P<minutes>\d++) ?"
    rf"(?:(?:{_MINUTES}|m){_THEN}(?={_NUMBER} ?{_SECONDS}{_WORD_ENDS})|(?:{_MINUTES} ?|m|')(?=\d\d?(?![\d:]| ?m)))"
    rf"(?P<seconds>{_NUMBER})(?: ?{_SECONDS}{_WORD_ENDS})?"
)
_UNIT = rf"(?:th|st|nd|rd)?[ -]?(?P<unit>{_MILLISECONDS}|{_SECONDS}|{_MINUTES}|{_HOURS}){_WORD_ENDS}"
_DIGIT = re.compile(r"\d")
_TIME = re.compile(rf"(?:{_IN_PARTS}|(?:(?P<clock>{_CLOCK})|(?P<number>{_NUMBER}(?::\d++)*+))(?:{_UNIT})?)", re.I)

_SCALES = ((_MILLISECONDS, 0.001), (_SECONDS, 1.0), (_MINUTES, 60.0), (_HOURS, 3600.0))
_UNITS = [(re.compile(names, re.I), scale) for names, scale in _SCALES]
_DECIMAL = re.compile(r"\d*+(?:\.\d++|,\d\d?)?")
TOO_LONG = 1e9  # No time is this many seconds.


def times_in(text: str) -> Iterator[re.Match[str]]:
    """Each number in `text`, with its unit of time if it has one."""
    position = 0
    while digit := _DIGIT.search(text, position):
        start = digit.start()
        if start > position and text[start - 1] == "." and not text[start - 2 : start - 1].strip(" [(-"):
            start -= 1  # ".5"
        time = _TIME.match(text, start)
        position = time.end() if time else digit.end()
        if time:
            yield time


def _scale_of(unit: str) -> float | None:
    """How many seconds `unit` is, or None if it is no unit of time.

    >>> _scale_of("min"), _scale_of("ms"), _scale_of("frames")
    (60.0, 0.001, None)
    """
    return next((scale for names, scale in _UNITS if names.fullmatch(unit)), None)


def amount_and_scale(time: re.Match[str]) -> tuple[float, float | None]:
    """One of `times_in` as a number, NaN if it is malformed, and its unit in seconds, None if it has none."""
    if time["minutes"]:
        return _decimal(time["hours"] or "0") * 3600 + _decimal(time["minutes"]) * 60 + _decimal(time["seconds"]), 1.0
    if time["clock"]:
        total, *parts = map(float, time["clock"].replace(",", ".").split(":"))
        for part in parts:
            total = total * 60 + part if part <= 60 else math.nan  # No clock shows 00:17:80.
        return round(total, 9), 1.0
    return _decimal(time["number"]), _scale_of(time["unit"]) if time["unit"] else None


def seconds(text: str) -> float:
    """`text` in seconds if it is one time and nothing else, and otherwise NaN.

    >>> [seconds(text) for text in ("1.5", "00:01.5", "1,5 s", "1500 ms", "1 min and 5 s", "frame 3")]
    [1.5, 1.5, 1.5, 1.5, 65.0, nan]
    """
    time = _TIME.fullmatch(text.strip())
    if time is None:
        return math.nan
    amount, scale = amount_and_scale(time)
    return round(amount * (scale or 1), 9)


def _decimal(digits: str) -> float:
    """A comma before one or two digits is a decimal point. "1,500" could be read two ways, so it is not read."""
    if not _DECIMAL.fullmatch(digits):
        return math.nan
    value = float(digits.replace(",", "."))
    return value if value < TOO_LONG else math.nan


# --- Times that are spelt out

_BELOW_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_BELOW_TWENTY.split())}
NUMBER_WORDS |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}

_NUMBER_WORD = rf"(?:{'|'.join(NUMBER_WORDS)})\b"
SPELT_NUMBER = rf"(?:(?:{'|'.join(_TENS.split())})[- ])?{_NUMBER_WORD}"
_SPELT_UNIT = r"(?: and a half)?[- ](?:second|minute)"
_SPELT = re.compile(
    rf"\b(?<!hundred )(?<!point ){SPELT_NUMBER}(?={_SPELT_UNIT}| (?:to|and) {SPELT_NUMBER}{_SPELT_UNIT})"
)
_A_MINUTE = re.compile(r"\ba(?<!half a) minute\b")
_HALF = re.compile(r"(\d)( minutes?| seconds?)? and a half")


def in_digits(text: str) -> str:
    """Lower-case `text`, with each spelt-out number of seconds or minutes in digits.

    >>> in_digits("one of them, from three to twenty-five seconds"), in_digits("a minute and a half")
    ('one of them, from 3 to 25 seconds', '1.5 minute')
    """
    text = _SPELT.sub(lambda words: str(sum(NUMBER_WORDS[word] for word in re.split("[- ]", words[0]))), text)
    text = _A_MINUTE.sub("1 minute", text)
    return _HALF.sub(r"\1.5\2", text)


# --- Pairing numbers into spans, whatever they turn out to measure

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
_NEGATIVE = re.compile(r"(?:[\[(]|(?:start|end|time): )-\Z")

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


def find_spans(text: str) -> tuple[list[Span], list[Number]]:
    """The spans of a normalized reply in order, and the times that open or close one which it never completes.

    >>> spans, _ = find_spans("[1, 2], 3-4 s, and it starts at 5 s, peaks at 6 s and ends at 7 s")
    >>> [(span.form.name, span.first.amount, span.second.amount) for span in spans]
    [('PAIR', 1.0, 2.0), ('RANGE', 3.0, 4.0), ('ENDS', 5.0, 7.0)]
    """
    numbers = _numbers_in(text)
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
    return sorted(spans + worded, key=lambda span: span.start), loose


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


def _numbers_in(text: str) -> list[Number]:
    numbers: list[Number] = []
    previous_end = 0
    for time in times_in(text):
        start = time.start()
        if start != previous_end and "a" <= text[start - 1] <= "z":
            continue  # Part of a name, such as "t1" or "mp4".
        amount, scale = amount_and_scale(time)
        lead = text[max(previous_end, start - _LOOK_BACK) : start]
        if _NEGATIVE.search(lead):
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


# --- Telling spans of time from spans of frames, degrees or repetitions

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


class TimeSpan(NamedTuple):
    """A span of time, and where it stands in the text."""

    interval: tuple[float, float]
    start: int
    end: int
    form: Form
    is_surely_time: bool  # False for a bare "2-5" or "(2, 5)", which might yet count something else.


def in_seconds(text: str, spans: list[Span]) -> list[TimeSpan]:
    """Those of `spans` that are times. A unit carries over to the other spans of its list.

    >>> text = "frames 3-5 and 8-9, at 70-80°, from 1 to 2 minutes"
    >>> [span.interval for span in in_seconds(text, find_spans(text)[0])]
    [(60.0, 120.0)]
    """
    scales = _shared_backwards(text, spans, [_scale(text, span) for span in spans])
    declared = _UNIT_FIELD.search(text)
    default = (_scale_of(declared[1]) or _NOT_TIME) if declared else None
    headings: dict[Form, float] = {}  # "Frames:" holds for the later spans of the same form.
    time_spans = []
    for span, written in zip(spans, scales, strict=True):
        heading = None if span.first.scale or span.second.scale else _scale_before(span.first)
        if heading is not None:
            headings[span.form] = heading
        elif _TIME_BEFORE.search(span.first.lead):
            headings.pop(span.form, None)
        scale = written if written is not None else headings.get(span.form, default)
        if scale == _NOT_TIME or (scale is None and not _could_be_time(text, span)):
            continue
        is_surely_time = scale is not None or span.form in (Form.ENDS, Form.LENGTH)
        time_spans.append(TimeSpan(_interval(span, scale or 1.0), span.start, span.end, span.form, is_surely_time))
    return time_spans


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
        return _scale_of(unit[1])
    return _scale_before(span.first)


def _scale_before(number: Number) -> float | None:
    lead = number.lead[-60:]
    if unit := _UNIT_BEFORE.search(lead):
        return _scale_of(unit[1])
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
