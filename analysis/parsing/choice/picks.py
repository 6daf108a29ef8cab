"""Reading the option that is named at one place in a reply, together with what is said of it straight after."""

import re
from typing import NamedTuple

from analysis.parsing.choice.options import Options, Quote, ends_clause
from analysis.parsing.phrases import any_of
from analysis.parsing.sentences import REACH, sentence_after

OPTION_NOUN = any_of(
    "option, choice, letter, number, answer, statement, candidate, feedback, description, label, caption, "
    "alternative, item, response, selection, comment, commentary, sentence, suggestion, tip, advice, entry, variant"
)
# "B" is no label in "B-roll", "B's" or "B.C.", nor is "2" in "2.5" or "2:30".
LABEL_END = r"(?![A-Za-z0-9À-ɏ°%]|[-–.,:/]\d|['-][A-Za-z]{2}|'[a-z]|\.[A-Za-z]\.)"
_NOUN = rf"(?i:{OPTION_NOUN} ?(?:number |no\. ?|letter )?:? ?)"
_LABEL = re.compile(rf"(?P<noun>{_NOUN})?[(\['<]?(?P<label>[A-Za-z]|\d{{1,2}}){LABEL_END}[)\]'>]?")
# What joins two labels, as in "A or maybe B", "A/B" and "A, B".
_SECOND_LABEL = re.compile(
    r"(?P<joint>[.,]? ?\(?(?i:or|and/or|and|as well as|&|/|\+|或|和|、|vs\.?) ?|[,;] ?| - |[ -])"
    r"(?i:(?:maybe|possibly|perhaps|also|else|even|probably) ){0,2}"
)
_ANOTHER_WORD = re.compile(r" (?!or\b|and\b)[a-z]")
_SEPARATOR = re.compile(r"[.:,]? ?(?:[-–—=(] ?)?")
_CONNECTIVE = re.compile(
    r" (?:because|since|as|given|based|due|here|which|is|was|would|seems|appears|looks|fits|matches|best|or|and|"
    r"to me|but|if|can|cannot|does|should|must|describes|correctly|accurately)\b"
)
_IT = r"(?:(?:which|it|(?:that|this)(?: one| option)?)(?:'s)? )?"
_ASIDE = r"(?:, [\w ]{1,24}(?=, (?:is|was|does|can)))?"  # "B, I think, is wrong"
_AUXILIARY = any_of(
    r"is, are, was, would, seems, looks, appears, does, do, did, can, could, should, must, has, be, been, to, also, "
    r"therefore, the, a, an, \w+ly"
)
_NOT = r"(?:not|n't|'t|never|cannot)\b"
# "B. Incorrect knee alignment" finds fault with the knees, not with B.
_NO_OTHER_NOUN = rf"(?! (?!{OPTION_NOUN}|because|since|as|here|given|by|in|for|to|of|and|but|too|one|though)[a-z])"
_WRONG = any_of(
    rf"(?:incorrect|wrong|false|inaccurate|mistake|trap)\b{_NO_OTHER_NOUN}, unlikely, impossible, implausible, out\b, "
    r"ruled out, eliminated, excluded, rejected, discarded, dismissed, distractor, tempting, ❌, ✗, "
    r"no(?: way)?(?=[.;!\n]|$), not(?=[.;!\n]|$), "
    r"ではあり, ではな, 不, 是错, "
    rf"{_NOT} (?:\w+ )?(?:match|fit|correct|right|shown|seen|likely|possible|answer|case|apply|describe|what)"
)
_REJECTIONS = (
    re.compile(rf"{_ASIDE}[.:,]? ?[-–—(]? ?{_IT}(?:{_AUXILIARY} ?){{0,4}}{_WRONG}", re.I),
    # A plain "not" must have the pick as its subject. In "B, not C" and "D. It does not move" it has another.
    re.compile(
        rf"{_ASIDE}(?:,? (?:{_AUXILIARY} ?){{1,3}}(?:{_NOT}|least|less|worst)|(?::| [-–—]) no,| (?:cannot|fails))", re.I
    ),
)
_LONGEST_ENTRY = 2000  # How many characters one entry of a list may take.
_CONDITION = re.compile(
    r",? \(?(?:only )?(?:if(?! you look)|unless|provided|assuming|when|in case|depending|at first)\b"
)


class Pick(NamedTuple):
    """The options named at one place: one, unless the reply names several at once or contradicts itself."""

    labels: tuple[str, ...]
    end: int
    has_text: bool  # Whether the option's own text was given.


