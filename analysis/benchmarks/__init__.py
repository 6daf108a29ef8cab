"""The benchmarks: a folder for each of the package's, `tabular/` for a user's table, and the parts that they share."""

import copy
import os
import pkgutil
import sys
import traceback
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from analysis.benchmarks import names
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.tabular import from_table
from analysis.core import jsonfiles
from analysis.core.errors import InputError, MissingInputError, brief, suggest
from analysis.core.workspace import workspace

BenchmarkLike = str | os.PathLike[str] | Benchmark  # A name, a table's path, or the benchmark itself.


def all_benchmarks() -> dict[str, Benchmark]:
    """The package's benchmarks, by name: each folder or module here that defines `BENCHMARK`."""
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return {module.BENCHMARK.name: module.BENCHMARK for module in modules if hasattr(module, "BENCHMARK")}


def _with_variants() -> dict[str, Benchmark]:
    packaged = all_benchmarks()
    return packaged | {variant.name: variant for one in packaged.values() for variant in one.variants.values()}


def workspace_files() -> dict[str, Path]:
    """The files `benchmarks/NAME.py` in the workspace, by name."""
    files = sorted((workspace() / "benchmarks").glob("[!._]*.py"))
    return {names.name_of(file.stem): file.absolute() for file in files}


def is_defined(given: BenchmarkLike) -> bool:
    """Whether this is a benchmark or names a file for one, rather than being a new name."""
    name = names.name_of(given)
    if isinstance(given, Benchmark) or names.is_path(os.fspath(given)):
        return True
    return name in _with_variants() or name in workspace_files()


def get(given: BenchmarkLike, **of_table: Any) -> Benchmark:
    """The package's benchmark of that name, the workspace's, or that of the table at that path.

    `of_table` has arguments of `from_table`.
    """
    name = names.name_of(given)
    if not isinstance(given, Benchmark) and names.is_path(os.fspath(given)):
        return from_table(given, **of_table)
    if stated := [key for key, value in of_table.items() if value is not None]:
        raise InputError(f"{name} has its answers already. Leave out `-p {stated[0]}`, or give it to from_table.")
    if isinstance(given, Benchmark):
        return given if given.name == name and given.title else _named(given, name, given.title or given.name)
    packaged, files = _with_variants(), workspace_files()
    if name in packaged:
        return packaged[name]
    if name in files:
        return _from_file(name, files[name])
    raise MissingInputError(
        f"There is no benchmark {given}. {suggest(name, [*packaged, *files])} One of your own is a table's path, a "
        "file benchmarks/NAME.py, or a new name beside `-p predictions`."
    )


def _from_file(name: str, path: Path) -> Benchmark:
    """The file is run anew each time, from the workspace's root, and gives the benchmark its name."""
    module = ModuleType(f"workspace_benchmark_{name}")
    module.__file__ = str(path)
    # Listed only while it runs. Dask then sends a class's code along, since a worker could not import it.
    sys.modules[module.__name__] = module
    try:
        with chdir(path.parents[1]):
            exec(compile(jsonfiles.read_text(path), path, "exec"), vars(module))
    except Exception as error:  # It is the user's code.
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f"{path}, line {lines[-1]}" if lines else str(path)
        cause = str(error) if isinstance(error, InputError) else f"{brief(error)}. Fix that file."
        raise InputError(f"{where}: {cause}") from error
    finally:
        del sys.modules[module.__name__]
    found = vars(module).get("BENCHMARK")
    if isinstance(found, type) and issubclass(found, Benchmark):
        found = found()
    if not isinstance(found, Benchmark):
        raise InputError(f"{path} must set BENCHMARK to analysis.from_table(...), or to a subclass of Benchmark.")
    return _named(found, names.new_name(name), path.stem if found.title in ("", found.name) else found.title)


def _named(benchmark: Benchmark, name: str, title: str) -> Benchmark:
    renamed = copy.copy(benchmark)
    renamed.name, renamed.title = name, title
    return renamed
