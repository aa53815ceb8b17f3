"""Centroids of sparse points. They hold no more entries than the points do, for any number of clusters."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ...backends.protocol import Backend
from ...inputs.partition import Partition
from ...inputs.sparse_points import SparsePoints
from ...support.arrays import Array, Floats, Integers, spans
from ...support.csr import Csr, spans_by_cost, squared_lengths
from .dense import CLOSE_CENTROIDS, Centroids
from .sparse_means import DENSE_TABLE, SparseMeans

TRUSTED_PRODUCT = 1e-2  # a squared distance beside the squared lengths, whose sums can be very long


class SparseCentroids(Centroids):
    """`high`, `low` and the blocks of rows are sparse."""

    points: SparsePoints

    def __init__(self, backend: Backend, points: SparsePoints, partition: Partition):
        self.backend = backend
        self.points = points
        self.partition = partition
        self.codes = partition.codes
        self._rows = points.whole()
        self._exact = set()
        self.means = SparseMeans(self._rows, partition.codes, partition.sizes)
        self._adopt_means()
        self.within = partition.sum_by_cluster(self.squares)
        self.spreads = partition.sum_by_cluster(np.sqrt(self.squares)) / partition.sizes

    def _adopt_means(self) -> None:
        self.high, self.low = self.means.high, self.means.low
        self.squares = self._measure_rows(self.means, self.codes)
        self._factors: dict[tuple[int, int], tuple[Any, Floats]] = {}
        vars(self).pop("_overall", None)

    def _measure_rows(self, means: SparseMeans, groups: Integers) -> Floats:
        def of_block(span: slice) -> Floats:
            return means.squared_distances(groups[span], self._rows[span])

        return np.concatenate(list(self.backend.map_blocks(of_block, len(groups), self.points.width)))

    @cached_property
    def _overall(self) -> SparseMeans:
        partition = self.partition
        together = np.zeros(partition.k, np.intp)
        return SparseMeans(self.high, together, np.array([partition.n]), self.low.data, partition.sizes)

    def between(self) -> Floats:
        def measure() -> Floats:
            together = np.zeros(self.partition.k, np.intp)
            return self.partition.sizes * self._overall.squared_distances(together, self.high, self.low.data)

        between = measure()
        if self.partition.k == 1 or between.sum() >= CLOSE_CENTROIDS**2 * self.within.sum():
            return between
        self._make_exact(np.arange(self.partition.k))
        return measure()

    def between_by_feature(self) -> Floats:
        self.between()  # makes the centroids exact where they nearly coincide
        return np.asarray(self._overall.scatter_by_column().toarray()[0])

    def total(self, squared: bool = True) -> float:
        squares = self._measure_rows(self._overall, np.zeros_like(self.codes))
        return float((squares if squared else np.sqrt(squares)).sum())

    def squared_distances(self, clusters: slice, block: Csr, block_low: Csr | None = None) -> Floats:
        centres, centre_lengths = self._factor(clusters)
        rows = self._shifted(block, block_low)
        products = rows @ centres
        lengths = centre_lengths[:, None] + squared_lengths(rows)
        squares: Floats = (
            lengths - 2 * (products if isinstance(products, np.ndarray) else products.toarray()).T
        )
        lines, columns = np.nonzero(squares <= TRUSTED_PRODUCT * lengths)
        for span in spans_by_cost(np.diff(block.indptr)[columns], self.backend.block_size):
            i, j = lines[span], columns[span]
            low = None if block_low is None else block_low[j].data
            squares[i, j] = self.means.squared_distances(i + clusters.start, block[j], low)
        return squares

    def to_midpoints(self, members: Integers, others: Array) -> Floats:
        """Squared, from these members to halfway between their own centroid and another."""
        squares, high, low = np.empty(len(members)), self.high, self.low
        for span in spans(len(members), self.backend.block_size // high.shape[1]):
            own, other = self.codes[members[span]], others[span]
            halfway = ((high[other] - high[own]) + (low[other] - low[own])) / 2
            squares[span] = squared_lengths(self._rows[members[span]] - high[own] - low[own] - halfway)
        return squares

    def _factor(self, clusters: slice) -> tuple[Any, Floats]:
        """These centroids as the columns of a product, and their squared lengths."""
        key = clusters.start, clusters.stop
        if key not in self._factors:
            centres = self._shifted(self.high[clusters], self.low[clusters])
            small = math.prod(self.high.shape) <= DENSE_TABLE
            self._factors[key] = (
                centres.T.toarray("C") if small else centres.T.tocsr(),
                squared_lengths(centres),
            )
        return self._factors[key]

    @cached_property
    def _origin(self) -> Csr:
        """The columns' medians. Only those that are mostly filled have one, so a shift adds few entries."""
        split = self.points.prepared.split
        origin = np.zeros((1, self.high.shape[1]))
        origin[0, split.common_columns] = np.median(split.common, axis=0)
        return csr_array(origin)

    def _shifted(self, block: Csr, block_low: Csr | None) -> Csr:
        if self._origin.nnz:
            block = block - self._origin[np.zeros(block.shape[0], np.intp)]
        return block if block_low is None else block + block_low

    def _make_exact(self, clusters: Integers) -> None:
        if new := set(clusters.tolist()) - self._exact:
            self._exact |= new
            self.means.make_exact(np.array(sorted(new)))
            self._adopt_means()
