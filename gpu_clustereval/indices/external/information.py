"""Indices made of entropies. An entropy is taken as what is shared plus the rest, so nothing cancels."""

import math

from ...statistics.contingency.table import Contingency
from .chance import expected_variation
from .record import ExternalIndex


def _explained(table: Contingency, rest: float) -> float:
    return table.mutual_information / (table.mutual_information + rest) if rest else 1


def _normalized_mutual_info(table: Contingency) -> float:
    return _explained(table, table.variation / 2)


def _adjusted_mutual_info(table: Contingency) -> float:
    if 1 in table.shape or table.n in table.shape:  # no shuffle changes the information
        return 0
    return 1 - table.variation / expected_variation(table.row_sums, table.column_sums)


INFORMATION_INDICES = (
    ExternalIndex(
        "mutual_info",
        lambda table: table.mutual_information,
        "How much a row's cluster tells about its class, in nats.",
        bounds=(0, math.inf),
        normalized=False,
    ),
    ExternalIndex(
        "normalized_mutual_info",
        _normalized_mutual_info,
        "The information that clusters and classes share, from 0 to 1.",
    ),
    ExternalIndex(
        "adjusted_mutual_info",
        _adjusted_mutual_info,
        "The information that clusters and classes share, scaled so that chance is 0 and a match is 1.",
        bounds=(-math.inf, 1),
        takes_sample_weight=False,
    ),
    ExternalIndex(
        "homogeneity",
        lambda table: _explained(table, table.entropy_within_clusters),
        "How close each cluster comes to holding only one class.",
    ),
    ExternalIndex(
        "completeness",
        lambda table: _explained(table, table.entropy_within_classes),
        "How close each class comes to lying in only one cluster.",
    ),
    ExternalIndex("v_measure", _normalized_mutual_info, "The harmonic mean of homogeneity and completeness."),
    ExternalIndex(
        "variation_of_information",
        lambda table: table.variation,
        "The information that clusters and classes do not share, in nats.",
        better="lower",
        bounds=(0, math.inf),
        normalized=False,
    ),
)
