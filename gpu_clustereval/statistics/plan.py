"""What a result says of how it was computed."""

import textwrap
from collections import Counter
from dataclasses import dataclass


@dataclass(frozen=True)
class Choice:
    """For one labeling."""

    strategy: str
    verdicts: dict[str, float | str]  # each strategy's seconds, or why it does not apply


@dataclass
class Run:
    """One call of a backend, which several labelings may share."""

    backend: str
    why: str
    compiled: bool = False
    pairs: int = 0


@dataclass(frozen=True, repr=False)
class Plan:
    """A result's `plan`: which of several ways to the same exact scores was taken.

    It prints the estimated seconds of each strategy, or why it does not apply.

    Attributes
    ----------
    strategy : str
        One of "centroids", "sorted columns", "one table", "pruned" and "all pairs", or "none" if the indices
        take no mean distances. Those of several labelings are joined by commas.
    backend : {"numpy", "cupy"}
        The backend that did the work.
    pairs : int
        How many distances between rows the walks over pairs measured in the whole call.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> plan = ce.evaluate(X, [0, 0, 0, 1, 1, 1], indices="silhouette", backend="numpy").plan
    >>> plan.strategy, plan.pairs
    ('one table', 36)
    """

    steps: tuple[tuple[Run, Choice], ...]

    @property
    def strategy(self) -> str:
        return ", ".join(dict.fromkeys(choice.strategy for _, choice in self.steps))

    @property
    def backend(self) -> str:
        return self.steps[0][0].backend

    @property
    def pairs(self) -> int:
        return sum({id(run): run.pairs for run, _ in self.steps}.values())

    def __repr__(self) -> str:
        run, choice = self.steps[0]
        where = f"{self.backend} with compiled loops" if run.compiled else self.backend
        lines = [f"{self.strategy} on {where}, {self.pairs:,} pairs measured", f"backend: {run.why}"]
        if len(self.steps) > 1:
            counts = Counter(choice.strategy for _, choice in self.steps)
            lines += [f"{name}: {count:,} of {len(self.steps):,} labelings" for name, count in counts.items()]
        else:
            for name, verdict in choice.verdicts.items():
                said = verdict if isinstance(verdict, str) else f"estimated at {verdict:.2g} s"
                lines.append(f"{name}: chosen, {said}" if name == choice.strategy else f"{name}: {said}")
        return "\n".join(textwrap.fill(line, 80, subsequent_indent="  ") for line in lines)
