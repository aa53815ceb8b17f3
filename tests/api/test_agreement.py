"""External indices, against published values and a slow computation in 60 digits."""

import json
import math
import pickle
import re
from collections import Counter
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

import gpu_clustereval as ce
from gpu_clustereval.backends.choice import DEFAULT_VARIABLE
from gpu_clustereval.indices.catalogue import select_external
from gpu_clustereval.indices.external import chance, information
from gpu_clustereval.indices.external.catalogue import EXTERNAL
from gpu_clustereval.statistics.contingency import counting, matching, table

ROOT = Path(__file__).parents[2]
REFERENCE = json.loads((ROOT / "tests" / "reference" / "external.json").read_text(encoding="utf-8"))
UNNORMALIZED = ("mutual_info", "variation_of_information", "russell_rao")
MATCHED = list(EXTERNAL)[-8:-3]


def slow_expected_information(row_sums, column_sums, n):
    """By binomial coefficients. Those of a giant cluster are cheap, as it leaves few rows out."""
    total = Decimal(0)
    for (r, r_repeats), (q, q_repeats) in product(Counter(row_sums).items(), Counter(column_sums).items()):
        draws, marked = (r, q) if min(r, n - r) < min(q, n - q) else (q, r)
        for count in range(max(1, r + q - n), min(r, q) + 1):
            ways = math.comb(marked, count) * math.comb(n - marked, draws - count)
            weight = Decimal(ways * r_repeats * q_repeats) / math.comb(n, draws)
            total += weight * count / n * (Decimal(count * n) / (r * q)).ln()
    return total


def slow_scores(cells, row_sums, column_sums):
    """The textbook formulas of all indices without a matching. Each argument maps a size to its repeats."""
    n = sum(size * repeats for size, repeats in cells.items())
    tallies = cells, row_sums, column_sums, {n: 1}
    with localcontext(prec=60):
        a, ab, ac, pairs = (Decimal(sum(math.comb(s, 2) * m for s, m in t.items())) for t in tallies)
        joint, h_t, h_l, _ = (sum(m * s * (Decimal(n) / s).ln() for s, m in t.items()) / n for t in tallies)
        b, c, d = ab - a, ac - a, pairs - ab - ac + a
        e, g, shared = ab * ac / pairs, (ab * ac).sqrt(), h_t + h_l - joint
        expected = slow_expected_information(row_sums, column_sums, n)
        return {
            "rand": (a + d) / pairs,
            "adjusted_rand": (a - e) / (a + (b + c) / 2 - e),
            "fowlkes_mallows": a / g,
            "adjusted_fowlkes_mallows": (a - e) / (g - e),
            "jaccard": a / (a + b + c),
            "pair_precision": a / ac,
            "pair_recall": a / ab,
            "czekanowski_dice": 2 * a / (2 * a + b + c),
            "kulczynski": (a / ac + a / ab) / 2,
            "hubert_gamma": (a * d - b * c) / (g * ((b + d) * (c + d)).sqrt()),
            "rogers_tanimoto": (a + d) / (a + d + 2 * (b + c)),
            "russell_rao": a / pairs,
            "sokal_sneath1": a / (a + 2 * (b + c)),
            "sokal_sneath2": (a + d) / (a + d + (b + c) / 2),
            "mutual_info": shared,
            "normalized_mutual_info": 2 * shared / (h_t + h_l),
            "adjusted_mutual_info": (shared - expected) / ((h_t + h_l) / 2 - expected),
            "homogeneity": shared / h_t,
            "completeness": shared / h_l,
            "v_measure": 2 * shared / (h_t + h_l),
            "variation_of_information": h_t + h_l - 2 * shared,
        }


def tally(truth, labels):
    return [Counter(Counter(items).values()) for items in (zip(truth, labels, strict=True), truth, labels)]


