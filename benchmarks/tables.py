"""The sizes of a run, and its findings as Markdown."""

from dataclasses import dataclass

import numpy as np
from measure import Timed
from sklearn.datasets import make_blobs


@dataclass(frozen=True)
class Settings:
    shrink: int
    rounds: int

    def blobs(self, n: int, width: int, k: int, dtype: str = "float64") -> tuple[np.ndarray, np.ndarray]:
        n = max(n // self.shrink, min(n, 150))
        points, labels = make_blobs(n, width, centers=min(k, n // 5), random_state=0)
        return points.astype(dtype), labels


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def header(*cells: str) -> str:
    return f"{row(*cells)}\n{row(*['---'] * len(cells))}"


def seconds(timed: Timed) -> str:
    return f"{timed.seconds:.3g} s" if timed.seconds >= 0.1 else f"{timed.seconds * 1000:.3g} ms"


def verdict(figure: float, at_least: float | None = None, at_most: float | None = None) -> str:
    if at_least is not None:
        return f"at least {at_least}{'' if figure >= at_least else ' MISSED'}"
    return "" if at_most is None else f"at most {at_most}{'' if figure <= at_most else ' MISSED'}"


def check_agreement(ours: object, theirs: object, dtype: str = "float64") -> None:
    np.testing.assert_allclose(ours, theirs, rtol=1e-5 if dtype == "float32" else 1e-9)


def versus(ours: Timed, theirs: Timed, target: float | None, dtype: str = "float64") -> list[str]:
    check_agreement(ours.value, theirs.value, dtype)
    ratio = theirs.seconds / ours.seconds
    return [seconds(theirs), seconds(ours), f"**{ratio:.1f}**", verdict(ratio, at_least=target)]
