"""The host's share of two GPU targets: whole calls on the CuPy backend, with all device work left out."""

import sys
import time
from functools import partial

import numpy as np
from hollow import Hollow, hollow_cupy

import gpu_clustereval as ce

CASES = [
    ("Condensed, n = 100,000", 100_000, (100_000 * 99_999 // 2,), "precomputed"),
    ("10,000,000 x 384, cosine", 10_000_000, (10_000_000, 384), "cosine"),
]


def main() -> None:
    sys.modules["cupy"] = hollow_cupy()
    for name, n, shape, metric in CASES:
        labels = Hollow(n, np.int64, contents=np.random.default_rng(0).permutation(n) % 100)
        call = partial(
            ce.silhouette_samples, Hollow(shape, np.float32), labels, metric=metric, backend="cupy"
        )
        times = []
        while len(times) < 5 or sum(times) < 1:
            start = time.thread_time()
            call()
            times.append(time.thread_time() - start)
        print(f"{name}: {1000 * min(times):.1f} ms")


if __name__ == "__main__":
    main()
