"""Writes may.csv and june.csv: the segments of synthetic customers in two months."""

from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
ids = pd.Index([f"C{number:03}" for number in range(230)], name="customer")
may = pd.Series(np.repeat(["Loyal", "Family", "Bargain", "Student"], [70, 60, 45, 25]), ids[:200])
june = may.map({"Loyal": 3, "Family": 0, "Bargain": 1, "Student": 1}).reindex(ids, fill_value=2)
june.iloc[70:94] = 4
june = june.mask(rng.random(len(ids)) < 0.05, rng.integers(5, size=len(ids)))
june = june.drop(rng.choice(may.index, 12, replace=False)).sample(frac=1, random_state=0)
for name, segments in {"may.csv": may, "june.csv": june}.items():
    segments.rename("segment").to_csv(Path(__file__).with_name(name), lineterminator="\n")
