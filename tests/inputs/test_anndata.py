"""AnnData as X, and results that join back to the input."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from command import error_of, run, save, scores
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.metrics import silhouette_samples, silhouette_score

import gpu_clustereval as ce
from gpu_clustereval.cli import writing

anndata = pytest.importorskip("anndata")
pytestmark = pytest.mark.usefixtures("in_scratch_folder")

TWELVE = np.arange(120) % 12
POINTS = np.random.default_rng(0).normal(size=(120, 6)) + TWELVE[:, None]
NAMES = pd.Index([f"cell{row}" for row in range(120)][::-1])
STAGES = ["naive", "effector", "memory"]


AnnData = anndata.AnnData


@pytest.fixture
def adata():
    obs = {
        "leiden": pd.Categorical(TWELVE.astype(str), np.arange(12).astype(str)),
        "leiden_coarse": TWELVE // 6,
        "stage": pd.Categorical.from_codes(TWELVE // 4, STAGES),
        "stage_score": POINTS[:, 0],
    }
    counts = sparse.csr_matrix(np.rint(np.abs(POINTS)))
    return AnnData(counts, pd.DataFrame(obs, NAMES), obsm={"X_pca": POINTS}, layers={"twice": counts * 2})


def test_a_matrix_and_a_column_are_named(adata, backend):
    result = ce.evaluate(adata, "leiden", use="X_pca", dims=3)
    assert result["silhouette"] == pytest.approx(silhouette_score(POINTS[:, :3], TWELVE), abs=1e-12)
    assert result.backend == backend


def test_weights_are_named_too(adata):
    adata.obs["cells"] = 1 + TWELVE % 5
    found = ce.evaluate(adata, "stage", use="X_pca", counts="cells")
    assert found.scores == ce.evaluate(POINTS, TWELVE // 4, counts=1 + TWELVE % 5).scores


def test_every_kind_of_matrix_is_found(adata):
    adata.obsm["table"] = pd.DataFrame(POINTS, NAMES)
    adata.obsm["twice"] = POINTS * 3
    counts = adata.X.toarray()
    expected = {"X": counts, "layers/twice": 2 * counts, "obsm/twice": 3 * POINTS, "table": POINTS}
    for use, matrix in (expected | {"obsm/X_pca": POINTS}).items():
        found = ce.evaluate(adata, "stage", use=use, dims=4, indices="sse")["sse"]
        assert found == pytest.approx(ce.sums_of_squares(matrix[:, :4], TWELVE // 4).sse, rel=1e-12)


@pytest.mark.parametrize("dense", [False, True])
def test_views_and_backed_files_score_as_their_values_do(adata, dense):
    counts = adata.X.toarray()
    adata.X = counts if dense else adata.X
    view = ce.evaluate(adata[adata.obs.stage != "memory"], "stage", use="X")
    assert view["silhouette"] == pytest.approx(silhouette_score(counts[TWELVE < 8], TWELVE[TWELVE < 8] // 4))
    assert view.clusters["label"].tolist() == STAGES[:2]
    adata.write_h5ad("cells.h5ad")
    backed = anndata.read_h5ad("cells.h5ad", backed="r")
    assert ce.evaluate(backed, "stage", use="X").scores == ce.evaluate(adata, "stage", use="X").scores
    backed.file.close()


def test_a_lone_matrix_needs_no_name(adata):
    for lone in AnnData(POINTS, adata.obs), AnnData(obs=adata.obs, obsm={"X_pca": POINTS}):
        assert ce.evaluate(lone, "leiden").scores == ce.evaluate(POINTS, TWELVE).scores


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ("leiden*", ["leiden", "leiden_coarse"]),
        ("leiden", ["leiden"]),
        (["stage", "leiden_*", "stage"], ["stage", "leiden_coarse"]),
        (pd.Index(["stage", "leiden"]), ["stage", "leiden"]),
        ({"a": "stage", "b": TWELVE}, ["a", "b"]),
    ],
)
def test_compare_takes_names_and_patterns(adata, given, names):
    result = ce.compare(adata, given, use="X_pca", indices="silhouette")
    assert list(result) == names
    first = adata.obs[{"a": "stage"}.get(names[0], names[0])]
    assert result[names[0]]["silhouette"] == pytest.approx(silhouette_score(POINTS, first))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: ce.evaluate(a, "leiden"), "with the keyword `use`. It has: X, twice, X_pca"),
        (lambda a: ce.evaluate(a, "leiden", use="X_umap"), "It has: X, twice, X_pca"),
        (lambda a: ce.evaluate(a, "louvain", use="X"), "no column 'louvain'. Its columns are: leiden, "),
        (lambda a: ce.evaluate(a, "leiden*", use="X"), "fits 2 columns of obs"),
        (lambda a: ce.compare(a, "stage*", use="X"), "'stage_score', which holds fractions"),
        (lambda a: ce.evaluate(a, "leiden", use="X_pca", dims=7), "dims=7 asks for more than the 6 columns"),
        (lambda a: ce.evaluate(a, "leiden", use="X_pca", dims=-1), "dims is how many"),
        (lambda a: ce.evaluate(a, a.obs.leiden[::-1], use="X"), "the same rows in another order"),
        (lambda a: ce.evaluate(POINTS, TWELVE, use="X_pca"), "but X is a ndarray"),
        (lambda a: ce.evaluate(pdist(POINTS), TWELVE, dims=2, metric="precomputed"), "these are distances"),
    ],
)
def test_slips_are_named(adata, call, message):
    with pytest.raises(ValueError, match=message):
        call(adata)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.coo_array, np.ndarray.tolist])
def test_dims_cuts_any_points(form):
    found = ce.evaluate(form(POINTS), TWELVE, dims=2, indices="silhouette")
    assert found["silhouette"] == pytest.approx(silhouette_score(POINTS[:, :2], TWELVE))


def test_a_report_reads_the_matrix_that_was_scored(adata):
    ce.evaluate(adata, "stage", use="X_pca", dims=2).save_report("whole.html", adata)
    cut = ce.evaluate(POINTS[:, :2], adata.obs.stage)
    cut.save_report("cut.html", POINTS[:, :2], extra=adata)  # the genes describe the clusters
    assert Path("whole.html").read_bytes() == Path("cut.html").read_bytes()


@pytest.fixture
def cells():
    """The same cells in two files, whose categories of `kind` run T, NK, B."""
    shutil.copy(Path(__file__).parents[1] / "reference" / "cells.h5ad", "cells.h5ad")
    with h5py.File("cells.h5ad", "r+") as file:
        kind = file["obs/kind"]
        kind["categories"][:], kind["codes"][:] = ["T", "NK", "B"], 2 - kind["codes"][()]
        table = pd.DataFrame(file["obsm/X_pca"][()], columns=["a", "b"])
        table["kind"] = pd.Categorical.from_codes(kind["codes"][()], ["T", "NK", "B"])
    table.to_parquet("cells.parquet")
    return table


@pytest.mark.parametrize("source", ["cells.h5ad --use X_pca", "cells.parquet"])
def test_the_command_takes_dims(cells, source):
    found = scores(f"{source} --labels kind --dims 1")["silhouette"]
    assert found == pytest.approx(silhouette_score(cells[["a"]], cells.kind))
    assert "--dims 3 asks for more than the 2 columns" in error_of(f"{source} --labels kind --dims 3")


@pytest.mark.parametrize("source", ["cells.h5ad --use X_pca", "cells.parquet"])
def test_the_command_keeps_the_order_of_categories(cells, source, monkeypatch):
    reported = []
    monkeypatch.setattr(writing, "render_report", lambda result, *_, **__: reported.append(result) or "")
    assert run(f"score {source} --labels kind --report out.html").exit_code == 0
    assert reported[0]["kind"].clusters["label"].tolist() == ["T", "NK", "B"]


def test_neither_anndata_nor_pandas_is_imported_unasked():
    save(
        "import sys, gpu_clustereval as ce\n"
        "ce.compare([[0, 1], [1, 1], [5, 1], [6, 1]], [['0', '0', '10', '10']], dims=1)\n"
        "assert not {'anndata', 'pandas'} & set(sys.modules)",
        "program.py",
    )
    assert subprocess.run([sys.executable, "program.py"]).returncode == 0


def test_rows_join_back_by_index(adata):
    expected, labels = silhouette_samples(POINTS, TWELVE), pd.Series(TWELVE, NAMES)
    for result in (
        ce.evaluate(adata, TWELVE, use="X_pca"),
        ce.compare(adata, "leiden*", use="X_pca")["leiden"],
        ce.evaluate(pd.DataFrame(POINTS, NAMES), TWELVE),
        ce.evaluate(pd.DataFrame(POINTS), labels),
        pickle.loads(pickle.dumps(ce.evaluate(POINTS, labels))),
    ):
        adata.obs["s"] = result.to_frame()["silhouette"]
        np.testing.assert_allclose(adata.obs["s"], expected, atol=1e-12)
    plain = ce.evaluate(POINTS, TWELVE).to_frame()
    assert (list(plain), list(plain.index)) == (["label", "silhouette", "runner_up"], list(range(120)))


@pytest.mark.parametrize(
    "ordered",
    [
        ["-2", "0", "1", "1.5", "2", "10", "1e3"],
        [b"1", b"2", b"10"],
        ["2", "10", "c2", "c2,3", "c2,10", "c10", "other"],
    ],
)
@pytest.mark.parametrize("form", [list, np.array, pd.Series])
def test_numbers_in_text_sort_as_numbers(ordered, form):
    codes = (TWELVE % len(ordered))[::-1]
    result, expected = (
        ce.evaluate(POINTS, form([ordered[code] for code in codes])),
        ce.evaluate(POINTS, codes),
    )
    assert result.clusters["label"].tolist() == ordered
    assert result.medoids.tolist() == expected.medoids.tolist()
    assert result.rows["runner_up"].tolist() == [ordered[code] for code in expected.rows["runner_up"]]


def test_plots_keep_the_order_of_categories(adata):
    axes = ce.plot_cluster_distances(adata, ce.evaluate(adata, "stage", use="X_pca"))
    assert [label.get_text() for label in axes.get_yticklabels()] == STAGES


def test_profiles_and_pairs_take_names_of_obs(adata):
    assert (
        ce.profile(adata, "stage").labels.tolist()
        == ce.evaluate(adata, "stage", use="X").clusters["label"].tolist()
    )
    pairs = ce.cluster_pairs(adata, "stage", use="X_pca", dims=2)
    assert pairs["mean_distance"] == pytest.approx(
        ce.cluster_pairs(POINTS[:, :2], adata.obs.stage)["mean_distance"]
    )


def test_a_map_is_known_by_the_name_of_its_matrix(adata):
    adata.obsm["X_umap"] = POINTS[:, :2]
    assert "UMAP map" in repr(ce.evaluate(adata, "leiden", use="X_umap"))
    assert "map" not in repr(ce.evaluate(adata, "leiden", use="X_pca"))
