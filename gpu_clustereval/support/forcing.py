"""The one record through which tests, benchmarks and `doctor` overrule the planner."""

from dataclasses import dataclass


@dataclass
class Forced:
    strategy: str = ""  # is taken wherever it applies, and all pairs elsewhere
    layout: str = ""  # of the CPU's walk over a distance matrix: tiles, stored order or consecutive blocks
    apart: bool = False  # whether labelings never share the CPU's walk
    compiled: bool | None = None  # whether the CPU takes its compiled loops
    gpu: bool = False  # whether any pairs at all are worth a GPU


FORCED = Forced()
