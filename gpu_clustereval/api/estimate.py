"""Draw rows until the interval is tight, unless the exact silhouette is cheaper."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from ..backends.protocol import Backend
from ..engine.job import Job, Labeling
from ..engine.sample import Sample
from ..engine.sample_costs import DEFAULT_TOLERANCE, counts_for, first_rows, first_share, repays
from ..inputs.data import Data
from ..inputs.partition import Partition
from ..inputs.seeds import as_seed
from ..results.estimate import Estimate
from ..statistics.pairs.sampled import SampledWidths
from ..statistics.plan import Need, Request
from ..support.progress import progress_bar


def estimate_silhouette(
    X: Any,
    labels: Any,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    random_state: Any = 0,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    noise: Hashable = -1,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Estimate:
    """Estimate the silhouette from rows of every cluster, each scored against all rows.

    Parameters
    ----------
    tolerance : rows are drawn until the 95% interval reaches no farther than this to each side.
    random_state : an integer, a NumPy generator, or None for a new sample each time.

    The others are those of `evaluate`.

    Returns
    -------
    An Estimate, with `value`, `low`, `high` and the `rows` that were scored. Where the exact value is
    cheaper, it is that, with an interval of no width. An undefined silhouette is NaN, as in `evaluate`.

    Examples
    --------
    >>> estimate_silhouette([[0], [1], [2], [10], [11], [12]], ["a", "a", "a", "b", "b", "b"])
    silhouette 0.865657, exact, from all 6 rows
    """
    check_tolerance(tolerance)
    seed = as_seed(random_state)
    job = EstimateJob(X, metric, metric_params, "silhouette", backend, precision, n_jobs, False)
    return job.estimate(job.read(labels, None, noise), float(tolerance), seed, progress)


def check_tolerance(tolerance: object) -> None:
    if not (isinstance(tolerance, Real) and 0 < float(tolerance) < 1):
        raise ValueError(
            f"tolerance is half the interval's width, a number above 0 and below 1, not {tolerance!r}."
        )


class EstimateJob(Job):
    """For the index silhouette alone."""

    def _hint(self, requests: list[Request]) -> str:
        return ""

    def estimate(self, labeling: Labeling, tolerance: float, seed: int, progress: bool | None) -> Estimate:
        partition = labeling.partition
        if not self.indices[0].why_undefined(partition):
            rows = first_rows(partition, tolerance)
            if repays(rows, partition, self.source) and (
                found := self._sample(partition, rows, tolerance, seed, progress)
            ):
                return found
        (result,) = self.run([labeling], progress)
        value, reason = result["silhouette"], result.undefined.get("silhouette")
        scored = partition.rows_of(np.arange(0 if reason else partition.n))
        shape = partition.k, partition.coverage
        return Estimate(value, value, value, scored, not reason, reason, result.backend, *shape)

    def _sample(
        self, partition: Partition, rows: int, tolerance: float, seed: int, progress: bool | None
    ) -> Estimate | None:
        unread = Request(partition, Need.NOTHING, None, self.metric)  # or all of a matrix would be checked
        work = partial(self._sample_on, partition, tolerance, seed, progress)
        return self.on_backend([unread], rows * partition.n, work)

    def _sample_on(
        self,
        partition: Partition,
        tolerance: float,
        seed: int,
        progress: bool | None,
        backend: Backend,
        data: Data,
    ) -> Estimate | None:
        """None once the rows that are still needed would cost more than the exact walk."""
        data = data.over(partition.members)
        data.narrow = False  # a full sample is called exact
        # A spawned stream differs from default_rng(seed), which may well have made the data.
        sample = Sample(partition, np.random.default_rng(seed).spawn(1)[0])
        share = first_share(partition.n, tolerance)
        widths = SampledWidths(backend, data, partition, first_rows(partition, tolerance))
        while True:
            members = sample.next_members(counts_for(share, partition.sizes))
            if not repays(len(members), partition, self.source):
                return None
            data.check(partition.rows_of(members))
            with progress_bar(progress, f"{len(members):,} rows") as advance:
                sample.add(members, widths.of(members, advance))
            half = sample.half_width(sample.counts)
            if half <= tolerance:
                break
            share = sample.next_share(share, tolerance)
        value, rows = sample.value(), partition.rows_of(np.sort(sample.members))
        interval = max(-1.0, value - half), min(1.0, value + half)
        shape = partition.k, partition.coverage
        return Estimate(value, *interval, rows, len(rows) == partition.n, None, backend.name, *shape)
