"""From two labelings to their table, on the CPU or the GPU."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...backends.choice import gpu_or_cpu, with_cpu_in_reserve
from ...backends.cpu.backend import NumpyBackend
from ...backends.protocol import Backend
from ...inputs import Partition, borrow
from ...inputs.interop.frames import declared_categories
from ...inputs.labels.encoding import encode_labels, number_clusters
from ...inputs.labels.weights import Weights, name_of
from ...support import Array, Integers, on_gpu, on_host
from ...support.limits import MAX_AGREEING_ROWS
from .table import Contingency
from .weighted import WeightedContingency, weigh_pairs

MAX_ORDERED = 10_000  # of more labels, reading the numbers in them would take most of the time
WIDEST_SPAN = 2**31  # of a side's labels, so that a pair of them makes one 64-bit key


def count_table(sides: tuple[Array, Array], weights: Weights | None, backend: str) -> tuple[Contingency, str]:
    """The table, and the name of the backend that counted it."""
    if weights is not None and weights.counts and weights.values.sum() > MAX_AGREEING_ROWS:
        raise ValueError(
            f"{weights.name} adds up to more than {MAX_AGREEING_ROWS:,} rows, the limit for agreement. "
            f"Use {name_of(False)}."
        )
    leading = next(filter(on_gpu, sides), sides[0])

    def count_on(name: str) -> tuple[Contingency, str]:
        chosen = gpu_or_cpu(name, leading, NumpyBackend(1, threadable=False))
        if chosen.name == "cupy":
            with chosen.session():
                return _count_on_gpu(chosen, *sides, weights), chosen.name
        rows, columns = (number_clusters(side) if on_gpu(side) else side for side in sides)
        return _count_on_host(rows, columns, weights), chosen.name

    return with_cpu_in_reserve(backend, count_on)


def read_sides(truth: Any, labels: Any, noise: Hashable = None) -> tuple[Array, Array]:
    """If there is a label for `noise`, they are cluster numbers on the host, with -1 for that."""
    rows, columns = _read(truth, "truth", noise), _read(labels, "labels", noise)
    if len(rows) != len(columns):
        raise ValueError(
            f"truth has {len(rows):,} rows, but labels has {len(columns):,}. Give each row both labels."
        )
    if on_gpu(rows) and on_gpu(columns) and rows.device.id != columns.device.id:
        columns = _read(on_host(columns), "labels", noise)
    return rows, columns


def _read(labels: Any, argument: str, noise: Hashable) -> Array:
    """Integers that are on a GPU, as they are. Anything else, as cluster numbers on the host."""
    if noise is not None:
        return codes_of(encode_side(labels, argument, noise))
    labels = borrow(labels)
    if on_gpu(labels) and labels.dtype.kind in "biu":
        vector = labels[:, 0] if labels.shape[1:] == (1,) else labels
        if vector.ndim == 1 and vector.size:
            return vector
    with _blaming(argument):
        return number_clusters(labels, from_user=True)


def encode_side(labels: Any, argument: str, noise: Hashable) -> Partition:
    """As `encode_labels` has it, but very many texts stay in plain order, with "c10" before "c2"."""
    with _blaming(argument):
        side = encode_labels(borrow(labels), noise, order=(), from_user=True)
    if not 0 < side.k <= MAX_ORDERED or ((declared := declared_categories(labels)) and declared.arranged):
        return side
    return side.reordered(np.argsort(encode_labels(side.labels, None).codes))


def codes_of(side: Partition) -> Integers:
    """The cluster of every row, with -1 for noise."""
    return (
        side.codes
        if side.members is None
        else np.where(side.codes_with_noise < side.k, side.codes_with_noise, -1)
    )


def without_noise(
    sides: tuple[Integers, Integers], weights: Weights | None
) -> tuple[tuple[Integers, Integers], Weights | None, float]:
    """The rows that are -1 on neither side, their weights, and their share of all."""
    kept = (sides[0] >= 0) & (sides[1] >= 0)
    if kept.all():
        return sides, weights, 1.0
    coverage = float(kept.mean() if weights is None else weights.working[kept].sum() / weights.working.sum())
    weights = Weights.of(weights.values[kept], weights.counts) if weights and coverage else None
    return (sides[0][kept], sides[1][kept]), weights, coverage


@contextmanager
def _blaming(argument: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise type(error)(f"In the argument {argument}: {error}") from None


def _count_on_host(rows: Integers, columns: Integers, weights: Weights | None) -> Contingency:
    height, width = int(rows.max()) + 1, int(columns.max()) + 1
    keys = rows * width + columns
    if weights is not None:
        filled, cells = np.unique(keys, return_inverse=True) if height * width > len(keys) else (None, keys)
        return _from_weighed_rows(cells, filled, width, weights)
    if height * width > len(keys):
        return _from_cells(*np.unique(keys, return_counts=True), width)
    counts = np.bincount(keys)
    filled = np.flatnonzero(counts)
    return _from_cells(filled, counts[filled], width)


def _count_on_gpu(gpu: Backend, truth: Array, labels: Array, weights: Weights | None) -> Contingency:
    keys, _ = _number_from_zero(gpu.xp, truth)
    columns, width = _number_from_zero(gpu.xp, labels)
    keys *= width
    keys += columns
    del columns  # the sort needs the room
    if weights is not None:  # they lie on the host
        filled, cells = map(gpu.to_host, gpu.xp.unique(keys, return_inverse=True))
        return _from_weighed_rows(cells, filled, width, weights)
    filled, counts = gpu.xp.unique(keys, return_counts=True)
    return _from_cells(gpu.to_host(filled), gpu.to_host(counts), width)


def _number_from_zero(xp: Any, labels: Array) -> tuple[Array, int]:
    """A new int64 array, whose numbers may have gaps, and a bound on them."""
    numbers = xp.asarray(labels).astype(np.int64)  # the largest uint64 values wrap, but stay distinct
    low, high = int(numbers.min()), int(numbers.max())
    if high - low >= WIDEST_SPAN:
        distinct, numbers = xp.unique(numbers, return_inverse=True)
        return numbers, len(distinct)
    numbers -= low
    return numbers, high - low + 1


def _from_weighed_rows(cells: Integers, keys: Integers | None, width: int, weights: Weights) -> Contingency:
    """Each row's cell is its place among the `keys`, or without those its key."""
    totals = np.bincount(
        cells, weights.values if weights.counts else weights.values > 0 if weights.whole else weights.working
    )
    filled = np.flatnonzero(totals)
    keys = filled if keys is None else keys[filled]
    if weights.whole:
        return _from_cells(keys, totals[filled].astype(np.int64), width)
    rows, columns = (number_clusters(side) for side in np.divmod(keys, width))
    sums: Any = totals[filled], *(np.bincount(side, totals[filled]) for side in (rows, columns))
    return WeightedContingency(
        rows, columns, sums[0], sums[1], sums[2], weights, weigh_pairs(weights.working, cells, totals)
    )


def _from_cells(keys: Integers, counts: Integers, width: int) -> Contingency:
    rows, columns = (number_clusters(side) for side in np.divmod(keys, width))
    row_sums, column_sums = (np.bincount(side, counts).astype(np.int64) for side in (rows, columns))
    return Contingency(rows, columns, counts, row_sums, column_sums)
