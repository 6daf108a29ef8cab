"""Working through jobs on this machine: decoding runs ahead of the model, and nothing piles up."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from threading import Event
from typing import Any

from analysis.core import chores
from analysis.core.records import Reply
from analysis.core.threads import cores, quick_turns
from analysis.runs.asking import Asker, Job, Ready

Sink = Callable[[Reply], None]
Prepared = Future[list[Ready] | None]  # A clip's questions, or None after the last clip.


def run(asker: Asker, jobs: Iterable[Job], sink: Sink) -> None:
    """Ask every job's questions, and give each reply to `sink`."""
    backend = asker.backend
    # A local model needs the cores itself. A server leaves them free, and decoding is then what holds a run up.
    decoders = cores(backend.concurrency)
    if asker.sampling and decoders > 1:  # Clips side by side waste less than threads within a clip.
        asker = replace(asker, sampling=replace(asker.sampling, threads=1))
    is_asking_a_server = Event()
    with quick_turns(), _decoding(asker, iter(jobs), decoders, is_asking_a_server) as start_next:
        # Started first, so that they decode while the model and the libraries load.
        ahead = deque(start_next() for _ in range(2 * backend.concurrency - 1 + backend.batch_size))
        backend.load()
        if backend.concurrency > 1:
            is_asking_a_server.set()
            _concurrently(asker, ahead, start_next, sink)
            return
        batch: list[Ready] = []
        while (clip := ahead.popleft().result()) is not None:
            ahead.append(start_next())
            batch += clip
            if len(batch) >= backend.batch_size:
                _ask(asker, batch, sink)
                batch = []
        _ask(asker, batch, sink)


def _ask(asker: Asker, batch: list[Ready], sink: Sink) -> None:
    for reply in asker.ask(batch):
        sink(reply)


@contextmanager
def _decoding(
    asker: Asker, jobs: Iterator[Job], threads: int, is_asking_a_server: Event
) -> Iterator[Callable[[], Prepared]]:
    """A function that starts on the next job. Drawing a job may download its clip, so that is in the background too."""
    drawing, decoding = ThreadPoolExecutor(1), ThreadPoolExecutor(threads)

    def prepare(drawn: Future[Job | None]) -> list[Ready] | None:
        if job := drawn.result():
            return asker.prepare(job)
        chores.do(chores.once_a_core_is_free)
        if is_asking_a_server.is_set():  # Not sooner: imports in two threads at once may see half a library.
            chores.do(chores.while_waiting)
        return None

    def start_next() -> Prepared:
        return decoding.submit(prepare, drawing.submit(lambda: next(jobs, None)))

    try:
        yield start_next
    finally:
        drawing.shutdown(cancel_futures=True)
        decoding.shutdown(cancel_futures=True)


def _concurrently(asker: Asker, ahead: deque[Prepared], start_next: Callable[[], Prepared], sink: Sink) -> None:
    """Keep a server busy. A clip's other questions wait for its first, so that they find it in the server's cache.

    Each thread stores its own reply. So when the run stops, those in flight are still kept: they are paid for.
    """
    limit = asker.backend.concurrency
    flying: dict[Future[None], list[Ready]] = {}  # A request, and the questions that wait for it.
    free: deque[Ready] = deque()
    with ThreadPoolExecutor(limit) as pool:
        while ahead or free or flying:
            while len(flying) < limit and (free or (ahead and ahead[0].done())):
                # A new clip goes first while few questions are free, so that none is left to hold up the end.
                if len(free) >= limit or not (ahead and ahead[0].done()):
                    flying[pool.submit(_ask, asker, [free.popleft()], sink)] = []
                elif (clip := ahead.popleft().result()) is None:
                    ahead.clear()
                elif asker.sampling:
                    ahead.append(start_next())
                    flying[pool.submit(_ask, asker, clip[:1], sink)] = clip[1:]
                else:
                    ahead.append(start_next())
                    free += clip
            awaited: list[Future[Any]] = list(flying)
            if ahead and len(flying) < limit:
                awaited.append(ahead[0])
            for request in flying.keys() & wait(awaited, return_when=FIRST_COMPLETED).done:
                request.result()
                free += flying.pop(request)
