"""Which time intervals a reply gives.

1. `normalize` rewrites tables and mark-up as plain words.
2. `times.py` pairs the numbers into spans, and keeps those that are times.
3. Spans that are given as JSON are the answer, if there are any.
4. Otherwise the spans in prose are, if they belong together. Those that are given for another reason, such as the
   clip's own length or a stretch of good form, are set aside first.
"""

import json
import math
import re
from bisect import bisect_right
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from analysis.parsing.reasoning import final_text
from analysis.parsing.times import Form, Number, TimeSpan, find_spans, in_digits, in_seconds
from analysis.parsing.wording import (
    MOST_PLACES,
    SUPPOSITION,
    Phrases,
    any_of,
    last_thought,
    refuses,
    retracts,
    sentence_after,
    sentence_before,
    strip_markup,
    thinks_aloud,
)

Interval = tuple[float, float]

_ANNOUNCEMENT = re.compile(r"final answer|answer ?:")
# Within a sentence, and so not in JSON, these repeat the question. They say nothing for the writer.
_QUOTED_WORDS = re.compile(r'(?:(?<=[A-Za-z] )|\A)["“][A-Za-z]+ [^"“”\d\n]{1,300}["”](?!:)')


def parse_intervals(reply: str, *, cut_off: bool = False) -> list[Interval] | None:
    """The distinct intervals in seconds, as written. `[]` means "it never occurs", and None that the reply is unread.

    `cut_off` says that the token limit ended the reply. Then only a list of spans that was closed counts.

    >>> parse_intervals("The clip runs from 0 to 30 s. The sag begins at 00:04 and lasts 3 seconds.")
    [(4.0, 7.0)]
    >>> parse_intervals("The error was not detected."), parse_intervals("Frames: [12, 20]")
    ([], None)
    """
    final = final_text(reply)
    if best := _best_candidate(final):
        return [best]
    text = normalize(_QUOTED_WORDS.sub("this", final) if re.search(r"\d", final) else final)
    if cut_off and thinks_aloud(text):
        return None
    text = _from_last_announcement(text)
    any_spans, loose = find_spans(text)
    spans = in_seconds(text, any_spans)
    listed = [block for block in _blocks(text, spans) if not _is_background(text, block.start, block.end)]
    if listed:
        return _from_lists(text, listed, cut_off)
    if _gives_an_empty_list(text, spans, cut_off):
        return []
    if cut_off:
        return None
    if not any_spans:
        return [] if _says_never(text) else None
    return _from_prose(text, spans, loose)


def _best_candidate(reply: str) -> Interval | None:
    """Rows of [start, end, confidence] are rivals, of which a moment retrieval model means the best."""
    try:
        rows = json.loads(reply, parse_int=float)
    except (ValueError, RecursionError):
        return None
    rows = rows if isinstance(rows, list) and rows and isinstance(rows[0], list) else [rows]
    if not all(isinstance(row, list) and [type(number) for number in row] == [float] * 3 for row in rows):
        return None
    scores = [row[2] for row in rows]
    are_ranked = len(set(scores)) > 1 and scores == sorted(scores, reverse=True) and any(score % 1 for score in scores)
    start, end, _ = max(rows, key=lambda row: row[2])
    is_scored = are_ranked or all(0 <= score <= 1 for score in scores)
    # Three rising numbers, such as [0.2, 0.4, 0.9], may as well be three moments.
    are_moments = len(rows) == 1 and start <= end <= scores[0]
    return (start, end) if is_scored and not are_moments and math.isfinite(start + end) else None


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


def _distinct(spans: list[TimeSpan]) -> list[Interval] | None:
    intervals = list(dict.fromkeys(span.interval for span in spans))
    if not intervals or any(math.isnan(start + end) for start, end in intervals):
        return None
    return intervals


# --- Tables, tags and wrapped times as plain words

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


