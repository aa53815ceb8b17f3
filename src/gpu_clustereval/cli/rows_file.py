"""The CSV file of --rows."""

import csv
import io
import math
from collections.abc import Sequence
from typing import Any

from ..results import Evaluation
from .reading.table import is_number

FORMULA_STARTS = (
    "=",
    "+",
    "-",
    "@",
    "\t",
    "\r",
    "\n",
    "\uff1d",
    "\uff0b",
    "\uff0d",
    "\uff20",
)  # also full-width


def rows_as_csv(result: Evaluation, ids: Sequence[str] | None) -> str:
    """Without ids, rows are numbered from 0. A row without a silhouette has no runner-up either."""
    rows, text = result.rows, io.StringIO()
    labels, widths = rows["label"].tolist(), rows["silhouette"].tolist()
    runners_up = rows.get("runner_up", rows["label"]).tolist()
    spelled = {label: as_text(label) for label in set(labels)}
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["id", "cluster", "silhouette", "runner_up"])
    writer.writerows(
        (name, spelled[label], *(("", "") if math.isnan(width) else (width, spelled[runner_up])))
        for name, label, width, runner_up in zip(
            range(len(labels)) if ids is None else map(as_text, ids), labels, widths, runners_up, strict=True
        )
    )
    # Excel takes a file without the mark for its own code page.
    return "\ufeff" * (not text.getvalue().isascii()) + text.getvalue()


def as_text(value: Any) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    cell = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return f"'{cell}" if cell.lstrip(" ").startswith(FORMULA_STARTS) and not is_number(cell) else cell
