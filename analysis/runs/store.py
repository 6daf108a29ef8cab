"""Stored runs: `<runs_dir>/<benchmark>/<name>/` with run.json, items.jsonl and replies.jsonl. See docs/store.md."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from analysis.core import progress, public
from analysis.core.errors import InputError, suggest
from analysis.core.files import slug, write_text, writing_to
from analysis.core.records import Item, Replies, Reply, items_of, key_of
from analysis.core.workspace import workspace
from analysis.models.hosted.endpoint import public_address

FORMAT = 1
MOMENT = "%Y-%m-%d %H:%M UTC"
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def _line(record: Item | Reply) -> str:
    text = _as_json({name: value for name, value in record.items() if value is not None})
    return text.encode(errors="replace").decode() + "\n"  # Half an emoji, from a reply that was cut off, is no text.


@dataclass(frozen=True)
class Run:
    """One model's replies to one benchmark, with the questions as they were shown."""

    folder: Path
    about: dict[str, Any]  # run.json

    @property
    def name(self) -> str:
        """The name of the run's folder."""
        return self.folder.name

    @property
    def model(self) -> str:
        """The model's name, or the name of the import."""
        return str(self.about["model"])

    @property
    def settings(self) -> dict[str, Any]:
        """A copy of all that can change a reply, such as the frames and the prompt."""
        return dict(self.about["settings"])

    @property
    def synthetic(self) -> bool:
        """Whether the run was made on generated data."""
        return bool(self.about["data"]["synthetic"])

    @property
    def video_root(self) -> Path | None:
        """Where the run's videos were."""
        root = self.about["data"]["video_root"]
        return workspace() / root if root else None

    @property
    def asked(self) -> list[str]:
        """When the first and the latest command began that added replies. An older run has only its file's date."""
        if self.about.get("asked") or not (path := self.folder / "replies.jsonl").exists():
            return list(self.about.get("asked") or [])
        return [f"{datetime.fromtimestamp(path.stat().st_mtime, UTC):{MOMENT}}"]

    @classmethod
    def open(cls, folder: Path) -> "Run":
        """The run in a folder. Only run.json is read, and an earlier version's is brought up to date in memory."""
        try:
            about = json.loads((folder / "run.json").read_text(encoding="utf-8"))
            if (version := int(about["format"])) <= FORMAT:
                return cls(folder, _upgraded(about))
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"{folder / 'run.json'} is damaged. Restore it, or move that run's folder away.") from None
        raise InputError(f"{folder} has format {version}, and this version reads up to {FORMAT}. Upgrade the package.")

    def items(self) -> pd.DataFrame:
        """The run's questions, a row each."""
        return pd.DataFrame(self._items())

    def replies(self) -> Replies:
        """The last reply to each question: one that failed is followed by its second try."""
        return {key_of(reply): reply for reply in self.history()}

    def history(self) -> list[Reply]:
        """Every reply that was ever stored, the failed and the replaced ones too."""
        path = self.folder / "replies.jsonl"
        *lines, last = (path.read_bytes() if path.exists() else b"").split(b"\n")
        replies = [_whole(line, path, number) for number, line in enumerate(lines, 1)]
        return [reply for reply in (*replies, _record(last)) if reply]  # A crash may have torn the last line.

    def _items(self) -> list[Item]:
        path = self.folder / "items.jsonl"
        lines = path.read_bytes().split(b"\n") if path.exists() else []
        return [item for number, line in enumerate(lines, 1) if (item := _whole(line, path, number))]

    def save(self, items: pd.DataFrame, replies: Iterable[Reply] | None = None) -> None:
        """Add `items` to the run's, under its lock. run.json is written last: without it a folder is no run."""
        held = {item["item_id"]: item for item in self._items()}
        for item in items_of(items):
            held[item["item_id"]] = held.get(item["item_id"], Item()) | item
        write_text(self.folder / "items.jsonl", "".join(map(_line, held.values())))
        if replies is not None:
            write_text(self.folder / "replies.jsonl", "".join(map(_line, replies)))
        write_text(self.folder / "run.json", json.dumps({"format": FORMAT} | self.about, indent=2) + "\n")

    @contextmanager
    def appending(self) -> Iterator[Callable[[Reply], None]]:
        """Under the run's lock: a function that any thread may call to store a reply."""
        path, lock, synced, failed = self.folder / "replies.jsonl", threading.Lock(), time.monotonic(), False
        with path.open("ab+", buffering=0) as file:
            file.seek(0)
            held = file.read()
            if tail := held.rpartition(b"\n")[2]:  # A crash or a full disk tore the last line.
                file.write(b"\n") if _record(tail) else file.truncate(len(held) - len(tail))

            def append(reply: Reply) -> None:
                nonlocal synced, failed
                line = _line(reply).encode()
                with lock:
                    if failed:  # Nothing may follow a torn line, even if space has come free.
                        raise OSError("an earlier write failed")
                    failed = True
                    while line:
                        line = line[file.write(line) :]
                    failed = False
                    if time.monotonic() - synced > 1:
                        os.fsync(file.fileno())
                        synced = time.monotonic()

            yield append
            os.fsync(file.fileno())


