"""Asking a language model many short prompts, each once: a judge's and a reader's common part."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from typing import TypeVar

from analysis.core import progress, public
from analysis.core.files import Cache, digest
from analysis.core.parameters import ScoringParameters
from analysis.models.backend import Stopped
from analysis.models.fingerprint import checksum_on_disk
from analysis.models.hosted.chat import Chat
from analysis.models.hosted.endpoint import Endpoint
from analysis.models.tally import Tally

T = TypeVar("T")

_MAX_TOKENS = 512


def ask_each(
    endpoint: Endpoint, prompts: Sequence[str], read: Callable[[int, str], T], scoring: ScoringParameters
) -> dict[int, T]:
    """The verdict for each prompt that got one, by its place. Where too many got none, it raises.

    `read(place, reply)` makes a verdict of a reply, and raises for one of the wrong shape. Only replies that it
    accepts are cached, by model, server and prompt. So the next run asks again for the failed ones and for no others.
    """
    role, lock = endpoint.role, threading.Lock()
    with closing(Cache(scoring.store)) as cache:
        weights = filter(None, [checksum_on_disk(endpoint.name, cache)])
        model = [endpoint.name, endpoint.address, *weights]
        keys = [f"{role}:{digest([*model, prompt])}" for prompt in prompts]
        stored = {place: cache.get(key) for place, key in enumerate(keys)}
        verdicts = {place: read(place, text) for place, text in stored.items() if text is not None}
        tries = {place: cache.get(f"failed {key}") or 0 for place, key in enumerate(keys) if place not in verdicts}
        untried = list(tries.values()).count(0)
        tally = Tally(f"The {role} openai:{public.name(endpoint.name)}", len(prompts), len(tries), untried)

        def ask(place: int) -> None:
            answer, error = chat.ask_text(prompts[place], _MAX_TOKENS), None
            try:
                verdicts[place] = read(place, answer.text or "")
                cache.put(keys[place], answer.text)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                error = answer.error or f"an unreadable verdict, {(answer.text or '')[:80]!r}"
                cache.put(f"failed {keys[place]}", tries[place] + 1)
            with lock:
                bar.update()
                tally.add(error)

        if tries:
            with (
                progress.bar(len(tries), f"Asking the {role}", "prompt") as bar,
                suppress(Stopped),
                ThreadPoolExecutor(scoring.concurrency) as pool,
                closing(Chat(endpoint, scoring)) as chat,
            ):
                try:
                    for asked in as_completed(
                        pool.submit(ask, place) for place in sorted(tries, key=tries.__getitem__)
                    ):
                        asked.result()
                finally:
                    pool.shutdown(wait=False, cancel_futures=True)
    tally.check(may_skip=scoring.missing == "skip")
    return verdicts