def slow_set_scores(truth, labels):
    """Tries every pairing."""
    cells = metrics.cluster.contingency_matrix(truth, labels)
    n, n_classes, k = len(truth), len(cells), max(cells.shape)
    cells = np.pad(cells, [(0, k - side) for side in cells.shape])
    r, q = cells.sum(axis=1).tolist(), cells.sum(axis=0).tolist()

    def match(whole):
        shares = [[Fraction(int(cells[i, j]), whole(i, j) or 1) for j in range(k)] for i in range(k)]
        return max(sum(shares[i][j] for i, j in enumerate(order)) for order in permutations(range(k)))

    accuracy, sets = match(lambda i, j: n), match(lambda i, j: max(r[i], q[j]))
    by_chance = Fraction(sum(map(min, sorted(r), sorted(q))), n)
    return {
        "purity": cells.max(axis=0).sum() / n,
        "clustering_accuracy": accuracy,
        "normalized_pivoted_accuracy": (k * accuracy - 1) / (k - 1),
        "normalized_clustering_accuracy": (match(lambda i, j: r[i]) - 1) / (n_classes - 1),
        "pair_sets_index": max(0, (sets - by_chance) / (k - by_chance)),
        "simplified_pair_sets_index": max(0, (sets - 1) / (k - 1)),
    }


def slow_bcubed(truth, labels, weights=None):
    """Row by row."""
    classes, clusters = (np.equal.outer(side, side) for side in (truth, labels))
    weights = np.ones(len(truth)) if weights is None else weights
    precision, recall = (
        np.average((classes & clusters) @ weights / (whole @ weights), weights=weights)
        for whole in (clusters, classes)
    )
    f1 = 2 * precision * recall / (precision + recall)
    return {"bcubed_precision": precision, "bcubed_recall": recall, "bcubed_f1": f1}


def assert_close(result, expected):
    wanted = {name: float(value) for name, value in expected.items()}
    assert {name: result[name] for name in wanted} == pytest.approx(wanted, rel=0, abs=1e-12)


def related(seed, n, n_classes, n_clusters, kept=0.5):
    """Clusters of uneven sizes, in which a share of the rows follows the truth."""
    rng = np.random.default_rng(seed)
    truth, other = (rng.random((2, n)) ** 2 * [[n_classes], [n_clusters]]).astype(int)
    return truth, np.where(rng.random(n) < kept, truth % n_clusters, other)


@pytest.mark.parametrize("case", REFERENCE.values(), ids=REFERENCE)
def test_reference_values(case, backend):
    result = ce.agreement(case["labels_true"], case["labels_pred"], indices="all")
    expected = {name: entry["value"] for name, entry in case["values"].items()}
    assert result.scores == pytest.approx(expected, rel=1e-8)
    assert (result.backend, result.undefined) == (backend, {})


