"""Indices that weigh the gaps between clusters against their extent."""

from ..statistics.plan import Need
from .record import Index, ratio

DUNN = Index(
    "dunn",
    lambda stats: ratio(stats.extremes.gaps.min(), stats.extremes.diameters.max()),
    Need.EXTREMES,
    "higher",
    "Least gap between clusters over widest diameter",
    "Dunn (1974)",
    zero_over_zero="every cluster is a single point, and two of them coincide",
)
DAVIES_BOULDIN = Index(
    "davies_bouldin",
    lambda stats: stats.centroid_ratios.mean(),
    Need.CENTROIDS,
    "lower",
    "Spread over centroid gap, to the worst rival",
    "Davies and Bouldin (1979)",
    zero_over_zero="two clusters are the same single point",
)
