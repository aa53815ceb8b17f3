"""Dask arrays and DataFrames, whose values stay on the workers."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support import on_host
from ..data.numbers import as_numbers, describe_place


def is_lazy(data: Any) -> bool:
    return hasattr(type(data), "__dask_graph__")


def check_client(client: Any) -> None:
    # A client can only exist if its owner has imported distributed.
    kind: Any = getattr(sys.modules.get("distributed"), "Client", ())
    if not isinstance(client, kind):
        raise TypeError(f"client must be a dask.distributed.Client, not a {type(client).__name__}.")
    if client.asynchronous or client.status.startswith("clos"):
        raise ValueError("The client is closed or asynchronous. Pass an open Client with asynchronous=False.")


def computed(data: Any, client: Any) -> Any:
    """For labels. Dask's default scheduler may be another, and would read the points that they come from."""
    return data.compute(scheduler=client) if is_lazy(data) else data


def as_lazy_numbers(data: Any, client: Any) -> Any:
    """A Dask array of known shape, whose chunks are NumPy arrays that passed the checks on a local X."""
    import dask

    with dask.config.set(scheduler=client):
        array = _of_partitions(data) if hasattr(type(data), "to_dask_array") else data
        if np.isnan(array.shape).any():
            array = array.copy().compute_chunk_sizes()
    if array.ndim not in (1, 2) or array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
        raise TypeError(f"X must be a table of real numbers, not of {array.dtype} and shape {array.shape}.")
    return array.map_blocks(_as_declared, dtype=array.dtype, meta=np.empty((0,) * array.ndim, array.dtype))


def _of_partitions(frame: Any) -> Any:
    """Its chunks are pandas objects: `to_dask_array` rounds large integers, and fails on fused files."""
    import dask.array
    from dask.dataframe.utils import make_meta

    parts, meta = frame.to_delayed(), as_numbers(make_meta(frame))
    lengths = dask.compute(*map(dask.delayed(len), parts))
    name, columns = f"table-{dask.base.tokenize(parts[0].key, lengths)}", meta.shape[1:]
    graph = {(name, at, *[0] * len(columns)): part.key for at, part in enumerate(parts)}
    return dask.array.Array(
        {**parts[0].dask, **graph}, name, (lengths, *((count,) for count in columns)), meta=meta
    )


def _as_declared(chunk: Any, block_info: Any) -> NDArray[Any]:
    """Dask takes a chunk's shape and dtype on trust."""
    declared = block_info[None]
    (top, bottom), (left, _) = declared["array-location"]
    values = on_host(as_numbers(chunk, (top, left)))
    if values.shape != declared["chunk-shape"]:
        raise ValueError(
            f"X's chunk at rows {top} to {bottom - 1} has the shape {values.shape}, but declares "
            f"{declared['chunk-shape']}. Call X.compute_chunk_sizes()."
        )
    return _cast_exactly(values, declared["dtype"], (top, left))


def _cast_exactly(values: NDArray[Any], dtype: np.dtype[Any], origin: tuple[int, int]) -> NDArray[Any]:
    if values.dtype == dtype:
        return values
    with np.errstate(all="ignore"):
        cast = values.astype(dtype)
        changed = (cast.astype(values.dtype) != values) & ~(np.isnan(cast) & np.isnan(values))
    for place in np.argwhere(changed)[:1]:
        raise ValueError(
            f"X holds {values[tuple(place)]} at {describe_place(place + origin)}, but declares the dtype "
            f"{dtype}. Fill that value in, or declare the dtype that the values have."
        )
    return cast
