"""A bounded random sample of the user's rows, read without a pass over the others."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..inputs.lazy import is_lazy
from ..inputs.metrics import Metric
from ..inputs.source import Source
from ..inputs.weights import Weights, read_weights
from ..support.arrays import Integers, on_host


def sample_rows(
    X: Any, metric: Metric, metric_named: bool, sample_weight: Any, counts: Any, size: int, seed: int
) -> tuple[Source, int]:
    """At most `size` rows in random order, and how many X stands for."""

    def choose(n_rows: int) -> tuple[Integers, int]:
        return _choose(np.random.default_rng(seed), n_rows, read_weights(sample_weight, counts, n_rows), size)

    # Reading a table copies it, so a long one is cut first. An error is left for the whole to raise,
    # where it names the right row.
    is_frame = hasattr(X, "iloc") or hasattr(type(X), "itercolumns")
    is_table = is_frame or isinstance(X, np.ndarray) or hasattr(type(X), "iter_columns")
    if is_table and not is_lazy(X) and X.shape and X.shape[0] > max((size, *X.shape[1:])):
        with suppress(TypeError, ValueError):
            rows, total = choose(X.shape[0])
            return Source.read(X.take(rows) if is_frame else X[rows], metric), total

    source = Source.read(X, metric, keep_lazy=True)
    source.question_kind(metric_named)
    rows, total = choose(source.n_rows)
    if source.lazy:
        return source.fetch(rows), total
    values = source.values[rows]
    return replace(source, values=values if source.sparse else on_host(values), n_rows=len(rows)), total


def _choose(
    generator: np.random.Generator, n_rows: int, weights: Weights | None, size: int
) -> tuple[Integers, int]:
    if weights is None:
        return generator.choice(n_rows, min(size, n_rows), replace=False), n_rows
    if weights.counts:
        ends = np.cumsum(weights.values.astype(np.int64))
        copies, total = _choose(generator, int(ends[-1]), None, size)
        return np.searchsorted(ends, copies, side="right"), total
    # Rejection sampling, since a row that was drawn many times would look like a group.
    kept = np.flatnonzero(generator.random(n_rows) < weights.values / weights.greatest)
    return kept[_choose(generator, len(kept), None, size)[0]], n_rows - weights.n_absent
