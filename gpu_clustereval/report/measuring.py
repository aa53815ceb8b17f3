"""Distances between chosen rows of the data, as an evaluation measured them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..backends.choice import choose_backend
from ..backends.protocol import Backend
from ..inputs import Data, Partition, Source
from ..inputs.tables.row_names import check_scored_rows
from ..results.evaluation import Evaluation
from ..results.partitions import partition_of
from ..statistics.gathering import gather, prepare
from ..statistics.merit import MeritTerms
from ..statistics.needs import Need, Request
from ..statistics.planner import Planner
from ..support import Integers
from .drawing import NothingToPlot

SEED = 0
# What one plot may cost.
MAX_PAIRS = 3000**2
MAX_PAIRS_BY_FUNCTION = 300**2
MAX_WORK = 10**9  # pairs times features, where the root and the sums count as 32 features


class Measurer:
    """Its rows are the user's."""

    def __init__(self, backend: Backend, source: Source, partition: Partition):
        self.backend = backend
        self._source = source
        self._data = None
        if not source.lazy:
            try:
                self._data = source.prepare(backend, partition.members if source.metric.precomputed else None)
            except ValueError:  # noise rows may hold anything
                self._data = source.prepare(backend, partition.members)

    @property
    def affordable_pairs(self) -> int:
        if self._source.metric.function is not None:
            return MAX_PAIRS_BY_FUNCTION
        width = self._data.width if self._data else self._source.values.shape[1]
        return min(MAX_PAIRS, MAX_WORK // (width + 32))

    def among(self, rows: Integers) -> Data:
        """With these rows as its members. Of a Dask array, no others are fetched."""
        return self._data.over(rows) if self._data else self._source.fetch(rows).prepare(self.backend, None)

    def merit(self, partition: Partition) -> MeritTerms | None:
        """As `evaluate` gives it. None for a Dask array, which is not fetched."""
        if self._source.lazy:
            return None
        requests = [Request(partition, Need.MERIT, None, self._source.metric)]
        data = prepare(self.backend, self._source, requests)
        return next(gather(Planner(self.backend, self._source, requests, data), data, lambda _: None)).merit


@contextmanager
def measuring(X: Any, evaluation: Evaluation) -> Iterator[tuple[Measurer, Partition]]:
    metric, partition = evaluation.metric, partition_of(evaluation)
    check_scored_rows(evaluation.row_names, X=X)
    X = evaluation.selection.matrix_of(X, metric)
    takes_all_rows = metric.precomputed or metric.whitens or evaluation.selection.scale
    source = Source.read(X, metric, "float64", keep_lazy=not takes_all_rows)
    if source.n_rows != (scored := partition.n_rows):
        raise ValueError(f"X describes {source.n_rows} rows, but {scored} were scored. Pass the same X.")
    source = source.weighed(evaluation.weights)
    source = source.scaled(None) if evaluation.selection.scale else source
    if not partition.k:
        raise NothingToPlot("Every row is noise.")
    if metric.name.endswith("()") and metric.function is None:
        raise NothingToPlot(f"A pickled or copied result has lost its metric, {metric.name}. Score it again.")
    # So few pairs never repay a transfer: they are measured where the data lies.
    backend = choose_backend("numpy" if evaluation.backend == "numpy" else "auto", source, False, None)
    with backend.session(), np.errstate(all="ignore"):
        yield Measurer(backend, source, partition), partition
