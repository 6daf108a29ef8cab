"""What the runner asks of a model."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from PIL import Image

from analysis.core.errors import InputError
from analysis.core.files import Cache
from analysis.core.records import Item
from analysis.parameters import ModelParameters
from analysis.video.clip import Clip


class Stopped(Exception):
    """The back end was closed before it had answered. Nothing is stored for that question."""


@runtime_checkable
class Model(Protocol):
    """Your own model. Give each checkpoint its own `name`: stored replies are reused under it."""

    name: str

    def generate(self, frames: Sequence[Image.Image], prompt: str) -> str:
        """The reply to `prompt`, about these frames. There are none in a run without video."""
        ...


@dataclass(frozen=True)
class Question:
    """One prompt, with its clip."""

    item: Item  # As shown: with its options rotated, if they are.
    prompt: str
    clip: Clip | None
    max_tokens: int
    # Whether a cut-off text has answered. Without it the limit is the user's own, and is never raised.
    has_answered: Callable[[str], bool] | None = None
    raised_to: int = 0
    shares_clip: bool = False  # Whether other questions are asked about the same clip.
    guess: Callable[[str, random.Random], str] | None = None  # What the baseline of that name replies.

    @property
    def limit(self) -> int:
        """The most tokens that the reply may have on this try."""
        return max(self.max_tokens, self.raised_to)


@dataclass(frozen=True)
class Answer:
    """A reply, or an `error`. The fields are stored under these names, and `text` as `response`."""

    text: str | None = None
    error: str | None = None
    cut_off: bool | None = None
    probabilities: dict[str, float] | None = None  # Over the labels, where the reply gives its label.
    usage: dict[str, int] | None = None  # Tokens of all tries. `output` includes `reasoning`.
    made_with: str | None = None  # What was chosen at run time: the device, the provider, or a dropped temperature.
    reasoning: str | None = None  # Where a server gives it apart from the text.
    in_reasoning: bool | None = None  # The text was cut off inside reasoning, which the prompt may have opened.
    limit: int | None = None  # The token limit that cut the reply off.
    answered_by: str | None = None  # The model that the server says answered.
    warning: str | None = None


class Backend(ABC):
    """Cheap to make and to pickle; `load` does the heavy part, on the machine that will answer."""

    identity: dict[str, Any]  # What, beside the model's name, decides its replies. It goes into the run's name.
    # A back end that passes one of these on to its model takes it out of here, and puts its value into `identity`.
    refuses: tuple[str, ...] = ("temperature", "system", "reasoning", "gen_args", "model_args")
    can_judge = True  # Whether it may be a judge or a reader, which is asked with no clip.
    needs_video = True
    runs_here = False  # Whether the model takes this machine's GPU or cores.
    has_token_limit = False
    concurrency = 1  # Above 1, `ask` is called from that many threads with one question each.
    batch_size = 1  # How many questions `ask` would like at once.

    def __init__(self, parameters: ModelParameters, role: str = "model") -> None:
        """`role` is model, judge, reader or tagger: the parameter that named it."""
        if given := parameters.changed(*self.refuses):
            raise InputError(f"{' and '.join(given)} cannot reach {parameters.model}. Leave out `-p {given[0]}`.")
        self.parameters, self.role, self.identity = parameters, role, {}
        self.name = parameters.model.partition(":")[2]  # Without the prefix.

    def evidence(self, cache: Cache) -> dict[str, str]:
        """Finer facts than `identity`. A stored run that recorded another value for one of them is not this model's."""
        return {}

    def written_files(self, cache: Cache) -> list[str]:
        """After the first reply: the names in `evidence` of the files that the model itself writes, such as a log."""
        return []

    def recognises(self, setting: str, value: Any, agreed: Mapping[str, str]) -> bool:
        """Whether a stored run's other `value` for a setting still means this model, given the evidence that agrees."""
        return False

    def load(self) -> None:
        """Get ready to answer."""
        return

    def prepare(self, clip: Clip) -> Clip:
        """The clip as `ask` wants it. This is done ahead, in the thread that decoded it."""
        return clip

    def bytes_of(self, clip: Clip) -> int:
        """The memory that a prepared clip takes."""
        return decoded_bytes(clip)

    def close(self) -> None:
        """Called when a run has asked all that it will, also after a fault. Other threads may still be in `ask`."""
        return

    @abstractmethod
    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        """An answer for each question, in order. The questions of a clip are adjacent."""


def decoded_bytes(clip: Clip) -> int:
    """The memory that a clip's frames take. Pillow keeps four bytes a pixel."""
    return sum(4 * frame.width * frame.height for frame in clip.frames)
