"""The code that measures four rows against some columns, with their totals in registers throughout.

Columns are laid out in *panels*, feature by feature. A step takes a whole panel or a part of one.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from .compiler import instructions
from .lanes import ArrayCode, Lanes, Variable, arrays_among
from .metrics import Arithmetic, Feature
from .strips import ROWS

# The totals between four rows and a panel fill half of the registers.
PANEL_BYTES = 256 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 64
REGISTER_BYTES = max(32, PANEL_BYTES // 4)


def measuring(arithmetic: Arithmetic, flags: tuple[str, ...], step_bytes: int) -> Any:
    """For loops to call. It fills `lines` for the columns from `begin` to `end`, in at least one whole step.

    It returns whether all those distances are finite.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arrays = arrays_among(context, builder, signature, arguments)
        return _Steps(builder, arithmetic, flags, step_bytes, *arrays).run(*arguments[4:])

    def typed(
        _: Any, rows: Any, panels: Any, features: Any, lines: Any, four: Any, begin: Any, end: Any
    ) -> Any:
        return types.boolean(rows, panels, features, lines, four, types.intp, types.intp), generate

    return instructions(typed)


class _Steps:
    def __init__(
        self,
        builder: Any,
        arithmetic: Arithmetic,
        flags: tuple[str, ...],
        step_bytes: int,
        *arrays: ArrayCode,
    ):
        self._builder, self._arithmetic, self._flags = builder, arithmetic, flags
        self._rows, self._panels, self._features, self._lines = arrays
        self._lanes, self._width = step_bytes // self._panels.itemsize, self._rows.shape[1]
        self._zero = Lanes.load(builder, self._panels.at(0, 0, 0), self._lanes, flags).like(0)
        self._totals = [(Variable(self._zero), Variable(self._zero)) for _ in range(ROWS)]
        self._valid = cgutils.alloca_once_value(builder, cgutils.true_bit)

    def run(self, four: Any, begin: Any, end: Any) -> Any:
        """Roots and quotients are slow, but have a unit of their own, so they go amid the next step."""
        builder, lanes, number = self._builder, cgutils.intp_t(self._lanes), cgutils.intp_t
        borders = [
            builder.udiv(builder.mul(self._width, number(part)), number(ROWS)) for part in range(ROWS + 1)
        ]
        last = cgutils.alloca_once_value(builder, begin)
        with cgutils.for_range_slice(builder, begin, end, lanes) as (column, _):
            earlier = self._take_totals()
            for row in range(ROWS):
                with builder.if_then(builder.icmp_signed(">", column, begin)):
                    self._finish(earlier[row], row, builder.load(last))
                with cgutils.for_range(builder, borders[row + 1], borders[row]) as loop:
                    self._add_feature(cgutils.unpack_tuple(builder, four), column, loop.index)
            builder.store(column, last)
        for row, totals in enumerate(self._take_totals()):
            self._finish(totals, row, builder.load(last))
        return builder.load(self._valid)

    def _take_totals(self) -> list[tuple[Lanes, Lanes]]:
        taken = [(first.get(), second.get()) for first, second in self._totals]
        for first, second in self._totals:
            first.set(self._zero)
            second.set(self._zero)
        return taken

    def _add_feature(self, rows: list[Any], column: Any, index: Any) -> None:
        builder, in_panel = self._builder, cgutils.intp_t(PANEL_BYTES // self._panels.itemsize)
        place = self._panels.at(builder.udiv(column, in_panel), index, builder.urem(column, in_panel))
        theirs = Lanes.load(builder, place, self._lanes, self._flags)
        feature = Feature(*(theirs.like(builder.load(self._features.at(index, each))) for each in range(3)))
        for row, (first, second) in zip(rows, self._totals, strict=True):
            ours = theirs.like(builder.load(self._rows.at(row, index)))
            totals = self._arithmetic.term(first.get(), second.get(), ours, theirs, feature)
            first.set(totals[0])
            second.set(totals[1])

    def _finish(self, totals: tuple[Lanes, Lanes], row: int, column: Any) -> None:
        builder = self._builder
        distances = self._arithmetic.finish(*totals, builder.sitofp(self._width, ir.DoubleType())).widened()
        distances.store(self._lines.at(row, column))
        finite = distances.bits("<", np.inf)
        valid = builder.icmp_signed("==", finite, finite.type(-1))
        builder.store(builder.and_(builder.load(self._valid), valid), self._valid)
