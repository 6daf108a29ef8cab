"""What the parsers of choices and of intervals know of English: mark-up, sentences, and words that deny or suppose."""

import re
import unicodedata

# --- Lists of phrases


def any_of(phrases: str) -> str:
    """A pattern for any of some comma-separated phrases, each of which may be a pattern itself.

    >>> any_of("not, rule[ds]? out")
    '(?:not|rule[ds]? out)'
    """
    return "(?:" + "|".join(" ".join(phrase.split()) for phrase in phrases.split(", ")) + ")"


class Phrases:
    """Lower-case phrases, as for `any_of`, that are looked for as whole words in text of either case.

    >>> Phrases("not, never").occur_in("Never again"), Phrases("not, never").occur_in("nothing")
    (True, False)
    """

    def __init__(self, phrases: str) -> None:
        self._pattern = re.compile(rf"\b{any_of(phrases)}\b")

    def occur_in(self, text: str) -> bool:
        """Whether `text` holds any of the phrases."""
        return bool(self._pattern.search(text.lower()))

    def removed_from(self, text: str) -> str:
        """`text` in lower case, without the phrases."""
        return self._pattern.sub("", text.lower())


# --- Markdown, LaTeX and tags

_ANSWER_OPENS = re.compile(r"\\boxed ?\{|<(?:final[_ ]?)?(?:answer|ANSWER|Answer)>|<\|begin_of_box\|>")
_ANSWER_CLOSES = re.compile(r"</(?:final[_ ]?)?answer>|<\|end_of_box\|>", re.I)
_STRUCK_OUT = re.compile(r"~~[^~\n]{1,200}~~")
_LATEX = re.compile(r"\\(?:text\w{0,2}\b|math\w{2}\b|left\b|right\b|[()\[\]])")
_LATEX_SPACE = re.compile(r"\\[ ,;!]")
_FENCE = re.compile(r"```(?:json|python|text|yaml|xml|plaintext|markdown)?")
_TAG = re.compile(r"<[/|]?[A-Za-z][A-Za-z_]{1,24}[|/]?>|</?[biup]>")
_SPELLINGS = {
    "’": "'",
    "‘": "'",
    "“": '"',
    "”": '"',
    "−": "-",
    "‐": "-",
    "İ": "I",  # Its lower case is two characters long, which would shift positions.
    "\u200b": "",
    "\ufeff": "",
    "*": "",
    "`": "",
    "$": "",
    "_": " ",
    "e.g.": "for example",
    "i.e.": "that is",
    "approx.": "about",
}


def strip_markup(text: str) -> str:
    r"""`text` without mark-up, with single spaces, and with its lines kept. A boxed answer becomes a stated one.

    >>> strip_markup("**It’s**   $\\text{B}$")
    "It's {B}"
    >>> strip_markup("<answer>B</answer>")
    'Final answer: B'
    """
    text = unicodedata.normalize("NFKC", text)
    text = _ANSWER_OPENS.sub(" Final answer: ", text)
    text = _ANSWER_CLOSES.sub("\n", text)
    for markup in (_STRUCK_OUT, _LATEX, _FENCE):
        text = markup.sub("", text)
    for markup in (_LATEX_SPACE, _TAG):
        text = markup.sub(" ", text)
    for written, usual in _SPELLINGS.items():
        text = text.replace(written, usual)
    return "\n".join(" ".join(line.split()) for line in text.splitlines()).strip()


# --- The words around a place. Nothing here looks further than `REACH`, which keeps the time linear

REACH = 240
# A model that is stuck in a loop repeats itself thousands of times. Only this many places are weighed.
MOST_PLACES = 50

_SENTENCE_END = re.compile(r"[.!?][)\"']?(?: |$)|[\n。]")
_NEW_CLAUSE = re.compile(r"[,;:—–]| - | and (?=it |the answer )")
_NEW_THOUGHT = re.compile(r";|\b(?:so|thus|therefore|hence|but|however|which means|which leaves|leaving)\b", re.I)


def sentence_before(text: str, position: int) -> str:
    """The part of the sentence that comes before `position`.

    >>> sentence_before("He jumps. So it is B.", 19)
    'So it is '
    """
    return _SENTENCE_END.split(text[max(0, position - REACH) : position])[-1]


def sentence_after(text: str, position: int) -> str:
    """The rest of the sentence from `position`, with its closing mark.

    >>> sentence_after("Is it B then? No.", 7)
    ' then?'
    """
    rest = text[position : position + REACH]
    end = _SENTENCE_END.search(rest)
    return rest[: end.end()].rstrip() if end else rest


