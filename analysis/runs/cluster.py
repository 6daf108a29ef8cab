"""Working through jobs on a Dask cluster.

Only this process writes to the store. Dask gives a lost worker's clip to another, so nothing is lost with it.
"""

import copy
import os
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from analysis.core import progress
from analysis.core.errors import InputError, require
from analysis.core.records import Reply
from analysis.models.backend import Backend, Stopped
from analysis.runs.pipeline import Asker, Job, Sink

_loaded: dict[str, Backend] = {}  # On a worker: the one model that it holds.
_loading, _asking = threading.Lock(), threading.Lock()
_START_SECONDS = 300


def _answer(asker: Asker, model_key: str, job: Job) -> tuple[list[Reply], Exception | None]:
    """On a worker: a clip's replies, and what stopped them, if anything. The replies before that are paid for."""
    if job.path and not job.path.exists():
        raise InputError(f"A worker cannot see {job.path}. Put the videos where every worker has them at that path.")
    ready = asker.prepare(job).questions  # Outside the locks: a worker's other threads decode while one asks.
    with _loading:
        if model_key not in _loaded:
            _loaded.clear()
            backend = copy.copy(asker.backend)
            backend.load()
            _loaded[model_key] = backend
        loaded = replace(asker, backend=_loaded[model_key])
    replies: list[Reply] = []
    try:
        with _asking if loaded.backend.runs_here else nullcontext():
            for reply in loaded.ask(ready):
                replies.append(reply)
    except Exception as error:
        return replies, error
    return replies, None


def run(asker: Asker, jobs: Iterable[Job], sink: Sink, address: str, timeout: float) -> None:
    """Ask every job's questions on the cluster at `address`. After a fault, the clips in flight are still stored.

    The first worker is waited for as long as it takes, as in a queue. Once the last is gone, the wait is `timeout`.
    """
    require("cluster", "`-p scheduler`", "distributed")
    from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Check `-p scheduler`, as in tcp://HOST:8786."
        ) from None
    model_key, faults = uuid.uuid4().hex, list[Exception]()
    with client:
        waiting, futures = iter(jobs), as_completed(loop=client.loop, with_results=True, raise_errors=False)
        flying: dict[object, Job] = {}
        has_worked = False

        def top_up() -> None:
            # A few clips a thread: enough to keep all busy, as workers come and go.
            room = 2 * max(sum(client.nthreads().values()), 1)
            while not faults and len(flying) < room and (job := next(waiting, None)):
                future = client.submit(_answer, asker, model_key, job, key=f"clip-{uuid.uuid4().hex}")
                flying[future] = job
                futures.add(future)

        top_up()
        while flying:
            future, result = _next_finished(futures, client, timeout, has_worked)
            job, has_worked = flying.pop(future), True
            try:
                try:
                    replies, fault = future.result() if future.status in ("error", "cancelled") else result
                except KilledWorker:
                    replies, fault = job.failed("every worker that tried this clip died"), None
                faults += [fault] if fault else []
                for reply in replies:
                    sink(reply)
                top_up()
            except (InputError, Stopped) as error:
                faults.append(error)
    if faults:
        raise faults[0]


def _next_finished(futures: Any, client: Any, timeout: float, has_worked: bool) -> Any:
    """The next clip's future and result. A cluster does not replace a worker whose job has reached its walltime."""
    alone_since = None
    while not futures.has_ready():
        if client.nthreads():
            alone_since, has_worked = None, True
        elif alone_since is None:
            alone_since = time.monotonic()
            progress.say(f"The cluster has no worker{' left' if has_worked else ' yet'}. Waiting for one.")
        elif has_worked and time.monotonic() - alone_since > timeout:
            raise InputError(
                f"The cluster has had no worker for {timeout:g} s, as when its jobs reach their walltime. The replies "
                "so far are stored: start workers and run the same command again, or raise `-p timeout`."
            )
        time.sleep(0.05)
    return next(futures)


@contextmanager
def one_worker_a_gpu(count: int) -> Iterator[str]:
    """The address of a cluster on this machine, each of whose `count` workers sees one GPU and no other."""
    require("cluster", "`-p gpus`", "distributed")
    from distributed import Client, LocalCluster

    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False}, "silence_logs": "ERROR"}
    environments = worker_environments(count)
    with LocalCluster(n_workers=0, host="127.0.0.1", **quiet) as cluster, ExitStack() as workers:
        # Commands, not Dask's own processes: those would run a user's script again from its first line.
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "2", "--memory-limit", "0", "--no-dashboard"]
        command += ["--death-timeout", "60"]
        for environment in environments:
            worker = workers.enter_context(subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL))
            workers.callback(worker.terminate)
        with Client(cluster, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=_START_SECONDS)
        yield cluster.scheduler_address


def worker_environments(count: int) -> list[dict[str, str]]:
    """The environment of each of `count` workers. On a machine with no GPU they share the CPU."""
    require("local", "`-p gpus`", "torch")
    import torch

    found = torch.cuda.device_count()
    if 0 < found < count:
        raise InputError(f"`-p gpus` asks for {count} GPUs, and this process sees {found}. Type `-p gpus {found}`.")
    if not found:
        progress.say(f"There is no CUDA GPU here, so the {count} copies of the model share the CPU.")
    # Under SLURM and the like, the GPUs that this job may use are already named.
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(found)))).split(",")
    shared = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // count)),
        "DASK_LOGGING__DISTRIBUTED": "error",
    }
    return [shared | {"CUDA_VISIBLE_DEVICES": allowed[place].strip() if found else ""} for place in range(count)]
