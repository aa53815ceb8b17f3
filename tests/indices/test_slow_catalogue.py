"""The slow definitions against other packages' values, and where their own arithmetic could give way."""

import json
from pathlib import Path

import numpy as np
import pytest
from cases import blobs
from hard_inputs import X, rng, y
from slow_catalogue import scores
from slow_reference import distance_matrix, evaluate

FOLDER = Path(__file__).parents[1] / "reference"
CASES = json.loads((FOLDER / "reference.json").read_text())
SCATTER = {"det_ratio", "log_det_ratio", "ksq_detw", "trace_wib", "scott_symons"}


def euclidean(points, labels, **options):
    return scores(distance_matrix(points), labels, points, points.shape[1], **options)


OF_THE_GRAPH = "merit", "path_silhouette", "modularity"  # they see the noise rows


def undefined(found):
    return {name for name, value in found.items() if np.isnan(value)}


def assert_same(found, wanted):
    assert found == pytest.approx(wanted, rel=1e-12, abs=0, nan_ok=True)


@pytest.mark.parametrize("name", CASES)
def test_reference_values(name):
    case, table = CASES[name], np.loadtxt(FOLDER / f"{name}.csv", delimiter=",", skiprows=1)
    distances, labels = distance_matrix(table[:, :-1], case["metric"]), table[:, -1].astype(int)
    points = table[:, :-1] if case["metric"] == "euclidean" else None
    found = scores(distances, labels, points, table.shape[1] - 1)
    others = evaluate(distances, labels, points).scores
    assert not found.keys() & others.keys()
    assert points is None or len(found) + len(others) == 82
    assert {index for index, value in found.items() if not np.isfinite(value)} == set(case["undefined"])
    assert found.keys() - case["values"].keys() - set(case["undefined"]) <= {"dbcv", *OF_THE_GRAPH}
    for index, published in case["values"].items():
        value = float((found | others)[index])
        assert value == pytest.approx(published["value"], rel=published.get("rtol", 1e-8), abs=0), index


def test_dbcv_ignores_the_order_of_rows():
    for seed in range(50):
        order = np.random.default_rng(seed).permutation(len(y))
        found = scores(distance_matrix(X[order]), y[order], features=2)
        assert found["dbcv"] == pytest.approx(0.667480, abs=5e-7)


@pytest.mark.parametrize("scale", [1e-6, 1e-9])
def test_dbcv_ignores_scale(scale):
    assert euclidean(X * scale, y)["dbcv"] == pytest.approx(0.667480, abs=5e-7)


def test_dbcv_with_many_features():
    points = rng().normal(size=(60, 384)) + 4 * y[:, None]
    assert scores(distance_matrix(points), y, features=384)["dbcv"] == pytest.approx(0.670085, abs=5e-7)


def test_an_offset_changes_nothing():
    far = X + 1.7e9
    assert_same(euclidean(far, y), euclidean(far - 1.7e9, y))


def test_scatter_indices_survive_an_ill_conditioned_shear():
    points = np.round(X * 1024)
    sheared = points @ np.array([[1001.0, 1000], [1, 1]])  # determinant 1
    found, wanted = euclidean(sheared, y), euclidean(points, y)
    assert not undefined(found) & SCATTER
    assert_same({name: found[name] for name in SCATTER}, {name: wanted[name] for name in SCATTER})


def test_noise_counts_only_in_dbcv_and_the_graph_and_medoids_come_in_any_order():
    found = euclidean(np.vstack([X[:15] + 1, X]), np.concatenate([[-1] * 15, y]), medoids=[60, 18, 40])
    wanted = euclidean(X, y, medoids=[3, 25, 45])
    assert all(found.pop(name) < wanted.pop(name) for name in OF_THE_GRAPH)
    assert_same(found, wanted | {"dbcv": wanted["dbcv"] * 60 / 75})
    assert wanted["medoid_silhouette"] != euclidean(X, y)["medoid_silhouette"]


def test_a_tolerance_restores_the_ties_of_decimal_data():
    points, labels = blobs([30, 40, 30], width=2, separation=1)
    points = np.round(3 * points)
    exact, rounded = euclidean(points, labels), euclidean(points / 10, labels)
    restored = euclidean(points / 10, labels, tie=1e-12)
    assert rounded["gamma"] != exact["gamma"]
    for name in ("gamma", "g_plus", "tau", "anosim_r", "connectivity", "wcnn", "dbcv"):
        assert restored[name] == pytest.approx(exact[name], rel=1e-12), name


@pytest.mark.parametrize(
    ("sizes", "width", "names"),
    [
        ([26, 26], 3, set()),
        ([25, 26], 3, {"wcnn"}),
        ([3, 8], 3, {"wcnn", "scott_symons"}),
        ([2, 8], 1, {"wcnn", "connectivity", "dbcv"}),
        ([1, 10], 1, {"wcnn", "dbcv", "banfeld_raftery", "scott_symons"}),
        ([6, 6], 11, {"wcnn", *SCATTER}),
    ],
)
def test_small_clusters_leave_indices_undefined(sizes, width, names):
    assert undefined(euclidean(*blobs(sizes, width))) == names


def test_redundant_features_leave_indices_undefined():
    assert undefined(euclidean(np.c_[X, X.sum(axis=1)], y)) == {"wcnn", *SCATTER}
    assert undefined(euclidean(np.c_[X, np.full(60, 0.1)], y)) == {"wcnn", "ratkowsky_lance", *SCATTER}


def test_clusters_of_identical_points():
    found = euclidean(0.1 * y[:, None], y)
    assert (found["dbcv"], found["wemmert_gancarski"], found["gdi33"]) == (1, 1, np.inf)
    assert np.isnan(euclidean(0.1 * (y[:, None] > 0), y)["wemmert_gancarski"])


def test_dbcv_on_clusters_of_unequal_size():
    table = np.loadtxt(FOLDER / "blobs_unequal.csv", delimiter=",", skiprows=1)
    assert euclidean(table[:, :-1], table[:, -1].astype(int))["dbcv"] == pytest.approx(0.673671, abs=5e-7)
