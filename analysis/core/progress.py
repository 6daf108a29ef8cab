"""Progress and remarks, where the user will see them."""

import sys
import warnings
from contextlib import suppress
from typing import TextIO

from tqdm import tqdm

from analysis.core.frontend import as_typed, is_live_notebook

# The Hugging Face libraries would rather draw widgets, and say so in every notebook.
warnings.filterwarnings("ignore", "IProgress not found")


def bar(total: int, description: str, unit: str) -> tqdm:
    """A progress bar."""
    return tqdm(total=total, desc=description, unit=unit, file=_stream(), mininterval=1, ncols=100)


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
