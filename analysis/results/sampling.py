"""The seeded order in which wrong answers are offered for review."""

from collections.abc import Iterable

from analysis.core.files import digest


def in_random_order(item_ids: Iterable[str], seed: int) -> list[str]:
    """The first n are a random sample. It holds every smaller one, and stays as it is when other items come or go."""
    return sorted(item_ids, key=lambda item_id: digest(["review", seed, item_id]))
