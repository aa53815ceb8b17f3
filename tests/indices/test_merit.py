"""`merit` and its two indices: exact from any input, and right where single indices mislead."""

import math
import pickle

import numpy as np
import pytest
from cases import blobs
from hard_inputs import changed
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from slow_merit import merit_scores

import gpu_clustereval as ce
from gpu_clustereval.inputs.labels.encoding import encode_labels
from gpu_clustereval.inputs.labels.weights import Weights
from gpu_clustereval.results.advice import cautions
from gpu_clustereval.statistics import merit_sample

NAMES = ["merit", "path_silhouette", "modularity"]
POINTS, LABELS = blobs([70, 45, 40, 3, 1], width=2, separation=2)
LABELS[::13] = -1


def expected(points, labels, metric="euclidean"):
    distances = squareform(pdist(points, metric))
    return pytest.approx(merit_scores(distances, distances, labels), abs=1e-9)


def scores(data, labels, **options):
    return ce.evaluate(data, labels, indices=NAMES, **options).scores


@pytest.mark.parametrize("form", [np.asarray, pdist, lambda points: squareform(pdist(points))])
def test_noise_and_strays_in_many_tiles(form, shrink_tiles):
    shrink_tiles(64)
    metric = "euclidean" if form is np.asarray else "precomputed"
    assert scores(form(POINTS), LABELS, metric=metric) == expected(POINTS, LABELS)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_sparse_points(metric):
    assert scores(csr_array(POINTS), LABELS, metric=metric) == expected(POINTS, LABELS, metric)


def test_a_function_is_called_about_once_for_each_pair():
    calls = []
    found = ce.evaluate(
        POINTS, LABELS, metric=lambda a, b: calls.append(1) or math.dist(a, b), indices="path_silhouette"
    )
    assert found["path_silhouette"] == pytest.approx(expected(POINTS, LABELS).expected["path_silhouette"])
    assert len(calls) < 1.3 * math.comb(len(LABELS), 2)


