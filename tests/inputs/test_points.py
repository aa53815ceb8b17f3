"""The forms that points come in, the metrics, and what is refused."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import slow_reference
from cases import basic_indices
from hard_inputs import BASE, D, V, X, assert_scores, changed, rng, y
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import pairwise_distances
from slow_reference import assert_matches

import gpu_clustereval as ce

NANOSECONDS = np.round(X[:, 0] * 1e3).astype("i8") + 17 * 10**17


@pytest.mark.parametrize(
    "points",
    [
        X.tolist(),
        pd.DataFrame(X),
        pd.DataFrame(X, dtype="Float64"),
        X.astype(object),
        X.astype(np.longdouble),
        np.asfortranarray(X),
        np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
        np.ma.masked_invalid(X),
        X.view(np.matrix),
    ],
    ids=lambda points: type(points).__name__,
)
def test_containers(backend, points):
    assert_scores(ce.evaluate(points, y), **BASE)


@pytest.mark.parametrize(
    ("points", "error", "message"),
    [
        (changed(X, (3, 0), np.nan), ValueError, "nan at row 3, column 0"),
        (changed(X, (59, 1), -np.inf), ValueError, "-inf at row 59, column 1"),
        (changed(X, (3, 0), np.finfo(float).max), ValueError, "too far apart"),
        (np.ma.masked_equal(changed(X, (3, 0), -9999), -9999), ValueError, "nan at row 3, column 0"),
        (changed(X.astype(object), (3, 1), None), ValueError, "nan at row 3, column 1"),
        (pd.DataFrame({"x": X[:, 0], "name": "a"}), TypeError, "'a' at row 0, column 1"),
        (pd.DataFrame({"x": X[:, 0], "time": NANOSECONDS}), ValueError, "cannot hold exactly"),
        (np.c_[changed(NANOSECONDS, 0, 0)], ValueError, "cannot hold exactly"),
        (X.astype(complex), TypeError, "complex"),
        ([[0, 1]] * 59 + [[1]], ValueError, "same length"),
        (X[:, :0], ValueError, "no columns"),
        (X[None], ValueError, "dimensions"),
        (D, ValueError, "metric='precomputed'"),
    ],
)
def test_bad_points(backend, points, error, message):
    with pytest.raises(error, match=message):
        ce.evaluate(points, y)


def test_a_distance_matrix_is_points_only_on_request():
    assert ce.evaluate(D, y, metric="euclidean")["silhouette"] == pytest.approx(0.729, abs=1e-3)
    for function in (ce.silhouette_score, ce.calinski_harabasz_score, ce.davies_bouldin_score):
        with pytest.warns(UserWarning, match="precomputed") as caught:
            function(D, y)
        assert caught[0].filename == __file__


def test_a_vector_is_never_guessed_at():
    line, three = np.array([0, 1, 2, 10, 11, 12.0]), np.array([1, 2, 10.0])
    for vector, labels in ((line, [0, 0, 0, 1, 1, 1]), (three, [0, 0, 1]), (pdist(X), y)):
        with pytest.raises(ValueError, match=r"reshape.*precomputed"):
            ce.evaluate(vector, labels)
    with pytest.raises(ValueError, match="4 rows, but there are 6 labels"):
        ce.evaluate(line, [0, 0, 0, 1, 1, 1], metric="precomputed")
    assert_scores(ce.evaluate(line[:, None], [0, 0, 0, 1, 1, 1]), silhouette=0.865657)
    assert_scores(ce.evaluate(three[:, None], [0, 0, 1]), silhouette=0.587963)
    assert_scores(ce.evaluate(three, [0, 0, 1], metric="precomputed"), silhouette=0.466667)


@pytest.mark.parametrize(("metric", "value"), [("cosine", 0), ("correlation", 1), ("correlation", 0.1)])
def test_a_row_without_direction(backend, metric, value):
    with pytest.raises(ValueError, match="Row 7 of X"):
        ce.evaluate(changed(V, 7, value), y, metric=metric)


def _weighted_gap(first, second, weight=1):
    return weight * np.abs(first - second).sum() ** 0.5


BITS = changed(V > 0.3, (slice(None), 7), True)
WEIGHTS = np.arange(1.0, 9)


@pytest.mark.parametrize("backend", ["numpy"], indirect=True)
@pytest.mark.parametrize(
    ("metric", "points", "params"),
    [
        *((name, V, {}) for name in ("braycurtis", "canberra", "seuclidean", "mahalanobis", "minkowski")),
        *(
            (name, BITS, {})
            for name in ("dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule", "matching")
        ),
        ("jensenshannon", np.abs(V), {}),
        ("seuclidean", V, {"V": WEIGHTS}),
        ("mahalanobis", V, {"VI": np.diag(WEIGHTS) + 0.5}),
        ("minkowski", V, {"p": 1}),
        ("minkowski", V, {"p": np.inf}),
        ("minkowski", V, {"p": 3, "w": WEIGHTS}),
        ("minkowski", V, {"w": WEIGHTS}),
        ("sqeuclidean", V, {"w": WEIGHTS}),
        ("cosine", V, {"w": WEIGHTS}),
        ("hamming", BITS, {"w": WEIGHTS}),
        (_weighted_gap, V, {"weight": 3}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_scipy_metrics(metric, points, params, shrink_tiles):
    shrink_tiles(16)
    labels = changed(y, slice(None, None, 7), -1)  # V and VI are still fitted on all rows
    result = ce.evaluate(points, labels, metric=metric, metric_params=params, indices=basic_indices(metric))
    euclidean = points if "davies_bouldin" in result else None
    assert_matches(
        result, slow_reference.evaluate(squareform(pdist(points, metric, **params)), labels, euclidean)
    )


@pytest.mark.parametrize(
    ("metric", "points"),
    [
        *((name, V) for name in ("l1", "l2", "manhattan")),
        ("haversine", X / 10),
        ("nan_euclidean", np.where(rng().random(V.shape) < 0.1, np.nan, V)),
    ],
)
def test_scikit_learn_metrics(metric, points):
    expected = slow_reference.evaluate(
        pairwise_distances(points, metric=metric), y, points if metric == "l2" else None
    )
    assert_matches(ce.evaluate(points, y, metric=metric), expected)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_standardised_metrics_keep_their_digits(metric):
    far = X * 1e-3 + np.array([[0, 0], [1e6, 0], [0, 1e6]])[y]
    expected = slow_reference.evaluate(squareform(pdist(far, metric)), y)
    assert_matches(ce.evaluate(far, y, metric=metric), expected)
    assert_matches(ce.evaluate(far * [2.0**600, 2.0**-600], y, metric=metric), expected)


@pytest.mark.parametrize("scale", [1e-170, 1e170])
@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("euclidean", {"w": [4, 4]}),
        ("seuclidean", {"V": [0.25, 0.25]}),
        ("mahalanobis", {"VI": 4 * np.eye(2)}),
    ],
)
def test_given_weights_at_any_scale(metric, params, scale):
    result = ce.evaluate(X * scale, y, metric=metric, metric_params=params)
    energy = 2 * scale * ce.evaluate(X, y)["energy"]
    assert_scores(result, silhouette=BASE["silhouette"], dunn=BASE["dunn"], energy=energy)


def test_seuclidean_skips_a_constant_column():
    assert_scores(ce.evaluate(np.c_[X, np.ones(60)], y, metric="seuclidean"), silhouette=0.675714)


@pytest.mark.parametrize(
    ("points", "metric", "params", "message"),
    [
        (np.c_[X, X @ [0.3, 0.7]], "mahalanobis", None, "singular"),
        (np.c_[X, X @ [0.3, 0.7]].astype("f4"), "mahalanobis", None, "singular"),
        (X, "mahalanobis", {"VI": [[1, 2], [2, 1]]}, "positive definite"),
        (X, "seuclidean", {"V": [1, 0]}, "positive variance"),
        (X * 5 + [10, 100], "haversine", None, "beyond pi/2"),
        (V, "haversine", None, "two columns"),
        (changed(V, [4, 9], 0), "braycurtis", None, "between rows 4 and 9 is nan"),
        (X, lambda first, second: -1.0, None, "between rows 0 and 1 is -1"),
        (X, "minkowski", {"p": 0}, "p above 0"),
        (X, "euclidean", {"p": 3}, "no parameter 'p'"),
        (X, "euclidian", None, "Unknown metric 'euclidian'"),
    ],
)
def test_bad_metrics(points, metric, params, message):
    with pytest.raises(ValueError, match=message):
        ce.evaluate(points, y, metric=metric, metric_params=params)


def test_longitudes_in_degrees_are_refused():
    near_the_equator = [[0.3, 32.5], [0.4, 32.6], [-1.2, 36.8], [-1.3, 36.9]]
    with pytest.raises(ValueError, match=r"longitude 32.5 at row 0 is beyond 2 pi.*radians"):
        ce.evaluate(near_the_equator, [0, 0, 1, 1], metric="haversine")


@pytest.mark.parametrize(("east", "west"), [(np.pi - 3e-9, 4e-9 - np.pi), (2 * np.pi - 3e-9, 4e-9)])
def test_haversine_keeps_its_digits_across_the_date_line(east, west, backend):
    turn = 2 * Fraction("3.14159265358979323846264338327950288")
    places, expected = [[0, east], [0, west], [1, 1], [1, 2]], float(Fraction(west) + turn - Fraction(east))
    for ordered in (places, [places[1], places[0], *places[2:]]):
        found = ce.evaluate(ordered, [0, 1, 0, 1], metric="haversine", indices="min_separation")
        assert found["min_separation"] == pytest.approx(expected, rel=1e-12, abs=0)


def test_rows_of_equal_proportions_are_at_no_jensen_shannon_distance():
    """SciPy gives NaN for some of these pairs."""
    random, labels = np.random.default_rng(0), np.arange(40) % 4
    points = random.random((4, 8))[labels] * random.integers(1, 100, (40, 1))
    assert ce.silhouette_score(points, labels, metric="jensenshannon") == pytest.approx(1, abs=1e-9)
    points[3, 2] = -1
    with pytest.raises(ValueError, match="between rows 0 and 3 is"):
        ce.silhouette_score(points, labels, metric="jensenshannon")


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski"])
@pytest.mark.parametrize("weight", [1e-30, 1, 1e30])
def test_a_huge_feature_of_weight_0_takes_no_digits_or_is_refused(metric, weight, backend):
    points, labels = np.array([[0, 1e70], [1, 0], [10, 0], [11, 0]]), [0, 0, 1, 1]
    options = {"metric": metric, "indices": ["silhouette", "calinski_harabasz"]}
    power = {"p": 3} if metric == "minkowski" else {}
    found = ce.evaluate(points, labels, metric_params={"w": [weight, 0], **power}, **options)
    expected = ce.evaluate(points[:, :1], labels, metric_params=power, **options)
    assert found.scores == pytest.approx(expected.scores, rel=1e-9)
    points[0, 1] = 1e200
    with pytest.raises(ValueError, match="too far apart"):
        ce.silhouette_score(points, labels, metric=metric, w=[weight, 0], **power)


@pytest.mark.parametrize("metric", ["braycurtis", "canberra", "jensenshannon"])
def test_values_whose_sums_overflow_are_refused(metric):
    with pytest.raises(ValueError, match="Rescale it"):
        ce.silhouette_score([[1e308, 1e308], [1e308, 1e307], [1, 2]], [0, 0, 1], metric=metric)


def test_feature_weights_that_are_all_tiny_are_refused():
    with pytest.raises(ValueError, match="nearer to 1"):
        ce.silhouette_score(X, y, metric="minkowski", p=0.5, w=[1e-200, 1e-200])
