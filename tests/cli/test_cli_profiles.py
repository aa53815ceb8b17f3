"""The command says who the clusters are, in the file's own units and names."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from command import error_of, run
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import gpu_clustereval as ce

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
GROUPS = np.arange(90) % 3
POINTS = np.random.default_rng(0).normal(size=(90, 2)) + 9 * np.eye(3)[GROUPS, :2]
FEATURES = pd.DataFrame({"spend": 500 + 100 * POINTS[:, 0], "age": 30 + POINTS[:, 1]})
OTHERS = pd.DataFrame(
    {
        "plan": np.array(["=prepaid", "family", "basic"])[GROUPS],
        "churned": GROUPS == 1,
        "note": ["a", "b"] * 45,
    }
)
LABELS = pd.DataFrame({"customer": [f"c{row}" for row in range(90)], "k2": GROUPS % 2, "k3": GROUPS})
SCORE = "score c.csv --labels k* --features spend,age --scale"


@pytest.fixture(autouse=True)
def customers(in_scratch_folder):
    pd.concat([LABELS, FEATURES, OTHERS], axis=1).to_csv("c.csv", index=False)


def sheets(command):
    result = run(f"{command} --rows out.xlsx")
    assert result.exit_code == 0, result.output
    return pd.read_excel("out.xlsx", sheet_name=None, engine="openpyxl")


def test_a_workbook_holds_rows_profile_and_scores():
    book, expected = sheets(SCORE), ce.profile(FEATURES, GROUPS, extra=OTHERS)
    assert list(book) == ["Rows", "Clusters", "Profile", "Scores"]
    pd.testing.assert_frame_equal(
        book["Profile"], expected.to_frame().rename(columns={"label": "cluster"}), check_dtype=False
    )
    assert book["Clusters"]["description"].tolist() == list(expected.sentences().values())
    scaled = ce.evaluate((FEATURES - FEATURES.mean()) / FEATURES.std(), GROUPS)
    assert book["Scores"].set_index("labeling")["silhouette"]["k3"] == pytest.approx(scaled["silhouette"])


@pytest.mark.parametrize(
    ("given", "others"),
    [
        ("--describe=", []),
        ("--ignore churned --describe ch*", ["churned"]),
        ("--ignore plan,note", ["churned"]),
    ],
)
def test_the_describing_columns_can_be_named(given, others):
    assert sheets(f"{SCORE} {given}")["Profile"]["feature"].unique().tolist() == ["spend", "age", *others]


def test_pick_describes_and_exports_another_labeling():
    result = run(f"{SCORE} --pick K2 --rows rows.csv --report out.html --title Segments")
    assert "Picked instead: k2." in result.stdout
    assert pd.read_csv("rows.csv")["cluster"].tolist() == LABELS["k2"].tolist()
    page = Path("out.html").read_text("utf-8")
    for shown in "<h1>Segments</h1>", "Chosen: “k2”, with 2 clusters", "plan is family for 100%":
        assert shown in page


def test_the_verdict_leads_one_compact_table():
    verdict, table = run(f"{SCORE} --truth plan").stdout.split("\n\n")
    assert "k3" in verdict.splitlines()[0]
    assert [line.split()[0] for line in table.splitlines()] == [
        "2",
        "labeling",
        "(higher)",
        "k2",
        "k3",
        "--json",
    ]
    assert "adjusted_rand" in table
    told = json.loads(run(f"{SCORE} --json").stdout)["verdict"]
    assert (told["best"], told["runner_up"], told["strength"]) == ("k3", "k2", "strong")


def test_named_indices_are_all_printed_in_one_table():
    _, table = run(f"{SCORE} --truth plan --indices all").stdout.split("\n\n")
    scores = json.loads(run(f"{SCORE} --truth plan --indices all --json").stdout)["labelings"]["k3"]["scores"]
    assert [line.split()[0] for line in table.splitlines()[4:]][: len(scores)] == list(scores)


def test_distances_are_described_by_the_columns_beside_their_labels():
    pd.DataFrame(squareform(pdist(POINTS)), LABELS["customer"], LABELS["customer"]).to_csv("d.csv")
    pd.read_csv("c.csv")[::-1].to_csv("meta.csv", index=False)
    profile = sheets("score d.csv --metric precomputed --labels meta.csv:k3 --labels meta.csv:k2")["Profile"]
    expected = ce.profile({}, GROUPS, extra=pd.concat([FEATURES, OTHERS], axis=1)).to_frame()
    assert profile["feature"].tolist() == expected["feature"].tolist()
    np.testing.assert_allclose(profile["value"], expected["value"])


def test_words_are_described_as_words_under_hamming():
    clusters = sheets("score c.csv --labels k3 --features plan,note --metric hamming --describe=")["Clusters"]
    assert clusters["description"][1] == "33% of rows. Traits: plan is family for 100% (33% overall)."


def test_terms_take_their_names_from_a_file():
    sparse.save_npz("t.npz", sparse.csr_array(np.eye(3)[GROUPS]))
    Path("terms.txt").write_text("orbit\ngoal\nsenate\n")
    command = "t.npz --labels c.csv:k3 --describe= --names terms.txt"
    assert sheets(f"score {command}")["Clusters"]["description"][2] == "33% of rows. Traits: high in senate."
    Path("terms.txt").write_text("orbit\n")
    assert "3 columns, but terms.txt has 1 line" in error_of(f"{command} --rows out.xlsx")


@pytest.mark.parametrize("use", ["X_pca", "X"])
def test_genes_describe_cells(use):
    with h5py.File("cells.h5ad", "w") as file:
        file["X"], file["obsm/X_pca"], file["obs/leiden"] = 5 * np.eye(3)[GROUPS], POINTS, GROUPS
        file["obs/_index"], file["var/_index"] = LABELS["customer"].tolist(), ["CD3D", "LYZ", "NKG7"]
        file["obs"].attrs.update({"_index": "_index", "column-order": ["leiden"]})
        file["var"].attrs["_index"] = "_index"
    said = sheets(f"score cells.h5ad --use {use} --labels leiden")["Clusters"]["description"][1]
    assert "LYZ 3.0 times the average" in said
    assert ("Not used in scoring" in said) == (use == "X_pca")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--pick k4", "--pick k4 must name one of the labelings: k2, k3."),
        ("--pick k2 --estimate", "cannot go with --pick"),
        ("--describe age --report out.html", "--describe age names none of the columns"),
        ("--describe plan --rows rows.csv", "Add --report, or --rows with .xlsx"),
        ("--title Segments", "Add --report"),
        ("--names c.csv --report out.html", "--names is for a matrix"),
    ],
)
def test_slips_are_named(options, said):
    assert said in error_of(f"{SCORE.removeprefix('score ')} {options}")


def test_a_longitude_that_comes_first_keeps_its_name():
    places = pd.DataFrame({"lon": 100 + POINTS[:, 0], "lat": POINTS[:, 1], "k3": GROUPS})
    places.to_csv("p.csv", index=False)
    profile = sheets("score p.csv --labels k3 --metric haversine")["Profile"].set_index("feature")
    assert profile["overall"]["lon"].tolist() == pytest.approx([places["lon"].mean()] * 3)


def test_batches_and_permanova_reach_the_page():
    result = run(f"{SCORE} --batch note --permanova --permutations 9 --report out.html")
    assert (result.stdout.count("Batch mixing"), result.stdout.count(": PERMANOVA")) == (1, 2)
    page = Path("out.html").read_text("utf-8")
    assert "Batch mixing: 90 rows, 3 clusters, 2 batches" in page
    assert "PERMANOVA: 90 rows, 3 groups" in page
