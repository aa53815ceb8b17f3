"""Centroids and the scatter about them, in two passes over the rows in their stored order."""

from fractions import Fraction

import numpy as np

from ...backends.protocol import Backend, Passed
from ...inputs.partition import Partition
from ...inputs.points import Points
from ...support.arrays import Array, Floats, Integers, spans
from ..blocks import compare_clusters, sum_by_group
from .exact_sums import exact_column_sums

# Centroids closer than this share of their clusters' spread are told apart by exact sums.
CLOSE_CENTROIDS = 1e-4
TRUSTED_PRODUCT = 1e-4  # a squared distance from the product form, beside the squared lengths


class Centroids:
    """Each centroid is `high + low`, so that its digits survive any offset of the data."""

    def __init__(self, backend: Backend, points: Points, partition: Partition):
        self.backend = backend
        self.points = points
        self.partition = partition
        self.codes = backend.indices(partition.codes)
        self.squares: Array = None  # each member's squared distance to its centroid
        self._exact: set[int] = set()

        rough = self._mean_less()
        error = self._mean_less(rough)
        self.high = rough + error
        rounded = self.high - rough
        self.low = (rough - (self.high - rounded)) + (error - rounded)
        self._sum_scatter()
        # Far from the origin, or where a cluster's rows are equal, the rough mean's error shows.
        if (np.sqrt(backend.to_host(backend.row_sums(error, squared=True))) > 1e-12 * self.spreads).any():
            self._mean_less(rough, error)
            self._sum_scatter()

    def _mean_less(self, *centroid_parts: Array) -> Array:
        """Each cluster's mean of its rows less these. Notes the squared lengths of such differences."""
        partition = self.partition
        sums, squares = self.backend.across(
            _sum_rows, self.points, partition.codes, None, partition.k, centroid_parts
        )
        self.squares = squares[0] if squares else None
        return sums / self.backend.xp.asarray(partition.sizes)[:, None]

    def _sum_scatter(self) -> None:
        backend, partition = self.backend, self.partition
        self.within, lengths = np.zeros((2, partition.k))
        for span in spans(partition.n, max(backend.block_size, partition.k)):
            squares, codes = self.squares[span], self.codes[span]
            self.within += backend.to_host(backend.sum_by(squares, codes, partition.k))
            lengths += backend.to_host(backend.sum_by(backend.xp.sqrt(squares), codes, partition.k))
        self.spreads = lengths / partition.sizes

    def residuals(self, members: Integers) -> Array:
        """These rows less their centroids."""
        block, codes = self.points.take(members), self.codes[self.backend.xp.asarray(members)]
        block -= self.high.take(codes, axis=0)
        block -= self.low.take(codes, axis=0)
        return block

    def deviations(self) -> Floats:
        """The centroids less the overall mean."""
        _, offsets, mean = self._about_largest_cluster()
        between = self.partition.sizes @ np.square(offsets - mean).sum(axis=1)
        if self.partition.k > 1 and between < CLOSE_CENTROIDS**2 * self.within.sum():
            self._make_exact(np.arange(self.partition.k))
            _, offsets, mean = self._about_largest_cluster()
        return offsets - mean

    def between(self) -> Floats:
        """Each cluster's size times its centroid's squared distance to the overall mean."""
        return self.partition.sizes * np.square(self.deviations()).sum(axis=1)

    def total(self, squared: bool = True) -> float:
        """The sum of the rows' distances to the overall mean, in a pass of its own."""
        origin, _, mean = self._about_largest_cluster()
        parts = self.high[origin], self.low[origin] + self.backend.xp.asarray(mean)
        return self.backend.across(_sum_lengths, self.points, self.partition.codes, None, parts, squared)[0]

    def worst_ratios(self, spreads: Floats) -> Floats:
        """Each cluster's Davies-Bouldin ratio."""

        def gaps_between(rows: slice, columns: slice) -> Array:
            return self.backend.xp.sqrt(self.squared_distances(columns, self.high[rows], self.low[rows]).T)

        worst, _ = compare_clusters(self.backend, spreads, gaps_between, self.points.width)
        close = np.flatnonzero((worst > 1 / CLOSE_CENTROIDS) & (self.spreads > 0))
        if close.size:
            self._make_exact(close)
            worst, _ = compare_clusters(self.backend, spreads, gaps_between, self.points.width)
        return worst

    def squared_distances(self, clusters: slice, block: Array, block_low: Array | None = None) -> Array:
        """From these centroids (lines) to the rows of `block + block_low` (columns)."""
        return squares_to_centroids(self.backend, self.high[clusters], self.low[clusters], block, block_low)

    def _about_largest_cluster(self) -> tuple[int, Floats, Floats]:
        """That cluster, and the offsets from its centroid of all centroids and of the overall mean."""
        origin = int(self.partition.sizes.argmax())
        offsets = self.backend.to_host((self.high - self.high[origin]) + (self.low - self.low[origin]))
        return origin, offsets, self.partition.sizes @ offsets / self.partition.n

    def _make_exact(self, clusters: Integers) -> None:
        for cluster in set(clusters.tolist()) - self._exact:
            self._exact.add(cluster)
            members = self.partition.members_of(cluster)
            own, codes = self.points.among(members), np.zeros_like(members)
            means = self.backend.across(exact_column_sums, own, codes, None)[0] / len(members)
            high = [float(mean) for mean in means]
            low = [float(mean - Fraction(part)) for mean, part in zip(means, high, strict=True)]
            parts = self.backend.xp.asarray(np.array([[high], [low]]))
            self.high[cluster], self.low[cluster] = parts[:, 0]
            _, (squares,) = self.backend.across(_sum_rows, own, codes, None, 1, tuple(parts))
            self.squares[self.backend.xp.asarray(members)] = squares


