"""What became of each cluster: a line for each pair, and for each cluster without a partner."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...inputs import TIE
from ...support import Integers
from .flows import AFTER, BEFORE, Flows

# The first five are said of clusters before, and the others of clusters after that have no partner.
KEPT, REDRAWN, SPLIT, MERGED, GONE, SPLIT_OFF, NEW = range(7)
WORDS = "kept", "redrawn", "split", "merged", "gone", "split off", "new"


class Changes(NamedTuple):
    clusters: list[Integers]  # before and after, with -1 for none
    kinds: Integers
    shared: NDArray[Any]

    def each(self, side: int, values: NDArray[Any], blank: Any = 0) -> NDArray[Any]:
        """From a value for each cluster of this side, one for each line."""
        return np.append(values, blank)[self.clusters[side]]


def find_changes(flows: Flows, sizes: list[Integers]) -> Changes:
    """A cluster whose size is 0, for its weights, gets no line."""
    (old, new), paired, partners = flows.ends, flows.paired, flows.partners
    splitting, merging = flows.parts
    # Each rule overrules those above it.
    before = np.where(partners[BEFORE] < 0, GONE, REDRAWN)
    before[old[paired & (2 * np.minimum(*flows.shares) > 1 + TIE)]] = KEPT
    # A cluster that lives on elsewhere has not merged, even if what it lost makes up much of another.
    before[old[merging & (paired | ((partners[BEFORE][old] < 0) & flows.is_large(BEFORE)))]] = MERGED
    before[old[splitting]] = SPLIT
    after = np.full(flows.ks[AFTER], NEW)
    after[new[splitting]] = SPLIT_OFF
    shared = np.zeros(flows.ks[BEFORE], flows.shared.dtype)
    shared[old[paired]] = flows.shared[paired]

    olds, news = np.flatnonzero(sizes[BEFORE]), np.flatnonzero((partners[AFTER] < 0) & (sizes[AFTER] > 0))
    return Changes(
        [np.r_[olds, np.full(len(news), -1)], np.r_[partners[BEFORE][olds], news]],
        np.r_[before[olds], after[news]],
        np.pad(shared[olds], (0, len(news))),
    )
