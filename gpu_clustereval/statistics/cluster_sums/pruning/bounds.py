"""Prove from the clusters' moments that a row need not be measured against most clusters.

Give a cluster the position [centroid, -sqrt(v)], where v is its mean squared distance to the centroid, and a
row the position [row, 0]. With a as their difference, m = |a|^2 is the row's mean squared distance to the
cluster. The variance of those squared distances is V = v a'Ma, for the cluster's matrix of moments M.

The mean distance D lies in m / (1 + V / m^2) <= D^2 <= m, by Hoelder's and Jensen's inequalities. So D^2 is
also at least m - v min(1, the top eigenvalue of M), which takes nothing more for a row. All of this holds
as well where the means are weighted.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ....backends.protocol import Backend, ShardResult
from ....inputs import Data
from ....support import Array, Floats, Integers, xp_of
from ...centroids import Centroids
from .moments import Moments, measure_moments, stack_runs, sum_last

MARGIN = 1 + 1e-6  # far above rounding, and above what counts as a tie
FEWEST_ROWS = 32  # in a table of rows and clusters
MAX_ENLARGING, LONG_JOB = 4, 2**24  # for so many entries, larger tables spare the threads Python's calls


def pack(first: Integers, second: Integers) -> Integers:
    """One key for two numbers, which sorts by the first."""
    return first.astype(np.int64, copy=False) << 32 | second


def unpack(keys: Integers) -> tuple[Integers, Integers]:
    return keys >> 32, keys & (2**32 - 1)


class Candidates(NamedTuple):
    """Pairs of a row and a cluster that no bound rules out. They lie where the rows' codes do."""

    rows: Array  # places among those that were given
    clusters: Array
    mean_squares: Array
    examined: int  # for how many pairs V was computed


@dataclass(frozen=True)
class Bounds:
    origin: Floats  # a position among the clusters, so that an offset of the data takes no digits
    positions: Floats  # [cluster][feature], from the origin
    shortfalls: Floats  # for each cluster, the most that D^2 can be under m
    moments: Moments | None

    def contenders(self, backend: Backend, points: Data, codes: Array, means: bool, gap: float) -> Candidates:
        """The other clusters that could give these rows their least mean, or a distance under `gap`."""
        xp = xp_of(codes)
        numbered_codes = pack(codes, xp.arange(len(codes)))
        found, _ = backend.map_shards(_find_contenders, points, numbered_codes, None, self, means, gap)
        *arrays, examined = zip(*found, strict=True)
        rows, clusters, mean_squares = map(xp.concatenate, arrays)
        return Candidates(rows, clusters, mean_squares, sum(examined))


