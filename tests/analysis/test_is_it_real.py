"""The null test, the gap statistic and bootstrap stability."""

import math
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

import gpu_clustereval as ce
from gpu_clustereval.analysis import gap, stability
from gpu_clustereval.inputs.labels.encoding import encode_labels

TESTS = Path(__file__).parents[1]
POINTS, R_GAP, R_STABILITY = (
    dict(list(pd.read_csv(TESTS / "reference" / f"selection_{name}.csv", index_col="case").groupby("case")))
    for name in ("points", "gap", "stability")
)
R_SAMPLES = 2000
BLOBS, GAUSSIAN = POINTS["three_blobs"].to_numpy(), POINTS["gaussian"].to_numpy()


def by_ward(X, k=3):
    return fcluster(ward(np.asarray(X, float)), k, "maxclust")


def by_condensed(distances):
    return fcluster(ward(distances), 3, "maxclust")


def by_rank(X, k=2):
    """Equal slices of the first column: the same at any offset or scale."""
    return np.asarray(X)[:, 0].argsort().argsort() * k // len(X)


def never(X, k=2):
    raise AssertionError("a bad argument must fail before the first fit")


def inputs_of(function, X, **keywords):
    """What the clusterer is given: the data, then the samples."""
    seen = []
    function(X, lambda X, k=2: seen.append(X) or by_rank(X, k), **keywords)
    return seen


def quick_gap(X, clusterer, ks=(1, 2, 3, 4), **keywords):
    return ce.gap_statistic(X, clusterer, ks, **{"n_samples": 5} | keywords)


def numbers_of(result):
    return pd.DataFrame(result.clusters if isinstance(result, ce.Stability) else result.table)


ALL_THREE = pytest.mark.parametrize("function", [ce.null_test, quick_gap, ce.stability])
WITH_SAMPLES = pytest.mark.parametrize("function", [ce.null_test, quick_gap])


# The null test


def test_digits_are_clustered():
    test = ce.null_test(load_digits().data[:600], KMeans(10), n_samples=19)
    assert test.clustered
    assert set(test.p_values.values()) == {1 / 20}
    assert "More clustered than noise, by silhouette_covered" in repr(test)


def test_p_values_of_stretched_gaussians_are_uniform():
    def p_value(seed):
        X = np.random.default_rng(seed).normal(size=(20, 3)) * [6, 2, 1]
        keywords = {"indices": "calinski_harabasz", "reference": "gaussian", "n_samples": 3}
        test = ce.null_test(X, by_ward, random_state=seed, **keywords)
        return np.nan_to_num(test.p_values[test.index], nan=1)  # without tiny clusters, one may be left

    values, counts = np.unique([p_value(seed) for seed in range(200)], return_counts=True)
    assert values.tolist() == [0.25, 0.5, 0.75, 1]
    assert np.abs(counts - 50).max() < 3 * math.sqrt(200 * 0.25 * 0.75)


def test_scores_are_those_of_the_clustered_samples():
    data, *samples = inputs_of(ce.null_test, GAUSSIAN, n_samples=5, reference="box")
    test = ce.null_test(GAUSSIAN, by_rank, n_samples=5, reference="box", metric="cityblock")
    scores = [silhouette_score(X, by_rank(X), metric="cityblock") for X in (data, *samples)]
    assert list(test.observed) == ["silhouette_covered"]
    assert [test.observed[test.index], *test.null_scores[test.index]] == pytest.approx(scores, rel=1e-9)
    assert "No verdict" in repr(test)


def test_p_values_follow_direction_ties_and_missing_scores():
    scores = np.array([1, 2, 3, 3, np.inf, np.nan, np.nan])
    names = ["dunn", "davies_bouldin"]
    test = ce.NullTest(
        dict.fromkeys(names, 3.0), {}, dict.fromkeys(names, scores), np.arange(2), np.ones(2), {}
    )
    assert test.p_values == {"dunn": 4 / 8, "davies_bouldin": 5 / 8}
    assert test.bands["dunn"] == (1, np.inf)


