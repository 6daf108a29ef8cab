"""Working through jobs on this machine: decoding runs ahead of the model, and nothing piles up."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace

from analysis.core.records import Reply
from analysis.core.threads import cores
from analysis.runs.asking import Asker, Job, Prepared, Ready

Sink = Callable[[Reply], None]

_BYTES = 300 * 2**20  # No clip is added to those that are decoded ahead, or to those being asked about, beyond this.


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
