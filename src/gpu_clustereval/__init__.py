"""Exact, fast scores for clusterings, on NumPy or CuPy."""

from .comparison import Comparison
from .engine import compare, evaluate
from .estimate.engine import estimate_silhouette
from .estimate.result import Estimate
from .external.engine import agreement
from .external.result import Agreement
from .functions import (
    SumsOfSquares,
    calinski_harabasz_score,
    davies_bouldin_medoid,
    davies_bouldin_score,
    dunn_medoid,
    dunn_score,
    energy,
    silhouette_at_medoids,
    silhouette_samples,
    silhouette_score,
    sums_of_squares,
)
from .report.comparison_plots import plot_coverage, plot_index, plot_sums_of_squares
from .report.heat_map import plot_cluster_distances
from .report.projection import plot_projection
from .report.silhouette_plot import plot_silhouettes
from .results import Evaluation
from .selection.cuts import cuts
from .selection.gap import GapStatistic, gap_statistic
from .selection.null import NullTest, null_test
from .selection.scorer import scorer
from .selection.stability import Stability, stability
from .selection.sweep import sweep

__all__ = [
    "Agreement",
    "Comparison",
    "Estimate",
    "Evaluation",
    "GapStatistic",
    "NullTest",
    "Stability",
    "SumsOfSquares",
    "agreement",
    "calinski_harabasz_score",
    "compare",
    "cuts",
    "davies_bouldin_medoid",
    "davies_bouldin_score",
    "dunn_medoid",
    "dunn_score",
    "energy",
    "estimate_silhouette",
    "evaluate",
    "gap_statistic",
    "null_test",
    "plot_cluster_distances",
    "plot_coverage",
    "plot_index",
    "plot_projection",
    "plot_silhouettes",
    "plot_sums_of_squares",
    "scorer",
    "silhouette_at_medoids",
    "silhouette_samples",
    "silhouette_score",
    "stability",
    "sums_of_squares",
    "sweep",
]