def normalize(reply: str) -> str:
    """The lower-case text that the rules for intervals read.

    >>> normalize("<start>3</start><end>8</end>"), normalize("[00:03] - [00:08]"), normalize("[[2,5]]")
    ('start: 3 end: 8', '00:03 - 00:08', '[[2, 5]]')
    """
    for latex, words in _ARROWS.items():
        reply = reply.replace(latex, words)
    text = strip_markup(_NAMING_TAG.sub(r" \1: ", reply))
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


# --- Spans that are given as data, in a JSON list or object

_BRACKET = re.compile(r"[\[\]{}]")
_EMPTY_LIST = re.compile(r"\[\s?\]")
_LIST_OF_ENDS = r"\bend\w*(?: times?)?'?: \["
_ROW_OF_THREE_NUMBERS = r"\[\s?[\d.]++,\s?[\d.]++,\s?\d"
_FLAGGED_AS_NO_FAULT = r"(?<!correct): false\b|correct: true\b"
_LABELLED_AS_NO_FAULT = r"(?:label|status|form|type): (?:correct|good|fine|normal|no error)\b"
_ODD_DATA = re.compile(rf"{_LIST_OF_ENDS}|{_ROW_OF_THREE_NUMBERS}|{_FLAGGED_AS_NO_FAULT}|{_LABELLED_AS_NO_FAULT}")


class _Block(NamedTuple):
    """An outermost bracket, and the spans within it."""

    start: int
    end: int
    is_nested: bool
    lists_are_closed: bool
    spans: list[TimeSpan]


def _blocks(text: str, spans: list[TimeSpan]) -> list[_Block]:
    """The lists of lists, and the objects, that hold any of `spans`. A lone "[2, 5]" is prose, not a block."""
    outermost = _outermost(text)
    starts = [block.start for block in outermost]
    for span in spans:
        place = bisect_right(starts, span.start) - 1
        if place >= 0 and span.end <= outermost[place].end:
            outermost[place].spans.append(span)
    return [block for block in outermost if block.spans and (block.is_nested or text[block.start] == "{")]


def _outermost(text: str) -> list[_Block]:
    found = []
    opened: list[str] = []
    start, is_nested = 0, False
    for bracket in _BRACKET.finditer(text):
        if bracket[0] in "[{":
            if not opened:
                start = bracket.start()
            is_nested = bool(opened)
            opened.append(bracket[0])
        elif opened:
            opened.pop()
            if not opened:
                found.append(_Block(start, bracket.end(), is_nested, True, []))
    if opened:
        found.append(_Block(start, len(text), is_nested, is_nested and "[" not in opened, []))
    return found


def _from_lists(text: str, listed: list[_Block], cut_off: bool) -> list[Interval] | None:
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


def _entries(text: str, block: _Block) -> list[TimeSpan]:
    """A block's spans, less any in a side field: beside "start" and "end", a "5-6 s" in a note is no entry."""
    spans = [span for span in block.spans if not _is_background(text, span.start, span.end)]
    for forms in ((Form.ENDS, Form.LENGTH), (Form.PAIR,)):
        if entries := [span for span in spans if span.form in forms]:
            return entries
    return spans


def _gives_an_empty_list(text: str, spans: list[TimeSpan], cut_off: bool) -> bool:
    lists = list(_EMPTY_LIST.finditer(text))
    if not lists or refuses(text) or retracts(text[lists[-1].end() :]):
        return False
    start, end = lists[-1].span()
    if SUPPOSITION.occur_in(sentence_before(text, start) + sentence_after(text, end)):
        return False
    if cut_off and (text.count("[") > text.count("]") or text.count("{") > text.count("}")):
        return False
    is_last_line = text.endswith("\n[]")
    return not spans or is_last_line or _answers_in_prose(text, spans) == []


# --- Spans that frame the answer: the clip's own length, or an example of the format

_VIDEO = any_of("video, clip, recording, footage")
_LEAD_IN = r"(?:[\s:=(\[{,']|from\b|between\b|about\b|at\b|start\b|roughly\b|approximately\b)*+$"

