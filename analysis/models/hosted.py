"""`openai:NAME`: OpenAI, Gemini's compatible endpoint, vLLM, SGLang and the like."""

import base64
import io
import threading
from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from analysis.models.backend import Answer, Backend, Question
from analysis.models.chat import Chat
from analysis.parameters import Parameters
from analysis.video.clip import Clip

_encoded: WeakKeyDictionary[Clip, list[dict[str, Any]]] = WeakKeyDictionary()
_encoding = threading.Lock()


class Hosted(Backend):
    def __init__(self, parameters: Parameters) -> None:
        self.chat = Chat(parameters.model, parameters.base_url, parameters.timeout, parameters.retries)
        self.identity = {"base_url": self.chat.address}
        self.concurrency = parameters.concurrency
        self.may_grow = parameters.max_tokens is None  # A limit that the user set is a limit.

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        for question in questions:
            content = [*(_images(question.clip) if question.clip else ()), {"type": "text", "text": question.prompt}]
            yield self.chat.ask(content, question.max_tokens, self.may_grow, question.item["labels"])


def _images(clip: Clip) -> list[dict[str, Any]]:
    """The frames as JPEG, encoded once for all of a clip's questions and forgotten with the clip."""
    with _encoding:
        if clip not in _encoded:
            parts = []
            for frame in clip.frames:
                frame.save(buffer := io.BytesIO(), "JPEG", quality=90)
                url = "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
                parts.append({"type": "image_url", "image_url": {"url": url}})
            _encoded[clip] = parts
        return _encoded[clip]
