"""The command, on files as people save them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import CLEAN, FRAME, labelings, run, save, scores
from hard_inputs import BASE, D, X, assert_scores, changed, y
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from gpu_clustereval.indices.catalogue import CATALOGUE

WINE = Path(__file__).parents[2] / "examples" / "wine.csv"

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def test_the_wine_example():
    result = run(["score", str(WINE), "--labels", "cultivar"])
    lines = result.stdout.splitlines()
    assert lines[0] == "cultivar: 178 rows, 3 clusters, on numpy"
    assert ["silhouette", "0.200083", "higher"] in map(str.split, lines)
    assert result.stderr.startswith("Features (13): alcohol,")


def test_indices_lists_the_catalogue():
    lines = run("indices").stdout.splitlines()
    names = [line.split()[0].rstrip("*") for line in lines[1:] if line[:1].strip()]
    assert names[: len(CATALOGUE)] == list(CATALOGUE)
    assert max(map(len, lines)) <= 80


def test_json_is_strict():
    save(pd.DataFrame({"x": y + 0.5, "perfect": y, "one": 0}).to_csv(index=False))
    report = labelings("data.csv --labels perfect --labels one --indices dunn,sse")
    common = {"coverage": 1.0, "backend": "numpy"}
    assert report["perfect"] == {
        "n_clusters": 3,
        **common,
        "scores": {"dunn": "inf", "sse": 0},
        "undefined": {},
    }
    assert report["one"]["scores"] == {"dunn": None, "sse": pytest.approx(40)}
    assert list(report["one"]["undefined"]) == ["dunn"]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(CLEAN.encode("utf-8-sig"), id="bom"),
        pytest.param(CLEAN.encode("utf-16"), id="utf-16"),
        pytest.param(CLEAN.encode("cp1252"), id="cp1252"),
        pytest.param(CLEAN.replace("\n", "\r\n\r\n"), id="crlf-and-blank-rows"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param(CLEAN.replace(",", " , ").replace("group", "GROUP"), id="spaces-and-case"),
        pytest.param(CLEAN.replace(",", ";").replace(".", ","), id="decimal-commas"),
        pytest.param("Survey,,\n,,\n" + CLEAN, id="title"),
        pytest.param(CLEAN.replace("\n", ",\n"), id="trailing-separator"),
        pytest.param(FRAME.sample(frac=1, random_state=0).to_csv(), id="pandas-index"),
        pytest.param(FRAME.sample(frac=1, random_state=0).to_csv(index_label=False), id="r-row-names"),
        pytest.param(
            FRAME.assign(n=range(1, 61), customer_id=y * 97, city="Oslo").to_csv(index=False),
            id="ids-and-text",
        ),
        pytest.param(
            FRAME.assign(group=np.array(["None", "EU", "1"])[y]).to_csv(index=False), id="text-labels"
        ),
        pytest.param(FRAME.set_axis([0, 1, "group"], axis=1).to_csv(index=False), id="numbered-columns"),
        pytest.param(CLEAN.replace(",2\n", ",2.0\n", 5), id="labels-2-and-2.0"),
    ],
)
def test_saved_forms(text):
    save(text)
    assert_scores(scores("data.csv --labels group"), **BASE)


def test_several_labelings_are_compared():
    save(FRAME.assign(two=np.array(["a", "a", "-1"])[y], four=np.arange(60) // 15).to_csv(index=False))
    arguments = "data.csv --labels two --labels group --labels four"
    report = labelings(arguments)
    assert_scores(report["group"]["scores"], **BASE)
    assert report["two"]["coverage"] == pytest.approx(2 / 3)
    assert "Best by merit: group (k = 3)" in run(f"score {arguments}").stdout
    assert "Best by merit: group (k = 3)" in run(f"score {arguments} --json").stderr


@pytest.mark.parametrize("truth", ["truth", "truth.npy"])
def test_truth_adds_agreement_and_is_no_feature(truth):
    save(FRAME.assign(truth=y // 2).to_csv(index=False))
    np.save("truth.npy", y // 2)
    arguments = f"data.csv --labels group --truth {truth}" + " --ignore truth" * (truth != "truth")
    found = scores(arguments)
    assert_scores(found, **BASE, homogeneity=1, adjusted_rand=adjusted_rand_score(y // 2, y))
    assert len(found) == 14 + 6
    assert list(scores(f"{arguments} --indices purity")) == ["purity"]
    assert list(scores(f"{arguments} --indices purity,dunn")) == ["dunn", "purity"]
    assert len(scores(f"{arguments} --indices all")) == len(CATALOGUE) + 30
    assert "adjusted_rand" in run(f"score {arguments} --labels {truth}").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--indices adjusted_rand", "Name them with --truth"),
        ("--truth nowhere", "--truth nowhere is neither a file nor a column"),
        ("--truth short.npy", "--truth has 59 labels"),
        ("--labels short.npy", "Labeling 'short.npy': X describes 60 rows"),
    ],
)
def test_bad_truths_and_rivals(arguments, message):
    save(CLEAN)
    np.save("short.npy", y[1:])
    result = run(f"score data.csv --labels group {arguments}")
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_table_without_a_header():
    np.savetxt("data.csv", np.c_[X, y], delimiter=",")
    assert_scores(scores("data.csv --labels 3"), **BASE)


def test_every_column_is_accounted_for():
    save(FRAME.assign(n=range(60), city="Oslo", age=y * 3, ID=7).to_csv())
    assert run("score data.csv --labels group --ignore age").stderr.splitlines() == [
        "Features (2): größe, weight",
        "Labels: group",
        "Id: the row names",
        "Left out (row names): 1",
        "Left out (a row counter): n",
        "Left out (text): city",
        "Left out (an id): ID",
        "Left out (ignored): age",
    ]
    assert scores("data.csv --labels group --features n")["dunn"] == pytest.approx(1 / 19)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("".join(f"{label}\n" for label in y), id="bare"),
        pytest.param("".join(f"{label:.18e}\n" for label in y), id="savetxt"),
        pytest.param("".join(f"group {label}\n" for label in y), id="words"),
        pytest.param("kind\n" + "".join(f"{'abc'[label]}\n" for label in y), id="words-with-header"),
        pytest.param(FRAME["group"].to_csv(index=False), id="header"),
        pytest.param(pd.Series(y).to_csv(), id="pandas"),
        pytest.param(pd.Series(np.array(list("abc"))[y], name="kind").to_csv(), id="pandas-words"),
    ],
)
@pytest.mark.parametrize("data", ["data.npy", "data.csv"])
def test_label_files(data, text):
    np.save("data.npy", X)
    pd.DataFrame(X).to_csv("data.csv", index=False)
    save(text, "labels.csv")
    assert_scores(scores(f"{data} --labels labels.csv"), **BASE)


@pytest.mark.parametrize("dtype", [int, float, str, bytes])
def test_noise(dtype):
    noisy = changed(y, slice(None, None, 10), -1).astype(dtype)
    np.save("data.npy", X)
    np.save("labels.npy", noisy)
    save(FRAME.assign(group=noisy.astype(str)).to_csv(index=False))
    for arguments in ("data.npy --labels labels.npy", "data.csv --labels group"):
        assert_scores(scores(arguments), silhouette=0.673160)
        assert_scores(scores(f"{arguments} --noise="), silhouette=0.518514)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("d.npy", lambda name: np.save(name, pdist(X))),
        ("d.npy", lambda name: np.save(name, D)),
        ("d.csv", lambda name: np.savetxt(name, D, delimiter=",")),
        ("d.csv", lambda name: np.savetxt(name, D)),
        ("d.csv", lambda name: np.savetxt(name, pdist(X))),
        ("d.csv", lambda name: pd.DataFrame(D).to_csv(name)),
        ("d.csv", lambda name: pd.DataFrame(D).to_csv(name, index=False)),
        ("d.csv", lambda name: pd.DataFrame(D).add_prefix("s").add_prefix("s", axis=0).to_csv(name)),
    ],
)
def test_distance_files(name, write):
    write(name)
    np.save("labels.npy", y)
    assert_scores(scores(f"{name} --labels labels.npy --metric precomputed"), silhouette=0.675859)


def test_only_the_0_of_pandas_is_taken_for_a_header_above_the_labels():
    np.save("data.npy", X)
    pd.Series(y).to_csv("labels.csv", index=False)
    assert_scores(scores("data.npy --labels labels.csv"), **BASE)
    pd.Series(y, name=1).to_csv("labels.csv", index=False)
    assert "60 rows, but there are 61 labels" in run("score data.npy --labels labels.csv").stderr


def _with_cell(cell, column="weight", **options):
    frame = FRAME.astype(object)
    frame.loc[3, column] = cell
    return frame.to_csv(index=False, **options)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (_with_cell(""), "", "line 5, column 'weight': '' is not a number"),
        (_with_cell("12 kg"), "", "'12 kg' is not a number"),
        (_with_cell("nan"), "", "line 5"),
        (_with_cell("1_0"), "", "line 5"),
        (_with_cell("1,250"), "", "thousands separator"),
        (
            _with_cell("1@250", sep=";").replace(".", ",").replace("@", "."),
            "",
            "'1.250' could hold a thousands",
        ),
        (_with_cell(2**60 + 1), "", "too many digits"),
        (_with_cell("", "group"), "", "line 5, column 'group': '' is not a label"),
        (_with_cell("NA", "group"), "", "'NA' is not a label"),
        (CLEAN + "1,2,0,9\n", "", "line 62: there are more cells"),
        (CLEAN + "1,2\n", "", "line 62"),
        (CLEAN.replace("weight", "group"), "", "2 columns named"),
        (
            CLEAN.replace("group", "kind\x1b"),
            "",
            r"neither a file nor a column. The columns of data.csv are: größe, weight, kind\x1b",
        ),
        (CLEAN, "--ignore größe,weight", "no column of numbers"),
        (CLEAN, "--features height", "no column 'height'"),
        (CLEAN, "--indices dun", "Did you mean 'dunn'"),
        (CLEAN, "--metric precomputed", "square or condensed"),
        (CLEAN.splitlines()[0], "", "no rows"),
        ("", "", "data.csv"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_cause(text, options, message):
    save(text)
    result = run(f"score data.csv --labels group --json {options}")
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr.splitlines()[-1]


def test_npy_files_are_never_unpickled_or_guessed_at():
    np.save("labels.npy", y)
    np.save("objects.npy", X.astype(object))
    np.save("vector.npy", pdist(X))
    save(Path("vector.npy").read_bytes()[:500], "cut.npy")
    for name, message in (
        ("objects", "not a whole .npy"),
        ("cut", "not a whole .npy"),
        ("vector", "--metric precomputed"),
    ):
        result = run(f"score {name}.npy --labels labels.npy")
        assert result.exit_code == 1
        assert message in result.stderr
