"""Data on which bounds are easily wrong, and the comparison of a pruned walk with the full one."""

import numpy as np
import pytest
from cases import TOLERANCES, blobs

import gpu_clustereval as ce
from gpu_clustereval.statistics.cluster_sums.pruning import pruned_walk as pruning
from gpu_clustereval.support.forcing import FORCED


def _sizes(rng):
    return [1, 1, 2, *rng.integers(2, 12, 8), *rng.integers(15, 40, 3), *rng.integers(75, 110, 2)]


def uneven(rng):
    return blobs(_sizes(rng), rng.choice([1, 2, 5, 40]), rng.integers(99), rng.choice([0.5, 3, 30]))


def shells(rng):
    points, labels = blobs([80] * 5, 3, rng.integers(99), 0)
    radii = (1 + labels) * (1 + 0.02 * rng.normal(size=len(labels)))
    return points * (radii / np.linalg.norm(points, axis=1))[:, None], labels


def heavy_tails(rng):
    points, labels = blobs(_sizes(rng), 3, rng.integers(99))
    return points + rng.standard_cauchy(points.shape) ** 3 / 100, labels


def ties(rng):
    """A grid in squares, and clusters of equal rows, two of which coincide."""
    grid = np.indices((18, 18)).reshape(2, -1).T
    labels = grid[:, 0] // 3 * 6 + grid[:, 1] // 3
    equal = np.repeat([[30, 30], [30, 30], [30, 34], [34, 30]], 3, axis=0)[3 * rng.integers(2) :]
    return np.vstack([grid, equal]) + 1.0, np.append(labels, 36 + np.arange(len(equal)) // 3)


def tight_and_far(rng):
    """Two groups of clusters, which are far apart beside their own width."""
    points, labels = blobs(_sizes(rng), 3, rng.integers(99))
    return points * 10.0 ** -rng.integers(1, 6) + 1000 + 500 * (labels[:, None] % 2), labels


def stretched(rng):
    points, labels = blobs([80] * 5, 4, rng.integers(99), 0)
    shapes = rng.normal(size=(5, 4, 4)) * [10, 1, 0.1, 0.01]
    return np.einsum("ij,ikj->ik", np.exp(points), shapes[labels]) + 9 * rng.normal(size=(5, 4))[
        labels
    ], labels


def huge_or_tiny(rng):
    points, labels = uneven(rng)
    labels[rng.random(len(labels)) < 0.1] = -1
    return points * 1e30 ** rng.choice([-1, 1]), labels


KINDS = [uneven, shells, heavy_tails, ties, tight_and_far, stretched, huge_or_tiny]


def assert_pruning_changes_nothing(points, labels, most_contenders=2**21, **options):
    def evaluate(prune):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(FORCED, "strategy", "pruned" if prune else "all pairs")
            patch.setattr(pruning, "SAMPLE_ROWS", 20)
            patch.setattr(pruning.PrunedWalk, "_moments_pay", lambda *_: len(labels) % 5)
            patch.setattr(pruning, "MAX_CONTENDERS", most_contenders)
            patch.setattr(pruning, "MAX_FOR_A_ROW", 0)
            return ce.evaluate(points, labels, **(options if prune else options | on_the_cpu))

    on_the_cpu = {"backend": "numpy", "client": None, "precision": "float64"}
    pruned, full, tolerance = evaluate(True), evaluate(False), TOLERANCES[points.dtype.name]
    assert (pruned.plan.strategy, full.plan.strategy) == ("pruned", "all pairs")
    for name, value in full.scores.items():
        floor = tolerance * name.startswith("silhouette")
        assert pruned[name] == pytest.approx(value, rel=tolerance, abs=floor, nan_ok=True), name
    if "silhouette" in full.rows:
        np.testing.assert_allclose(pruned.rows["silhouette"], full.rows["silhouette"], rtol=0, atol=tolerance)
        np.testing.assert_array_equal(pruned.rows["runner_up"], full.rows["runner_up"])
    if "diameter" in full.clusters:
        np.testing.assert_allclose(pruned.clusters["diameter"], full.clusters["diameter"], rtol=tolerance)
