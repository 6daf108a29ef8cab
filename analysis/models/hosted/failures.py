"""What a server's complaint means. Servers agree on few codes, so their words count too."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from analysis.core import public
from analysis.core.errors import InputError
from analysis.models.hosted.endpoint import Endpoint

# Patterns for what servers say. `_WINDOW`, `_PROMPT` and `_OUTPUT_CAP` each capture a number of tokens.
_CREDIT = r"insufficient.(quota|credit|balance|fund)|credit balance|more credits|key limit exceeded|billing.hard.limit"
_KEY = r"(invalid|incorrect|expired|missing|valid) (\S+ ){0,2}api.key|api.key.{0,20}(valid|expired|missing|leaked)"
_NO_SUCH_MODEL = r"model.{0,80}(not found|not exist|pinned)|(invalid|unknown) model|not a valid model|pinned to"
_RESPONSES_ONLY = r"v1/responses|responses (api|endpoint)|not a chat model"
_MODERATION = r"moderat|flagged|content.(filter|policy|management)|safety|guardrail"
_TOO_MANY_IMAGES = (
    r"too many images|(at most|up to|maximum of|more than) \d+ image|number of images|image count"
    r"|\d+ images.{0,30}exceed|images per (request|prompt|message)"
)
_NO_VIDEO = r"video_url|video.{0,40}(not support|unsupported)|not support.{0,40}video|at most 0 video"
_WINDOW = r"(?:context (?:length|window|size)|model length)\D{1,20}(\d+)"
_PROMPT = r"(?<!at least )\b(\d+) (?:input tokens|in the messages|tokens from the input)|\binput \((\d+) tokens\)"
_OUTPUT_CAP = r"(?:at most|less than or equal to|maximum (?:value )?(?:of|is)|<=|\d >|\[1,)\W{0,3}(\d+)"


@dataclass(frozen=True)
class Failure:
    """A request that got no reply. `status` is HTTP's, or the code in the body of an HTTP 200, or None."""

    status: int | None
    words: str
    cause: Literal["server", "timeout", "connection"] = "server"

    @classmethod
    def from_body(cls, status: int | None, body: Any, endpoint: Endpoint) -> "Failure":
        """From an error as servers send it: text, or an object with a message and perhaps a code."""
        if isinstance(body, list) and body:  # Gemini wraps it in a list.
            body = body[0]
        if isinstance(body, dict):
            body = body.get("error") or body
        if not isinstance(body, dict) or not body.get("message"):
            return cls(status, endpoint.quotable(str(body)))
        code = str(body.get("code") or "")
        if status is None and re.fullmatch(r"[45]\d\d", code):
            status = int(code)
        # A gateway keeps the provider's own words under `metadata`.
        details = [str(part) for part in (body.get("param"), code, body.get("metadata")) if part]
        details = [part for part in details if not part.isdigit() and part not in str(body["message"])]
        return cls(status, endpoint.quotable(f"{body['message']} ({', '.join(details)})".removesuffix(" ()")))

    def __str__(self) -> str:
        return f"HTTP {self.status}: {self.words}" if self.status else self.words

    def says(self, pattern: str) -> bool:
        """Whether the server's words hold `pattern`, in any letter case."""
        return re.search(pattern, self.words, re.I) is not None

    def number(self, pattern: str) -> int | None:
        """The number that `pattern` finds in the server's words."""
        found = re.search(pattern, self.words, re.I)
        return int(next(filter(None, found.groups()))) if found else None

    @property
    def may_pass(self) -> bool:
        """Whether the same request may succeed in a moment."""
        if self.says(_CREDIT):
            return False
        return self.cause != "server" or self.status in (408, 409, 429) or (self.status or 0) >= 500

    @property
    def blames_request(self) -> bool:
        """Whether the words may name what is wrong with the request. A rate limit speaks of tokens and images too."""
        return self.cause == "server" and self.status not in (401, 402, 429) and not self.says(_MODERATION)

    @property
    def ran_out_of_tokens(self) -> bool:
        """OpenAI's way of saying that reasoning used up the limit."""
        return self.says("could not finish the message|output limit was reached")

    @property
    def exceeds_window(self) -> bool:
        """Whether the prompt and the token limit together are more than the model holds."""
        return self.blames_request and self.says(r"context.(length|window|size)|model length|prompt is too long")

    def room(self, prompt_tokens: int | None) -> int | None:
        """The highest token limit that the server will take, where its words tell."""
        if not self.exceeds_window:
            return self.number(_OUTPUT_CAP) if self.says(r"max_(completion_|output_|new_)?tokens") else None
        window, prompt = self.number(_WINDOW), self.number(_PROMPT) or prompt_tokens
        return window - prompt if window and prompt else None


def stop_if_hopeless(failure: Failure, endpoint: Endpoint, request: dict[str, Any], has_answered: bool) -> None:
    """Raise where other requests would fail in the same way. `has_answered` is whether any has succeeded."""
    server, name, said = endpoint.server, public.name(endpoint.name), f"({failure})"
    if failure.status == 402 or failure.says(_CREDIT):
        raise InputError(
            f"The credit or quota at {server} is spent {said}. Add credit, and run the same command again."
        )
    if failure.status == 401 or (failure.status in (400, 403) and failure.says(_KEY)):
        fault = "refused the key" if endpoint.key else "wants a key, and none is set for it"
        raise InputError(f"{server} {fault} {said}. {endpoint.key_advice}, and run again.")
    if 300 <= (failure.status or 0) < 400:
        raise InputError(f"{server} has moved {said}. Give `-p {endpoint.url_parameter}` the address that it has now.")
    if not failure.blames_request:
        return
    parts = [part["type"] for part in request["messages"][-1]["content"] if isinstance(part, dict)]
    if "image_url" in parts and failure.says(_TOO_MANY_IMAGES):
        raise InputError(_too_many_images(failure, server, parts.count("image_url")))
    if "video_url" in parts and not has_answered and failure.says(_NO_VIDEO):
        raise InputError(
            f"{server} does not take a video {said}. Leave out `-p video_input`, to send frames as images."
        )
    if failure.status in (400, 404) and failure.says(_RESPONSES_ONLY):
        raise InputError(
            f"{server} serves {name} only on the Responses API, and we ask through Chat Completions {said}. Choose "
            "another model, or ask this one with OpenAI's Batch API and import its output with `-p predictions FILE`."
        )
    if failure.status == 404 or (failure.status == 400 and failure.says(_NO_SUCH_MODEL)):
        raise InputError(
            f"{server} does not serve {name} {said}. Check the name in `-p {endpoint.role} openai:NAME`, and "
            f"that {endpoint.url_parameter} ends as the server expects, usually in /v1."
        )
    if failure.status == 403 and not has_answered:
        raise InputError(
            f"{server} does not let this key use {name} {said}. {endpoint.key_advice}, or check the account's access."
        )


def _too_many_images(failure: Failure, server: str, sent: int) -> str:
    lower = [int(number) for number in re.findall(r"\b\d+\b", failure.words) if 0 < int(number) < sent]
    most = max(lower, default="N, with N below that")
    return (
        f"{server} does not take {sent} images in a request ({failure}). Type `-p frames {most}` (beside `-p fps`, "
        "it caps the rate), or `-p video_input video` if the server takes a video."
    )
