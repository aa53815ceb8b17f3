"""The mean distances between clusters."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..results.evaluation import Evaluation
from ..support.docstrings import PLOTS, with_parameters
from .drawing import INK, LARGEST, NothingToPlot, largest_clusters, one_at_a_time, set_ticks, shorten, start
from .sampling import sample_distances

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NUMBERED = 7  # clusters whose cells have room for a number


@one_at_a_time
@with_parameters(PLOTS)
def plot_cluster_distances(X: Any, evaluation: Evaluation, ax: "Axes | None" = None) -> "Axes":
    """Draw a heat map of the mean distance between the rows of each two clusters.

    The diagonal is the mean inside a cluster, and blank for a single row. Beyond 3,000 rows it rests on a
    sample, and of more than 200 clusters the largest are shown. The title says so.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    cluster_pairs : The exact distances, as a table.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> X = [[0], [1], [5], [6], [20], [21]]
    >>> ax = ce.plot_cluster_distances(X, ce.evaluate(X, [0, 0, 1, 1, 2, 2]))
    """
    sampled = sample_distances(X, evaluation)
    shown, means = sampled.clusters, sampled.distances.means
    if (means > LARGEST).any():
        raise NothingToPlot("The distances are too large to draw. Rescale the data.")
    distance = "given" if evaluation.metric.precomputed else evaluation.metric.name
    ax = start(
        ax,
        f"Mean {shorten(distance, 24)} distance between clusters",
        largest_clusters(evaluation.clusters["size"])[1],
        f"estimated from up to {sampled.quota:,} random rows of each" if sampled.quota else "",
        "without weights" if evaluation.weights else "",
    )
    image = ax.imshow(means, cmap="YlGnBu_r", interpolation="nearest", aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="mean distance (dark is near)")
    ax.set(xlabel="cluster", ylabel="cluster")
    for axis in (ax.xaxis, ax.yaxis):
        set_ticks(axis, np.arange(len(shown)), list(evaluation.clusters["label"][shown]), len(shown))
    if len(shown) <= MAX_NUMBERED:
        shades = np.asarray(image.norm(means))
        for row, column in np.argwhere(np.isfinite(means)):
            colour = "white" if shades[row, column] < 0.45 else INK
            number = f"{means[row, column]:.3g}"
            ax.text(column, row, number, color=colour, ha="center", va="center", fontsize="small")
    return ax
