"""What the page on the architecture adds in its recipes works as it says."""

import sys
from types import ModuleType

import numpy as np
import pytest
from cases import blobs
from scipy.spatial.distance import pdist, squareform
from test_docs import blocks

import gpu_clustereval as ce
from gpu_clustereval.indices.catalogue import CATALOGUE
from gpu_clustereval.indices.internal.record import Index
from gpu_clustereval.inputs.metrics.catalogue import METRICS
from gpu_clustereval.inputs.metrics.distances import OWN_KERNELS
from gpu_clustereval.statistics.needs import Need

POINTS, LABELS = blobs([20, 9, 5])
LABELS[:2] = -1


@pytest.fixture
def recipes(monkeypatch):
    module = ModuleType("recipes")
    monkeypatch.setitem(sys.modules, "recipes", module)  # where pickle looks for the reducer
    exec(blocks("docs/architecture.md", "python"), vars(module))
    return module


@pytest.fixture
def radius(recipes, monkeypatch):
    """The least of the members' greatest distances."""

    def formula(stats):
        found = recipes.farthest(stats._backend, stats._data, stats.partition, lambda share: None)
        return stats.in_user_units(found.min(), 1)

    monkeypatch.setitem(CATALOGUE, "radius", Index("radius", formula, Need.NOTHING, "neither", "A radius."))
    return squareform(pdist(POINTS[2:])).max(axis=1).min()


def test_an_index(recipes, monkeypatch):
    monkeypatch.setitem(CATALOGUE, "worst_silhouette", recipes.WORST)
    result = ce.evaluate(POINTS, LABELS, indices="worst_silhouette")
    assert result["worst_silhouette"] == pytest.approx(ce.silhouette_samples(POINTS[2:], LABELS[2:]).min())


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_a_statistic(metric, radius, shrink_tiles):
    shrink_tiles(8)
    data = pdist(POINTS) if metric == "precomputed" else POINTS
    assert ce.evaluate(data, LABELS, metric=metric, indices="radius")["radius"] == pytest.approx(radius)


def test_a_statistic_on_dask(radius):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 2, "processes": False, "dashboard_address": None}
    scheduler = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        distributed.LocalCluster(
            host="127.0.0.1", protocol="tcp", scheduler_kwargs=scheduler, **options
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        assert ce.evaluate(POINTS, LABELS, indices="radius", client=client)["radius"] == pytest.approx(radius)


def test_a_metric(recipes, monkeypatch):
    monkeypatch.setitem(OWN_KERNELS, "lorentzian", recipes.lorentzian)
    monkeypatch.setitem(METRICS, "lorentzian", recipes.LORENTZIAN)
    distances = pdist(POINTS, lambda first, second: np.log1p(abs(first - second)).sum())
    result = ce.evaluate(POINTS, LABELS, metric="lorentzian")
    expected = ce.evaluate(distances, LABELS, metric="precomputed", indices=list(result))
    assert result.scores == pytest.approx(expected.scores, rel=1e-12)
