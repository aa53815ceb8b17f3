"""Exact, fast scores for clusterings, on NumPy or CuPy."""

from .comparison import Comparison
from .engine import compare, evaluate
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
from .results import Evaluation

__all__ = [
    "Comparison",
    "Evaluation",
    "SumsOfSquares",
    "calinski_harabasz_score",
    "compare",
    "davies_bouldin_medoid",
    "davies_bouldin_score",
    "dunn_medoid",
    "dunn_score",
    "energy",
    "evaluate",
    "silhouette_at_medoids",
    "silhouette_samples",
    "silhouette_score",
    "sums_of_squares",
]
