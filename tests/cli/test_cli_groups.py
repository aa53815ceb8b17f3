"""--permanova and --batch."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import error_of, labelings, run
from scipy.spatial.distance import pdist

import gpu_clustereval as ce

ROOT = Path(__file__).parents[2]
MEADOWS = pd.read_csv(ROOT / "examples" / "meadows.csv")
CELLS = pd.read_csv(ROOT / "tests" / "reference" / "mixing.csv")


@pytest.fixture(autouse=True)
def files(in_scratch_folder):
    MEADOWS.assign(site=pd.factorize(MEADOWS["site"])[0]).to_csv("plots.csv", index=False)
    CELLS.assign(kind2=CELLS["kind"] // 2, kind3=CELLS["kind"] - 1).to_csv("cells.csv", index=False)


def test_permanova_gives_what_python_does_and_the_strata_are_no_feature(backend):
    found = labelings("plots.csv --labels management --permanova --strata site --pairwise --permutations 19")
    design = {"strata": pd.factorize(MEADOWS["site"])[0], "pairwise": True, "permutations": 19}
    expected = ce.permanova(MEADOWS.iloc[:, 3:], MEADOWS["management"], **design)
    assert found["management"]["permanova"] == expected.as_dict()
    assert (expected.n_strata, len(expected.pairs["other"])) == (4, 3)


def test_distances_with_strata_from_another_file():
    np.save("bray.npy", pdist(MEADOWS.iloc[:, 3:], "braycurtis"))
    arguments = (
        "bray.npy --metric precomputed --labels plots.csv:management --permanova --strata plots.csv:site"
    )
    (found,) = labelings(arguments).values()
    assert (found["permanova"]["statistic"], found["permanova"]["n_strata"]) == (
        pytest.approx(2.196647704),
        4,
    )


def test_each_labeling_gets_its_own_mixing():
    found = labelings("cells.csv --labels kind* --batch batch --indices silhouette")
    for name, labels in {
        "kind": CELLS["kind"],
        "kind2": CELLS["kind"] // 2,
        "kind3": CELLS["kind"] - 1,
    }.items():
        expected = ce.batch_mixing(CELLS.iloc[:, :4], CELLS["batch"], labels)
        assert found[name]["batch_mixing"]["scores"] == pytest.approx(expected.scores)
        assert [each["size"] for each in found[name]["batch_mixing"]["clusters"]] == list(
            expected.clusters["size"]
        )


def test_both_are_printed_for_an_anndata_file():
    pytest.importorskip("h5py")
    path = str(ROOT / "tests" / "reference" / "cells.h5ad")
    options = "--use X_pca --labels leiden_coarse --batch kind --permanova"
    printed = run(["score", path, *options.split()]).stdout
    assert "leiden_coarse: PERMANOVA: 60 rows, 2 groups" in printed
    assert "leiden_coarse: Batch mixing: 60 rows, 2 clusters, 3 batches" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--strata site", "--strata is for PERMANOVA"),
        ("--pairwise", "--pairwise is for PERMANOVA"),
        ("--permutations 0", "--permutations is for PERMANOVA"),
        ("--permanova --permutations 0", "whole number from 1"),
        ("--permanova --estimate", "--permanova cannot go with --estimate"),
        ("--batch site --estimate", "--batch cannot go with --estimate"),
        ("--permanova --weights poa", "--permanova cannot go with --weights"),
        ("--batch site --counts poa", "--batch cannot go with --counts"),
        ("--batch nowhere", "--batch nowhere is neither a file nor a column"),
        ("--permanova --strata management", "No stratum holds rows of two groups"),
    ],
)
def test_slips_are_named(options, message):
    assert message in error_of(f"plots.csv --labels management {options}")
