"""What all results share: scores by name, and tables that print."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ..indices.catalogue import which_is_better
from ..support.notices import printable
from .printing import text_table


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Mapping[str, float]):
    scores: dict[str, float]
    undefined: dict[str, str]
    backend: str

    def __getitem__(self, name: str) -> float:
        if name not in self.scores:
            raise KeyError(f"{name!r} was not computed. This result has: {', '.join(self.scores)}")
        return self.scores[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    def _as_table(self, heading: str) -> str:
        rows = [("index", "value".rjust(12)), *((name, f"{value:.6g}") for name, value in self.items())]
        remarks = (
            f"undefined: {self.undefined[name]}" if name in self.undefined else which_is_better(name)
            for name in self
        )
        return f"{heading}, on {self.backend}\n" + text_table(rows, remarks=["better", *remarks])


class Columns(dict[str, NDArray[Any]]):
    """Columns by name, ready for a DataFrame. It prints as a table."""

    def __repr__(self) -> str:
        rows = (
            [f"{cell:.6g}" if isinstance(cell, float) else printable(str(cell)) for cell in row]
            for row in zip(*self.values(), strict=True)
        )
        return text_table([list(self), *rows], names=0)
