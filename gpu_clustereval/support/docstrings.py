"""The parameters that public functions share, and the decorator that adds them to their docstrings."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_HEADING = "Parameters\n----------\n"
_SECTION = re.compile(r"^(?=.+\n-{3,}$)", re.MULTILINE)
_ENTRY = re.compile(r"^\**(\w+) : .+(?:\n+ .+)*", re.MULTILINE)


def with_parameters(shared: Mapping[str, str]) -> Callable[[F], F]:
    """Completes a function's Parameters section from `shared`, in the order of its signature.

    The function's own entries take precedence, and state their defaults. Shared ones get the signature's.
    """

    def complete(function: F) -> F:
        if function.__doc__:  # python -OO drops it
            summary, *sections = _SECTION.split(inspect.cleandoc(function.__doc__))
            own = _entries(sections.pop(0)) if sections[0].startswith(_HEADING) else {}
            entries = (
                own.get(name) or _with_default(shared[name], parameter.default)
                for name, parameter in inspect.signature(function).parameters.items()
                if name != "self"
            )
            parameters = _HEADING + "\n".join(entries) + "\n\n"
            function.__doc__ = "".join([summary, parameters, *sections]).rstrip() + "\n"
        return function

    return complete


def _entries(text: str) -> dict[str, str]:
    return {found[1]: found[0] for found in _ENTRY.finditer(text)}


def _with_default(entry: str, default: object) -> str:
    if default is inspect.Parameter.empty:
        return entry
    spelled = f'"{default}"' if isinstance(default, str) else default
    return entry.replace("\n", f", default={spelled}\n", 1)


COMMON = _entries("""
X : array-like, sparse matrix, DataFrame or AnnData
    Points of shape (n_rows, n_features) or, with `metric="precomputed"`, their distances: a square
    matrix, or a condensed vector as from SciPy's `pdist`. Arrays may come from NumPy, CuPy, PyTorch or
    JAX, and tables from pandas, Polars or Arrow. It is never modified.
labels : array-like of shape (n_rows,) or str
    The cluster of each row, as numbers, text or any other hashable values. They are matched to the rows
    by position. With an AnnData, this and any weights may name columns of `obs`.
use : str
    The matrix of an AnnData to take: "X", or a name in `obsm` or `layers`, such as "X_pca". It is needed
    if there are several.
dims : int
    How many of the first columns of the points to take, such as 30 principal components. None takes all.
scale : bool
    Whether to bring each feature to mean 0 and standard deviation 1 first. Points that stay on Dask
    workers have to be standardised beforehand.
metric : str or callable
    How to measure distances: a name from SciPy or scikit-learn such as "cosine", "gower" for a table with
    categories and blanks, "precomputed" if `X` holds distances, or a function of two rows. None means
    Euclidean, or "precomputed" for scikit-bio's `DistanceMatrix`.
metric_params : dict
    The metric's parameters, such as `{"p": 3}` for minkowski, `V` for seuclidean or `VI` for mahalanobis.
    For gower they are `w` (the columns' weights, by name or as a list, where the default is 1 and 0
    leaves one out), `asymmetric` (boolean columns that do not count where both rows are false) and
    `categorical` (columns of categories that look like numbers).
noise : hashable or None
    The label of rows that are in no cluster, which are left out. None makes every label a cluster.
sample_weight : array-like of shape (n_rows,)
    A weight from 0 up for each row, such as a survey weight. Only the ratios matter, and a row of weight
    0 is absent.
counts : array-like of shape (n_rows,)
    In place of `sample_weight`, how many equal rows each row stands for. The result is that of the
    repeated rows.
random_state : int, numpy.random.Generator or None
    The seed of all random draws. None gives new ones each time.
backend : {"auto", "numpy", "cupy"}
    Whether to compute on the CPU ("numpy") or on a GPU ("cupy"). "auto" takes a GPU for large jobs if
    there is one, unless the environment variable `GPU_CLUSTEREVAL_BACKEND` names a backend.
precision : {"float32", "float64"}
    The type to compute in. Scores are within 1e-9 of exact in float64, and within 1e-5 in float32, which
    is faster. None takes float32 only for dense points that are stored as 32-bit or 16-bit floats, and
    that `scale` does not change.
n_jobs : int
    The number of CPU threads. None or -1 means one for each usable core. A thread takes about 10 MB, or
    30 MB for the indices that rank all distances.
progress : bool
    Whether to show a progress bar. With None, it appears after two seconds on a terminal or in a
    notebook.
client : dask.distributed.Client
    A Dask cluster whose workers do the work, on dense points only. `X` and the labels may be Dask
    collections. `n_jobs` then counts the threads of each task, and None means 1.
""")

# The functions that return one score.
ONE_CALL = COMMON | _entries("""
X : array-like, sparse matrix or DataFrame
    Points of shape (n_rows, n_features) or, with `metric="precomputed"`, their distances: a square
    matrix, or a condensed vector as from SciPy's `pdist`.
distances : array-like
    The distances between the rows: a square matrix, or a condensed vector as from SciPy's `pdist`. If
    `medoids` are given, only the distances to them are read and checked.
medoids : array-like of shape (n_clusters,) or None
    One row number from each cluster, in any order. With None, each cluster's medoid is found exactly: the
    row with the least sum of distances to the others.
labels : array-like of shape (n_rows,)
    The cluster of each row, as numbers, text or any other hashable values. Here -1 is an ordinary label.
    To leave noise out, use `evaluate`.
**kwds : dict
    The metric's parameters, such as `p=3` for minkowski.
""")

# The functions that run the user's clusterer.
FITTING = COMMON | _entries("""
clusterer : estimator or callable
    An estimator or pipeline in scikit-learn's style, or a function from `X` to labels. Each fit runs a
    copy of it on a copy of the data, after `use`, `dims` and `scale`.
random_state : int, numpy.random.Generator or None
    The seed of all random draws, and of the clusterer unless it has its own. None gives a new one each
    time.
""")

PLOTS = _entries("""
X : array-like, sparse matrix, DataFrame or AnnData
    The points or distances that were scored. They are measured by the evaluation's metric. If that is
    your own function, a pickled or copied result lacks it, and cannot be drawn.
evaluation : Evaluation
    The result of `evaluate`, or one entry of a `Comparison`.
comparison : Comparison
    The result of `compare` or `sweep`.
ax : matplotlib.axes.Axes
    The axes to draw on. None makes new ones with pyplot.
""")

REPORTS = _entries("""
path : str or path-like
    The file to write.
X : array-like, sparse matrix, DataFrame or AnnData
    The data that was scored. It adds a map of the rows, the clusters' profiles, the test for groups and,
    if the result lacks `merit`, how far apart the clusters are. A Dask array gives no profiles and no
    such measure.
title : str
    The page's heading, in place of the usual one.
notes : sequence of str
    Your own sentences on how it was computed, such as which columns you used.
rows_are : str
    What to call the rows, such as "customers". For an irregular plural, give both forms: "person/people".
""")
