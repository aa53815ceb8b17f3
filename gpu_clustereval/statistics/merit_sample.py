"""The rows that `merit` rests on. Its places are numbered from 0, and a counted row may take several."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..inputs.partition import Partition
from ..inputs.weights import Weights
from ..support.arrays import Floats, Integers

MOST_ROWS = 5000


@dataclass(frozen=True)
class MeritSample:
    rows: Integers  # the user's row at each place, ascending
    n_rows: int  # of the data
    whole: bool  # whether it leaves nothing out
    weights: Floats | None = None  # of the places

    def over_places(self, partition: Partition) -> Partition:
        """Its labels are the numbers of the partition's clusters."""
        codes, k = partition.codes_with_noise[self.rows], partition.k
        weights = None if self.weights is None else Weights.of(self.weights, counts=False)
        with_noise = Partition(
            np.arange(k + 1), codes, np.bincount(codes, minlength=k + 1), codes, None, weights
        )
        return with_noise.keep(codes < k)

    def over_rows(self, part: Partition, row_labels: Integers) -> tuple[Partition, Integers]:
        """A partition of places as one of the user's rows, and the member that each of its own has become."""
        rows, firsts, members = np.unique(
            self.rows[part.rows_of(np.arange(part.n))], return_index=True, return_inverse=True
        )
        codes = part.codes[firsts]
        return Partition(part.labels, codes, np.bincount(codes), row_labels, rows, self._row_weights), members

    @cached_property
    def _row_weights(self) -> Weights | None:
        if self.weights is None and np.diff(self.rows).all():
            return None
        return Weights.of(
            np.bincount(self.rows, self.weights, self.n_rows).astype(np.float64), self.weights is None
        )


def draw_sample(n_rows: int, weights: Weights | None) -> MeritSample:
    """Under counts, it is the very sample that the repeated rows would give."""
    if weights is None:
        return MeritSample(sample_of(n_rows), n_rows, n_rows <= MOST_ROWS)
    if weights.counts:
        ends = np.cumsum(weights.values.astype(np.int64))
        return MeritSample(
            ends.searchsorted(sample_of(int(ends[-1])), "right"), n_rows, bool(ends[-1] <= MOST_ROWS)
        )
    present = np.flatnonzero(weights.values)
    if len(present) <= MOST_ROWS:
        return MeritSample(present, n_rows, True, weights.working[present])
    chosen, adjusted = _by_priority(weights.working[present])
    return MeritSample(present[chosen], n_rows, False, adjusted)


def sample_of(n_rows: int) -> Integers:
    """The same for every labeling and every call."""
    if n_rows <= MOST_ROWS:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng([n_rows, MOST_ROWS]).choice(n_rows, MOST_ROWS, replace=False))


def _by_priority(weights: Floats) -> tuple[Integers, Floats]:
    """Rows are drawn in proportion to their weights, and a heavy one that is sure to come keeps its weight.

    A row's priority is its weight over a random number. The least of those go to the plain sample, which
    equal weights therefore give.
    """
    n, plain = len(weights), sample_of(len(weights))
    random = np.random.default_rng([n, MOST_ROWS, 1])
    draws = random.uniform(MOST_ROWS, n, n)
    draws[plain] = MOST_ROWS * (1 - random.random(MOST_ROWS))
    priorities = weights / draws
    order = np.argpartition(-priorities, MOST_ROWS)
    chosen = np.sort(order[:MOST_ROWS])
    return chosen, np.maximum(weights[chosen], n * priorities[order[MOST_ROWS]])
