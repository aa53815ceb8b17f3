"""The clusters' matrices of moments M, which bounds.py defines, and their quadratic forms.

Clusters of like size are stacked, so that the number of calls grows with the work and not with the clusters.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....backends.protocol import Backend, ShardResult
from ....inputs import Data
from ....support import Array, Floats, Integers, spans
from ...centroids import Centroids
from ...centroids.dense_means import DenseMeans

ROW_COST = 32  # of fetching a row, in features


class Stack(NamedTuple):
    """Runs of equal groups in a sorted vector, the longest first."""

    groups: Integers
    starts: Integers
    counts: Integers

    def places(self, backend: Backend, span: slice | None = None) -> tuple[Array, Array]:
        """[group][step] in the vector, where a short run repeats its last. Then those that are no repeats."""
        xp, span = backend.xp, span or slice(0, int(self.counts[0]))
        steps, counts = xp.arange(span.start, span.stop), xp.asarray(self.counts)[:, None]
        return xp.asarray(self.starts)[:, None] + xp.minimum(steps, counts - 1), steps < counts


def stack_runs(backend: Backend, groups: Array, count: int, side: int) -> list[Stack]:
    """A stack holds one run, or as many as fit a block with a row for each step and a matrix for each run."""
    starts = backend.to_host(backend.xp.searchsorted(groups, backend.xp.arange(count + 1)))
    counts, stacks = np.diff(starts), []
    waiting = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    while len(waiting):
        fitting = max(1, backend.block_size // (side * (int(counts[waiting[0]]) + side)))
        some, waiting = waiting[:fitting], waiting[fitting:]
        stacks.append(Stack(some, starts[some], counts[some]))
    return stacks


@dataclass(frozen=True)
class Moments:
    clusters: Integers  # those for which a quadratic form is cheaper than their distances, ascending
    matrices: Array

    def forms(self, backend: Backend, stack: Stack, vectors: Array) -> Array:
        """a'Ma for vectors [group][step][feature], where the groups are places among the `clusters`."""
        first = int(stack.groups[0])
        chosen = slice(first, first + 1) if len(stack.groups) == 1 else backend.xp.asarray(stack.groups)
        terms = backend.product(vectors, self.matrices[chosen])
        terms *= vectors
        return sum_last(backend, terms)


def measure_moments(centroids: Centroids, variances: Floats) -> tuple[Floats, Moments]:
    """A bound on the top eigenvalue of each cluster's matrix, and the matrices that are worth keeping."""
    sizes, masses, side = centroids.partition.sizes, centroids.partition.masses, centroids.points.width + 1
    largest = np.argsort(-sizes, kind="stable")[: centroids.backend.max_held_values // side**2]
    kept = np.sort(largest[sizes[largest] >= 2 * (side - 1 + ROW_COST)])
    sums = centroids.map_shards(_sum_moments, variances, kept, weighted=True)[0]
    matrices = sums[len(sizes) :].reshape(-1, side, side)
    matrices /= masses[kept, None, None]
    return sums[: len(sizes)] / masses, Moments(kept, matrices)


def _sum_moments(
    backend: Backend,
    points: Data,
    codes: Array,
    means: DenseMeans,
    variances: Floats,
    kept: Integers,
    weights: Floats | None = None,
) -> ShardResult:
    """A bound on the top eigenvalue of each cluster's sum of products, and then the `kept` clusters' sums.

    Such bounds add up over any split of the rows.
    """
    xp, k, side = backend.xp, len(variances), points.width + 1
    order = xp.argsort(codes := backend.indices(codes), kind="stable")
    points, stacks = points.among(order), stack_runs(backend, codes[order], k, side)
    roots = None if weights is None else xp.asarray(np.sqrt(weights))[order]
    divisors = xp.asarray(np.where(variances > 0, variances, np.inf))
    total, is_kept = np.zeros(k + len(kept) * side**2), np.isin(np.arange(k), kept)
    matrices = total[k:].reshape(-1, side, side)

    def standardise(stack: Stack, span: slice | None = None) -> Array:
        (places, real), clusters = stack.places(backend, span), xp.asarray(stack.groups)[:, None]
        deviations = points.take(places.ravel()).reshape(*places.shape, side - 1)
        deviations -= means.high[clusters]
        deviations -= means.low[clusters]
        factors = (real & (divisors[clusters] < np.inf)) * (1.0 if roots is None else roots[places])
        terms = xp.empty((*places.shape, side))
        terms[:, :, -1] = (sum_last(backend, deviations, squared=True) / divisors[clusters] - 1) * factors
        deviations *= (factors * (-2 / xp.sqrt(divisors[clusters])))[:, :, None]
        terms[:, :, :-1] = deviations
        return terms

    def measure(span: slice) -> None:
        stack = stacks[span.start]
        length, keeping = int(stack.counts[0]), np.flatnonzero(is_kept[stack.groups])
        if length < side and not len(keeping):  # the Gram matrix has the same eigenvalues
            terms = standardise(stack)
            total[stack.groups] = _top_eigenvalues(backend, backend.product(terms, terms))
            return
        sums = xp.zeros((len(stack.groups), side, side))
        for some in spans(length, max(side, backend.block_size // side)):
            terms = standardise(stack, some).swapaxes(1, 2)
            sums += backend.product(terms, terms)
        total[stack.groups] = _top_eigenvalues(backend, sums)
        matrices[kept.searchsorted(stack.groups[keeping])] = backend.to_host(sums[xp.asarray(keeping)])

    list(backend.map_blocks(measure, len(stacks), backend.block_size))
    return total, []


def _top_eigenvalues(backend: Backend, symmetric: Array) -> Floats:
    """For each matrix at most: the fourth root of the sum of all eigenvalues' fourth powers."""
    squares = sum_last(backend, backend.product(symmetric, symmetric), squared=True)
    return backend.to_host(backend.row_sums(squares)) ** 0.25


def sum_last(backend: Backend, stacked: Array, squared: bool = False) -> Array:
    return backend.row_sums(stacked.reshape(-1, stacked.shape[2]), squared).reshape(stacked.shape[:2])
