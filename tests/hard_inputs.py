"""The base case that the hard inputs are made from, and its scores to six digits."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform


def rng():
    return np.random.default_rng(0)


y = np.repeat([0, 1, 2], 20)
X = rng().normal(size=(60, 2)) + 4 * y[:, None]
D = squareform(pdist(X))
V = rng().normal(size=(60, 8)) + 3 * np.eye(8)[y]
Q = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])
BASE = {"silhouette": 0.675859, "davies_bouldin": 0.457661, "calinski_harabasz": 359.497, "dunn": 0.320240}

for _array in (y, X, D, V, Q):
    _array.flags.writeable = False  # so every test also shows that input is never modified


def assert_scores(result, tolerance=2e-6, **scores):
    assert {name: result[name] for name in scores} == pytest.approx(scores, rel=tolerance, abs=0)


def changed(array, index, value):
    copy = array.copy()
    copy[index] = value
    return copy
