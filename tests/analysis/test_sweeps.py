"""cuts, sweep and scorer."""

import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hard_inputs import BASE, D, X, assert_scores, y
from mixed_cases import gower_by_definition, mixed_case
from scipy.cluster.hierarchy import cut_tree, linkage
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gpu_clustereval as ce

FOLDS = KFold(2, shuffle=True, random_state=0)


@pytest.mark.parametrize("method", ["ward", "single", "average"])
def test_cuts_equal_scipys(method):
    tree = linkage(X, method)
    found = ce.cuts(tree, range(1, 60))
    np.testing.assert_array_equal(np.transpose(list(found.values())), cut_tree(tree, list(found)))
    assert ce.cuts(tree, 60)[60].tolist() == list(range(60))


@pytest.mark.parametrize(("points", "method"), [(np.c_[np.arange(12.0)], "single"), (X, "centroid")])
def test_cuts_give_k_nested_clusters_where_heights_tie_or_fall(points, method):
    found = ce.cuts(linkage(points, method), range(1, len(points) + 1))
    for k in range(2, len(points) + 1):
        assert len(set(found[k])) == len(set(zip(found[k], found[k - 1], strict=True))) == k


def test_cuts_of_a_long_chain():
    n = 100_000
    chain = np.c_[
        np.arange(n - 1) + 1, np.r_[0, np.arange(n, 2 * n - 2)], np.arange(n - 1), np.arange(2, n + 1)
    ]
    assert np.bincount(ce.cuts(chain, [3])[3]).tolist() == [n - 2, 1, 1]


@pytest.mark.parametrize(
    ("tree", "ks", "message"),
    [
        (X, [2], "must be a linkage"),
        (np.c_[X, X], [2], "do not merge"),
        ([[0, 3, 1, 2], [1, 2, 2, 3]], [2], "do not merge"),
        (linkage(X), [0], "from 1 to 60"),
        (linkage(X), [61], "from 1 to 60"),
        (linkage(X), [2.5], "whole numbers"),
        (linkage(X), [], "empty"),
    ],
)
def test_bad_cuts(tree, ks, message):
    with pytest.raises(ValueError, match=message):
        ce.cuts(tree, ks)


@pytest.mark.parametrize(
    ("estimator", "key"),
    [
        (KMeans(n_init=3), "n_clusters"),
        (GaussianMixture(), "n_components"),
        (make_pipeline(StandardScaler(), AgglomerativeClustering()), "agglomerativeclustering__n_clusters"),
    ],
)
def test_sweep_finds_k_and_leaves_the_estimator_alone(estimator, key):
    before = pickle.dumps(estimator)
    result = ce.sweep(X, estimator, {key: np.arange(1, 6)})
    assert result.best() == f"{key}=3"
    assert result.params[result.best()] == {key: 3}
    assert_scores(result[result.best()], **BASE)
    assert result.cautions() == []
    assert pickle.dumps(estimator) == before


def test_sweep_is_seeded():
    first, second = (ce.sweep(X, KMeans(9, init="random", n_init=1), {}) for _ in range(2))
    assert first["defaults"].scores == second["defaults"].scores


def test_sweep_over_distances_with_noise_and_several_grids():
    grids = [{"eps": np.linspace(0.1, 1.3, 5), "min_samples": [4, 6]}, {"eps": [50.0, 50.0]}]
    result = ce.sweep(D, DBSCAN(metric="precomputed"), grids, metric="precomputed")
    assert list(result)[2::4] == ["eps=0.4, min_samples=4", "eps=1.0, min_samples=4", "eps=50.0"]
    assert len(result) == 12
    for name, params in result.params.items():
        alone = ce.evaluate(X, DBSCAN(**params).fit_predict(X), indices=list(result[name]))
        assert result[name].scores == pytest.approx(alone.scores, rel=1e-9, nan_ok=True)
    assert (
        "eps = 1.3 is at the edge of the range tried. Try larger values."
        in ce.sweep(X, DBSCAN(), {"eps": [0.1, 0.7, 1.3]}).cautions()
    )


def test_the_edge_of_k_is_flagged_once_and_a_seed_has_no_edge():
    (caution,) = ce.sweep(X, KMeans(n_init=3), {"n_clusters": [2, 3], "random_state": [1, 2]}).cautions()
    assert caution.startswith("k = 3 is at the edge")


@pytest.mark.parametrize(
    ("grid", "keywords", "error", "message"),
    [
        ({"k": 3}, {}, TypeError, r"list of values, such as \[3\]"),
        ({"k": "many"}, {}, TypeError, "list of values"),
        ({"k": []}, {}, ValueError, "empty"),
        (range(2, 5), {}, TypeError, "must map parameters"),
        ({"k": [2]}, {"indices": "dun"}, ValueError, "Did you mean"),
        ({"k": [2]}, {"n_jobs": 0}, ValueError, "n_jobs"),
        ({"k": [2]}, {"noise": [0]}, TypeError, "noise"),
    ],
)
def test_bad_sweeps_fail_before_the_first_fit(grid, keywords, error, message):
    with pytest.raises(error, match=message):
        ce.sweep(X, lambda X, k: pytest.fail("fitted"), grid, **keywords)


def test_bad_data_fails_before_the_first_fit():
    with pytest.raises(ValueError, match="nan at row 0"):
        ce.sweep(X * np.nan, lambda X: pytest.fail("fitted"), {})


def test_a_failed_fit_is_named():
    with pytest.raises(ValueError, match="the fit with n_clusters=100"):
        ce.sweep(X, KMeans(), {"n_clusters": [2, 100]})


