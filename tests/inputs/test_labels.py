"""Labels of every kind, noise, and given medoids."""

import enum
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hard_inputs import BASE, D, X, assert_scores, changed, y

import gpu_clustereval as ce

Colour = enum.Enum("Colour", "RED GREEN BLUE")
NOISY = changed(y, slice(None, None, 10), -1)


def named(*ids):
    return [ids[cluster] for cluster in y]


@pytest.mark.parametrize(
    "labels",
    [
        y + 1,
        y * 5,
        np.array([0, 10**6, 2 * 10**6])[y],
        y + 2**60,
        np.array([-(2**63), 0, 2**63 - 1])[y],
        np.array([-128, 0, 127], "i1")[y],
        np.array([0, 1, 255], "u1")[y],
        y.astype("u8") + np.uint64(2**63),
        np.array(list("abc"))[y],
        np.array(list("abc"), np.dtypes.StringDType())[y],
        np.array([b"a", b"b", b"c"])[y],
        np.array([0, 0.5, 1])[y],
        y.astype("M8[D]"),
        y[:, None],
        named(-1, 2**63, 2**63 + 1),
        named(0.5, 2**53, 2**53 + 1),
        named(np.int64(-5), np.uint64(2**63), np.uint64(2**63 + 1)),
        named("a", "a\0", "a "),
        named((0, 1), (0, 2), (1, 1)),
        named("a", 7, (1,)),
        named(*Colour),
        named(frozenset("a"), frozenset("b"), frozenset([1, 2])),
        named(Decimal(1), Decimal(2), Decimal(3)),
        pd.Series(named("a", "b", "c")),
        pd.Series(y, dtype="Int64"),
        pd.Categorical(named("a", "b", "c"), categories=list("zcba")),
        pd.DataFrame({"label": y}),
    ],
    ids=lambda labels: repr(labels[-1:])[:40],
)
def test_any_hashable_labels(labels):
    result = ce.evaluate(X, labels, noise=None)
    assert_scores(result, **BASE)
    given = labels if isinstance(labels, list) else np.asarray(labels).ravel().tolist()
    assert result.rows["label"].tolist() == given
    assert set(result.clusters["label"].tolist()) == set(given)
    assert result.rows["runner_up"].tolist()[0] == given[20]


@pytest.mark.parametrize(
    ("labels", "error", "message"),
    [
        (named(1, "1", 2), TypeError, r"1 \(row 0\) and '1' \(row 20\)"),
        (changed(y.astype(object), slice(10, None, 10), None), ValueError, "row 10 is missing"),
        (changed(y.astype(float), slice(10, None, 10), np.nan), ValueError, "row 10 is missing"),
        (named("a", "b", np.nan), ValueError, "row 40 is missing"),
        (pd.Series(named("a", pd.NA, "b"), dtype="string"), ValueError, "row 20 is missing"),
        (pd.Categorical(named("a", None, "b")), ValueError, "row 20 is missing"),
        (changed(y.astype("M8[D]"), 3, "NaT"), ValueError, "row 3 is missing"),
        (np.ma.masked_equal(y, 2), ValueError, "masked at row 40"),
        (y[:-1], ValueError, "60 rows, but there are 59 labels"),
        (np.c_[y, y], ValueError, "shape"),
        ([], ValueError, "shape"),
        (named([0], [1], [2]), TypeError, "not hashable"),
        ("cluster", TypeError, "sequence"),
        (dict(enumerate(y)), TypeError, "sequence"),
        (None, TypeError, "sequence"),
    ],
)
def test_bad_labels(labels, error, message):
    with pytest.raises(error, match=message):
        ce.evaluate(X, labels)


def test_pandas_objects_shuffled_apart():
    frame, labels = pd.DataFrame(X), pd.Series(y).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="same rows in another order"):
        ce.evaluate(frame, labels)
    assert_scores(ce.evaluate(frame.loc[labels.index], labels), **BASE)
    assert_scores(ce.evaluate(frame.set_axis(range(100, 160)), pd.Series(y)), **BASE)


@pytest.mark.parametrize(("data", "metric"), [(X, "euclidean"), (D, "precomputed")])
def test_noise(backend, data, metric):
    result = ce.evaluate(data, NOISY, metric=metric)
    assert_scores(result, silhouette=0.673160, silhouette_covered=0.673160 * 0.9)
    assert (result.coverage, result.n_clusters) == (0.9, 3)
    np.testing.assert_array_equal(np.isnan(result.rows["silhouette"]), NOISY == -1)
    assert_scores(ce.evaluate(data, NOISY, metric=metric, noise=None), silhouette=0.518514)
    assert ce.silhouette_score(data, NOISY, metric=metric) == pytest.approx(0.518514, abs=1e-6)


