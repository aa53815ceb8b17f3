"""`merit` and its terms, on the full matrix with its noise rows. Independent of the package."""

import numpy as np


def path_distances(distances, core):
    cores = np.sort(distances + np.diag(np.full(len(distances), np.inf)))[:, :-1][:, :core].max(axis=1)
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


def modularity_and_leak(levels, labels, count):
    links = np.argsort(levels + np.diag(np.full(len(levels), np.inf)), kind="stable")[:, :-1][:, :count]
    stays = (labels[links] == labels[:, None]) & (labels[:, None] != -1)
    clusters = [labels == each for each in np.unique(labels[labels != -1])]
    leaks = [np.sqrt((~stays[rows]).mean() / (1 - rows.mean())) for rows in clusters]
    return stays.mean() - sum(rows.mean() ** 2 for rows in clusters), np.mean(leaks)


def merit_scores(distances, levels, labels):
    """`levels` are the distances with their ties merged."""
    distances = np.asarray(distances, float)
    clusters, sizes = np.unique(labels[labels != -1], return_counts=True)
    sound = clusters[sizes >= min(10, sizes.mean() / 3)]
    counted, links = np.where(np.isin(labels, sound), labels, -1), np.clip(len(labels) // 15, 2, 10)
    modularity, gap, fit, leak = 0, 0, 0, 1
    if len(sound) > 1:
        modularity, leak = modularity_and_leak(levels, counted, links)
        along = widths(path_distances(distances, min(3, links)), counted)
        gap, fit = np.clip(along / 0.4, -1, 1).mean(), max(along.mean(), widths(distances, counted).mean())
    return {
        "merit": modularity * (1 + gap) + fit - 0.2 * leak - 0.1 * (1 - len(sound) / len(clusters)),
        "path_silhouette": widths(path_distances(distances, 5), labels).mean(),
        "modularity": modularity_and_leak(levels, labels, 10)[0],
    }
