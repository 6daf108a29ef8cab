"""What the runner asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from PIL import Image

from analysis.video.clip import Clip


@runtime_checkable
class Model(Protocol):
    """Your own model. Give each checkpoint its own `name`: stored replies are reused under it."""

    name: str

    def generate(self, frames: Sequence[Image.Image], prompt: str) -> str: ...


@dataclass(frozen=True)
class Question:
    item: dict[str, Any]  # As shown: with its options rotated, if they are.
    prompt: str
    clip: Clip | None
    max_tokens: int


@dataclass(frozen=True)
class Answer:
    text: str | None = None
    error: str | None = None
    cut_off: bool | None = None
    probabilities: dict[str, float] | None = None  # Over the labels, where the reply gives its label.
    usage: dict[str, int] | None = None
    made_with: str | None = None  # What was chosen at run time: the device, or a request's dropped parameters.


class Backend(ABC):
    """Cheap to make and to pickle; `load` does the heavy part, on the machine that will answer."""

    identity: dict[str, Any]  # What, beside the model's name, decides its replies.
    needs_video = True
    concurrency = 1  # Above 1, `ask` is called from that many threads with one question each.
    batch_size = 1  # How many questions `ask` would like at once.

    def load(self) -> None:
        return None

    @abstractmethod
    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        """An answer for each question, in order. The questions of a clip are adjacent."""


def normalised(probabilities: dict[str, float]) -> dict[str, float] | None:
    total = sum(probabilities.values())
    return {label: round(p / total, 6) for label, p in probabilities.items()} if total > 0 else None
