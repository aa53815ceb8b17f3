"""Whether several labelings should share a walk in tiles: their sums must fit, and merging them must pay."""

import math

import numpy as np

from ...inputs import Data, JointLabelings
from ...tiling import Block, FusedReductions, most_open
from .stored_order import reads_most_rows

CARRIED_BUDGET = 2**24  # float64 values, beyond two lines for each labeling, which its result takes anyway
MAX_OPEN = 2**12  # clusters, each of which can take a line in a tile's sums
TIMED_ROWS = 4096  # with fewer, either way is quick

# Measured costs for a tile, in units of what one cluster costs that spans blocks.
LABELING_COST = 18
PRODUCT_COST = 60  # in float32, and 1 more for each feature
STORED_ORDER_COST = 115
GATHER_COST = 400


def fit_together(blocks: list[Block], wanted: FusedReductions, rows: int) -> bool:
    """For sums that are carried for this many rows at once."""
    spanning, present = most_open(blocks)
    return (
        spanning * wanted.own_sums - 2 * len(blocks[0].labels)
    ) * rows <= CARRIED_BUDGET and present <= MAX_OPEN


def gain_together(data: Data, joint: JointLabelings, blocks: list[Block]) -> bool:
    """Not so where distances are cheap, and the labelings have many clusters that cut across each other."""
    tile = alone = math.inf
    if data.has_product:
        tile = alone = (PRODUCT_COST + data.width) * (1 if data.float32_ok else 2)
    elif all(reads_most_rows(data, partition) for partition in joint.partitions):
        tile, alone = GATHER_COST, STORED_ORDER_COST
    n = joint.partition.n
    spanning = (
        sum(np.count_nonzero(each.counts < joint.sizes[each.clusters]) * len(each) for each in blocks) / n
    )
    return n < TIMED_ROWS or tile + spanning <= len(joint.partitions) * (alone - LABELING_COST)
