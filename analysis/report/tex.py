"""Any text as LaTeX that needs no package."""

import re
import unicodedata
from functools import lru_cache

from pylatexenc.latexencode import UnicodeToLatexEncoder

_LONGEST_WORD = 28
_ENCODER = UnicodeToLatexEncoder(replacement_latex_protection="braces-all", unknown_char_warning=False)
# The characters that plain LaTeX can set: most of Latin, Greek, and the usual signs. A test compiles them all.
_SETTABLE = re.compile(
    "(?![«»¸ÐÞðþĄąĐđĘęĮįŉŊŋŲų\u03a2])[ -žΑ-ΩΆΈΉΊΌΎΏά-ώϑϕϵ]"
    "|[‐–—‘’“”†‡•…‰′″€™←↑→↓↔⇒⇔∀∂∃∆∇∈∉∏∑−∓∗∘√∝∞∧∨∩∪∫∼≈≠≡≤≥≪≫⊂⊃⊆⊇⊕⊗⋅⁰⁴-⁻₀-₉]"
)


def settable(text: str) -> str:
    """A character that plain LaTeX lacks is written as its code, so that two names stay distinct."""
    return "".join(
        character if _SETTABLE.match(character) else f"<U+{ord(character):04X}>"
        for character in text
        if character.isprintable()
    )


@lru_cache(maxsize=4096)
def tex(text: str) -> str:
    """One line of text, as LaTeX."""
    line = settable(unicodedata.normalize("NFC", " ".join(text.split())))
    return str(_ENCODER.unicode_to_latex(line)).replace("|", r"\textbar{}").replace("--", "-{}-")


def running_text(text: str) -> str:
    """As `tex`, for a paragraph or a caption, in which a long name or path may break at the end of a line."""
    words = []
    for word in unicodedata.normalize("NFC", text).split():
        is_long = len(settable(word)) > _LONGEST_WORD
        parts = re.findall(r"[^ -ž]|[ -ž]{1,11}?[-/_.]|[ -ž]{1,12}", word) if is_long else [word]
        words.append(r"\allowbreak{}".join(map(tex, parts)))
    return " ".join(words)


def label_of(name: str) -> str:
    """A file's name as the name of a \\label."""
    return name.encode("ascii", "backslashreplace").decode().replace("\\", "")
