"""The order in which clusters are listed."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...support import Integers

DIGITS = re.compile(r"([0-9]{1,30})")


def order_as_listed(labels: Sequence[Any], listed: Iterable[Any]) -> Integers:
    """Those that are not listed come last."""
    places = {label: place for place, label in enumerate(listed)}
    return (
        _argsort([places.get(label, len(places)) for label in labels]) if places else np.arange(len(labels))
    )


def order_of_texts(texts: Sequence[str], numbers: Sequence[Any]) -> Integers:
    """Texts that spell `numbers` come first, by value. In the others, "c2" comes before "c10"."""

    def key(text: str, number: Any) -> tuple[Any, ...]:
        if isinstance(number, int | float):
            return 0, number
        return 1, [int(part) if place % 2 else part for place, part in enumerate(DIGITS.split(text))]

    return _argsort(list(map(key, texts, numbers)))


def _argsort(keys: list[Any]) -> Integers:
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)
