"""Whether the sums by column are quicker than the walk over the pairs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...inputs.column_terms import column_terms
from ...inputs.partition import Partition
from ...inputs.source import Source
from ...support.arrays import on_host
from ..plan import Request


class Times(NamedTuple):
    """In nanoseconds. Only their ratios matter."""

    pair: float  # in the walk
    pair_by_column: float
    pair_by_bit: float  # the same for a column of 0 and 1, where hamming takes a product
    sorting: float  # of one value
    sum_by_column: float  # from one row to one cluster
    step: float  # the calls for one column of one cluster


ON_CPU = Times(1.5, 0.4, 0.02, 30, 2, 25_000)
ON_GPU = Times(0.01, 0.0005, 0.0005, 1, 0.05, 150_000)  # estimated
TALLY_COLUMNS = 2  # that it costs to keep the least means


def choose_closed_forms(requests: Sequence[Request], source: Source, on_gpu: bool = False) -> list[Request]:
    """All take the sums by column or none does, since one walk serves all."""
    if not _has_closed_form(source):
        return list(requests)
    costs = [
        cost_in_walks(source, each.partition, each.means.other_means, on_gpu) if each.means else 0
        for each in requests
    ]
    taken = [replace(each, column_cost=cost) for each, cost in zip(requests, costs, strict=True)]
    walked = max(each.count_pairs() for each in requests)
    rows = max(each.partition.n for each in requests)
    if any(each.walk.between_clusters for each in taken) or sum(costs) * rows**2 / 2 >= walked:
        return list(requests)
    return taken


def cost_in_walks(source: Source, partition: Partition, to_others: bool, on_gpu: bool = False) -> float:
    """Of the sums to each row's own cluster, or to all clusters. Infinite without a closed form."""
    if not _has_closed_form(source):
        return math.inf
    width, times = source.values.shape[1], ON_GPU if on_gpu else ON_CPU
    n, k = partition.n, partition.k
    measured = n if to_others else n / max(k, 1)  # to each cluster
    by_column = times.pair_by_bit if _holds_bits(source) else times.pair_by_column
    pair, cost = times.pair + width * by_column, k * _time_of_sums(times, measured, width)
    if (gower := source.metric.gower) and gower.gaps.any():  # each pattern of blanks goes the quicker way
        cost = np.minimum(cost, gower.pattern_counts * measured * pair).sum()
    return (n * width * times.sorting + cost) / (max(1, n * n / 2) * pair)


def least_for_closed_form(measured: int, width: int, on_gpu: bool) -> float:
    """To fewer rows than this, it is quicker to measure directly."""
    times = ON_GPU if on_gpu else ON_CPU
    return _time_of_sums(times, measured, width) / (measured * (times.pair + width * times.pair_by_column))


def _has_closed_form(source: Source) -> bool:
    if source.sparse or source.metric.precomputed:
        return False
    return column_terms(source.metric, source.values.shape[1]) is not None


def _time_of_sums(times: Times, measured: float, width: int) -> float:
    """From so many rows to one cluster."""
    return (width + TALLY_COLUMNS) * (measured * times.sum_by_column + times.step)


def _holds_bits(source: Source) -> bool:
    """As far as the first rows tell."""
    if source.metric.kernel != "hamming":
        return False
    if source.metric.preparation == "boolean" or source.values.dtype.kind == "b":
        return True
    if source.lazy:
        return False
    first = on_host(source.values[:16])
    return bool(((first == 0) | (first == 1)).all())
