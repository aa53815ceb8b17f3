"""Run the user's clusterer: an estimator in scikit-learn's style, or a function from X to labels."""

import copy
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs import Weights, borrow, encode_labels
from ..inputs.data.numbers import is_skbio_matrix
from ..inputs.tables.row_names import check_same_rows


def fit_labels(
    clusterer: Any,
    X: Any,
    params: Mapping[str, Any] | None = None,
    seed: int | None = None,
    weights: Weights | None = None,
) -> NDArray[Any]:
    """The labels, on the host, that a copy of the clusterer with these parameters gives to a copy of X.

    `seed` fills in each `random_state` that is still None. X lacks the rows whose `weights` are 0.
    """
    clusterer = as_clusterer(clusterer)
    if is_estimator(clusterer):
        estimator = configured(clusterer, params, seed)
        return _checked(_fit(estimator, X, _weight_argument(estimator, weights)), X)
    arguments = _fresh_params(params) | _weight_argument(clusterer, weights)
    return _checked(_call(_fresh(clusterer), X, arguments, seed), X)


def _weight_argument(clusterer: Any, weights: Weights | None) -> dict[str, Any]:
    """Of a pipeline, the last step gets them."""
    if weights is None:
        return {}
    prefix, final = pipeline_step(clusterer, -1)
    fit = (getattr(final, "fit", None) or final.fit_predict) if is_estimator(final) else final
    if "sample_weight" not in inspect.signature(fit).parameters:
        raise ValueError(
            f"{getattr(final, '__name__', type(final).__name__)} takes no sample_weight, so it would ignore "
            f"{weights.name}. To weigh only the scores, fit it yourself and pass the labelings to compare."
        )
    if prefix:
        from sklearn import get_config

        prefix = "" if get_config()["enable_metadata_routing"] else prefix
    return {f"{prefix}sample_weight": weights.values[weights.values > 0]}


@contextmanager
def noting(where: str) -> Iterator[None]:
    """Says in which of many fits an error arose."""
    try:
        yield
    except Exception as error:
        error.add_note(f"This arose {where}.")
        raise


def configured(estimator: Any, params: Mapping[str, Any] | None, seed: int | None) -> Any:
    """A copy with these parameters, not yet fitted."""
    estimator = _fresh(estimator)
    _set_parameters(estimator, _fresh_params(params))
    if seed is not None:
        unset = [name for name, value in parameters_of(estimator).items() if value is None]
        _set_parameters(estimator, {name: seed for name in unset if name.split("__")[-1] == "random_state"})
    return estimator


def as_clusterer(clusterer: Any) -> Any:
    """The estimator or function to run, or a TypeError."""
    if isinstance(clusterer, type):
        raise TypeError(f"clusterer is a class. Pass an instance, such as {clusterer.__name__}().")
    if inspect.ismethod(clusterer) and clusterer.__name__ == "fit_predict":
        return clusterer.__self__
    if not (is_estimator(clusterer) or callable(clusterer)):
        raise TypeError(
            "clusterer must be an estimator with fit or fit_predict, or a function from X to labels, "
            f"not a {type(clusterer).__name__}."
        )
    return clusterer


def is_estimator(clusterer: Any) -> bool:
    return hasattr(clusterer, "fit") or hasattr(clusterer, "fit_predict")


def parameters_of(clusterer: Any) -> dict[str, Any]:
    """An estimator's parameters, nested ones too, or a function's after X, with None for no default."""
    if is_estimator(clusterer):
        return dict(clusterer.get_params() if hasattr(clusterer, "get_params") else vars(clusterer))
    try:
        after_data = list(inspect.signature(clusterer).parameters.values())[1:]
    except ValueError:  # compiled functions may hide their signature
        return {}
    return {
        each.name: None if each.default is each.empty else each.default
        for each in after_data
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }


def pipeline_step(estimator: Any, at: int) -> tuple[str, Any]:
    """The estimator that begins (0) or ends (-1) a pipeline, after the prefix of its parameters."""
    prefix = ""
    while isinstance(getattr(estimator, "steps", None), list):
        name, estimator = estimator.steps[at]
        prefix += f"{name}__"
    return prefix, estimator


def takes_matrix(clusterer: Any) -> bool:
    return bool(matrix_parameter(clusterer, {}))


def matrix_parameter(clusterer: Any, params: Mapping[str, Any]) -> str:
    """Which of its parameters, or of these, says that X holds distances or similarities. Empty if none."""
    prefix, clusterer = pipeline_step(clusterer, 0)
    if not (is_estimator(clusterer) or callable(clusterer)):  # a step may be "passthrough"
        return ""
    own = parameters_of(clusterer)
    for name in ("metric", "affinity", "kernel"):
        value = params.get(prefix + name, own.get(name))
        if isinstance(value, str) and value.startswith("precomputed"):
            return name
    return ""


def as_plain(X: Any) -> Any:
    """scikit-bio's matrix as a square array, which every clusterer of distances takes."""
    return as_square(X.data) if is_skbio_matrix(X) else X


def as_square(distances: Any) -> Any:
    from scipy.spatial.distance import squareform  # slow to import

    return squareform(distances) if distances.ndim == 1 else distances


def _fresh(value: Any) -> Any:
    if hasattr(type(value), "__sklearn_clone__"):
        return value.__sklearn_clone__()
    return copy.deepcopy(value)


def _fresh_params(params: Mapping[str, Any] | None) -> dict[str, Any]:
    """A value may itself be an estimator, such as a step for a pipeline."""
    return {name: _fresh(value) for name, value in (params or {}).items()}


def copy_of(X: Any) -> Any:
    """Some clusterers work in place, and X is still to be scored."""
    return X.clone() if hasattr(type(X), "clone") else copy.deepcopy(X)


def _call(function: Any, X: Any, params: dict[str, Any], seed: int | None) -> Any:
    if seed is not None and (parameters_of(function) | params).get("random_state", 0) is None:
        params["random_state"] = seed
    return function(copy_of(X), **params)


def _fit(estimator: Any, X: Any, arguments: dict[str, Any]) -> Any:
    if hasattr(estimator, "fit_predict"):
        return estimator.fit_predict(copy_of(X), **arguments)
    estimator.fit(copy_of(X), **arguments)
    _, final = pipeline_step(estimator, -1)
    if hasattr(final, "labels_"):
        return final.labels_
    if hasattr(estimator, "predict"):
        return estimator.predict(copy_of(X))
    raise TypeError(f"{type(final).__name__} gives no labels: it has no fit_predict, labels_ or predict.")


def _set_parameters(estimator: Any, params: dict[str, Any]) -> None:
    if hasattr(estimator, "set_params"):
        estimator.set_params(**params)
        return
    for name, value in params.items():
        if not hasattr(estimator, name):
            raise ValueError(f"{type(estimator).__name__} has no parameter {name!r}.")
        setattr(estimator, name, value)


def _checked(labels: Any, X: Any) -> NDArray[Any]:
    check_same_rows(X=X, labels=labels)
    try:
        vector = encode_labels(borrow(labels), None).row_labels
    except (TypeError, ValueError) as error:
        raise type(error)(f"The clusterer did not return usable labels. {error}") from None
    shape = list(getattr(X, "shape", ()))
    if len(shape) == 2 and shape[0] != len(vector):
        raise ValueError(f"The clusterer returned {len(vector)} labels for {shape[0]} rows.")
    return np.array(vector)  # a function may reuse its array
