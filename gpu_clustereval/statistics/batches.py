"""Which labelings can share a walk."""

from collections.abc import Sequence


def in_batches(sizes: Sequence[int], budget: int) -> list[slice]:
    """Runs whose sizes fit the budget together. One that is too large goes alone."""
    batches, start, held = [], 0, 0
    for place, size in enumerate(sizes):
        if place > start and held + size > budget:
            batches.append(slice(start, place))
            start, held = place, 0
        held += size
    return [*batches, slice(start, len(sizes))]
