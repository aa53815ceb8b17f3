"""A sparse matching, as a flow of one unit out of each row and into each column.

SciPy's sparse matching takes time in the square of the rows even on easy tables. This is the primal-dual
method in integers, so every round makes progress whatever the weights are.
"""

from itertools import cycle

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra, maximum_flow

from ...support import Integers

BITS_AT_ONCE = 4


class Transport:
    """Nodes are the rows, a spare row, the columns and a spare column. The spares take up what is unpaired.

    An edge leads from a row to a column. Its slack is the row's price, less the column's price and its
    weight. While no slack is negative and only edges without slack carry flow, a full flow is the heaviest.
    """

    def __init__(self, rows: Integers, columns: Integers):
        n_rows, n_columns = int(rows.max()) + 1, int(columns.max()) + 1
        self.size = n_rows + n_columns + 2
        # After the cells: each row to the spare column, then the spare row to each column and the spare.
        tails = [rows, np.arange(n_rows), np.full(n_columns + 1, n_rows)]
        heads = [columns, np.full(n_rows, n_columns), np.arange(n_columns + 1)]
        self.tails = np.concatenate(tails, dtype=np.int32)
        self.heads = np.concatenate(heads, dtype=np.int32) + (n_rows + 1)
        self.supply = np.repeat([1, n_columns, -1, -n_rows], [n_rows, 1, n_columns, 1])
        self.flow = np.zeros(len(self.tails), np.int32)
        self.prices = np.zeros(self.size, np.int64)

    def solve(self, weights: Integers) -> Integers:
        """The cells of a heaviest matching. Leading bits go first: they tie, so many rows move at once."""
        padded = np.pad(weights, (0, len(self.flow) - len(weights)))
        for shift in reversed(range(0, int(weights.max()).bit_length(), BITS_AT_ONCE)):
            self._fill(padded >> shift << shift, radius=1 << (shift + BITS_AT_ONCE))
        return np.flatnonzero(self.flow[: len(weights)])

    def _fill(self, weights: Integers, radius: int) -> None:
        """Completes the flow under new weights, from the prices so far."""
        self.prices[self.supply > 0] = np.iinfo(np.int64).min
        np.maximum.at(self.prices, self.tails, weights + self.prices[self.heads])
        slack = self._slack(weights)
        self.flow[slack > 0] = 0
        # From one end only, the shortest paths soon all share a root, and a round moves a single unit.
        directions = cycle((1, -1))
        while (excess := self._push(np.flatnonzero(slack == 0))).any():
            direction = next(directions)
            near = np.flatnonzero(slack <= radius)
            starts, ends, undone = self._arcs(near)
            lengths = np.pad(slack[near].astype(np.float64), (0, len(undone)))
            graph = csr_array((lengths, (starts, ends)[::direction]), shape=(self.size, self.size))
            roots = np.flatnonzero(direction * excess > 0)
            distances = dijkstra(graph, indices=roots, min_only=True, limit=radius)
            self.prices += direction * np.minimum(distances, radius).astype(np.int64)
            slack = self._slack(weights)
            if np.isinf(distances[direction * excess < 0]).any():
                radius *= 2

    def _push(self, tight: Integers) -> Integers:
        """Sends all the flow that the tight edges allow, and returns the excess that is left."""
        excess = self._excess()
        if not excess.any():
            return excess
        source, sink = self.size, self.size + 1
        unmet = np.flatnonzero(excess)
        starts, ends, undone = self._arcs(tight)
        starts = np.concatenate([starts, np.where(excess[unmet] > 0, source, unmet)], dtype=np.int32)
        ends = np.concatenate([ends, np.where(excess[unmet] > 0, unmet, sink)], dtype=np.int32)
        room = np.concatenate([np.full(len(tight), self.size), undone, abs(excess[unmet])], dtype=np.int32)
        sent = maximum_flow(csr_array((room, (starts, ends)), shape=(sink + 1, sink + 1)), source, sink).flow
        self.flow[tight] += csr_array(sent)[self.tails[tight], self.heads[tight]]
        return self._excess()

    def _arcs(self, edges: Integers) -> tuple[Integers, Integers, Integers]:
        """Starts and ends: along these edges, then back along those with flow. And the flow on the latter."""
        used = np.flatnonzero(self.flow)
        starts = np.concatenate([self.tails[edges], self.heads[used]])
        return starts, np.concatenate([self.heads[edges], self.tails[used]]), self.flow[used]

    def _slack(self, weights: Integers) -> Integers:
        return self.prices[self.tails] - self.prices[self.heads] - weights

    def _excess(self) -> Integers:
        used = np.flatnonzero(self.flow)
        sent = np.bincount(self.tails[used], self.flow[used], self.size)
        received = np.bincount(self.heads[used], self.flow[used], self.size)
        return self.supply - (sent - received).astype(np.int64)
