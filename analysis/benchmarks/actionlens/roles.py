"""What a wrong option stands for, from its text and the right option's. D2's and D3's cannot be told that way.

The names of D4's roles, and `reversal`, are the paper's. The others are ours.
"""

import re
from collections.abc import Callable

# The second action is a gerund, which tells its "to" from that of "talking to someone".
_TRANSITION = re.compile(r"\bfrom (.+?) to ((?!some)\w+ing\b.*?)\.?$", re.I)
_INTERACTION = re.compile(r"(red|blue) box is (.+?) and (.+) while .*?(?:red|blue) box is (.+?) and (.+?)\.?$", re.I)
_GAZE = re.compile(r"^(neither|both|each|only)\b", re.I)

Parts = tuple[str, ...]


def _transition(wrong: Parts, right: Parts) -> str:
    if wrong == right[::-1]:
        return "reversal"
    return "same start" if wrong[0] == right[0] else "same end" if wrong[1] == right[1] else "other transition"


def _interaction(wrong: Parts, right: Parts) -> str:
    """The parts are the first person's box, role and other action, and then the second's role and other action."""
    box, role, action, other_role, other_action = right
    if wrong[0] != box and wrong[1:] == right[1:]:
        return "role swap"
    return "co-action swap" if wrong == (box, role, other_action, other_role, action) else "scene alternative"


def _gaze(wrong: Parts, right: Parts) -> str:
    if wrong == ("only",):
        return "the other person" if right == wrong else "one person"
    return "neither" if wrong == ("neither",) else "both"


_RULES: dict[str, tuple[re.Pattern[str], Callable[[Parts, Parts], str]]] = {
    "D1": (_TRANSITION, _transition),
    "D4": (_INTERACTION, _interaction),
    "D5": (_GAZE, _gaze),
}


def roles_of(diagnostic: str, labels: list[str], options: list[str], gold: str) -> dict[str, str] | None:
    """Each wrong option's role, by its text. None unless every option has its diagnostic's wording."""
    if diagnostic not in _RULES or not options or gold not in labels:
        return None
    pattern, role = _RULES[diagnostic]
    parts = [match.groups() for text in options if (match := pattern.search(text.lower()))]
    if len(parts) < len(options):
        return None
    right = labels.index(gold)
    return {text: role(parts[place], parts[right]) for place, text in enumerate(options) if place != right}
