"""How often clusters are called apart: in data without groups, and in shapes that are well separated.

The thresholds were tuned on seeds 0 and 1000. It takes some minutes.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from noise import KINDS
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import KMeans
from sklearn.datasets import make_circles, make_moons
from sklearn.exceptions import ConvergenceWarning
from suites import Case, adjusted_rand
from tables import header, row

import gpu_clustereval as ce

# Rows, and how many sets of each size. One and two features leave the most gaps, and so get more sets.
ROWS = {30: 2, 80: 2, 250: 2, 1000: 2, 3000: 1}
WIDTHS = {"1 feature": [1] * 4, "2 features": [2] * 2, "3 to 400": [3, 5, 20, 400]}
KS = range(2, 11)


def two_blobs(rng, n, width, gap):
    truth = np.arange(n) % 2
    return rng.normal(size=(n, width)) + gap * truth[:, None] * np.eye(width)[0], truth


SHAPES = {
    "Two blobs 4 deviations apart, in 2 features": lambda rng, n: two_blobs(rng, n, 2, 4),
    "6 deviations, in 2 features": lambda rng, n: two_blobs(rng, n, 2, 6),
    "8 deviations, in 1 feature": lambda rng, n: two_blobs(rng, n, 1, 8),
    "8 deviations, in 20 features": lambda rng, n: two_blobs(rng, n, 20, 8),
    "12 deviations, in 400 features": lambda rng, n: two_blobs(rng, n, 400, 12),
    "Rings": lambda rng, n: make_circles(n, noise=0.05, factor=0.5, random_state=rng.integers(2**31)),
    "Moons": lambda rng, n: make_moons(n, noise=0.05, random_state=rng.integers(2**31)),
}


def judged(X: np.ndarray) -> Iterator[tuple[str, ce.Evaluation]]:
    """The pick of a sweep by k-means and by Ward's method, and their cuts in two and in five."""
    kmeans = {k: KMeans(k, n_init=1, random_state=0).fit_predict(X) for k in KS}
    for labelings in kmeans, ce.cuts(linkage(X, "ward"), KS):
        result = ce.compare(X, labelings, indices="merit")
        yield from [("picks", result[result.best()]), ("cuts", result[2]), ("cuts", result[5])]


def noise_table(seed: int) -> Iterator[str]:
    yield header("Noise", *(f"Picks in {each}" for each in WIDTHS), "Cuts", "Strong", "Moderate")
    for number, (kind, draw) in enumerate(KINDS.items()):
        apart, strengths, total = Counter(), Counter(), Counter()
        for (column, widths), (n, sets) in product(WIDTHS.items(), ROWS.items()):
            for place, width in enumerate(widths * sets):
                for role, result in judged(
                    draw(np.random.default_rng([seed, number, n, width, place]), n, width)
                ):
                    key, separation = column if role == "picks" else role, result.separation
                    total[key] += 1
                    apart[key] += separation is not None and separation.apart.any()
                    strengths[separation and separation.strength] += role == "picks"
        shares = [apart[key] / total[key] for key in (*WIDTHS, "cuts")]
        shares += [strengths[each] / strengths.total() for each in ("strong", "moderate")]
        yield row(kind, *(f"{share:.0%}" for share in shares))


def shapes_table(seed: int, sizes=(40, 100, 300, 1000), sets=20) -> Iterator[str]:
    yield header("Strong", *(f"{n:,} rows" for n in sizes))
    for number, (name, draw) in enumerate(SHAPES.items()):
        cells = []
        for n in sizes:
            cases = (draw(np.random.default_rng([seed, number, n, each]), n) for each in range(sets))
            strong = sum(
                ce.evaluate(*case, indices="merit").separation.strength == "strong" for case in cases
            )
            cells.append(f"{strong / sets:.0%}")
        yield row(name, *cells)


def real_table(folder: Path) -> Iterator[str]:
    """Each file holds X, the classes y, the metric, and labelings with their names."""
    yield header("Set", "k", "Apart", "Strength", "Adjusted Rand index", "That of `finer`")
    for path in sorted(folder.glob("*.npz")):
        saved = np.load(path)
        case = Case(saved["X"], saved["y"], str(saved["metric"]))
        labelings = dict(zip(saved["names"].tolist(), saved["labelings"], strict=True))
        result = ce.compare(case.X, labelings, metric=case.metric, indices="merit")
        verdict = result.verdict()
        right = (
            f"{adjusted_rand(case, labelings[name]):.3f}" if name else ""
            for name in (verdict.name, verdict.finer)
        )
        best = result[verdict.name]
        yield row(path.stem, best.n_clusters, best.separation.apart.sum(), verdict.strength, *right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2000)
    parser.add_argument("--real", type=Path, help="describe the .npz files in this folder instead")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # rounded data has fewer distinct rows than clusters
    seed = arguments.seed
    for table in [real_table(arguments.real)] if arguments.real else [shapes_table(seed), noise_table(seed)]:
        for line in table:
            print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
