"""Seeded inputs that combine what makes scoring hard, with their scores by the plain definitions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from mixed_cases import gower_by_definition
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from slow_reference import distance_matrix
from slow_weights import weighted_scores

from gpu_clustereval.inputs.metrics.catalogue import METRICS

PARAMS = {"minkowski": {"p": 3}}
# Those whose definition is SciPy's, which keeps its digits only on ordinary data.
TAME = {"seuclidean", "mahalanobis", "haversine"}


@dataclass
class Case:
    metric: str
    points: np.ndarray
    labelings: list
    weights: dict  # the keyword, if any
    params: dict  # the metric's

    def stored_as(self, storage):
        if self.metric != "precomputed":
            return csr_array(self.points) if storage == "sparse" else self.points
        square = self.distances().astype(np.float64)
        return square if storage == "dense" else squareform(square)

    def distances(self):
        points, name = self.points, self.metric
        if name == "precomputed":
            return distance_matrix(points).astype(np.float64)
        if name == "gower":
            present = self.weights.get("sample_weight", self.weights.get("counts", np.ones(len(points)))) > 0
            return gower_by_definition(pd.DataFrame(np.where(present[:, None], points, np.nan), dtype=float))
        if name == "nan_euclidean":
            gaps = points.astype(np.longdouble)[:, None] - points
            return np.sqrt(points.shape[1] * np.nanmean(gaps**2, axis=2))
        if name == "haversine":
            halves, latitudes = (
                np.sin((points[:, None] - points.astype(float)) / 2) ** 2,
                points[:, 0].astype(float),
            )
            across = np.outer(np.cos(latitudes), np.cos(latitudes))
            return 2 * np.arcsin(np.sqrt(halves[..., 0] + across * halves[..., 1]))
        if name in TAME or (METRICS[name].kernel, METRICS[name].preparation) == ("scipy", "boolean"):
            rows = points != 0 if METRICS[name].preparation == "boolean" else points.astype(float)
            return squareform(pdist(rows, name, **self.params))
        return distance_matrix(points, "hamming" if name == "matching" else name, **self.params)

    def has_tiny_angles(self):
        """Where rows are normalised, the digits are promised for angles or distances above 1e-6."""
        if not normalises(METRICS[self.metric]):
            return False
        distances = self.distances() ** 2 / 2 if self.metric == "jensenshannon" else self.distances()
        return ((distances > 0) & (distances < 5e-13)).any()

    def expected(self):
        """For each labeling, its scores and each row's silhouette."""
        n = len(self.points)
        with np.errstate(all="ignore"):
            distances, rows = self.distances(), np.repeat(np.arange(n), self.weights.get("counts", 1))
            weights = self.weights.get("sample_weight", np.ones(n))[rows]
            points = self.points[rows] if self.metric == "euclidean" else None
            for labels in self.labelings:
                scores, widths, _ = weighted_scores(
                    distances[np.ix_(rows, rows)], labels[rows], weights, points
                )
                of_rows = np.full(n, np.nan)
                of_rows[rows] = widths
                yield scores, of_rows


def normalises(metric):
    return "unit" in metric.preparation or metric.name == "jensenshannon"


def generate(metric, seed, n_labelings, is_sparse, feature_weights=False, blanks=True):
    rng = np.random.default_rng([seed, *metric.encode()])
    sizes = [rng.integers(18, 30), *rng.choice([1, 2, 3, 7, 12], rng.integers(3, 8))]
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    if rng.random() < 0.3:
        labels.sort()
    points = _points(rng, METRICS[metric], labels, is_sparse, seed, blanks)
    others = [labels // 2, rng.integers(4, size=len(labels))]
    labelings = [
        np.where(rng.random(len(labels)) < 0.1, -1, each) if rng.random() < 0.3 else each
        for each in [labels, *others][:n_labelings]
    ]
    weights = _weights(rng, METRICS[metric], len(labels), seed)
    for each in labelings:  # three clusters always remain
        if METRICS[metric].whitens:
            each[each < 0] = 0  # the variances are those of the rows that are scored
        each[:4] = 0, 0, 1, 2
    params = PARAMS.get(metric, {})
    if feature_weights:
        params = params | {"w": np.append(rng.lognormal(size=points.shape[1] - 1), 0)}
    return Case(metric, points, labelings, weights, params)


def _points(rng, metric, labels, is_sparse, seed, blanks):
    n, width = len(labels), 2 if metric.name == "haversine" else rng.choice([3, 6, 26])
    width = 3 if metric.whitens else width
    centres = 3 * rng.normal(size=(labels.max() + 1, width))
    points = centres[labels] + rng.normal(size=(n, width))
    if metric.preparation == "boolean":
        return np.c_[np.ones(n), points > 0]
    if metric.name in TAME:
        return np.abs(points) / 20 + 0.01
    # In turns, so that a quick run meets every shape.
    shapes = "plain", "ties", "equal rows", "equal clusters", "far groups"
    shape = shapes[(seed + len(metric.name)) % len(shapes)]
    if shape == "ties" or metric.name == "hamming":
        points = np.round(points / 2)
    elif shape == "equal rows":
        points = points[rng.integers(n // 3, size=n)]
    elif shape == "equal clusters":
        points = centres[np.maximum(labels, rng.integers(2))]
    elif shape == "far groups":
        points += (
            10.0 ** min((5, 3, 7, 2, 6, 4)[seed // 5 % 6], 4 if normalises(metric) else 7)
            * centres[labels // 3]
        )
    if is_sparse:
        points[:, 1:] *= (
            rng.random(width - 1) < 0.6 if shape == "equal clusters" else rng.random((n, width - 1)) < 0.4
        )
    is_narrow = rng.random() < 0.35
    if metric.name == "jensenshannon" or (metric.name == "braycurtis" and seed % 4 < 3):
        points = np.abs(points)  # they are amounts
    if normalises(metric) or metric.name == "braycurtis":
        points[:, 0] = np.abs(points).max(axis=1) + 0.1  # no row is 0 or constant
    elif rng.random() < 0.5:
        points[:, : 1 if is_sparse else width] += 1990 if is_narrow else rng.choice([1990, -1e6, 1.7e9])
    points *= rng.choice([1, 1, 1e-20, 1e20] if is_narrow else [1, 1, 1e-100, 1e100])
    if metric.takes_blanks and blanks:
        blank = rng.random(points.shape) < rng.choice([0, 0.02, 0.3])
        blank[labels == rng.integers(len(centres)), 1] = True
        blank[rng.integers(n) :, 2] |= rng.random() < 0.5
        blank[:, 0] = False
        points[blank] = np.nan
    return points.astype(np.float32 if is_narrow else np.float64)


def _weights(rng, metric, n, seed):
    kind = ("", "sample_weight", "counts")[seed % 3]  # in 15 seeds, each meets every shape
    if not kind or metric.whitens or metric.name == "russellrao":
        return {}
    values = rng.integers(3, size=n) if kind == "counts" else rng.lognormal(0, 2, n) * (rng.random(n) > 0.1)
    values[:4] = 1
    return {kind: values}
