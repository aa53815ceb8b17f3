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
    """The scores of one clustering. It maps index names to floats, and prints as a table.

    Attributes
    ----------
    scores : each index's value, NaN where it is undefined.
    undefined : the reason for each NaN.
    backend : "numpy" or "cupy".
    n_clusters : how many clusters there are, without noise.
    coverage : the share of rows that are not noise.
    noise_rows : the numbers of those that are, and of those that are left out for their weight of 0.
    medoids : each cluster's medoid row in label order, or None if none was given or needed.
    rows : columns with an entry for each row: label, silhouette, runner_up.
    clusters : columns with an entry for each cluster: label, size, medoid, silhouette,
        diameter, nearest, sse, ssb, energy.
    metric : the metric, with its `name` and `params`. Pickles leave out a function and its parameters.
    precision : "float64", or "float32" if the arithmetic was allowed to be that narrow.
    selection : the `use`, `dims` and `scale` that were given.
    row_names : the index of the input, or None if it had none.
    weights : None, or a record with the rows' weights as `values`, and whether those are `counts`.
    plan : how it was computed, with its `strategy`, its `backend` and the `pairs` that were measured.
    merit : the terms that `merit` is made of, or None if it was not computed.
    map_kind : "UMAP" or "t-SNE" if the names of the features or the matrix show such a map. Otherwise empty.
    separation : how far apart the clusters are, or None without `merit`, which measures that.

    `rows` and `clusters` hold only the columns that the requested indices produced.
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
        """Its number of rows, or 0 if all are noise."""
        return int(self.clusters["size"].min()) if self.n_clusters else 0

    @property
    def separation(self) -> Separation | None:
        return Separation(self.clusters["label"], self.masses, self.merit) if self.merit else None

    @property
    def masses(self) -> NDArray[Any]:
        """Each cluster's sum of weights, or its size."""
        return self.clusters.get("weight", self.clusters["size"])

    def to_frame(self) -> Any:
        """`rows` as a pandas DataFrame, with the index of the DataFrame, Series or AnnData that was given."""
        return pandas_for_frames().DataFrame(self.rows, index=self.row_names)

    def doubtful(self, n: int = 10) -> Columns:
        """The `n` rows with the lowest silhouettes, worst first: row, label, silhouette and runner_up.

        Rows are numbered by position, and noise rows are not listed.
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
