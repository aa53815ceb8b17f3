"""Exact, fast scores for clusterings, on NumPy or CuPy.

Where to start:

- Score one clustering: `evaluate`, or `silhouette_score` and its kin, called as in scikit-learn. For millions
  of rows, `estimate_silhouette`.
- Pick the best of several: `compare`, or `sweep` over a clusterer's parameters. `cuts` takes them from a
  tree, and `scorer` serves scikit-learn's searches.
- Find clusters in data without labels: `explore`.
- Compare with true classes: `agreement`. With an earlier clustering: `match`.
- Ask whether the clusters are real: `null_test`, `gap_statistic` and `stability`.
- Test groups that were given beforehand: `permanova`, and `batch_mixing` for batches.
- Describe the clusters: `profile`, `cluster_pairs`, the `plot_*` functions and a result's `save_report`.

Examples
--------
>>> import gpu_clustereval as ce
>>> result = ce.evaluate([[0], [1], [2], [10], [11], [12]], [0, 0, 0, 1, 1, 1])
>>> round(result["silhouette"], 3)
0.866
"""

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
