"""Asking a server one question. Each failure leads to one of three things: an adjusted request, an error for this
question alone, or the end of the run.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

from analysis.core import public
from analysis.core.errors import InputError
from analysis.core.files import digest
from analysis.models.backend import Answer, Question
from analysis.models.generation import Generation
from analysis.models.hosted.completions import read_answer, read_steps
from analysis.models.hosted.connection import Connection
from analysis.models.hosted.endpoint import Endpoint
from analysis.models.hosted.failures import Failure, stop_if_hopeless
from analysis.models.probabilities import label_probabilities
from analysis.models.token_limits import TokenLimits, added, has_reasoned
from analysis.parameters import RequestParameters

OWN_TEMPERATURE = "the server's own temperature"  # In a reply's `made_with`.
Media = list[dict[str, Any]] | None  # The parts of a message that hold the clip. None sends the prompt as bare text.

_SMALLEST_GUESS = 256  # Where a server does not say how many tokens would fit, the limit is halved down to this.
_FEWER_TOKENS = "lower `-p frames` or `-p frame_size`, or type `-p video_input video`"
# Without these, vLLM samples a video again, and shows the model only some of the frames that we chose.
_EVERY_FRAME = {
    "media_io_kwargs": {"video": {"video_backend": "opencv", "num_frames": -1}},
    "mm_processor_kwargs": {"do_sample_frames": False},
}
_OF_CACHING = ("prompt_cache_options", "prompt_cache_key")
_WINDOWS = (2048, 4096, 8192, 16_384, 32_768)  # Those to which a server such as Ollama cuts a prompt, without a word.
_NEAR = 32  # Tokens.


@dataclass(frozen=True)
class _Dialect:
    """What this server takes, as far as its refusals have shown."""

    limit_name: str = "max_tokens"
    top_logprobs: int = 20
    dropped: frozenset[str] = frozenset()  # Fields that we would send of our own accord.


class Chat:
    """One model on one server. Any number of threads may ask at once."""

    def __init__(
        self,
        endpoint: Endpoint,
        parameters: RequestParameters,
        generation: Generation | None = None,
        check_tokens: bool = True,
    ) -> None:
        self.generation, self.check_tokens = generation or Generation(), check_tokens
        self.endpoint = replace(endpoint, secrets=tuple(public.hidden_texts(self.generation.gen_args)))
        # Before 5.6, GPT caches any prefix for free. From 3.6, Gemini takes a temperature and ignores it.
        self._caches_at_marks = _version("gpt", endpoint.name) >= (5, 6)
        self._ignores_temperature = _version("gemini", endpoint.name) >= (3, 6)
        self._dialect, self._limits = _Dialect(), TokenLimits()
        self._answered, self._longest_prompt = False, 0
        self._connection = Connection(self.endpoint, parameters.timeout, parameters.retries)

    def close(self) -> None:
        """End the requests in flight. Their `ask` raises Stopped."""
        self._connection.close()

    def ask(self, question: Question, media: Media) -> Answer:
        """The reply, or an error for this question. A failure that every question would meet raises."""
        tries: list[Answer] = []

        def once(questions: list[Question]) -> list[Answer]:
            [asked] = questions
            answer = self._try(asked, media, tries[-1] if tries else None)
            if not tries and not answer.error and media and self.check_tokens:
                answer = self._checked(answer, asked, media)
            if not tries and answer.limit and answer.limit < asked.limit:
                # That limit may have been a guess. Now that the prompt's length is known, the room is too.
                again = self._try(asked, media, answer)
                answer = replace(again, usage=added(answer.usage, again.usage))
            tries.append(answer)
            return [answer]

        [answer] = self._limits.answers([question], once)
        if answer.cut_off and not (answer.text or "").strip():
            advice = "try `-p reasoning low`" if question.has_answered else "raise `-p max_tokens`, or leave it out"
            return Answer(error=f"all {answer.limit:,} tokens went on reasoning; {advice}", usage=answer.usage)
        return answer

    def _try(self, question: Question, media: Media, earlier: Answer | None) -> Answer:
        """One reply within the question's limit, or within the lower one that the server allows."""
        limit = question.limit
        while True:
            dialect = self._dialect
            request = self._request(question, media, limit, dialect)
            outcome = self._connection.post(request)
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

    def _request(self, question: Question, media: Media, limit: int, dialect: _Dialect) -> dict[str, Any]:
        generation = self.generation
        fields: dict[str, Any] = {dialect.limit_name: limit, "temperature": generation.temperature}
        fields["seed"] = generation.seed_for(question.item) % 2**31
        if dialect.top_logprobs and question.item["labels"] and generation.gen_args.get("logprobs") is not False:
            fields |= {"logprobs": True, "top_logprobs": dialect.top_logprobs}
        if generation.reasoning:
            fields["reasoning_effort"] = "none" if generation.reasoning == "off" else generation.reasoning
        if media and media[0]["type"] == "video_url":
            fields |= _EVERY_FRAME
        if self._caches_at_marks and not dialect.dropped.intersection(_OF_CACHING):
            # Writing to the cache costs extra, so only a clip that is shown again is written.
            fields["prompt_cache_options"] = {"mode": "explicit"}
            if media and question.shares_clip:
                fields["prompt_cache_key"] = digest(media[-1])[:32]
                media = [*media[:-1], media[-1] | {"prompt_cache_breakpoint": {"mode": "explicit"}}]
        fields = {name: value for name, value in fields.items() if name not in dialect.dropped}
        # The clip comes first, so that its questions share a prefix for the server to cache.
        content = question.prompt if media is None else [*media, {"type": "text", "text": question.prompt}]
        messages = generation.messages(content, generation.system)
        return {"model": self.endpoint.name, "messages": messages} | _merged(fields, generation.gen_args)

    def _adjust(self, failure: Failure, request: dict[str, Any], dialect: _Dialect) -> bool:
        """Change what we chose to send, if the server names it. What the user chose is never dropped."""
        if not failure.blames_request or failure.exceeds_window:
            return False
        # `named` holds the request's fields that the server complains of, and `chosen` those that the user has set.
        named = {name for name in request if failure.says(rf"(?<![a-z_]){re.escape(name)}(?![a-z_])")}
        if failure.says("prompt_cache"):
            named |= request.keys() & set(_OF_CACHING)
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
        elif ours := (named - chosen.keys()) & {"temperature", "seed", *_EVERY_FRAME, *_OF_CACHING}:
            self._dialect = replace(self._dialect, dropped=self._dialect.dropped | ours)
        elif (refused := sorted(named & chosen.keys())) and not self._answered and not failure.may_pass:
            value = public.arguments(request)[refused[0]]
            raise InputError(
                f"{self.endpoint.server} refused {refused[0]}={value!r} ({failure}). Change "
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
        generation, made_with, warnings = self.generation, [answer.made_with], []
        if question.item["labels"] and not dialect.top_logprobs:
            warnings.append("the server refuses logprobs, so there are no label probabilities")
        if "temperature" in dialect.dropped or self._ignores_temperature:
            made_with.append(OWN_TEMPERATURE)
            warnings.append(f"the model takes no temperature of {generation.temperature:g}, and sampled at its own")
        if generation.temperature and ("seed" in dialect.dropped or self.endpoint.provider == "api.anthropic.com"):
            warnings.append("the server takes no seed, so asking again would give other samples")
        if dialect.dropped & _EVERY_FRAME.keys():
            warnings.append("the server may have sampled the video again, and shown the model fewer frames")
        if generation.reasoning == "off" and has_reasoned(answer):
            warnings.append("the model reasoned although reasoning is off")
        return replace(
            answer,
            probabilities=label_probabilities(answer, steps, question.item),
            limit=limit if answer.cut_off else None,
            made_with=", ".join(filter(None, made_with)) or None,
            warning="; ".join(warnings) or None,
        )

    def _checked(self, answer: Answer, question: Question, media: list[dict[str, Any]]) -> Answer:
        """The answer, unless the server's count of the prompt's tokens shows that the model did not get the clip."""
        if not (tokens := (answer.usage or {}).get("input")) or question.clip is None:
            return answer
        frames, (width, height) = len(question.clip.times), question.clip.frames[0].size
        # Both are about half of what the thriftiest usual models take.
        for_text, for_frames = len(question.prompt) / 8, frames * min(32, width * height / 4096)
        if tokens < for_text and media[0]["type"] == "image_url":
            doubt = "the server counts fewer tokens than the text has, so the frames may not have reached the model"
            return replace(answer, warning="; ".join(filter(None, [answer.warning, doubt])))
        if tokens < for_text + for_frames:
            way_out = "Leave out `-p video_input`, to send images" if media[0]["type"] == "video_url" else "Check it"
            fault = (
                f"{self.endpoint.server} counted {tokens:,} tokens for {frames:,} frames and their question, so it has "
                f"dropped the clip or most of it. {way_out}. If this model really takes so few, type "
                "`-p check_tokens false`."
            )
        elif self._is_cut(tokens, question, media):
            fault = (
                f"{self.endpoint.server} cuts prompts to {tokens:,} tokens, so the model does not get all {frames:,} "
                "frames. Raise the server's context window (num_ctx in Ollama), or lower `-p frames`."
            )
        else:
            return answer
        raise InputError(fault)

    def _is_cut(self, tokens: int, question: Question, media: Media) -> bool:
        """A count just under a usual window may be chance. A longer prompt settles it."""
        self._longest_prompt = max(self._longest_prompt, tokens)
        window = next((window for window in _WINDOWS if 0 <= window - tokens < _NEAR), None)
        if window is None or self._longest_prompt > window:
            return False
        longer = self._try(replace(question, prompt=question.prompt + " and" * 4 * _NEAR), media, None)
        counted = (longer.usage or {}).get("input", 0)
        self._longest_prompt = max(self._longest_prompt, counted)
        return 0 < counted <= window


def _version(family: str, model: str) -> tuple[int, int]:
    """The version in a name such as gpt-5.6-sol. (0, 0) for another family, and for Azure's gpt-35-turbo."""
    found = re.search(rf"\b{family}-(\d)(?:\.(\d+))?(?!\d)", model.lower())
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def _merged(ours: Any, theirs: Any) -> Any:
    """Our fields with the user's over them, at any depth."""
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return theirs
    return ours | {name: _merged(ours.get(name), value) for name, value in theirs.items()}


def _lower_limit(failure: Failure, limit: int, earlier: Answer | None) -> int | None:
    """A limit to try instead, where the server refuses this one as too high."""
    if not failure.blames_request:
        return None
    room = failure.room((earlier.usage or {}).get("input") if earlier else None)
    if room is not None and room < limit:
        return room if room > 0 else None
    too_high = failure.exceeds_window or failure.says(r"max_\w*tokens.{0,60}(too (large|high)|exceed|range)")
    return limit // 2 if too_high and limit // 2 >= _SMALLEST_GUESS else None
