"""The tiles of `matrix_layouts.py`, which run along the stored rows of the upper triangle."""

from typing import Any, cast

import numpy as np

from ....inputs import DistanceMatrix
from ....support import Floats
from ....tiling import Block, Extremes, FusedReductions
from ..adding import sum_by_subcluster
from .reductions import Findings
from .stored import StoredSource
from .tiles import STORED, FusedTile, blank_findings


class _MatrixTile(FusedTile):
    def read(self, rows: Block, columns: Block, found: Findings) -> Findings:
        source = StoredSource.of_matrix(cast(DistanceMatrix, self.data), rows.members, columns.members)
        return self.reduce((STORED, self.data.values.dtype.name), source, rows, columns, source.firsts, found)


class StoredOrderTile(_MatrixTile):
    """Some rows against all members to their right."""

    def find(self) -> Findings:
        return self.read(
            self.rows, self.columns, blank_findings(self.rows, self.columns, self.wanted, True, True)
        )


class ConsecutiveTile(_MatrixTile):
    """Consecutive rows against all members by cluster. Extremes and squares are of the earlier ones."""

    def __init__(self, in_order: Block, *arguments: Any):
        super().__init__(*arguments)
        self._in_order = in_order

    def find(self) -> Findings:
        found = blank_findings(self.columns, self.rows, self.wanted, False, True)
        if self.wanted.own_sums:
            nothing = blank_findings(self.rows, self._in_order, FusedReductions(), False, False)
            self.read(self.rows, self._in_order, nothing._replace(by_row=found.by_column))
        return self.read(self.columns, self.rows, found)

    def sums_of_rows(self) -> Floats:
        return self.found.by_column

    def squares(self) -> tuple[Floats, Block, Block]:
        return sum_by_subcluster(self.rows, self.found.squares.T).T, self.columns, self.rows

    def search_extremes(self, found: Extremes) -> None:
        found.note_diameters(self.columns.clusters, self.found.diameters)
        found.note_gaps(np.arange(1), self.found.gaps)
