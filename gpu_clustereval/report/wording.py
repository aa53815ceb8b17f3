"""The reader's own words: what a row is, and what the clusters are called."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..results.evaluation import Evaluation
from ..support.names import join_names

MAX_LETTERS = 40
PLAIN_PLURAL = r".*(?<![sui])(?<!ie)(?<![sxzov]e)(?<![cs]he)s"  # its singular is surely the same without s


class Noun(NamedTuple):
    one: str
    many: str

    @staticmethod
    def of(rows_are: str) -> "Noun":
        """From "customers" or "person/people". Where the singular is in doubt, it stays "row"."""
        words = [word.strip() for word in rows_are.split("/")] if isinstance(rows_are, str) else []
        if len(words) not in (1, 2) or not all(0 < len(word) <= MAX_LETTERS for word in words):
            raise ValueError(
                f"Say what the rows are in up to {MAX_LETTERS} letters, as in customers or person/people, "
                f"not {rows_are!r}."
            )
        if len(words) == 2:
            return Noun(*words)
        return Noun(words[0][:-1] if re.fullmatch(PLAIN_PLURAL, words[0]) else "row", words[0])

    def counted(self, count: int) -> str:
        return f"{count:,} {self.one if count == 1 else self.many}"

    def put_into(self, sentence: str, kept: Iterable[str]) -> str:
        """In place of "rows" in one of our sentences. The user's names in it are `kept` as they are."""
        names = sorted((re.escape(name) for name in kept if "rows" in name), key=len, reverse=True)
        pieces = re.split(f"({'|'.join(names) or '(?!)'})", sentence)
        pieces[::2] = [re.sub(r"\brows\b", lambda _: self.many, piece) for piece in pieces[::2]]
        return "".join(pieces)


def with_cluster_names(result: Evaluation, names: Mapping[Any, str] | None) -> Evaluation:
    """A label may be given as text. Clusters without a name keep their labels."""
    if names is None:
        return result
    if not isinstance(names, Mapping):
        raise TypeError(f"cluster_names must map labels to names, as in {{0: 'Loyal'}}, not be {names!r}.")
    labels: list[Hashable] = result.clusters["label"].tolist()
    spelled = {str(label): label for label in labels}
    new = {label: str(label) for label in [*labels, *set(result.rows["label"][result.noise_rows].tolist())]}
    for key, name in names.items():
        if str(key) not in spelled and key not in labels:
            raise ValueError(f"There is no cluster {key!r} to name. There are: {join_names(list(spelled))}.")
        new[spelled.get(str(key), key)] = str(name).strip()
    if len(set(new.values()) - {""}) < len(new):
        raise ValueError("Two clusters would have the same name, or one would have none. Give each its own.")

    def renamed(columns: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        return columns | {
            key: np.array([new.get(label, str(label)) for label in columns[key].tolist()], object)
            for key in ("label", "runner_up", "nearest")
            if key in columns
        }

    return replace(result, rows=renamed(result.rows), clusters=renamed(result.clusters))
