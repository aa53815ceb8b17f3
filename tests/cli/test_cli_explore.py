"""The command `explore`, and the reader's words in what it writes."""

import json
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from command import run

import gpu_clustereval as ce
from gpu_clustereval.report.wording import Noun

KIND = np.repeat([0, 1], [35, 25])
NOISE = np.random.default_rng(0).normal(size=(2, 60))
X = pd.DataFrame({"born": 1950 + 38 * KIND + 4 * NOISE[0], "front rows": 90 - 50 * KIND + 5 * NOISE[1]})


@pytest.fixture(autouse=True)
def customers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(customer=[f"C{row}" for row in range(60)]).to_excel("customers.xlsx", index=False)


def test_the_files_are_in_the_readers_words():
    result = run(
        "explore customers.xlsx --id customer --scale --k 2-3 --report out.html --rows rows.xlsx "
        "--rows-are customers --cluster-names 0=<b>Old,1==1+1"
    )
    assert (result.exit_code, result.stdout[:18]) == (0, "Evidence of groups")
    rows = pd.read_excel("rows.xlsx")
    assert rows["cluster"].tolist() == ["<b>Old"] * 35 + ["=1+1"] * 25
    assert rows["stability"].tolist() == [1] * 60
    *_, share, description = openpyxl.load_workbook("rows.xlsx")["Clusters"][2]
    assert (share.value, share.number_format) == (pytest.approx(35 / 60), "0.0%")
    assert description.value.startswith("58% of customers.")
    page = Path("out.html").read_text(encoding="utf-8")
    opening = page.partition('<section id="scores">')[0]
    for words in ("of 60 customers", "&lt;b&gt;Old", "Every cluster comes back", "high front rows", ">1950<"):
        assert words in opening
    assert ("<b>" in page, "medoid" in opening, "1,95" in page) == (False, False, False)
    assert opening.count("Comes back") == 2


def test_json_names_a_line_of_python_that_gives_the_same_labels():
    result = run("explore customers.xlsx --scale --k 4 --methods kmeans --seed 3 --json --rows rows.csv")
    told, rows = json.loads(result.stdout), pd.read_csv("rows.csv")
    assert eval(told["found"]["code"], {"ce": ce, "X": X}).tolist() == rows["cluster"].tolist()
    in_python = ce.explore(X, scale=True, ks=4, methods="kmeans", random_state=3).stability
    assert told["labelings"]["kmeans, k=4"]["stability"]["pac"] == in_python.pac > 0
    assert rows["stability"].tolist() == pytest.approx(in_python.rows["stability"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--k 5-2", "numbers or ranges"),
        ("--k 2-999999999", "limit"),
        ("--methods magic", "among kmeans"),
        ("--rows-are people", "Add --report"),
        ("--cluster-names Loyal --rows r.csv", "each label once"),
        ("--k 2 --cluster-names 7=Loyal --rows r.csv", "no cluster '7'"),
        ("--k 2 --cluster-names 0=A,1=A --rows r.csv", "same name"),
    ],
)
def test_slips(options, message):
    result = run(f"explore customers.xlsx {options}")
    assert result.exit_code != 0
    assert message in result.stderr.splitlines()[-1]
    assert not Path("r.csv").exists()


def test_a_singular_is_never_guessed_and_the_users_names_are_kept():
    singulars = [Noun.of(words).one for words in ("cells", "companies", "boxes", "mice", "person/people")]
    assert singulars == ["cell", "row", "row", "row", "person"]
    assert (
        Noun.of("cells").put_into("Its rows lie in front rows.", ["front rows"])
        == "Its cells lie in front rows."
    )


def test_the_opening_does_not_name_an_index_of_medoids():
    ce.compare(X, {"kind": KIND, "odd": np.arange(60) % 2}, indices="silhouette_at_medoids").save_report(
        "out.html"
    )
    opening = Path("out.html").read_text(encoding="utf-8").partition('<section id="clusters">')[0]
    assert ("it has a better score than" in opening, "medoid" in opening) == (True, False)


def test_only_the_stability_of_the_clusters_shown_is_put_on_their_cards():
    result = ce.evaluate(X, KIND, indices="silhouette")
    result.save_report("out.html", checks=ce.stability(X, lambda X: X["born"] > 1950, n_samples=2))
    assert "Comes back" not in Path("out.html").read_text(encoding="utf-8")


def test_score_without_labels_points_to_explore():
    result = run("score customers.xlsx")
    assert (result.exit_code, "`explore` finds some" in result.stderr) == (2, True)


def with_a_region(**columns):
    region = np.random.default_rng(1).choice(["North", "South"], 60)
    table = X.assign(customer=[f"C{row}" for row in range(60)], **{"sales region": region}, **columns)
    table.to_csv("mixed.csv", index=False)
    return table


def test_a_column_of_categories_that_splits_the_clusters_is_named_with_a_remedy_that_works():
    table, command = with_a_region(), ["explore", "mixed.csv", "--metric", "gower", "--json"]
    found = json.loads(run(command).stdout)
    (caution,) = found["cautions"]
    assert found["labelings"][found["found"]["name"]]["n_clusters"] == 4
    assert "follow the categories of 'sales region'" in caution
    found = json.loads(run([*command, *shlex.split(caution.partition("as with ")[2][:-1])]).stdout)
    assert (found["labelings"][found["found"]["name"]]["n_clusters"], found["cautions"]) == (2, [])

    table = table.drop(columns="customer")
    assert "{'w': {'sales region': 0.1}}" in ce.explore(table, metric="gower").comparison.data_cautions[0]
    table[["older", "richer"]] = (
        X + NOISE[::-1].T
    )  # now the numbers prevail, and the clusters mix the regions
    assert not ce.explore(table, metric="gower", ks=2).comparison.data_cautions


@pytest.mark.parametrize("command", ["explore mixed.csv", "score mixed.csv --labels kind"])
@pytest.mark.parametrize("metric", ["gower", "nan_euclidean"])
def test_rows_without_a_distance_go_by_their_ids(command, metric):
    with_a_region(kind=KIND, a=X["born"].mask(X.index == 7), b=X["front rows"].mask(X.index == 41))
    result = run(f"{command} --id customer --features a,b --metric {metric}")
    assert result.exit_code == 1
    assert "ows 'C7' and 'C41' " in result.stderr


def test_an_option_of_score_alone_is_named_as_such():
    assert "--weights is an option of `score`, but not" in run("explore customers.xlsx --weights born").stderr
    assert "Did you mean" in run("explore customers.xlsx --scael").stderr
