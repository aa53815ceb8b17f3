"""What an evaluation returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .indices.catalogue import CATALOGUE
from .notices import printable
from .statistics.plan import Need


class Table(dict[str, NDArray[Any]]):
    """Columns by name, ready for a DataFrame. It prints as a table."""

    def __repr__(self) -> str:
        columns = [
            [name, *(f"{cell:.6g}" if isinstance(cell, float) else printable(str(cell)) for cell in column)]
            for name, column in self.items()
        ]
        padded = [
            [cell.rjust(width) for cell in column] for column in columns for width in [max(map(len, column))]
        ]
        return "\n".join("  ".join(line) for line in zip(*padded, strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Mapping[str, float]):
    """The scores of one clustering. It maps index names to floats, and prints as a table.

    Attributes
    ----------
    scores : each index's value, NaN where it is undefined.
    undefined : the reason for each NaN.
    backend : "numpy" or "cupy".
    n_clusters : how many clusters there are, without noise.
    coverage : the share of rows that are not noise.
    noise_rows : the numbers of those that are.
    medoids : each cluster's medoid row in label order, or None if none was given or needed.
    rows : columns with an entry for each row: label, silhouette, runner_up.
    clusters : columns with an entry for each cluster: label, size, medoid, silhouette,
        diameter, nearest, sse, ssb, energy.

    `rows` and `clusters` hold only the columns that the requested indices produced.
    """

    scores: dict[str, float]
    undefined: dict[str, str]
    backend: str
    n_clusters: int
    coverage: float
    noise_rows: NDArray[Any]
    medoids: NDArray[Any] | None
    rows: dict[str, NDArray[Any]]
    clusters: dict[str, NDArray[Any]]

    def __getitem__(self, name: str) -> float:
        if name not in self.scores:
            raise KeyError(f"{name!r} was not computed. This evaluation has: {', '.join(self.scores)}")
        return self.scores[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def smallest_cluster(self) -> int:
        """Its number of rows, or 0 if all are noise."""
        return int(self.clusters["size"].min()) if self.n_clusters else 0

    def doubtful(self, n: int = 10) -> Table:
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
        return Table(row=worst, **{name: column[worst] for name, column in self.rows.items()})

    def __repr__(self) -> str:
        n_rows = len(self.rows["label"])
        noise = f" ({len(self.noise_rows):,} noise)" if len(self.noise_rows) else ""
        clusters = f"{self.n_clusters:,} cluster{'' if self.n_clusters == 1 else 's'}"
        width = max(map(len, ["index", *self.scores]))
        lines = [
            f"{n_rows:,} rows{noise}, {clusters}, on {self.backend}",
            f"{'index':<{width}}  {'value':>12}  better",
        ]
        for name, value in self.scores.items():
            remark = (
                f"undefined: {self.undefined[name]}" if name in self.undefined else CATALOGUE[name].better
            )
            lines.append(f"{name:<{width}}  {value:>12.6g}  {remark}")
        return "\n".join(lines)
