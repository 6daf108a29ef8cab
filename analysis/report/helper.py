"""Further processes that save figures, while a notebook goes on to its next lines."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, TYPE_CHECKING, Any, cast

from analysis.core import libraries
from analysis.core.frontend import is_live_notebook, running_shell
from analysis.core.threads import cores

if TYPE_CHECKING:  # It is started early, and imports the plotting libraries while the notebook scores.
    from analysis.report.saving import Saved

_PROCESSES = 2  # Saving a figure takes about twice as long as making it.


class Helper:
    """It uses plain subprocesses, since a kernel that has used `multiprocessing` may take seconds longer to end."""

    def __init__(self) -> None:
        self._queue = ThreadPoolExecutor(_PROCESSES)
        self._idle: SimpleQueue[Future[subprocess.Popen[bytes]]] = SimpleQueue()
        self._jobs: dict[Path, tuple[Future[Saved], Callable[[], Saved], Callable[[Saved], None]]] = {}

    @classmethod
    def if_of_use(cls) -> Helper | None:
        """A helper, if this is a notebook that nobody watches and there is a core for it."""
        shell = running_shell()
        if not shell or is_live_notebook() or cores() == 1:
            return None
        helper = cls()
        shell.events.register("post_run_cell", helper._after_a_cell)
        return helper

    def _after_a_cell(self, execution: Any) -> None:
        if not execution.success:  # The notebook ends here, and keeps its figures so far.
            self.wait()

    def start(self) -> None:
        """Start the processes one after the other, so that they leave the notebook its core. Each needs a second."""
        starter = ThreadPoolExecutor(1)
        for _ in range(_PROCESSES):
            self._idle.put(starter.submit(_started))
        starter.shutdown(wait=False)

    def take(self, png: Path, job: Callable[[], Saved], then: Callable[[Saved], None]) -> None:
        """Begin the `job` that writes `png`. `wait` calls `then` with its result."""
        self._jobs[png] = self._queue.submit(self._send, job), job, then

    def _send(self, job: Callable[[], Saved]) -> Saved:
        """The first failure ends a process, and so its later jobs fail too."""
        idle = self._idle.get()
        try:
            return cast("Saved", _ask(idle.result(), job))
        finally:
            self._idle.put(idle)

    def holds(self, png: Path) -> bool:
        """Whether a figure of this name is under way."""
        return png in self._jobs

    def wait(self) -> None:
        """Finish all the figures. This process takes those that the others have failed on."""
        while self._jobs:
            future, job, then = self._jobs.pop(next(iter(self._jobs)))
            then(job() if future.exception() else future.result())

    def close(self) -> None:
        """Finish all the figures, and end the processes."""
        self.wait()
        self._queue.shutdown()
        while not self._idle.empty():
            if not (idle := self._idle.get()).cancel() and not idle.exception():
                _end(idle.result())


def _started() -> subprocess.Popen[bytes]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", __name__]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
    _ask(process, _warm_up)
    return process


def _ask(process: subprocess.Popen[bytes], job: Callable[[], object]) -> Any:
    try:
        _write(job, cast(IO[bytes], process.stdin))
        return pickle.load(cast(IO[bytes], process.stdout))
    except Exception:
        _end(process)
        raise


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        process.kill()
        process.communicate()


def _warm_up() -> None:
    with libraries.for_good("analysis.report.saving"):
        from analysis.report import saving

        saving.warm_up()


def _serve() -> None:
    """Such a process itself. It ends with its input, or with a job that it cannot do."""
    results, sys.stdout = sys.stdout.buffer, sys.stderr
    libraries.collect_less_often()
    with suppress(Exception):  # The notebook does that job itself, and so meets any fault of the figure's own.
        while True:
            _write(pickle.load(sys.stdin.buffer)(), results)


def _write(value: Any, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


if __name__ == "__main__":
    _serve()
