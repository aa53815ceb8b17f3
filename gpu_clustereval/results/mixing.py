"""What a measure of the mixing of batches returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Integers
from ..support.notices import counted, describe_clustering
from .findings import Findings, as_cells, as_records, for_json
from .printing import shorten
from .scores import Columns, Scores, pandas_for_frames

MOST_CLUSTERS_SHOWN = 100
MOST_NAMED = 5
EFFECTIVE_NEIGHBOURS = 15  # ilisi's unequal weights count about as this many equal ones
# As shares of the ilisi that shuffled batches would have.
WELL_MIXED = 0.7
POORLY_MIXED = 0.3


@dataclass(frozen=True, eq=False, repr=False)
class BatchMixing(Scores, Findings):
    """How well batches are mixed, from 0 (apart) to 1. It maps index names to floats, and prints as tables.

    Attributes
    ----------
    scores : the value of batch_silhouette, bras and ilisi, NaN where it is undefined.
    undefined : the reason for each NaN.
    backend : "numpy" or "cupy".
    n_batches : how many batches there are among the rows that are not noise.
    batch_sizes : how many of those rows each has.
    clusters : columns with an entry for each cluster: label, size, batches, and each index.
    rows : each index's value for each row. It is NaN for noise, and where the row's cluster has none.
    row_names : the index of the input, or None if it had none.
    """

    n_batches: int
    batch_sizes: Integers
    clusters: Columns
    rows: dict[str, NDArray[Any]]
    row_names: Any

    question = "Whether the batches are mixed"
    glossary = (
        "The batch silhouette compares a row's distance to its own batch with that to the nearest other, and "
        "bras with that to all others. ilisi counts the batches among a row's nearest neighbours."
    )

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
        return self.answer() + self.remarks()

    def answer(self) -> list[str]:
        """By ilisi, since the silhouettes stay high where many features hide a gap between batches."""
        if "ilisi" not in self or "ilisi" in self.undefined:
            return []
        # The chance that two neighbours are of one batch. A mean, unlike a median, suits rare batches.
        same = np.nanmean(1 / (1 + self.rows["ilisi"] * (self.n_batches - 1)))
        shuffled = np.square(self.batch_sizes / self.batch_sizes.sum()).sum()
        shuffled += (1 - shuffled) / EFFECTIVE_NEIGHBOURS
        mixing = (1 / same - 1) / (1 / shuffled - 1)
        if mixing < POORLY_MIXED:
            return ["The batches are poorly mixed: a row's neighbours lean heavily towards its own batch."]
        if mixing < WELL_MIXED:
            found = ["The batches are only partly mixed: a row's neighbours lean towards its own batch."]
        else:
            found = ["On the whole the batches are well mixed: a row's neighbours come from all of them."]
        apart = self.clusters["label"][self.clusters["ilisi"] < POORLY_MIXED * self["ilisi"]]
        if len(apart):
            names = ", ".join(shorten(label, 40, "...") for label in apart[:MOST_NAMED])
            more = f" and {len(apart) - MOST_NAMED:,} more" * (len(apart) > MOST_NAMED)
            found.append(f"They mix far less in cluster{'s' * (len(apart) > 1)} {names}{more}.")
        return found

    def remarks(self) -> list[str]:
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
