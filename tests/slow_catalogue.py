"""The definitions of the indices that slow_reference lacks, on the full matrix. Independent of the package.

Sums are in extended precision. What jumps (ranks, neighbours, tree edges) is decided in float64.
"""

import numpy as np
from slow_centroids import Centroids, centroid_scores, contrast, off_diagonal, scatter_scores
from slow_merit import merit_scores
from slow_reference import TIE, first_least

CONNECTIVITY_NEIGHBOURS = 10
WCNN_NEIGHBOURS = 25


@np.errstate(all="ignore")
def scores(distances, labels, points=None, features=None, medoids=None, tie=0.0):
    """For 2 to n - 1 clusters, with -1 as noise.

    `points` are given only under the Euclidean metric, `features` is the exponent in dbcv, and distances
    within the relative `tie` count as equal in ranks and neighbours. In dbcv those within TIE do.
    """
    labels = np.asarray(labels)
    kept = np.flatnonzero(labels != -1)
    member = np.unique(labels[kept], return_inverse=True)[1]
    groups = [np.flatnonzero(member == c) for c in range(member.max() + 1)]
    merits = merit_scores(distances, merge_ties(np.asarray(distances), tie), labels)
    distances = np.asarray(distances, np.longdouble)[np.ix_(kept, kept)]
    levels = merge_ties(distances, tie)
    centroids = None if points is None else Centroids(np.asarray(points)[kept], member)
    if medoids is None:
        medoids = [group[first_least(inside(distances, group).sum(axis=1))] for group in groups]
    else:
        medoids = np.searchsorted(kept, sorted(medoids, key=lambda row: labels[row]))

    found = (
        square_scores(distances, groups, centroids)
        | mean_scores(distances, member, groups)
        | dunn_scores(distances, member, groups, centroids)
        | rank_scores(distances, levels, member)
        | neighbour_scores(levels, member)
        | merits
        | medoid_scores(distances, member, groups, medoids)
        | {"widest_gap": max(longest_edge(inside(distances, group)) for group in groups)}
    )
    if features is not None:
        found["dbcv"] = dbcv(distances, merge_ties(distances, TIE), groups, features, len(labels))
    if centroids is not None:
        found |= centroid_scores(centroids, found["min_separation"]) | scatter_scores(centroids)
    return {name: float(value) for name, value in found.items()}


def inside(square, group):
    return square[np.ix_(group, group)]


def merge_ties(values, tie):
    """In float64, with each run of values at most `tie` apart replaced by its least."""
    distinct, places = np.unique(values.astype(float), return_inverse=True)
    starts_run = np.concatenate([[True], np.diff(distinct) > tie * distinct[1:]])
    return distinct[starts_run][np.cumsum(starts_run) - 1][places].reshape(values.shape)


def per_cluster(reduce, table, groups):
    """Reduces each row of the table over the columns of each cluster."""
    return np.stack([reduce(table[:, group], axis=1) for group in groups], axis=1)


def to_others(table, member):
    """Each row's least entry among the clusters that are not its own."""
    return np.where(member[:, None] == range(table.shape[1]), np.inf, table).min(axis=1)


def split_pairs(square, member):
    """The entries of the pairs within clusters, and of those between."""
    first, second = np.triu_indices(len(member), 1)
    pairs, together = square[first, second], member[first] == member[second]
    return pairs[together], pairs[~together]


def square_scores(distances, groups, centroids):
    sizes = np.array([len(group) for group in groups])
    within = np.array([(inside(distances, group) ** 2).sum() for group in groups]) / (2 * sizes)
    tss = (distances**2).sum() / (2 * len(distances))
    ssb = tss - within.sum() if centroids is None else centroids.ssb
    return {
        "log_ss_ratio": np.log(ssb / within.sum()),
        "ball_hall": (within / sizes).mean(),
        "banfeld_raftery": (sizes * np.log(within / sizes)).sum() if within.all() else np.nan,
    }


def mean_scores(distances, member, groups):
    sizes, sums = np.bincount(member), per_cluster(np.sum, distances, groups)
    a = sums[np.arange(len(member)), member] / (sizes[member] - 1)
    widths = contrast(a, to_others(sums / sizes, member))
    average_within = a[sizes[member] > 1].mean()
    within, between = split_pairs(distances, member)
    pairs = np.concatenate([within, between])
    origin = pairs[0]  # measured from one of them, equal distances have no spread at all
    shift = (between - origin).mean() - (within - origin).mean()
    correlation = shift * np.sqrt(len(within) * len(between)) / (len(pairs) * (pairs - origin).std())
    return {
        "silhouette_cluster_mean": np.mean([widths[group].mean() for group in groups if len(group) > 1]),
        "average_within": average_within,
        "average_between": between.mean(),
        "wb_ratio": average_within / between.mean(),
        "mrpp_a": 1 - average_within / pairs.mean(),
        "mcclain_rao": within.mean() / between.mean(),
        "point_biserial": correlation,
        "pearson_gamma": correlation,
    }


