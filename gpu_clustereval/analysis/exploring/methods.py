"""The clusterers of scikit-learn and SciPy that `explore` runs. Each gives every row a label."""

import warnings
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from ...backends.cpu.blas import serial_blas
from ...support import Floats, Integers
from ..cuts import cuts
from .coordinates import sample_rows

METHODS = ("kmeans", "ward", "hdbscan", "single")  # the first of a tie wins
STARTS = 5  # of k-means
START_ROWS = 20_000
FINAL_STEPS = 50  # on all rows, after the starts on a sample
# Finer groups are left to the others: HDBSCAN's coarse labelings of real data win wrongly.
HDBSCAN_SHARE = 0.15
HDBSCAN_NEIGHBOURS = 5


class Candidate(NamedTuple):
    method: str
    k: int | None  # hdbscan finds its own

    @property
    def name(self) -> str:
        return self.method if self.k is None else f"{self.method}, k={self.k}"


class Clusterers:
    """Runs any candidate on one set of points. Those of a method share its tree."""

    def __init__(self, points: Floats, seed: int, n_jobs: int | None = None):
        self._points, self._seed, self._sample = points, seed, sample_rows(len(points), seed)
        self._trees: dict[str, Floats] = {}
        # scikit-learn adds up its threads' sums in any order, which changes no bit only for two.
        self._threads = 1 if n_jobs == 1 or len(points) <= START_ROWS else 2

    @cached_property
    def n_distinct(self) -> int:
        """Of the sampled rows. More clusters than that would part equal ones."""
        return len(np.unique(self._points[self._sample].round(12), axis=0))

    def labels(self, candidate: Candidate) -> Integers:
        """Clusters are numbered from 0, the largest first."""
        method, k = candidate
        if k is None:
            found = self._hdbscan()[self._nearest_sampled]
        elif method == "kmeans":
            found = self._kmeans(min(k, self.n_distinct))
        else:
            found = self._cut(method, min(k, self.n_distinct))[self._nearest_sampled]
        _, firsts, codes, sizes = np.unique(found, return_index=True, return_inverse=True, return_counts=True)
        return np.argsort(np.lexsort((firsts, -sizes)))[codes]

    def _kmeans(self, k: int) -> Integers:
        from sklearn.cluster import KMeans

        rows = sample_rows(len(self._points), self._seed, START_ROWS)
        with serial_blas(), _openmp().limit(limits=self._threads), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Number of distinct clusters")  # callers count them
            fitted = KMeans(k, n_init=STARTS, random_state=self._seed).fit(self._points[rows])
            if len(rows) < len(self._points):
                fitted = KMeans(k, init=fitted.cluster_centers_, max_iter=FINAL_STEPS).fit(self._points)
        return fitted.labels_

    def _cut(self, method: str, k: int) -> Integers:
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import pdist

        if k == 1:
            return np.zeros(len(self._sample), np.intp)
        if method not in self._trees:
            self._trees[method] = linkage(pdist(self._points[self._sample]), method)
        return cuts(self._trees[method], k)[k]

    def _hdbscan(self) -> Integers:
        from sklearn.cluster import HDBSCAN

        points = self._points[self._sample]
        least = max(HDBSCAN_NEIGHBOURS, round(HDBSCAN_SHARE * len(points)))
        if len(points) < 2 * least:
            return np.zeros(len(points), np.intp)
        labels = HDBSCAN(least, min_samples=HDBSCAN_NEIGHBOURS, copy=True).fit_predict(points)
        noise = labels < 0
        if noise.any() and not noise.all():
            labels[noise] = labels[~noise][_nearest(points[noise], points[~noise])]
        return labels

    @cached_property
    def _nearest_sampled(self) -> Integers:
        """For each row, the place in the sample whose label it takes."""
        places = np.arange(len(self._sample))
        if len(places) == len(self._points):
            return places
        nearest = _nearest(self._points, self._points[self._sample])
        nearest[self._sample] = places
        return nearest


@cache
def _openmp() -> ThreadpoolController:
    """Found on first use, when scikit-learn has loaded it."""
    return ThreadpoolController().select(user_api="openmp")


def _nearest(points: Floats, among: Floats) -> Integers:
    from sklearn.metrics import pairwise_distances_argmin

    return pairwise_distances_argmin(points, among)
