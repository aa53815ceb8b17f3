"""Score one clustering, or many."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..engine.job import Job
from ..engine.problem import Labeling, Problem
from ..engine.runner import Runner
from ..indices.catalogue import split_external
from ..inputs.interop.anndata import Selection, columns_of
from ..inputs.interop.dask import computed
from ..inputs.labels.labelings import name_labelings
from ..results.comparison import Comparison
from ..results.evaluation import Evaluation
from ..support.docstrings import COMMON, with_parameters
from .truth import read_truth, with_truth


@with_parameters(COMMON)
def evaluate(
    X: Any,
    labels: Any,
    *,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    indices: str | Iterable[str] | None = None,
    medoids: Any = None,
    noise: Hashable = -1,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Evaluation:
    """Score one clustering, exactly.

    Parameters
    ----------
    indices : str or list of str, default=None
        The name of an index, a list of names, or "all" for all that suit the input. None takes those of these
        that suit it: silhouette, silhouette_covered, dunn, calinski_harabasz, davies_bouldin, sse, ssb, tss,
        r_squared, energy, dunn_medoid, davies_bouldin_medoid and silhouette_at_medoids.
    medoids : array-like of shape (n_clusters,), default=None
        One row number from each cluster, in any order, as its central row. With None they are found exactly.

    Returns
    -------
    Evaluation
        A mapping from each index to its score, with tables of the rows and the clusters. An index that this
        clustering does not define is NaN, with its reason in `undefined`.

    See Also
    --------
    compare : Score several clusterings, and pick the best.
    agreement : Score a clustering against true classes.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> ce.evaluate(X, ["a", "a", "a", "b", "b", "b"], indices=["silhouette", "dunn"]).scores
    {'silhouette': 0.8656..., 'dunn': 4.0}
    """
    runner = Runner(backend, precision, n_jobs, progress, client)
    problem = Problem(X, metric, metric_params, runner, Selection(use, dims, scale), sample_weight, counts)
    return Job.of(problem, indices).run([problem.read(labels, medoids, noise)])[0]


@with_parameters(COMMON)
def compare(
    X: Any,
    labelings: Any,
    *,
    truth: Any = None,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    indices: str | Iterable[str] | None = None,
    medoids: Mapping[Any, Any] | None = None,
    noise: Hashable = -1,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Comparison:
    """Score several clusterings of the same data, and pick the best.

    It is faster than a loop over `evaluate`, since the labelings share the distances that are measured.

    Parameters
    ----------
    labelings : mapping, DataFrame, list, 2-D array or str
        Up to 10,000 clusterings, each with a label for every row. A mapping names them by its keys, and a
        DataFrame by its columns. Those of a list, or of an array with one side as long as the data, are named
        0, 1, 2 and so on. With an AnnData, this may be a name or a pattern of columns of `obs`, such as
        "leiden*", or a list of those.
    truth : array-like of shape (n_rows,) or str, default=None
        The true classes, or their column of `obs`. Each labeling's scores then include its `agreement` with
        them, in which noise is a label like any other. They do not change the pick.
    indices : str or list of str, default=None
        The name of an index, a list of names, or "all". None takes the defaults of `evaluate` and `merit`,
        which picks the best. With `truth`, the list may hold indices of `agreement`. If it holds none, the
        defaults of that are added. If it holds only those, no other index is computed.
    medoids : mapping, default=None
        For some or all of the labelings' names, one row number from each cluster. The rest are found exactly.

    Returns
    -------
    Comparison
        A mapping from each name to the `Evaluation` of that labeling. Its `best()` gives the pick.

    See Also
    --------
    sweep : Fit a clusterer over a grid of parameters, and compare the results.
    cuts : Make labelings from a hierarchical clustering.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> result = ce.compare(X, {"halves": [0, 0, 0, 1, 1, 1], "pairs": [0, 0, 1, 1, 2, 2]})
    >>> result.best(), result["halves"]["dunn"]
    ('halves', 4.0)
    """
    runner = Runner(backend, precision, n_jobs, progress, client)
    problem = Problem(X, metric, metric_params, runner, Selection(use, dims, scale), sample_weight, counts)
    named = name_labelings(computed(columns_of(X, labelings), client), problem.n_rows)
    medoids = {} if medoids is None else medoids
    if not isinstance(medoids, Mapping):
        raise TypeError(
            f"medoids must map the names of labelings to rows, but it is a {type(medoids).__name__}."
        )
    for name in medoids:
        if name not in named:
            raise ValueError(f"medoids names {name!r}, but the labelings are: {', '.join(map(repr, named))}.")
    read = {}
    for name, labels in named.items():
        with blaming(name):
            read[name] = problem.read(labels, medoids.get(name), noise, name=f"labelings[{name!r}]")
    return compare_labelings(problem, read, indices, None if truth is None else read_truth(problem, truth))


def compare_labelings(
    problem: Problem,
    labelings: Mapping[Any, Labeling],
    indices: str | Iterable[str] | None,
    truth: Any,
    with_runner_up: bool = True,
) -> Comparison:
    """All of `compare` after its arguments have been read, which the command does from files."""
    indices, external = (indices, []) if truth is None else split_external(indices)
    if external and indices == []:
        job = Job(problem, [])
    else:
        job = Job.of(problem, indices, to_pick=True, with_runner_up=with_runner_up)
    for name, labeling in labelings.items():
        with blaming(name):
            job.affordable(labeling)
    return with_truth(job.compare(labelings), truth, external, problem.runner.backend)


@contextmanager
def blaming(name: Hashable) -> Iterator[None]:
    """Says which labeling is at fault."""
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"Labeling {name!r}: {error}") from None
