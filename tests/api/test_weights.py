"""sample_weight and counts: against repeated rows, the definitions and R, on every path."""

import inspect
import json
import pickle
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pruning_cases import KINDS, assert_pruning_changes_nothing
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn import config_context
from sklearn.cluster import DBSCAN, Birch, KMeans
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from slow_reference import BOUNDED, distance_matrix
from slow_weights import weighted_scores

import gpu_clustereval as ce
from gpu_clustereval.indices.catalogue import CATALOGUE, DEFAULT_NAMES
from gpu_clustereval.indices.external.catalogue import EXTERNAL
from gpu_clustereval.inputs.labels.weights import Weights
from gpu_clustereval.statistics import merit_sample
from gpu_clustereval.statistics.cluster_sums.sorted_columns import gaps, means

REFERENCE = Path(__file__).parents[1] / "reference"
RANDOM = np.random.default_rng(0)
# Large and small clusters, a pair, two single rows and noise.
LABELS = RANDOM.permutation(np.repeat([0, 1, 2, 3, 4, 5, 6, -1], [45, 24, 9, 3, 2, 1, 1, 5]))
N = len(LABELS)
X = (RANDOM.normal(size=(N, 4)) + LABELS[:, None] % 3) * (RANDOM.random((N, 4)) < [1, 1, 0.5, 0.2])
COUNTS = np.where(LABELS == 5, 3, np.where(LABELS == 6, 1, RANDOM.integers(0, 5, N) + (LABELS > 2)))
WEIGHTS = RANDOM.lognormal(size=N) * (COUNTS > 0)
COPIES = np.repeat(np.arange(N), COUNTS)
OTHER = np.where(np.arange(N) % 11 == 0, -1, X[:, 0] > 1)

# Each gives the data and its options, from the points.
PATHS = {
    "euclidean": lambda x: (x, {}),
    "float32": lambda x: (x.astype(np.float32), {}),
    "cosine": lambda x: (x, {"metric": "cosine"}),
    "sqeuclidean": lambda x: (x, {"metric": "sqeuclidean"}),
    "gower": lambda x: (np.where(x == 0, np.nan, x), {"metric": "gower"}),
    "cityblock": lambda x: (x, {"metric": "cityblock"}),
    "condensed": lambda x: (pdist(x), {"metric": "precomputed"}),
    "square": lambda x: (squareform(pdist(x)).astype(np.float32), {"metric": "precomputed"}),
}
CPU_PATHS = {
    "sparse": lambda x: (sparse.csr_array(x), {}),
    "sparse cosine": lambda x: (sparse.csr_array(x), {"metric": "cosine"}),
    "sparse cityblock": lambda x: (sparse.csr_array(x), {"metric": "cityblock"}),
    "canberra": lambda x: (x, {"metric": "canberra"}),
    "seuclidean": lambda x: (x, {"metric": "seuclidean"}),
    "mahalanobis": lambda x: (x, {"metric": "mahalanobis"}),
}


def assert_same(found, expected, tolerance=1e-9):
    assert found
    for name, value in found.items():
        margin = tolerance * (name in BOUNDED or "silhouette" in name)
        assert value == pytest.approx(expected[name], rel=tolerance, abs=margin, nan_ok=True), name


def assert_counts_repeat(path, indices="all", **more):
    (data, options), (repeated, _) = path(X), path(X[COPIES])
    found = ce.compare(data, [LABELS, OTHER], counts=COUNTS, indices=indices, **options, **more)
    found = [*found.values(), ce.evaluate(data, LABELS, counts=COUNTS, indices=indices, **options, **more)]
    for result, labels in zip(found, [LABELS, OTHER, LABELS], strict=True):
        expected = ce.evaluate(repeated, labels[COPIES], indices=list(result), backend="numpy", **options)
        tolerance = 1e-5 if result.precision == "float32" else 1e-9
        assert_same(result, expected, tolerance)
        assert result.coverage == pytest.approx(expected.coverage, rel=1e-15)
        for name, column in expected.clusters.items():
            column = COPIES[column] if name == "medoid" else column
            np.testing.assert_allclose(result.clusters[name], column, tolerance, tolerance, err_msg=name)
        for name, column in expected.rows.items():
            np.testing.assert_allclose(result.rows[name][COPIES], column, 0, tolerance, err_msg=name)


