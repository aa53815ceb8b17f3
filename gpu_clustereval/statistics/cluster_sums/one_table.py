"""The means of a few hundred rows from one table on the host. Setting a walk up would take longer."""

import numpy as np

from ...backends.protocol import Backend
from ...inputs.data.protocol import Data
from ...inputs.labels.partition import Partition
from ...support.arrays import Floats
from ...support.cancellation import measure_again
from ...tiling.row_tally import RowMeans, RowTally
from ...tiling.schedules import FusedReductions

MAX_CLUSTERS = 64
DIRECT_DIFFERENCES = 2**18  # up to so many, a product saves nothing
TRUSTED_PRODUCT = 1e-4  # a squared distance, beside the row's squared distance to the mean of all
MAX_REPAIRS = 1 / 16  # of the table
ERROR_BOUND = 1e-9


def means_from_one_table(
    backend: Backend, data: Data, partition: Partition, wanted: FusedReductions
) -> RowMeans:
    rows, clusters = np.arange(partition.n), np.arange(partition.k)
    table = None
    if data.has_product and partition.n**2 * data.width > DIRECT_DIFFERENCES:
        table = _by_product(backend, data)
    members = np.zeros((partition.k, partition.n))
    members[partition.codes, rows] = 1 if partition.weights is None else partition.weights
    sums = members @ (data.distances(rows, rows) if table is None else table)
    backend.pairs_measured += partition.n**2
    tally = RowTally(np, partition.n, wanted.runner_up)
    tally.offer(slice(None), sums, partition.masses, clusters, (partition.codes, rows))
    return tally.finish(0 if table is None else ERROR_BOUND)


def _by_product(backend: Backend, data: Data) -> Floats | None:
    """Euclidean distances, unless too many would lose their digits."""
    points = data.take(slice(None))
    shifted = points - points.sum(axis=0) / len(points)
    lengths = np.vecdot(shifted, shifted)
    table: Floats = shifted @ shifted.T
    table *= -2
    table += lengths[:, None]
    table += lengths
    diagonal, floors = table.ravel()[:: len(table) + 1], TRUSTED_PRODUCT * lengths
    diagonal[:] = np.inf
    if table.min() <= floors.max():
        inexact = table <= floors[:, None]
        if np.count_nonzero(inexact) > MAX_REPAIRS * table.size:
            return None
        measure_again(
            backend, table, inexact, lambda i, j: backend.row_sums(points[i] - points[j], True), data.width
        )
    diagonal[:] = 0
    return np.sqrt(table, out=table)
