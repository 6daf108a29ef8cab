"""The name under which a benchmark's runs are stored."""

import os
from pathlib import Path
from typing import Any

from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.declared import SHIPPED
from analysis.core import table_reader
from analysis.core.errors import InputError
from analysis.core.files import slug
from analysis.core.workspace import located


def is_path(given: str) -> bool:
    """Whether a benchmark is given as a table's path, and not as a name."""
    suffix = Path(given).suffix.lower()
    return suffix in table_reader.SUFFIXES or (bool(suffix or "/" in given) and os.path.isfile(located(given)))  # noqa: PTH113


def name_of(given: Any) -> str:
    """The name of a benchmark that is given as itself, by its name, or as a path. No file is read."""
    if isinstance(given, Benchmark):
        if not given.name:
            raise InputError(f"The class {type(given).__name__} needs a `name`, under which its runs are stored.")
        return slug(given.name).lower()
    if not isinstance(given, str | os.PathLike) or not os.fspath(given):
        raise InputError(
            "Give `-p benchmark` a benchmark's name or the path of a table of questions. In Python, "
            "analysis.from_table makes a benchmark of a DataFrame."
        )
    text = os.fspath(given)
    return new_name(Path(text).stem) if is_path(text) else slug(text).lower()


def new_name(name: str) -> str:
    """A name for a benchmark of the user's own, whose runs must not mix with those of another."""
    plain = slug(name).lower()
    if plain in (*SHIPPED, "all"):
        raise InputError(f"The name {plain} is taken by the package's benchmarks. Give your file or table another.")
    return plain
