"""compare's inputs, and what its result picks, refuses, flags and prints."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from cases import blobs
from hard_inputs import BASE, X, assert_scores, y

import gpu_clustereval as ce

MERGED = y // 2
SPLIT = np.where((y == 0) & (X[:, 0] > 0), 3, y)
LABELINGS = {"merged": MERGED, "true": y, "split": SPLIT}
NOISY = np.where(np.arange(60) % 10, y, -1)


@pytest.mark.parametrize(
    ("labelings", "name"),
    [
        (LABELINGS, "true"),
        (pd.DataFrame(LABELINGS).assign(true=np.array(list("abc"))[y]), "true"),
        ([MERGED.tolist(), y.tolist()], 1),
        (iter([MERGED, y]), 1),
        (np.array([MERGED, y]), 1),
        (np.array([MERGED, y]).T, 1),
        ({("ward", 3): y}, ("ward", 3)),
    ],
)
def test_forms_of_labelings(labelings, name):
    result = ce.compare(X, labelings)
    assert_scores(result[name], **BASE)
    assert result.best() == name
    assert name in result.to_frame().index


def test_labelings_on_the_gpu(cupy):
    result = ce.compare(cupy.asarray(X), cupy.asarray(np.array([MERGED, y])), backend="cupy")
    assert_scores(result[1], **BASE)
    assert result[1].backend == "cupy"


@pytest.mark.parametrize(
    ("labelings", "keywords", "error", "message"),
    [
        (y, {}, TypeError, "single labels.*use evaluate"),
        (list("abc") * 20, {}, TypeError, "single labels"),
        ("kmeans", {}, TypeError, "is a str"),
        ({}, {}, ValueError, "empty"),
        (np.zeros((60, 60)), {}, ValueError, "rows or its columns"),
        (pd.DataFrame(np.c_[y, y], columns=["a", "a"]), {}, ValueError, "more than one column named 'a'"),
        ({"a": y, "b": y[1:]}, {}, ValueError, "Labeling 'b': X describes 60 rows, but there are 59"),
        (
            {"a": y, "b": np.where(y, y, np.nan)},
            {},
            ValueError,
            "Labeling 'b': The label at row 0 is missing",
        ),
        ({"a": y}, {"medoids": [0, 20, 40]}, TypeError, "medoids must map"),
        ({"a": y}, {"medoids": {"b": [0, 20, 40]}}, ValueError, "medoids names 'b'"),
        ({"a": y}, {"medoids": {"a": [0, 1, 40]}}, ValueError, "Labeling 'a': Cluster 0 has 2 medoids"),
        ({"a": y}, {"indices": "adjusted_rand"}, ValueError, "Use agreement"),
    ],
)
def test_bad_labelings(labelings, keywords, error, message):
    with pytest.raises(error, match=message):
        ce.compare(X, labelings, **keywords)


def test_a_frame_of_labelings_shuffled_apart_from_the_data_is_refused():
    with pytest.raises(ValueError, match="another order"):
        ce.compare(pd.DataFrame(X), pd.DataFrame(LABELINGS).sample(frac=1, random_state=0))


def test_medoids_for_some_labelings():
    result = ce.compare(X, LABELINGS, medoids={"true": [40, 0, 20]})
    assert result["true"].medoids.tolist() == [0, 20, 40]
    assert result["true"]["energy"] == pytest.approx(np.linalg.norm(X - X[y * 20], axis=1).sum())
    assert result["split"].medoids.tolist() == ce.evaluate(X, SPLIT).medoids.tolist()


@pytest.mark.parametrize("index", ["silhouette", "dunn", "calinski_harabasz", "davies_bouldin"])
def test_best_follows_the_direction_and_passes_over_undefined_scores(index):
    shuffled = np.random.default_rng(0).permutation(y)
    result = ce.compare(
        X, {"noise": y * 0 - 1, "one": y * 0, "shuffled": shuffled, "true": y, "split": SPLIT}
    )
    assert result.best(index) == "true"


@pytest.mark.parametrize("index", ["sse", "ssb", "r_squared", "energy", "dunn_medoid"])
def test_indices_that_move_with_k_rank_only_like_with_like(index):
    shuffled = np.random.default_rng(0).permutation(y)
    assert ce.compare(X, [shuffled, y, y * 0 - 1]).best(index) == 1
    assert ce.compare(X, [np.where(NOISY < 0, -1, shuffled), NOISY]).best(index) == 1
    with pytest.raises(ValueError, match=r"equal k.*from 2 to 4"):
        ce.compare(X, LABELINGS).best(index)
    with pytest.raises(ValueError, match="same noise rows"):
        ce.compare(X, [NOISY, np.where(np.arange(60) % 10 == 1, -1, y)]).best(index)


def test_best_refuses_what_cannot_rank():
    result = ce.compare(X, [y, y], indices=["tss", "dunn"])
    for index, message in [("tss", "says nothing"), ("sse", "not computed"), ("dun", "Did you mean 'dunn'")]:
        with pytest.raises(ValueError, match=message):
            result.best(index)
    with pytest.raises(ValueError, match=r"undefined for every labeling.*only one cluster"):
        ce.compare(X, [y * 0, y * 0 - 1]).best()


@pytest.mark.parametrize("scale", [1e170, 1e-170])
def test_scores_that_leave_the_range_of_floats_do_not_rank(scale):
    with pytest.raises(ValueError, match="scale of this data"):
        ce.compare(X * scale, [np.random.default_rng(0).permutation(y), y]).best("sse")


def test_the_first_of_equal_partitions_wins():
    points, labels = blobs([30, 20, 10, 5])
    assert ce.compare(points, [(labels + turn) % 4 for turn in range(4)]).best("calinski_harabasz") == 0


def test_dropping_rows_does_not_win():
    cores = np.where(np.linalg.norm(X - 4 * y[:, None], axis=1) < 1, y, -1)
    result = ce.compare(X, {"cores": cores, "true": y}, indices=["silhouette", "calinski_harabasz"])
    assert (result.best(), result.best("silhouette")) == ("true", "cores")
    assert result.cautions() == []
    coverage, unfair = result.cautions("silhouette")
    assert "coverage is low" in coverage
    assert "noise rows differ" in unfair
    assert "Best by silhouette_covered: true" in repr(result)
    assert "Best by calinski_harabasz" not in repr(result)


@pytest.mark.parametrize(
    ("labelings", "advice"),
    [({2: MERGED, 3: y}, "Try more"), ({"k=3": y, "k=4": SPLIT}, "Try fewer")],
)
def test_a_pick_at_the_edge_is_flagged(labelings, advice):
    result = ce.compare(X, labelings)
    (caution,) = result.cautions()
    assert "edge of the range" in caution
    assert advice in caution
    assert "Caution: k =" in repr(result)


def test_a_k_between_one_and_a_larger_k_is_no_edge():
    assert ce.compare(X, [y * 0, y, SPLIT]).cautions() == []


def test_a_pick_among_failures_is_flagged():
    (caution,) = ce.compare(X, [np.arange(60) % 3, np.arange(60) // 2 % 3]).cautions()
    assert "not above 0" in caution


def test_a_pick_that_rests_on_an_outlier_is_flagged():
    points, outlier = np.r_[X, [[500, 500]]], np.arange(61) // 60
    result = ce.compare(points, {"true": np.r_[y, 2], "outlier": outlier})
    assert (result.best(), result.best("silhouette_covered")) == ("true", "outlier")
    assert "tiny cluster, 1 of 61 rows" in result.cautions("silhouette_covered")[-1]


def test_the_printed_table():
    result = ce.compare(X, {**LABELINGS, "one": y * 0})
    lines = repr(result).splitlines()
    assert lines[0] == "4 labelings of 60 rows, on numpy"
    assert lines[1].split()[:5] == ["labeling", "k", "coverage", "smallest", "merit"]
    assert lines[4].split()[:4] + lines[4].split()[5:6] == ["true", "3", "100%", "20", "0.675859"]
    reason, best, *verdict = repr(result).split("\n\n")[-1].splitlines()
    assert reason.startswith("nan for one: there is only one cluster")
    assert best == "Best by merit: true (k = 3)"
    assert " ".join(verdict).split() == str(result.verdict()).split()
    assert max(map(len, lines)) <= 80
    assert set(result["true"]) < set(repr(result).split())


def test_without_the_usual_indices_the_first_that_can_rank_picks():
    assert repr(ce.compare(X, LABELINGS, indices=["sse", "dunn"])).count("Best by dunn: true") == 1


def test_a_little_noise_does_not_print_as_none():
    labels = np.r_[-1, np.arange(9999) % 2]
    assert " 99.9% " in repr(ce.compare(np.c_[labels], [labels], indices="sse"))


def test_names_stay_text():
    result = ce.compare(X, {"<b>$x$\x1b[2J": y, "merged": MERGED})
    page = result._repr_html_()
    assert page.count("&lt;b&gt;$x$") == 3
    assert "<td>0.675859</td>" in page
    assert "<b>" not in page
    assert "\x1b" not in repr(result)


def test_to_frame(monkeypatch):
    result = ce.compare(X, {"true": y, "noisy": NOISY}, indices="silhouette")
    expected = {"n_clusters": 3, "coverage": 0.9, "smallest_cluster": 18, "silhouette": 0.673160}
    assert result.to_frame().loc["noisy"].to_dict() == pytest.approx(expected, abs=1e-6)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        result.to_frame()


def test_a_comparison_pickles_and_names_its_keys():
    result = pickle.loads(pickle.dumps(ce.compare(X, LABELINGS)))
    assert (len(result), result.best()) == (3, "true")
    with pytest.raises(KeyError, match="'merged', 'true', 'split'"):
        result["ward"]


def test_doubtful_rows():
    labels = np.array(["a", "b", "c", "none"])[NOISY]
    labels[[5, 25]] = "c", "a"
    result = ce.evaluate(X, labels, noise="none")
    worst = result.doubtful(2)
    assert {name: column.tolist() for name, column in worst.items()} == {
        "row": [5, 25],
        "label": ["c", "a"],
        "silhouette": result.rows["silhouette"][[5, 25]].tolist(),
        "runner_up": ["a", "b"],
    }
    assert repr(worst).splitlines()[0].split() == list(pd.DataFrame(worst))
    everything = result.doubtful(1000)
    assert sorted([*everything["row"], *result.noise_rows]) == list(range(60))
    assert (np.diff(everything["silhouette"]) >= 0).all()


@pytest.mark.parametrize(
    ("labels", "indices", "n", "message"),
    [
        (y, "dunn", 3, "Add 'silhouette'"),
        (y * 0, None, 3, "only one cluster"),
        (y, None, -1, "number of rows"),
    ],
)
def test_doubtful_says_why_it_cannot_answer(labels, indices, n, message):
    with pytest.raises(ValueError, match=message):
        ce.evaluate(X, labels, indices=indices).doubtful(n)
