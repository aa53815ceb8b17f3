"""Dask arrays and DataFrames, whose values stay on the workers."""

from typing import Any

import numpy as np


def is_lazy(data: Any) -> bool:
    return hasattr(type(data), "__dask_graph__")


def as_lazy_numbers(data: Any, client: Any) -> Any:
    """A Dask array of known shape."""
    import dask

    with dask.config.set(scheduler=client):
        array = data.to_dask_array(lengths=True) if hasattr(type(data), "to_dask_array") else data
        if np.isnan(array.shape).any():
            array = array.copy().compute_chunk_sizes()
    if array.ndim not in (1, 2) or array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
        raise TypeError(f"X must be a table of real numbers, not of {array.dtype} and shape {array.shape}.")
    return array
