"""The metrics: how each one prepares its rows, and which kernel measures between them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from ...support import Floats, on_host
from ...support.limits import MAX_FEATURE_WEIGHT
from .gower import Gower

# What happens to the rows before they are measured:
#   shifted  only differences count, so large integers may be moved
#   scaled   the same, and the data is brought to a safe power of two
#   unit     length one; centred_unit subtracts each row's mean first
#   boolean  1 where nonzero
#   raw      nothing
Preparation = Literal["shifted", "scaled", "unit", "centred_unit", "boolean", "raw"]

TIE = 1e-12  # distances, or sums of them, this close in relative terms count as equal

# Both backends implement these.
TUNED_KERNELS = ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski", "hamming", "jaccard")
# The GPU takes these too, and with feature weights where they accept any.
GPU_METRICS = (
    *TUNED_KERNELS,
    *("cosine", "correlation", "braycurtis", "canberra", "haversine", "nan_euclidean"),
    *("seuclidean", "mahalanobis"),
)
_OTHER_LOOPS = {
    "nan_euclidean": "nan_euclidean",
    "seuclidean": "scaled_euclidean",
    "weighted euclidean": "scaled_euclidean",
    "weighted cityblock": "cityblock",
    **{prefix + name: name for prefix in ("", "weighted ") for name in ("braycurtis", "canberra")},
}


@dataclass(frozen=True)
class Metric:
    name: str
    kernel: str
    preparation: Preparation
    accepts: tuple[str, ...] = ()
    params: Mapping[str, Any] = field(default_factory=dict)
    function: Callable[..., float] | None = None
    gower: Gower | None = None  # once the table has been read

    @property
    def precomputed(self) -> bool:
        return self.kernel == "precomputed"

    @property
    def own_kernel(self) -> bool:
        """Whether it has a form for single pairs, and its distances need no check."""
        return self.kernel in TUNED_KERNELS or self.kernel == "gower"

    @property
    def unweighted_name(self) -> str:
        return self.name.removeprefix("weighted ")

    @property
    def runs_on_gpu(self) -> bool:
        return self.precomputed or self.own_kernel or self.unweighted_name in GPU_METRICS

    @property
    def loop(self) -> str:
        """The CPU's compiled loop for it, if there is one."""
        if self.gower and self.gower.gaps.any():
            return "gower_with_gaps"
        if self.own_kernel and self.kernel != "minkowski":
            return self.kernel
        return _OTHER_LOOPS.get(self.name, "")

    @property
    def takes_blanks(self) -> bool:
        return self.kernel in ("nan_euclidean", "gower")

    @property
    def power(self) -> float:
        """Minkowski's p."""
        return float(self.params.get("p", 2))

    @property
    def whitens(self) -> bool:
        return self.kernel == "whitened"

    @property
    def tie(self) -> float:
        """Distances this close count as equal: 0, unless its arithmetic loses the ties of integer data."""
        keeps_ties = self.precomputed or (self.kernel in TUNED_KERNELS and self.kernel != "minkowski")
        return 0 if keeps_ties and "unit" not in self.preparation else TIE

    @property
    def is_euclidean(self) -> bool:
        """Whether distances between the prepared rows are Euclidean ones, or their squares."""
        return self.kernel in ("euclidean", "sqeuclidean")

    @property
    def squared(self) -> bool:
        """Whether distances are squared Euclidean ones, whose sums have a closed form."""
        return self.kernel == "sqeuclidean"

    def feature_weights(self, width: int) -> Floats:
        """SciPy's `w`, which is 1 for each feature if it is not given."""
        if "w" not in self.params:
            return np.ones(width)
        weights = np.asarray(on_host(self.params["w"]), np.float64)
        if weights.shape != (width,):
            raise ValueError(
                f"w must hold a weight for each of the {width} columns, not shape {weights.shape}."
            )
        if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
            raise ValueError(f"w must hold numbers from 0 upwards, and not only zeros, but it is {weights}.")
        if not 1 / MAX_FEATURE_WEIGHT <= weights.max() <= MAX_FEATURE_WEIGHT:
            raise ValueError(
                f"The greatest weight in w is {weights.max():g}. Rescale them to lie nearer to 1."
            )
        return weights


