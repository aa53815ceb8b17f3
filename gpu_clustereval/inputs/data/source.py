"""The user's X: its kind is told here, once. Labels and a device then turn it into data."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ...support import Array, Device, Integers, on_host, option
from ..interop.dask import as_lazy_numbers, computed, is_lazy
from ..interop.dlpack import borrow
from ..interop.frames import refuse_stored_index
from ..labels.weights import Weights
from ..metrics.catalogue import Metric
from ..metrics.column_terms import column_terms
from ..tables.mixed_tables import encode_table
from .matrices import DistanceMatrix
from .numbers import as_numbers
from .points import Points
from .protocol import Data
from .scaling import standardised
from .shapes import count_rows, looks_like_distances
from .sparse_matrices import as_sparse, question_graph
from .sparse_points import SparsePoints

LOOKS_LIKE_DISTANCES = "X is square and symmetric with a zero diagonal, like a distance matrix."


@dataclass(frozen=True)
class Source:
    """It has passed every check that needs no pass over the values."""

    values: Array
    metric: Metric
    n_rows: int
    float32_ok: bool  # whether float32 arithmetic is allowed
    sparse: bool
    lazy: bool  # a Dask array, whose values are not in this process
    weights: Weights | None = None

    @staticmethod
    def read(
        X: Any, metric: Metric, precision: str | None = None, keep_lazy: bool = False, client: Any = None
    ) -> "Source":
        if precision not in (None, "float32", "float64"):
            raise ValueError(f"precision must be 'float32', 'float64' or None, not {precision!r}.")
        refuse_stored_index(X)
        if metric.kernel == "gower":
            values, gower = encode_table(X, metric.params, client)
            return Source(values, replace(metric, gower=gower), len(values), False, False, False)
        sparse, lazy = issparse(X), keep_lazy and is_lazy(X)
        X = X if lazy else computed(X, client)
        values = (
            as_sparse(X, metric) if sparse else as_lazy_numbers(X, client) if lazy else as_numbers(borrow(X))
        )
        float32_ok = (
            precision == "float32" if precision else values.dtype.kind == "f" and values.dtype.itemsize <= 4
        )
        return Source(values, metric, count_rows(values, metric), float32_ok, sparse, lazy)

    @cached_property
    def mean_width(self) -> int:
        """The values that a row brings to a pair."""
        if self.sparse:
            return int(1 + self.values.nnz // self.n_rows)
        return 0 if self.metric.precomputed else int(self.values.shape[1])

    @property
    def is_euclidean(self) -> bool:
        """Whether its dense rows are, once they have been prepared."""
        return not self.sparse and self.metric.is_euclidean

    @cached_property
    def sums_over_columns(self) -> bool:
        return not (
            self.sparse or self.metric.precomputed or column_terms(self.metric, self.mean_width) is None
        )

    @cached_property
    def kernel(self) -> str:
        """How a pair is measured, as the machines' records name it. "other" has no compiled loop."""
        metric = self.metric
        if metric.precomputed or metric.function:
            return "stored" if metric.precomputed else "called"
        if self.is_euclidean:
            return "product"
        if self.sparse or not metric.loop:
            return "other"
        if metric.loop in ("nan_euclidean", "gower_with_gaps"):
            return "blanks"
        first = on_host(self.values[:16]) if metric.kernel == "hamming" and not self.lazy else np.array(2)
        return "bits" if metric.preparation == "boolean" or ((first == 0) | (first == 1)).all() else "direct"

    @property
    def looks_like_distances(self) -> bool:
        return not (self.sparse or self.lazy) and looks_like_distances(self.values)

    def question_kind(self, metric_named: bool) -> None:
        """Whether these are points must not be left to a guess."""
        if self.sparse:
            question_graph(self.values, metric_named)
        elif not metric_named and self.lazy and 2 < self.n_rows == self.values.shape[1]:
            raise ValueError(
                "X is square, like a distance matrix. "
                f"If it holds points, pass {option('metric', 'euclidean')}."
            )
        elif not metric_named and self.looks_like_distances:
            raise ValueError(
                f"{LOOKS_LIKE_DISTANCES} Pass {option('metric', 'precomputed')}, "
                f"or {option('metric', 'euclidean')} if it holds points."
            )

    def weighed(self, weights: Weights | None) -> "Source":
        if weights is None:
            return self
        if weights.counts and self.metric.name.endswith("russellrao"):
            raise ValueError(
                f"russellrao puts equal rows at a distance, so it refuses {weights.name}. Repeat the rows."
            )
        metric = self.metric
        if metric.gower and weights.n_absent:
            metric = replace(metric, gower=metric.gower.ranged_over(self.values[weights.values > 0]))
        return replace(
            self, metric=metric, weights=weights, float32_ok=self.float32_ok and weights.suit_float32
        )

    def scaled(self, precision: str | None) -> "Source":
        if self.lazy:
            raise ValueError(
                "scale=True takes points in memory or in a mapped file. Standardise the Dask array first."
            )
        values = standardised(self.values, self.metric, self.weights)
        return replace(self, values=values, float32_ok=self.float32_ok and precision == "float32")

    def fetch(self, rows: Integers) -> "Source":
        """These rows of a lazy one."""
        return replace(self, values=self.values[rows].compute(), n_rows=len(rows), lazy=False)

    def prepare(
        self, device: Device, used: Integers | None, medoids: Integers | None = None, ranked: bool = False
    ) -> Data:
        """Rows other than the `used` ones are noise, and may hold anything.

        `medoids` are given if only their distances will be read. `ranked` says that their ties count.
        """
        values, reader = device.place(self.values, self.metric.precomputed)
        if self.metric.precomputed:
            return DistanceMatrix(values, self.metric, self.float32_ok, device, reader, used, medoids)
        if self.sparse:
            return SparsePoints(values, self.metric, device, ranked, used)
        return Points(values, self.metric, device, self.float32_ok, used=used, weights=self.weights)
