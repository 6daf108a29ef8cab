"""From a clip's items to their replies: decode once, write the prompts, ask. This part also runs on cluster workers."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.prompts import render
from analysis.core.frontend import as_typed
from analysis.core.records import Item, Reply
from analysis.models.backend import Backend, Question, decoded_bytes
from analysis.video.clip import Clip, Sampling, VideoError
from analysis.video.ordering import frame_places, reordered
from analysis.video.reading import read_clip
from analysis.video.timeline import Timeline

VIDEO_FAULT = "video: "  # How an error begins that is the clip's fault, and not the model's.


@dataclass(frozen=True)
class Job:
    """One clip and what is still to be asked about it. With a `fault`, the clip cannot be shown."""

    items: list[Item]
    path: Path | None = None
    fault: str = ""
    warning: str = ""
    checksum: str | None = None
    timeline: Timeline | None = None  # Of a video that has other parts too.

    def failed(self, why: str) -> list[Reply]:
        """An error for each of its questions."""
        return [reply_key(item) | {"error": as_typed(why)} for item in self.items]


@dataclass(frozen=True)
class Ready:
    """A question, and the part of its reply that is known beforehand. With no question, that is the whole reply."""

    reply: Reply
    question: Question | None


@dataclass(frozen=True)
class Prepared:
    """A clip's questions, the memory that the clip takes now, and what its frames took when they were decoded."""

    questions: list[Ready]
    bytes: int = 0
    decoded_bytes: int = 0


@dataclass(frozen=True)
class Asker:
    """A model, and how it is asked. `max_tokens` is by task; with `may_raise_limit` it is only where a reply starts."""

    backend: Backend
    benchmark: Benchmark
    sampling: Sampling | None  # None runs without video.
    templates: dict[str, str]
    max_tokens: dict[str, int]
    may_raise_limit: bool
    frame_order: str = "forward"
    seed: int = 0

    def question(self, item: Item, clip: Clip | None, shares_clip: bool = False) -> Question:
        """What the model is asked for an item."""
        prompt = render(self.templates[item["task"]], self.benchmark.option_line, item, clip)
        has_answered = partial(self.has_answered, item) if self.may_raise_limit else None
        guess = partial(self.benchmark.kind_of(item["task"]).guess, item)
        return Question(item, prompt, clip, self.max_tokens[item["task"]], has_answered, 0, shares_clip, guess)

    def has_answered(self, item: Item, text: str) -> bool:
        """Whether a cut-off reply needs no more room. A lone "A" may be the start of "A person"."""
        return not text.strip().isalnum() and self.benchmark.has_answered(item, text)

    def prepare(self, job: Job) -> Prepared:
        """Decode a job's clip, and write its questions."""
        clip, facts, decoded = None, Reply(), 0
        try:
            if job.fault:
                raise VideoError(job.fault)
            if self.sampling and job.path:
                clip = read_clip(job.path, self.sampling.of(job.items[0]), job.timeline)
                first = job.items[0]
                key = [self.seed, first["video"], first.get("start"), first.get("end")]
                places = frame_places(len(clip.frames), self.frame_order, key)
                decoded = decoded_bytes(clip)
                clip = self.backend.prepare(reordered(clip, places))
                facts = {
                    "times": [round(time, 4) for time in clip.times],
                    "frame_places": None if self.frame_order == "forward" else places,
                    "duration": round(clip.duration, 4),
                    "video_bytes": video_bytes(job.path),
                    "video_sha256": job.checksum,
                    "warning": "; ".join(filter(None, (job.warning, clip.warning))) or None,
                }
        except VideoError as error:
            cause = str(error).replace(f"{job.path.parent}{os.sep}", "") if job.path else error
            return Prepared([Ready(reply, None) for reply in job.failed(f"{VIDEO_FAULT}{cause}")])
        questions = [
            Ready(reply_key(item) | facts, self.question(item, clip, len(job.items) > 1)) for item in job.items
        ]
        return Prepared(questions, self.backend.bytes_of(clip) if clip else 0, decoded)

    def ask(self, batch: Sequence[Ready]) -> Iterator[Reply]:
        """The reply to store for each of `batch`."""
        yield from (ready.reply for ready in batch if ready.question is None)
        answers = self.backend.ask([ready.question for ready in batch if ready.question])
        for ready, answer in zip([ready for ready in batch if ready.question], answers, strict=True):
            fields = dict(vars(answer))
            fields["error"] = as_typed(answer.error) if answer.error else None
            fields["warning"] = (
                "; ".join(filter(None, (ready.reply.get("warning"), as_typed(answer.warning or "")))) or None
            )
            yield ready.reply | {"response": fields.pop("text")} | fields


def reply_key(item: Item) -> Reply:
    """The fields that say which question a reply is to."""
    return {"item_id": item["item_id"], "rotation": item.get("rotation") or None, "repeat": item.get("repeat") or None}


def video_bytes(path: Path) -> int | None:
    """A video file's size. A folder of frames has none."""
    return path.stat().st_size if path.is_file() else None


def rotated(item: Item, rotation: int) -> Item:
    """The item with each option moved `rotation` places down, the last ones going round to the top."""
    if not rotation:
        return item
    labels, options = item["labels"], item["options"]
    gold = labels[(labels.index(item["gold"]) + rotation) % len(labels)]
    return item | {"options": options[-rotation:] + options[:-rotation], "gold": gold, "rotation": rotation}
