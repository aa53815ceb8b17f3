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
    """The result of `agreement`. It maps index names to floats, and prints as a table.

    Attributes
    ----------
    scores : dict of str to float
        Each index's value, or NaN where it is undefined.
    undefined : dict of str to str
        The reason for each NaN.
    n_rows : int
        How many rows were compared.
    n_classes, n_clusters : int
        How many distinct values `truth` and `labels` hold in those rows.
    coverage : float
        The share of the rows that were not left out as noise. Read the scores together with it, since a
        clusterer can agree well by calling the hard rows noise.
    backend : {"numpy", "cupy"}
        The backend that counted the labels.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> result = ce.agreement(["a", "a", "b", "b", "b"], [0, 0, 1, 1, -1], noise=-1)
    >>> result["adjusted_rand"], result.coverage
    (1.0, 0.8)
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
