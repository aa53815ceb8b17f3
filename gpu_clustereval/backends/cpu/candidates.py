"""Quick ways to a few rows among which each row's nearest Euclidean neighbours most likely are."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ...inputs import Data
from ...support import Floats, Integers, spans
from .loop_choice import MAX_WIDTH

# A tree beats measuring all pairs from so many rows, times the second figure for each feature.
TREE_ROWS, TREE_GROWTH = 700, 1.7
TREE_MARGIN = 1 - 1e-12
ROUNDING = 2.0**-24


class Candidates(NamedTuple):
    rows: Integers
    members: Integers  # [row][place], perhaps with the row itself
    floors: Floats  # no other member is nearer to the row. As a Euclidean distance


Search: TypeAlias = Callable[[slice], Candidates]  # for a span of the rows, in an order of its own


def takes_tree(data: Data, n: int) -> bool:
    return data.has_product and math.log(n / TREE_ROWS) > data.width * math.log(TREE_GROWTH)


def takes_loop(data: Data) -> bool:
    return data.has_product and data.width <= MAX_WIDTH


def candidate_search(data: Data, n: int, count: int) -> Search:
    """Of so many candidates, for each of the data's `n` members."""
    return _by_tree(data.take(slice(n)), count) if takes_tree(data, n) else _by_loop(data, n, count)


def _by_tree(points: Floats, count: int) -> Search:
    from scipy.spatial import KDTree  # slow to import

    tree = KDTree(points, balanced_tree=False)

    def search(span: slice) -> Candidates:
        distances, members = tree.query(points[tree.indices[span]], count)
        return Candidates(tree.indices[span], members, distances[:, -1] * TREE_MARGIN)

    return search


def _by_loop(data: Data, n: int, count: int) -> Search:
    """In a tree's order, a strip's columns lie close together, and the ball around them can rule it out."""
    from scipy.spatial import KDTree, distance

    from .compiled.nearest import nearest_columns
    from .compiled.points import STRIP, PointSource

    points = data.take(slice(n))
    points -= np.median(points[:: 1 + n // 64], axis=0)
    unit = 2.0 ** (math.frexp(max(points.max(), -points.min()))[1] - 40)
    points /= unit
    order = KDTree(points, STRIP // 2, compact_nodes=False, balanced_tree=False).indices
    columns, lengths = points.astype(np.float32)[order], np.sqrt(np.vecdot(points, points))[order]
    strips = [columns[span] for span in spans(n, STRIP)]
    centres = np.array([strip.mean(axis=0) for strip in strips])
    radii = np.array(
        [distance.cdist([centre], strip).max() for centre, strip in zip(centres, strips, strict=True)]
    )

    def search(span: slice) -> Candidates:
        to_centres = distance.cdist(columns[span], centres)
        bounds = np.square(np.maximum(to_centres * TREE_MARGIN - radii, 0))
        source = PointSource.of(data, columns[span], columns, "float32")
        nearest, squares = nearest_columns(source, np.argsort(to_centres.mean(axis=0)), bounds, count)
        # Rounding moves a point by a share of its length, and a sum by a share for each term.
        floors = np.sqrt(squares, dtype=np.float64) * (1 - (data.width + 8) * ROUNDING)
        return Candidates(
            order[span], order[nearest], (floors - 3 * ROUNDING * lengths[span] - 2.0**-50) * unit
        )

    return search
