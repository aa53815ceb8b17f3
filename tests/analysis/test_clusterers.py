"""Running the user's clusterer."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection

from gpu_clustereval.analysis.clusterers import fit_labels

X = np.random.default_rng(0).normal(size=(60, 4))


class Threshold:
    def __init__(self, at=0.0):
        self.at = at

    def fit(self, data):
        self.labels_ = data[:, 0] > self.at


class Predictor:
    def fit(self, data):
        data -= 5

    def predict(self, data):
        return data[:, 0] > 0.5


@pytest.mark.parametrize(
    ("clusterer", "params"),
    [(Threshold(), {"at": 0.5}), (Predictor(), None), (lambda data, at: data[:, 0] > at, {"at": 0.5})],
)
def test_each_kind_of_clusterer(clusterer, params):
    assert np.array_equal(fit_labels(clusterer, X, params), X[:, 0] > 0.5)


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: KMeans(6, random_state=seed),
        lambda seed: GaussianMixture(6, random_state=seed),
        lambda seed: make_pipeline(
            GaussianRandomProjection(2, random_state=seed), KMeans(6, random_state=seed)
        ),
    ],
)
def test_the_seed_fills_in_only_what_is_unset(make):
    assert np.array_equal(fit_labels(make(None), X, seed=3), make(3).fit_predict(X))
    assert np.array_equal(fit_labels(make(None).fit_predict, X, seed=3), make(3).fit_predict(X))
    assert np.array_equal(fit_labels(make(4), X, seed=3), make(4).fit_predict(X))
    assert not np.array_equal(make(3).fit_predict(X), make(4).fit_predict(X))


def test_the_seed_reaches_a_function():
    def constant(data, random_state=None):
        return [random_state] * len(data)

    assert fit_labels(constant, X, seed=3)[0] == 3
    assert fit_labels(constant, X, {"random_state": 4}, seed=3)[0] == 4
    assert fit_labels(partial(constant, random_state=5), X, seed=3)[0] == 5


def test_nothing_of_the_users_is_modified():
    data, step = X + 5, KMeans(3, random_state=np.random.RandomState(0))
    pipeline = Pipeline([("scale", StandardScaler(copy=False)), ("cluster", KMeans(2))])
    plain = Threshold()
    before = pickle.dumps((data, step, pipeline, plain))
    assert len(set(fit_labels(pipeline, data, {"cluster": step}, seed=0))) == 3
    fit_labels(plain, data, {"at": 5})
    assert pickle.dumps((data, step, pipeline, plain)) == before


def test_labels_on_a_gpu_come_to_the_host(cupy):
    assert fit_labels(lambda data: cupy.asarray(np.arange(60)), X).tolist() == list(range(60))


@pytest.mark.parametrize(
    ("clusterer", "params", "error", "message"),
    [
        (KMeans, None, TypeError, r"instance, such as KMeans\(\)"),
        (np.zeros(60), None, TypeError, "estimator with fit"),
        (PCA(), None, TypeError, "PCA gives no labels"),
        (KMeans(), {"k": 2}, ValueError, "Invalid parameter 'k'"),
        (Threshold(), {"k": 2}, ValueError, "no parameter 'k'"),
        (lambda data: None, None, TypeError, "did not return usable labels"),
        (lambda data: [0, 1], None, ValueError, "2 labels for 60 rows"),
        (lambda data: data[0].sort_values() > 0, None, ValueError, "another order"),
    ],
)
def test_refusals(clusterer, params, error, message):
    with pytest.raises(error, match=message):
        fit_labels(clusterer, pd.DataFrame(X), params)