def is_in_first_sentence(text: str, position: int) -> bool:
    """Whether no sentence ends before `position`."""
    return len(sentence_before(text, position)) == position


def last_thought(words: str) -> str:
    """What follows the last "so" or "but" of a sentence: a doubt before such a word does not reach past it.

    >>> last_thought("I first thought A, but it is")
    ' it is'
    """
    return _NEW_THOUGHT.split(words)[-1]


def last_clause(words: str) -> str:
    """What follows the last comma, or the like, of the last thought.

    >>> last_clause("As he does not move, the answer is")
    ' the answer is'
    """
    return _NEW_CLAUSE.split(last_thought(words))[-1]


def ends_mid_sentence(text: str) -> bool:
    """Whether `text` stops without a closing mark.

    >>> ends_mid_sentence("This needs a jump, and"), ends_mid_sentence("This needs a jump.")
    (True, False)
    """
    return not text.rstrip("\"')]").endswith((".", "!", "。"))


# --- Whether a reply means what it says: the words that deny, suppose, take back or refuse

# These reach to the end of their clause.
DENIAL = Phrases(
    r"not, \w+n't, no(?= \w), never, cannot, unable, neither, nor, none, nothing, nobody, hardly, without, except, "
    r"unlike, than, instead of, as opposed to, apart from, anything but, incorrect\w*, wrong\w*, false\w*, unlikely, "
    r"impossible, eliminat\w+, exclud\w+, reject\w*, discard\w*, dismiss\w*, rul(?:e|es|ed|ing) out, least, less, "
    r"worst, avoid, ignore, forget, cross(?:ed)? (?:out|off), against, nicht, falsch\w*, pas, mauvaise, non, não, "
    r"errad[ao], sbagliata, не, неправильн\w+, неверн\w+"
)
_DENIAL_WITHOUT_SPACES = re.compile("不|错误|錯誤|排除|如果|間違|誤|오답")

# These reach to the end of their thought, past commas.
RIVAL = Phrases(
    r"tempt\w+, runner.?up, (?:second|next).(?:best|most|closest|choice|guess), distractors?, trap, decoy, "
    r"(?:some|many|most|other) (?:people|viewers|might|may|would|could|will|say|think), "
    r"(?:one|you|someone) (?:might|may|could), "
    r"(?:common|popular|naive|another|other|alternative) (?:\w+ )?(?:answer|guess|choice|pick|mistake)"
)
SUPPOSITION = Phrases(
    r"(?<!as )if(?! i (?:had|have|must|were) (?:to )?(?:guess|choose|pick)| you look), unless, whether, suppos\w+, "
    r"assum\w+, imagine, otherwise, in (?:that )?case, had (?:the|he|she|it|they|there) \w+, ^were, hypothetical\w*, "
    r"for instance, such as, example, format"
)
_UNCOMMITTED = Phrases(
    r"doubt\w*(?<!no doubt)(?<!without doubt)(?<!without a doubt), unsure, unclear, uncertain, wonder\w*, "
    r"(?:not|\w+n't|cannot) (?:\w+ )?(?:think|believe|say|sure|convinced|conclude|confirm|agree), "
    r"(?:hard|difficult) to, far from, "
    r"deny, disagree, claims?, claimed, you (?:said|say|suggested), "
    r"at first, first glance, initial\w*, originally, previously, (?:i|had) thought, (?:was|am) going to"
)
_HEDGE = Phrases(
    r"maybe, perhaps, possibl[ey], might, may, could, either, let me(?! go with), let's(?! go with), let us, "
    r"consider, check, checking, start(?:ing)? with, begin(?:ning)? with, what about"
)
_EMPHASIS = Phrases(r"no doubt, without (?:a )?doubt")

# The denial in "Since there is no rope the answer is" belongs to the reason, though no comma ends that.
_OPENING_REASON = re.compile(r"^(?:since|because|as) [^,]*(?<!that)(?<!say)(?<!think) (?=the (?:\w+ )?answer is)")