@pytest.mark.parametrize("estimator", [KMeans(n_init=3, random_state=0), AgglomerativeClustering()])
@pytest.mark.parametrize(
    ("name", "sign"),
    [("silhouette", 1), ("davies_bouldin", -1), ("adjusted_rand", 1), ("variation_of_information", -1)],
)
def test_scorers_in_a_grid_search(estimator, name, sign):
    scoring = pickle.loads(pickle.dumps(ce.scorer(name)))
    search = GridSearchCV(estimator, {"n_clusters": [2, 3, 5]}, scoring=scoring, cv=FOLDS)
    assert search.fit(X + 9 * np.eye(3)[y, :2], y).best_params_ == {"n_clusters": 3}
    assert (sign * search.cv_results_["mean_test_score"] >= 0).all()


def test_a_search_ranks_an_undefined_score_last():
    search = GridSearchCV(DBSCAN(min_samples=3), {"eps": [50, 1.5]}, scoring=ce.scorer(), cv=FOLDS)
    with pytest.warns(UserWarning, match="non-finite"):
        assert search.fit(X).best_params_ == {"eps": 1.5}


def test_a_scorer_does_not_take_the_labels_of_other_rows():
    fitted = AgglomerativeClustering(3).fit(X)
    shuffled = np.random.default_rng(0).permutation(X)
    assert ce.scorer("silhouette")(fitted, shuffled) == pytest.approx(BASE["silhouette"], abs=1e-6)


def test_a_search_over_a_distance_matrix():
    estimator = AgglomerativeClustering(metric="precomputed", linkage="average")
    scoring, everything = ce.scorer("silhouette", metric="precomputed"), [(np.arange(60), np.arange(60))]
    search = GridSearchCV(estimator, {"n_clusters": [2, 3, 5]}, scoring=scoring, cv=everything).fit(D)
    assert search.best_score_ == pytest.approx(BASE["silhouette"], abs=1e-6)
    with pytest.raises(ValueError, match="Use sweep"):
        GridSearchCV(DBSCAN(metric="precomputed"), {}, scoring=scoring, cv=FOLDS, error_score="raise").fit(D)


@pytest.mark.parametrize("name", ["sse", "tss", "dunn_medoid", "all", "silhuette"])
def test_scorers_that_would_mislead_are_refused(name):
    with pytest.raises(ValueError, match=r"merit|silhouette"):
        ce.scorer(name)


def test_an_external_scorer_needs_the_truth():
    with pytest.raises(ValueError, match="Pass them to fit as y"):
        ce.scorer("rand")(AgglomerativeClustering(), X)


def test_scikit_learn_and_pandas_stay_optional():
    script = """
import sys
sys.modules["sklearn"] = sys.modules["pandas"] = None
import gpu_clustereval as ce
class Cut:
    at = 0
    def fit_predict(self, X):
        return [x > self.at for (x,) in X]
X = [[0], [1], [2], [10], [11], [12]]
print(ce.sweep(X, Cut(), {"at": [1, 5]}), ce.scorer()(Cut(), X))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "Best by merit: at=5" in done.stdout, done.stderr


def never(X, k=2, eps=1):
    raise AssertionError("the limit must be met before the first fit")


@pytest.mark.parametrize(
    "call",
    [
        lambda: ce.cuts(linkage(X), range(2, 10**8)),
        lambda: ce.cuts(linkage(X), itertools.count(2)),
        lambda: ce.gap_statistic(X, never, ks=range(2, 10**30)),
        lambda: ce.sweep(X, never, {"k": range(2, 10**8)}),
        lambda: ce.sweep(X, never, {"k": range(10**4), "eps": range(10**4)}),
        lambda: ce.sweep(X, never, [{"k": range(10**4)}] * 10**4),
        lambda: ce.compare(X, itertools.repeat(y)),
        lambda: ce.compare(X, np.broadcast_to(y, (10**8, len(y)))),
        lambda: ce.null_test(X, never, n_samples=10**9),
        lambda: ce.gap_statistic(X, never, n_samples=10**9),
        lambda: ce.stability(X, never, n_samples=10**9),
    ],
)
def test_requests_past_a_limit_are_refused_in_one_line(call):
    with pytest.raises(
        ValueError, match=r"^[^\n]*(10,000 \w+, the limit|limit of 100,000)[^\n]*fewer[^\n]*$"
    ):
        call()


def test_the_limit_itself_is_taken():
    assert list(ce.cuts([[0, 1, 1.0, 2]], [2] * 10_000)) == [2]


def test_a_precomputed_estimator_gets_the_distances_of_the_metric(backend, shrink_tiles):
    shrink_tiles(32)
    frame, _ = mixed_case(2, 90, 0.2)
    square = np.nan_to_num(gower_by_definition(frame))
    seen = []

    def record(distances, cut, metric="precomputed"):
        seen.append(distances)
        return distances[0] > cut

    ce.sweep(frame, record, {"cut": [0.2, 0.3]}, metric="gower", indices="silhouette")
    np.testing.assert_allclose(seen[0], square, atol=1e-14)
    assert (seen[1] == seen[1].T).all()
    linkage = AgglomerativeClustering(metric="precomputed", linkage="average")
    found = ce.sweep(frame, linkage, {"n_clusters": [3]}, metric="gower", indices="silhouette")[
        "n_clusters=3"
    ]
    assert (
        ce.agreement(found.rows["label"], linkage.set_params(n_clusters=3).fit_predict(square))[
            "adjusted_rand"
        ]
        == 1
    )
    with pytest.raises(ValueError, match="takes similarities"):
        ce.sweep(frame, SpectralClustering(affinity="precomputed"), {}, metric="gower")
