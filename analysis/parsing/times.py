"""Times as people write them. The parsers of intervals and of actions both read theirs here."""

import math
import re
from collections.abc import Iterator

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
_TOO_LONG = 1e9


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


def scale_of(unit: str) -> float | None:
    """How many seconds `unit` is, or None if it is no unit of time.

    >>> scale_of("min"), scale_of("ms"), scale_of("frames")
    (60.0, 0.001, None)
    """
    return next((scale for names, scale in _UNITS if names.fullmatch(unit)), None)


def amount_and_scale(time: re.Match[str]) -> tuple[float, float | None]:
    """One of `times_in` as a number, NaN if it is malformed, and its unit in seconds, None if it has none."""
    if time["minutes"]:
        return _number(time["hours"] or "0") * 3600 + _number(time["minutes"]) * 60 + _number(time["seconds"]), 1.0
    if time["clock"]:
        total = 0.0
        for part in time["clock"].replace(",", ".").split(":"):
            total = total * 60 + float(part)
        return round(total, 9), 1.0
    return _number(time["number"]), scale_of(time["unit"]) if time["unit"] else None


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


def _number(digits: str) -> float:
    """A comma before one or two digits is a decimal point. "1,500" could be read two ways, so it is not read."""
    if not _DECIMAL.fullmatch(digits):
        return math.nan
    value = float(digits.replace(",", "."))
    return value if value < _TOO_LONG else math.nan
