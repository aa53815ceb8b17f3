"""Each cluster's mean of each feature, beside the mean and the spread of all rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse

from ..inputs import Partition
from ..inputs.data.dense_scaling import Moments
from ..inputs.data.sparse_matrices import without_noise
from ..inputs.data.sparse_scaling import measure_columns
from ..inputs.interop.frames import BLANK
from ..inputs.tables.descriptors import Categories, Numbers
from ..support import HOST_STEP, Floats, Integers, on_host, spans
from ..support.csr import Csr, for_entries, used_columns

MANY_COLUMNS = 200  # of one matrix; they are then known by name alone, as genes are
MANY_LEVELS = 200  # a cluster then lists only those that it has


class Kind(IntEnum):
    NUMBER = 0
    AMOUNT = 1  # never negative, so that a ratio means something
    TERM = 2  # one of very many
    # The values of these are shares.
    FLAG = 3
    LEVEL = 4
    BLANK = 5


@dataclass(frozen=True, slots=True)
class Feature:
    column: str
    kind: Kind
    level: str = ""
    scored: bool = True
    named: bool = True

    @property
    def name(self) -> str:
        return f"{self.column} = {self.level}" if self.level else self.column

    @property
    def is_share(self) -> bool:
        return self.kind >= Kind.FLAG


class Means(NamedTuple):
    features: list[Feature]
    overall: Floats
    deviations: Floats  # among all rows
    # These have an entry for each pair of a cluster and a feature that is listed.
    clusters: Integers
    places: Integers  # in `features`
    values: Floats
    effects: Floats


@dataclass(frozen=True)
class Groups:
    """The clusters, and noise as one more, since the overall figures count every row."""

    partition: Partition
    weights: Floats = field(repr=False)  # of every row

    @property
    def codes(self) -> Integers:
        return self.partition.codes_with_noise

    @cached_property
    def totals(self) -> Floats:
        return np.bincount(self.codes, self.weights, self.partition.k + 1).astype(np.float64)

    @cached_property
    def _adder(self) -> Any:
        n_rows = len(self.codes)
        return csc_array((self.weights, self.codes, np.arange(n_rows + 1)), (len(self.totals), n_rows))

    def add_up(self, block: Any, span: slice) -> Any:
        """The weighted sums of these rows, [group][column]."""
        return (self._adder if block.shape[0] == len(self.codes) else self._adder[:, span]) @ block


def feature_means(columns: Numbers | Categories, groups: Groups) -> Iterator[Means]:
    if isinstance(columns, Categories):
        yield _of_categories(columns, groups)
    elif issparse(columns.values):
        yield _of_sparse(columns, groups)
    elif columns.values.shape[1]:
        yield from _of_dense(columns, groups)


def _of_dense(columns: Numbers, groups: Groups) -> Iterator[Means]:
    width, k = columns.values.shape[1], groups.partition.k
    moments, whole = Moments(lambda: _blocks(columns, groups), groups.weights), np.ones(width, bool)
    least, greatest, factors = moments.least, moments.greatest, moments.factors
    sums, blanks, filled = np.zeros((3, k + 1, width))
    for span, block in _blocks(columns, groups):
        whole &= ~((block > 0) & (block < 1)).any(axis=0)
        block = moments.shifted(block)
        if (gaps := np.isnan(block)).any():
            block[gaps] = 0
            blanks += groups.add_up(gaps, span)
            filled += groups.add_up(~gaps, span)
        else:
            filled += groups.add_up(np.ones((len(block), 1)), span)
        sums += groups.add_up(block, span)
    means, overall, origin = sums[:k] / filled[:k], sums.sum(axis=0) / filled.sum(axis=0), least * factors

    many = width > MANY_COLUMNS
    kinds = np.select(
        [many, whole & (least == 0) & (greatest == 1), least >= 0],
        [Kind.TERM, Kind.FLAG, Kind.AMOUNT],
        Kind.NUMBER,
    )
    features = [_feature(columns, place, Kind(kind)) for place, kind in enumerate(kinds.tolist())]
    deviations = np.where(np.isnan(least), np.nan, np.sqrt(moments.variances_about(overall)))
    yield Means(
        features,
        (overall + origin) / factors,
        deviations / factors,
        *np.divmod(np.arange(k * width), width),
        ((means + origin) / factors).ravel(),
        ((means - overall) / deviations).ravel(),
    )
    if len(gappy := np.flatnonzero(blanks.any(axis=0))):
        absent = [_feature(columns, place, Kind.BLANK, "(blank)") for place in gappy.tolist()]
        yield _of_shares(absent, blanks[:, gappy], groups)


def _blocks(columns: Numbers, groups: Groups) -> Iterator[tuple[slice, Floats]]:
    """Rows without weight, and infinities in noise rows, come as blanks."""
    values, k = columns.values, groups.partition.k
    if lazy := hasattr(values, "compute"):
        ends = np.cumsum(values.chunks[0]).tolist()
        cuts = [slice(*each) for each in zip([0, *ends], ends, strict=False) if each[0] < each[1]]
    else:
        cuts = spans(len(values), max(k, HOST_STEP // values.shape[1]))
    for span in cuts:
        block = np.array(on_host(values[span].compute() if lazy else values[span]), np.float64)
        block[groups.weights[span] == 0] = np.nan
        if (infinite := np.isinf(block)).any():
            for row, column in np.argwhere(infinite & (groups.codes[span] < k)[:, None])[:1]:
                raise ValueError(
                    f"The table holds {block[row, column]} at row {span.start + row}, in "
                    f"{_feature(columns, column, Kind.NUMBER).column!r}. Correct it, or make it a blank."
                )
            block[infinite] = np.nan
        yield span, block


def _of_sparse(columns: Numbers, groups: Groups) -> Means:
    values, k, total = columns.values, groups.partition.k, groups.totals.sum()
    spoiled = np.unique(for_entries(values, np.arange(values.shape[0]))[~np.isfinite(values.data)])
    spoiled = spoiled[groups.codes[spoiled] == k]  # noise rows may hold anything
    values = without_noise(values, np.delete(np.arange(values.shape[0]), spoiled) if len(spoiled) else None)
    used, places = used_columns(values)
    _, variances, exponents = measure_columns(values, places, groups.weights)
    entries, deviations = np.ldexp(values.data.astype(np.float64), -exponents[places]), np.sqrt(variances)
    overall = np.bincount(places, entries * for_entries(values, groups.weights), len(used)) / total
    deviations[deviations <= 1e-12 * abs(overall)] = np.nan  # a constant, but for rounding
    packed: Csr = csr_array((entries, places, values.indptr), (values.shape[0], len(used)))
    clusters, places, sums = _stored(groups.add_up(packed, slice(None)), k)
    means = sums / groups.totals[clusters]
    return Means(
        [_feature(columns, place, Kind.TERM) for place in used.tolist()],
        np.ldexp(overall, exponents),
        np.ldexp(deviations, exponents),
        clusters,
        places,
        np.ldexp(means, exponents[places]),
        (means - overall[places]) / deviations[places],
    )


def _of_categories(column: Categories, groups: Groups) -> Means:
    features = [Feature(column.name, Kind.LEVEL, level, column.scored) for level in column.levels]
    if (blank := column.codes == BLANK).any():
        features.append(Feature(column.name, Kind.BLANK, "(blank)", column.scored))
    codes = np.where(blank, len(column.levels), column.codes)
    totals = csr_array((groups.weights, (groups.codes, codes)), (len(groups.totals), len(features)))
    return _of_shares(features, totals if len(features) > MANY_LEVELS else totals.toarray(), groups)


def _of_shares(features: list[Feature], totals: Any, groups: Groups) -> Means:
    """From the weight that each group has of each feature."""
    k, overall = groups.partition.k, totals.sum(axis=0) / groups.totals.sum()
    if issparse(totals):
        clusters, places, listed = _stored(totals, k)
    else:
        (clusters, places) = np.divmod(np.arange(k * len(features)), len(features))
        listed = totals[:k].ravel()
    shares = np.minimum(listed / groups.totals[clusters], 1)
    deviations = np.sqrt(np.where(overall < 1 - 1e-12, overall * (1 - overall), np.nan))
    effects = (shares - overall[places]) / deviations[places]
    return Means(features, overall, deviations, clusters, places, shares, effects)


def _stored(sums: Any, k: int) -> tuple[Integers, Integers, Floats]:
    """The clusters' entries of a sparse table, in order."""
    table = csr_array(sums)[:k]
    table.sort_indices()
    return for_entries(table, np.arange(k)), table.indices, table.data


def _feature(columns: Numbers, place: int, kind: Kind, level: str = "") -> Feature:
    name = f"column {place}" if columns.names is None else columns.names[place]
    return Feature(name, kind, level, columns.scored, columns.names is not None)
