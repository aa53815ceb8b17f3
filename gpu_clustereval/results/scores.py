"""What all results share: scores by name, tables that print, and the report."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ..indices.catalogue import which_is_better
from ..support.output_files import write_whole
from .text.findings import Findings
from .text.printing import MAX_LINES, WIDTH, left_unprinted, shorten, text_table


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


def pandas_for_frames() -> Any:
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_frame needs pandas: pip install pandas") from error
    return pandas


class Reportable:
    def save_report(
        self,
        path: str | PathLike[str],
        X: Any = None,
        *,
        title: str | None = None,
        ids: Iterable[Any] | None = None,
        notes: Sequence[str] = (),
        cautions: Sequence[str] = (),
        pick: Hashable | None = None,
        table: Any = None,
        names: Iterable[Any] | None = None,
        extra: Any = None,
        checks: Sequence[Any] = (),
        cluster_names: Mapping[Any, str] | None = None,
        rows_are: str = "rows",
    ) -> None:
        """Write one self-contained HTML page, for readers who do not know the indices.

        X, the data that was scored, adds the clusters' profiles and a map. `ids` names the rows.
        `notes` are sentences on how it was computed, and `cautions` are warnings about the data.
        `pick` names the labeling to describe, in place of the best. `table`, `names` and `extra` are those
        of `profile`, where `table` is X unless you give the features in their own units.
        `checks` are results of `permanova`, `batch_mixing` or `stability`, to be shown as well. The page runs
        `null_test(X)` itself, unless its result is among them.
        `cluster_names` maps labels to the names to show. `rows_are` says what the rows are, such as
        "customers" or "person/people".
        """
        from ..report.page import render_report  # the one import that reaches up a layer

        checks = list(checks) if isinstance(checks, list | tuple) else [checks]
        for check in checks:
            if not isinstance(check, Findings):
                raise TypeError(
                    "checks takes results of permanova, batch_mixing, stability or null_test(X), "
                    f"not a {type(check).__name__}."
                )
        described: dict[str, Any] = {
            "pick": pick,
            "table": table,
            "names": names,
            "extra": extra,
            "checks": checks,
        }
        described |= {"cluster_names": cluster_names, "rows_are": rows_are}
        page = render_report(self, X, title=title, ids=ids, notes=notes, cautions=cautions, **described)
        write_whole(Path(path), page)


class Columns(dict[str, NDArray[Any]]):
    """Columns by name, ready for a DataFrame. It prints as a table."""

    def to_frame(self) -> Any:
        """The same as a pandas DataFrame."""
        return pandas_for_frames().DataFrame(dict(self))

    def __repr__(self) -> str:
        rows = (
            [f"{cell:.6g}" if isinstance(cell, float) else shorten(cell, WIDTH, "...") for cell in row]
            for row in zip(*(column[:MAX_LINES] for column in self.values()), strict=True)
        )
        n_lines = len(next(iter(self.values()), ()))
        return text_table([list(self), *rows], names=0) + left_unprinted(n_lines, "to_frame() gives all.")