_BOOLEAN_SCIPY = ("dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
METRICS = {
    metric.name: metric
    for metric in (
        Metric("euclidean", "euclidean", "scaled", ("w",)),
        Metric("sqeuclidean", "sqeuclidean", "scaled", ("w",)),
        Metric("cosine", "sqeuclidean", "unit", ("w",)),
        Metric("correlation", "sqeuclidean", "centred_unit", ("w",)),
        Metric("cityblock", "cityblock", "scaled", ("w",)),
        Metric("chebyshev", "chebyshev", "scaled", ("w",)),
        Metric("minkowski", "minkowski", "scaled", ("p", "w")),
        Metric("hamming", "hamming", "shifted", ("w",)),
        Metric("jaccard", "jaccard", "boolean", ("w",)),
        Metric("precomputed", "precomputed", "raw", ("p",)),
        Metric("seuclidean", "whitened", "shifted", ("V",)),
        Metric("mahalanobis", "whitened", "shifted", ("VI",)),
        Metric("haversine", "haversine", "raw"),
        Metric("nan_euclidean", "nan_euclidean", "scaled"),
        Metric("gower", "gower", "raw", ("w", "asymmetric", "categorical")),
        Metric("matching", "hamming", "boolean"),
        Metric("braycurtis", "scipy", "raw", ("w",)),
        Metric("canberra", "scipy", "raw", ("w",)),
        Metric("jensenshannon", "scipy", "raw"),
        *(Metric(name, "scipy", "boolean", ("w",)) for name in _BOOLEAN_SCIPY),
    )
}
SPELLINGS = {
    "l2": "euclidean",
    "l1": "cityblock",
    "manhattan": "cityblock",
    "infinity": "chebyshev",
    "p": "minkowski",
}
_NAMED_POWERS = {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}


def resolve_metric(metric: str | Callable[..., float] | None, params: Mapping[str, Any] | None) -> Metric:
    params = dict(params or {})
    if callable(metric):
        return Metric(
            getattr(metric, "__name__", "callable") + "()", "scipy", "raw", params=params, function=metric
        )
    name = "euclidean" if metric is None else str(metric).lower()
    found = METRICS.get(SPELLINGS.get(name, name))
    if found is None:
        raise ValueError(
            f"Unknown metric {metric!r}. Choose a callable or one of: {', '.join(sorted(METRICS))}."
        )
    for key in params:
        if key not in found.accepts:
            takes = (" and " if len(found.accepts) < 3 else ", ").join(found.accepts) or "none"
            raise ValueError(f"The metric {found.name} has no parameter {key!r}. It takes {takes}.")
    params = {key: value for key, value in params.items() if value is not None}
    if found.name == "minkowski":
        power = params.setdefault("p", 2)
        if not (isinstance(power, Real) and float(power) > 0):
            raise ValueError(f"minkowski needs a number p above 0, not {power!r}.")
        if float(power) in _NAMED_POWERS:
            found = METRICS[_NAMED_POWERS[float(params.pop("p"))]]
    features = params.get("p", 1) if found.precomputed else 1
    if not (isinstance(features, Real) and float(features).is_integer() and float(features) >= 1):
        raise ValueError(f"With distances, p is the points' number of features, not {features!r}.")
    if "w" in params and found.name != "gower":
        return _weighted(found, params)
    return replace(found, params=params)


def _weighted(metric: Metric, params: dict[str, Any]) -> Metric:
    """The length of a row now depends on the weights, so it is found where they are applied."""
    preparation = "raw" if metric.preparation in ("unit", "centred_unit") else metric.preparation
    return Metric(f"weighted {metric.name}", "scipy", preparation, params=params)
