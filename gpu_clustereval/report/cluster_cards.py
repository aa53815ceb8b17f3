"""Who the clusters are: a card for each, and a grid of the features that tell them apart."""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np

from ..api.profile import describe
from ..inputs import Partition, encode_labels
from ..inputs.interop.anndata import is_anndata
from ..inputs.interop.dask import is_lazy
from ..inputs.tables.descriptors import Descriptor, read_descriptors
from ..inputs.tables.row_names import check_scored_rows
from ..results.advice.picking import TINY_ROWS
from ..results.evaluation import Evaluation
from ..results.profile import MIN_CONTRAST, Profile
from ..results.text.printing import whole_percent
from ..results.text.traits import Trait, phrases, spelled_alike
from ..statistics.feature_means import Feature, Kind, Means
from ..support import Floats, Integers
from .drawing import ORANGE, blend, largest_clusters

MAX_DESCRIBED = 24
FEW_DESCRIBED = 12  # of more clusters than those
MAX_LINES = 24
CLEAREST_ROWS = 3
SAME_WORDS = 0.6  # the share of its traits that another cluster has too
FULL_EFFECT = 2.0  # takes the deepest colour
CATEGORIES = Kind.LEVEL, Kind.BLANK
BELOW = "#2f7fc1"


class Contrast(NamedTuple):
    """Where a cluster differs most from one that is described in the same words."""

    twin: int
    feature: Feature
    ours: str
    theirs: str
    alone: bool  # whether they differ in no other column


class Card(NamedTuple):
    cluster: int
    scored: list[tuple[str, str]]  # claims, each with its figures
    unscored: list[tuple[str, str]]
    clearest: Integers  # rows
    contrast: Contrast | None


class Line(NamedTuple):
    feature: Feature
    cells: list[tuple[str, str]]  # each cluster's value and colour
    overall: str


def descriptors_of(
    result: Evaluation, X: Any, table: Any, names: Iterable[Any] | None, extra: Any
) -> Iterator[Descriptor]:
    """Those of `table`, or else of the points that were scored."""
    descriptors: list[Iterator[Descriptor]] = []
    check_scored_rows(result.row_names, table=table, extra=extra)
    if table is not None:
        descriptors.append(read_descriptors(table, names))
    elif not (X is None or result.metric.precomputed or is_lazy(X)):
        descriptors.append(_of_points(result, X, names))
    if extra is not None:
        descriptors.append(read_descriptors(extra, scored=False))
    return chain(*descriptors)


def _of_points(result: Evaluation, X: Any, names: Iterable[Any] | None) -> Iterator[Descriptor]:
    """Of an embedding of cells, the genes say more than the axes."""
    selection = result.selection
    embedded = is_anndata(X) and str(selection.use).removeprefix("obsm/") in X.obsm
    if is_anndata(X) and not embedded and names is None:
        names = X.var_names[: selection.dims]
    yield from read_descriptors(selection.matrix_of(X, result.metric), names)
    if embedded and X.X is not None:
        yield from read_descriptors(X, scored=False)


