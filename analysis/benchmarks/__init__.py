"""A folder a benchmark. A folder or module that defines `BENCHMARK` is found by its name."""

import pkgutil
from importlib import import_module

from analysis.benchmarks.base import Benchmark
from analysis.core.errors import InputError, suggest


def all_benchmarks() -> dict[str, Benchmark]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return {module.BENCHMARK.name: module.BENCHMARK for module in modules if hasattr(module, "BENCHMARK")}


def get(name: str) -> Benchmark:
    known = all_benchmarks()
    if name.lower() not in known:
        raise InputError(f"There is no benchmark {name}. {suggest(name, known)}")
    return known[name.lower()]
