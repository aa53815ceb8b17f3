"""One-call functions. Each returns a number or raises, and treats -1 as an ordinary label."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..engine.job import Job
from ..engine.problem import Labeling, Problem
from ..engine.runner import Runner
from ..indices.catalogue import CATALOGUE
from ..inputs import Partition
from ..inputs.data.source import LOOKS_LIKE_DISTANCES
from ..results.evaluation import Evaluation
from ..support import counted, warn
from ..support.docstrings import ONE_CALL, with_parameters

MetricArgument: TypeAlias = str | Callable[..., float]


class SumsOfSquares(NamedTuple):
    """The result of `sums_of_squares`, as a named tuple.

    Attributes
    ----------
    tss : float
        The total sum of squares, which is `sse + ssb`.
    sse : float
        The sum of squares within the clusters, which k-means calls inertia.
    ssb : float
        The sum of squares between the clusters.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> sums = ce.sums_of_squares([[0], [2], [10], [12]], [0, 0, 1, 1])
    >>> round(sums.ssb / sums.tss, 3)
    0.962
    """

    tss: float
    sse: float
    ssb: float


@with_parameters(ONE_CALL)
def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: MetricArgument = "euclidean",
    sample_size: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> float:
    """Compute the mean silhouette of the rows, called as in scikit-learn.

    A row's silhouette is (b - a) / max(a, b), where a is its mean distance to the other rows of its cluster,
    and b that to the rows of the nearest other cluster.

    Parameters
    ----------
    metric : str or callable, default="euclidean"
        A name from SciPy or scikit-learn, "gower", "precomputed" or a function of two rows, as in `evaluate`.
    sample_size : int, default=None
        Score only so many random rows, among themselves. None scores all. It does not go with `counts`.
    random_state : int or numpy.random.RandomState, default=None
        The seed of that sample, which holds the same rows as scikit-learn's.

    Returns
    -------
    float
        The score, from -1 to 1. Higher is better.

    Raises
    ------
    ValueError
        If there is only one cluster or each row is its own, in the data or in the sample.

    See Also
    --------
    silhouette_samples : The silhouette of each row.
    estimate_silhouette : An estimate with a 95% interval, for millions of rows.

    References
    ----------
    - Rousseeuw (1987), *Silhouettes: a graphical aid to the interpretation and validation of cluster
      analysis*. Journal of Computational and Applied Mathematics 20, 53-65.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> round(ce.silhouette_score([[0], [1], [2], [10], [11], [12]], [0, 0, 0, 1, 1, 1]), 6)
    0.865657
    """
    runner = Runner(backend, precision, n_jobs)
    job = _drop_in(_job("silhouette", X, runner, sample_weight, counts, metric, kwds))
    labeling = job.problem.read(labels)
    if sample_size is not None:
        if counts is not None:
            raise ValueError(
                "sample_size does not take counts, as it would draw all copies of a row or none."
            )
        sample = _sample(job.problem.n_rows, sample_size, random_state)
        whole, labeling = labeling.partition, labeling.within(sample)
        _check_sample(whole, labeling.partition)
    return _run(job, labeling)["silhouette"]


@with_parameters(ONE_CALL)
def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: MetricArgument = "euclidean",
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> NDArray[np.float64]:
    """Compute the silhouette of each row, called as in scikit-learn.

    Parameters
    ----------
    metric : str or callable, default="euclidean"
        A name from SciPy or scikit-learn, "gower", "precomputed" or a function of two rows, as in `evaluate`.

    Returns
    -------
    ndarray of shape (n_rows,)
        The silhouettes, from -1 to 1. A row with a negative one is nearer to another cluster than to its own.
        A row of weight 0 has NaN, and one that is alone in its cluster has 0 unless `counts` repeats it.

    Raises
    ------
    ValueError
        If there is only one cluster, or each row is its own.

    See Also
    --------
    silhouette_score : Their mean, and the formula.

    References
    ----------
    - Rousseeuw (1987), *Silhouettes: a graphical aid to the interpretation and validation of cluster
      analysis*. Journal of Computational and Applied Mathematics 20, 53-65.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> ce.silhouette_samples([[0], [2], [10]], [0, 0, 1]).tolist()
    [0.8, 0.75, 0.0]
    """
    runner = Runner(backend, precision, n_jobs)
    job = _drop_in(_job("silhouette", X, runner, sample_weight, counts, metric, kwds))
    return _run(replace(job, with_widths=True), job.problem.read(labels)).rows["silhouette"]


@with_parameters(ONE_CALL)
def calinski_harabasz_score(
    X: Any,
    labels: Any,
    *,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
) -> float:
    """Compute the variance between clusters over that within them, called as in scikit-learn.

    Parameters
    ----------
    X : array-like, sparse matrix or DataFrame
        Points of shape (n_rows, n_features). For distances, use `evaluate`.

    Returns
    -------
    float
        The score, from 0 up. Higher is better. Without any scatter inside the clusters it is infinite, where
        scikit-learn returns 1.

    Raises
    ------
    ValueError
        If there is only one cluster, each row is its own, or all rows are equal.

    References
    ----------
    - Calinski and Harabasz (1974), *A dendrite method for cluster analysis*. Communications in Statistics 3,
      1-27.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> ce.calinski_harabasz_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    50.0
    """
    runner = Runner(backend, precision, n_jobs)
    job = _drop_in(_job("calinski_harabasz", X, runner, sample_weight, counts, "euclidean"))
    return _run(job, job.problem.read(labels))["calinski_harabasz"]


@with_parameters(ONE_CALL)
def davies_bouldin_score(
    X: Any,
    labels: Any,
    *,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
) -> float:
    """Compute the Davies-Bouldin index, called as in scikit-learn.

    A cluster's spread is the mean distance of its rows to its centroid. Two clusters are as alike as the sum
    of their spreads over the distance between their centroids. The index is the mean likeness of each cluster
    to the one that is most like it.

    Parameters
    ----------
    X : array-like, sparse matrix or DataFrame
        Points of shape (n_rows, n_features). For distances, use `davies_bouldin_medoid`.

    Returns
    -------
    float
        The score, from 0 up. Lower is better.

    Raises
    ------
    ValueError
        If there is only one cluster, each row is its own, or two clusters are the same single point.

    References
    ----------
    - Davies and Bouldin (1979), *A cluster separation measure*. IEEE Transactions on Pattern Analysis and
      Machine Intelligence 1, 224-227.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> ce.davies_bouldin_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    0.2
    """
    runner = Runner(backend, precision, n_jobs)
    job = _drop_in(_job("davies_bouldin", X, runner, sample_weight, counts, "euclidean"))
    return _run(job, job.problem.read(labels))["davies_bouldin"]


@with_parameters(ONE_CALL)
def dunn_score(
    X: Any,
    labels: Any,
    *,
    metric: MetricArgument | None = None,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> float:
    """Compute the least distance between rows of two clusters, over the greatest inside one.

    Returns
    -------
    float
        Dunn's index, from 0 up. Higher is better.

    Raises
    ------
    ValueError
        If there is only one cluster, each row is its own, or both distances are 0.

    References
    ----------
    - Dunn (1974), *Well-separated clusters and optimal fuzzy partitions*. Journal of Cybernetics 4, 95-104.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> ce.dunn_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    4.0
    """
    job = _job("dunn", X, Runner(backend, precision, n_jobs), sample_weight, counts, metric, kwds)
    return _run(job, job.problem.read(labels))["dunn"]


@with_parameters(ONE_CALL)
def sums_of_squares(
    X: Any,
    labels: Any,
    *,
    metric: MetricArgument | None = None,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> SumsOfSquares:
    """Compute the total, within-cluster and between-cluster sums of squares, from points or distances.

    Returns
    -------
    SumsOfSquares
        The named tuple `(tss, sse, ssb)`.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> ce.sums_of_squares([[0], [2], [10], [12]], [0, 0, 1, 1])
    SumsOfSquares(tss=104.0, sse=4.0, ssb=100.0)
    """
    runner = Runner(backend, precision, n_jobs)
    job = _job(SumsOfSquares._fields, X, runner, sample_weight, counts, metric, kwds)
    return SumsOfSquares(**_run(job, job.problem.read(labels)))


@with_parameters(ONE_CALL)
def energy(
    distances: Any,
    medoids: Any,
    labels: Any,
    *,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
) -> float:
    """Compute the sum of every row's distance to its cluster's medoid, which is the k-medoids loss.

    Returns
    -------
    float
        The energy. Lower is better among clusterings of the same k, but it falls as k grows.

    See Also
    --------
    evaluate : This and the other medoid indices, also from points.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> distances = [2, 10, 12, 8, 10, 2]  # between the points 0, 2, 10 and 12
    >>> ce.energy(distances, medoids=[0, 2], labels=[0, 0, 1, 1])
    4.0
    """
    runner = Runner(backend, precision, n_jobs)
    return _medoid_index("energy", distances, medoids, labels, runner, sample_weight, counts)


@with_parameters(ONE_CALL)
def dunn_medoid(
    distances: Any,
    medoids: Any,
    labels: Any,
    *,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
) -> float:
    """Compute the least distance between two medoids, over the greatest `energy` of one cluster.

    Returns
    -------
    float
        The score, from 0 up. Higher is better among clusterings of the same k, but it rises as k grows.

    Raises
    ------
    ValueError
        If there is only one cluster, each row is its own, or the ratio is 0/0.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> distances = [2, 10, 12, 8, 10, 2]  # between the points 0, 2, 10 and 12
    >>> ce.dunn_medoid(distances, medoids=[0, 2], labels=[0, 0, 1, 1])
    5.0
    """
    runner = Runner(backend, precision, n_jobs)
    return _medoid_index("dunn_medoid", distances, medoids, labels, runner, sample_weight, counts)


@with_parameters(ONE_CALL)
def davies_bouldin_medoid(
    distances: Any,
    medoids: Any,
    labels: Any,
    *,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
) -> float:
    """Compute the Davies-Bouldin index with medoids in place of centroids.

    Returns
    -------
    float
        The score, from 0 up. Lower is better.

    Raises
    ------
    ValueError
        If there is only one cluster, each row is its own, or two clusters are the same single point.

    See Also
    --------
    davies_bouldin_score : The index with centroids, its formula and its paper.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> distances = [2, 10, 12, 8, 10, 2]  # between the points 0, 2, 10 and 12
    >>> ce.davies_bouldin_medoid(distances, medoids=[0, 2], labels=[0, 0, 1, 1])
    0.2
    """
    runner = Runner(backend, precision, n_jobs)
    return _medoid_index("davies_bouldin_medoid", distances, medoids, labels, runner, sample_weight, counts)


@with_parameters(ONE_CALL)
def silhouette_at_medoids(
    distances: Any,
    medoids: Any,
    labels: Any,
    *,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
) -> float:
    """Compute the mean of the ordinary silhouettes of the medoid rows.

    Returns
    -------
    float
        The score, from -1 to 1. Higher is better.

    Raises
    ------
    ValueError
        If there is only one cluster, or each row is its own.

    See Also
    --------
    silhouette_score : The mean over all rows, its formula and its paper.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> distances = [2, 10, 12, 8, 10, 2]  # between the points 0, 2, 10 and 12
    >>> round(ce.silhouette_at_medoids(distances, medoids=[0, 2], labels=[0, 0, 1, 1]), 6)
    0.79798
    """
    runner = Runner(backend, precision, n_jobs)
    return _medoid_index("silhouette_at_medoids", distances, medoids, labels, runner, sample_weight, counts)


def _medoid_index(
    name: str, distances: Any, medoids: Any, labels: Any, runner: Runner, sample_weight: Any, counts: Any
) -> float:
    job = _job(name, distances, runner, sample_weight, counts, "precomputed")
    return _run(job, job.problem.read(labels, medoids))[name]


def _job(
    names: str | Iterable[str],
    X: Any,
    runner: Runner,
    sample_weight: Any,
    counts: Any,
    metric: MetricArgument | None,
    params: Mapping[str, Any] | None = None,
) -> Job:
    problem = Problem(X, metric, params, runner, None, sample_weight, counts)
    return Job.of(problem, names, with_runner_up=False, with_tables=False)


def _drop_in(job: Job) -> Job:
    """scikit-learn accepts a distance matrix as points, so its stand-ins only warn."""
    if job.problem.metric.name == "euclidean" and job.problem.source.looks_like_distances:
        warn(
            f"{LOOKS_LIKE_DISTANCES} It is scored as points. "
            "For distances, use evaluate with metric='precomputed'."
        )
    return job


def _run(job: Job, labeling: Labeling) -> Evaluation:
    (result,) = job.run([labeling])
    for name, reason in result.undefined.items():
        raise ValueError(f"{name} is undefined: {reason}.")
    return result


def _check_sample(whole: Partition, sample: Partition) -> None:
    """Blames the sample only where all the rows would have a score."""
    why_undefined = CATALOGUE["silhouette"].why_undefined
    if why_undefined(sample) and not why_undefined(whole):
        fault = f"holds only 1 of the {whole.k:,} clusters" if sample.k == 1 else "has no two in one cluster"
        raise ValueError(
            f"The sample of {counted(sample.n, 'row')} {fault}, so it has no silhouette. "
            "Raise sample_size, or leave it out to score all rows."
        )


def _sample(n: int, size: int, random_state: int | np.random.RandomState | None) -> NDArray[np.bool_]:
    if not isinstance(size, int | np.integer) or size < 1:
        raise ValueError(f"sample_size must be a positive integer or None, not {size!r}.")
    if isinstance(random_state, int | np.integer):
        random_state = np.random.RandomState(random_state)
    chosen = np.zeros(n, bool)
    chosen[(random_state or np.random).permutation(n)[:size]] = True
    return chosen
