"""Angles between places, from the chords of their unit vectors. A pair gets the same bits in any table."""

import math

import numpy as np

from ...support import Floats

# A chord errs by about 1e-16, so shorter ones come from the differences of the coordinates. 3 km on Earth.
SHORTEST_CHORD = 5e-4
REST_OF_A_TURN = 2.4492935982947064e-16  # that math.tau rounds off
LONGEST_CHORD = 2 - 1e-5  # beyond it, the arcsine would magnify that error too much


def haversine_table(left: Floats, right: Floats) -> Floats:
    from scipy.spatial.distance import cdist  # slow to import

    (ours, our_cosines), (theirs, their_cosines) = _on_the_sphere(left), _on_the_sphere(right)
    table: Floats = cdist(ours / 2, theirs / 2)  # the sines of half the angles
    sines = table.ravel()
    close = np.flatnonzero(sines < SHORTEST_CHORD / 2)
    opposite = np.flatnonzero(sines > LONGEST_CHORD / 2)

    i, j = np.divmod(close, len(right))
    north = np.sin((left[:, 0].take(i) - right[:, 0].take(j)) / 2)
    east = np.sin(_eastwards(left[:, 1].take(i), right[:, 1].take(j)) / 2)
    sines[close] = np.sqrt(north**2 + our_cosines.take(i) * their_cosines.take(j) * east**2)

    i, j = np.divmod(opposite, len(right))
    sines[opposite] = np.linalg.norm(ours[i] + theirs[j], axis=1) / 2  # of half the rest to pi
    np.arcsin(sines, out=sines)
    sines *= 2
    sines[opposite] = np.pi - sines[opposite]
    return table


def _eastwards(first: Floats, second: Floats) -> Floats:
    """The difference of longitudes, less whole turns. Those come off the larger one, where that is exact."""
    turns = np.rint((first - second) / math.tau)
    if not turns.any():
        return first - second
    whole = turns * math.tau
    near = np.where(abs(first) >= abs(second), (first - whole) - second, first - (second + whole))
    return near - turns * REST_OF_A_TURN


def _on_the_sphere(places: Floats) -> tuple[Floats, Floats]:
    """Unit vectors, and the cosines of the latitudes."""
    latitudes, longitudes = places.T
    cosines = np.abs(np.cos(latitudes))  # float32 rounds a pole to just past pi/2
    vectors = cosines * np.cos(longitudes), cosines * np.sin(longitudes), np.sin(latitudes)
    return np.column_stack(vectors), cosines
