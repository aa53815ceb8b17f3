"""Confirm each labeling's least gap and greatest diameter in float64, after a walk in float32.

For every group of positions the kernels record the least distance between clusters and the greatest inside
one. Only the groups whose record is within rounding of the best are measured again.
"""

from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from ...inputs.points import Points
from ...support.arrays import Integers, spans
from ..bands import Layout
from ..extremes import Extremes
from ..protocol import Backend
from .launch import GROUP, blocks_for

NO_RECORDS = None, None, 0, 0
# With more pairs than both, ties are so many that a walk in float64 is quicker than tables.
FEW_PAIRS = 2**22
FEW_PAIRS_SHARE = 1 / 64


class Records:
    def __init__(self, backend: Backend, points: Points, layout: Layout, error_bound: float):
        self._backend = backend
        self._points = points
        self._layout = layout
        self._margin = 1 + error_bound
        labelings, groups = len(layout.clusters), blocks_for(layout.n, GROUP)
        self._records = cupy.zeros((labelings, 2, groups))
        self._records[:, 0] = np.inf
        clusters = cupy.asarray(np.ascontiguousarray(layout.clusters, np.int32))
        self.arguments: tuple[Any, ...] = self._records, clusters, labelings, groups

    def confirm(self, found: Extremes) -> NDArray[np.bool_]:
        """Corrects `found`, and returns the clusters that tie too often to be settled here."""
        layout, tied = self._layout, np.zeros(len(found.gaps) + 1, bool)  # the last is for noise
        for labeling, (least, greatest) in enumerate(self._records.get()):
            own, clusters = layout.cells.owners == labeling, layout.clusters[labeling]
            # Greatest distances count as negative, so that the least is the best.
            for sign, records, values in ((1, least, found.gaps), (-1, -greatest, found.diameters)):
                limit = records.min() * self._margin**sign
                if limit in (0, np.inf):  # exact, or there is no such pair
                    continue
                contending = np.append(own & (sign * values <= limit), False)
                columns = np.flatnonzero(contending[clusters][layout.slots])
                close = records <= limit
                close[1:] |= close[:-1].copy()  # a tile reaches into the next group
                rows = columns[close[columns // GROUP]]
                if len(rows) * len(columns) > max(FEW_PAIRS, FEW_PAIRS_SHARE * layout.n**2):
                    tied |= contending
                    continue
                best, holder = self._measure(rows, columns, clusters, sign)
                values[own] = sign * np.maximum(sign * values[own], best)
                values[holder] = sign * best
        return tied[:-1]

    def _measure(self, rows: Integers, columns: Integers, clusters: Integers, sign: int) -> tuple[float, int]:
        """The best signed distance between these positions, and the cluster of its row."""
        backend, layout, best = self._backend, self._layout, (np.inf, 0)
        side = max(1, min(backend.tile_side, backend.block_size // self._points.width))
        for some in (rows[span] for span in spans(len(rows), side)):
            ours = clusters[layout.slots[some]]
            for others in (columns[span] for span in spans(len(columns), side)):
                table = backend.distances(self._points, layout.order[some], layout.order[others])
                same = cupy.asarray(ours)[:, None] == cupy.asarray(clusters[layout.slots[others]])
                counted = same if sign < 0 else ~same
                if (split := layout.cells.split) is not None:
                    counted = counted & (cupy.asarray(some < split)[:, None] != cupy.asarray(others < split))
                of_rows = cupy.where(counted, sign * table, np.inf).min(axis=1).get()
                best = min(best, (float(of_rows.min()), int(ours[of_rows.argmin()])))
        return best
