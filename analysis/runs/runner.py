"""Running a model over a benchmark: a `Plan` of what its run still lacks, then storing each reply as it comes."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from analysis.benchmarks import prompts
from analysis.benchmarks.dataset import Dataset
from analysis.core import notes, progress, public
from analysis.core.errors import InputError
from analysis.core.files import Cache
from analysis.core.records import Item, Replies, Reply, items_of, key_of
from analysis.models.backend import Backend, Stopped
from analysis.models.tally import Tally
from analysis.parameters import AskingParameters
from analysis.runs import cluster, identity, pipeline, settings, store
from analysis.runs.pipeline import VIDEO_FAULT, Asker, Job, rotated, video_bytes
from analysis.runs.store import Run
from analysis.video import locate
from analysis.video.clip import Sampling, VideoError
from analysis.video.reading import timeline_of

DEMO_FRAMES = 3  # A demo clip's start, turning point and end.

Part = tuple[str, float | None, float | None]  # A video, a start and an end.
Pending = dict[Part, list[Item]]


@dataclass(frozen=True)
class Plan:
    """Making one writes nothing to the run, and loads no model."""

    run: Run
    asker: Asker
    data: Dataset
    parameters: AskingParameters
    videos: pd.DataFrame | None  # None runs without video.
    cache: Cache

    @classmethod
    def make(cls, data: Dataset, backend: Backend, parameters: AskingParameters, cache: Cache) -> "Plan":
        """The plan for asking `backend` about `data`'s items."""
        benchmark = data.benchmark
        sampling = _sampling(data, parameters) if backend.needs_video else None
        templates = prompts.templates(benchmark, parameters.prompt, with_video=sampling is not None)
        max_tokens = {task: parameters.max_tokens or tokens for task, tokens in benchmark.max_tokens.items()}
        asker = Asker(backend, benchmark.for_workers(), sampling, templates, max_tokens, parameters.max_tokens is None)
        asker = replace(asker, frame_order=parameters.frame_order, seed=parameters.seed)
        evidence = identity.evidence_of(asker, cache)
        run = identity.find_run(data, asker, parameters, evidence)
        videos = data.videos(search=True) if sampling else None
        if videos is not None and not store.exists(run.folder):
            _check_some(videos, data)
        return cls(run, asker, data, parameters, videos, cache)

    def held(self) -> tuple[Replies, set[tuple[str, int]]]:
        """The run's stored replies that still hold, and the keys of those whose clip has other bytes now."""
        replies = self.run.replies()
        outdated = self._outdated(replies)
        return {key: reply for key, reply in replies.items() if key not in outdated}, outdated

    def _outdated(self, replies: Replies) -> set[tuple[str, int]]:
        if self.videos is None:
            return set()
        paths = self.videos["path"].dropna().to_dict()
        video_of = dict(zip(self.data.items["item_id"], self.data.items["video"], strict=True))
        answered = {
            key: video_of[key[0]] for key, reply in replies.items() if "response" in reply and key[0] in video_of
        }
        outdated = {
            key for key, video in answered.items() if video in paths and self._differs(replies[key], paths[video])
        }
        changed = sorted({answered[key] for key in outdated})
        if 2 * len(changed) > len(set(answered.values())):
            seen, root = Run.open(self.run.folder).video_root, self.data.video_root
            # Another folder of other videos, such as a blurred copy, is an experiment of its own.
            if seen and root and seen.resolve() != root.resolve() and self.data.release is None:
                raise InputError(
                    f"{len(changed):,} videos, such as {changed[0]}, are not the files that the stored run saw in "
                    f"{seen}. Point `-p video_root` at the same videos, or type `-p tag NAME` to make a separate run."
                )
        if changed:
            progress.say(f"Clips that have changed, and are asked about again: {len(changed):,}, such as {changed[0]}.")
        return outdated

    def _differs(self, reply: Reply, path: Path) -> bool:
        if "video_sha256" in reply:
            return bool(reply["video_sha256"] != self._checksum(path))
        return reply.get("video_bytes") != video_bytes(path)

    def _checksum(self, path: Path) -> str | None:
        with suppress(OSError, VideoError):  # Decoding names the cause.
            return locate.checksum(path, self.cache)
        return None

    def pending(self, replies: Replies) -> Pending:
        """The questions that `replies` does not answer."""
        pending: Pending = {}
        for item in items_of(self.data.items):
            if self.parameters.rotate:
                turns = [rotated(item, rotation) for rotation in range(len(item["labels"]))]
            else:
                turns = [item, *(item | Item(repeat=repeat) for repeat in range(1, self.parameters.repeats))]
            for shown in turns:
                if not self._stands(replies.get(key_of(shown), {}), shown):
                    clip = (item.get("video") or item["item_id"], item.get("start"), item.get("end"))
                    pending.setdefault(clip, []).append(shown)
        return pending

    def _stands(self, reply: Reply, item: Item) -> bool:
        if "response" not in reply:
            return False
        # A reply that was cut off and records no limit was never given more room.
        may_grow = self.asker.may_raise_limit and reply.get("cut_off") and "limit" not in reply
        return not may_grow or self.asker.has_answered(item, reply["response"])

    def jobs(self, pending: Pending) -> Iterator[Job]:
        """A job for each clip. Drawing one downloads its clip, if the Hub has it and this machine does not."""
        # What has failed before comes last, as the tally of failures needs.
        failures = Counter(key_of(reply) for reply in self.run.history() if "error" in reply)
        rounds: dict[int, Pending] = {}
        for part, items in pending.items():
            for item in items:
                rounds.setdefault(failures[key_of(item)], {}).setdefault(part, []).append(item)
        for count in sorted(rounds):
            for video, parts in by_video(rounds[count]).items():
                job = self._job(video, parts[0])
                timeline = timeline_of(job.path) if job.path and len(parts) > 1 else None
                yield from (replace(job, items=items, timeline=timeline) for items in parts)

    def _job(self, video: str, items: list[Item]) -> Job:
        videos, release = self.videos, self.data.release
        if videos is None:
            return Job(items)
        if video not in videos.index:
            return Job(items, fault="the question names no video")
        path: Path | None = videos.at[video, "path"] or (release.fetch(video) if release else None)
        is_other = videos.at[video, "state"] == "wrong checksum"
        if path is None:
            return Job(items, fault=f"{video} is missing")
        if is_other and not (self.parameters.allow_mismatch or items[0].get("cut_by_user")):
            return Job(items, fault=f"{video} has the wrong SHA-256, and was not shown (see `-p allow_mismatch`)")
        warning = "the file's SHA-256 is not the release's" if is_other else ""
        return Job(items, path.absolute(), warning=warning, checksum=self._checksum(path))


