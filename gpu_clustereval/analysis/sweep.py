"""Fit a clusterer over a grid of parameters, and compare the results."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..api.evaluation import blaming
from ..backends.protocol import Backend
from ..engine.job import Job
from ..engine.problem import Problem
from ..engine.runner import Runner
from ..indices.catalogue import listed, select_indices
from ..inputs import Data, Selection, encode_labels, resolve_metric
from ..inputs.data.shapes import implied_metric
from ..inputs.interop.anndata import column_of
from ..inputs.interop.dask import computed
from ..inputs.labels.labelings import list_within_limit
from ..inputs.seeds import as_seed
from ..inputs.tables.row_names import check_same_rows, row_names
from ..results.comparison import Comparison
from ..results.evaluation import Evaluation
from ..statistics.needs import Need
from ..support import Floats, numbered, on_host, progress_bar, spans
from ..support.docstrings import FITTING, with_parameters
from .clusterers import (
    as_clusterer,
    as_plain,
    as_square,
    configured,
    fit_labels,
    is_estimator,
    matrix_parameter,
    noting,
    pipeline_step,
)
from .pipelines import group_by_features, last_step_input, measurable_rows, scored_at_last_step
from .subsets import as_rows, take_rows

Grid: TypeAlias = Mapping[str, Iterable[Any]]

OWN_FEATURES = (
    "The grid changes steps before the last, so the labelings were scored on different features. Fewer "
    "features tend to score higher. To choose among them, score all the labelings on one matrix with compare."
)


@with_parameters(FITTING)
def sweep(
    X: Any,
    estimator: Any,
    param_grid: Grid | Iterable[Grid],
    *,
    random_state: Any = 0,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    indices: str | Iterable[str] | None = None,
    noise: Hashable = -1,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Fit a clusterer with every combination of some parameters, and compare the labelings.

    Parameters
    ----------
    X : array-like, sparse matrix, DataFrame, AnnData or list
        Points or distances, as for `evaluate`. The scores are taken on `X`, even if a pipeline rescales it.
        But if `X` is texts, or has blanks or categories that the metric cannot take, a pipeline is scored on
        what its last step sees.
    estimator : estimator or callable
        A clusterer or pipeline in scikit-learn's style, or a function of `X` and the parameters that returns
        labels. Each fit runs a copy of it on a copy of the data, after `use`, `dims` and `scale`. An
        estimator whose own metric is "precomputed" gets the square matrix of the distances under `metric`.
        Any weights or counts go to it, or to its last step, as `sample_weight`, which it must take.
    param_grid : dict or list of dict
        The values to try for each parameter, or a list of such grids, with up to 10,000 combinations in all.
    indices : str or list of str, default=None
        The name of an index, a list of names, or "all". None takes the defaults of `evaluate` and `merit`,
        which picks the best.

    Returns
    -------
    Comparison
        The labelings under names such as "eps=0.5, min_samples=5". Its `params` maps those to the parameters.

    See Also
    --------
    compare : Compare labelings that you have already.
    scorer : Score in one of scikit-learn's searches.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> import gpu_clustereval as ce
    >>> result = ce.sweep([[0], [1], [2], [10], [11], [12]], KMeans(), {"n_clusters": [2, 3, 4]})
    >>> result.params[result.best()]
    {'n_clusters': 2}
    """
    X, estimator, seed = computed(X, None), as_clusterer(estimator), as_seed(random_state)
    named = _name(list_within_limit(_combinations(param_grid), "param_grid", "combinations"))
    measure = resolve_metric(implied_metric(X, metric), metric_params)
    indices, selection = None if indices is None else listed(indices), Selection(use, dims, scale)
    weights = computed(column_of(X, sample_weight), None), computed(column_of(X, counts), None)
    given, X = X, selection.prepared(X, measure, *weights)
    runner = Runner(backend, precision, n_jobs, progress)

    def score(job: Job, fits: Mapping[Hashable, Callable[[], Any]], rows: Any) -> Comparison:
        labelings = {}
        with progress_bar(progress, "fits") as advance:
            for name, fit in fits.items():
                with noting(f"in the fit with {name}"):
                    labels = _of_all_rows(fit(), job.problem, noise)
                with blaming(name):
                    labelings[name] = job.affordable(job.problem.read(labels, noise=noise).within(rows))
                advance(1 / len(fits))
        return job.compare(labelings)

    if not scored_at_last_step(estimator, X, measure):
        problem = Problem(given, metric, metric_params, runner, selection, *weights, prepared=X)
        job = Job.of(problem, indices, to_pick=True)
        encode_labels([0], noise)  # bad points or arguments must not wait for the fits
        problem.on_backend(problem.as_one_cluster().partition, Need.NOTHING, 0, lambda *_: None)
        fit = partial(
            _fit_as_given,
            estimator,
            _present(as_plain(X), problem),
            problem,
            cache(partial(_square_of, problem)),
            seed,
        )
        fits: dict[Hashable, Callable[[], Any]] = {name: partial(fit, each) for name, each in named.items()}
        return replace(score(job, fits, np.ones(problem.n_rows, bool)), params=named)

    select_indices(indices, measure)  # raises before the first fit
    check_same_rows(X=given, sample_weight=weights[0], counts=weights[1])
    results: dict[Hashable, Evaluation] = {}
    groups = group_by_features(estimator, named)
    for group in groups:
        last_steps: dict[Hashable, Any] = {}
        for name in group:
            with noting(f"in the fit with {name}"):
                pipeline = configured(estimator, named[name], seed)
                if not last_steps:
                    features = last_step_input(pipeline, X, fit=True)
            last_steps[name] = pipeline_step(pipeline, -1)[1]
        problem = Problem(features, metric, metric_params, runner, None, *weights)
        present = _present(features, problem)
        fits = {
            name: partial(fit_labels, step, present, weights=problem.weights)
            for name, step in last_steps.items()
        }
        results |= score(Job.of(problem, indices, to_pick=True), fits, measurable_rows(problem)).evaluations
    evaluations = {name: replace(results[name], row_names=row_names(X, None)) for name in named}
    return Comparison(evaluations, named, data_cautions=(OWN_FEATURES,) if len(groups) > 1 else ())


