"""Distances between chosen rows of the data, as an evaluation measured them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import issparse

from ..backends.choice import choose_backend, pair_work
from ..backends.foreign import borrow
from ..backends.protocol import Backend, Data
from ..inputs.labels import encode_labels
from ..inputs.lazy import as_lazy_numbers, is_lazy
from ..inputs.matrices import DistanceMatrix
from ..inputs.metrics import Metric
from ..inputs.numbers import as_numbers
from ..inputs.partition import Partition
from ..inputs.points import Points
from ..inputs.shapes import count_rows
from ..inputs.sparse_matrices import as_sparse
from ..inputs.sparse_points import SparsePoints
from ..results.evaluation import Evaluation
from ..support.arrays import Floats, Integers, spans
from .drawing import NothingToPlot

SEED = 0
# What one plot may cost.
MOST_PAIRS = 3000**2
MOST_PAIRS_BY_FUNCTION = 300**2
MOST_WORK = 10**9


@dataclass(frozen=True)
class LazyPoints:
    """A Dask array, which may not fit in this process."""

    values: Any
    metric: Metric
    width: int


Source: TypeAlias = Data | LazyPoints


def partition_of(evaluation: Evaluation) -> Partition:
    labels = evaluation.rows["label"]
    if not evaluation.n_clusters:
        return replace(encode_labels(np.zeros(len(labels), int), 0), row_labels=labels)
    if not len(evaluation.noise_rows):
        return encode_labels(labels, None)
    members = np.delete(np.arange(len(labels)), evaluation.noise_rows)
    return replace(encode_labels(labels[members], None), row_labels=labels, members=members)


@contextmanager
def measuring(X: Any, evaluation: Evaluation) -> Iterator[tuple[Backend, Source, Partition]]:
    """The data's members are all of the user's rows."""
    metric, partition = evaluation.metric, partition_of(evaluation)
    if is_lazy(X) and not (metric.precomputed or metric.whitens):
        values = as_lazy_numbers(X, None)
    else:
        values = as_sparse(X, metric) if issparse(X) else as_numbers(borrow(X))
    n_rows, n_labels = count_rows(values, metric), len(partition.row_labels)
    if n_rows != n_labels:
        raise ValueError(f"X describes {n_rows} rows, but {n_labels} were scored. Pass the same X.")
    if not partition.k:
        raise NothingToPlot("Every row is noise.")
    if metric.name.endswith("()") and metric.function is None:
        raise NothingToPlot(f"A pickled or copied result has lost its metric, {metric.name}. Score it again.")
    # So few pairs never repay a transfer: they are measured where the data lies.
    backend = choose_backend("numpy" if evaluation.backend == "numpy" else "auto", values, metric, 0, None)
    with backend.session(), np.errstate(all="ignore"):
        if is_lazy(values):
            yield backend, LazyPoints(values, metric, values.shape[1]), partition
            return
        values, device = backend.place(values, metric.precomputed)
        if metric.precomputed:
            yield (
                backend,
                DistanceMatrix(values, n_rows, device, partition.members, None).over(None),
                partition,
            )
            return
        kind = SparsePoints if issparse(values) else Points
        try:
            points = kind(values, metric, device, False)
        except ValueError:  # noise rows may hold anything
            points = kind(values, metric, device, False, used=partition.members)
        yield backend, points, partition


def fetch(backend: Backend, source: Source, rows: Integers) -> tuple[Data, Integers]:
    """Data that holds these rows, and their places in it."""
    if not isinstance(source, LazyPoints):
        return source, rows
    values, device = backend.place(source.values[rows].compute(), False)
    return Points(values, source.metric, device, narrow=False), np.arange(len(rows))


def affordable_pairs(data: Source) -> int:
    if data.metric.function is not None:
        return MOST_PAIRS_BY_FUNCTION
    return min(MOST_PAIRS, MOST_WORK // pair_work(data.width))


def distance_bands(backend: Backend, data: Data, rows: Integers, columns: Integers) -> Iterator[Floats]:
    """The table from rows to columns, in working units and some rows at a time."""
    for span in spans(len(rows), 2**19 // max(len(columns), data.width)):
        yield backend.to_host(backend.distances(data, rows[span], columns))


def distance_name(evaluation: Evaluation) -> str:
    return "given" if evaluation.metric.precomputed else evaluation.metric.name
