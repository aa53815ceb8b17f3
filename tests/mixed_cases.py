"""Mixed tables, and Gower's distance as it is defined."""

from pathlib import Path

import numpy as np
import pandas as pd

REFERENCE = Path(__file__).parent / "reference"
DAISY = pd.read_csv(REFERENCE / "gower_daisy.csv")
RANKS = pd.CategoricalDtype(["none", "low", "fair", "good", "top"], ordered=True)
TABLE = pd.read_csv(REFERENCE / "gower.csv", dtype={"rank": RANKS})
LABELS = TABLE.pop("label")


def mixed_case(seed, n=120, blanks=0.0):
    """Numbers far from the origin, in tight clusters on odd seeds, beside words and booleans."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(5, n, p=[0.5, 0.3, 0.15, 0.04, 0.01])
    tight = seed % 2
    spread = 1e-7 if tight else 1
    frame = pd.DataFrame(
        {
            "far": 1e6 + labels + spread * rng.normal(size=n),
            "word": np.array(list("abc"), object)[(labels // 2 if tight else rng.integers(3, size=n))],
            "small": 1e-200 * (labels % 2 + spread * rng.normal(size=n)),
            "flag": pd.array(labels < 2 if tight else rng.random(n) < 0.4, "boolean"),
            "count": labels // 3 + (1 - tight) * rng.integers(3, size=n),
        }
    )
    return frame.mask((rng.random(frame.shape) < blanks) & (frame.columns != "count")), labels


def gower_by_definition(frame, w=None, asymmetric=()):
    sums, weights = np.zeros((2, len(frame), len(frame)))
    for name, column in frame.items():
        if column.dtype.kind in "if":
            values = column.to_numpy(float)
            terms = np.abs(values[:, None] - values) / (column.max() - column.min() or 1)
        else:
            codes = pd.factorize(column)[0]
            terms = codes[:, None] != codes
        counted = np.outer(column.notna(), column.notna())
        if name in asymmetric:
            unset = ~column.to_numpy(bool, na_value=False)
            counted &= ~np.outer(unset, unset)
        sums += (w or {}).get(name, 1) * np.where(counted, terms, 0)
        weights += (w or {}).get(name, 1) * counted
    return sums / weights
