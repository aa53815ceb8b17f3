"""`null_test` on the data itself, and on noise that is skewed, rounded or has outliers."""

import json
import pickle
import runpy
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy.cluster.hierarchy import fcluster, single
from scipy.spatial.distance import pdist, squareform
from scipy.stats import skew, spearmanr

import gpu_clustereval as ce
from gpu_clustereval.analysis.null_data import look_for_groups
from gpu_clustereval.analysis.null_peaks import prominence
from gpu_clustereval.analysis.null_samples import Unimodal
from gpu_clustereval.inputs.metrics.catalogue import resolve_metric

TRIALS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "false_alarms.py"))
NOISE, GROUPS, by_ward = TRIALS["NOISE"], TRIALS["GROUPS"], TRIALS["by_ward"]
GAUSSIAN = np.random.default_rng(0).normal(size=(90, 3))
BLOBS = GAUSSIAN + np.repeat(9 * np.eye(3), 30, axis=0)


def quick(X, metric=None, **keywords):
    return ce.null_test(X, metric=metric, n_samples=19, **keywords)


@pytest.mark.parametrize("test", ["alone", "with_ward"])
def test_noise_of_every_kind_is_seldom_called_clustered(test):
    cases = [case for draw in NOISE.values() for case in TRIALS["noise_cases"](draw, [7], [(100, 3)])]
    assert np.mean([TRIALS[test](*case) for case in cases]) <= 0.1


@pytest.mark.parametrize("kind", [kind for kind in GROUPS if not kind.startswith("2 blobs")])
def test_clear_groups_are_found(kind):
    assert ce.null_test(GROUPS[kind][0](np.random.default_rng(7))).clustered


def test_prominence_follows_its_definition():
    near = np.arange(5.0)  # the second neighbours are 2, 1, 1, 1 and 2 away
    expected = np.sqrt(np.sqrt(5) * np.log(16**2 / np.mean(np.square([4, 2, 2, 2, 4]))))
    assert prominence(pdist(np.r_[near, 20 + 2 * near][:, None]), 2) == pytest.approx(expected, rel=1e-12)
    assert prominence(pdist(np.r_[near, 20 + near[:4]][:, None]), 2) == 0


def test_the_unimodal_reference_keeps_all_but_the_valley():
    generator = np.random.default_rng(0)
    normal = generator.multivariate_normal([0, 0, 0], 0.6 + 0.4 * np.eye(3), 20_000)
    two_peaks = generator.normal(size=20_000) + generator.choice([-5, 5], 20_000)
    X = np.c_[np.exp(normal[:, 0] / 2), np.log1p(np.floor(np.exp(normal[:, 1]))), normal[:, 2] > 0, two_peaks]
    sample = Unimodal(None, X).draw(generator)
    assert skew(sample[:, :3]) == pytest.approx(skew(X[:, :3]), abs=0.15)
    assert spearmanr(sample).statistic == pytest.approx(spearmanr(X).statistic, abs=0.03)
    assert set(sample[:, 2]) == {0, 1}
    assert np.isin(sample[:, 1], X[:, 1]).mean() > 0.99
    assert np.mean(abs(X[:, 3]) < 1) < 0.001 < 0.08 < np.mean(abs(sample[:, 3]) < 1)


def test_an_outlier_is_no_cluster():
    X = np.r_[GAUSSIAN, [[99, 99, 99]]]
    test = ce.null_test(X, lambda X: by_ward(X, 2), n_samples=2, indices=["silhouette", "sse"])
    assert (test.clustered, test.sizes.min(), set(test.undefined)) == (False, 1, {"silhouette", "sse"})
    assert "1 tiny cluster as noise" in repr(test)
    X = np.r_[BLOBS, [[30, 30, 30]]]
    test = ce.null_test(X, lambda X: by_ward(X, 4), n_samples=19, indices="silhouette")
    assert test.clustered
    assert test.observed["silhouette"] == pytest.approx(ce.silhouette_score(BLOBS, by_ward(BLOBS, 3)))


def test_rings_are_found_by_a_clusterer_and_an_index_that_suit_them():
    rings = GROUPS["Rings"][0](np.random.default_rng(7))
    assert quick(
        rings, clusterer=lambda X: fcluster(single(pdist(X)), 2, "maxclust"), indices="dunn"
    ).clustered


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_samples_of_counts_have_no_rows_without_a_direction(metric):
    X = np.eye(3)[np.arange(60) % 3] + np.eye(3)[np.arange(60) % 7 % 3]
    test = ce.null_test(X, lambda X: np.arange(60) % 2, metric=metric, reference="unimodal", n_samples=5)
    assert np.isfinite(test.null_scores[test.index]).all()


def test_the_metric_counts():
    lengths = np.repeat([[1], [9]], 45, axis=0)
    X = (GAUSSIAN + 20) * lengths
    assert [quick(X, metric).clustered for metric in ("euclidean", "cosine")] == [True, False]


@pytest.mark.parametrize("metric", ["cosine", "correlation", "cityblock", "chebyshev", "seuclidean"])
def test_blobs_under_other_metrics(metric):
    assert quick(BLOBS, metric).clustered


@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        scipy.sparse.coo_array,
        np.ndarray.tolist,
        lambda X: X * 2.0**1000,
        lambda X: X / 2.0**1000,
    ],
)
def test_storage_and_scale_change_nothing(form):
    assert quick(form(GAUSSIAN[:40])).p_values == quick(GAUSSIAN[:40]).p_values


