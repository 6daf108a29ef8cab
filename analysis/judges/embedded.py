"""The default judge: word matching that knows inflections and common synonyms. It needs no server and no model.

A prediction is one action, so it gets no more guesses than the reference needs itself. Against "put the cup on the
table" only its first verb and that verb's first object count, whatever else it lists.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, cast

import snowballstemmer

from analysis.judges import vocabulary
from analysis.judges.vocabulary import (
    AUXILIARIES,
    CONJUNCTIONS,
    DETERMINERS,
    PARTICLES,
    PREPOSITIONS,
    QUALIFIERS,
    RELATIVES,
    SUBJECTS,
)

FIELDS = ("Verb", "Objects", "Tools", "Motion")  # What a judge gives a verdict on.
_CACHED = 2**17  # Words, verbs and captions recur in every pair, and what they mean depends on their text alone.
_HANDS = re.compile(
    r"\b(?:(?:with|using|in|use|uses) )?(?:the |a |their |his |her )?(?:left|right|both|other) hands?\b"
)
_LEAD = re.compile(r"^\W*((?:in|at|on|from|with|using|wearing) [^,]*),(.*)", re.S)  # As in "With a knife, cut it".
_ADVERB = re.compile(r"\w{3,}(?<!pp)(?<!mb)ly")  # Not "apply" or "assembly".
_GRAMMAR = DETERMINERS | PARTICLES | PREPOSITIONS | CONJUNCTIONS
_ENDS_OF_A_CLAUSE = (CONJUNCTIONS - {","}) | {"to", "that", "which", "you"}
_STEMMER = snowballstemmer.stemmer("english")

Meanings = frozenset[str]  # Two words mean the same when theirs meet.
Verdict = tuple[float, float, float, float]  # Verb, Objects, Tools, Motion; NaN where the field is not required.


class Reference(NamedTuple):
    """A gold caption and the required values of each field."""

    caption: str
    verb: tuple[str, ...]
    objects: tuple[str, ...]
    tools: tuple[str, ...]
    motion: tuple[str, ...]


class Clause(NamedTuple):
    """One action of a caption, in the caption's own words."""

    verb: str
    objects: tuple[str, ...]
    tools: tuple[str, ...]
    others: tuple[str, ...]  # Any further things, such as where the object goes.


# --- What a word means


@lru_cache(maxsize=_CACHED)
def _root(word: str) -> str:
    """One form for all of a word's inflections: the lemma catches "took" and "knives", the stem the rest."""
    import simplemma  # Only captions need it.

    return str(_STEMMER.stemWord(vocabulary.LEMMAS.get(word) or simplemma.lemmatize(word, lang="en").lower()))


def _roots(phrase: str) -> str:
    return " ".join(map(_root, _words(phrase)))


def _words(text: str) -> list[str]:
    """The words that matter, with a comma for each mark that parts them."""
    text = re.sub(r"[;:.!?/|+&()\n]| [-–—]+ ", ",", re.sub(r"['’](?:s|re|m|ve|ll|d)\b|\b\d[\w.]*", "", text.lower()))
    words = re.findall(r"[^\W_]{1,40}|,", text)
    return [word for word in words if word not in vocabulary.FILLERS and not _ADVERB.fullmatch(word)]


def _index(groups: Iterable[str]) -> dict[str, Meanings]:
    index = defaultdict(set)
    for group in groups:
        for phrase in group.split(", "):
            index[_roots(phrase)].add(group)
    return {phrase: frozenset(found) for phrase, found in index.items()}


class _Lexicon(NamedTuple):
    verbs: dict[str, Meanings]  # By a phrase's roots.
    nouns: dict[str, Meanings]
    motions: dict[str, str]  # Each verb meaning's class of motion.
    implements: Meanings


@lru_cache(maxsize=1)
def _lexicon() -> _Lexicon:
    """Built on first use, since the lemmas load slowly."""
    motions = {group: motion for motion, groups in vocabulary.VERBS.items() for group in groups}
    nouns = _index(vocabulary.NOUNS)
    implements = (meaning for name in map(_root, vocabulary.IMPLEMENTS) for meaning in (name, *nouns.get(name, ())))
    return _Lexicon(_index(motions), nouns, motions, frozenset(implements))


