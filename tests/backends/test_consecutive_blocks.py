"""Distance matrices of many clusters are read in blocks."""

import numpy as np
import pytest
import slow_reference
from scipy.spatial.distance import pdist, squareform

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu import matrix_layouts


@pytest.mark.parametrize("block_rows", [1, 7, 512])
@pytest.mark.parametrize("seed", range(8))
def test_blocks_match_the_reference(seed, block_rows, monkeypatch, force):
    force(compiled=True, layout="consecutive blocks")
    monkeypatch.setattr(matrix_layouts, "BLOCK_ROWS", block_rows)
    rng = np.random.default_rng(seed)
    square = squareform(pdist(rng.normal(size=(50, 3))))
    labels = rng.integers(rng.choice([3, 30]), size=50)
    # With most rows as noise, tiles are gathered.
    labels[rng.random(50) < [0, 0.3, 0, 0.3, 0, 0.3, 0.2, 0.7][seed]] = -1
    if seed == 1:
        labels[[0, -1]] = -1
    expected = slow_reference.evaluate(square, labels)
    square[labels < 0] = square[:, labels < 0] = np.nan
    for stored in (square, squareform(square, checks=False)):
        for indices in (None, ["dunn"], ["calinski_harabasz"]):
            found = ce.evaluate(stored, labels, metric="precomputed", indices=indices, backend="numpy")
            slow_reference.assert_matches(found, expected)


def test_many_clusters_are_not_gathered(monkeypatch, force):
    force(compiled=True)
    monkeypatch.setattr("gpu_clustereval.inputs.data.matrices.DistanceMatrix.gather_on_host", None)
    monkeypatch.setattr(matrix_layouts, "SUMS_BUDGET", 0)
    points, labels = np.random.default_rng(0).normal(size=(600, 3)), np.arange(600) % 200
    found = ce.silhouette_score(pdist(points), labels, metric="precomputed", backend="numpy")
    assert found == pytest.approx(ce.silhouette_score(points, labels), rel=1e-12)
