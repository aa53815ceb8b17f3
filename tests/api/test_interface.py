"""evaluate's options, its result, and the one-call functions."""

import gc
import inspect
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from hard_inputs import D, V, X, changed, y
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist
from slow_reference import MEDOID_FOUR

import gpu_clustereval as ce
from gpu_clustereval.support import progress

SQUARES = {"calinski_harabasz", "sse", "ssb", "tss", "r_squared"}
DROP_INS = ["silhouette_score", "silhouette_samples", "calinski_harabasz_score", "davies_bouldin_score"]


def test_defaults_follow_the_input():
    everything = set(ce.evaluate(X, y))
    assert len(everything) == 13
    assert set(ce.evaluate(X, y, metric="minkowski")) == everything
    assert set(ce.evaluate(D, y, metric="precomputed")) == everything - {"davies_bouldin"}
    assert set(ce.evaluate(X, y, metric="cosine")) == everything - SQUARES - {"davies_bouldin"}
    assert set(ce.evaluate(X, y, metric="cosine", indices="all")) > everything - {"davies_bouldin"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"indices": "silhuette"}, "Did you mean 'silhouette'"),
        ({"indices": []}, "empty"),
        ({"indices": "davies_bouldin", "metric": "cosine"}, "centroids"),
        ({"backend": "gpu"}, "backend must be"),
        ({"precision": "half"}, "precision must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        ce.evaluate(X, y, **options)


def test_tables_hold_what_was_asked_for():
    full = ce.evaluate(X, y)
    assert list(pd.DataFrame(full.rows)) == ["label", "silhouette", "runner_up"]
    assert (
        " ".join(pd.DataFrame(full.clusters))
        == "label size medoid silhouette diameter nearest sse ssb energy"
    )
    lean = ce.evaluate(X, y, indices="dunn")
    assert (list(lean.rows), list(lean.clusters), lean.medoids) == (
        ["label"],
        ["label", "size", "diameter"],
        None,
    )
    with pytest.raises(KeyError, match="not computed"):
        lean["silhouette"]


def test_a_result_stands_alone(backend):
    points, labels = X.copy(), changed(y, 0, -1)
    result = ce.evaluate(points, labels)
    references = weakref.ref(points), weakref.ref(labels)
    del points, labels
    gc.collect()
    assert [reference() for reference in references] == [None, None]
    assert {type(value) for value in (*result.values(), result.coverage)} == {float}
    restored = pickle.loads(pickle.dumps(result))
    assert restored.scores == result.scores
    np.testing.assert_equal(restored.rows, result.rows)
    assert str(restored).splitlines()[0] == f"60 rows (1 noise), 3 clusters, on {backend}"


@pytest.mark.parametrize("name", DROP_INS)
def test_drop_ins_match_scikit_learn(backend, name):
    ours, theirs = getattr(ce, name), getattr(sklearn.metrics, name)
    assert ours(X=V, labels=y - 1) == pytest.approx(theirs(V, y - 1), rel=1e-9)
    parameters = inspect.signature(ours).parameters
    for parameter in inspect.signature(theirs).parameters.values():
        assert (parameters[parameter.name].kind, parameters[parameter.name].default) == (
            parameter.kind,
            parameter.default,
        )


@pytest.mark.parametrize(
    ("data", "options"), [(X, {}), (D, {"metric": "precomputed"}), (V, {"metric": "minkowski", "p": 3})]
)
def test_sampling_draws_the_rows_that_scikit_learn_draws(backend, data, options):
    expected = sklearn.metrics.silhouette_score(data, y, sample_size=25, random_state=3, **options)
    for state in (3, np.random.RandomState(3)):
        assert ce.silhouette_score(data, y, sample_size=25, random_state=state, **options) == pytest.approx(
            expected, rel=1e-9
        )


def test_other_functions_match_evaluate(backend):
    result = ce.evaluate(X, y, medoids=[1, 21, 41])
    for name in MEDOID_FOUR:
        assert getattr(ce, name)(pdist(X), [41, 1, 21], y - 1) == pytest.approx(result[name], rel=1e-12)
    assert ce.dunn_score(X, y - 1) == pytest.approx(result["dunn"], rel=1e-12)
    for sums in (ce.sums_of_squares(X, y - 1), ce.sums_of_squares(pdist(X), y, metric="precomputed")):
        assert sums._asdict() == pytest.approx(
            {name: result[name] for name in ("tss", "sse", "ssb")}, rel=1e-12
        )


def test_functions_raise_rather_than_return_nan():
    with pytest.raises(ValueError, match="0/0"):
        ce.davies_bouldin_score(np.ones((60, 2)), y)


@pytest.mark.parametrize(
    ("show", "terminal", "shown"),
    [(True, False, True), (None, True, True), (None, False, False), (False, True, False)],
)
def test_progress(show, terminal, shown, capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    ce.evaluate(X, y, progress=show)
    out, err = capsys.readouterr()
    assert (out, "%|" in err) == ("", shown)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(("metric", "indices"), [("cosine", "silhouette"), ("sqeuclidean", "all")])
def test_progress_adds_up_in_small_steps(form, metric, indices, progress_steps, monkeypatch):
    monkeypatch.setattr("gpu_clustereval.backends.cpu.backend.NumpyBackend.block_size", 30)
    ce.evaluate(form(X), y, metric=metric, indices=indices, backend="numpy")
    assert sum(progress_steps) == pytest.approx(1, abs=0.01)
    assert indices == "all" or max(progress_steps) < 0.2


@pytest.mark.parametrize(
    ("labels", "sample_size", "message"),
    [
        ([0] * 99 + [1], 5, "The sample of 5 rows holds only 1 of the 2 clusters.*Raise sample_size"),
        (np.arange(100) // 2, 3, "The sample of 3 rows has no two in one cluster.*Raise sample_size"),
        ([0] * 100, 5, "there is only one cluster"),
    ],
)
def test_a_sample_without_a_score_takes_the_blame(labels, sample_size, message):
    with pytest.raises(ValueError, match=message):
        ce.silhouette_score(np.arange(100)[:, None], labels, sample_size=sample_size, random_state=0)
