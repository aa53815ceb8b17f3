"""Sparse rows' mean squared distances to the clusters, in closed form."""

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array

from ...backends.protocol import Backend, Wanted
from ...inputs.partition import Partition
from ...inputs.sparse_points import SparsePoints
from ...pairs.row_tally import RowMeans, RowTally
from ...support.arrays import Floats, spans
from ...support.csr import for_entries, squared_lengths
from ...support.progress import Advance
from .dense import Centroids
from .sparse_means import DENSE_TABLE

TRUSTED_MEAN = 1 / 16  # of the squared lengths that it is made from


def sparse_closed_form_means(
    backend: Backend,
    points: SparsePoints,
    partition: Partition,
    wanted: Wanted,
    find_centroids: Callable[[], Centroids],
    advance: Advance,
) -> RowMeans:
    """The mean of |x - y|^2 over a cluster is |x|^2 + mean |y|^2 - 2 x . mean y.

    Only the blocks where that cancels take the centroids, which cost several times as much.
    """
    rows, codes, sizes, k = points.whole(), partition.codes, partition.sizes, partition.k
    owners = for_entries(rows, codes.astype(rows.indices.dtype))
    entries = coo_array((rows.data, (rows.indices, owners)), shape=(rows.shape[1], k))
    sums = entries.toarray() if math.prod(entries.shape) <= DENSE_TABLE else entries.tocsr()
    lengths = squared_lengths(rows)
    mean_lengths = np.add.reduceat(lengths[partition.order], partition.starts) / sizes
    tally, ones, clusters = RowTally(backend, partition.n, wanted.runner_up), np.ones(k), np.arange(k)

    def offer(span: slice, means: Floats) -> None:
        own = codes[span], np.arange(means.shape[1])
        tally.offer(span, means, ones, clusters, own)
        tally.own_sums[span] *= np.where(sizes[codes[span]] > 1, sizes[codes[span]], 0)

    def offer_unshifted(span: slice) -> bool:
        products = rows[span] @ sums
        products = products if isinstance(products, np.ndarray) else products.toarray()
        both = mean_lengths[:, None] + lengths[span]
        means = both - 2 * (products / sizes).T
        doubtful = means < TRUSTED_MEAN * both
        doubtful[codes[span], np.arange(means.shape[1])] &= sizes[codes[span]] > 1
        if trusted := not doubtful.any():
            offer(span, means)
        return trusted

    blocks = spans(partition.n, backend.block_size // max(points.width, k))
    left = []
    for span, done in zip(blocks, backend.map(offer_unshifted, blocks), strict=True):
        if done:
            advance(1 / len(blocks))
        else:
            left.append(span)
    if left:
        centroids = find_centroids()
        variances = (centroids.within / sizes)[:, None]

        def offer_exactly(span: slice) -> None:
            offer(span, centroids.squared_distances(slice(0, k), rows[span]) + variances)

        for _ in backend.map(offer_exactly, left):
            advance(1 / len(blocks))
    return tally.finish(error_bound=1e-9)
