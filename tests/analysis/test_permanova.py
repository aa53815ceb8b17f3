"""PERMANOVA against vegan, scikit-bio and its definition."""

import json
import math
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.inputs.data.source import Source
from gpu_clustereval.inputs.labels.encoding import encode_labels
from gpu_clustereval.inputs.metrics.catalogue import METRICS
from gpu_clustereval.statistics.permutations import p_values, reducers, shuffles, squares

TESTS = Path(__file__).parents[1]
MEADOWS = pd.read_csv(TESTS.parent / "examples" / "meadows.csv")
PLOTS = MEADOWS.drop([0, 1, 15, 34])
SPECIES, GROUPS, SITES = PLOTS.iloc[:, 3:].to_numpy(), PLOTS["management"], PLOTS["site"]
VEGAN = json.loads((TESTS / "reference" / "groups.json").read_text())
ORDERS = np.loadtxt(TESTS / "reference" / "groups_permutations.csv", int, delimiter=",")
FIGURES = "statistic", "r_squared", "p_value", "dispersion_statistic", "dispersion_p_value"


def figures(result, names=FIGURES):
    return [getattr(result, name) for name in names]


@pytest.fixture
def drawn(monkeypatch):
    """The shuffles that the tests so far have drawn."""
    seen = []

    def record(*arguments):
        for table in shuffles.draw_shuffles(*arguments):
            seen.extend(table)
            yield table

    monkeypatch.setattr(p_values, "draw_shuffles", record)
    return seen


def within(square, codes):
    same = codes[:, None] == codes
    return math.fsum((square**2 * same / same.sum(axis=1)).ravel()) / 2


@pytest.mark.parametrize("design", ["free", "strata"])
@pytest.mark.parametrize(
    ("method", "X", "metric"),
    [
        ("bray", pdist(SPECIES, "braycurtis"), "precomputed"),
        ("euclidean", SPECIES, None),
        ("manhattan", SPECIES, "cityblock"),
    ],
    ids=["condensed", "euclidean", "cityblock"],
)
def test_vegans_permutations_give_vegans_values(method, X, metric, design, backend, monkeypatch):
    orders = ORDERS[:199] if design == "free" else ORDERS[199:]
    # vegan moves the rows, and so the labels the other way.
    monkeypatch.setattr(p_values, "draw_shuffles", lambda groups, *_: [groups.codes[np.argsort(orders)]])
    strata = SITES if design == "strata" else None
    result, expected = (
        ce.permanova(X, GROUPS, metric=metric, permutations=199, strata=strata),
        VEGAN[f"{method} {design}"],
    )
    assert figures(result) == pytest.approx([expected[name] for name in FIGURES], rel=1e-9)
    assert result.groups["dispersion"] == pytest.approx(expected["dispersions"], rel=1e-9)
    assert result.backend == backend


def test_without_the_adjustment_dispersions_are_vegans_default():
    result, expected = (
        ce.permanova(SPECIES, GROUPS, metric="braycurtis", bias_adjust=False),
        VEGAN["unadjusted"],
    )
    assert result.dispersion_statistic == pytest.approx(expected["dispersion_statistic"], rel=1e-9)
    assert result.groups["dispersion"] == pytest.approx(expected["dispersions"], rel=1e-9)


@pytest.mark.parametrize("sizes", [(5, 45), (1, 20, 29)])
def test_a_small_group_does_not_pass_for_a_tight_one(sizes):
    rng, groups = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    tests = [ce.permanova(rng.normal(size=(50, 50)), groups, permutations=99) for _ in range(100)]
    assert sum(each.dispersion_p_value <= 0.05 for each in tests) <= 12


