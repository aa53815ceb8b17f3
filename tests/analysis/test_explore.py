"""`explore` and `cluster`."""

import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import gpu_clustereval as ce
from gpu_clustereval.analysis.exploring.coordinates import coordinates_of
from gpu_clustereval.analysis.exploring.search import further_ks
from gpu_clustereval.engine.problem import Problem
from gpu_clustereval.engine.runner import Runner

RANDOM = np.random.default_rng(0)
CLASSES = np.repeat([0, 1, 2], [40, 30, 20])
BLOBS = RANDOM.normal(size=(90, 3)) + 12 * np.eye(3)[CLASSES]
WIDE = (RANDOM.normal(size=(3, 80))[CLASSES] + RANDOM.normal(size=(90, 80))) * RANDOM.uniform(1, 9, (90, 1))
TERMS = csr_array(RANDOM.poisson(0.02 + 0.7 * (np.arange(150) // 50 == CLASSES[:, None])))
TABLE = pd.DataFrame({"age": BLOBS[:, 0], "plan": np.array(["a", "b", "c"])[CLASSES], "spend": BLOBS[:, 1]})
TABLE.loc[3, "age"] = np.nan


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (BLOBS + 1e12, {}),
        (BLOBS * 1e-200, {}),
        (BLOBS * [1, 1e6, 1], {"scale": True}),
        (BLOBS, {"metric": "minkowski", "metric_params": {"p": 3, "w": np.array([1, 2, 1.5])}}),
        (WIDE.astype(np.float32), {"metric": "cosine", "random_state": 5}),
        (TERMS, {"metric": "cosine"}),
        (TABLE, {"metric": "gower"}),
        (pdist(BLOBS), {"metric": "precomputed"}),
        (anndata.AnnData(WIDE, obsm={"X_pca": np.hstack([BLOBS, WIDE])}), {"use": "X_pca", "dims": 3}),
    ],
    ids=["offset", "tiny", "scale", "params", "cosine", "sparse", "gower", "condensed", "anndata"],
)
def test_it_finds_the_groups_in_each_kind_of_input_and_its_code_gives_them_again(X, options):
    found = ce.explore(X, ks=[2, 3, 5], **options)
    assert found.labels.tolist() == CLASSES.tolist()
    assert eval(found.code).tolist() == CLASSES.tolist()
    assert found.stability.stable.all()


@pytest.mark.parametrize(
    "shapes",
    [make_moons(300, noise=0.06, random_state=0), make_circles(300, noise=0.04, factor=0.5, random_state=0)],
)
def test_moons_and_rings(shapes):
    X, classes = shapes
    found = ce.explore(X)
    assert adjusted_rand_score(classes, found.labels) == 1
    assert np.array_equal(eval(found.code), found.labels)


def test_setosa():
    X, species = load_iris(return_X_y=True)
    labels = ce.explore(X).labels
    assert np.array_equal(labels == labels[0], species == 0)


def test_noise_is_said_to_have_no_groups_first_and_a_seed_repeats(tmp_path):
    X = np.random.default_rng(1).normal(size=(120, 4))
    found, again = (ce.explore(X, ks=[3, 6], random_state=7) for _ in range(2))
    assert repr(found).startswith("No evidence of groups")
    assert repr(found) == repr(again)
    assert found.to_frame().equals(again.to_frame())
    assert np.array_equal(eval(found.code), found.labels)
    found.save_report(tmp_path / "page.html", X)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.split("<h2>")[1].startswith("No groups were found")
    assert "Recommended" not in page


def test_under_gower_no_more_is_claimed_than_that_the_columns_seem_unrelated(tmp_path):
    table = pd.DataFrame({"size": np.repeat([0, 90], 30) + np.arange(60) / 9, "kind": list("ab") * 30})
    found = ce.explore(table, metric="gower", ks=2, methods="ward")
    found.save_report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert repr(found).startswith("No evidence that the columns are related")
    assert page.split("<h2>")[1].startswith("No relation between the columns was found")
    for claim in "No groups", "No evidence of groups", "mere slices", "natural groups":
        assert claim not in page + " ".join(repr(found).split())


def test_the_range_widens_and_closes_in_on_the_number_of_groups():
    classes = np.repeat(np.arange(25), 10)
    X = np.random.default_rng(0).normal(size=(250, 25)) + 30 * np.eye(25)[classes]
    found = ce.explore(X, methods="ward")
    assert (found.name, found.comparison.cautions()) == ("ward, k=25", [])
    assert further_ks(200, [170, 199, 200], 200) == []


def test_rows_outside_the_sample_get_labels_and_the_notes_say_so():
    classes = np.arange(3100) % 3
    X = np.random.default_rng(0).normal(size=(3100, 2)) + 20 * np.eye(3, 2)[classes]
    assert adjusted_rand_score(classes, ce.cluster(X, "single", 3, metric="cityblock")) == 1
    found = ce.explore(X, ks=3, methods="ward")
    assert adjusted_rand_score(classes, found.labels) == 1
    assert "A sample of 3,000 rows was clustered by ward" in found.notes[1]


def test_a_feature_that_swamps_the_others_is_named_with_the_remedy():
    (caution,) = ce.explore(BLOBS * [1, 1e6, 1], ks=2, methods="ward").comparison.data_cautions
    assert caution.endswith("To give each feature the same weight, pass scale=True.")


def test_coordinates_keep_euclidean_distances():
    problem = Problem(squareform(pdist(BLOBS)), "precomputed", None, Runner())
    ratios = pdist(coordinates_of(problem, 0, lambda _: None).points) / pdist(BLOBS)
    assert ratios == pytest.approx(ratios[0], rel=1e-9)


def test_merit_is_that_of_compare_and_pick_takes_another(tmp_path):
    found = ce.explore(BLOBS, ks=[3, 4], methods=["ward"], pick="ward, k=4")
    assert (found.comparison.best(), found.stability.clusters["label"].tolist()) == (
        "ward, k=3",
        [0, 1, 2, 3],
    )
    assert found.comparison[found.name]["merit"] == ce.evaluate(BLOBS, found.labels, indices="merit")["merit"]
    assert found.to_frame()["silhouette"].tolist() == pytest.approx(
        ce.silhouette_samples(BLOBS, found.labels)
    )
    with pytest.raises(ValueError, match="pass pick to explore"):
        found.save_report(tmp_path / "page.html", pick="ward, k=3")


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (BLOBS[:9], {}, "at least 10 rows"),
        (np.ones((20, 2)), {}, "1 distinct row"),
        (BLOBS, {"ks": [1]}, "from 2 to 1,000"),
        (BLOBS, {"ks": []}, "from 1 to 200 values"),
        (BLOBS, {"ks": range(2, 500)}, "from 1 to 200 values"),
        (BLOBS, {"ks": 90}, "too few for 90 clusters"),
        (BLOBS, {"methods": "leiden"}, "among kmeans"),
        (BLOBS, {"methods": "hdbscan", "ks": 7}, "did not find the number"),
        (BLOBS, {"ks": 2, "pick": "best"}, "No candidate is named"),
        (TABLE[["age", "spend"]], {}, "row 3"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(ValueError, match=message):
        ce.explore(X, **options)


def test_only_exploring_imports_scikit_learn():
    code = "import sys, gpu_clustereval.cli.main; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
