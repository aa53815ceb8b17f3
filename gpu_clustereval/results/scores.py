"""What all results share: scores by name, tables that print, and the report."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ..indices.catalogue import which_is_better
from ..support.docstrings import REPORTS, with_parameters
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
    @with_parameters(REPORTS)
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

        The page shows the averages of every column that you give it, and the ids of a few rows. Leave out
        what its readers should not see.

        Parameters
        ----------
        ids : iterable, default=None
            A name for each row. With None, rows go by the index of the input, or are numbered from 0.
        cautions : sequence of str, default=()
            Your own warnings about the data, which join those about the recommendation.
        pick : hashable, default=None
            In a comparison, the name of the labeling to describe in place of the best. The page still says
            which one the scores favour.
        table : DataFrame, mapping, array-like or sparse matrix, default=None
            The features in their own units, as for `profile`, if you scaled `X` or it holds distances. With
            None, `X` describes the clusters.
        names : iterable of str, default=None
            The names of a matrix's columns, such as the terms of TF-IDF.
        extra : DataFrame, mapping or array-like, default=None
            Columns that took no part in the clustering, which the page marks as not used in scoring. If you
            scored an embedding in an AnnData, its genes are added.
        checks : sequence, default=()
            Results of `permanova`, `batch_mixing` or `stability` to show as well. One of `null_test(X)` takes
            the place of the page's own test for groups.
        cluster_names : mapping, default=None
            The names to show for some or all of the labels, such as `{0: "Loyal", 1: "New"}`.

        Examples
        --------
        >>> import gpu_clustereval as ce
        >>> X = [[0], [1], [2], [10], [11], [12]]
        >>> ce.evaluate(X, [0, 0, 0, 1, 1, 1]).save_report("report.html", X, title="Two groups")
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
            "cluster_names": cluster_names,
            "rows_are": rows_are,
        }
        page = render_report(self, X, title=title, ids=ids, notes=notes, cautions=cautions, **described)
        write_whole(Path(path), page)


class Columns(dict[str, NDArray[Any]]):
    """A table in a result, as a dict from each column's name to a NumPy array.

    It prints as a table of at most 100 lines.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> pairs = ce.match(["a", "a", "a", "b"], [1, 1, 0, 0]).pairs
    >>> list(pairs), pairs["shared"].tolist()
    (['label', 'other', 'shared', 'jaccard'], [2, 1])
    """

    def to_frame(self) -> Any:
        """Give the table as a DataFrame.

        Returns
        -------
        pandas.DataFrame
            The same columns.
        """
        return pandas_for_frames().DataFrame(dict(self))

    def __repr__(self) -> str:
        rows = (
            [f"{cell:.6g}" if isinstance(cell, float) else shorten(cell, WIDTH, "...") for cell in row]
            for row in zip(*(column[:MAX_LINES] for column in self.values()), strict=True)
        )
        n_lines = len(next(iter(self.values()), ()))
        return text_table([list(self), *rows], names=0) + left_unprinted(n_lines, "to_frame() gives all.")
