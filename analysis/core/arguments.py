"""Named arguments as users type them for `gen_args` and `model_args`."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

_FORMS = 'write a=1,b=2, or JSON such as {"a": 1}'
_SECRETS = ("token", "use_auth_token", "api_key")
_ALWAYS_TEXT = ("revision", "base", "processor")  # A commit such as 1234567 or 12e4567 is no number.
# A whole quoted string, or else one character.
_PIECE = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|.""", re.S)


def parse(given: Any) -> dict[str, Any] | None:
    """A new dict from a dict, JSON or `a=1,b=2`, or None for no arguments. Anything else raises ValueError.

    >>> parse('top_p=0.9,stop=["a,b"],dtype=bfloat16,echo=False')
    {'top_p': 0.9, 'stop': ['a,b'], 'dtype': 'bfloat16', 'echo': False}
    """
    if isinstance(given, str):
        given = _value(given.strip()) if given.lstrip().startswith("{") else dict(map(_pair, _split(given)))
    if given is not None and not isinstance(given, Mapping):
        raise ValueError(f"it cannot be read; {_FORMS}")
    if secrets := [name for name in _SECRETS if name in (given or {})]:
        raise ValueError(f"{secrets[0]} is not taken from there; set HF_TOKEN, or the variable that api_key_env names")
    return dict(given) if given else None


def _split(text: str) -> Iterator[str]:
    """At the commas that are outside brackets and quotes."""
    part, depth = "", 0
    for piece in [*_PIECE.findall(text), ","]:
        if piece == "," and depth == 0:
            if part.strip():
                yield part
            part = ""
            continue
        part += piece
        if piece in ("(", "[", "{"):
            depth += 1
        elif piece in (")", "]", "}"):
            depth -= 1
    if depth:
        raise ValueError(f"a bracket is not closed; {_FORMS}")


def _pair(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not name.isidentifier():
        raise ValueError(f"each part needs a name and a value; {_FORMS}")
    return name, value.strip("\"'") if name in _ALWAYS_TEXT else _value(value)


def _value(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    if text.startswith(("{", "[")):
        raise ValueError(
            "what is in brackets is not JSON; put the whole in single quotes, so that the shell keeps its own"
        )
    return text
