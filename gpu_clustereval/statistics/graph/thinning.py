"""How far the rows thin out at each cluster's border, beside a parallel border through its middle.

The links that a border cuts, each divided by its length, add up in proportion to the density of rows along
it. That holds in any number of features, and takes no estimate of a volume.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ...inputs import Partition
from ...support import Floats, Integers
from .trees import Edges, join_parts

EQUAL = 1e-12  # of the longest step. Rows that are nearer than this differ only by rounding
MIN_ROWS = 5
APART_DENSITY = 0.15
# Chance leaves gaps, and the widest along a line. So an empty one counts as if it held a few rows.
GAP_ROWS = 1.45, 5.4  # in a plane or beyond, and along a line
GROWTH = 4.5, 8.5  # from the nearest neighbour to the eighth. At random it is about 3.3 and 11 there


class Thinning(NamedTuple):
    """For each cluster. The density is NaN if it has too few rows."""

    density: Floats  # along its border, as a share of that through its middle or a thinner neighbour's
    apart: NDArray[np.bool_]
    linked: NDArray[np.bool_]  # whether any link crosses that border
    mixed: Floats  # the share of its rows whose nearest neighbour is in another cluster
    repeated: NDArray[np.bool_]  # whether it is several copies of one row

    @staticmethod
    def unknown(k: int) -> "Thinning":
        return Thinning(np.full(k, np.nan), *(np.zeros(k, kind) for kind in (bool, bool, float, bool)))


class Steps:
    """The rows' links, and then the edges of a spanning tree, which bridge the gaps that no link crosses."""

    def __init__(self, links: Integers, distances: Floats, tree: Edges, squared: bool):
        self._n, self._count = links.shape
        starts = np.repeat(np.arange(self._n), self._count)
        self._ends = np.c_[[starts, links.ravel()], tree.ends].astype(np.int32)
        lengths = np.append(distances, tree.weights) ** (0.5 if squared else 1)
        self._lengths = np.maximum(lengths / (lengths.max() or 1), EQUAL)

    def thinning(self, part: Partition, members: Integers, n_clusters: int) -> Thinning:
        """Of a labeling with `n_clusters`. `part` has two or more of them as labels, and these rows."""
        k, ends, groups = part.k, self._ends, [members[part.members_of(each)] for each in range(part.k)]
        # Noise goes to the nearest cluster, so leaving rows out opens no gap.
        clusters = part.codes[members.searchsorted(self._search(members)[1])]
        ours, theirs = clusters[ends]

        # A small cluster cannot hold all the links of its rows.
        counts = np.minimum(np.sqrt(part.sizes).astype(np.intp), self._count)
        places = np.arange(len(ours))
        is_tree = places >= self._n * self._count
        is_link = ~is_tree & (places % self._count < counts[ours])
        # To a row's last neighbour, which varies less than the length of one link.
        reach = self._lengths[np.arange(self._n) * self._count + counts[clusters] - 1]
        reach = np.maximum(reach, self._least_steps)
        weights = part.masses / part.sizes  # a small cluster's rows in a sample stand for fewer
        lengths = np.maximum(self._lengths, reach[ends].max(axis=0))
        densities = np.sqrt(weights[ours] * weights[theirs]) / lengths

        # The border through the middle parts the half of the rows that lie deepest from the rest.
        crossing, bridges = is_link & (ours != theirs), is_tree & (ours != theirs)
        depths = self._search(np.unique(ends[:, crossing | bridges]))[0]
        deep = depths > np.array([np.median(depths[rows]) for rows in groups])[clusters]
        halving = is_link & (ours == theirs) & (deep[ends[0]] != deep[ends[1]])
        on_a_line = counts * (counts + 2) / 4  # links that a border cuts there. Elsewhere it cuts more
        usual = weights / np.array([np.median(reach[rows]) for rows in groups])
        middles = np.maximum(np.bincount(ours[halving], densities[halving], k), on_a_line * usual)

        shares = densities / np.minimum(middles[ours], middles[theirs])
        links_in_a_gap = self._gap_rows * on_a_line / np.maximum(counts - 1, 1)
        gaps = shares * np.minimum(links_in_a_gap[ours], links_in_a_gap[theirs])

        def density_over(steps: NDArray[np.bool_]) -> Floats:
            by_links, by_gaps = np.zeros(k), np.zeros(k)
            for side in ours, theirs:
                np.add.at(by_links, side[crossing & steps], shares[crossing & steps])
                np.maximum.at(by_gaps, side[bridges & steps], gaps[bridges & steps])
            return np.where(part.sizes < MIN_ROWS, np.nan, np.maximum(by_links, by_gaps))

        density = density_over(ours != theirs)
        # No cluster touches one that is apart, however many such borders it has.
        apart = density_over(~(density < APART_DENSITY)[clusters[ends]].any(axis=0)) < APART_DENSITY
        linked = np.isin(np.arange(k), clusters[ends[:, crossing]])
        mixed = part.sum_by_cluster(theirs[members * self._count] != part.codes) / part.masses
        repeated = np.array([len(rows) > 1 and not np.ptp(self._originals[rows]) for rows in groups])
        found = Thinning.unknown(n_clusters)
        for column, values in zip(found, (density, apart, linked, mixed, repeated), strict=True):
            column[part.labels] = values
        return found

    def _search(self, sources: Integers) -> tuple[Floats, Integers]:
        """For each row, the way along the steps to the nearest of these, and which that is."""
        from scipy.sparse.csgraph import dijkstra  # slow to import

        ways, _, nearest = dijkstra(self._graph, False, sources, True, min_only=True)
        return ways, nearest

    @cached_property
    def _graph(self) -> csr_array:
        """SciPy would add up the lengths of a link and of the same edge in the tree."""
        firsts = np.unique(self._ends[0] * self._n + self._ends[1], return_index=True)[1]
        return csr_array((self._lengths[firsts], tuple(self._ends[:, firsts])), (self._n, self._n))

    @cached_property
    def _gap_rows(self) -> float:
        lengths = self._lengths[: self._n * self._count].reshape(self._n, -1)
        near, far = lengths[:, 0], lengths[:, :8].max(axis=1)
        return float(np.interp(np.median(np.where(near > EQUAL, far / near, GROWTH[1])), GROWTH, GAP_ROWS))

    @cached_property
    def _originals(self) -> Integers:
        """A number for each row, which equal rows share."""
        return join_parts(np.arange(self._n), self._ends[:, self._lengths == EQUAL])

    @cached_property
    def _least_steps(self) -> Floats:
        """From each row to one that differs. Rounding leaves such steps everywhere, so they are no gaps."""
        least, differing = np.ones(self._n), self._lengths > EQUAL
        for side in self._originals[self._ends[:, differing]]:
            np.minimum.at(least, side, self._lengths[differing])
        return least[self._originals]
