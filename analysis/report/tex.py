"""Any text as LaTeX that needs no package."""

import re
import unicodedata

from pylatexenc.latexencode import UnicodeToLatexEncoder

_ENCODER = UnicodeToLatexEncoder(replacement_latex_protection="braces-all", unknown_char_warning=False)
# The characters that plain LaTeX can set: most of Latin, Greek, and the usual signs. A test compiles them all.
_SETTABLE = re.compile(
    "(?![«»¸ÐÞðþĄąĐđĘęĮįŉŊŋŲų\u03a2])[ -žΑ-ΩΆΈΉΊΌΎΏά-ώϑϕϵ]"
    "|[‐–—‘’“”†‡•…‰′″€™←↑→↓↔⇒⇔∀∂∃∆∇∈∉∏∑−∓∗∘√∝∞∧∨∩∪∫∼≈≠≡≤≥≪≫⊂⊃⊆⊇⊕⊗⋅⁰⁴-⁻₀-₉]"
)


def tex(text: str) -> str:
    """One line of text. A character that plain LaTeX lacks is written as its code, so that two names stay distinct."""
    line = unicodedata.normalize("NFC", " ".join(text.split()))
    settable = "".join(
        character if _SETTABLE.match(character) else f"<U+{ord(character):04X}>"
        for character in line
        if character.isprintable()
    )
    return str(_ENCODER.unicode_to_latex(settable)).replace("|", r"\textbar{}").replace("--", "-{}-")
