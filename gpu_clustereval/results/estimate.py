"""What an estimate comes to."""

from dataclasses import dataclass

from ..support import Integers


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A silhouette and its 95% interval. All three are NaN where `undefined` gives a reason."""

    value: float
    low: float
    high: float
    rows: Integers  # the user's rows that were scored, ascending
    exact: bool  # whether those are all that are not noise
    undefined: str | None
    backend: str
    n_clusters: int
    coverage: float

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        if self.undefined:
            return f"silhouette undefined: {self.undefined}"
        if self.exact:
            return f"silhouette {self.value:.6f}, exact, from all {self.n_rows:,} rows"
        interval = f"95% interval {self.low:.6f} to {self.high:.6f}"
        return f"silhouette about {self.value:.6f}, {interval}, from {self.n_rows:,} rows"
