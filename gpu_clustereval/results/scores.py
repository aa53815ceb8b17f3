"""What all results share: scores by name, and tables that print."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ..indices.catalogue import which_is_better
from ..support.notices import printable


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
        width = max(map(len, ["index", *self.scores]))
        lines = [f"{heading}, on {self.backend}", f"{'index':<{width}}  {'value':>12}  better"]
        for name, value in self.scores.items():
            remark = f"undefined: {self.undefined[name]}" if name in self.undefined else which_is_better(name)
            start = f"{name:<{width}}  {value:>12.6g}  "
            lines += textwrap.wrap(remark, 80, initial_indent=start, subsequent_indent=" " * len(start))
        return "\n".join(lines)


class Columns(dict[str, NDArray[Any]]):
    """Columns by name, ready for a DataFrame. It prints as a table."""

    def __repr__(self) -> str:
        columns = []
        for name, column in self.items():
            cells = [
                name,
                *(f"{cell:.6g}" if isinstance(cell, float) else printable(str(cell)) for cell in column),
            ]
            width = max(map(len, cells))
            columns.append([cell.rjust(width) for cell in cells])
        return "\n".join("  ".join(line) for line in zip(*columns, strict=True))
