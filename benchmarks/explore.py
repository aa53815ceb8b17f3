"""Times `explore` on Gaussian blobs, or measures how well it finds known classes.

python benchmarks/explore.py 2000 20
python benchmarks/explore.py --classes FOLDER     each .npz file there holds X, y and metric
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

import gpu_clustereval as ce
from gpu_clustereval.analysis.exploring.methods import Clusterers


def adjusted_rand(classes, labels):
    return ce.agreement(classes, labels, indices="adjusted_rand")["adjusted_rand"]


def time_blobs(n_rows, n_features, spread):
    random = np.random.default_rng(0)
    classes = random.integers(10, size=n_rows)
    X = random.normal(size=(n_rows, n_features)) + spread * random.normal(size=(10, n_features))[classes]
    fits, labels = [], Clusterers.labels

    def timed(*arguments):
        began = time.perf_counter()
        found = labels(*arguments)
        fits.append(time.perf_counter() - began)
        return found

    Clusterers.labels = timed
    start = time.perf_counter()
    found = ce.explore(X)
    explored = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        found.save_report(Path(folder) / "report.html", X)
    total = time.perf_counter() - start
    print(f"{found.name}, adjusted Rand index {adjusted_rand(classes, found.labels):.3f}")
    print(f"explore {explored:.1f} s, {1 - sum(fits) / explored:.0%} of it outside the clusterers")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    print(f"with the report {total:.1f} s, peak memory {peak:.2f} GB")


def find_classes(folder):
    scores = []
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as data:
            found = ce.explore(data["X"], metric=str(data["metric"]))
            scores.append(adjusted_rand(data["y"], found.labels))
        print(f"{path.stem:16} {found.name:14} {scores[-1]:.3f}  groups: {found.null_test.clustered}")
    print(f"mean adjusted Rand index {np.mean(scores):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", type=int, nargs="?", default=2000)
    parser.add_argument("features", type=int, nargs="?", default=20)
    parser.add_argument("--spread", type=float, default=1.0, help="of the ten blobs' centres")
    parser.add_argument("--classes", type=Path)
    given = parser.parse_args()
    find_classes(given.classes) if given.classes else time_blobs(given.rows, given.features, given.spread)
