"""The back end for OpenAI, Azure, Gemini's compatible endpoint, vLLM, SGLang, OpenRouter and the like."""

import base64
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from analysis.core.errors import InputError
from analysis.core.files import Cache
from analysis.models.backend import Answer, Backend, Question
from analysis.models.fingerprint import checksum_on_disk
from analysis.models.generation import Generation
from analysis.models.hosted.chat import Chat
from analysis.models.hosted.endpoint import Endpoint
from analysis.parameters import ModelParameters
from analysis.video.clip import Clip
from analysis.video.encode import as_mp4


@dataclass(eq=False)
class _Encoded(Clip):
    """A clip as it is sent, which takes a tenth of the memory of its frames. It keeps only the first of those."""

    parts: list[dict[str, Any]] = field(default_factory=list)


class Hosted(Backend):
    """A model behind a server. It holds no connection until `load`."""

    has_token_limit = True
    refuses = ("model_args",)  # A server loads its own model.
    chat: Chat | None = None

    def __init__(self, parameters: ModelParameters, role: str = "model") -> None:
        super().__init__(parameters, role)
        self.generation = Generation.of(parameters)
        if reserved := sorted(self.generation.gen_args.keys() & {"model", "messages", "stream", "n"}):
            raise InputError(
                f"gen_args cannot set {' or '.join(reserved)} in a request. Take that out of `-p gen_args`."
            )
        self.endpoint = Endpoint.of(parameters.model, parameters.base_url, role, parameters.api_key_env)
        if self.endpoint.provider == "api.anthropic.com" and parameters.reasoning not in (None, "off"):
            raise InputError(
                "Anthropic's server ignores the reasoning effort. Leave out `-p reasoning`, and give its own "
                "`thinking` in `-p gen_args`."
            )
        if not parameters.dry_run:
            self.endpoint.check_key()
        self.concurrency = parameters.concurrency
        self.sends_video = parameters.video_input == "video" and parameters.frames != 0
        self.identity = {"base_url": self.endpoint.address} | self.generation.identity()
        if not parameters.check_tokens:  # Such replies may have been given without the clip.
            self.identity |= {"check_tokens": False}
        if self.sends_video:
            self.identity |= {"video_input": "video", "server_sampling": "off"}

    def evidence(self, cache: Cache) -> dict[str, str]:
        """A server that was started on a folder of this disk has other weights once that folder has."""
        checksum = checksum_on_disk(self.endpoint.name, cache)
        return {"served_sha256": checksum} if checksum else {}

    def load(self) -> None:
        self.chat = Chat(self.endpoint, self.parameters, self.generation, self.parameters.check_tokens)

    def close(self) -> None:
        if self.chat:
            self.chat.close()

    def prepare(self, clip: Clip) -> Clip:
        """The clip as one MP4, or as a JPEG a frame."""
        if self.sends_video and len(clip.frames) > 1:
            parts = [_part("video_url", "video/mp4", as_mp4(clip))]
        else:
            parts = []
            for frame in clip.frames:
                frame.save(buffer := io.BytesIO(), "JPEG", quality=90)
                parts.append(_part("image_url", "image/jpeg", buffer.getvalue()))
        return _Encoded(clip.frames[:1], clip.times, clip.duration, clip.warning, parts)

    def bytes_of(self, clip: Clip) -> int:
        """With the copies that sending it makes."""
        return 3 * sum(len(part[part["type"]]["url"]) for part in _parts(clip))

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        assert self.chat
        for question in questions:
            yield self.chat.ask(question, _parts(question.clip) if self.role == "model" or question.clip else None)


def _parts(clip: Clip | None) -> list[dict[str, Any]]:
    return clip.parts if isinstance(clip, _Encoded) else []


def _part(kind: str, media_type: str, content: bytes) -> dict[str, Any]:
    return {"type": kind, kind: {"url": f"data:{media_type};base64,{base64.b64encode(content).decode()}"}}
