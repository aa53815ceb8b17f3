"""Sums of squared distances inside groups: for each row, and for each of many shuffles."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from ...support import Array, Floats, Integers, on_host, spans, xp_of
from ...tiling import Block, PerRow, Reducer, Tile

PRODUCT_WIDTH = 1280  # contrasts in one product, which then stays in the cache
PIECE = 192  # the side of a table in one product. Larger ones round more
RUN = 32  # rows of a product that are added up in float32


class RowSquares(PerRow):
    """Each row's sums of squared distances: to its own group, and to all members."""

    def __init__(self, codes: Integers):
        super().__init__()
        self._codes = codes

    def combine(self, old: Floats, new: Floats) -> Floats:
        return old + new

    def find(self, tile: Tile) -> Iterator[tuple[Block, Floats]]:
        squares, xp = tile.values**2, xp_of(tile.values)
        ours, theirs = (xp.asarray(self._codes[side.members]) for side in (tile.rows, tile.columns))
        tables = squares * (ours[:, None] == theirs), squares
        yield tile.rows, np.array([on_host(table.sum(axis=1)) for table in tables])
        if tile.feeds_columns:
            yield tile.columns, np.array([on_host(table.sum(axis=0)) for table in tables])


class _PerShuffle(Reducer):
    def __init__(self, shuffles: Integers):
        self._shuffles = shuffles
        self._sums = np.zeros(len(shuffles))

    def start(self) -> None:
        self._sums = np.zeros_like(self._sums)

    def merge(self, other: Self) -> None:
        self._sums += other._sums

    def _codes(self, block: Block) -> Integers:
        """[shuffle][row], for a block of consecutive members."""
        return self._shuffles[:, block.members[0] : block.members[-1] + 1]


class ShuffledWithin(_PerShuffle):
    """The sum of squares within groups. A shuffle costs one addition for each pair, whatever k is."""

    def __init__(self, shuffles: Integers, sizes: Integers):
        super().__init__(shuffles)
        self._weights = 1 / sizes

    def update(self, tile: Tile) -> None:
        if tile.data.device.compiled:
            from ...backends.cpu.compiled.shuffles import sum_within

            ours, theirs = self._codes(tile.rows), self._codes(tile.columns)
            self._sums += sum_within(tile.values, ours, theirs, self._weights, tile.diagonal)
            return
        device, squares = tile.data.device, tile.values**2
        xp, k = device.xp, len(self._weights)
        columns = xp.arange(len(tile.columns))
        for at, (ours, theirs) in enumerate(zip(*map(self._codes, (tile.rows, tile.columns)), strict=True)):
            weights, lines = self._weights[theirs], k
            if k > len(ours):  # only the groups that have rows here get a line
                present, ours = np.unique(ours, return_inverse=True)
                places = np.minimum(present.searchsorted(theirs), len(present) - 1)
                weights, theirs, lines = weights * (present[places] == theirs), places, len(present)
            sums: Array = device.sum_by(squares, ours, lines)[xp.asarray(theirs, dtype=np.intp), columns]
            self._sums[at] += on_host(sums) @ weights / (1 + tile.diagonal)

    def finish(self) -> Floats:
        return self._sums


class RoughBetween(_PerShuffle):
    """The sum of squares between groups, from float32 products on the host, with a bound on its error.

    It is -u'Su / 2 summed over k - 1 orthonormal contrasts u, where S holds the squared distances. A contrast
    sums to 0, so a value for each row can be taken from both sides of S. That leaves less to round.
    """

    def __init__(self, shuffles: Integers, sizes: Integers, offsets: Floats):
        super().__init__(shuffles)
        self._offsets = offsets
        roots = np.sqrt(sizes)[:, None]
        basis = np.linalg.qr(roots, mode="complete").Q[:, 1:]
        self._contrasts = (basis / roots).astype(np.float32)  # [group][contrast]
        self._contrasts_norm = float(np.linalg.norm(np.abs(basis) @ np.abs(basis).T))
        self._error_norm = 0.0

    def start(self) -> None:
        super().start()
        self._error_norm = 0.0

    def update(self, tile: Tile) -> None:
        centred = np.square(tile.values)
        centred -= self._offsets[tile.rows.members, None]
        centred -= self._offsets[tile.columns.members]
        if not (scale := float(np.abs(centred).max())):
            return
        centred /= scale
        rounded, count = centred.T.astype(np.float32), self._contrasts.shape[1]
        ours, theirs = self._codes(tile.rows).T, self._codes(tile.columns).T
        for some in spans(len(self._sums), PRODUCT_WIDTH // count):
            left = self._contrasts_of(ours[:, some])
            right = left if tile.diagonal else self._contrasts_of(theirs[:, some])
            sums = _bilinear_forms(right, rounded, left, tile.diagonal)
            self._sums[some] -= sums.reshape(-1, count).sum(axis=1) * scale
        roundings = PIECE + RUN + 4  # of a term, in whatever order BLAS adds
        norm = float(np.linalg.norm(centred)) * scale * math.sqrt(2 - tile.diagonal)
        self._error_norm = math.hypot(self._error_norm, roundings * 2.0**-24 * norm)

    def _contrasts_of(self, codes: Integers) -> Floats:
        return self._contrasts.take(codes, axis=0).reshape(len(codes), -1)

    def merge(self, other: Self) -> None:
        super().merge(other)
        self._error_norm = math.hypot(self._error_norm, other._error_norm)

    def finish(self) -> tuple[Floats, float]:
        """The bound is Cauchy and Schwarz's, on the sum of the terms' magnitudes."""
        return self._sums, self._error_norm * self._contrasts_norm / 2


def _bilinear_forms(first: Floats, table: Floats, second: Floats, symmetric: bool) -> Floats:
    """first' table second, column by column. Of a symmetric one, half: its upper pieces are enough."""
    sums = np.zeros(first.shape[1])
    for rows in spans(len(first), PIECE):
        for columns in spans(len(second), PIECE, start=rows.start * symmetric):
            product, weights = table[rows, columns] @ second[columns], first[rows]
            share = 0.5 if symmetric and rows == columns else 1.0
            for run in spans(len(product), RUN):
                sums += share * np.einsum("ij,ij->j", product[run], weights[run])
    return sums
