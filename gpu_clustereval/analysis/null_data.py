"""Whether the data has groups at all: a test that needs no clusterer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from ..backends.cpu.blas import serial_blas
from ..inputs import Metric
from ..inputs.metrics.gower import TINY, Gower, gower_table
from ..inputs.seeds import Draws
from ..results.text.findings import LEVEL, Findings, for_json
from ..support import Floats, counted
from .null_peaks import ANGULAR, MIN_GROUP, prominences
from .null_rows import MAX_FEATURES, MAX_ROWS, MIN_ROWS, sample_rows, usable_points, usable_table
from .null_samples import sampler_for

REFERENCES = ("unimodal", "box", "ball")
N_SAMPLES = 39
WIDE, N_SAMPLES_IF_WIDE = 50, 19  # with more features, a sample takes longer
MIN_SPREAD = 0.05  # of a prominence, which in some noise is nearly always 0
NEAREST = (MIN_GROUP, 4 * MIN_GROUP, 16 * MIN_GROUP)  # how many rows around each are measured under gower
ROWS_READ_WITH_BLANKS = 4 * MAX_ROWS
EUCLIDEAN = ("euclidean", "sqeuclidean", "seuclidean", "nan_euclidean")
METRICS = (*EUCLIDEAN, *ANGULAR, "cityblock", "chebyshev", "gower")


@dataclass(frozen=True, repr=False)
class DataTest(Findings):
    """The result of `null_test` without a clusterer. It prints as a verdict.

    Attributes
    ----------
    clustered : bool
        Whether `p_value` is at most 0.05. False does not prove that there are no groups.
    p_value : float
        The largest p-value over the references, or NaN if the data was not tested.
    p_values : dict of str to float
        The p-value against each reference. Under gower, the only one is "shuffled".
    weaker : bool
        Whether the test only asked if the columns are related, as it does under gower.
    tested : bool
        Whether the data could be tested. It can be False in an `Exploration`, while `null_test` raises.
    reason : str or None
        Why it could not, as a sentence.
    n_samples : int
        How many samples of each reference were drawn.
    n_rows, n_features : int
        How many rows and features were tested.
    total_rows, total_features : int
        How many the data has.

    Examples
    --------
    >>> import numpy as np
    >>> import gpu_clustereval as ce
    >>> X = np.random.default_rng(0).normal(size=(100, 2)) + np.repeat([[0, 0], [8, 0]], 50, axis=0)
    >>> test = ce.null_test(X)
    >>> test.p_values
    {'unimodal': 0.025, 'box': 0.025, 'ball': 0.025}
    """

    reason: str | None = None
    p_values: dict[str, float] = field(default_factory=dict)
    n_samples: int = 0
    n_rows: int = 0
    n_features: int = 0
    total_rows: int = 0
    total_features: int = 0

    question = "Whether the data has groups"
    glossary = "The p-value says how often noise without groups gives as clear a result as the data."

    @property
    def tested(self) -> bool:
        return self.reason is None

    @property
    def p_value(self) -> float:
        return max(self.p_values.values(), default=math.nan)

    @property
    def clustered(self) -> bool:
        return self.p_value <= LEVEL

    @property
    def finds_none(self) -> bool:
        """Whether the test could have found what it looks for, and did not."""
        return self.tested and 1 / (1 + self.n_samples) <= LEVEL and not self.clustered

    @property
    def weaker(self) -> bool:
        return "shuffled" in self.p_values

    @property
    def doubt(self) -> str:
        """What the clusters of such data may be, if the test `finds_none`."""
        return "may follow single columns, or chance" if self.weaker else "may be mere slices of one cloud"

    @property
    def heading(self) -> str:
        return "Whether the columns are related" if self.weaker else self.question

    def text_tables(self) -> list[list[list[str]]]:
        return []

    def answer(self) -> list[str]:
        if self.reason:
            return ["The data was not tested for groups.", self.reason]
        if 1 / (1 + self.n_samples) > LEVEL:
            return [f"No verdict: with n_samples={self.n_samples}, p cannot reach {LEVEL}."]
        basis = f"(p = {self.p_value:.3g})"
        if self.weaker and self.clustered:
            return [
                f"The columns are related: rows lie closer than when each column is shuffled {basis}.",
                "Groups would cause that, but so does a mere correlation, so this does not show groups.",
            ]
        if self.weaker:
            return [
                f"No evidence that the columns are related: shuffling them can bring rows as close {basis}.",
                "That does not rule out groups: those that show in only one column go unseen.",
            ]
        if self.clustered:
            return [
                f"Evidence of groups: the data thins out between dense parts more than similar noise {basis}."
            ]
        return [
            f"No evidence of groups: similar noise can thin out between dense parts as much {basis}.",
            "Groups that overlap, or that hold few of the rows, can go unseen.",
        ]

    def remarks(self) -> list[str]:
        parts = []
        if self.n_rows < self.total_rows:
            parts.append(f"a sample of {self.n_rows:,} of the {self.total_rows:,} rows")
        if self.n_features < self.total_features:
            parts.append(f"the {self.n_features:,} of {self.total_features:,} features that vary most")
        return [f"This rests on {', and on '.join(parts)}."] if parts else []

    def as_dict(self) -> dict[str, Any]:
        """Give the result in a form that is ready for strict JSON.

        Returns
        -------
        dict
            All attributes, and the verdict as `notes`. `clustered` is None if the data was not tested.
        """
        return {
            "tested": self.tested,
            "clustered": self.clustered if self.tested else None,
            "p_value": for_json(self.p_value),
            "weaker": self.weaker,
            **vars(self),
            "notes": self.sentences(),
        }


def look_for_groups(
    X: Any,
    metric: Metric,
    map_kind: str,
    *,
    metric_named: bool = True,
    sample_weight: Any = None,
    counts: Any = None,
    references: Sequence[str] | None = None,
    n_samples: int | None = None,
    random_state: Any = 0,
) -> DataTest:
    """`null_test` without a clusterer. Input that cannot be tested gives a result with the `reason`."""
    draws = Draws(random_state, N_SAMPLES if n_samples is None else n_samples)
    if map_kind:
        return DataTest(f"Its names show a {map_kind} map, which has clumps even if it was made from noise.")
    if metric.precomputed:
        return DataTest("Noise is drawn in the space of the features, which distances do not give.")
    if metric.name not in METRICS or (metric.params and metric.name != "gower"):
        given = f" with the parameter {next(iter(metric.params))}" if metric.name in METRICS else ""
        return DataTest(f"The test has no noise that suits the metric {metric.name}{given}.")
    if references and metric.name == "gower":
        return DataTest("Under gower the only reference is the table with its columns shuffled.")
    size = ROWS_READ_WITH_BLANKS if metric.name == "nan_euclidean" else MAX_ROWS
    source, total_rows = sample_rows(X, metric, metric_named, sample_weight, counts, size, draws.seed)
    gower = source.metric.gower
    points = usable_table(source.values) if gower else usable_points(source)
    if len(points) < MIN_ROWS:
        left = ""
        if source.n_rows < min(size, total_rows):
            left = " in a sample that follows the weights"
        if len(points) < source.n_rows:
            left += " once those with blanks or far out are dropped"
        return DataTest(
            f"The test takes at least {MIN_ROWS} rows, and has {counted(len(points), 'row')}{left}."
        )
    if (points == points[0]).all():
        return DataTest("Nearly all of the rows that were read are equal.")
    if metric.name in ANGULAR and np.median(np.count_nonzero(points, axis=1)) < 2:
        return DataTest("Most rows have under two values other than 0 in the features that would be tested.")

    if n_samples is None and points.shape[1] > WIDE:
        draws = Draws(draws.seed, N_SAMPLES_IF_WIDE)
    if gower:
        p_values = {"shuffled": _against_shuffled(points, gower, draws)}
    else:
        with serial_blas():  # on such small matrices, the threads of NumPy and SciPy only wait for each other
            p_values = _against_noise(points, metric.name, references or REFERENCES, draws)
    total_features = source.values.shape[1]
    n_features = total_features if gower else min(total_features, MAX_FEATURES)
    return DataTest(None, p_values, draws.n_samples, len(points), n_features, total_rows, total_features)


def _against_noise(points: Floats, metric: str, references: Sequence[str], draws: Draws) -> dict[str, float]:
    observed, p_values = prominences(points, metric), {}
    for reference in references:
        sampler = sampler_for(reference, None, points)
        null = [prominences(sampler.draw(generator), metric) for generator, _ in draws]
        p_values[reference] = _p_value(np.array([observed, *null]), MIN_SPREAD)
    return p_values


def _against_shuffled(table: Floats, gower: Gower, draws: Draws) -> float:
    """By how close the rows lie. Peaks say little here, since each category is one."""
    tables = chain([table], (generator.permuted(table, axis=0) for generator, _ in draws))
    scores = np.array([_closeness(gower_table(gower, rows, rows)) for rows in tables])
    return _p_value(scores.astype(np.float32).astype(np.float64), TINY)  # so that rounding breaks no tie


def _closeness(distances: Floats) -> list[float]:
    """Measures that grow when the columns are related.

    Where many rows are equal, the nearest few are at 0 under any shuffle, so wider circles count too,
    and so does the share of pairs that are equal. Without blanks, the last is a constant plus
    twice the sum of the squared distance covariances between the columns.
    """
    ordered, means = np.sort(distances), distances.mean(axis=0)
    radii = [ordered[:, : count + 1].mean() for count in NEAREST if count < len(distances)]
    centred = distances - means - means[:, None] + means.mean()
    return [*np.negative(radii), np.mean(distances == 0), np.square(centred).mean()]


def _p_value(scores: Floats, min_spread: float) -> float:
    """The first row is the data's. Each row is judged by the column in which it stands out most."""
    peaks = ((scores - scores.mean(axis=0)) / (scores.std(axis=0) + min_spread)).max(axis=1)
    return float(np.mean(peaks >= peaks[0]))