@pytest.mark.parametrize("seed", range(6))
def test_equal_rows_and_tied_distances(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(-1, 3, 120)
    points = rng.integers(2 + 2 * seed, size=(120, 2)) + 3 * labels[:, None]
    assert scores(points, labels) == expected(points, labels)


def test_small_steps_keep_their_digits_beside_huge_ones():
    points = np.r_[POINTS * 1e-9, POINTS + 1e7]
    labels = np.r_[LABELS, np.where(LABELS < 0, -1, LABELS + 5)]
    assert scores(points, labels) == expected(points, labels)


@pytest.mark.parametrize("n", range(3, 13))
def test_fewer_rows_than_links(n):
    points, labels = np.random.default_rng(n).normal(size=(n, 2)), np.arange(n) % 2
    assert scores(points, labels) == expected(points, labels)


def test_a_path_silhouette_by_hand():
    """Twelve equal rows and twelve more at 5. Two of the second lot are labelled like the first."""
    points, labels = np.repeat([[0], [5]], 12, axis=0), np.arange(24) // 14
    right, misplaced, rest = 12 * (1 - (10 / 13) / 5), 2 * -1, 10 * 1
    assert scores(points, labels)["path_silhouette"] == pytest.approx((right + misplaced + rest) / 24)


@pytest.mark.parametrize("form", ["points", "sparse", "distances"])
def test_noise_that_cannot_be_measured_counts_as_zero(form):
    points, kept = changed(POINTS, 0, np.nan), LABELS >= 0
    data = {"points": points, "sparse": csr_array(points), "distances": pdist(points)}[form]
    found = scores(data, LABELS, metric="precomputed" if form == "distances" else None)
    alone = scores(POINTS[kept], LABELS[kept])
    assert found["path_silhouette"] == pytest.approx(alone["path_silhouette"] * kept.mean())
    assert np.isfinite(list(found.values())).all()


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(merit_sample, "MAX_ROWS", 100)


@pytest.mark.parametrize("form", [np.asarray, csr_array, pdist])
def test_on_large_data_only_merit_rests_on_a_sample(form, small_sample, monkeypatch):
    monkeypatch.setattr(merit_sample, "SMALL_ROWS", 10)
    metric, sample = "precomputed" if form is pdist else None, merit_sample.sample_of(len(LABELS), 100)
    result = ce.compare(form(POINTS), [LABELS, LABELS % 2], metric=metric, indices=NAMES)
    assert result[1]["merit"] == pytest.approx(expected(POINTS[sample], LABELS[sample] % 2).expected["merit"])
    for name in NAMES[1:]:
        assert result[0][name] == pytest.approx(expected(POINTS, LABELS).expected[name])
    assert "a fixed random sample of 100 rows" in str(result.verdict())


def with_a_small_cluster(n, size, n_large):
    random = np.random.default_rng(n)
    labels = random.integers(n_large, size=n)
    labels[random.choice(n, size, replace=False)] = -8
    return random.normal(size=(n, 2)) + np.outer(labels, [8, 0]), labels


@pytest.mark.parametrize(("n", "size", "n_large"), [(1_000_000, 1000, 3), (200_000, 200, 1)])
def test_the_sample_sees_a_small_cluster(n, size, n_large):
    points, truth = with_a_small_cluster(n, size, n_large)
    rivals = {"random": np.arange(n) % 2, "merged": np.maximum(truth, 0), "true": truth}
    result = ce.compare(points, rivals, indices="merit")
    verdict = result.verdict()
    assert (verdict.name, verdict.strength, verdict.cautions) == ("true", "strong", [])
    shares = result["true"].clusters["size"] / n
    assert result["true"].merit.modularity == pytest.approx(1 - shares @ shares, abs=0.001)


def test_merit_does_not_depend_on_the_rivals_or_the_backend(backend, small_sample):
    points, truth = with_a_small_cluster(3000, 30, 2)
    rivals = [np.maximum(truth, 0), truth, np.where(points[:, 1] > 2, 5, truth)]
    together = ce.compare(points, rivals, indices="merit")
    for labels, found in zip(rivals, together.values(), strict=True):
        alone = ce.evaluate(points, labels, indices="merit", backend="numpy")
        assert found["merit"] == pytest.approx(alone["merit"], abs=1e-9)
        assert found.separation.border_density == pytest.approx(alone.separation.border_density)


def test_a_small_cluster_under_counts_and_weights(small_sample):
    points, truth = with_a_small_cluster(3000, 15, 2)
    counts = 1 + np.arange(3000) % 3
    repeated = ce.evaluate(points.repeat(counts, 0), truth.repeat(counts), indices="merit")
    assert ce.evaluate(points, truth, counts=counts, indices="merit")["merit"] == pytest.approx(
        repeated["merit"]
    )
    weights = np.where(truth < 0, 0.01, 1.0)
    sample = merit_sample.draw_sample(3000, given := Weights.of(weights, counts=False))
    partition = encode_labels(truth, None).weighed(given)
    part = merit_sample.with_small_clusters(sample, partition).over_places(partition)
    assert part.sizes[0] == 15
    assert part.masses[0] / part.mass == pytest.approx(0.15 / weights.sum())


def test_a_slice_of_a_cloud_is_not_apart_for_being_sampled_more_densely(small_sample):
    points = np.random.default_rng(0).normal(size=(20_000, 2))
    for labels in points[:, 0] > 2.7, np.hypot(*points.T) < 0.1:
        assert not ce.evaluate(points, labels, indices="merit").separation.apart.any()


def test_a_sample_that_is_too_thin_is_flagged(small_sample):
    finest = np.arange(len(LABELS)) % (1 + 100 // cautions.ROWS_A_CLUSTER)
    assert "too few rows to judge" in " ".join(ce.compare(POINTS, [LABELS, finest]).cautions())
    assert "too few rows" not in " ".join(ce.compare(POINTS, [LABELS, LABELS % 2]).cautions())


def test_the_terms_survive_a_pickle():
    result = ce.evaluate(POINTS, LABELS, indices="merit")
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.merit.crossing, copy.separation.words) == (result.merit.crossing, result.separation.words)
