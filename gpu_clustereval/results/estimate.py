"""What an estimate comes to."""

from dataclasses import dataclass

from ..support import Integers


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """The result of `estimate_silhouette`. It prints as one line.

    Attributes
    ----------
    value : float
        The estimated mean silhouette.
    low, high : float
        The ends of its 95% interval.
    rows : ndarray of int
        The numbers of the rows that were scored, ascending.
    n_rows : int
        How many those are.
    exact : bool
        Whether all rows that are not noise were scored. The interval then has no width.
    undefined : str or None
        Why the value and the interval are NaN, if they are, such as that there is only one cluster.
    n_clusters : int
        The number of clusters, without noise.
    coverage : float
        The share of the rows that are not noise.
    backend : {"numpy", "cupy"}
        The backend that did the work.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> found = ce.estimate_silhouette([[0], [1], [2], [10], [11], [12]], [0, 0, 0, 1, 1, 1])
    >>> round(found.value, 3), found.exact
    (0.866, True)
    """

    value: float
    low: float
    high: float
    rows: Integers
    exact: bool
    undefined: str | None
    backend: str
    n_clusters: int
    coverage: float

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        if self.undefined:
            return f"silhouette undefined: {self.undefined}"
        if self.exact:
            return f"silhouette {self.value:.6f}, exact, from all {self.n_rows:,} rows"
        interval = f"95% interval {self.low:.6f} to {self.high:.6f}"
        return f"silhouette about {self.value:.6f}, {interval}, from {self.n_rows:,} rows"
