"""The two backends against each other, and arrays that live on the device."""

import numpy as np
import pytest
from cases import TOLERANCES, TUNED_METRICS, blobs
from hard_inputs import D, X, changed, y
from scipy.spatial.distance import pdist
from slow_reference import assert_matches

import gpu_clustereval as ce


def assert_backends_agree(cupy, data, labels, tolerance=1e-9, view=lambda array: array, **options):
    on_cpu = ce.evaluate(view(data), labels, backend="numpy", **options)
    on_gpu = ce.evaluate(view(cupy.asarray(data)), cupy.asarray(labels), backend="cupy", **options)
    assert (on_cpu.backend, on_gpu.backend) == ("numpy", "cupy")
    assert (on_gpu.scores.keys(), on_gpu.clusters.keys()) == (on_cpu.scores.keys(), on_cpu.clusters.keys())
    assert_matches(on_gpu, on_cpu, tolerance)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("metric", [*TUNED_METRICS, "precomputed"])
def test_backends_agree(cupy, metric, dtype):
    points, labels = blobs([150, 64, 65, 30, 2, 1], width=21)
    if metric in ("hamming", "jaccard"):
        points = points > 0
    data = (pdist(points) if metric == "precomputed" else points).astype(dtype)
    params = {"p": 3} if metric == "minkowski" else None
    assert_backends_agree(cupy, data, labels - 1, TOLERANCES[dtype], metric=metric, metric_params=params)


@pytest.mark.parametrize(
    ("data", "view", "metric"),
    [
        (X.T.copy(), lambda array: array.T, "euclidean"),
        (X.astype("f4"), lambda array: array[::-1, ::-1], "cosine"),
        (X.astype("f2"), lambda array: array, "cityblock"),
        (X > 3, lambda array: array, "euclidean"),
        (np.repeat(pdist(X), 3), lambda array: array[1::3], "precomputed"),
        (D, lambda array: array[::-1, ::-1], "precomputed"),
        (np.pad(D, 3).astype("f4"), lambda array: array[3:-3, 3:-3].T, "precomputed"),
    ],
)
def test_device_arrays_of_any_layout(cupy, data, view, metric):
    assert_backends_agree(cupy, data, y, 1e-5, view, metric=metric)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_device_data_stays_there_unchanged(cupy, metric, monkeypatch):
    from gpu_clustereval.backends.cuda.backend import CupyBackend

    points, labels = blobs([100, 60], width=40)
    data = pdist(points) if metric == "precomputed" else points.astype("f4")
    on_device, downloads = cupy.asarray(data), []
    monkeypatch.setattr(CupyBackend, "to_host", lambda _, array: downloads.append(array.size) or array.get())
    ce.evaluate(on_device, labels, metric=metric, backend="cupy")
    assert max(downloads) <= 4 * len(labels)
    np.testing.assert_array_equal(on_device.get(), data)


def test_bad_device_input(cupy):
    with pytest.raises(ValueError, match="nan at row 3, column 1"):
        ce.evaluate(cupy.asarray(changed(X, (3, 1), np.nan)), y, backend="cupy")
    with pytest.raises(ValueError, match="precomputed"):
        ce.evaluate(cupy.asarray(D), y, backend="cupy")
    with pytest.raises(ValueError, match="59 labels"):
        ce.evaluate(cupy.asarray(X), cupy.asarray(y[:-1]), backend="cupy")


def test_launches_check_their_arguments(cupy):
    from gpu_clustereval.backends.cuda.launch import SUM_ROWS

    block, sums = cupy.ones((4, 3)), cupy.zeros(4)
    for wrong in (block.T, block.astype(np.float32), np.ones((4, 3))):
        with pytest.raises(TypeError, match="sum_rows takes"):
            SUM_ROWS(1, wrong, 4, 3, 0, sums)
