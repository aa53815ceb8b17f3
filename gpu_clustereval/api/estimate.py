"""Draw rows until the interval is tight, unless the exact silhouette is cheaper."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from ..backends.protocol import Backend
from ..engine.job import Job
from ..engine.problem import Labeling, Problem
from ..engine.runner import Runner
from ..engine.sample import Sample, WeightedSample
from ..engine.sample_costs import DEFAULT_TOLERANCE, first_rows, first_share, repays
from ..inputs import Data, Partition, Selection
from ..inputs.seeds import as_seed
from ..results.estimate import Estimate
from ..statistics.cluster_sums.sampled import SampledWidths
from ..statistics.needs import Need
from ..support import progress_bar
from ..support.docstrings import COMMON, with_parameters


@with_parameters(COMMON)
def estimate_silhouette(
    X: Any,
    labels: Any,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    random_state: Any = 0,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    noise: Hashable = -1,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Estimate:
    """Estimate the mean silhouette from a sample of the rows, with a 95% interval.

    Rows are drawn from every cluster, and each is measured against all rows, in float64 whatever `precision`
    says. Where the exact value is cheaper, as on small data or under cosine, you get that.

    Parameters
    ----------
    tolerance : float, default=0.005
        Rows are drawn until the interval reaches at most this far to each side. It lies between 0 and 1.

    Returns
    -------
    Estimate
        The `value`, with the ends `low` and `high` of its interval. An undefined silhouette is NaN.

    See Also
    --------
    silhouette_score : The exact value, its formula and its paper.

    Examples
    --------
    >>> import numpy as np
    >>> import gpu_clustereval as ce
    >>> labels = np.arange(10_000) % 2
    >>> X = np.random.default_rng(0).normal(size=(10_000, 2)) + 6 * labels[:, None]
    >>> ce.estimate_silhouette(X, labels, tolerance=0.02)
    silhouette about 0.79..., 95% interval 0.7... to 0.8..., from 500 rows
    """
    check_tolerance(tolerance)
    seed = as_seed(random_state)
    runner = Runner(backend, precision, n_jobs, progress)
    problem = Problem(X, metric, metric_params, runner, Selection(use, dims, scale), sample_weight, counts)
    return estimate(problem, problem.read(labels, None, noise), float(tolerance), seed)


def check_tolerance(tolerance: object) -> None:
    if not (isinstance(tolerance, Real) and 0 < float(tolerance) < 1):
        raise ValueError(
            f"tolerance is half the interval's width, a number above 0 and below 1, not {tolerance!r}."
        )


def estimate(problem: Problem, labeling: Labeling, tolerance: float, seed: int) -> Estimate:
    job = Job.of(problem, "silhouette", with_runner_up=False, suggests_estimate=False)
    partition = labeling.partition
    if not job.indices[0].why_undefined(partition):
        rows, work = first_rows(partition, tolerance), partial(_sample, problem, partition, tolerance, seed)
        # With any need, all of a matrix would be checked.
        if repays(rows, partition, problem.source) and (
            found := problem.on_backend(partition, Need.NOTHING, rows * partition.n, work)
        ):
            return found
    (result,) = job.run([labeling])
    value, reason = result["silhouette"], result.undefined.get("silhouette")
    scored = partition.rows_of(np.arange(0 if reason else partition.n))
    return Estimate(
        value, value, value, scored, not reason, reason, result.backend, partition.k, partition.coverage
    )


def _sample(
    problem: Problem, partition: Partition, tolerance: float, seed: int, backend: Backend, data: Data
) -> Estimate | None:
    """None once the rows that are still needed would cost more than the exact walk."""
    data = data.over(partition.members)
    data.float32_ok = False  # a full sample is called exact
    kind = Sample if partition.weights is None else WeightedSample
    # A spawned stream differs from default_rng(seed), which may well have made the data.
    sample = kind(partition, np.random.default_rng(seed).spawn(1)[0])
    share = first_share(partition.n, tolerance)
    widths = SampledWidths(backend, problem.source, data, partition, first_rows(partition, tolerance))
    while True:
        counts = sample.counts_for(share)
        if not repays(int((counts - sample.counts).sum()), partition, problem.source):
            return None
        members, draws = np.unique(sample.next_members(counts), return_inverse=True)
        data.check(partition.rows_of(members))
        with progress_bar(problem.runner.progress, f"{len(members):,} rows") as advance:
            sample.add(members[draws], widths.of(members, advance)[draws])
        half = sample.half_width(sample.counts)
        if half <= tolerance:
            break
        share = sample.next_share(share, tolerance)
    value, rows = sample.value(), partition.rows_of(np.unique(sample.members))
    interval = max(-1.0, value - half), min(1.0, value + half)
    shape = partition.k, partition.coverage
    return Estimate(value, *interval, rows, half == 0, None, backend.name, *shape)
