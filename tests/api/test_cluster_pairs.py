"""The distances between clusters are exact, and doubts fall on the clusters that deserve them."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_circles

import gpu_clustereval as ce

LABELS = np.random.default_rng(0).permutation(np.repeat([-1, 0, 1, 2, 3, 4], [5, 40, 3, 1, 25, 6]))
X = np.random.default_rng(1).normal(size=(80, 3)) + LABELS[:, None] / 2


def assert_as_from_the_matrix(pairs, square):
    groups = [label == LABELS for label in range(5)]
    means = np.array([square[:, group].mean(axis=1) for group in groups])
    runners_up = np.where(groups, np.inf, means).argmin(axis=0)
    expected = [
        (a, b, block.mean(), block.min(), np.mean(runners_up[groups[a]] == b))
        for a in range(5)
        for b in range(5)
        if a != b and (block := square[np.ix_(groups[a], groups[b])]).size
    ]
    assert list(pairs) == ["label", "other", "mean_distance", "min_distance", "runner_up_share"]
    np.testing.assert_allclose(pairs.to_frame(), expected, rtol=1e-9)
    inside = [squareform(square[np.ix_(each, each)]).mean() if each.sum() > 1 else np.nan for each in groups]
    np.testing.assert_allclose(pairs.clusters["mean_distance"], inside, rtol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock", "precomputed"])
def test_every_figure_is_exact(metric, shrink_tiles):
    shrink_tiles(24)
    distances = pdist(X, "chebyshev" if metric == "precomputed" else metric)
    pairs = ce.cluster_pairs(distances if metric == "precomputed" else X, LABELS, metric=metric)
    assert_as_from_the_matrix(pairs, squareform(distances))


@pytest.mark.parametrize("points", [X + 1e9, X * 1e150, X.astype(np.float32)])
def test_at_any_offset_and_scale(points):
    assert_as_from_the_matrix(ce.cluster_pairs(points, LABELS), squareform(pdist(points)))


def test_sparse_points():
    points = np.maximum(X, 0)
    assert_as_from_the_matrix(ce.cluster_pairs(sparse.csr_array(points), LABELS), squareform(pdist(points)))


def test_on_a_dask_cluster():
    from distributed import Client

    with Client(processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None) as client:
        assert_as_from_the_matrix(ce.cluster_pairs(X, LABELS, client=client), squareform(pdist(X)))


def test_clusters_keep_the_order_of_categories():
    names = np.array(list("edcba"))
    pairs = ce.cluster_pairs(X[LABELS >= 0], pd.Categorical(names[LABELS[LABELS >= 0]], names))
    assert pairs["other"][:4].tolist() == list("dcba")
    assert pairs["runner_up_share"].tolist() == ce.cluster_pairs(X, LABELS)["runner_up_share"].tolist()


@pytest.mark.parametrize("width", [2, 10, 100])
def test_only_a_group_that_was_cut_in_two_may_be_one(width):
    points, labels = np.random.default_rng(0).normal(size=(2400, width)), np.arange(2400) % 4
    points[:, 1] += np.array([0, 0, 6, 12])[labels]
    labels[labels < 2] = points[labels < 2, 0] > 0
    pairs = ce.cluster_pairs(points, labels)
    assert pairs.alike == [(0, 1)]
    assert not {2, 3} & set(pairs.loose)


def test_a_cluster_of_leftovers_is_loose():
    random, labels = np.random.default_rng(0), np.arange(600) % 3
    points = random.normal(size=(600, 2)) + 8 * np.eye(3)[labels, :2]
    labels[:60] = 3
    assert ce.cluster_pairs(points, labels).loose == [3]


def test_rings_draw_no_doubt():
    pairs = ce.cluster_pairs(*make_circles(600, noise=0.04, factor=0.4, random_state=0))
    assert pairs.clusters["misplaced_share"][0] > 0.9
    assert (pairs.alike, pairs.loose) == ([], [])


@pytest.mark.parametrize(
    ("labels", "said"),
    [(np.zeros(5000), "only one cluster"), (np.arange(5000) // 2, "at most 2,000 clusters, not 2,500")],
)
def test_too_few_or_too_many_clusters(labels, said):
    with pytest.raises(ValueError, match=said):
        ce.cluster_pairs(np.ones((5000, 1)), labels)


def test_long_tables_print_their_first_lines():
    points, labels = np.random.default_rng(0).normal(size=(200, 2)), np.arange(200) % 40
    for result, count in (
        (ce.cluster_pairs(points, labels), "1,560"),
        (ce.permanova(points, labels // 2, pairwise=True, permutations=1), "190"),
        (ce.evaluate(points, labels).doubtful(150), "150"),
    ):
        assert f"first 100 of {count} lines" in repr(result)
        assert len(repr(result).splitlines()) < 150


def test_many_labelings_and_skipped_columns_print_a_bounded_text():
    points, labels = np.arange(60.0)[:, None], np.arange(60) // 20
    many = ce.compare(points, {at: labels * (at % 2) for at in range(150)}, indices="silhouette")
    for text in (repr(many), many._repr_html_()):
        assert "first 100 of 150 lines" in text
        assert "and 55 more" in text
    assert len(repr(many).splitlines()) < 120
    notes = {f"note {at}": list(map("row {}".format, range(60))) for at in range(300)}
    assert "and 280 more" in repr(ce.profile({"x": points[:, 0], **notes}, labels))
