"""Each row's stability and PAC, against their definitions."""

from itertools import combinations

import anndata
import numpy as np
import pandas as pd
import pytest

import gpu_clustereval as ce
from gpu_clustereval.analysis import consensus

N = 40


def record(n_samples):
    """The result, and each fit as a mapping from rows to labels. -1 is noise."""
    fits = []

    def shaky(X, random_state=None):
        random = np.random.default_rng(random_state)
        labels = (X[:, 0] + random.normal(0, 3, len(X))).clip(0, N) // 14
        labels[random.random(len(X)) < 0.1] = -1
        fits.append(dict(zip(X[:, 0].tolist(), labels.tolist(), strict=True)))
        return labels.astype(int)

    return ce.stability(np.arange(N)[:, None], shaky, n_samples=n_samples), fits[0], fits[1:]


def plain_pac(fits, rows):
    pairs = (
        [fit[a] == fit[b] != -1 for fit in fits if a in fit and b in fit] for a, b in combinations(rows, 2)
    )
    return np.mean([len(each) < 10 * sum(each) < 9 * len(each) for each in pairs if each])


def stays(row, whole, fit):
    def jaccard(label):
        ours, theirs = (
            {each for each in fit if whole[each] == whole[row]},
            {each for each in fit if fit[each] == label},
        )
        return len(ours & theirs) / len(ours | theirs)

    return fit[row] == max(sorted(set(fit.values()) - {-1}), key=jaccard)


@pytest.mark.parametrize("n_samples", [2, 25])
def test_both_follow_their_definitions(n_samples):
    result, whole, fits = record(n_samples)
    landed = ([stays(row, whole, fit) for fit in fits if row in fit and whole[row] != -1] for row in range(N))
    np.testing.assert_array_equal(result.rows["stability"], [np.mean(each or np.nan) for each in landed])
    assert 0 < result.pac == plain_pac(fits, range(N))


def test_pac_says_when_it_takes_a_sample(monkeypatch):
    monkeypatch.setattr(consensus, "MAX_ROWS", 20)
    monkeypatch.setattr(consensus, "BLOCK_PAIRS", 60)
    result, _, fits = record(25)
    assert result.pac == plain_pac(fits, consensus.Consensus(N).rows.tolist())
    assert "in a sample of 20 rows" in result.remarks()[0]


def test_the_frame_of_an_anndata_has_its_cells():
    cells = anndata.AnnData(
        np.repeat([[0.0], [8.0]], 10, axis=0), pd.DataFrame(index=[f"c{i}" for i in range(20)])
    )
    result = ce.stability(cells, lambda X: X[:, 0] > 4, n_samples=20)
    assert result.to_frame().index.equals(cells.obs_names)
    assert (result.to_frame()["stability"].tolist(), result.pac) == ([1] * 20, 0)
