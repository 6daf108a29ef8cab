"""From a reply to one number, such as a rating or a count.

The number that a reply announces counts before that of its conclusion, and that before a mere mention. Where two
different ones have the same standing, there is no answer.
"""

import math
import re
from typing import NamedTuple

from analysis.parsing.reasoning import final_text
from analysis.parsing.times import NUMBER_WORDS, SPELT_NUMBER
from analysis.parsing.wording import is_meant, refuses, revises, sentence_after, sentence_before, strip_markup

_PLAIN = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d+)(?:[eE][+-]?\d{1,3})?")
_DIGITS = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,5}(?!\d)(?:\.\d+)?|\d+,\d{1,2}(?![\d,])|\d+(?:\.\d+)?|\.\d+)"
_NUMBER = re.compile(rf"(?<![a-z\d.^])(?:(?<![)%])-)?{_DIGITS}(?!\d|\.\d|(?:st|nd|rd|th|d)\b)")
_SPELT = re.compile(rf"\b(?:(?:an?|one) hundred(?: and)?(?: {SPELT_NUMBER})?|{SPELT_NUMBER})")
_OTHER_WORDS = {
    r"\bonce\b(?= ?(?:[.,!]|$|or\b|in\b))(?<!at once)": "1 time",
    r"\btwice\b(?! as| the)": "2 times",
    r"\bthrice\b": "3 times",
    r"(?<=\d)(?: and a half| 1⁄2)": ".5",
    r"(?<=\d) point (?=\d)": ".",
    r"\b(?:minus|negative) (?=\d)": "-",
}
_NUMBERING = re.compile(r"^(?:step )?\d{1,2}[.):] (?=[a-z])", re.M)
_COUNTS_OR_RATES = re.compile(r"how many (?!sec|min|deg|kilo)|\b(?:count|rate the|rating|score)\b")
_MEASURE = re.compile(r"[ -]?(?:°|(?:s|secs?|seconds?|minutes?|degrees?|kg|lbs?)\b)")  # It is no count or rating.
_SCALE = re.compile(
    r"(?:(?<=\d) ?/ ?(?=(?:5|10|20|100)(?:\.0)?(?![.,]?\d))|\bout of (?:a possible )?|"
    r"\bscale (?:of |from )?\(?\d+ ?(?:to|-|–) ?|\(?\b[01] ?(?:to|-|–) ?(?=\d+\)?(?: scale|:)))"
    r"(?P<top>\d+(?:\.\d+)?)\)?|\b(?P<points>\d+)-point scale"
)
_SCALE_ASKED = re.compile(r"(?:\b[01] ?(?:\([^()]{1,30}\) )?(?:to|and|-|–) ?|\bout of )(\d+)")
_SCALE_END = re.compile(r"\b(?:where|with|and) \d+ (?:is|being|means)\b")
# What makes a number a part of something else: a range, a bound, a sum, a time of day, a larger number.
_JOINT = r"(?:[-–—~+×x/⁄÷:^±]|\\times|\\cdot|\\frac\{|\}\{|to|or|(?:or |, )?(?:maybe|perhaps|possibly))"
_PART_BEFORE = re.compile(
    rf"(?:\d[%°)]?(?: times| reps)? ?{_JOINT}|\\frac\{{|sqrt[{{(]?|[√<>≤≥]|between(?: \S+ and)?|at (?:least|most)|"
    r"up to|\b(?:over|under|above|below|hundred|thousand|after|before|frames?|figure|step)) ?$"
)
_PART_AFTER = re.compile(
    rf"[%°]?(?: times| reps)? ?{_JOINT} ?[(\d]| ?(?:\^|\+|π|√|\\pi|\\sqrt|e[+-]?\d|k\b|\?)|"
    r" (?:or (?:more|less|fewer)|hundred|thousand|million|billion|dozen|thirds?|quarters?|frames?|means)\b"
)
_ABOUT = r"(?: ?(?:is|be|would|will|of|about|around|approximately|roughly|an?|[:=≈~{\[\"'\n]))* ?$"
_ANNOUNCEMENTS = (  # The strongest first. Each is matched against the words before a number.
    re.compile(rf"\bfinal (?:\w+ )?(?:answer|score|rating|count|value){_ABOUT}"),
    re.compile(rf"\banswer(?: to (?:the|your) question)?{_ABOUT}"),
    re.compile(rf"\b(?:overall(?: \w+)?(?: score| rating)?|^total(?: count| reps| repetitions)?){_ABOUT}"),
    re.compile(rf"(?:^\W*(?:count|rep\w*s)|\b(?:score|rating|(?:rate|give) (?:it|this|the)(?: \w+)?)){_ABOUT}"),
)
_CONCLUDES = re.compile(r"\W*(?:so|therefore|thus|hence|in total|in all|altogether|overall)\b")
_MOST_NUMBERS = 2000


class _Mention(NamedTuple):
    value: float  # NaN where it is only a part of something, or on another scale than the question's.
    before: str  # The words of its sentence.
    after: str
    start: int
    end: int


def plain_number(text: str) -> float | None:
    """The value of a text that is a number and nothing else, as a program writes it."""
    return float(text) if _PLAIN.fullmatch(text) and math.isfinite(float(text)) else None


