"""What an evaluation returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from .indices.catalogue import CATALOGUE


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

    def __repr__(self) -> str:
        n_rows, n_members = len(self.rows["label"]), int(self.clusters["size"].sum())
        noise = f" ({n_rows - n_members:,} noise)" if n_members < n_rows else ""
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
