"""Telling what a reply does with each label that it writes, and with each "yes" or "no" where those are the options."""

import re
from functools import lru_cache
from typing import NamedTuple

from analysis.parsing.choice.claims import Claim, Role
from analysis.parsing.choice.endorsing import end_of_verdict, points_ahead
from analysis.parsing.choice.opening import opening_is_a_pick
from analysis.parsing.choice.options import YES_OR_NO, Options, ends_clause
from analysis.parsing.choice.picks import LABEL_END, OPTION_NOUN, Pick, is_left_open, is_rejected, label_at, pick_at
from analysis.parsing.phrases import Phrases
from analysis.parsing.sentences import MOST_PLACES, REACH, sentence_after, sentence_before
from analysis.parsing.stance import DENIAL, is_dismissed, is_meant

# Goes after a label's first character: it must not continue a word, a formula, or a number such as "2.5".
_ALONE = r"(?<![A-Za-z0-9À-ɏ'\\^/=].)(?<!\d[.,:].)"
_YES_OR_NO = re.compile(rf"\b{YES_OR_NO.pattern}")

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


class _Mention(NamedTuple):
    pick: Pick
    start: int
    lead: str  # The sentence up to the label, less a noun and a bracket: "So it is " in "So it is option (B)".
    has_noun: bool
    is_capital: bool
    is_yes_or_no: bool


def mentions(text: str, options: Options, since: int = 0) -> list[Claim]:
    """A claim for each label from position `since` on.

    >>> found = mentions("Not A. Option B needs a rope, so C. Or maybe D.", Options("ABCD", []))
    >>> [claim.role.name for claim in found]
    ['DISMISSED', 'DISCUSSED', 'IMPLIED', 'UNCLEAR']
    """
    claims = []
    read_up_to = since
    for start in _candidates(text, options, since):
        mention = _mention(text, start, options) if start >= read_up_to else None
        role = _role(text, mention, options) if mention else None
        if mention and role:
            end = end_of_verdict(text, mention.pick.end) if role is Role.STATED else None
            claims.append(Claim(role, mention.pick.labels, start, end or mention.pick.end))
            read_up_to = mention.pick.end
    return claims


def start_of_last_mentions(text: str, options: Options) -> int:
    """Where the last `MOST_PLACES` labels begin, or 0 if there are no more than that."""
    starts = _candidates(text, options, 0)
    return starts[-MOST_PLACES] if len(starts) > MOST_PLACES else 0


def _candidates(text: str, options: Options, since: int) -> list[int]:
    """Where a label, or a "yes" or "no", stands as a word of its own."""
    patterns = _label_patterns(tuple(options.labels))
    if options.is_yes_or_no:
        patterns = (*patterns, _YES_OR_NO)
    return sorted(match.start() for pattern in patterns for match in pattern.finditer(text, since))


@lru_cache(maxsize=64)
def _label_patterns(labels: tuple[str, ...]) -> tuple[re.Pattern[str], ...]:
    letters = "".join(label for label in labels if re.fullmatch("[A-Za-z]", label))
    if not letters:
        return (re.compile(rf"\d{_ALONE}\d?+{LABEL_END}"),)
    return (
        re.compile(rf"[{letters.upper()}]{_ALONE}{LABEL_END}"),
        re.compile(rf"'(?<!\w')[{letters.upper()}]'"),
        re.compile(rf"[{letters.lower()}](?=[.),:\]\n]|$){_ALONE}{LABEL_END}"),  # Not the article "a".
    )


def _mention(text: str, start: int, options: Options) -> _Mention | None:
    lead = sentence_before(text, start).rstrip("([<").lstrip("-•> ")
    if word := YES_OR_NO.match(text, start):
        quote = options.quoted_at(text, start)
        pick = pick_at(text, start, options) or Pick(quote.labels if quote else (), word.end(), has_text=True)
        return _Mention(pick, start, lead, has_noun=False, is_capital=False, is_yes_or_no=True)
    noun = _NOUN_BEFORE.search(lead, max(0, len(lead) - 30))
    is_named = noun is not None
    if noun is None and start == len(lead):
        noun = _opening_noun(lead)
    is_capital = text[start].isupper()
    # Within a sentence, a capital "A" is no article.
    is_named = is_named or (text[start] == "A" and (lead[-2:-1].islower() or lead.endswith(", ")))
    named = label_at(text, start, options, after_noun=is_named)
    if named is None:
        return None
    return _Mention(named, start, lead[: noun.start()] if noun else lead, bool(noun), is_capital, is_yes_or_no=False)


