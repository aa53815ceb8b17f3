"""What a comparison returns."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from ..support.output_files import write_whole
from .cautions import find_cautions
from .comparison_text import as_html, as_text
from .evaluation import Evaluation
from .ranking import DEFAULT_INDEX, pick_best


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Mapping[Hashable, Evaluation]):
    """The scores of several clusterings of the same data. It maps their names to Evaluations.

    It prints as a table, followed by the picks and what to beware of in them.

    Attributes
    ----------
    evaluations : the Evaluation of each name.
    params : from `sweep`, the parameters that gave each name. Otherwise empty.
    """

    evaluations: dict[Hashable, Evaluation]
    params: dict[Hashable, dict[str, Any]] = field(default_factory=dict)

    def __getitem__(self, name: Hashable) -> Evaluation:
        if name not in self.evaluations:
            raise KeyError(f"No labeling is named {name!r}. There are: {', '.join(map(repr, self))}")
        return self.evaluations[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.evaluations)

    def __len__(self) -> int:
        return len(self.evaluations)

    def best(self, index: str = DEFAULT_INDEX) -> Hashable:
        """The name of the labeling that this index prefers. Of tied ones, the first.

        Labelings for which it is undefined are passed over. Raises ValueError if it cannot rank the rest.
        """
        return pick_best(self, index)

    def cautions(self, index: str = DEFAULT_INDEX) -> list[str]:
        """Reasons to doubt `best(index)`: the edge of the range tried, a tiny cluster, or low coverage."""
        return find_cautions(self, self.params, index)

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each labeling."""
        try:
            import pandas
        except ImportError as error:
            raise ImportError("to_frame needs pandas: pip install pandas") from error
        rows = [
            {
                "n_clusters": result.n_clusters,
                "coverage": result.coverage,
                "smallest_cluster": result.smallest_cluster,
                **result.scores,
            }
            for result in self.values()
        ]
        return pandas.DataFrame(rows, index=pandas.Index(list(self), name="labeling", tupleize_cols=False))

    def save_report(
        self,
        path: str | PathLike[str],
        X: Any = None,
        *,
        title: str | None = None,
        ids: Iterable[Any] | None = None,
        notes: Sequence[str] = (),
        cautions: Sequence[str] = (),
    ) -> None:
        """Write one self-contained HTML page. The arguments are those of `Evaluation.save_report`."""
        from ..report.page import render_report  # it imports this module

        write_whole(Path(path), render_report(self, X, title=title, ids=ids, notes=notes, cautions=cautions))

    def __repr__(self) -> str:
        return as_text(self, self.params)

    def _repr_html_(self) -> str:
        return as_html(self, self.params)
