"""A few hundred rows are scored from one table, with the values of the walk."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu.backend import NumpyBackend

SHAPES = {
    "plain": lambda points, centres: points + 3 * centres,
    "far": lambda points, centres: points + 3 * centres + 1e12,
    "tight": lambda points, centres: points + 1e9 * centres,
    "outlier": lambda points, centres: np.vstack([points[1:], points[:1] * 1e100]),
    "equal rows": lambda points, centres: centres[np.arange(len(points)) // 3],
    "all equal": lambda points, centres: np.ones_like(points),
    "tiny": lambda points, centres: (points + centres) * 1e-300,
}


@pytest.mark.parametrize("k", [2, 40])
@pytest.mark.parametrize("shape", SHAPES)
def test_it_matches_the_walk(shape, k, force):
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, k, size=300)
    points = SHAPES[shape](rng.normal(size=(300, 12)), rng.normal(size=(k, 12))[labels])
    options = {"indices": ["silhouette", "energy"], "backend": "numpy"}
    for weights in ({}, {"sample_weight": rng.random(300)}, {"counts": rng.integers(3, size=300)}):
        force(strategy="all pairs")
        walked = ce.evaluate(points, labels, **options, **weights)
        force(strategy="one table")
        found = ce.evaluate(points, labels, **options, **weights)
        assert (walked.plan.strategy, found.plan.strategy) == ("all pairs", "one table")
        np.testing.assert_allclose(found.rows["silhouette"], walked.rows["silhouette"], atol=1e-11, rtol=0)
        np.testing.assert_array_equal(found.rows["runner_up"], walked.rows["runner_up"])
        np.testing.assert_array_equal(found.medoids, walked.medoids)


def test_it_sets_up_no_walk(monkeypatch):
    points, labels = np.random.default_rng(0).normal(size=(300, 12)), np.arange(300) % 5
    monkeypatch.setattr(NumpyBackend, "set_up_walk", None)
    assert ce.silhouette_score(points, labels, backend="numpy") == pytest.approx(
        ce.silhouette_score(pdist(points), labels, metric="precomputed", backend="numpy"), abs=1e-13
    )
