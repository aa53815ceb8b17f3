"""What a measure of the mixing of batches returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.notices import counted, describe_clustering
from .findings import Findings, as_cells, as_records, for_json
from .scores import Columns, Scores, pandas_for_frames

MOST_CLUSTERS_SHOWN = 100


@dataclass(frozen=True, eq=False, repr=False)
class BatchMixing(Scores, Findings):
    """How well batches are mixed, from 0 (apart) to 1. It maps index names to floats, and prints as tables.

    Attributes
    ----------
    scores : the value of batch_silhouette, bras and ilisi, NaN where it is undefined.
    undefined : the reason for each NaN.
    backend : "numpy" or "cupy".
    n_batches : how many batches there are among the rows that are not noise.
    clusters : columns with an entry for each cluster: label, size, batches, and each index.
    rows : each index's value for each row. It is NaN for noise, and where the row's cluster has none.
    row_names : the index of the input, or None if it had none.
    """

    n_batches: int
    clusters: Columns
    rows: dict[str, NDArray[Any]]
    row_names: Any

    def to_frame(self) -> Any:
        """`rows` as a pandas DataFrame, with the index of the DataFrame, Series or AnnData that was given."""
        return pandas_for_frames().DataFrame(self.rows, index=self.row_names)

    @property
    def heading(self) -> str:
        n_rows, sizes = len(next(iter(self.rows.values()))), self.clusters["size"]
        clustering = describe_clustering(n_rows, n_rows - int(sizes.sum()), len(sizes))
        return f"Batch mixing: {clustering}, {self.n_batches:,} batch{'es' * (self.n_batches != 1)}"

    def text_tables(self) -> list[list[list[str]]]:
        overall = [["index", "value"], *([name, f"{value:.4g}"] for name, value in self.items())]
        if 1 < len(self.clusters["size"]) <= MOST_CLUSTERS_SHOWN:
            return [overall, as_cells(self.clusters)]
        return [overall]

    def sentences(self) -> list[str]:
        found = ["Each index runs from 0, where the batches lie apart, to 1, where they are mixed."]
        sizes, batches = self.clusters["size"], self.clusters["batches"]
        means = " and ".join(name for name in self if name != "ilisi" and name not in self.undefined)
        for left_out, why in (
            (batches == 1, "with rows of just one batch"),
            ((batches > 1) & (batches == sizes), "with no two rows of the same batch"),
        ):
            if means and (count := int(np.count_nonzero(left_out))):
                rows = counted(int(sizes[left_out].sum()), "row")
                found.append(f"Left out of {means}: {counted(count, 'cluster')} ({rows}) {why}.")
        return found + self._reasons()

    def as_dict(self) -> dict[str, Any]:
        return {
            "scores": {name: for_json(value) for name, value in self.items()},
            "undefined": self.undefined,
            "n_batches": self.n_batches,
            "backend": self.backend,
            "clusters": as_records(self.clusters),
            "notes": self.sentences(),
        }
