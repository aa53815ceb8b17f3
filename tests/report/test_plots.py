"""The plots draw the right values, for any metric and at any size."""

import io
import pickle
import tracemalloc

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_samples

import gpu_clustereval as ce
from gpu_clustereval.report import measuring
from gpu_clustereval.results.advice.methods import find_methods

GROUPS = np.arange(60) % 3
X = np.random.default_rng(0).normal(size=(60, 4)) + 4 * np.eye(4)[GROUPS] + 5
NOISY = np.where(np.arange(60) < 7, -1, GROUPS)
CUTS = {"six": np.arange(60) % 6, "one": 0 * GROUPS, "three": GROUPS, "two": GROUPS % 2}


def draw(plot, *arguments, **keywords):
    ax = Figure().subplots()
    assert plot(*arguments, **keywords, ax=ax) is ax
    return ax


def marked(ax, label):
    return next(each for each in [*ax.collections, *ax.lines] if each.get_label().startswith(label))


def dots(ax):
    return np.asarray(marked(ax, "_").get_offsets())


def heat(data, result):
    return draw(ce.plot_cluster_distances, data, result).images[0].get_array().filled(np.nan)


def mean_distances(square, labels):
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0])]
    return [[square[np.ix_(a, b)].sum() / (len(a) * (len(b) - (a is b))) for b in groups] for a in groups]


def test_silhouette_bands_hold_each_clusters_sorted_widths():
    ax, kept = draw(ce.plot_silhouettes, ce.evaluate(X, NOISY)), NOISY >= 0
    widths = silhouette_samples(X[kept], NOISY[kept])
    for cluster, path in zip(range(3), ax.collections[0].get_paths(), strict=True):
        assert path.vertices[1:-2:2, 0] == pytest.approx(np.sort(widths[NOISY[kept] == cluster])[::-1])
    assert marked(ax, "mean").get_xdata()[0] == pytest.approx(widths.mean())


def test_a_large_silhouette_plot_keeps_its_area_with_few_vertices():
    labels = np.arange(50_000) % 2
    points = np.random.default_rng(0).normal(size=(50_000, 2)) + labels[:, None]
    result = ce.evaluate(points, labels, metric="sqeuclidean", indices="silhouette")
    paths = draw(ce.plot_silhouettes, result).collections[0].get_paths()
    assert sum(len(path.vertices) for path in paths) < 10_000
    means = [path.vertices[1:-2, 0].mean() for path in paths]
    assert means == pytest.approx(result.clusters["silhouette"], abs=1e-3)


def test_of_very_many_clusters_the_largest_are_shown():
    labels = np.r_[np.arange(300), np.arange(100, 300)]
    points = np.random.default_rng(0).normal(size=(500, 2))
    result = ce.evaluate(points, labels)
    for ax in draw(ce.plot_silhouettes, result), draw(ce.plot_cluster_distances, points, result):
        assert "200 largest of 300" in ax.get_title()
        assert ax.get_yticklabels()[0].get_text() == "100"
        assert len(ax.get_yticks()) <= 21


def test_a_line_joins_only_one_methods_labelings():
    ward = {f"ward, k={each.max() + 1}": each for each in CUTS.values()}
    result = ce.compare(X, ward | {"pam_4": np.arange(60) % 4, "pam_5": np.arange(60) % 5, "dbscan": NOISY})
    ax = draw(ce.plot_index, result, "silhouette_covered")
    expected = [[k, result[f"ward, k={k}"]["silhouette_covered"]] for k in (2, 3, 6)]
    assert marked(ax, "ward").get_xydata().tolist() == expected
    assert marked(ax, "pam").get_xdata().tolist() == [4, 5]
    assert [line.get_linestyle() for line in ax.lines] == ["-", "-", "None", "None"]
    assert len({line.get_color() for line in ax.lines}) == 4
    assert [text.get_text() for text in ax.texts] == ["dbscan"]
    assert marked(ax, "best: ward, k=3").get_xydata().tolist() == [expected[1]]
    assert "1 of 7 left out" in ax.get_title()
    assert not any("best" in line.get_label() for line in draw(ce.plot_index, result, "sse").lines)


