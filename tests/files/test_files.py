"""The kinds of file, what each column is taken for, and how rows are matched."""

import gzip
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from command import CLEAN, FRAME, error_of, labelings, run, save, scores
from hard_inputs import BASE, D, X, assert_scores, y

import gpu_clustereval as ce
from gpu_clustereval.cli.main import main

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
CELLS = Path(__file__).parents[1] / "reference" / "cells.h5ad"
IDS = [f"{7 * row % 61:03}" for row in range(60)]
WITH_IDS = FRAME.assign(customer=IDS)
SHUFFLE = np.random.default_rng(0).permutation(60)


def notes(arguments):
    result = run(f"score {arguments} --json")
    assert result.exit_code == 0, result.output
    return " ".join(result.stderr.split())


def test_gzip_and_standard_input():
    packed = gzip.compress(CLEAN.replace(",", "\t").encode("utf-16"))
    save(packed, "data.tsv.gz")
    assert_scores(scores("data.tsv.gz --labels group"), **BASE)
    for content in (CLEAN.encode(), packed):
        assert (
            "0.675859" in CliRunner().invoke(main, ["score", "-", "--labels", "group"], input=content).stdout
        )
    save(packed[:-30], "cut.csv.gz")
    assert "cut.csv.gz cannot be read" in error_of("cut.csv.gz --labels group")


def test_a_letter_far_into_a_large_file_sets_the_encoding():
    frame = pd.concat([FRAME] * 100).rename(columns={"größe": "size"}).assign(city="Oslo")
    frame.iloc[-1, -1] = "Tromsø"
    save(frame.to_csv(index=False).encode("cp1252"))
    assert scores("data.csv --labels group --indices davies_bouldin")["davies_bouldin"] == pytest.approx(
        0.457661, abs=1e-6
    )


@pytest.mark.parametrize("place", [{}, {"startrow": 3, "startcol": 2}])
def test_workbooks(place):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter("data.xlsx", engine="openpyxl") as book:
        pd.DataFrame({"note": ["made by hand"]}).to_excel(book, sheet_name="Notes")
        WITH_IDS.assign(day=pd.Timestamp("2020-01-01")).to_excel(
            book, sheet_name="Data", index=False, **place
        )
        if place:
            book.sheets["Data"]["C1"] = "Survey"
    assert_scores(scores("data.xlsx --labels group --id customer --rows rows.csv"), **BASE)
    assert pd.read_csv("rows.csv", dtype=str)["id"].tolist() == IDS
    assert "Choose one with --sheet" in error_of("data.xlsx --labels gro*")
    assert_scores(scores("data.xlsx --labels gro* --sheet data"), **BASE)
    assert "It has: Notes, Data" in error_of("data.xlsx --labels group --sheet Sales")


def test_a_gap_in_a_workbook_is_named_by_its_row():
    pytest.importorskip("openpyxl")
    FRAME.assign(weight=FRAME["weight"].drop(3)).to_excel("data.xlsx", index=False)
    assert "row 5, column 'weight': '' is not a number" in error_of("data.xlsx --labels group")


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        WITH_IDS.iloc[SHUFFLE],
        WITH_IDS.set_index("customer").assign(group=pd.Categorical(np.array(list("abc"))[y]), paid=True),
        pd.DataFrame({"vector": list(X), "group": y, "tags": [["a"]] * 60}),
    ],
)
def test_parquet(frame):
    frame.to_parquet("data.parquet")
    assert_scores(scores("data.parquet --labels group"), **BASE)


def test_a_gap_in_parquet_is_named():
    FRAME.assign(weight=FRAME["weight"].drop(3)).to_parquet("data.parquet")
    assert "row 4, column 'weight'" in error_of("data.parquet --labels group")


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet", "data.h5ad"])
def test_a_file_that_is_not_what_its_name_says(name):
    pytest.importorskip("h5py")
    save(CLEAN, name)
    assert f"{name} cannot be read as" in error_of(f"{name} --labels group")


def test_anndata(monkeypatch):
    pytest.importorskip("h5py")
    shutil.copy(CELLS, "cells.h5ad")
    found = labelings(
        "cells.h5ad --use X_pca --labels leiden* --labels kind --labels nullable --rows rows.csv"
    )
    assert [each["n_clusters"] for each in found.values()] == [3, 2, 3, 3]
    assert_scores(found["kind"]["scores"], **BASE)
    assert pd.read_csv("rows.csv")["id"][1] == "cell01"
    pd.Series(y, [f"cell{row:02}" for row in range(60)], name="mine").iloc[SHUFFLE].to_csv("mine.csv")
    assert_scores(scores("cells.h5ad --use X_pca --labels mine.csv"), **BASE)
    assert "with --use. It has: X, X_pca, X_umap" in error_of("cells.h5ad --labels kind")
    np.save("dense.npy", X > 4)  # what the file's sparse X holds
    np.save("kind.npy", y)
    indices = "--indices silhouette,sse,davies_bouldin,energy"
    dense = scores(f"dense.npy --labels kind.npy {indices}")
    assert scores(f"cells.h5ad --use X --labels kind {indices}") == pytest.approx(dense, rel=1e-9)
    assert "row 1, column 'unfinished'" in error_of("cells.h5ad --use X_pca --labels unfinished")
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert "pip install h5py" in error_of("cells.h5ad --labels kind")