def public_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Settings as they may be written: with a digest in the place of whatever could be a secret."""
    with_arguments = [name for name in ("gen_args", "model_args") if isinstance(settings.get(name), dict)]
    masked = {name: public.arguments(settings[name]) for name in with_arguments}
    return settings | masked | ({"base_url": public_address(settings["base_url"])} if "base_url" in settings else {})


def _upgraded(about: dict[str, Any]) -> dict[str, Any]:
    """run.json as this version would have written it. The file changes only when the run is next saved."""
    if "import" in about:  # The first reader of imports did not record its number.
        about = about | {"import": {"reader": 1} | about["import"]}
    # Earlier versions stored secrets and absolute paths, which must reach no report.
    data = about["data"] | {"origin": public.name(about["data"]["origin"])}
    return about | {"model": public.name(about["model"]), "settings": public_settings(about["settings"]), "data": data}


def _whole(line: bytes, path: Path, number: int) -> Any:
    """The record on a line that must not be damaged. None for a blank line."""
    if (record := _record(line)) is None and line.strip():
        raise InputError(f"{path}, line {number} is damaged. Delete that line, and run the same command again.")
    return record


def _record(line: bytes) -> Any:
    """The item or reply on a line, or None."""
    try:
        record = json.loads(line)
    except ValueError:
        return None
    return record if isinstance(record, dict) and "item_id" in record else None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One writer a run. The lock is the operating system's, so a killed process never leaves it held."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            progress.say(f"Another process is writing {folder}. Waiting for it to finish.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()


def exists(folder: Path) -> bool:
    """Whether a folder holds a run."""
    return (folder / "run.json").is_file()


def stored(runs_dir: Path, benchmark: str) -> list[Run]:
    """A benchmark's runs, in the order of their names."""
    return [Run.open(path.parent) for path in sorted((runs_dir / benchmark).glob("*/run.json"))]


def benchmark_names(runs_dir: Path) -> list[str]:
    """The benchmarks that have any run in a store."""
    return sorted({path.parents[1].name for path in runs_dir.glob("[!.]*/*/run.json")})


def named(runs_dir: Path, benchmark: str, name: str) -> Run | None:
    """The run of that name. `Org/Model` never is one: it means the model on the Hub."""
    folder = runs_dir / benchmark / slug(name)
    run = Run.open(folder) if "/" not in name and exists(folder) else None
    return run if run and name in (run.name, run.model) else None


def choose(runs: list[Run], names: list[str]) -> list[Run]:
    """The runs that `names` mean: each is a run's name, or a model's for all of its runs."""
    chosen: dict[str, Run] = {}
    for name in map(public.name, names):
        found = [run for run in runs if run.name == name] or [run for run in runs if run.model == name]
        if not found:
            known = {word for run in runs for word in (run.name, run.model)}
            raise InputError(f"There is no stored run {name}. {suggest(name, known)}")
        chosen |= {run.name: run for run in found}
    return list(chosen.values())