def test_the_verdict_rests_on_the_first_index():
    null_scores = dict.fromkeys(["dunn", "silhouette"], np.arange(99) / 100)
    for observed, clustered in [
        ({"dunn": 0.94, "silhouette": 1}, False),
        ({"dunn": 0.945, "silhouette": 0}, True),
    ]:
        test = ce.NullTest(observed, {}, null_scores, np.arange(2), np.ones(2), {})
        assert (test.index, test.clustered, test.bands["dunn"]) == ("dunn", clustered, (0.04, 0.94))


def test_all_indices_are_those_with_a_direction():
    test = ce.null_test(BLOBS, by_ward, indices="all", n_samples=1)
    assert test.index == "silhouette_covered"
    assert {"dunn", "davies_bouldin_medoid"} < set(test.observed)
    assert {"sse", "tss"}.isdisjoint(test.observed)


def test_elbow_indices_are_tested_at_equal_k_only():
    test = ce.null_test(BLOBS, by_ward, indices=["sse", "r_squared"], n_samples=19)
    assert test.p_values == {"sse": 0.05, "r_squared": 0.05}
    with pytest.raises(ValueError, match="sse compares only clusterings of equal k"):
        ce.null_test(BLOBS, DBSCAN(2.5, min_samples=14), indices="sse")


def test_a_clusterer_that_finds_nothing_in_the_samples():
    test = ce.null_test(BLOBS, DBSCAN(2.5, min_samples=14), n_samples=19)
    assert np.isnan(test.null_scores[test.index]).all()
    assert np.isnan(test.bands[test.index]).all()
    assert test.clustered
    assert "19 of 19 samples have no score" in repr(test)


@pytest.mark.parametrize(("label", "reason"), [(0, "only one cluster"), (-1, "every row is noise")])
def test_a_clusterer_that_finds_nothing_in_the_data(label, reason):
    test = ce.null_test(BLOBS, lambda X: [label] * len(X), n_samples=19)
    assert not test.clustered
    assert math.isnan(test.p_values[test.index])
    assert reason in test.undefined[test.index]
    assert max(map(len, repr(test).splitlines())) <= 80


@pytest.mark.parametrize("shape", [(40, 5), (6, 5), (5, 5), (4, 30)])
def test_samples_have_the_mean_and_covariance_of_the_data(shape):
    X = np.random.default_rng(1).exponential(size=shape)
    X[:, 1], X[:, 2] = 0.1, X[:, 0] + X[:, 3]
    units = np.resize([1e-100, 1, 1e100], shape[1])
    for sample in inputs_of(ce.null_test, X * units, n_samples=2, reference=["gaussian", "box", "ball"])[1:]:
        assert (sample[:, 1] == 0.1).all()
        assert not np.allclose(sample / units, X)
        assert (sample / units).mean(axis=0) == pytest.approx(X.mean(axis=0), abs=1e-12)
        assert np.cov((sample / units).T) == pytest.approx(np.cov(X.T), abs=1e-12)


def test_no_row_of_the_samples_is_special():
    samples = np.array(inputs_of(ce.null_test, GAUSSIAN[:5], n_samples=200, indices="calinski_harabasz")[1:])
    standardised = (samples - GAUSSIAN[:5].mean(axis=0)) / GAUSSIAN[:5].std(axis=0)
    assert np.abs(standardised.mean(axis=0)).max() < 4 / math.sqrt(200)


def test_an_error_says_that_it_arose_on_a_sample():
    def of_positive(X):
        if X.min() < 0:
            raise ValueError("negative")
        return by_rank(X)

    with pytest.raises(ValueError, match="a sample of the reference 'unimodal_axes'"):
        ce.null_test(BLOBS - BLOBS.min(axis=0), of_positive)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"metric": "precomputed"}, "distances do not give"),
        ({"metric": "jaccard"}, "not meant for Gaussian"),
        ({"metric": "hamming", "metric_params": {"w": [1, 2, 3]}}, "not meant for Gaussian"),
        ({"metric": "nearest"}, "Unknown metric"),
        ({"indices": ["silhouette", "tss"]}, "tss is not better"),
        ({"indices": "davies_bouldin", "metric": "cosine"}, "centroids"),
        ({"precision": "half"}, "precision"),
        ({"reference": "cube"}, "one or more of"),
        ({"reference": []}, "one or more of"),
    ],
)
def test_bad_arguments_of_the_null_test(keywords, message):
    with pytest.raises(ValueError, match=message):
        ce.null_test(BLOBS, never, **keywords)


