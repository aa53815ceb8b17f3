"""Gower's sums where blanks give each pair its own denominator.

To rows that all have the same blanks, a row has just one. So a cluster is split by its patterns of blanks.
"""

import numpy as np

from ....backends.machines import Machine
from ....backends.protocol import Backend
from ....inputs import Data
from ....inputs.metrics.gower import TINY, find_patterns, shared_weights
from ....support import Array, Floats, Integers, spans
from .sums import Cluster, SortedRows

DIRECT_ROWS = 256  # of a cluster, in one table


def least_for_closed_form(machine: Machine, rows: int, width: int) -> float:
    """To fewer rows of one pattern than this, it is quicker to measure directly."""
    return machine.lookups(rows, width) / (rows * machine.pair("direct", width, False))


def sort_rows(backend: Backend, data: Data, rows: Integers, threaded: bool = True) -> SortedRows:
    gower = data.metric.gower
    return (RowsWithGaps if gower and gower.gaps.any() else SortedRows)(backend, data, rows, threaded)


class RowsWithGaps(SortedRows):
    def __init__(self, backend: Backend, data: Data, rows: Integers, threaded: bool):
        assert data.metric.gower
        self._gower = data.metric.gower
        self._examples, patterns = self._find_patterns(backend, data, rows)
        self._patterns = backend.xp.asarray(patterns)
        super().__init__(backend, data, rows, threaded)

    def _find_patterns(self, backend: Backend, data: Data, rows: Integers) -> tuple[Floats, Integers]:
        """A row of each pattern, and each row's pattern."""
        block = backend.to_host(data.take(rows))
        firsts, patterns = find_patterns(block, self._gower.asymmetric)
        return block[firsts], patterns

    def sums_to(self, clusters: list[Cluster]) -> Array:
        backend, xp = self.backend, self.backend.xp
        least = least_for_closed_form(backend.machine, len(self.rows), self.data.width)
        sums = xp.zeros((len(clusters), len(self.rows)))
        for total, cluster in zip(sums, clusters, strict=True):
            examples, patterns = self._find_patterns(backend, self.data, cluster.members)
            common = np.bincount(patterns) >= least
            for pattern in np.flatnonzero(common):
                shared = shared_weights(self._gower, examples[pattern, None], self._examples)[0]
                alike = super().sums_to([cluster.only(patterns == pattern)])[0]
                total += alike / xp.asarray(np.maximum(shared, TINY)).take(self._patterns)
            self._add_directly(total, cluster.only(~common[patterns]))
        return sums

    def _add_directly(self, total: Array, cluster: Cluster) -> None:
        members, weights = cluster
        for some in spans(len(members), DIRECT_ROWS):
            for span in spans(
                len(total), self.backend.block_size // max(some.stop - some.start, self.data.width)
            ):
                table = self.data.distances(members[some], self.rows[span])
                if weights is not None:
                    table *= self.backend.xp.asarray(weights[some])[:, None]
                total[span] += table.sum(axis=0)
