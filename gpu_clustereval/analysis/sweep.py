"""Fit a clusterer over a grid of parameters, and compare the results."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import product
from typing import Any, TypeAlias

from ..api.evaluation import blaming
from ..engine.job import Job
from ..inputs.labelings import list_within_limit
from ..inputs.numbers import is_skbio_matrix
from ..inputs.seeds import as_seed
from ..results.comparison import Comparison
from ..support.arrays import on_host
from ..support.progress import progress_bar
from .clusterers import as_clusterer, as_plain, as_square, fit_labels, is_estimator, takes_matrix

Grid: TypeAlias = Mapping[str, Iterable[Any]]


def sweep(
    X: Any,
    estimator: Any,
    param_grid: Grid | Iterable[Grid],
    *,
    random_state: Any = 0,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    indices: str | Iterable[str] | None = None,
    noise: Hashable = -1,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Cluster X with every combination of some parameters, and `compare` the labelings on X.

    Parameters
    ----------
    estimator : a clusterer or pipeline in scikit-learn's style, or a function of X and the parameters
        that returns labels. It is not modified.
    param_grid : a mapping from each parameter to the values to try, or a list of such mappings.
    random_state : seeds the estimator, unless it has a seed of its own.

    The others are those of `evaluate`.

    Returns
    -------
    A Comparison with names such as "eps=0.5, min_samples=5". Its `params` maps those to the parameters.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.array([[0], [1], [2], [10], [11], [12]])
    >>> result = sweep(X, lambda X, cut: X[:, 0] > cut, {"cut": [1, 5, 10]})
    >>> result.best(), result.params[result.best()]
    ('cut=5', {'cut': 5})
    """
    job = Job(X, metric, metric_params, indices, backend, precision, n_jobs)
    estimator, seed = as_clusterer(estimator), as_seed(random_state)
    named = _name(list_within_limit(_combinations(param_grid), "param_grid", "combinations"))
    job.check(noise)
    is_condensed = job.source.values.ndim == 1 and not is_skbio_matrix(X)
    X, labelings = as_plain(X), []
    with progress_bar(progress, "fits") as advance:
        for name, params in named.items():
            try:
                # scikit-learn takes only squares. A function gets X as it was given.
                unfold = is_condensed and is_estimator(estimator) and takes_matrix(estimator, params)
                labels = fit_labels(
                    estimator, as_square(on_host(job.source.values)) if unfold else X, params, seed
                )
            except Exception as error:
                error.add_note(f"This arose in the fit with {name}.")
                raise
            with blaming(name):
                labelings.append(job.read(labels, noise=noise))
            advance(1 / len(named))
    return Comparison(dict(zip(named, job.run(labelings, progress), strict=True)), named)


def _combinations(param_grid: Any) -> Iterator[dict[str, Any]]:
    for grid in param_grid if isinstance(param_grid, list | tuple) and param_grid else [param_grid]:
        if not isinstance(grid, Mapping):
            raise TypeError(f"param_grid must map parameters to lists of values, not be {grid!r}.")
        choices = []
        for key, values in grid.items():
            if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
                raise TypeError(f"param_grid[{key!r}] must be a list of values, such as [{values!r}].")
            choices.append(list_within_limit(values, f"param_grid[{key!r}]", "values"))
            if not choices[-1]:
                raise ValueError(f"param_grid[{key!r}] is empty. Give it a value, or leave it out.")
        yield from (dict(zip(grid, values, strict=True)) for values in product(*choices))


def _name(combinations: Iterable[dict[str, Any]]) -> dict[Hashable, dict[str, Any]]:
    named: dict[Hashable, dict[str, Any]] = {}
    for params in combinations:
        name = ", ".join(f"{key}={_spell(value)}" for key, value in params.items()) or "defaults"
        named[f"{name} (#{len(named)})" if name in named else name] = params
    return named


def _spell(value: Any) -> str:
    """Without the rounding errors of a linspace, and on one line."""
    return str(float(f"{value:.12g}")) if isinstance(value, float) else " ".join(str(value).split())
