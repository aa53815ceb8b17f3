"""From the user's X to values, and from those to the data that a backend reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ..backends.foreign import borrow
from ..backends.protocol import Backend, Data
from ..inputs.cells import joint_members
from ..inputs.lazy import as_lazy_numbers, is_lazy
from ..inputs.matrices import DistanceMatrix
from ..inputs.metrics import Metric
from ..inputs.numbers import as_numbers
from ..inputs.points import Points
from ..inputs.shapes import count_rows, looks_like_distances
from ..inputs.sparse_matrices import as_sparse, question_graph
from ..inputs.sparse_points import SparsePoints
from ..statistics.plan import Need, Request
from ..support.arrays import Array
from ..support.notices import option

LOOKS_LIKE_DISTANCES = "X is square and symmetric with a zero diagonal, like a distance matrix."


def read_values(X: Any, metric: Metric, metric_named: bool, client: Any) -> Array:
    if issparse(X):
        values = as_sparse(X, metric)
        question_graph(values, metric_named)
    else:
        values = as_lazy_numbers(X, client) if client is not None and is_lazy(X) else as_numbers(borrow(X))
    if not metric_named and looks_like_distances(values):
        raise ValueError(
            f"{LOOKS_LIKE_DISTANCES} Pass {option('metric', 'precomputed')}, "
            f"or {option('metric', 'euclidean')} if it holds points."
        )
    return values


def place_values(
    backend: Backend, values: Array, metric: Metric, narrow: bool, requests: Sequence[Request]
) -> Data:
    members = joint_members([request.partition for request in requests])
    values, device = backend.place(values, metric.precomputed, members)
    if isinstance(values, Points):  # a cluster prepares them where they lie
        return values
    if issparse(values):
        ranked = any(each.needs & (Need.RANKS | Need.NEIGHBOURS | Need.DENSITY) for each in requests)
        return SparsePoints(values, metric, device, ranked, members)
    if not metric.precomputed:
        return Points(values, metric, device, narrow, used=members)
    reading = [request for request in requests if request.needs]
    known = [each.partition.rows_of(each.medoids) for each in reading if each.medoids is not None]
    medoids = np.unique(np.concatenate(known)) if known and len(known) == len(reading) else None
    matrix = DistanceMatrix(values, count_rows(values, metric), device, members, medoids)
    if reading:
        matrix.check(None if any(request.count_pairs() for request in reading) else medoids)
    return matrix