_COVERS = any_of(
    "runs, ran, lasts, spans, covers, goes, extends, plays, is, starts, begins, spanning, covering, running, lasting, "
    "duration, length, range, span"
)
_WATCHED = any_of("checked, watched, reviewed, examined, analy[sz]ed, looked at, scanned")
_NOT_AFTER_IN = r"(?<!in the )(?<!in this )"  # The subject of "the error in this clip starts at" is the error.
_BACKGROUNDS = (
    rf"{_NOT_AFTER_IN}{_VIDEO}(?: itself| provided)?,?(?: which| that)? {_COVERS}(?: is)?",  # "The clip runs from"
    rf"(?:whole|entire|full) {_VIDEO}|{_NOT_AFTER_IN}{_VIDEO}(?= ?\()|^{_VIDEO}|total duration",
    rf"(?:i|we)(?: have|'ve)? {_WATCHED}(?: \w+){{0,3}}",
    r"frames (?:\w+ )?(?:span|cover|sampled)",
    r"format(?: of| like| is| was)?|example|template|like",
)
_BACKGROUND_BEFORE = re.compile(rf"\b(?:{'|'.join(_BACKGROUNDS)}){_LEAD_IN}")
_BACKGROUND_AFTER = re.compile(rf"[\])]{{0,2}} (?:long )?(?:{_VIDEO}|format)\b")


def _is_background(text: str, start: int, end: int) -> bool:
    """Whether the span from `start` to `end` is the clip's own length, or an example of the format.

    >>> _is_background("the clip runs from 0 to 30 s", 19, 28), _is_background("it sags from 0 to 30 s", 13, 22)
    (True, False)
    """
    return bool(_BACKGROUND_BEFORE.search(sentence_before(text, start)[-80:]) or _BACKGROUND_AFTER.match(text, end))


# --- Words that say that the fault is not there

_FAULT = any_of("errors?, faults?, mistakes?, issues?, problems?, flaws?")
_DOES_NOT_SHOW = (
    r"(?:(?:does|did|is|was|are|were|do)(?: not|n't)|never|(?:is|was) never) "
    r"(?:occur|happen|appear(?!s? to)|show|present|observed|seen|visible|detected|found|there)"
)
_ELSEWHERE = any_of("again, after, before, outside, elsewhere, anywhere else, otherwise")
_ABSENCES = (
    rf"no (?!other|further|more|additional)(?:\w+ ){{0,2}}(?:{_FAULT}|intervals?|occurrences?|instances?)\b",
    rf"(?:{_FAULT}|it|this|that) {_DOES_NOT_SHOW}(?!\w* {_ELSEWHERE})",  # "The error was not detected"
    rf"(?:no (?:signs?|evidence) of|without|free of) (?:\w+ ){{0,2}}(?:{_FAULT}|it)\b",
    rf"(?:not|\w+n't) (?:see|find|detect|observe|notice) (?:any|the|this|that|an?) (?:\w+ )?{_FAULT}",
    rf"{_FAULT}(?: \w+)?: (?:no|none|false)\W*$",  # A table's row
    rf"(?:{_FAULT}|it) (?:is|was|are) absent|nothing (?:is )?wrong",
)
_ABSENCE = re.compile(rf"\b(?:{'|'.join(_ABSENCES)})")
_GOOD = any_of(
    "fine, good, correct, correctly, proper, properly, okay, ok, perfect, clean, normal, acceptable, solid, steady, "
    "stable, controlled, neutral, aligned"
)
_SYMPTOM = any_of(
    r"sag\w*, rock\w*, cav(?:e|es|ed|ing), round\w*, arch\w*, flar\w+, lean\w*, swing\w*, sway\w*, bounc\w+, wobbl\w+, "
    r"collaps\w+, shrug\w*, hunch\w*, twist\w*, tilt\w*, drift\w*, buckl\w+, jerk\w*, slouch\w*, shak\w+, valgus, "
    r"hyperexten\w+, overexten\w+, droop\w*, cheat\w*, momentum, excessive\w*, too \w+"
)
_DENIED_SYMPTOM = re.compile(rf"(?:\b(?:not|never|no|without)|n't) (?:(?:any|signs? of|\w+ly) )?(?:\w+ )?{_SYMPTOM}\b")
_GOOD_FORM = re.compile(
    rf"\b(?:is|are|was|were|looks?|remains?|stays?|seems?|appears?|performed|done|executed) (?:\w+ly )?{_GOOD}\b"
    rf"|\b{_GOOD} (?:form|technique|posture|alignment|execution|reps?)\b|: {_GOOD}\W*$"
)
_SHORTFALL = Phrases(
    r"not, \w+n't, cannot, never, no, unable, fail\w*, los[est]\w*, lack\w*, break\w*, broke, instead, without, "
    r"than, should, too, until, except, deviat\w+, out of, struggl\w+"
)
_SHORT_REPLY = 400  # A longer reply without a span may praise one thing and fault another.
_ONE_WORD_NO = re.compile(r"\W{0,3}(?:none|never|no)\W{0,3}")
_EXCEPTION = re.compile(r"\b(?:but|except|until|however|although|only|before|after|apart|other than)\b|\d")


