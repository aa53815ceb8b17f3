"""Bring features to one scale."""

from types import ModuleType

from scipy.sparse import issparse

from ..files.loading import Loaded
from ..inputs.metrics import Metric
from . import dense_scaling, sparse_scaling


def check_scalable(metric: Metric) -> None:
    if not dense_scaling.allows(metric):
        raise ValueError(f"--scale standardises the features, which the metric {metric.name} does not allow.")


def standardise(loaded: Loaded, metric: Metric) -> None:
    """Rows of noise count, as they did in the clustering, unless they have a gap and so were not in it."""
    scaling, weights = _scaling_of(loaded), loaded.weights
    loaded.values = scaling.standardised(loaded.values, metric, loaded.noise, weights and weights.working)
    loaded.notes.append(f"Scaled: each feature to {scaling.OUTCOME}" + ", by weight" * bool(weights))


def _scaling_of(loaded: Loaded) -> ModuleType:
    return sparse_scaling if issparse(loaded.values) else dense_scaling
