"""PAC, the share of pairs of rows on which the resamples disagree, without a table of all pairs."""

import math

import numpy as np
from numpy.typing import NDArray

from ..inputs import Partition
from ..statistics.contingency.counting import codes_of
from ..statistics.merit_sample import sample_of
from ..support import Integers, spans

MAX_ROWS = 10_000  # the time grows with their square
BLOCK_PAIRS = 2**18
ABSENT = -2  # and noise is -1


class Consensus:
    """Keeps the labels that each resample gives to a fixed sample of the rows."""

    def __init__(self, n_rows: int):
        self.rows = sample_of(n_rows, MAX_ROWS)
        self._n_rows = n_rows
        self._labels: list[NDArray[np.int16]] = []

    def add(self, rows: Integers, again: Partition) -> None:
        codes = np.full(self._n_rows, ABSENT)
        codes[rows] = codes_of(again)
        codes = codes[self.rows]
        codes[codes >= 0] = np.unique(codes[codes >= 0], return_inverse=True)[1]  # to fit 16 bits
        self._labels.append(codes.astype(np.int16))

    def pac(self) -> float:
        """Counts stay whole numbers, so that a pair at exactly 10% or 90% never falls on the wrong side."""
        labels = np.array(self._labels, np.int16).reshape(-1, len(self.rows))
        held = (labels != ABSENT).astype(np.float32)
        matchable = np.where(labels < 0, ABSENT - 1, labels)  # a row of noise is together with no other
        ambiguous = judged = 0
        for span in spans(len(self.rows), BLOCK_PAIRS // len(self.rows)):
            both = np.triu(held[:, span].T @ held[:, span.start :], 1)
            together = np.zeros(both.shape, np.min_scalar_type(len(labels)))
            for ours, theirs in zip(matchable[:, span], labels[:, span.start :], strict=True):
                together += (ours[:, None] == theirs).view(np.uint8)
            tenfold = together * np.float32(10)
            ambiguous += int(np.count_nonzero((tenfold > both) & (tenfold < 9 * both)))
            judged += int(np.count_nonzero(both))
        return ambiguous / judged if judged else math.nan
