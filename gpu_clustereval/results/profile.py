"""What `profile` returns."""

import math
import textwrap
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..statistics.feature_means import Kind, Means
from ..support import Floats, Integers, printable
from .scores import Columns
from .text.printing import WIDTH, first_names, whole_percent
from .text.traits import Trait, in_words

MIN_CONTRAST = 0.3  # with the other rows, in standard deviations
FAINTEST = 0.2  # beside the cluster's largest effect
ABSENCE = 0.7  # the category that a cluster has says more than those that it lacks
USUAL_SHARE = 0.75
FEW_NUMBERED = 8  # columns without names that a reader may still know
MIN_ROWS = 2.5  # that have a category, for it to be a trait
MAX_TRAITS = 3
MAX_TERMS = 6
PRINTED_CLUSTERS = 30


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """The result of `profile`. It prints as a sentence for each cluster.

    Attributes
    ----------
    labels : ndarray of shape (n_clusters,)
        Each cluster's label.
    sizes : ndarray of shape (n_clusters,)
        Its number of rows.
    shares : ndarray of shape (n_clusters,)
        Its share of all rows, noise included, by weight.
    skipped : dict of str to str
        The reason for each column that describes nothing, such as one of dates, free text or ids.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> found = ce.profile({"spend": [10, 10, 30, 30], "age": [20, 40, 30, 50]}, [0, 0, 1, 1])
    >>> found.to_columns(top=1)
    label  feature  value  overall  effect
        0    spend     10       20      -1
        1    spend     30       20       1
    """

    labels: NDArray[Any]
    sizes: Integers
    shares: Floats
    skipped: dict[str, str]
    means: Means = field(kw_only=True)  # in the order of the clusters

    def to_columns(self, top: int | None = None) -> Columns:
        """Give the table of `to_frame` without pandas.

        Parameters
        ----------
        top : int, default=None
            As in `to_frame`.

        Returns
        -------
        Columns
            The same columns, as NumPy arrays.
        """
        if top is not None and not (isinstance(top, int | np.integer) and top > 0):
            raise ValueError(f"top must be a number of features, not {top!r}.")
        means, kept = self.means, np.arange(len(self.means.values))
        if top is not None:
            ranked = np.lexsort((-np.abs(means.effects), means.clusters))  # NaN is last
            kept = ranked[kept - self._starts[means.clusters] < top]
        places = means.places[kept]
        columns = Columns(
            label=self.labels[means.clusters[kept]],
            feature=np.array([feature.name for feature in means.features], object)[places],
            value=means.values[kept],
            overall=means.overall[places],
            effect=means.effects[kept],
        )
        if not self._scored.all():
            columns["scored"] = self._scored[places]
        return columns

    def to_frame(self, top: int | None = None) -> Any:
        """Give each cluster's figure for each feature, as a DataFrame.

        Parameters
        ----------
        top : int, default=None
            How many features of each cluster to keep, the largest effects first. None keeps all. Of a sparse
            matrix, or a category with more than 200 values, a cluster lists only what occurs in it.

        Returns
        -------
        pandas.DataFrame
            Its columns are these.

            - `label`: the cluster.
            - `feature`: a column's name. A category reads "plan = prepaid", and a column with blanks adds
              "age = (blank)".
            - `value`: for a number, the cluster's mean without the blanks. For a category or a boolean, its
              share of the cluster's rows.
            - `overall`: the same for all rows, noise included.
            - `effect`: `value` less `overall`, over the standard deviation among all rows. It is NaN for a
              constant.
            - `scored`: only with `extra`, whether the feature comes from `table`.
        """
        return self.to_columns(top).to_frame()

    def sentences(self) -> dict[Hashable, str]:
        """Describe each cluster in words.

        Returns
        -------
        dict
            For each label, the cluster's share and the few features that set it apart most.
        """
        return {label: self.sentence(cluster) for cluster, label in enumerate(self.labels.tolist())}

    def sentence(self, cluster: int, rows_are: str = "rows") -> str:
        """Of the cluster at this place in `labels`."""
        scored, other = (in_words(self.traits(cluster, each)) for each in (True, False))
        said = [f"{whole_percent(self.shares[cluster])} of {rows_are}."]
        if scored or not other:
            said.append(f"Traits: {scored}." if scored else "Nothing sets it clearly apart.")
        if other:
            said.append(f"Not used in scoring: {other}.")
        return " ".join(said)

    def traits(self, cluster: int, scored: bool) -> list[Trait]:
        """The few features that set it apart, the most telling first, and one at most for each column."""
        means, ranked = self.means, self._rank_entries(cluster, scored)
        is_term = self._kinds[means.places[ranked]] == Kind.TERM
        terms = ranked[is_term]
        if len(terms) and means.effects[terms[0]] > 0:  # those that it lacks are merely the others' own
            terms = terms[means.effects[terms] > 0]
        traits: dict[str, Trait] = {}
        for entries, most in ((terms, MAX_TERMS), (ranked[~is_term], MAX_TRAITS)):
            most += len(traits)
            for entry in entries:
                place = int(means.places[entry])
                figures = means.values[entry], means.overall[place], means.deviations[place]
                traits.setdefault(means.features[place].column, Trait(place, means.features[place], *figures))
                if len(traits) == most:
                    break
        return list(traits.values())

    def _rank_entries(self, cluster: int, scored: bool) -> Integers:
        """Those that are worth a mention."""
        means, entries = self.means, self._entries_of(cluster)
        places, values, effects = means.places[entries], means.values[entries], means.effects[entries]
        kinds, size, rest = self._kinds[places], self.sizes[cluster], 1 - self.shares[cluster]
        # Among many features, a small cluster would otherwise stand out in some by chance.
        by_chance = math.sqrt(2 * math.log(10 * max(1, len(means.features))) * rest / size)
        telling = np.abs(effects) > max(MIN_CONTRAST * rest, by_chance, 1e-9)
        telling &= self._spoken_of[places] & (self._scored[places] == scored)
        telling &= ~((kinds >= Kind.FLAG) & (effects > 0) & (values < min(1, MIN_ROWS / size)))
        found = np.flatnonzero(telling)
        strengths = np.abs(effects[found])
        lacks = (effects[found] < 0) & np.isin(kinds[found], (Kind.TERM, Kind.LEVEL, Kind.BLANK))
        order = np.argsort(-strengths * np.where(lacks, ABSENCE, 1), kind="stable")
        return entries.start + found[order[strengths[order] >= FAINTEST * strengths.max(initial=0)]]

    def figures(self, cluster: int, places: Integers) -> tuple[Floats, Floats]:
        """Its values and effects in these features, whether it lists them or lacks them."""
        means, entries = self.means, self._entries_of(cluster)
        with np.errstate(all="ignore"):
            values, effects = np.zeros(len(means.features)), -means.overall / means.deviations
        values[means.places[entries]] = means.values[entries]
        effects[means.places[entries]] = means.effects[entries]
        return values[places], effects[places]

    @property
    def spoken_places(self) -> Integers:
        """Of the features that the sentences draw on."""
        return np.flatnonzero(self._spoken_of)

    def _entries_of(self, cluster: int) -> slice:
        return slice(self._starts[cluster], self._starts[cluster + 1])

    @cached_property
    def _starts(self) -> Integers:
        return self.means.clusters.searchsorted(np.arange(len(self.labels) + 1))

    @cached_property
    def _scored(self) -> NDArray[np.bool_]:
        return np.array([feature.scored for feature in self.means.features], bool)

    @cached_property
    def _kinds(self) -> Integers:
        return np.array([feature.kind for feature in self.means.features], np.int8)

    @cached_property
    def _spoken_of(self) -> NDArray[np.bool_]:
        """The numbered columns of an embedding tell a reader nothing, if there are named ones.

        And of two answers, the rare one is the news: that 4% have left, and not that 96% have stayed.
        """
        features = self.means.features
        named = np.array([feature.named for feature in features], bool)
        levels = Counter(feature.column for feature in features if feature.kind == Kind.LEVEL)
        of_two = np.array([each.kind == Kind.LEVEL and levels[each.column] == 2 for each in features], bool)
        all_count = not named.any() or np.count_nonzero(~named) <= FEW_NUMBERED
        return (named | all_count) & ~(of_two & (self.means.overall > USUAL_SHARE))

    def __repr__(self) -> str:
        shown = np.sort(np.argsort(-self.shares, kind="stable")[:PRINTED_CLUSTERS])
        lines = [f"Cluster {self.labels[cluster]}, {self.sentence(cluster)}" for cluster in shown]
        if len(shown) < len(self.labels):
            lines.append(f"These are the {len(shown)} largest of {len(self.labels):,} clusters.")
        for reason in dict.fromkeys(self.skipped.values()):
            names = [name for name, why in self.skipped.items() if why == reason]
            lines.append(f"Skipped {first_names(names)}: {reason}.")
        return "\n".join(textwrap.fill(printable(line), WIDTH, subsequent_indent="  ") for line in lines)
