"""How the clusters of one labeling fall into those of another."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..inputs import Partition
from ..support import Integers
from .drawing import largest_clusters, places_of

MAX_COLUMNS = 16
UNCHANGED = 0.8  # the rows that two clusters share, over those in either
PART = 0.15  # of a cluster, for a piece to count
MOSTLY = 0.7


class Crossing(NamedTuple):
    """Clusters are given by their place in label order."""

    lines: Integers
    titles: NDArray[Any]  # of the columns, which follow the lines
    # After those lines and columns, it has one for all other clusters and one for noise.
    counts: Integers
    unchanged: list[int]
    redrawn: list[int]  # neither unchanged, split nor merged
    split: list[int]
    merges: list[list[int]]  # the largest first


def cross(ours: Partition, theirs: Partition, lines: Integers) -> Crossing:
    down, across = ours.codes_with_noise, theirs.codes_with_noise
    if ours.row_weights is not None:
        down, across = (codes[ours.row_weights.values > 0] for codes in (down, across))
    table = csr_array((np.ones(len(down), np.int64), (down, across)), (ours.k + 1, theirs.k + 1))
    among_lines = table[lines][:, : theirs.k]
    weights = among_lines.sum(axis=0)
    columns = largest_clusters(weights, MAX_COLUMNS)[0]
    columns = columns[weights[columns] > 0]
    best_lines = (among_lines[:, columns].toarray() / np.sqrt(ours.sizes[lines, None])).argmax(axis=0)
    columns = columns[np.argsort(best_lines, kind="stable")]
    places = [places_of(lines, ours.k)[down], places_of(columns, theirs.k)[across]]
    width = len(columns) + 2
    counts = np.bincount(places[0] * width + places[1], minlength=(len(lines) + 2) * width).reshape(-1, width)

    cells = table[: ours.k, : theirs.k].tocoo()
    of_ours, of_theirs = cells.data / ours.sizes[cells.row], cells.data / theirs.sizes[cells.col]
    same = cells.data >= UNCHANGED * (ours.sizes[cells.row] + theirs.sizes[cells.col] - cells.data)
    splits = _pieces(cells.row, cells.col, (of_ours >= PART) & (of_theirs >= MOSTLY), ours.sizes)
    merges = _pieces(cells.col, cells.row, (of_theirs >= PART / 3) & (of_ours >= MOSTLY), theirs.sizes)
    changed = {each for _, pieces in merges for each in pieces} | {whole for whole, _ in splits}
    unchanged = set(cells.row[same].tolist()) - changed
    return Crossing(
        lines,
        theirs.labels[columns],
        counts,
        sorted(unchanged),
        sorted(set(range(ours.k)) - changed - unchanged),
        sorted(whole for whole, _ in splits),
        [pieces for _, pieces in merges],
    )


def _pieces(
    wholes: Integers, pieces: Integers, inside: NDArray[np.bool_], sizes: Integers
) -> list[tuple[int, list[int]]]:
    """The clusters of one side that hold several of the other."""
    found: dict[int, list[int]] = {}
    for whole, piece in np.c_[wholes, pieces][inside].tolist():
        found.setdefault(whole, []).append(piece)
    return sorted((item for item in found.items() if len(item[1]) > 1), key=lambda item: -sizes[item[0]])
