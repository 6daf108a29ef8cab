"""Progress that reaches the terminal under papermill.

papermill keeps a kernel's `sys.stderr` in the output notebook. The process's own stderr reaches both places.
"""

import sys

from tqdm import tqdm


def bar(total: int, description: str, unit: str) -> tqdm:
    return tqdm(total=total, desc=description, unit=unit, file=sys.__stderr__, mininterval=1, ncols=100)


def say(message: str) -> None:
    print(message, file=sys.__stderr__, flush=True)
