"""The rivals with more clusters than the pick, which errs towards too few."""

from collections.abc import Hashable

import numpy as np
from scipy.sparse import csr_array

from ..evaluation import Evaluation
from ..partitions import partition_of
from .picking import Candidates, Pick, doubtful_tiny_clusters

FINER = 1.5
INSIDE = 0.9  # the share of a piece that lies in one cluster


def best_finer(candidates: Candidates, pick: Pick) -> Hashable | None:
    """A rival that only adds a few outliers as clusters is no finer."""
    least = FINER * candidates[pick.name].n_clusters
    for name in pick.scores:
        rival = candidates[name]
        if rival.n_clusters - len(doubtful_tiny_clusters(rival)) >= least:
            return name
    return None


def is_parted_cleanly(result: Evaluation, candidates: Candidates) -> bool:
    """Whether some rival divides one of its clusters into pieces, of which one is apart."""
    ours = partition_of(result)
    for rival in candidates.values():
        if rival is result or (separation := rival.separation) is None or not separation.apart.any():
            continue
        theirs = partition_of(rival)
        cells = ours.codes_with_noise, theirs.codes_with_noise
        table = csr_array((np.ones(len(cells[0])), cells))[: ours.k, : theirs.k].tocoo()
        is_piece = (table.data >= INSIDE * theirs.sizes[table.col]) & separation.measured[table.col]
        wholes, pieces = table.row[is_piece], table.col[is_piece]
        if (np.bincount(wholes)[wholes[separation.apart[pieces]]] > 1).any():
            return True
    return False
