"""What a comparison of two labelings returns."""

import textwrap
from dataclasses import dataclass

from ..support import counted
from .scores import Scores
from .text.printing import WIDTH, percent

UNSEEN = (
    "The scores count only the rows that have a cluster on both sides: a merge with any other cannot be seen."
)


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Scores):
    """How well two labelings agree. It maps index names to floats, and prints as a table.

    Attributes
    ----------
    scores : each index's value, NaN where it is undefined.
    undefined : the reason for each NaN.
    backend : "numpy" or "cupy", whichever counted the labels.
    n_rows : how many rows were compared.
    n_classes, n_clusters : how many distinct values `truth` and `labels` hold in those rows.
    coverage : their share of all rows. The others are noise.
    """

    n_rows: int
    n_classes: int
    n_clusters: int
    coverage: float = 1.0

    def __repr__(self) -> str:
        counts = (self.n_rows, "row"), (self.n_classes, "class"), (self.n_clusters, "cluster")
        parts = [counted(*count) for count in counts]
        if self.coverage < 1:
            parts.append(f"coverage {percent(self.coverage)}")
        table = self._as_table(", ".join(parts))
        if self.coverage < 1 and any(name.startswith("bcubed") for name in self):
            return f"{table}\n{textwrap.fill(UNSEEN, WIDTH)}"
        return table
