"""Asking a server one question. Each failure leads to one of four things: an adjusted request, another try, an error
for this question alone, or the end of the run.
"""

import re
import time
from dataclasses import dataclass, replace
from typing import Any

import openai
from pydantic_core import to_json

from analysis.core.errors import InputError
from analysis.models.backend import Answer, Question
from analysis.models.generation import Generation
from analysis.models.hosted.completions import read_answer, read_steps
from analysis.models.hosted.endpoint import Endpoint
from analysis.models.hosted.failures import Failure, stop_if_hopeless
from analysis.models.probabilities import label_probabilities
from analysis.models.room import Room, added, has_reasoned

_SMALLEST_GUESS = 256  # Where a server does not say how many tokens would fit, the limit is halved down to this.
_GONE_AFTER = 10  # Questions in a row that could not reach the model, after which the server is taken to be gone.
_FEWER_TOKENS = "lower `-p frames` or `-p frame_size`, or type `-p video_input video`"


@dataclass(frozen=True)
class _Dialect:
    """What this server takes, as far as its refusals have shown."""

    limit_name: str = "max_tokens"
    top_logprobs: int = 20
    takes_temperature: bool = True


class Chat:
    """One model on one server. Any number of threads may ask at once."""

    def __init__(self, endpoint: Endpoint, timeout: float, retries: int, generation: Generation | None = None) -> None:
        self.endpoint, self.timeout, self.retries = endpoint, timeout, retries
        self.generation = generation or Generation()
        self._dialect, self._room = _Dialect(), Room()
        self._reached = self._answered = False
        self._unreached_in_a_row = 0
        key = endpoint.key or "none"  # A local server wants no key, and the client insists on one.
        # The official client retries what may pass, and honours Retry-After.
        self.client = openai.OpenAI(
            api_key=key,
            base_url=endpoint.base,
            default_query=endpoint.query,
            default_headers={"api-key": key} if endpoint.is_azure else None,
            timeout=timeout,
            max_retries=retries,
        )

    def ask_text(self, prompt: str, max_tokens: int) -> Answer:
        """The reply to a text alone, with room to finish."""
        return self.ask(Question({"labels": []}, prompt, None, max_tokens, has_answered=lambda text: False), prompt)

    def ask(self, question: Question, content: Any) -> Answer:
        """The reply to `content`, or an error for this question. A failure that every question would meet raises."""
        tries: list[Answer] = []

        def once(questions: list[Question]) -> list[Answer]:
            [asked] = questions
            answer = self._try(asked, content, tries[-1] if tries else None)
            if not tries and answer.limit and answer.limit < asked.limit:
                # That limit may have been a guess. Now that the prompt's length is known, the room is too.
                again = self._try(asked, content, answer)
                answer = replace(again, usage=added(answer.usage, again.usage))
            tries.append(answer)
            return [answer]

        [answer] = self._room.answers([question], once)
        if answer.cut_off and not (answer.text or "").strip():
            advice = "try `-p reasoning low`" if question.has_answered else "raise `-p max_tokens`, or leave it out"
            return Answer(error=f"all {answer.limit:,} tokens went on reasoning; {advice}", usage=answer.usage)
        return answer

    def _try(self, question: Question, content: Any, earlier: Answer | None) -> Answer:
        """One reply within the question's limit, or within the lower one that the server allows."""
        limit = question.limit
        while True:
            dialect = self._dialect
            request = self._request(question, content, limit, dialect)
            outcome = self._send(request)
            if not isinstance(outcome, Failure):
                return self._answer(outcome, question, limit, dialect)
            if outcome.ran_out_of_tokens:
                return Answer("", cut_off=True, limit=limit)
            if lower := _lower_limit(outcome, limit, earlier):
                if earlier and lower <= (earlier.limit or 0):
                    return replace(earlier, usage=None)  # It had all the room that there is.
                limit = lower
            elif not self._adjust(outcome, request, dialect):
                return self._error(outcome, request)

    def _request(self, question: Question, content: Any, limit: int, dialect: _Dialect) -> dict[str, Any]:
        generation = self.generation
        messages = generation.messages(content, generation.system)
        request: dict[str, Any] = {"model": self.endpoint.name, "messages": messages, dialect.limit_name: limit}
        if dialect.takes_temperature:
            request["temperature"] = generation.temperature
        if dialect.top_logprobs and question.item["labels"] and generation.gen_args.get("logprobs") is not False:
            request |= {"logprobs": True, "top_logprobs": dialect.top_logprobs}
        if generation.reasoning:
            request["reasoning_effort"] = "none" if generation.reasoning == "off" else generation.reasoning
        return request | generation.gen_args

    def _send(self, request: dict[str, Any]) -> Any:
        """The body of the server's reply, or a Failure."""
        # As plain JSON: the client's own types and encoder cost time on every frame, and fit OpenAI's replies alone.
        content = to_json(request)
        for attempt in range(self.retries + 1):
            try:
                body = self.client.post("/chat/completions", content=content, cast_to=object)
            except openai.APITimeoutError:
                return Failure(None, f"Timeout: no reply in {self.timeout:g} s; raise `-p timeout`")
            except openai.APIConnectionError as error:
                return self._unreached(Failure.from_body(None, str(error.__cause__ or error), self.endpoint))
            except openai.APIStatusError as error:
                self._reached = True
                failure = Failure.from_body(error.status_code, error.body or error.message, self.endpoint)
                return self._unreached(failure) if failure.status in (502, 503, 504) else failure
            except ValueError:
                return Failure(None, "the server's reply is not JSON")
            self._reached, self._unreached_in_a_row = True, 0
            if not isinstance(body, dict) or body.get("choices") or not body.get("error"):
                return body
            # A gateway sends some failures as HTTP 200, so the client has not retried them.
            failure = Failure.from_body(None, body, self.endpoint)
            if not failure.may_pass or attempt == self.retries:
                break
            time.sleep(min(0.5 * 2**attempt, 8))
        return failure

    def _unreached(self, failure: Failure) -> Failure:
        server, parameter = self.endpoint.server, self.endpoint.url_parameter
        if not self._reached:
            raise InputError(
                f"Cannot reach {server} ({failure}). Start the server, or correct `-p {parameter}`."
            ) from None
        self._unreached_in_a_row += 1
        if self._unreached_in_a_row >= _GONE_AFTER:
            raise InputError(
                f"{server} has stopped answering ({failure}). The replies so far are stored: when it is back, run the "
                "same command again."
            ) from None
        return failure

    def _adjust(self, failure: Failure, request: dict[str, Any], dialect: _Dialect) -> bool:
        """Change what we chose to send, if the server names it. What the user chose is never dropped."""
        if not failure.blames_request or failure.exceeds_window:
            return False
        # `named` holds the request's fields that the server complains of, and `chosen` those that the user has set.
        named = {name for name in request if failure.says(rf"(?<![a-z_]){re.escape(name)}(?![a-z_])")}
        chosen = dict.fromkeys(self.generation.gen_args, "gen_args")
        if self.generation.temperature:
            chosen["temperature"] = "temperature"
        if self.generation.reasoning:
            chosen.setdefault("reasoning_effort", "reasoning")
            if failure.says("reasoning|thinking"):
                named.add("reasoning_effort")
        if "max_tokens" in named and failure.says("max_completion_tokens"):
            self._dialect = replace(self._dialect, limit_name="max_completion_tokens")
        elif request.get("logprobs") and failure.says("log.?prob") and not {"logprobs", "top_logprobs"} & chosen.keys():
            allowed = [int(n) for n in re.findall(r"\b\d+\b", failure.words) if int(n) < dialect.top_logprobs]
            self._dialect = replace(self._dialect, top_logprobs=max(allowed, default=0))
        elif "temperature" in named - chosen.keys():
            self._dialect = replace(self._dialect, takes_temperature=False)
        elif (refused := sorted(named & chosen.keys())) and not self._answered and not failure.may_pass:
            raise InputError(
                f"{self.endpoint.server} refused {refused[0]}={request[refused[0]]!r} ({failure}). Change "
                f"`-p {chosen[refused[0]]}`, or leave it out."
            )
        else:
            return False
        return True

    def _error(self, failure: Failure, request: dict[str, Any]) -> Answer:
        stop_if_hopeless(failure, self.endpoint, request, self._answered)
        if failure.exceeds_window or failure.status == 413:
            return Answer(error=f"the prompt is too long for the model; {_FEWER_TOKENS} ({failure})")
        return Answer(error=str(failure))

    def _answer(self, body: Any, question: Question, limit: int, dialect: _Dialect) -> Answer:
        try:
            answer = read_answer(body, self.endpoint)
            steps = read_steps(body, question.item["labels"])
        except (AttributeError, LookupError, TypeError, ValueError):
            return Answer(error=f"the server's reply is not a chat completion: {self.endpoint.quotable(str(body))}")
        if answer.error:
            return answer
        self._answered = True
        warnings = []
        if question.item["labels"] and not dialect.top_logprobs:
            warnings.append("the server refuses logprobs, so there are no label probabilities")
        if not dialect.takes_temperature:
            warnings.append("the server refuses temperature 0, so the model sampled at its own")
        if self.generation.reasoning == "off" and has_reasoned(answer):
            warnings.append("the model reasoned although reasoning is off")
        return replace(
            answer,
            probabilities=label_probabilities(answer, steps, question.item),
            limit=limit if answer.cut_off else None,
            made_with=None if dialect.takes_temperature else "the server's own temperature",
            warning="; ".join(warnings) or None,
        )


def _lower_limit(failure: Failure, limit: int, earlier: Answer | None) -> int | None:
    """A limit to try instead, where the server refuses this one as too high."""
    if not failure.blames_request:
        return None
    room = failure.room((earlier.usage or {}).get("input") if earlier else None)
    if room is not None and room < limit:
        return room if room > 0 else None
    too_high = failure.exceeds_window or failure.says(r"max_\w*tokens.{0,60}(too (large|high)|exceed|range)")
    return limit // 2 if too_high and limit // 2 >= _SMALLEST_GUESS else None
