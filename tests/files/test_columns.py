"""Which columns are features, which are not, and which stop the command."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from command import FRAME, error_of, run, scores
from hard_inputs import BASE, X, assert_scores, y
from sklearn import datasets
from sklearn.metrics import silhouette_score
from sklearn.metrics.pairwise import nan_euclidean_distances

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
RNG = np.random.default_rng(0)
ROW = np.arange(60)
SHUFFLE = RNG.permutation(60)
SIX_DIGITS = RNG.choice(900_000, 60, replace=False) + 100_000
SHARES = RNG.random(60)
WORDS = np.array(["never", "None", "often"])


def report(frame, *options, index=False):
    frame.to_csv("data.csv", index=index)
    result = run(["score", "data.csv", "--labels", "group", "--indices", "silhouette", "--json", *options])
    assert result.exit_code == 0, result.output
    found = json.loads(result.stdout)
    return found["labelings"]["group"]["scores"]["silhouette"], found["columns"], found["cautions"]


def silhouette(values, labels=y, metric="euclidean"):
    return pytest.approx(silhouette_score(np.asarray(values, float), labels, metric=metric), abs=1e-9)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("income", np.sort(SIX_DIGITS)),
        ("K", SHUFFLE % 9 * 5 + 15),
        ("K", SHARES),
        ("Seniority", y * 4 + SHUFFLE % 4),
        ("Spending Score (1-100)", SHUFFLE % 25 + 1),
        ("children", SHUFFLE % 4),
        ("lipid", SHUFFLE % 40 + 100),
        ("proline", SIX_DIGITS),
        ("year", SHUFFLE % 3 + 2007),
        ("plan_basic", y == 0),
        ("smoker", (y == 0).astype(int)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_surely_a_feature(name, cells):
    score, _, cautions = report(FRAME.assign(**{name: cells}))
    assert score == silhouette(np.c_[X, cells])
    assert all(re.search("swamps|not above 0|holds together badly", caution) for caution in cautions)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("CustomerID", y * 1000 + 17, "an id"),
        ("CUSTOMERID", SIX_DIGITS, "an id"),
        ("customer_no", SIX_DIGITS, "an id"),
        ("order", np.sort(SIX_DIGITS), "an id"),
        ("Unnamed: 0", ROW % 20, "an id"),
        ("tag", [f"{row:03}" for row in SHUFFLE], "an id"),
        ("n", ROW + 1001, "a row counter"),
        ("kmeans_5", ROW % 5, "another labeling"),
        ("k4", ROW % 4, "another labeling"),
        ("DbscanLabel", ROW % 3 - 1, "another labeling"),
        ("segment", ROW % 3 + 2, "another labeling"),
        ("cluster_old", np.where(ROW == 3, np.nan, ROW % 4), "another labeling"),
        ("silhouette", SHARES, "a silhouette"),
        ("numOtus", 2, "a constant"),
        ("remark", "", "empty"),
        ("Ticket", [f"PC {each}" if each % 4 == 0 else each for each in SIX_DIGITS], "text"),
        ("deck", np.array(["1st", "2nd", "3rd"])[y], "categories"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_surely_no_feature(name, cells, reason):
    score, columns, cautions = report(FRAME.assign(**{name: cells}))
    assert score == silhouette(X)
    assert columns["left_out"] == [{"name": name, "reason": reason}]
    assert [name in caution for caution in cautions] == [True] * (reason == "categories")


DOUBTFUL = {
    "probability": SHARES,
    "membership_probability": SHARES,
    "outlier_score": SHARES,
    "distance to centroid": SHARES,
    "survey_weight": SHARES + 1,
    "visit": ROW % 6 + 1,
    "pair": ROW // 2,
    "rank, owner's": SHUFFLE + 1,
    "stamp": np.sort(SIX_DIGITS),
    "region_code": SHUFFLE % 7 + 40,
    "hours_per_class": SHUFFLE % 5 + 1,
    "K": SHUFFLE % 3,
    "species": 2 - y,
    "UMAP_1": SHARES,
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_in_doubt(name):
    FRAME.assign(**{name: DOUBTFUL[name]}).to_csv("data.csv", index=False)
    assert f"features: {name} may be" in error_of("data.csv --labels group")


def test_doubt_stops_once_with_options_to_paste():
    frame = FRAME.assign(**DOUBTFUL)
    frame.to_csv("data.csv", index=False)
    keep, ignore = error_of("data.csv --labels group").split("To use them:")[1].split("To leave them out:")
    assert report(frame, *shlex.split(ignore.split("To weigh the rows")[0]))[0] == silhouette(X)
    assert report(frame, *shlex.split(keep))[0] == silhouette(frame.drop(columns="group"))
    assert report(frame, "--features", "weight,K")[1]["features"] == ["weight", "K"]


@pytest.mark.parametrize("cell", ["12.5%", "$3.20", "3,20 €", "12 kg", "<0.5"])
def test_numbers_with_units_are_in_doubt(cell):
    FRAME.assign(amount=cell, city="Oslo").to_csv("data.csv", index=False)
    assert "amount may be numbers with units or notes." in error_of("data.csv --labels group")


def test_the_kin_of_a_labeling_are_in_doubt():
    runs = {f"run{number}": RNG.permutation(y) for number in range(2, 6)}
    FRAME.rename(columns={"group": "run1"}).assign(**runs).to_csv("data.csv", index=False)
    assert "--ignore run2,run3,run4,run5" in error_of("data.csv --labels run1")


def test_an_ignored_id_still_shows_labels_in_another_order():
    FRAME.assign(stamp=np.sort(SIX_DIGITS)).to_csv("data.csv", index=False)
    pd.DataFrame({"stamp": np.sort(SIX_DIGITS), "mine": y}).iloc[SHUFFLE].to_csv("l.csv", index=False)
    assert "with --id stamp" in error_of("data.csv --labels l.csv --ignore stamp")


def test_a_constant_is_in_doubt_where_it_counts():
    frame = FRAME.assign(depth=120, absent=0)
    assert report(frame)[0] == silhouette(X)
    assert "features: depth may be a constant." in error_of("data.csv --labels group --metric cosine")


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_ordinary_tables_need_no_options(name, index):
    data = getattr(datasets, f"load_{name}")(as_frame=True)
    frame = data.frame.assign(group=data.target).sample(150, random_state=0)
    assert report(frame, index=index)[0] == silhouette(frame[data.feature_names], frame["group"])


def test_the_answers_of_a_survey_may_follow_the_labels():
    answers = pd.DataFrame({"q1": np.where(ROW < 3, 2, y + 1), "q2": SHUFFLE % 5 + 1})
    assert report(answers.assign(group=y))[0] == silhouette(answers)


def test_a_table_of_axes_is_scored():
    assert report(FRAME.set_axis(["PC1", "PC2", "group"], axis=1))[0] == silhouette(X)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("metric", ["euclidean", "jaccard"])
def test_booleans(suffix, metric):
    dummies = pd.get_dummies(pd.DataFrame({"plan": WORDS[SHUFFLE % 3], "use": WORDS[y]}))
    getattr(dummies.assign(group=y), f"to_{suffix.replace('xlsx', 'excel')}")(f"data.{suffix}", index=False)
    apart = np.abs(dummies.to_numpy(int)[:, None] - dummies.to_numpy(int)).sum(axis=2)
    expected = apart / (2 + apart / 2) if metric == "jaccard" else np.sqrt(apart)
    found = scores(f"data.{suffix} --labels group --metric {metric}")
    assert found["silhouette"] == silhouette(expected, metric="precomputed")


def test_words_are_features_under_hamming():
    codes = RNG.integers(3, size=(60, 3))
    frame = pd.DataFrame({"a": WORDS[codes[:, 0]], "doors": np.array(["2", "4", "5more"])[codes[:, 1]]})
    frame = frame.assign(c=codes[:, 2], name=[f"s{row}" for row in ROW], kind=WORDS[y], group=y)
    score, columns, _ = report(frame, "--metric", "hamming", "--ignore", "kind")
    assert (score, columns["id"]) == (silhouette(codes, metric="hamming"), "name")
    assert "kind may be another labeling" in error_of("data.csv --labels group --metric hamming")
    assert "--metric hamming compares words" in error_of("data.csv --labels group --ignore c,doors")


def test_all_blanks_are_reported_at_once():
    frame = FRAME.assign(age=np.where(ROW < 9, np.nan, SHARES), paid=pd.Series(y == 0).drop(7))
    frame.loc[3, "weight"] = np.nan
    frame.to_csv("data.csv", index=False)
    message = error_of("data.csv --labels group")
    assert "line 5, column 'weight'" in message
    assert "weight (1), age (9), paid (1)" in message
    assert "--metric nan_euclidean" in message
    assert message.endswith("--ignore weight,age,paid")
    distances = nan_euclidean_distances(frame.drop(columns="group").astype(float))
    expected = silhouette(distances, metric="precomputed")
    assert report(frame, "--metric", "nan_euclidean")[0] == expected


@pytest.mark.parametrize("centre", [(1.3, 103.8), (48.8, 2.3), (-0.2, -78.5)])
@pytest.mark.parametrize("form", ["degrees", "radians", "longitude first"])
def test_places_on_the_globe(centre, form):
    degrees = centre + X / 100
    frame = pd.DataFrame(np.radians(degrees) if form == "radians" else degrees, columns=["lat", "pickup_lon"])
    frame = frame.iloc[:, :: -1 if form == "longitude first" else 1].assign(group=y)
    assert report(frame, "--metric", "haversine")[0] == silhouette(np.radians(degrees), metric="haversine")
    said = run("score data.csv --labels group --metric haversine").stderr
    assert f"lat and pickup_lon, taken as {'radians' if form == 'radians' else 'degrees'}" in said


def test_a_latitude_beyond_the_pole():
    frame = pd.DataFrame(X / 100 + (103.8, 1.3), columns=["a", "b"]).assign(group=y)
    frame.to_csv("data.csv", index=False)
    assert "beyond 90 degrees" in error_of("data.csv --labels group --metric haversine")
    expected = silhouette(np.radians(frame[["b", "a"]]), metric="haversine")
    assert report(frame, "--metric", "haversine", "--features", "b,a")[0] == expected


def test_a_first_column_that_counts_in_any_order():
    pd.concat([pd.Series(SHUFFLE + 1, name="X"), FRAME], axis=1).to_csv("data.csv", index=False)
    assert_scores(scores("data.csv --labels group"), **BASE)