def assert_as_defined(data, options, matrix, weights, labels=LABELS, points=None, **more):
    result = ce.evaluate(data, labels, sample_weight=weights, **options, **more)
    scores, widths, medoids = weighted_scores(matrix, labels, weights, points)
    tolerance = 1e-5 if result.precision == "float32" else 1e-9
    assert_same(result, scores, tolerance)
    np.testing.assert_allclose(result.rows["silhouette"], widths, 0, tolerance)
    assert result.medoids is None or result.medoids.tolist() == medoids


@pytest.mark.parametrize("path", PATHS)
def test_counts_give_the_scores_of_repeated_rows(path, backend):
    assert_counts_repeat(PATHS[path])


@pytest.mark.parametrize("path", CPU_PATHS)
def test_counts_repeat_rows_on_the_paths_of_the_cpu_alone(path):
    assert_counts_repeat(CPU_PATHS[path])


@pytest.mark.parametrize("path", ["float32", "condensed"])
def test_counts_repeat_rows_across_many_tiles(path, shrink_tiles):
    shrink_tiles(20)
    assert_counts_repeat(PATHS[path], None)


@pytest.mark.parametrize("path", ["euclidean", "cosine", "cityblock", "condensed"])
@pytest.mark.parametrize("power", [1, 9])
def test_sample_weight_follows_its_definition_however_uneven(path, power, backend):
    data, options = PATHS[path](X)
    matrix = distance_matrix(X, path if path != "condensed" else "euclidean")
    assert_as_defined(data, options, matrix, WEIGHTS**power, points=X)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
@pytest.mark.parametrize("power", [1, 9])
def test_weighted_means_keep_their_digits_far_from_the_origin(form, metric, power):
    far = X + np.array([1e11, 0, 0, 0])
    matrix = distance_matrix(far, metric)
    assert_as_defined(form(far), {"metric": metric}, matrix, WEIGHTS**power * 1e-250, points=far)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_clusters_that_fill_whole_tiles_and_patches(dtype, backend, monkeypatch):
    monkeypatch.setattr("gpu_clustereval.backends.cpu.backend.NumpyBackend.tile_side", 200)
    random, labels = np.random.default_rng(1), np.repeat([0, 1, 2, 3], [260, 140, 30, 25])
    points = (random.normal(size=(len(labels), 3)) + labels[:, None]).astype(dtype)
    assert_as_defined(points, {}, distance_matrix(points), random.random(len(labels)), labels, points)


@pytest.mark.parametrize("path", ["euclidean", "float32", "condensed", "square"])
def test_many_small_clusters(path):
    labels = np.arange(N) % 40
    assert_as_defined(*PATHS[path](X), distance_matrix(X), WEIGHTS, labels, X)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("power", [1, 6])
def test_pruning_follows_the_weights(kind, power):
    random = np.random.default_rng(power)
    points, labels = kind(random)
    assert_pruning_changes_nothing(points, labels, sample_weight=random.lognormal(size=len(labels)) ** power)


@pytest.mark.parametrize("metric", ["cityblock", "hamming"])
@pytest.mark.parametrize("limit", [1000, 20])
def test_sums_by_column_are_weighted(metric, limit, backend, monkeypatch, force):
    force(strategy="sorted columns")
    monkeypatch.setattr(means, "MAX_ROWS", limit)
    monkeypatch.setattr("gpu_clustereval.statistics.gathering.walk_all_pairs", pytest.fail)
    points = np.rint(2 * X)
    options = {"metric": metric, "indices": ["silhouette", "energy"]}
    assert_as_defined(points, options, distance_matrix(points, metric), WEIGHTS**9)
    assert_counts_repeat(lambda x: (np.rint(2 * x), {"metric": metric}), "energy")


