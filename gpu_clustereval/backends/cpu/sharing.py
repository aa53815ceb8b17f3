"""Whether several labelings should share a walk in tiles: their sums must fit, and merging them must pay."""

import math

from ...inputs.points import Points
from ..bands import Layout
from ..protocol import Data, Wanted
from .band_clusters import BandClusters
from .matrix_walk import sums_fit
from .product import has_product

CARRIED_BUDGET = 2**24  # float64 values, beyond two lines for each labeling, which its result takes anyway
MOST_OPEN = 2**12  # clusters, each of which can take a line in a tile's sums
TIMED_ROWS = 4096  # with fewer, either way is quick

# Measured costs for a tile, in units of what one cluster costs that spans bands.
LABELING_COST = 18
PRODUCT_COST = 60  # in float32, and 1 more for each feature
STORED_ORDER_COST = 115
GATHER_COST = 400


def fit_together(layout: Layout, wanted: Wanted) -> bool:
    carried = layout.most_open(layout.spanning) * wanted.own_sums - 2 * len(layout.clusters)
    of_one_band = int(layout.spanning.sum()) * max(band.rows for band in layout.bands)
    return max(0, carried) * layout.n + of_one_band <= CARRIED_BUDGET and layout.most_open() <= MOST_OPEN


def gain_together(data: Data, layout: Layout, sides: list[BandClusters]) -> bool:
    """Not so where distances are cheap, and the labelings have many clusters that cut across each other."""
    partitions = layout.cells.partitions
    tile = alone = math.inf
    if has_product(data):
        tile = alone = (PRODUCT_COST + data.width) * (1 if data.narrow else 2)
    elif not isinstance(data, Points) and all(sums_fit(data, partition) for partition in partitions):
        tile, alone = GATHER_COST, STORED_ORDER_COST
    spanning = sum(len(side.spanning) * side.band.rows for side in sides) / layout.n
    return layout.n < TIMED_ROWS or tile + spanning <= len(partitions) * (alone - LABELING_COST)
