"""What a comparison of two labelings returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .catalogue import EXTERNAL


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Mapping[str, float]):
    """How well two labelings agree. It maps index names to floats, and prints as a table.

    Attributes
    ----------
    scores : each index's value, NaN where it is undefined.
    undefined : the reason for each NaN.
    backend : "numpy" or "cupy", whichever counted the labels.
    n_rows : how many rows were labelled.
    n_classes, n_clusters : how many distinct values `truth` and `labels` hold.
    """

    scores: dict[str, float]
    undefined: dict[str, str]
    backend: str
    n_rows: int
    n_classes: int
    n_clusters: int

    def __getitem__(self, name: str) -> float:
        if name not in self.scores:
            raise KeyError(f"{name!r} was not computed. This agreement has: {', '.join(self.scores)}")
        return self.scores[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        rows = f"{self.n_rows:,} row{'' if self.n_rows == 1 else 's'}"
        classes = f"{self.n_classes:,} class{'' if self.n_classes == 1 else 'es'}"
        clusters = f"{self.n_clusters:,} cluster{'' if self.n_clusters == 1 else 's'}"
        width = max(map(len, ["index", *self.scores]))
        lines = [
            f"{rows}, {classes}, {clusters}, on {self.backend}",
            f"{'index':<{width}}  {'value':>12}  better",
        ]
        for name, value in self.scores.items():
            remark = f"undefined: {self.undefined[name]}" if name in self.undefined else EXTERNAL[name].better
            lines.append(f"{name:<{width}}  {value:>12.6g}  {remark}")
        return "\n".join(lines)