def test_sums_by_pattern_of_blanks_are_weighted(backend, monkeypatch, force):
    force(strategy="sorted columns")
    monkeypatch.setattr(gaps, "least_for_closed_form", lambda *_: 6)
    table, options = PATHS["gower"](X)
    result = ce.evaluate(table, LABELS, sample_weight=WEIGHTS, indices="silhouette", **options)
    differences = np.abs(table[:, None] - table)
    matrix = np.nanmean(
        differences / np.nanmax(differences[WEIGHTS > 0][:, WEIGHTS > 0], axis=(0, 1)), axis=2
    )
    np.testing.assert_allclose(
        result.rows["silhouette"], weighted_scores(matrix, LABELS, WEIGHTS)[1], 0, 1e-9
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_centroids_that_coincide_by_weight_are_found_to(form):
    points, weights = np.array([[0.1], [-0.7], [0.3], [-0.9]]), [0.7, 0.1, 0.9, 0.3]
    assert ce.davies_bouldin_score(form(points), [0, 0, 1, 1], sample_weight=weights) == np.inf


def test_the_values_of_weightedcluster():
    table = np.loadtxt(REFERENCE / "wine.csv", delimiter=",", skiprows=1)
    points, labels, rows = table[:, :-1], table[:, -1].astype(int), np.arange(len(table))
    known = json.loads((REFERENCE / "weighted.json").read_text())
    counted, expected = ce.evaluate(points, labels, counts=1 + rows % 5), known["counts"]
    np.testing.assert_allclose(counted.rows["silhouette"], expected.pop("rows"), atol=1e-12)
    assert_same(expected, counted)

    weights, expected = 0.25 + rows * 37 % 11 / 3, known["sample_weight"]
    weighted = ce.evaluate(pdist(points), labels, sample_weight=weights, metric="precomputed")
    assert_same({name: expected[name] for name in ("calinski_harabasz", "r_squared")}, weighted)
    # Its ASWw counts a row among its own neighbours, at distance 0. Without that, the values agree.
    theirs, masses = np.array(expected["rows"]), np.bincount(labels, weights)[labels]
    own_over_other = np.where(theirs > 0, 1 - theirs, 1 / (1 + theirs)) * masses / (masses - weights)
    ours = (1 - own_over_other) / np.maximum(own_over_other, 1)
    np.testing.assert_allclose(weighted.rows["silhouette"], ours, atol=1e-12)


@pytest.mark.parametrize("path", ["euclidean", "condensed", "seuclidean", "gower"])
def test_equal_weights_change_nothing_and_a_weight_of_zero_removes_the_row(path):
    present, path = COUNTS > 0, (PATHS | CPU_PATHS)[path]
    data, options = path(np.where(present[:, None], X, np.nan if path is PATHS["euclidean"] else 99))
    found = ce.evaluate(data, LABELS, sample_weight=0.3 * present, indices="all", **options)
    expected = ce.evaluate(path(X[present])[0], LABELS[present], indices=list(found), **options)
    assert_same(found, expected)
    assert found.coverage == pytest.approx(expected.coverage)
    assert np.isnan(found.rows["silhouette"][~present]).all()
    assert repr(found).startswith(repr(expected).partition(", on ")[0] + ", weighted")


def terms_of(result):
    return {"merit": result["merit"]} | {
        name: each for name, each in vars(result.merit).items() if np.isscalar(each)
    }


@pytest.mark.parametrize("most_rows", [60, 5000])
def test_merit_with_counts_is_that_of_repeated_rows_also_on_a_sample(most_rows, monkeypatch):
    monkeypatch.setattr(merit_sample, "MAX_ROWS", most_rows)
    found, expected = (
        ce.compare(X, [LABELS, OTHER], counts=COUNTS),
        ce.compare(X[COPIES], [LABELS[COPIES], OTHER[COPIES]]),
    )
    assert (found[0].merit.sample_rows is None) == (most_rows > len(COPIES))
    for name in found:
        assert terms_of(found[name]) == pytest.approx(terms_of(expected[name]), abs=1e-12)


@pytest.mark.parametrize("most_rows", [60, 5000])
def test_merit_is_unchanged_by_equal_weights_and_by_their_scale(most_rows, monkeypatch):
    monkeypatch.setattr(merit_sample, "MAX_ROWS", most_rows)
    present = COUNTS > 0
    equal, uneven, scaled = (
        terms_of(ce.evaluate(X, OTHER, indices="merit", sample_weight=weights))
        for weights in (0.3 * present, WEIGHTS, 7 * WEIGHTS)
    )
    assert equal == pytest.approx(
        terms_of(ce.evaluate(X[present], OTHER[present], indices="merit")), abs=1e-12
    )
    assert uneven == pytest.approx(scaled, abs=1e-12)
    assert all(abs(uneven[name] - equal[name]) > 1e-4 for name in equal.keys() - {"sample_rows", "strays"})


@pytest.mark.parametrize("most_rows", [150, 5000])
def test_the_pick_follows_the_rows_that_have_the_weight(most_rows, monkeypatch):
    """Each labeling divides one pair of blobs rightly, and the other pair at random."""
    monkeypatch.setattr(merit_sample, "MAX_ROWS", most_rows)
    random, blob = np.random.default_rng(0), np.arange(400) % 4
    points, left = random.normal(size=(400, 2)) + 10 * blob[:, None], blob < 2
    mixed = blob // 2 * 2 + random.integers(2, size=400)
    labelings = {"left": np.where(left, blob, mixed), "right": np.where(left, mixed, blob)}
    for name, heavy in ("left", left), ("right", ~left):
        result = ce.compare(points, labelings, sample_weight=1 + 9 * heavy)
        assert (result.best(), result.verdict().index) == (name, "merit")
        assert result[name].merit.silhouette == pytest.approx(result[name]["silhouette"], abs=0.05)


def test_a_sample_by_weight_keeps_the_heavy_rows_and_the_shares():
    weights = np.random.default_rng(0).pareto(1, 100_000)
    sample = merit_sample.draw_sample(len(weights), Weights.of(weights, counts=False))
    assert set(np.argsort(weights)[-500:]) <= set(sample.rows)
    for part in weights < 2, np.arange(len(weights)) % 2 == 0:
        share = np.average(part[sample.rows], weights=sample.weights)
        assert share == pytest.approx(np.average(part, weights=weights), abs=0.01)


def test_truth_and_noise_take_the_weights():
    found = ce.compare(
        X, [OTHER], truth=LABELS, sample_weight=WEIGHTS, indices=["silhouette", "adjusted_rand"]
    )
    assert found[0]["adjusted_rand"] == pytest.approx(
        ce.agreement(LABELS, OTHER, sample_weight=WEIGHTS)["adjusted_rand"]
    )
    counted, repeated = (
        ce.agreement(LABELS, OTHER, counts=COUNTS, noise=-1),
        ce.agreement(LABELS[COPIES], OTHER[COPIES], noise=-1),
    )
    assert (counted.scores, counted.coverage) == (repeated.scores, repeated.coverage)


def test_rows_of_their_own_cluster_are_not_alone_if_they_are_counted():
    result = ce.evaluate([[0], [1], [5]], [0, 1, 2], counts=[2, 1, 3])
    assert (result["silhouette"], result.clusters["size"].tolist()) == (5 / 6, [2, 1, 3])
    assert "of its own" in ce.evaluate([[0], [1]], [0, 1], sample_weight=[2, 3]).undefined["silhouette"]


@pytest.mark.parametrize("keyword", ["sample_weight", "counts"])
def test_every_index_takes_weights_or_refuses_them_by_name(keyword):
    """That those which take them are right is shown above, under indices="all"."""
    taken = ce.evaluate(X, LABELS, indices="all", **{keyword: COUNTS})
    assert set(DEFAULT_NAMES) <= set(taken)
    for name in set(CATALOGUE) - set(taken):
        with pytest.raises(ValueError, match=f"^{name} does not take {keyword}"):
            ce.evaluate(X, LABELS, indices=["silhouette", name], **{keyword: COUNTS})


TESTED_APART = [
    "evaluate",
    "compare",
    "agreement",
    "match",
    "profile",
    "null_test",
    "sweep",
    "cluster_pairs",
    "estimate_silhouette",
]


def one_call(name, rows, **weights):
    function, labels = getattr(ce, name), LABELS[rows]
    if "medoids" in inspect.signature(function).parameters:
        return function(pdist(X[rows]), None, labels, **weights)
    return function(X[rows], labels, **weights)


@pytest.mark.parametrize("name", [name for name in ce.__all__ if name.islower()])
def test_every_function_takes_weights_or_refuses_them_by_name(name):
    signature = inspect.signature(getattr(ce, name))
    if getattr(ce, name).__module__.endswith("api.functions"):
        found, expected = one_call(name, slice(None), counts=COUNTS), one_call(name, COPIES)
        np.testing.assert_allclose(found[COPIES] if name == "silhouette_samples" else found, expected, 1e-9)
        weighted = one_call(name, COUNTS > 0, sample_weight=COUNTS[COUNTS > 0])
        assert name == "dunn_score" or not np.allclose(weighted, one_call(name, COUNTS > 0))
    elif name not in TESTED_APART:
        for keyword in ("sample_weight", "counts"):
            with pytest.raises(TypeError, match=keyword):
                signature.bind_partial(**{keyword: COUNTS})


@pytest.mark.parametrize("seed", range(4))
def test_pairs_of_clusters_with_counts_are_those_of_repeated_rows(seed, backend, shrink_tiles):
    shrink_tiles(32)
    random = np.random.default_rng(seed)
    points, counts = random.normal(size=(150, 2)), random.integers(5, size=150)
    labels = np.r_[np.digitize(points[:-3, 0], [-0.4, 0.4]), 3, -1, -1]
    counts[-3] = 3
    found = ce.cluster_pairs(points, labels, counts=counts)
    expected = ce.cluster_pairs(points.repeat(counts, 0), labels.repeat(counts), backend="numpy")
    for ours, theirs in ((found, expected), (found.clusters, expected.clusters)):
        for name, column in theirs.items():
            np.testing.assert_allclose(ours[name], column, 1e-9, 1e-12, err_msg=name)
    assert (found.alike, found.loose) == (expected.alike, expected.loose)


def test_pairs_of_clusters_weigh_each_distance_by_both_rows():
    found, products = ce.cluster_pairs(X, LABELS, sample_weight=WEIGHTS), np.outer(WEIGHTS, WEIGHTS)
    np.fill_diagonal(products, 0)
    for other, mean in enumerate([found.clusters["mean_distance"][0], *found["mean_distance"][:2]]):
        cells = np.ix_(LABELS == 0, other == LABELS)
        assert mean == pytest.approx(
            np.average(squareform(pdist(X))[cells], weights=products[cells]), rel=1e-12
        )


@pytest.mark.parametrize("keyword", ["sample_weight", "counts"])
@pytest.mark.parametrize("kind", ["estimator", "function", "pipeline", "routed", "pipeline of blanks"])
def test_a_sweep_weighs_the_fits_and_the_scores(kind, keyword):
    def cluster(points, n_clusters, sample_weight=None):
        return KMeans(n_clusters, random_state=0).fit_predict(points, sample_weight=sample_weight)

    estimator, key, weights = KMeans(), "n_clusters", {keyword: COUNTS**3}
    with config_context(enable_metadata_routing=kind == "routed"):
        if kind == "routed":
            estimator.set_fit_request(sample_weight=True)
        if kind not in ("estimator", "function"):
            estimator, key = make_pipeline(FunctionTransformer(np.nan_to_num), estimator), f"kmeans__{key}"
        points = np.where(X == 0, np.nan, X) if kind == "pipeline of blanks" else X
        found = ce.sweep(points, cluster if kind == "function" else estimator, {key: [3, 5]}, **weights)
    for result, k in zip(found.values(), [3, 5], strict=True):
        labels, present = np.full(N, -1), COUNTS > 0
        labels[present] = cluster(X[present], k, weights[keyword][present])
        assert (labels[present] != cluster(X[present], k)).any()
        assert_same(result, ce.evaluate(X, labels, indices=list(result), **weights))


@pytest.mark.parametrize(
    "form", ["points", "scaled", "sparse", "frame", "list", "cosine", "square", "condensed"]
)
def test_rows_of_weight_0_are_absent_from_the_fits_of_a_sweep(form):
    """The third row would join two clusters."""
    points, counts = np.c_[[0, 1, 2, 3, 4, 20, 21, 99], np.full(8, 50.0)], [2, 2, 0, 2, 2, 2, 2, 0]
    points[-1] = np.nan if form != "sparse" else 1
    stored = {
        "sparse": sparse.csr_array,
        "frame": pd.DataFrame,
        "list": np.ndarray.tolist,
        "square": lambda each: squareform(pdist(each)),
        "condensed": pdist,
    }.get(form, np.array)
    metric = {"cosine": "cosine", "square": "precomputed", "condensed": "precomputed"}.get(form)
    estimator = DBSCAN(
        {"scaled": 0.13, "cosine": 3e-4}.get(form, 1.1), metric="precomputed" if metric else "euclidean"
    )
    options = {"metric": metric, "scale": form == "scaled", "indices": "silhouette"}
    (found,) = ce.sweep(stored(points), estimator, {"min_samples": [2]}, counts=counts, **options).values()
    (expected,) = ce.sweep(
        stored(points.repeat(counts, 0)), estimator, {"min_samples": [2]}, **options
    ).values()
    assert found.rows["label"].tolist() == [0, 0, -1, 1, 1, 2, 2, -1]
    assert_same(found, expected)


def test_a_sweep_of_a_pipeline_refuses_weights_in_another_order():
    table = pd.DataFrame(np.where(X == 0, np.nan, X), [f"r{row}" for row in range(N)])
    pipeline, counts = (
        make_pipeline(FunctionTransformer(np.nan_to_num), KMeans()),
        pd.Series(COUNTS, table.index),
    )
    with pytest.raises(ValueError, match=r"counts\.loc"):
        ce.sweep(table, pipeline, {"kmeans__n_clusters": [3]}, counts=counts[::-1])


def test_a_sweep_refuses_a_clusterer_that_would_ignore_the_weights():
    with pytest.raises(ValueError, match="Birch takes no sample_weight, so it would ignore counts"):
        ce.sweep(X, Birch(), {"n_clusters": [2, 3]}, counts=COUNTS)


def test_given_medoids_are_scored_with_weights():
    medoids = [np.flatnonzero((label == LABELS) & (COUNTS > 0))[0] for label in range(-1, 7)]
    for function in ce.energy, ce.silhouette_at_medoids, ce.davies_bouldin_medoid, ce.dunn_medoid:
        expected = function(pdist(X[COPIES]), COPIES.searchsorted(medoids), LABELS[COPIES])
        assert function(pdist(X), medoids, LABELS, counts=COUNTS) == pytest.approx(expected)


def searched(estimator, scoring, **params):
    """The one score of each scorer, and the labels."""
    search = GridSearchCV(
        estimator, {}, scoring=scoring, cv=[(np.arange(N), np.arange(N))], error_score="raise"
    )
    search.set_params(refit="a" if isinstance(scoring, dict) else True).fit(X, **params)
    scores = [found[0] for name, found in search.cv_results_.items() if name.startswith("mean_test")]
    return scores, search.predict(X)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("in_a_dict", [False, True])
def test_a_search_hands_its_weights_to_the_scorer(routing, in_a_dict):
    if not routing:
        pytest.importorskip("sklearn", "1.7")
    scoring = {"a": ce.scorer("silhouette"), "b": ce.scorer("silhouette")}
    with config_context(enable_metadata_routing=routing):
        model = KMeans(3, random_state=0)
        model = model.set_fit_request(sample_weight=True) if routing else model
        scores, labels = searched(model, scoring if in_a_dict else scoring["a"], sample_weight=WEIGHTS)
    assert scores == pytest.approx([ce.silhouette_score(X, labels, sample_weight=WEIGHTS)] * (1 + in_a_dict))


def test_routing_weighs_a_pipeline_and_follows_a_scorers_request():
    with config_context(enable_metadata_routing=True):
        model = make_pipeline(FunctionTransformer(), KMeans(3).set_fit_request(sample_weight=True))
        requests = {"a": True, "b": False, "c": "other"}
        scoring = {
            name: ce.scorer("silhouette").set_score_request(sample_weight=request)
            for name, request in requests.items()
        }
        model.set_params(kmeans__random_state=0)
        scores, labels = searched(model, scoring, sample_weight=WEIGHTS, other=WEIGHTS[::-1])
    expected = [ce.silhouette_score(X, labels, sample_weight=each) for each in (WEIGHTS, None, WEIGHTS[::-1])]
    assert scores == pytest.approx(expected)


def test_a_result_keeps_its_own_copy_of_the_weights():
    weights = WEIGHTS.copy()
    result = ce.evaluate(X, LABELS, sample_weight=weights)
    weights[:] = 0
    assert pickle.loads(pickle.dumps(result)).weights.values.tolist() == WEIGHTS.tolist()
    np.testing.assert_allclose(result.clusters["weight"], np.bincount(LABELS + 1, WEIGHTS)[1:])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": [1, -1, 1, 1]}, "sample_weight holds -1 at row 1"),
        ({"sample_weight": [1, 1, None, 1]}, "sample_weight holds nan at row 2"),
        ({"counts": pd.array([1, 1, 1, None], "Int64")}, "counts holds nan at row 3"),
        ({"sample_weight": [np.inf, 1, 1, 1]}, "holds inf at row 0"),
        ({"sample_weight": [1, "a", 1, 1]}, "sample_weight holds 'a' at row 1"),
        ({"sample_weight": "weight"}, "Pass the column itself"),
        ({"sample_weight": [1, 1, 1]}, "for each of the 4 rows"),
        ({"sample_weight": [0, 0, 0, 0]}, "is 0 for every row"),
        ({"sample_weight": [1, 1, 1, 1e-50]}, "Set the negligible weights to 0"),
        ({"sample_weight": pd.Series([1, 2, 3, 4])[::-1]}, "the same rows in another order"),
        ({"counts": [1, 1.5, 1, 1]}, "holds 1.5 at row 1.*use sample_weight"),
        ({"counts": [1, 1e16, 1, 1]}, "adds up to more than"),
        ({"counts": [1] * 4, "sample_weight": [1] * 4}, "not both"),
        ({"counts": [0, 1, 1, 1], "medoids": [0, 2]}, "Medoid 0 has the weight 0"),
        ({"counts": [2, 1, 1, 1], "metric": "russellrao"}, "russellrao .* refuses counts"),
    ],
)
def test_bad_weights_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ce.evaluate(pd.DataFrame([[0], [1], [5], [6]]), [0, 0, 1, 1], **options)


