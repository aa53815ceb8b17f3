"""Euclidean coordinates for rows under any metric, so that every method takes every kind of input."""

from typing import NamedTuple

import numpy as np

from ...engine.problem import Problem
from ...engine.runner import Runner
from ...inputs import Data
from ...statistics.needs import Need, Request
from ...support import HOST_STEP, Advance, Floats, Integers, spans

SAMPLE_ROWS = 3000  # of every step that takes n² memory
MAX_AXES = 50
FLAT = 1e-12  # an axis with this share of the first one's variance is rounding


class Coordinates(NamedTuple):
    points: Floats
    note: str  # how they were made, unless they are the features


def sample_rows(n_rows: int, seed: int, size: int = SAMPLE_ROWS) -> Integers:
    """Ascending. All of them, unless there are too many."""
    return np.sort(np.random.default_rng([seed, n_rows]).permutation(n_rows)[:size])


def coordinates_of(problem: Problem, seed: int, advance: Advance) -> Coordinates:
    requests = [Request(problem.as_one_cluster().partition, Need.SILHOUETTES, None, problem.metric)]
    runner = Runner("numpy", n_jobs=problem.runner.n_jobs)
    return runner.on_backend(
        problem.source, requests, 0, lambda _, data: _place(data, problem, seed, advance)
    )


def _place(data: Data, problem: Problem, seed: int, advance: Advance) -> Coordinates:
    rows, sample = np.arange(problem.n_rows), sample_rows(problem.n_rows, seed)
    if data.has_product and data.n_features <= MAX_AXES:
        advance(1)
        return Coordinates(_normalised(data.take(rows)), "")

    def squares(some: Integers) -> Floats:
        distances = data.distances(some, sample)
        return distances if data.metric.squared else np.square(distances)

    # Either way, the axes come from the sample, and a row's place on them is linear in what is read of it.
    read = data.take if data.has_product else squares
    sampled = read(sample)
    exponent = -np.frexp(np.abs(sampled).max())[1]
    np.ldexp(sampled, exponent, out=sampled)
    centre = sampled.mean(axis=0)
    sampled -= centre
    axes = _principal_axes(sampled, seed) if data.has_product else _scaling_axes(sampled, seed)
    points = np.empty((len(rows), axes.shape[1]))
    for span in spans(len(rows), max(1, 8 * HOST_STEP // len(centre))):
        block = sampled[span] if len(sample) == len(rows) else np.ldexp(read(rows[span]), exponent) - centre
        points[span] = block @ axes
        advance(len(block) / len(rows))
    kind = "principal components" if data.has_product else "principal coordinates of the distances"
    basis = f", found on a sample of {len(sample):,} rows" if len(sample) < len(rows) else ""
    note = f"The methods saw the first {axes.shape[1]} {kind}{basis}. The scores are of the data itself."
    return Coordinates(_normalised(points), note)


def _normalised(points: Floats) -> Floats:
    """Around 0 and at most 1, since scikit-learn's distances lose their digits at an offset."""
    points = points - np.median(points, axis=0)
    return np.ldexp(points, -np.frexp(max(points.max(), -points.min()))[1], out=points)


def _principal_axes(centred: Floats, seed: int) -> Floats:
    from sklearn.utils.extmath import randomized_svd

    return randomized_svd(centred, min(MAX_AXES, len(centred)), random_state=seed)[2].T


def _scaling_axes(squares: Floats, seed: int) -> Floats:
    """Classical multidimensional scaling, from squared distances less their columns' means."""
    products = (squares.mean(axis=1, keepdims=True) - squares) / 2
    vectors = _principal_axes(products, seed)
    variances = np.sum(vectors * (products @ vectors), axis=0)  # negative where the distances fit no space
    kept = variances > FLAT * np.abs(variances).max()
    axes = vectors[:, kept] / (-2 * np.sqrt(variances[kept]))
    return axes - axes.mean(axis=0) if kept.any() else np.zeros((len(squares), 1))
