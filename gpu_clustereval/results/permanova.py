"""What a test of given groups returns."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..statistics.permutations.p_values import DISPERSION, LOCATION
from ..support import counted
from .scores import Columns
from .text.findings import LEVEL, Findings, as_cells, as_records, for_json
from .text.printing import percent

FEW_ROWS = 5
MAX_GROUPS_SHOWN = 30


@dataclass(frozen=True, eq=False, repr=False)
class Permanova(Findings):
    """The result of `permanova`. It prints as tables with a verdict.

    Attributes
    ----------
    statistic : float
        The pseudo-F, which is calinski_harabasz from the distances.
    r_squared : float
        The share of the total sum of squares that lies between the groups.
    p_value : float
        The ratio (1 + permutations with a statistic at least as large) / (1 + permutations).
    dispersion_statistic, dispersion_p_value : float
        The F and the p-value of the rows' distances to the centroids of their groups. If both p-values are
        small, the groups may differ in spread alone.
    groups : Columns
        Each group's `label`, `size` and `dispersion`, which is the mean of those distances after
        `bias_adjust`.
    pairs : Columns or None
        With `pairwise`, the test of each two groups: `label`, `other`, `statistic`, `r_squared`, `p_value`
        and `dispersion_p_value`, both with Holm's correction, and `raw_p_value` without it.
    undefined : dict of str to str
        The reason for each of the first five attributes that is NaN, and for each pair without a p-value.
    permutations : int
        How many were drawn.
    n_strata : int
        How many strata the rows were shuffled in, or 1.
    n_noise : int
        How many rows were left out.
    n_negative : int
        How many rows have a negative squared distance to their centroid, which counts as 0. That can happen
        under a metric such as Bray-Curtis.
    backend : {"numpy", "cupy"}
        The backend that did the work.

    Examples
    --------
    >>> import numpy as np
    >>> import gpu_clustereval as ce
    >>> X, habitat = np.random.default_rng(0).normal(size=(30, 2)), np.repeat(["bog", "fen", "heath"], 10)
    >>> X[habitat == "heath"] += 4
    >>> test = ce.permanova(X, habitat, pairwise=True)
    >>> test.p_value, (test.pairs["p_value"] < 0.01).tolist()
    (0.001, [False, True, True])
    """

    statistic: float
    r_squared: float
    p_value: float
    dispersion_statistic: float
    dispersion_p_value: float
    undefined: dict[str, str]
    groups: Columns
    pairs: Columns | None
    permutations: int
    n_strata: int
    n_noise: int
    n_negative: int
    backend: str

    question = "Whether groups that were fixed beforehand differ"
    glossary = (
        "A p value is how often shuffled labels do as well, and r squared is the share of the variation that "
        "lies between the groups. A group's dispersion is the mean distance of its rows from its centre."
    )

    @property
    def heading(self) -> str:
        sizes = self.groups["size"]
        rows = counted(int(sizes.sum()), "row")
        noise = f" ({self.n_noise:,} more are noise)" if self.n_noise else ""
        strata = f" within {self.n_strata:,} strata" if self.n_strata > 1 else ""
        permutations = counted(self.permutations, "permutation")
        return f"PERMANOVA: {rows}{noise}, {counted(len(sizes), 'group')}, {permutations}{strata}"

    def text_tables(self) -> list[list[list[str]]]:
        tests = [
            ["test", "statistic", "r_squared", "p_value"],
            ["groups", *(f"{value:.4g}" for value in (self.statistic, self.r_squared, self.p_value))],
            ["dispersion", f"{self.dispersion_statistic:.4g}", "", f"{self.dispersion_p_value:.4g}"],
        ]
        tables = [tests]
        if len(self.groups["size"]) <= MAX_GROUPS_SHOWN:
            tables.append(as_cells(self.groups))
        if self.pairs is not None:
            tables.append(
                as_cells({name: each for name, each in self.pairs.items() if name != "raw_p_value"}, 2)
            )
        return tables

    def sentences(self) -> list[str]:
        return ([] if math.isnan(self.p_value) else self._verdict()) + self.remarks()

    def answer(self) -> list[str]:
        if not self.p_value <= LEVEL:
            return [] if math.isnan(self.p_value) else self._verdict()[:1]
        found = [
            "If these clusters were found in the same data, ignore this test: such clusters always pass it.",
            "If they were fixed beforehand, as sites or treatments are, they differ by more than chance "
            f"(p = {self.p_value:.3g}), and explain {percent(self.r_squared)} of the variation.",
        ]
        if self.dispersion_p_value <= LEVEL:
            found.append(
                "Some are also more spread out than others, which may be all that the test has found."
            )
        return found

    def remarks(self) -> list[str]:
        found = []
        if self.pairs is not None:
            found.append("The p-values of the pairs have Holm's correction.")
            tests = int(np.count_nonzero(~np.isnan(self.pairs["p_value"])))
            if tests / (1 + self.permutations) > LEVEL:
                found.append(
                    f"With {counted(tests, 'pair')}, none can reach {LEVEL} in fewer than "
                    f"{round(tests / LEVEL) - 1:,} permutations."
                )
        sizes = self.groups["size"][~np.isnan(self.groups["dispersion"])]
        if self.dispersion_p_value <= LEVEL and sizes.min() < FEW_ROWS:
            found.append(
                f"With a group of under {FEW_ROWS} rows, the test of dispersion raises more false alarms "
                "than its p-value says."
            )
        if self.n_negative:
            found.append(
                "These distances are not Euclidean, and the squared distance to the centroid is negative for "
                f"{counted(self.n_negative, 'row')}. It counts as 0."
            )
        return found + self._reasons()

    def _verdict(self) -> list[str]:
        if 1 / (1 + self.permutations) > LEVEL:
            return [f"No verdict: with {counted(self.permutations, 'permutation')}, p cannot reach {LEVEL}."]
        basis, spread = f"(p = {self.p_value:.3g})", f"(p = {self.dispersion_p_value:.3g})"
        if self.p_value > LEVEL:
            unequal = [f"Their dispersions differ {spread}."] if self.dispersion_p_value <= LEVEL else []
            return [f"There is no evidence that the groups differ in location {basis}.", *unequal]
        found = [f"The groups differ {basis}, and explain {percent(self.r_squared)} of the variation."]
        if self.dispersion_p_value <= LEVEL:
            found.append(f"Their dispersions differ too {spread}, so they may differ in spread alone.")
        elif self.dispersion_p_value > LEVEL:
            found.append(f"There is no evidence that their dispersions differ {spread}.")
        found.append(
            "This holds for groups that were given beforehand. Groups that a clusterer found in the same "
            "data always pass: test those with null_test."
        )
        return found

    def as_dict(self) -> dict[str, Any]:
        """Give the result in a form that is ready for strict JSON.

        Returns
        -------
        dict
            All attributes but `n_noise` and `n_negative`, and the verdict as `notes`.
        """
        names = *LOCATION, *DISPERSION, "permutations", "n_strata", "backend"
        return {
            **{name: for_json(getattr(self, name)) for name in names},
            "undefined": self.undefined,
            "groups": as_records(self.groups),
            "pairs": None if self.pairs is None else as_records(self.pairs),
            "notes": self.sentences(),
        }
