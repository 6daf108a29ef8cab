"""One chat completion from an OpenAI-compatible server. The official client retries, and honours Retry-After."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import openai

from analysis.errors import InputError
from analysis.models.backend import Answer, normalised
from analysis.parsing.reasoning import final_text

REASONING_TOKENS = 16_384  # Room added for a model that turns out to think before it answers.
# What a server may refuse, and the word by which its message says so. The request then goes without.
_OPTIONAL = {"logprobs": "logprobs", "temperature": "temperature", "max_tokens": "max_completion_tokens"}


class Chat:
    def __init__(self, model: str, base_url: str | None, timeout: float, retries: int, role: str = "model") -> None:
        self.name, self.role, self.timeout, self.retries = model.partition(":")[2], role, timeout, retries
        self.url_parameter = "base_url" if role == "model" else f"{role}_base_url"
        self.address = (base_url or os.environ.get("OPENAI_BASE_URL") or "").rstrip("/") or None
        if not self.name:
            raise InputError(f"openai: needs the model's name on the server. Type -p {role} openai:NAME.")
        if self.address is None and not self._key:
            raise InputError(
                f"{model} needs a server. Set OPENAI_API_KEY for OpenAI, or type -p {self.url_parameter} URL."
            )
        parts = urlsplit(self.address or "https://default")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise InputError(
                f"{self.url_parameter} must look like http://127.0.0.1:8000/v1, with no key in it. The key comes from "
                "OPENAI_API_KEY."
            )
        self.refused: set[str] = set()
        self.reasons = False
        self.reached = False

    @property
    def _key(self) -> str:
        """A judge may be on another server than the model, with a key of its own."""
        own = os.environ.get("JUDGE_API_KEY") if self.role == "judge" else None
        return (own or os.environ.get("OPENAI_API_KEY", "")).strip()

    @cached_property
    def _client(self) -> openai.OpenAI:
        key = self._key or "none"  # A local server wants no key, and the client insists on one.
        return openai.OpenAI(api_key=key, base_url=self.address, timeout=self.timeout, max_retries=self.retries)

    def ask(self, content: Any, max_tokens: int, may_grow: bool, labels: Sequence[str] = ()) -> Answer:
        """A failure that may pass is an Answer with `error`. One that every request would meet raises."""
        while True:
            refused, reasons = set(self.refused), self.reasons
            limit = max_tokens + REASONING_TOKENS * reasons
            request: dict[str, Any] = {"max_completion_tokens" if "max_tokens" in refused else "max_tokens": limit}
            request |= {} if "temperature" in refused else {"temperature": 0}
            request |= {} if "logprobs" in refused or not labels else {"logprobs": True, "top_logprobs": 20}
            try:
                messages: Any = [{"role": "user", "content": content}]
                completion = self._client.chat.completions.create(model=self.name, messages=messages, **request)
                self.reached = True
                answer, was_thinking = _read(completion, labels)
            except openai.APIError as error:
                words = _said(error).lower()
                blamed = {name for name, word in _OPTIONAL.items() if word in words and name in request}
                if getattr(error, "status_code", None) in (400, 422) and blamed:
                    self.refused |= blamed
                    continue
                return self._failure(error)
            except (AttributeError, LookupError, TypeError, ValueError):
                return Answer(error="the server's reply is not a chat completion")
            if not (answer.cut_off and was_thinking):
                return replace(answer, made_with="the server's own temperature" if "temperature" in refused else None)
            if reasons or not may_grow:
                return Answer(error=f"all {limit} tokens went on reasoning; raise -p max_tokens", usage=answer.usage)
            self.reasons = True

    def _failure(self, error: openai.APIError) -> Answer:
        status, server = getattr(error, "status_code", None), self.address or "OpenAI"
        # Servers quote the key that they refuse, whole or in part, so their words on a key are never passed on.
        message = _said(error).replace(self._key, "[key]") if self._key else _said(error)
        message = " ".join(re.sub(r"\bsk-[\w*-]+", "[key]", message).split())[:300]
        if status in (401, 403) or (status == 400 and re.search(r"api.key", message, re.I)):
            raise InputError(f"{server} refused the key (HTTP {status}). Set OPENAI_API_KEY, and run again.") from None
        unknown_model = re.search(
            r"model.{0,80}(not found|not exist|pinned)|(invalid|unknown) model|pinned to", message, re.I
        )
        if status == 404 or (status == 400 and unknown_model):
            raise InputError(
                f"{server} does not serve {self.name} ({message}). Check the name in -p {self.role} openai:NAME, and "
                f"that {self.url_parameter} ends as the server expects, usually in /v1."
            ) from None
        if "insufficient_quota" in message:
            raise InputError(f"The quota at {server} is spent. Add credit and run the same command again.") from None
        if status is None and not self.reached and not isinstance(error, openai.APITimeoutError):
            raise InputError(f"Cannot reach {server}. Start the server, or correct -p {self.url_parameter}.") from None
        self.reached |= status is not None
        return Answer(error=f"{type(error).__name__}: {message}")


def _said(error: openai.APIError) -> str:
    """The server's own words, which the client leaves out of its message unless they come in OpenAI's shape."""
    return str(error.body or error)


def _read(completion: Any, labels: Sequence[str]) -> tuple[Answer, bool]:
    """The answer, and whether the model was still reasoning at its end."""
    choice, spent = completion.choices[0], completion.usage
    text = choice.message.content or getattr(choice.message, "refusal", None) or ""
    reasoning = getattr(getattr(spent, "completion_tokens_details", None), "reasoning_tokens", 0) or 0
    usage = spent and {
        "input": spent.prompt_tokens or 0,
        "output": spent.completion_tokens or 0,
        "reasoning": reasoning,
    }
    probabilities = None
    # Some servers ignore `logprobs`, and answer 200 all the same.
    for step in getattr(choice.logprobs, "content", None) or ():
        if step.token.strip() in labels and final_text(text) == text:
            mass = dict.fromkeys(labels, 0.0)
            for option in step.top_logprobs or ():
                if option.token.strip() in mass:
                    mass[option.token.strip()] += math.exp(option.logprob)
            probabilities = normalised(mass)
            break
    answer = Answer(text, None, choice.finish_reason == "length" or None, probabilities, usage)
    return answer, bool(reasoning) or not final_text(text).strip()
