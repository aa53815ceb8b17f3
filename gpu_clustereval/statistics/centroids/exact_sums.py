"""Sums of floats without any rounding."""

import math
from fractions import Fraction

import numpy as np

from ...backends.protocol import Backend, Passed
from ...inputs.points import Points
from ...support.arrays import Floats, Integers


def exact_column_sums(backend: Backend, points: Points, codes: Integers, _: None) -> Passed:
    """Peels the values into layers, each on a grid so coarse that it sums exactly in any order."""

    def sum_layers(span: slice) -> list[Floats]:
        rest = points.take(span)
        layers, together = [], backend.xp.zeros(len(rest), dtype=np.int64)
        while largest := float(backend.xp.abs(rest).max()):
            ceiling = math.ldexp(1, math.frexp(largest)[1] + len(rest).bit_length() + 1)
            layer = (rest + ceiling) - ceiling
            rest -= layer
            layers.append(backend.to_host(backend.sum_by(layer, together, 1))[0])
        return layers

    totals = [Fraction(0)] * points.width
    for layers in backend.map_blocks(sum_layers, len(codes), points.width):
        for layer in layers:
            totals = [total + Fraction(part) for total, part in zip(totals, layer.tolist(), strict=True)]
    return np.array(totals, object), []