def _verb_meanings(phrase: str) -> Meanings:
    """The groups of synonyms that a verb is in. An unknown verb means only itself."""
    verbs, roots = _lexicon().verbs, _roots(phrase)
    first = roots.partition(" ")[0]
    return verbs.get(roots) or verbs.get(first) or frozenset([first])


@lru_cache(maxsize=_CACHED)
def _motions(verb: str) -> tuple[str, ...]:
    """The motion classes that a verb may imply, that of the group which it heads first."""
    classes, name = _lexicon().motions, _roots(verb)

    def place_in(group: str) -> tuple[int, str]:
        return [*map(_roots, group.split(", ")), name].index(name), group

    groups = sorted(_verb_meanings(verb) & classes.keys(), key=place_in)
    return tuple(dict.fromkeys(classes[group] for group in groups))


def _noun_meanings(phrase: str) -> Meanings:
    """The one thing that a noun phrase names, which is its last: a "wine glass" is a glass, a "pear slice" a pear."""
    nouns = _lexicon().nouns
    words = [word for word in _words(phrase) if word not in _GRAMMAR]
    roots = [_root(word) for word in [word for word in words if word not in QUALIFIERS] or words]
    size = next((size for size in (3, 2) if " ".join(roots[-size:]) in nouns), 1)
    thing = " ".join(roots[-size:])
    return frozenset({thing, *nouns.get(thing, ())})


# --- Reading a caption: the verb, the objects and the tools of each of its clauses


def _at(words: list[str], place: int) -> str:
    return words[place] if 0 <= place < len(words) else ""


def _is_verb(words: list[str], place: int) -> bool:
    """Whether a word is a known verb. One that is a noun too, such as "spoon", must have an object."""
    lexicon, name, pair = _lexicon(), _roots(_at(words, place)), _roots(" ".join(words[place : place + 2]))
    if pair != name and (pair in lexicon.verbs or pair in lexicon.nouns):  # "Switch on", or "cutting board".
        return pair in lexicon.verbs
    return name in lexicon.verbs and (name not in lexicon.nouns or _has_object(words, place))


def _has_object(words: list[str], place: int) -> bool:
    after = _at(words, place + 1)
    if after in PARTICLES:
        return _roots(f"{words[place]} {after}") in _lexicon().verbs
    return bool(after) and after not in PREPOSITIONS | CONJUNCTIONS | RELATIVES


def _interrupts(words: list[str], place: int) -> bool:
    """Whether a word that follows a noun starts an action, as in "take plate wash cup" and not in "take cake mix"."""
    return _is_verb(words, place) and _has_object(words, place) and not words[place].endswith("ing")


def _is_catenative(word: str, after: str) -> bool:
    return (after in ("to", "by") or after.endswith("ing")) and _root(word) in map(_root, vocabulary.CATENATIVES)


def _may_be_main_verb(words: list[str], place: int) -> bool:
    """Whether a word stands where a sentence's verb can. It need not be a known one."""
    before, word, after = (_at(words, place + step) for step in (-1, 0, 1))
    if word == "using":
        return "to" in words[place:]
    if word in _GRAMMAR | AUXILIARIES or before in (DETERMINERS | PREPOSITIONS) - {"to", "by", "that"}:
        return False
    if _is_catenative(word, after) or word in ("who", "which") or after in vocabulary.FORMS_OF_BE:
        return False
    follows_subject = not before or before in SUBJECTS | AUXILIARIES or (before == "to" and bool(after))
    if word in SUBJECTS:  # "Cook rice" and "hand over the cup", but "the cook takes" and "hand takes".
        is_subject = after in SUBJECTS | AUXILIARIES | CONJUNCTIONS or _is_verb(words, place + 1)
        return follows_subject and _is_verb(words, place) and not is_subject
    return _is_verb(words, place) or after in DETERMINERS or (follows_subject and after not in CONJUNCTIONS)


