"""What an evaluation returns."""

import textwrap
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..indices.catalogue import CATALOGUE
from ..inputs import Metric, Selection, Weights
from ..inputs.data.maps import map_caution
from ..statistics.merit import MeritTerms
from ..statistics.needs import Need
from ..statistics.plan import Plan
from ..support import describe_clustering
from .advice.separation import Separation
from .scores import Columns, Reportable, Scores, pandas_for_frames
from .text.printing import WIDTH


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Scores, Reportable):
    """The result of `evaluate`. It maps index names to floats, and prints as a table.

    Clusters are listed in label order. That is the order of the categories if the labels have one, as a
    pandas categorical does. Otherwise they are sorted, with "c2" before "c10".

    Attributes
    ----------
    scores : dict of str to float
        Each index's value, or NaN where this clustering does not define it.
    undefined : dict of str to str
        The reason for each NaN, such as that there is only one cluster.
    n_clusters : int
        The number of clusters, without noise.
    smallest_cluster : int
        The number of rows in the smallest one, or 0 if all rows are noise.
    coverage : float
        The share of the rows that are not noise, by weight.
    noise_rows : ndarray of int
        The numbers of the rows that are noise or have the weight 0.
    medoids : ndarray of shape (n_clusters,) or None
        The row number of each cluster's medoid. None if none was given or needed.
    rows : dict of str to ndarray
        A table of each row's `label`. The index silhouette adds its `silhouette` and its `runner_up`, which
        is the other cluster to which its mean distance is least. A noise row has NaN and its own label there.
    clusters : dict of str to ndarray
        A table with a line for each cluster, ready for a DataFrame. Its columns depend on the indices:

        - `label`, `size`: always there. Under `counts`, the size is that of the repeated rows.
        - `weight`: with `sample_weight`, the sum of its rows' weights.
        - `silhouette`, `nearest`: with the index silhouette, the mean of its rows' silhouettes, and the
          cluster that is most often their `runner_up`.
        - `diameter`: with dunn, the greatest distance between two of its rows.
        - `sse`, `ssb`: with those or calinski_harabasz, its part of the sums of squares within and between
          clusters.
        - `medoid`, `energy`: with a medoid index such as energy, its central row, and the sum of its rows'
          distances to that row.
    merit : MeritTerms or None
        The terms of the index merit, if that was computed.
    separation : Separation or None
        How far apart the clusters are, if merit was computed.
    backend : {"numpy", "cupy"}
        The backend that did the work.
    plan : Plan
        How the scores were computed.
    metric : object
        The metric, with its `name` and `params`. A pickle leaves out a function and its parameters.
    precision : {"float32", "float64"}
        The narrowest arithmetic that was allowed.
    selection : object
        The `use`, `dims` and `scale` that were given, as its attributes.
    weights : object or None
        If the rows had weights, their `values`, and whether those are `counts`.
    row_names : index or None
        The index of the input, if it had one. The result keeps no other reference to the data.
    map_kind : {"", "UMAP", "t-SNE"}
        The kind of map that `use` or the names of the features show. Such a map flatters the scores.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> result = ce.evaluate([[0], [1], [7], [10], [11], [12]], ["a", "a", "a", "b", "b", "b"])
    >>> result.clusters["diameter"].tolist(), result.medoids.tolist()
    ([7.0, 2.0], [1, 4])
    >>> result.doubtful(1)
    row  label  silhouette  runner_up
      2      a   -0.384615          b
    """

    n_clusters: int
    coverage: float
    noise_rows: NDArray[Any]
    medoids: NDArray[Any] | None
    rows: dict[str, NDArray[Any]]
    clusters: dict[str, NDArray[Any]]
    metric: Metric
    precision: str
    selection: Selection
    row_names: Any
    weights: Weights | None
    plan: Plan
    merit: MeritTerms | None = None
    map_kind: str = ""

    @property
    def smallest_cluster(self) -> int:
        return int(self.clusters["size"].min()) if self.n_clusters else 0

    @property
    def separation(self) -> Separation | None:
        return Separation(self.clusters["label"], self.masses, self.merit) if self.merit else None

    @property
    def masses(self) -> NDArray[Any]:
        """Each cluster's sum of weights, or its size."""
        return self.clusters.get("weight", self.clusters["size"])

    def to_frame(self) -> Any:
        """Give `rows` as a DataFrame that joins back to the data.

        Returns
        -------
        pandas.DataFrame
            The columns of `rows`, with the index of the DataFrame, Series or AnnData that was given.
        """
        return pandas_for_frames().DataFrame(self.rows, index=self.row_names)

    def doubtful(self, n: int = 10) -> Columns:
        """List the rows with the lowest silhouettes, the worst first.

        Parameters
        ----------
        n : int, default=10
            How many to list. Noise rows are never among them.

        Returns
        -------
        Columns
            Each one's position as `row`, and its `label`, `silhouette` and `runner_up`.

        Raises
        ------
        ValueError
            If the silhouette was not computed, or is undefined.
        """
        if not isinstance(n, int | np.integer) or n < 0:
            raise ValueError(f"n must be a number of rows, not {n!r}.")
        if "silhouette" not in self.rows:
            raise ValueError("doubtful takes the rows' silhouettes. Add 'silhouette' to indices.")
        if "runner_up" not in self.rows:
            reason = next(self.undefined[name] for name in self if Need.SILHOUETTES in CATALOGUE[name].needs)
            raise ValueError(f"The rows have no silhouettes: {reason}.")
        widths = self.rows["silhouette"]
        worst = np.argsort(widths, kind="stable")[: min(n, len(widths) - len(self.noise_rows))]  # NaN is last
        return Columns(row=worst, **{name: column[worst] for name, column in self.rows.items()})

    def __getstate__(self) -> dict[str, Any]:
        if self.metric.function is None:
            return vars(self)
        # A lambda does not pickle, and a named function may be absent where the pickle is loaded.
        return vars(self) | {"metric": replace(self.metric, function=None, params={})}

    def __repr__(self) -> str:
        absent = self.weights.n_absent if self.weights else 0
        heading = describe_clustering(
            len(self.rows["label"]) - absent, len(self.noise_rows) - absent, self.n_clusters
        )
        table = self._as_table(f"{heading}, {self.weights.describe()}" if self.weights else heading)
        if not self.map_kind:
            return table
        return f"{table}\n" + textwrap.fill(f"Caution: {map_caution(self.map_kind)}", WIDTH)
