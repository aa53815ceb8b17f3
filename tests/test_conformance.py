"""Every strategy, on each backend and under each metric that it takes, against the definitions.

A strategy joins by its line in ROUTES, and a metric by its record. `--seeds` sets the inputs for each pair.
"""

import math
from typing import NamedTuple

import numpy as np
import pytest
from generated_cases import generate

import gpu_clustereval as ce
from gpu_clustereval.inputs.metrics.catalogue import METRICS
from gpu_clustereval.statistics.cluster_sums import one_table
from gpu_clustereval.statistics.cluster_sums.pruning import pruned_walk as pruning
from gpu_clustereval.statistics.cluster_sums.sorted_columns import gaps
from gpu_clustereval.statistics.planner import STRATEGIES

SUMS = ["silhouette", "energy"]
WITH_EXTREMES = [*SUMS, "dunn", "sse", "calinski_harabasz"]
EUCLIDEAN = ["euclidean", "sqeuclidean", "cosine", "correlation"]
SQUARED = EUCLIDEAN[1:]
WEIGHTED = [name for name, metric in METRICS.items() if "w" in metric.accepts and name != "gower"]
# These get more seeds.
COMMON = [*EUCLIDEAN, "cityblock", "gower", "nan_euclidean", "jensenshannon", "precomputed"]


class Route(NamedTuple):
    strategy: str
    metrics: list
    indices: list = WITH_EXTREMES
    labelings: int = 1
    storages: tuple = ("dense",)
    backends: tuple = ("numpy", "compiled", "cupy")
    layout: str = "tiles"
    apart: bool = False
    fits_gpu: bool = True  # whether a copy of all points does
    feature_weights: bool = False
    blanks: bool = True
    all_seeds: bool = False  # on every backend and under every metric


CPU = "numpy", "compiled"
SPARSE = {"storages": ("sparse",), "backends": CPU}
# The loops measure in float32 only for sums.
SUMS_ALONE = {"indices": SUMS, "backends": ("compiled",), "all_seeds": True}
MATRIX = {"metrics": ["precomputed"], "storages": ("dense", "condensed"), "backends": ("compiled",)}
ROUTES = {
    "all pairs": Route("all pairs", list(METRICS)),
    "all pairs, condensed": Route("all pairs", ["precomputed"], storages=("condensed",), labelings=3),
    "all pairs, shared": Route("all pairs", list(METRICS), labelings=3),
    "all pairs, apart": Route(
        "all pairs", ["euclidean", "gower", "precomputed"], labelings=3, backends=CPU, apart=True
    ),
    "all pairs, sparse": Route("all pairs", ["euclidean", "sqeuclidean", "cosine", "cityblock"], **SPARSE),
    "all pairs, sums alone": Route("all pairs", ["euclidean", "cityblock", "chebyshev"], **SUMS_ALONE),
    "pruned, sums alone": Route("pruned", ["euclidean"], **SUMS_ALONE),
    "all pairs, no blanks": Route("all pairs", ["gower"], blanks=False),
    "stored order": Route("all pairs", labelings=3, layout="stored order", **MATRIX),
    "consecutive blocks": Route("all pairs", layout="consecutive blocks", **MATRIX),
    "one table": Route("one table", [name for name in METRICS if name not in SQUARED], SUMS, 2, backends=CPU),
    "centroids": Route("centroids", SQUARED, SUMS),
    "centroids, sparse": Route("centroids", SQUARED[:2], SUMS, **SPARSE),
    "sorted columns": Route("sorted columns", ["cityblock", "hamming", "matching", "gower"], SUMS, 2),
    "pruned": Route("pruned", EUCLIDEAN, [*SUMS, "dunn"], 2),
    "pruned, in tiles": Route("pruned", ["euclidean"], [*SUMS, "dunn"], backends=("cupy",), fits_gpu=False),
    "feature weights": Route("all pairs", WEIGHTED, feature_weights=True),
}
PAIRINGS = [
    (name, metric, backend)
    for name, route in ROUTES.items()
    for metric in route.metrics
    for backend in route.backends
    if backend != "cupy" or METRICS[metric].runs_on_gpu
]


def test_every_strategy_has_a_route():
    assert {route.strategy for route in ROUTES.values()} == set(STRATEGIES)


@pytest.mark.parametrize(("name", "metric", "backend"), PAIRINGS, indirect=["backend"])
def test_a_route_gives_the_plain_scores(name, metric, backend, shrink_tiles, force, monkeypatch, request):
    route, taken = ROUTES[name], []
    force(strategy=route.strategy, layout=route.layout, apart=route.apart)
    # So that these small inputs reach the shortcuts inside a strategy.
    monkeypatch.setattr(one_table, "DIRECT_DIFFERENCES", 0)
    monkeypatch.setattr(gaps, "least_for_closed_form", lambda *_: 3)
    monkeypatch.setattr(pruning, "SAMPLE_ROWS", 20)
    if not route.fits_gpu:
        monkeypatch.setattr("gpu_clustereval.backends.cuda.backend.SLOT_BYTES", math.inf)
    indices = route.indices + ["davies_bouldin"] * (metric == "euclidean" and not route.feature_weights)
    n_seeds = request.config.getoption("seeds")
    takes_all = route.all_seeds or (backend == "numpy" and metric in COMMON)
    n_seeds = n_seeds if takes_all else math.ceil(n_seeds / 6)
    n_seeds = math.ceil(n_seeds / 5) if route.feature_weights and backend != "numpy" else n_seeds

    for seed in range(n_seeds):
        shrink_tiles(768 if name == "one table" else (8, 14, 32)[seed // 2 % 3])
        storage = route.storages[seed % len(route.storages)]
        case = generate(
            metric, seed, route.labelings, storage == "sparse", route.feature_weights, route.blanks
        )
        if case.has_tiny_angles():
            continue
        options = {"metric": metric, "metric_params": case.params, "indices": indices} | case.weights
        results = ce.compare(case.stored_as(storage), case.labelings, **options)
        for result, (scores, widths) in zip(results.values(), case.expected(), strict=True):
            taken.append(result.plan.strategy == route.strategy)
            tolerance = {"float32": 1e-5, "float64": 1e-9}[result.precision]
            np.testing.assert_allclose(
                result.rows["silhouette"], widths, 0, tolerance, err_msg=f"seed {seed}"
            )
            for index in indices:
                slack = tolerance if index in ("silhouette", "calinski_harabasz") else 0
                expected = pytest.approx(scores[index], rel=tolerance, abs=slack, nan_ok=True)
                assert result[index] == expected, f"{index}, seed {seed}"
    assert sum(taken) >= n_seeds * route.labelings / 2
