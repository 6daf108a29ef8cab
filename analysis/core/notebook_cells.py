"""What the cells that a kernel has run tell: the parameters, and whether results are still theirs."""

import ast
import re
from collections.abc import Collection, Mapping
from typing import Any, NoReturn

from analysis.core.errors import InputError
from analysis.core.frontend import INJECTED, running_shell

MARKER = "# The parameters."  # How a shipped notebook's cell of parameters begins.
_NAMES_IN_A_LIST = 4  # A cell that sets as many is the cell of parameters without the marker, too.


class QuietError(Exception):
    """Ends a cell without a message, since the cell before it has given one."""

    def _render_traceback_(self) -> list[str]:
        return [" "]


def stop(message: str) -> NoReturn:
    """End a cell. JupyterLab's Run All may go on after an error, and one message is enough."""
    shell = running_shell()
    raise (InputError if shell is None or shell.last_execution_succeeded else QuietError)(message)


def cells_run() -> list[str]:
    """The sources of the cells that this kernel has run. A script has none."""
    return list(shell.user_ns.get("In", ())) if (shell := running_shell()) else []


def cell_id() -> str | None:
    """What tells the running cell from all others, where the front end says. It stays when the cell is edited."""
    return getattr(running_shell(), "parent_header", {}).get("metadata", {}).get("cellId")


def parameters_in(namespace: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """What the cell of parameters set when it last ran, and papermill's cell after it. No other variable counts."""
    *cells, _ = namespace.get("In") or [""]
    lists = [place for place, cell in enumerate(cells) if _is_list(cell, known)]
    if not lists:
        raise InputError(f"Run the cell of parameters first. It begins with the line: {MARKER}")
    last = getattr(running_shell(), "last_execution_result", None)
    if lists[-1] == len(cells) - 1 and last and not last.success:
        stop("The cell of parameters failed. Fix it, and run it again.")
    values = _assigned(cells[lists[-1]], namespace)
    for cell in cells[lists[-1] + 1 :]:
        if cell.startswith(INJECTED):
            values |= _assigned(cell, namespace)
    return values


def _is_list(cell: str, known: Collection[str]) -> bool:
    """By the text, since a cell with a slip in it may not parse."""
    names = set(re.findall(r"^(\w+) *=(?!=)", cell, re.M)).intersection(known)
    return not cell.startswith(INJECTED) and (MARKER in cell.split("\n")[0] or len(names) >= _NAMES_IN_A_LIST)


def _assigned(cell: str, namespace: Mapping[str, Any]) -> dict[str, Any]:
    """A plain value is taken from the cell's text, so that a later cell may use its variable for something else."""
    try:
        statements = ast.parse(cell).body
    except SyntaxError as error:
        raise InputError(f"The cell of parameters has a mistake in line {error.lineno}. Fix it, and run it.") from None
    values = {}
    for statement in statements:
        match statement:
            case ast.AnnAssign(target=ast.Name(name), value=None):
                raise InputError(f"The cell of parameters has `{name}:`, which sets nothing. Write {name} = VALUE.")
            case (
                ast.Assign(targets=[ast.Name(name)], value=value) | ast.AnnAssign(target=ast.Name(name), value=value)
            ) if value:
                try:
                    values[name] = ast.literal_eval(value)
                except (ValueError, TypeError):
                    values[name] = namespace.get(name)
            case ast.FunctionDef() | ast.ClassDef():
                pass
            case _:
                names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
                values |= {node.id: namespace.get(node.id) for node in names if isinstance(node.ctx, ast.Store)}
    return {name: value for name, value in values.items() if not name.startswith("_")}
