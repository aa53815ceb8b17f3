"""Two labelings whose rows need not all be the same, and the join of Series by their index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...support import Integers, Rows, warn
from ..interop.frames import index_of, only_counts
from .partition import Partition
from .weights import Weights, name_given, read_weights


@dataclass(frozen=True)
class Overlap:
    sides: tuple[Partition, Partition]  # before and after, each with all its rows
    rows: tuple[Rows, Rows]  # where the rows that both have stand in each
    ids: tuple[Any, Any] = None, None  # of all its rows, if it has any
    weights: Weights | None = None  # of the rows that both have
    cautions: Sequence[str] = ()  # on how they were joined

    @cached_property
    def lone_rows(self) -> list[Integers]:
        """Of each side, those that the other lacks."""
        lone = [np.ones(side.n_rows, bool) for side in self.sides]
        for marks, rows in zip(lone, self.rows, strict=True):
            marks[rows] = False
        return list(map(np.flatnonzero, lone))


def shared_rows(places: Integers) -> tuple[Rows, Rows]:
    """From the place before of each row after, which is -1 for a row that is new."""
    rows = np.flatnonzero(places >= 0)
    return places[rows], rows


def by_position(n_before: int, n_after: int, remedy: str) -> tuple[Rows, Rows]:
    if n_before != n_after:
        raise ValueError(f"There are {n_before:,} rows before and {n_after:,} after. {remedy}")
    return slice(None), slice(None)


def join_series(
    before: Any, after: Any, sides: tuple[Partition, Partition], sample_weight: Any, counts: Any
) -> Overlap:
    """By position, unless both have an index."""
    ours, theirs = index_of(before), index_of(after)
    if ours is None or theirs is None or ours.equals(theirs):
        remedy = "To match them by id, pass two pandas Series with the ids as their index."
        rows = by_position(sides[0].n_rows, sides[1].n_rows, remedy)
        theirs = ours if theirs is None else theirs
    else:
        _check_ids("after", theirs)
        rows = shared_rows(_locate("before", ours, theirs))
        if not len(theirs[rows[1]]):
            raise ValueError(
                "before and after have no id in common: their indexes begin with "
                f"{ours[:1].tolist()[0]!r} and {theirs[:1].tolist()[0]!r}. Spell the ids alike. "
                "If the rows stand in one order, pass after.to_numpy()."
            )
        if all(only_counts(ids) and not ids.name for ids in (ours, theirs)):
            warn(
                f"The indexes of before and after only count their {len(ours):,} and {len(theirs):,} rows, "
                "so those were matched by position. Make the ids the index, or if they are, give it a name."
            )
    weights = _weights(sample_weight, counts, theirs, rows[1], sides[1].n_rows)
    return Overlap(sides, rows, (ours, theirs), weights)


def _check_ids(name: str, ids: Any) -> None:
    if ids.nlevels == 1 and ids.hasnans:
        raise ValueError(f"The index of {name} has no id at row {ids.isna().argmax()}. Drop that row.")
    if not ids.is_unique:
        twice = ids[ids.duplicated()].tolist()[0]
        raise ValueError(f"{name} has the id {twice!r} more than once, so rows cannot be matched by id.")


def _locate(name: str, ids: Any, wanted: Any) -> Integers:
    _check_ids(name, ids)
    return ids.get_indexer(wanted) if ids.nlevels == wanted.nlevels else np.full(len(wanted), -1)


def _weights(sample_weight: Any, counts: Any, ids: Any, rows: Rows, n_rows: int) -> Weights | None:
    """They follow the rows of `after`, unless they have ids of their own."""
    name, own = name_given(sample_weight, counts), index_of(sample_weight if counts is None else counts)
    if own is not None and ids is not None and not own.equals(ids):
        wanted, n_rows = ids[rows], len(own)
        if ((rows := _locate(name, own, wanted)) < 0).any():
            raise ValueError(
                f"{name} lacks the id {wanted[rows < 0].tolist()[0]!r}. "
                "It must have every row that is on both sides."
            )
    return weights_of_rows(read_weights(sample_weight, counts, n_rows), rows)


def weights_of_rows(weights: Weights | None, rows: Rows) -> Weights | None:
    if weights and not weights.values[rows].any():
        raise ValueError(f"{weights.name} is 0 for every row that is on both sides.")
    return weights and Weights.of(weights.values[rows], weights.counts)
