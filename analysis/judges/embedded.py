"""The default judge: word matching that knows inflections and common synonyms. It needs no server and no model.

A prediction is one action, so it gets no more guesses than the reference needs itself. Against "put the cup on the
table" only its first verb and that verb's first object count, whatever else it lists.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from analysis.judges.captions import Clause, Meanings, Reference, motions, noun_meanings, read, root, verb_meanings

Verdict = tuple[float, float, float, float]  # Verb, Objects, Tools, Motion; NaN where the field is not required.


def verdict(reference: Reference, caption: str) -> Verdict:
    """For each field, the share of the reference's required values that `caption` names."""
    own = read(reference.caption)
    said = read(caption)[: len(own) or 1]
    # The reference's own words say all that it requires, even a field that they only imply.
    if _wording(said) == _wording(own):
        return cast(Verdict, tuple(1.0 if values else math.nan for values in reference[1:]))
    required = (
        [verb_meanings(verb) for verb in reference.verb],
        [noun_meanings(thing) for thing in reference.objects],
        [noun_meanings(tool) for tool in reference.tools],
    )
    verb, objects, tools = map(_share, required, _guesses(own), _guesses(said))
    # A verb may imply several motions. Unless it is the right verb, only its most usual one counts.
    moves = [motion for clause in said for motion in motions(clause.verb)] if verb == 1 else _usual_motion(said)
    motion = float(reference.motion[0].lower() in moves) if reference.motion else math.nan
    return verb, objects, tools, motion


def _usual_motion(clauses: Sequence[Clause]) -> Sequence[str]:
    return motions(clauses[0].verb)[:1] if clauses else ()


def _wording(clauses: tuple[Clause, ...]) -> list[str]:
    """The words of some clauses, without their inflections."""
    phrases = [phrase for one in clauses for phrase in (one.verb, *one.objects, *one.tools, *one.others)]
    return [" ".join(map(root, phrase.split())) for phrase in phrases]


@lru_cache(maxsize=2**17)
def _guesses(clauses: tuple[Clause, ...]) -> tuple[list[Meanings], ...]:
    """What some clauses offer for Verb, for Objects and for Tools, the likeliest first."""

    def meanings(thing: str) -> Meanings:
        return noun_meanings(thing) | {root(thing.split()[-1])}  # A "fridge door" is the fridge, and a door.

    return (
        [verb_meanings(one.verb) for one in clauses],
        [meanings(thing) for one in clauses for thing in one.objects + one.others + one.tools],
        [meanings(thing) for one in clauses for thing in one.tools + one.others + one.objects],
    )


def _share(required: list[Meanings], own: list[Meanings], said: list[Meanings]) -> float:
    """The share of `required` among the first of `said`: as many as the reference's `own` guesses need to name them."""
    if not required:
        return math.nan
    needed = [next((count for count, guess in enumerate(own, 1) if guess & value), 0) for value in required]
    counted = frozenset().union(*said[: max(len(required), *needed)])
    return sum(not counted.isdisjoint(value) for value in required) / len(required)
