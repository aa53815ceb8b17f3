"""Cut the members into bands, so that half the pairs and O(n) memory serve any number of clusters.

A band holds either several whole clusters or rows of just one. A row's sum of distances to a whole
cluster is complete within one tile, and can go straight into a running minimum. Only sums to the
one cluster that is split across the current bands have to be carried.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..inputs.partition import Partition


@dataclass(frozen=True)
class Band:
    span: slice  # its positions in the walk's order
    slots: slice  # its clusters, as places in `Layout.clusters`
    reach: slice  # the positions of those clusters in full

    @property
    def rows(self) -> int:
        return self.span.stop - self.span.start

    @property
    def mixed(self) -> bool:
        return self.slots.stop - self.slots.start > 1

    @property
    def closes(self) -> bool:
        """Whether its clusters end here."""
        return self.span.stop == self.reach.stop


class Layout:
    """The order of a walk: clusters are contiguous, with those that fit a band first.

    Clusters marked `leading` go before all others.
    """

    def __init__(
        self,
        partition: Partition,
        max_rows: int,
        max_clusters: int,
        leading: NDArray[np.bool_] | bool = False,
    ):
        self.n = partition.n
        self.clusters: Integers = np.argsort((partition.sizes > max_rows) - 2 * leading, kind="stable")
        self.sizes: Integers = partition.sizes[self.clusters]
        self.starts: Integers = np.concatenate([[0], np.cumsum(self.sizes)])
        self.slots: Integers = np.repeat(np.arange(partition.k), self.sizes)  # of each position
        shifts = partition.starts[self.clusters] - self.starts[:-1]
        self.order: Integers = partition.order[np.arange(self.n) + shifts[self.slots]]
        self.places: Integers = np.empty_like(self.order)  # each member's position
        self.places[self.order] = np.arange(self.n)
        self.bands = self._cut(max_rows, max_clusters)

    def _cut(self, max_rows: int, max_clusters: int) -> list[Band]:
        bands: list[Band] = []
        slot = 0
        while slot < len(self.sizes):
            start = int(self.starts[slot])
            fitting = int(np.searchsorted(self.starts, start + max_rows, side="right")) - 1
            end = max(slot + 1, min(fitting, slot + max_clusters))
            reach = slice(start, int(self.starts[end]))
            rows = reach.stop - start
            pieces = -(-rows // max_rows)
            cuts = [start + rows * piece // pieces for piece in range(pieces + 1)]
            bands += [Band(slice(*ends), slice(slot, end), reach) for ends in pairwise(cuts)]
            slot = end
        return bands

    def end_of_strip(self, band: Band, between_clusters: bool) -> int:
        """A band is measured against the positions from its own start up to this one."""
        return self.n if between_clusters else band.reach.stop

    def shares(self, between_clusters: bool) -> list[float]:
        """Each band's share of the work."""
        pairs = [
            band.rows * (self.end_of_strip(band, between_clusters) - band.span.start) for band in self.bands
        ]
        total = sum(pairs)
        return [count / total for count in pairs]
