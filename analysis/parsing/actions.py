"""Which per-hand actions a reply lists.

A JSON library cannot do this: the JSON sits amid prose, and may be cut off anywhere. One pass over brackets, keys and
values keeps each action whose object was closed.
"""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from analysis.parsing.reasoning import final_text
from analysis.parsing.times import TOO_LONG, seconds

HANDS = ("left", "right", "both")

# A closing quote may be missing, where the reply was cut off.
_DOUBLE_QUOTED = r'"(?:[^"\\\n]|\\.)*+"?'
_SINGLE_QUOTED = r"(?<!\w)'(?:[^'\\\n]|\\.)*+'?"
_UNQUOTED = r'[^\s"{}\[\],:]++(?::\d[\d:.]*+)?'  # A word, a number, or a time such as 00:05.
_BRACKET = r"[{}\[\]]"
_TOKEN = re.compile(rf"({_DOUBLE_QUOTED}|{_SINGLE_QUOTED}|{_UNQUOTED})(\s*+:)?|({_BRACKET})")
_HAND = re.compile(r"(left|right|both)[_ -]?(?:hands?)?")
# The whole reply, since amid prose a pair of brackets may be anything.
_EMPTY_LIST = re.compile(r'(?:```(?:json)?)?\s*+(?:\[\s*+\]|\{\s*+"actions"\s*+:\s*+\[\s*+\]\s*+\})\s*+(?:```)?')
_ACTION_KEYS = {"start", "end", "caption"}


class Action(NamedTuple):
    """One predicted action, with its times in seconds."""

    hand: str
    start: float
    end: float
    caption: str
    fault: str = ""  # Why the action is invalid. It still counts as a prediction.


class Actions(NamedTuple):
    """A reply's actions, and whether the reply ended inside their list."""

    actions: list[Action]
    cut_off: bool


@dataclass
class _Container:
    """An open object or array."""

    is_array: bool
    name: str
    key: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    holds_actions: bool = False


def parse_actions(reply: str) -> Actions | None:
    """The actions of `reply`, or None if it holds no list of them. A later JSON block replaces the lists it repeats."""
    stack: list[_Container] = []
    lists: dict[str, tuple[int, list[Action]]] = {}  # By hand: the block that last gave its list, and the list.
    block = 0  # Counts the outermost brackets.

    def list_for(name: str) -> list[Action]:
        for container in stack[-2:]:
            container.holds_actions = True
        name = _hand(name)
        if name not in lists or lists[name][0] != block:
            lists[name] = (block, [])
        return lists[name][1]

    answer = final_text(reply)
    for token in _TOKEN.finditer(answer):
        text, colon, bracket = token.groups()
        top = stack[-1] if stack else None
        if bracket in ("{", "["):
            if top is None:
                block += 1
            stack.append(_Container(bracket == "[", "" if top is None or top.is_array else top.key))
            if bracket == "[" and _hand(stack[-1].name) in HANDS:
                list_for(stack[-1].name)
        elif top is None:
            continue
        elif bracket:
            stack.pop()
            in_list = bool(stack) and stack[-1].is_array
            owner = stack[-1].name if in_list else top.name
            if top.holds_actions:
                continue
            if _ACTION_KEYS & top.fields.keys() or (in_list and _hand(owner) in HANDS):
                list_for(owner).append(_action(top.fields, owner))
        elif colon:
            top.key = _key(text)
        elif not top.is_array:
            # A value without quotes may come in pieces, as "3 s" does.
            value = _unquoted(text)
            top.fields[top.key] = f"{top.fields[top.key][:1000]} {value}" if top.key in top.fields else value
        elif _hand(top.name) in HANDS and text[0] in "\"'" and token.end() < len(answer):
            list_for(top.name).append(_action({"caption": _unquoted(text)}, top.name))
    if not lists and not _EMPTY_LIST.fullmatch(answer.strip()):
        return None
    actions = [action for _, found in lists.values() for action in found]
    return Actions(actions, cut_off=any(container.holds_actions for container in stack))


def _unquoted(text: str) -> str:
    if text[0] == '"' and "\\" in text:
        with suppress(ValueError):
            return str(json.loads(text)).encode(errors="replace").decode()
    if text[0] in "\"'":
        return text.strip(text[0])
    return "" if text in ("null", "None") else text


def _key(text: str) -> str:
    return _unquoted(text).strip().lower().removesuffix("_time")


def _hand(name: str) -> str:
    match = _HAND.fullmatch(name.strip().lower())
    return match[1] if match else name


def _time(text: str) -> float:
    """A JSON number, which may have a sign or an exponent, or else a time as people write it."""
    try:
        value = float(text)
    except ValueError:
        return seconds(text)
    return value if abs(value) < TOO_LONG else seconds(text)


def _action(fields: dict[str, str], owner: str) -> Action:
    hand, caption = _hand(fields.get("hand") or owner), fields.get("caption", "").strip()
    start, end = _time(fields.get("start", "")), _time(fields.get("end", ""))
    return Action(hand, start, end, caption, _fault(hand, start, end, caption))


def _fault(hand: str, start: float, end: float, caption: str) -> str:
    if math.isnan(start + end):
        return "missing or non-numeric time"
    if hand not in HANDS:
        return "unknown hand"
    if end <= start:
        return "end not after start"
    return "" if caption else "no caption"
