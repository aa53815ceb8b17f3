"""Columns of a table by cluster, for reducing over them."""

from enum import IntEnum

import numpy as np

from ..inputs.cells import list_cells
from ..support.arrays import Integers


class Reduction(IntEnum):
    """As numbered in the kernels. Extremes are of values from 0 upwards."""

    ADD = 0
    LEAST = 1
    GREATEST = 2


class Runs:
    def __init__(self, codes: Integers):
        """`codes` are the columns' clusters. Noise is left out."""
        self.clusters, self.lines, self.order = list_cells(codes[None])
        self.starts = np.flatnonzero(np.diff(self.lines, prepend=-1))
        self.in_order = np.array_equal(self.order, np.arange(len(codes)))
