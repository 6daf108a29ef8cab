"""Reading a chat completion, in the shapes that servers give it."""

import math
from typing import Any

from analysis.core import public
from analysis.models.backend import Answer
from analysis.models.hosted.endpoint import Endpoint
from analysis.models.hosted.failures import Failure
from analysis.models.probabilities import Step, bare

_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence")
_CUT_OFF = ("length", "max_tokens", "model_length")


def read_answer(body: dict[str, Any], endpoint: Endpoint) -> Answer:
    """The reply, or an error for any finish but a normal one. Anything that is no completion raises."""
    choice, usage = body["choices"][0], _usage(body.get("usage"))
    finish = str(choice.get("finish_reason", "stop")).lower()
    if (cause := choice.get("error") or body.get("error")) or finish not in (*_FINISHED, *_CUT_OFF):
        words = f" ({Failure.from_body(None, cause, endpoint)})" if cause else ""
        return Answer(
            error=f"the server ended the reply with finish_reason {endpoint.quotable(finish)}{words}", usage=usage
        )
    message = choice.get("message") or {}
    content = message.get("content")
    text = _text(content) or _text(message.get("refusal"))
    reasoning = _text(message.get("reasoning") or message.get("reasoning_content")) or _thinking(content)
    return Answer(
        endpoint.without_secrets(text),
        cut_off=finish in _CUT_OFF or None,
        usage=usage,
        reasoning=endpoint.without_secrets(reasoning) or None,
        answered_by=public.name(endpoint.without_secrets(_text(body.get("model")))) or None,
        # A gateway such as OpenRouter chooses a provider for each request.
        made_with=f"provider {body['provider']}" if isinstance(body.get("provider"), str) else None,
    )


def read_steps(body: dict[str, Any], labels: list[str]) -> list[Step]:
    """The reply's tokens. There are none from a server that ignores `logprobs`, and answers 200 all the same."""
    steps = []
    for step in (body["choices"][0].get("logprobs") or {}).get("content") or ():
        mass = dict.fromkeys(labels, 0.0)
        for option in step.get("top_logprobs") or ():
            if (label := bare(option["token"])) in mass:
                mass[label] += math.exp(option["logprob"])
        steps.append(Step(_text(step["token"]), mass))
    return steps


def _text(content: Any) -> str:
    """Content is a text, or a list of parts of which some are text."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") in ("text", "output_text"))
    if not isinstance(content, str | None):
        raise TypeError("the content is no text")
    return content or ""


def _thinking(content: Any) -> str:
    parts = content if isinstance(content, list) else []
    return "\n".join(_text(part.get("thinking")) for part in parts if part.get("type") == "thinking").strip()


def _usage(spent: dict[str, Any] | None) -> dict[str, int] | None:
    if not spent:
        return None
    given, written = spent.get("prompt_tokens") or 0, spent.get("completion_tokens") or 0
    # Gemini's reasoning shows only as what the total has beyond the two.
    unlisted = max(0, (spent.get("total_tokens") or 0) - given - written)
    reasoning = (spent.get("completion_tokens_details") or {}).get("reasoning_tokens") or spent.get("reasoning_tokens")
    usage = {"input": given, "output": written + unlisted, "reasoning": reasoning or unlisted}
    details = spent.get("prompt_tokens_details") or {}
    cache = {"cached": details.get("cached_tokens"), "cache_written": details.get("cache_write_tokens")}
    return {name: int(tokens) for name, tokens in (usage | {name: n for name, n in cache.items() if n}).items()}
