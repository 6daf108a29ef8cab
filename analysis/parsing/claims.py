"""What a reply does with each option that it mentions: announces it, implies it, dismisses it or only discusses it.

`announced_claims` finds where an answer is announced, `label_claims` reads every label, and `text_claims` every
option's text.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from analysis.parsing.mentions import (
    LABEL_END,
    OPTION_NOUN,
    YES_OR_NO,
    Mention,
    Options,
    ends_clause,
    heads_a_list,
    is_left_open,
    is_rejected,
    label_at,
    mention_at,
)
from analysis.parsing.wording import (
    DENIAL,
    MOST_PLACES,
    REACH,
    Phrases,
    any_of,
    ends_mid_sentence,
    is_dismissed,
    is_meant,
    last_clause,
    sentence_after,
    sentence_before,
)


class Role(Enum):
    """The ways in which a reply can speak of an option."""

    FINAL = auto()  # "Final answer: B", "\boxed{B}"
    FIELD = auto()  # "Answer: B"
    STATED = auto()  # "The answer is B", "I choose B", "B is correct"
    OPENING = auto()  # "B. The feet leave the floor."
    IMPLIED = auto()  # "It's B", "..., so B", "The man is rowing"
    DISMISSED = auto()  # "Not B", "B is wrong", "If he jumped, it would be B"
    DISCUSSED = auto()  # "Option B needs a rope"
    UNCLEAR = auto()  # "Maybe B", and any use that no rule knows


EXPLICIT = (Role.FINAL, Role.FIELD, Role.STATED)
IMPLICIT = (Role.OPENING, Role.IMPLIED)


class Claim(NamedTuple):
    """`labels` is empty where the reply says that no option is right, and holds several where it names several."""

    role: Role
    labels: tuple[str, ...]
    start: int
    end: int


# --- Announced answers: "Answer: B", "the best option is rowing", "I choose B"

_PRAISE = any_of(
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

# The cues are matched against lower-case text. These two may be someone else's, as in "a tempting answer is".
_IMPERSONAL_CUES = [
    re.compile(rf"answer(?: (?:choice|option|letter))?['\])]?{_LINK}"),
    re.compile(
        rf"{_PRAISE}(?:[ -](?:matching|fitting|possible|available))? (?:{OPTION_NOUN}|one|match|fit|guess){_LINK}"
    ),
]
_PERSONAL_CUES = [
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
    rf"(?:(?:{_PRAISE}|and|only|one|single|likely|actual|real|short|selected|chosen|predicted|revised|corrected|"
    r"updated|appropriate|accurate|overall|possible|matching|multiple.choice) )*$"
)
# An announced answer that is none of the options: "none", or a label that the question does not have.
_NO_OPTION = re.compile(
    r"(?i:none|neither|unknown|unclear|n/a|not (?:among|listed|in|one)|cannot)\b|\(?[A-Z]{1,8}[.)]?(?:\n|$)|[B-Z][.)] "
)


def announced_claims(text: str, options: Options) -> list[Claim]:
    """The announced answers that the writer means, in order.

    >>> text = "The answer is B. If he sat, the answer would be C. A tempting answer is A."
    >>> [claim.labels for claim in announced_claims(text, Options("ABC", []))]
    [('B',)]
    """
    lower = text.lower()
    found: dict[int, Claim] = {}
    for pattern in (*_IMPERSONAL_CUES, *_PERSONAL_CUES, *_FOREIGN_CUES):
        for cue in list(pattern.finditer(lower))[-MOST_PLACES:]:
            claim = _announcement(text, cue, options)
            if claim and claim.start not in found:
                found[claim.start] = claim
    return [found[start] for start in sorted(found)]


def _announcement(text: str, cue: re.Match[str], options: Options) -> Claim | None:
    if cue[0].isascii() and text[cue.start() - 1 : cue.start()].isalpha():
        return None  # Inside a longer word, as in "incorrect option".
    filler = _FILLER.match(text, cue.end())
    start = filler.end() if filler else cue.end()
    mention = mention_at(text, start, options)
    if mention is None and not _NO_OPTION.match(text, start):
        return None
    lead = sentence_before(text, cue.start()).lower()
    if not is_meant(lead + cue[0]) or not _is_own_answer(text, lead, cue):
        return None
    role = _role_of_announcement(lead, cue[0], text[cue.end() : start].lower())
    if mention is None:
        return Claim(role, (), start, start)
    has_its_line_alone = not mention.has_text and text.startswith("\n", mention.end)
    if "\n" in text[cue.end() : start] and not has_its_line_alone and heads_a_list(text, mention, options):
        return None  # "Choose the best answer from:", and then the options.
    if len(mention.labels) == 1 and (is_rejected(text, mention, options) or is_left_open(text, mention)):
        return Claim(Role.STATED, (), start, mention.end)
    return Claim(role, mention.labels, start, mention.end)


def _is_own_answer(text: str, lead: str, cue: re.Match[str]) -> bool:
    if cue.re not in _IMPERSONAL_CUES or lead.endswith("final "):
        return True
    is_heading = text.startswith("Answer:", cue.start()) and not text[max(0, cue.start() - 20) : cue.start()].istitle()
    return is_heading or bool(_OWN_ANSWER.search(lead[-60:]))


def _role_of_announcement(lead: str, cue: str, filler: str) -> Role:
    if lead.endswith("final ") or cue.startswith("final") or "final" in filler:
        return Role.FINAL
    return Role.FIELD if re.fullmatch(r"answer ?[:=]", cue) else Role.STATED


# --- Labels, and "yes" or "no" where those are the options

# A label must not continue a word, a formula, or a number such as "2.5".
_LABEL_START = r"(?<![A-Za-z0-9À-ɏ'\\^/=])(?<!\d[.,:])"

_NOUN_BEFORE = re.compile(rf"\b(?:the )?{OPTION_NOUN}s? (?:number |no\. ?|letter )?$", re.I)
_ANY_NOUN = re.compile(r"(?:the )?[^\W\d]{2,20}(?::| number| no\.)? $", re.I)
# Things that have numbers or letters of their own, and words that open a sentence without being nouns.
_NAMES_NO_OPTION = Phrases(
    r"frames?, steps?, reps?, repetitions?, sets?, seconds?, minutes?, images?, pictures?, figures?, tables?, clips?, "
    r"videos?, scenes?, questions?, parts?, phases?, persons?, players?, cameras?, points?, angles?, vitamin, plan, "
    r"grade, score, rating, confidence, count, total, level, about, at, in, on, of, for, to, by, with, from, take, "
    r"see, try, call, let, define, denote, regarding, considering, examining, evaluating, analy[sz]ing, first, next, "
    r"then, now, and, or, but, user, human, skip, drop, remove"
)
# A line that opens as "B.", "- (2)" or "Option B:" do.
_LIST_ENTRY = re.compile(r"^[-• ]{0,3}(?:\w{1,12} )?\(?(?:[A-Za-z]|\d\d?)[.):]", re.M)
_NAMES_THE_LIST = Phrases("options, choices, each")
_FIRST_WORDS = re.compile(r"[^.\n]{0,40}(?:[Nn]o\. )?")
_FROM_THE_VIDEO = re.compile(r"(?:based on|from|in|judging)[\w ]{1,80}, ", re.I)
_NEW_SUBJECT = re.compile(r"(?:[,;:]|\b(?:and|while|whereas|because|since|as|for|why)) $", re.I)
_APPROVAL = Phrases(r"better, best, more, correct, right, true, fits, matches, also, too, as well, equally, answer")


def label_claims(text: str, options: Options, since: int = 0) -> list[Claim]:
    """A claim for each label from position `since` on.

    >>> found = label_claims("Not A. Option B needs a rope, so C. Or maybe D.", Options("ABCD", []))
    >>> [claim.role.name for claim in found]
    ['DISMISSED', 'DISCUSSED', 'IMPLIED', 'UNCLEAR']
    """
    claims = []
    read_up_to = since
    for start in _label_starts(text, options, since):
        if start < read_up_to:
            continue
        lead = sentence_before(text, start).rstrip("([<").lstrip("-•> ")
        if word := YES_OR_NO.match(text, start):
            mention = _yes_or_no_at(text, word, options)
            role = _role_of_yes_or_no(text, mention, lead)
        elif label := _label_after(text, start, lead, options):
            mention, lead, has_noun = label
            role = _role_of_label(text, mention, lead, has_noun, options)
        else:
            continue
        if role:
            end = _end_of_verdict(text, mention.end) if role is Role.STATED else None
            claims.append(Claim(role, mention.labels, start, end or mention.end))
            read_up_to = mention.end
    return claims


def start_of_last_labels(text: str, options: Options) -> int:
    """Where the last `MOST_PLACES` labels begin, or 0 if there are no more than that."""
    starts = _label_starts(text, options, 0)
    return starts[-MOST_PLACES] if len(starts) > MOST_PLACES else 0


def _label_starts(text: str, options: Options, since: int) -> list[int]:
    """Where a label, or a "yes" or "no", stands as a word of its own."""
    letters = "".join(label for label in options.labels if re.fullmatch("[A-Za-z]", label))
    if letters:
        patterns = [
            rf"{_LABEL_START}[{letters.upper()}]{LABEL_END}",
            rf"(?<!\w)'[{letters.upper()}]'",
            rf"{_LABEL_START}[{letters.lower()}](?=[.),:\]\n]|$){LABEL_END}",  # Not the article "a".
        ]
    else:
        patterns = [rf"{_LABEL_START}\d\d?+{LABEL_END}"]
    if options.is_yes_or_no:
        patterns.append(rf"\b{YES_OR_NO.pattern}")
    return [match.start() for match in re.compile("|".join(patterns)).finditer(text, since)]


def _yes_or_no_at(text: str, word: re.Match[str], options: Options) -> Mention:
    by_text = options.text_at(text, word.start())
    only_the_word = Mention(by_text.labels if by_text else (), word.start(), word.end(), has_text=True)
    return mention_at(text, word.start(), options) or only_the_word


def _label_after(text: str, start: int, lead: str, options: Options) -> tuple[Mention, str, bool] | None:
    """The label at `start`, its `lead` without a noun ("So it is " of "So it is option B"), and whether it had one."""
    noun = _NOUN_BEFORE.search(lead, max(0, len(lead) - 30))
    is_named = noun is not None
    if noun is None and start == len(lead):
        noun = _opening_noun(lead)
    # Within a sentence, a capital "A" is no article.
    is_named = is_named or (text[start] == "A" and (lead[-2:-1].islower() or lead.endswith(", ")))
    mention = label_at(text, start, options, after_noun=is_named)
    if mention is None:
        return None
    return (mention, lead[: noun.start()], True) if noun else (mention, lead, False)


def _opening_noun(lead: str) -> re.Match[str] | None:
    """Any one word before a label at the start of a reply, as in "Hypothesis B", unless it says something else."""
    noun = _ANY_NOUN.fullmatch(lead)
    if noun is None or _NAMES_NO_OPTION.occur_in(lead) or _points_ahead(lead) or not is_meant(lead):
        return None
    return noun


def _role_of_label(text: str, mention: Mention, lead: str, has_noun: bool, options: Options) -> Role | None:
    """None where the mention is most likely no label at all, such as a count."""
    is_surely_a_label = text[mention.start].isupper() or has_noun
    word_before = lead.rstrip().rpartition(" ")[2]
    if not is_surely_a_label and _NAMES_NO_OPTION.occur_in(word_before):
        return None
    if is_dismissed(lead) or is_rejected(text, mention, options):
        return Role.DISMISSED
    if is_meant(lead) and not is_left_open(text, mention):
        if _end_of_verdict(text, mention.end) and not lead.endswith((" or ", " and ")):
            return Role.STATED
        opens_reply = not lead and _FIRST_WORDS.fullmatch(text, 0, mention.start)
        if opens_reply and _opening_is_an_answer(text, mention, has_noun, options):
            return Role.OPENING
        if _is_pointed_at(text, mention, lead, has_noun, options):
            return Role.IMPLIED
    if _is_discussed(text, mention, lead):
        return Role.DISCUSSED
    return Role.UNCLEAR if is_surely_a_label or ends_clause(text, mention.end) else None


def _role_of_yes_or_no(text: str, mention: Mention, lead: str) -> Role | None:
    is_closing = mention.end >= len(text) - 1
    if not is_meant(lead) or is_left_open(text, mention):
        return Role.UNCLEAR
    if mention.start <= 1:
        return Role.OPENING
    if _points_ahead(lead) or _FROM_THE_VIDEO.fullmatch(text, 0, mention.start):
        return Role.IMPLIED
    if lead:
        return Role.UNCLEAR if lead.endswith(", ") else None
    # After a question of the writer's own, the word answers that question.
    follows_question = text[max(0, mention.start - 3) : mention.start].rstrip().endswith("?")
    return Role.IMPLIED if is_closing and not follows_question else Role.UNCLEAR


def _is_pointed_at(text: str, mention: Mention, lead: str, has_noun: bool, options: Options) -> bool:
    """Whether the sentence leads up to the label and ends with it, as in "So it is B", or "He is rowing (C)"."""
    if not ends_clause(text, mention.end) and not text.startswith((" to me", " here", " then"), mention.end):
        return False
    if _points_ahead(lead):
        return True
    if not lead:
        is_a_sentence = not sentence_after(text, mention.end).strip(".!)] ")
        return is_a_sentence and _stands_apart(text, mention, has_noun)
    if mention.has_text:
        return bool(re.search(r"(?:\b(?:is|are|be|shows|performing|doing)|:) $", lead))
    is_bracketed = text[mention.end - 1] in ")]" and not text.startswith((":", ", while"), mention.end)
    described = options.texts_in(lead)
    if not is_bracketed or not described:
        return False
    return described[-1].labels == mention.labels and not lead[described[-1].end :].strip(" (")


def _stands_apart(text: str, mention: Mention, has_noun: bool) -> bool:
    """Whether a sentence that is only a label closes the reply, and is not the last entry of a list."""
    if mention.end < len(text) - 2:
        return False
    earlier, _, this_line = text[: mention.start].rpartition("\n")
    if earlier and this_line.startswith(("-", "•")):
        return False
    previous_line = earlier.rstrip().rpartition("\n")[2]
    if previous_line.endswith(":"):
        return is_meant(previous_line[-REACH:]) and not _NAMES_THE_LIST.occur_in(previous_line)
    is_bare = not mention.has_text and not has_noun and mention.end == len(text)
    if is_bare and earlier.endswith("\n"):
        return True
    return not _LIST_ENTRY.search(previous_line if is_bare else earlier)


def _is_discussed(text: str, mention: Mention, lead: str) -> bool:
    """Whether the label is the subject of a remark that does not approve of it."""
    if lead.lower().endswith("other ") or "other options" in lead.lower():
        return True
    if lead and not _NEW_SUBJECT.search(lead):
        return False
    end = mention.end
    remark = sentence_after(text, end + 2 if text.startswith(". ", end) and not lead else end)
    if not re.search(r"\w", remark):
        return mention.has_text and not lead and mention.end < len(text) - 1
    return not _APPROVAL.occur_in(remark) or DENIAL.occur_in(remark)


# --- Words that endorse a label: before it ("so B") and after it ("B is correct")

_SURELY = any_of(
    "clearly, definitely, certainly, obviously, probably, most likely, likely, surely, therefore, actually"
)
_SUBJECT = any_of("it, that, this, exercise, action, activity, movement, shown, here, result, verdict, best, correct")
_MUST = any_of("must, should, would, will, has to, seems to, appears to, has got to")
_THINK = any_of("think, believe, say, guess, reckon, vote, answer, opt, lean, settle, go")
_POINTERS = (
    rf"{_SUBJECT}(?:'s| is|'d be| {_MUST} be)",  # "It's B"
    rf"(?:i|we)(?:'d|'ll| would| will)? {_THINK}(?: for| on| towards?| with)?",  # "I'd say B"
    any_of("so, thus, therefore, hence, meaning, which (?:is|means), in (?:short|conclusion), overall"),
    any_of("(?:go|going) with, leaves(?: only| us with)?, leaving, making it, makes it, (?:has to|must|should) be"),
    any_of("points? to, corresponds? (?:to|with), (?:aligns?|consistent) with, match(?:es|ing), suggests, indicates"),
    any_of(r"(?:looks|seems) like, (?:video|clip) shows, is (?:doing|performing), ^not \w+ but"),
    _SURELY,  # "Probably B"
)
_POINTS_AHEAD = re.compile(rf"(?:\b(?:{'|'.join(_POINTERS)})[,:]?(?: {_SURELY})?|→|->|=>)\s*$")

_SEEMS = rf"(?:is|would be|must be|seems|appears|looks|provides|gives|offers)(?: to be| like)?(?: {_SURELY})?"
_THE_BEST = rf"(?:(?:the|my) )?(?:only )?(?:{_PRAISE}|answer|choice|pick)(?: (?:{OPTION_NOUN}|one|match|fit))?"
_NO_RESERVATION = r"(?=$|[\n.,;:!]| [-–—(]| (?:because|since|as|here|given|based|of|among|and|in this)\b)"
_FITS = any_of("describes, matches, fits, captures, reflects, identifies")
_VERDICTS = (
    rf"{_SEEMS} {_THE_BEST}{_NO_RESERVATION}",  # "B is the best option"
    rf"(?:best|most \w+ly|correctly|accurately) {_FITS}",  # "B best describes"
    rf"{_FITS}(?: \w+){{0,2}} best",  # "B fits the clip best"
    rf"(?:{_FITS}(?: the (?:video|clip|action|exercise))?|it is)(?=[.!]|$)",  # "B fits.", "B it is."
)
_VERDICT = re.compile(rf",? (?:{'|'.join(_VERDICTS)})")


def _points_ahead(lead: str) -> bool:
    """Whether `lead`, the opening of a sentence, offers what comes next as the answer.

    >>> _points_ahead("The seat slides, so "), _points_ahead("I'd say "), _points_ahead("Call the distance ")
    (True, True, False)
    """
    return bool(_POINTS_AHEAD.search(lead[-40:].lower()))


def _end_of_verdict(text: str, position: int) -> int | None:
    """Where the words end that call the label before `position` right, if there are any.

    >>> _end_of_verdict("B is correct.", 1), _end_of_verdict("B is correct for another clip.", 1)
    (12, None)
    """
    verdict = _VERDICT.match(text, position)
    return verdict.end() if verdict else None


# --- A label that opens the reply, and may only head a list of options or of steps

_REASON = re.compile(r"[,.]? \(?(?:because|since|as)\b", re.I)
_NEW_SENTENCE = re.compile(r" (?:[A-Z]|(?:the|an?|he|she|they|it)\b)")
_WEIGHS_IT_UP = Phrases(
    r"to begin, to start, ^ ?first, let, consider, check, analy[sz]\w+, would, if, requires?, involves?, "
    r"to be true"
)
_TRIES_IT_OUT = Phrases("would, if, requires?, to be true")
_EXPLANATION = ("explanation:", "reason:", "reasoning:", "why:")


def _opening_is_an_answer(text: str, mention: Mention, has_noun: bool, options: Options) -> bool:
    """Whether `mention`, whose label follows a noun if `has_noun`, is given as the answer.

    "B. The feet leave the floor." is an answer. "Option A: this would need a" and "1. Watch the clip." are not.
    """
    comment = text[mention.end :].partition("\n")[0]
    is_alone_on_its_line = not comment.strip(".)] ")
    if is_alone_on_its_line and not mention.has_text:
        return True
    if heads_a_list(text, mention, options):
        return False
    if is_alone_on_its_line:
        return not (
            ends_mid_sentence(text) and _TRIES_IT_OUT.occur_in(sentence_after(text, mention.end + len(comment) + 1))
        )
    if _REASON.match(comment):
        return True
    if begun := options.starting_with(comment):
        return mention.labels[0] in begun and (comment[0] in ".:" or text[mention.end - 1] == ")")
    if not _is_set_off(text, mention):
        return False
    if ends_mid_sentence(text) and _is_being_weighed(comment, mention, has_noun):
        return False
    if mention.has_text or comment[0] == ",":
        return True
    numbers_a_step = text[mention.start].islower() or (text[mention.start] == "1" and not has_noun)
    is_a_heading = comment.endswith(":") and not comment.lower().endswith(_EXPLANATION)
    return not (numbers_a_step or is_a_heading)


def _is_set_off(text: str, mention: Mention) -> bool:
    """Whether the label stands apart from what follows, and is not its subject as in "(A) denotes the angle"."""
    if ends_clause(text, mention.end):
        return True
    return text[mention.end - 1] in ")]" and bool(_NEW_SENTENCE.match(text, mention.end))


def _is_being_weighed(comment: str, mention: Mention, has_noun: bool) -> bool:
    """Whether an unfinished reply's first comment tries the option out."""
    is_a_remark_on_it = comment[0] not in ".,;!" and (mention.has_text or has_noun)
    return is_a_remark_on_it or _WEIGHS_IT_UP.occur_in(sentence_after(comment, 1))


