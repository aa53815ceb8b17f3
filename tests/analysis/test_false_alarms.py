"""The null test and the gap statistic find clusters where there are some, and only there."""

import numpy as np
import pytest
from noise_trials import KINDS, by_ward, draw, gap, is_clustered

import gpu_clustereval as ce

SHAPELESS = [kind for kind in KINDS if kind.startswith(("Uniform", "Gaussian"))]
CLEAR = [kind for kind in KINDS if kind.endswith("8 apart")]


def test_noise_is_seldom_called_clustered():
    alarms = [is_clustered(kind, seed) for kind in SHAPELESS for seed in range(3)]
    assert sum(alarms) <= 2  # of 18, at a level of 5%


def test_the_gap_of_noise_seldom_points_to_clusters():
    alarms = [gap(kind, 1).best_k > 1 for kind in SHAPELESS]
    assert not any(alarms)


def test_a_rising_gap_of_stretched_noise_is_checked():
    result = gap("Uniform, stretched and turned", 0)
    assert result.gap[2] - 2 * result.standard_error[2] > result.gap[0]
    assert (result.best_k, result.rule_met) == (1, True)


@pytest.mark.parametrize("kind", CLEAR)
def test_clear_blobs_are_found(kind):
    assert is_clustered(kind, 0)
    assert gap(kind, 0).best_k == KINDS[kind][1]


def test_the_hardest_reference_decides():
    X, keywords = draw("Uniform in a disc", 0), {"n_samples": 9, "indices": ["silhouette", "davies_bouldin"]}
    each = {
        name: ce.null_test(X, lambda X: by_ward(X, 3), reference=name, **keywords)
        for name in ("gaussian", "box", "ball")
    }
    test = ce.null_test(X, lambda X: by_ward(X, 3), **keywords)
    for index, name in test.hardest.items():
        assert test.p_values[index] == max(alone.p_values[index] for alone in each.values())
        assert np.array_equal(test.null_scores[index], each[name].null_scores[index])


@pytest.mark.parametrize(("reference", "kurtosis"), [("gaussian", 3), ("box", 1.8), ("ball", 2)])
def test_samples_have_their_shape_along_the_principal_axes(reference, kurtosis):
    axes, seen = np.array([[3, 4], [-4, 3]]) / 5, []
    X = (np.random.default_rng(0).exponential(size=(20_000, 2)) * [9, 1]) @ axes
    ce.null_test(X, lambda X: seen.append(X) or X[:, 0] > 5, reference=reference, indices="sse", n_samples=1)
    along = (seen[-1] - X.mean(axis=0)) @ axes.T
    assert ((along / along.std(axis=0)) ** 4).mean(axis=0) == pytest.approx([kurtosis] * 2, rel=0.04)
