"""Sparse points score as their dense form does, without being filled in."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import slow_reference
from catalogue_checks import assert_all_scores, expected_of_points
from command import error_of, run, scores
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.neighbors import kneighbors_graph

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.indices.catalogue import CATALOGUE
from gpu_clustereval.statistics.centroids import sparse as sparse_centroids
from gpu_clustereval.statistics.centroids import sparse_means
from gpu_clustereval.statistics.needs import Need

METRICS = ["euclidean", "sqeuclidean", "cosine", "cityblock"]
N = 36
LABELS = np.arange(N) % 4


def scattered(width=40, seed=0):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(N, width)) * (rng.random((N, width)) < 0.12)
    points[np.arange(N), rng.integers(width, size=N)] = 1.5
    return points


POINTS = scattered()
COUNTS = np.ceil(np.abs(POINTS))
NEAR = POINTS[np.arange(N) % 6] * (1 + 1e-5 * np.random.default_rng(1).normal(size=POINTS.shape))
CASES = {
    "plain": POINTS,
    "counts": COUNTS.astype(np.int16),
    "tenths": 0.1 * (POINTS != 0),
    "near duplicates": NEAR,
    "duplicates": POINTS[LABELS],
    "offset": np.c_[POINTS, 1e12 + LABELS],
    "offset by cluster": np.c_[POINTS, 1e9 * np.eye(4)[LABELS]],
    "tiny": POINTS * 1e-150,
    "huge": POINTS * 1e140,
    "few columns": scattered(4),
    "mostly empty columns": np.c_[POINTS, np.zeros((N, 300))],
}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(NumpyBackend, "block_size", 128)
    monkeypatch.setattr(NumpyBackend, "tile_side", 12)
    for module in (sparse_means, sparse_centroids):
        monkeypatch.setattr(module, "DENSE_TABLE", 0)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("metric", METRICS)
def test_every_index(case, metric):
    points = CASES[case]
    if metric == "cosine" and case in ("offset", "offset by cluster"):
        points = np.where(points > 1e6, 1e4, points)  # the promise is for angles above 1e-6
    if metric == "sqeuclidean" and case in ("tiny", "huge"):
        points = POINTS * (1e-70 if case == "tiny" else 1e70)  # so that sums of squares fit
    expected = expected_of_points(points, LABELS, metric)
    for indices in ("all", None):  # the ranks among all take another way to the distances
        result = ce.evaluate(sparse.csr_array(points), LABELS, metric=metric, indices=indices)
        assert_all_scores(result, expected)


@pytest.mark.parametrize("gap", [1e-11, 0])
def test_centroids_that_nearly_or_quite_coincide(gap):
    points = POINTS[np.arange(N) // 4] * (1 + gap * LABELS[:, None])
    names = [name for name, index in CATALOGUE.items() if index.needs & (Need.CENTROIDS | Need.SQUARES)]
    result = ce.evaluate(sparse.csr_array(points), LABELS, indices=names)
    assert_all_scores(result, expected_of_points(points, LABELS))


def test_counts_keep_their_ties_where_the_product_rounds():
    points = np.c_[COUNTS, 6e7 * np.eye(6)[np.arange(N) % 6]]
    result = ce.evaluate(sparse.csr_array(points), LABELS, metric="sqeuclidean", indices="all")
    assert_all_scores(result, expected_of_points(points, LABELS, "sqeuclidean"))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.usefixtures("small_blocks")
def test_labelings_with_noise_and_single_rows_in_small_blocks(metric):
    points = np.c_[NEAR, np.full(N, 3.0)]
    labelings = {"noise": np.arange(N) % 7 - 1, "single": np.r_[9, np.arange(1, N) % 6], "four": LABELS}
    for name, result in ce.compare(sparse.csr_array(points), labelings, metric=metric).items():
        slow_reference.assert_matches(result, slow_reference.evaluate_points(points, labelings[name], metric))


@pytest.mark.parametrize("points", [POINTS * (np.arange(N) % 3 > 0)[:, None], 0 * POINTS])
def test_empty_rows(points):
    result = ce.evaluate(sparse.csr_array(points), LABELS, indices="all")
    assert_all_scores(result, expected_of_points(points, LABELS))


@pytest.mark.parametrize("form", ["coo", "csc", "lil", "dok", "bsr", "dia"])
@pytest.mark.parametrize(("kind", "dtype"), [(sparse.csr_array, bool), (sparse.csr_matrix, np.float32)])
def test_formats(form, kind, dtype):
    points = POINTS.astype(dtype)
    result = ce.evaluate(kind(points).asformat(form), LABELS)
    assert dict(result) == pytest.approx(dict(ce.evaluate(points.astype(float), LABELS)), rel=1e-9)


@pytest.mark.parametrize("metric", METRICS)
def test_untidy_entries_are_summed_and_left_as_they_are(metric):
    rng = np.random.default_rng(0)
    parts = np.r_[0.0, rng.normal(size=8 * N - 1)], rng.integers(20, size=8 * N), np.arange(N + 1) * 8
    untidy = sparse.csr_array(parts, shape=(N, 20))
    for matrix in (untidy, sparse.csr_array(untidy.toarray())):
        for part in (matrix.data, matrix.indices, matrix.indptr):
            part.flags.writeable = False
        expected = slow_reference.evaluate_points(matrix.toarray(), LABELS, metric)
        slow_reference.assert_matches(ce.evaluate(matrix, LABELS, metric=metric), expected)
    assert untidy.nnz == 8 * N


def test_stored_zeros_do_not_part_equal_rows():
    points = np.random.default_rng(0).normal(size=(4, 40))[LABELS] * (np.arange(40) % 2)
    places = np.nonzero((points != 0) | (np.random.default_rng(1).random(points.shape) < 0.5))
    matrix = sparse.csr_array((points[places], places), shape=points.shape)
    result = ce.evaluate(matrix, LABELS, metric="cosine")
    assert (result["dunn"], result["energy"], matrix.nnz) == (np.inf, 0, len(places[0]))


def test_large_integers():
    points = np.c_[COUNTS.astype(np.int64), 2**60 + np.arange(N)]
    expected = dict(ce.evaluate(np.c_[COUNTS, np.arange(N)], LABELS))
    assert dict(ce.evaluate(sparse.csr_array(points), LABELS)) == pytest.approx(expected, rel=1e-9)
    points[0, -1] = 0
    with pytest.raises(ValueError, match="row 1, column 40, which float64 cannot hold"):
        ce.evaluate(sparse.csr_array(points), LABELS)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_memory_follows_the_entries(metric):
    narrow = sparse.random_array((600, 60_000), density=1e-3, format="csr", rng=0)
    wide = sparse.csr_array(
        (narrow.data, narrow.indices.astype(np.int64) * 2**20, narrow.indptr), shape=(600, 2**36)
    )
    labels = np.arange(600) // 2
    tracemalloc.start()
    result = ce.evaluate(wide, labels, metric=metric)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # dense centroids over just the columns in use would take 65 MB
    assert dict(result) == pytest.approx(dict(ce.evaluate(narrow, labels, metric=metric)), rel=1e-9)


def changed(row, value):
    points = POINTS.copy()
    points[row, slice(None) if value == 0 else 3] = value
    return sparse.csc_array(points)


@pytest.mark.parametrize(
    ("points", "options", "error", "message"),
    [
        (changed(7, np.nan), {}, ValueError, "nan at row 7, column 3"),
        (changed(7, 1e308), {}, ValueError, "too far apart"),
        (changed(7, 0), {"metric": "cosine"}, ValueError, "Row 7 of X is all 0"),
        (changed(7, 1), {"metric": "chebyshev"}, ValueError, "not chebyshev"),
        (changed(7, 1), {"metric_params": {"w": np.ones(40)}}, ValueError, "not weighted euclidean"),
        (changed(7, 1), {"backend": "cupy"}, ValueError, "Sparse points run on the CPU"),
        (changed(7, 1).astype(complex), {}, TypeError, "complex"),
        (sparse.coo_array(np.ones(N)), {}, ValueError, "two dimensions"),
        (kneighbors_graph(POINTS, 5, mode="distance"), {"metric": "precomputed"}, TypeError, "not zeros"),
        (kneighbors_graph(POINTS, 5, mode="distance"), {}, ValueError, "graph of neighbours"),
        (kneighbors_graph(POINTS, 5, include_self=True), {}, ValueError, "graph of neighbours"),
        (kneighbors_graph(POINTS[np.arange(N) % 33], 5, mode="distance") != 0, {}, ValueError, "graph of"),
        (sparse.triu(kneighbors_graph(POINTS, 5, mode="distance")), {}, ValueError, "graph of neighbours"),
    ],
)
def test_refusals(points, options, error, message):
    with pytest.raises(error, match=message):
        ce.evaluate(points, LABELS, **options)


def test_square_points_pass_and_a_graph_warns():
    graph, square = kneighbors_graph(POINTS, 5, mode="distance"), POINTS[:, :N]
    with pytest.warns(UserWarning, match="graph of neighbours"):
        ce.silhouette_score(graph + graph.T, LABELS)
    assert ce.dunn_score(sparse.csr_array(square), LABELS) == pytest.approx(ce.dunn_score(square, LABELS))


def test_sweep_and_scorer():
    matrix, estimator = sparse.csr_array(POINTS), KMeans(3, n_init=1, random_state=0)
    (result,) = ce.sweep(matrix, estimator, {"n_clusters": [3]}, metric="cosine").values()
    expected = ce.silhouette_score(POINTS, estimator.fit_predict(matrix), metric="cosine")
    assert result["silhouette"] == pytest.approx(expected, abs=1e-9)
    assert ce.scorer("silhouette", metric="cosine")(estimator, matrix) == pytest.approx(expected, abs=1e-9)


@pytest.mark.usefixtures("in_scratch_folder")
def test_the_command():
    points = np.c_[np.zeros(N), POINTS, 1e13 + 100 * LABELS]
    sparse.save_npz("x.npz", sparse.csc_matrix(points))
    np.save("x.npy", points)
    np.save("y.npy", LABELS)
    for options in ("", "--scale", "--scale --metric cityblock"):
        dense = scores(f"x.npy --labels y.npy {options}")
        assert scores(f"x.npz --labels y.npy {options}") == pytest.approx(dense, rel=1e-9)
    assert "column 41 swamps" in run("score x.npz --labels y.npy --rows rows.csv --report x.html").stdout
    assert len(Path("rows.csv").read_text(encoding="utf-8").splitlines()) == N + 1
    assert Path("x.html").read_text(encoding="utf-8").count("<img") == 2
    assert "fills them in" in error_of("x.npz --labels y.npy --scale --metric cosine")
    assert "not zeros" in error_of("x.npz --labels y.npy --metric precomputed")


@pytest.mark.usefixtures("in_scratch_folder")
def test_other_npz_files():
    np.save("y.npy", LABELS)
    np.savez("dense.npz", POINTS)
    np.savez("pickled.npz", format=np.array("csr", object))
    np.savez("beyond.npz", format="csr", shape=(1, 2), data=[1.0], indices=[5], indptr=[0, 1])
    Path("cut.npz").write_bytes(Path("dense.npz").read_bytes()[:100])
    for name in ("dense", "pickled", "beyond", "cut"):
        assert "scipy.sparse.save_npz" in error_of(f"{name}.npz --labels y.npy")


@pytest.mark.usefixtures("in_scratch_folder")
def test_anndata_matrices_that_share_a_name_go_by_their_paths():
    matrices = {"X": POINTS, "layers/X": COUNTS, "layers/both": NEAR, "obsm/both": scattered(4)}
    with pytest.importorskip("h5py").File("x.h5ad", "w") as file:
        file.update(matrices | {"obs/_index": np.arange(N), "obs/leiden": LABELS})
        file["obs"].attrs.update({"_index": "_index", "column-order": ["leiden"]})
    for path, points in matrices.items():
        found = scores(f"x.h5ad --use {path} --labels leiden")["silhouette"]
        assert found == pytest.approx(ce.silhouette_score(points, LABELS), abs=1e-9)
    assert "layers/both, obsm/both" in error_of("x.h5ad --use both --labels leiden")


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_an_estimate_equals_that_of_the_dense_points(metric, monkeypatch):
    # Under cityblock, dense points would otherwise take their exact closed form.
    monkeypatch.setattr("gpu_clustereval.engine.sample_costs.share_of_walk", lambda *_, **__: 1)
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=3000)
    dense = (rng.random((3000, 12)) < 0.2 + 0.6 * np.eye(12)[labels]) * rng.random((3000, 12))
    found, wanted = (
        ce.estimate_silhouette(points, labels, metric=metric, tolerance=0.05)
        for points in (sparse.csr_array(dense), dense)
    )
    assert not found.exact
    assert found.value == pytest.approx(wanted.value, abs=1e-9)
