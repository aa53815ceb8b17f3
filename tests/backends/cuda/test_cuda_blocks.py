"""No block of threads takes work that grows with the rows. The emulation fails a launch where one would."""

import numpy as np
import pytest
from cases import blobs
from catalogue_checks import assert_all_scores
from hard_inputs import rng
from scipy.spatial.distance import pdist
from slow_reference import assert_matches

import gpu_clustereval as ce
from gpu_clustereval.backends import choice


def test_a_scatter_matrix_is_spread_over_blocks(launches):
    points, labels = blobs([2000, 1001], width=1)
    found, wanted = (
        ce.evaluate(points, labels, indices="trace_wib", backend=name) for name in ("cupy", "numpy")
    )
    assert found.scores == pytest.approx(wanted.scores, rel=1e-12)
    assert sum(blocks for name, blocks in launches if "PRODUCT" in name) == 3


@pytest.mark.parametrize("form", ["columns of a table", "large integers", "equal centroids"])
def test_long_arrays_are_not_reduced_by_one_block(cupy, tune, form):
    tune(largest_block=32**2)
    points, labels = rng().integers(50, size=(200, 4)), np.arange(400) // 200
    points = np.vstack([points, points + (form != "equal centroids")]) + 2**60 * (form == "large integers")
    options = {"indices": ["calinski_harabasz", "sse"]}
    found = ce.evaluate(cupy.asarray(points)[:, :2], labels, backend="cupy", **options)
    assert_all_scores(found, ce.evaluate(points[:, :2], labels, backend="numpy", **options).scores)


@pytest.mark.parametrize("metric", ["cityblock", "precomputed"])
def test_many_clusters_are_not_reduced_by_one_block(cupy, tune, metric):
    tune(largest_block=14**2)
    points, labels = rng().normal(size=(125, 1)), np.arange(125) % 118
    data = pdist(points) if metric == "precomputed" else points
    options = {"metric": metric, "indices": ["silhouette", "dunn", "sse"]}
    found, wanted = (ce.evaluate(data, labels, backend=name, **options) for name in ("cupy", "numpy"))
    assert_matches(found, wanted)


def test_a_card_with_a_display_leaves_the_widest_points_to_the_cpu(cupy, monkeypatch):
    if not cupy.cuda.Device().attributes.get("KernelExecTimeout"):
        pytest.skip("takes a card that serves a display")
    monkeypatch.delenv(choice.DEFAULT_VARIABLE)
    points, labels = cupy.asarray(rng().normal(size=(4, 70_000))), [0, 0, 1, 1]
    with pytest.warns(UserWarning, match="serves a display.*70,000 features"):
        assert ce.evaluate(points, labels).backend == "numpy"
    with pytest.raises(RuntimeError, match="serves a display"):
        ce.evaluate(points, labels, backend="cupy")