def bound_clusters(centroids: Centroids, with_moments: bool) -> Bounds:
    backend, masses = centroids.backend, centroids.partition.masses
    high, low = map(backend.to_host, (centroids.means.high, centroids.means.low))
    origin, variances = np.median(high[:: 1 + len(high) // 64], axis=0), centroids.within / masses
    positions = np.column_stack([(high - origin) + low, -np.sqrt(variances)])
    origin = np.append(origin, 0)
    if not with_moments:
        return Bounds(origin, positions, variances * MARGIN, None)
    tops, moments = measure_moments(centroids, variances)
    shortfalls = variances * np.minimum(1, tops) * MARGIN
    return Bounds(origin, positions, shortfalls, moments if len(moments.clusters) else None)


def _mean_squares(
    backend: Backend, positions: Array, rows: Array, codes: Integers
) -> tuple[Array, Array, Array]:
    """[cluster][row], with infinity for a row's own cluster. Then that entry, and the least of the others."""
    if backend.compiled:
        from ....backends.cpu.compiled.passes import complete_squares

        table, own, least = positions @ (-2 * rows).T, np.empty(len(rows)), np.empty(len(rows))
        complete_squares(table, np.vecdot(positions, positions), np.vecdot(rows, rows), codes, own, least)
        return table, own, least
    table, places = (
        backend.squared_distances(positions, rows),
        (backend.xp.asarray(codes), backend.xp.arange(len(codes))),
    )
    own, table[places] = table[places], np.inf
    return table, own, table.min(axis=0)


def _within(backend: Backend, table: Array, allowances: Array, places: Array, ceilings: Array) -> Array:
    """The entries that reach their row's ceiling. `places` are the rows' columns of `allowances`."""
    if backend.compiled:
        from ....backends.cpu.compiled.passes import mark_within

        marks = np.empty(table.shape, bool)
        mark_within(
            table,
            np.ascontiguousarray(allowances),
            np.arange(0) if places is None else places,
            ceilings,
            marks,
        )
        return marks
    return table - (allowances if places is None else allowances.take(places, axis=1)) <= ceilings


def _find_contenders(
    backend: Backend,
    points: Data,
    numbered_codes: Array,
    _: None,
    bounds: Bounds,
    means: bool,
    gap: float,
) -> ShardResult:
    xp, of_codes = backend.xp, xp_of(numbered_codes)
    order = of_codes.argsort(numbered_codes, kind="stable")
    origin, positions, shortfalls = map(xp.asarray, (bounds.origin, bounds.positions, bounds.shortfalls))
    variances, centroids = positions[:, -1] ** 2, xp.ascontiguousarray(positions[:, :-1])

    def rounding(block: Array) -> Array:
        """Of their squared distances to anything, beyond what the margin covers."""
        return backend.row_sums(block, squared=True) * (2.0**-46 * (points.width + 8)) + 2.0**-1000

    def near_the_border(table: Array, codes: Array, own: Array, errors: Array) -> Array:
        """Of two rows closer than `gap`, one is within half of it from the plane between their centroids."""
        begins = of_codes.diff(codes, prepend=-1) > 0
        present, places = xp.asarray(codes[begins]), xp.asarray(begins.cumsum() - 1)
        apart = backend.squared_distances(centroids, centroids[present]) + rounding(centroids[present])
        limits = (xp.sqrt(apart) * gap + variances[:, None]) * MARGIN
        return _within(backend, table, limits, places, own * MARGIN - variances[xp.asarray(codes)] + errors)

    def rule_out(moments: Moments, rows: Array, lines: Array, clusters: Array, ceilings: Array) -> Array:
        """For pairs in the order of their clusters."""
        out, side = xp.zeros(len(lines), dtype=bool), points.width + 1
        for stack in stack_runs(backend, matrix_of[clusters], len(moments.clusters), side):
            pairs, met = stack.places(backend)[0], xp.asarray(moments.clusters[stack.groups])[:, None]
            some = lines[pairs]
            offsets = rows.take(some, axis=0)
            offsets -= positions[met]
            squares = sum_last(backend, offsets, squared=True)
            spread = (moments.forms(backend, stack, offsets) / squares) * (variances[met] / squares)
            out[pairs] = squares > ceilings[some] * (1 + spread)
        return out

    if moments := bounds.moments:
        moments, matrix_of = (
            replace(moments, matrices=xp.asarray(moments.matrices)),
            xp.full(len(positions), -1),
        )
        matrix_of[xp.asarray(moments.clusters)] = xp.arange(len(moments.clusters))

    def of_block(span: slice) -> Candidates:
        codes, numbers = unpack(numbered_codes[order[span]])
        rows = xp.zeros((len(codes), points.width + 1))
        rows[:, :-1] = points.take(order[span])
        rows -= origin
        (table, own, least), errors = _mean_squares(backend, positions, rows, codes), rounding(rows)
        ceilings = least * MARGIN + errors
        contending = _within(backend, table, shortfalls[:, None], None, ceilings) if means else False
        if gap:
            bordering = near_the_border(table, codes, own, errors)
            contending = contending | bordering if means else bordering
        found = xp.flatnonzero(contending)
        clusters, lines, squares = found // len(codes), found % len(codes), table.ravel()[found]
        examined = np.empty(0, np.intp)
        if moments:
            open_calls = (matrix_of[clusters] >= 0) & (squares > ceilings[lines])
            examined = xp.flatnonzero(open_calls & ~bordering.ravel()[found] if gap else open_calls)
            kept = xp.ones(len(found), dtype=bool)
            kept[examined] = ~rule_out(moments, rows, lines[examined], clusters[examined], ceilings)
            clusters, lines, squares = clusters[kept], lines[kept], squares[kept]
        if of_codes is np:
            lines, clusters, squares = map(backend.to_host, (lines, clusters, squares))
        return Candidates(numbers[lines], clusters, squares, len(examined))

    width = min(max(len(positions), points.width), max(1, backend.block_size // FEWEST_ROWS))
    width = -(-width // min(MAX_ENLARGING, 1 + len(order) * width // LONG_JOB)) if backend.compiled else width
    return list(backend.map_blocks(of_block, len(order), width)), []
