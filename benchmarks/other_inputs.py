"""The tables for inputs other than blobs of points."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import sklearn.metrics
from measure import race
from scipy.sparse import random_array
from scipy.spatial.distance import cdist, pdist, squareform
from tables import Settings, header, row, seconds, verdict, versus

import gpu_clustereval as ce


def against_kmedoids(settings: Settings) -> Iterator[str]:
    try:
        import kmedoids
    except ImportError:
        yield "Skipped without the kmedoids package."
        return
    yield header("Condensed, against kmedoids given the square", "kmedoids", "Ours", "Ratio", "Target")
    for k, target in ((10, 3), (100, 3), (2400, 1.2)):
        points, labels = settings.blobs(12_000, 8, k)
        distances = pdist(points)
        theirs, ours = race(
            partial(kmedoids.silhouette, squareform(distances), labels),
            partial(ce.silhouette_score, distances, labels, metric="precomputed"),
            rounds=settings.rounds,
        )
        theirs.value = theirs.value[0]
        yield row(f"n = {len(labels):,}, k = {labels.max() + 1:,}", *versus(ours, theirs, target))


def other_inputs(settings: Settings) -> Iterator[str]:
    points, labels = settings.blobs(8000, 16, 10)
    n, rng = len(labels), np.random.default_rng(0)
    yield header(f"`silhouette_score`, n = {n:,}", "scikit-learn", "Ours", "Ratio", "Target")
    for name, values, metric in (
        ("haversine, a continent", np.radians(2 * points[:, :2]), "haversine"),
        ("haversine, a city", np.radians(points[:, :2] / 100 + [48.8, 2.3]), "haversine"),
        ("nan_euclidean, 10% blanks", np.where(rng.random((n, 16)) < 0.1, np.nan, points), "nan_euclidean"),
        ("dice, 100 features", rng.random((n, 100)) < 0.3, "dice"),
        ("a square matrix", cdist(points, points), "precomputed"),
        ("sparse, 0.3% of 20,000 features", random_array((n, 20_000), density=0.003, rng=0), "euclidean"),
        ("sparse, 5% of 1,000 features", random_array((n, 1000), density=0.05, rng=0), "euclidean"),
        ("30 distinct rows, 3 in each cluster", points[3 * labels + rng.integers(3, size=n)], "euclidean"),
    ):
        theirs, ours = race(
            partial(_scikit_learn, values, labels, metric),
            partial(ce.silhouette_score, values, labels, metric=metric, backend="numpy"),
            rounds=min(settings.rounds, 3),
        )
        # scikit-learn puts equal rows about 1e-7 apart.
        yield row(name, *versus(ours, theirs, None, "float32" if "distinct" in name else "float64"))


def _scikit_learn(values: Any, labels: np.ndarray, metric: str) -> float:
    if metric == "nan_euclidean":  # its silhouette refuses NaN
        values, metric = sklearn.metrics.pairwise_distances(values, metric=metric), "precomputed"
    return sklearn.metrics.silhouette_score(values, labels, metric=metric)


def categoricals(settings: Settings) -> Iterator[str]:
    try:
        import pandas
    except ImportError:
        yield "Skipped without pandas."
        return
    codes = np.random.default_rng(0).integers(30, size=(2, 1_000_000 // settings.shrink))
    named = [pandas.Categorical.from_codes(side, [f"type {code}" for code in range(30)]) for side in codes]
    of_codes, of_named = race(
        partial(ce.agreement, *(side.codes for side in named)),
        partial(ce.agreement, *named),
        rounds=settings.rounds,
    )
    assert dict(of_codes.value) == dict(of_named.value)
    ratio = of_named.seconds / of_codes.seconds
    yield header("`agreement`", "Codes", "Categoricals", "Ratio", "Target")
    yield row(
        f"n = {codes.shape[1]:,}",
        seconds(of_codes),
        seconds(of_named),
        f"**{ratio:.1f}**",
        verdict(ratio, at_most=2),
    )
