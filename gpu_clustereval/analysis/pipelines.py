"""Pipelines that make numbers of X, such as of texts. They are scored on what their last step sees."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ..engine.problem import Problem
from ..inputs import Metric, as_numbers, borrow
from ..support import beside, on_host
from .clusterers import copy_of, pipeline_step


def scored_at_last_step(estimator: Any, X: Any, metric: Metric) -> bool:
    """Whether it is a pipeline, and the metric cannot measure X as it is."""
    if not hasattr(estimator, "steps") or metric.name == "gower" or issparse(X):
        return False
    try:
        if isinstance(X, list | tuple):
            as_numbers(X[:1])  # an array of all texts would give each the room of the longest
        values = as_numbers(borrow(X))
    except (TypeError, ValueError):
        return True
    return metric.name != "nan_euclidean" and values.size > 0 and bool(np.isnan(values.min()))


def last_step_input(pipeline: Any, X: Any, fit: bool) -> Any:
    """With `fit`, the steps before the last are fitted to X in place."""
    X = copy_of(X)
    for step in _first_steps(pipeline):
        if fit and hasattr(step, "fit_transform"):
            X = step.fit_transform(X)
        else:
            X = (step.fit(X) if fit else step).transform(X)
    return X


def measurable_rows(problem: Problem) -> NDArray[np.bool_]:
    """A text without any known word gives a row of zeros, which under cosine has no direction."""
    if problem.metric.name != "cosine":
        return np.ones(problem.n_rows, bool)
    with beside(problem.source.values):
        return on_host((problem.source.values != 0).sum(axis=1)).ravel() > 0


def group_by_features(pipeline: Any, named: Mapping[Hashable, Mapping[str, Any]]) -> list[list[Hashable]]:
    """The candidates of a group differ only in the last step."""
    last, _ = pipeline_step(pipeline, -1)

    def is_of_last(key: str, value: Any) -> bool:
        return f"{key}__".startswith(last) and not _first_steps(value)

    groups: dict[frozenset[Any], list[Hashable]] = {}
    for name, params in named.items():
        earlier = ((key, _identity(value)) for key, value in params.items() if not is_of_last(key, value))
        groups.setdefault(frozenset(earlier), []).append(name)
    return list(groups.values())


def _first_steps(estimator: Any) -> list[Any]:
    steps = []
    while isinstance(getattr(estimator, "steps", None), list):
        *first, (_, estimator) = estimator.steps
        steps += [step for _, step in first if step is not None and not isinstance(step, str)]
    return steps


def _identity(value: Any) -> Any:
    """To a vectorizer, 1 is a count and 1.0 a share."""
    try:
        hash(value)
    except TypeError:
        return id(value)
    return type(value), value
