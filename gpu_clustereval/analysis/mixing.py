"""How well batches are mixed inside clusters."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.protocol import Backend
from ..engine.problem import Labeling, Problem
from ..engine.runner import Runner
from ..indices.catalogue import listed
from ..inputs import Data, Metric, Selection
from ..inputs.tables.row_names import row_names
from ..results.mixing import BatchMixing
from ..results.scores import Columns
from ..statistics.batch_neighbours import Nearest, Ratio, mixing_of_parts, variety
from ..statistics.mixing import NEIGHBOURHOOD, Batched, batch_widths, neighbourhoods, pooled_widths
from ..statistics.needs import Need
from ..support import Floats, part_of, progress_bar
from ..support.docstrings import COMMON, with_parameters
from .factors import read_factor

MIXING_INDICES = ("batch_silhouette", "bras", "ilisi")
WITHOUT_ANGLES = ("precomputed", "gower", "hamming", "haversine")  # metrics whose rows are not vectors


@with_parameters(COMMON)
def batch_mixing(
    X: Any,
    batch: Any,
    within: Any = None,
    *,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    indices: str | Iterable[str] | None = None,
    noise: Hashable = -1,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> BatchMixing:
    """Measure how well batches are mixed inside clusters, from 0 (apart) to 1, as scib-metrics does.

    Parameters
    ----------
    batch : array-like of shape (n_rows,) or str
        The batch of each row, such as its donor. With an AnnData, this may name a column of `obs`.
    within : array-like of shape (n_rows,) or str, default=None
        The cluster or cell type of each row, or its column of `obs`. With None, all rows are one cluster.
    indices : str or list of str, default=None
        Some of these. None or "all" takes those that suit the input.

        - "batch_silhouette": 1 less the absolute silhouette with the batches as labels, averaged in each
          cluster and then over the clusters.
        - "bras": the same against all other batches, and not the nearest. It always takes the cosine
          distance, so it does not suit distance matrices or the metrics gower, hamming and haversine.
        - "ilisi": the effective number of batches among a row's 90 nearest rows, scaled to run from 0 to 1,
          as the median over the rows. It visits all pairs, and takes far the longest.
    noise : hashable or None, default=-1
        The label in `within` of rows to leave out, also as neighbours. None makes every label a cluster.

    Returns
    -------
    BatchMixing
        A mapping from each index to its value, with tables of the clusters and the batches.

    References
    ----------
    - Luecken et al. (2022), *Benchmarking atlas-level data integration in single-cell genomics*. Nature
      Methods 19, 41-50.
    - For iLISI, Korsunsky et al. (2019), *Fast, sensitive and accurate integration of single-cell data with
      Harmony*. Nature Methods 16, 1289-1296.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> X = [[0], [1], [2], [3], [10], [11], [18], [19]]
    >>> result = ce.batch_mixing(X, list("ababaabb"), within=list("TTTTBBBB"), indices="batch_silhouette")
    >>> result.clusters["label"].tolist(), result.clusters["batch_silhouette"].round(2).tolist()
    (['B', 'T'], [0.13, 0.75])
    """
    runner = Runner(backend, precision, n_jobs, progress)
    problem = Problem(X, metric, metric_params, runner, Selection(use, dims, scale))
    mixing = Mixing(problem, batch, select_mixing(indices, problem.metric))
    return mixing.measure(problem.as_one_cluster() if within is None else problem.read(within, None, noise))


class Mixing:
    """Measures any number of clusterings of one problem's data."""

    def __init__(self, problem: Problem, batch: Any, names: list[str]):
        self._problem, self._batch, self._names = problem, batch, names
        # By noise rows, since they do not depend on the clusters.
        self._ilisi: dict[bytes, tuple[Floats, Nearest]] = {}

    def measure(self, labeling: Labeling) -> BatchMixing:
        problem, partition = self._problem, labeling.partition
        if not partition.n:
            raise ValueError("All rows are noise, so there are no batches to compare.")
        labels, batches = read_factor(problem, "batch", self._batch, partition)
        batched = Batched(partition, batches)
        undefined = {name: reason for name in self._names if (reason := _why_undefined(name, batched))}
        wanted = [name for name in self._names if name not in undefined]
        values, nearest, backend = self._walk(batched, wanted)
        if "bras" in wanted:
            try:
                values["bras"] = 1 - np.abs(self._pooled_widths(batched, backend))
            except ValueError as error:  # the rows suit the user's metric, but one has no direction
                undefined["bras"] = str(error).partition(". ")[0]
        values = {name: values.get(name, np.full(partition.n, np.nan)) for name in self._names}
        scores, clusters, rows = _summarise(batched, values, undefined)
        judged = _judge_batches(batched, labels, nearest)
        return BatchMixing(
            scores, undefined, backend, clusters, rows, row_names(problem.indexed, labeling.given), *judged
        )

    def _walk(self, batched: Batched, wanted: list[str]) -> tuple[dict[str, Floats], Nearest | None, str]:
        """The members' values under the user's metric, their neighbours, and the backend's name."""
        partition = batched.clusters
        needs = Need.NEIGHBOURS if "ilisi" in wanted else Need.SILHOUETTES
        noise_key = partition.noise_key()
        inside = int(np.square(partition.sizes).sum()) // 2 if "batch_silhouette" in wanted else 0
        across = partition.n**2 if "ilisi" in wanted and noise_key not in self._ilisi else 0

        def work(backend: Backend, data: Data) -> tuple[dict[str, Floats], Nearest | None, str]:
            values, nearest = {}, None
            if inside:
                widths = batch_widths(
                    backend, self._problem.source, data, batched, part_of(advance, inside / (inside + across))
                )
                values["batch_silhouette"] = 1 - np.abs(widths)
            if across:
                counts, nearest = neighbourhoods(
                    backend, data, batched, part_of(advance, across / (inside + across))
                )
                self._ilisi[noise_key] = np.clip((counts - 1) / batched.batches.max(), 0, 1), nearest
            if "ilisi" in wanted:
                values["ilisi"], nearest = self._ilisi[noise_key]
            return values, nearest, backend.name

        with progress_bar(self._problem.runner.progress) as advance:
            return self._problem.on_backend(partition, needs, inside + across, work)

    def _pooled_widths(self, batched: Batched, backend: str) -> Floats:
        runner = Runner(backend, n_jobs=self._problem.runner.n_jobs)
        angles = Problem(self._problem.source.values, "cosine", None, runner)
        return angles.on_backend(batched.clusters, Need.NOTHING, 0, partial(pooled_widths, batched=batched))


