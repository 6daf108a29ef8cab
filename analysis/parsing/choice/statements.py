"""Finding the places where a reply announces its answer: "Answer: B", "the best option is rowing", "I choose B"."""

import re

from analysis.parsing.choice.claims import Claim, Role
from analysis.parsing.choice.options import Options
from analysis.parsing.choice.picks import OPTION_NOUN, heads_a_list, is_left_open, is_rejected, pick_at
from analysis.parsing.phrases import any_of
from analysis.parsing.sentences import MOST_PLACES, sentence_before
from analysis.parsing.stance import is_meant

PRAISE = any_of(
    "correct, right, best, final, closest, true, most (?:likely|accurate|appropriate|suitable|plausible|probable|"
    "fitting|relevant|reasonable|precise|helpful|useful|consistent|applicable|logical)"
)
_ADVERB = any_of(
    "therefore, thus, then, hence, clearly, definitely, certainly, obviously, probably, most, likely, indeed, "
    "actually, really, still, simply, now, here, of course"
)
_IS = rf"(?:is|remains|(?:would|should|must|will|has to|seems to|appears to)(?: {_ADVERB})? be)\b"
_ABOUT = r"(?:,? (?:to|for|from|among|based|that|which|of|in|given|according|describing|matching)\b[^.:\n]{0,90}?)?"
# What leads from a cue to the answer: " to this question, therefore, is", or just ":".
_LINK = rf"{_ABOUT},?(?: {_ADVERB},?)?(?: {_IS}| ?[:=]| ?[-–—→](?![a-z]{{2}})|(?=\n))"

# The cues are matched against lower-case text. Each opens with a fixed word, which keeps the search fast.
_CUES = [
    re.compile(rf"answer(?: (?:choice|option|letter))?['\])]?{_LINK}"),
    re.compile(
        rf"{PRAISE}(?:[ -](?:matching|fitting|possible|available))? (?:{OPTION_NOUN}|one|match|fit|guess){_LINK}"
    ),
    re.compile(rf"(?:selected|chosen|predicted) {OPTION_NOUN}{_LINK}"),
    re.compile(rf"my (?:choice|pick|selection|guess|vote|prediction|verdict){_LINK}"),
    re.compile(r"i(?:'d|'ll|'m| am| would| will| must| have)? (?:choose|chose|select|selected|pick|go(?:ing)? with)\b"),
]
_FOREIGN_CUES = [
    re.compile(
        r"(?:respuesta|réponse|antwort|risposta|resposta|antwoord|odpowiedź|jawaban|cevap|ответ|đáp án)"
        r"(?: (?:correcta|correcte|corretta|correta|finale?))?(?: (?:es|est|ist|lautet|è|é|là)\b| ?[:—–-])"
    ),
    re.compile(r"(?:答案|正确选项|正確選項)(?:应该)?[是为為:]|[故应我]选择?|(?:答え|正解|回答)[は:]|정답[은:]"),
]
_FILLER = re.compile(rf"(?:[\s:>,、\-–—]|{_ADVERB}\b|final answer:){{0,24}}+", re.I)

# A cue counts only after words that leave it the writer's own answer: not "a tempting answer", nor "his answer".
_OWN_ANSWER = re.compile(
    rf"(?:^|[^\w\s'-]|\b(?:the|my|our|so|thus|therefore|hence)\b)[\s-]*"
    rf"(?:(?:{PRAISE}|and|only|one|single|likely|actual|real|short|selected|chosen|predicted|revised|corrected|"
    r"updated|appropriate|accurate|overall|possible|matching|multiple.choice) )*$"
)
# An announced answer that is none of the options: "none", or a label that the question does not have.
_NO_OPTION = re.compile(
    r"(?i:none|neither|unknown|unclear|n/a|not (?:among|listed|in|one)|cannot)\b|\(?[A-Z]{1,8}[.)]?(?:\n|$)|[B-Z][.)] "
)


def statements(text: str, options: Options) -> list[Claim]:
    """The announced answers that the writer means, in order.

    >>> text = "The answer is B. If he sat, the answer would be C. A tempting answer is A."
    >>> [claim.labels for claim in statements(text, Options("ABC", []))]
    [('B',)]
    """
    lower = text.lower()
    found: dict[int, Claim] = {}
    for pattern in (*_CUES, *_FOREIGN_CUES):
        for cue in list(pattern.finditer(lower))[-MOST_PLACES:]:
            claim = _statement(text, cue, options)
            if claim and claim.start not in found:
                found[claim.start] = claim
    return [found[start] for start in sorted(found)]


def _statement(text: str, cue: re.Match[str], options: Options) -> Claim | None:
    if cue[0].isascii() and text[cue.start() - 1 : cue.start()].isalpha():
        return None  # Inside a longer word, as in "incorrect option".
    filler = _FILLER.match(text, cue.end())
    start = filler.end() if filler else cue.end()
    pick = pick_at(text, start, options)
    if pick is None and not _NO_OPTION.match(text, start):
        return None
    lead = sentence_before(text, cue.start()).lower()
    if not is_meant(lead + cue[0]) or not _is_own_answer(text, lead, cue):
        return None
    role = _role(lead, cue[0], text[cue.end() : start].lower())
    if pick is None:
        return Claim(role, (), start, start)
    has_its_line_alone = not pick.has_text and text.startswith("\n", pick.end)
    if "\n" in text[cue.end() : start] and not has_its_line_alone and heads_a_list(text, pick, options):
        return None  # "Choose the best answer from:", and then the options.
    if len(pick.labels) == 1 and (is_rejected(text, pick, options) or is_left_open(text, pick)):
        return Claim(Role.STATED, (), start, pick.end)
    return Claim(role, pick.labels, start, pick.end)


def _is_own_answer(text: str, lead: str, cue: re.Match[str]) -> bool:
    if cue.re not in _CUES[:2] or lead.endswith("final "):
        return True
    is_heading = text.startswith("Answer:", cue.start()) and not text[max(0, cue.start() - 20) : cue.start()].istitle()
    return is_heading or bool(_OWN_ANSWER.search(lead[-60:]))


def _role(lead: str, cue: str, filler: str) -> Role:
    if lead.endswith("final ") or cue.startswith("final") or "final" in filler:
        return Role.FINAL
    return Role.FIELD if re.fullmatch(r"answer ?[:=]", cue) else Role.STATED
