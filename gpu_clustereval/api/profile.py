"""Say who the clusters are."""

from collections.abc import Hashable, Iterable
from itertools import chain
from typing import Any

import numpy as np

from ..inputs import Partition, borrow, encode_labels, read_weights
from ..inputs.interop.anndata import column_of
from ..inputs.tables.descriptors import Descriptor, Skipped, read_descriptors
from ..inputs.tables.row_names import check_same_rows
from ..results.profile import Profile
from ..statistics.feature_means import Groups, Means, feature_means
from ..support.docstrings import COMMON, with_parameters


@with_parameters(COMMON)
def profile(
    table: Any,
    labels: Any,
    *,
    names: Iterable[Any] | None = None,
    extra: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    noise: Hashable = -1,
) -> Profile:
    """Describe each cluster by its share of the rows and the features that set it apart.

    Parameters
    ----------
    table : DataFrame, mapping, array-like, sparse matrix or AnnData
        The features in their own units, even if you scaled them to cluster. A DataFrame, an Arrow table or a
        mapping of columns may hold numbers, categories and blanks. A matrix may be dense, sparse, on a GPU or
        on Dask. Of an AnnData, it takes `X` and the names of the genes.
    names : iterable of str, default=None
        The names of a matrix's columns, such as a vectorizer's `get_feature_names_out()`.
    extra : DataFrame, mapping or array-like, default=None
        A second table, of columns that took no part in the clustering, such as whether a customer left. The
        sentences give them after "Not used in scoring".
    noise : hashable or None, default=-1
        The label of rows that are in no cluster. They count towards the overall figures. None makes every
        label a cluster.

    Returns
    -------
    Profile
        A sentence for each cluster, and the figures behind it. Shares, means and deviations follow any
        weights.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> table = {"spend": [9, 11] * 10 + [100] * 10, "plan": ["prepaid"] * 20 + ["contract"] * 10}
    >>> ce.profile(table, [0] * 20 + [1] * 10)
    Cluster 0, 67% of rows. Traits: plan is prepaid for 100% (67% overall); low
      spend (10 against 40).
    Cluster 1, 33% of rows. Traits: plan is contract for 100% (33% overall); spend
      2.5 times the average (100 against 40).
    """
    labels, sample_weight, counts = (column_of(table, each) for each in (labels, sample_weight, counts))
    check_same_rows(table=table, labels=labels, extra=extra, sample_weight=sample_weight, counts=counts)
    partition = encode_labels(borrow(labels), noise, from_user=True)
    weights = read_weights(sample_weight, counts, partition.n_rows)
    extras = () if extra is None else read_descriptors(extra, scored=False)
    return describe(chain(read_descriptors(table, names), extras), partition.weighed(weights))


def describe(descriptors: Iterable[Descriptor], partition: Partition) -> Profile:
    n_rows, weights = partition.n_rows, partition.row_weights
    groups = Groups(partition, np.ones(n_rows) if weights is None else weights.working)
    parts: list[Means] = []
    skipped = {}
    for each in descriptors:
        if isinstance(each, Skipped):
            skipped[each.name] = each.reason
        elif each.n_rows != n_rows:
            raise ValueError(
                f"The table has {each.n_rows} rows, but there are {n_rows} labels. Give one for each row."
            )
        else:
            with np.errstate(all="ignore"):  # a constant has no effect, and a blank cluster no mean
                parts += feature_means(each, groups)
    shares = groups.totals[:-1] / groups.totals.sum()
    return Profile(partition.labels, partition.headcounts, shares, skipped, means=_joined(parts))


def _joined(parts: list[Means]) -> Means:
    """In the order of the clusters."""
    numbers, counts = np.empty(0), np.empty(0, np.intp)
    parts = parts or [Means([], numbers, numbers, counts, counts, numbers, numbers)]
    firsts = np.cumsum([0, *(len(part.features) for part in parts)])
    shifted = [part._replace(places=part.places + first) for part, first in zip(parts, firsts, strict=False)]
    overall, deviations, *entries = map(np.concatenate, list(zip(*shifted, strict=True))[1:])
    order = np.argsort(entries[0], kind="stable")
    features = [feature for part in parts for feature in part.features]
    return Means(features, overall, deviations, *(column[order] for column in entries))
