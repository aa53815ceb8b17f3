"""The sums of distances from any rows to whole clusters, from the sorted columns of both."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ....backends.protocol import Backend
from ....inputs import Data
from ....inputs.metrics.column_terms import column_terms
from ....support import Array, Floats, Integers, spans


class Column(NamedTuple):
    values: Array  # distinct and ascending
    places: Array  # of each row's value among those
    has_blanks: bool  # then the last value stands for them


class Cluster(NamedTuple):
    members: Integers
    weights: Floats | None

    def only(self, some: Any) -> "Cluster":
        return Cluster(self.members[some], None if self.weights is None else self.weights[some])


class Line(NamedTuple):
    """A column of a cluster."""

    values: Array  # ascending
    places: Array  # where each would stand among the values of the rows' Column
    below: Array  # what the first so many of them count for, from none to all
    weights: Array = None


class SortedRows:
    """The rows that are measured, whose numbers ascend."""

    def __init__(self, backend: Backend, data: Data, rows: Integers, threaded: bool = True):
        """Work that already runs on one of the threads must not be `threaded`."""
        self.backend, self.data, self.rows = backend, data, rows
        terms, lines = column_terms(data.metric, data.width), self._read(rows)
        assert terms is not None
        self._terms = terms

        def rank(some: slice) -> list[Column]:
            return [self._rank(line) for line in lines[some]]

        ranked = backend.map_blocks(rank, *lines.shape) if threaded else [rank(slice(None))]
        self._columns = [column for some in ranked for column in some]

    def _read(self, rows: Integers) -> Array:
        """[column][row], with infinity for a blank."""
        xp, data = self.backend.xp, self.data
        lines = xp.empty((data.width, len(rows)))
        for span in spans(len(rows), self.backend.block_size // data.width):
            block = data.take(rows[span])
            lines[:, span] = (
                xp.where(block != block, np.inf, block) if data.metric.takes_blanks else block
            ).T
        return lines

    def _rank(self, line: Array) -> Column:
        """Reuses the memory of `line`."""
        values, places = self.backend.xp.unique(line, return_inverse=True)
        line[: len(values)] = values
        return Column(line[: len(values)], places, float(values[-1]) == np.inf)

    def sums_to(self, clusters: list[Cluster]) -> Array:
        """[cluster][row]. A cluster's rows must all have the same blanks, which add nothing.

        Several clusters share a column while it is in the cache.
        """
        xp, terms = self.backend.xp, self._terms
        sums, sorted_clusters = xp.zeros((len(clusters), len(self.rows))), list(map(self._sort, clusters))
        for column, factor, category in zip(
            self._columns, terms.factors.tolist(), terms.categories, strict=True
        ):
            for total, line in zip(sums, map(next, sorted_clusters), strict=True):
                if self.data.metric.takes_blanks and float(line.values[0]) == np.inf:
                    continue
                of_values = (_count_unequal if category else _sum_differences)(
                    xp, column.values, line, factor
                )
                if column.has_blanks:
                    of_values[-1] = 0
                total += of_values.take(column.places)
        return sums

    def _sort(self, cluster: Cluster) -> Iterator[Line]:
        """Its columns, one by one."""
        xp, members = self.backend.xp, cluster.members
        at = np.minimum(np.searchsorted(self.rows, members), len(self.rows) - 1)
        numbers = xp.arange(len(members))
        weights = None if cluster.weights is None else xp.asarray(cluster.weights)
        ranks = xp.arange(len(members) + 1.0)

        def line(values: Array, places: Array, order: Array) -> Line:
            if weights is None:
                return Line(values, places, ranks)
            in_order = weights.take(order)
            return Line(values, places, _running_totals(xp, in_order), in_order)

        if np.array_equal(self.rows[at], members):  # their places are known, which spares the search
            among_rows, bits = xp.asarray(at), len(members).bit_length()
            for column in self._columns:
                places = order = column.places.take(among_rows)
                if weights is None:
                    places.sort()
                else:  # each carries its number along, which is much quicker than argsort
                    keys = places * 2**bits + numbers
                    keys.sort()
                    places, order = keys // 2**bits, keys & (2**bits - 1)
                yield line(column.values.take(places), places, order)
        else:
            for column, values in zip(self._columns, self._read(members), strict=True):
                order = None if weights is None else xp.argsort(values)
                values.sort()
                yield line(values, xp.searchsorted(column.values, values), order)


def _running_totals(xp: Any, terms: Array) -> Array:
    totals = xp.zeros(len(terms) + 1)
    totals[1:] = terms.cumsum()
    return totals


def _count_unequal(xp: Any, values: Array, line: Line, factor: float) -> Array:
    """For each value, how many of the line's differ from it."""
    first, stop = xp.searchsorted(line.values, values), xp.searchsorted(line.values, values, side="right")
    # A difference of running totals would lose the light rows beside a heavy one.
    above = line.below if line.weights is None else _running_totals(xp, line.weights[::-1])
    return factor * (line.below.take(first) + above.take(len(line.values) - stop))


def _sum_differences(xp: Any, values: Array, line: Line, factor: float) -> Array:
    """For each value, the sum of its distances to the line's. It is straight between two of those.

    About the median, no term exceeds twice that sum, so nothing cancels at any offset.
    """
    below = line.below
    if line.weights is None:
        median = line.values[len(line.values) // 2]
        totals = _running_totals(xp, line.values - median)
    else:
        median = line.values.take(xp.searchsorted(below[1:], below[-1:] / 2))
        totals = _running_totals(xp, (line.values - median) * line.weights)
    counts = xp.full(len(below), len(values))  # of the values on each straight piece
    counts[:-1] = line.places
    counts[1:] -= line.places
    sums = values - median
    sums *= (2 * factor * (below - below[-1] / 2)).repeat(counts)
    sums += (2 * factor * (totals[-1] / 2 - totals)).repeat(counts)
    return sums
