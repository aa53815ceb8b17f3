"""How long each backend takes. `benchmarks/planner.py` shows whether these figures choose well."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

NANO = 1e-9


@dataclass(frozen=True)
class Machine:
    """In seconds. Those of the CPU are for one thread, so that `n_jobs` never changes a strategy."""

    start: float
    byte: float  # to bring it from the host's memory
    walk: float  # to set one up
    diagonal: int  # the side of the tiles that hold their pairs twice
    pairs: Mapping[str, tuple[float, float]]  # by `Source.kernel`: for one, and for each of its features
    float32_share: float  # of a product's time
    joining: float  # for a pair and one more labeling in a shared walk
    merging: float  # on top of that, where each row is a subcluster. The CPU's is in `cpu/sharing.py`
    tallying: float  # of a row's sum to one more cluster, where the pairs do not hide it
    value: float  # in a pass over the rows
    sorting: float  # of one value
    lookup: float  # from one row to one cluster, in one sorted column
    column: float  # the calls for one column of one cluster
    waits_for_host: bool

    def pair(self, kernel: str, width: int, float32_ok: bool) -> float:
        fixed, feature = self.pairs[kernel]
        return (fixed + width * feature) * (self.float32_share if float32_ok and kernel == "product" else 1)

    @property
    def uncompiled(self) -> "Machine":
        """For the work that has no compiled loop."""
        return CPU if self is COMPILED else self

    def dearness(self, width: int, float32_ok: bool) -> float:
        """How many of its Euclidean pairs take as long as a plain one in float64."""
        if self.waits_for_host:
            return 2 if float32_ok else 1
        return CPU.pair("product", width, False) / self.pair("product", width, float32_ok)

    def idle_pairs(self, width: int, float32_ok: bool) -> float:
        """How many Euclidean pairs it could walk in each microsecond that it waits for the host."""
        return 1e-6 / self.pair("product", width, float32_ok) if self.waits_for_host else 0

    def lookups(self, rows: float, width: int) -> float:
        """From so many rows to one cluster. Keeping the least means costs as much as two columns."""
        return (width + 2) * (rows * self.lookup + self.column)


CPU = Machine(
    start=0,
    byte=0,
    walk=2e-4,
    diagonal=768,
    pairs={
        "product": (2 * NANO, 0.037 * NANO),
        "bits": (3 * NANO, 0.02 * NANO),
        "direct": (1.1 * NANO, 0.27 * NANO),
        "blanks": (3 * NANO, 1.2 * NANO),
        "other": (1.1 * NANO, 0.27 * NANO),
        "stored": (6 * NANO, 0),
        "called": (2000 * NANO, 0),
    },
    float32_share=2 / 3,
    joining=0.1 * NANO,
    merging=0,
    tallying=6 * NANO,
    value=5 * NANO,
    sorting=20 * NANO,
    lookup=1.8 * NANO,
    column=2.3e-5,
    waits_for_host=False,
)
# With Numba's loops, from its cache.
COMPILED = replace(
    CPU,
    start=0.35,
    diagonal=512,
    pairs={
        **CPU.pairs,
        "product": (0.5 * NANO, 0.017 * NANO),
        "bits": (0.9 * NANO, 0.012 * NANO),
        "direct": (0.4 * NANO, 0.022 * NANO),
        "blanks": (0.5 * NANO, 0.07 * NANO),
        "stored": (0.8 * NANO, 0),
    },
    tallying=4 * NANO,
)
# The start, the float32 product and the merging are those of an H100, and the rest is estimated. Float64
# takes 3 times as long there, and 32 times or more on consumer cards.
GPU = Machine(
    start=0.3,
    byte=0.1 * NANO,
    walk=2e-3,
    diagonal=0,
    pairs=dict.fromkeys(CPU.pairs, (0.008 * NANO, 0.0005 * NANO)),
    float32_share=1 / 8,
    joining=0.0003 * NANO,
    merging=0.02 * NANO,
    tallying=0,
    value=0.1 * NANO,
    sorting=1 * NANO,
    lookup=0.05 * NANO,
    column=1.5e-4,
    waits_for_host=True,
)
