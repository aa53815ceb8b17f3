"""Cut the members into bands, so that half the pairs and O(n) memory serve any number of clusters.

A band holds either several whole cells or rows of just one. A row's sum of distances to a cluster
that lies within one band is complete within one tile, and can go straight into a running minimum.
Only sums to clusters that span the current band have to be carried: for one labeling, one at most.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..inputs.cells import NOISE, Cells
from ..support.arrays import Integers


@dataclass(frozen=True)
class Band:
    span: slice  # its positions in the walk's order
    slots: slice  # its cells, as places in `Layout.cell_order`
    reach: slice  # the positions of those cells in full

    @property
    def rows(self) -> int:
        return self.span.stop - self.span.start

    @property
    def mixed(self) -> bool:
        return self.slots.stop - self.slots.start > 1

    @property
    def closes(self) -> bool:
        """Whether its cells end here."""
        return self.span.stop == self.reach.stop


class Layout:
    """The order of a walk, in which cells are contiguous. Those marked `leading` go before all others."""

    def __init__(
        self, cells: Cells, max_rows: int, max_cells: int, leading: NDArray[np.bool_] | bool = False
    ):
        partition = cells.partition
        self.cells = cells
        self.n = partition.n
        self._split = cells.split
        # Small cells go first, to share bands, unless that would tear the clusters that they make up.
        last = (partition.sizes > max_rows) & (not cells.shared)
        self.cell_order: Integers = np.argsort(last - 2 * leading, kind="stable")
        self.clusters: Integers = cells.clusters[:, self.cell_order]  # [labeling][slot]
        self.sizes: Integers = partition.sizes[self.cell_order]
        self.starts: Integers = np.concatenate([[0], np.cumsum(self.sizes)])
        self.bands = self._cut(max_rows, max_cells)

        # The positions between which each cluster lies, and the bands that hold those.
        self.begins, self.ends = self._extents()
        cuts = np.array([band.span.stop for band in self.bands])
        self._first_bands = np.searchsorted(cuts, self.begins, side="right")
        self._last_bands = np.searchsorted(cuts, self.ends)
        self.spanning: NDArray[np.bool_] = self._first_bands < self._last_bands

    @cached_property
    def slots(self) -> Integers:
        """Of each position."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def order(self) -> Integers:
        """The member at each position."""
        partition = self.cells.partition
        shifts = partition.starts[self.cell_order] - self.starts[:-1]
        return partition.order[np.arange(self.n) + shifts[self.slots]] if shifts.any() else partition.order

    @cached_property
    def places(self) -> Integers:
        """Each member's position."""
        places = np.empty(self.n, np.intp)
        places[self.order[: self.n]] = np.arange(self.n)
        return places

    def _cut(self, max_rows: int, max_cells: int) -> list[Band]:
        bands: list[Band] = []
        slot = 0
        while slot < len(self.sizes):
            start = int(self.starts[slot])
            limit = min(start + max_rows, self._split if self._split and start < self._split else self.n)
            fitting = int(np.searchsorted(self.starts, limit, side="right")) - 1
            end = max(slot + 1, min(fitting, slot + max_cells))
            reach = slice(start, int(self.starts[end]))
            rows = reach.stop - start
            pieces = -(-rows // max_rows)
            cuts = [start + rows * piece // pieces for piece in range(pieces + 1)]
            bands += [Band(slice(*ends), slice(slot, end), reach) for ends in pairwise(cuts)]
            slot = end
        return bands

    def _extents(self) -> tuple[Integers, Integers]:
        begins, ends = (
            np.full(len(self.cells.sizes) + 1, self.n),
            np.zeros(len(self.cells.sizes) + 1, np.intp),
        )
        for clusters in self.clusters:
            np.minimum.at(begins, clusters, self.starts[:-1])
            np.maximum.at(ends, clusters, self.starts[1:])
        return begins[:NOISE], ends[:NOISE]

    def append_sample(self, members: Integers) -> None:
        """They take the positions from n on, in no band, so they can be a tile's rows but not its columns."""
        self.order = np.concatenate([self.order, members])

    @property
    def has_sample(self) -> bool:
        return len(self.order) > self.n

    def most_open(self, counted: NDArray[np.bool_] | slice = slice(None)) -> int:
        """The most of these clusters that any band lies in or between the ends of."""
        begun, ended = (
            np.bincount(bands[counted], minlength=len(self.bands))
            for bands in (self._first_bands, self._last_bands)
        )
        return int((np.cumsum(begun - ended) + ended).max())

    @cached_property
    def _farthest(self) -> dict[int, int]:
        """For the end of each band, the farthest end of a cluster that has begun by then."""
        cuts = [band.span.stop for band in self.bands]
        farthest = np.array(cuts)
        np.maximum.at(farthest, self._first_bands, self.ends)
        return dict(zip(cuts, np.maximum.accumulate(farthest).tolist(), strict=True))

    @property
    def walked(self) -> list[Band]:
        """The bands that have a strip."""
        split = self._split
        return (
            self.bands if split is None else [band for band in self.bands if band.span.start < split < self.n]
        )

    def start_of_strip(self, band: Band) -> int:
        """A band is measured against the positions from this one on."""
        return max(band.span.start, self._split or 0)

    def end_of_strip(self, band: Band, between_clusters: bool) -> int:
        return self.n if between_clusters else self._farthest[band.span.stop]

    def after(self, band: Band) -> int:
        """Where its strip leaves the band."""
        return max(band.span.stop, self._split or 0)

    def shares(self, between_clusters: bool) -> list[float]:
        """Each walked band's share of the work."""
        pairs = [
            band.rows * (self.end_of_strip(band, between_clusters) - self.start_of_strip(band))
            for band in self.walked
        ]
        total = sum(pairs)
        return [count / total for count in pairs]
