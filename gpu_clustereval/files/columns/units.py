"""Take the one unit or currency off a column of amounts, such as $54,790, 76.9% or 12 kg."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from ..table import Column, FileTable, matching
from .numbers import AMBIGUOUS, EITHER_WAY

_UNIT = r"[\p{Sc}\pL%‰°/²³]"
_AMOUNT = (
    rf"^(?P<bracket>\(?)(?P<sign>[+-]?)(?P<before>(?:{_UNIT}+\.?)?)\pZ*(?P<inner>\(?)(?P<later>[+-]?)"
    rf"(?P<digits>\.?\d(?:[\d.,'\pZ]*\d)?)\pZ*(?P<after>{_UNIT}*(?: {_UNIT}+)?)\)?$"
)
POINTED = ("$", "£", "¥", "₹")  # before an amount, these show that a comma separates thousands


def without_unit(table: FileTable, column: Column, decimal: str | None) -> Column:
    """An amount in brackets is negative, as in accounts."""
    text = pc.replace_substring(column.text, "\N{MINUS SIGN}", "-")
    parts = pc.extract_regex(text, _AMOUNT)
    bracket, sign, before, inner, later, digits, after = (
        pc.struct_field(parts, at).fill_null("") for at in range(7)
    )
    remedy = "Correct it, or --ignore the column."
    table.refuse(column, np.asarray(pc.is_null(parts)) & ~column.missing, f"is not a number. {remedy}")
    units = np.asarray(before) + "|" + np.asarray(after)
    counted = ~(column.missing | matching(digits, "[0.,]+"))  # 0 needs no unit
    first = int(counted.argmax())
    table.refuse(column, counted & (units != units[first]), f"has another unit than {text[first]}. {remedy}")
    if units[first].removesuffix("|") in POINTED:
        grouped = matching(digits, r"\d{1,3}(,\d{3})+(\.\d+)?")
        digits = pc.if_else(grouped, pc.replace_substring(digits, ",", ""), digits)
    elif not decimal and (marked := matching(digits, r".*[.,].*")).any():
        # The other columns' decimal mark says nothing of text that was formatted for people.
        table.refuse(column, marked & matching(digits, EITHER_WAY)[marked].all(), AMBIGUOUS)
    negative = np.any([matching(each, r"[-(]") for each in (bracket, sign, inner, later)], axis=0)
    signed = pc.if_else(negative, pc.utf8_replace_slice(digits, 0, 0, "-"), digits)
    return replace(column, cells=signed)
