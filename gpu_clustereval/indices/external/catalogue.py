"""All external indices by name."""

from .bcubed import BCUBED_INDICES
from .information import INFORMATION_INDICES
from .pairs import PAIR_INDICES
from .sets import SET_INDICES

EXTERNAL = {
    index.name: index for index in (*PAIR_INDICES, *INFORMATION_INDICES, *SET_INDICES, *BCUBED_INDICES)
}
DEFAULTS = (
    "adjusted_rand",
    "normalized_mutual_info",
    "adjusted_mutual_info",
    "homogeneity",
    "completeness",
    "fowlkes_mallows",
)
