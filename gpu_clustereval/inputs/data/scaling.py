"""Bring features to one scale."""

from typing import Any

from scipy.sparse import issparse

from ...support import IN_COMMAND, on_host
from ..labels.weights import Weights
from ..metrics.catalogue import Metric
from . import dense_scaling, sparse_scaling
from .sparse_matrices import as_sparse


def check_scalable(metric: Metric) -> None:
    if metric.preparation not in ("scaled", "unit", "centred_unit") and not metric.whitens:
        raise ValueError(
            f"{_asked()} standardises the features, which the metric {metric.name} does not allow."
        )


def standardised(values: Any, metric: Metric, weights: Weights | None) -> Any:
    """Rows of noise count, as they did in the clustering, unless they have a gap that the metric refuses."""
    check_scalable(metric)
    working = weights.working if weights else None
    if values.ndim != 2:
        raise ValueError(f"{_asked()} takes points of shape (rows, features), not {values.shape}.")
    if not issparse(values):
        return dense_scaling.standardised(on_host(values), metric.takes_blanks, working)
    if metric.preparation != "scaled":
        raise ValueError(
            f"Under {metric.name}, {_asked()} would have to centre sparse features, which fills them in. "
            "Leave it out, or use euclidean, sqeuclidean or cityblock."
        )
    return sparse_scaling.standardised(as_sparse(values, metric), working)


def _asked() -> str:
    return "--scale" if IN_COMMAND.get() else "scale=True"