def test_a_group_of_one_row_takes_no_part_in_the_test_of_dispersion():
    groups = np.where(np.arange(len(GROUPS)) == 0, "alone", GROUPS)
    result, without = ce.permanova(SPECIES, groups), ce.permanova(SPECIES[1:], groups[1:])
    assert result.dispersion_statistic == pytest.approx(without.dispersion_statistic, rel=1e-12)
    assert result.dispersion_p_value == pytest.approx(without.dispersion_p_value, abs=0.05)
    assert result.groups["dispersion"] == pytest.approx([np.nan, *without.groups["dispersion"]], nan_ok=True)


def test_the_statistics_are_scikit_bios_and_calinski_harabasz():
    species, groups = MEADOWS.iloc[:, 3:], MEADOWS["management"]
    bray, euclidean = (ce.permanova(species, groups, metric=name) for name in ("braycurtis", "euclidean"))
    found = bray.statistic, euclidean.statistic, euclidean.dispersion_statistic
    assert found == pytest.approx((2.196647704395402, 3.1037295668609444, 3.6924482593108907), rel=1e-9)
    scores = ce.evaluate(species, groups, metric="braycurtis", indices=["calinski_harabasz", "r_squared"])
    assert (bray.statistic, bray.r_squared) == pytest.approx(tuple(scores.values()), rel=1e-9)


def test_pairs_are_vegans_tests_of_two_groups_with_holms_correction():
    result = ce.permanova(
        SPECIES, GROUPS, metric="braycurtis", strata=SITES, pairwise=True, permutations=4999
    )
    pairs = result.pairs.to_frame()
    expected = pd.DataFrame([VEGAN[name] for name in pairs["label"] + " " + pairs["other"]])
    assert len(pairs) == 3
    for name in ("statistic", "r_squared"):
        assert pairs[name].tolist() == pytest.approx(expected[name].tolist(), rel=1e-9)
    assert pairs["raw_p_value"].tolist() == pytest.approx(expected["p_value"].tolist(), abs=0.001)
    assert pairs["p_value"].min() == pytest.approx(3 * pairs["raw_p_value"].min())
    assert pairs["dispersion_p_value"].tolist() == [1, 1, 1]


def test_holms_correction():
    corrected = p_values.correct_by_holm(np.array([0.04, np.nan, 0.01, 0.035, 0.6, 0.55]))
    assert corrected == pytest.approx([0.14, np.nan, 0.05, 0.14, 1, 1], nan_ok=True)