def squares_to_centroids(
    backend: Backend, high: Array, low: Array, block: Array, block_low: Array | None = None
) -> Array:
    origin = high[0]
    centres, rows = (high - origin) + low, block - origin
    if block_low is not None:
        rows += block_low
    squares = backend.squared_distances(centres, rows)
    lengths = backend.row_sums(centres, squared=True) + backend.row_sums(low, squared=True)
    lines, columns = backend.xp.nonzero(squares <= TRUSTED_PRODUCT * lengths[:, None])
    for span in spans(len(lines), backend.block_size // block.shape[1]):
        i, j = lines[span], columns[span]
        differences = (high[i] - block[j]) + (low[i] if block_low is None else low[i] - block_low[j])
        squares[i, j] = backend.row_sums(differences, squared=True)
    return squares


def _sum_rows(
    backend: Backend, points: Points, codes: Integers, _: None, k: int, centroid_parts: tuple[Array, ...]
) -> Passed:
    if not centroid_parts:
        return sum_by_group(backend, points.take, codes, k, points.width), []
    xp = backend.xp
    parts, on_device, squares = (
        list(map(xp.asarray, centroid_parts)),
        backend.indices(codes),
        xp.empty(len(codes)),
    )

    def differences(span: slice) -> Array:
        block = points.take(span)
        for part in parts:
            block -= part.take(on_device[span], axis=0)
        squares[span] = backend.row_sums(block, squared=True)
        return block

    return sum_by_group(backend, differences, codes, k, points.width), [squares]


def _sum_lengths(
    backend: Backend, points: Points, codes: Integers, _: None, mean_parts: tuple[Array, ...], squared: bool
) -> Passed:
    parts = list(map(backend.xp.asarray, mean_parts))

    def of_block(span: slice) -> float:
        block = points.take(span)
        for part in parts:
            block -= part
        squares = backend.row_sums(block, squared=True)
        return float((squares if squared else backend.xp.sqrt(squares)).sum())

    return sum(backend.map_blocks(of_block, len(codes), points.width)), []
