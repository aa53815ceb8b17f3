"""Tables of distances between two blocks of points."""

import cupy

from ...support import Array
from .launch import MEASURE_TABLE, QUAD, blocks_for, fold_of, padded_width
from .pacing import Pacer, pair_cost

# A scatter matrix is a product whose features are the data's rows, and whose table may be a single patch.
PRODUCT_DEPTH = 1024


def measure_table(kernel: str, left: Array, right: Array, power: float = 2, terms: Array = None) -> Array:
    fold, width = fold_of(kernel), left.shape[1]
    depth = min(width, PRODUCT_DEPTH) if kernel == "product" else width
    table = (cupy.zeros if depth < width else cupy.empty)((len(left), len(right)))
    ours = _padded(left)
    sides = ours, len(left), ours if right is left else _padded(right), len(right)
    blocks = blocks_for(len(left), QUAD) * blocks_for(len(right), QUAD) * blocks_for(width, depth)
    pacer = Pacer(QUAD**2 * pair_cost(depth, "float64", fold))
    pacer.run(MEASURE_TABLE[fold], blocks, *sides, width, depth, power, terms, kernel == "euclidean", table)
    return table


def _padded(block: Array) -> Array:
    rows, width = block.shape
    if padded_width(width, "float64") == width:
        return cupy.ascontiguousarray(block)
    padded = cupy.zeros((rows, padded_width(width, "float64")))
    padded[:, :width] = block
    return padded
