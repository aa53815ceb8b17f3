"""Seeded data with and without clusters. Run this file for the gap's table in docs/is-it-real.md."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.stats import ortho_group
from sklearn.datasets import load_digits

import gpu_clustereval as ce

ROWS, SEEDS = 180, 40


def uniform(generator, widths):
    return generator.random((ROWS, len(widths))) * widths


def gaussian(generator, widths):
    return generator.normal(size=(ROWS, len(widths))) * widths


def turned(draw, generator, widths):
    return draw(generator, widths) @ ortho_group.rvs(len(widths), random_state=generator)


def disc(generator):
    points = np.sqrt(generator.random(ROWS)) * np.exp(2j * np.pi * generator.random(ROWS))
    return np.column_stack([points.real, points.imag])


def blobs(generator, centres):
    return generator.normal(size=(ROWS, len(centres[0]))) + np.repeat(centres, ROWS // len(centres), axis=0)


def digits(generator):
    return generator.permutation(load_digits().data)[:ROWS]


# How to draw each kind, and how many clusters it has.
KINDS = {
    "Uniform in a square": (partial(uniform, widths=[1, 1]), 1),
    "Uniform in a disc": (disc, 1),
    "Uniform in 10 features": (partial(uniform, widths=[1] * 10), 1),
    "Uniform, stretched and turned": (partial(turned, uniform, widths=[5, 2, 1]), 1),
    "Gaussian": (partial(gaussian, widths=[1, 1]), 1),
    "Gaussian, stretched and turned": (partial(turned, gaussian, widths=[5, 2, 1]), 1),
    "Skewed (exponential)": (lambda generator: generator.exponential(size=(ROWS, 2)), 1),
    "2 blobs, 4 apart": (partial(blobs, centres=[[0, 0], [4, 0]]), 2),
    "3 blobs in a line, 8 apart": (partial(blobs, centres=[[0, 0], [8, 0], [16, 0]]), 3),
    "9 blobs on a grid, 8 apart": (partial(blobs, centres=8 * np.argwhere(np.ones((3, 3)))), 9),
    "4 blobs in 10 features, 8 apart": (partial(blobs, centres=np.eye(4, 10) * 8 / np.sqrt(2)), 4),
    "Digits": (digits, 10),
}


def draw(kind, seed):
    return KINDS[kind][0](np.random.default_rng(seed))


def by_ward(X, k):
    return fcluster(ward(X), k, "maxclust")


def is_clustered(kind, seed):
    """Noise is cut into 2, 3 or 4 clusters in turn."""
    k = KINDS[kind][1] if KINDS[kind][1] > 1 else 2 + seed % 3
    keywords = {"indices": "silhouette_covered", "n_samples": 19, "random_state": seed}
    return ce.null_test(draw(kind, seed), partial(by_ward, k=k), **keywords).clustered


def gap(kind, seed):
    return ce.gap_statistic(draw(kind, seed), by_ward, range(1, 13), n_samples=20, random_state=seed)


if __name__ == "__main__":
    for kind, (_, k) in KINDS.items():
        gaps = [gap(kind, seed) for seed in range(SEEDS)]
        counts = [
            sum(each.best_k == k for each in gaps),
            sum(replace(each, rule="Tibs2001SEmax", margin=None).best_k == k for each in gaps),
        ]
        print(f"| {kind} |", *(f"{count} |" for count in counts), flush=True)
