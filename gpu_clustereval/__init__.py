"""Exact, fast scores for clusterings, on NumPy or CuPy."""

from .analysis.cuts import cuts
from .analysis.exploring.explore import cluster, explore
from .analysis.exploring.result import Exploration
from .analysis.gap import GapStatistic, gap_statistic
from .analysis.mixing import batch_mixing
from .analysis.null import NullTest, null_test
from .analysis.null_data import DataTest
from .analysis.permanova import permanova
from .analysis.scorer import scorer
from .analysis.stability import Stability, stability
from .analysis.sweep import sweep
from .api.agreement import agreement
from .api.cluster_pairs import cluster_pairs
from .api.estimate import estimate_silhouette
from .api.evaluation import compare, evaluate
from .api.functions import (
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
from .api.match import match
from .api.profile import profile
from .report.comparison_plots import plot_coverage, plot_index, plot_sums_of_squares
from .report.flow_plot import plot_flows
from .report.heat_map import plot_cluster_distances
from .report.projection import plot_projection
from .report.silhouette_plot import plot_silhouettes
from .report.tree_plot import plot_tree
from .results.advice.verdict import Verdict
from .results.agreement import Agreement
from .results.cluster_pairs import ClusterPairs
from .results.comparison import Comparison
from .results.estimate import Estimate
from .results.evaluation import Evaluation
from .results.match import Match
from .results.mixing import BatchMixing
from .results.permanova import Permanova
from .results.profile import Profile

__all__ = [
    "Agreement",
    "BatchMixing",
    "ClusterPairs",
    "Comparison",
    "DataTest",
    "Estimate",
    "Evaluation",
    "Exploration",
    "GapStatistic",
    "Match",
    "NullTest",
    "Permanova",
    "Profile",
    "Stability",
    "SumsOfSquares",
    "Verdict",
    "agreement",
    "batch_mixing",
    "calinski_harabasz_score",
    "cluster",
    "cluster_pairs",
    "compare",
    "cuts",
    "davies_bouldin_medoid",
    "davies_bouldin_score",
    "dunn_medoid",
    "dunn_score",
    "energy",
    "estimate_silhouette",
    "evaluate",
    "explore",
    "gap_statistic",
    "match",
    "null_test",
    "permanova",
    "plot_cluster_distances",
    "plot_coverage",
    "plot_flows",
    "plot_index",
    "plot_projection",
    "plot_silhouettes",
    "plot_sums_of_squares",
    "plot_tree",
    "profile",
    "scorer",
    "silhouette_at_medoids",
    "silhouette_samples",
    "silhouette_score",
    "stability",
    "sums_of_squares",
    "sweep",
]
