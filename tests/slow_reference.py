"""The definitions, loop by loop on the full matrix, in extended precision. Independent of the package."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest

TIE = 1e-12
BOUNDED = {"silhouette", "silhouette_covered", "silhouette_at_medoids", "r_squared"}
MEDOID_FOUR = ["energy", "dunn_medoid", "davies_bouldin_medoid", "silhouette_at_medoids"]


@np.errstate(invalid="ignore", divide="ignore")
def distance_matrix(points, metric="euclidean", p=2, w=None):
    points = np.asarray(points).astype(np.longdouble)
    w = np.asarray(np.ones(points.shape[1]) if w is None else w, np.longdouble)
    if metric == "correlation":
        points = points - points[:, :1]
        points = points - (points @ w / w.sum())[:, None]
    if metric in ("cosine", "correlation"):
        points = points / np.sqrt(points**2 @ w)[:, None]
    if metric == "jaccard":
        points = (points != 0).astype(np.longdouble)
    if metric == "jensenshannon":
        points = points / points.sum(axis=1, keepdims=True)

    def divergence(gaps, row):
        """Twice Jensen and Shannon's. Its terms cancel for close shares, so those take the series."""
        t = np.nan_to_num(gaps / (points + row))
        series = sum(t ** (2 * i) / (i * (2 * i - 1)) for i in range(1, 6))
        terms = np.where(t < 0.01, series, (1 + t) * np.log1p(t) + np.nan_to_num((1 - t) * np.log1p(-t)))
        return (terms * (points + row) / 2).sum(axis=1)

    from_gaps = {
        "euclidean": lambda gaps, row: np.sqrt(gaps**2 @ w),
        "sqeuclidean": lambda gaps, row: gaps**2 @ w,
        "cosine": lambda gaps, row: gaps**2 @ w / 2,
        "correlation": lambda gaps, row: gaps**2 @ w / 2,
        "cityblock": lambda gaps, row: gaps @ w,
        "chebyshev": lambda gaps, row: gaps[:, w > 0].max(axis=1),
        "minkowski": lambda gaps, row: (gaps**p @ w) ** (1 / np.longdouble(p)),
        "hamming": lambda gaps, row: (gaps != 0) @ w / w.sum(),
        "jaccard": lambda gaps, row: np.nan_to_num(gaps @ w / (np.maximum(points, row) @ w)),
        "braycurtis": lambda gaps, row: np.nan_to_num(gaps @ w / (np.abs(points + row) @ w)),
        "canberra": lambda gaps, row: np.nan_to_num(gaps / (np.abs(points) + np.abs(row))) @ w,
        "jensenshannon": lambda gaps, row: np.sqrt(divergence(gaps, row) / 2),
    }[metric]
    return np.array([from_gaps(np.abs(points - row), row) for row in points])


def exact_mean(points):
    return [sum(map(Fraction, column)) / len(column) for column in np.asarray(points).T.tolist()]


def exact_gap(first, second):
    """The distance between two points of fractions."""
    return np.sqrt(sum(np.longdouble(float(a - b)) ** 2 for a, b in zip(first, second, strict=True)))


def first_least(values):
    values = np.asarray(values)
    return int(np.flatnonzero(values <= values.min() * (1 + TIE))[0])


def davies_bouldin(spreads, gap):
    clusters = range(len(spreads))
    return np.mean(
        [np.max([(spreads[c] + spreads[h]) / gap(c, h) for h in clusters if h != c]) for c in clusters]
    )


@dataclass
class Expected:
    scores: dict
    rows: dict
    clusters: dict


