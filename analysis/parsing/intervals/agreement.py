"""Whether several spans in prose are all about the fault. The rules cannot see the question, so doubt abstains."""

import re
from itertools import pairwise

from analysis.parsing.intervals.absence import FAULT, SHORTFALL
from analysis.parsing.intervals.units import Timed
from analysis.parsing.phrases import Phrases

_UNEVENTFUL = Phrases(
    r"stands?, standing, sets? up, set-?up, setting up, rests?, resting, prepar\w+, walks?, walking, warm\w*, "
    r"intro\w*, straight, neutral, stable, aligned, level, upright, controlled, recover\w*, correct(?:s|ed), "
    r"improv\w+, better, well, hidden, occluded, cool\w*, pauses?"
)
_NAMES_FAULT = Phrases(FAULT)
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


def belong_together(text: str, spans: list[Timed], remarks: list[str]) -> bool:
    """Whether `spans` can all be showings of one fault. Each has a remark: its clause, with "_" in its place."""
    intervals = list(dict.fromkeys(span.interval for span in spans))
    if len(intervals) < 2:
        return True
    return not (_overlap(intervals) or _differ_in_kind(text, remarks) or _mix_units(spans))


def _overlap(intervals: list[tuple[float, float]]) -> bool:
    """Whether one span restates or refines another, or they tile the clip from its start as a timeline does."""
    ordered = sorted(intervals)
    if ordered[0][0] == 0 and all(later[0] == earlier[1] for earlier, later in pairwise(ordered)):
        return True
    return any(later[0] < earlier[1] for earlier, later in pairwise(ordered))


def _differ_in_kind(text: str, remarks: list[str]) -> bool:
    """Whether some spans are said to show the fault, and others seem to be about something else."""
    uneventful = {bool(_UNEVENTFUL.occur_in(remark) and not SHORTFALL.occur_in(remark)) for remark in remarks}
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


def _mix_units(spans: list[Timed]) -> bool:
    """Whether bare numbers stand beside other spans that have their unit, and so may be something else."""
    sure = {span.interval for span in spans if span.is_sure}
    return bool(sure) and any(span.interval not in sure for span in spans)