@pytest.mark.parametrize("labels", [OTHER, np.arange(N) // 2])
def test_agreement_with_counts_is_that_of_repeated_rows(labels, backend):
    found = ce.agreement(LABELS, labels, counts=COUNTS, indices="all")
    expected = ce.agreement(LABELS[COPIES], labels[COPIES], indices="all")
    assert (found.scores, found.n_rows, found.backend) == (expected.scores, len(COPIES), backend)


def test_agreement_with_equal_weights_is_unchanged():
    found = ce.agreement(LABELS, OTHER, sample_weight=0.1 * (COUNTS > 0), indices="all")
    assert found.scores == ce.agreement(LABELS[COUNTS > 0], OTHER[COUNTS > 0], indices="all").scores


@pytest.mark.parametrize("labels", [OTHER, np.arange(N), np.zeros(N, int)])
def test_agreement_weighs_shares_as_counts_do_and_pairs_by_both_rows(labels, backend):
    weights = COUNTS * 0.37
    found = ce.agreement(LABELS, labels, sample_weight=weights, indices="all")
    by_shares = [name for name in list(EXTERNAL) if "pair" not in EXTERNAL[name].formula.__module__]
    by_shares.remove("adjusted_mutual_info")
    expected = ce.agreement(LABELS, labels, counts=COUNTS, indices=by_shares)
    assert {name: found[name] for name in by_shares} == pytest.approx(expected.scores, abs=1e-12)
    assert "takes counts but not sample_weight" in found.undefined["adjusted_mutual_info"]
    with pytest.raises(ValueError, match="adjusted_mutual_info is refused"):
        ce.agreement(LABELS, labels, sample_weight=weights, indices="adjusted_mutual_info")

    for uneven in weights, WEIGHTS**9:
        pairs = np.zeros((2, 2))
        for i, j in combinations(range(N), 2):
            pairs[int(LABELS[i] == LABELS[j]), int(labels[i] == labels[j])] += uneven[i] * uneven[j]
        (neither, ours), (theirs, both) = pairs
        found = ce.agreement(LABELS, labels, sample_weight=uneven, indices=["jaccard", "adjusted_rand"])
        spread = (both + theirs) * (theirs + neither) + (both + ours) * (ours + neither)
        assert found["jaccard"] == pytest.approx(both / (both + ours + theirs), abs=1e-12)
        assert found["adjusted_rand"] == pytest.approx(
            2 * (both * neither - ours * theirs) / spread, abs=1e-9
        )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["sample_weight", "counts"])
@pytest.mark.parametrize(
    ("backend", "form"),
    [("numpy", np.asarray), ("numpy", np.float32), ("numpy", sparse.csr_array), ("cupy", np.asarray)],
    indirect=["backend"],
)
def test_equal_rows_have_an_exact_centroid(backend, form, kind, seed):
    rng = np.random.default_rng(seed)
    labels, points = np.repeat([0, 1, 2], 20), rng.random((3, 5)) + 0.1
    weights = {kind: rng.random(60) if kind == "sample_weight" else rng.integers(1, 10**13, 60)}
    apart = ce.evaluate(form(points[labels]), labels, **weights)
    assert [apart[name] for name in ("calinski_harabasz", "davies_bouldin", "sse")] == [np.inf, 0, 0]
    for metric in ("cosine", "sqeuclidean"):
        on_one_point = form(points[labels // 2])
        widths = ce.evaluate(on_one_point, labels, metric=metric, indices="silhouette", **weights)
        assert widths.rows["silhouette"].tolist() == [0] * 40 + [1] * 20
    alike = ce.evaluate(form(points[0 * labels]), labels, **weights)
    assert np.isnan([alike["calinski_harabasz"], alike["davies_bouldin"]]).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_light_row_beside_equal_ones_keeps_its_share_of_the_spread(form):
    X, labels = np.array([[0.1], [0.1], [0.1], [1.1], [7.3], [7.3]]), [0, 0, 0, 0, 1, 1]
    result = ce.evaluate(form(X), labels, sample_weight=[0.3, 0.6, 0.1, 1e-35, 0.7, 0.9])
    assert result["davies_bouldin"] == pytest.approx(2e-35 / 7.2, rel=1e-9, abs=0)
