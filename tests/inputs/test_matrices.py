"""Distance matrices: what is accepted, what is refused, and how little is read."""

import numpy as np
import pandas as pd
import pytest
import slow_reference
from hard_inputs import BASE, D, V, X, assert_scores, changed, y
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import kneighbors_graph
from slow_reference import MEDOID_FOUR, assert_matches

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu import matrix_layouts

pytestmark = pytest.mark.usefixtures("backend")
PAIR = ([0, 59], [59, 0])


@pytest.fixture(params=["as given", "another way"])
def evaluate(request, backend, monkeypatch):
    """The other way: on NumPy, it is read in blocks; on CuPy, it is on the device and not streamed."""
    other = request.param == "another way"
    if other:
        monkeypatch.setattr(matrix_layouts, "SUMS_BUDGET", 0)

    def score(distances, labels=y, **options):
        if other and backend == "cupy" and isinstance(distances, np.ndarray) and distances.dtype.isnative:
            distances = request.getfixturevalue("cupy").asarray(distances)
        return ce.evaluate(distances, labels, metric="precomputed", **options)

    return score


@pytest.mark.parametrize(
    "distances",
    [
        pdist(X),
        pdist(X).tolist(),
        np.repeat(pdist(X), 2)[::2],
        pd.Series(pdist(X)),
        pd.DataFrame(D),
        D.T,
        D * 1e-170,
        D * 1e170,
    ],
    ids=lambda distances: type(distances).__name__,
)
def test_forms(distances, evaluate):
    assert_scores(
        evaluate(distances), **{name: BASE[name] for name in ("silhouette", "dunn", "calinski_harabasz")}
    )


