"""`match`, against a plain implementation."""

import json
import pickle
import tracemalloc
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

import gpu_clustereval as ce


def drawn(seed):
    """Two Series in other orders, each with rows of its own and some with noise, and weights for some."""
    rng = np.random.default_rng(seed)
    n, k = rng.integers(8, 120), rng.integers(1, 14)
    before = rng.integers(-(seed % 2), k, n)
    renamed = rng.integers(k + 2, size=k + 1)[before]
    after = np.where(rng.random(n) < rng.random(), rng.integers(-(seed % 2), k + 2, n), renamed)
    ids = [f"r{row}" for row in range(n)]
    weights = pd.Series([np.ones(n), rng.integers(4, size=n), rng.integers(4, size=n) / 8][seed % 3], ids)
    weights.iloc[3] = 1
    keywords = [{}, {"counts": weights}, {"sample_weight": weights}][seed % 3]
    return (
        pd.Series(before, ids)[:-3],
        pd.Series(after, ids)[2:].sample(frac=1, random_state=0),
        weights,
        keywords,
    )


def parts_of(cells, masses, other_masses):
    found = {}
    for whole, mass in masses.items():
        shared = {part: count for (each, part), count in cells.items() if each == whole and count}
        parts = {part for part in shared if 5 * shared[part] >= mass}
        small = {part for part in shared if 5 * shared[part] >= 4 * other_masses[part]} - parts
        if 5 * sum(map(shared.get, small)) >= mass:
            parts |= small
        if len(parts) > 1:
            found[whole] = sorted(parts, key=lambda part: (-shared[part], part))
    return found


@pytest.mark.parametrize("seed", range(60))
def test_against_a_plain_count(seed):
    before, after, weights, keywords = drawn(seed)
    found = ce.match(before, after, **keywords)
    both = [name for name in after.index if name in before and weights[name]]
    cells, olds, news = Counter(), Counter(), Counter()
    for name in both:
        old, new, weight = before[name], after[name], Fraction(float(weights[name]))
        olds[old] += weight
        news[new] += weight
        if old != -1 != new:
            cells[old, new] += weight
    table = {(old, new): rest for old, new, *rest in zip(*found.table.values(), strict=True)}
    assert table == {
        (old, new): pytest.approx([shared, shared / (olds[old] + news[new] - shared)], rel=1e-12)
        for (old, new), shared in cells.items()
    }
    dense = np.array([[float(cells[old, new]) for new in range(16)] for old in range(16)])
    best = dense[linear_sum_assignment(dense, maximize=True)].sum()
    assert sum(cells[old, new] for new, old in found.mapping.items()) == best == found.pairs["shared"].sum()
    assert len(set(found.mapping.values())) == len(found.mapping)
    assert found.splits == parts_of(cells, olds, news)
    assert found.merges == parts_of({cell[::-1]: shared for cell, shared in cells.items()}, news, olds)
    clustered = [name for name in both if before[name] != -1 != after[name]]
    moved = [name for name in clustered if found.mapping.get(after[name]) != before[name]]
    assert after.index[found.moved].tolist() == moved
    assert found.moved_share == pytest.approx(weights[moved].sum() / weights[clustered].sum())
    assert (set(found.only_before), set(found.only_after)) == ({"r0", "r1"}, set(weights.index[-3:]))
    assert sum(found.row_counts.values()) == len(weights)

    shared_weights = {key: each[both] for key, each in keywords.items()}
    expected = ce.agreement(before[both], after[both], noise=-1, **shared_weights)
    assert found.agreement.scores == pytest.approx(expected.scores, nan_ok=True)
    assert found.agreement.coverage == pytest.approx(expected.coverage)

    renamed = found.relabel()
    names = dict(zip(after, renamed, strict=True))
    assert renamed.index.equals(after.index)
    assert len(set(zip(after, renamed, strict=True))) == after.nunique() == renamed.nunique()
    assert all(names[new] == old for new, old in found.mapping.items())
    assert all(
        name == -1 if new == -1 else name > before.max()
        for new, name in names.items()
        if new not in found.mapping
    )
    for side, column, size in (before, "label", "size_before"), (after, "other", "size_after"):
        sizes = Counter(
            label
            for name, label in side.items()
            if label != -1 and (name in both or name not in before or name not in after)
        )
        assert {
            label: n for label, n in zip(found.clusters[column], found.clusters[size], strict=True) if n
        } == sizes
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)
    json.dumps(found.as_dict(), allow_nan=False)


