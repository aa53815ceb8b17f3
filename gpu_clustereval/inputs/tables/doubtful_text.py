"""Text that must not pass for a category unless the user, or a declared type, says that it is one."""

import re
from collections.abc import Iterable

# As astype(str) and the exports of R, SAS and Stata write them.
SPELLED_BLANKS = ("nan", "NaN", "<NA>", "NA", ".", "?", "")
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
WEEKDAY = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? "
# A digit that comes first, or after signs, brackets or a currency.
_CURRENCY = r"[A-Z]{1,2}\$|[A-Z]{3} |R |USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|Rs\.?|Rp\.?|RM|kr\.?"
_BEGINNING = re.compile(rf"(?:{_CURRENCY})?\W*\d")
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]* ?(?:[^\W\d]|[°%/]){1,12}(?: [a-z]{1,6})?")
_SPELLED_DATE = re.compile(
    rf"(?:{WEEKDAY})?(?:\d\d?[ -]?{MONTH}|{MONTH}\.?(?: +\d\d?,?)?)[ -]?\d\d.*|q[1-4][ -]\d{{4}}",
    re.IGNORECASE,
)
# These have digits too: 1st and 12B, hashes, and bands such as 18-24, 65+ and <=50K.
_BOUND = r"\$?\d[\d,]*k?"
_NAME = re.compile(
    rf"\d+(?:st|nd|rd|th)(?: \w+)?|\d+[a-f]|.*(?=\d*[a-f])[\da-f]{{8}}.*"
    rf"|[<>≤≥]=? ?{_BOUND}|{_BOUND}\+|(?!\d{{4}}-){_BOUND}(?: ?[-\N{{EN DASH}}] ?| to ){_BOUND}(?: \w+)?",
    re.IGNORECASE,
)


def is_quantity(text: str) -> bool:
    """Whether it is mostly digits or has a unit, as amounts, dates and vectors, but not codes like C146."""
    text = text[:100]
    if _SPELLED_DATE.fullmatch(text):
        return True
    if not (beginning := _BEGINNING.match(text)) or _NAME.fullmatch(text):
        return False
    rest = text[beginning.end() - 1 :]
    return bool(_WITH_UNIT.fullmatch(rest)) or sum(map(str.isdigit, rest)) > sum(map(str.isalpha, rest))


def find_near_twins(texts: Iterable[str]) -> tuple[str, str] | None:
    """Two that differ only in letter case, or in the spaces around them."""
    first: dict[str, str] = {}
    for text in texts:
        if (twin := first.setdefault(text.strip().casefold(), text)) != text:
            return twin, text
    return None
