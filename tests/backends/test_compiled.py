"""The compiled loops against the plain routes, at sizes that fill several strips."""

import gc

import numba
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu import candidates
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.backends.cpu.compiled.metrics import ARITHMETIC
from gpu_clustereval.backends.cpu.compiled.tiles import measure_table
from gpu_clustereval.inputs import JointLabelings, Points, Source, encode_labels, resolve_metric
from gpu_clustereval.statistics.graph.nearest import find_neighbours

N = 1301
METRIC_OF = {
    "gower_with_gaps": "gower",
    "scaled_euclidean": "seuclidean",
    "braycurtis_of_amounts": "braycurtis",
}


@pytest.fixture
def both(force):
    """A function that gives what a call returns without the loops, and with them."""

    def call(function, *arguments, **options):
        found = []
        for compiled in (False, True):
            force(compiled=compiled)
            found.append(function(*arguments, **options))
        return found

    return call


def grouped(width, seed=0, spread=2):
    """One cluster is longer than a strip, and many are shorter than a group of rows."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(
        np.r_[np.zeros(700, int), rng.integers(1, 4, 400), rng.integers(4, 90, N - 1100)]
    )
    return spread * rng.normal(size=(90, width))[labels] + rng.normal(size=(N, width)), labels, rng


def assert_alike(plain, compiled, tolerance=1e-11):
    assert "compiled" in str(compiled.plan)
    assert "compiled" not in str(plain.plan)
    assert compiled.scores == pytest.approx(plain.scores, rel=tolerance, abs=tolerance, nan_ok=True)
    np.testing.assert_allclose(compiled.rows["silhouette"], plain.rows["silhouette"], 0, tolerance)
    np.testing.assert_array_equal(compiled.rows["runner_up"], plain.rows["runner_up"])
    np.testing.assert_array_equal(compiled.medoids, plain.medoids)


@pytest.mark.parametrize("width", [3, 8, 13])  # under four, some parts of a step have no feature
@pytest.mark.parametrize("loop", ARITHMETIC)
def test_each_metric(loop, width, both, force):
    force(strategy="all pairs")
    points, labels, rng = grouped(width)
    if loop in ("hamming", "jaccard"):
        points = np.round(points / 2)
    if loop == "braycurtis_of_amounts":
        points = np.abs(points)
    if loop in ("nan_euclidean", "gower_with_gaps"):
        points[:, 1:][rng.random((N, width - 1)) < 0.1] = np.nan
    labelings = [labels, np.where(rng.random(N) < 0.1, -1, labels % 7)]
    weights = {"sample_weight": rng.random(N)} if width == 8 else {}
    plain, compiled = both(
        ce.compare,
        points,
        labelings,
        metric=METRIC_OF.get(loop, loop),
        **weights,
    )
    for name in plain:
        assert_alike(plain[name], compiled[name])


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "braycurtis", "canberra"])
def test_weights_of_features(metric, both):
    points, labels, _ = grouped(5)
    points = (points + 100).astype(np.float32)
    assert_alike(*both(ce.evaluate, points, labels, metric=metric, metric_params={"w": [1, 0, 2.5, 1e-3, 7]}))
    for wrong in ([1, -1, 1, 1, 1], [1, 2], [1, np.nan, 1, 1, 1]):
        with pytest.raises(ValueError, match="w must hold"):
            ce.silhouette_score(points, labels, metric=metric, w=wrong)


@pytest.mark.parametrize("strategy", ["all pairs", "pruned"])
@pytest.mark.parametrize(
    ("width", "dtype"), [(2, "f8"), (5, "f4"), (64, "f4"), (70, "f4"), (128, "f8"), (130, "f8")]
)
@pytest.mark.parametrize("indices", [None, "silhouette"])
def test_euclidean_points_of_any_width(indices, width, dtype, strategy, both, force):
    force(strategy=strategy)
    points, labels, _ = grouped(width, spread=3 / width**0.5)
    found = both(ce.evaluate, (points + 1000).astype(dtype), labels, indices=indices)
    assert_alike(*found, 1e-5 if dtype == "f4" else 1e-11)


@pytest.mark.parametrize("loop", ["euclidean", "braycurtis"])
def test_a_table_of_any_size_has_the_bits_of_the_plain_one(loop):
    """The columns end at every place in a register, a step and a strip."""
    values = np.round(100 * np.random.default_rng(0).normal(size=(600, 5)))
    points = Points(values, resolve_metric(loop, None), NumpyBackend(1, False), float32_ok=False)
    for count in [*range(1, 70), 511, 512, 513, 600]:
        rows = values[-1 - count % 9 :]
        found = measure_table(loop, points, rows, values[:count])
        np.testing.assert_array_equal(found, cdist(rows, values[:count], loop))


@pytest.mark.parametrize("layout", ["stored order", "consecutive blocks"])
@pytest.mark.parametrize("form", ["float64", "float32", "float16", "square", "by columns", "with noise"])
def test_each_form_of_a_matrix(form, layout, both, force):
    force(layout=layout)
    points, labels, rng = grouped(3)
    stored = pdist(points).astype(form if form.startswith("float") else "float64")
    if not form.startswith("float"):
        stored = squareform(stored)
        stored[np.tril_indices(N, -1)] *= 1 + 1e-9  # only the upper triangle counts
    if form == "with noise":
        labels[rng.random(N) < 0.2] = -1
        stored[labels < 0] = stored[:, labels < 0] = np.nan
    stored = np.asfortranarray(stored) if form == "by columns" else stored
    assert_alike(*both(ce.evaluate, stored, labels, metric="precomputed"))


@pytest.mark.parametrize("layout", ["stored order", "consecutive blocks"])
@pytest.mark.parametrize(("entry", "said"), [(np.nan, "is nan"), (np.inf, "is inf"), (-1, "negative")])
def test_a_bad_entry_is_named(entry, said, layout, force):
    force(compiled=True, layout=layout)
    points, labels, _ = grouped(3)
    stored = pdist(points)
    stored[5 * N + 1200 - 21] = entry
    with pytest.raises(ValueError, match=f"between rows 5 and 1200 .*{said}"):
        ce.silhouette_score(stored, labels, metric="precomputed")


def test_a_pair_without_a_distance_is_named_but_no_row_with_itself(both):
    points, labels, _ = grouped(3)
    points[40] = 0
    options = {"metric": "braycurtis", "tolerance": 0.1}
    plain, compiled = both(
        ce.estimate_silhouette, points, np.where(np.arange(N) == 40, 99, labels), **options
    )
    assert compiled.value == pytest.approx(plain.value)
    points[900] = 0
    with pytest.raises(
        ValueError, match="braycurtis distance between rows 40 and 900 is nan, since both are all 0"
    ):
        ce.silhouette_score(points, labels, metric="braycurtis")


SHAPES = {
    "plain": lambda points, labels: points,
    "sorted": lambda points, labels: points[np.argsort(points[:, 0])],
    "decimals": lambda points, labels: points.round(1),
    "lattice": lambda points, labels: points.round(),
    "equal rows": lambda points, labels: points[labels],
    "far groups": lambda points, labels: points + 1e7 * (labels[:, None] % 3),
    "far outlier": lambda points, labels: np.vstack([points[1:], points[:1] * 1e40]),
    "tiny": lambda points, labels: points * 1e-200,
}


@pytest.mark.parametrize("count", [10, 89])
@pytest.mark.parametrize(("width", "metric"), [(2, "euclidean"), (7, "euclidean"), (70, "cosine")])
@pytest.mark.parametrize("shape", SHAPES)
def test_quick_neighbours_are_those_of_the_walk(shape, width, metric, count, monkeypatch):
    source = Source.read(SHAPES[shape](*grouped(width)[:2]), resolve_metric(metric, None))
    whole = JointLabelings([encode_labels(np.zeros(N, int), -1)])

    def search(compiled, tree_rows):
        monkeypatch.setattr(candidates, "TREE_ROWS", tree_rows)
        backend = NumpyBackend(1, True, compiled)
        with backend.session(), np.errstate(all="ignore"):
            found = find_neighbours(backend, backend.prepare(source, None), whole, count, lambda _: None)
        assert not backend.pairs_measured or shape != "plain" or (not compiled and tree_rows == N)
        return found

    walked = search(False, N)
    for quick in (search(True, N), search(False, 1e-30)):
        np.testing.assert_array_equal(quick[0], walked[0])
        np.testing.assert_array_equal(quick[1], walked[1])


def test_held_tiles_keep_the_ties_of_decimals(both):
    points, labels, _ = grouped(4)
    indices = ["gamma", "c_index", "connectivity", "modularity"]
    for metric in ("euclidean", "cityblock"):
        plain, compiled = both(ce.evaluate, points.round(1), labels, metric=metric, indices=indices)
        assert compiled.scores == pytest.approx(plain.scores, rel=1e-12)


@pytest.mark.parametrize("k", [2, 3, 40])
def test_permutations(k, both):
    rng = np.random.default_rng(k)
    options = {"metric": "precomputed", "permutations": 300}
    plain, compiled = both(
        ce.permanova, pdist(rng.normal(size=(803, 3))), rng.integers(k, size=803), **options
    )
    assert 0.01 < compiled.p_value == plain.p_value < 0.99


@pytest.mark.parametrize("strategy", ["all pairs", "pruned"])
def test_threads_change_no_bit(strategy, force):
    force(compiled=True, strategy=strategy)
    rng = np.random.default_rng(0)
    labels = rng.integers(9, size=9000)
    points = rng.normal(size=(9, 6))[labels] + rng.normal(size=(9000, 6))
    one, several = (ce.evaluate(points, labels, n_jobs=n_jobs) for n_jobs in (1, 5))
    assert one.scores == several.scores
    np.testing.assert_array_equal(one.rows["silhouette"], several.rows["silhouette"])


def test_no_loop_has_met_two_sets_of_types():
    """Those would share the files of a cache, where processes that compile at once can mix them up."""
    ours = [
        each
        for each in gc.get_objects()
        if type(each) is numba.core.registry.CPUDispatcher and each.stats.cache_path
    ]
    assert [each.py_func.__qualname__ for each in ours if len(each.signatures) > 1] == []
