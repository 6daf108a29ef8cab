"""Asking a language model many short prompts, each once: a judge's and a reader's common part."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

from analysis.core import progress
from analysis.core.errors import InputError
from analysis.core.files import Cache, digest
from analysis.core.parameters import ScoringParameters
from analysis.models.hosted.chat import Chat
from analysis.models.hosted.endpoint import Endpoint

T = TypeVar("T")

_MAX_TOKENS = 512
_GIVE_UP_AFTER = 25  # Failures in a row at the start, with no verdict yet, mean that this model does not work.


def ask_each(
    endpoint: Endpoint, prompts: Sequence[str], read: Callable[[int, str], T], scoring: ScoringParameters
) -> tuple[dict[int, T], list[str]]:
    """The verdict for each prompt that got one, by its place, and the cause of each failure.

    `read(place, reply)` makes a verdict of a reply, and raises for one of the wrong shape. Only replies that it
    accepts are cached, by model, server and prompt. So the next run asks again for the failed ones and for no others.
    """
    chat, role = Chat(endpoint, scoring.timeout, scoring.retries), endpoint.role
    keys = [f"{role}:{digest([endpoint.name, endpoint.address, prompt])}" for prompt in prompts]
    failures: list[str] = []
    with closing(Cache(scoring.store)) as cache:
        stored = {place: cache.get(key) for place, key in enumerate(keys)}
        verdicts = {place: read(place, text) for place, text in stored.items() if text is not None}

        def ask(place: int) -> None:
            answer = chat.ask_text(prompts[place], _MAX_TOKENS)
            try:
                verdicts[place] = read(place, answer.text or "")
                cache.put(keys[place], answer.text)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                failures.append(answer.error or f"an unreadable verdict, {(answer.text or '')[:80]!r}")
            if not verdicts and len(failures) >= min(_GIVE_UP_AFTER, len(prompts)):
                raise InputError(
                    f"The {role} openai:{endpoint.name} gave no usable verdict ({failures[0]}). The model's replies "
                    f"are stored: check `-p {role}` and `-p {endpoint.url_parameter}`, and run again."
                )

        if pending := [place for place in range(len(prompts)) if place not in verdicts]:
            pool = ThreadPoolExecutor(scoring.concurrency)
            try:
                with progress.bar(len(pending), f"Asking the {role}", "prompt") as bar:
                    for _ in pool.map(ask, pending):
                        bar.update()
            finally:
                pool.shutdown(cancel_futures=True)
    return verdicts, failures