def dunn_scores(distances, member, groups, centroids):
    sizes, nearest = np.bincount(member), per_cluster(np.min, distances, groups)
    greatest = per_cluster(np.max, per_cluster(np.max, distances, groups).T, groups)
    sums = per_cluster(np.sum, per_cluster(np.sum, distances, groups).T, groups)
    one_way = per_cluster(np.max, nearest.T, groups)
    separations = {
        "1": per_cluster(np.min, nearest.T, groups),
        "2": greatest,
        "3": sums / np.outer(sizes, sizes),
        "6": np.maximum(one_way, one_way.T),
    }
    diameters = {"1": greatest.diagonal(), "2": sums.diagonal() / np.maximum(1, sizes * (sizes - 1))}
    if centroids is not None:
        separations |= centroids.separations()
        diameters["3"] = 2 * centroids.spreads
    gaps = np.sort(to_others(nearest, member))
    return {
        "min_separation": gaps[0],
        "max_diameter": diameters["1"].max(),
        "separation_index": gaps[: max(1, len(gaps) // 10)].mean(),
    } | {
        f"gdi{above[0]}{below}{above[1:]}": off_diagonal(separation).min() / diameter.max()
        for above, separation in separations.items()
        for below, diameter in diameters.items()
    }


def rank_scores(distances, levels, member):
    within, between = map(np.sort, split_pairs(levels, member))
    concordant = np.longdouble(np.searchsorted(within, between, side="left").sum())
    discordant = np.longdouble(np.searchsorted(between, within, side="left").sum())
    n_pairs, mixed = len(within) + len(between), len(within) * len(between)
    combinations = np.longdouble(n_pairs * (n_pairs - 1) // 2)

    within, between = split_pairs(distances, member)
    ordered = np.sort(np.concatenate([within, between]))
    lowest, highest = ordered[: len(within)], ordered[-len(within) :]
    return {
        "c_index": (np.sort(within) - lowest).sum() / (highest - lowest).sum(),
        "gamma": (concordant - discordant) / (concordant + discordant),
        "g_plus": discordant / combinations,
        "tau": (concordant - discordant) / np.sqrt(mixed * combinations),
        "anosim_r": (concordant - discordant) / mixed,
    }


def neighbour_scores(levels, member):
    self_first = np.where(np.eye(len(member), dtype=bool), -np.inf, levels)
    foreign = member[np.argsort(self_first, axis=1, kind="stable")[:, 1:]] != member[:, None]
    found = {"connectivity": np.nan, "wcnn": np.nan}
    if len(member) > CONNECTIVITY_NEIGHBOURS:
        places = np.arange(CONNECTIVITY_NEIGHBOURS)
        found["connectivity"] = (foreign[:, places] / (places + 1)).sum()
    if np.bincount(member).min() > WCNN_NEIGHBOURS:
        found["wcnn"] = (~foreign[:, :WCNN_NEIGHBOURS]).mean()
    return found


def medoid_scores(distances, member, groups, medoids):
    n, k = len(member), len(groups)
    to_medoids = distances[:, medoids]
    own = to_medoids[np.arange(n), member]
    nearest, second = np.sort(to_medoids, axis=1)[:, :2].T
    widths = contrast(own, to_others(to_medoids, member))
    unexplained, total = (own**2).sum(), (distances[first_least(distances.sum(axis=1))] ** 2).sum()
    return {
        "medoid_silhouette": np.where(nearest == 0, 1, 1 - nearest / second).mean(),
        "medoid_silhouette_labelled": np.where(np.bincount(member)[member] > 1, widths, 0).mean(),
        "calinski_harabasz_medoid": ((total - unexplained) / (k - 1)) / (unexplained / (n - k)),
    }


def kruskal(*keys):
    """The two ends of each edge of the spanning tree, with edges ordered by these squares, then by rows."""
    lower, higher = np.triu_indices(len(keys[0]), 1)
    order = np.lexsort([higher, lower, *(key[lower, higher] for key in reversed(keys))])
    component, edges = list(range(len(keys[0]))), []
    for i, j in zip(lower[order].tolist(), higher[order].tolist(), strict=True):
        if component[i] != component[j]:
            component = [component[i] if name == component[j] else name for name in component]
            edges.append((i, j))
    return np.array(edges, int).reshape(-1, 2).T


def longest_edge(distances):
    first, second = kruskal(distances)
    return distances[first, second].max(initial=0)


def core_distances(distances, features):
    """For the rows of one cluster. They are 0 if all its rows are the same point."""
    positive = np.where(distances > 0, distances, np.inf)
    least = positive.min(axis=1)
    mean_power = ((least[:, None] / positive) ** features).sum(axis=1) / (len(distances) - 1)
    return np.where(np.isfinite(least), least * mean_power ** (-1 / np.longdouble(features)), 0)


def reaches(distances, cores):
    return np.maximum(distances, np.maximum.outer(cores, cores))


def density_tree(levels, cores):
    # A core distance is a rounded power, so it ties with the cores and the distances that it nearly equals.
    cores, distinct = merge_ties(cores, TIE), np.unique(levels)
    closest = distinct[np.abs(distinct - cores[:, None]).argmin(axis=1)]
    cores = np.where(np.abs(closest - cores) <= TIE * cores, closest, cores)
    return kruskal(reaches(levels, cores), np.minimum.outer(cores, cores), levels)


def dbcv(distances, levels, groups, features, n_with_noise):
    if min(map(len, groups)) < 3:
        return np.nan
    cores = np.zeros(len(distances), np.longdouble)
    for group in groups:
        cores[group] = core_distances(inside(distances, group), features)
    reach = reaches(distances, cores)
    trees = [group[density_tree(inside(levels, group), cores[group])] for group in groups]
    inner = np.bincount(np.hstack(trees).ravel()) >= 2
    total = 0
    for group, (first, second) in zip(groups, trees, strict=True):
        weights, joins_inner = reach[first, second], inner[first] & inner[second]
        sparseness = (weights[joins_inner] if joins_inner.any() else weights).max()
        separation = reach[np.ix_(group[inner[group]], np.setdiff1d(np.flatnonzero(inner), group))].min()
        total += len(group) * contrast(sparseness, separation)
    return total / n_with_noise
