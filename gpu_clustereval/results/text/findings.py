"""What the tests of groups and of batches share: one account, for a terminal, a page or JSON."""

import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ...support import printable
from .printing import MAX_LINES, WIDTH, left_unprinted, text_table

LEVEL = 0.05  # of every test


class Findings(ABC):
    undefined: dict[str, str]
    question: ClassVar[str]  # that it answers
    glossary: ClassVar[str]  # of the terms in its tables

    @property
    @abstractmethod
    def heading(self) -> str: ...

    @abstractmethod
    def text_tables(self) -> list[list[list[str]]]:
        """Tables of formatted cells, each under a header row."""

    def sentences(self) -> list[str]:
        """The verdict, and then the remarks."""
        return self.answer() + self.remarks()

    @abstractmethod
    def answer(self) -> list[str]:
        """The verdict, for a reader who does not know the method."""

    @abstractmethod
    def remarks(self) -> list[str]:
        """What to beware of, and the reasons for each NaN."""

    @abstractmethod
    def as_dict(self) -> dict[str, Any]:
        """Ready for strict JSON."""

    def _reasons(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for name, reason in self.undefined.items():
            names.setdefault(reason, []).append(name)
        return [f"Undefined ({', '.join(each)}): {reason.rstrip('.')}." for reason, each in names.items()]

    def __repr__(self) -> str:
        tables = (
            text_table([list(map(printable, row)) for row in table[: 1 + MAX_LINES]])
            + left_unprinted(len(table) - 1, "The result holds all.")
            + "\n"
            for table in self.text_tables()
        )
        sentences = (
            textwrap.fill(printable(each), WIDTH, break_on_hyphens=False) for each in self.sentences()
        )
        return "\n".join([self.heading, *tables, *sentences]).rstrip()


def as_cells(columns: Mapping[str, NDArray[Any]], n_labels: int = 1) -> list[list[str]]:
    """The first columns hold the user's labels, which are never rounded."""
    cells = (
        [
            f"{cell:.4g}" if at >= n_labels and isinstance(cell, float) else str(cell)
            for cell in column.tolist()
        ]
        for at, column in enumerate(columns.values())
    )
    return [list(columns), *map(list, zip(*cells, strict=True))]


def as_records(columns: Mapping[str, NDArray[Any]]) -> list[dict[str, Any]]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, map(for_json, row), strict=True)) for row in rows]


def for_json(value: Any) -> Any:
    """JSON has neither NaN nor infinity."""
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else float(value) if math.isfinite(value) else str(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, int | str | None) else str(value)
