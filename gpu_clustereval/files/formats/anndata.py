"""Read an AnnData file: one of its matrices, and its table `obs`."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from ...support.names import choose_matrix, name_paths
from ..table import Cells, Column, Contents, FileTable
from .matrices import checked_sparse
from .sizes import check_expansion

ERRORS = KeyError, ValueError, TypeError, AttributeError, OSError, pa.ArrowException
SPARSE_FORMATS = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}


def read_anndata(path: Path, use: str | None) -> Contents:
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
        use = choose_matrix(path, list(matrices), use)
        stored, obs, source = matrices[use], file["obs"], f"{use} in {path}"
        declared = _declared_bytes(stored) + _declared_bytes(obs)
        check_expansion(path, path.stat().st_size, declared, "Write it with write_h5ad(compression=None).")
        names = _read_column(obs, obs.attrs["_index"], f"obs in {path}")
        n_rows = len(names.text)
        if isinstance(stored, h5py.Dataset):
            values = np.asarray(stored[()])
        elif "column-order" in stored.attrs:
            values = _stack(_read_frame(stored, source, n_rows), source)
        else:
            values = _read_sparse(stored, source)
        columns = [Column(names.name, False, names.cells), *_read_frame(obs, f"obs in {path}", n_rows)]
        return Contents(FileTable(str(path), columns, range(1, n_rows + 1)), values, use)


@dataclass(frozen=True)
class Genes:
    path: Path
    names: list[str]
    scored: bool  # whether they are the columns of the matrix that was chosen
    n_bytes: int  # of X

    @cached_property
    def values(self) -> Any:
        return read_anndata(self.path, "X").matrix


def find_genes(path: Path, use: str | None) -> Genes | None:
    """Of a file that has been read. None if it has no X, or no names for it."""
    import h5py

    with h5py.File(path) as file, suppress(*ERRORS):
        matrices, var = _name_matrices(file), file["var"]
        names = _read_column(var, var.attrs["_index"], f"var in {path}").text.to_pylist()
        scored = not matrices[choose_matrix(path, list(matrices), use)].name.startswith("/obsm/")
        stored = matrices["X"]
        if np.ravel(stored.attrs["shape"] if hasattr(stored, "keys") else stored.shape)[1:].tolist() == [
            len(names)
        ]:
            return Genes(path, names, scored, _declared_bytes(stored))
    return None


def _name_matrices(file: Any) -> dict[str, Any]:
    paths = ["X", *(f"{group}/{name}" for group in ("layers", "obsm") for name in file.get(group, ()))]
    paths = [path for path in paths if file.get(path) is not None]
    return {name: file[path] for name, path in name_paths(paths).items()}


def _declared_bytes(stored: Any) -> int:
    """HDF5 takes no room for the values that were never written."""
    if not hasattr(stored, "keys"):
        return int(stored.size or 0) * max(8, stored.dtype.itemsize) if hasattr(stored, "size") else 0
    rows = int(np.ravel(stored.attrs.get("shape", 0))[0])  # of a sparse matrix
    return 8 * rows + sum(map(_declared_bytes, stored.values()))


def _read_sparse(group: Any, name: str) -> Any:
    kind = SPARSE_FORMATS.get(group.attrs.get("encoding-type"))
    if kind is None:
        raise ValueError(f"{name} is neither a dense nor a sparse matrix. --use another, such as X_pca.")
    try:
        parts = tuple(group[part][()] for part in ("data", "indices", "indptr"))
        return checked_sparse(kind(parts, shape=tuple(group.attrs["shape"])))
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise ValueError(f"{name} is not a whole sparse matrix: {error}") from error


def _read_frame(group: Any, source: str, n_rows: int) -> list[Column]:
    return [_read_column(group, str(name), source, n_rows) for name in group.attrs.get("column-order", ())]


def _read_column(group: Any, name: str, source: str, n_rows: int | None = None) -> Column:
    """One that cannot be read is an error only when it is used."""
    try:
        cells, categories = _read_categorical(group[name])
        if n_rows in (None, len(cells)):
            return Column(name, True, cells, categorical=categories is not None, categories=categories)
        cause = f"it has {len(cells):,} values for {n_rows:,} rows"
    except ERRORS:
        cause = (
            "it holds no plain numbers, text or categories" if name in group else "it is listed but missing"
        )
    problem = f"The column {name!r} of {source} cannot be read: {cause}. Write the file again."
    return Column(name, True, pa.nulls(n_rows or 0), unreadable=problem)


def _stack(columns: list[Column], source: str) -> Any:
    """The matrix of a DataFrame."""
    for column in columns:
        if not (column.typed or pa.types.is_boolean(column.cells.type)):
            raise ValueError(
                column.unreadable or f"The column {column.name!r} of {source} does not hold numbers. Drop it."
            )
    if not columns:
        raise ValueError(f"{source} has no columns.")
    return np.column_stack([column.cells.to_numpy(zero_copy_only=False) for column in columns])


def _read_categorical(stored: Any) -> tuple[Cells, Cells]:
    """The cells, and their categories or None."""
    if hasattr(stored, "keys") and "codes" in stored:
        categories, codes = stored["categories"], stored["codes"]
    elif "categories" in stored.attrs:  # as AnnData 0.7 wrote them
        categories, codes = stored.file[stored.attrs["categories"]], stored
    else:
        return _read_cells(stored), None
    levels, places = _read_cells(categories), _read_values(codes)
    return levels.take(pa.array(places, mask=places < 0)), levels


def _read_cells(stored: Any) -> Cells:
    if hasattr(stored, "keys"):
        return pa.array(_read_values(stored["values"]), mask=stored["mask"][()])
    return pa.array(_read_values(stored))


def _read_values(stored: Any) -> Any:
    if stored.dtype.kind in "OS":
        return stored.asstr("utf-8", "backslashreplace")[()]
    return stored[()].astype(stored.dtype.newbyteorder("="), copy=False)
