"""Naming, checking and writing files, without leaving half of one."""

import errno
import hashlib
import json
import os
import re
import shutil
import sqlite3
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from analysis.core.errors import InputError

_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM, errno.EIO)


def slug(name: str) -> str:
    """A name as one harmless folder name."""
    return re.sub(r"[^\w.+-]+", "_", name.replace("/", "__")).lstrip(".")[:100].rstrip(".") or "_"


def is_inside(relative: str) -> bool:
    """Whether a path that an annotation gave is relative, and stays inside its folder."""
    parts = set(re.split(r"[/\\]", relative)) - {"", "."}
    return bool(parts) and ".." not in parts and not re.match(r"[/\\]|[A-Za-z]:", relative)


def inside(root: Path, relative: str) -> Path:
    """`root / relative`, for a path that an annotation gave. Links that the user made under `root` are followed."""
    if not is_inside(relative):
        raise InputError(f"The path {relative!r} in the annotations leaves its folder. Make it a plain relative path.")
    return root / relative.replace("\\", "/")


def digest(value: Any) -> str:
    """The SHA-256 of a value that JSON can hold. The order of a dict's keys does not matter."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def sha256(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing_to(folder: Path, parameter: str = "runs_dir") -> Iterator[None]:
    """Around writing to the folder that a parameter names, so that a full or read-only disk gives a clear error."""
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK_FAULTS:
            raise
        raise InputError(
            f"Cannot write to {error.filename or folder} ({error.strerror}). The replies so far are kept: free some "
            f"space, check the permissions or give `-p {parameter}` another folder, and run again."
        ) from None


@contextmanager
def replacing(path: Path, sync: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block ends well.

    `sync` waits for the disk, so that this holds in a power cut too. What can be made again need not wait.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        yield scratch
        if sync:
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
        if path.exists():  # Whoever could change the file still can.
            shutil.copymode(path, scratch)
            with suppress(OSError, AttributeError):  # We may not be in its group, and Windows has none.
                os.chown(scratch, -1, path.stat().st_gid)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str, sync: bool = True) -> None:
    """Write a UTF-8 file whole, or leave the old one as it was."""
    with replacing(path, sync) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace", newline="")


class Cache:
    """JSON values on disk that can always be worked out again. Safe across threads and processes."""

    def __init__(self, runs_dir: Path) -> None:
        with writing_to(runs_dir):
            runs_dir.mkdir(parents=True, exist_ok=True)
        self._path, self._lock = runs_dir / "cache.sqlite", threading.Lock()
        with self._using():
            self._db = sqlite3.connect(self._path, timeout=60, check_same_thread=False, isolation_level=None)
            self._db.execute("PRAGMA synchronous = OFF")
            self._db.execute("CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value TEXT)")

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot use {self._path} ({error}). Check the free space and the permissions.") from None
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            raise InputError(
                f"{self._path} is damaged ({error}). Delete it, and run the same command again. It holds no reply, "
                "only checksums and the verdicts of a judge or a reader, which are then asked again."
            ) from None

    def get(self, key: str) -> Any:
        """The value under `key`, or None."""
        with self._using():
            row = self._db.execute("SELECT value FROM cache WHERE key = ?", (key,)).fetchone()
            return json.loads(row[0]) if row else None

    def put(self, key: str, value: Any) -> None:
        """Keep `value` under `key`."""
        with self._using():
            self._db.execute("REPLACE INTO cache VALUES (?, ?)", (key, json.dumps(value)))

    def measured(self, measure: Callable[[Path], Any], path: Path) -> Any:
        """`measure(path)`, worked out once while the file's size and dates stay the same."""
        stat = path.stat()
        key = digest([measure.__name__, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, str(path.resolve())])
        if (value := self.get(key)) is None:
            self.put(key, value := measure(path))
        return value

    def close(self) -> None:
        """Let go of the file."""
        with self._lock:  # A clip that is prepared ahead may still be using it.
            self._db.close()
