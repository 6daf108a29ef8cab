"""Reading users' JSON and JSON Lines within stated limits, with errors that name the line."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import charset_normalizer

from analysis.core import progress
from analysis.core.errors import InputError, MissingInputError

MAX_FILE_BYTES = 2**30
MAX_DEPTH = 100


def check_size(path: Path, size: int) -> None:
    """Refuse a file of this size, in bytes, if it is past the limit."""
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} holds {size / 2**30:.1f} GiB and the limit is 1 GiB. Split it into several files.")


def decode(path: Path) -> tuple[str, str]:
    """A file's text, in which only `\\n` ends a line, and its encoding: UTF-8, or Excel's UTF-16 or cp1252."""
    try:
        check_size(path, path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise MissingInputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:  # Given the choice, the library takes some UTF-8 for cp1252.
        text, encoding = data.decode("utf_8"), "utf_8"
    except UnicodeDecodeError as error:
        # With a threshold, it refuses short files that are rich in signs.
        found = charset_normalizer.from_bytes(data, cp_isolation=["utf_16", "cp1252"], threshold=math.inf).best()
        if found is None:
            raise InputError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
        text, encoding = str(found), found.encoding
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), encoding


def encoding_warnings(path: Path | None, encoding: str) -> list[str]:
    """What to say of a file that was not Unicode. Any other code page, such as Cyrillic, passes for cp1252."""
    warning = f"Warning: {path} is not Unicode, and was read as cp1252. If its letters look wrong, save it as UTF-8."
    return [warning] if encoding == "cp1252" else []


def read_text(path: Path) -> str:
    """A file's text. The user is told if it was not Unicode."""
    text, encoding = decode(path)
    for warning in encoding_warnings(path, encoding):
        progress.say(warning)
    return text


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
        raise InputError(f"{path}, line {line}: not valid JSON ({cause}). Fix or remove that line.") from None
    except RecursionError:
        pass
    raise InputError(f"{path}, line {first_line}: JSON nested deeper than the limit of {MAX_DEPTH}. Flatten it.")


def lines(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. Replies may hold U+2028 and the like, so only a newline ends a line."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield number, parse(line, path, number)
