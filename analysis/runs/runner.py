"""Running a model over a benchmark: which run it is, what that run still lacks, and getting it."""

import errno
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from analysis import progress
from analysis.benchmarks import prompts
from analysis.benchmarks.base import Item
from analysis.dataset import Dataset
from analysis.errors import InputError
from analysis.files import digest, slug
from analysis.models.backend import Backend
from analysis.parameters import Parameters
from analysis.runs import cluster, pipeline, store
from analysis.runs.asking import VIDEO_FAULT, Asker, Job, rotated, video_bytes
from analysis.runs.store import Replies, Reply, Run
from analysis.video.clip import Sampling

DEMO_FRAMES = 3  # A demo clip's start, turning point and end.
_GIVE_UP_AFTER = 10  # Failures of the model, with no reply yet, after which it is taken not to work.


def run_model(data: Dataset, backend: Backend, parameters: Parameters) -> Run:
    """The stored run for these settings, with a reply to each of `data`'s items."""
    benchmark = data.benchmark
    sampling = _sampling(data, parameters) if backend.needs_video else None
    templates = prompts.templates(benchmark, parameters.prompt, with_video=sampling is not None)
    max_tokens = {task: parameters.max_tokens or tokens for task, tokens in benchmark.max_tokens.items()}
    asker = Asker(backend, sampling, templates, benchmark.option_line, max_tokens)
    settings = _settings(data, asker, parameters)
    name = f"{slug(parameters.model)[-60:].lstrip('._')}-{digest([parameters.model, settings])[:8]}"
    about = {"benchmark": benchmark.name, "model": parameters.model, "settings": settings, "data": data.about()}
    run = Run(parameters.store / benchmark.name / name, about)

    videos = data.videos(search=True) if sampling else None
    if videos is not None and not store.exists(run.folder):
        _check_some(videos, data)
    try:
        with store.locked(run.folder):
            replies = run.replies()
            pending = _pending(data.items, replies, parameters.rotate)
            if videos is not None:
                _check_unchanged(videos, data.items, replies)
            _ask(
                run, asker, data, _jobs(pending, videos, data, parameters), sum(map(len, pending.values())), parameters
            )
    except OSError as error:
        if not _is_disk_fault(error):
            raise
        raise InputError(
            f"Cannot write to {run.folder} ({error.strerror}). The replies so far are kept: free some space or check "
            "the permissions, and run the same command again."
        ) from None
    return run


def _is_disk_fault(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def _sampling(data: Dataset, parameters: Parameters) -> Sampling | None:
    frames, fps = parameters.frames, parameters.fps
    if frames is None and fps is None:
        frames, fps = (DEMO_FRAMES, None) if data.synthetic else (data.benchmark.frames, data.benchmark.fps)
    return None if frames == 0 else Sampling(frames, fps, parameters.frame_size, parameters.decoder)


def _settings(data: Dataset, asker: Asker, parameters: Parameters) -> dict[str, Any]:
    """All that can change a reply, and nothing else: `limit`, `n_boot` or `concurrency` make no separate run."""
    settings: dict[str, Any] = {
        "data": data.version,
        "seed": parameters.seed if data.benchmark.shuffles else None,
        "rotate": parameters.rotate or None,
        "tag": parameters.tag,
    }
    if asker.backend.needs_video:
        settings |= {"frames": 0, "prompt": asker.templates, "max_tokens": asker.max_tokens}
    else:  # A baseline looks at no frames, yet keeps what was asked for, so that it can stand in for a model.
        settings |= {"frames": parameters.frames, "fps": parameters.fps}
    if sampling := asker.sampling:
        settings |= {"frames": sampling.frames, "fps": sampling.fps, "frame_size": sampling.size}
        settings |= {"decoder": sampling.decoder, "allow_mismatch": parameters.allow_mismatch or None}
    return {name: value for name, value in (settings | asker.backend.identity).items() if value is not None}


def _pending(items: pd.DataFrame, replies: Replies, rotate: bool) -> dict[str, list[Item]]:
    """The questions with no reply or a failed one, by clip."""
    pending: dict[str, list[Item]] = {}
    for item in store.records(items):
        for rotation in range(len(item["labels"]) if rotate else 1):
            if "response" not in replies.get((item["item_id"], rotation), {}):
                pending.setdefault(item["video"], []).append(rotated(item, rotation))
    return pending


def _check_some(videos: pd.DataFrame, data: Dataset) -> None:
    absent = int(videos["path"].isna().sum())
    if data.release or not absent:
        return
    if absent == len(videos):
        raise InputError(
            f"None of the {absent} videos is under {data.video_root} (looked for {videos.index[0]}, for one). Type "
            "-p video_root FOLDER, or -p frames 0 to run without video."
        )
    progress.say(f"{absent} of {len(videos)} videos are not under {data.video_root}. Their questions will be errors.")


def _check_unchanged(videos: pd.DataFrame, items: pd.DataFrame, replies: Replies) -> None:
    """Other files under the same names, such as a blurred copy, must not inherit this run's replies."""
    sizes = {video: video_bytes(path) for video, path in videos["path"].dropna().items()}
    for item_id, video in zip(items["item_id"], items["video"], strict=True):
        reply = replies.get((item_id, 0), {})
        if "response" in reply and video in sizes and reply.get("video_bytes") != sizes[video]:
            raise InputError(
                f"{video} is not the file that the stored run saw. Point -p video_root at the same videos, or type "
                "-p tag NAME to make a separate run."
            )


def _jobs(
    pending: dict[str, list[Item]], videos: pd.DataFrame | None, data: Dataset, parameters: Parameters
) -> Iterator[Job]:
    for video, items in pending.items():
        if videos is None:
            yield Job(items)
            continue
        path: Path | None = videos.at[video, "path"] or (data.release.fetch(video) if data.release else None)
        if path is None:
            yield Job(items, fault=f"{video} is missing")
        elif videos.at[video, "state"] != "wrong checksum":
            yield Job(items, path.absolute())
        elif parameters.allow_mismatch or items[0].get("cut_by_user"):
            yield Job(items, path.absolute(), warning="the file's SHA-256 is not the release's")
        else:
            yield Job(items, fault=f"{video} has the wrong SHA-256, and was not shown (see -p allow_mismatch)")


def _ask(run: Run, asker: Asker, data: Dataset, jobs: Iterator[Job], count: int, parameters: Parameters) -> None:
    works = any("response" in reply for reply in run.replies().values())
    model_errors: list[str] = []
    video_errors: list[str] = []
    if works or store.exists(run.folder):
        run.save(data.items)
    if not count:
        return
    lock = threading.Lock()

    def give_up() -> InputError:
        cause = (model_errors or video_errors)[0]
        return InputError(f"{run.model} gave no reply ({cause}). Mend that, and run the same command again.")

    with run.appending() as append, progress.bar(count, run.model.rpartition("/")[2][:40], "question") as bar:

        def sink(reply: Reply) -> None:
            nonlocal works
            with lock:
                if error := reply.get("error"):
                    (video_errors if error.startswith(VIDEO_FAULT) else model_errors).append(error)
                elif not works:
                    # Only now is this a run: a wrong key or a model that does not load leaves none behind.
                    run.save(data.items)
                    works = True
                append(reply)
                bar.update()
                if not works and asker.backend.needs_video and len(model_errors) >= _GIVE_UP_AFTER:
                    raise give_up()

        if parameters.scheduler:
            cluster.run(asker, jobs, sink, parameters.scheduler, run.name)
        else:
            pipeline.run(asker, jobs, sink)
    if not works:
        raise give_up()
