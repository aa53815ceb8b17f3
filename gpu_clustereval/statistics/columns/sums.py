"""The sums of distances from any rows to whole clusters, from the sorted columns of both."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...backends.protocol import Backend
from ...inputs.column_terms import column_terms
from ...inputs.data import Data
from ...support.arrays import Array, Integers, spans


class Column(NamedTuple):
    values: Array  # distinct and ascending
    places: Array  # of each row's value among those
    has_blanks: bool  # then the last value stands for them


class Line(NamedTuple):
    """A column of a cluster."""

    values: Array  # ascending
    places: Array  # where each would stand among the values of the rows' Column
    below: Array  # what the first so many of them count for, from none to all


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

    def sums_to(self, clusters: list[Integers]) -> Array:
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

    def _sort(self, members: Integers) -> Iterator[Line]:
        """A cluster's columns, one by one."""
        xp, at = self.backend.xp, np.minimum(np.searchsorted(self.rows, members), len(self.rows) - 1)
        below = xp.arange(len(members) + 1.0)
        if np.array_equal(self.rows[at], members):  # their places are known, which spares the search
            among_rows = xp.asarray(at)
            for column in self._columns:
                places = column.places.take(among_rows)
                places.sort()
                yield Line(column.values.take(places), places, below)
        else:
            for column, values in zip(self._columns, self._read(members), strict=True):
                values.sort()
                yield Line(values, xp.searchsorted(column.values, values), below)


def _count_unequal(xp: Any, values: Array, line: Line, factor: float) -> Array:
    """For each value, how many of the line's differ from it."""
    first, stop = xp.searchsorted(line.values, values), xp.searchsorted(line.values, values, side="right")
    return factor * (line.below.take(first) + (line.below[-1] - line.below.take(stop)))


def _sum_differences(xp: Any, values: Array, line: Line, factor: float) -> Array:
    """For each value, the sum of its distances to the line's. It is straight between two of those.

    About the median, no term exceeds twice that sum, so nothing cancels at any offset.
    """
    median, below = line.values[len(line.values) // 2], line.below
    totals = xp.zeros(len(below))
    totals[1:] = (line.values - median).cumsum()
    counts = xp.full(len(below), len(values))  # of the values on each straight piece
    counts[:-1] = line.places
    counts[1:] -= line.places
    sums = values - median
    sums *= (2 * factor * (below - below[-1] / 2)).repeat(counts)
    sums += (2 * factor * (totals[-1] / 2 - totals)).repeat(counts)
    return sums
