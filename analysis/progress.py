"""Progress that reaches the terminal under papermill.

papermill keeps a kernel's `sys.stderr` in the output notebook. The process's own stderr reaches both places.
"""

import sys
import warnings

from tqdm import tqdm

# The Hugging Face libraries would rather draw widgets, and say so in every notebook.
warnings.filterwarnings("ignore", "IProgress not found")


def bar(total: int, description: str, unit: str) -> tqdm:
    return tqdm(total=total, desc=description, unit=unit, file=sys.__stderr__, mininterval=1, ncols=100)


def say(message: str) -> None:
    print(message, file=sys.__stderr__, flush=True)
