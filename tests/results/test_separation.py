"""Clusters are called apart only where the rows thin out between them."""

import numpy as np
import pytest
from command import run
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons

import gpu_clustereval as ce

NOISE = {
    "gaussian": lambda random, shape: random.normal(size=shape),
    "uniform": lambda random, shape: random.random(shape),
    "skewed": lambda random, shape: random.lognormal(size=shape),
    "heavy-tailed": lambda random, shape: random.standard_t(2, shape),
    "rounded": lambda random, shape: random.normal(0, 2, shape).round(),
    "counts": lambda random, shape: random.poisson(2, shape),
    "outlier": lambda random, shape: np.r_[random.normal(size=shape), [[50] * shape[1]]],
}


def separation(points, labels, **options):
    return ce.evaluate(points, labels, indices="merit", **options).separation


@pytest.mark.parametrize("kind", NOISE)
def test_noise_is_seldom_apart(kind):
    random, called = np.random.default_rng(7), []
    for shape in [(n, width) for n in (60, 400) for width in (1, 1, 2, 5, 400)]:
        points = NOISE[kind](random, shape)
        result = ce.compare(points, ce.cuts(linkage(points, "ward"), [2, 3, 5, 8]), indices="merit")
        called += [result[name].separation.apart.any() for name in (result.best(), 2)]
    assert np.mean(called) <= 0.1


def test_one_gaussian_feature_cut_in_half_touches():
    for seed in range(20):
        line = np.random.default_rng(seed).normal(size=(500, 1))
        found = separation(line, line[:, 0] > 0)
        assert str(found) == "Each cluster touches another."


@pytest.mark.parametrize(
    "case",
    [
        make_blobs(300, centers=[[0], [10], [20]], random_state=0),
        make_blobs(300, n_features=100, centers=6, random_state=0),
        make_circles(300, noise=0.05, factor=0.5, random_state=0),
        make_moons(300, noise=0.05, random_state=0),
    ],
    ids=["line", "wide", "rings", "moons"],
)
def test_separated_shapes_are_apart(case):
    found = separation(*case)
    assert (set(found.words.values()), found.strength) == ({"apart"}, "strong")


def test_one_species_of_iris_is_apart_and_two_touch(backend):
    iris = load_iris()
    found = separation(iris.data, iris.target_names[iris.target])
    assert found.words == {"setosa": "apart", "versicolor": "touching", "virginica": "touching"}
    assert found.strength == "moderate"


@pytest.mark.parametrize("width", [1, 2, 3])
def test_the_border_density_follows_the_true_one(width):
    """Two slabs, and between them a stretch with a quarter of their density."""
    random = np.random.default_rng(0)
    points = random.random((6000, width))
    points = points[(abs(points[:, 0] - 0.5) > 0.15) | (random.random(6000) < 0.25)]
    assert separation(points, points[:, 0] > 0.5).border_density == pytest.approx([0.25, 0.25], abs=0.12)


def test_mixed_rows_overlap():
    points, labels = make_blobs(600, centers=[[0, 0], [1.5, 0]], random_state=0)
    assert str(separation(points, labels)) == "Each cluster overlaps another."


def test_the_words_do_not_depend_on_the_form_of_the_distances():
    points, labels = make_blobs(300, centers=[[0, 0], [4, 0], [20, 0]], random_state=0)
    expected = separation(points, labels).border_density
    for data, metric in (pdist(points), "precomputed"), (points * 1e100, None), (points, "sqeuclidean"):
        assert separation(data, labels, metric=metric).border_density == pytest.approx(expected)


def test_no_cluster_touches_one_that_is_apart():
    """The hub's thin borders add up to more than any one of them may have."""
    centres = np.r_[[[0] * 12], 6 * np.eye(12)]
    points, labels = make_blobs([150] * 13, centers=centres, random_state=0)
    found = separation(points, labels)
    assert found.border_density[0] > 0.15 > found.border_density[1:].max()
    assert found.strength == "strong"


@pytest.mark.parametrize("copies", [1, 50])
def test_a_few_distinct_rows_cannot_tell(copies):
    found = separation(np.repeat([[0], [1], [2], [3]], copies, axis=0), np.repeat([0, 1], 2 * copies))
    assert (set(found.words.values()), found.strength) == ({"unclear"}, None)


def test_a_silhouette_alone_gives_no_strength():
    points, labels = make_blobs(100, centers=[[0], [50]], random_state=0)
    verdict = ce.compare(points, [labels, np.arange(100) % 2], indices="silhouette").verdict()
    assert verdict.strength is None
    assert "apart" not in str(verdict)
    assert ce.evaluate(points, labels).separation is None


@pytest.mark.usefixtures("in_scratch_folder")
def test_the_command_measures_it_for_one_labeling():
    line = np.random.default_rng(0).normal(size=(500, 1))
    np.save("labels.npy", (line[:, 0] > 0).astype(int))
    for gap, said in (0, "Each cluster touches another."), (10, "Each cluster is apart"):
        np.save("points.npy", np.c_[line + gap * (line > 0), 0 * line])
        assert said in run("score points.npy --labels labels.npy").stdout