def parse_number(reply: str, question: str = "") -> float | None:
    """The number that a reply gives as its answer, or None.

    >>> parse_number("I would rate it 7.5 out of 10."), parse_number("He jumps three times."), parse_number("3 or 4")
    (7.5, 3.0, None)
    """
    reply = final_text(reply).strip()
    if (plain := plain_number(reply)) is not None:
        return plain
    text, mentions = _mentions(reply, _normalized(question))
    meant = [one for one in mentions if is_meant(one.before)]
    for announcement in _ANNOUNCEMENTS:
        if announced := [one for one in meant if announcement.search(one.before)]:
            return _sole(announced, mentions, text)
    if refuses(text) or "enough information" in text:
        return None
    if totals := [
        one for one in meant if re.match(r"(?: [a-z-]+)? in (?:total|all)\W*$", text[one.end : one.end + 40])
    ]:
        return _sole(totals, mentions, text)
    if meant and not meant[0].start and re.match(r"\S+\.?(?:\n|(?<=\.) )", text):  # The number, and then its reasons.
        return _sole(meant[:1], mentions, text)
    last = [one for one in mentions if one.start - len(one.before) == mentions[-1].start - len(mentions[-1].before)]
    if last and _CONCLUDES.match(last[0].before):
        results = [one for one in last if "=" not in one.after]
        return _sole(results, mentions, text) if set(results) <= set(meant) else None
    return _sole(mentions, mentions, text) if meant == mentions else None


def supports_number(reply: str, quote: str, value: float) -> bool:
    """Whether `quote`, which a reader took from `reply`, states this number. "None" and "never" state 0."""
    words = _normalized(quote)
    if not words or not re.search(rf"(?<![\d-])(?<!\d[.,]){re.escape(words)}(?![.,]?\d)", _normalized(reply)):
        return False
    if refuses(words):
        return False
    if stated := [one.value for one in _mentions(quote, "")[1]]:  # The "3" of "3 or 4" is no number in the reply.
        return value in stated and value in [one.value for one in _mentions(reply, "")[1]]
    return value == 0 and bool(re.search(r"\b(?:no|none|not|never)\b|n't", words))


def _sole(chosen: list[_Mention], mentions: list[_Mention], text: str) -> float | None:
    """The one value of the chosen mentions, unless the reply goes on to change its mind."""
    values = {one.value for one in chosen}
    if len(values) != 1 or not math.isfinite(value := values.pop()):
        return None
    goes_on = any(one.start > chosen[-1].start and one.value != value for one in mentions)
    return None if goes_on and revises(text[chosen[-1].start :]) else value


def _mentions(reply: str, question: str) -> tuple[str, list[_Mention]]:
    """The reply's text without its scales, and its numbers, except the question's own and those of another unit."""
    text = _normalized(reply)
    tops = {float(scale["top"] or scale["points"]) for scale in _SCALE.finditer(text)}
    asked = set(map(float, _SCALE_ASKED.findall(question)))
    is_on_another_scale = bool(tops and asked and not tops & asked)
    text = _SCALE_END.sub("", _SCALE.sub("", text)).strip()
    numbers, mentions = list(_NUMBER.finditer(text)), []
    for number in numbers if len(numbers) <= _MOST_NUMBERS else []:
        before, after = sentence_before(text, number.start()), sentence_after(text, number.end())
        is_part = _PART_BEFORE.search(before[-30:]) or _PART_AFTER.match(text, number.end())
        value = math.nan if is_part or is_on_another_scale else _value(number[0])
        phrase = " ".join([*before.split()[-2:], number[0]])
        is_repeated = len(before.split()) > 1 and re.search(rf"{re.escape(phrase)}(?![.,]?\d)", question)
        if not is_repeated and not (_MEASURE.match(after) and _COUNTS_OR_RATES.search(question)):
            mentions.append(_Mention(value, before, after, *number.span()))
    return text, mentions


def _value(digits: str) -> float:
    """A comma parts the thousands in 1,200, and the decimals in 7,5."""
    return float(digits.replace(",", "." if re.search(r",\d{1,2}$", digits) else ""))


def _normalized(text: str) -> str:
    """In lower case, without mark-up, and with numbers in digits."""
    text = re.sub(r"(?<=\d) ?\* ?(?=\d)", " × ", text).replace("½", " ½")  # Else their digits would run together.
    text = strip_markup(re.sub("(?=[⁰¹²³⁴-⁹])", "^", text)).lower()
    text = _SPELT.sub(lambda words: _in_digits(words, text), text)
    for pattern, digits in _OTHER_WORDS.items():
        text = re.sub(pattern, digits, text)
    if _NUMBERING.search(text, 1):  # At the very start alone, it is an answer with its reason.
        text = _NUMBERING.sub("", text)
    return re.sub(r"(?<=:)\n+", " ", text)


def _in_digits(words: re.Match[str], text: str) -> str:
    if words[0] == "one" and not _one_counts(
        text[max(0, words.start() - 12) : words.start()], text[words.end() :][:12]
    ):
        return words[0]
    _, hundred, rest = words[0].rpartition("hundred")
    return str(100 * bool(hundred) + sum(NUMBER_WORDS.get(word, 0) for word in re.split("[- ]", rest)))


def _one_counts(before: str, after: str) -> bool:
    """Whether the word "one" is an amount, as in "there is one jump", and not as in "this one" or "on one leg"."""
    if re.search(r"\b(?:the|this|that|no|\w+est) $", before) or re.match(r" (?:of|can|could|may|might|must)\b", after):
        return False
    is_led_to = re.search(r"(?:\b(?:is|are|was|only|just|exactly)|:) $", before)
    return bool(is_led_to or re.match(r"(?! [a-z])| (?:rep|(?:time|point|out of|and a half|or|to)\b)", after))
