"""The examples in the parsers' docstrings."""

import doctest
import importlib
import pkgutil

import analysis.parsing


def test_every_example_holds():
    names = [module.name for module in pkgutil.walk_packages(analysis.parsing.__path__, "analysis.parsing.")]
    names.append("analysis.core.arguments")
    results = {name: doctest.testmod(importlib.import_module(name)) for name in names}
    assert [name for name, result in results.items() if result.failed] == []
    assert sum(result.attempted for result in results.values()) > 0
