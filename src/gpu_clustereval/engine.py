"""From the indices asked for, to the statistics they need, to a backend, to a result."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from .arrays import Array, Integers
from .backends.choice import choose_backend, requested_backend
from .backends.foreign import borrow
from .backends.protocol import Backend, Data, GpuMemoryError, Wanted
from .indices.catalogue import select_indices
from .indices.record import Index
from .inputs.labels import check_same_row_order, encode_labels
from .inputs.matrices import DistanceMatrix
from .inputs.metrics import Metric, resolve_metric
from .inputs.numbers import as_numbers
from .inputs.partition import Partition
from .inputs.points import Points
from .inputs.shapes import check_shape, looks_like_distances
from .notices import warn
from .progress import Advance, progress_bar
from .results import Evaluation
from .statistics.plan import Need, Statistics, plan_walk
from .tables import cluster_table, row_table

LOOKS_LIKE_DISTANCES = "X is square and symmetric with a zero diagonal, like a distance matrix."


def evaluate(
    X: Any,
    labels: Any,
    *,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    indices: str | Iterable[str] | None = None,
    medoids: Any = None,
    noise: Hashable = -1,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Evaluation:
    """Score one clustering, exactly.

    Parameters
    ----------
    X : points of shape (n, features); or, with metric="precomputed", a SciPy condensed vector or a
        square matrix of distances. NumPy, CuPy, PyTorch, JAX, pandas or lists.
    labels : n labels of any hashable kind.
    metric : a name from SciPy or scikit-learn, or a function of two rows. Default: Euclidean.
    metric_params : the metric's parameters, such as p, V or VI.
    indices : a name, a list of names, or "all". Default: those that suit the input.
    medoids : row numbers, one in each cluster, in any order. Default: found exactly.
    noise : the label of rows that belong to no cluster. None makes every label a cluster.
    backend : "numpy", "cupy" or "auto". GPU_CLUSTEREVAL_BACKEND takes the place of "auto".
    precision : "float32" or "float64". Default: float32 for float32 and float16 points only.
    n_jobs : threads on the CPU. Default: all cores.
    progress : whether to show a bar. Default: for long jobs, on a terminal or in a notebook.

    Returns
    -------
    An Evaluation. An index that this labeling does not define is NaN, with its reason in `undefined`.

    Examples
    --------
    >>> result = evaluate([[0], [1], [2], [10], [11], [12]], ["a", "a", "a", "b", "b", "b"])
    >>> round(result["silhouette"], 6), result["dunn"], result.medoids.tolist()
    (0.865657, 4.0, [1, 4])
    """
    job = prepare(X, labels, metric, metric_params, indices, medoids, noise)
    return job.run(backend, precision, n_jobs, progress)


def prepare(
    X: Any,
    labels: Any,
    metric: str | Callable[..., float] | None,
    metric_params: Mapping[str, Any] | None,
    indices: str | Iterable[str] | None,
    medoids: Any = None,
    noise: Hashable = None,
) -> "Job":
    """Every check that needs no pass over the data."""
    resolved = resolve_metric(metric, metric_params)
    selected = select_indices(indices, resolved)
    values = as_numbers(borrow(X))
    check_same_row_order(X, labels)
    partition = encode_labels(borrow(labels), noise)
    check_shape(values, resolved, len(partition.row_labels))
    if metric is None and looks_like_distances(values):
        raise ValueError(
            f"{LOOKS_LIKE_DISTANCES} Pass metric='precomputed', or metric='euclidean' if it holds points."
        )
    members = None if medoids is None else partition.locate_medoids(borrow(medoids))
    return Job(values, resolved, partition, selected, members)


@dataclass(frozen=True)
class Job:
    values: Array
    metric: Metric
    partition: Partition
    indices: list[Index]
    medoids: Integers | None
    with_runner_up: bool = True

    def run(
        self, backend: str, precision: str | None, n_jobs: int | None, progress: bool | None = None
    ) -> Evaluation:
        if precision not in (None, "float32", "float64"):
            raise ValueError(f"precision must be 'float32', 'float64' or None, not {precision!r}.")
        stored = self.values.dtype
        narrow = precision == "float32" if precision else stored.kind == "f" and stored.itemsize <= 4
        needs = _needs_of(index for index in self.indices if not index.why_undefined(self.partition))
        if Need.SILHOUETTES in needs and self.with_runner_up:
            needs |= Need.RUNNER_UP

        name, pairs = requested_backend(backend), self._count_pairs(needs)
        try:
            chosen = choose_backend(name, self.values, self.metric, pairs, n_jobs)
            return self._run_on(chosen, needs, narrow, progress)
        except GpuMemoryError:
            if name != "auto":
                raise
        warn("The GPU ran out of memory, so the CPU takes over.")
        chosen = choose_backend("numpy", self.values, self.metric, pairs, n_jobs)
        return self._run_on(chosen, needs, narrow, progress)

    def _count_pairs(self, needs: Need) -> int:
        walk = plan_walk(needs, self.metric, self.medoids is not None)
        if walk.between_clusters:
            return self.partition.n**2 // 2
        return 0 if walk == Wanted() else int(np.square(self.partition.sizes).sum()) // 2

    def _run_on(self, backend: Backend, needs: Need, narrow: bool, progress: bool | None) -> Evaluation:
        # Formulas rely on x/0 and 0/0, whatever the caller has told NumPy.
        with backend.session(), np.errstate(all="ignore"), progress_bar(progress) as advance:
            return self._score(backend, needs, narrow, advance)

    def _score(self, backend: Backend, needs: Need, narrow: bool, advance: Advance) -> Evaluation:
        partition = self.partition
        stats = Statistics(backend, self._place(backend, narrow), partition, needs, self.medoids, advance)
        scores, undefined = {}, {}
        for index in self.indices:
            reason = index.why_undefined(partition)
            value = (
                math.nan if reason else float(stats.in_user_units(float(index.formula(stats)), index.degree))
            )
            scores[index.name] = value
            if math.isnan(value):
                undefined[index.name] = reason or f"0/0: {index.zero_over_zero}"
        asked = _needs_of(self.indices)
        rows, clusters = row_table(stats, asked), cluster_table(stats, asked)
        medoids = clusters.get("medoid") if self.medoids is None else partition.rows_of(self.medoids)
        return Evaluation(
            scores, undefined, backend.name, partition.k, partition.coverage, medoids, rows, clusters
        )

    def _place(self, backend: Backend, narrow: bool) -> Data:
        values, device = backend.place(self.values, self.metric.precomputed)
        members = self.partition.members
        if self.metric.precomputed:
            return DistanceMatrix(values, len(self.partition.row_labels), device, members, self.medoids)
        return Points(values, self.metric, device, members, narrow)


def _needs_of(indices: Iterable[Index]) -> Need:
    return reduce(or_, (index.needs for index in indices), Need.NOTHING)