def _present(X: Any, problem: Problem) -> Any:
    """Rows of weight 0 may hold anything, and would still join the clusters of DBSCAN."""
    if not (problem.weights and problem.weights.n_absent):
        return X
    return take_rows(as_rows(X), np.flatnonzero(problem.weights.values), problem.metric.precomputed)


def _of_all_rows(labels: NDArray[Any], problem: Problem, noise: Hashable) -> NDArray[Any]:
    """From those of the rows that are `_present`."""
    if not (problem.weights and problem.weights.n_absent):
        return labels
    absent = -1 if noise is None else noise
    every = np.full(
        problem.n_rows, absent, int if labels.dtype.kind == "i" and isinstance(absent, int) else object
    )
    every[problem.weights.values > 0] = labels
    return every


def _fit_as_given(
    estimator: Any, X: Any, problem: Problem, square: Callable[[], Floats], seed: int, params: dict[str, Any]
) -> Any:
    """scikit-learn takes distances only as a square. A function gets a condensed vector as it was given."""
    parameter, values = matrix_parameter(estimator, params), problem.source.values
    if parameter and problem.metric.precomputed:
        X = (
            as_square(_present(on_host(values), problem))
            if values.ndim == 1 and is_estimator(estimator)
            else X
        )
    elif parameter == "metric":
        X = square()
    elif parameter and values.shape[0] != values.shape[1]:
        raise ValueError(
            f"The estimator's {parameter} is 'precomputed', so it takes similarities, but X holds points. "
            "Fit it to your own matrix, and score the labelings with compare."
        )
    return fit_labels(estimator, X, params, seed, problem.weights)


def _square_of(problem: Problem) -> Floats:
    """The distances between the rows that are present, for an estimator that takes nothing else."""
    everyone = problem.as_one_cluster().partition

    def measure(_: Backend, data: Data) -> Floats:
        n, data = everyone.n, data.over(everyone.members)
        square = np.empty((n, n))
        for span in spans(n, data.device.block_size // max(n, data.width)):
            table = np.ldexp(
                on_host(data.distances(numbered(span), np.arange(span.start, n))), data.unit_exponent
            )
            # Each pair once, so that rounding leaves it symmetric.
            corner = np.triu(table[:, : len(table)], 1)
            square[span, span.start :], square[span.start :, span] = table, table.T
            square[span, span] = corner + corner.T
        return square

    return problem.on_backend(everyone, Need.NOTHING, 0, measure)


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
