"""Work for several cores, where a library such as NumPy or Pillow does it outside Python's lock."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_MOST = 4  # More would wait for the lock, and each holds memory.
A = TypeVar("A")
T = TypeVar("T")


def side_by_side(work: Callable[[A], T], parts: Iterable[A]) -> list[T]:
    """`work` on each of `parts`, in threads. The results are in the parts' order."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST)) as pool:
        return list(pool.map(work, parts))
