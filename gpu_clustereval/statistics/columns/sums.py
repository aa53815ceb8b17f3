"""The sums of distances from any rows to whole clusters, from the sorted columns of both."""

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


class SortedRows:
    """The rows that are measured."""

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
        sorted_clusters = [self._read(members) for members in clusters]
        for cluster in sorted_clusters:
            cluster.sort()
        filled = [self.backend.to_host(cluster[:, 0] < np.inf) for cluster in sorted_clusters]
        # What the first so many of a cluster's sorted members count for.
        belows = [xp.arange(len(members) + 1.0) for members in clusters]
        sums = xp.zeros((len(clusters), len(self.rows)))
        for at, (values, places, has_blanks) in enumerate(self._columns):
            sum_column = _count_unequal if terms.categories[at] else _sum_differences
            for total, cluster, fills, below in zip(sums, sorted_clusters, filled, belows, strict=True):
                if fills[at]:
                    of_values = sum_column(xp, values, cluster[at], below, float(terms.factors[at]))
                    if has_blanks:
                        of_values[-1] = 0
                    total += of_values.take(places)
        return sums


def _count_unequal(xp: Any, values: Array, line: Array, below: Array, factor: float) -> Array:
    """For each value, how many of the sorted line differ from it."""
    first, stop = xp.searchsorted(line, values), xp.searchsorted(line, values, side="right")
    return factor * (below.take(first) + (below[-1] - below.take(stop)))


def _sum_differences(xp: Any, values: Array, line: Array, below: Array, factor: float) -> Array:
    """For each value, the sum of its distances to the sorted line: straight between two of the line's.

    About the median, no term exceeds twice that sum, so nothing cancels at any offset.
    """
    median = line[len(line) // 2]
    totals = xp.zeros(len(below))
    totals[1:] = (line - median).cumsum()
    counts = xp.full(len(below), len(values))  # of the values on each straight piece
    counts[:-1] = bounds = xp.searchsorted(values, line)
    counts[1:] -= bounds
    sums = values - median
    sums *= (2 * factor * (below - below[-1] / 2)).repeat(counts)
    sums += (2 * factor * (totals[-1] / 2 - totals)).repeat(counts)
    return sums
