"""Runs of consecutive entries of a distance matrix, which are much quicker to read than single ones."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...inputs.data.matrices import DistanceMatrix, condensed_bases
from ...support import Floats, Integers, numbered
from ...tiling import Block


class StoredReader:
    """Its rows and columns are the user's."""

    def __init__(self, matrix: DistanceMatrix, everyone: Block):
        self.matrix = matrix
        self.members = matrix.rows_of(slice(None))
        self.codes, self._noise = np.zeros(matrix.n_rows, np.intp), np.ones(matrix.n_rows, bool)
        self.codes[self.members], self._noise[self.members] = everyone.subclusters, False
        self.weights = np.ones(matrix.n_rows)
        if everyone.weights is not None:
            self.weights[self.members] = everyone.weights
        self._windows = lru_cache(16)(partial(sliding_window_view, matrix.values))

    def read(self, rows: Integers, columns: slice) -> tuple[Floats, Any]:
        """Entries with 0 outside the upper triangle and under noise, and the mask of their lower part.

        Column 0 has no entries in the upper triangle, and must not be asked for.
        """
        if self.matrix.condensed:
            windows = self._windows(columns.stop - columns.start)
            stored = windows[condensed_bases(rows, self.matrix.n_rows) + columns.start]
        else:
            stored = self.matrix.values[rows, columns]
        piece = stored.astype(np.float64, order="C", copy=False)
        numbers = numbered(columns)
        lower = numbers[: max(0, rows.max() + 1 - columns.start)] <= rows[:, None]
        np.copyto(piece[:, : lower.shape[1]], 0, where=lower)
        piece[:, np.flatnonzero(self._noise[columns])] = 0
        return self.matrix.admit(piece, rows[:, None], numbers), lower
