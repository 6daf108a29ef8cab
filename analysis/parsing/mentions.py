"""Which options a reply names at one place, by label or by text, and whether the next words reject them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from analysis.parsing.wording import REACH, any_of, sentence_after, strip_markup

# --- The options, and their texts in a reply

# Signs and decimal points stay: -1.5 is not 1.5.
_WORD = re.compile(r"(?<!\w)-?\d+(?:[.,]\d+)*|\w+|[%<>=+]")
_NEXT_WORD_REACH = 60
_ENDS_CLAUSE = re.compile(r"[)\]\"']*(?:$|[\n,;:!。]|\.(?!\d)| ?[–—(]| - | (?:because|since|as)\b)")
# "No, ..." and "Yes because", but not "no rope" or "No. 2".
YES_OR_NO = re.compile(
    r"(?i:yes|yeah|yep|no|nope)(?=[)\]\"']*(?:$|[\n,;:!]|\.(?! ?\d\b)| ?[–—(]| -|-- )"
    r"| (?:because|since|as|it|he|she|they|the|there|this|his|her|their)\b)"
)


class Mention(NamedTuple):
    """The options named at one place: one, unless the reply names several at once or options share their text."""

    labels: tuple[str, ...]
    start: int
    end: int
    has_text: bool  # Whether the option's own text was given.


def ends_clause(text: str, position: int) -> bool:
    """Whether the clause ends at `position`, or only a reason follows.

    >>> ends_clause("rowing, as I see", 6), ends_clause("rowing machine", 6)
    (True, False)
    """
    return bool(_ENDS_CLAUSE.match(text, position))


class Options:
    """The labels, and the texts behind them where these are known. Texts are compared by their words, in any case."""

    def __init__(self, labels: Sequence[str], texts: Sequence[str]) -> None:
        self.labels = list(labels)
        self._by_capital = {label.upper(): label for label in labels}
        self._words: dict[str, list[str]] = {}  # By label.
        self._yes_or_no: dict[str, list[str]] = {}  # The labels of the options that open so, by "y" and "n".
        for label, text in zip(labels, map(strip_markup, texts), strict=False):
            if words := _WORD.findall(text.replace("{", "").replace("}", "").lower()):
                self._words[label] = words
            if word := YES_OR_NO.match(text):
                self._yes_or_no.setdefault(word[0][0].lower(), []).append(label)
        # A bare "yes" or "no" is too common a word to be looked for as other texts are.
        self._searched = {label: words for label, words in self._words.items() if words not in (["yes"], ["no"])}

    @property
    def is_yes_or_no(self) -> bool:
        """Whether some options open with "Yes" and some with "No"."""
        return len(self._yes_or_no) == 2

    def label(self, written: str) -> str | None:
        """The label that is `written`, in either case."""
        return self._by_capital.get(written.upper())

    def equal_to(self, text: str) -> tuple[str, ...]:
        """The options whose words are just those of `text`."""
        by_text = self.text_at(text, 0)
        return by_text.labels if by_text and not _WORD.search(text, by_text.end) else ()

    def text_at(self, text: str, position: int) -> Mention | None:
        """The longest option whose text comes next. "No," stands for the options that open with it.

        >>> Options("AB", ["walking", "walking while talking"]).text_at("Walking while talking.", 0)
        Mention(labels=('B',), start=0, end=21, has_text=True)
        """
        ends = {label: end for label, words in self._searched.items() if (end := _end_of(words, text, position))}
        if ends:
            longest = max(ends.values())
            labels = tuple(label for label, end in ends.items() if end == longest)
            return Mention(labels, position, longest, has_text=True)
        word = YES_OR_NO.match(text, position)
        if word and word[0][0].lower() in self._yes_or_no:
            return Mention(tuple(self._yes_or_no[word[0][0].lower()]), position, word.end(), has_text=True)
        return None

    def texts_in(self, text: str) -> list[Mention]:
        """Every option's text in `text`, in order and without overlaps. A bare "yes" or "no" is not looked for."""
        lower = text.lower()
        first_words = {words[0] for words in self._searched.values()}
        starts = sorted(start for word in first_words for start in _starts_of(word, lower))
        found: list[Mention] = []
        for start in starts:
            if found and start < found[-1].end:
                continue
            by_text = self.text_at(text, start)
            if by_text and text[start : by_text.end].lower() not in ("yes", "no"):
                found.append(by_text)
        return found

    def names_someone(self, label: str) -> bool:
        """Whether options have this label as their subject, as Ego4D's have the "C" who wears the camera."""
        return label not in "AI" and any(words[0] == label.lower() and words[1:] for words in self._words.values())

    def ending_with(self, text: str) -> list[str]:
        """The options whose last words, two or more, are those of `text`."""
        said = _WORD.findall(text.lower())
        return [label for label, words in self._words.items() if len(said) > 1 and words[-len(said) :] == said]

    def starting_with(self, text: str) -> list[str]:
        """The options of which `text` is a beginning.

        >>> Options("AB", ["skipping rope", "rowing"]).starting_with("Skipping ro")
        ['A']
        """
        said = " ".join(_WORD.findall(text.lower()))
        return [label for label, words in self._words.items() if said and " ".join(words).startswith(said)]


def _end_of(words: list[str], text: str, position: int) -> int | None:
    """Where `words` end in `text`, if they come next. The first must end within `_NEXT_WORD_REACH` characters."""
    first = _WORD.search(text, position, position + _NEXT_WORD_REACH)
    if first is None or first[0].lower() != words[0]:
        return None
    for word in words:
        said = _WORD.search(text, position, position + len(word) + _NEXT_WORD_REACH)
        if said is None or said[0].lower() != word:
            return None
        position = said.end()
    return position