def test_seeds_printing_and_pickles():
    first, again, other = (quick(GAUSSIAN, random_state=seed) for seed in (1, 1, 2))
    assert first == again == pickle.loads(pickle.dumps(first)) != other
    assert repr(first).splitlines()[1].startswith("No evidence of groups")
    assert max(map(len, repr(first).splitlines())) <= 80
    assert json.loads(json.dumps(first.as_dict(), allow_nan=False))["p_value"] == max(first.p_values.values())
    assert "No verdict" in repr(ce.null_test(BLOBS, n_samples=5))


@pytest.mark.parametrize(("form", "metric"), [(np.asarray, None), (pd.DataFrame, "gower")])
def test_only_a_sample_of_many_rows_is_read(form, metric):
    values = np.lib.stride_tricks.sliding_window_view(np.random.default_rng(0).random(3_000_003), 4)
    X = form(values, copy=False)
    tracemalloc.start()
    test = ce.null_test(X, metric=metric, n_samples=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 4
    assert test.remarks() == ["This rests on a sample of 500 of the 3,000,000 rows."]


def test_of_many_features_those_that_vary_most_are_tested():
    X = np.c_[np.random.default_rng(0).normal(size=(90, 900)), BLOBS]
    test = ce.null_test(X, reference="unimodal")
    assert (test.clustered, test.n_samples) == (True, 19)
    assert test.remarks() == ["This rests on the 200 of 903 features that vary most."]


def test_rows_with_blanks_are_left_out():
    test = quick(np.r_[BLOBS, np.full((9, 3), np.nan)], "nan_euclidean")
    assert (test.clustered, test.n_rows, test.total_rows) == (True, 90, 99)


@pytest.mark.parametrize("name", ["counts", "sample_weight"])
def test_weights_decide_which_rows_there_are(name):
    assert not quick(BLOBS, **{name: np.arange(90) < 30}).clustered
    with pytest.raises(ValueError, match=f"no {name} for a clusterer"):
        ce.null_test(BLOBS, by_ward, **{name: np.ones(90)})


def test_counts_shape_rounded_data_but_copies_are_no_groups():
    levels = np.arange(11)[:, None]
    assert quick(levels, counts=[9, 20, 30, 9, 1, 0, 1, 9, 30, 20, 9]).clustered
    assert not quick(levels, counts=[1, 4, 9, 15, 25, 30, 25, 15, 9, 4, 1]).clustered
    assert not quick(np.repeat(GAUSSIAN, 5, axis=0)).clustered


def test_a_mixed_table_is_asked_a_weaker_question():
    table = pd.DataFrame({"size": BLOBS[:, 0], "age": BLOBS[:, 1], "kind": np.repeat(list("abc"), 30)})
    table.loc[::9, "age"] = np.nan
    related = quick(table, "gower")
    assert (related.clustered, related.weaker) == (True, True)
    assert "does not show groups" in " ".join(related.answer())
    generator = np.random.default_rng(0)
    unrelated = (table.apply(generator.permutation) for _ in range(40))
    assert np.mean([quick(each, "gower").clustered for each in unrelated]) <= 0.1


@pytest.mark.parametrize("kind", TRIALS["TABLES"])
def test_related_columns_are_found_however_many_rows_are_equal(kind):
    table = TRIALS["TABLES"][kind](np.random.default_rng(0), 200)
    assert ce.null_test(table, metric="gower").p_value == 1 / 40


def test_unrelated_categories_are_seldom_called_related():
    generator = np.random.default_rng(0)
    tables = (pd.DataFrame(generator.choice(list("abc"), (60, 2))) for _ in range(60))
    assert np.mean([quick(each, "gower").clustered for each in tables]) <= 0.1


@pytest.mark.parametrize(
    ("X", "keywords", "reason"),
    [
        (pdist(BLOBS), {"metric": "precomputed"}, "distances do not give"),
        (BLOBS > 4, {"metric": "jaccard"}, "suits the metric jaccard"),
        (BLOBS, {"metric": "seuclidean", "metric_params": {"V": [1, 2, 3]}}, "with the parameter V"),
        (BLOBS, {"metric": lambda ours, theirs: 1}, "suits the metric"),
        (BLOBS[:19], {}, "at least 20 rows, and has 19 rows."),
        (BLOBS * np.nan, {"metric": "nan_euclidean"}, "has 0 rows once those with blanks"),
        (BLOBS, {"sample_weight": np.r_[1e9, np.ones(89)]}, "1 row in a sample that follows the weights"),
        (np.ones((50, 2)), {}, "are equal"),
        (scipy.sparse.csr_array((50, 9)), {}, "are equal"),
        (scipy.sparse.eye_array(50, 60), {"metric": "cosine"}, "under two values"),
    ],
)
def test_what_cannot_be_tested_has_a_reason(X, keywords, reason):
    metric = resolve_metric(keywords.get("metric"), keywords.get("metric_params"))
    result = look_for_groups(X, metric, "", sample_weight=keywords.get("sample_weight"))
    record = json.loads(json.dumps(result.as_dict(), allow_nan=False))
    assert (record["tested"], record["clustered"], record["p_value"]) == (False, None, None)
    assert reason in result.reason in result.answer()
    with pytest.raises(ValueError, match=reason):
        ce.null_test(X, **keywords)


@pytest.mark.parametrize(
    ("X", "keywords", "message"),
    [
        (squareform(pdist(BLOBS)), {}, "like a distance matrix"),
        (BLOBS[:, 0], {}, "reshape"),
        (BLOBS, {"indices": "dunn"}, "Pass a clusterer"),
        (BLOBS, {"reference": "cube"}, "one or more of"),
        (BLOBS, {"reference": "box", "metric": "gower"}, "the only reference"),
        (np.ones((600, 2)), {"counts": [1, 2]}, "each of the 600 rows"),
    ],
)
def test_bad_arguments(X, keywords, message):
    with pytest.raises(ValueError, match=message):
        ce.null_test(X, **keywords)
