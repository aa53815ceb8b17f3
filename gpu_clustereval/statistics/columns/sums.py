"""The sums of distances from any rows to whole clusters, from the sorted columns of both."""

from typing import Any, NamedTuple

from ...backends.protocol import Backend
from ...inputs.column_terms import column_terms
from ...inputs.data import Data
from ...support.arrays import Array, Integers, spans


class Column(NamedTuple):
    """A column of the rows that are measured."""

    values: Array  # distinct and ascending
    places: Array  # of each row's value among those


def read_columns(backend: Backend, data: Data, rows: Integers) -> Array:
    """[column][row]"""
    columns = backend.xp.empty((data.width, len(rows)))
    for span in spans(len(rows), backend.block_size // data.width):
        columns[:, span] = data.take(rows[span]).T
    return columns


def rank_column(xp: Any, line: Array) -> Column:
    """Reuses the memory of `line`."""
    values, places = xp.unique(line, return_inverse=True)
    line[: len(values)] = values
    return Column(line[: len(values)], places)


def sum_to_clusters(backend: Backend, data: Data, columns: list[Column], clusters: list[Integers]) -> Array:
    """[cluster][row of the columns]. Several clusters share a column while it is in the cache."""
    xp, terms = backend.xp, column_terms(data.metric, data.width)
    assert terms is not None
    sorted_clusters = [read_columns(backend, data, members) for members in clusters]
    for cluster in sorted_clusters:
        cluster.sort()
    # What the first so many of a cluster's sorted members count for.
    belows = [xp.arange(len(members) + 1.0) for members in clusters]
    sums = xp.zeros((len(clusters), len(columns[0].places)))
    for at, (values, places) in enumerate(columns):
        of_values, factor = _count_unequal if terms.categories[at] else _sum_differences, terms.factors[at]
        for total, cluster, below in zip(sums, sorted_clusters, belows, strict=True):
            total += of_values(xp, values, cluster[at], below, float(factor)).take(places)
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
