"""Setting a model's private reasoning aside."""

import re

_CLOSE = re.compile(r"</(?:think|thinking|reasoning)>", re.I)
_OPEN = re.compile(r"<(?:think|thinking|reasoning)>", re.I)


def final_text(reply: str) -> str:
    """What follows the reasoning. Reasoning that was cut off leaves nothing."""
    return _OPEN.split(_CLOSE.split(reply)[-1], maxsplit=1)[0]
