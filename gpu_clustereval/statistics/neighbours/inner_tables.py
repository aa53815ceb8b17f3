"""Tables of direct distances inside clusters, from chosen rows."""

import math
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from ...backends.bands import Layout
from ...backends.protocol import Backend, Data
from ...inputs.cells import Cells
from ...inputs.partition import Partition
from ...support.arrays import Array, Integers, T, spans

# The positions of the columns, and the distances to them. Those to other clusters are FAR.
Pieces: TypeAlias = Iterator[tuple[slice, Array]]

FAR = 2.0**1000  # beyond any distance, and unlike infinity it can be rounded


class InnerTables:
    """Rows are positions in `layout`, where each cluster's members lie together and in order."""

    def __init__(self, backend: Backend, data: Data, partition: Partition):
        self.backend = backend
        self.data = data
        side = math.isqrt(backend.block_size)
        self._rows, self._columns = max(1, side // 4), side * 4
        self.layout = Layout(Cells([partition]), self._rows, self._rows)
        self._slots = backend.xp.asarray(self.layout.slots)

    def map(self, work: Callable[[Integers, Pieces], T], rows: Integers) -> Iterator[tuple[Integers, T]]:
        """`work` gets some of the ascending `rows` at a time."""
        tasks = []
        for band in self.layout.bands:
            if band.closes:
                first, stop = np.searchsorted(rows, [band.reach.start, band.reach.stop]).tolist()
                tasks += [(rows[span], band.reach, band.mixed) for span in spans(stop, self._rows, first)]
        return self.backend.map(lambda task: (task[0], work(task[0], self._pieces(*task))), tasks)

    def _pieces(self, rows: Integers, reach: slice, mixed: bool) -> Pieces:
        xp, order = self.backend.xp, self.layout.order
        for columns in spans(reach.stop, self._columns, reach.start):
            table = self.backend.distances(self.data, order[rows], order[columns])
            if mixed:
                table = xp.where(self._slots[xp.asarray(rows)][:, None] == self._slots[columns], table, FAR)
            yield columns, table
