"""How well do the three cultivars cluster the wines?"""

from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist

import gpu_clustereval as ce

table = np.loadtxt(Path(__file__).with_name("wine.csv"), delimiter=",", skiprows=1)
measurements, cultivars = table[:, :-1], table[:, -1].astype(int)

# Proline runs into the thousands and would decide every distance by itself.
standardised = (measurements - measurements.mean(axis=0)) / measurements.std(axis=0)
result = ce.evaluate(standardised, cultivars)
print(result)

print("\nWorst-placed wines:")
worst = result.doubtful(3)
for row, cultivar, runner_up in zip(worst["row"], worst["label"], worst["runner_up"], strict=True):
    print(f"row {row}: cultivar {cultivar}, but nearer to {runner_up}")

print("\nFrom city-block distances alone:")
print(
    ce.evaluate(
        pdist(standardised, "cityblock"), cultivars, metric="precomputed", indices=["silhouette", "energy"]
    )
)
