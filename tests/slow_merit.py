"""`merit` and its terms, on the full matrix with its noise rows. Independent of the package."""

import numpy as np


def path_distances(distances):
    cores = np.sort(distances + np.diag(np.full(len(distances), np.inf)))[:, :-1][:, :5].max(axis=1)
    paths = np.maximum(distances, np.maximum.outer(cores, cores))
    for via in range(len(paths)):
        paths = np.minimum(paths, np.maximum.outer(paths[via], paths[via]))
    np.fill_diagonal(paths, 0)
    return paths


def widths(distances, labels):
    """Of every row, with 0 for noise."""
    found, clusters = np.zeros(len(labels)), np.unique(labels[labels != -1])
    sums = np.column_stack([distances[:, labels == each].sum(axis=1) for each in clusters])
    sizes = (labels[:, None] == clusters).sum(axis=0)
    for row in np.flatnonzero(labels != -1):
        own = clusters == labels[row]
        if sizes[own][0] > 1:
            near, far = (sums[row, own] / (sizes[own] - 1))[0], (sums[row] / sizes)[~own].min()
            found[row] = (far - near) / max(far, near) if max(far, near) else 0
    return found


def modularity_and_leak(levels, labels):
    links = np.argsort(levels + np.diag(np.full(len(levels), np.inf)), kind="stable")[:, :-1][:, :10]
    stays = (labels[links] == labels[:, None]) & (labels[:, None] != -1)
    clusters = [labels == each for each in np.unique(labels[labels != -1])]
    leaks = [np.sqrt((~stays[rows]).mean() / (1 - rows.mean())) for rows in clusters]
    return stays.mean() - sum(rows.mean() ** 2 for rows in clusters), np.mean(leaks)


def merit_scores(distances, levels, labels):
    """`levels` are the distances with their ties merged."""
    distances = np.asarray(distances, float)
    paths = path_distances(distances)
    clusters, sizes = np.unique(labels[labels != -1], return_counts=True)
    sound = clusters[sizes >= min(10, sizes.mean() / 3)]
    counted, merit = np.where(np.isin(labels, sound), labels, -1), -0.35
    if len(sound) > 1:
        (modularity, leak), along = modularity_and_leak(levels, counted), widths(paths, counted)
        gap, fit = np.clip(along / 0.3, -1, 1).mean(), max(along.mean(), widths(distances, counted).mean())
        merit = modularity * (0.6 + gap) + 0.7 * fit - 0.35 * leak
    return {
        "merit": merit,
        "path_silhouette": widths(paths, labels).mean(),
        "modularity": modularity_and_leak(levels, labels)[0],
    }
