"""The mean distances between clusters."""

import bisect
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ..results.evaluation import Evaluation
from ..support.arrays import Floats, Integers
from .drawing import INK, LARGEST, NothingToPlot, largest_clusters, one_at_a_time, set_ticks, shorten, start
from .measuring import SEED, Measurer, distance_name, distance_pieces, measuring

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NUMBERED = 7  # clusters whose cells have room for a number


@one_at_a_time
def plot_cluster_distances(X: Any, evaluation: Evaluation, ax: "Axes | None" = None) -> "Axes":
    """Draw a heat map of the mean distance between the rows of each two clusters. Returns the Axes.

    X is the data that was scored. The diagonal is the mean inside a cluster, and blank for a single row.
    Large data is sampled, and of more than 200 clusters the largest are shown. The title says so.
    """
    with measuring(X, evaluation) as (measurer, partition):
        shown, remark = largest_clusters(partition.sizes)
        sizes, generator = partition.sizes[shown], np.random.default_rng(SEED)
        quota = _quota(sizes, math.isqrt(measurer.affordable_pairs))
        samples = [
            partition.rows_of(
                generator.choice(partition.members_of(cluster), min(size, quota), replace=False)
            )
            for cluster, size in zip(shown, sizes, strict=True)
        ]
        means = _mean_distances(measurer, samples)
    if (means > LARGEST).any():
        raise NothingToPlot("The distances are too large to draw. Rescale the data.")

    sampled = f"estimated from up to {quota:,} random rows of each" if quota < sizes.max() else ""
    ax = start(
        ax, f"Mean {shorten(distance_name(evaluation), 24)} distance between clusters", remark, sampled
    )
    image = ax.imshow(means, cmap="YlGnBu_r", interpolation="nearest", aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="mean distance (dark is near)")
    ax.set(xlabel="cluster", ylabel="cluster")
    for axis in (ax.xaxis, ax.yaxis):
        set_ticks(axis, np.arange(len(shown)), list(partition.labels[shown]), len(shown))
    if len(shown) <= MOST_NUMBERED:
        shades = np.asarray(image.norm(means))
        for row, column in np.argwhere(np.isfinite(means)):
            colour = "white" if shades[row, column] < 0.45 else INK
            number = f"{means[row, column]:.3g}"
            ax.text(column, row, number, color=colour, ha="center", va="center", fontsize="small")
    return ax


def _quota(sizes: Integers, most_rows: int) -> int:
    """The most rows that a cluster may give. The mean inside it takes two."""
    quotas = range(1, sizes.max() + 1)
    return max(2, bisect.bisect_right(quotas, most_rows, key=lambda quota: np.minimum(sizes, quota).sum()))


def _mean_distances(measurer: Measurer, samples: list[Integers]) -> Floats:
    data = measurer.among(np.concatenate(samples))
    counts = np.array([len(sample) for sample in samples])
    starts = np.cumsum(counts) - counts
    by_row = [
        np.add.reduceat(piece, starts, axis=1) for piece in distance_pieces(data, np.arange(counts.sum()))
    ]
    sums = np.add.reduceat(np.concatenate(by_row), starts)
    return np.ldexp(sums / (np.outer(counts, counts) - np.diag(counts)), data.unit_exponent)
