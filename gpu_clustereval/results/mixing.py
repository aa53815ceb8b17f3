"""What a measure of the mixing of batches returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..statistics.batch_neighbours import Ratio
from ..support import Integers, counted, describe_clustering
from .scores import Columns, Scores, pandas_for_frames
from .text.findings import Findings, as_cells, as_records, for_json
from .text.printing import shorten

MAX_SHOWN = 100  # clusters or batches
MAX_NAMED = 5
# As shares of the mixing that shuffled batches would have.
WELL_MIXED = 0.7
POORLY_MIXED = 0.3
BEYOND_CHANCE = 4  # deviations of shuffled batches


@dataclass(frozen=True, eq=False, repr=False)
class BatchMixing(Scores, Findings):
    """The result of `batch_mixing`. It maps index names to floats, and prints as tables with a verdict.

    Attributes
    ----------
    scores : dict of str to float
        Each index's value, from 0 where the batches lie apart to 1, or NaN where it is undefined.
    undefined : dict of str to str
        The reason for each NaN.
    clusters : Columns
        Each cluster's `label`, `size`, number of `batches` and value of each index.
    rows : dict of str to ndarray
        Each index's value for each row. It is NaN for noise, and where the row's cluster has none.
    batches : Columns
        Each batch's `label` and `size`, without noise. The index ilisi adds these columns:

        - `mixing`: the share of its rows' ten nearest neighbours that come from other batches, over the share
          that shuffled batches would give. It is 0 for a batch that lies apart, and about 1 for a mixed one.
        - `deviation`: how far chance moves that number.
    in_clusters : Columns
        The same for each `batch` inside each `cluster`, with those two columns in place of `label`.
    unmixed : list
        The labels of the batches whose `mixing` is under 0.7, and more than four deviations below 1.
    variety : named tuple
        Its `value` is the effective number of batches among a row's neighbours, less 1, as a share of that
        for shuffled batches. Its `deviation` is how far chance moves that. Both are NaN without ilisi.
    n_batches : int
        The number of batches among the rows that are not noise.
    row_names : index or None
        The index of the input, if it had one.
    backend : {"numpy", "cupy"}
        The backend that did the work.

    Examples
    --------
    >>> import numpy as np
    >>> import gpu_clustereval as ce
    >>> X, donor = np.random.default_rng(0).normal(size=(300, 5)), np.repeat(["a", "b", "c"], [140, 140, 20])
    >>> X[donor == "c"] += 6
    >>> result = ce.batch_mixing(X, donor)
    >>> result.unmixed
    ['c']
    """

    clusters: Columns
    rows: dict[str, NDArray[Any]]
    row_names: Any
    batches: Columns
    in_clusters: Columns
    variety: Ratio

    question = "Whether the batches are mixed"
    glossary = (
        "The batch silhouette compares a row's distance to its own batch with that to the nearest other, and "
        "bras with that to all others. ilisi counts the batches among a row's nearest neighbours. A batch's "
        "mixing is 0 if its rows keep to each other as far as they can, and about 1 for shuffled batches. "
        "The deviation says how far chance alone moves it."
    )

    @property
    def n_batches(self) -> int:
        return len(self.batch_sizes)

    @property
    def batch_sizes(self) -> Integers:
        return self.batches["size"]

    @property
    def unmixed(self) -> list[Any]:
        return self.batches["label"][_below(WELL_MIXED, self.batches)].tolist()

    def to_frame(self) -> Any:
        """Give `rows` as a DataFrame.

        Returns
        -------
        pandas.DataFrame
            A column for each index, with the index of the DataFrame, Series or AnnData that was given.
        """
        return pandas_for_frames().DataFrame(self.rows, index=self.row_names)

    @property
    def heading(self) -> str:
        n_rows, sizes = len(next(iter(self.rows.values()))), self.clusters["size"]
        clustering = describe_clustering(n_rows, n_rows - int(sizes.sum()), len(sizes))
        return f"Batch mixing: {clustering}, {self.n_batches:,} {_batches(self.n_batches)}"

    def text_tables(self) -> list[list[list[str]]]:
        overall = [["index", "value"], *([name, f"{value:.4g}"] for name, value in self.items())]
        tables = [overall]
        if 1 < len(self.clusters["size"]) <= MAX_SHOWN:
            tables.append(as_cells(self.clusters))
        if "mixing" in self.batches and self.n_batches <= MAX_SHOWN:
            tables.append([["batch", "size", "mixing", "deviation"], *as_cells(self.batches)[1:]])
        return tables

    def answer(self) -> list[str]:
        """By the neighbours, since silhouettes stay high where many features hide a gap between batches."""
        if "mixing" not in self.batches:
            return []
        labels = self.batches["label"]
        apart, unmixed = (_below(limit, self.batches) for limit in (POORLY_MIXED, WELL_MIXED))
        if apart.any() and (self.batches["mixing"] < POORLY_MIXED).all():
            return ["The batches are poorly mixed: a row's neighbours lean heavily towards its own batch."]
        found = []
        for chosen, lean in ((apart, "lean heavily"), (unmixed & ~apart, "lean")):
            if chosen.any():
                named = _named(_batches(chosen.sum()), labels[chosen])
                found.append(f"In {named}, a row's neighbours {lean} towards its own batch.")
        if not found and _clearly_below(WELL_MIXED, *self.variety):
            found.append("A row's neighbours come from fewer batches than if the batches were shuffled.")
        split = self._apart_in_clusters()
        clusters = list(dict.fromkeys(split["cluster"][~np.isin(split["batch"], labels[apart])].tolist()))
        if clusters:
            named = _named("cluster" if len(clusters) == 1 else "clusters", clusters)
            found.append(f"Inside {named}, the rows of some batch keep to each other.")
        if found:
            return [
                "The batches are not all mixed." if apart.any() else "The batches are only partly mixed.",
                *found,
            ]
        unclear = self._unclear()
        if unclear.all():
            return []
        subject = "The batches that can be judged" if unclear.any() else "The batches"
        return [
            f"{subject} are well mixed: each has at least {WELL_MIXED:.0%} of the mixing of a shuffled batch."
        ]

    def remarks(self) -> list[str]:
        found = []
        if "mixing" in self.batches and (unclear := self._unclear()).any():
            named = _named(_batches(unclear.sum()), self.batches["label"][unclear])
            found.append(f"The rows are too few, or too many are equally near, to judge {named}.")
        found.append("Each index runs from 0 to 1, and is higher where the batches are better mixed.")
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
        """Give the result in a form that is ready for strict JSON.

        Returns
        -------
        dict
            All attributes but `rows`, `row_names` and `in_clusters`. The lines of the last that the verdict
            blames are `apart_in_clusters`, and the verdict is `notes`.
        """
        return {
            "scores": {name: for_json(value) for name, value in self.items()},
            "undefined": self.undefined,
            "n_batches": self.n_batches,
            "backend": self.backend,
            "clusters": as_records(self.clusters),
            "batches": as_records(self.batches),
            "unmixed": list(map(for_json, self.unmixed)),
            "apart_in_clusters": as_records(self._apart_in_clusters()),
            "variety": {name: for_json(value) for name, value in self.variety._asdict().items()},
            "notes": self.sentences(),
        }

    def _unclear(self) -> NDArray[np.bool_]:
        return ~((self.batches["mixing"] >= WELL_MIXED) | _below(WELL_MIXED, self.batches))

    def _apart_in_clusters(self) -> Columns:
        apart = _below(POORLY_MIXED, self.in_clusters)
        return Columns({name: column[apart] for name, column in self.in_clusters.items()})


def _below(limit: float, table: Columns) -> NDArray[np.bool_]:
    if "mixing" not in table:
        return np.zeros(len(table["size"]), bool)
    return _clearly_below(limit, table["mixing"], table["deviation"])


def _clearly_below(limit: float, value: Any, deviation: Any) -> Any:
    return (value < limit) & (value < 1 - BEYOND_CHANCE * deviation)


def _batches(count: int) -> str:
    return "batch" if count == 1 else "batches"


def _named(noun: str, labels: Any) -> str:
    names = ", ".join(shorten(label, 40, "...") for label in labels[:MAX_NAMED])
    if len(labels) > MAX_NAMED:
        names += f" and {len(labels) - MAX_NAMED:,} more"
    return f"{noun} {names}"
