"""The means of a few hundred rows from one table on the host. Setting a walk up would take longer."""

import numpy as np

from ...backends.cpu.product import FLOAT64_ERROR, product_table
from ...backends.protocol import Backend
from ...inputs import Data, Partition
from ...tiling import FusedReductions, RowMeans, RowTally

MAX_CLUSTERS = 64
DIRECT_DIFFERENCES = 2**18  # up to so many, a product saves nothing


def means_from_one_table(
    backend: Backend, data: Data, partition: Partition, wanted: FusedReductions
) -> RowMeans:
    rows, clusters = np.arange(partition.n), np.arange(partition.k)
    by_product = data.has_product and partition.n**2 * data.width > DIRECT_DIFFERENCES
    table = product_table(data, partition) if by_product else data.distances(rows, rows)
    members = np.zeros((partition.k, partition.n))
    members[partition.codes, rows] = 1 if partition.weights is None else partition.weights
    sums = members @ table
    backend.pairs_measured += partition.n**2
    tally = RowTally(np, partition.n, wanted.runner_up)
    tally.offer(slice(None), sums, partition.masses, clusters, (partition.codes, rows))
    return tally.finish(FLOAT64_ERROR if by_product else 0)
