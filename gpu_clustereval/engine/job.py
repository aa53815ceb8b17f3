"""From the indices asked for, to the statistics they need, to a backend, to a result for each labeling."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import or_
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ..backends.choice import requested_backend, run_on_best
from ..backends.foreign import borrow
from ..backends.protocol import Backend
from ..indices.catalogue import listed, select_indices
from ..indices.internal.record import Index
from ..inputs.labels import check_same_row_order, encode_labels
from ..inputs.lazy import check_client, computed, is_lazy
from ..inputs.metrics import Metric, resolve_metric
from ..inputs.partition import Partition
from ..inputs.points import Points
from ..inputs.shapes import count_rows, implied_metric
from ..results.evaluation import Evaluation
from ..statistics.collection import Statistics
from ..statistics.gathering import gather
from ..statistics.plan import Need, Request
from ..support.arrays import Array, Integers
from ..support.notices import option
from ..support.progress import ESTIMATE_HINT, Advance, progress_bar
from .placing import place_values, read_values
from .sample_costs import would_help
from .tables import cluster_table, row_silhouettes, row_table

NOT_DISTRIBUTED = "cannot be distributed"


@dataclass(frozen=True)
class Labeling:
    partition: Partition
    medoids: Integers | None  # the members that the user gave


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
        client: Any = None,
        with_tables: bool = True,
        with_scores: bool = True,
    ):
        metric = implied_metric(X, metric)
        self.metric: Metric = resolve_metric(metric, metric_params)
        names = None if indices is None else listed(indices)
        self.indices = select_indices(names, self.metric) if with_scores else []
        self.by_name = names != ["all"]
        self._client = client
        if client is not None:
            check_client(client)
            check_distributable(self.metric, self.indices if self.by_name else [])
            if issparse(X):
                raise ValueError(f"Sparse points {NOT_DISTRIBUTED}. Score them without Dask.")
        unseen = client is not None and is_lazy(X)
        self.values: Array = read_values(X, self.metric, metric is not None or unseen, client)
        self.n_rows = count_rows(self.values, self.metric)
        if unseen and metric is None and 2 < self.n_rows == self.values.shape[1]:
            raise ValueError(
                "X is square, like a distance matrix. "
                f"If it holds points, pass {option('metric', 'euclidean')}."
            )
        if precision not in (None, "float32", "float64"):
            raise ValueError(f"precision must be 'float32', 'float64' or None, not {precision!r}.")
        stored = self.values.dtype
        self._narrow = precision == "float32" if precision else stored.kind == "f" and stored.itemsize <= 4
        self._given = X
        self._backend = requested_backend(backend)
        self._n_jobs = n_jobs
        self._with_runner_up = with_runner_up
        self._with_tables = with_tables

    @cached_property
    def _indexed(self) -> Any:
        """X, for its index. Of a Dask DataFrame, nothing else is fetched."""
        X = self._given
        if not is_lazy(X):
            return X
        return X[[]].compute(scheduler=self._client) if hasattr(type(X), "columns") else None

    def read(self, labels: Any, medoids: Any = None, noise: Hashable = None) -> Labeling:
        labels, medoids = computed(labels, self._client), computed(medoids, self._client)
        if hasattr(labels, "iloc"):
            check_same_row_order(self._indexed, labels)
        partition = encode_labels(borrow(labels), noise)
        if len(partition.row_labels) != self.n_rows:
            raise ValueError(
                f"X describes {self.n_rows} rows, but there are {len(partition.row_labels)} labels. "
                "Give one label for each row."
            )
        for index in self.indices:
            if self.by_name and (reason := index.why_too_large(partition)):
                raise ValueError(
                    f"{index.name} is refused: {reason}. Score a sample of the rows, or use silhouette."
                )
        return Labeling(partition, None if medoids is None else partition.locate_medoids(borrow(medoids)))

    def run(self, labelings: Sequence[Labeling], progress: bool | None = None) -> list[Evaluation]:
        requests = [self._request(labeling) for labeling in labelings]
        pairs = max(request.count_pairs() for request in requests)
        run_on = partial(self._run_on, labelings, requests, progress)
        if self._client is None:
            return run_on_best(self._backend, self.values, self.metric, pairs, self._n_jobs, run_on)
        from ..backends.dask.backend import DaskBackend
        from ..backends.dask.worker import Setting

        n_jobs = 1 if self._n_jobs is None else self._n_jobs
        return run_on(
            DaskBackend(self._client, Setting(self.metric, self._narrow, self._backend, pairs, n_jobs))
        )

    def check(self, noise: Hashable) -> None:
        """Raises now for bad points or arguments, where the labelings will take long to come by."""
        encode_labels([0], noise)
        whole = self.read(np.zeros(self.n_rows, int)).partition

        def place(backend: Backend) -> None:
            with backend.session(), np.errstate(all="ignore"):
                unread = Request(whole, Need.NOTHING, None, self.metric)
                place_values(backend, self.values, self.metric, self._narrow, [unread])

        run_on_best(self._backend, self.values, self.metric, 0, self._n_jobs, place)

    def _why_undefined(self, index: Index, partition: Partition) -> str | None:
        if self._client is not None and index.needs & Need.ONE_MACHINE:
            return f"it {NOT_DISTRIBUTED}"
        return index.why_undefined(partition)

    def _request(self, labeling: Labeling) -> Request:
        partition = labeling.partition
        needs = _needs_of(index for index in self.indices if not self._why_undefined(index, partition))
        if Need.SILHOUETTES in needs and self._with_runner_up:
            needs |= Need.RUNNER_UP
        medoids = partition.order if partition.k == partition.n else labeling.medoids
        return Request(partition, needs, medoids, self.metric)

    def _run_on(
        self, labelings: Sequence[Labeling], requests: list[Request], progress: bool | None, backend: Backend
    ) -> list[Evaluation]:
        bar = progress_bar(progress, hint=self._hint(requests))
        # Formulas rely on x/0 and 0/0, whatever the caller has told NumPy.
        with backend.session(), np.errstate(all="ignore"), bar as advance:
            return self._score_all(backend, labelings, requests, advance)

    def _hint(self, requests: list[Request]) -> str:
        asked = any(index.name == "silhouette" for index in self.indices)
        return ESTIMATE_HINT * (asked and any(would_help(each.partition, self.metric) for each in requests))

    def _score_all(
        self, backend: Backend, labelings: Sequence[Labeling], requests: list[Request], advance: Advance
    ) -> list[Evaluation]:
        data = place_values(backend, self.values, self.metric, self._narrow, requests)
        precision = "float32" if (data.narrow if isinstance(data, Points) else self._narrow) else "float64"
        gathered = gather(backend, data, requests, advance)
        return [self._score(*each, backend.name, precision) for each in zip(gathered, labelings, strict=True)]

    def _score(self, stats: Statistics, labeling: Labeling, backend: str, precision: str) -> Evaluation:
        partition, scores, undefined = labeling.partition, {}, {}
        for index in self.indices:
            reason = self._why_undefined(index, partition)
            scores[index.name] = math.nan if reason else float(index.formula(stats))
            if math.isnan(scores[index.name]):
                undefined[index.name] = reason or index.why_nan
        asked = _needs_of(self.indices)
        if self._with_tables:
            rows, clusters = row_table(stats, asked), cluster_table(stats, asked)
        else:
            rows, clusters = {"silhouette": row_silhouettes(stats)} if Need.SILHOUETTES in asked else {}, {}
        medoids = clusters.get("medoid") if labeling.medoids is None else partition.rows_of(labeling.medoids)
        shape = partition.k, partition.coverage, partition.noise_rows()
        return Evaluation(scores, undefined, backend, *shape, medoids, rows, clusters, self.metric, precision)


def check_distributable(metric: Metric, named: Iterable[Index]) -> None:
    if metric.precomputed:
        raise ValueError(
            "A distance matrix is read just once, which is quicker than sending it. Score it without Dask."
        )
    if metric.whitens:
        raise ValueError(f"{metric.name} {NOT_DISTRIBUTED}. Whiten the points first, and use euclidean.")
    for index in named:
        if index.needs & Need.ONE_MACHINE:
            raise ValueError(f"{index.name} {NOT_DISTRIBUTED}. Leave it out, or score it without Dask.")


def _needs_of(indices: Iterable[Index]) -> Need:
    return reduce(or_, (index.needs for index in indices), Need.NOTHING)