@pytest.mark.parametrize("dtype", ["f2", "f4", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?", ">f8"])
@pytest.mark.parametrize("square", [False, True])
def test_dtypes(dtype, square, evaluate):
    stored = pdist(X) > 3 if dtype == "?" else (pdist(X) * 6).astype(dtype)
    expected = slow_reference.evaluate(squareform(stored), y)
    assert_matches(evaluate(squareform(stored) if square else stored), expected)


@pytest.mark.parametrize(("dtype", "scale"), [("f2", 1e-5), ("f4", 1e-39)])
def test_subnormal_entries(dtype, scale, evaluate):
    stored = (pdist(X) * scale).astype(dtype)
    assert_matches(evaluate(stored), slow_reference.evaluate(squareform(stored), y))


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_rounding_of_either_sign_is_allowed(dtype, evaluate):
    assert_scores(evaluate((1 - cosine_similarity(V.astype(dtype))).astype(float)), silhouette=0.501057)
    assert evaluate(changed(D, PAIR, -1e-7))["dunn"] == 0


@pytest.mark.parametrize(
    ("distances", "message"),
    [
        (np.triu(D), "not symmetric"),
        (np.tril(D), "not symmetric"),
        (D * (1 + np.triu(np.ones_like(D))), "not symmetric"),
        (changed(D, (58, 57), 9), r"X\[58, 57\] is 9"),
        (changed(D, (58, 57), np.nan), r"X\[58, 57\] is nan"),
        (np.exp(-D), "similarities"),
        (np.exp(-D) * 1e-20, "similarities"),
        ((D + np.eye(60)) * 1e-15, "to itself"),
        (-D, "negative"),
        (-pdist(X), "negative"),
        (changed(D, PAIR, np.nan), "rows 0 and 59 is nan"),
        (changed(pdist(X), 1000, np.nan), r"rows 20 and 31 \(entry 1000\) is nan"),
        (changed(pdist(X), 1000, np.nan).astype("f2"), "rows 20 and 31"),
        (np.where(y[:, None] == y, D, np.inf), r"rows \d+ and \d+ is inf"),
        (np.where(y[:, None] == y, D, 1e308), "too far apart"),
        (changed(D, PAIR, 1e308), "too far apart"),
        (kneighbors_graph(X, 5, mode="distance").toarray(), "absent entries are not zeros"),
        (X, "square or condensed"),
        (pdist(X)[:-1], r"n\(n-1\)/2"),
    ],
)
def test_bad_matrices(distances, message, evaluate):
    with pytest.raises(ValueError, match=message):
        evaluate(distances)


def test_a_neighbour_graph(evaluate):
    graph = kneighbors_graph(X, 5, mode="distance")
    with pytest.raises(TypeError, match="absent entries are not zeros"):
        evaluate(graph)
    with pytest.raises(ValueError, match="absent entries are not zeros"):
        evaluate(graph.maximum(graph.T).toarray())


def test_true_duplicates_raise_no_warning(evaluate):
    assert evaluate(pdist(np.c_[y > 1]), y > 1)["silhouette"] == 1


@pytest.mark.parametrize("square", [False, True])
def test_entries_of_noise_rows_are_not_looked_at(square, evaluate):
    labels = changed(y, [0, 30, 59], -1)
    holed = np.where((labels[:, None] == -1) | (labels == -1), np.nan, D)
    result = evaluate(holed if square else squareform(holed, checks=False), labels)
    assert_matches(result, slow_reference.evaluate(D, labels))


@pytest.mark.parametrize("poison", [np.nan, -1, 1e300])
@pytest.mark.parametrize("square", [False, True])
def test_given_medoids_read_and_check_only_their_rows(square, poison, evaluate):
    medoids = [5, 33, 59]
    used = np.isin(np.arange(60), medoids)
    holed = np.where(used[:, None] | used | np.eye(60, dtype=bool), D, poison)
    stored = holed if square else squareform(holed, checks=False)
    assert_matches(
        evaluate(stored, medoids=medoids, indices=MEDOID_FOUR), slow_reference.evaluate(D, y, medoids=medoids)
    )
    with pytest.raises(ValueError, match="rows 0 and 33"):
        evaluate(changed(D, ([0, 33], [33, 0]), -1), medoids=medoids, indices=MEDOID_FOUR)
    with pytest.raises(ValueError, match="not symmetric"):
        evaluate(np.triu(D), medoids=medoids, indices=MEDOID_FOUR)


@pytest.mark.parametrize(("n", "square"), [(46_400, True), (93_000, False)])
def test_offsets_past_32_bits(n, square, backend, request, tmp_path):
    """The base case sits in the last rows of a file with 2^31 (square) or 2^32 entries, nearly all holes."""
    small = np.round(D * 10).astype("u1")
    stored = np.memmap(tmp_path / "distances", "u1", "w+", shape=(n, n) if square else (n * (n - 1) // 2,))
    if square:
        stored[-60:, -60:] = small
    else:
        stored[-1770:] = squareform(small)
    stored.flush()
    forms = [stored, request.getfixturevalue("cupy").asarray(stored)] if backend == "cupy" else [stored]
    labels, medoids = np.r_[np.full(n - 60, -1), y], np.array([5, 33, 59])
    expected = slow_reference.evaluate(small, y, medoids=medoids).scores
    expected["silhouette_covered"] *= 60 / n
    for form in forms:
        result = ce.evaluate(form, labels, metric="precomputed", medoids=medoids + n - 60)
        assert result.scores == pytest.approx(
            {name: float(value) for name, value in expected.items()}, rel=1e-12
        )


@pytest.mark.parametrize("medoids", [None, [5, 33, 59]])
@pytest.mark.parametrize("kept", [0.05, 0.3, 0.6])
def test_a_neighbour_graph_made_dense_is_refused(backend, kept, medoids):
    distances = pdist(X)
    graph = np.where(distances < np.quantile(distances, kept), distances, 0)
    for form in (graph, squareform(graph)):
        with pytest.raises(ValueError, match="neighbour graph made dense"):
            ce.evaluate(form, y, metric="precomputed", medoids=medoids, indices="energy")


def test_zeros_from_copies_and_from_rounding_are_distances():
    line = np.r_[np.linspace(0, 0.9, 30), np.linspace(50, 50.9, 30)][:, None]
    for distances in (np.round(pdist(line)), pdist(np.round(line / 50))):
        assert ce.silhouette_score(distances, np.arange(60) // 30, metric="precomputed") > 0.99