def test_negative_squared_distances_to_a_centroid_count_as_0_as_in_vegan():
    distances = pdist(np.array([[0, 1, 2, 2.2, 5, 6, 8, 11]]).T) ** 2
    result, expected = ce.permanova(distances, np.arange(8) // 4, metric="precomputed"), VEGAN["negative"]
    assert result.dispersion_statistic == pytest.approx(expected["dispersion_statistic"], rel=1e-9)
    assert result.groups["dispersion"] == pytest.approx(expected["dispersions"], rel=1e-9)
    assert "is negative for" in " ".join(result.sentences())


@pytest.mark.parametrize("k", [3, 20])
@pytest.mark.parametrize("kind", ["points", "square", "cosine"])
def test_every_shuffle_is_judged_as_the_definition_does(kind, k, backend, shrink_tiles, drawn, monkeypatch):
    shrink_tiles(16)
    monkeypatch.setattr(reducers, "PIECE", 7)
    monkeypatch.setattr(shuffles, "CODES_AT_ONCE", 500)
    rng, count = np.random.default_rng(k), 60 if backend == "numpy" else 7
    X, labels = rng.normal(size=(45, 3)), rng.permutation(np.r_[np.arange(41) % k, [-1] * 4])
    metric = {"points": None, "square": "precomputed", "cosine": "cosine"}[kind]
    square = squareform(pdist(X, "cosine" if kind == "cosine" else "euclidean"))
    X[labels == -1] = np.nan
    result = ce.permanova(square if kind == "square" else X, labels, metric=metric, permutations=count)
    kept = np.flatnonzero(labels >= 0)
    observed, *shuffled = (within(square[kept][:, kept], codes) for codes in (labels[kept], *drawn))
    assert len(shuffled) == count
    assert result.p_value == (1 + sum(each <= observed for each in shuffled)) / (1 + count)
    assert result.r_squared == pytest.approx(1 - observed / within(square[kept][:, kept], 0 * kept), rel=1e-9)


@pytest.mark.parametrize("outlier", [1, 1e6])
def test_the_bound_on_float32_holds_and_is_of_use(outlier):
    rng = np.random.default_rng(0)
    X, partition = rng.exponential(size=(400, 5)), encode_labels(rng.geometric(0.5, 400), None)
    X[0] *= outlier
    source = Source.read(X, METRICS["cityblock"])
    backend = NumpyBackend(1, True)
    found = squares.measure_squares(backend, backend.prepare(source, None), partition, float)
    (table,) = shuffles.draw_shuffles(partition, np.zeros(400, int), 40, rng)
    (rough, bound), exact = found._rough_between(table, float), found.total - found._within(table, float)
    assert 0 < np.abs(rough - exact).max() < bound < np.ptp(exact) / 40


@pytest.mark.parametrize("as_distances", [False, True])
@pytest.mark.parametrize("gap", [5, 1e9])
def test_shuffles_that_give_the_same_groups_tie_however_large_the_statistic(gap, as_distances, drawn):
    X, labels = np.array([[0.1, 0.4, 0.3, gap + 0.7, gap, gap + 0.2]]).T, np.arange(6) // 3
    arguments = (pdist(X), "precomputed") if as_distances else (X, None)
    result = ce.permanova(arguments[0], labels, metric=arguments[1], permutations=199)
    assert result.p_value == (1 + sum(len(set(codes[:3])) == 1 for codes in drawn)) / 200


@pytest.mark.parametrize("as_distances", [False, True])
def test_a_far_stratum_does_not_drown_the_others(as_distances, drawn):
    X, labels = np.random.default_rng(1).normal(size=(18, 2)), np.arange(18) // 6
    X[12:] += 1e7
    given, metric = (pdist(X), "precomputed") if as_distances else (X, None)
    result = ce.permanova(given, labels, metric=metric, strata=labels == 2, permutations=99)
    square = squareform(pdist(X))
    assert (
        result.p_value == (1 + sum(within(square, codes) <= within(square, labels) for codes in drawn)) / 100
    )
    assert result.p_value < 1


@pytest.mark.parametrize(
    ("X", "metric"),
    [
        (SPECIES + 2.0**40, None),
        (SPECIES * 2.0**-600, None),
        (SPECIES.astype(np.float32), None),
        (csr_array(SPECIES), None),
        (pdist(SPECIES) * 2.0**600, "precomputed"),
        (pdist(SPECIES) * 2.0**-600, "precomputed"),
    ],
    ids=["offset", "tiny", "float32", "sparse", "huge distances", "tiny distances"],
)
def test_storage_offset_and_scale_change_nothing(X, metric):
    expected = figures(ce.permanova(SPECIES, GROUPS, n_jobs=1))
    assert figures(ce.permanova(X, GROUPS, metric=metric)) == pytest.approx(expected, rel=1e-9)


def test_shuffles_stay_in_their_strata_and_are_uniform():
    strata, codes = np.array([0, 3, 0, 3, 3, 5, 0, 5, 7]), np.array([0, 0, 1, 1, 1, 0, 2, 2, 1])
    (table,) = shuffles.draw_shuffles(encode_labels(codes, None), strata, 7200, np.random.default_rng(0))
    found, counts = np.unique(table, axis=0, return_counts=True)
    assert (np.sort(found + 3 * strata, axis=1) == np.sort(codes + 3 * strata)).all()
    assert len(found) == 6 * 3 * 2
    assert np.abs(counts - 200).max() < 60


def test_the_seed_decides_the_p_value():
    found = [ce.permanova(SPECIES, GROUPS, random_state=seed).dispersion_p_value for seed in (1, 1, 2)]
    assert found[0] == found[1] != found[2]


def test_unequal_spread_is_pointed_out_and_found_clusters_are_sent_to_the_null_test():
    X, labels = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 2
    result = pickle.loads(
        pickle.dumps(ce.permanova((X + 1) * (1 + 5 * labels[:, None]), labels, pairwise=True))
    )
    text = " ".join(repr(result).split())
    assert "may differ in spread alone" in text
    assert "test those with null_test" in text
    assert result.pairs["p_value"].tolist() == [result.p_value]
    assert "No verdict" in repr(ce.permanova(X, labels, permutations=9))
    assert "fewer than 299 permutations" in " ".join(
        ce.permanova(X, np.arange(60) % 6, pairwise=True, permutations=99).sentences()
    )


@pytest.mark.parametrize(
    ("values", "labels", "undefined"),
    [
        ([1, 1, 1, 1, 1, 1], [0, 0, 0, 1, 1, 1], FIGURES),
        ([0.1, 0.7, 3, 3.3, 8, 9], [0, 0, 1, 1, 2, 2], FIGURES[3:]),
        ([0.1, 0.1, 0.7, 0.7, 3, 3, 3.3, 3.3], [0, 0, 0, 0, 1, 1, 1, 1], FIGURES[3:]),
        ([1, 2, 4, 8, 9, 20], [0, 0, 0, 0, 0, 1], FIGURES[3:]),
        ([1, 1, 1, 2, 2, 2], [0, 0, 0, 1, 1, 1], FIGURES[3:]),
    ],
)
def test_what_is_undefined_is_nan_with_its_reason(values, labels, undefined):
    X = np.array([values]).T
    for result in ce.permanova(X, labels), ce.permanova(pdist(X), labels, metric="precomputed"):
        assert (
            {name for name in FIGURES if math.isnan(getattr(result, name))}
            == {*undefined}
            == {*result.undefined}
        )
        assert "Undefined (" in repr(result)
        json.dumps(result.as_dict(), allow_nan=False)


def test_a_pair_that_shares_no_stratum_has_no_p_value():
    X, labels = np.random.default_rng(0).normal(size=(16, 2)), np.repeat(list("abbc"), 4)
    result = ce.permanova(X, labels, strata=np.arange(16) // 8, pairwise=True)
    assert np.isnan(result.pairs["p_value"]).tolist() == [False, True, False]
    assert result.undefined == {"a and c": "no stratum holds two groups"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"permutations": 0}, "whole number from 1"),
        ({"permutations": 99.5}, "whole number from 1"),
        ({"permutations": 10**7}, "above the limit"),
        ({"groups": np.zeros(202)}, "202 rows in 1 group"),
        ({"groups": np.full(202, -1)}, "0 rows in 0 groups"),
        ({"groups": np.arange(202)}, "a group with at least two rows"),
        ({"groups": np.arange(202) // 2, "pairwise": True}, "at most 100 groups"),
        ({"strata": np.arange(202) % 4}, "No stratum holds rows of two groups"),
        ({"strata": [0, 1]}, "strata: X describes 202 rows"),
        ({"strata": [None] + [1] * 201}, "strata: The label at row 0 is missing .* give it a label"),
        ({"X": -np.ones(202 * 201 // 2), "metric": "precomputed"}, "is negative"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ce.permanova(**{"X": np.arange(202)[:, None], "groups": np.arange(202) % 2} | arguments)


def test_the_square_matrix_is_never_built(monkeypatch):
    monkeypatch.setattr(NumpyBackend, "tile_side", 192)
    distances = pdist(np.random.default_rng(0).normal(size=(1500, 2)))
    tracemalloc.start()
    try:
        ce.permanova(distances, np.arange(1500) % 3, metric="precomputed", permutations=19, n_jobs=1)
        assert tracemalloc.get_traced_memory()[1] < distances.nbytes / 3
    finally:
        tracemalloc.stop()
