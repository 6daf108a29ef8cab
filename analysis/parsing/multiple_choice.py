"""Which option a reply picks.

1. `normalize` rewrites mark-up and JSON as plain statements.
2. `claims.py` says what the reply does with each option that it mentions (`mentions.py`).
3. `_answer_of` takes the claim that is the answer, unless the rest of the reply leaves it in doubt, or the reply stops
   before the answer is finished.
"""

import re
from collections.abc import Sequence

from analysis.parsing.claims import (
    EXPLICIT,
    IMPLICIT,
    Claim,
    Role,
    announced_claims,
    label_claims,
    start_of_last_labels,
    text_claims,
)
from analysis.parsing.mentions import Options, label_at
from analysis.parsing.reasoning import final_text
from analysis.parsing.wording import (
    DENIAL,
    RIVAL,
    Phrases,
    changes_direction,
    ends_mid_sentence,
    is_in_first_sentence,
    refuses,
    retracts,
    revises,
    sentence_after,
    sentence_before,
    strip_markup,
    thinks_aloud,
)

_CLOSING_MARKUP = ("**", "}", '"', "$", "</answer>", "<|end_of_box|>")


def parse_choice(
    reply: str, labels: Sequence[str], options: Sequence[str] = (), *, cut_off: bool = False
) -> str | None:
    """The label that `reply` picks, or None. `options` are the texts behind `labels`, where they are known.

    `cut_off` says that the token limit ended the reply. Then only a clear, finished statement of the answer counts.

    >>> parse_choice("The seat slides on a rail, so C.", "ABCD")
    'C'
    >>> parse_choice("No, the elbows flare out.", "AB", ["Yes, it is correct.", "No, it is not correct."])
    'B'
    >>> parse_choice("I doubt that option C is correct.", "ABCD") is None
    True
    """
    if reply in list(labels):
        return reply
    if len(labels) == 0:
        return None
    known = Options(labels, options)
    final = final_text(reply)
    if re.fullmatch(r"-\d+", number := final.strip()):  # Tools write -1 for no answer, and it is no bullet before a 1.
        return dict(zip(options, labels, strict=False)).get(number)
    text = normalize(final, known)
    if label := known.label(text.strip(" .()[]<>'。")):
        return None if cut_off and text == "1." else label  # "1." may be numbering a first step.
    if (label := _label_and_its_text(text, known)) and not (cut_off and text.endswith(":")):
        return label
    if same := known.equal_to(text):
        might_go_on = cut_off and len(known.starting_with(text)) > 1
        return same[0] if len(same) == 1 and not might_go_on else None
    if cut_off and (final.rstrip().endswith(_CLOSING_MARKUP) or final.endswith("\n")) and text[-1:].isalnum():
        text += "."  # "**B**" is as finished as "B." is.
    answer = _answer_of(text, known, cut_off)
    return answer.labels[0] if answer else None


def _label_and_its_text(text: str, options: Options) -> str | None:
    """The label of a reply that is only "B:", or a label and the start of its own option, whatever that says."""
    if not (written := re.fullmatch(r"\(?([A-Z])[.):](?: (.*))?", text)):
        return None
    label, said = options.label(written[1]), written[2]
    return label if not said or label in (options.equal_to(said) or options.starting_with(said)) else None


# --- Wrappers (JSON, a speaker's name, an ordinal) as the plain statements that they stand for

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_JSON_FIELD = re.compile(
    rf"""[{{,]\s*+["'](?P<key>[\w -]{{1,40}})["']\s*+:\s*+(?P<value>{_STRING}|\[[^\[\]{{}}]*+\]|[\w.]++)"""
)
_ANSWER_KEY = Phrases(
    r"answer, ans, choice, option, letter, label, prediction, predicted, pred, selection, selected, chosen, pick, "
    r"result, response, output, verdict, decision, judge?ment, conclusion, final, best, guess, solution"
)
_OTHER_KEY = Phrases(
    r"confidence, score, probability, index, idx, count, reason\w*, explanation, rationale, justification, analysis, "
    r"initial, first, second\w*, previous, draft, alternat\w+, backup, fallback, other, runner, grade, rating, question"
)
_DOUBTFUL_FIELD = re.compile(r"""["'](?:is_?)?(?:correct|selected|chosen)["']\s?:\s?false""", re.I)

