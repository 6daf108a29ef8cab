"""Working through jobs on this machine: decoding runs ahead of the model, and nothing piles up."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from analysis.runs.asking import Asker, Job, Ready
from analysis.runs.store import Reply

Sink = Callable[[Reply], None]


def run(asker: Asker, jobs: Iterable[Job], sink: Sink) -> None:
    asker.backend.load()
    prepared = _ahead(asker, iter(jobs)) if asker.sampling else map(asker.prepare, jobs)
    if asker.backend.concurrency > 1:
        _concurrently(asker, prepared, sink)
        return
    batch: list[Ready] = []
    for clip in prepared:
        batch += clip
        if len(batch) >= asker.backend.batch_size:
            _ask(asker, batch, sink)
            batch = []
    _ask(asker, batch, sink)


def _ask(asker: Asker, batch: list[Ready], sink: Sink) -> None:
    for reply in asker.ask(batch):
        sink(reply)


def _ahead(asker: Asker, jobs: Iterator[Job]) -> Iterator[list[Ready]]:
    """Prepared jobs in order. Drawing a job may download its clip, so that happens in the background too."""
    # A local model needs the cores itself. A server leaves them free, and decoding is then what holds a run up.
    decoders = min(4, asker.backend.concurrency)
    with ThreadPoolExecutor(1) as drawing, ThreadPoolExecutor(decoders) as decoding:

        def step() -> Future[list[Ready] | None]:
            drawn = drawing.submit(lambda: next(jobs, None))
            return decoding.submit(lambda: asker.prepare(job) if (job := drawn.result()) else None)

        queue = deque(step() for _ in range(decoders + asker.backend.batch_size))
        while (ready := queue.popleft().result()) is not None:
            queue.append(step())
            yield ready


def _concurrently(asker: Asker, prepared: Iterable[list[Ready]], sink: Sink) -> None:
    """Each thread stores its own reply. So when the run stops, those in flight are still kept: they are paid for."""
    limit = asker.backend.concurrency
    flying: set[Future[None]] = set()
    with ThreadPoolExecutor(limit) as pool:
        for ready in (ready for clip in prepared for ready in clip):
            done, flying = wait(flying, None if len(flying) >= limit else 0, FIRST_COMPLETED)
            for future in done:
                future.result()
            flying.add(pool.submit(_ask, asker, [ready], sink))
        for future in flying:
            future.result()
