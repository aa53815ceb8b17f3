"""The passes around a walk that NumPy makes slowly, or under Python's lock."""

from typing import Any

import numpy as np

from .compiler import loop


def _complete_squares(table: Any, lengths: Any, row_lengths: Any, codes: Any, own: Any, least: Any) -> None:
    """From products [cluster][row] to squared distances. Each row's to its own cluster is taken out."""
    for j in range(len(codes)):
        own[j], least[j] = table[codes[j], j] + lengths[codes[j]] + row_lengths[j], np.inf
        table[codes[j], j] = np.inf
    for cluster in range(len(table)):
        for j in range(len(codes)):
            table[cluster, j] = square = table[cluster, j] + lengths[cluster] + row_lengths[j]
            least[j] = square if square < least[j] else least[j]


def _mark_within(table: Any, allowances: Any, places: Any, ceilings: Any, marks: Any) -> None:
    """The entries that reach their row's ceiling, given what is allowed for the cluster and the row."""
    for cluster in range(len(table)):
        if allowances.shape[1] == 1:
            for j in range(len(ceilings)):
                marks[cluster, j] = table[cluster, j] - allowances[cluster, 0] <= ceilings[j]
        else:
            for j in range(len(ceilings)):
                marks[cluster, j] = (
                    table[cluster, j] - allowances[cluster, np.uintp(places[j])] <= ceilings[j]
                )


def _add_at(sums: Any, places: Any, terms: Any) -> None:
    """On each line. The terms may have more columns than there are places."""
    for line in range(len(terms)):
        for j in range(len(places)):
            sums[line, places[j]] += terms[line, j]


def _tally(members: Any, targets: Any, sums: Any, codes: Any, masses: Any, found: Any) -> None:
    own_sums, least, second, runner_up = found
    for slot in range(len(members)):
        member, target = members[slot], targets[slot]
        if target == codes[member]:
            own_sums[member] += sums[slot]
            continue
        mean = sums[slot] / masses[target]
        if len(second):
            second[member] = min(second[member], max(least[member], mean))
            runner_up[member] = target if mean < least[member] else runner_up[member]
        least[member] = min(least[member], mean)


complete_squares, mark_within = loop(_complete_squares, "any"), loop(_mark_within, "any")
add_at, tally_slots = loop(_add_at, "any"), loop(_tally, "any")
