"""Tables of distances between two blocks of points."""

import cupy

from ...arrays import Array
from .launch import MEASURE_TABLE, QUAD, blocks_for, fold_of, padded_width
from .pacing import Pacer, pair_cost


def measure_table(kernel: str, left: Array, right: Array, power: float = 2) -> Array:
    fold, width = fold_of(kernel), left.shape[1]
    table = cupy.empty((len(left), len(right)))
    arguments = (
        _padded(left),
        len(left),
        _padded(right),
        len(right),
        width,
        power,
        kernel == "euclidean",
        table,
    )
    tiles = blocks_for(len(left), QUAD) * blocks_for(len(right), QUAD)
    Pacer(QUAD**2 * pair_cost(width, "float64", fold)).run(MEASURE_TABLE[fold], tiles, *arguments)
    return table


def _padded(block: Array) -> Array:
    rows, width = block.shape
    if padded_width(width, "float64") == width:
        return cupy.ascontiguousarray(block)
    padded = cupy.zeros((rows, padded_width(width, "float64")))
    padded[:, :width] = block
    return padded
