"""Centroids of sparse points. They hold no more entries than the points do, for any number of clusters."""

import math
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array

from ...inputs.data.sparse_points import SparsePoints
from ...support import Advance, Floats, Integers, part_of
from ...support.csr import dense_product, for_entries, reduce_rows, squared_lengths
from ...tiling import FusedReductions, RowMeans, RowTally
from .base import CLOSED_FORM_ERROR, Centroids
from .dense import DenseCentroids
from .passes import measure_own
from .sparse_means import DENSE_TABLE, SparseMeans

TRUSTED_MEAN = 1 / 16  # of the squared lengths that it is made from


class SparseCentroids(Centroids):
    points: SparsePoints

    @cached_property
    def means(self) -> SparseMeans:  # type: ignore[override]
        partition = self.partition
        return SparseMeans(self.points.whole(), partition.codes, partition.masses, weights=partition.weights)

    @cached_property
    def squares(self) -> Floats:
        return self.map_shards(measure_own)[1][0]

    @cached_property
    def _dense(self) -> Centroids:
        return DenseCentroids(self.backend, self.points.filled(), self.partition)

    def _sum_by_feature(self) -> tuple[Floats, Floats, Floats]:
        between, within = self._overall[0].scatter_by_column(), self.means.scatter_by_column()
        return within.sum(axis=0), between.sum(axis=0), reduce_rows(within, within.data, np.hypot)

    def _mean_of_centroids(self) -> SparseMeans:
        masses = self.partition.masses
        return SparseMeans(
            self.means.high, np.zeros(len(masses), np.intp), masses.sum()[None], self.means.low, masses
        )

    def _sum_exactly(self, clusters: Integers) -> None:
        self.means.make_exact(clusters)

    def row_means(self, wanted: FusedReductions, advance: Advance) -> RowMeans:
        """The mean of |x - y|^2 over a cluster is |x|^2 + mean |y|^2 - 2 x . mean y.

        Only if that cancels does it take the centroids, which cost several times as much.
        """
        partition, rows = self.partition, self.points.whole()
        codes, masses, weights, k = partition.codes, partition.masses, partition.weights, partition.k
        owners = for_entries(rows, codes.astype(rows.indices.dtype))
        terms = rows.data if weights is None else rows.data * for_entries(rows, weights)
        entries = coo_array((terms, (rows.indices, owners)), shape=(rows.shape[1], k))
        sums = entries.toarray() if math.prod(entries.shape) <= DENSE_TABLE else entries.tocsr()
        lengths = squared_lengths(rows)
        weighted_lengths = lengths if weights is None else lengths * weights
        mean_lengths = np.add.reduceat(weighted_lengths[partition.order], partition.starts) / masses
        tally = RowTally(self.backend.xp, partition.n, wanted.runner_up)
        ones = np.ones(k)
        clusters = np.arange(k)

        def offer_block(span: slice) -> float:
            """The share of the rows that it settles."""
            terms = mean_lengths[:, None] + lengths[span]
            means = terms - 2 * (dense_product(rows[span], sums) / masses).T
            own, own_sizes = (codes[span], np.arange(means.shape[1])), partition.sizes[codes[span]]
            tally.offer(span, means, ones, clusters, own)
            tally.own_sums[span] *= np.where(own_sizes > 1, masses[codes[span]], 0)
            lost = means < TRUSTED_MEAN * terms
            lost[own] &= own_sizes > 1
            return 0 if lost.any() else len(own_sizes) / partition.n

        left = 1.0
        for share in self.backend.map_blocks(offer_block, partition.n, max(self.points.width, k)):
            if not share:
                return super().row_means(wanted, part_of(advance, left))
            advance(share)
            left -= share
        return tally.finish(CLOSED_FORM_ERROR)
