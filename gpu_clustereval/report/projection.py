"""The rows in two dimensions, by classical scaling of their distances to some landmarks."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..inputs import Partition
from ..results.evaluation import Evaluation
from ..results.text.printing import percent
from ..support import Floats, Integers, numbered, on_host, spans
from ..support.docstrings import PLOTS, with_parameters
from .drawing import (
    GREY,
    INK,
    VERBATIM,
    add_legend,
    cluster_colours,
    largest_clusters,
    one_at_a_time,
    shorten,
    start,
)
from .measuring import SEED, Measurer, measuring

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ROWS = 5000
MAX_LANDMARKS = 500
MAX_NAMED = 12
MAX_NUMBERED = 30  # whose labels are as short as numbers
DOUBTFUL_ROWS = 10


@one_at_a_time
@with_parameters(PLOTS)
def plot_projection(X: Any, evaluation: Evaluation, ax: "Axes | None" = None) -> "Axes":
    """Draw the rows in two dimensions, coloured by cluster.

    The layout is classical multidimensional scaling, which for Euclidean points gives the first two principal
    components. The medoids and the ten rows with the lowest silhouettes are marked, if the result has them.
    Beyond 5,000 rows it shows a sample, and the title says so.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import gpu_clustereval as ce
    >>> X, species = load_iris(return_X_y=True)
    >>> ax = ce.plot_projection(X, ce.evaluate(X, species))
    """
    with measuring(X, evaluation) as (measurer, partition):
        shown, remark = largest_clusters(partition.sizes)
        none = np.empty(0, np.intp)
        medoids = none if evaluation.medoids is None else evaluation.medoids[shown]
        doubtful = evaluation.doubtful(DOUBTFUL_ROWS)["row"] if "runner_up" in evaluation.rows else none
        # A sample alone could miss a small cluster.
        one_of_each = medoids if len(medoids) else partition.rows_of(partition.order[partition.starts[shown]])
        marked, pool = np.union1d(one_of_each, doubtful), np.arange(partition.n_rows)
        if evaluation.weights:
            pool = np.flatnonzero(evaluation.weights.values)
        n_rows = len(pool)
        try:
            rows, places, kept, n_landmarks = _project(measurer, pool, marked)
        except ValueError:  # the scores never needed the distances of noise rows, which may be missing
            pool = np.setdiff1d(pool, evaluation.noise_rows)
            rows, places, kept, n_landmarks = _project(measurer, pool, marked)

    ax = start(
        ax,
        "Map of the rows",
        f"it shows {percent(kept)} of how they differ" if kept else "all rows coincide",
        f"a sample of {len(rows):,} of {n_rows:,} rows" if len(rows) < n_rows else "",
        f"axes estimated from {n_landmarks:,} rows" if n_landmarks < len(rows) else "",
    )
    codes = partition.codes_with_noise[rows]
    _draw_rows(ax, codes, codes == partition.k, places)
    if partition.k <= MAX_NAMED or (
        partition.k <= MAX_NUMBERED and max(len(str(each)) for each in partition.labels) < 4
    ):
        centres = places[np.searchsorted(rows, medoids)] if len(medoids) else None
        _name_clusters(ax, partition, codes, places, centres)
    if len(medoids):
        label = f"medoids ({len(shown)} largest clusters)" if remark else "medoid (most central row)"
        size = 45 if len(shown) <= 30 else 9
        x, y = places[np.searchsorted(rows, medoids)].T
        ax.scatter(x, y, size, INK, marker="D", edgecolors="white", lw=size / 50, label=label, zorder=3)
    if len(doubtful):
        x, y = places[np.searchsorted(rows, doubtful)].T
        ax.scatter(x, y, 70, facecolors="none", edgecolors=INK, label="most doubtful rows")
    ax.set(xticks=[], yticks=[])
    ax.margins(0.05, 0.08)
    ax.set_aspect("equal", adjustable="datalim")
    ax.spines[:].set(visible=True, color=GREY)
    add_legend(ax)
    return ax


def _project(measurer: Measurer, pool: Integers, marked: Integers) -> tuple[Integers, Floats, float, int]:
    """Ascending rows, their places, the share of the spread that those keep, and the landmarks' number."""
    pairs = measurer.affordable_pairs
    n_landmarks = len(pool) if len(pool) <= min(MAX_LANDMARKS, math.isqrt(pairs)) else math.isqrt(pairs) // 4
    n_landmarks = min(max(n_landmarks, 3), MAX_LANDMARKS, len(pool))
    count = min(len(pool), MAX_ROWS, max(n_landmarks, pairs // n_landmarks))
    sample = np.random.default_rng(SEED).choice(pool, count, replace=False)
    rows, landmarks = np.union1d(sample, marked), np.sort(sample[:n_landmarks])

    data = measurer.among(rows)
    among = np.searchsorted(rows, landmarks)
    pieces = spans(len(rows), 2**19 // max(len(among), data.width))
    squares = np.concatenate([on_host(data.distances(numbered(span), among)) for span in pieces])
    if not np.isfinite(squares).all():
        raise ValueError("Some distances are not defined.")
    squares /= squares.max() or 1
    if not data.metric.name.endswith(("sqeuclidean", "cosine", "correlation")):  # those are squares already
        squares **= 2
    squares -= squares[among].mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(squares[among] / -2)

    places, kept = np.zeros((len(rows), 2)), 0.0
    for column, (spread, axis) in enumerate(zip(spreads[:-3:-1], axes.T[:-3:-1], strict=True)):
        if spread > 1e-10 * spreads[-1]:  # or it is rounding
            sign = np.sign(axis[np.abs(axis).argmax()])
            places[:, column] = squares @ axis * sign / (-2 * math.sqrt(spread))
            kept += spread / np.abs(spreads).sum()
    return rows, places, round(kept, 9), n_landmarks


def _draw_rows(ax: "Axes", codes: Integers, noise: NDArray[np.bool_], places: Floats) -> None:
    (x, y), size = places.T, float(np.clip(6000 / len(codes), 3, 20))
    style: dict[str, Any] = {"linewidths": 0, "alpha": 0.8, "rasterized": len(codes) > 1000}
    if noise.any():
        ax.scatter(x[noise], y[noise], size, GREY, label="noise", **style)
    ax.scatter(x[~noise], y[~noise], size, cluster_colours(codes[~noise]), **style)


def _name_clusters(
    ax: "Axes", partition: Partition, codes: Integers, places: Floats, medoids: Floats | None
) -> None:
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.8, "linewidth": 0}
    for cluster, label in enumerate(partition.labels):
        x, y = np.median(places[codes == cluster], axis=0) if medoids is None else medoids[cluster]
        name = ax.annotate(shorten(label), (x, y), (0, 8), textcoords="offset points", bbox=box, **VERBATIM)
        name.set(ha="center", fontsize="small", fontweight="bold", in_layout=False)