def by_video(pending: Pending) -> dict[str, list[list[Item]]]:
    """For each video, the questions on each of its parts."""
    parts: dict[str, list[list[Item]]] = {}
    for (video, _, _), items in pending.items():
        parts.setdefault(video, []).append(items)
    return parts


def _sampling(data: Dataset, parameters: AskingParameters) -> Sampling | None:
    frames, fps = parameters.frames, parameters.fps
    if frames is None and fps is None:
        frames, fps = (DEMO_FRAMES, None) if data.synthetic else (data.benchmark.frames, data.benchmark.fps)
    return None if frames == 0 else Sampling(frames, fps, parameters.frame_size, parameters.decoder)


def _check_some(videos: pd.DataFrame, data: Dataset) -> None:
    if videos.empty:
        raise InputError(f"{data.title} names no videos. Add a column `video`, or type `-p frames 0` to ask without.")
    absent = int(videos["path"].isna().sum())
    if data.release or not absent:
        return
    if absent == len(videos):
        raise InputError(
            f"None of the {absent} videos is under {data.video_root} (looked for {videos.index[0]}, for one). Type "
            "`-p video_root FOLDER`, or `-p frames 0` to run without video."
        )
    progress.say(f"{absent} of {len(videos)} videos are not under {data.video_root}. Their questions will be errors.")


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
