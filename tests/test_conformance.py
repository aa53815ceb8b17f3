"""Every route to the scores, on each backend and under each metric that it takes, against the definitions.

A route joins by its line in ROUTES, and a metric by its record. `--seeds` sets the inputs for each pair.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from generated_cases import PARAMS, generate

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu import backend as cpu
from gpu_clustereval.inputs.metrics import METRICS
from gpu_clustereval.statistics import collection
from gpu_clustereval.statistics.centroids.base import Centroids
from gpu_clustereval.statistics.columns import costs, gaps
from gpu_clustereval.statistics.pairs import one_table, pruning, walk

SUMS = ["silhouette", "energy"]
WITH_EXTREMES = [*SUMS, "dunn", "sse", "calinski_harabasz"]
EUCLIDEAN = ["euclidean", "sqeuclidean", "cosine", "correlation"]
SQUARED = EUCLIDEAN[1:]
COMMON = [*EUCLIDEAN, "cityblock", "gower", "nan_euclidean", "precomputed"]  # these get more seeds


def prune_all(backend, data, partitions, wanted):
    walks = [pruning.PrunedWalk(backend, data.over(each.members), each, wanted) for each in partitions]
    return {at: each for at, each in enumerate(walks) if each.estimate_cost() < math.inf}


def returning(value):
    return lambda *_: value


# With these, every job takes the walk over all pairs. A route undoes what it must.
NO_SHORTCUTS = [
    (walk, "fits_one_table", returning(False)),
    (walk, "plan_pruning", returning({})),
    (costs, "cost_in_walks", returning(math.inf)),
    (cpu, "suits_consecutive_blocks", returning(False)),
    (cpu, "sums_fit", returning(False)),
]


class Route(NamedTuple):
    metrics: list
    witness: tuple[object, str]  # what it must call
    patches: tuple[tuple[object, str, Callable], ...] = ()
    indices: list = WITH_EXTREMES
    labelings: int = 1
    storages: tuple = ("dense",)
    on_gpu: bool = True


ALL_PAIRS = walk, "_walk_in_full"
MATRICES = "dense", "condensed"
ROUTES = {
    "all pairs": Route(list(METRICS), ALL_PAIRS),
    "all pairs, condensed": Route(["precomputed"], ALL_PAIRS, storages=("condensed",), labelings=3),
    "all pairs, shared": Route(list(METRICS), ALL_PAIRS, labelings=3),
    "all pairs, apart": Route(
        ["euclidean", "gower", "precomputed"],
        (walk, "_walk_apart"),
        ((cpu, "fit_together", returning(False)),),
        labelings=3,
        on_gpu=False,
    ),
    "all pairs, sparse": Route(
        ["euclidean", "sqeuclidean", "cosine", "cityblock"], ALL_PAIRS, storages=("sparse",), on_gpu=False
    ),
    "one table": Route(
        [name for name in METRICS if name not in SQUARED],
        (walk, "means_from_one_table"),
        ((walk, "fits_one_table", returning(True)), (one_table, "DIRECT_DIFFERENCES", 0)),
        SUMS,
        on_gpu=False,
    ),
    "centroids": Route(SQUARED, (Centroids, "row_means"), indices=SUMS),
    "centroids, sparse": Route(
        SQUARED[:2], (collection, "centroids_of"), indices=SUMS, storages=("sparse",), on_gpu=False
    ),
    "sorted columns": Route(
        ["cityblock", "hamming", "matching", "gower"],
        (collection, "means_by_column"),
        ((costs, "cost_in_walks", returning(1e-6)), (gaps, "least_for_closed_form", returning(3))),
        SUMS,
        labelings=2,
    ),
    "pruned": Route(
        EUCLIDEAN,
        (pruning.PrunedWalk, "run"),
        (
            (walk, "plan_pruning", prune_all),
            (pruning, "CHANCE_RATIO", -math.inf),
            (pruning, "SAMPLE_ROWS", 20),
        ),
        [*SUMS, "dunn"],
    ),
    "stored order": Route(
        ["precomputed"],
        (cpu, "stored_tiles"),
        ((cpu, "sums_fit", returning(True)),),
        labelings=3,
        storages=MATRICES,
        on_gpu=False,
    ),
    "consecutive blocks": Route(
        ["precomputed"],
        (cpu, "consecutive_tiles"),
        ((cpu, "suits_consecutive_blocks", returning(True)),),
        storages=MATRICES,
        on_gpu=False,
    ),
}
PAIRINGS = [
    (name, metric, backend)
    for name, route in ROUTES.items()
    for metric in route.metrics
    for backend in ("numpy", "cupy")
    if backend == "numpy" or (route.on_gpu and METRICS[metric].runs_on_gpu)
]


@pytest.mark.parametrize(("name", "metric", "backend"), PAIRINGS, indirect=["backend"])
def test_a_route_gives_the_plain_scores(name, metric, backend, shrink_tiles, monkeypatch, request):
    route, calls = ROUTES[name], []
    for patch in (*NO_SHORTCUTS, *route.patches):
        monkeypatch.setattr(*patch)
    witness = getattr(*route.witness)
    monkeypatch.setattr(*route.witness, lambda *given: calls.append(1) or witness(*given))
    indices = route.indices + ["davies_bouldin"] * (metric == "euclidean")
    n_seeds = request.config.getoption("seeds")
    n_seeds = n_seeds if backend == "numpy" and metric in COMMON else math.ceil(n_seeds / 6)

    for seed in range(n_seeds):
        shrink_tiles((8, 14, 32)[seed % 3])
        storage = route.storages[seed % len(route.storages)]
        case = generate(metric, seed, route.labelings, storage == "sparse")
        if case.has_tiny_angles():
            continue
        options = {"metric": metric, "metric_params": PARAMS.get(metric), "indices": indices} | case.weights
        results = ce.compare(case.stored_as(storage), case.labelings, **options)
        for result, (scores, widths) in zip(results.values(), case.expected(), strict=True):
            tolerance = {"float32": 1e-5, "float64": 1e-9}[result.precision]
            np.testing.assert_allclose(
                result.rows["silhouette"], widths, 0, tolerance, err_msg=f"seed {seed}"
            )
            for index in indices:
                slack = tolerance if index in ("silhouette", "calinski_harabasz") else 0
                expected = pytest.approx(scores[index], rel=tolerance, abs=slack, nan_ok=True)
                assert result[index] == expected, f"{index}, seed {seed}"
    assert len(calls) >= n_seeds / 2
