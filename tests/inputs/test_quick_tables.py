"""Tables that come from chords or products keep the digits of direct differences."""

import numpy as np
import pytest
import slow_reference
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist, squareform
from slow_reference import assert_matches

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.inputs.data.points import Points
from gpu_clustereval.inputs.data.sparse_points import SparsePoints
from gpu_clustereval.inputs.metrics.catalogue import METRICS
from gpu_clustereval.inputs.metrics.distances import _from_counts
from gpu_clustereval.inputs.metrics.haversine import haversine_table

LABELS = np.arange(90) % 3


@pytest.fixture(params=[16, 768])
def evaluate(request, monkeypatch):
    monkeypatch.setattr(NumpyBackend, "tile_side", request.param)
    return lambda *args, **options: ce.evaluate(*args, backend="numpy", **options)


@pytest.mark.parametrize("spread", [1e-12, 1e-6, 3e-4, 3e-3, 0.3])
@pytest.mark.parametrize("place", [(0.85, 0.04), (0.3, np.pi), (np.pi / 2, 0)])
def test_haversine_near_and_opposite(place, spread):
    places = place + spread * np.random.default_rng(0).normal(size=(60, 2))
    places[:, 0] = np.minimum(places[:, 0], np.pi / 2)
    places[40:] = places[40:] * [-1, 1] - [0, np.pi]
    north, east = places.astype(np.longdouble).T
    cosines, turn = np.cos(north[:, None]) * np.cos(north), (east[:, None] - east) / 2
    near = np.sin((north[:, None] - north) / 2) ** 2 + cosines * np.sin(turn) ** 2
    far = np.sin((north[:, None] + north) / 2) ** 2 + cosines * np.cos(turn) ** 2
    table = haversine_table(places, places)
    np.testing.assert_allclose(table, 2 * np.arctan2(np.sqrt(near), np.sqrt(far)), rtol=1e-12)
    assert (table == table.T).all()
    assert (haversine_table(places[5:50], places[7:8]) == table[5:50, 7:8]).all()


@pytest.mark.parametrize("metric", ["dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"])
def test_boolean_metrics_on_every_pair_of_short_rows(metric):
    rows = (np.arange(16)[:, None] >> np.arange(4)) % 2.0
    with np.errstate(invalid="ignore"):
        found = _from_counts(metric, rows, rows)
    np.testing.assert_allclose(found, cdist(rows > 0, rows > 0, metric), rtol=1e-15)


@pytest.mark.parametrize(("apart", "offset"), [(3, 0), (3, 1e9), (1e7, 0), (1e150, 0)])
def test_blanks_at_any_offset(apart, offset, evaluate):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(90, 8)) + apart * rng.normal(size=(3, 8))[LABELS] + offset
    points[:, 1:][rng.random((90, 7)) < 0.3] = np.nan
    points[LABELS == 1, 3] = np.nan
    points[3] = points[0]
    squares = (points.astype(np.longdouble)[:, None] - points) ** 2
    expected = slow_reference.evaluate(np.sqrt(8 * np.nanmean(squares, axis=2)), LABELS)
    assert_matches(evaluate(points, LABELS, metric="nan_euclidean"), expected)


def test_rows_with_no_feature_in_common_are_named(evaluate):
    with pytest.raises(ValueError, match="between rows 0 and 2 is nan"):
        evaluate([[1, np.nan], [2, 2], [np.nan, 3], [4, 4]], [0, 0, 1, 1], metric="nan_euclidean")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("width", [3, 500])
def test_equal_rows_beside_close_ones(width, dtype, evaluate):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(4, width)).astype(dtype)[rng.integers(4, size=90)]
    points[::15, 0] *= 1 + 2e-6
    assert_matches(
        evaluate(points, LABELS),
        slow_reference.evaluate_points(points, LABELS),
        1e-5 if dtype == "float32" else 1e-9,
    )


def test_equal_rows_are_not_measured_one_by_one(monkeypatch):
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(5, 8))[rng.integers(5, size=600)], np.arange(600) % 2
    expected = ce.silhouette_score(pdist(points), labels, metric="precomputed")
    monkeypatch.setattr(Points, "distances", None)
    assert ce.silhouette_score(points, labels, backend="numpy") == pytest.approx(expected, abs=1e-12)


def test_sparse_columns_of_every_frequency():
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(200, 120)) * (rng.random((200, 120)) < np.geomspace(0.002, 0.5, 120))
    device = NumpyBackend(1, False)
    device.block_size = 1000
    points, rows = SparsePoints(csr_array(dense), METRICS["euclidean"], device), np.arange(200)
    table = points.distances(rows, rows)
    np.testing.assert_allclose(np.ldexp(table, points.unit_exponent), squareform(pdist(dense)), rtol=1e-13)
    assert (table == table.T).all()
    assert (points.distances(rows[:70], rows[90:]) == table[:70, 90:]).all()