@pytest.mark.parametrize(
    ("labels", "noise"),
    [
        (NOISY.astype(float), -1),
        (NOISY + 1, 0),
        (np.array(["a", "b", "c", "other"])[NOISY], "other"),
        ([["a", "b", "c", -1][label] for label in NOISY], -1),
    ],
)
def test_other_noise_labels(labels, noise):
    assert_scores(ce.evaluate(X, labels, noise=noise), silhouette=0.673160)


def test_medoids_are_the_users_rows_in_label_order(backend):
    labels = np.array(["z", "m", "a", -1], object)[NOISY]
    result = ce.evaluate(X, labels, medoids=[21, 3, 59])
    assert result.medoids.tolist() == result.clusters["medoid"].tolist() == [59, 21, 3]
    assert result.clusters["energy"] == pytest.approx(
        [D[row, labels == labels[row]].sum() for row in (59, 21, 3)]
    )


@pytest.mark.parametrize(
    ("medoids", "error", "message"),
    [
        ([1, 21], ValueError, "Cluster 2 has 0 medoids"),
        ([], ValueError, "Cluster 0 has 0 medoids"),
        ([1, 2, 41], ValueError, r"Cluster 0 has 2 medoids \(rows \[1, 2\]\)"),
        ([1, 21, 60], ValueError, "60 is not a row"),
        ([1, 21, -1], ValueError, "-1 is not a row"),
        ([1, 21, 50], ValueError, "50 is a noise row"),
        ([1.5, 21, 41], TypeError, "integer row numbers"),
        (X[[1, 21, 41]], TypeError, "integer row numbers"),
    ],
)
def test_bad_medoids(medoids, error, message):
    with pytest.raises(error, match=message):
        ce.evaluate(X, NOISY, medoids=medoids)


CHANCES = np.exp(-np.square(X[:, :1] - [0, 4, 8]))


@pytest.mark.parametrize(
    "call",
    [
        lambda: ce.permanova(X, X[:, 0].round(1)),
        lambda: ce.compare(X, CHANCES),
        lambda: ce.evaluate(X, CHANCES[:, 0].round(2).astype(object)),
        lambda: ce.agreement(y, CHANCES[:, 0]),
        lambda: ce.profile(X, np.arange(60) // 2 + 0.5),
    ],
)
def test_measurements_are_not_groups(call):
    with pytest.raises(ValueError, match="look like measurements"):
        call()


def test_doses_and_declared_fractions_are_groups():
    assert ce.silhouette_score(X, np.array([0.5, 1, 2.5])[y]) == ce.silhouette_score(X, y)
    pairs = np.arange(60) // 2
    found = ce.compare(X, {"pairs": pd.Categorical(pairs + 0.5)}, truth=pd.Categorical(pairs + 0.5))
    assert (found["pairs"].n_clusters, found["pairs"]["adjusted_rand"]) == (30, 1)


@pytest.mark.parametrize("blank", ["nan", "<NA>", "NA", ".", ""])
def test_a_blank_that_became_text_is_no_group(blank, tmp_path):
    labels = np.array(["a", "b", blank])[y]
    with pytest.raises(ValueError, match="row 40 may stand for a missing one"):
        ce.evaluate(X, labels)
    assert ce.evaluate(X, labels, noise=blank).n_clusters == 2
    declared = ce.compare(X, {"three": pd.Categorical(labels)}, truth=pd.Categorical(labels))
    declared.save_report(tmp_path / "report.html", X)
    assert declared["three"].n_clusters == 3


def test_the_remedy_for_a_missing_label_leaves_the_row_out():
    gaps = np.where(np.arange(60) % 2, y, np.nan)
    with pytest.raises(ValueError, match="label them -1 and pass noise=-1"):
        ce.agreement(y, gaps)
    assert ce.agreement(y, np.nan_to_num(gaps, nan=-1), noise=-1)["adjusted_rand"] == 1
    with pytest.raises(ValueError, match="label it 'none' for noise"):
        ce.evaluate(X, gaps, noise="none")
    for call in (lambda: ce.silhouette_score(X, gaps), lambda: ce.compare(X, [y], truth=gaps)):
        with pytest.raises(ValueError, match=r"Drop that row, or give it a label\.$"):
            call()


def test_probabilities_are_no_labelings():
    with pytest.raises(ValueError, match="add up to 1"):
        ce.compare(X, np.array([[0.8, 0.2, 0], [0, 1, 0], [0.2, 0, 0.8]])[y])
