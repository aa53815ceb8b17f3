"""How often `null_test` calls noise clustered, and how often it finds groups.

    python benchmarks/false_alarms.py [--seeds 5] [--first-seed 1000] [--real FOLDER] [--gower]

The folder holds .npz files with the points `X`, their classes `y` and their `metric`.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, ward
from sklearn import datasets
from sklearn.preprocessing import scale

import gpu_clustereval as ce

# Rows and features. A clusterer gets at most CLUSTERED_ROWS of them.
SHAPES = [
    (50, 1),
    (2000, 1),
    (100, 2),
    (5000, 2),
    (1000, 3),
    (30, 4),
    (400, 8),
    (150, 20),
    (250, 60),
    (90, 400),
]
CLUSTERED_ROWS = 300


def correlated(generator, shape):
    """Gaussians of variance 1 that share two factors."""
    loadings = generator.normal(size=(2, shape[1]))
    mixed = generator.normal(size=(shape[0], 2)) @ loadings + generator.normal(size=shape)
    return mixed / np.sqrt(1 + np.square(loadings).sum(axis=0))


def turned(generator, X):
    width = X.shape[1]
    return X * generator.lognormal(0, 0.7, width) @ np.linalg.qr(generator.normal(size=(width, width))).Q


def ball(generator, shape):
    normal = generator.normal(size=(shape[0], shape[1] + 2))
    return normal[:, 2:] / np.linalg.norm(normal, axis=1, keepdims=True)


def with_outlier(generator, X):
    X[0] += generator.choice([8, 30, 1000]) * generator.normal(size=X.shape[1])
    return X


def cell_counts(generator, shape):
    return generator.poisson(generator.lognormal(size=shape[1]) * generator.lognormal(0, 0.4, (shape[0], 1)))


def blobs(generator, sizes, centres):
    return generator.normal(size=(sum(sizes), len(centres[0]))) + np.repeat(centres, sizes, axis=0)


def seed_of(generator):
    return int(generator.integers(2**31))


NOISE = {
    "Gaussian": lambda g, shape: g.normal(size=shape),
    "Gaussian, correlated": correlated,
    "Uniform": lambda g, shape: g.random(shape),
    "Uniform, stretched and turned": lambda g, shape: turned(g, g.random(shape)),
    "Uniform in a ball": ball,
    "Exponential": lambda g, shape: g.exponential(size=shape),
    "Lognormal": lambda g, shape: g.lognormal(size=shape),
    "Lognormal, correlated": lambda g, shape: np.exp(correlated(g, shape)),
    "Exponential, stretched and turned": lambda g, shape: turned(g, g.exponential(size=shape)),
    "Student's t with 3 degrees": lambda g, shape: g.standard_t(3, shape),
    "Multivariate t": lambda g, shape: g.normal(size=shape) / np.sqrt(g.chisquare(3, (shape[0], 1))),
    "Five-point answers": lambda g, shape: g.integers(1, 6, shape),
    "Five-point answers, correlated": lambda g, shape: np.clip(np.rint(3.5 + correlated(g, shape)), 1, 5),
    "Poisson counts": lambda g, shape: g.poisson(g.uniform(0.3, 5, shape[1]), shape),
    "Logarithms of counts, correlated": lambda g, shape: np.log1p(cell_counts(g, shape)),
    "Gaussian with one outlier": lambda g, shape: with_outlier(g, g.normal(size=shape)),
}
# How to draw each kind, and how many groups it has.
GROUPS = {
    "2 blobs, 4 apart": (lambda g: blobs(g, [100, 100], [[0, 0], [4, 0]]), 2),
    "2 blobs in 100 features, 6 apart": (lambda g: blobs(g, [150, 150], [[0] * 100, [0.6] * 100]), 2),
    "5% of the rows, 9 apart": (lambda g: blobs(g, [285, 15], [[0] * 5, [4] * 5]), 2),
    "2% of the rows, 60 apart": (lambda g: blobs(g, [490, 10], [[0, 0], [60, 0]]), 2),
    "3 blobs and one outlier": (lambda g: with_outlier(g, blobs(g, [70] * 3, 6 * np.eye(3))), 3),
    "3 blobs, rounded": (lambda g: np.rint(blobs(g, [100] * 3, 5 * np.eye(3))), 3),
    "3 lognormal blobs": (lambda g: g.lognormal(size=(300, 3)) + np.repeat(8 * np.eye(3), 100, axis=0), 3),
    "Moons": (lambda g: datasets.make_moons(300, noise=0.08, random_state=seed_of(g))[0], 2),
    "Rings": (lambda g: datasets.make_circles(300, noise=0.05, factor=0.5, random_state=seed_of(g))[0], 2),
    "Iris": (lambda g: datasets.load_iris().data, 3),
    "Wine": (lambda g: datasets.load_wine().data, 3),
    "Wine, standardised": (lambda g: scale(datasets.load_wine().data), 3),
}


def categories(generator, n_rows, levels, width=2, copied=1.0, shares=None):
    """Each cell is that of the first column with the chance `copied`."""
    codes = generator.choice(levels, (n_rows, width), p=shares)
    codes = np.where(generator.random(codes.shape) < copied, codes[:, :1], codes)
    return pd.DataFrame(np.char.add("c", codes.astype(str)))


def parity(generator, n_rows):
    table = categories(generator, n_rows, 2, copied=0)
    return table.assign(same=table[0] == table[1])


# Mixed tables whose columns are related, and most of which have many equal rows.
TABLES = {
    "Two equal columns of 2 categories": lambda g, n: categories(g, n, 2),
    "Two equal columns of 5 categories": lambda g, n: categories(g, n, 5),
    "Two equal columns, with one category in 90% of the rows": lambda g, n: categories(
        g, n, 2, shares=[0.9, 0.1]
    ),
    "Three columns that copy half of their cells": lambda g, n: categories(g, n, 3, 3, copied=0.5),
    "A column that says whether two others are equal": parity,
    "Two equal columns and a five-point answer": lambda g, n: categories(g, n, 2).assign(
        x=g.integers(5, size=n)
    ),
    "A category that shifts a count": lambda g, n: categories(g, n, 2, 1).assign(
        x=lambda t: g.poisson(1 + 2 * (t[0] == "c0"))
    ),
    "Two equal columns and a number with blanks": lambda g, n: categories(g, n, 3).assign(
        x=np.where(g.random(n) < 0.2, np.nan, g.normal(size=n))
    ),
    "Three blobs in numbers": lambda g, n: pd.DataFrame(
        g.normal(size=(n, 3)) + 4 * np.eye(3)[g.integers(3, size=n)]
    ),
}


def print_tables(seeds):
    print("| Table | Sets | As drawn | With each column shuffled |\n|---|---|---|---|")
    for name, draw in TABLES.items():
        found = []
        for seed in seeds:
            generator = np.random.default_rng(seed)
            table = draw(generator, (60, 200, 500)[seed % 3])
            both = table, table.apply(generator.permutation)
            found.append([ce.null_test(each, metric="gower", random_state=seed).clustered for each in both])
        print(f"| {name} | {len(found)} |", *(f"{count} |" for count in np.sum(found, axis=0)), flush=True)


def by_ward(X, k):
    return fcluster(ward(X), k, "maxclust")


def alone(X, k, seed, **keywords):
    return ce.null_test(X, random_state=seed, **keywords).clustered


def with_ward(X, k, seed, **keywords):
    keywords |= {"indices": "silhouette_covered", "n_samples": 19, "random_state": seed}
    X = np.random.default_rng(seed).permutation(X)[:CLUSTERED_ROWS]
    return ce.null_test(X, partial(by_ward, k=k), **keywords).clustered


def noise_cases(draw, seeds, shapes=SHAPES):
    """Each is the points, a k of 2, 3 or 4, and the seed."""
    return [
        (draw(np.random.default_rng([seed, *shape]), shape), 2 + (seed + at) % 3, seed)
        for seed in seeds
        for at, shape in enumerate(shapes)
    ]


def print_row(name, cases, **keywords):
    found = (sum(test(*case, **keywords) for case in cases) for test in (alone, with_ward))
    print(f"| {name} | {len(cases)} |", *(f"{count} |" for count in found), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=5, help="for each shape of noise")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--real", type=Path, metavar="FOLDER")
    parser.add_argument("--gower", action="store_true", help="test mixed tables instead")
    options = parser.parse_args()
    first = options.first_seed
    if options.gower:
        print_tables(range(first, first + 12 * options.seeds))
        return

    print("| Data | Sets | Without a clusterer | With Ward's |\n|---|---|---|---|")
    for name, draw in NOISE.items():
        print_row(name, noise_cases(draw, range(first, first + options.seeds)))
    for name, (draw, k) in GROUPS.items():
        seeds = range(first, first + 5 * options.seeds)
        print_row(name, [(draw(np.random.default_rng(seed)), k, seed) for seed in seeds])
    for path in sorted(options.real.glob("*.npz")) if options.real else ():
        with np.load(path) as file:
            print_row(path.stem, [(file["X"], len(set(file["y"])), first)], metric=str(file["metric"]))
    for shape in (150, 4), (10_000_000, 10), (10_000, 5000):
        X, start = np.random.default_rng(first).random(shape, np.float32), time.process_time()
        ce.null_test(X)
        print(f"{shape[0]:,} x {shape[1]:,}: {time.process_time() - start:.2f} s of CPU time")


if __name__ == "__main__":
    main()
