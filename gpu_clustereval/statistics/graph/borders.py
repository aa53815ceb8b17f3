"""How many links a labeling's borders cut, beside borders that are drawn at random through the same rows.

A share of links alone says little: it depends on the numbers of rows, features and clusters.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from ...support import Floats, Integers

DRAWS = 8
SHORTEST = 1e-30  # of the longest link. SciPy takes a length of 0 for no link


class Borders:
    def __init__(self, links: Integers, distances: Floats):
        self._links = links
        self._lengths = np.maximum(distances / (distances.max() or 1), SHORTEST).astype(np.float32)

    def crossing(self, clusters: Integers) -> float:
        """1 if they cut as many as random borders, and 0 if none. Noise has the cluster -1.

        It is NaN if most links join equal rows, and so show nothing of the gaps.
        """
        from scipy.sparse.csgraph import dijkstra  # slow to import

        if np.median(self._lengths) == np.float32(SHORTEST):
            return math.nan
        (n, count), k, random = self._links.shape, int(clusters.max()) + 1, np.random.default_rng(0)
        graph = csr_array((self._lengths.ravel(), self._links.ravel(), np.arange(n + 1) * count), (n, n))

        def nearest(rows: Integers) -> Integers:
            """The one of these that each row reaches first along the links, or -1."""
            return np.maximum(dijkstra(graph, False, rows, True, min_only=True)[2], -1)

        by_chance = np.sum([self._cut(nearest(random.choice(n, k, replace=False))) for _ in range(DRAWS)], 0)
        # A border may run through noise, and noise may lie inside a cluster.
        cut, possible = self._cut(np.concatenate([clusters, [-1]])[nearest(np.flatnonzero(clusters >= 0))])
        return float(cut / possible * by_chance[1] / by_chance[0]) if cut and by_chance[0] else float(cut > 0)

    def _cut(self, clusters: Integers) -> tuple[float, float]:
        """The share of the members' links that are cut, and what it would be if links led anywhere."""
        members = clusters >= 0
        sizes = np.bincount(clusters[members])
        cut = (clusters[self._links[members]] != clusters[members, None]).mean()
        return float(cut), float(1 - sizes @ sizes / sizes.sum() / len(clusters))
