"""An index as a scorer for scikit-learn's searches."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from ..api.agreement import agreement
from ..api.evaluation import evaluate
from ..indices.catalogue import select_indices
from ..indices.external.catalogue import EXTERNAL
from ..inputs.foreign import borrow
from ..inputs.metrics import resolve_metric
from ..inputs.numbers import as_numbers
from ..inputs.shapes import looks_like_distances
from ..results.picking import DEFAULT_INDEX, search_sign
from .clusterers import fit_labels


@dataclass(frozen=True)
class Scorer:
    name: str
    sign: int
    options: dict[str, Any]  # for `evaluate`

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        if self.options["metric"] == "precomputed" and not looks_like_distances(as_numbers(borrow(X))):
            raise ValueError(
                "X is not a square matrix of distances. A search hands over those from held-out rows to "
                "training rows, which cannot be scored. Use sweep."
            )
        # labels_ belongs to the rows of the fit, which need not be these.
        labels = estimator.predict(X) if hasattr(estimator, "predict") else fit_labels(estimator, X, seed=0)
        if self.name not in EXTERNAL:
            return (
                self.sign * evaluate(X, labels, indices=self.name, progress=False, **self.options)[self.name]
            )
        if y is None:
            raise ValueError(f"{self.name} compares with true labels. Pass them to fit as y.")
        return self.sign * agreement(y, labels, indices=self.name, backend=self.options["backend"])[self.name]


def scorer(
    name: str = DEFAULT_INDEX,
    *,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    noise: Hashable = -1,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
) -> Scorer:
    """A `scoring` argument for GridSearchCV and its kin. Greater is better: other indices are negated.

    It scores the labels that the estimator predicts for the rows it is given. One that cannot predict
    clusters those rows afresh. An undefined score is NaN, which a search ranks last.
    An index of `agreement` compares with y. The keywords are those of `evaluate`.

    >>> class Threshold:
    ...     def predict(self, X):
    ...         return [x > 5 for (x,) in X]
    >>> scorer("davies_bouldin")(Threshold(), [[0], [2], [10], [12]])
    -0.2
    """
    if not isinstance(name, str) or name == "all":
        raise ValueError(f"scorer takes the name of one index, such as {DEFAULT_INDEX!r}, not {name!r}.")
    if name not in EXTERNAL:
        select_indices(name, resolve_metric(metric, metric_params))  # raises if it does not suit the metric
    measuring = {"metric": metric, "metric_params": metric_params, "noise": noise}
    running = {"backend": backend, "precision": precision, "n_jobs": n_jobs}
    return Scorer(name, search_sign(name), measuring | running)