def _says_never(text: str) -> bool:
    if _ONE_WORD_NO.fullmatch(text.rpartition("answer:")[2]):
        return True
    if (
        len(text) > _SHORT_REPLY
        or refuses(text)
        or _EXCEPTION.search(text)
        or SUPPOSITION.occur_in(text)
        or "?" in text
    ):
        return False
    return _shows_no_fault(text)


def _shows_no_fault(words: str) -> bool:
    """Whether `words` say that the fault is absent, or that the form is good.

    >>> _shows_no_fault("the form looks fine"), _shows_no_fault("he loses good form")
    (True, False)
    """
    return bool(_ABSENCE.search(words) or (_GOOD_FORM.search(words) and not _SHORTFALL.occur_in(words)))


def _denies_a_symptom(words: str) -> bool:
    """Whether `words` deny something that is usually itself a fault. To deny what should happen describes one.

    >>> _denies_a_symptom("the hips never sag"), _denies_a_symptom("the knees never straighten")
    (True, False)
    """
    return _DENIED_SYMPTOM.search(words) is not None


# --- Spans in prose: those that answer the question, and those that are given for another reason

_PEAK = Phrases(r"worst, peak\w*, especially, particularly, most \w+, deepest, strongest, clearest")
_DENIED = re.compile(rf"\b(?:not|rather than|instead of|except|outside(?: of)?|other than)(?: in| during)?{_LEAD_IN}")
_A_LENGTH = re.compile(r"\b(?:for|takes?|taking|lasts?|lasting|every|held)(?: about| around| roughly| only)? $")
_ALTERNATIVE = re.compile(rf"\b(?:or|either)(?: maybe| perhaps| possibly)?{_LEAD_IN}")
_ROUGHLY = r"(?: (?:is|at|around|about|approximately|roughly|somewhere|between|by))"
_NOT_AFTER_START = r"(?<!start and )(?<!time and )(?<!start.)(?<!start . )(?<!time . )"  # As in "Start and end: 2-5"
_ENDING = any_of(
    r"(?<!the )(?<!to )end, end(?:ing)? time\w*, ends, ended, ending, stop(?:s|ped|ping)?, finish(?:es|ed|ing)?, "
    r"conclud\w+, until"
)
_BOUNDS_ONE_END = re.compile(  # "It ends at about 9-11 s" gives no span, but an end that is vague.
    rf"\b(?:starts|begins) (?:somewhere )?between $|{_NOT_AFTER_START}\b{_ENDING}(?:{_ROUGHLY}+|{_ROUGHLY}*:) $"
)
_LIST_GOES_ON = re.compile(r"[\])]?(?:,|,? and) [\[(]?\d")
_BUT_ELSEWHERE = re.compile(r"\b(?:but|only) (?:only )?(?:later|earlier|near|towards?|afterwards)\b|\bdoes so\b")
_NEW_CLAUSE = re.compile(r";|,? \b(?:but|whereas|however|although)\b|, (?:and|while|then)\b| and then\b")


