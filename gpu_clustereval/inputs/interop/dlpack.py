"""Arrays of other libraries: PyTorch, JAX, and any that speak DLPack or the CUDA array interface."""

from typing import Any

import numpy as np

from ...support import describe_gpu_failure, on_gpu, warn_of_unused_gpu

# DLPack's device types.
ON_HOST = (1, 3)  # plain and pinned
ON_CUDA = (2, 13)  # plain and managed


def borrow(data: Any) -> Any:
    """A CuPy view of an array on a GPU, or a NumPy view of one on the host. Anything else, as it is."""
    if isinstance(data, np.ndarray) or on_gpu(data):
        return data
    kind = type(data)  # a table would offer its column named "cpu" as a method
    if hasattr(kind, "detach"):  # PyTorch does not hand out a tensor that records gradients
        data = data.detach()
    if str(getattr(data, "dtype", "")).endswith("bfloat16"):  # NumPy lacks it, and float32 holds it exactly
        data = data.float() if hasattr(kind, "float") else data.astype(np.float32)

    place = _device_type(data)
    if place in ON_CUDA or (place is None and hasattr(data, "__cuda_array_interface__")):
        try:
            from .cuda_views import view_of

            return view_of(data)
        except Exception as error:  # a broken install can raise anything, even on import
            if not any(hasattr(kind, copy) for copy in ("cpu", "copy_to_host", "__array__")):
                raise RuntimeError(
                    f"This {kind.__name__} lies on a GPU. {describe_gpu_failure(error)}"
                ) from error
            warn_of_unused_gpu(describe_gpu_failure(error))
    if hasattr(kind, "cpu"):
        return data.cpu()
    if hasattr(kind, "copy_to_host"):
        return data.copy_to_host()
    return np.from_dlpack(data) if place in ON_HOST and not hasattr(data, "__array__") else data


def _device_type(data: Any) -> int | None:
    try:
        return int(data.__dlpack_device__()[0])
    except (AttributeError, BufferError, TypeError):  # no DLPack, or an array that spans several devices
        return None
