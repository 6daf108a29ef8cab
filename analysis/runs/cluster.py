"""Working through jobs on a Dask cluster.

Only this process writes to the store. Dask gives a lost worker's clip to another, so nothing is lost with it.
"""

import threading
import uuid
from collections.abc import Iterable
from dataclasses import replace

from analysis.errors import InputError, require
from analysis.models.backend import Backend
from analysis.runs.asking import Asker, Job
from analysis.runs.pipeline import Sink
from analysis.runs.store import Reply

_loaded: dict[str, Backend] = {}  # On a worker: the one model that it holds, by run.
_busy = threading.Lock()


def _answer(asker: Asker, run: str, job: Job) -> list[Reply]:
    if job.path and not job.path.exists():
        raise InputError(f"A worker cannot see {job.path}. Put the videos where every worker has them at that path.")
    ready = asker.prepare(job)  # Outside the lock: a worker's other threads decode while one asks.
    with _busy:
        if run not in _loaded:
            _loaded.clear()
            asker.backend.load()
            _loaded[run] = asker.backend
        loaded = replace(asker, backend=_loaded[run])
        if loaded.backend.concurrency == 1:
            return list(loaded.ask(ready))
    return list(loaded.ask(ready))


def run(asker: Asker, jobs: Iterable[Job], sink: Sink, address: str, run_key: str) -> None:
    require("cluster", "-p scheduler", "distributed")
    from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Check -p scheduler, as in tcp://HOST:8786."
        ) from None
    with client:
        waiting, futures = iter(jobs), as_completed(loop=client.loop)
        flying: dict[object, Job] = {}

        def top_up() -> None:
            # A few clips a thread: enough to keep all busy, as workers come and go.
            room = 2 * max(sum(client.nthreads().values()), 1)
            while len(flying) < room and (job := next(waiting, None)):
                future = client.submit(_answer, asker, run_key, job, key=f"clip-{uuid.uuid4().hex}")
                flying[future] = job
                futures.add(future)

        top_up()
        for future in futures:
            job = flying.pop(future)
            try:
                replies = future.result()
            except KilledWorker:
                replies = job.failed("every worker that tried this clip died")
            for reply in replies:
                sink(reply)
            top_up()