def select_mixing(indices: str | Iterable[str] | None, metric: Metric) -> list[str]:
    suited = [name for name in MIXING_INDICES if name != "bras" or metric.name not in WITHOUT_ANGLES]
    if indices is None or (names := listed(indices)) == ["all"]:
        return suited
    for name in names:
        if name not in MIXING_INDICES:
            raise ValueError(f"Unknown index of mixing {name!r}. Choose from: {', '.join(MIXING_INDICES)}.")
        if name not in suited:
            raise ValueError(
                f"bras takes the cosines between points, which the metric {metric.name} rules out."
            )
    return names


def _why_undefined(name: str, batched: Batched) -> str | None:
    if not batched.batches.any():
        return "there is only one batch"
    if name == "ilisi":
        return f"it takes at least {NEIGHBOURHOOD} rows" if batched.clusters.n < NEIGHBOURHOOD else None
    return None if batched.scored.any() else "no cluster holds two batches, one of them with two rows"


def _summarise(
    batched: Batched, values: dict[str, Floats], undefined: dict[str, str]
) -> tuple[dict[str, float], Columns, dict[str, Floats]]:
    partition, scores, rows = batched.clusters, {}, {}
    clusters = Columns(label=partition.labels, size=partition.sizes, batches=batched.n_batches)
    for name, of_members in values.items():
        rows[name] = np.full(partition.n_rows, np.nan)
        rows[name][partition.rows_of(np.arange(partition.n))] = of_members
        if name in undefined:
            scores[name], clusters[name] = math.nan, np.full(partition.k, np.nan)
        elif name == "ilisi":
            by_cluster = np.split(of_members[partition.order], partition.starts[1:])
            clusters[name] = np.array(list(map(np.median, by_cluster)))
            scores[name] = float(np.median(of_members))
        else:
            clusters[name] = partition.sum_by_cluster(of_members) / partition.sizes
            scores[name] = float(clusters[name][batched.scored].mean())
    return scores, clusters, rows


def _judge_batches(
    batched: Batched, labels: NDArray[Any], nearest: Nearest | None
) -> tuple[Columns, Columns, Ratio]:
    """Each batch, each batch inside each cluster, and all together."""
    clusters, parts = batched.clusters, batched.parts
    firsts = parts.order[parts.starts]
    batches = Columns(label=labels, size=np.bincount(batched.batches))
    in_clusters = Columns(
        cluster=clusters.labels[clusters.codes[firsts]],
        batch=labels[batched.batches[firsts]],
        size=parts.sizes,
    )
    if nearest is None:
        return batches, in_clusters, Ratio(math.nan, math.nan)
    batches["mixing"], batches["deviation"] = mixing_of_parts(
        nearest, np.zeros_like(clusters.codes), batched.batches
    )
    in_clusters["mixing"], in_clusters["deviation"] = mixing_of_parts(nearest, clusters.codes, parts.codes)
    return batches, in_clusters, variety(nearest, batched.batches)