@pytest.mark.parametrize(
    ("separator", "spell"),
    [
        (",", lambda value: f"{value:,.3f}"),
        (";", lambda value: f"{value:_.3f}".replace(".", ",").replace("_", ".")),
        (";", lambda value: f"{value:_.3f}".replace(".", ",").replace("_", "\u00a0")),
    ],
)
def test_thousands_separators(separator, spell):
    save(pd.DataFrame(X * 1e4).map(spell).add_prefix("x").assign(group=y).to_csv(index=False, sep=separator))
    assert_scores(scores("data.csv --labels group"), **BASE)


@pytest.mark.parametrize(("separator", "mark"), [(",", ","), (";", ","), (";", ".")])
def test_an_ambiguous_mark_is_settled_by_an_option(separator, mark):
    rows = [f'"{value}{mark}500"{separator}{label}\n' for value, label in ((1, 0), (3, 0), (11, 1), (13, 1))]
    save(f"x{separator}group\n" + "".join(rows))
    assert "--decimal" in error_of("data.csv --labels group")
    assert scores(f"data.csv --labels group --decimal {mark}")["sse"] == pytest.approx(4)
    assert scores(f"data.csv --labels group --decimal {',.'[mark == ',']}")["sse"] == pytest.approx(4e6)


def test_thousands_among_whole_numbers_follow_the_other_columns():
    price = np.round(X[:, 1] * 200).astype(int)
    save(FRAME.assign(weight=[f"{value:,}" for value in price]).to_csv(index=False))
    assert scores("data.csv --labels group")["sse"] == pytest.approx(
        ce.sums_of_squares(np.c_[X[:, 0], price], y).sse
    )


@pytest.mark.parametrize(("name", "summary"), [("Summe", "sum"), ("Average:", "mean")])
def test_a_row_of_totals_is_refused(name, summary):
    frame = FRAME.copy()
    frame.loc[name] = frame.agg(summary).round(2)
    save(frame.to_csv())
    assert "line 62 looks like a row of totals" in error_of("data.csv --labels group")


def test_a_header_of_years_is_settled_by_an_option():
    save(CLEAN.replace("größe,weight,group", "2019,2020,2021"))
    assert_scores(scores("data.csv --labels 2021 --header"), **BASE)
    assert "--header" in error_of("data.csv --labels 2021")


def test_lines_are_numbered_past_titles_and_blank_lines():
    lines = CLEAN.splitlines()
    save("\n".join(["Survey", "", *lines[:3], "", "  ", ",,", *lines[3:], "1,x,0"]))
    assert "line 67, column 'weight': 'x'" in error_of("data.csv --labels group")


