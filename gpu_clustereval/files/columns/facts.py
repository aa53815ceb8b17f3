"""What a column's cells are, and what else the rules on features ask of it."""

import re

import numpy as np
import pyarrow.compute as pc

from ...inputs.tables.descriptors import FEW_LEVELS
from ...inputs.tables.doubtful_text import is_quantity
from ..table import Column, FileTable, as_floats, matching
from .dates import holds_dates
from .numbers import holds_fractions, look_like_numbers

FEW_GROUPS = 30
# These match cells, such as $3.20, 12 kg and <0.5, but not 1st or 12B.
ANNOTATED = r"[+-]?\p{Sc} ?\d[\d.,' ]*|[+-]?\d[\d.,' ]*\pZ?[\p{Sc}\pL%‰°/²³]{1,5}|[<>+-]?\d*[.,]\d+"
MARKS_OF_BLANKS = r"\.[a-z]|-+|n\.?d\.?"  # however many there are, they do not make words of numbers
ORDINAL = r"\d+(st|nd|rd|th|[a-f])"


class ColumnFacts:
    """What the rules ask of a column. Only words and whole numbers are counted."""

    def __init__(self, table: FileTable, column: Column):
        self.column, self.name, self.kind = column, spaced(column.name), kind_of(table, column)
        values, n = column.numbers, len(column.cells)
        if values is None and self.kind == "numbers":
            values = as_floats(column.text.filter(~column.missing))
        self.values = np.empty(0) if values is None else values
        whole = np.empty(0) if values is None or holds_fractions(column) else values[np.isfinite(values)]
        self.count = count = len(np.unique(whole) if self.kind == "numbers" else column.distinct)
        self.low, high = (float(whole.min()), float(whole.max())) if len(whole) else (np.nan, np.nan)
        self.constant = values is not None and values.min() == values.max()
        self.leads = column is table.columns[0]
        self.categories = self.kind == "text" or (column.categorical and count > 2)
        self.distinct, self.repeats = 3 <= count == n, 2 <= count <= n / 2
        self.numbering = self.repeats and -1 <= self.low <= 1 and high < 1.25 * count + 1
        self.groups = self.numbering or (self.repeats and count <= FEW_GROUPS)
        self.padded = high > 0 and not column.typed and bool(matching(column.text, r"0\d+").any())
        steps = np.diff(whole.astype(np.float64)) if len(whole) >= 10 else np.array([np.nan])
        consecutive, rises = high - self.low + 1 == count == n, bool((steps > 0).all())
        # Among measurements in so narrow a range, some would be equal. And few come sorted.
        self.like_ids = self.distinct and (consecutive or rises or n * n > 20 * (high - self.low))
        in_runs = self.low in (0, 1) and count > 5 and np.isin(steps, (0, 1)).all()  # 1, 1, 2, 2, 3, 3
        self.counts_on = bool(in_runs or (steps == 1).mean() > 0.6)  # or 1, 2, 3, 1, 2, 3
        self.counts_rows = consecutive and self.low % 100 in (0, 1) and (rises or (self.leads and n >= 10))

    def seldom_repeats(self, share: float) -> bool:
        """Whether it is text, and more than this share of its filled cells are distinct."""
        if self.kind != "text" or self.count <= FEW_LEVELS:
            return False
        return bool(self.count > share * np.count_nonzero(~self.column.missing))

    def named(self, pattern: str) -> bool:
        return re.fullmatch(pattern, self.name) is not None


def spaced(name: str) -> str:
    return " ".join(re.findall(r"\d+|[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def kind_of(table: FileTable, column: Column) -> str:
    if table.names_rows(column):
        return "row names"
    if column.numbers is not None:
        return "numbers"
    some = column.sample
    filled = some.text.filter(
        pc.not_equal(some.text, "") if column.categorical and table.has_nulls else ~some.missing
    )
    if not (is_mark := matching(filled, MARKS_OF_BLANKS)).all():
        filled = filled.filter(~is_mark)
    if matching(filled, "true|false").all():
        return "booleans" if len(filled) else "empty"
    # A few words among numbers are slips. Many codes among them, as among ticket numbers, are not.
    is_coded = matching(filled, r"\pL.*\d").mean() >= 0.1
    if column.typed or (look_like_numbers(filled).mean() >= 0.5 and not is_coded):
        return "numbers"
    if column.categorical or not pc.any(pc.match_substring_regex(filled, r"\d")).as_py():
        return "text"
    if holds_dates(column):
        return "dates"
    if (matching(filled, ANNOTATED) & ~matching(filled, ORDINAL)).mean() > 0.25:
        return "amounts"
    unread = filled.filter(~look_like_numbers(filled)).to_pylist()
    return "amounts" if 2 * sum(map(is_quantity, unread)) > len(filled) else "text"
