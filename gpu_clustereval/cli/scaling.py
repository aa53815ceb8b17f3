"""Bring features to one scale, or notice that one of them swamps the rest."""

from types import ModuleType

from scipy.sparse import issparse

from ..files.loading import Loaded
from ..inputs.metrics import Metric
from ..results.printing import percent
from . import dense_scaling, sparse_scaling

SWAMPING_SHARE = 0.9  # of the variance


def check_scalable(metric: Metric) -> None:
    if not dense_scaling.allows(metric):
        raise ValueError(f"--scale standardises the features, which the metric {metric.name} does not allow.")


def standardise(loaded: Loaded, metric: Metric) -> None:
    """Rows of noise count, as they did in the clustering, unless they have a gap and so were not in it."""
    scaling, weights = _scaling_of(loaded), loaded.weights
    loaded.values = scaling.standardised(loaded.values, metric, loaded.noise, weights and weights.working)
    loaded.notes.append(f"Scaled: each feature to {scaling.OUTCOME}" + ", by weight" * bool(weights))


def find_swamping(loaded: Loaded, metric: Metric) -> list[str]:
    scaling, values, names = _scaling_of(loaded), loaded.values, loaded.feature_names
    if not scaling.allows(metric) or metric.whitens or values.ndim != 2 or values.shape[1] < 2:
        return []
    columns, variances = scaling.variances(values, metric, loaded.noise)
    if not variances.max(initial=0) > SWAMPING_SHARE * variances.sum():
        return []
    top = int(variances.argmax())
    name = repr(names[top]) if names else f"column {columns[top]}"
    return [
        f"The scale of {name} swamps the other features: it has {percent(variances[top] / variances.sum())} "
        "of the variance. If the clustering was made on standardised features, add --scale."
    ]


def _scaling_of(loaded: Loaded) -> ModuleType:
    return sparse_scaling if issparse(loaded.values) else dense_scaling
