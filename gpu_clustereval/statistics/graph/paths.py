"""Path distances: the longest step on the way between two rows, along a minimum spanning tree.

That is the height at which the two first share a node of the tree's merges. So a row's sum of them to a
cluster runs over its ancestors, and takes no matrix.
"""

import numpy as np
from scipy.sparse import csc_array, eye_array

from ...inputs import Partition
from ...support import HOST_STEP, Floats, Integers, spans
from .trees import Edges

MIN_CLUSTERS_AT_ONCE = 4


class Paths:
    """Nodes are the rows, and then the merges from the lowest up."""

    def __init__(self, edges: Edges, n: int):
        from scipy.sparse.linalg import splu  # slow to import

        children, heights = _merge(edges, n)
        nodes = 2 * n - 1
        self._siblings, self._heights = np.zeros(nodes, np.intp), np.zeros((nodes, 1))
        self._siblings[children], self._heights[children, 0] = children[:, ::-1], heights[:, None]
        upwards = csc_array(
            (np.ones(nodes - 1), (np.repeat(np.arange(n, nodes), 2), children.ravel())), (nodes, nodes)
        )
        # Solving this triangle adds values up the tree, and its transpose adds them down. Nothing cancels.
        self._tree = splu(csc_array(eye_array(nodes) - upwards), "NATURAL", diag_pivot_thresh=0)

    def means(self, rows: Integers, partition: Partition) -> tuple[Floats, Floats]:
        """Each member's sum to its own cluster, and its least mean to another. They are these rows."""
        codes, nodes = partition.codes, len(self._siblings)
        own_sums, least = np.empty(len(rows)), np.full(len(rows), np.inf)
        for clusters in spans(partition.k, max(MIN_CLUSTERS_AT_ONCE, HOST_STEP // nodes)):
            inside = np.flatnonzero((codes >= clusters.start) & (codes < clusters.stop))
            own, masses = codes[inside] - clusters.start, partition.masses[clusters]
            leaves = np.zeros((nodes, len(masses)), order="F")
            leaves[rows[inside], own] = 1 if partition.weights is None else partition.weights[inside]
            sums = self._tree.solve(self._heights * self._tree.solve(leaves)[self._siblings], "T")[rows]
            own_sums[inside] = sums[inside, own]
            sums[inside, own] = np.inf
            least = np.minimum(least, (sums / masses).min(axis=1))
        return own_sums, least


def _merge(edges: Edges, n: int) -> tuple[Integers, Floats]:
    """The two children of each merge, and its height."""
    above, children, heights = list(range(n)), [], []

    def top(node: int) -> int:
        while above[node] != node:
            above[node] = node = above[above[node]]
        return node

    order = np.argsort(edges.weights, kind="stable")
    for first, second, weight in zip(*edges.ends[:, order].tolist(), edges.weights[order], strict=True):
        if (first := top(first)) != (second := top(second)):
            above[first] = above[second] = len(above)
            above.append(len(above))
            children.append((first, second))
            heights.append(weight)
    return np.array(children), np.array(heights)
