"""Work that a notebook needs after its run. The run does it at a moment when that costs little."""

from collections.abc import Callable
from contextlib import suppress

Chores = list[Callable[[], object]]
once_a_core_is_free: Chores = []  # When the last clips are being decoded, or at once if there are none.
while_waiting: Chores = []  # From the same moment, in a run that then only waits for a server's last replies.


def do(chores: Chores) -> None:
    """Do each of the chores once, whichever threads call this."""
    while chore := _taken(chores):
        chore()


def _taken(chores: Chores) -> Callable[[], object] | None:
    with suppress(IndexError):
        return chores.pop()
    return None
