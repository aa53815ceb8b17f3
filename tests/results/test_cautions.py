"""Each caution fires where it applies, and only there."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hard_inputs import X, y
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array

import gpu_clustereval as ce

MERGED = y // 2
SPLIT = np.where((y == 0) & (X[:, 0] > 0), 3, y)
FINER = np.where((y == 1) & (X[:, 0] > 4), 4, SPLIT)
FINEST = np.where((y == 2) & (X[:, 0] > 8), 5, FINER)


def cautions(*arguments, **options):
    return " ".join(ce.compare(*arguments, **options).cautions())


@pytest.mark.parametrize(
    ("labelings", "advice"),
    [
        ({2: MERGED, 3: y}, "Try more"),
        ({"ward_2": MERGED, "ward_3": y, "dbscan": SPLIT}, "Try more"),
        ({"leiden_0.5": y, "leiden_0.8": SPLIT}, "Try fewer"),
        ([y, SPLIT, FINER, FINEST], "Try fewer"),
    ],
)
def test_the_edge_of_one_methods_range(labelings, advice):
    assert f"k = 3 is at the edge of the range tried. {advice} clusters." == cautions(X, labelings)


@pytest.mark.parametrize(
    "labelings",
    [
        {"kmeans": y, "ward": MERGED, "dbscan": np.where(y == 2, -1, y)},
        [y, SPLIT, FINER],
        {"size 5": SPLIT, "size 10": y, "size 20": y},  # the number of clusters has settled
        {2: MERGED, 3: y, 4: SPLIT},
    ],
)
def test_no_edge(labelings):
    assert cautions(X, labelings) == ""


def test_two_clusters_are_doubted_only_if_they_are_not_clear():
    cloud = np.random.default_rng(0).normal(size=(200, 3))
    halves = (cloud[:, 0] > 0).astype(int)
    labelings = {2: halves, 3: np.where(cloud[:, 0] > 2, 2, halves) * (cloud[:, 1] < 1)}
    assert "cannot compare it with leaving the rows undivided" in cautions(cloud, labelings)
    assert cautions(X[:40], {2: y[:40], 3: SPLIT[:40]}) == ""


def test_fewer_clusters_are_not_advised_where_a_rival_parts_one_cleanly():
    blob = np.arange(400) % 4
    points = np.random.default_rng(0).normal(size=(400, 2)) + np.outer([0, 10, 100, 200], [1, 0])[blob]
    coarse, mixed = np.maximum(blob, 1), np.arange(400) // 100

    for rival, advised in (mixed, True), (blob, False):
        result = ce.compare(points, {"k3": coarse, "k4": rival}, indices=["merit", "silhouette"])
        swept = replace(result, params={"k3": {"resolution": 0.5}, "k4": {"resolution": 1}})
        assert result.best("silhouette") == "k3"
        assert ("Try fewer clusters" in " ".join(result.cautions("silhouette"))) == advised
        assert ("Try smaller values" in " ".join(swept.cautions("silhouette"))) == advised


@pytest.mark.parametrize("index", ["merit", "silhouette"])
def test_more_clusters_are_not_advised_where_each_is_one_repeated_row(index):
    answers = np.random.default_rng(0).integers(1, 6, (1000, 3))
    result = ce.compare(answers, ce.cuts(linkage(answers, "ward"), [5, 60, 119]), indices=index)
    verdict = result.verdict(index)
    assert (verdict.name, verdict.strength) == (119, None)
    assert "only copies of one row" in " ".join(verdict.cautions)
    assert "Try more" not in " ".join(verdict.cautions)


def test_a_cluster_that_holds_together_badly():
    labels = np.where(np.arange(60) % 6, y, 7)
    assert "Cluster 7 holds together badly" in cautions(X, [labels, np.arange(60) % 2])


def test_a_ring_around_a_cluster_is_sound():
    turns = np.linspace(0, 2 * np.pi, 150, endpoint=False)
    points = np.r_[np.c_[np.cos(turns), np.sin(turns)], np.random.default_rng(0).normal(0, 0.1, (50, 2))]
    labels = np.arange(200) // 150
    assert ce.evaluate(points, labels).clusters["silhouette"][0] < 0
    assert cautions(points, {"ring": labels, "halves": points[:, 0] > 0}) == ""


def test_small_clusters_are_not_tiny_among_their_like():
    assert cautions([[0], [1], [2], [10], [11], [12]], [[0, 0, 0, 1, 1, 1]]) == ""


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
@pytest.mark.parametrize(
    ("form", "name"),
    [
        (np.asarray, "column 1"),
        (csr_array, "column 1"),
        (lambda points: pd.DataFrame(points, columns=["age", "income"]), "'income'"),
    ],
)
def test_a_feature_that_swamps_the_others(form, name, scale):
    result = ce.compare(form(X * [scale, 1000 * scale]), {"true": y, "merged": MERGED}, indices="silhouette")
    assert f"The scale of {name} swamps the other features" in result.cautions()[-1]
    assert "Caution: The scale of" in repr(result)
    assert "--scale" not in repr(result)


def test_swamping_in_a_sweep_and_on_the_gpu(cupy):
    assert "swamps" in ce.sweep(X * [1, 1000], lambda X, k: y % k, {"k": [2, 3]}).cautions()[-1]
    assert "swamps" in cautions(cupy.asarray(X * [1, 1000]), [y], indices="silhouette", backend="cupy")


def test_clusters_in_a_line_are_no_swamping():
    points = np.random.default_rng(0).normal(size=(60, 2)) + np.outer(y, [20, 0])
    assert cautions(points, {"true": y, "merged": MERGED}) == ""
