"""How well each cluster comes back when the rows are resampled, after Hennig (2007)."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs import Partition, Selection, encode_labels
from ..inputs.data.numbers import as_numbers, is_skbio_matrix
from ..inputs.data.shapes import matrix_rows
from ..inputs.metrics.catalogue import METRICS
from ..inputs.seeds import Draws
from ..inputs.tables.row_names import row_names
from ..results.scores import pandas_for_frames
from ..results.text.findings import Findings, as_records, for_json
from ..results.text.printing import shorten, whole_percent
from ..statistics.contingency.counting import codes_of
from ..support import Advance, Floats, Integers, counted, describe_clustering, part_of, progress_bar
from ..support.docstrings import FITTING, with_parameters
from .clusterers import as_clusterer, as_plain, as_square, fit_labels, is_estimator, takes_matrix
from .consensus import Consensus
from .subsets import as_rows, take_rows

DISSOLVED = 0.5  # a best overlap up to here
STABLE = 0.75  # a mean one from here
PRINTED_CLUSTERS = 30
LABEL_WIDTH = 36


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Findings):
    """The result of `stability`. It prints as a table.

    Attributes
    ----------
    stable : ndarray of bool
        For each cluster, whether its `jaccard` is at least 0.75.
    clusters : dict of str to ndarray
        A table with a line for each cluster, in label order. Its columns are:

        - `label`, `size`: the cluster, and its number of rows.
        - `jaccard`: its mean best overlap. Hennig calls 0.75 or more stable, and distrusts less than 0.6.
        - `dissolved`: the share of resamples in which that overlap is at most 0.5.
        - `resamples`: how many held any of its rows. Only those count, and without any the two figures are
          NaN.
    rows : dict of str to ndarray
        A table of each row's `label` and `stability`. Of the resamples that hold the row, that is the share
        in which it lands in the best match of its cluster. It is NaN for noise, and for a row that was never
        drawn.
    labels : ndarray of shape (n_rows,)
        The clustering of all rows.
    n_samples : int
        How many resamples were clustered.
    pac : float
        The proportion of ambiguous clustering: the share of pairs of rows that are together in over 10% and
        under 90% of the resamples that hold both. Lower is better. It is NaN if no resample holds a pair.
    pac_rows : int
        How many rows `pac` rests on: all, or a fixed random sample of 10,000.
    row_names : index or None
        The index of the input, if it had one.

    Examples
    --------
    >>> import numpy as np
    >>> import gpu_clustereval as ce
    >>> result = ce.stability(np.repeat([[0], [8]], 50, axis=0), lambda X: X[:, 0] > X.mean())
    >>> result.stable.tolist(), result.pac
    ([True, True], 0.0)
    """

    clusters: dict[str, NDArray[Any]]
    labels: NDArray[Any]
    n_samples: int
    rows: dict[str, NDArray[Any]]
    pac: float
    pac_rows: int
    row_names: Any = None

    question = "Whether the clusters come back"
    glossary = (
        "The rows were drawn at random and clustered again. jaccard is a cluster's mean overlap with its "
        "best match, from 0 to 1. It is dissolved in a resample where that overlap is at most 0.5."
    )

    @property
    def stable(self) -> NDArray[np.bool_]:
        return self.clusters["jaccard"] >= STABLE

    def to_frame(self) -> Any:
        """Give `rows` as a DataFrame.

        Returns
        -------
        pandas.DataFrame
            Each row's `label` and `stability`, with the index of the input.
        """
        return pandas_for_frames().DataFrame(self.rows, index=self.row_names)

    @property
    def heading(self) -> str:
        sizes, n_rows = self.clusters["size"], len(self.labels)
        clustering = describe_clustering(n_rows, n_rows - int(sizes.sum()), len(sizes))
        return f"{clustering}, {self.n_samples:,} resamples"

    def text_tables(self) -> list[list[list[str]]]:
        label, size, jaccard, dissolved, _ = self.clusters.values()
        rows = [["label", "size".rjust(11), "jaccard", "dissolved"]]
        for at in np.sort(np.argsort(jaccard, kind="stable")[:PRINTED_CLUSTERS]):
            name = shorten(label[at], LABEL_WIDTH, "...")
            rows.append([name, f"{size[at]:,}", f"{jaccard[at]:.3f}", f"{dissolved[at]:.0%}"])
        return [rows]

    def sentences(self) -> list[str]:
        return self.remarks()

    def answer(self) -> list[str]:
        return [
            f"Of {counted(len(self.stable), 'cluster')}, {self.stable.sum():,} came back with "
            f"a mean overlap of {STABLE} or more when the rows were resampled and clustered again.",
            "A cluster that comes back need not be set apart by a gap.",
        ]

    def remarks(self) -> list[str]:
        remarks = []
        if len(self.stable) > PRINTED_CLUSTERS:
            remarks.append(f"These are the {PRINTED_CLUSTERS} least stable. `clusters` holds all.")
        if not np.isnan(self.pac):
            sample = f", in a sample of {self.pac_rows:,} rows" if self.pac_rows < len(self.labels) else ""
            remarks.append(
                f"The resamples disagree on {whole_percent(self.pac)} of the pairs of rows (PAC{sample})."
            )
        return remarks

    def as_dict(self) -> dict[str, Any]:
        """Give the result in a form that is ready for strict JSON.

        Returns
        -------
        dict
            The keys are `clusters`, `n_samples`, `pac` and `pac_rows`.
        """
        pac = {"pac": for_json(self.pac), "pac_rows": self.pac_rows}
        return {"clusters": as_records(self.clusters), "n_samples": self.n_samples, **pac}


@with_parameters(FITTING)
def stability(
    X: Any,
    clusterer: Any,
    *,
    n_samples: int = 100,
    random_state: Any = 0,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    precomputed: bool | None = None,
    noise: Hashable = -1,
    progress: bool | None = None,
) -> Stability:
    """Measure how well each cluster comes back when the rows are resampled and clustered again.

    In each bootstrap resample, a cluster is matched with the new one that overlaps it most by Jaccard's
    measure: shared rows over rows in either. A stable cluster need not be a real one: the halves of a
    stretched Gaussian are stable.

    Parameters
    ----------
    X : array-like, sparse matrix, DataFrame, AnnData or list
        The rows, in any form that the clusterer takes, such as a list of texts.
    n_samples : int, default=100
        How many resamples to cluster, at most 100,000. A row that is drawn twice is used once.
    precomputed : bool, default=None
        Whether `X` is a matrix between the rows, square or condensed, so that both its sides are resampled.
        None takes it for one if it is scikit-bio's `DistanceMatrix`, or if the clusterer's `metric`,
        `affinity` or `kernel` is "precomputed". Any other square `X` needs True or False.

    Returns
    -------
    Stability
        The stability of each cluster and each row.

    See Also
    --------
    null_test : Test whether the clusters are real.

    References
    ----------
    - Hennig (2007), *Cluster-wise assessment of cluster stability*.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> import gpu_clustereval as ce
    >>> X, _ = make_blobs(60, centers=[[0, 0], [9, 0]], random_state=0)
    >>> ce.stability(X, KMeans(2), n_samples=20).clusters["jaccard"].tolist()
    [1.0, 1.0]
    """
    clusterer, draws = as_clusterer(clusterer), Draws(random_state, n_samples)
    encode_labels([0], noise)  # refuses a bad `noise` before the first fit
    on_matrix = precomputed or is_skbio_matrix(X) or takes_matrix(clusterer)
    names = row_names(X, None)
    X = Selection(use, dims, scale).prepared(X, METRICS["precomputed" if on_matrix else "euclidean"])
    data = as_rows(as_plain(X))
    shape = (len(data),) if isinstance(data, list) else data.shape
    is_matrix = _is_matrix(shape, clusterer, True if is_skbio_matrix(X) else precomputed)
    n_rows = matrix_rows(shape) if is_matrix else shape[0]
    if is_matrix and len(shape) == 1:
        data = as_numbers(data)
        if is_estimator(clusterer) and takes_matrix(clusterer):  # scikit-learn takes only squares
            data = as_square(data)

    def recluster(rows: Integers, seed: int) -> Partition:
        return _cluster(clusterer, take_rows(data, rows, is_matrix), len(rows), seed, noise)

    with progress_bar(progress, "stability") as advance:
        whole = _cluster(clusterer, data, n_rows, draws.seed, noise)
        advance(1 / (1 + draws.n_samples))
        return resample(whole, recluster, draws, names, part_of(advance, 1 - 1 / (1 + draws.n_samples)))


def resample(
    whole: Partition,
    recluster: Callable[[Integers, int], Partition],
    draws: Draws,
    names: Any,
    advance: Advance,
) -> Stability:
    """`recluster` takes the rows of a resample, and a seed."""
    codes = codes_of(whole).astype(np.int64)
    n_rows, consensus = len(codes), Consensus(len(codes))
    overlap_sums, dissolved, resamples = np.zeros(whole.k), np.zeros(whole.k), np.zeros(whole.k, int)
    stayed, drawn = np.zeros((2, n_rows))
    for generator, seed in draws if whole.k else ():
        # Repeated rows would pass for small dense clusters. Shuffling exposes a reliance on row order.
        rows = generator.permutation(np.unique(generator.integers(n_rows, size=n_rows)))
        again = recluster(rows, seed)
        present, overlaps, stays = best_overlaps(codes[rows], again)
        overlap_sums[present] += overlaps
        dissolved[present] += overlaps <= DISSOLVED
        resamples[present] += 1
        stayed[rows] += stays
        drawn[rows] += codes[rows] >= 0
        consensus.add(rows, again)
        advance(1 / draws.n_samples)
    with np.errstate(invalid="ignore"):
        means = {"jaccard": overlap_sums / resamples, "dissolved": dissolved / resamples}
        of_rows = {"label": whole.row_labels, "stability": stayed / drawn}
    clusters = {"label": whole.labels, "size": whole.sizes, **means, "resamples": resamples}
    n_samples = draws.n_samples if whole.k else 0
    return Stability(
        clusters, whole.row_labels, n_samples, of_rows, consensus.pac(), len(consensus.rows), names
    )


def best_overlaps(codes: Integers, again: Partition) -> tuple[Integers, Floats, NDArray[np.bool_]]:
    """The clusters among `codes`, where -1 is noise, and their best Jaccard overlaps in `again`.

    Then whether each row is in that best match of its cluster. Of equal matches, the first counts.
    """
    sizes, new_codes = np.bincount(codes[codes >= 0]), again.codes_with_noise
    in_both = (codes >= 0) & (new_codes < again.k)
    # Only the pairs of clusters that share a row: a whole table would be k by k.
    pairs, shared = np.unique(codes[in_both] * again.k + new_codes[in_both], return_counts=True)
    old, new = np.divmod(pairs, again.k)
    overlaps = shared / (sizes[old] + again.sizes[new] - shared)
    best, match = np.zeros(len(sizes)), np.full(len(sizes) + 1, again.k)  # the last serves noise
    np.maximum.at(best, old, overlaps)
    np.minimum.at(match, old, np.where(overlaps == best[old], new, again.k))
    present = np.flatnonzero(sizes)
    return present, best[present], in_both & (new_codes == match[codes])


def _cluster(clusterer: Any, data: Any, n_rows: int, seed: int, noise: Hashable) -> Partition:
    labels = fit_labels(clusterer, data, seed=seed)
    if len(labels) != n_rows:
        raise ValueError(
            f"The clusterer returned {len(labels)} labels for {n_rows} rows. "
            "If X is a condensed vector of distances, pass precomputed=True."
        )
    return encode_labels(labels, noise)


def _is_matrix(shape: tuple[int, ...], clusterer: Any, precomputed: bool | None) -> bool:
    if not shape or shape[0] < 2:
        raise ValueError(f"X must have at least 2 rows to resample, but its shape is {shape}.")
    square = len(shape) == 2 and shape[0] == shape[1]
    if precomputed is None and not takes_matrix(clusterer):
        if square:
            raise ValueError(
                "X is square, so it could hold points or a matrix between the rows. Pass precomputed=True "
                "to resample its columns with its rows, or precomputed=False if they are features."
            )
        return False
    precomputed = precomputed is None or precomputed
    if precomputed and not square and len(shape) != 1:
        raise ValueError(f"A precomputed X must be square or condensed, but its shape is {shape}.")
    return precomputed
