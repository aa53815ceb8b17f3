"""Cosine and correlation with feature weights. As without them, 1 - cos is half the squared chord."""

import numpy as np

from ...support import Array, Device, Floats


def of_unit_length(device: Device, weights: Floats, centred: bool, block: Array) -> Array:
    """A row without a direction becomes NaN."""
    xp = device.xp
    if centred:
        block = block - block[:, int(weights.argmax()), None]  # exact at a large offset, as the mean is not
        block -= device.row_sums(block * xp.asarray(weights / weights.sum()))[:, None]
    block = block * xp.asarray(np.sqrt(weights))
    block /= xp.abs(block).max(axis=1)[:, None]  # keeps the squares in range
    block /= xp.sqrt(device.row_sums(block, squared=True))[:, None]
    return block
