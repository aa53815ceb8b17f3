"""Read a column of dates, with or without times, and never guess which of two numbers is the day."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...inputs.tables.doubtful_text import MONTH, WEEKDAY
from ..table import Cells, Column, FileTable, matching

_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?"
_DAY += rf"|\d\d?[ -]?{MONTH}[ -]?\d+|{MONTH}\.?[ -]?(?:\d\d?,? )?\d+"
_CLOCK = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
_ZONE = r" ?(?:z|utc|gmt|(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?"
DATE = rf"(?:{WEEKDAY})?(?P<day>{_DAY})(?:,?[ T:]{_CLOCK}{_ZONE})?"
# For a day whose parts are joined by spaces. With two digits, a year could be in either century.
CLEAR_FORMS = "%Y %m %d", "%Y %m", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y"
ORDERS = {"dmy": "%d %m %Y", "mdy": "%m %d %Y"}
SECONDS_A_DAY = 86_400


def holds_dates(column: Column) -> bool:
    """By its type, or by most of its cells."""
    kind = column.cells.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_time(kind):
        return True
    filled = column.sample.text.filter(~column.sample.missing)
    return 2 * int(matching(filled, DATE).sum()) > len(filled)


def read_days(table: FileTable, column: Column, order: str | None) -> Cells:
    """Days since the earliest, with null for a blank."""
    if pa.types.is_temporal(kind := column.cells.type):
        ticks = column.cells.cast(f"int{kind.bit_width}").cast(pa.int64())
        unit: Any = getattr(kind, "unit", "D" if kind.bit_width == 32 else "ms")
        a_day = np.timedelta64(1, "D") / np.timedelta64(1, unit)
        return pc.divide(pc.subtract(ticks, pc.min(ticks)).cast(pa.float64(), safe=False), a_day)
    remedy = "Correct it, or --ignore the column."
    table.refuse(column, ~(matching(column.text, DATE) | column.missing), f"is not a date. {remedy}")
    parts = pc.extract_regex(column.text, f"(?i)^{DATE}$")

    def part(name: str) -> Cells:
        return pc.struct_field(parts, name).fill_null("")

    def number(name: str) -> Cells:
        return np.asarray(pc.if_else(pc.equal(part(name), ""), "0", part(name)).cast(pa.float64()))

    hours, half = number("hour"), np.asarray(pc.ascii_lower(part("half")))
    table.refuse(
        column, (hours > 24) | (number("minute") > 59) | (number("second") >= 61), f"is no time. {remedy}"
    )
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "pm"))
    zones = np.where(np.asarray(part("sign")) == "-", -60, 60) * (60 * number("hours") + number("minutes"))
    seconds = 3600 * hours + 60 * number("minute") + number("second") - zones
    days = _count_days(table, column, part("day"), order)
    return pa.array(days - np.fmin.reduce(days) + seconds / SECONDS_A_DAY, from_pandas=True)


def _count_days(table: FileTable, column: Column, written: Cells, order: str | None) -> Cells:
    distinct = pc.unique(written)
    codes, days = np.asarray(pc.index_in(written, distinct)), distinct.to_pylist()
    orders = [order] if order else list(ORDERS)
    readings = [np.array([_day_number(day, ORDERS[each]) for day in days])[codes] for each in orders]
    wrong = [np.isnan(each) & ~column.missing for each in readings]
    fitting = [each for each, rows in zip(readings, wrong, strict=True) if not rows.any()]
    if not fitting:
        problem = "is no date like the others, or has a year of two digits. Write dates as 2024-12-31."
        table.refuse(column, min(wrong, key=np.count_nonzero), problem)
    differs = (fitting[0] != fitting[-1]) & ~column.missing
    table.refuse(column, differs, "may begin with the day or with the month. Add --dates dmy or --dates mdy.")
    return fitting[0]


def _day_number(day: str, order: str) -> float:
    spaced = " ".join(re.findall(r"\d+|[A-Za-z]+", day))
    for form in (order, *CLEAR_FORMS):
        with suppress(ValueError):
            return float(datetime.strptime(spaced, form).toordinal())
    return np.nan
