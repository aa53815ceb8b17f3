"""From the indices asked for, to the statistics they need, to a backend, to a result for each labeling."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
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
from .inputs.cells import joint_members
from .inputs.labels import check_same_row_order, encode_labels
from .inputs.matrices import DistanceMatrix
from .inputs.metrics import Metric, resolve_metric
from .inputs.numbers import as_numbers
from .inputs.partition import Partition
from .inputs.points import Points
from .inputs.shapes import count_rows, looks_like_distances
from .notices import warn
from .progress import Advance, part_of, progress_bar
from .results import Evaluation
from .statistics.pairs import walk_pairs
from .statistics.plan import Need, Statistics, plan_walk
from .tables import cluster_table, row_table

LOOKS_LIKE_DISTANCES = "X is square and symmetric with a zero diagonal, like a distance matrix."
WALK_SHARE = 0.95  # of the progress bar


@dataclass(frozen=True)
class Labeling:
    partition: Partition
    medoids: Integers | None  # the members that the user gave


@dataclass(frozen=True)
class _Plan:
    labeling: Labeling
    needs: Need
    medoids: Integers | None  # where they need no search
    walk: Wanted


class Job:
    """Data and indices, after every check that needs no pass over the data."""

    def __init__(
        self,
        X: Any,
        metric: str | Callable[..., float] | None,
        metric_params: Mapping[str, Any] | None,
        indices: str | Iterable[str] | None,
        backend: str,
        precision: str | None,
        n_jobs: int | None,
        with_runner_up: bool = True,
    ):
        self.metric: Metric = resolve_metric(metric, metric_params)
        self.indices = select_indices(indices, self.metric)
        self.values: Array = as_numbers(borrow(X))
        self.n_rows = count_rows(self.values, self.metric)
        if metric is None and looks_like_distances(self.values):
            raise ValueError(
                f"{LOOKS_LIKE_DISTANCES} Pass metric='precomputed', or metric='euclidean' if it holds points."
            )
        if precision not in (None, "float32", "float64"):
            raise ValueError(f"precision must be 'float32', 'float64' or None, not {precision!r}.")
        stored = self.values.dtype
        self._narrow = precision == "float32" if precision else stored.kind == "f" and stored.itemsize <= 4
        self._given = X
        self._backend = requested_backend(backend)
        self._n_jobs = n_jobs
        self._with_runner_up = with_runner_up

    def read(self, labels: Any, medoids: Any = None, noise: Hashable = None) -> Labeling:
        check_same_row_order(self._given, labels)
        partition = encode_labels(borrow(labels), noise)
        if len(partition.row_labels) != self.n_rows:
            raise ValueError(
                f"X describes {self.n_rows} rows, but there are {len(partition.row_labels)} labels. "
                "Give one label for each row."
            )
        return Labeling(partition, None if medoids is None else partition.locate_medoids(borrow(medoids)))

    def run(self, labelings: Sequence[Labeling], progress: bool | None = None) -> list[Evaluation]:
        plans = [self._plan(labeling) for labeling in labelings]
        pairs = max(map(_count_pairs, plans))
        try:
            chosen = choose_backend(self._backend, self.values, self.metric, pairs, self._n_jobs)
            return self._run_on(chosen, plans, progress)
        except GpuMemoryError:
            if self._backend != "auto":
                raise
        warn("The GPU ran out of memory, so the CPU takes over.")
        chosen = choose_backend("numpy", self.values, self.metric, pairs, self._n_jobs)
        return self._run_on(chosen, plans, progress)

    def check(self, noise: Hashable) -> None:
        """Raises now for bad points or arguments, where the labelings will take long to come by."""
        encode_labels([0], noise)
        self.run([self.read(np.zeros(self.n_rows, int), noise=0)], progress=False)  # all rows are noise

    def _plan(self, labeling: Labeling) -> _Plan:
        partition = labeling.partition
        needs = _needs_of(index for index in self.indices if not index.why_undefined(partition))
        if Need.SILHOUETTES in needs and self._with_runner_up:
            needs |= Need.RUNNER_UP
        medoids = partition.order if partition.k == partition.n else labeling.medoids
        return _Plan(labeling, needs, medoids, plan_walk(needs, self.metric, medoids is not None))

    def _run_on(self, backend: Backend, plans: list[_Plan], progress: bool | None) -> list[Evaluation]:
        # Formulas rely on x/0 and 0/0, whatever the caller has told NumPy.
        with backend.session(), np.errstate(all="ignore"), progress_bar(progress) as advance:
            return self._score_all(backend, plans, advance)

    def _score_all(self, backend: Backend, plans: list[_Plan], advance: Advance) -> list[Evaluation]:
        data, results = self._place(backend, plans), []
        walking = [plan.labeling.partition for plan in plans if plan.walk]
        wanted = reduce(or_, (plan.walk for plan in plans))
        found = walk_pairs(backend, data, walking, wanted, part_of(advance, WALK_SHARE)) if walking else []
        for plan in plans:
            partition, pairs = plan.labeling.partition, found.pop(0) if plan.walk else None
            stats = Statistics(
                backend, data.over(partition.members), partition, plan.needs, plan.medoids, pairs
            )
            results.append(self._score(stats, plan.labeling, backend.name))
            advance((1 - WALK_SHARE * bool(walking)) / len(plans))
        return results

    def _place(self, backend: Backend, plans: list[_Plan]) -> Data:
        values, device = backend.place(self.values, self.metric.precomputed)
        if not self.metric.precomputed:
            return Points(values, self.metric, device, self._narrow)
        members = joint_members([plan.labeling.partition for plan in plans])
        reading = [plan for plan in plans if plan.needs]
        known = [
            plan.labeling.partition.rows_of(plan.medoids) for plan in reading if plan.medoids is not None
        ]
        medoids = np.unique(np.concatenate(known)) if known and len(known) == len(reading) else None
        matrix = DistanceMatrix(values, self.n_rows, device, members, medoids)
        if reading:
            matrix.check(None if any(plan.walk for plan in plans) else medoids)
        return matrix

    def _score(self, stats: Statistics, labeling: Labeling, backend: str) -> Evaluation:
        partition, scores, undefined = labeling.partition, {}, {}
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
        medoids = clusters.get("medoid") if labeling.medoids is None else partition.rows_of(labeling.medoids)
        shape = partition.k, partition.coverage, partition.noise_rows()
        return Evaluation(scores, undefined, backend, *shape, medoids, rows, clusters)


def _count_pairs(plan: _Plan) -> int:
    partition = plan.labeling.partition
    if plan.walk.between_clusters:
        return partition.n**2 // 2
    return int(np.square(partition.sizes).sum()) // 2 if plan.walk else 0


def _needs_of(indices: Iterable[Index]) -> Need:
    return reduce(or_, (index.needs for index in indices), Need.NOTHING)
