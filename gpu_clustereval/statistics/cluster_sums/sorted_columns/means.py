"""Each row's mean distances to the clusters, with a limited number of rows sorted at a time."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ....backends.protocol import Backend, ShardResult
from ....inputs import Data, Partition
from ....support import Advance, Array, Floats, Integers, is_mapped, numbered, part_of, spans, xp_of
from ....tiling import FusedReductions, RowMeans, RowTally
from ...batches import in_batches
from ...centroids.base import CLOSED_FORM_ERROR
from .gaps import sort_rows
from .sums import Cluster, SortedRows

MAX_ROWS = 2**22  # a longer running total could round by more than is promised
MIN_TASKS = 6  # for the threads
MAX_PARTS = 8  # of points in the host's memory. Each part is sorted once for every other


def rows_at_once(backend: Backend, data: Data) -> int:
    in_memory = backend.name == "numpy" and not is_mapped(data.values)
    values = max(backend.max_held_values // 2, in_memory * data.values.size // MAX_PARTS)
    return max(1, min(MAX_ROWS, values // data.width))


def means_by_column(
    backend: Backend, data: Data, partition: Partition, wanted: FusedReductions, advance: Advance
) -> RowMeans:
    """The clusters visit the rows, as many at a time as fit. One that does not fit comes in parts."""
    xp, limit, sizes = backend.xp, rows_at_once(backend, data), partition.sizes
    tally, masses = RowTally(xp, partition.n, wanted.runner_up), partition.masses
    for batch in in_batches(sizes.tolist(), limit):
        visitors = partition.order[partition.starts[batch.start] :][: sizes[batch].sum()]
        rows = np.arange(partition.n) if wanted.other_means else np.sort(visitors)
        among, codes = data.among(rows), partition.codes[rows] - batch.start
        references, parts = np.searchsorted(rows, visitors), spans(len(visitors), limit)
        step = part_of(advance, len(visitors) / partition.n / len(parts))
        if len(parts) == 1:
            shared = limit, sizes[batch], masses[batch], partition.weights_of(visitors), batch.start, wanted
            _, arrays = backend.map_shards(_tally_clusters, among, codes, references, *shared, advance=step)
            own_sums, least, second, runner_up = map(xp.asarray, arrays)
            found = RowMeans(own_sums, least, second, runner_up, 0)
        else:
            sums, to_one = xp.zeros((1, len(rows))), RowTally(xp, len(rows), wanted.runner_up)
            for part in parts:
                of_part = references[part], limit, partition.weights_of(visitors[part])
                passed = backend.map_shards(_sum_part, among, codes, *of_part, advance=step)
                sums += xp.asarray(passed[1][0])
            _offer(to_one, slice(None), sums, xp.asarray(codes), slice(0, 1), masses[batch], batch.start)
            found = to_one.finish()
        tally.absorb(found, slice(None) if wanted.other_means else xp.asarray(rows))
    return tally.finish(CLOSED_FORM_ERROR)


def _tally_clusters(
    backend: Backend,
    data: Data,
    codes: Integers,
    references: Integers,
    limit: int,
    sizes: Integers,
    masses: Floats,
    weights: Floats | None,
    first_cluster: int,
    wanted: FusedReductions,
    advance: Advance = lambda share: None,
) -> ShardResult:
    """The references are whole clusters of these sizes, and `codes` count from the first of them."""
    xp, everyone = backend.xp, Cluster(references, weights)
    clusters = [everyone.only(slice(*ends)) for ends in pairwise([0, *np.cumsum(sizes).tolist()])]
    tally, on_device = RowTally(xp, len(codes), wanted.runner_up), backend.indices(codes)

    def offer_to_others(span: slice, rows: SortedRows) -> Iterator[float]:
        def offer(some: slice) -> float:
            sums = rows.sums_to(clusters[some])
            _offer(tally, span, sums, on_device[span], some, masses[some], first_cluster)
            return len(sums) / len(clusters) * sums.shape[1] / len(codes)

        fitting = backend.block_size // (span.stop - span.start)
        together = max(1, min(fitting, math.ceil(len(clusters) / MIN_TASKS)))
        return backend.map_blocks(offer, len(clusters), backend.block_size // together)

    if wanted.other_means:
        for span in spans(len(codes), limit):
            list(map(advance, offer_to_others(span, sort_rows(backend, data, numbered(span)))))
    else:
        own_rows = np.split(
            np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=len(sizes)))[:-1]
        )

        def sum_inside(some: slice) -> float:
            for rows, cluster in zip(own_rows[some], clusters[some], strict=True):
                if len(rows):
                    own = sort_rows(backend, data, rows, threaded=False)
                    tally.own_sums[xp.asarray(rows)] = own.sums_to([cluster])[0]
            return (some.stop - some.start) / len(clusters)

        list(map(advance, backend.map_blocks(sum_inside, len(clusters), int(sizes.max()) * data.width)))
    return 0, list(tally.finish().arrays)


def _sum_part(
    backend: Backend,
    data: Data,
    codes: Integers,
    references: Integers,
    limit: int,
    weights: Floats | None,
    advance: Advance = lambda share: None,
) -> ShardResult:
    sums = backend.xp.empty(len(codes))
    for span in spans(len(codes), limit):
        sums[span] = sort_rows(backend, data, numbered(span)).sums_to([Cluster(references, weights)])[0]
        advance((span.stop - span.start) / len(codes))
    return 0, [sums]


def _offer(
    tally: RowTally, span: slice, sums: Array, codes: Array, some: slice, masses: Floats, first_cluster: int
) -> None:
    xp = xp_of(sums)
    clusters = xp.arange(some.start, some.stop)
    tally.offer(
        span, sums, xp.asarray(masses), first_cluster + clusters, xp.nonzero(clusters[:, None] == codes)
    )
