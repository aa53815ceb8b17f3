"""No index that moves with k by itself picks across k."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.stats import spearmanr

import gpu_clustereval as ce
from gpu_clustereval.indices.catalogue import CATALOGUE

KS = [2, 3, 4, 5, 6, 8, 12, 16, 24]
STEADY = 0.9  # a rank correlation with k
DIRECTED = [name for name, index in CATALOGUE.items() if index.direction]


def compare_cuts(X, method="ward", indices="all"):
    return ce.compare(X, ce.cuts(linkage(X, method), KS), indices=indices)


@pytest.fixture(scope="module")
def on_noise():
    generator = np.random.default_rng(0)
    draws = (generator.random, generator.standard_normal)
    return [compare_cuts(draw((300, width))) for draw in draws for width in (1, 2, 5)]


def trend(comparison, name):
    """From -1, if the index worsens at each larger k, to 1."""
    merits = {k: CATALOGUE[name].sign * comparison[k][name] for k in KS if not np.isnan(comparison[k][name])}
    return spearmanr(list(merits), list(merits.values())).statistic if len(set(merits.values())) > 1 else 0


@pytest.mark.parametrize("name", DIRECTED)
def test_an_index_is_refused_if_it_improves_with_k_on_noise(on_noise, name):
    trends, index = [trend(comparison, name) for comparison in on_noise], CATALOGUE[name]
    if index.ranks_freely:
        assert min(trends) < STEADY
        assert on_noise[1].best(name) in KS
        return
    with pytest.raises(ValueError, match=f"by itself as k {'falls' if index.favours_few else 'grows'}"):
        on_noise[1].best(name)
    with pytest.raises(ValueError, match="cannot rank"):
        ce.scorer(name)
    if index.favours_few:
        assert max(trends) <= 0
        assert min(trends) < -STEADY
    elif name not in ("widest_gap", "ksq_detw"):  # the second is an elbow index whose k² offsets the drift
        assert min(trends) > STEADY


def test_the_widest_gap_drifts_under_single_linkage():
    noise = compare_cuts(np.random.default_rng(0).random((300, 2)), "single", "widest_gap")
    assert trend(noise, "widest_gap") == pytest.approx(1)


def test_rank_indices_run_to_the_largest_k_where_clusters_touch():
    X = np.loadtxt(Path(__file__).parents[2] / "examples" / "wine.csv", delimiter=",", skiprows=1)[:, :-1]
    names = ["c_index", "gamma", "g_plus", "anosim_r"]
    wines = compare_cuts((X - X.mean(axis=0)) / X.std(axis=0), indices=[*names, "tau"])
    assert {max(KS, key=lambda k: CATALOGUE[name].sign * wines[k][name]) for name in names} == {24}
    assert wines.best("tau") == 3


def test_at_one_k_they_prefer_the_true_clusters():
    truth = np.arange(120) // 40
    X = np.random.default_rng(0).normal(size=(120, 2)) + np.array([[0, 0], [12, 0], [0, 12]])[truth]
    result = ce.compare(X, {"mixed": np.arange(120) % 3, "true": truth}, indices="all")
    assert {result.best(name) for name, index in CATALOGUE.items() if index.at_equal_k} == {"true"}


def test_the_manual_lists_them():
    page = (Path(__file__).parents[2] / "docs" / "indices.md").read_text(encoding="utf-8")
    for words, few in [("As k grows", False), ("As k falls", True)]:
        listed = re.findall(r"`(\w+)`", re.search(rf"\| {words} \|.*", page)[0])
        recorded = [name for name, each in CATALOGUE.items() if each.at_equal_k and each.favours_few == few]
        assert sorted(listed) == sorted(recorded)