def _opening_noun(lead: str) -> re.Match[str] | None:
    """Any one word before a label at the start of a reply, as in "Hypothesis B", unless it says something else."""
    noun = _ANY_NOUN.fullmatch(lead)
    if noun is None or _NAMES_NO_OPTION.occur_in(lead) or points_ahead(lead) or not is_meant(lead):
        return None
    return noun


def _role(text: str, mention: _Mention, options: Options) -> Role | None:
    """None where the mention is most likely no label at all, such as a count."""
    pick = mention.pick
    if mention.is_yes_or_no:
        return _role_of_yes_or_no(text, mention)
    is_surely_a_label = mention.is_capital or mention.has_noun
    word_before = mention.lead.rstrip().rpartition(" ")[2]
    if not is_surely_a_label and _NAMES_NO_OPTION.occur_in(word_before):
        return None
    if is_dismissed(mention.lead) or is_rejected(text, pick, options):
        return Role.DISMISSED
    if is_meant(mention.lead) and not is_left_open(text, pick):
        if end_of_verdict(text, pick.end) and not mention.lead.endswith((" or ", " and ")):
            return Role.STATED
        opens_reply = not mention.lead and _FIRST_WORDS.fullmatch(text, 0, mention.start)
        if opens_reply and opening_is_a_pick(text, mention.start, pick, mention.has_noun, options):
            return Role.OPENING
        if _is_pointed_at(text, mention, options):
            return Role.IMPLIED
    if _is_discussed(text, mention):
        return Role.DISCUSSED
    return Role.UNCLEAR if is_surely_a_label or ends_clause(text, pick.end) else None


def _role_of_yes_or_no(text: str, mention: _Mention) -> Role | None:
    is_closing = mention.pick.end >= len(text) - 1
    if not is_meant(mention.lead) or is_left_open(text, mention.pick):
        return Role.UNCLEAR
    if mention.start <= 1:
        return Role.OPENING
    if points_ahead(mention.lead) or _FROM_THE_VIDEO.fullmatch(text, 0, mention.start):
        return Role.IMPLIED
    if mention.lead:
        return Role.UNCLEAR if mention.lead.endswith(", ") else None
    # After a question of the writer's own, the word answers that question.
    follows_question = text[max(0, mention.start - 3) : mention.start].rstrip().endswith("?")
    return Role.IMPLIED if is_closing and not follows_question else Role.UNCLEAR


def _is_pointed_at(text: str, mention: _Mention, options: Options) -> bool:
    """Whether the sentence leads up to the label and ends with it, as in "So it is B", or "He is rowing (C)"."""
    pick, lead = mention.pick, mention.lead
    if not ends_clause(text, pick.end) and not text.startswith((" to me", " here", " then"), pick.end):
        return False
    if points_ahead(lead):
        return True
    if not lead:
        is_a_sentence = not sentence_after(text, pick.end).strip(".!)] ")
        return is_a_sentence and _stands_apart(text, mention)
    if pick.has_text:
        return bool(re.search(r"(?:\b(?:is|are|be|shows|performing|doing)|:) $", lead))
    quotes = options.quotes(lead)
    is_bracketed = text[pick.end - 1] in ")]" and not text.startswith((":", ", while"), pick.end)
    return is_bracketed and bool(quotes) and quotes[-1].labels == pick.labels and not lead[quotes[-1].end :].strip(" (")


def _stands_apart(text: str, mention: _Mention) -> bool:
    """Whether a sentence that is only a label closes the reply, and is not the last entry of a list."""
    if mention.pick.end < len(text) - 2:
        return False
    earlier, _, this_line = text[: mention.start].rpartition("\n")
    if earlier and this_line.startswith(("-", "•")):
        return False
    previous_line = earlier.rstrip().rpartition("\n")[2]
    if previous_line.endswith(":"):
        return is_meant(previous_line[-REACH:]) and not _NAMES_THE_LIST.occur_in(previous_line)
    is_bare = not mention.pick.has_text and not mention.has_noun and mention.pick.end == len(text)
    if is_bare and earlier.endswith("\n"):
        return True
    return not _LIST_ENTRY.search(previous_line if is_bare else earlier)


def _is_discussed(text: str, mention: _Mention) -> bool:
    """Whether the label is the subject of a remark that does not approve of it."""
    if mention.lead.lower().endswith("other ") or "other options" in mention.lead.lower():
        return True
    if mention.lead and not _NEW_SUBJECT.search(mention.lead):
        return False
    end = mention.pick.end
    remark = sentence_after(text, end + 2 if text.startswith(". ", end) and not mention.lead else end)
    if not re.search(r"\w", remark):
        return mention.pick.has_text and not mention.lead and mention.pick.end < len(text) - 1
    return not _APPROVAL.occur_in(remark) or DENIAL.occur_in(remark)
