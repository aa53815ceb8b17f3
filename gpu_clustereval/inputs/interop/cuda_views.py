"""View another library's CUDA array in CuPy, without a copy."""

from typing import Any

import cupy

from ...support import Array


def view_of(data: Any) -> Array:
    """Either protocol makes CuPy's current stream on that device wait for the owner's work."""
    if hasattr(data, "__dlpack__"):
        return cupy.from_dlpack(data)
    address = data.__cuda_array_interface__["data"][0]
    # From any other device, asarray would copy.
    with cupy.cuda.Device(cupy.cuda.runtime.pointerGetAttributes(address).device):
        return cupy.asarray(data)
