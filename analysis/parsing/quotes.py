"""Whether the words that a reader quotes from a reply can bear out its reading.

A reader that answers the question itself has nothing to quote, so it makes words up or quotes what is there: a
refusal, a denial, or another answer. These checks catch those. They cannot prove a paraphrase right.
"""

import math
import re
from collections.abc import Mapping, Sequence

from analysis.parsing import multiple_choice, temporal_grounding
from analysis.parsing.claims import Role, announced_claims, label_claims, text_claims
from analysis.parsing.mentions import Options
from analysis.parsing.multiple_choice import parse_choice
from analysis.parsing.times import amount_and_scale, find_spans, in_digits, in_seconds, times_in
from analysis.parsing.wording import DENIAL, refuses, sentence_after, sentence_before, strip_markup

_NOTHING = re.compile(r"\b(?:absent|free of|fine|good|correct|proper|perfect|clean)|没有|未")


def supports_choice(reply: str, quote: str, label: str, options: Mapping[str, str]) -> bool:
    """Whether `quote` stands in `reply`, in a sentence that neither refuses nor points away from `label`.

    >>> options = {"A": "rowing", "B": "planking"}
    >>> supports_choice("He pulls on a pair of oars.", "pulls on a pair of oars", "A", options)
    True
    >>> supports_choice("I cannot see the video.", "the video", "A", options)
    False
    >>> supports_choice("Option A can be ruled out.", "Option A", "A", options)
    False
    """
    if (sentence := _sentence_of(reply, quote)) is None or refuses(sentence):
        return False
    labels, texts = list(options), list(options.values())
    if parse_choice(quote, labels, texts) not in (None, label):
        return False
    in_play, ruled_out = _named(sentence, options)
    return label in in_play if in_play else label not in ruled_out


def names_only(reply: str, label: str, options: Mapping[str, str]) -> bool:
    """Whether `reply` speaks for that option by its label or its text, and for no other. A paraphrase does not.

    >>> [names_only(reply, "A", {"A": "rowing", "B": "planking"}) for reply in ("Perhaps rowing.", "A or B", "Oars.")]
    [True, False, False]
    """
    return _named(reply, options)[0] == {label} and not refuses(reply)


def _named(words: str, options: Mapping[str, str]) -> tuple[set[str], set[str]]:
    """The labels that `words` leave in play, and those that they rule out."""
    known = Options(list(options), list(options.values()))
    text = multiple_choice.normalize(words, known)
    claims = [*announced_claims(text, known), *label_claims(text, known), *text_claims(text, known)]
    in_play = {label for claim in claims if claim.role is not Role.DISMISSED for label in claim.labels}
    return in_play, {label for claim in claims if claim.role is Role.DISMISSED for label in claim.labels}


def supports_intervals(reply: str, quote: str, intervals: Sequence[tuple[float, float]]) -> bool:
    """Whether `quote` stands in `reply`, refuses nothing, and holds each time, or a start and a length.

    >>> reply = "Round about the 4 s mark he sags, and three seconds on he is straight again."
    >>> supports_intervals(reply, reply, [(4, 7)]), supports_intervals(reply, reply, [(4, 9)])
    (True, False)
    """
    if (sentence := _sentence_of(reply, quote)) is None or refuses(sentence):
        return False
    if not intervals:
        return bool(DENIAL.occur_in(sentence) or _NOTHING.search(sentence))
    text = temporal_grounding.normalize(sentence)
    spans, _ = find_spans(text)
    if spans and not in_seconds(text, spans):
        return False  # They count frames, degrees or repetitions.
    written = [amount_and_scale(time) for time in times_in(in_digits(_folded(quote)))]
    # In "1 to 2 minutes" a unit serves both numbers. "From the start" is 0.
    scales = {1.0, *(scale for _, scale in written if scale)}
    stated = [0.0, *(amount * unit for amount, scale in written for unit in ([scale] if scale else scales))]

    def is_stated(seconds: float) -> bool:
        return any(math.isclose(seconds, time, abs_tol=0.01) for time in stated)

    return all(is_stated(start) and (is_stated(end) or is_stated(end - start)) for start, end in intervals)


def _folded(text: str) -> str:
    return re.sub(r"[ \t]+", " ", strip_markup(text)).lower()


def _sentence_of(reply: str, quote: str) -> str | None:
    """The sentences that the quote is a part of. Case, spacing and mark-up may differ, but no word may."""
    words = re.findall(r"\w+", strip_markup(quote))
    if not words:
        return None
    text = strip_markup(reply)
    # A lone letter keeps its case: the label A is not the word "a".
    pattern = r"\W+".join(re.escape(word) if len(word) == 1 else f"(?i:{re.escape(word)})" for word in words)
    found = re.search(rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])", text)
    return found and sentence_before(text, found.start()) + found[0] + sentence_after(text, found.end())