@pytest.mark.parametrize("seed", range(16))
def test_every_index_against_the_slow_formulas(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(matching, "DENSE_FILL", math.inf)
        monkeypatch.setattr(chance, "CELLS_AT_ONCE", 3)
        monkeypatch.setattr(chance, "LONGEST_STRIDE", 2)
    truth, labels = related(seed, 20 + 15 * seed, 2 + seed % 4, 2 + seed // 4, kept=seed % 3 / 3)
    expected = (
        slow_scores(*tally(truth, labels)) | slow_set_scores(truth, labels) | slow_bcubed(truth, labels)
    )
    assert list(expected) == list(EXTERNAL)
    assert_close(ce.agreement(truth, labels, indices="all"), expected)


def test_bcubed_with_weights_and_with_partial_truth():
    (truth, labels), weights = related(0, 200, 30, 40), np.random.default_rng(0).lognormal(size=200)
    expected = slow_bcubed(truth, labels, weights)
    assert_close(ce.agreement(truth, labels, indices=list(expected), sample_weight=weights), expected)
    partial = ce.agreement(np.r_[truth[:50], [-1] * 150], labels, noise=-1, indices=list(expected))
    assert_close(partial, slow_bcubed(truth[:50], labels[:50]))
    assert "a merge with any other cannot be seen" in " ".join(repr(partial).split())


def test_adjusted_mutual_info_where_both_tails_are_cut():
    truth, labels = related(0, 1500, 2, 2)
    assert_close(ce.agreement(truth, labels, indices="all"), slow_scores(*tally(truth, labels)))


def test_ten_million_rows_in_two_halves():
    n = 10_000_000
    truth = np.tile(np.int8([0, 1]), n // 2)
    labels = truth.copy()
    labels[::10] = 1
    result = ce.agreement(truth, labels, indices="all")
    sizes = [[4 * n // 10, n // 10, n // 2], [n // 2] * 2, [4 * n // 10, 6 * n // 10], [n]]
    both, first, second, pairs = (sum(math.comb(size, 2) for size in group) for group in sizes)
    by_chance = Fraction(first * second, pairs)
    assert result["adjusted_rand"] == float((both - by_chance) / (Fraction(first + second, 2) - by_chance))
    assert (round(result["adjusted_rand"], 5), result["clustering_accuracy"]) == (0.64, 0.9)
    # 2n times the information of a shuffled 2 x 2 table tends to chi-squared, whose mean is 1.
    entropy, expected = result["mutual_info"] / result["v_measure"], 1 / (2 * n)
    assert_close(result, {"adjusted_mutual_info": (result["mutual_info"] - expected) / (entropy - expected)})


def test_ten_million_rows_in_one_giant_cluster():
    n = 10_000_000
    truth, labels = np.zeros((2, n), np.int8)
    truth[:3], labels[2:6] = [1, 2, 3], [1, 2, 3, 3]
    expected = slow_scores({n - 6: 1, 1: 4, 2: 1}, {n - 3: 1, 1: 3}, {n - 4: 1, 1: 2, 2: 1})
    assert_close(ce.agreement(truth, labels, indices="all"), expected)


def test_nearly_all_singletons():
    n = 1_000_000
    truth, labels = np.arange(n), np.arange(n)
    truth[[1, 3]], labels[[1, 5, 6]] = [0, 2], [0, 4, 4]
    expected = slow_scores({2: 1, 1: n - 2}, {2: 2, 1: n - 4}, {2: 1, 3: 1, 1: n - 5})
    expected["clustering_accuracy"] = (n - 3) / n
    assert_close(ce.agreement(truth, labels, indices=list(expected)), expected)


@pytest.mark.parametrize("seed", range(24))
def test_sparse_matching_against_a_dense_solver(seed, monkeypatch):
    monkeypatch.setattr(matching, "DENSE_FILL", math.inf)
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 90, 2)
    # Many ties, no ties, and large weights that differ in their last bits only.
    low, high = [(1, 4), (1, 2**35), (2**35 - 3, 2**35)][seed % 3]
    weights = rng.integers(low, high, shape) * (rng.random(shape) < rng.choice([0.04, 0.1, 0.6]))
    rows, columns = np.nonzero(weights)
    cells = matching.heaviest_matching(rows, columns, weights[rows, columns])
    assert len(set(rows[cells])) == len(set(columns[cells])) == len(cells)
    best = weights[linear_sum_assignment(weights, maximize=True)].sum()
    assert weights[rows[cells], columns[cells]].sum() == best


def test_matchings_of_a_hundred_thousand_labels():
    """Each class overlaps two clusters in one ring, and no cell is a certain choice."""
    k, rows = 100_000, np.arange(500_000)
    result = ce.agreement(rows // 5, (rows + 2) // 5 % k, indices=MATCHED)
    rescaled = (k * 3 / 5 - 1) / (k - 1)
    assert_close(result, dict.fromkeys(MATCHED, rescaled) | {"clustering_accuracy": 3 / 5})


@pytest.mark.parametrize(
    "truth", [np.zeros(6, int), np.arange(6), np.array([0, 0, 1, 2, 2, 2]), np.array([7])], ids=str
)
def test_the_same_partition_scores_perfectly(truth):
    result = ce.agreement(truth, 5 - truth, indices="all")
    assert {result[name] for name in EXTERNAL if name not in UNNORMALIZED} == {1}
    assert result["variation_of_information"] == 0
    assert list(result.undefined) == (["russell_rao"] if len(truth) == 1 else [])


@pytest.mark.parametrize(
    ("truth", "labels", "undefined"),
    [
        ([0, 0, 0, 0], [0, 0, 1, 1], "hubert_gamma normalized_clustering_accuracy"),
        ([0, 0, 1, 1], [0, 0, 0, 0], "hubert_gamma"),
        ([0, 1, 2, 3], [0, 0, 1, 1], "adjusted_fowlkes_mallows pair_recall kulczynski hubert_gamma"),
        ([0, 0, 1, 1], [0, 1, 2, 3], "adjusted_fowlkes_mallows pair_precision kulczynski hubert_gamma"),
    ],
)
def test_one_trivial_labeling(truth, labels, undefined):
    result = ce.agreement(truth, labels, indices="all")
    assert list(result.undefined) == undefined.split()
    shared = [name for name in EXTERNAL if hasattr(metrics, f"{name}_score") and name != "jaccard"]
    assert len(shared) == 9
    assert_close(result, {name: getattr(metrics, f"{name}_score")(truth, labels) for name in shared})


def test_all_labelings_of_four_rows_stay_in_range_or_give_a_reason():
    partitions = [
        p for p in product(range(4), repeat=4) if all(p[i] <= max((-1, *p[:i])) + 1 for i in range(4))
    ]
    for truth, labels in product(partitions, repeat=2):
        with np.errstate(all="raise"):
            result = ce.agreement(truth, labels, indices="all")
        for name, value in result.items():
            low, high = EXTERNAL[name].bounds
            assert type(value) is float
            assert result.undefined[name] if math.isnan(value) else low <= value <= high


def test_only_what_is_asked_is_computed(monkeypatch):
    monkeypatch.delattr(table, "heaviest_matching")
    defaults = "adjusted_rand normalized_mutual_info adjusted_mutual_info homogeneity completeness"
    assert list(ce.agreement(*related(0, 50, 3, 4))) == [*defaults.split(), "fowlkes_mallows"]
    monkeypatch.delattr(information, "expected_variation")
    assert list(ce.agreement(*related(0, 50, 3, 4), indices="v_measure")) == ["v_measure"]


@pytest.mark.parametrize(
    "names",
    [[-1, 0, 1], ["a", "b", "c"], [0, 0.5, 1], [(0, 1), "b", 2], [-1, 2**63, 2**63 + 1], [0, 10**6, 2**60]],
    ids=str,
)
def test_labels_of_any_kind(names, backend):
    truth, labels = related(1, 60, 3, 3)
    result = ce.agreement([names[code] for code in truth], [names[code] for code in labels], indices="all")
    assert_close(result, ce.agreement(truth, labels, indices="all", backend="numpy"))


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        ([0, None, 1], ValueError, "row 1 is missing"),
        (np.array([0, 1, np.nan]), ValueError, "row 2 is missing"),
        ([1, "1", 2], TypeError, "differ only in type"),
        (np.zeros((3, 2), int), ValueError, "shape"),
        ([], ValueError, "shape"),
        ("abc", TypeError, "not a str"),
    ],
)
def test_bad_labels_name_their_argument(bad, error, message):
    with pytest.raises(error, match=f"argument truth: .*{message}"):
        ce.agreement(bad, [0, 1, 1])
    with pytest.raises(error, match=f"argument labels: .*{message}"):
        ce.agreement([0, 1, 1], bad)


def test_rows_that_do_not_line_up():
    with pytest.raises(ValueError, match="truth has 3 rows, but labels has 1"):
        ce.agreement([0, 1, 1], [0])
    truth = pd.Series([0, 0, 1, 1, 2])
    with pytest.raises(ValueError, match=r"labels\.loc\[truth\.index\]"):
        ce.agreement(truth, truth[::-1])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("adjusted_rnd", "Did you mean 'adjusted_rand'"),
        ("?", "Choose from"),
        (["dunn"], "evaluate"),
        ([], "empty"),
    ],
)
def test_bad_index_names(names, message):
    with pytest.raises(ValueError, match=message):
        select_external(names)


def test_the_result_prints_and_pickles():
    result = ce.agreement([0, 0, 0, 0], [0, 0, 1, 1], indices=["rand", "hubert_gamma"])
    lines = repr(pickle.loads(pickle.dumps(result))).splitlines()
    assert lines[0] == "4 rows, 1 class, 2 clusters, on numpy"
    assert lines[2].split() == ["rand", "0.333333", "higher"]
    assert " ".join(" ".join(lines[3:]).split()).endswith(
        f"nan undefined: {result.undefined['hubert_gamma']}"
    )
    with pytest.raises(KeyError, match="not computed"):
        result["purity"]


@pytest.mark.parametrize(
    "names",
    [
        np.int8([-128, 0, 127]),
        np.int32([-(2**31), 0, 2**31 - 1]),
        np.int64([0, 5, 2**31 - 1]),
        np.int64([-(2**63), 0, 2**63 - 1]),
        np.int64([-(2**63), 1 - 2**63, 5 - 2**63]),
        np.uint64([2**63 - 1, 2**63, 2**64 - 1]),
        np.array([False, True, True]),
    ],
    ids=str,
)
def test_labels_on_the_gpu_are_counted_there(names, cupy, monkeypatch):
    monkeypatch.delenv(DEFAULT_VARIABLE)
    truth, labels = (names[codes] for codes in related(2, 200, 3, 3))
    expected, encode = ce.agreement(truth, labels, indices="all"), counting.number_clusters

    def encode_cells_only(values):
        assert len(values) <= 9
        return encode(values)

    monkeypatch.setattr(counting, "number_clusters", encode_cells_only)
    on_device = cupy.asarray(truth), cupy.asarray(labels[:, None])
    result = ce.agreement(*on_device, indices="all")
    assert (expected.backend, result.backend) == ("numpy", "cupy")
    assert_close(result, expected)
    assert (on_device[0].get() == truth).all()


def test_labels_in_different_places(cupy, monkeypatch):
    monkeypatch.delenv(DEFAULT_VARIABLE)
    truth, labels = related(3, 100, 4, 3)
    on_device, expected = cupy.asarray(labels), ce.agreement(truth, labels)
    for result, counted_on in [
        (ce.agreement(truth.astype(str), on_device), "cupy"),
        (ce.agreement(truth, on_device, backend="numpy"), "numpy"),
        (ce.agreement(truth, cupy.asarray(labels / 2)), "numpy"),
    ]:
        assert result.backend == counted_on
        assert_close(result, expected)
    with pytest.raises(ValueError, match="truth has 99 rows"):
        ce.agreement(on_device[1:], on_device)
    with pytest.raises(ValueError, match=r"argument truth: .*shape"):
        ce.agreement(cupy.zeros((100, 2), int), on_device)


def test_a_gpu_that_is_full_or_broken(cupy, monkeypatch):
    from gpu_clustereval.backends.cuda.backend import CupyBackend

    def run_out(*_, **__):
        raise cupy.cuda.memory.OutOfMemoryError(1, 1, 1)

    monkeypatch.delenv(DEFAULT_VARIABLE)
    labels = cupy.asarray(np.array([0, 0, 1]))
    monkeypatch.setattr(cupy, "unique", run_out)
    with pytest.warns(UserWarning, match="CPU takes over"):
        assert ce.agreement(labels, labels).backend == "numpy"
    with pytest.raises(MemoryError, match="ran out of memory"):
        ce.agreement(labels, labels, backend="cupy")
    monkeypatch.delattr(CupyBackend, "row_sums")
    assert ce.agreement(labels, labels).backend == "numpy"
    with pytest.raises(RuntimeError, match="working CUDA GPU"):
        ce.agreement([0, 1], [0, 1], backend="cupy")


def test_the_manual_follows_the_records():
    page = (ROOT / "docs" / "indices.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(\w+)` \| .+ \| (higher|lower) \|$", page, re.MULTILINE)
    assert listed == [(index.name, index.better) for index in EXTERNAL.values()]
