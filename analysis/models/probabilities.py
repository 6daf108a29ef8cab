"""The labels' probabilities, from the token at which a reply gives its answer."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from analysis.core.records import Item
from analysis.models.backend import Answer
from analysis.models.token_limits import has_reasoned
from analysis.parsing import parse_choice
from analysis.parsing.reasoning import final_text

_END_MARKS = re.compile(r"(?:\s|<[^<>]*>)*")  # Such as <|im_end|>, which some servers list among the tokens.
_MOST_MENTIONS = 8  # At each end of a reply: an answer is not given in the middle of an essay.


class Step(NamedTuple):
    """One token of a reply, and the probability that each label had in its place."""

    token: str
    labels: dict[str, float]


def bare(token: str) -> str:
    """A token without the spaces and marks around a label, as in " **B" or "(B"."""
    return token.strip(" \t\n*_`\"'([{}]).,:")


def label_probabilities(answer: Answer, steps: Sequence[Step], item: Item) -> dict[str, float] | None:
    """Normalised over the labels. None where the reply picks no label, or no one token decides which it picks."""

    def read(text: str) -> str | None:
        return parse_choice(text, item["labels"], item.get("options", ()), cut_off=bool(answer.cut_off))

    if not steps or answer.in_reasoning or (label := read(answer.text or "")) is None:
        return None
    spelled = "".join(step.token for step in steps)
    if (span := _after_reasoning(spelled, answer)) is None:
        return None
    offsets = accumulate((len(step.token) for step in steps), initial=0)
    places = ((offset + step.token.find(label), step) for offset, step in zip(offsets, steps, strict=False))
    mentions = [(place, step) for place, step in places if bare(step.token) == label and place in span]
    rival = next((other for other in item["labels"] if other != label), "")
    if read(spelled[span.start : span.stop]) != label:
        return None
    for place, step in [*mentions[:_MOST_MENTIONS], *mentions[_MOST_MENTIONS:][-_MOST_MENTIONS:]]:
        # The answer's own token is the one without which the reply would say something else.
        if read(spelled[span.start : place] + rival + spelled[place + len(label) : span.stop]) != label:
            total = sum(step.labels.values())
            return {name: round(step.labels.get(name, 0) / total, 6) for name in item["labels"]} if total else None
    return None


def _after_reasoning(spelled: str, answer: Answer) -> range | None:
    """Where the final text lies among the tokens, which may spell the reasoning too, with or without its markers."""
    final = final_text(answer.text or "").strip()
    start = spelled.rfind(final)
    if start >= 0 and _END_MARKS.fullmatch(spelled, start + len(final)):
        return range(start, start + len(final))
    # The tokens do not spell the text exactly, as when a character is split between two.
    final = final_text(spelled)
    if final == spelled and has_reasoned(answer):
        return None
    start = spelled.rfind(final)
    return range(start, start + len(final))
