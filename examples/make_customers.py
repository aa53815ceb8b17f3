"""Writes customers.csv: 300 synthetic customers of three kinds, and two segmentations of them."""

from pathlib import Path

import numpy as np
import pandas as pd

N = 300
rng = np.random.default_rng(0)
kind = rng.integers(3, size=N)


def usually(values: list[str]) -> np.ndarray:
    return np.array(values)[np.where(rng.random(N) < 0.85, kind, rng.integers(3, size=N))]


table = pd.DataFrame(
    {
        "age": rng.normal(34 + 7 * kind, 11).clip(18).round().astype(int),
        "monthly_spend": rng.lognormal(np.array([3.2, 3.8, 3.5])[kind], 0.4).round(2),
        "plan": usually(["prepaid", "family", "basic"]),
        "channel": usually(["app", "web", "shop"]),
        "newsletter": rng.random(N) < np.array([0.2, 0.8, 0.4])[kind],
    },
    index=pd.Index([f"C{number:03}" for number in range(N)], name="customer"),
)
table["by_age"] = pd.qcut(table["age"], 3, labels=["young", "middle", "older"])
table["by_habit"] = np.array(["mobile", "household", "walk-in"])[kind]
for name in ("monthly_spend", "channel"):
    table[name] = table[name].mask(rng.random(N) < 0.06)
table.to_csv(Path(__file__).with_name("customers.csv"), lineterminator="\n")
