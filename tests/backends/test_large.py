"""Sizes that take real tiles, threads and many clusters, and the memory they may use."""

import threading

import numpy as np
import pytest
from cases import TOLERANCES, blobs, peak_megabytes
from hard_inputs import assert_scores, rng
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import silhouette_samples
from threadpoolctl import threadpool_info

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu.backend import NumpyBackend


def test_two_million_float32_rows_far_from_zero():
    labels = np.arange(2_000_000) % 2
    points = (rng().normal(size=(len(labels), 2)) + 4 * labels[:, None] + 1000).astype("f4")
    result = ce.evaluate(points, labels, indices=["davies_bouldin", "calinski_harabasz"])
    assert_scores(result, davies_bouldin=0.442921, calinski_harabasz=8.00468e6)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("kind", ["blobs", "merged", "split", "few values"])
def test_full_sized_tiles(kind, dtype):
    points, labels = blobs([1500, 800, 300, 200, 100, 100], width=8, separation=20)
    if kind == "merged":
        labels = labels % 2
    elif kind == "split":
        labels = labels + 6 * rng().integers(0, 20, len(labels))
    elif kind == "few values":
        points = np.round(points / 3) / 10
    points = points.astype(dtype)
    distances = cdist(points, points)
    result = ce.evaluate(points, labels)
    expected = silhouette_samples(distances, labels, metric="precomputed")
    np.testing.assert_allclose(result.rows["silhouette"], expected, rtol=0, atol=TOLERANCES[dtype])
    inside = labels[:, None] == labels
    assert result["dunn"] == pytest.approx(distances[~inside].min() / distances[inside].max(), rel=1e-12)


def test_thousands_of_clusters_in_bounded_memory():
    """Pairs of points 1 apart, every 10 along a line."""
    labels = np.arange(16_000) // 2
    points = (10.0 * labels + np.arange(16_000) % 2).astype("f4")[:, None]
    result, megabytes = peak_megabytes(lambda: ce.evaluate(points, labels, n_jobs=2))
    assert megabytes < 200  # a table of rows by clusters would take 1,024
    silhouette = (15_998 * (1 - 1 / 9.5) + 2 * (1 - 1 / 10.5)) / 16_000
    assert_scores(
        result, silhouette=silhouette, dunn=9, davies_bouldin=0.1, energy=8000, dunn_medoid=10, sse=4000
    )


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_a_condensed_vector_is_not_copied(dtype):
    points, labels = blobs([2000] * 3)
    condensed = pdist(points).astype(dtype)
    result, megabytes = peak_megabytes(lambda: ce.evaluate(condensed, labels, metric="precomputed", n_jobs=2))
    assert megabytes < 20 < condensed.nbytes / 3e6
    assert result["silhouette"] == pytest.approx(ce.silhouette_score(points, labels), abs=1e-7)


@pytest.mark.parametrize(
    "options",
    [
        {"indices": ["calinski_harabasz", "davies_bouldin", "tss", "r_squared"]},
        {"indices": ["silhouette", "energy", "silhouette_at_medoids"], "metric": "cosine"},
        {"indices": ["energy", "dunn_medoid", "silhouette_at_medoids"], "medoids": [0, 1, 2]},
    ],
)
def test_linear_indices_walk_no_pairs(options, monkeypatch):
    monkeypatch.setattr(NumpyBackend, "set_up_walk", None)
    result = ce.evaluate(rng().normal(size=(300, 4)), np.arange(300) % 3, **options)
    assert np.isfinite(list(result.values())).all()


def test_threads_end_and_blas_is_restored_after_an_error():
    def state():
        return [pool["num_threads"] for pool in threadpool_info()], [
            t.name for t in threading.enumerate() if "clustereval" in t.name
        ]

    points, labels = blobs([900, 900])
    condensed = pdist(points)
    condensed[-5] = np.nan
    before = state()
    with pytest.raises(ValueError, match="nan"):
        ce.evaluate(condensed, labels, metric="precomputed", n_jobs=3)
    assert state() == before
