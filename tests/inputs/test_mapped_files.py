"""Mapped files are read in pieces and never copied whole."""

import importlib
import tempfile
from functools import partial

import numpy as np
import pytest
from cases import peak_megabytes
from command import error_of, scores
from scipy.spatial.distance import pdist, squareform

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu import matrix_layouts, product
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.backends.cpu.compiled.stored import StoredSource
from gpu_clustereval.inputs.data import dense_scaling
from gpu_clustereval.inputs.data.points import Points
from gpu_clustereval.inputs.metrics import whitening
from gpu_clustereval.inputs.metrics.catalogue import resolve_metric


def clusters(n, width, k=4, dtype="float32"):
    random = np.random.default_rng(3)
    labels = random.integers(k, size=n)
    return random.normal(size=(k, width)).astype(dtype)[labels] + random.random((n, width), dtype), labels


@pytest.fixture
def mapped(tmp_path):
    def save(values):
        np.save(tmp_path / "data.npy", values)
        return np.load(tmp_path / "data.npy", mmap_mode="r")

    return save


@pytest.mark.parametrize("square", [False, True])
def test_a_matrix_is_read_from_front_to_back(square, mapped, monkeypatch, force):
    points, labels = clusters(600, 3, k=20, dtype="float64")
    matrix = mapped(squareform(pdist(points)) if square else pdist(points))
    read, starts = StoredSource.of_matrix, []

    def record(matrix, rows, columns):
        starts.extend(8 * (rows * 600 if square else rows * (1199 - rows) // 2))
        return read(matrix, rows, columns)

    force(compiled=True)
    monkeypatch.setattr(StoredSource, "of_matrix", record)
    monkeypatch.setattr(matrix_layouts, "STRETCH_BYTES", 100_000)
    found = ce.evaluate(matrix, labels, metric="precomputed", n_jobs=1)
    assert len(starts) == len(set(starts)) == 600
    assert (np.maximum.accumulate(starts) - starts).max() < 100_000
    assert found.scores == pytest.approx(ce.evaluate(points, labels, indices=list(found)).scores, rel=1e-9)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_euclidean_walk_prepares_a_block_at_a_time(dtype, mapped, monkeypatch):
    points, labels = clusters(3000, 400, dtype=dtype)
    monkeypatch.setattr("gpu_clustereval.backends.cpu.backend.NumpyBackend.tile_side", 128)
    monkeypatch.setattr(NumpyBackend, "block_size", 2**14)
    monkeypatch.setattr(product, "HELD_BUDGET", 10**6)
    options, file = {"indices": "silhouette", "n_jobs": 1}, mapped(points)
    expected = ce.evaluate(points, labels, **options)
    found, megabytes = peak_megabytes(lambda: ce.evaluate(file, labels, **options))
    assert megabytes < 0.6 * points.nbytes / 1e6
    np.testing.assert_array_equal(found.rows["silhouette"], expected.rows["silhouette"])


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_whitening_is_fitted_in_blocks(metric, mapped, monkeypatch):
    points = clusters(100_000, 8, dtype="float64")[0]
    monkeypatch.setattr(whitening, "HOST_STEP", 2**13)
    monkeypatch.setattr(whitening, "CENTRE_SAMPLE", 2**13)
    file, backend = mapped(points), NumpyBackend(1, threadable=False)
    fitted, megabytes = peak_megabytes(lambda: Points(file, resolve_metric(metric, None), backend, False))
    assert megabytes < points.nbytes / 4e6
    given = {"V": points.var(axis=0, ddof=1), "VI": np.linalg.inv(np.cov(points.T))}
    key = "V" if metric == "seuclidean" else "VI"
    found = np.ldexp(fitted.distances(np.arange(9), np.arange(9)), fitted.unit_exponent)
    np.testing.assert_allclose(found, squareform(pdist(points[:9], metric, **{key: given[key]})), rtol=1e-9)


@pytest.mark.usefixtures("in_scratch_folder")
@pytest.mark.parametrize(
    ("metric", "indices", "scale"),
    [
        ("euclidean", "calinski_harabasz,davies_bouldin", False),
        ("euclidean", "calinski_harabasz,davies_bouldin", True),
        ("cosine", "silhouette", False),
    ],
)
def test_the_command_does_not_copy_a_point_file(metric, indices, scale, mapped, monkeypatch):
    points, labels = clusters(30_000, 256)
    mapped(points)
    np.save("labels.npy", labels)
    monkeypatch.setattr(dense_scaling, "HELD_VALUES", 10**6)
    arguments = f"data.npy --labels labels.npy --jobs 1 --metric {metric} --indices {indices}"
    importlib.import_module("gpu_clustereval.cli.scoring")  # or its imports would count
    found, megabytes = peak_megabytes(lambda: scores(arguments + " --scale" * scale))
    assert megabytes < points.nbytes / 2e6
    if scale:
        points = (points - points.mean(axis=0, dtype=float)) / points.std(axis=0, dtype=float)
    expected = ce.evaluate(points, labels, metric=metric, indices=indices.split(","))
    assert found == pytest.approx(expected.scores, rel=1e-9)


@pytest.mark.usefixtures("in_scratch_folder")
@pytest.mark.parametrize(
    ("options", "most_bytes"),
    [("--indices davies_bouldin", 36), ("--metric cosine --indices silhouette", 95)],
)
def test_the_command_holds_few_values_for_a_row(options, most_bytes, mapped, monkeypatch):
    points, labels = clusters(1_000_000, 2, k=10)
    mapped(points)
    np.save("labels.npy", labels - 1.0)
    monkeypatch.setattr(NumpyBackend, "block_size", 2**15)
    importlib.import_module("gpu_clustereval.cli.scoring")
    assert peak_megabytes(lambda: scores(f"data.npy --labels labels.npy --jobs 1 {options}"))[1] < most_bytes


def test_neither_unaligned_points_nor_large_integers_are_copied(monkeypatch):
    monkeypatch.setattr(product, "HELD_BUDGET", 0)
    points, labels = clusters(20_000, 128)
    whole = (points * 100).astype(np.int64)
    unaligned = np.ndarray(whole.shape, np.int64, b"." + whole.tobytes(), offset=1)  # as after a short header
    options = {"tolerance": 0.1, "n_jobs": 1}
    expected = ce.estimate_silhouette(whole, labels, **options).value
    for values in (unaligned, whole << 50):
        found, megabytes = peak_megabytes(partial(ce.estimate_silhouette, values, labels, **options))
        assert found.value == pytest.approx(expected, abs=1e-9)
        assert megabytes < whole.nbytes / 2e6


@pytest.mark.parametrize("dtype", ["<f8", ">f8"])
def test_too_wide_a_range_is_refused_in_either_byte_order(dtype, mapped):
    points, labels = clusters(20, 2, dtype="float64")
    points[0] = 1e308
    with pytest.raises(ValueError, match="too far apart"):
        ce.evaluate(mapped(points.astype(dtype)), labels)


@pytest.mark.usefixtures("in_scratch_folder")
def test_scale_says_where_it_lacks_room(mapped, monkeypatch):
    points, labels = clusters(20, 2)
    mapped(points)
    np.save("labels.npy", labels)
    monkeypatch.setattr(dense_scaling, "HELD_VALUES", 10)
    monkeypatch.setattr(tempfile, "tempdir", "absent")
    assert "Set TMPDIR" in error_of("data.npy --labels labels.npy --scale")
