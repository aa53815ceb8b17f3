"""How clearly the density of some rows has a second peak."""

import math

import numpy as np

from ..inputs import TIE
from ..support import Floats

MIN_GROUP = 5  # fewer rows are outliers, and no evidence of groups
ANGULAR = ("cosine", "correlation")


def prominence(distances: Floats, n_neighbours: int | None = None) -> float:
    """How far the clearest peak, other than the highest, stands above the valley that bounds it.

    A row's radius reaches its neighbours. Single linkage, in which no row joins below its own radius, merges
    two peaks at the radius of the valley between them, whatever their shapes. A peak's depth is the
    logarithm of that squared radius over the mean of its rows', and it counts by the root of their number.
    """
    from scipy.cluster.hierarchy import single  # slow to import
    from scipy.spatial.distance import squareform

    if not distances.any():
        return 0.0
    distances = distances / distances.max()
    square = squareform(distances)
    rank = n_neighbours or round(math.log(len(square)))
    half_step = distances.min(where=distances > TIE, initial=1) / 2  # equal rows may have been rounded
    radii = np.maximum(np.partition(square, rank, axis=1)[:, rank], half_step)
    np.maximum(square, radii, out=square)
    np.maximum(square, radii[:, None], out=square)
    sizes, squared_radii, greatest = [1] * len(square), np.square(radii).tolist(), 0.0
    for first, second, valley, _ in single(squareform(square, checks=False)).tolist():
        left, right = int(first), int(second)
        if min(sizes[left], sizes[right]) >= MIN_GROUP:
            lesser = min(
                math.sqrt(sizes[side]) * math.log(valley**2 * sizes[side] / squared_radii[side])
                for side in (left, right)
            )
            greatest = max(greatest, lesser)
        sizes.append(sizes[left] + sizes[right])
        squared_radii.append(squared_radii[left] + squared_radii[right])
    return math.sqrt(greatest)  # less skewed, so that it can be standardised


def prominences(points: Floats, metric: str) -> list[float]:
    """Under the metric, and on the first two principal axes of the features as they are and standardised.

    The first finds rings and many small groups. The others find a few broad groups among noisy features.
    """
    from scipy.spatial.distance import pdist

    if metric == "correlation":
        points = points - points.mean(axis=1, keepdims=True)
    if metric in ANGULAR:
        points = _divide(points, np.linalg.norm(points, axis=1, keepdims=True))
    centred = points - points.mean(axis=0)
    standardised = _divide(centred, centred.std(axis=0))
    kernel = metric if metric in ("cityblock", "chebyshev") else "euclidean"
    broad = round(1.5 * math.sqrt(len(points)))
    return [
        prominence(pdist(standardised if metric == "seuclidean" else points, kernel)),
        *(prominence(pdist(_on_principal_plane(each)), broad) for each in (centred, standardised)),
    ]


def _on_principal_plane(centred: Floats) -> Floats:
    from scipy.linalg import eigh

    width = centred.shape[1]
    if width <= 2:
        return centred
    return centred @ eigh(centred.T @ centred, subset_by_index=(width - 2, width - 1))[1]


def _divide(values: Floats, scales: Floats) -> Floats:
    return values / np.where(scales > 0, scales, 1)
