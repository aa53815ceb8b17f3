"""The flows of a match, and the tree of a comparison."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from sklearn.metrics import silhouette_samples

import gpu_clustereval as ce

ROWS = np.arange(240)
X = np.c_[ROWS, np.sqrt(ROWS)]


def draw(plot, *arguments):
    ax = plot(*arguments, ax=Figure().subplots())
    return ax, [text.get_text() for text in ax.texts], " ".join(ax.get_title().split())


def sweep(ks):
    return ce.compare(X, {f"cut, k={k}": ROWS * k // len(ROWS) for k in ks}, indices="silhouette")


def test_the_flows_show_every_row():
    before = pd.Series(list("aaaabbb"), list("pqrstuv"))
    after = pd.Series([0, 0, 1, 1, 1, -1, 1], list("pqrstuw"))
    ax, texts, _ = draw(ce.plot_flows, ce.match(before, after))
    assert texts == [
        "Before",
        "a (4)",
        "b (3)",
        "missing before (1)",
        "After",
        "0 (2)",
        "1 (4)",
        "noise (1)",
        "missing after (1)",
    ]
    ribbons = ax.findobj(PathPatch)
    edges = [each.get_path().vertices for each in ribbons]
    widths = np.array([np.ptp(edge[edge[:, 0] == 0, 1]) for edge in edges])
    assert widths / widths.min() == pytest.approx([2, 2, 1, 1, 1, 1])
    assert [each.zorder for each in ribbons] == [1, 2, 1, 1, 1, 1]  # only a to 1 has moved


def test_of_many_clusters_the_flows_show_those_that_changed():
    _, texts, title = draw(ce.plot_flows, ce.match(ROWS // 4, np.where(ROWS == 200, 99, ROWS // 4)))
    assert texts == ["Before", "50 (4)", "After", "50 (3)", "99 (1)"]
    assert "1 of 60 clusters before, and 2 of 61 after" in title


def test_the_tree_has_each_size_silhouette_and_line():
    ax, texts, _ = draw(ce.plot_tree, sweep([3, 2]))
    assert texts == ["0 (120)", "1 (120)", "0 (80)", "1 (80)", "2 (80)"]
    lines, dots = ax.collections
    means = [silhouette_samples(X, ROWS * k // 240).reshape(k, -1).mean(axis=1) for k in (2, 3)]
    assert np.asarray(dots.get_array()) == pytest.approx(np.concatenate(means))
    places = dots.get_offsets()[:, 1]
    ends = [(places[old], places[new]) for old, new in ((0, 2), (0, 3), (1, 3), (1, 4))]
    assert [tuple(line[:2, 1]) for line in lines.get_segments()] == ends


def test_the_tree_says_what_it_leaves_out_and_no_dots_collide():
    comparison = sweep([*range(2, 11), 60, 80])
    ax, _, title = draw(ce.plot_tree, comparison)
    assert "10 of 11 labelings the 40 largest clusters of each" in title
    assert ax.get_xticklabels()[-1].get_text() == "cut, k=60\n40 of 60"
    x, y = np.asarray(ax.collections[-1].get_offsets()).T
    assert all(np.diff(np.sort(y[x == level])).min() > 0.99 for level in range(10))
    with pytest.raises(ValueError, match="at least two labelings"):
        ce.plot_tree(comparison, ["cut, k=2"])


def test_the_report_shows_the_winners_sweep_with_its_silhouettes(tmp_path):
    found = ce.explore(X[::4], ks=[2, 3], methods=["ward", "kmeans"])
    found.save_report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Plot: How the clusters split, from coarse to fine; 2 of 4 labelings" in page
    assert "no silhouette" not in page
