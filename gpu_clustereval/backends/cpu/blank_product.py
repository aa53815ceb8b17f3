"""Tiles of nan_euclidean from matrix products, guarded against cancellation."""

import numpy as np

from ...inputs import Data
from ...support import Floats, Integers
from ...support.cancellation import measure_again

TRUSTED = 1e-3  # a sum of squared differences, beside the two rows' squares over the same features
MAX_REPAIRS = 1 / 4  # of a tile


def tile_with_blanks(points: Data, rows: Integers, columns: Integers) -> Floats:
    left, right = points.take(rows), points.take(columns)
    in_left, in_right = ~np.isnan(left), ~np.isnan(right)
    shared = in_left.astype(np.float64) @ in_right.astype(np.float64).T
    if not shared.min():
        return points.distances(rows, columns)  # which names the rows with nothing in common

    centre = np.nansum(right, axis=0) / np.maximum(in_right.sum(axis=0), 1)
    ours, theirs = np.where(in_left, left - centre, 0), np.where(in_right, right - centre, 0)
    lengths = np.hstack([ours**2, in_left]) @ np.hstack([in_right, theirs**2]).T
    table: Floats = ours @ (-2 * theirs).T
    table += lengths
    lengths *= TRUSTED
    inexact = table < lengths
    if np.count_nonzero(inexact) > MAX_REPAIRS * table.size:
        return points.distances(rows, columns)

    def directly(i: Integers, j: Integers) -> Floats:
        return np.nansum((left[i] - right[j]) ** 2, axis=1)

    measure_again(points.device, table, inexact, directly, points.width)
    table /= shared
    table *= points.width
    return np.sqrt(table, out=table)
