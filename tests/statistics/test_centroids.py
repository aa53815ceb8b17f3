"""The shortcuts to the centroids of dense points keep the digits."""

import numpy as np
import pytest
from cases import TOLERANCES, blobs
from catalogue_checks import assert_all_scores, expected_of_points

import gpu_clustereval as ce
from gpu_clustereval.statistics import blocks

pytestmark = pytest.mark.usefixtures("backend")

NAMES = ["sse", "ssb", "calinski_harabasz", "davies_bouldin", "ratkowsky_lance", "simplified_silhouette"]


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_rows_that_are_summed_in_cluster_order(dtype, shrink_tiles, monkeypatch):
    shrink_tiles(8)
    monkeypatch.setattr(blocks, "SORTED_ROWS_PER_GROUP", 2)
    points, labels = blobs([30, 1, 2, *[5] * 9], width=12)
    order = np.random.default_rng(0).permutation(len(labels))
    points, labels = points[order].astype(dtype), labels[order]
    assert_all_scores(ce.evaluate(points, labels, indices=NAMES), expected_of_points(points, labels))


def test_float32_centroids_a_sliver_of_a_last_digit_apart():
    sizes = np.array([1003, 1013])
    points, labels = np.full((sizes.sum(), 1), 2.0**24 - 2, "f4"), np.repeat([0, 1], sizes)
    points[[0, -1]] += 1  # each centroid lies 1/size above the other rows
    spreads, gap = 2 * (sizes - 1) / sizes**2, np.diff(sizes)[0] / sizes.prod()
    result = ce.evaluate(points, labels, indices=["davies_bouldin"])
    assert result["davies_bouldin"] == pytest.approx(spreads.sum() / gap, rel=1e-9)


@pytest.mark.parametrize("odd_row", [2.0**24 - 1, 1e-7])
def test_float32_rows_with_an_offset(odd_row):
    labels = np.arange(63) % 3
    points = (2.0**24 - 9 + np.random.default_rng(0).integers(3, size=(63, 2)) + labels[:, None]).astype("f4")
    points[0, 0] = odd_row
    assert_all_scores(ce.evaluate(points, labels, indices=NAMES), expected_of_points(points, labels))
