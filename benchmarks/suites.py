"""Seeded data with known groups, and the labelings on offer, for judging a rule that picks."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial import KDTree
from shapes import SHAPES, ball, scatter
from sklearn.cluster import HDBSCAN, KMeans

import gpu_clustereval as ce

KS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30)
HDBSCAN_SIZES = (5, 10, 25, 50)
NO_GROUP = -1


class Case(NamedTuple):
    X: np.ndarray
    truth: np.ndarray
    metric: str = "euclidean"


def draw(rng, groups, n, evenness=8.0, least=12):
    """The lower the evenness, the more the sizes differ."""
    sizes = np.maximum(rng.dirichlet(np.full(len(groups), evenness)) * n, least).astype(int)
    X = np.vstack([group(size) for group, size in zip(groups, sizes, strict=True)])
    return Case(X, np.repeat(np.arange(len(groups)), sizes))


def some_rows(rng, least, most):
    return int(least * (most / least) ** rng.random())


def shapes(rng, number, n=None):
    """Every other one is blurred until its groups nearly touch."""
    groups = SHAPES[number % len(SHAPES)](rng)
    X, truth, _ = draw(rng, groups, n or some_rows(rng, 200, 1500), rng.choice([4, 40]))
    gaps = [KDTree(X[truth != group]).query(X[truth == group])[0] for group in range(len(groups))]
    blur = np.quantile(np.concatenate(gaps), 0.1) * rng.uniform(0.1, 0.22) * (number % 2)
    return Case(X + blur * rng.normal(size=X.shape), truth)


def crowded(rng, number, n=None, count=None):
    """Many round groups that touch."""
    count = count or rng.integers(15, 41)
    centres = scatter(rng, count, 2 + (number % 4 == 3), rng.uniform(3, 5))
    return draw(rng, [ball(rng, each, rng.uniform(0.8, 1.1)) for each in centres], n or 1500, 50)


def packed(rng, number, n=None):
    """Up to 50 equal round groups in the plane, many of which overlap."""
    centres = scatter(rng, rng.choice([15, 15, 20, 30, 50]), 2, rng.uniform(2.3, 4))
    return draw(rng, [ball(rng, each, 1) for each in centres], n or 1500, 50)


def mixtures(rng, number, n=None):
    """Touching, stretched and partly heavy-tailed groups in 2 to 50 features."""
    width, count = (2, 3, 5, 10, 20, 50)[number % 6], rng.integers(2, 13)
    centres = rng.normal(size=(count, width))
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) + np.diag(np.full(count, np.inf))
    centres *= rng.uniform(3.5, 6) * (width / 2) ** 0.12 / np.median(gaps.min(axis=1))

    def group(centre):
        axes = np.linalg.qr(rng.normal(size=(width, width)))[0] * rng.uniform(0.5, 1.4, (width, 1))
        spread, heavy = rng.uniform(0.7, 1.2), rng.random() < 0.3

        def rows(n):
            tails = np.sqrt(4 / rng.chisquare(5, (n, 1))) if heavy else 1
            return centre + spread * tails * rng.normal(size=(n, width)) @ axes

        return rows

    return draw(rng, list(map(group, centres)), n or some_rows(rng, 150, 1500), 3)


def noisy(rng, number, n=None):
    """Shapes or mixtures, on an even background."""
    X, truth, _ = mixtures(rng, number // 3, n) if number % 3 == 2 else shapes(rng, rng.integers(99), n)
    count, margin = int(len(X) * rng.uniform(0.04, 0.2)), 0.1 * np.ptp(X, axis=0)
    return _with(X, truth, rng.uniform(X.min(axis=0) - margin, X.max(axis=0) + margin, (count, X.shape[1])))


def outliers(rng, number, n=None):
    """Shapes or mixtures, and a few rows far away."""
    X, truth, _ = mixtures(rng, number // 2, n) if number % 2 else shapes(rng, rng.integers(99), n)
    far = rng.normal(size=(rng.integers(1, 9), X.shape[1]))
    reach = np.linalg.norm(X - X.mean(axis=0), axis=1).max() * rng.uniform(1.3, 5, (len(far), 1))
    return _with(X, truth, X.mean(axis=0) + reach * far / np.linalg.norm(far, axis=1, keepdims=True))


def unequal(rng, number, n=None):
    """Sizes that differ up to fifty times, and spreads up to five times."""
    width, count = (2, 2, 4, 12)[number % 4], rng.integers(2, 9)
    centres = scatter(rng, count, width, rng.uniform(4, 7))
    groups = [ball(rng, centre, 0.25 * 5 ** rng.random()) for centre in centres]
    return draw(rng, groups, n or some_rows(rng, 300, 1500), 0.7, 20)


def lopsided(rng, number, n=None):
    """One group holds most rows, and a few small ones lie clearly apart."""
    width, count, n = (2, 3, 8, 20)[number % 4], rng.integers(1, 5), n or some_rows(rng, 300, 1500)
    sizes = [n, *(max(12, some_rows(rng, 0.015 * n, 0.2 * n)) for _ in range(count))]
    centres = scatter(rng, count + 1, width, rng.uniform(6, 14))
    X = np.vstack(
        [ball(rng, at, rng.uniform(0.6, 1.2))(size) for at, size in zip(centres, sizes, strict=True)]
    )
    return Case(X, np.repeat(np.arange(count + 1), sizes))


def nested(rng, number, n=None):
    """Clear groups that come in families, which lie further apart."""
    width, reach = (2, 2, 5, 15)[number % 4], rng.uniform(15, 40)
    groups = [
        ball(rng, family + centre, rng.uniform(0.6, 1.1))
        for family in scatter(rng, rng.integers(2, 4), width, reach)
        for centre in scatter(rng, rng.integers(1, 5), width, rng.uniform(4.5, 7))
    ]
    return draw(rng, groups, n or some_rows(rng, 200, 1500))


def embeddings(rng, number, n=None):
    """Topics under cosine. They share a direction, some are kin, and each varies in a few directions."""
    width, count = (32, 64, 128, 384)[number % 4], rng.integers(3, 21)
    common, families = rng.normal(size=width), rng.normal(size=(count, width))
    kinship, blur = rng.uniform(0, 0.8), rng.uniform(0.7, 1.4) * (width / 32) ** 0.2

    def group():
        centre = common + kinship * families[rng.integers(count)] + rng.normal(size=width)
        aspects = rng.normal(size=(5, width)) * rng.uniform(0.15, 0.45)
        return lambda n: (
            rng.lognormal(0, 0.3, (n, 1))
            * (centre + rng.normal(size=(n, 5)) @ aspects + blur * rng.normal(size=(n, width)))
        )

    case = draw(rng, [group() for _ in range(count)], n or some_rows(rng, 400, 1200), 3)
    return case._replace(metric="cosine")


def _with(X, truth, strays):
    return Case(np.vstack([X, strays]), np.append(truth, np.full(len(strays), NO_GROUP)))


SUITES = {
    each.__name__: each
    for each in (shapes, crowded, mixtures, noisy, outliers, unequal, embeddings, lopsided, nested, packed)
}


def make_case(suite, number, seed, **options):
    return SUITES[suite](np.random.default_rng([seed, list(SUITES).index(suite), number]), number, **options)


def on_offer(case, ks=KS):
    """k-means and three linkages at each k, and HDBSCAN at four sizes."""
    X = case.X / np.linalg.norm(case.X, axis=1, keepdims=True) if case.metric == "cosine" else case.X
    labelings = {f"kmeans {k}": KMeans(k, n_init=2, random_state=0).fit_predict(X) for k in ks}
    for method in ("ward", "average", "single"):
        labelings |= {f"{method} {k}": labels for k, labels in ce.cuts(linkage(X, method), ks).items()}
    search = "brute" if X.shape[1] > 8 else "auto"
    for size in HDBSCAN_SIZES:
        labelings[f"hdbscan {size}"] = HDBSCAN(size, algorithm=search, copy=True).fit_predict(X)
    return labelings


def adjusted_rand(case, labels):
    """Over the rows that have a group. What a labeling calls noise is one more cluster."""
    known = case.truth != NO_GROUP
    return ce.agreement(case.truth[known], labels[known], indices="adjusted_rand")["adjusted_rand"]
