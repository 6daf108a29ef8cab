"""A question's options, and finding their texts in a reply."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from analysis.parsing.markup import plain

# Signs and decimal points stay: -1.5 is not 1.5.
_WORD = re.compile(r"(?<!\w)-?\d+(?:[.,]\d+)*|\w+|[%<>=+]")
_REACH = 60  # How far to look for the next word.
_ENDS_CLAUSE = re.compile(r"[)\]\"']*(?:$|[\n,;:!。]|\.(?!\d)| ?[–—(]| - | (?:because|since|as)\b)")
# "No, ..." and "Yes because", but not "no rope" or "No. 2".
YES_OR_NO = re.compile(
    r"(?i:yes|yeah|yep|no|nope)(?=[)\]\"']*(?:$|[\n,;:!]|\.(?! ?\d\b)| ?[–—(]| -|-- )"
    r"| (?:because|since|as|it|he|she|they|the|there|this|his|her|their)\b)"
)


class Quote(NamedTuple):
    """An option's text in a reply. It has several labels where options share their text."""

    labels: tuple[str, ...]
    start: int
    end: int


@lru_cache(maxsize=4096)
def _words(option: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(plain(option).replace("{", "").replace("}", "").lower()))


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
        self._words = {label: _words(text) for label, text in zip(labels, texts, strict=False) if _words(text)}
        self._by_first_word: dict[str, list[str]] = {}
        for label, words in self._words.items():
            if words not in (("yes",), ("no",)):
                self._by_first_word.setdefault(words[0], []).append(label)
        self._yes_or_no: dict[str, list[str]] = {}  # By "y" and "n".
        for label, text in zip(labels, texts, strict=False):
            if word := YES_OR_NO.match(plain(text)):
                self._yes_or_no.setdefault(word[0][0].lower(), []).append(label)

    @property
    def is_yes_or_no(self) -> bool:
        """Whether some options open with "Yes" and some with "No"."""
        return len(self._yes_or_no) == 2

    def label(self, written: str) -> str | None:
        """The label that is `written`, in either case."""
        return self._by_capital.get(written.upper())

    def equal_to(self, text: str) -> tuple[str, ...]:
        """The options whose words are just those of `text`."""
        quote = self.quoted_at(text, 0)
        return quote.labels if quote and not _WORD.search(text, quote.end) else ()

    def quoted_at(self, text: str, position: int) -> Quote | None:
        """The longest option whose text comes next. "No," stands for the options that open with it.

        >>> Options("AB", ["walking", "walking while talking"]).quoted_at("Walking while talking.", 0)
        Quote(labels=('B',), start=0, end=21)
        """
        ends = {}
        next_word = _WORD.search(text, position, position + _REACH)
        for label in self._by_first_word.get(next_word[0].lower(), ()) if next_word else ():
            if end := _end_of(self._words[label], text, position):
                ends[label] = end
        if ends:
            longest = max(ends.values())
            return Quote(tuple(label for label, end in ends.items() if end == longest), position, longest)
        word = YES_OR_NO.match(text, position)
        if word and word[0][0].lower() in self._yes_or_no:
            return Quote(tuple(self._yes_or_no[word[0][0].lower()]), position, word.end())
        return None

    def quotes(self, text: str) -> list[Quote]:
        """Every option's text in `text`, in order and without overlaps. A bare "yes" or "no" is not looked for."""
        lower = text.lower()
        starts = sorted(start for word in self._by_first_word for start in _starts_of(word, lower))
        found: list[Quote] = []
        for start in starts:
            if found and start < found[-1].end:
                continue
            quote = self.quoted_at(text, start)
            if quote and text[start : quote.end].lower() not in ("yes", "no"):
                found.append(quote)
        return found

    def cut_short(self, text: str) -> list[str]:
        """The options of which `text` is a beginning.

        >>> Options("AB", ["skipping rope", "rowing"]).cut_short("Skipping ro")
        ['A']
        """
        said = " ".join(_WORD.findall(text.lower()))
        return [label for label, words in self._words.items() if said and " ".join(words).startswith(said)]


def _end_of(words: tuple[str, ...], text: str, position: int) -> int | None:
    """Where `words` end in `text`, if they come next."""
    for word in words:
        said = _WORD.search(text, position, position + len(word) + _REACH)
        if said is None or said[0].lower() != word:
            return None
        position = said.end()
    return position


def _starts_of(word: str, text: str) -> list[int]:
    starts = [match.start() for match in re.finditer(re.escape(word) + r"(?!\w)", text)]
    return [start for start in starts if start == 0 or not text[start - 1].isalnum()]
