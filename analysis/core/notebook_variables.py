"""Reading a notebook's parameters from its variables, with the help of the cells that have run."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from analysis.core.frontend import INJECTED

_PARAMETERS_IN_A_LIST = 5


def from_notebook(namespace: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """The values of the `known` parameters, from a notebook's `globals()`.

    papermill only warns of a misspelt name. So every name in the cell that it injects is passed on, to be checked,
    while the variables that a user makes in JupyterLab are left alone.
    """
    cells = namespace.get("In", ())
    names = [*known, *(name for cell in cells if cell.startswith(INJECTED) for name in _assigned(cell))]
    latest = next((cell for cell in reversed(cells) if is_parameters_cell(cell, known)), "")
    # A parameter that was renamed by a slip would keep its value from the last time.
    unset = set(known) - set(_assigned(latest))
    names += [name for name in _assigned(latest) if get_close_matches(name, unset, cutoff=0.8)]
    return {name: namespace[name] for name in names if name in namespace}


def is_parameters_cell(source: str, known: Collection[str]) -> bool:
    """Whether a cell is a notebook's list of parameters."""
    return len(set(known) & set(_assigned(source))) >= _PARAMETERS_IN_A_LIST


def was_overwritten(name: str, namespace: Mapping[str, Any], known: Collection[str]) -> bool:
    """Whether a cell after the list of parameters has given the variable `name` a value."""
    for cell in reversed(namespace.get("In", ())):
        if cell.startswith(INJECTED) or is_parameters_cell(cell, known):
            return False
        if re.search(rf"^\s*(?:\w+, *)*{name}(?:, *\w+)* *=(?!=)|\b(?:for|as) {name}\b", cell, re.M):
            return True
    return False


def _assigned(source: str) -> list[str]:
    """By the text, since a cell with a slip in it may not parse."""
    return re.findall(r"^(\w+) *=(?!=)", source, re.M)
