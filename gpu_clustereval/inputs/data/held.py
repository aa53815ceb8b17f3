"""The distances of a few rows, measured once and held, where a user's function is slow to call again."""

import numpy as np

from ...support import Floats, Integers, numbered, spans
from .matrices import condensed_bases
from .protocol import Data

ROWS_AT_ONCE = 32


class HeldDistances(Data):
    """Its members are the first `n` of the data's."""

    width = 1
    float32_ok = False

    def __init__(self, data: Data, n: int):
        self.metric, self.device, self._n = data.metric, data.device, n
        self.values = np.zeros(n * (n - 1) // 2 + 1)  # the last entry is a row's distance to itself
        for span in spans(n, ROWS_AT_ONCE):
            rows, later = numbered(span), np.arange(span.start, n)
            above = rows[:, None] < later
            self.values[self._places(rows[:, None], later)[above]] = data.distances(rows, later)[above]

    def distances(self, rows: Integers, columns: Integers) -> Floats:
        return self.values[self._places(rows[:, None], columns)]

    def paired_distances(self, rows: Integers, partners: Integers) -> Floats:
        return self.values[self._places(rows, partners)]

    def _places(self, rows: Integers, columns: Integers) -> Integers:
        places = condensed_bases(np.minimum(rows, columns), self._n) + np.maximum(rows, columns)
        return np.where(rows == columns, -1, places)
