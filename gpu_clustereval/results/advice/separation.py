"""How far apart a labeling's clusters are, in words. They say nothing of whether the data has groups."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...statistics.merit import MeritTerms
from ...support import Floats
from ..text.printing import shorten

Strength: TypeAlias = Literal["strong", "moderate", "weak"]

THINNER_DENSITY = 0.45
RANDOM_CROSSING = 0.42
MIXED_SHARE = 0.15
MAX_ROWS = 0.9
MAX_NAMED = 4

WORDS = {
    "apart": "is apart: the rows thin out clearly between it and the others",
    "touching": "touches another",
    "overlapping": "overlaps another",
    "unclear": "has too few distinct rows to tell whether it touches another",
}


@dataclass(frozen=True, eq=False, repr=False)
class Separation:
    """An evaluation's `separation`: how far apart its clusters are. It prints as sentences.

    It says nothing of whether the data has groups at all, which `null_test` asks.

    Attributes
    ----------
    words : dict
        One of these words for each label:

        - "apart": its border density is under 0.15. Borders with clusters that are apart themselves do not
          count against it.
        - "overlapping": it is not apart, and over 15% of its rows have their nearest neighbour in another
          cluster.
        - "touching": it is neither, and some of its rows have near neighbours in another cluster.
        - "unclear": it is stray or has under 5 rows, or its gap is no wider than chance or rounding could
          leave.
    border_density : ndarray of shape (n_clusters,)
        In label order, the density of rows along each cluster's border, as a share of that through its
        middle.
    strength : {"strong", "moderate", "weak"} or None
        It is "strong" if all clusters are apart, but for unclear ones with under a tenth of the rows. It is
        "moderate" if some cluster is apart or all border densities are under 0.45. One such density is enough
        if `merit.crossing` is under 0.42. It is None if most rows are in unclear clusters.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import gpu_clustereval as ce
    >>> separation = ce.evaluate(*load_iris(return_X_y=True), indices="merit").separation
    >>> separation.words, separation.strength
    ({0: 'apart', 1: 'touching', 2: 'touching'}, 'moderate')
    """

    _labels: NDArray[Any]
    _masses: NDArray[Any]
    _terms: MeritTerms

    @property
    def border_density(self) -> Floats:
        return self._terms.thinning.density

    @property
    def measured(self) -> NDArray[np.bool_]:
        return np.isfinite(self.border_density)

    @property
    def apart(self) -> NDArray[np.bool_]:
        return self._terms.thinning.apart

    @property
    def parted(self) -> NDArray[np.bool_]:
        """Apart, or at least with no link to another cluster."""
        return self.apart | (~self._terms.thinning.linked & self.measured)

    @cached_property
    def _words(self) -> NDArray[np.str_]:
        conditions = [self.apart, self.parted | ~self.measured, self._terms.thinning.mixed > MIXED_SHARE]
        return np.select(conditions, ["apart", "unclear", "overlapping"], "touching")

    @property
    def words(self) -> dict[Hashable, str]:
        return dict(zip(self._labels.tolist(), self._words.tolist(), strict=True))

    @property
    def strength(self) -> Strength | None:
        known = self._words != "unclear"
        if self._share(known) < 0.5:
            return None
        if self.apart.any():
            return "strong" if self.apart[known].all() and self._share(known) > MAX_ROWS else "moderate"
        thinner = self.border_density[known] < THINNER_DENSITY
        # Among many borders one is thin by chance, but then it does no better than random ones.
        is_clear = thinner.all() or (thinner.any() and self._terms.crossing < RANDOM_CROSSING)
        return "moderate" if is_clear else "weak"

    def _share(self, clusters: NDArray[np.bool_]) -> float:
        return float(self._masses[clusters].sum() / self._masses.sum())

    def _sentences(self) -> Iterator[str]:
        for word, phrase in WORDS.items():
            if labels := self._labels[self._words == word].tolist():
                yield f"{self._subject(labels)} {phrase}."

    def _subject(self, labels: list[Hashable]) -> str:
        if len(labels) == len(self._labels):
            return "Each cluster"
        if len(labels) > MAX_NAMED:
            return f"Each of {len(labels):,} clusters"
        *firsts, last = (shorten(label, 40, "...") for label in labels)
        return f"Each of clusters {', '.join(firsts)} and {last}" if firsts else f"Cluster {last}"

    def __repr__(self) -> str:
        return " ".join(self._sentences())
