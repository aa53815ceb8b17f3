"""From the indices asked for, to the statistics they need, to a backend, to a result for each labeling."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.choice import choose_backend, requested_backend, with_cpu_in_reserve
from ..backends.protocol import Backend
from ..indices.catalogue import listed, select_indices
from ..indices.internal.record import Index
from ..inputs.annotated import Selection, column_of
from ..inputs.data import Data
from ..inputs.foreign import borrow
from ..inputs.frames import index_of, names_of
from ..inputs.labels import encode_labels
from ..inputs.lazy import check_client, computed, is_lazy
from ..inputs.maps import find_map
from ..inputs.metrics import Metric, resolve_metric
from ..inputs.partition import Partition
from ..inputs.row_names import SameRows, check_against_columns, row_names
from ..inputs.shapes import implied_metric
from ..inputs.source import Source
from ..inputs.weights import name_given, read_weights
from ..results.comparison import Comparison
from ..results.evaluation import Evaluation
from ..results.picking import labeling_to_show
from ..statistics.collection import Statistics
from ..statistics.columns.costs import choose_closed_forms
from ..statistics.gathering import gather, prepare
from ..statistics.plan import Need, Request
from ..support.arrays import Integers, T
from ..support.progress import ESTIMATE_HINT, progress_bar
from .sample_costs import would_help
from .swamping import find_swamping
from .tables import cluster_table, row_silhouettes, row_table

NOT_DISTRIBUTED = "cannot be distributed"


@dataclass(frozen=True)
class Labeling:
    partition: Partition
    medoids: Integers | None  # the members that the user gave
    row_names: Any = None

    def within(self, rows: NDArray[np.bool_]) -> "Labeling":
        """All other rows become noise. It must have no medoids."""
        kept = rows if self.partition.members is None else rows[self.partition.members]
        return self if kept.all() else replace(self, partition=self.partition.keep(kept))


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
        selection: Selection | None = None,  # only callers that give one take an AnnData
        sample_weight: Any = None,
        counts: Any = None,
        to_pick: bool = False,  # whether the defaults include the index that picks
    ):
        metric = implied_metric(X, metric)
        self.metric: Metric = resolve_metric(metric, metric_params)
        names = None if indices is None else listed(indices)
        weighed_by = name_given(sample_weight, counts)
        self.indices = select_indices(names, self.metric, weighed_by, to_pick) if with_scores else []
        self.by_name = names != ["all"]
        self._client = client
        if client is not None:
            check_client(client)
            check_distributable(self.metric)
        self._selection = selection or Selection()
        self._selection.check(X)
        matrix = selection.matrix_of(X, self.metric) if selection else X
        self.source = Source.read(matrix, self.metric, precision, keep_lazy=client is not None, client=client)
        if client is not None and self.source.sparse:
            raise ValueError(f"Sparse points {NOT_DISTRIBUTED}. Score them without Dask.")
        self.source.question_kind(metric_named=metric is not None)
        self.n_rows = self.source.n_rows
        self._given = X
        self.map_kind = find_map([self._selection.use]) or find_map(names_of(matrix))
        self.weights = read_weights(
            self.column(sample_weight, weighed_by), self.column(counts, weighed_by), self.n_rows
        )
        self.source = self.source.weighed(self.weights)
        self.metric = self.source.metric  # gower has now learnt the columns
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

    @cached_property
    def _rows(self) -> SameRows:
        return SameRows(X=self._indexed)

    def column(self, given: Any, name: str) -> Any:
        """A value for each row, in the rows' order. For an AnnData, it may be named as a column of `obs`."""
        column = computed(column_of(self._given, given), self._client)
        if index_of(column) is not None:
            self._rows.check(name, index_of(column))
            if self.metric.precomputed:
                check_against_columns(self._given, name, index_of(column))
        return column

    def read(
        self,
        labels: Any,
        medoids: Any = None,
        noise: Hashable = None,
        order: Iterable[Any] | None = None,
        name: str = "labels",
    ) -> Labeling:
        labels, medoids = self.column(labels, name), computed(medoids, self._client)
        partition = encode_labels(borrow(labels), noise, order, from_user=True)
        if len(partition.row_labels) != self.n_rows:
            raise ValueError(
                f"X describes {self.n_rows} rows, but there are {len(partition.row_labels)} labels. "
                "Give one label for each row."
            )
        partition = partition.weighed(self.weights)
        for index in self.indices:
            if self.by_name and (reason := index.why_too_large(partition)):
                raise ValueError(
                    f"{index.name} is refused: {reason}. Score a sample of the rows, or use silhouette."
                )
        members = None if medoids is None else partition.locate_medoids(borrow(medoids))
        return Labeling(partition, members, row_names(self._indexed, labels) if self._with_tables else None)

    def run(self, labelings: Sequence[Labeling], progress: bool | None = None) -> list[Evaluation]:
        requests = [self._request(labeling) for labeling in labelings]

        def score_all(backend: Backend, data: Data) -> list[Evaluation]:
            chosen = choose_closed_forms(requests, self.source, backend.name == "cupy")
            with progress_bar(progress, hint=self._hint(requests)) as advance:
                gathered = zip(gather(backend, data, chosen, advance, self.source), labelings, strict=True)
                return [
                    self._score(*each, backend.name, "float32" if data.narrow else "float64")
                    for each in gathered
                ]

        pairs = max(request.count_pairs() for request in choose_closed_forms(requests, self.source))
        return self.on_backend(requests, pairs, score_all)

    def compare(
        self, labelings: Mapping[Any, Labeling], progress: bool | None, names: Sequence[Any] = ()
    ) -> Comparison:
        evaluations = dict(zip(labelings, self.run(list(labelings.values()), progress), strict=True))
        cautions = self.data_cautions(labelings[labeling_to_show(evaluations)], names)
        return Comparison(evaluations, data_cautions=cautions)

    def data_cautions(self, labeling: Labeling, names: Sequence[Any] = ()) -> tuple[str, ...]:
        """`names` are those of the features, where X does not hold them."""
        return find_swamping(self.source, labeling.partition, names or names_of(self._given))

    def check(self, noise: Hashable) -> None:
        """Raises now for bad points or arguments, where the labelings will take long to come by."""
        encode_labels([0], noise)
        whole = self.read(np.zeros(self.n_rows, int)).partition
        self.on_backend([Request(whole, Need.NOTHING, None, self.metric)], 0, lambda *_: None)

    def on_backend(self, requests: Sequence[Request], pairs: int, work: Callable[[Backend, Data], T]) -> T:
        """Prepares the data for these requests on the backend that suits so many pairs."""

        def attempt(name: str) -> T:
            if self._client is None:
                backend = choose_backend(name, self.source, pairs, self._n_jobs)
            else:
                from ..backends.dask.backend import DaskBackend

                backend = DaskBackend(self._client, name, self.source, pairs, self._n_jobs)
            # Formulas rely on x/0 and 0/0, whatever the caller has told NumPy.
            with backend.session(), np.errstate(all="ignore"):
                return work(backend, prepare(backend, self.source, requests))

        return with_cpu_in_reserve(self._backend, attempt)

    def _request(self, labeling: Labeling) -> Request:
        partition = labeling.partition
        needs = _needs_of(index for index in self.indices if not index.why_undefined(partition))
        if Need.SILHOUETTES in needs and self._with_runner_up:
            needs |= Need.RUNNER_UP
        medoids = partition.order if partition.k == partition.n else labeling.medoids
        return Request(partition, needs, medoids, self.metric)

    def _hint(self, requests: list[Request]) -> str:
        asked = any(index.name == "silhouette" for index in self.indices)
        return ESTIMATE_HINT * (asked and any(would_help(each.partition, self.source) for each in requests))

    def _score(self, stats: Statistics, labeling: Labeling, backend: str, precision: str) -> Evaluation:
        partition, scores, undefined = labeling.partition, {}, {}
        for index in self.indices:
            reason = index.why_undefined(partition)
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
        return Evaluation(
            scores,
            undefined,
            backend,
            *shape,
            medoids,
            rows,
            clusters,
            self.metric,
            precision,
            self._selection,
            labeling.row_names,
            self.weights,
            merit=stats.walked.merit if Need.MERIT in stats.needs else None,
            map_kind=self.map_kind,
        )


def check_distributable(metric: Metric) -> None:
    if metric.precomputed:
        raise ValueError(
            "A distance matrix is read just once, which is quicker than sending it. Score it without Dask."
        )
    if metric.whitens:
        raise ValueError(f"{metric.name} {NOT_DISTRIBUTED}. Whiten the points first, and use euclidean.")


def _needs_of(indices: Iterable[Index]) -> Need:
    return reduce(or_, (index.needs for index in indices), Need.NOTHING)
