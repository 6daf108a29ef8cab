"""Asking a language model many short prompts, each once: the common part of a judge, a reader and a tagger."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import TypeVar

from analysis.core import progress, public
from analysis.core.errors import InputError
from analysis.core.files import Cache, digest
from analysis.models import BACKENDS, backend_class
from analysis.models.backend import Answer, Backend, Question, Stopped
from analysis.models.hosted.endpoint import public_address
from analysis.models.tally import Tally
from analysis.parameters import ModelParameters, RequestParameters, ScoringParameters
from analysis.video.clip import Clip, VideoError

T = TypeVar("T")

_MAX_TOKENS = 512


@dataclass(frozen=True)
class Prompt:
    """A text, perhaps with frames. `clip` decodes those, and `clip_key` tells them from any others."""

    text: str
    clip_key: str = ""
    clip: Callable[[], Clip] | None = field(default=None, compare=False)


def backend_of(role: str, scoring: ScoringParameters) -> Backend:
    """The back end of the `judge`, `reader` or `tagger`. It raises for one that cannot work, and asks nothing."""
    name, base_url = getattr(scoring, role), getattr(scoring, f"{role}_base_url")
    if not (backend := backend_class(name)) or not backend.can_judge:
        ways = " or ".join(f"`-p {role} {prefix}:NAME`" for prefix, other in BACKENDS.items() if other.can_judge)
        raise InputError(f"There is no {role} {name}. Type {ways}, or leave it out.")
    of_requests = scoring.model_dump(include={*RequestParameters.model_fields, "dry_run"})
    return backend(ModelParameters(model=name, base_url=base_url, **of_requests), role)


def address_of(backend: Backend) -> str | None:
    """A back end's server, as a report may name it."""
    return public_address(backend.identity.get("base_url"))


def _keys(backend: Backend, prompts: Sequence[Prompt], cache: Cache) -> list[str]:
    # Without `openai:`, as the verdicts in existing caches are.
    name = backend.parameters.model.removeprefix("openai:")
    model = [name, *backend.identity.values(), *backend.evidence(cache).values()]
    return [f"{backend.role}:{digest([*model, prompt.text + prompt.clip_key])}" for prompt in prompts]


def unasked(backend: Backend, prompts: Sequence[Prompt], scoring: ScoringParameters) -> list[Prompt]:
    """Those that `ask_each` would send."""
    with closing(Cache(scoring.store)) as cache:
        return [one for one, key in zip(prompts, _keys(backend, prompts, cache), strict=True) if cache.get(key) is None]


def _answer(backend: Backend, prompt: Prompt) -> Answer:
    try:
        clip = backend.prepare(prompt.clip()) if prompt.clip else None
    except VideoError as error:
        return Answer(error=str(error))
    [answer] = backend.ask([Question({"labels": []}, prompt.text, clip, _MAX_TOKENS, has_answered=lambda text: False)])
    return answer


def ask_each(
    backend: Backend, prompts: Sequence[Prompt], read: Callable[[int, str], T], scoring: ScoringParameters
) -> dict[int, T]:
    """The verdict for each prompt that got one, by its place. Where too many got none, it raises.

    `read(place, reply)` makes a verdict of a reply, and raises for one of the wrong shape. Only replies that it
    accepts are cached, by model, server and prompt. So the next run asks again for the failed ones and for no others.
    """
    role, name, lock = backend.role, backend.parameters.model, threading.Lock()
    with closing(Cache(scoring.store)) as cache:
        keys = _keys(backend, prompts, cache)
        stored = {place: cache.get(key) for place, key in enumerate(keys)}
        verdicts = {place: read(place, text) for place, text in stored.items() if text is not None}
        tries = {place: cache.get(f"failed {key}") or 0 for place, key in enumerate(keys) if place not in verdicts}
        untried = list(tries.values()).count(0)
        tally = Tally(f"The {role} {public.name(name)}", len(prompts), len(tries), untried)

        def ask(place: int) -> None:
            answer, error = _answer(backend, prompts[place]), None
            try:
                verdicts[place] = read(place, answer.text or "")
                cache.put(keys[place], answer.text)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                error = (
                    answer.error
                    or f"an answer that is not in the form that was asked for, {(answer.text or '')[:80]!r}"
                )
                cache.put(f"failed {keys[place]}", tries[place] + 1)
            with lock:
                bar.update()
                tally.add(error)

        if tries:
            backend.load()
            with (
                progress.bar(len(tries), f"Asking the {role}", "prompt") as bar,
                suppress(Stopped),
                ThreadPoolExecutor(backend.concurrency) as pool,
                closing(backend),
            ):
                try:
                    for asked in as_completed(
                        pool.submit(ask, place) for place in sorted(tries, key=tries.__getitem__)
                    ):
                        asked.result()
                finally:
                    pool.shutdown(wait=False, cancel_futures=True)
    tally.check(may_skip=scoring.missing == "skip")
    return dict(sorted(verdicts.items()))  # Not in the order in which the server happened to answer.