def test_a_cluster_may_fall_into_many_small_parts():
    fine = np.arange(1200) % 12
    coarse = fine // 6
    parts = {0: list(range(6)), 1: list(range(6, 12))}
    split, merged = ce.match(coarse, fine), ce.match(fine, coarse)
    assert (split.splits, split.merges, merged.splits, merged.merges) == (parts, {}, {}, parts)
    assert str(split).startswith("From 2 clusters to 12: 2 split and 10 split off.")
    assert "split: 100% to 6 small clusters" in str(split)
    assert str(merged).startswith("From 12 clusters to 2: 12 merged.")
    for sizes, splits in (([80, 10, 10], {0: [0, 1, 2]}), ([81, 10, 9], {})):
        assert ce.match(np.zeros(100, int), np.repeat([0, 1, 2], sizes)).splits == splits
    assert not ce.match(fine, np.arange(1200) // 100).splits  # unrelated


def test_each_kind_of_change():
    flows = {
        ("kept", 0): 20,
        ("absorbed", 0): 2,
        ("split", 1): 16,
        ("split", 2): 4,  # just a fifth
        ("large", 3): 9,
        ("small", 3): 6,
        ("redrawn", 4): 5,
        ("redrawn", -1): 5,
        (-1, 5): 3,
    }
    before, after = zip(*Counter(flows).elements(), strict=True)
    found = ce.match(before, after)
    assert list(zip(*found.clusters.values(), strict=True)) == [
        ("absorbed", None, None, "gone", 2, 0),
        ("kept", 0, "kept", "kept", 20, 22),
        ("large", 3, "large", "merged", 9, 15),
        ("redrawn", 4, "redrawn", "redrawn", 10, 5),
        ("small", None, None, "merged", 6, 0),
        ("split", 1, "split", "split", 20, 16),
        (None, 2, "new 1", "split off", 0, 4),
        (None, 5, "new 2", "new", 0, 3),
    ]
    assert found.to_frame()["change"].value_counts().to_dict() == {
        "stayed": 50,
        "moved": 12,
        "to noise": 5,
        "from noise": 3,
    }
    text = " ".join(repr(found).split())
    assert "Of the 62 rows with a cluster on both sides, 12 moved (19.4%)" in text
    assert "merged: 60% from large, 40% from small" in text
    assert "a merge with any other cannot be seen" in text


@pytest.mark.parametrize(
    ("names", "noise", "fresh"),
    [
        (np.int8([5, 127]), -1, 128),
        (np.uint64([5, 2**64 - 1]), -1, 2**64),
        ([0, 1], 2, 3),
        ([-3, -2], None, 0),
        ([0.0, 7.0], -1, 8),
        (["9", "10"], -1, "11"),
        (["New 1", "old"], -1, "new 2"),
        ([(0, 1), (0, 2)], -1, "new 1"),
    ],
)
def test_a_new_cluster_gets_an_unused_name_of_the_same_style(names, noise, fresh):
    before = [names[at] for at in (0, 0, 0, 1)]
    assert ce.match(before, list("aabc"), noise=noise).relabel().tolist() == [
        names[0],
        names[0],
        fresh,
        names[1],
    ]


def test_clusters_are_listed_by_their_numbers_or_their_categories():
    names = ["c10", "c9", "c2"]
    assert ce.match(names, [0, 1, 2]).pairs["label"].tolist() == ["c2", "c9", "c10"]
    assert ce.match(pd.Categorical(names, names), [0, 1, 2]).pairs["label"].tolist() == names


def test_nothing_to_compare_is_said():
    found = ce.match([0, 0, -1], [-1, -1, 4])
    assert (found.mapping, found.relabel().tolist(), found.moved.any()) == ({}, [-1, -1, 1], False)
    assert np.isnan([found.moved_share, found.agreement["adjusted_rand"]]).all()
    assert "No row has a cluster on both sides" in " ".join(repr(found).split())


def test_many_clusters_take_little_memory_and_few_lines():
    before = np.arange(100_000) // 2
    after = np.where(np.arange(100_000) % 50, before, before + 7)
    tracemalloc.start()
    text = repr(ce.match(before, after))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * len(before)
    assert len(text.splitlines()) < 30
    assert "the 10 largest of 4,000 changes" in text


def series(ids):
    return pd.Series(0, list(ids))


@pytest.mark.parametrize(
    ("before", "after", "keywords", "message"),
    [
        ([0, 1], [0], {}, "2 rows before and 1 after"),
        ([0, 1], [0, None], {}, "argument after: The label at row 1 is missing"),
        (series("aab"), series("ab"), {}, "before has the id 'a' more than once"),
        (series("ab"), series(["a", None]), {}, "after has no id at row 1"),
        (series([7, 8]), series("78"), {}, "no id in common: their indexes begin with 7 and '7'"),
        (series("abc"), series("bcd"), {"counts": series("cd") + 1}, "counts lacks the id 'b'"),
        (series("ab"), series("bc"), {"counts": [0, 1]}, "0 for every row that is on both sides"),
        ([0, 1], [0, 1], {"indices": "dunn"}, "against the data"),
        ([0, 1], [0, 1], {"indices": "adjusted_mutual_info", "sample_weight": [1, 2]}, "is refused"),
    ],
)
def test_bad_input(before, after, keywords, message):
    with pytest.raises(ValueError, match=message):
        ce.match(before, after, **keywords)


def test_indexes_that_only_count_unequal_rows_draw_a_warning():
    with pytest.warns(UserWarning, match="only count their 3 and 2 rows"):
        assert ce.match(pd.Series([0, 0, 1]), pd.Series([1, 1])).only_before.tolist() == [2]
