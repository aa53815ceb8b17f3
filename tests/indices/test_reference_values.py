"""The values that other packages give on the cases in reference/."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from slow_reference import MEDOID_FOUR, evaluate_points

import gpu_clustereval as ce

FOLDER = Path(__file__).parents[1] / "reference"
CASES = json.loads((FOLDER / "reference.json").read_text())


def load(name, form):
    table = np.loadtxt(FOLDER / f"{name}.csv", delimiter=",", skiprows=1)
    points, labels, metric = table[:, :-1], table[:, -1].astype(int), CASES[name]["metric"]
    if form == "points":
        return points, labels, metric
    condensed = pdist(points, metric)
    return condensed if form == "condensed" else squareform(condensed), labels, "precomputed"


def assert_published(scores, published):
    for name, value in scores.items():
        key = "silhouette" if name == "silhouette_covered" else name  # no case has noise
        assert value == pytest.approx(published[key]["value"], rel=published[key].get("rtol", 1e-9), abs=0), (
            name
        )


@pytest.mark.parametrize("form", ["points", "condensed", "square"])
@pytest.mark.parametrize("name", CASES)
class TestBothBackends:
    def test_found_medoids(self, backend, name, form):
        data, labels, metric = load(name, form)
        result = ce.evaluate(data, labels, metric=metric, indices="all")
        assert result.backend == backend
        published, undefined = CASES[name]["values"], set(CASES[name]["undefined"])
        finite = {index: value for index, value in result.items() if np.isfinite(value)}
        assert set(result) - set(finite) == undefined & set(result)
        assert set(result.undefined) == {index for index, value in result.items() if np.isnan(value)}
        if form == "points":
            assert set(result) >= set(published) | undefined
        finite.pop("dbcv", None)  # other packages leave its ties to the order of the rows
        for own in ("merit", "path_silhouette", "modularity"):  # the reference file has no values of these
            finite.pop(own, None)
        assert_published(finite, published)
        assert result.medoids.tolist() == CASES[name]["medoids"]

    def test_given_medoids(self, backend, name, form):
        data, labels, metric = load(name, form)
        given = CASES[name]["given_medoids"]
        result = ce.evaluate(data, labels, metric=metric, indices=MEDOID_FOUR, medoids=given["medoids"][::-1])
        assert list(result.scores) == MEDOID_FOUR
        assert_published(result.scores, given["values"])
        assert result.medoids.tolist() == given["medoids"]


@pytest.mark.parametrize("name", CASES)
def test_the_slow_reference_agrees_too(name):
    expected = evaluate_points(*load(name, "points"))
    assert_published({index: float(value) for index, value in expected.scores.items()}, CASES[name]["values"])
