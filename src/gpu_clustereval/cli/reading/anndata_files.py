"""Read an AnnData file: one of its matrices, and its table `obs`."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .sparse_files import read_sparse_group
from .table import Cells, Column, Table


def read_anndata(path: Path, use: str | None) -> tuple[str, NDArray[Any], Table]:
    """Returns the matrix's name too."""
    try:
        import h5py
    except ImportError as error:
        raise ImportError("Reading .h5ad files needs h5py: pip install h5py") from error
    try:
        file = h5py.File(path)
    except OSError as error:
        raise ValueError(f"{path} cannot be read as an AnnData file: {error}") from error
    with file:
        if "obs" not in file or "_index" not in file["obs"].attrs:
            raise ValueError(f"{path} is not a file of AnnData 0.7 or later. Write it again with write_h5ad.")
        matrices = _name_matrices(file)
        if use is None and len(matrices) == 1:
            (use,) = matrices
        if use and use not in matrices:
            use = {name.casefold(): name for name in matrices}.get(use.casefold())
        if use not in matrices:
            raise ValueError(f"Choose the matrix of {path} with --use. It has: {', '.join(matrices)}.")
        stored = matrices[use]
        values = (
            stored[()] if isinstance(stored, h5py.Dataset) else read_sparse_group(stored, f"{use} in {path}")
        )
        obs = file["obs"]
        names = Column(obs.attrs["_index"], False, _read_cells(obs[obs.attrs["_index"]]))
        columns = [Column(name, True, _read_cells(obs[name])) for name in obs.attrs["column-order"]]
        return use, values, Table(str(path), [names, *columns], np.arange(len(names.cells)) + 1)


def _name_matrices(file: Any) -> dict[str, Any]:
    """Those that share a name go by their paths, such as layers/counts and obsm/counts."""
    paths = ["X"] * ("X" in file)
    paths += [f"{group}/{name}" for group in ("layers", "obsm") for name in file.get(group, ())]
    names = [path.rpartition("/")[2] for path in paths]
    return {
        path if names.count(name) > 1 else name: file[path] for path, name in zip(paths, names, strict=True)
    }


def _read_cells(stored: Any) -> Cells:
    if hasattr(stored, "keys"):
        if "codes" in stored:
            return _look_up(stored["categories"], stored["codes"])
        return pa.array(_read_values(stored["values"]), mask=stored["mask"][()])
    if "categories" in stored.attrs:  # as AnnData 0.7 wrote them
        return _look_up(stored.file[stored.attrs["categories"]], stored)
    return pa.array(_read_values(stored))


def _read_values(stored: Any) -> NDArray[Any]:
    return (stored.asstr() if stored.dtype.kind in "OS" else stored)[()]


def _look_up(categories: Any, codes: Any) -> Cells:
    return _read_cells(categories).take(pa.array(codes[()], mask=codes[()] < 0))
