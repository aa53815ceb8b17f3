"""The rows that `merit` rests on. Its places are numbered from 0, and a counted row may take several."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..inputs import Partition, Weights
from ..support import Floats, Integers

MAX_ROWS = 5000
SMALL_ROWS = 20  # a cluster with fewer in the sample gives this many, to have near neighbours of its own
MAX_SMALL = 100  # clusters
STRAY_ROWS = 10
MIN_SHARE = 1e-15  # of the other rows, which a difference may round to 0


@dataclass(frozen=True)
class MeritSample:
    rows: Integers  # the user's row at each place, ascending
    n_rows: int  # of the data
    whole: bool  # whether it leaves nothing out
    weights: Floats | None = None  # of the places
    scales: Floats | None = None  # of those weights, which bring small clusters back to their true share

    @property
    def key(self) -> bytes:
        """Equal for equal samples of the same data."""
        return self.rows.tobytes() + (b"" if self.scales is None else self.scales.tobytes())

    def over_places(self, partition: Partition) -> Partition:
        """Its labels are the numbers of the partition's clusters."""
        codes, k = partition.codes_with_noise[self.rows], partition.k
        scaled = self.weights
        if self.scales is not None:
            scaled = self.scales if scaled is None else self.scales * scaled
        weights = None if scaled is None else Weights.of(scaled, counts=False)
        with_noise = Partition(
            np.arange(k + 1), codes, np.bincount(codes, minlength=k + 1), codes, None, weights
        )
        return with_noise.keep(codes < k)

    def over_rows(self, part: Partition, row_labels: Integers) -> tuple[Partition, Integers]:
        """A partition of places as one of the user's rows, and the member that each of its own has become.

        It does without the scales, since no mean over one cluster depends on them.
        """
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


def draw_sample(n_rows: int, weights: Weights | None, size: int | None = None) -> MeritSample:
    """Under counts, it is the very sample that the repeated rows would give."""
    size = size or MAX_ROWS
    if weights is None:
        return MeritSample(sample_of(n_rows, size), n_rows, n_rows <= size)
    if weights.counts:
        ends = np.cumsum(weights.values.astype(np.int64))
        return MeritSample(
            ends.searchsorted(sample_of(int(ends[-1]), size), "right"), n_rows, bool(ends[-1] <= size)
        )
    present = np.flatnonzero(weights.values)
    if len(present) <= size:
        return MeritSample(present, n_rows, True, weights.working[present])
    chosen, adjusted = _by_priority(weights.working[present], size)
    return MeritSample(present[chosen], n_rows, False, adjusted)


def with_small_clusters(sample: MeritSample, partition: Partition) -> MeritSample:
    """Each cluster of which it has too few rows gives a sample of its own in their place.

    That depends on this labeling alone, so no rival can change its merit.
    """
    codes, headcounts = partition.codes_with_noise[sample.rows], partition.headcounts
    seen = np.bincount(codes, minlength=partition.k + 1)[:-1]
    small = np.flatnonzero((seen < np.minimum(headcounts, SMALL_ROWS)) & (headcounts >= STRAY_ROWS))
    small = small[np.argsort(-headcounts[small], kind="stable")[:MAX_SMALL]]
    if not len(small):
        return sample
    kept, given = ~np.isin(codes, small), partition.row_weights
    pieces = [(sample.rows[kept], _weights_in(sample)[kept])]
    for cluster in small.tolist():
        rows = partition.rows_of(partition.members_of(cluster))
        own = draw_sample(len(rows), given and Weights.of(given.values[rows], given.counts), SMALL_ROWS)
        pieces.append((rows[own.rows], _weights_in(own)))
    shares = partition.masses[small] / partition.mass * partition.coverage
    scales = [
        np.full(len(weights), share) / weights.sum()
        for (_, weights), share in zip(pieces, [max(1 - shares.sum(), MIN_SHARE), *shares], strict=True)
    ]
    rows, weights = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(rows, kind="stable")
    weighed = None if sample.weights is None else weights[order]
    return MeritSample(rows[order], sample.n_rows, False, weighed, np.concatenate(scales)[order])


def _weights_in(sample: MeritSample) -> Floats:
    return np.ones(len(sample.rows)) if sample.weights is None else sample.weights


def sample_of(n_rows: int, size: int) -> Integers:
    """The same for every call."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng([n_rows, size]).choice(n_rows, size, replace=False))


def _by_priority(weights: Floats, size: int) -> tuple[Integers, Floats]:
    """Rows are drawn in proportion to their weights, and a heavy one that is sure to come keeps its weight.

    A row's priority is its weight over a random number. The least of those go to the plain sample, which
    equal weights therefore give.
    """
    n, plain = len(weights), sample_of(len(weights), size)
    random = np.random.default_rng([n, size, 1])
    draws = random.uniform(size, n, n)
    draws[plain] = size * (1 - random.random(size))
    priorities = weights / draws
    order = np.argpartition(-priorities, size)
    chosen = np.sort(order[:size])
    return chosen, np.maximum(weights[chosen], n * priorities[order[size]])
