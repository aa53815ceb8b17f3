"""How far apart each two clusters are."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from ..backends.protocol import Backend
from ..engine.job import Job
from ..engine.problem import Problem
from ..engine.runner import Runner
from ..inputs import Data, Selection
from ..results.advice.cluster_doubts import ClusterDoubts
from ..results.cluster_pairs import ClusterPairs
from ..statistics.between_clusters.cluster_distances import ClusterDistances, measure_clusters
from ..statistics.needs import Need
from ..support import progress_bar
from ..support.docstrings import COMMON, with_parameters
from ..support.limits import MAX_PAIRED_CLUSTERS


@with_parameters(COMMON)
def cluster_pairs(
    X: Any,
    labels: Any,
    *,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    noise: Hashable = -1,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    n_jobs: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> ClusterPairs:
    """Measure how far apart each two clusters are, and name those that may be one.

    It measures every pair of rows in float64, and takes from 2 to 2,000 clusters.

    Returns
    -------
    ClusterPairs
        A table of the exact mean and least distances between the clusters.

    See Also
    --------
    profile : Say what sets each cluster apart.
    plot_cluster_distances : Draw the mean distances.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> ce.cluster_pairs([[0], [1], [2], [10], [11], [12]], ["a", "a", "a", "b", "b", "b"])
    label  other  mean_distance  min_distance  runner_up_share
        a      b             10             8                1
        b      a             10             8                1
    """
    runner = Runner(backend, "float64", n_jobs, progress, client)
    problem = Problem(X, metric, metric_params, runner, Selection(use, dims, scale), sample_weight, counts)
    job, labeling = Job.of(problem, ["silhouette", "merit"]), problem.read(labels, noise=noise)
    partition = labeling.partition
    if partition.k > MAX_PAIRED_CLUSTERS:
        raise ValueError(
            f"cluster_pairs takes at most {MAX_PAIRED_CLUSTERS:,} clusters, not {partition.k:,}. Label the "
            "others as noise, or read each cluster's nearest from evaluate(...).clusters."
        )
    if reason := job.indices[0].why_undefined(partition):
        raise ValueError(f"The clusters cannot be paired: {reason}.")

    def measure(chosen: Backend, data: Data) -> ClusterDistances:
        with progress_bar(progress) as advance:
            return measure_clusters(chosen, data.over(partition.members), partition, advance)

    distances = problem.on_backend(partition, Need.CLUSTER_PAIRS, partition.n**2 // 2, measure)
    return ClusterPairs.of(distances, ClusterDoubts(partition, job.run([labeling])[0], distances))