@pytest.mark.parametrize("names", [("gmm", "pam", "ward"), (0, 1, 2), ("run1", "run2", "run3")])
def test_unrelated_methods_get_named_bars(names):
    result = ce.compare(X, dict(zip(names, (CUTS["two"], GROUPS, CUTS["six"]), strict=True)))
    ax = draw(ce.plot_index, result, "davies_bouldin")
    assert list(ax.containers[0].datavalues) == sorted(each["davies_bouldin"] for each in result.values())
    assert ax.get_yticklabels()[0].get_text() == f"{names[1]} (k = 3)"
    assert ["best" in text.get_text() for text in ax.texts] == [True, False, False]
    ticks = [tick.get_text() for tick in draw(ce.plot_sums_of_squares, result).get_yticklabels()]
    assert ticks == [f"{name} (k = {k})" for name, k in zip(names, (2, 3, 6), strict=True)]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({2: 2, 3: 3, 6: 6}, {"…": [2, 3, 6]}),
        ({"leiden_1.0": 6, "leiden_0.25": 2, "leiden_0.5": 3}, {"leiden": [2, 3, 6]}),
        ({"k=2, seed=7": 2, "k=2, seed=8": 2, "k=3, seed=7": 3}, {"k=…, seed=7": [2, 3], "k=2, seed=8": [2]}),
        ({"try5": 3, "try7": 6, "try9": 2}, {"try5": [3], "try7": [6], "try9": [2]}),
    ],
)
def test_methods_are_told_by_their_names(counts, expected):
    result = ce.compare(X, {name: np.arange(60) % k for name, k in counts.items()}, indices="sse")
    found = {each.name: [counts[name] for name in each.labelings] for each in find_methods(result)}
    assert found == expected


def test_a_null_band_lies_at_its_own_k():
    result = ce.compare(X, CUTS)
    test = ce.null_test(X, lambda X: X[:, 0] > X[:, 0].mean(), n_samples=9)
    low, high = test.bands["silhouette_covered"]
    for null in test, [test], {2: test}:
        (bar,) = marked(draw(ce.plot_index, result, null=null), "without").get_segments()
        assert bar.tolist() == [[2, low], [2, high]]
    with pytest.raises(ValueError, match="null test has no dunn"):
        ce.plot_index(result, "dunn", test)
    with pytest.raises(TypeError, match="results of null_test"):
        ce.plot_index(result, null=(0.1, 0.2))


def test_sums_of_squares_stack_up_to_the_total():
    result = ce.compare(X, {each.max() + 1: each for each in CUTS.values()})
    within, between = draw(ce.plot_sums_of_squares, result).containers
    assert [bar.get_center()[0] for bar in within] == pytest.approx([1, 2, 3, 6])
    assert list(within.datavalues) == [result[name]["sse"] for name in (1, 2, 3, 6)]
    assert [bar.get_y() + bar.get_height() for bar in between] == pytest.approx(
        [60 * X.var(axis=0).sum()] * 4
    )


def test_coverage_stars_only_a_fair_pick():
    result = ce.compare(X, {"all": GROUPS, "some": NOISY})
    ax = draw(ce.plot_coverage, result, "silhouette")
    expected = [[53 / 60, result["some"]["silhouette"]], [1, result["all"]["silhouette"]]]
    assert sorted(line.get_xydata()[0].tolist() for line in ax.lines) == expected
    assert ax.get_legend() is None
    assert marked(draw(ce.plot_coverage, result), "best: all").get_xdata() == [1]


@pytest.mark.parametrize(
    ("metric", "params"),
    [
        *((name, {}) for name in ("euclidean", "sqeuclidean", "cosine", "correlation", "mahalanobis")),
        ("minkowski", {"p": 3}),
        ("cityblock", {"w": [1, 2, 3, 4]}),
        (lambda a, b, power: abs(a - b).max() ** power, {"power": 0.5}),
    ],
)
def test_the_heat_map_follows_the_metric(metric, params):
    result = ce.evaluate(X, NOISY, metric=metric, metric_params=params)
    np.testing.assert_allclose(heat(X, result), mean_distances(squareform(pdist(X, metric, **params)), NOISY))


@pytest.mark.parametrize("form", [np.asarray, squareform])
def test_given_distances_draw_as_their_points_though_a_noise_row_lacks_some(form):
    distances = pdist(X)
    distances[:59] = np.nan
    result = ce.evaluate(form(distances), NOISY, metric="precomputed")
    np.testing.assert_allclose(heat(form(distances), result), heat(X, ce.evaluate(X, NOISY)))
    places = dots(draw(ce.plot_projection, form(distances), result))
    assert np.corrcoef(pdist(places), pdist(PCA(2).fit_transform(X[7:])))[0, 1] == pytest.approx(1)


