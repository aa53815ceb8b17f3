"""How well each member is mixed with other batches. `batches` and `clusters` have the same members."""

import math

import numpy as np
from numpy.typing import NDArray

from ..backends.protocol import Backend
from ..inputs import TIE, Data, JointLabelings, Partition, Source
from ..support import Advance, Floats, Integers, part_of
from ..tiling import FusedReductions
from .batch_neighbours import N_NEAREST, Nearest
from .centroids import centroids_of
from .cluster_sums.row_means import silhouette_widths
from .gathering import silhouettes_of
from .graph.nearest import find_neighbours

NEIGHBOURHOOD = 90  # rows, with the row itself
PERPLEXITY = 30
MAX_WEIGHED = 2**22  # distances at once. That is done on the host, for which a GPU's block is too large
STEEPEST = 1000.0  # a decay that leaves no weight at the neighbour of that rank


class Batched:
    """Clusters, each split into its batches."""

    def __init__(self, clusters: Partition, batches: Integers):
        self.clusters = clusters
        self.batches = batches
        self.parts = _regrouped(clusters, clusters.codes * (int(batches.max()) + 1) + batches)
        self.n_batches = np.bincount(clusters.codes[self.parts.order[self.parts.starts]])  # of each cluster
        self.scored = (self.n_batches > 1) & (self.n_batches < clusters.sizes)


def _regrouped(partition: Partition, keys: Integers, members: Integers | None = None) -> Partition:
    """All of its members or some, by other labels."""
    labels, codes, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    rows = partition.members if members is None else partition.rows_of(members)
    return Partition(labels, codes, sizes, partition.row_labels, rows)


def batch_widths(backend: Backend, source: Source, data: Data, batched: Batched, advance: Advance) -> Floats:
    """Silhouettes inside each cluster, with batches as labels. NaN in the clusters that are not scored."""
    clusters, widths = batched.clusters, np.full(batched.clusters.n, np.nan)
    pairs = np.square(clusters.sizes, dtype=float) * batched.scored
    for cluster in np.flatnonzero(batched.scored).tolist():
        members = clusters.members_of(cluster)
        inside = _regrouped(clusters, batched.batches[members], members)
        step = part_of(advance, pairs[cluster] / pairs.sum())
        (widths[members],) = silhouettes_of(backend, source, data, [inside], step)
    return widths


def pooled_widths(backend: Backend, data: Data, batched: Batched) -> Floats:
    """The same, against all other batches as one. It takes a metric whose sums have a closed form."""
    clusters, parts = batched.clusters, batched.parts
    own, whole = (
        centroids_of(backend, data.over(each.members), each)
        .row_means(FusedReductions(True), lambda _: None)
        .own_sums
        for each in (parts, clusters)
    )
    others = backend.xp.asarray(clusters.sizes[clusters.codes] - parts.sizes[parts.codes])
    widths = backend.to_host(silhouette_widths(backend, own, (whole - own) / others, parts))
    return np.where(batched.scored[clusters.codes], widths, np.nan)


def neighbourhoods(
    backend: Backend, data: Data, batched: Batched, advance: Advance
) -> tuple[Floats, Nearest]:
    """The effective number of batches among each member's neighbours, in any cluster, and the nearest few."""
    joint, data = JointLabelings([batched.clusters]), data.over(batched.clusters.members)
    neighbours, how_far = find_neighbours(backend, data, joint, NEIGHBOURHOOD - 1, advance)
    n_batches = int(batched.batches.max()) + 1
    # For ties, as rows often come batch by batch.
    lots = np.random.default_rng(0).permutation(len(neighbours))

    def of_block(span: slice) -> tuple[Floats, Integers, NDArray[np.bool_]]:
        partners, distances = neighbours[span].astype(np.intp), how_far[span]
        count = len(partners)
        weights = _weigh(distances)
        places = np.arange(count)[:, None] * n_batches + batched.batches[partners]
        shares = np.bincount(places.ravel(), weights.ravel(), count * n_batches).reshape(count, -1)
        order, tied = np.tile(np.arange(partners.shape[1]), (count, 1)), (np.diff(distances) <= 0).any(axis=1)
        order[tied] = np.lexsort((lots[partners[tied]], distances[tied]))
        last, farthest = np.take_along_axis(distances, order[:, [N_NEAREST - 1, -1]], axis=1).T
        nearest = np.take_along_axis(partners, order[:, :N_NEAREST], axis=1)
        return 1 / np.vecdot(shares, shares), nearest, last < farthest * (1 - TIE)

    width = max(NEIGHBOURHOOD, n_batches) * max(1, backend.block_size // MAX_WEIGHED)
    found = zip(*backend.map_blocks(of_block, len(neighbours), width), strict=True)
    counts, nearest, known = map(np.concatenate, found)
    return counts, Nearest(nearest, known)


def _weigh(distances: Floats) -> Floats:
    """Weights that fall exponentially along each ascending line, just so fast that they have the perplexity.

    Where that many neighbours tie for nearest, no decay is fast enough, and those share the weight.
    """
    from scipy.optimize.elementwise import find_root  # slow to import

    gaps = distances - distances.min(axis=1, keepdims=True)
    gaps[gaps <= TIE * distances] = 0
    weights = (gaps == 0).astype(np.float64)
    solvable = np.flatnonzero(gaps[:, PERPLEXITY - 1])
    gaps = np.minimum(gaps[solvable] / gaps[solvable, PERPLEXITY - 1, None], 1e300)

    def excess_entropy(log_decay: Floats, lines: Integers) -> Floats:
        exponents = np.exp(log_decay)[:, None] * gaps[lines]
        terms = np.exp(-exponents)
        totals = terms.sum(axis=1)
        return np.log(totals / PERPLEXITY) + np.vecdot(terms, exponents) / totals

    if len(solvable):
        bracket = -np.log(gaps.max(axis=1)), math.log(STEEPEST)
        root = find_root(excess_entropy, bracket, args=(np.arange(len(gaps)),), tolerances={"xatol": 1e-12})
        weights[solvable] = np.exp(-np.exp(root.x)[:, None] * gaps)
    return weights / weights.sum(axis=1, keepdims=True)
