"""The Euclidean half of slow_catalogue. Coordinates become integers, so that offsets cancel exactly."""

from decimal import Decimal, localcontext
from itertools import combinations

import numpy as np
from slow_reference import TIE

SCATTER_DIGITS = 120


def norm(vectors):
    return np.sqrt((vectors**2).sum(axis=-1))


def off_diagonal(square):
    return square[~np.eye(len(square), dtype=bool)]


def contrast(a, b):
    """S(a, b) = (b - a) / max(a, b), and S(0, 0) = 0."""
    greater = np.maximum(a, b)
    return (b - a) / np.where(greater == 0, 1, greater)


def davies_bouldin(spreads, gaps):
    ratios = off_diagonal((spreads[:, None] + spreads) / gaps)
    return ratios.reshape(len(gaps), -1).max(axis=1).mean()


class Centroids:
    """Differences between rows and centroids, each exact until its one rounding."""

    def __init__(self, points, member):
        ratios = [[value.as_integer_ratio() for value in row] for row in points.tolist()]
        self.unit = max(below for row in ratios for _, below in row)  # powers of two, so a common one
        self.rows = np.array(
            [[above * (self.unit // below) for above, below in row] for row in ratios], object
        )
        self.groups = [np.flatnonzero(member == c) for c in range(member.max() + 1)]
        self.sizes = np.bincount(member)
        self.sums = np.array([self.rows[group].sum(axis=0) for group in self.groups])
        n, total, counts = len(points), self.rows.sum(axis=0), self.sizes.astype(object)[:, None]

        self.row_to_each = self.gap(self.rows[:, None], 1, self.sums, counts)
        self.row_to_own = self.row_to_each[np.arange(n), member]
        self.row_to_mean = self.gap(self.rows, 1, total, n)
        self.centroid_to_mean = self.gap(self.sums, counts, total, n)
        self.apart = norm(self.gap(self.sums[:, None], counts[:, None], self.sums, counts))
        self.to_centroids = norm(self.row_to_each)
        self.own = norm(self.row_to_own)
        self.nearest_other = np.where(member[:, None] == range(len(counts)), np.inf, self.to_centroids).min(
            axis=1
        )
        self.spreads = np.array([self.own[group].mean() for group in self.groups])
        self.variances = np.array([(self.row_to_own[group] ** 2).mean(axis=0) for group in self.groups])
        self.ssb = (self.sizes * norm(self.centroid_to_mean) ** 2).sum()
        self.member = member
        self.least_singular_share = 1e-5 if points.dtype == np.float32 else 1e-7

    def gap(self, first_sum, first_count, second_sum, second_count):
        """The difference of two means. The quotient is taken near 1, where float64 has room on both sides."""
        scale = 1 << int(np.abs(self.rows).max()).bit_length()
        exact = first_sum * second_count - second_sum * first_count
        quotient = (exact / (first_count * second_count * scale)).astype(float)
        return np.ldexp(quotient.astype(np.longdouble), scale.bit_length() - self.unit.bit_length())

    def separations(self):
        """The generalised Dunn separations that need centroids, for each pair of clusters."""
        sums = np.array([self.to_centroids[group].sum(axis=0) for group in self.groups])
        own, both = sums.diagonal(), self.sizes[:, None] + self.sizes
        return {"4": self.apart, "5": (own[:, None] + own) / both, "5_cross": (sums + sums.T) / both}


def centroid_scores(centroids, least_separation):
    own, other, apart, sizes = centroids.own, centroids.nearest_other, centroids.apart, centroids.sizes
    n, k = len(own), len(sizes)
    closest, farthest = off_diagonal(apart).min(), apart.max()
    sse, mean_squares = (own**2).sum(), centroids.variances.sum(axis=1)
    variance = (centroids.row_to_mean**2).mean(axis=0)
    explained = (sizes[:, None] * centroids.centroid_to_mean**2).sum(axis=0) / (n * variance)
    scattering = norm(centroids.variances).mean() / norm(variance)
    ratio_sums = np.array([(own / other)[group].sum() for group in centroids.groups])
    return {
        "d_index": own.mean(),
        "davies_bouldin_rms": davies_bouldin(np.sqrt(mean_squares), apart),
        "dunn_centroid": closest / own.max(),
        "pbm": (farthest * norm(centroids.row_to_mean).sum() / (k * own.sum())) ** 2,
        "ray_turi": sse / (n * closest**2),
        "xie_beni": sse / (n * closest**2),
        "xie_beni_star": mean_squares.max() / closest**2,
        "xie_beni_points": sse / (n * least_separation**2),
        "simplified_silhouette": np.where(sizes[centroids.member] > 1, contrast(own, other), 0).mean(),
        "wemmert_gancarski": np.maximum(0, sizes - ratio_sums).sum() / n,
        "sd_scat": scattering,
        "sd_dis": farthest / closest * (1 / apart.sum(axis=1)).sum(),
        "s_dbw": scattering + density_between(centroids),
        "ratkowsky_lance": np.sqrt(explained.mean() / k),
    }


def density_between(centroids):
    groups = centroids.groups
    radius = np.sqrt(norm(centroids.variances).sum()) / len(groups) * (1 + TIE)
    at_centroid = [(centroids.own[group] <= radius).sum() for group in groups]
    ratios = []
    for c, h in combinations(range(len(groups)), 2):
        offsets = centroids.row_to_each[np.concatenate([groups[c], groups[h]])]
        at_midpoint = (norm((offsets[:, c] + offsets[:, h]) / 2) <= radius).sum()
        densest = max(at_centroid[c], at_centroid[h])
        ratios.append(at_midpoint / densest if densest else 0)
    return np.mean(ratios)


def is_singular(deviations, n_centroids, least_share):
    lengths = norm(deviations.T)
    if len(deviations) - n_centroids < len(lengths) or not lengths.all():
        return True
    values = np.linalg.svd((deviations / lengths).astype(float), compute_uv=False)
    return values.min() < least_share * values.max()


def eliminate(matrix):
    """The determinant of the positive definite square on the left, and its inverse times the rest."""
    matrix, determinant = matrix.copy(), Decimal(1)
    for step in range(len(matrix)):
        determinant *= matrix[step, step]
        pivot_row = matrix[step, step:] / matrix[step, step]
        matrix[:, step:] -= np.outer(matrix[:, step], pivot_row)
        matrix[step, step:] = pivot_row
    return determinant, matrix[:, len(matrix) :]


def scatter_scores(centroids):
    found = dict.fromkeys(["det_ratio", "log_det_ratio", "ksq_detw", "trace_wib", "scott_symons"], np.nan)
    groups, deviations, least_share = centroids.groups, centroids.row_to_own, centroids.least_singular_share
    n, k = len(deviations), len(groups)

    def scatter(rows):
        total = rows.sum(axis=0)
        return (len(rows) * (rows.T @ rows) - np.outer(total, total)) / Decimal(len(rows) * centroids.unit**2)

    with localcontext(prec=SCATTER_DIGITS):
        if not is_singular(deviations, k, least_share):
            within = sum(scatter(centroids.rows[group]) for group in groups)
            total = scatter(centroids.rows)
            det_within, quotient = eliminate(np.hstack([within, total - within]))
            det_ratio = eliminate(total)[0] / det_within
            found["det_ratio"], found["log_det_ratio"] = det_ratio, n * det_ratio.ln()
            found["ksq_detw"], found["trace_wib"] = k**2 * det_within, quotient.trace()
        if not any(is_singular(deviations[group], 1, least_share) for group in groups):
            found["scott_symons"] = sum(
                len(group) * eliminate(scatter(centroids.rows[group]) / len(group))[0].ln()
                for group in groups
            )
    return found