class Portraits:
    def __init__(self, result: Evaluation, partition: Partition, descriptors: Iterable[Descriptor]):
        most = MAX_DESCRIBED if partition.k <= MAX_DESCRIBED else FEW_DESCRIBED
        self.shown, self.remark = largest_clusters(partition.masses, most)
        self.profile = profile = describe(descriptors, _shown_and_noise(partition, self.shown))
        traits = [_traits(profile, at) for at in range(len(profile.labels))]
        self.noise = None
        if len(traits) > len(self.shown):
            scored, unscored = map(phrases, traits.pop())
            self.noise = Card(partition.k, scored, unscored, self.shown[:0], None)
        self.cards = [
            Card(cluster, phrases(scored), phrases(unscored), _clearest(result, partition, cluster), contrast)
            for cluster, (scored, unscored), contrast in zip(
                self.shown.tolist(), traits, self._contrasts(traits), strict=True
            )
        ]
        self.lines = self._lines(self._choose_features(traits))
        self.longest_figure = max((len(text) for line in self.lines for text, _ in line.cells), default=0)
        spoken_of = [profile.means.features[place] for place in profile.spoken_places.tolist()]
        self.all_unscored = not any(feature.scored for feature in spoken_of)
        self.n_columns = len({feature.column for feature in spoken_of})
        self.n_shown_columns = len({line.feature.column for line in self.lines})

    @property
    def near_twins(self) -> dict[str, list[int]]:
        """For a column, the clusters that differ from a similar one in that alone."""
        found: dict[str, set[int]] = {}
        for card in self.cards:
            if card.contrast and card.contrast.alone:
                found.setdefault(card.contrast.feature.column, set()).update(
                    (card.cluster, card.contrast.twin)
                )
        return {column: sorted(clusters) for column, clusters in found.items()}

    def _contrasts(self, traits: list[list[list[Trait]]]) -> Iterator[Contrast | None]:
        claims = [
            {(each.place, each.value > each.overall) for each in scored or other} for scored, other in traits
        ]
        means, places = self.profile.means, self.profile.spoken_places
        for at, ours in enumerate(claims):
            shared = [len(ours & theirs) if other != at else 0 for other, theirs in enumerate(claims)]
            if not ours or max(shared) < SAME_WORDS * len(ours):
                yield None
                continue
            twin = int(np.argmax(shared))
            (values, effects), (twin_values, twin_effects) = (
                self.profile.figures(each, places) for each in (at, twin)
            )
            gaps = np.nan_to_num(np.abs(effects - twin_effects))
            most = int(gaps.argmax())
            figures = _spelled(means, int(places[most]), [values[most], twin_values[most]])
            differing = {means.features[place].column for place in places[gaps >= MIN_CONTRAST].tolist()}
            alone = len(differing) == 1 and len(traits[at][0]) > 1  # only scored columns can show that
            contrast = Contrast(
                int(self.shown[twin]), means.features[places[most]], figures[0], figures[1], alone
            )
            yield contrast if gaps[most] >= MIN_CONTRAST else None

    def _choose_features(self, traits: list[list[list[Trait]]]) -> list[int]:
        """Each cluster's most telling, then its next. A short table shows its other numbers as well."""
        ranked = zip_longest(*(each for both in traits for each in both))
        chosen = [trait.place for rank in ranked for trait in rank if trait]
        features = self.profile.means.features
        numbers = [
            at
            for at, each in enumerate(features)
            if (each.named or len(features) <= MAX_LINES) and each.kind not in CATEGORIES
        ]
        if len(numbers) <= MAX_LINES:
            chosen += numbers
        return list(dict.fromkeys(chosen))[:MAX_LINES]

    def _lines(self, places: list[int]) -> list[Line]:
        means, chosen = self.profile.means, np.array(places, np.intp)
        values, effects = np.stack(
            [self.profile.figures(at, chosen) for at in range(len(self.shown))], axis=2
        )

        def order(line: int) -> tuple[bool, int, int]:
            """Terms go by the cluster that has most of them, and columns keep the table's order."""
            feature = means.features[places[line]]
            if feature.kind == Kind.TERM:
                return not feature.scored, int(values[line].argmax()), line
            return not feature.scored, len(self.shown), places[line]

        return [
            _line(means, places[at], values[at], effects[at]) for at in sorted(range(len(places)), key=order)
        ]


def _shown_and_noise(partition: Partition, shown: Integers) -> Partition:
    """With noise as the last cluster. Those that are not shown count only towards the overall figures."""
    places = np.full(partition.k + 1, -1)
    places[shown], places[-1] = np.arange(len(shown)), len(shown)
    return encode_labels(places[partition.codes_with_noise], -1).weighed(partition.row_weights)


def _traits(profile: Profile, at: int) -> list[list[Trait]]:
    """In the scored columns and in the others. A handful of rows has none."""
    return [profile.traits(at, scored) if profile.sizes[at] >= TINY_ROWS else [] for scored in (True, False)]


def _spelled(means: Means, place: int, figures: list[float]) -> list[str]:
    feature = means.features[place]
    if feature.is_share:
        return [
            "\N{EN DASH}" if np.isnan(share) else whole_percent(share).replace("under ", "<")
            for share in figures
        ]
    texts = spelled_alike(figures, means.deviations[place])
    # Most terms are absent from most clusters.
    return ["0" if feature.kind == Kind.TERM and not text.strip("0.") else text for text in texts]


def _line(means: Means, place: int, values: Floats, effects: Floats) -> Line:
    feature, texts = means.features[place], _spelled(means, place, [*values.tolist(), means.overall[place]])
    depths = np.minimum(np.abs(np.nan_to_num(effects)) / FULL_EFFECT, 1) * 0.8
    colours = [
        blend(ORANGE if effect > 0 else BELOW, depth) for effect, depth in zip(effects, depths, strict=True)
    ]
    return Line(feature, list(zip(texts, colours, strict=False)), texts[-1])


def _clearest(result: Evaluation, partition: Partition, cluster: int) -> Integers:
    rows = partition.rows_of(partition.members_of(cluster))
    if "runner_up" not in result.rows:
        return rows[:0] if result.medoids is None else result.medoids[[cluster]]
    return rows[np.argsort(-result.rows["silhouette"][rows], kind="stable")[:CLEAREST_ROWS]]