def test_patterns():
    save(
        FRAME.assign(k2=y // 2, K4=np.arange(60) // 15, kcal=X[:, 0]).rename(columns={"group": "k3"}).to_csv()
    )
    assert "also matches the column 'kcal'" in error_of("data.csv --labels k*")
    found = labelings("data.csv --labels k* --ignore kcal")
    assert list(found) == ["k3", "k2", "K4"]
    assert_scores(found["k3"]["scores"], **BASE)
    assert list(labelings("data.csv --labels k* --truth k3 --features kcal,w*")) == ["k2", "K4"]


@pytest.mark.parametrize("scale", [1, 1e-170, 1e170])
def test_scale(scale):
    points = np.c_[X * [1000, 1] + [1e9, 0], np.full(60, 0.1)] * scale
    save(pd.DataFrame(points, columns=["income", "age", "same"]).assign(group=y).to_csv(index=False))
    assert "The scale of 'income' swamps the other features" in notes("data.csv --labels group")
    assert "swamps" not in notes("data.csv --labels group --scale")
    expected = ce.compare((X - X.mean(axis=0)) / X.std(axis=0), [y])[0].scores
    assert scores("data.csv --labels group --scale") == pytest.approx(expected, rel=1e-8)
    assert "--scale standardises" in error_of("data.csv --labels group --scale --metric jaccard")


def test_labels_are_joined_on_the_id():
    save(WITH_IDS.drop(columns="group").to_csv(index=False))
    theirs = pd.DataFrame({"Customer": [*IDS, "999"], "a": [*y, 0], "b": [*y // 2, 0]}).sample(
        frac=1, random_state=0
    )
    theirs.to_csv("labels.csv", index=False, sep=";")
    found = labelings("data.csv --labels labels.csv --id customer")
    assert list(found) == ["a", "b"]
    assert_scores(found["a"]["scores"], **BASE)
    assert "matched by id, without its 1 other rows" in notes("data.csv --labels labels.csv:a --id customer")
    assert "--id Customer" in error_of("data.csv --labels labels.csv")


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (["x", *IDS[1:]], "lacks 1 of the data's ids, such as '000'"),
        ([int(name) for name in IDS], "It has '0': leading zeros count"),
        ([IDS[1], *IDS[1:]], "has the id '007' more than once"),
    ],
)
def test_ids_that_do_not_match(ids, message):
    save(WITH_IDS.to_csv(index=False))
    pd.DataFrame({"customer": ids, "mine": y}).to_csv("labels.csv", index=False)
    assert message in error_of("data.csv --labels labels.csv --id customer")


def test_rows_in_another_order_are_not_matched_by_position():
    pd.Series(y, name="mine").iloc[SHUFFLE].to_csv("labels.csv")
    np.save("data.npy", X)
    assert "numbered out of order" in error_of("data.npy --labels labels.csv")
    FRAME.to_csv("data.csv")
    assert "with --id 1" in error_of("data.csv --labels labels.csv")
    assert_scores(scores("data.csv --labels labels.csv --id 1"), **BASE)


def test_a_file_of_labels_with_other_columns():
    np.save("data.npy", X)
    pd.DataFrame({"mine": y, "probability": X[:, 0]}).to_csv("labels.csv", index=False)
    assert "--labels labels.csv:COLUMN" in error_of("data.npy --labels labels.csv")
    assert_scores(scores("data.npy --labels labels.csv:mine"), **BASE)


@pytest.mark.parametrize(
    "write",
    [
        pytest.param(lambda frame: frame.to_csv("d.csv", quoting=2), id="write.csv"),
        pytest.param(
            lambda frame: frame.to_csv("d.csv", index_label=False, sep=" ", quoting=2), id="write.table"
        ),
        pytest.param(lambda frame: frame.to_csv("d.csv", sep=";", decimal=","), id="write.csv2"),
        pytest.param(lambda frame: frame.add_prefix("X").to_csv("d.csv", index_label="sample"), id="renamed"),
        pytest.param(lambda frame: frame.iloc[:, SHUFFLE].to_csv("d.csv"), id="columns-shuffled"),
        pytest.param(lambda frame: frame.to_csv("d.csv", index=False), id="column-names"),
        pytest.param(lambda frame: frame.to_csv("d.csv", header=False), id="row-names"),
    ],
)
@pytest.mark.parametrize("names", [IDS, [f"s{name}" for name in IDS]])
def test_labels_are_joined_to_the_names_of_distances(write, names):
    write(pd.DataFrame(D, names, names))
    pd.DataFrame({"sample": names, "mine": y}).iloc[SHUFFLE].to_csv("labels.csv", index=False)
    assert_scores(scores("d.csv --metric precomputed --labels labels.csv --id sample"), silhouette=0.675859)


def test_distances_taken_for_points_name_the_option():
    np.savetxt("d.csv", D, delimiter=",")
    np.save("labels.npy", y)
    assert "--metric precomputed" in error_of("d.csv --labels labels.npy")


@pytest.mark.parametrize(
    "options",
    [
        "--medoids 40,0,20",
        "--medoids medoids.npy",
        "--id customer --medoids 036,000,018",
        "--id customer --medoids medoids.txt",
        "--id customer --medoids group=40,0,20 --labels customer.npy",
    ],
)
def test_medoids(options):
    save(WITH_IDS.to_csv(index=False))
    save("036\n000\n018\n", "medoids.txt")
    np.save("medoids.npy", [40, 0, 20])
    np.save("customer.npy", y // 2)
    found = labelings(f"data.csv --labels group {options}")["group"]["scores"]
    assert found["energy"] == pytest.approx(np.linalg.norm(X - X[y * 20], axis=1).sum())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--id customer --medoids 036,0,20", "but has '0'"),
        ("--medoids a,b,c", "but has 'a'"),
        ("--medoids 0,1,40", "Cluster 0 has 2 medoids"),
        ("--labels customer --medoids 0,20,40", "as in --medoids group=0,20,40"),
        ("--id nobody", "no column 'nobody'"),
        ("--id group", "cannot be both"),
        ("--use X_pca", ".h5ad"),
        ("--jobs many", "--jobs"),
    ],
)
def test_bad_options(options, message):
    save(WITH_IDS.to_csv(index=False))
    assert message in error_of(f"data.csv --labels group {options}")
