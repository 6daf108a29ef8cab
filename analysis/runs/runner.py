"""Running a model over a benchmark: asking what its run still lacks, and storing each reply as it comes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime

from analysis.benchmarks.dataset import Dataset
from analysis.core import notes, progress, public
from analysis.core.errors import InputError
from analysis.core.files import Cache
from analysis.core.records import Replies, Reply, key_of
from analysis.models.backend import Backend, Stopped
from analysis.models.tally import Tally
from analysis.parameters import AskingParameters
from analysis.runs import cluster, identity, pipeline, settings, store
from analysis.runs.asking import VIDEO_FAULT, Job
from analysis.runs.plan import Plan
from analysis.runs.store import Run


def run_model(data: Dataset, backend: Backend, parameters: AskingParameters, may_skip: bool = False) -> Run:
    """The stored run for these settings, with a reply to each of `data`'s items.

    With `may_skip` the user leaves failed requests out of the scores, and so they are no reason for an error.
    """
    if parameters.scheduler and parameters.gpus > 1:
        raise InputError("gpus starts workers on this machine, and scheduler has its own. Leave out one of the two.")
    with closing(Cache(parameters.store)) as cache:
        plan = Plan.make(data, backend, parameters, cache)
        with store.locked(plan.run.folder):
            _complete(plan, may_skip)
    if backend.needs_video:
        for sentence in notes.lines(settings.surprises(plan.run)):
            progress.say(sentence)
    return plan.run


def _complete(plan: Plan, may_skip: bool) -> None:
    run = plan.run
    replies, outdated = plan.held()
    pending = plan.pending(replies)
    if store.exists(run.folder):
        run.about["asked"] = Run.open(run.folder).asked  # Another process may have added to it while we waited.
    if store.exists(run.folder) or any("response" in reply for reply in replies.values()):
        run.save(plan.data.items)
    total, count = sum(map(len, plan.pending({}).values())), sum(map(len, pending.values()))
    progress.say(_reused(run, total - count, count))
    if not pending:
        return
    with run.appending() as append, progress.bar(count, run.model.rpartition("/")[2][:40], "question") as bar:
        for item_id, turn in sorted(outdated):  # So that they do not count, even if this run is interrupted.
            key: Reply = {"rotation": turn or None} if plan.parameters.rotate else {"repeat": turn or None}
            append(key | {"item_id": item_id, "error": f"{VIDEO_FAULT}the clip has changed"})
        untried = sum(key_of(item) not in replies for items in pending.values() for item in items)
        receiver = _Receiver(plan, replies, append, bar.update, Tally(run.model, total, count, untried))
        with closing(plan.asker.backend), suppress(Stopped):
            _dispatch(plan, plan.jobs(pending), receiver.receive)
    receiver.tally.check(may_skip, f", and `-p model {run.name}` counts them as wrong")
    if unasked := receiver.unasked:
        if not receiver.replies:
            raise InputError(f"{run.model} gave no reply ({unasked[0]}). Fix that, and run the same command again.")
        progress.say(f"{len(unasked):,} of {total:,} questions could not be asked ({unasked[0]}).")


def _reused(run: Run, reused: int, pending: int) -> str:
    when = f", from {' to '.join(dict.fromkeys(run.asked))}" if reused and run.asked else ""
    replies = "1 stored reply" if reused == 1 else f"{reused:,} stored replies"
    return f"{run.model}: reusing {replies}{when}; {pending:,} to ask."


def _dispatch(plan: Plan, jobs: Iterator[Job], sink: pipeline.Sink) -> None:
    parameters = plan.parameters
    if parameters.scheduler:
        cluster.run(plan.asker, jobs, sink, parameters.scheduler, parameters.timeout)
    elif parameters.gpus > 1 and plan.asker.backend.runs_here:
        with cluster.one_worker_a_gpu(parameters.gpus) as address:
            cluster.run(plan.asker, jobs, sink, address, parameters.timeout)
    else:
        pipeline.run(plan.asker, jobs, sink)


class _Receiver:
    """Takes replies from any thread, stores them, and stops a run that has gone wrong."""

    def __init__(
        self, plan: Plan, held: Replies, append: Callable[[Reply], None], tick: Callable[[], object], tally: Tally
    ) -> None:
        self.plan, self.run, self.append, self.tick, self.tally = plan, plan.run, append, tick, tally
        answered = [reply for reply in held.values() if "response" in reply]
        self.replies, self.has_saved = len(answered), False
        self.answered_by = next(
            (public.name(reply["answered_by"]) for reply in answered if "answered_by" in reply), None
        )
        self.unasked: list[str] = []  # Why no request could be made, as for a missing clip. Trying again is no cure.
        self.warnings: set[str] = set()
        self.lock = threading.Lock()

    def receive(self, reply: Reply) -> None:
        with self.lock:
            if not (error := reply.get("error")):
                self._check_same_model(reply.get("answered_by"))
                self.replies += 1
                if not self.has_saved:  # Only now is this a run: a wrong key or a model that does not load leaves none.
                    self._save()
            self.append(reply)
            self.tick()
            if (warning := reply.get("warning")) and warning not in self.warnings:
                self.warnings.add(warning)
                progress.say(f"Note on {reply['item_id']}, and perhaps on later items: {warning}.")
            if error and (error.startswith(VIDEO_FAULT) or not self.plan.asker.backend.needs_video):
                self.unasked.append(error)
                self.tally.leave_out()
            else:
                self.tally.add(error)

    def _save(self) -> None:
        now = f"{datetime.now(UTC):{store.MOMENT}}"
        self.run.about["asked"] = [(self.run.about.get("asked") or [now])[0], now]
        written = self.plan.asker.backend.written_files(self.plan.cache)
        self.run.about["evidence"] |= dict.fromkeys(written, identity.WRITTEN)
        self.run.save(self.plan.data.items)
        self.has_saved = True

    def _check_same_model(self, name: str | None) -> None:
        self.answered_by = self.answered_by or name
        if name and name != self.answered_by:
            raise InputError(
                f"The server now answers with {name}, and this run's replies are from {self.answered_by}. A run holds "
                "one model: name an exact version in `-p model`, or type `-p tag NAME` to start a separate run. The "
                f"replies so far open with `-p model {self.run.name}`."
            )
