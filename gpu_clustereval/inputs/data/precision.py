"""What a copy of prepared points in float32 keeps."""

import numpy as np

from .points import Points

# The largest prepared value is near 2**40. From this one upwards, squared differences fit float32.
SMALLEST_IN_FLOAT32 = 2.0**-10


def fits_float32(points: Points) -> bool:
    if points.metric.preparation == "scaled":
        return points.smallest_magnitude() >= SMALLEST_IN_FLOAT32
    if points.metric.preparation == "shifted":
        # Hamming compares values: rounding could make two equal, as could flushing tiny ones to 0.
        return _stored_narrow(points) and points.smallest_magnitude() >= float(np.finfo(np.float32).tiny)
    return True


def rounds_in_float32(points: Points) -> bool:
    preparation = points.metric.preparation
    return not (preparation == "boolean" or (preparation in ("scaled", "shifted") and _stored_narrow(points)))


def _stored_narrow(points: Points) -> bool:
    return bool(np.can_cast(points.values.dtype, np.float32))
