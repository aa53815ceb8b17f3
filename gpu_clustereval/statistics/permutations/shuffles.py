"""Random relabelings that keep the size of every group in every stratum."""

from collections.abc import Iterator

import numpy as np

from ...inputs import Partition
from ...support import HOST_STEP, Integers, spans

CODES_AT_ONCE = 2**25


def can_shuffle(partition: Partition, strata: Integers) -> bool:
    """Whether some stratum holds two groups."""
    return len(np.unique(strata * partition.k + partition.codes)) > len(np.unique(strata))


def draw_shuffles(
    partition: Partition, strata: Integers, count: int, generator: np.random.Generator
) -> Iterator[Integers]:
    """Tables of [shuffle][member], with `count` lines in all."""
    order, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
    # Strata of one size are shuffled together, as [stratum][member].
    alike = [order[sizes[strata[order]] == size].reshape(-1, size) for size in np.unique(sizes[sizes > 0])]
    for span in spans(count, CODES_AT_ONCE // partition.n):
        table = np.empty((span.stop - span.start, partition.n), np.min_scalar_type(partition.k))
        for lines in spans(len(table), HOST_STEP // partition.n):
            for members in alike:
                copies = np.tile(partition.codes[members], (lines.stop - lines.start, 1, 1))
                table[lines, members] = generator.permuted(copies, axis=2, out=copies)
        yield table
