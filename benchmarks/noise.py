"""Seeded data without groups."""

import numpy as np


def correlated(rng, n, width):
    """Its axes are turned, and differ in length by up to 30 times."""
    axes = np.linalg.qr(rng.normal(size=(width, width)))[0]
    return rng.normal(size=(n, width)) * 30 ** rng.random(width) @ axes


def counts(rng, n, width):
    return rng.poisson(0.5 * 20 ** rng.random(width), (n, width)).astype(float)


def standardised_counts(rng, n, width):
    """The steps then differ between the features."""
    X = counts(rng, n, width)
    return X / X.std(axis=0)


def with_outlier(rng, n, width):
    X = rng.normal(size=(n, width))
    X[0] *= rng.uniform(10, 100)
    return X


KINDS = {
    "Gaussian": lambda rng, n, width: rng.normal(size=(n, width)),
    "Gaussian, stretched": correlated,
    "Uniform": lambda rng, n, width: rng.random((n, width)),
    "Skewed": lambda rng, n, width: rng.lognormal(0, rng.uniform(0.5, 1.2), (n, width)),
    "Heavy-tailed": lambda rng, n, width: rng.standard_t(rng.uniform(2, 4), (n, width)),
    "Rounded": lambda rng, n, width: np.round(rng.normal(0, rng.uniform(0.7, 4), (n, width))),
    "Five-point answers": lambda rng, n, width: rng.integers(1, 6, (n, width)).astype(float),
    "Counts": counts,
    "Counts, standardised": standardised_counts,
    "With one outlier": with_outlier,
}
