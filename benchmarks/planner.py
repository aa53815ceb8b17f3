"""Time the planner's choice against every strategy that applies, on random shapes. Prints Markdown."""

import argparse
import time
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import numpy as np

import gpu_clustereval as ce
from gpu_clustereval.statistics.planner import STRATEGIES
from gpu_clustereval.support.forcing import FORCED

METRICS = ["euclidean", "euclidean", "euclidean", "cosine", "cityblock", "cityblock", "hamming", "gower"]


def shapes(seed: int, count: int) -> Iterator[tuple[str, Any, list[Any], dict[str, Any]]]:
    random = np.random.default_rng(seed)

    def between(low: float, high: float) -> int:
        return round(np.exp(random.uniform(np.log(low), np.log(high))))

    for _ in range(count):
        metric, n, spread = str(random.choice(METRICS)), between(100, 25_000), between(1, 8)
        width = between(2, 200 if metric in ("euclidean", "cosine") else 40)
        k, n_labelings = between(3, min(n / 8, 600)), int(random.choice([1, 1, 3, 10]))
        centres, labels = spread * random.normal(size=(k, width)), random.integers(k, size=n)
        X = centres[labels] + random.normal(size=(n, width))
        X = X > 0 if metric == "hamming" else X.astype(random.choice(["float32", "float64"]))
        order = centres[:, 0].argsort().argsort()[labels]  # coarser labelings merge clusters
        labelings = [order * max(2, k - at * k // n_labelings) // k for at in range(n_labelings)]
        indices = ["silhouette", "dunn"][: 2 if metric == "cosine" else random.choice([1, 1, 2])]
        name = f"{n:,} x {width} {X.dtype}, {metric}, k = {k}, spread {spread}"
        name += f", {n_labelings} x {'+'.join(indices)}"
        yield name, X, labelings, {"metric": metric, "indices": indices, "backend": "numpy"}


def race(X: Any, labelings: list[Any], options: dict[str, Any]) -> tuple[str, float, dict[str, float]]:
    """The plan and its seconds, and those of each strategy. Runs take turns, and the best counts."""
    best, plans = dict[str, float](), {}
    ce.compare(X, labelings, **options)  # compiles
    for turn in range(7):
        for forced in ("", *STRATEGIES):
            if turn and (forced not in best or best[forced] > min(2 * best[""], 2 / turn**2)):
                continue
            with patch("gpu_clustereval.support.forcing.FORCED.strategy", forced):
                start = time.perf_counter()
                plans[forced] = ce.compare(X, labelings, **options).plan.strategy
                seconds = time.perf_counter() - start
            if forced in plans[forced]:
                best[forced] = min(seconds, best.get(forced, seconds))
    return plans[""], best.pop(""), best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100, help="the machines were tuned on 0 and 1")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--compiled", action="store_true", help="with the compiled loops, and not without")
    arguments, ratios = parser.parse_args(), []
    FORCED.compiled = arguments.compiled
    print("| Input | Plan | Seconds | Quickest | Ratio |\n|---|---|---|---|---|")
    for name, *case in shapes(arguments.seed, arguments.count):
        plan, seconds, forced = race(*case)
        quickest = min(forced, key=forced.__getitem__)
        ratios.append(seconds / forced[quickest])
        print(f"| {name} | {plan} | {seconds:.3g} | {quickest} | {ratios[-1]:.2f} |", flush=True)
    over = sum(ratio > 1.5 for ratio in ratios)
    print(f"\nMedian {np.median(ratios):.2f}, worst {max(ratios):.2f}. {over} of {len(ratios)} are over 1.5.")


if __name__ == "__main__":
    main()
