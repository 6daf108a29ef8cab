"""Reading users' JSON and JSON Lines within stated limits, with errors that name the line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from analysis.core.errors import InputError

MAX_FILE_BYTES = 2**30
MAX_DEPTH = 100


def check_size(path: Path, size: int) -> None:
    """Refuse a file of this size, in bytes, if it is past the limit."""
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} holds {size / 2**30:.1f} GiB and the limit is 1 GiB. Split it into several files.")


def read_text(path: Path) -> str:
    """A UTF-8 file's text, without a byte-order mark."""
    try:
        check_size(path, path.stat().st_size)
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _without_conflicting_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep the last of two values for one key, such as two replies for one id, and not say so."""
    record = dict(pairs)
    if len(record) < len(pairs) and (conflicts := [key for key, value in pairs if record[key] != value]):
        raise ValueError(f"the key {conflicts[0]!r} has two different values")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_conflicting_keys)


def parse(text: str, path: Path, first_line: int = 1) -> Any:
    """The value of JSON text that begins on `first_line` of `path`."""
    try:
        value = _DECODER.decode(text)
        level = [value] if text.count("[") + text.count("{") > MAX_DEPTH else []  # Else it cannot be too deep.
        for _ in range(MAX_DEPTH + 1):
            nested = [part for part in level if isinstance(part, dict | list)]
            if not nested:
                return value
            level = [child for part in nested for child in (part.values() if isinstance(part, dict) else part)]
    except ValueError as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", error)
        raise InputError(f"{path}, line {line}: not valid JSON ({cause}). Mend or remove that line.") from None
    except RecursionError:
        pass
    raise InputError(f"{path}, line {first_line}: JSON nested deeper than the limit of {MAX_DEPTH}. Flatten it.")


def lines(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. Replies may hold U+2028 and the like, so only a newline ends a line."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield number, parse(line, path, number)
