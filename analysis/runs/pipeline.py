"""From a clip's items to their replies: decode once, write the prompts, ask.

An `Asker` does that for one clip, here or on a cluster's worker. `run` works through jobs on this machine, where
decoding runs ahead of the model and nothing piles up.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.prompts import render
from analysis.core.frontend import as_typed
from analysis.core.records import Item, Reply
from analysis.models.backend import Backend, Question, decoded_bytes
from analysis.video.clip import Clip, Sampling, VideoError, cores, frame_places, reordered
from analysis.video.reading import read_clip
from analysis.video.timeline import Timeline

Sink = Callable[[Reply], None]

_BYTES = 300 * 2**20  # No clip is added to those that are decoded ahead, or to those being asked about, beyond this.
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


def run(asker: Asker, jobs: Iterable[Job], sink: Sink) -> None:
    """Ask every job's questions, and give each reply to `sink`."""
    backend = asker.backend
    # A local model needs the cores itself. A server leaves them free, and decoding is then what holds a run up.
    decoders = cores(backend.concurrency)
    if asker.sampling and decoders > 1:  # Clips side by side waste less than threads within a clip.
        asker = replace(asker, sampling=replace(asker.sampling, threads=1))
    # Started first, so that they decode while the model loads.
    with closing(_Ahead(asker, iter(jobs), decoders, backend.concurrency - 1 + backend.batch_size)) as clips:
        backend.load()
        (_concurrently if backend.concurrency > 1 else _in_batches)(asker, clips, sink)


class _Ahead:
    """Clips that threads prepare in the background: at most `most` of them, and about `_BYTES`."""

    def __init__(self, asker: Asker, jobs: Iterator[Job], threads: int, most: int) -> None:
        self._asker, self._jobs, self._most = asker, jobs, most
        self._ready: deque[Prepared] = deque()
        self._decoding, self._working = 0, threads
        self._largest = 0  # Bytes of decoded frames. A clip that is being decoded is taken to be as large.
        self._fault: BaseException | None = None
        self._is_closed = False
        self._changed, self._drawing = threading.Condition(), threading.Lock()
        for _ in range(threads):
            threading.Thread(target=self._work, daemon=True).start()

    def _has_room(self) -> bool:
        held = sum(clip.bytes for clip in self._ready) + self._decoding * (self._largest or _BYTES // 2)
        return len(self._ready) + self._decoding < self._most and held < _BYTES

    def _work(self) -> None:
        try:
            while self._prepare_one():
                pass
        except BaseException as error:  # It is raised in the thread that takes the clips.
            self._fault = error
        with self._changed:
            self._working -= 1
            self._changed.notify_all()

    def _prepare_one(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or self._has_room())
            self._decoding += 1
        with self._drawing:  # Drawing a job may download its clip.
            job = None if self._is_closed else next(self._jobs, None)
        clip = self._asker.prepare(job) if job else None
        with self._changed:
            self._decoding -= 1
            if clip:
                self._ready.append(clip)
                self._largest = max(self._largest, clip.decoded_bytes)
            self._changed.notify_all()
        return clip is not None

    def take(self) -> Prepared | None:
        """The next clip, or None after the last."""
        with self._changed:
            self._changed.wait_for(lambda: self._ready or self._fault or not self._working)
            self._changed.notify_all()
            if self._fault and not self._ready:
                raise self._fault
            return self._ready.popleft() if self._ready else None

    def close(self) -> None:
        """Start no further clip. One that is being decoded is not waited for, since that may take minutes."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()


def _ask(asker: Asker, batch: list[Ready], sink: Sink) -> None:
    for reply in asker.ask(batch):
        sink(reply)


def _in_batches(asker: Asker, clips: _Ahead, sink: Sink) -> None:
    batch, size = list[Ready](), 0
    while clip := clips.take():
        batch, size = batch + clip.questions, size + clip.bytes
        if len(batch) >= asker.backend.batch_size or size >= _BYTES:
            _ask(asker, batch, sink)
            batch, size = [], 0
    _ask(asker, batch, sink)


def _concurrently(asker: Asker, clips: _Ahead, sink: Sink) -> None:
    """Keep a server busy. A clip's other questions wait for its first, so that they find it in the server's cache."""
    limit = asker.backend.concurrency
    faults: list[BaseException] = []

    def ask(question: Ready) -> None:
        try:
            if not faults:
                _ask(asker, [question], sink)
        except BaseException as error:
            faults.append(error)
            asker.backend.close()

    def ask_about(clip: Prepared) -> None:
        requests.submit(ask, clip.questions[0]).result()
        list(requests.map(ask, clip.questions[1:]))

    flying: dict[Future[None], int] = {}  # The clips that are being asked about, and their bytes.
    # The back end is closed first, which ends the requests that the pools would wait for.
    with ThreadPoolExecutor(limit) as requests, ThreadPoolExecutor(limit) as askers, closing(asker.backend):
        while not faults and (clip := clips.take()):
            flying[askers.submit(ask_about, clip)] = clip.bytes
            while len(flying) >= limit or sum(flying.values()) >= _BYTES:
                for done in wait(flying, return_when=FIRST_COMPLETED).done:
                    del flying[done]
        wait(flying)
    if faults:
        raise faults[0]
