"""Giving a reply room to finish: one that the token limit cut off before its answer is asked again, with more."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from analysis.models.backend import Answer, Question
from analysis.parsing.reasoning import final_text

STEPS = (512, 2048, 8192, 32_768)
_PASSAGE = 40  # Characters. A list of actions repeats its keys, but few passages of this length.
_HABIT = 3  # How many long replies it takes to show that a model which does not reason is wordy.


class TokenLimits:
    """One model's limits. It learns where to start, so that a thinking model is not asked everything several times."""

    def __init__(self) -> None:
        self._start: dict[int, int] = {}  # All three are by the task's own limit.
        self._asked: Counter[int] = Counter()
        self._raised: defaultdict[int, list[int]] = defaultdict(list)

    def answers(self, questions: Sequence[Question], ask: Callable[[list[Question]], list[Answer]]) -> list[Answer]:
        """The last answer that `ask` gave to each question, with the usage of all its tries."""
        waiting = {place: self._first_try(question) for place, question in enumerate(questions)}
        answers: dict[int, Answer] = {}
        silent: set[int] = set()  # A try that ran out of tokens with nothing to show spent them on hidden reasoning.
        while waiting:
            tried, waiting = waiting, {}
            for (place, question), answer in zip(tried.items(), ask(list(tried.values())), strict=True):
                if place in answers:
                    answer = replace(answer, usage=added(answers[place].usage, answer.usage))
                answers[place] = answer
                if answer.cut_off and not answer.text:
                    silent.add(place)
                if higher := _higher_limit(question, answer):
                    waiting[place] = replace(question, raised_to=higher)
                elif answer.error is None and not _lacks_answer(question, answer):
                    self._learn(question, place in silent or has_reasoned(answer))
        return [answers[place] for place in range(len(questions))]

    def _first_try(self, question: Question) -> Question:
        if question.has_answered is None:
            return question
        return replace(question, raised_to=self._start.get(question.max_tokens, 0))

    def _learn(self, question: Question, reasons: bool) -> None:
        usual = question.max_tokens
        self._asked[usual] += 1
        if question.limit > usual:
            raised = self._raised[usual]
            raised.append(question.limit)
            if reasons or (len(raised) >= _HABIT and 2 * len(raised) > self._asked[usual]):
                self._start[usual] = max(question.limit, self._start.get(usual, 0))


def has_reasoned(answer: Answer) -> bool:
    """Whether the model thought before it answered, in the open or out of sight."""
    text = answer.text or ""
    return bool(answer.reasoning or (answer.usage or {}).get("reasoning") or final_text(text).strip() != text.strip())


def repeats_itself(text: str) -> bool:
    """Whether the second half of `text` says the same thing four times or more."""
    half = text[len(text) // 2 :]
    passages = [half[start : start + _PASSAGE] for start in range(len(half) - _PASSAGE)]
    return len(passages) > 4 * _PASSAGE and 4 * len(set(passages)) <= len(passages)


def _lacks_answer(question: Question, answer: Answer) -> bool:
    if not answer.cut_off or question.has_answered is None:
        return False
    return bool(answer.in_reasoning) or not question.has_answered(answer.text or "")


def _higher_limit(question: Question, answer: Answer) -> int | None:
    """The next limit to try, or None where the reply stands or more room would not help."""
    if not _lacks_answer(question, answer):
        return None
    met_the_window = answer.limit is not None and answer.limit < question.limit
    if met_the_window or repeats_itself((answer.reasoning or "") + (answer.text or "")):
        return None
    return next((step for step in STEPS if step >= 2 * question.limit), None)


def added(first: dict[str, int] | None, second: dict[str, int] | None) -> dict[str, int] | None:
    """The usage of two tries together."""
    if not first or not second:
        return first or second
    return {name: first.get(name, 0) + second.get(name, 0) for name in first | second}
