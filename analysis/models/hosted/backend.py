"""The back end for OpenAI, Azure, Gemini's compatible endpoint, vLLM, SGLang, OpenRouter and the like."""

import base64
import io
from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from analysis.core.errors import InputError
from analysis.core.parameters import ModelParameters
from analysis.models.backend import Answer, Backend, Question
from analysis.models.generation import Generation
from analysis.models.hosted.endpoint import Endpoint
from analysis.video.clip import Clip
from analysis.video.encode import as_mp4

# A clip is encoded once for all of its questions, and that is forgotten with the clip.
_encoded: WeakKeyDictionary[Clip, list[dict[str, Any]]] = WeakKeyDictionary()


class Hosted(Backend):
    """A model behind a server. It holds no connection until `load`."""

    has_token_limit = True

    def __init__(self, parameters: ModelParameters) -> None:
        generation = Generation.of(parameters)
        if reserved := sorted(generation.gen_args.keys() & {"model", "messages", "stream", "n"}):
            raise InputError(
                f"gen_args cannot set {' or '.join(reserved)} in a request. Take that out of `-p gen_args`."
            )
        self.endpoint = Endpoint.of(parameters.model, parameters.base_url)
        if not parameters.dry_run:
            self.endpoint.check_key()
        self.timeout, self.retries, self.generation = parameters.timeout, parameters.retries, generation
        self.concurrency = parameters.concurrency
        self.sends_video = parameters.video_input == "video" and parameters.frames != 0
        self.identity = {"base_url": self.endpoint.address} | generation.identity()
        if self.sends_video:
            self.identity["video_input"] = "video"

    def load(self) -> None:
        from analysis.models.hosted.chat import Chat  # This takes seconds, in which the first clips decode.

        self.chat = Chat(self.endpoint, self.timeout, self.retries, self.generation)

    def prepare(self, clip: Clip) -> None:
        """Encode the clip as it will be sent: as one MP4, or as a JPEG a frame."""
        if self.sends_video and len(clip.frames) > 1:
            _encoded[clip] = [_part("video_url", "video/mp4", as_mp4(clip))]
            return
        parts = []
        for frame in clip.frames:
            frame.save(buffer := io.BytesIO(), "JPEG", quality=90)
            parts.append(_part("image_url", "image/jpeg", buffer.getvalue()))
        _encoded[clip] = parts

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        for question in questions:
            # The clip comes first, so that its questions share a prefix for the server to cache.
            media = _encoded[question.clip] if question.clip else []
            yield self.chat.ask(question, [*media, {"type": "text", "text": question.prompt}])


def _part(kind: str, media_type: str, content: bytes) -> dict[str, Any]:
    return {"type": kind, kind: {"url": f"data:{media_type};base64,{base64.b64encode(content).decode()}"}}