# The gap statistic


@pytest.mark.parametrize(
    ("case", "k"), [("gaussian", 1), ("uniform", 1), ("three_blobs", 3), ("four_blobs", 4)]
)
def test_the_gap_matches_clusgap(case, k):
    n_samples, theirs = 100, R_GAP[case]
    ours = ce.gap_statistic(POINTS[case], by_ward, theirs["k"], rule="Tibs2001SEmax", n_samples=n_samples)
    assert ours.log_w - math.log(2) == pytest.approx(theirs["logW"].to_numpy(), abs=1e-12)
    # Four standard errors of a mean, and of a standard deviation.
    slack = 4 * math.sqrt(1 / n_samples + 1 / R_SAMPLES)
    assert (abs(ours.gap - theirs["gap"]) < slack * theirs["SE.sim"]).all()
    assert ours.standard_error == pytest.approx(theirs["SE.sim"].to_numpy(), rel=slack / math.sqrt(2))
    assert ours.best_k == theirs["best_k"].iloc[0] == k
    assert ours.rule_met


@pytest.mark.parametrize(
    ("gaps", "best_k", "rule_met", "remark"),
    [
        ([0, 1.7, 0], 1, True, "no clusters"),
        ([0, 1.8, 0], 2, True, "k = 2 is the least on a plateau"),
        ([0, 0, 4], 1, True, "clearly higher at k = 3"),
        ([0, 2, 4], 3, False, "still rising"),
    ],
)
def test_the_one_standard_error_rule(gaps, best_k, rule_met, remark):
    samples = np.array([[-1.0] * 3, [1.0] * 3])
    result = ce.GapStatistic(np.arange(1, 4), -np.array(gaps), samples, "Tibs2001SEmax")
    assert result.standard_error == pytest.approx([math.sqrt(3)] * 3)
    assert (result.best_k, result.rule_met) == (best_k, rule_met)
    assert remark in repr(result)


@pytest.mark.parametrize(
    ("gaps", "margin", "best_k", "rule_met", "remark"),
    [
        ([0, 3.4, 3.4, 3.4], None, 1, True, "no clusters"),
        ([0, 0, 3.5, 6.9], 2, 3, True, "k = 3 is the least that no larger k clearly beats."),
        ([0, 0, 3.5, 7], 2, 4, False, "still rising"),
        ([0, 0, 3.5, 7], 1.9, 1, True, "points to k = 4, but noise"),
    ],
)
def test_the_default_rule_looks_at_every_larger_k(gaps, margin, best_k, rule_met, remark):
    samples = np.array([[-1.0] * 4, [1.0] * 4])  # two standard errors are 3.46
    result = ce.GapStatistic(np.arange(1, 5), -np.array(gaps), samples, margin=margin)
    assert (result.best_k, result.rule_met) == (best_k, rule_met)
    assert remark in repr(result)
    assert max(map(len, repr(result).splitlines())) <= 80


@pytest.mark.parametrize(
    ("clusterer", "parameter"),
    [
        (GaussianMixture(), None),
        (make_pipeline(PCA(2), make_pipeline(KMeans())), None),
        (lambda X, groups: by_ward(X, groups), None),
        (lambda X, method="ward", n_clusters=2: by_ward(X, n_clusters), None),
        (lambda X, method="ward", groups=2: by_ward(X, groups), "groups"),
    ],
)
def test_the_parameter_for_k(clusterer, parameter):
    assert quick_gap(BLOBS, clusterer, parameter=parameter).best_k == 3


def test_n_clusters_comes_before_n_components():
    assert gap._parameter_for_k(SpectralClustering()) == "n_clusters"


def test_ks_in_any_order_and_with_gaps():
    whole, some = quick_gap(BLOBS, by_ward, range(1, 7)), quick_gap(BLOBS, by_ward, iter([6, 1, 3, 3]))
    assert (some.ks.tolist(), some.best_k) == ([1, 3, 6], 3)
    assert np.array_equal(some.gap, whole.gap[[0, 2, 5]])
    assert "No smaller k" in repr(quick_gap(BLOBS, by_ward, [3, 4]))