def test_data_on_a_gpu_draws_the_same(cupy):
    result = ce.evaluate(cupy.asarray(X), NOISY, indices="sse", backend="cupy")
    np.testing.assert_allclose(heat(cupy.asarray(X), result), mean_distances(squareform(pdist(X)), NOISY))


def test_a_sampled_heat_map_is_close_repeatable_and_says_so(monkeypatch):
    monkeypatch.setattr(measuring, "MAX_PAIRS", 45**2)
    result = ce.evaluate(X, GROUPS)
    assert "estimated from up to 15 random rows" in draw(ce.plot_cluster_distances, X, result).get_title()
    np.testing.assert_allclose(heat(X, result), mean_distances(squareform(pdist(X)), GROUPS), rtol=0.15)
    assert np.array_equal(heat(X, result), heat(X, result))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_the_projection_gives_principal_components_and_marks_rows(metric):
    result = ce.evaluate(X, GROUPS, metric=metric)
    ax, pca = draw(ce.plot_projection, X, result), PCA(2)
    expected = np.abs(pca.fit_transform(X / np.linalg.norm(X, axis=1)[:, None] if metric == "cosine" else X))
    places = dots(ax)
    np.testing.assert_allclose(np.abs(places) / np.abs(places).max(), expected / expected.max(), atol=1e-9)
    assert f"{pca.explained_variance_ratio_.sum():.1%}".replace(".0%", "%") in ax.get_title()
    assert np.array_equal(marked(ax, "medoid").get_offsets(), places[result.medoids])
    assert np.array_equal(marked(ax, "most doubtful").get_offsets(), places[result.doubtful(10)["row"]])


def test_a_sampled_projection_keeps_a_lone_outlier():
    points, labels = np.random.default_rng(0).normal(size=(100_000, 2)), np.zeros(100_000, int)
    points[77], labels[77] = 100, 1
    ax = draw(ce.plot_projection, points, ce.evaluate(points, labels, indices="sse"))
    assert "of 100,000 rows" in ax.get_title()
    lengths = np.sort(np.linalg.norm(dots(ax), axis=1))
    assert len(lengths) <= 5002
    assert lengths[-1] > 20 * lengths[-2]


def test_a_distance_matrix_is_not_copied():
    distances = pdist(np.random.default_rng(0).normal(size=(3000, 2)))
    result = ce.evaluate(distances, np.arange(3000) % 3, metric="precomputed", indices="energy")
    for plot in ce.plot_cluster_distances, ce.plot_projection:
        tracemalloc.start()
        draw(plot, distances, result)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < distances.nbytes


def test_dollar_signs_are_not_formulas():
    names = np.array([r"$\nonsense$", "$5_$6^", "a\nb"])
    result, comparison = ce.evaluate(X, names[GROUPS]), ce.compare(X, {names[0]: GROUPS, names[1]: NOISY})
    for ax in (
        draw(ce.plot_silhouettes, result),
        draw(ce.plot_cluster_distances, X, result),
        draw(ce.plot_projection, X, result),
        draw(ce.plot_index, comparison),
    ):
        ax.figure.savefig(io.BytesIO(), format="svg")  # either name would fail to parse
        assert any(names[0] in text.get_text() for text in (*ax.get_yticklabels(), *ax.texts))


def test_a_result_pickles_without_its_function():
    result = ce.evaluate(X, GROUPS, metric=lambda a, b: abs(a - b).sum())
    restored = pickle.loads(pickle.dumps(result))
    assert (restored.scores, restored.metric.name) == (result.scores, "<lambda>()")
    assert heat(X, result).shape == (3, 3)
    with pytest.raises(ValueError, match="lost its metric"):
        ce.plot_projection(X, restored)


def test_what_is_missing_is_named():
    with pytest.raises(ValueError, match="Add 'silhouette' to indices"):
        ce.plot_silhouettes(ce.evaluate(X, GROUPS, indices="dunn"))
    with pytest.raises(ValueError, match="only one cluster"):
        ce.plot_silhouettes(ce.evaluate(X, 0 * GROUPS))
    with pytest.raises(ValueError, match="sse was not computed"):
        ce.plot_sums_of_squares(ce.compare(X, CUTS, indices="dunn"))
    with pytest.raises(ValueError, match="59 rows, but 60 were scored"):
        ce.plot_cluster_distances(X[1:], ce.evaluate(X, GROUPS))
