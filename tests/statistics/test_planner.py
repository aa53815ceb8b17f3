"""The plan says what ran, and `auto` starts a GPU only where the CPU's best strategy takes longer."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import gpu_clustereval as ce
from gpu_clustereval.backends import choice
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.statistics import planner

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(20, size=8000)
POINTS = 9 * RANDOM.normal(size=(20, 6))[LABELS] + RANDOM.normal(size=(8000, 6))
SHUFFLED, ALL = RANDOM.permutation(LABELS), 8000**2 / 2


@pytest.mark.parametrize(
    ("rows", "labels", "options", "strategy", "least", "most"),
    [
        (8000, LABELS, {}, "pruned", 0.05, 0.25),
        (8000, SHUFFLED, {}, "all pairs", 1, 1.1),
        (8000, LABELS, {"metric": "cosine"}, "centroids", 0, 0),
        (8000, LABELS, {"metric": "cityblock"}, "sorted columns", 0, 0),
        (200, LABELS, {}, "one table", 200**2 / ALL, 200**2 / ALL),
    ],
)
def test_it_names_what_ran_and_counts_the_pairs(rows, labels, options, strategy, least, most):
    plan = ce.evaluate(POINTS[:rows], labels[:rows], indices="silhouette", **options).plan
    assert (plan.strategy, plan.backend) == (strategy, "numpy")
    assert least <= plan.pairs / ALL <= most
    assert f"{strategy}: chosen, estimated at" in repr(pickle.loads(pickle.dumps(plan)))


def test_it_says_why_the_others_lost():
    said = " ".join(repr(ce.evaluate(POINTS, SHUFFLED).plan).split())
    assert "pruned: the clusters are no tighter than chance" in said
    assert all(f"{name}: " in said for name in planner.STRATEGIES)
    assert (
        ce.evaluate(
            pdist(POINTS[:4]), [0, 0, 1, 1], metric="precomputed", indices="energy", medoids=[0, 2]
        ).plan.strategy
        == "none"
    )


def test_a_comparison_counts_a_shared_walk_once():
    result = ce.compare(POINTS, [SHUFFLED % 2, SHUFFLED % 4], indices="silhouette")
    assert result.plan.pairs == result[0].plan.pairs < 1.2 * ALL
    assert "all pairs: 2 of 2 labelings" in repr(result.plan)


def test_merit_takes_neither_the_silhouettes_nor_the_neighbours_again():
    points, labels = POINTS[:3000], SHUFFLED[:3000] % 3

    def scored(*indices):
        return ce.evaluate(points, labels, indices=indices)

    alone, together = scored("merit"), scored("merit", "silhouette")
    assert together.plan.pairs == alone.plan.pairs
    assert scored("merit", "silhouette", "modularity", "connectivity").plan.pairs == alone.plan.pairs
    assert together["merit"] == pytest.approx(alone["merit"], rel=1e-12)
    assert scored("modularity", "connectivity")["connectivity"] == scored("connectivity")["connectivity"]


@pytest.mark.parametrize(("labels", "starts"), [(LABELS, False), (SHUFFLED, True)])
def test_only_a_probe_decides_against_the_gpu(labels, starts, monkeypatch):
    class StandIn(NumpyBackend):
        name = "cupy"

    monkeypatch.delenv(choice.DEFAULT_VARIABLE)
    monkeypatch.setattr(choice, "start_gpu", lambda *_: StandIn(1, True))
    monkeypatch.setattr(planner, "GPU", replace(planner.GPU, start=0.04))  # between the two strategies
    result = ce.evaluate(POINTS, labels, indices="silhouette", n_jobs=1)
    assert result.backend == result.plan.backend == ("cupy" if starts else "numpy")
    assert result["silhouette"] == pytest.approx(ce.silhouette_score(POINTS, labels, backend="numpy"))


def test_the_number_of_threads_changes_no_strategy():
    plans = [ce.compare(POINTS, [LABELS, LABELS % 3], indices="silhouette", n_jobs=n).plan for n in (1, 8)]
    assert repr(plans[0]) == repr(plans[1])


@pytest.mark.parametrize(("spread", "strategy"), [(1, "all pairs"), (3, "pruned")])
def test_many_small_clusters_are_pruned_only_if_few_contend(force, spread, strategy):
    """Where most do, a pruned walk measures nearly every pair twice, and fetches a row for each cluster."""
    force(compiled=True)
    random, labels = np.random.default_rng(0), np.arange(20_000) % 1000
    points = random.uniform(-spread, spread, (1000, 256))[labels] + random.normal(size=(20_000, 256))
    assert ce.evaluate(points, labels, indices="silhouette").plan.strategy == strategy
