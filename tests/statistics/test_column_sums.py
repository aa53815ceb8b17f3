"""The closed forms by column, against the walk over all pairs."""

import numpy as np
import pytest
from cases import blobs, peak_megabytes, rival_labelings, uneven_case

import gpu_clustereval as ce
from gpu_clustereval.statistics import planner
from gpu_clustereval.statistics.cluster_sums.sorted_columns import means

INDICES = ["silhouette", "energy", "silhouette_at_medoids"]


@pytest.fixture
def uses(monkeypatch):
    seen = []

    def record(*arguments):
        seen.append(arguments)
        return means.means_by_column(*arguments)

    monkeypatch.setattr(planner, "means_by_column", record)
    return seen


@pytest.fixture
def check(uses, force):
    def against_the_walk(points, labels, indices=INDICES, client=None, **options):
        force(strategy="all pairs")
        walked = ce.evaluate(points, labels, indices=indices, **options, backend="numpy", precision="float64")
        force(strategy="sorted columns")
        uses.clear()
        closed = ce.evaluate(points, labels, indices=indices, client=client, **options)
        assert uses
        assert dict(closed) == pytest.approx(dict(walked), rel=1e-11, abs=1e-12)
        np.testing.assert_array_equal(closed.medoids, walked.medoids)
        if "silhouette" in indices:
            np.testing.assert_allclose(closed.rows["silhouette"], walked.rows["silhouette"], atol=1e-11)
            np.testing.assert_array_equal(closed.rows["runner_up"], walked.rows["runner_up"])

    return against_the_walk


@pytest.mark.parametrize("metric", ["cityblock", "hamming", "matching"])
@pytest.mark.parametrize("seed", range(4))
def test_uneven_clusters(backend, check, metric, seed):
    points, labels, _ = uneven_case(seed, metric.replace("matching", "jaccard"))
    check(points[:, :6], labels, metric=metric)


@pytest.mark.parametrize(
    ("metric", "params"), [("euclidean", {}), ("chebyshev", {}), ("minkowski", {"p": 0.7})]
)
def test_one_feature(backend, check, metric, params):
    check(*blobs([1, 30, 50, 2], 1), metric=metric, metric_params=params)


def hard_columns(kind, rng, labels):
    noise, centres = rng.normal(size=(len(labels), 3)), rng.normal(size=(labels.max() + 1, 3))[labels]
    return {
        "far": 1e12 + centres + noise,
        "far in float32": (1e5 + centres + noise).astype(np.float32),
        "large integers": 2**62 + (5 * noise).astype(np.int64),
        "tight pairs far apart": 1e9 * (labels[:, None] // 2) + 1e-4 * noise,
        "scales": noise * 10.0 ** (8 * labels[:, None]),
        "heavy tails": noise / rng.normal(size=noise.shape) ** 3,
        "ties": np.round(noise / 2),
        "equal clusters": np.round(centres / 2),
        "tiny": 1e-300 * noise,
        "huge": 1e300 * noise,
    }[kind]


HARD = [
    "far",
    "far in float32",
    "large integers",
    "tight pairs far apart",
    "scales",
    "heavy tails",
    "ties",
    "equal clusters",
    "tiny",
    "huge",
]


@pytest.mark.parametrize("kind", HARD)
def test_hard_numbers(backend, check, kind):
    rng = np.random.default_rng(HARD.index(kind))
    labels = rng.integers(6, size=150)
    check(hard_columns(kind, rng, labels), labels, metric="cityblock")


@pytest.mark.parametrize("indices", [INDICES, ["energy"], ["calinski_harabasz_medoid"]])
@pytest.mark.parametrize("metric", ["cityblock", "hamming"])
def test_rows_and_clusters_in_parts(backend, check, monkeypatch, progress_steps, metric, indices):
    monkeypatch.setattr(means, "MAX_ROWS", 25)
    points, labels, _ = uneven_case(1, metric)
    check(points[:, :2], labels, indices, metric=metric)
    assert sum(progress_steps) == pytest.approx(2, abs=1e-3)


@pytest.mark.parametrize("indices", [INDICES, ["energy"]])
def test_on_dask(check, monkeypatch, indices):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(means, "MAX_ROWS", 40)
    points, labels = blobs([3, 70, 1, 20, 9, 8])
    labels[::11] = -1
    with distributed.Client(processes=False, threads_per_worker=3, dashboard_address=None) as client:
        check(points + 1e9, labels, indices, client, metric="cityblock")


def test_it_is_taken_only_where_it_is_quicker(uses):
    points, labels = blobs([1000] * 3)
    ce.silhouette_score(points, np.arange(3000) // 3, metric="cityblock")
    ce.silhouette_score(points[:40], labels[:40], metric="cityblock")
    ce.evaluate(points, labels, metric="cityblock")  # dunn visits all pairs anyway
    ce.compare(points, [labels] * 30, metric="cityblock", indices="silhouette")
    assert not uses
    ce.compare(points, rival_labelings(points, 1), metric="cityblock", indices="silhouette")
    assert len(uses) == 4
    assert ce.estimate_silhouette(points, labels, metric="cityblock", tolerance=0.05).exact


def test_memory_does_not_grow_with_the_clusters(uses):
    points, labels = blobs([20] * 1000, 1)
    _, megabytes = peak_megabytes(lambda: ce.silhouette_score(points, labels, n_jobs=2))
    assert uses
    assert megabytes < 25  # a table of rows by clusters takes 160
