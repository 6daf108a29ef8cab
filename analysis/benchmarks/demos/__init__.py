"""Small generated sets in each release's own layout. Their answers are true by construction, and all is synthetic."""

import shutil
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from analysis.benchmarks.release import SYNTHETIC_MARK
from analysis.core.errors import InputError
from analysis.core.workspace import workspace

# Raise the version with any change to what is generated: a folder with another mark is made anew.
_MARK = "Synthetic demo data, version 1. Generated stick figures and text: no part of any benchmark.\n"


def folder(benchmark: str) -> Path:
    """`data/demo/<benchmark>`, generated on first use."""
    target = workspace() / "data" / "demo" / benchmark
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.parent / f".{benchmark}.lock"):
        mark = target / SYNTHETIC_MARK
        if target.exists() and not mark.exists():
            raise InputError(f"{target} is not the generated demo. Move it away, or name it with `-p data`.")
        if not mark.exists() or mark.read_text() != _MARK:
            scratch = target.with_name(f".{benchmark}.part")
            for stale in (scratch, target):
                shutil.rmtree(stale, ignore_errors=True)
            build(benchmark, scratch)
            scratch.rename(target)
    return target


def build(benchmark: str, target: Path) -> None:
    """Generate a benchmark's demo in `target`, with the `build` of the module `demo` in the benchmark's folder."""
    # The second place is the released one, for a benchmark that is a single module.
    for name in (f"analysis.benchmarks.{benchmark}.demo", f"analysis.demo.{benchmark}"):
        try:
            module = import_module(name)
        except ModuleNotFoundError:
            continue
        target.mkdir(parents=True)
        module.build(target)
        (target / SYNTHETIC_MARK).write_text(_MARK)
        return
    raise InputError(f"{benchmark} has no demo. Give `-p data` a folder.")
