"""The estimated silhouette: its rows are scored exactly, and its interval covers."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest
from command import error_of, labelings, run
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_samples

import gpu_clustereval as ce
from gpu_clustereval.api import estimate as engine
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.engine import sample_costs as costs
from gpu_clustereval.support import progress


def clusters(sizes, apart=4.0):
    random = np.random.default_rng(1)
    labels = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return apart * random.normal(size=(len(sizes), 3))[labels] + random.normal(size=(len(labels), 3)), labels


def over_seeds(points, labels, exact, tolerance, **weights):
    """The share of 200 intervals that cover, and the mean error."""
    found = [
        ce.estimate_silhouette(points, labels, tolerance=tolerance, random_state=s, **weights)
        for s in range(200)
    ]
    assert not any(each.exact or each.high - each.low > 2 * tolerance for each in found)
    covered = np.mean([each.low <= exact <= each.high for each in found])
    return covered, np.mean([each.value for each in found]) - exact


@pytest.fixture
def always_sample(monkeypatch):
    monkeypatch.setattr(costs, "BREAK_EVEN_FOR_POINTS", 2)
    monkeypatch.setattr(costs, "BREAK_EVEN_FOR_MATRICES", 2)


@pytest.mark.parametrize("sizes", [[900, 600, 300], [900, 600, 300, 5]])
def test_the_interval_covers(sizes):
    points, labels = clusters(sizes)
    covered, bias = over_seeds(points, labels, silhouette_samples(points, labels).mean(), tolerance=0.04)
    assert covered >= 0.92
    assert abs(bias) < 0.004


@pytest.mark.parametrize("keyword", ["sample_weight", "counts"])
def test_the_interval_covers_where_a_few_heavy_rows_fit_badly(keyword, always_sample):
    points, labels = clusters([900, 600, 300, 5], apart=1.5)
    weights = np.random.default_rng(0).integers(4, size=len(labels))
    weights[silhouette_samples(points, labels).argsort()[:6]] = 100
    exact = ce.silhouette_score(points, labels, **{keyword: weights})
    assert abs(exact - ce.silhouette_score(points, labels)) > 0.04
    covered, bias = over_seeds(points, labels, exact, 0.04, **{keyword: weights})
    assert covered >= 0.92
    assert abs(bias) < 0.004


@pytest.mark.parametrize("strategy", ["all pairs", "pruned"])
def test_weighted_draws_are_scored_exactly(strategy, backend, force, monkeypatch, always_sample):
    force(strategy=strategy)
    monkeypatch.setattr(
        "gpu_clustereval.statistics.cluster_sums.sampled.Costs", lambda *_: SimpleNamespace(preparing=0)
    )
    drawn, add = [], engine.Sample.add
    monkeypatch.setattr(engine.Sample, "add", lambda *given: drawn.append(given[1:]) or add(*given))
    points, labels = clusters([110, 70, 20, 5, 2, 1])
    weights = np.random.default_rng(0).lognormal(0, 2, len(labels))
    ce.estimate_silhouette(points, labels, tolerance=0.2, sample_weight=weights)
    exact = ce.silhouette_samples(points, labels, sample_weight=weights, backend="numpy")
    members, widths = np.hstack(drawn)
    np.testing.assert_allclose(widths, exact[members.astype(int)], 0, 1e-9)


@pytest.mark.parametrize(
    ("k", "spread", "misplaced"),
    [(4, 0.001, 0.0005), (4, 0.001, 0.002), (4, 0.001, 0.01), (4, 0.3, 0), (3000, 0.1, 0.002)],
)
def test_the_interval_covers_skewed_silhouettes(k, spread, misplaced, monkeypatch, always_sample):
    """The silhouettes are made up, so that many rows are cheap."""
    random, n = np.random.default_rng(2), 20_000
    labels = random.integers(k, size=n)
    widths = np.where(random.random(n) < misplaced, -0.99, 0.99 - spread * random.random(n))
    monkeypatch.setattr(
        engine, "SampledWidths", lambda *_: SimpleNamespace(of=lambda members, _: widths[members])
    )
    covered, bias = over_seeds(np.zeros((n, 2)), labels, widths.mean(), tolerance=0.005)
    assert covered >= 0.92
    assert abs(bias) < 0.0005


@pytest.mark.parametrize("kind", ["euclidean", "cityblock", "condensed", "square"])
def test_the_value_weighs_exact_silhouettes_of_every_cluster(kind, shrink_tiles, backend, always_sample):
    shrink_tiles(64)
    points, labels = clusters([110, 70, 20, 5, 2, 1, 12])
    labels[labels == 6] = -1
    data = {"condensed": pdist(points), "square": squareform(pdist(points))}.get(kind, points)
    metric, kept = kind if data is points else "precomputed", labels >= 0
    found = ce.estimate_silhouette(data, labels, metric=metric, tolerance=0.2)
    widths = np.full(len(labels), np.nan)
    widths[kept] = silhouette_samples(points[kept], labels[kept], metric=kind if data is points else "l2")
    drawn = labels[found.rows]
    assert set(drawn) == set(range(6))
    assert found.n_rows == len(set(found.rows)) < kept.sum()
    means = np.bincount(drawn, widths[found.rows]) / np.bincount(drawn)
    assert found.value == pytest.approx(means[labels[kept]].mean(), abs=1e-9)
    assert (found.backend, found.n_clusters, found.coverage) == (backend, 6, kept.mean())


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("held", [0, 10**6])
def test_a_full_sample_is_exact_and_has_no_width(dtype, held, always_sample, monkeypatch):
    monkeypatch.setattr("gpu_clustereval.backends.cpu.product.HELD_BUDGET", held)
    points, labels = clusters([1000, 800, *[3] * 100, 1])
    points = (points + 1e4).astype(dtype)
    exact = ce.silhouette_score(points.astype(float), labels)
    monkeypatch.setattr(NumpyBackend, "set_up_walk", None)
    found = ce.estimate_silhouette(points, labels, tolerance=1e-6)
    assert found.exact
    assert found.low == found.value == found.high == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ([60, 40], {}),
        ([900, 900], {"metric": "cosine", "tolerance": 0.1}),
        ([3] * 600, {"tolerance": 0.1}),
    ],
)
def test_the_exact_value_comes_where_it_is_cheaper(sizes, options):
    points, labels = clusters(sizes)
    found = ce.estimate_silhouette(points, labels, **options)
    exact = ce.evaluate(points, labels, metric=options.get("metric"), indices="silhouette")["silhouette"]
    assert (found.low, found.value, found.high, found.exact) == (exact, exact, exact, True)
    assert found.n_rows == len(labels)


def test_varied_rows_take_more_draws_or_the_exact_walk():
    points, labels = clusters([4000, 4000], apart=100)
    labels[::4] = 1 - labels[::4]
    assert 500 < ce.estimate_silhouette(points, labels, tolerance=0.04).n_rows < 2000
    assert ce.estimate_silhouette(points, labels, tolerance=0.01).exact


def test_the_seed_decides_and_threads_do_not():
    points, labels = clusters([900, 900])
    values = [
        ce.estimate_silhouette(points, labels, tolerance=0.1, **options).value
        for options in ({"n_jobs": 1}, {"n_jobs": 3}, {"random_state": 1})
    ]
    assert values[0] == values[1] != values[2]


@pytest.mark.parametrize(("label", "reason"), [(0, "only one cluster"), (-1, "every row is noise")])
def test_an_undefined_silhouette_is_nan_with_its_reason(label, reason):
    found = ce.estimate_silhouette(clusters([900])[0], np.full(900, label), tolerance=0.1)
    assert np.isnan([found.value, found.low, found.high]).all()
    assert reason in repr(found)


@pytest.mark.parametrize("tolerance", [0, -0.1, 5, math.nan, "0.1", None])
def test_a_bad_tolerance_is_refused(tolerance):
    with pytest.raises(ValueError, match="tolerance is half"):
        ce.estimate_silhouette(*clusters([5, 5]), tolerance=tolerance)


def test_a_sampled_matrix_is_checked():
    points, labels = clusters([500, 500])
    square = squareform(pdist(points))
    with pytest.raises(ValueError, match="not symmetric"):
        ce.estimate_silhouette(np.triu(square), labels, metric="precomputed", tolerance=0.1)
    with pytest.raises(ValueError, match="neighbour graph"):
        ce.estimate_silhouette(square * (square < 1), labels, metric="precomputed", tolerance=0.3)


@pytest.mark.parametrize(
    ("seconds_a_step", "n", "indices", "hinted"),
    [
        (60, 8200, "silhouette", True),
        (0.001, 8200, "silhouette", False),
        (60, 8200, "dunn", False),
        (600, 3000, "silhouette", False),
    ],
)
def test_long_jobs_mention_the_estimate_where_it_helps(
    seconds_a_step, n, indices, hinted, monkeypatch, capsys
):
    monkeypatch.setattr(
        progress, "time", SimpleNamespace(monotonic=itertools.count(0, seconds_a_step).__next__)
    )
    ce.evaluate(*clusters([n // 2] * 2), indices=indices, progress=True)
    shown = capsys.readouterr().err
    assert " left" in shown
    assert ("--estimate" in shown) == hinted


@pytest.mark.usefixtures("in_scratch_folder")
def test_the_command_estimates_each_labeling():
    points, labels = clusters([900, 900])
    for name, array in {"x": points, "a": labels, "one": 0 * labels}.items():
        np.save(name, array)
    arguments = "x.npy --labels a.npy --labels one.npy --estimate --tolerance 0.1"
    found, printed = ce.estimate_silhouette(points, labels, tolerance=0.1), labelings(arguments)
    assert printed["a.npy"]["estimate"] == {
        key: getattr(found, key) for key in ("value", "low", "high", "n_rows", "exact")
    }
    assert printed["one.npy"]["estimate"]["value"] is None
    assert "one cluster" in printed["one.npy"]["undefined"]["silhouette"]
    assert f"a.npy: {found} one.npy: silhouette undefined" in " ".join(
        run(f"score {arguments}").stdout.split()
    )


@pytest.mark.usefixtures("in_scratch_folder")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--estimate --indices dunn --truth t --rows r.csv", "with --indices, --truth, --rows."),
        ("--estimate --medoids 0,1 --report r.html", "with --medoids, --report."),
        ("--estimate --tolerance 0", "tolerance is half"),
        ("--tolerance 0.1", "Add --estimate"),
    ],
)
def test_the_command_refuses_options_before_it_reads(options, message, tmp_path):
    (tmp_path / "broken.npy").write_text("no array")
    assert message in error_of(f"broken.npy --labels a {options}")
