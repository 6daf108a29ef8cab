"""Which option a reply picks.

The steps, each in a module of its own:

1. `tidy` rewrites mark-up and JSON as plain statements.
2. `statements` finds where an answer is announced, `mentions` every other label, and `descriptions` every option's
   text. Each gives `claims`, which say what the reply does with the option there.
3. `decision` takes the claim that is the answer, unless the rest of the reply leaves it in doubt, or stops
   before the answer is finished (`ending`).
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from analysis.parsing.choice.decision import answer_of
from analysis.parsing.choice.options import Options
from analysis.parsing.choice.tidy import tidy
from analysis.parsing.reasoning import final_text

_SHORT = 40  # Characters. Many models give a question the same short reply, such as "B.".
_CLOSING_MARKUP = ("**", "}", '"', "$", "</answer>", "<|end_of_box|>")


def parse_choice(
    reply: str, labels: Sequence[str], options: Sequence[str] = (), *, cut_off: bool = False
) -> str | None:
    """The label that `reply` picks, or None. `options` are the texts behind `labels`, where they are known.

    `cut_off` says that the token limit ended the reply. Then only a clear, finished statement of the answer counts.

    >>> parse_choice("The seat slides on a rail, so C.", "ABCD")
    'C'
    >>> parse_choice("No, the elbows flare out.", "AB", ["Yes, it is correct.", "No, it is not correct."])
    'B'
    >>> parse_choice("I doubt that option C is correct.", "ABCD") is None
    True
    """
    if reply in list(labels):
        return reply
    if len(labels) == 0:
        return None
    read = _read_once if len(reply) <= _SHORT else _read
    return read(reply, tuple(labels), tuple(options), cut_off)


def _read(reply: str, labels: tuple[str, ...], options: tuple[str, ...], cut_off: bool) -> str | None:
    known = Options(labels, options)
    final = final_text(reply)
    if re.fullmatch(r"-\d+", number := final.strip()):  # Tools write -1 for no answer, and it is no bullet before a 1.
        return dict(zip(options, labels, strict=False)).get(number)
    text = tidy(final, known)
    if label := known.label(text.strip(" .()[]<>'。")):
        return None if cut_off and text == "1." else label  # "1." may be numbering a first step.
    if same := known.equal_to(text):
        might_go_on = cut_off and len(known.cut_short(text)) > 1
        return same[0] if len(same) == 1 and not might_go_on else None
    if cut_off and (final.rstrip().endswith(_CLOSING_MARKUP) or final.endswith("\n")) and text[-1:].isalnum():
        text += "."  # "**B**" is as finished as "B." is.
    answer = answer_of(text, known, cut_off)
    return answer.labels[0] if answer else None


_read_once = lru_cache(maxsize=2**15)(_read)
