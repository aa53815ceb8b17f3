"""Objects that are not arrays: scikit-bio's matrix is taken, and unknown ones are refused untouched."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import average, fcluster
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.pipeline import make_pipeline

import gpu_clustereval as ce

LABELS = np.arange(30) // 10
X = np.random.default_rng(0).normal(size=(30, 2)) + 6 * LABELS[:, None]
GRID = {"n_clusters": [2, 3, 4]}
ON_POINTS = AgglomerativeClustering(3, linkage="average")
ON_DISTANCES = AgglomerativeClustering(3, metric="precomputed", linkage="average")


class DistanceMatrix:
    """What is used of scikit-bio 0.7, which stores either form."""

    def __init__(self, data):
        self.data, self.ids = data, tuple(f"sample {row}" for row in range(30))

    def condensed_form(self):
        raise AssertionError("that would copy a square matrix")


class AnnData:
    shape = (30, 2)

    def __len__(self):
        return 30

    def __getitem__(self, _):
        raise AssertionError("each slice of the real one is slow, and is another AnnData")


@pytest.fixture(params=["square", "condensed"])
def matrix(request):
    return DistanceMatrix(squareform(pdist(X)) if request.param == "square" else pdist(X))


def silhouettes(comparison):
    return [result["silhouette"] for result in comparison.values()]


def test_a_distance_matrix_is_scored_as_distances(matrix):
    result = ce.evaluate(matrix, LABELS)
    assert result.scores == ce.evaluate(matrix.data, LABELS, metric="precomputed").scores
    assert ce.silhouette_score(matrix, LABELS, metric="precomputed") == result["silhouette"]
    assert ce.energy(matrix, None, LABELS) == pytest.approx(result["energy"])
    assert ce.plot_cluster_distances(matrix, result, Figure().subplots()).images
    assert silhouettes(ce.sweep(matrix, ON_DISTANCES, GRID)) == pytest.approx(
        silhouettes(ce.sweep(X, ON_POINTS, GRID))
    )
    assert repr(ce.stability(matrix, ON_DISTANCES, n_samples=3)) == repr(
        ce.stability(X, ON_POINTS, n_samples=3)
    )


def test_a_distance_matrix_is_never_taken_for_points(matrix):
    with pytest.raises(ValueError, match="the metric 'euclidean' takes points"):
        ce.silhouette_score(matrix, LABELS)
    with pytest.raises(ValueError, match="Pass the points"):
        ce.null_test(matrix, KMeans(2), metric="euclidean")


def test_labels_in_another_order_than_the_ids(matrix):
    labels = pd.Series(LABELS, matrix.ids).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match=r"labels.loc\[list\(X.ids\)\]"):
        ce.evaluate(matrix, labels)
    assert ce.evaluate(matrix, labels.loc[list(matrix.ids)]).scores == ce.evaluate(matrix, LABELS).scores


@pytest.mark.parametrize(
    ("clusterer", "grid"),
    [
        (ON_DISTANCES, GRID),
        (ON_POINTS, GRID | {"metric": ["precomputed"]}),
        (
            make_pipeline(ON_POINTS),
            {
                "agglomerativeclustering__n_clusters": [2, 3, 4],
                "agglomerativeclustering__metric": ["precomputed"],
            },
        ),
        (lambda condensed, n_clusters: fcluster(average(condensed), n_clusters, "maxclust"), GRID),
    ],
)
def test_a_sweep_of_a_condensed_vector(clusterer, grid):
    ours = ce.sweep(pdist(X), clusterer, grid, metric="precomputed")
    assert silhouettes(ours) == pytest.approx(silhouettes(ce.sweep(X, ON_POINTS, GRID)))


@pytest.mark.parametrize(
    "call",
    [
        lambda unknown: ce.evaluate(unknown, LABELS),
        lambda unknown: ce.evaluate([unknown, unknown], [0, 1]),
        lambda unknown: ce.evaluate(X, unknown),
        lambda unknown: ce.evaluate(X, LABELS, medoids=unknown),
        lambda unknown: ce.compare(X, unknown),
        lambda unknown: ce.silhouette_score(unknown, LABELS),
        lambda unknown: ce.estimate_silhouette(unknown, LABELS),
        lambda unknown: ce.agreement(unknown, LABELS),
        lambda unknown: ce.cuts(unknown, 2),
        lambda unknown: ce.sweep(unknown, KMeans(), GRID),
        lambda unknown: ce.null_test(unknown, KMeans(2)),
        lambda unknown: ce.gap_statistic(unknown, KMeans()),
        lambda unknown: ce.stability(unknown, KMeans(2)),
        lambda unknown: ce.plot_projection(unknown, ce.evaluate(X, LABELS)),
    ],
)
def test_an_unknown_object_is_refused_untouched(call):
    with pytest.raises(TypeError, match="AnnData"):
        call(AnnData())


def test_stability_hands_a_list_of_unknown_rows_to_the_clusterer():
    result = ce.stability([AnnData()] * 4, lambda rows: [0] * len(rows), n_samples=2)
    assert result.clusters["jaccard"].tolist() == [1]
