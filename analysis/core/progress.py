"""Progress and remarks, where the user will see them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any, TextIO

from tqdm import tqdm

from analysis.core.frontend import as_typed, is_live_notebook


def bar(total: int, description: str, unit: str) -> tqdm:
    """A progress bar."""
    return tqdm(total=total, desc=description, unit=unit, file=_stream(), mininterval=1, ncols=100)


class NoBar(tqdm):
    """For a download that is one of thousands, which a run's own bar counts."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named | {"disable": True})


@contextmanager
def without_bars(library: ModuleType) -> Iterator[None]:
    """`datasets` or `transformers` draws no bars meanwhile. Its switch is the user's, so it is put back."""
    had_bars = library.logging.is_progress_bar_enabled()
    library.logging.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            library.logging.enable_progress_bar()


def say(message: str) -> None:
    """Print a line for the user."""
    print(as_typed(message), file=_stream(), flush=True)


def _stream() -> TextIO | None:
    """JupyterLab shows stderr as an error, in red. Under papermill, the place to speak is the terminal."""
    if is_live_notebook():
        return sys.stdout
    if "ipykernel" in sys.modules:
        # A kernel copies the process's stderr into the notebook. Its `fileno` is the terminal's own, which it does not.
        with suppress(OSError):
            return open(sys.stderr.fileno(), "w", encoding="utf-8", closefd=False)
    return sys.__stderr__
