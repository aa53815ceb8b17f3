"""Which clusters may be one, and which hold together badly.

Silhouettes are small throughout where features are many, so rows are held against their own cluster's.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...inputs import Partition
from ...statistics.between_clusters.cluster_distances import ClusterDistances
from ...support import Floats, Integers
from ..evaluation import Evaluation
from ..partitions import cluster_numbers
from .picking import TINY_ROWS

# A row's margin is how much farther its runner-up is than its own cluster. It is on the border if that is
# under this part of the median. One Gaussian or uniform group that is cut in two has about 13% of its rows
# there, and two Gaussians four deviations apart have about 6%.
BORDER_WIDTH = 0.25
BORDER_SHARE = 0.09
DISTINCT_MARGIN = 0.65  # a median above this shows a cluster of its own, though its neighbour reaches it
MIN_BORDER_ROWS = 3
NEIGHBOURLY = 0.25  # the share of a cluster's rows whose runner-up is the other
TOUCHING = 2.5  # the least distance between them, in steps from a row to its nearest
MISPLACED_SHARE = 0.25
ENCLOSING_SHARE = 0.1
FAINT_SILHOUETTE = 0.05
FAINT_PART = 0.25  # of the median cluster's silhouette


class Alike(NamedTuple):
    first: int  # clusters, by their place in label order
    second: int
    border_share: float  # of the rows that have the other as their runner-up


@dataclass(frozen=True)
class ClusterDoubts:
    """For a labeling whose rows have runners-up."""

    partition: Partition
    result: Evaluation
    distances: ClusterDistances | None = None
    measured: Integers | None = None  # the clusters that `distances` has, ascending, unless it has all

    @cached_property
    def _widths(self) -> Floats:
        return np.delete(self.result.rows["silhouette"], self.result.noise_rows)

    @cached_property
    def runners_up(self) -> Integers:
        """The cluster that is each member's."""
        return cluster_numbers(self.result, "runner_up")

    @cached_property
    def misplaced(self) -> Floats:
        """Each cluster's share of rows that are nearer to another, on average."""
        return self.partition.sum_by_cluster(self._widths < 0) / self.partition.masses

    @cached_property
    def alike(self) -> list[Alike]:
        """Neighbours with a crowded border, the most crowded first."""
        return sorted(self._find_alike(), key=lambda pair: -pair.border_share)

    @cached_property
    def loose(self) -> Integers:
        """The worst first. A ring's rows may be nearer to what it encloses, and yet it stands apart."""
        found = np.flatnonzero((self.misplaced >= MISPLACED_SHARE) & ~self.parted)
        return found[np.argsort(-self.misplaced[found], kind="stable")]

    @cached_property
    def faint(self) -> Integers:
        """Those that are not loose, but far less distinct than the others, as one of leftovers is."""
        widths = self.result.clusters["silhouette"]
        faint = (widths < min(FAINT_SILHOUETTE, FAINT_PART * np.median(widths))) & ~self.enclosing
        return np.setdiff1d(np.flatnonzero(faint & (self.partition.sizes >= TINY_ROWS)), self.loose)

    @cached_property
    def parted(self) -> NDArray[np.bool_]:
        separation = self.result.separation
        return separation.parted if separation else np.zeros(self.partition.k, bool)

    @property
    def enclosing(self) -> NDArray[np.bool_]:
        """Those that are parted from the others, and yet have rows that are nearer to one, as a ring has."""
        return self.parted & (self.misplaced > ENCLOSING_SHARE)

    @cached_property
    def _touching(self) -> NDArray[np.bool_]:
        assert self.distances is not None
        spacings = self.distances.spacings
        return self.distances.least / TOUCHING <= np.maximum.outer(spacings, spacings)

    def alike_to(self, cluster: int) -> list[int]:
        return sorted(pair.first + pair.second - cluster for pair in self.alike if cluster in pair[:2])

    def _places(self, *pair: int) -> tuple[int, ...] | None:
        """In `distances`."""
        if self.measured is None:
            return None if self.distances is None else pair
        return (
            tuple(self.measured.searchsorted(pair).tolist()) if np.isin(pair, self.measured).all() else None
        )

    def _may_touch(self, *pair: int) -> bool:
        if self.parted[list(pair)].any():
            return False
        return (places := self._places(*pair)) is None or bool(self._touching[places])

    def _find_alike(self) -> Iterator[Alike]:
        partition, k = self.partition, self.partition.k
        keys = partition.codes.astype(np.int64) * k + self.runners_up
        margins = self._widths / np.maximum(1 - self._widths, 1e-9)
        order = np.lexsort((margins, keys))
        weights = np.ones(partition.n) if partition.weights is None else partition.weights
        counted = partition.row_weights and partition.row_weights.counts
        copies = np.rint(weights * partition.mass_to_rows) if counted else np.ones(partition.n)
        found, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        enough = np.add.reduceat(copies[order], starts) >= MIN_BORDER_ROWS
        members = {
            divmod(key, k): order[start : start + count]
            for key, start, count in np.c_[found, starts, counts][enough].tolist()
        }
        for (first, second), there in members.items():
            if first > second or (back := members.get((second, first))) is None:
                continue
            sides = there, back
            masses = np.array([weights[side].sum() for side in sides])
            if (masses / partition.masses[[first, second]]).max() < NEIGHBOURLY:
                continue
            usual = [max(0.0, _median(margins[side], weights[side])) for side in sides]
            if max(usual) > DISTINCT_MARGIN:
                continue
            borders = [
                side[margins[side] <= BORDER_WIDTH * each] for side, each in zip(sides, usual, strict=True)
            ]
            on_border = np.array([weights[border].sum() for border in borders])
            # A border has two sides: a wide cluster's rows may reach a tight one that is distinct.
            thinnest, share = (on_border / masses).min(), on_border.sum() / masses.sum()
            crowded = share >= BORDER_SHARE and thinnest >= BORDER_SHARE / 4
            if (
                crowded
                and copies[np.concatenate(borders)].sum() >= MIN_BORDER_ROWS
                and self._may_touch(first, second)
            ):
                yield Alike(first, second, float(share))


def _median(ascending: Floats, weights: Floats) -> float:
    ends = np.cumsum(weights)
    low, high = (ascending[ends.searchsorted(ends[-1] / 2, side)] for side in ("left", "right"))
    return float(low + high) / 2