def test_ks_end_where_w_is_zero():
    result = quick_gap(np.repeat([[0.1, 0.7], [3.3, 0.7], [20.3, 9.1]], 11, axis=0), KMeans(), range(1, 7))
    assert (result.ks.tolist(), result.gap[-1], result.best_k, result.rule_met) == (
        [1, 2, 3],
        np.inf,
        3,
        True,
    )


def test_a_tiny_w_is_not_zero():
    result = quick_gap([[0], [1e-100], [1e100], [1e100]], by_rank, [1, 2])
    assert result.log_w == pytest.approx([math.log(1e200), math.log(0.5e-200)], rel=1e-12)


def test_only_a_sample_may_get_fewer_clusters():
    result = quick_gap(BLOBS, lambda X, k: by_ward(X, k if np.array_equal(X, BLOBS) else 2))
    assert np.array_equal(result.null_log_w[:, 1], result.null_log_w[:, 3])


@pytest.mark.parametrize(
    ("clusterer", "keywords", "message"),
    [
        (never, {"ks": [0, 1]}, "from 1 to 59"),
        (never, {"ks": [2, 60]}, "not 60"),
        (never, {"ks": [1, 2.5]}, "not 2.5"),
        (never, {"ks": [3, 3]}, "at least two"),
        (never, {"ks": 5}, "such as range"),
        (never, {"n_samples": 1}, "from 2 up"),
        (never, {"rule": "elbow"}, "rule must be"),
        (DBSCAN(), {}, "no parameter n_clusters"),
        (KMeans(), {"parameter": "groups"}, "Invalid parameter"),
        (lambda X, k: by_rank(X, k) - 1, {}, "as noise"),
        (lambda X, k: by_rank(X, 2), {}, "Asked for 3 clusters in X, the clusterer returned 2"),
        (lambda X, k: by_rank(X, k + 1), {}, "returned 3"),
    ],
)
def test_refusals_of_the_gap(clusterer, keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        quick_gap(BLOBS, clusterer, **keywords)


# Stability


@pytest.mark.parametrize("case", list(POINTS))
def test_stability_matches_clusterboot(case):
    n_samples, theirs = 300, R_STABILITY[case]
    result = ce.stability(POINTS[case], lambda X: by_ward(X, 4), n_samples=n_samples)
    ours = pd.DataFrame(result.clusters).set_index("label").loc[result.labels[theirs["first_row"]]]
    ours = ours.set_index(theirs.index)
    assert ours["size"].tolist() == theirs["size"].tolist()
    present = ours["resamples"] / n_samples  # R scores an absent cluster 0
    slack, share = 4 * math.sqrt(1 / n_samples + 1 / R_SAMPLES), theirs["dissolved"]
    assert (abs(ours["jaccard"] * present - theirs["jaccard"]) <= slack * theirs["sd"]).all()
    assert (abs(1 - (1 - ours["dissolved"]) * present - share) <= slack * np.sqrt(share * (1 - share))).all()


@pytest.mark.parametrize("seed", range(5))
def test_stability_follows_its_definition(seed):
    generator, fits = np.random.default_rng(seed), []

    def at_random(rows):
        labels = generator.choice(["none", "a", "b", "c"], len(rows))
        assert len(set(rows)) == len(rows)
        fits.append({label: set(rows[labels == label]) for label in labels})
        return labels

    clusters = ce.stability(np.arange(9), at_random, n_samples=30, noise="none").clusters
    assert clusters["label"].tolist() == sorted(set(fits[0]) - {"none"})
    for label, _, jaccard, dissolved, resamples in zip(*clusters.values(), strict=True):
        best = []
        for fit in fits[1:]:
            if old := fits[0][label] & set().union(*fit.values()):
                best.append(
                    max(len(old & new) / len(old | new) * (name != "none") for name, new in fit.items())
                )
        expected = (np.mean(best), np.mean(np.array(best) <= 0.5), len(best))
        assert (jaccard, dissolved, resamples) == pytest.approx(expected, abs=1e-12)


def test_noise_is_no_cluster():
    lost = ce.stability(BLOBS, lambda X: by_ward(X) if len(X) == 60 else [-1] * len(X), n_samples=3).clusters
    assert (lost["jaccard"].tolist(), lost["dissolved"].tolist()) == ([0] * 3, [1] * 3)
    assert "(60 noise), 0 clusters" in repr(ce.stability(BLOBS, lambda X: [-1] * len(X)))
    present, *_ = stability.best_overlaps(np.full(3, -1), encode_labels([0, 0, 1], -1))
    assert not present.size


def test_many_clusters():
    tracemalloc.start()
    result = ce.stability(np.arange(40_000), lambda rows: rows // 2, n_samples=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e7
    jaccard, absent = result.clusters["jaccard"], result.clusters["resamples"] == 0
    assert absent.any()
    assert np.array_equal(jaccard, np.where(absent, np.nan, 1), equal_nan=True)
    assert len(repr(result).splitlines()) == 36


def test_a_square_matrix_is_resampled_on_both_axes():
    def by_distances(D):
        return fcluster(ward(squareform(D.toarray() if scipy.sparse.issparse(D) else D)), 3, "maxclust")

    def jaccard(X, clusterer, **keywords):
        return ce.stability(X, clusterer, n_samples=5, **keywords).clusters["jaccard"].tolist()

    D = squareform(pdist(GAUSSIAN))
    for form in (np.asarray, np.ndarray.tolist, pd.DataFrame, scipy.sparse.coo_array):
        assert jaccard(form(D), by_distances, precomputed=True) == jaccard(GAUSSIAN, by_ward)
    on_points, on_distances = (
        AgglomerativeClustering(3, metric=name, linkage="average") for name in ("l2", "precomputed")
    )
    assert jaccard(D, make_pipeline(on_distances)) == jaccard(GAUSSIAN, on_points)
    assert {X.shape[1] for X in inputs_of(ce.stability, D, precomputed=False, n_samples=2)} == {60}
    with pytest.raises(ValueError, match="precomputed=True"):
        jaccard(D, never)
    assert jaccard(pdist(GAUSSIAN), on_distances) == jaccard(GAUSSIAN, on_points)
    for form in (np.asarray, np.ndarray.tolist, pd.Series):
        condensed = form(pdist(GAUSSIAN))
        assert jaccard(condensed, by_condensed, precomputed=True) == jaccard(GAUSSIAN, by_ward)
    with pytest.raises(ValueError, match="condensed vector of distances, pass precomputed=True"):
        jaccard(pdist(GAUSSIAN), by_condensed)
    with pytest.raises(ValueError, match=r"n\(n-1\)/2 entries"):
        jaccard(np.ones(11), never, precomputed=True)


def test_stability_of_texts_under_long_labels():
    result = ce.stability(["ant", "ape", "bee", "bat"], lambda words: [word[0] * 90 for word in words])
    assert result.clusters["label"].tolist() == ["a" * 90, "b" * 90]
    assert result.clusters["jaccard"].tolist() == [1, 1]
    assert max(map(len, repr(result).splitlines())) <= 80


# What they share


@ALL_THREE
def test_seeds_printing_and_pickles(function):
    first, again, other = (
        function(GAUSSIAN, KMeans(5), n_samples=3, random_state=seed) for seed in (1, 1, 2)
    )
    assert numbers_of(first).equals(numbers_of(again))
    assert not numbers_of(first).equals(numbers_of(other))
    assert repr(pickle.loads(pickle.dumps(first))) == repr(first)
    assert max(map(len, repr(first).splitlines())) <= 80


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_generators_as_seeds(make):
    first, again, other = (repr(quick_gap(BLOBS, by_rank, random_state=make(seed))) for seed in (1, 1, 2))
    assert first == again != other


@ALL_THREE
def test_one_bar_covers_the_job(function, capsys, monkeypatch):
    bars = []

    class Bar:
        def __init__(self, initial, **_):
            self.n = initial
            bars.append(self)

        def update(self, step):
            assert step > 0
            self.n += step

        def close(self):
            pass

    monkeypatch.setattr("tqdm.tqdm", Bar)
    monkeypatch.setattr("gpu_clustereval.support.progress.QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    function(BLOBS, by_rank, n_samples=3)
    function(BLOBS, by_rank, n_samples=3, progress=False)
    assert [bar.n for bar in bars] == [pytest.approx(1)]


@ALL_THREE
def test_columns_picked_by_name(function):
    frame = POINTS["three_blobs"]
    pipeline = make_pipeline(
        make_column_transformer(("passthrough", list(frame))), AgglomerativeClustering(3)
    )
    by_name, plain = function(frame, pipeline, n_samples=2), function(BLOBS, pipeline[-1], n_samples=2)
    assert repr(by_name) == repr(plain)


@ALL_THREE
def test_data_on_a_gpu(function, cupy):
    assert repr(function(cupy.asarray(BLOBS), by_ward, n_samples=2)) == repr(
        function(BLOBS, by_ward, n_samples=2)
    )


@pytest.mark.parametrize(("scale", "offset"), [(2.0**-1000, 0), (2.0**1000, 0), (1, 2.0**30)])
def test_any_scale_or_offset(scale, offset):
    plain = (BLOBS + offset) - offset
    moved = np.column_stack([plain * scale + offset, np.full(60, 7 * scale)])
    rounding = 1e-9 + offset * 2.0**-52  # samples are stored at the offset too
    ours, expected = (ce.null_test(X, by_rank, n_samples=3) for X in (moved, plain))
    assert ours.null_scores[ours.index] == pytest.approx(expected.null_scores[ours.index], abs=rounding)
    ours, expected = quick_gap(moved, by_rank), quick_gap(plain, by_rank)
    assert ours.gap == pytest.approx(expected.gap, abs=rounding)
    assert ours.log_w == pytest.approx(expected.log_w + 2 * math.log(scale), abs=1e-9)


@WITH_SAMPLES
@pytest.mark.parametrize(("stored", "drawn"), [("f2", "f4"), ("f4", "f4"), ("i1", "f8"), ("u8", "f8")])
def test_dtypes(function, stored, drawn):
    X = (BLOBS - BLOBS.min()).astype(stored)
    ours, wide = (inputs_of(function, each, n_samples=2) for each in (X, X.astype(float)))
    assert (ours[0].dtype, ours[-1].dtype) == (stored, drawn)
    assert np.array_equal(ours[-1], wide[-1].astype(drawn))


@WITH_SAMPLES
def test_wide_data_takes_no_matrix_of_features_by_features(function):
    X = np.random.default_rng(0).normal(size=(8, 5000))
    tracemalloc.start()
    function(X, by_rank, n_samples=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000**2


@WITH_SAMPLES
@pytest.mark.parametrize(
    ("X", "clusterer", "keywords", "message"),
    [
        (np.where(np.eye(60, 3, -7), np.nan, BLOBS), never, {}, "nan at row 7, column 0"),
        (BLOBS[:, 0], never, {}, "reshape"),
        (np.ones((9, 2)), never, {}, "identical"),
        (BLOBS.astype(int) + 2**60, never, {}, "Subtract an offset"),
        (squareform(pdist(BLOBS)), never, {}, "looks like a distance matrix"),
        (BLOBS @ BLOBS.T, SpectralClustering(affinity="precomputed"), {}, "takes a precomputed"),
        (BLOBS, never, {"backend": "tpu"}, "backend"),
        (BLOBS, never, {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_data_that_samples_cannot_follow(function, X, clusterer, keywords, message):
    with pytest.raises(ValueError, match=message):
        function(X, clusterer, **keywords)


def test_samples_that_the_dtype_cannot_hold():
    with pytest.raises(ValueError, match="overflow float32"):
        ce.null_test(np.resize(np.float32([3e38, -3e38]), (60, 1)), by_rank)
    with pytest.raises(ValueError, match="last digits of float32"):
        quick_gap(np.resize(np.float32([2**24, 2**24 + 2]), (60, 1)), by_ward)


@ALL_THREE
@pytest.mark.parametrize(
    "keywords", [{"n_samples": 0}, {"n_samples": 9.5}, {"random_state": -1}, {"noise": [-1]}]
)
def test_bad_arguments(function, keywords):
    with pytest.raises((TypeError, ValueError), match=next(iter(keywords))):
        function(BLOBS, never, **keywords)
