"""Decoding on several cores, which PyAV and Pillow do outside Python's lock."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_MOST = 4  # More would wait for the lock, and each holds memory.
A = TypeVar("A")
T = TypeVar("T")


def cores(most: int = _MOST) -> int:
    """How many cores this process may use, up to `most`."""
    return min(most, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def side_by_side(work: Callable[[A], T], parts: Iterable[A], most: int = _MOST) -> list[T]:
    """`work` on each of `parts`, in up to `most` threads. The results are in the parts' order."""
    if min(cores(most), len(parts := list(parts))) <= 1:
        return [work(part) for part in parts]
    with ThreadPoolExecutor(cores(most)) as pool:
        return list(pool.map(work, parts))
