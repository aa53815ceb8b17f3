"""Tables of distances between two blocks of points, or two stacks of blocks."""

import math

import cupy

from ...support import Array
from .folds import Fold
from .launch import MEASURE_TABLE, QUAD, blocks_for, padded_width
from .pacing import Pacer, pair_cost

# A scatter matrix is a product whose features are the data's rows, and whose table may be a single patch.
PRODUCT_DEPTH = 1024


def measure_table(fold: Fold, left: Array, right: Array) -> Array:
    width, stacked, rows, columns = fold.width, left.shape[:-2], left.shape[-2], right.shape[-2]
    depth = min(width, PRODUCT_DEPTH) if fold.name == "product" else width
    table = (cupy.zeros if depth < width else cupy.empty)((*stacked, rows, columns))
    ours = _padded(fold.embed(left))
    sides = ours, rows, ours if right is left else _padded(fold.embed(right)), columns
    blocks = (
        math.prod(stacked) * blocks_for(rows, QUAD) * blocks_for(columns, QUAD) * blocks_for(width, depth)
    )
    pacer = Pacer(QUAD**2 * pair_cost(depth, "float64", fold.name))
    pacer.run(MEASURE_TABLE[fold.name], blocks, *sides, width, depth, *fold.arguments, table)
    return table


def _padded(block: Array) -> Array:
    *outer, width = block.shape
    if padded_width(width, "float64") == width:
        return cupy.ascontiguousarray(block)
    padded = cupy.zeros((*outer, padded_width(width, "float64")))
    padded[..., :width] = block
    return padded
