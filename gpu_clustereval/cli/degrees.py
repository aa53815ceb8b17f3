"""Bring places on the globe into the order and the unit that haversine takes."""

import re

import numpy as np
from scipy.sparse import issparse

from ..files.load import Loaded
from ..inputs import as_numbers

LONGITUDE = re.compile(r"(?<![A-Za-z])(?i:long?|lng)(?![a-z])|(?i:longitude)")
LATITUDE = re.compile(r"(?<![A-Za-z])(?i:lat)(?![a-z])|(?i:latitude)")
RADIANS = np.array([np.pi / 2, 2 * np.pi], np.float32)  # float32 rounds both up
DEGREES = np.array([90, 360])


def to_radians(loaded: Loaded) -> None:
    if issparse(loaded.values) or loaded.values.shape[1:] != (2,):
        return  # for the error that says what the metric takes
    first, second = loaded.feature_names or ("column 0", "column 1")
    if LONGITUDE.search(first) or LATITUDE.search(second):
        loaded.values, first, second = loaded.values[:, ::-1], second, first
        loaded.feature_names.reverse()
    places = as_numbers(loaded.values).astype(np.float64)
    sizes = np.where(np.isfinite(places) & ~loaded.left_out_rows(len(places))[:, None], np.abs(places), 0)
    for row, place in np.argwhere(sizes > DEGREES)[:1]:
        raise ValueError(
            f"haversine takes a latitude and then a longitude, but {(first, second)[place]} is "
            f"{places[row, place]:g} at row {row}, beyond {DEGREES[place]} degrees. Correct it, or if the "
            "longitude comes first, give their order with --features."
        )
    unit = "radians"
    if (sizes > RADIANS).any() or "deg" in f"{first} {second}".casefold():
        loaded.values, unit = np.radians(places), "degrees"
    loaded.notes.append(f"Latitude and longitude: {first} and {second}, taken as {unit}")
