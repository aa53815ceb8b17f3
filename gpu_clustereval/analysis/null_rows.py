"""The rows and features that are tested for groups: a bounded sample, read without a pass over X."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..inputs import Metric, Source, Weights, read_weights
from ..inputs.interop.frames import is_frame, take
from ..support import Floats, Integers, on_host
from .null_peaks import ANGULAR, MIN_GROUP

MIN_ROWS, MAX_ROWS, MAX_FEATURES = 20, 500, 200


def sample_rows(
    X: Any, metric: Metric, metric_named: bool, sample_weight: Any, counts: Any, size: int, seed: int
) -> tuple[Source, int]:
    """At most `size` rows in random order, and how many X stands for."""

    def choose(n_rows: int) -> tuple[Integers, int]:
        return _choose(np.random.default_rng(seed), n_rows, read_weights(sample_weight, counts, n_rows), size)

    # Reading a table copies it, so a long one is cut first. An error is left for the whole to raise,
    # where it names the right row.
    if (is_frame(X) or isinstance(X, np.ndarray)) and X.shape and X.shape[0] > max((size, *X.shape[1:])):
        with suppress(TypeError, ValueError):
            rows, total = choose(X.shape[0])
            return Source.read(take(X, rows) if is_frame(X) else X[rows], metric), total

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


def usable_points(source: Source) -> Floats:
    """The features that vary most, of rows that are complete and not far out. No value is above 1."""
    values = source.values
    if source.sparse:  # a column that is seldom filled varies little, and there may be millions
        filled, entries = np.unique(values.indices, return_counts=True)
        values = values[:, filled[np.argsort(-entries, kind="stable")[: 10 * MAX_FEATURES]]].toarray()
    complete = values[np.isfinite(values).all(axis=1)][:MAX_ROWS]
    points = complete.astype(np.float64) / 2  # so that differences stay finite
    if len(points) < MIN_ROWS:
        return points
    centred = points - np.median(points, axis=0)
    # An outlier would stretch the noise, and take a principal axis for itself.
    reach = np.abs(centred).max(axis=1, initial=0)
    points = (points if source.metric.name in ANGULAR else centred)[reach / 2 <= np.sort(reach)[-MIN_GROUP]]
    points = np.ldexp(points, -np.frexp(np.abs(points).max(initial=0))[1])
    return _without_copies(points[:, np.sort(np.argsort(-points.var(axis=0), kind="stable")[:MAX_FEATURES])])


def _without_copies(points: Floats) -> Floats:
    """Rounding makes equal rows, and the noise has those too. Other copies would pass for tight groups."""
    distinct = np.unique(points, axis=0)
    n_fine = sum(len(np.unique(column)) >= 0.9 * len(distinct) for column in distinct.T)
    return distinct if n_fine >= 2 and len(distinct) >= MIN_ROWS else points


def usable_table(table: Floats) -> Floats:
    """A wide one gets fewer rows, for the same time."""
    usable = np.isfinite(table).any(axis=1) & ~np.isinf(table).any(axis=1)
    return table[usable][: max(MIN_ROWS, int(MAX_ROWS * math.sqrt(MAX_FEATURES / table.shape[1])))]