_RETRACTION = Phrases(
    r"(?:^|(?<=[.,;:!?(—–-])|(?<=[.,;:!?—–-] )|(?<=\n))wait, (?:but|no|oh|actually|hmm) wait, wait(?=[,!:—]), "
    r"hold on, hang on, oops, sorry, apologi[sz]e, apologies, typo, "
    r"scratch that, strike that, never mind, disregard, ignore (?:that|this|my), (?:take|taking) (?:that|it) back, "
    r"i meant?, i misspoke, should have said, my (?:mistake|bad), i (?:was|am) (?:wrong|mistaken), "
    r"i made an? (?:mistake|error), (?:on|upon) (?:second thoughts?|reflection), reconsider\w*, correct myself, "
    r"(?<!no )correction(?= ?[:,.!]), (?:chang|revis|updat|switch|correct|retract|withdraw)\w* (?:my|that to|it to), "
    r"make (?:that|it)(?= \w+\W*$), actually,? no, no,? the \w+ one, "
    r"that(?:'s| is| was| would be) (?:wrong|incorrect|not (?:right|correct))(?=[.,;:!]|$)"
)
_SECOND_LOOK = Phrases(
    r"actually, hmm+, in fact, no(?=[,.!]), (?:second|closer|another) (?:look|inspection), "
    r"look\w* (?:closer|again|more), re-?watch\w*, re-?check\w*, revised, updated, corrected, edit"
)
_CONTRAST = Phrases("however, but, although, though, yet, rather, instead, really, now")
_CANNOT = any_of(
    r"cannot, can't, can not, couldn't, could not, unable to, not able to, impossible to, not possible to, hard to, "
    r"difficult to, no way to, too \w+ to"
)
_JUDGE = any_of(
    "tell, say, determine, judge, assess, decide, evaluate, answer, know, confirm, verify, access, view, watch, "
    "analy[sz]e, help, provide, give, sure, identify"
)
_THE_VIDEO = r"(?:(?:the|any|an?|your|this) )?(?:video|clip|image|frame)s?"
_REFUSAL = Phrases(
    rf"{_CANNOT} (?:\w+ly )?(?:be )?(?:{_JUDGE}|(?:see|open|process|play) {_THE_VIDEO}), "
    rf"(?:not|don't) (?:know|have access|see {_THE_VIDEO}), no (?:access|idea|videos?|clips?|images?), not sure, "
    r"unsure, not enough information, please (?:upload|provide|share|send|attach), "
    r"none of the (?:\w+ )?(?:options|choices|answers|above)"
)
_THINKING_ALOUD = re.compile(
    r"(?:okay|ok|alright|hmm+|got it|wait|the user|let me|let's|thinking|thought|(?:first,? )?(?:i|we) need)\b", re.I
)


def is_meant(lead: str) -> bool:
    """Whether what follows `lead`, the opening of a sentence, is asserted.

    >>> is_meant("There is no rope, so the answer is")
    True
    >>> is_meant("If the legs moved, the answer would be"), is_meant("I doubt that")
    (False, False)
    """
    if is_dismissed(lead):
        return False
    return not (_UNCOMMITTED.occur_in(last_thought(lead)) or _HEDGE.occur_in(last_clause(lead)))


def is_dismissed(lead: str) -> bool:
    """Whether what follows `lead` is denied, only supposed, or named as someone else's answer.

    >>> is_dismissed("The legs are split, unlike in"), is_dismissed("A tempting answer is"), is_dismissed("Maybe")
    (True, True, False)
    """
    thought = last_thought(_EMPHASIS.removed_from(lead)).strip()
    thought = _OPENING_REASON.sub("", thought)
    clause = last_clause(thought.rstrip(":"))  # A heading speaks for what follows it: "Ruled out: A".
    if DENIAL.occur_in(clause) or _DENIAL_WITHOUT_SPACES.search(clause):
        return True
    return RIVAL.occur_in(thought) or SUPPOSITION.occur_in(thought)


def retracts(text: str) -> bool:
    """Whether `text` takes back something said before it.

    >>> retracts(". Sorry, I meant C."), retracts(". They wait for the ball.")
    (True, False)
    """
    return _RETRACTION.occur_in(text)


def revises(text: str) -> bool:
    """Whether `text` announces a change of mind.

    >>> revises(". On a second look, "), revises(". But for the woman, ")
    (True, False)
    """
    return retracts(text) or _SECOND_LOOK.occur_in(text)


def changes_direction(text: str) -> bool:
    """Whether `text` has a "but" or the like, which may or may not be a change of mind.

    >>> changes_direction("On a second look, he rows."), changes_direction("He rows.")
    (True, False)
    """
    return _CONTRAST.occur_in(text) or _SECOND_LOOK.occur_in(text)


def refuses(text: str) -> bool:
    """Whether the writer says that they cannot answer.

    >>> refuses("I can't tell from here."), refuses("He can't hold his hips level.")
    (True, False)
    """
    return _REFUSAL.occur_in(text)


def thinks_aloud(text: str) -> bool:
    """Whether `text` opens as reasoning does. A template may open the reasoning, and so leave no marker in the reply.

    >>> thinks_aloud("Okay, the user wants a letter.")
    True
    """
    return bool(_THINKING_ALOUD.match(text))
