"""One-call functions. Each returns a number or raises, and treats -1 as an ordinary label.

`sample_weight`, `counts`, `backend`, `precision` and `n_jobs` mean what they do in `evaluate`.
"""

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

MetricArgument: TypeAlias = str | Callable[..., float]


class SumsOfSquares(NamedTuple):
    tss: float
    sse: float
    ssb: float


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
    """The mean silhouette of the rows, from -1 to 1; higher is better (Rousseeuw, 1987).

    With `sample_size`, it scores the same random rows among themselves as scikit-learn would.
    Other keywords are the metric's parameters.

    >>> round(silhouette_score([[0], [1], [2], [10], [11], [12]], [0, 0, 0, 1, 1, 1]), 6)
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
    """Each row's silhouette, as a NumPy array. Other keywords are the metric's parameters.

    >>> silhouette_samples([[0], [2], [10]], [0, 0, 1]).tolist()
    [0.8, 0.75, 0.0]
    """
    runner = Runner(backend, precision, n_jobs)
    job = _drop_in(_job("silhouette", X, runner, sample_weight, counts, metric, kwds))
    return _run(replace(job, with_widths=True), job.problem.read(labels)).rows["silhouette"]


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
    """Variance between clusters over that within; higher is better (Calinski and Harabasz, 1974).

    >>> calinski_harabasz_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    50.0
    """
    runner = Runner(backend, precision, n_jobs)
    job = _drop_in(_job("calinski_harabasz", X, runner, sample_weight, counts, "euclidean"))
    return _run(job, job.problem.read(labels))["calinski_harabasz"]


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
    """The mean worst ratio of spreads to centroid gap; lower is better (Davies and Bouldin, 1979).

    >>> davies_bouldin_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    0.2
    """
    runner = Runner(backend, precision, n_jobs)
    job = _drop_in(_job("davies_bouldin", X, runner, sample_weight, counts, "euclidean"))
    return _run(job, job.problem.read(labels))["davies_bouldin"]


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
    """The least distance between clusters over the greatest inside one; higher is better (Dunn, 1974).

    >>> dunn_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    4.0
    """
    job = _job("dunn", X, Runner(backend, precision, n_jobs), sample_weight, counts, metric, kwds)
    return _run(job, job.problem.read(labels))["dunn"]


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
    """The total, within-cluster and between-cluster sums of squares, from points or distances.

    >>> sums_of_squares([[0], [2], [10], [12]], [0, 0, 1, 1])
    SumsOfSquares(tss=104.0, sse=4.0, ssb=100.0)
    """
    runner = Runner(backend, precision, n_jobs)
    job = _job(SumsOfSquares._fields, X, runner, sample_weight, counts, metric, kwds)
    return SumsOfSquares(**_run(job, job.problem.read(labels)))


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
    """The sum of every row's distance to its cluster's medoid: the k-medoids loss.

    `distances` is a condensed vector or a square matrix. `medoids` holds one row of each cluster
    in any order, or is None to have them found.

    >>> energy([2, 10, 12, 8, 10, 2], [0, 2], [0, 0, 1, 1])
    4.0
    """
    runner = Runner(backend, precision, n_jobs)
    return _medoid_index("energy", distances, medoids, labels, runner, sample_weight, counts)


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
    """The least distance between medoids over the largest cluster energy. Arguments as for `energy`.

    >>> dunn_medoid([2, 10, 12, 8, 10, 2], [0, 2], [0, 0, 1, 1])
    5.0
    """
    runner = Runner(backend, precision, n_jobs)
    return _medoid_index("dunn_medoid", distances, medoids, labels, runner, sample_weight, counts)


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
    """Davies-Bouldin with medoids in place of centroids. Arguments as for `energy`.

    >>> davies_bouldin_medoid([2, 10, 12, 8, 10, 2], [0, 2], [0, 0, 1, 1])
    0.2
    """
    runner = Runner(backend, precision, n_jobs)
    return _medoid_index("davies_bouldin_medoid", distances, medoids, labels, runner, sample_weight, counts)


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
    """The mean ordinary silhouette of the medoid rows. Arguments as for `energy`.

    >>> round(silhouette_at_medoids([2, 10, 12, 8, 10, 2], [0, 2], [0, 0, 1, 1]), 6)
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
