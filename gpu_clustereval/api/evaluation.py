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
from .truth import read_truth, with_truth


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
    X : points of shape (n, features); or, with metric="precomputed", a SciPy condensed vector or a
        square matrix of distances. NumPy, CuPy, PyTorch, JAX, pandas, Polars, Arrow or lists. Points may be
        SciPy sparse. It may also be an AnnData.
    labels : n labels of any hashable kind, in the order of the rows. For an AnnData, also the name of a
        column of `obs`.
    use : the matrix of an AnnData: "X", or a name in `obsm` or `layers`. Needed if it has several.
    dims : how many of the first columns of the points to score. Default: all.
    scale : whether to bring each feature to mean 0 and standard deviation 1 first.
    metric : a name from SciPy or scikit-learn, or a function of two rows. Default: Euclidean.
    metric_params : the metric's parameters, such as p, V or VI.
    indices : a name, a list of names, or "all". Default: those that suit the input.
    medoids : row numbers, one in each cluster, in any order. Default: found exactly.
    noise : the label of rows that belong to no cluster. None makes every label a cluster.
    sample_weight : a weight for each row, of which only the ratios matter. A row of weight 0 is absent.
    counts : in its place, how many equal rows each row stands for.
    backend : "numpy", "cupy" or "auto". GPU_CLUSTEREVAL_BACKEND takes the place of "auto".
    precision : "float32" or "float64". Default: float32 for float32 and float16 points only.
    n_jobs : threads on the CPU. Default: all cores.
    progress : whether to show a bar. Default: for long jobs, on a terminal or in a notebook.
    client : a dask.distributed.Client, whose workers then do the work. X may be a Dask array.

    Returns
    -------
    An Evaluation. An index that this labeling does not define is NaN, with its reason in `undefined`.

    Examples
    --------
    >>> result = evaluate([[0], [1], [2], [10], [11], [12]], ["a", "a", "a", "b", "b", "b"])
    >>> round(result["silhouette"], 6), result["dunn"], result.medoids.tolist()
    (0.865657, 4.0, [1, 4])
    """
    runner = Runner(backend, precision, n_jobs, progress, client)
    problem = Problem(X, metric, metric_params, runner, Selection(use, dims, scale), sample_weight, counts)
    return Job.of(problem, indices).run([problem.read(labels, medoids, noise)])[0]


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
    """Score several clusterings of the same data, which share their walks over the pairs.

    Parameters
    ----------
    labelings : a mapping from names to labels, a DataFrame with a column for each labeling, or a list
        of labelings, which are then named 0, 1, 2 and so on. For an AnnData, also a name or a pattern
        of columns of `obs`, such as "leiden*", or a list of those.
    truth : n true labels. Each labeling's scores then include its `agreement` with them, and `indices`
        may name indices of agreement. The pick does not look at them.
    indices : as for `evaluate`, but the defaults include `merit`, which picks the best.
    medoids : a mapping from some or all of those names to row numbers.

    The others are those of `evaluate`.

    Returns
    -------
    A Comparison, which maps each name to what `evaluate` gives for that labeling.

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> result = compare(X, {"halves": [0, 0, 0, 1, 1, 1], "pairs": [0, 0, 1, 1, 2, 2]})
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