_SPEAKER = re.compile(
    r"\A(?:[\[<(#| ]{0,4}(?:assistant|ai|ai assistant|model|bot|chatbot|gpt|chatgpt|response|reply|output)"
    r"(?:[\]>)|]{1,2}:?|:|\n)\s*){1,3}",
    re.I,
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_ORDINAL = re.compile(rf"[Tt]he ({'|'.join(_ORDINALS)}) (?:option|choice)\b")
_ONLY_AN_ORDINAL = re.compile(rf"(?:the )?({'|'.join(_ORDINALS)}) (?:one|option|choice|answer)\.?", re.I)


def normalize(reply: str, options: Options) -> str:
    """The text that the rules for a choice read.

    >>> options = Options("ABC", [])
    >>> normalize('{"why": "Not A.", "selected_option": "C"}', options)
    'Answer: C'
    >>> normalize("Assistant: **the second option**", options)
    'option B'
    """
    text = strip_markup(_json_as_statements(reply, options))
    text = _SPEAKER.sub("", text)
    for mark in '{}"#':
        text = text.replace(mark, "")
    return _ordinals_as_labels(text.replace("  ", " ").strip(), options)


def _json_as_statements(reply: str, options: Options) -> str:
    """Each field that holds the answer becomes "Answer: ...", and the other fields go."""
    if "{" not in reply:
        return reply
    if _DOUBTFUL_FIELD.search(reply):
        return ""
    if not any(_statement(field, options) or options.label(field["key"]) for field in _JSON_FIELD.finditer(reply)):
        return reply
    return _JSON_FIELD.sub(lambda field: f"\n{_statement(field, options)}\n", reply)


def _statement(field: re.Match[str], options: Options) -> str:
    key = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", field["key"]).lower()
    value = field["value"].strip("[]\"' \n").replace("\\n", "\n")
    if options.label(key) or _OTHER_KEY.occur_in(key) or DENIAL.occur_in(key) or RIVAL.occur_in(key):
        return ""
    # Under an unknown key, a letter can only be a label, but a number may count anything.
    if _ANSWER_KEY.occur_in(key) or (value.isalpha() and value in options.labels):
        return f"Final answer: {value}" if "final" in key else f"Answer: {value}"
    if key in ("feedback", "statement", "feedback number") and value in options.labels:
        return f"Answer: {value}"
    return ""


def _ordinals_as_labels(text: str, options: Options) -> str:
    def as_label(ordinal: re.Match[str]) -> str:
        place = _ORDINALS.index(ordinal[1].lower())
        return f"option {options.labels[place]}" if place < len(options.labels) else ordinal[0]

    if options.equal_to(text):
        return text
    if ordinal := _ONLY_AN_ORDINAL.fullmatch(text):
        return as_label(ordinal)
    return _ORDINAL.sub(as_label, text)


# --- Which claim is the answer, and whether the rest of the reply lets it stand

_SHORT_REPLY = 200  # Past this many characters, an option's text counts only in the first sentence or as a conclusion.
_CONCLUDES = re.compile(r"\b(?:so|thus|therefore|hence|in conclusion|overall)\b", re.I)
_CONCESSION = re.compile(r"\b(?:al)?though [^,.]{1,100},")
_FAULTY = re.compile(r"\W+(?:it|the (?:form|technique))(?: is|'s) (not |in)?correct\b", re.I)


def _answer_of(text: str, options: Options, cut_off: bool) -> Claim | None:
    """The claim that gives the answer, or None if there is none or the reply leaves it in doubt."""
    earliest = start_of_last_labels(text, options)
    announced = announced_claims(text, options)
    since = earliest
    if announced and announced[-1].role is Role.FINAL:
        since = max(announced[-1].end, earliest)  # No label before a final answer can change it.
    named = _apart_from(label_claims(text, options, since), announced)
    explicit = sorted(
        [*announced, *(claim for claim in named if claim.role in EXPLICIT)], key=lambda claim: claim.start
    )
    answer = _explicit_answer(text, explicit) if explicit else _implicit_answer(text, named, options)
    if answer is None or len(answer.labels) != 1 or answer.start < earliest:
        return None
    if _is_undone(text, answer, named, options):
        return None
    if answer.role in EXPLICIT and _implied_otherwise(text, answer, named, options):
        return None
    if cut_off and not _is_finished(text, answer, options):
        return None
    return answer


def _apart_from(claims: list[Claim], others: list[Claim]) -> list[Claim]:
    """Those of `claims` that are not within one of `others`."""
    taken = {position for other in others for position in range(other.start, other.end)}
    return [claim for claim in claims if claim.start not in taken]


def _explicit_answer(text: str, claims: list[Claim]) -> Claim | None:
    """The last statement, if it agrees with the earlier ones or openly replaces them."""
    last = claims[-1]
    rivals = [claim for claim in claims if claim.labels != last.labels]
    if not rivals:
        return last
    since_rival = [claim for claim in claims if claim.start > rivals[-1].start]
    return last if any(_replaces(text, claim, rivals[-1]) for claim in (since_rival[0], last)) else None


def _replaces(text: str, later: Claim, earlier: Claim) -> bool:
    between = text[earlier.end : later.start]
    if later.role is Role.FINAL and earlier.role is not Role.FINAL:
        return True
    was_undecided = earlier.role is Role.IMPLIED or (earlier.role is Role.STATED and len(earlier.labels) != 1)
    if later.role is Role.FIELD and was_undecided:
        return True
    return later.role in (Role.FINAL, Role.FIELD) and revises(between)


def _implied_otherwise(text: str, answer: Claim, named: list[Claim], options: Options) -> bool:
    """Whether the reply pointed at one option and then, without a word about it, announced another."""
    earlier = [claim for claim in named if claim.role in IMPLICIT and claim.start < answer.start]
    is_conclusion = _CONCLUDES.search(sentence_before(text, answer.start))
    if not earlier and answer.role is Role.STATED and not is_conclusion:
        first_sentence = sentence_after(text[: answer.start], 0)
        earlier = [claim for claim in text_claims(first_sentence, options) if claim.role in IMPLICIT]
    if not earlier or earlier[-1].labels == answer.labels:
        return False
    return not _replaces(text, answer, earlier[-1])


def _implicit_answer(text: str, named: list[Claim], options: Options) -> Claim | None:
    """The one option that the reply points at, by its label or else by its text."""
    claims = [claim for claim in named if claim.role in IMPLICIT]
    if claims:
        answer = claims[0]
        if not _agree(claims) or _contradicts_its_word(text, answer, options):
            return None
    else:
        described = _described_answer(text, options)
        if described is None or any(_weighs_options(claim, described) for claim in named):
            return None
        answer = described
    if _stops_in_a_walkthrough(text, answer) and not _CONCLUDES.search(text):
        return None
    if _has_label_and_text(text, answer, options):
        return answer
    # A refusal after the answer empties it ("No, I can't tell"). One before it may lead to a best guess.
    return None if refuses(_CONCESSION.sub("", text[answer.end :])) else answer


def _weighs_options(named: Claim, described: Claim) -> bool:
    """Whether a label shows that the option's text is only being looked at, as in "Option A is lunging, which"."""
    if named.start < described.start:
        return named.role is not Role.DISMISSED or named.labels == described.labels
    return named.role is Role.UNCLEAR and named.labels != described.labels


def _described_answer(text: str, options: Options) -> Claim | None:
    claims = text_claims(text, options)
    affirmed = [claim for claim in claims if claim.role in IMPLICIT]
    if not affirmed or not _agree(affirmed):
        return None
    first, last = affirmed[0], affirmed[-1]
    if any(claim.role is Role.UNCLEAR and claim.labels != first.labels for claim in claims):
        return None
    if any(claim.role is Role.DISMISSED and claim.labels == first.labels for claim in claims):
        return None
    if refuses(text[: first.start]):
        return None
    if len(text) - (first.end - first.start) <= _SHORT_REPLY or is_in_first_sentence(text, first.start):
        return first
    is_in_last_sentence = last.end + len(sentence_after(text, last.end)) == len(text)
    return last if is_in_last_sentence and _CONCLUDES.search(sentence_before(text, last.start)) else None


def _has_label_and_text(text: str, claim: Claim, options: Options) -> bool:
    """Whether the option is given twice over, as in "C. rowing". Loose words after that do not shake it."""
    mention = label_at(text, claim.start, options)
    return mention is not None and mention.has_text


def _agree(claims: list[Claim]) -> bool:
    return len({claim.labels for claim in claims}) == 1


def _contradicts_its_word(text: str, answer: Claim, options: Options) -> bool:
    """Whether "Yes" runs on into the option that opens with "No", as in "Yes, it is not correct", or the reverse."""
    word = text[answer.start : answer.end].lower()
    verdict = _FAULTY.match(text, answer.end)
    if word not in ("yes", "no") or verdict is None:
        return False
    opposite = "no" if word == "yes" else "yes"
    return bool(options.starting_with(f"{opposite} it is {'not ' if verdict[1] else ''}correct"))


def _undoes(text: str, later: Claim, answer: Claim) -> bool:
    if later.labels == answer.labels:
        return later.role is Role.DISMISSED
    if later.role is Role.DISCUSSED:
        return changes_direction(sentence_before(text, later.start))  # "Actually, option C has the seat."
    return later.role in (*IMPLICIT, Role.UNCLEAR)


def _is_undone(text: str, answer: Claim, named: list[Claim], options: Options) -> bool:
    """Whether what follows the answer takes it back, or puts another option forward."""
    rest = text[answer.end :]
    if retracts(rest):
        return True
    if any(_undoes(text, claim, answer) for claim in named if claim.start >= answer.end):
        return True
    return _describes_another(text, answer, options)


def _describes_another(text: str, answer: Claim, options: Options) -> bool:
    """Whether the reply goes on to state another option's text, after a turn or in place of the answer's own."""
    later = text_claims(text, options, since=answer.end)
    gives_its_own_text = any(mention.labels == answer.labels for mention in options.texts_in(text))
    for claim in later:
        if claim.labels == answer.labels or claim.role not in IMPLICIT:
            continue
        between = text[answer.end : claim.start]
        is_whole_explanation = (
            len(between) < _SHORT_REPLY and text.startswith(".", claim.end) and not gives_its_own_text
        )
        changes_course = revises if _has_label_and_text(text, answer, options) else changes_direction
        if is_whole_explanation or changes_course(between[-80:]):
            return True
    return False


# --- Whether a reply that stops short had already answered

_ONE_BY_ONE = re.compile(r"\b(?:each|one by one|in turn|go through|step by step)\b", re.I)
_WALKS_THROUGH = re.compile(rf"{_ONE_BY_ONE.pattern}|\b(?:options|choices)\b|^first\b", re.I)
_REMARK = re.compile(r":| ?[-–—]")
_FINISHES = re.compile(r"[.!:;\n。]| ?[(–—-] ?\w|,? (?:because|since|as)\b|, (?!or\b|and\b|maybe\b)\w+\b")
_SECOND_THOUGHTS = re.compile(
    r"(?:^|[.,;\n])\s?(?:but|however|although|though|actually|hmm+|or|let me|let's|maybe)\b", re.I
)


def _stops_in_a_walkthrough(text: str, claim: Claim) -> bool:
    """Whether the reply set out to go through the options before `claim`, and then stops in mid-sentence."""
    return ends_mid_sentence(text) and bool(_WALKS_THROUGH.search(text, 0, claim.start))


def _is_finished(text: str, answer: Claim, options: Options) -> bool:
    """Whether a reply that the token limit ended had already given its answer for good.

    "The answer is B because" had. "The answer is B" had not, since "or C" might have come next.
    """
    rest = text[answer.end :]
    if thinks_aloud(text) or _SECOND_THOUGHTS.search(rest):
        return False
    if answer.role is Role.IMPLIED:
        return is_in_first_sentence(text, answer.start) and rest.startswith(".")
    if answer.role is Role.STATED and _ONE_BY_ONE.search(text, 0, answer.start):
        return False
    if answer.role is Role.OPENING and _REMARK.match(rest) and not options.is_yes_or_no:
        return answer.labels[0] in options.starting_with(rest)
    said = text[answer.start : answer.end]
    if not rest or rest == ",":
        return len(said) > 3 or said.endswith((")", "]")) or said.lower() in ("yes", "no")
    return bool(_FINISHES.match(rest)) or said.endswith(")") or answer.labels[0] in options.starting_with(rest)
