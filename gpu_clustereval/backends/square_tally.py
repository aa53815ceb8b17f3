"""Each cluster's sums of squared distances: to its own rows, and to all members of its labeling."""

import numpy as np

from ..inputs.cells import NOISE, Cells
from ..support.arrays import Array, Floats, Integers, spans
from .protocol import Backend


class SquareTally:
    def __init__(self, backend: Backend, cells: Cells, column_clusters: Integers):
        """`column_clusters` is [labeling][column], for whatever the tables' columns stand for."""
        self._backend = backend
        self._owners = cells.owners
        self._column_clusters = column_clusters
        self._on_device = backend.xp.asarray(column_clusters)
        self._of_lines = np.zeros((2, len(cells.sizes)))
        self._of_columns = backend.xp.zeros(column_clusters.shape)

    def add(self, columns: slice, squares: Array, clusters: Integers) -> None:
        """Take sums with a line for each of `clusters`. A pair counts once, whichever way round."""
        backend, xp, owners = self._backend, self._backend.xp, self._owners[clusters]
        ours = xp.asarray(clusters)[:, None]
        for span in spans(
            squares.shape[1], min(backend.longest_axis, backend.block_size // max(1, len(clusters)))
        ):
            block, place = squares[:, span], slice(columns.start + span.start, columns.start + span.stop)
            others = self._on_device[:, place][xp.asarray(owners)]
            inside, kept = (xp.where(mask, block, 0.0) for mask in (others == ours, others != NOISE))
            self._of_lines[0, clusters] += 2 * backend.to_host(inside.sum(axis=1))
            self._of_lines[1, clusters] += backend.to_host(kept.sum(axis=1))
            self._of_columns[:, place] += backend.sum_by(kept, owners, len(self._of_columns))

    def finish(self) -> Floats:
        totals, kept = self._of_lines.copy(), self._column_clusters != NOISE
        of_columns = self._backend.to_host(self._of_columns)[kept]
        totals[1] += np.bincount(self._column_clusters[kept], of_columns, totals.shape[1])
        return totals
