"""Text that must not pass for a category unless the user, or a declared type, says that it is one."""

import re
from collections.abc import Iterable

MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# A digit that comes first, or after signs, brackets or a currency such as US$, EUR or Rs.
_BEGINNING = re.compile(r"(?:[A-Z]{1,2}\$|[A-Z]{3} |Rs\.?|kr\.?)?\W*\d")
_ORDINAL = re.compile(r"\d+(st|nd|rd|th|[a-f])", re.IGNORECASE)
_HASH = re.compile(r"(?=\d*[a-f])[\da-f]{8}", re.IGNORECASE)
_SPELLED_DATE = re.compile(rf"(\d\d?[ -]{MONTH}|{MONTH}\.?( \d\d?,?)?)[ -]\d\d(\d\d)?( .*)?", re.IGNORECASE)


def is_quantity(text: str) -> bool:
    """Whether it is mostly digits, as amounts, dates and vectors are, and as codes such as C146 are not."""
    if _SPELLED_DATE.fullmatch(text):
        return True
    if not (beginning := _BEGINNING.match(text)) or _ORDINAL.fullmatch(text) or _HASH.search(text[:100]):
        return False
    rest = text[beginning.end() - 1 :][:100]
    return sum(map(str.isdigit, rest)) > sum(map(str.isalpha, rest))


def find_near_twins(texts: Iterable[str]) -> tuple[str, str] | None:
    """Two that differ only in letter case, or in the spaces around them."""
    first: dict[str, str] = {}
    for text in texts:
        if (twin := first.setdefault(text.strip().casefold(), text)) != text:
            return twin, text
    return None
