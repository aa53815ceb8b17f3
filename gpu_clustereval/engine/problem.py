"""What is scored: the data under its metric and weights, and the labelings that are read against it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.choice import encode_on_gpu, requested_backend
from ..backends.protocol import Backend
from ..inputs import Data, Metric, Partition, Source, borrow, encode_labels, resolve_metric
from ..inputs.data.maps import find_map
from ..inputs.data.shapes import implied_metric
from ..inputs.interop.anndata import Selection, column_of
from ..inputs.interop.dask import check_client, computed, is_lazy
from ..inputs.interop.frames import index_of, names_of
from ..inputs.labels.encoding import without_noise
from ..inputs.labels.weights import name_given, read_weights
from ..inputs.tables.row_names import SameRows, check_against_columns
from ..statistics.needs import Need, Request
from ..support import Integers, T
from .dominant_feature import find_followed_categories, find_swamping
from .runner import Runner

NOT_DISTRIBUTED = "cannot be distributed"


@dataclass(frozen=True)
class Labeling:
    partition: Partition
    medoids: Integers | None  # the members that the user gave
    given: Any = None  # the labels, for their index

    def within(self, rows: NDArray[np.bool_]) -> "Labeling":
        """All other rows become noise. It must have no medoids."""
        kept = rows if self.partition.members is None else rows[self.partition.members]
        return self if kept.all() else replace(self, partition=self.partition.keep(kept))


class Problem:
    """It has passed every check that needs no pass over the data."""

    def __init__(
        self,
        X: Any,
        metric: str | Callable[..., float] | None,
        metric_params: Mapping[str, Any] | None,
        runner: Runner,
        selection: Selection | None = None,  # only callers that give one take an AnnData
        sample_weight: Any = None,
        counts: Any = None,
        *,
        prepared: Any = None,  # what `selection.prepared` gives, if the caller has that already
        feature_names: Sequence[Any] | None = None,  # these two are found from X by default
        map_kind: str | None = None,
    ):
        self.runner, self.selection, self._given = runner, selection or Selection(), X
        metric, client = implied_metric(X, metric), runner.client
        self.metric: Metric = resolve_metric(metric, metric_params)
        self.weighed_by = name_given(sample_weight, counts)
        if client is not None:
            check_client(client)
            check_distributable(self.metric)
        self.selection.check(X)
        matrix = prepared
        if prepared is None:
            matrix = selection.matrix_of(X, self.metric) if selection else X
        source = Source.read(matrix, self.metric, runner.precision, client is not None, client)
        if client is not None and source.sparse:
            raise ValueError(f"Sparse points {NOT_DISTRIBUTED}. Score them without Dask.")
        source.question_kind(metric_named=metric is not None)
        self.n_rows = source.n_rows
        self.feature_names = names_of(matrix) if feature_names is None else feature_names
        if map_kind is not None:
            self.map_kind = map_kind
        self.weights = read_weights(
            self.column(sample_weight, self.weighed_by), self.column(counts, self.weighed_by), self.n_rows
        )
        source = source.weighed(self.weights)
        self.source = source.scaled(runner.precision) if self.selection.scale and prepared is None else source
        self.metric = self.source.metric  # gower has now learnt the columns

    @cached_property
    def map_kind(self) -> str:
        return find_map([self.selection.use]) or find_map(self.feature_names)

    @cached_property
    def indexed(self) -> Any:
        """X, for its index. Of a Dask DataFrame, nothing else is fetched."""
        X = self._given
        if not is_lazy(X):
            return X
        return X[[]].compute(scheduler=self.runner.client) if hasattr(type(X), "columns") else None

    @cached_property
    def _rows(self) -> SameRows:
        return SameRows(X=self.indexed)

    def column(self, given: Any, name: str) -> Any:
        """A value for each row, in the rows' order. For an AnnData, it may be named as a column of `obs`."""
        column = computed(column_of(self._given, given), self.runner.client)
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
        labels, medoids = self.column(labels, name), computed(medoids, self.runner.client)
        partition = self._encode(borrow(labels), noise, order)
        if partition.n_rows != self.n_rows:
            raise ValueError(
                f"X describes {self.n_rows} rows, but there are {partition.n_rows} labels. "
                "Give one label for each row."
            )
        partition = partition.weighed(self.weights)
        members = None if medoids is None else partition.locate_medoids(borrow(medoids))
        return Labeling(partition, members, labels if index_of(labels) is not None else None)

    def _encode(self, labels: Any, noise: Hashable, order: Iterable[Any] | None) -> Partition:
        may_stay = order is None and self.runner.client is None
        if may_stay and (partition := encode_on_gpu(requested_backend(self.runner.backend), labels)):
            return without_noise(partition, noise)
        return encode_labels(labels, noise, order, from_user=True)

    def as_one_cluster(self) -> Labeling:
        return self.read(np.zeros(self.n_rows, int))

    def data_cautions(self, labeling: Labeling, explored: bool = False) -> tuple[str, ...]:
        if explored and self.metric.gower:
            return find_followed_categories(self.source, labeling.partition, self.feature_names)
        if self.selection.scale:
            return ()
        return find_swamping(self.source, labeling.partition, self.feature_names, explored)

    def on_backend(
        self, partition: Partition, needs: Need, pairs: int, work: Callable[[Backend, Data], T]
    ) -> T:
        """The data is checked as far as the `needs` will read it."""
        return self.runner.on_backend(
            self.source, [Request(partition, needs, None, self.metric)], pairs, work
        )


def check_distributable(metric: Metric) -> None:
    if metric.precomputed:
        raise ValueError(
            "A distance matrix is read just once, which is quicker than sending it. Score it without Dask."
        )
    if metric.whitens:
        raise ValueError(f"{metric.name} {NOT_DISTRIBUTED}. Whiten the points first, and use euclidean.")