def pick_at(text: str, position: int, options: Options) -> Pick | None:
    """The pick that starts at `position`, as a label or as an option's text.

    >>> options = Options("ABC", ["lunging", "skipping rope", "rowing"])
    >>> [pick_at(text, 0, options).labels for text in ("B", "option (b)", "rowing.", "A or B", "B. rowing")]
    [('B',), ('B',), ('C',), ('A', 'B'), ('B', 'C')]
    >>> pick_at("A person rows.", 0, options) is None
    True
    """
    by_label = label_at(text, position, options)
    quote = options.quoted_at(text, position)
    if quote is None or not ends_clause(text, quote.end):
        return by_label
    if by_label and by_label.end >= quote.end:
        return by_label
    others = _labels_after(text, quote.end, options)
    return Pick(_distinct(*quote.labels, *others), quote.end, has_text=True)


def label_at(text: str, position: int, options: Options, after_noun: bool = False) -> Pick | None:
    """The pick that starts with a label at `position`. `after_noun` says that a word such as "option" precedes it."""
    written = _LABEL.match(text, position)
    label = options.label(written["label"]) if written else None
    if written is None or label is None:
        return None
    end = written.end()
    runs_on = not (written["noun"] or after_noun) and _runs_on(written, text)
    quote = _quote_beside(text, end, options)
    if quote and label in quote.labels and (not runs_on or ends_clause(text, quote.end)):
        end = quote.end + 1 if text.startswith((")", "'"), quote.end) else quote.end
        return Pick(_distinct(label, *_labels_after(text, end, options)), end, has_text=True)
    if runs_on:
        return None
    if quote and ends_clause(text, quote.end):
        return Pick(_distinct(label, *quote.labels), quote.end, has_text=True)
    return Pick(_distinct(label, *_labels_after(text, end, options)), end, has_text=False)


def is_rejected(text: str, pick: Pick, options: Options) -> bool:
    """Whether the next words reject the pick, as in "A can be ruled out" or "A. lunging: no"."""
    if options.is_yes_or_no and not text[pick.end + 1 : pick.end + 2].isalpha():
        return False  # In "B. It is incorrect", it is the form that is incorrect.
    return any(rejection.match(text, pick.end, pick.end + REACH) for rejection in _REJECTIONS)


def heads_a_list(text: str, pick: Pick, options: Options) -> bool:
    """Whether the label that comes next in order opens a later line or sentence, as in a list of options or steps."""
    place = options.labels.index(pick.labels[0])
    if place + 1 == len(options.labels):
        return False
    following = re.escape(options.labels[place + 1])
    entry = re.compile(
        rf"(?:\n|[.;] |(?<![A-Z\d]), |, (?=\w+:))[-• ]{{0,3}}(?:\w{{1,12}} )?\(?{following}(?:[.):](?!\d)| -|$)"
    )
    return bool(entry.search(text, pick.end, pick.end + _LONGEST_ENTRY))


def is_left_open(text: str, pick: Pick) -> bool:
    """Whether the sentence goes on to put the pick as a question, under a condition, or beside an alternative."""
    rest = sentence_after(text, pick.end)
    return rest.endswith("?") or bool(_CONDITION.match(rest) or re.match(r",? \(?(?:or\b|and$)| ?/", rest))


def _is_word(label: str) -> bool:
    """Whether a label is also an English word or a count."""
    return label in ("A", "I") or not label.isupper()


def _runs_on(written: re.Match[str], text: str) -> bool:
    """Whether the label is only the first word of a phrase: "A person", "I see", "3 people", "B = 2"."""
    following = text[written.end() : written.end() + 3]
    if re.match(r" ?[=+×^]", following):
        return True
    if written[0][-1] in ")]'>" or not _is_word(written["label"]):
        return False
    return bool(re.match(r" [A-Za-z0-9À-ɏ]", following)) and not _CONNECTIVE.match(text, written.end())


def _labels_after(text: str, position: int, options: Options) -> tuple[str, ...]:
    """The option that is offered as well: the "C" of "A or C", but not of "A, C being too slow"."""
    joint = _SECOND_LABEL.match(text, position)
    if joint is None:
        return ()
    written = _LABEL.match(text, joint.end())
    label = options.label(written["label"]) if written else None
    if written is None or label is None:
        quote = options.quoted_at(text, joint.end())
        return quote.labels if quote and ends_clause(text, quote.end) else ()
    starts_a_clause = joint["joint"].strip() in (",", ";", "-", "") and _ANOTHER_WORD.match(text, written.end())
    return () if starts_a_clause or _runs_on(written, text) else (label,)


def _quote_beside(text: str, position: int, options: Options) -> Quote | None:
    """The option's text that follows a label on its line."""
    separator = _SEPARATOR.match(text, position)
    start = separator.end() if separator else position
    return None if text.startswith("\n", start) else options.quoted_at(text, start)


def _distinct(*labels: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(labels))