@np.errstate(divide="ignore", invalid="ignore")
def evaluate(distances, labels, points=None, medoids=None):
    """For 2 to n - 1 clusters, with -1 as noise. `points` are given only under the Euclidean metric."""
    distances, labels = np.asarray(distances, np.longdouble), np.asarray(labels)
    kept = np.flatnonzero(labels != -1)
    names = np.unique(labels[kept])
    groups = [np.flatnonzero(labels == name) for name in names]
    n, k = len(kept), len(groups)

    widths, runner_up = np.full(len(labels), np.nan), labels.copy()
    for c, group in enumerate(groups):
        for row in group:
            means = [np.inf if h == c else distances[row, other].mean() for h, other in enumerate(groups)]
            runner_up[row] = names[first_least(means)]
            a, b = distances[row, group].sum() / max(1, len(group) - 1), min(means)
            widths[row] = (b - a) / max(a, b) if len(group) > 1 and max(a, b) > 0 else 0

    blocks = [[distances[np.ix_(group, other)] for other in groups] for group in groups]
    diameters = [blocks[c][c].max() for c in range(k)]
    gaps = [[np.inf if h == c else blocks[c][h].min() for h in range(k)] for c in range(k)]
    if medoids is None:
        medoids = [group[first_least(blocks[c][c].sum(axis=1))] for c, group in enumerate(groups)]
    medoids = sorted(medoids, key=lambda row: labels[row])
    energies = [distances[medoid, group].sum() for medoid, group in zip(medoids, groups, strict=True)]
    sizes = np.array([len(group) for group in groups])

    within = np.array([(blocks[c][c] ** 2).sum() / (2 * sizes[c]) for c in range(k)])
    tss = (distances[np.ix_(kept, kept)] ** 2).sum() / (2 * n)
    between = (
        np.array([((distances[np.ix_(group, kept)] ** 2).sum() - len(group) * tss) / n for group in groups])
        - within
    )
    scores = {}
    if points is not None:
        points = np.asarray(points)
        centroids, overall = [exact_mean(points[group]) for group in groups], exact_mean(points[kept])
        between = sizes * np.array([exact_gap(centroid, overall) for centroid in centroids]) ** 2
        spreads = [
            np.mean([exact_gap(map(Fraction, row), centroid) for row in points[group].tolist()])
            for group, centroid in zip(groups, centroids, strict=True)
        ]
        scores["davies_bouldin"] = davies_bouldin(spreads, lambda c, h: exact_gap(centroids[c], centroids[h]))

    sse, ssb = within.sum(), between.sum()
    between_medoids = distances[np.ix_(medoids, medoids)]
    scores |= {
        "silhouette": widths[kept].mean(),
        "silhouette_covered": widths[kept].sum() / len(labels),
        "dunn": np.min(gaps) / max(diameters),
        "calinski_harabasz": (ssb / (k - 1)) / (sse / (n - k)),
        "sse": sse,
        "ssb": ssb,
        "tss": tss,
        "r_squared": ssb / tss,
        "energy": sum(energies),
        "dunn_medoid": between_medoids[~np.eye(k, dtype=bool)].min() / max(energies),
        "davies_bouldin_medoid": davies_bouldin(energies / sizes, lambda c, h: between_medoids[c, h]),
        "silhouette_at_medoids": widths[medoids].mean(),
    }
    clusters = {
        "label": names,
        "size": sizes,
        "medoid": medoids,
        "silhouette": [widths[group].mean() for group in groups],
        "diameter": diameters,
        "nearest": [max(names, key=runner_up[group].tolist().count) for group in groups],
        "sse": within,
        "ssb": between,
        "energy": energies,
    }
    return Expected(scores, {"label": labels, "silhouette": widths, "runner_up": runner_up}, clusters)


def evaluate_points(points, labels, metric="euclidean", medoids=None, **params):
    euclidean = points if metric == "euclidean" else None
    return evaluate(distance_matrix(points, metric, **params), labels, euclidean, medoids)


def assert_matches(result, expected, tolerance=1e-9):
    """Holds a result, tables included, to the promise: relative error, or absolute for bounded indices."""
    has_points = "davies_bouldin" in expected.scores and "davies_bouldin" in result.scores
    ssb_slack = 0 if has_points else tolerance * float(expected.scores.get("tss", 0))
    for name, value in result.scores.items():
        if name == "merit" and name not in expected.scores:  # a default of compare, with tests of its own
            continue
        slack = tolerance if name in BOUNDED else ssb_slack if name == "ssb" else 0
        assert value == pytest.approx(float(expected.scores[name]), rel=tolerance, abs=slack, nan_ok=True), (
            name
        )
    for table, wanted in ((result.rows, expected.rows), (result.clusters, expected.clusters)):
        for name, column in table.items():
            if name in ("label", "size", "medoid", "nearest", "runner_up"):
                np.testing.assert_array_equal(column, wanted[name], err_msg=name)
                continue
            slack = {
                "silhouette": tolerance,
                "ssb": ssb_slack or tolerance * result.scores.get("ssb", 0),
            }.get(name, 0)
            np.testing.assert_allclose(
                column, np.array(wanted[name], float), rtol=tolerance, atol=slack, err_msg=name
            )
