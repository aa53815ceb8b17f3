"""Tables of distances between two blocks of points."""

import cupy

from ...support import Array
from .folds import Fold
from .launch import MEASURE_TABLE, QUAD, blocks_for, padded_width
from .pacing import Pacer, pair_cost

# A scatter matrix is a product whose features are the data's rows, and whose table may be a single patch.
PRODUCT_DEPTH = 1024


def measure_table(fold: Fold, left: Array, right: Array) -> Array:
    width = fold.width
    depth = min(width, PRODUCT_DEPTH) if fold.name == "product" else width
    table = (cupy.zeros if depth < width else cupy.empty)((len(left), len(right)))
    ours = _padded(fold.embed(left))
    sides = ours, len(left), ours if right is left else _padded(fold.embed(right)), len(right)
    blocks = blocks_for(len(left), QUAD) * blocks_for(len(right), QUAD) * blocks_for(width, depth)
    pacer = Pacer(QUAD**2 * pair_cost(depth, "float64", fold.name))
    pacer.run(MEASURE_TABLE[fold.name], blocks, *sides, width, depth, *fold.arguments, table)
    return table


def _padded(block: Array) -> Array:
    rows, width = block.shape
    if padded_width(width, "float64") == width:
        return cupy.ascontiguousarray(block)
    padded = cupy.zeros((rows, padded_width(width, "float64")))
    padded[:, :width] = block
    return padded
