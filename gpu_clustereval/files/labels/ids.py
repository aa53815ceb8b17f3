"""Match rows by their ids."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...support import Integers
from ..table import FIRST_CELLS, Cells, Column, FileTable, as_floats, matching

MIN_WORDS_OF_PROSE = 4  # after the first


@dataclass(frozen=True)
class Ids:
    source: str
    name: str  # of their column, or empty if it has none
    text: Cells

    @staticmethod
    def of(table: FileTable, column: Column) -> "Ids":
        return Ids(table.source, column.name if column.named else "", column.text)

    @staticmethod
    def of_header(table: FileTable, columns: Sequence[Column]) -> "Ids":
        return Ids(table.source, "", pa.array([column.name for column in columns], pa.large_string()))

    @cached_property
    def only_counts(self) -> bool:
        """The rows, from 0 or 1."""
        numbers = as_floats(self.text)
        return numbers is not None and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())

    @cached_property
    def identify(self) -> bool:
        """Whether they stand for the rows in any file, as a counter, prose and measurements do not."""
        some = self.text[:FIRST_CELLS]
        is_prose = np.median(np.asarray(pc.count_substring(some, " "))) >= MIN_WORDS_OF_PROSE
        # QIIME's ids are fractions too, but begin with the long number of a study.
        is_measured = matching(some, r"[+-]?\d{0,2}[.,]\d*[1-9]\d*(e.*)?|-.*").mean() > 0.25
        return not (self.only_counts or is_prose or is_measured)

    def contrast(self, theirs: "Ids") -> tuple[str, str]:
        """An id of each side: one that the other lacks if there is any, or else two in the same row."""
        rows = theirs.locate(self.text)
        if (rows >= 0).all():
            row = int((rows != np.arange(len(rows))).argmax())
            other = min(row, len(theirs.text) - 1)
        else:
            row = int(rows.argmin())
            other = int(theirs.locate_loosely(self.text[row : row + 1])[0])
            other = other if other >= 0 else int(self.locate(theirs.text).argmin())
        return self.text[row].as_py(), theirs.text[other].as_py()

    @cached_property
    def repeated(self) -> str | None:
        counts = pc.value_counts(self.text)
        twice = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
        return twice[0].as_py() if len(twice) else None

    def check_distinct(self) -> None:
        if self.repeated is not None:
            raise ValueError(
                f"{self.source} has the id {self.repeated!r} more than once, so rows cannot be matched by id."
            )

    def locate(self, wanted: Cells) -> Integers:
        """The row of each, or -1."""
        return np.asarray(pc.index_in(wanted.cast(pa.large_string()), self.text).fill_null(-1))

    def locate_loosely(self, wanted: Cells) -> Integers:
        """However they were respelled: enough to notice another order, but not to join."""
        return replace(self, text=_stems(self.text)).locate(_stems(wanted))


def _stems(ids: Cells) -> Cells:
    """Without case, leading zeros, punctuation, R's X, a float's .0, and the -1 of a cell's barcode."""
    if not pc.any(pc.match_substring_regex(ids, r"\D|^0")).as_py():
        return ids
    stems = pc.replace_substring_regex(pc.utf8_lower(ids), r"^x(\d)|([acgt]{8})[-._]1$|(\d)\.0$", r"\1\2\3")
    return pc.utf8_ltrim(pc.replace_substring_regex(stems, r"[^\pL\pN]", ""), "0")


def join(ours: Ids, theirs: Ids) -> Integers:
    """For each of our rows, theirs."""
    ours.check_distinct()
    theirs.check_distinct()
    rows = theirs.locate(ours.text)
    if count := np.count_nonzero(rows < 0):
        our, their = ours.contrast(theirs)
        hint = ": leading zeros count" if our.lstrip("0") == their.lstrip("0") else ""
        raise ValueError(
            f"{theirs.source} lacks {count:,} of the data's ids, such as {our!r}. It has {their!r}{hint}."
        )
    return rows
