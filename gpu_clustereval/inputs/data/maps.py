"""Tell from their names that points are a UMAP or t-SNE map, which makes clumps out of any data."""

import re
from collections.abc import Sequence
from typing import Any

MAPS = {
    "UMAP": re.compile("umap", re.IGNORECASE),
    "t-SNE": re.compile(r"t[-_. ]?sne(?![a-z])", re.IGNORECASE),
}


def find_map(names: Sequence[Any]) -> str:
    """The kind that most of these names of features or of a matrix show, or an empty text."""
    for kind, pattern in MAPS.items():
        if 2 * sum(isinstance(name, str) and bool(pattern.search(name)) for name in names) > len(names):
            return kind
    return ""


def map_caution(kind: str) -> str:
    return (
        f"The names show a {kind} map. Such a map exaggerates gaps, and makes some out of noise, so it "
        "flatters these scores. Score the data that it was made from."
    )
