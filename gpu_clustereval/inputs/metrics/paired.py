"""The tuned kernels between matching rows of two blocks, on either backend."""

import numpy as np

from ...support import Array, Device
from .catalogue import Metric
from .gower import gower_pairs


def measure_paired(device: Device, metric: Metric, left: Array, right: Array) -> Array:
    xp, kernel = device.xp, metric.kernel
    if metric.gower:
        return gower_pairs(device, metric.gower, left, right)
    if kernel in ("hamming", "jaccard"):
        unequal = (left != right).sum(axis=1).astype(np.float64)
        return unequal / (
            left.shape[1] if kernel == "hamming" else xp.maximum(xp.maximum(left, right).sum(axis=1), 1.0)
        )
    differences = left - right
    if kernel in ("euclidean", "sqeuclidean"):
        squares = device.row_sums(differences, squared=True)
        return squares if metric.squared else xp.sqrt(squares)
    differences = xp.abs(differences)
    if kernel == "cityblock":
        return device.row_sums(differences)
    largest = differences.max(axis=1)
    if kernel == "chebyshev":
        return largest
    power = metric.power
    differences /= xp.where(largest > 0, largest, 1.0)[:, None]  # keeps the powers in range
    return largest * device.row_sums(differences**power) ** (1 / power)
