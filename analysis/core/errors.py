"""The error that bad input raises, and the parts of its messages."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib.util import find_spec

from analysis.core.frontend import as_typed


class InputError(Exception):
    """Something that the user can fix. The message is one line, so that it is the last line papermill prints."""

    def __init__(self, message: str) -> None:
        super().__init__(as_typed(" ".join(message.split())))

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a stack that the user has no use for."""
        return [f"InputError: {self}"]


class MissingInputError(InputError):
    """A file, a key or a repository on the Hub is not to be had on this machine."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else all of them."""
    names = sorted(known)
    if near := get_close_matches(word, names, n=1):
        return f"Did you mean {near[0]}?"
    return f"Choose from: {', '.join(names[:40])}." if names else "There are none to choose from."


def some_of(names: Sequence[object], most: int = 5) -> str:
    """A list for a message: the first few, and how many more there are."""
    listed = ", ".join(map(str, names[:most]))
    return f"{listed} (and {len(names) - most:,} more)" if len(names) > most else listed


def brief(error: BaseException) -> str:
    """Another library's error in a few words."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


def require(extra: str, purpose: str, *modules: str) -> None:
    """Stop, naming the install command, unless an optional extra is there."""
    if absent := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"{purpose} needs {', '.join(absent)}. In a checkout of the project, run: pip install '.[{extra}]' "
            f"(for a wheel or git URL: pip install 'action-analysis[{extra}] @ URL')"
        )
