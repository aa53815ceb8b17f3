"""Tables that could be read in a wrong way without any sign of it."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import CLEAN, FRAME, error_of, labelings, run, save, scores
from hard_inputs import BASE, X, assert_scores, y

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
DEFAULT = "data.csv --labels cluster"
SHUFFLE = np.random.default_rng(0).permutation(60)
NAMES = [f"s{row}" for row in range(60)]
SIX_DIGITS = np.random.default_rng(0).choice(900_000, 60, replace=False) + 100_000


def save_lines(text, name="data.csv"):
    save(text.replace("/", "\n") + "\n", name)


def notes(*arguments):
    result = run(["score", "data.csv", "--json", *(arguments or ("--labels", "group"))])
    assert result.exit_code == 0, result.output
    return " ".join(result.stderr.split())


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("source", ["l.csv", "l.csv:cluster"])
@pytest.mark.parametrize(
    ("ids", "name", "option"),
    [
        (NAMES, "sample", ""),
        (NAMES, "other", ""),
        (NAMES, "sample", "--id sample"),
        (NAMES, "other", "--id sample"),
        (range(60), "other", "--id sample"),
    ],
)
def test_the_key_is_the_column_that_matches(index, order, source, ids, name, option):
    FRAME.drop(columns="group").assign(id=SIX_DIGITS, sample=ids).to_csv("data.csv")
    theirs = pd.DataFrame({name: ids, "cluster": y}).iloc[SHUFFLE, ::order].reset_index(drop=True)
    theirs.to_csv("l.csv", index=index)
    assert_scores(scores(f"data.csv --labels {source} {option}"), **BASE)


@pytest.mark.parametrize("name", ["customer", "other"])
def test_ids_that_pass_for_a_feature_show_another_order(name):
    FRAME.assign(customer=SIX_DIGITS).to_csv("data.csv", index=False)
    pd.DataFrame({"cluster": y, name: SIX_DIGITS}).iloc[SHUFFLE].to_csv("l.csv", index=False)
    assert "with --id customer" in error_of("data.csv --labels l.csv:cluster")
    assert_scores(scores("data.csv --labels l.csv:cluster --id customer"), **BASE)


def test_ids_in_another_case_are_not_matched_by_position():
    FRAME.assign(sample=np.char.upper(NAMES)).to_csv("data.csv", index=False)
    pd.DataFrame({"cluster": y, "other": NAMES}).iloc[SHUFFLE].to_csv("l.csv", index=False)
    assert "are not those of" in error_of("data.csv --labels l.csv:cluster")
    assert "lacks 60 of the data's ids" in error_of("data.csv --labels l.csv:cluster --id sample")


def test_shuffled_numbers_behind_an_index_are_not_matched_by_position():
    FRAME.assign(n=range(60)).to_csv("data.csv")
    pd.DataFrame({"cluster": y[SHUFFLE], "n": SHUFFLE}).to_csv("l.csv")
    assert "with --id n" in error_of("data.csv --labels l.csv:cluster")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name,x,cluster/a,1.1,0/b,1.3,0/",9.2,0/d,2.2,1/",5.2,1/f,5.5,1', "line 4: a stray"),
        ('x,cluster,note/1.1,0,a/1.3,0,b/9.2,1,c/2.2,1,"/5.2,1,e/5.5,1,f', "line 5: a stray"),
        ("x;y;cluster/1.125;0,5;0/1.250;0,7;0/4.375;2,5;1/4.500;2,7;1", "--decimal"),
        ("x\tcluster/950\t0/990\t0/1.100\t1/1.200\t1", "--decimal"),
        ("x\tcluster/" + "950\t0/" * 150 + "1.100\t1/1.200\t1", "--decimal"),
        ("x,y,cluster/1.5,2,0,7/1.6,3,0,8/5.5,4,1,7/5.6,5,1,8", "3 names for 4 columns"),
        ("x,y,cluster/1,2,0,7/1,3,0,8/5,4,1,7/6,5,1,8", "3 names for 4 columns"),
        ("x,cluster/1.5,0/1.6,#REF!/5.5,1/5.6,1", "'#REF!' is not a label"),
        ("x,cluster/1.5,a/1.6,#NAME?/5.5,b/5.6,b", "'#NAME?' is not a label"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_in_doubt_is_refused(text, message):
    save_lines(text)
    assert message in error_of(DEFAULT)


def test_a_true_cell_of_several_lines_is_read():
    FRAME.assign(address="1 High Street\nOslo, Norway").to_csv("data.csv", index=False)
    assert_scores(scores("data.csv --labels group"), **BASE)


@pytest.mark.parametrize("separator", ";\t")
def test_only_features_show_the_decimal_mark(separator):
    text = "x;month;cluster/950;01.2024;0/990;01.2024;0/1.100;02.2024;1/1.200;02.2024;1"
    save_lines(text.replace(";", separator))
    assert "--decimal" in error_of(f"{DEFAULT} --ignore mon*")
    assert scores(f"{DEFAULT} --ignore month --decimal ,")["sse"] == pytest.approx(5800)


@pytest.mark.parametrize("ids", [SIX_DIGITS, range(5, 65)])
def test_a_named_index_in_parquet(ids):
    FRAME.set_axis(pd.Index(ids, name="customer")).to_parquet("data.parquet")
    assert_scores(scores("data.parquet --labels group --rows rows.csv"), **BASE)
    assert pd.read_csv("rows.csv")["id"].tolist() == list(ids)


@pytest.mark.parametrize("names", [["1.1", "1.10", "2"], ["3,1", "3,10", "3,2"]])
def test_fractions_spelled_differently_are_different_labels(names):
    FRAME.assign(group=np.array(names)[y]).to_csv("data.csv", index=False)
    assert_scores(scores("data.csv --labels group --rows rows.csv --report out.html"), **BASE)


def test_a_pattern_does_not_take_amounts_for_labels():
    FRAME.assign(k3=y, km_driven=SIX_DIGITS[np.arange(60) % 55]).to_csv("data.csv", index=False)
    assert "also matches the column 'km_driven'" in error_of("data.csv --labels k*")
    assert list(labelings("data.csv --labels k* --ignore km_driven")) == ["k3"]


@pytest.mark.parametrize("source", ["l.txt", "l.txt:x"])
@pytest.mark.parametrize("line", ['"{}" {}', "{} {}", '"{}" "type {}"'])
def test_labels_from_write_table(source, line):
    np.save("data.npy", X)
    save_lines('"x"/' + "/".join(line.format(*each) for each in enumerate(y, 1)), "l.txt")
    assert_scores(scores(f"data.npy --labels {source}"), **BASE)


@pytest.mark.parametrize(
    ("name", "encoding", "option"),
    [
        ("Catégorie", "cp1252", ""),
        ("Größe", "cp1252", ""),
        ("группа", "cp1251", "--encoding cp1251"),
        ("Größe", "utf-8-sig", "--encoding utf-8"),
    ],
)
def test_encodings(name, encoding, option):
    pd.DataFrame({name: y, "x": X[:, 0], "y": X[:, 1]}).to_csv(
        "data.csv", sep=";", index=False, encoding=encoding
    )
    assert_scores(scores(f"data.csv --labels {name} {option}"), **BASE)
    assert "--encoding klingon is unknown" in error_of(f"data.csv --labels {name} --encoding klingon")


@pytest.mark.parametrize("medoids", ["m=1.csv", "group=m=1.csv"])
def test_a_file_of_medoids_is_never_overwritten(medoids):
    save(CLEAN)
    save_lines("0/20/40", "m=1.csv")
    assert "overwrite an input" in error_of(f"data.csv --labels group --medoids {medoids} --rows m=1.csv")


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(CLEAN.replace("größe,weight", "Index,pipe ID"), id="named-like-ids"),
        pytest.param(
            CLEAN.replace("größe", "Index").replace(",", ";").replace(".", ","), id="id-with-commas"
        ),
        pytest.param((FRAME - [99, 0, 0]).to_csv(index=False).replace("-", "\u2212"), id="minus"),
        pytest.param("# " + CLEAN.replace(",", " "), id="savetxt"),
        pytest.param("# " + FRAME.iloc[:, ::-1].to_csv(index=False), id="savetxt-commas"),
        pytest.param(FRAME.assign(name=NAMES).to_csv(index=False, quoting=2).replace(",", ", "), id="spaced"),
        pytest.param(FRAME.to_csv(index=False, quoting=1).replace(",", ", "), id="all-quoted-and-spaced"),
    ],
)
def test_every_feature_is_read(text):
    save(text)
    assert_scores(scores("data.csv --labels group"), **BASE)


def test_a_name_with_a_comma():
    FRAME.assign(**{"Weight, kg": X[:, 0]}).to_csv("data.csv", index=False)
    assert "Left out (ignored): Weight, kg" in notes("--labels", "group", "--ignore", "Weight, kg")


def test_a_matrix_is_named_in_any_case():
    pytest.importorskip("h5py")
    shutil.copy(Path(__file__).parents[1] / "reference" / "cells.h5ad", "cells.h5ad")
    assert_scores(scores("cells.h5ad --use x_pca --labels kind"), **BASE)


@pytest.mark.parametrize("shape", [(), (0,), (0, 3)])
def test_an_empty_array(shape):
    np.save("empty.npy", np.zeros(shape))
    assert "empty.npy has no rows" in error_of("empty.npy --labels empty.npy")
