"""The weighted definitions of the default indices, on the full matrix and in extended precision."""

import numpy as np
from slow_reference import davies_bouldin, first_least


def weighted_scores(matrix, labels, weights, points=None):
    """The scores under sample_weight, each row's silhouette, and the medoids. -1 is noise."""
    rows = np.flatnonzero((labels != -1) & (weights > 0))
    coverage = weights[rows].sum() / weights.sum()
    d, w = matrix[np.ix_(rows, rows)], weights[rows].astype(np.longdouble)
    w, n = w / w.mean(), len(rows)
    inside = [labels[rows] == label for label in np.unique(labels[rows])]
    same = labels[rows][:, None] == labels[rows]

    def average(values, among):
        return (w[among] @ values[among]) / w[among].sum()

    def width(row):
        mates = same[row] & (np.arange(n) != row)
        if not mates.any():
            return 0
        a, b = average(d[row], mates), min(average(d[row], each) for each in inside if not each[row])
        return (b - a) / max(a, b) if max(a, b) else 0

    def squares(among):
        return w[among] @ d[np.ix_(among, among)] ** 2 @ w[among] / (2 * w[among].sum())

    widths = np.array([width(row) for row in range(n)])
    medoids = [np.flatnonzero(each)[first_least(d[np.ix_(each, each)] @ w[each])] for each in inside]
    energies = np.array([w[each] @ d[medoid, each] for each, medoid in zip(inside, medoids, strict=True)])
    masses, gaps, k = np.array([w[each].sum() for each in inside]), d[np.ix_(medoids, medoids)], len(inside)
    sse, tss = sum(map(squares, inside)), squares(np.ones(n, bool))
    scores = {
        "silhouette": w @ widths / n,
        "silhouette_covered": w @ widths / n * coverage,
        "dunn": d[~same].min() / d[same].max(),
        "calinski_harabasz": (tss - sse) / (k - 1) / (sse / (n - k)),
        "sse": sse,
        "ssb": tss - sse,
        "tss": tss,
        "r_squared": 1 - sse / tss,
        "energy": energies.sum(),
        "dunn_medoid": gaps[~np.eye(k, dtype=bool)].min() / energies.max(),
        "davies_bouldin_medoid": davies_bouldin(energies / masses, lambda c, h: gaps[c, h]),
        "silhouette_at_medoids": widths[medoids].mean(),
    }
    if points is not None:
        # From its heaviest row, a cluster's mean keeps its digits.
        values = points[rows].astype(np.longdouble)
        origins = [values[each][w[each].argmax()] for each in inside]
        means = [average(values - origin, each) for origin, each in zip(origins, inside, strict=True)]
        spreads = [
            average(np.linalg.norm(values - origins[c] - means[c], axis=1), inside[c]) for c in range(k)
        ]
        scores["davies_bouldin"] = davies_bouldin(
            spreads, lambda c, h: np.linalg.norm((origins[c] - origins[h]) + (means[c] - means[h]))
        )
    of_rows = np.full(len(labels), np.nan)
    of_rows[rows] = widths
    return {name: float(value) for name, value in scores.items()}, of_rows, rows[medoids].tolist()
