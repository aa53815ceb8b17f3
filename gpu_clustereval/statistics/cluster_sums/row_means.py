"""A row's mean distances to the clusters, for chosen rows."""

import numpy as np

from ...backends.protocol import Backend, ShardResult
from ...inputs import TIE, Data, Partition
from ...support import Array, Floats, Integers, numbered, spans
from ...tiling import RowMeans
from ..blocks import clusters_of, sum_by_group


def direct_means(
    backend: Backend, data: Data, partition: Partition, rows: Integers
) -> tuple[Floats, Floats, Integers]:
    """For these rows: the sum inside their cluster, the least mean to another, and that cluster."""
    own_sums, least, runner_up = np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows), np.intp)
    codes = backend.codes_of(partition)
    for span in spans(len(rows), min(256, 2**21 // partition.k)):
        sums = backend.map_shards(
            sums_to_clusters, data, codes, rows[span], partition.k, weights=partition.weights
        )[0]
        own = clusters_of(backend, partition, rows[span]), np.arange(sums.shape[1])
        own_sums[span] = sums[own]
        means = sums / partition.masses[:, None]
        means[own] = np.inf
        least[span] = means.min(axis=0)
        runner_up[span] = (means <= least[span] * (1 + TIE)).argmax(axis=0)
    return own_sums, least, runner_up


def sums_to_clusters(
    backend: Backend, data: Data, codes: Array, references: Integers, k: int, weights: Floats | None = None
) -> ShardResult:
    """[cluster][reference]"""
    sums = sum_by_group(
        backend,
        lambda span: data.distances(numbered(span), references),
        codes,
        k,
        len(references),
        data.width,
        weights=weights,
    )
    return backend.to_host(sums), []


def close_calls(backend: Backend, partition: Partition, means: RowMeans) -> Integers:
    """The rows whose two least means tie, or may be in the wrong order."""
    xp, codes = backend.xp, backend.codes_of(partition)
    scale = xp.maximum(means.least, means.own_sums / xp.asarray(partition.masses)[codes])
    close = means.second - means.least <= max(means.error_bound, 2 * TIE) * scale
    return backend.to_host(xp.flatnonzero(close))


def settle_runner_up(backend: Backend, data: Data, partition: Partition, means: RowMeans) -> Integers:
    """Each row's nearest other cluster. Close calls are measured directly, and the first of a tie wins."""
    close, runner_up = close_calls(backend, partition, means), backend.to_host(means.runner_up).copy()
    runner_up[close] = direct_means(backend, data, partition, close)[2]
    return runner_up


def silhouette_widths(
    backend: Backend, own_sums: Array, least: Array, partition: Partition, members: Integers | None = None
) -> Array:
    """Of these members, or of all. A row alone in its cluster scores 0, as does 0/0."""
    xp, widths = backend.xp, backend.xp.empty(len(own_sums))
    for span in spans(len(widths), backend.block_size):
        if members is None and partition.weights is None:  # this keeps the host from a pass over the rows
            others = xp.asarray(partition.sizes - 1.0)[backend.codes_of(partition)[span]]
        else:
            others = xp.asarray(partition.others(span if members is None else members[span]))
        own = own_sums[span] / xp.where(others > 0, others, 1.0)
        larger = xp.maximum(own, least[span])
        widths[span] = xp.where((others > 0) & (larger > 0), (least[span] - own) / larger, 0.0)
    return widths
