"""Distances between two blocks of points, by direct differences."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ....support import Floats
from ..loop_choice import OF_AMOUNTS, loop_name
from .compiler import CONTRACTED, bound, part
from .metrics import ARITHMETIC, describe_features
from .panels import PANEL_BYTES, REGISTER_BYTES, measuring
from .strips import Reader, scratch

STRIP = 512
STEP_BYTES = 0
in_steps: Any = None
in_registers: Any = None


class PointSource(NamedTuple):
    rows: Floats
    columns: Floats
    features: Floats
    panels: Floats  # of a strip: [panel][feature][column]

    @staticmethod
    def of(points: Any, rows: Floats, columns: Floats, dtype: str) -> "PointSource":
        features = describe_features(points)
        if loop_name(points) == OF_AMOUNTS:
            rows, columns = (
                np.c_[side, np.einsum("ij,j->i", side, features[:, 0])] for side in (rows, columns)
            )
            features = np.pad(features, [(0, 1), (0, 0)])
        lanes = PANEL_BYTES // np.dtype(dtype).itemsize
        rows, columns = (np.ascontiguousarray(side, dtype) for side in (rows, columns))
        panels = scratch("panels", (STRIP // lanes, rows.shape[1], lanes), dtype)
        return PointSource(rows, columns, features.astype(dtype), panels)


@part()
def _load(source: Any, start: int, count: int) -> None:
    """The last column fills up its register."""
    panels, size = source.panels, source.panels.itemsize
    for column in range(count + -count % (REGISTER_BYTES // size)):
        panel, lane = divmod(np.uintp(column), np.uintp(PANEL_BYTES // size))
        stored = np.uintp(start + min(column, count - 1))
        for feature in range(panels.shape[1]):
            panels[panel, feature, lane] = source.columns[stored, feature]


def _measure(source: Any, top: int, start: int, count: int, lines: Any) -> bool:
    rows, _, features, panels = source
    last, border, valid = len(rows) - 1, count - count % (STEP_BYTES // rows.itemsize), True
    four = top, min(top + 1, last), min(top + 2, last), min(top + 3, last)
    if border:
        valid &= in_steps(rows, panels, features, lines, four, 0, border)
    if border < count:
        valid &= in_registers(rows, panels, features, lines, four, border, count)
    return valid


@cache
def point_reader(name: str, contracted: bool) -> Reader:
    """Unless `contracted`, each product is rounded by itself. That gives the bits of the plain tables."""
    arithmetic, flags = ARITHMETIC[name], tuple(CONTRACTED) if contracted else ()
    step = PANEL_BYTES // 2 if arithmetic.has_second else PANEL_BYTES
    read = bound(
        _measure,
        f"{name}_{contracted}",
        STEP_BYTES=step,
        in_steps=measuring(arithmetic, flags, step),
        in_registers=measuring(arithmetic, flags, REGISTER_BYTES),
    )
    return Reader(STRIP, _load, part()(read))