# --- An option's text without its label

# "He is rowing on a machine" states the option. "The rowing machine is idle" does not.
_GOES_ON = re.compile(
    r" (?:in|on|at|with|while|and|to|for|from|by|across|through|throughout|during|here|using|which|exercise|motion|"
    r"movement|position|indoors|outdoors|\w+ly)\b"
)
_LIST_GAP = re.compile(r", |,? (?:n?or|and) ")
_COMPARISON = re.compile(
    r"\b(?:other options|others|close to|similar to|resembl\w+|(?:bit|little) like|mistak\w+|confus\w+)\b"
)
_APPROVED = re.compile(
    r" is (?:the |what )?(?:answer|correct|best|shown|(?:exercise|action|activity) (?:shown|being))\b"
)
_SUBJECT_OF_A_REMARK = re.compile(r" (?:would|needs?|requires?|involves?|means|is|has|uses|usually|typically)\b")
_ASIDE = Phrases(r"or, before, after, about to, stop\w*, finish\w*, between, options, choices")


def text_claims(text: str, options: Options, since: int = 0) -> list[Claim]:
    """A claim for each option's text from position `since` on.

    >>> found = text_claims("He is lunging. He is not rowing.", Options("AB", ["lunging", "rowing"]))
    >>> [claim.role.name for claim in found]
    ['IMPLIED', 'DISMISSED']
    """
    rest = text[since:]
    claims: list[Claim] = []
    for mention in options.texts_in(rest)[-MOST_PLACES:]:
        if rest[mention.start : mention.end].isdigit():
            continue
        role = _role_of_text(rest, mention, options)
        if claims and _LIST_GAP.fullmatch(text, claims[-1].end, since + mention.start):
            # The entries of a list share the role of the first, but two cannot both be the answer.
            role = Role.UNCLEAR if claims[-1].role in IMPLICIT else claims[-1].role
        claims.append(Claim(role, mention.labels, since + mention.start, since + mention.end))
    return claims


def _role_of_text(text: str, mention: Mention, options: Options) -> Role:
    lead = sentence_before(text, mention.start)
    if is_dismissed(lead) or is_rejected(text, mention, options) or _COMPARISON.search(last_clause(lead)):
        return Role.DISMISSED
    if not is_meant(lead) or is_left_open(text, mention) or _ASIDE.occur_in(last_clause(lead.rstrip(": "))):
        return Role.UNCLEAR
    if _APPROVED.match(text, mention.end):
        return Role.IMPLIED
    if ends_clause(text, mention.end):
        is_heading = not lead.strip("-• ") and bool(re.match(r":| [-–—]", text[mention.end : mention.end + 2]))
        if is_heading and not sentence_after(text, mention.end).endswith("."):
            return Role.DISCUSSED
        return Role.OPENING if mention.start == 0 else Role.IMPLIED
    if _SUBJECT_OF_A_REMARK.match(text, mention.end):
        return Role.DISCUSSED
    following = _GOES_ON.match(text, mention.end)
    if following is None or not lead:
        return Role.DISCUSSED
    # "Walking while" heads for another option than "walking".
    return Role.UNCLEAR if options.starting_with(text[mention.start : following.end()]) else Role.IMPLIED
