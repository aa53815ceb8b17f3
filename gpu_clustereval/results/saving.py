"""The method that writes a result's report."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from ..support.output_files import write_whole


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
    ) -> None:
        """Write one self-contained HTML page, for readers who do not know the indices.

        X, the data that was scored, adds the heat map and the projection. `ids` names the rows.
        `notes` are sentences on how it was computed, and `cautions` are warnings about the data.
        """
        from ..report.page import render_report  # the one import that reaches up a layer

        write_whole(Path(path), render_report(self, X, title=title, ids=ids, notes=notes, cautions=cautions))