def _starts_of(word: str, text: str) -> list[int]:
    starts = [match.start() for match in re.finditer(re.escape(word) + r"(?!\w)", text)]
    return [start for start in starts if start == 0 or not text[start - 1].isalnum()]


# --- A label, and the words straight after it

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
_DOES_SOMETHING = re.compile(  # "C is rinsing", "C rinses", but not "C is correct".
    rf" (?:is|was) (?!(?:\w+ ){{0,2}}(?:(?:in)?correct|right|wrong|best|most|{OPTION_NOUN})\b)"
    rf"|(?!{_CONNECTIVE.pattern}) [a-z]"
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
    # A plain "not" must have the mention as its subject. In "B, not C" and "D. It does not move" it has another.
    re.compile(
        rf"{_ASIDE}(?:,? (?:{_AUXILIARY} ?){{1,3}}(?:{_NOT}|least|less|worst)|(?::| [-–—]) no,| (?:cannot|fails))", re.I
    ),
)
_LONGEST_ENTRY = 2000  # How many characters one entry of a list may take.
_CONDITION = re.compile(
    r",? \(?(?:only )?(?:if(?! you look)|unless|provided|(?<!\()assuming|when|in case|depending|at first)\b"
)


def mention_at(text: str, position: int, options: Options) -> Mention | None:
    """The mention that starts at `position`, as a label or as an option's text.

    >>> options = Options("ABC", ["lunging", "skipping rope", "rowing"])
    >>> [mention_at(text, 0, options).labels for text in ("B", "option (b)", "rowing.", "A or B", "B. rowing")]
    [('B',), ('B',), ('C',), ('A', 'B'), ('B', 'C')]
    >>> mention_at("A person rows.", 0, options) is None
    True
    """
    by_label = label_at(text, position, options)
    by_text = options.text_at(text, position)
    if by_text is None or not ends_clause(text, by_text.end):
        return by_label
    if by_label and by_label.end >= by_text.end:
        return by_label
    # "Red, and one blue" may begin as one option and end as another.
    others = [*_labels_after(text, by_text.end, options), *options.ending_with(sentence_after(text, by_text.end))]
    return Mention(_distinct(*by_text.labels, *others), position, by_text.end, has_text=True)


def label_at(text: str, position: int, options: Options, after_noun: bool = False) -> Mention | None:
    """The mention whose label is at `position`. `after_noun` says that a word such as "option" precedes it."""
    written = _LABEL.match(text, position)
    label = options.label(written["label"]) if written else None
    if written is None or label is None:
        return None
    end = written.end()
    runs_on = not (written["noun"] or after_noun) and _runs_on(written, text)
    if (
        options.names_someone(label)
        and _DOES_SOMETHING.match(text, written.start("label") + 1)
        and not (written["noun"] or after_noun)
    ):
        runs_on = True
    by_text = _text_beside(text, end, options)
    if by_text and label in by_text.labels and (not runs_on or ends_clause(text, by_text.end)):
        end = by_text.end + 1 if text.startswith((")", "'"), by_text.end) else by_text.end
        return Mention(_distinct(label, *_labels_after(text, end, options)), position, end, has_text=True)
    if runs_on:
        return None
    if by_text and ends_clause(text, by_text.end):
        return Mention(_distinct(label, *by_text.labels), position, by_text.end, has_text=True)
    return Mention(_distinct(label, *_labels_after(text, end, options)), position, end, has_text=False)


def is_rejected(text: str, mention: Mention, options: Options) -> bool:
    """Whether the next words reject the mention, as in "A can be ruled out" or "A. lunging: no"."""
    if options.is_yes_or_no and not text[mention.end + 1 : mention.end + 2].isalpha():
        return False  # In "B. It is incorrect", it is the form that is incorrect.
    return any(rejection.match(text, mention.end, mention.end + REACH) for rejection in _REJECTIONS)


def heads_a_list(text: str, mention: Mention, options: Options) -> bool:
    """Whether the label that comes next in order opens a later line or sentence, as in a list of options or steps."""
    place = options.labels.index(mention.labels[0])
    if place + 1 == len(options.labels):
        return False
    following = re.escape(options.labels[place + 1])
    entry = re.compile(
        rf"(?:\n|[.;] |(?<![A-Z\d]), |, (?=\w+:))[-• ]{{0,3}}(?:\w{{1,12}} )?\(?{following}(?:[.):](?!\d)| -|$)"
    )
    return bool(entry.search(text, mention.end, mention.end + _LONGEST_ENTRY))


def is_left_open(text: str, mention: Mention) -> bool:
    """Whether the sentence goes on to put the mention as a question, under a condition, or beside an alternative."""
    rest = sentence_after(text, mention.end)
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
        by_text = options.text_at(text, joint.end())
        return by_text.labels if by_text and ends_clause(text, by_text.end) else ()
    starts_a_clause = joint["joint"].strip() in (",", ";", "-", "") and _ANOTHER_WORD.match(text, written.end())
    return () if starts_a_clause or _runs_on(written, text) else (label,)


def _text_beside(text: str, position: int, options: Options) -> Mention | None:
    """The option's text that follows a label on its line."""
    separator = _SEPARATOR.match(text, position)
    start = separator.end() if separator else position
    return None if text.startswith("\n", start) else options.text_at(text, start)


def _distinct(*labels: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(labels))
