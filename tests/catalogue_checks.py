"""Hold any index to the slow references, within the promised error."""

import math

import numpy as np
import pytest
import slow_catalogue
import slow_reference

from gpu_clustereval.indices.catalogue import CATALOGUE
from gpu_clustereval.inputs.metrics.catalogue import resolve_metric

LOGARITHMIC = ("log_ss_ratio", "banfeld_raftery", "log_det_ratio", "scott_symons")


def expected_scores(distances, labels, points=None, features=None, medoids=None, tie=0.0):
    basic = slow_reference.evaluate(distances, labels, points, medoids).scores
    return basic | slow_catalogue.scores(distances, labels, points, features, medoids, tie)


def expected_of_points(points, labels, metric="euclidean", medoids=None, **params):
    distances = slow_reference.distance_matrix(points, metric, **params)
    euclidean, tie = points if metric == "euclidean" else None, resolve_metric(metric, params).tie
    return expected_scores(distances, labels, euclidean, np.shape(points)[1], medoids, tie)


def assert_all_scores(result, expected, tolerance=1e-9):
    for name, value in result.items():
        index = CATALOGUE[name]
        absolute = math.isfinite(index.bounds[1]) or name in LOGARITHMIC
        slack = tolerance * (
            float(expected["tss"]) if name == "ssb" and "d_index" not in expected else absolute
        )
        assert value == pytest.approx(float(expected[name]), rel=tolerance, abs=slack, nan_ok=True), name
