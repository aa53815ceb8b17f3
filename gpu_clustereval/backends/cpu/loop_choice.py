"""Which compiled loop measures some points. This file does without Numba."""

from typing import cast

from ...inputs import Data, Points
from ...inputs.data.precision import fits_float32, rounds_in_float32
from ...inputs.metrics.catalogue import TUNED_KERNELS
from ...tiling import FusedReductions

MAX_WIDTH = 4096  # a strip of wider rows would leave the cache
MAX_DIRECT_WIDTH = 128  # beyond it, a matrix product is quicker for Euclidean distances
MAX_FLOAT32_TERMS = 64  # their sum errs by under 4e-6, even if all roundings point one way
OF_AMOUNTS = "braycurtis_of_amounts"  # whose denominator is the sum of the two rows' totals
COUNTING = ("hamming", "jaccard")


def loop_name(data: Data) -> str:
    """A key of `ARITHMETIC`, or empty."""
    name = "" if data.sparse or data.width > MAX_WIDTH else data.metric.loop
    return OF_AMOUNTS if name == "braycurtis" and not cast(Points, data).has_negatives else name


def direct_width(float32_ok: bool) -> int:
    """A product stays in float32 at any width, and a loop does not."""
    return MAX_FLOAT32_TERMS if float32_ok else MAX_DIRECT_WIDTH


def takes_fused_loop(data: Data) -> bool:
    return bool(loop_name(data)) and not (data.has_product and data.width > direct_width(data.float32_ok))


def loop_dtype(data: Data, wanted: FusedReductions) -> str:
    """Float32 is for counts and sums, of points that it holds exactly."""
    name, points = loop_name(data), cast(Points, data)
    short = data.width <= MAX_FLOAT32_TERMS or name == "chebyshev"
    only_sums = not (wanted.squares or wanted.extremes)
    allowed = name in COUNTING or (
        data.float32_ok and short and only_sums and data.metric.kernel in TUNED_KERNELS
    )
    exact = allowed and not rounds_in_float32(points) and fits_float32(points)
    return "float32" if exact else "float64"