class _Use(Enum):
    """What a reply gives a span for."""

    ANSWER = auto()
    ASIDE = auto()  # The whole clip, an example, a stretch of good form, or the fault's worst moment.
    UNCLEAR = auto()


def _from_prose(text: str, spans: list[TimeSpan], loose: list[Number]) -> list[Interval] | None:
    answers = _answers_in_prose(text, spans)
    if not answers or refuses(text) or retracts(text[answers[0].end :]):
        return None
    # A start without an end would be left out of the answer in silence.
    ends = {moment for span in spans for moment in span.interval}
    for number in loose:
        is_a_time = number.scale is not None or number.end >= len(text) - 3
        if is_a_time and number.amount not in ends and not _is_background(text, number.start, number.end):
            return None
    return _distinct(answers)


def _answers_in_prose(text: str, spans: list[TimeSpan]) -> list[TimeSpan] | None:
    """The spans in which the reply says that the fault occurs, or None if that cannot be told."""
    if len(spans) > MOST_PLACES:
        return None
    answers: list[TimeSpan] = []
    remarks = []
    for span in spans:
        # The words of the span's own clause. Spans that are listed together share theirs.
        before = _NEW_CLAUSE.split(sentence_before(text, span.start))[-1]
        after = _NEW_CLAUSE.split(sentence_after(text, span.end))[0]
        use = _use(text, span, before, after, answers)
        if use is _Use.UNCLEAR:
            return None
        if use is _Use.ANSWER:
            answers.append(span)
            remarks.append(f"{before}_{after}")
    return answers if _belong_together(text, answers, remarks) else None


def _use(text: str, span: TimeSpan, before: str, after: str, earlier: list[TimeSpan]) -> _Use:
    clause = before + text[span.start : span.end] + after
    if _is_background(text, span.start, span.end) or _DENIED.search(before[-40:]) or _A_LENGTH.search(before[-40:]):
        # In "it looks like 3-5 s and 8-9 s", the second span would be left as the whole answer.
        return _Use.UNCLEAR if _LIST_GOES_ON.match(after) else _Use.ASIDE
    if span.form is not Form.PAIR and span.interval[1] <= span.interval[0]:
        return _Use.UNCLEAR
    if earlier and _PEAK.occur_in(before[-50:]) and _lies_within(span, earlier[-1]):
        return _Use.ASIDE
    if SUPPOSITION.occur_in(last_thought(sentence_before(text, span.start))) or after.endswith("?"):
        return _Use.UNCLEAR
    if _ALTERNATIVE.search(before[-40:]) and not re.search(r"(?:not|n't|never)\b", before):
        return _Use.UNCLEAR
    if span.form is Form.RANGE and _BOUNDS_ONE_END.search(before[-60:]):
        return _Use.UNCLEAR
    if _shows_no_fault(clause):
        # With a second span in the clause, there is no telling which of them the praise is for.
        return _Use.UNCLEAR if re.search(r"\d", before + after) else _Use.ASIDE
    if _denies_a_symptom(clause):
        return _Use.UNCLEAR
    if _SHORTFALL.occur_in(clause) and _BUT_ELSEWHERE.search(sentence_after(text, span.end)):
        return _Use.UNCLEAR
    return _Use.ANSWER


def _lies_within(inner: TimeSpan, outer: TimeSpan) -> bool:
    return outer.interval[0] <= inner.interval[0] and inner.interval[1] <= outer.interval[1]


# --- Whether several spans are all about the fault. The rules cannot see the question, so in doubt they read nothing

