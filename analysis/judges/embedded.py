"""The default judge: word matching that knows inflections and common synonyms. It needs no server and no model."""

import math
from functools import lru_cache

from analysis.judges.captions import Meanings, Reference, motions, noun_meanings, read, verb_meanings

Verdict = tuple[float, float, float, float]  # Verb, Objects, Tools, Motion; NaN where the field is not required.


@lru_cache(maxsize=2**17)
def _says(caption: str) -> tuple[Meanings, Meanings, Meanings]:
    """The actions, things and motions that a caption names."""
    verbs = read(caption).verbs
    rest = caption.lower().replace(verbs[0].partition(" ")[0], " ", 1) if verbs else caption
    return (
        frozenset().union(*map(verb_meanings, verbs)),
        noun_meanings(rest, head_only=False),
        frozenset(motion for verb in verbs for motion in motions(verb)),
    )


def verdict(reference: Reference, caption: str) -> Verdict:
    """For each field, the share of the reference's required values that `caption` names."""
    actions, things, moves = _says(caption)
    # The reference's own words say all that it requires, even a field that they only imply.
    same = caption.casefold().strip(" .") == reference.caption.casefold().strip(" .")

    def mean(found: list[bool]) -> float:
        if not found:
            return math.nan
        return 1.0 if same else sum(found) / len(found)

    return (
        mean([not actions.isdisjoint(verb_meanings(verb)) for verb in reference.verb]),
        mean([not things.isdisjoint(noun_meanings(thing, head_only=True)) for thing in reference.objects]),
        mean([not things.isdisjoint(noun_meanings(tool, head_only=True)) for tool in reference.tools]),
        mean([motion.lower() in moves for motion in reference.motion]),
    )