def _main_verb(words: list[str]) -> int | None:
    """The place of the first verb, past any subject and auxiliaries."""
    doubtful = None  # An unknown word, or a verb that may only describe the subject: "a man holding a cup pours tea".
    for place, word in enumerate(words):
        before, after = _at(words, place - 1), _at(words, place + 1)
        if doubtful is not None and word in _ENDS_OF_A_CLAUSE and not _is_catenative(before, word):
            break
        if not _may_be_main_verb(words, place):
            continue
        is_sure = _is_verb(words, place) or after in DETERMINERS or _root(word) == _root("use")
        if doubtful is None:
            is_participle = word.endswith("ing") or (word.endswith("ed") and after in PREPOSITIONS)
            is_relative = not {"who", "that", "which"}.isdisjoint(words[1:place][-2:])
            if is_sure and not is_relative and not (is_participle and before and before not in AUXILIARIES):
                return place
            doubtful = place
        elif not _is_verb(words, doubtful):
            if is_sure or before in AUXILIARIES:
                return place
        elif before in AUXILIARIES or (place > doubtful + 1 and _interrupts(words, place)):
            return place
    if doubtful is not None:
        return doubtful
    unknown = [place for place, word in enumerate(words) if word not in _GRAMMAR | AUXILIARIES | SUBJECTS]
    return next((place for place in unknown if _at(words, place - 1) not in DETERMINERS), next(iter(unknown), None))


def _clause(words: list[str]) -> tuple[Clause, list[str]]:
    """The action of words that start with its verb, and the words from the next action's verb on."""
    verb, place = words[0], 1
    phrases: list[tuple[str, list[str]]] = [("", [])]  # Each noun phrase, and the preposition before it.
    while place < len(words):
        before, word, after = (_at(words, place + step) for step in (-1, 0, 1))
        role, phrase = phrases[-1]
        has_noun = not QUALIFIERS.issuperset(phrase)
        if before in CONJUNCTIONS | {"to"} and _is_verb(words, place):
            break
        if has_noun and not word.endswith("ed") and _interrupts(words, place):  # Not "the fresh chopped onion".
            break
        # The particle may follow at once ("turn off the tap") or after the object ("turn the tap off").
        stands_alone = place == 1 or (not role and (not after or after in PREPOSITIONS | CONJUNCTIONS))
        if word in PARTICLES and stands_alone and _roots(f"{verb} {word}") in _lexicon().verbs:
            verb = f"{verb} {word}"
        elif (word in RELATIVES and (phrase or before == ",")) or (has_noun and word in DETERMINERS):
            phrases.append(("relative", []))
        elif word in PREPOSITIONS | CONJUNCTIONS:
            if has_noun or word not in CONJUNCTIONS | {"of"}:  # "A small, red cup" and "a bit of salt" are one thing.
                phrases.append((word if word in PREPOSITIONS else role, []))
        elif word not in _GRAMMAR and role != "relative":
            phrase.append(word)
        place += 1
    named = [(role, " ".join(phrase)) for role, phrase in phrases if phrase]
    tools = tuple(dict.fromkeys(thing for role, thing in named if _is_tool(role, thing)))
    objects = tuple(dict.fromkeys(thing for role, thing in named if not role))
    others = tuple(thing for _, thing in named if thing not in objects + tools)
    return Clause(verb, objects, tools, others), words[place:]


def _is_tool(preposition: str, thing: str) -> bool:
    if preposition == "using":
        return thing.split()[-1] not in SUBJECTS
    return preposition == "with" and not _lexicon().implements.isdisjoint(_noun_meanings(thing))


