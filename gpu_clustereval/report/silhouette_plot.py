"""The silhouette of every row, by cluster."""

from typing import TYPE_CHECKING

import numpy as np

from ..results.evaluation import Evaluation
from ..results.partitions import partition_of
from ..support.docstrings import PLOTS, with_parameters
from .drawing import (
    INK,
    NothingToPlot,
    add_legend,
    cluster_colours,
    largest_clusters,
    one_at_a_time,
    set_ticks,
    start,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STEPS = 4000  # in all outlines together, which is finer than pixels


@one_at_a_time
@with_parameters(PLOTS)
def plot_silhouettes(evaluation: Evaluation, ax: "Axes | None" = None) -> "Axes":
    """Draw the silhouettes of each cluster's rows, from the best down to the worst.

    Of more than 200 clusters, the largest are shown.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    ValueError
        If the silhouette was not computed, or is undefined.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import gpu_clustereval as ce
    >>> ax = ce.plot_silhouettes(ce.evaluate(*load_iris(return_X_y=True)))
    """
    from matplotlib.collections import PolyCollection

    try:
        evaluation.doubtful(0)
    except ValueError as error:
        missing = "silhouette" not in evaluation.rows
        raise NothingToPlot("Add 'silhouette' to indices for this plot." if missing else str(error)) from None
    partition = partition_of(evaluation)
    widths = np.delete(evaluation.rows["silhouette"], evaluation.noise_rows)
    shown, remark = largest_clusters(partition.sizes)
    sizes = partition.masses[shown]
    total = sizes.sum()
    heights = np.maximum(sizes, total / max(100, 4 * len(shown)))  # so that a tiny cluster shows
    gap = total * min(0.02, 0.2 / len(shown))
    tops = np.cumsum(heights + gap) - heights

    outlines = []
    for cluster, top, height in zip(shown, tops, heights, strict=True):
        members = partition.members_of(cluster)
        members = members[np.argsort(-widths[members])]
        count = 2 + int(STEPS * partition.masses[cluster] // total)
        if partition.weights is None:
            count, ends = min(len(members), count), np.arange(1, len(members) + 1)
        else:
            ends = np.cumsum(partition.weights[members])
        middles = (2 * np.arange(count) + 1) * ends[-1] / (2 * count)
        steps = widths[members[ends.searchsorted(middles, "right")]]
        edges = np.linspace(top, top + height, count + 1)
        outlines.append(np.column_stack([[0, *steps.repeat(2), 0], edges.repeat(2)]))

    ax = start(ax, "Silhouette of each row", remark)
    ax.add_collection(PolyCollection(outlines, facecolors=cluster_colours(shown), linewidths=0, snap=False))
    ax.axvline(0, color=INK, linewidth=0.6)
    mean = partition.mean(widths)
    ax.axvline(mean, color=INK, linestyle="--", linewidth=1, label=f"mean, {mean:.3g}")
    extent = tops[-1] + heights[-1] + gap
    ax.set(xlim=(min(-0.1, widths.min() - 0.05), 1), ylim=(extent, 0), ylabel="cluster")
    ax.set_xlabel("silhouette (higher is better)")
    set_ticks(ax.yaxis, tops + heights / 2, list(partition.labels[shown]), extent)
    add_legend(ax)
    return ax