_UNEVENTFUL = Phrases(
    r"stands?, standing, sets? up, set-?up, setting up, rests?, resting, prepar\w+, walks?, walking, warm\w*, "
    r"intro\w*, straight, neutral, stable, aligned, level, upright, controlled, recover\w*, correct(?:s|ed), "
    r"improv\w+, better, well, hidden, occluded, cool\w*, pauses?"
)
_NAMES_FAULT = Phrases(_FAULT)
_CONTINUES = Phrases(
    r"again, also, another, (?:second|third|last) (?:time|one|occurrence|instance|interval), recurs, repeat\w*, "
    r"returns, reappears, same, more"
)
_EMPTY_WORDS = Phrases(
    r"from, between, seconds?, around, about, then, during, until, later, finally, start\w*, ends, time"
)
# A span that heads its own remark: "8-12 s: hips sag", "Rep 1: 8-12 s (hips sag)", or a table's row.
_LIST_ENTRY = re.compile(
    r"[-•\s\[(]*(?:\w+ \d+: |\d+\) |from |[^:]{1,12}: [^,]{1,12}, [a-z ()]{1,16}: )?_[\])]?(?::| [-–—(]|, \w+:)"
)
# Captures the first three letters of what a remark ends by denying: "sag" in "no hip sagging".
_NO_SUCH = re.compile(r"\bno (?:[a-z]+ )*?([a-z]{3})[a-z]*\W*$")
_DOES_NOT = re.compile(r"\b(?:do|does|did|is|are)(?: not|n't)\b|\bno\b")


def _belong_together(text: str, spans: list[TimeSpan], remarks: list[str]) -> bool:
    """Whether `spans` can all be showings of one fault. Each has a remark: its clause, with "_" in its place."""
    intervals = list(dict.fromkeys(span.interval for span in spans))
    if len(intervals) < 2:
        return True
    return not (_overlap(intervals) or _differ_in_kind(text, remarks) or _mix_units(spans))


def _overlap(intervals: list[Interval]) -> bool:
    """Whether one span restates or refines another, or they tile the clip from its start as a timeline does."""
    ordered = sorted(intervals)
    if ordered[0][0] == 0 and all(later[0] == earlier[1] for earlier, later in pairwise(ordered)):
        return True
    return any(later[0] < earlier[1] for earlier, later in pairwise(ordered))


def _differ_in_kind(text: str, remarks: list[str]) -> bool:
    """Whether some spans are said to show the fault, and others seem to be about something else."""
    uneventful = {_UNEVENTFUL.occur_in(remark) and not _SHORTFALL.occur_in(remark) for remark in remarks}
    if len(uneventful) > 1:
        return True
    negated = {bool(_DOES_NOT.search(remark)) for remark in remarks}
    if len(negated) > 1 and re.search(r"\b(?:but|however|only|whereas)\b", text):
        return True
    # "1-3 s: no sag" beside "5-9 s: hips sag".
    denied = {word for remark in remarks for word in _NO_SUCH.findall(remark)}
    affirmed = {word[:3] for remark in remarks if not _NO_SUCH.search(remark) for word in re.findall(r"[a-z]+", remark)}
    if denied & affirmed:
        return True
    return not all(_is_about_the_same(earlier, later) for earlier, later in pairwise(remarks))


def _is_about_the_same(earlier: str, later: str) -> bool:
    """Whether two remarks, each with "_" for its span, can be taken for two showings of one fault.

    >>> _is_about_the_same("the knees cave at _", "they cave again at _")
    True
    >>> _is_about_the_same("the knees cave at _", "he drinks water at _")
    False
    """
    if _NAMES_FAULT.occur_in(later) and not _NAMES_FAULT.occur_in(earlier):
        return not _topic(earlier) or _CONTINUES.occur_in(later)
    if _LIST_ENTRY.match(earlier) and _LIST_ENTRY.match(later):
        return True
    if not _topic(earlier) or not _topic(later) or _CONTINUES.occur_in(later):
        return True
    return bool(_topic(earlier) & _topic(later))


def _topic(remark: str) -> set[str]:
    """The first four letters of each word that says something."""
    return {word[:4] for word in re.findall(r"[a-z]{4,}", _EMPTY_WORDS.removed_from(remark))}


def _mix_units(spans: list[TimeSpan]) -> bool:
    """Whether bare numbers stand beside other spans that have their unit, and so may be something else."""
    sure = {span.interval for span in spans if span.is_surely_time}
    return bool(sure) and any(span.interval not in sure for span in spans)