@lru_cache(maxsize=_CACHED)
def _clauses(caption: str) -> tuple[Clause, ...]:
    """A caption's actions in order, such as "cut" (the verb), "pear" (an object) and "knife" (a tool)."""
    words = _words(_LEAD.sub(r"\2 \1", _HANDS.sub(" ", caption.lower())))
    if (place := _main_verb(words)) is None:
        return ()
    subject = [word for word in words[:place] if word not in AUXILIARIES]
    is_passive = _at(words, place - 1) in vocabulary.FORMS_OF_BE and not words[place].endswith("ing")
    words = words[place:]
    if _root(words[0]) == _root("use") and "to" in words[:-1]:  # "Use a knife to cut it" is "cut it using a knife".
        to = words.index("to")
        words, is_passive = [*words[to + 1 :], "using", *(words[1:to] or subject)], False
    clauses = []
    while words:
        clause, words = _clause(words)
        clauses.append(clause)
    if is_passive and not clauses[0].objects and SUBJECTS.isdisjoint(subject):
        clauses[0] = clauses[0]._replace(objects=_clause(["", *subject])[0].objects)
    for place in reversed(range(len(clauses) - 1)):
        if not any(clauses[place][1:]):  # As in "take and wash the forks".
            clauses[place] = clauses[place + 1]._replace(verb=clauses[place].verb)
    return tuple(clauses)


def derive(caption: str) -> Reference:
    """The fields of an action that has no `facet`, from its first clause. Not every verb implies a motion."""
    verb, objects, tools, others = next(iter(_clauses(caption)), Clause(caption, (), (), ()))
    return Reference(caption, (verb,), objects or others[:1], tools, _motions(verb)[:1])


# --- Comparing a caption with its reference


def verdict(reference: Reference, caption: str) -> Verdict:
    """For each field, the share of the reference's required values that `caption` names."""
    own = _clauses(reference.caption)
    said = _clauses(caption)[: len(own) or 1]
    # The reference's own words say all that it requires, even a field that they only imply.
    if _wording(said) == _wording(own):
        return cast(Verdict, tuple(1.0 if values else math.nan for values in reference[1:]))
    required = (
        [_verb_meanings(verb) for verb in reference.verb],
        [_noun_meanings(thing) for thing in reference.objects],
        [_noun_meanings(tool) for tool in reference.tools],
    )
    verb, objects, tools = map(_share, required, _guesses(own), _guesses(said))
    # A verb may imply several motions. Unless it is the right verb, only its most usual one counts.
    moves = [motion for clause in said for motion in _motions(clause.verb)] if verb == 1 else _usual_motion(said)
    motion = float(reference.motion[0].lower() in moves) if reference.motion else math.nan
    return verb, objects, tools, motion


def _usual_motion(clauses: Sequence[Clause]) -> Sequence[str]:
    return _motions(clauses[0].verb)[:1] if clauses else ()


def _wording(clauses: tuple[Clause, ...]) -> list[str]:
    """The words of some clauses, without their inflections."""
    phrases = [phrase for clause in clauses for phrase in (clause.verb, *clause.objects, *clause.tools, *clause.others)]
    return [" ".join(map(_root, phrase.split())) for phrase in phrases]


def _guesses(clauses: tuple[Clause, ...]) -> tuple[list[Meanings], ...]:
    """What some clauses offer for Verb, for Objects and for Tools, the likeliest first."""

    def meanings(thing: str) -> Meanings:
        return _noun_meanings(thing) | {_root(thing.split()[-1])}  # A "fridge door" is the fridge, and a door.

    return (
        [_verb_meanings(clause.verb) for clause in clauses],
        [meanings(thing) for clause in clauses for thing in clause.objects + clause.others + clause.tools],
        [meanings(thing) for clause in clauses for thing in clause.tools + clause.others + clause.objects],
    )


def _share(required: list[Meanings], own: list[Meanings], said: list[Meanings]) -> float:
    """The share of `required` among the first of `said`: as many as the reference's `own` guesses need to name them."""
    if not required:
        return math.nan
    needed = [next((count for count, guess in enumerate(own, 1) if guess & value), 0) for value in required]
    counted = frozenset().union(*said[: max(len(required), *needed)])
    return sum(not counted.isdisjoint(value) for value in required) / len(required)
