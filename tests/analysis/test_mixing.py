"""Batch mixing against scib-metrics."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax
from scipy.stats import entropy

import gpu_clustereval as ce

REFERENCE = Path(__file__).parents[1] / "reference"
CELLS = pd.read_csv(REFERENCE / "mixing.csv")
POINTS, BATCH, KIND = CELLS.iloc[:, :4].to_numpy(), CELLS["batch"].to_numpy(), CELLS["kind"].to_numpy()
PEER = json.loads((REFERENCE / "mixing.json").read_text())
# The peer stops its search for the perplexity once the entropy is within 1e-5.
TOLERANCES = {"batch_silhouette": 1e-9, "bras": 1e-9, "ilisi": 1e-5}


def check(result, names=tuple(PEER), at_least=0):
    assert set(result) == set(names)
    for name in names:
        expected = [PEER[name]["overall"], *PEER[name]["clusters"]]
        tolerance = max(TOLERANCES[name], at_least)
        assert [result[name], *result.clusters[name]] == pytest.approx(expected, abs=tolerance, nan_ok=True)


def test_the_values_are_those_of_scib_metrics(backend):
    result = ce.batch_mixing(POINTS, BATCH, within=KIND)
    check(result)
    assert (result.backend, result.clusters["batches"].tolist()) == (backend, [3, 3, 3, 1, 3])
    assert "1 cluster (20 rows) with rows of just one batch" in " ".join(result.sentences())


def test_noise_is_left_out_and_the_order_of_rows_does_not_matter(backend, shrink_tiles):
    shrink_tiles(64 if backend == "numpy" else 256)
    order = np.random.default_rng(0).permutation(len(KIND) + 5)
    X = np.r_[POINTS, np.full((5, 4), np.nan)][order]
    batch, kind = np.r_[BATCH - 1, [9] * 5][order], np.r_[KIND, [-1] * 5][order]
    result = ce.batch_mixing(X, batch, kind)
    check(result)
    assert (np.isnan(result.rows["ilisi"]) == (kind == -1)).all()
    assert result.rows["bras"][kind == 1].mean() == pytest.approx(PEER["bras"]["clusters"][1])


@pytest.mark.parametrize(
    "X", [POINTS * 1e200, POINTS * 1e-200, csr_array(POINTS)], ids=["huge", "tiny", "sparse"]
)
def test_scale_and_storage_change_nothing(X):
    check(ce.batch_mixing(X, BATCH, KIND))


def test_float32():
    check(ce.batch_mixing(POINTS.astype(np.float32), BATCH, KIND), at_least=1e-5)


def test_distances_give_all_but_bras(backend):
    check(ce.batch_mixing(pdist(POINTS), BATCH, KIND, metric="precomputed"), ["batch_silhouette", "ilisi"])
    with pytest.raises(ValueError, match="bras takes the cosines between points"):
        ce.batch_mixing(pdist(POINTS), BATCH, KIND, metric="precomputed", indices="bras")


def test_ilisi_is_exact():
    found, square = ce.batch_mixing(POINTS, BATCH, indices="ilisi").rows["ilisi"], squareform(pdist(POINTS))
    for row in range(0, len(BATCH), 40):
        near = np.argsort(square[row])[1:90]
        distances = square[row, near]
        decay = brentq(lambda decay, d: entropy(softmax(-decay * d)) - np.log(30), 0, 99, (distances,))
        shares = np.bincount(BATCH[near], softmax(-decay * distances))
        assert found[row] == pytest.approx((1 / (shares @ shares) - 1) / 2, abs=1e-10)


def test_many_equal_rows_share_the_weight():
    X, batch = np.repeat([[1.0, 0], [0, 1], [3, 3]], 41, axis=0), np.arange(123) % 41 % 2
    assert ce.batch_mixing(X, batch).rows["ilisi"][::41] == pytest.approx(
        1
    )  # each has 20 twins of either batch


def test_without_clusters_all_rows_are_one():
    kept = KIND == 1
    result = ce.batch_mixing(POINTS[kept], BATCH[kept])
    assert result["bras"] == pytest.approx(PEER["bras"]["clusters"][1])
    assert result.undefined == {"ilisi": "it takes at least 90 rows"}


def test_what_is_undefined_stops_no_other_index():
    X = POINTS.copy()
    X[7] = 0
    for result, undefined in (
        (ce.batch_mixing(X, BATCH, KIND), {"bras"}),
        (ce.batch_mixing(POINTS, KIND, KIND), {"batch_silhouette", "bras"}),
        (ce.batch_mixing(POINTS, 0 * BATCH, KIND), set(PEER)),
    ):
        assert (
            {name for name, value in result.items() if np.isnan(value)} == undefined == set(result.undefined)
        )
        assert "Undefined (" in repr(result)
        json.dumps(result.as_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"batch": BATCH[1:]}, "batch: X describes 240 rows"),
        ({"within": np.full(240, -1)}, "All rows are noise"),
        ({"indices": "kbet"}, "Unknown index of mixing 'kbet'"),
        ({"X": POINTS * np.nan, "indices": "bras"}, "X holds nan"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ce.batch_mixing(**{"X": POINTS, "batch": BATCH} | arguments)


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.95, 0.05], [1 / 8] * 8])
@pytest.mark.parametrize(("shift", "said"), [(0, "well mixed"), (20, "poorly mixed")])
def test_the_verdict_allows_for_the_sizes_of_the_batches(shares, shift, said):
    random = np.random.default_rng(0)
    batch = random.choice(len(shares), 400, p=shares)
    points = random.normal(size=(400, 20)) + shift * np.eye(20)[batch]
    (verdict,) = ce.batch_mixing(points, batch, indices="ilisi").answer()
    assert said in verdict


def mix(batch, shifts=0, within=None, width=10):
    """Gaussian rows, each moved along the first feature."""
    points = np.random.default_rng(1).normal(size=(len(batch), width))
    points[:, 0] += shifts
    return ce.batch_mixing(points, batch, within, indices="ilisi")


def test_each_batchs_mixing_follows_its_definition(backend):
    nearest = np.argsort(squareform(pdist(POINTS)))[:, 1:11]
    batches = ce.batch_mixing(POINTS, BATCH, KIND).batches
    for label, size, mixing in zip(batches["label"], batches["size"], batches["mixing"], strict=True):
        others = (BATCH[nearest[label == BATCH]] != label).mean()
        assert mixing == pytest.approx(others / ((len(BATCH) - size) / (len(BATCH) - 1)), rel=1e-12)


@pytest.mark.parametrize("size", [6, 50])
def test_a_small_batch_that_lies_apart_is_named(size):
    batch = np.repeat(["a", "b", "far"], [475, 475, size])
    result = mix(batch, 50 * (batch == "far"))
    assert result.batches["mixing"] == pytest.approx([1, 1, 0], abs=0.1)
    assert result.answer() == [
        "The batches are not all mixed.",
        "In batch far, a row's neighbours lean heavily towards its own batch.",
    ]
    record = json.loads(json.dumps(result.as_dict(), allow_nan=False))
    assert (record["unmixed"], record["batches"][2]["mixing"]) == (["far"], 0)


@pytest.mark.parametrize("width", [1, 200])
@pytest.mark.parametrize("n_rows", [100, 800])
@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.99, 0.01], [0.9, 0.05, 0.05], [1 / 40] * 40])
def test_shuffled_batches_are_never_blamed(shares, n_rows, width):
    random = np.random.default_rng(0)
    batch, within = random.choice(len(shares), n_rows, p=shares), random.integers(8, size=n_rows)
    result = mix(batch, 9 * within, within, width)
    assert not result.unmixed
    assert all("well mixed" in sentence for sentence in result.answer())


def test_batches_that_overlap_in_part():
    batch = np.arange(800) % 2
    result = mix(batch, 2 * batch)
    assert (abs(result.batches["mixing"] - 0.5) < 0.2).all()
    assert result.answer()[1] == "In batches 0, 1, a row's neighbours lean towards its own batch."


def test_batches_that_mix_only_in_two_sets():
    batch = np.arange(800) % 8
    result = mix(batch, 50 * (batch < 4))
    assert result.variety.value == pytest.approx(3 / 7, abs=0.05)
    assert "come from fewer batches" in result.answer()[1]


def test_a_batch_that_lies_apart_in_one_cluster():
    batch, within = np.arange(900) % 3, np.arange(900) // 100
    result = mix(batch, 50 * within + 20 * ((batch == 2) & (within == 4)), within)
    assert result.answer()[1:] == ["Inside cluster 4, the rows of some batch keep to each other."]
    assert [(each["cluster"], each["batch"]) for each in result.as_dict()["apart_in_clusters"]] == [(4, 2)]


def test_a_batch_of_under_five_rows_is_not_judged():
    batch = np.repeat([0, 1, 2], [200, 200, 4])
    result = mix(batch, 50 * (batch == 2))
    assert result.answer()[0].startswith("The batches that can be judged are well mixed")
    assert result.remarks()[0].endswith("to judge batch 2.")


@pytest.mark.parametrize(("levels", "judged"), [(5, True), (2, False)])
def test_ties_do_not_favour_the_batch_that_comes_first(levels, judged):
    answers = np.random.default_rng(0).integers(levels, size=(1000, 2))
    result = ce.batch_mixing(answers, np.arange(1000) // 500, indices="ilisi")
    assert not result.unmixed
    assert ("well mixed" in repr(result)) == judged == bool(result.answer())
