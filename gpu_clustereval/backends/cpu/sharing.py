"""Whether several labelings should share a walk in tiles: their sums must fit, and merging them must pay."""

import numpy as np

from ...inputs import Data, JointLabelings
from ...tiling import Block, FusedReductions, most_open
from ..machines import COMPILED, CPU, NANO, Machine
from .loop_choice import takes_fused_loop
from .matrix_layouts import reads_most_rows

CARRIED_BUDGET = 2**24  # float64 values, beyond two lines for each labeling, which its result takes anyway
MAX_OPEN = 2**12  # clusters, each of which can take a line in a tile's sums
TIMED_ROWS = 4096  # with fewer, either way is quick

# Seconds for a pair, where each row is a subcluster, to add those up for one labeling.
MERGING = 0.3 * NANO
CARRYING = 10 * NANO  # in a tile, for a row and a cluster that spans blocks


def fit_together(blocks: list[Block], wanted: FusedReductions, rows: int) -> bool:
    """For sums that are carried for this many rows at once."""
    spanning, present = most_open(blocks)
    return (
        spanning * wanted.own_sums - 2 * len(blocks[0].labels)
    ) * rows <= CARRIED_BUDGET and present <= MAX_OPEN


def gain_together(machine: Machine, data: Data, joint: JointLabelings, blocks: list[Block]) -> bool:
    """Not so where distances are cheap, and the labelings have many clusters that cut across each other."""
    n, count = joint.partition.n, len(joint.partitions)
    if data.has_product:
        shared = alone = machine.pair("product", data.width, data.float32_ok)
    elif all(reads_most_rows(data, partition) for partition in joint.partitions):
        shared, alone = CPU.pair("stored", 0, False), machine.pair("stored", 0, False)
    elif machine is COMPILED and takes_fused_loop(data):
        shared = alone = machine.pair("direct", data.width, data.float32_ok)
    else:
        return True
    spanning = sum(np.count_nonzero(each.counts < joint.sizes[each.clusters]) for each in blocks) / n
    shared += count * MERGING * joint.partition.k / n + spanning * CARRYING
    return n < TIMED_ROWS or shared <= count * alone
