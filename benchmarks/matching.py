"""Times `match` against scikit-learn's adjusted_rand_score, and B-cubed against er-evaluation's.

pip install er-evaluation bcubed && python benchmarks/matching.py [--rows 1000000] [--clusters 400000]
"""

import argparse
from functools import partial

import bcubed
import numpy as np
import pandas as pd
from er_evaluation.metrics import b_cubed_precision, b_cubed_recall
from measure import describe_machine, peak_memory, race
from sklearn.metrics import adjusted_rand_score

import gpu_clustereval as ce

BCUBED = ["bcubed_precision", "bcubed_recall", "bcubed_f1"]


def labelings(n_rows, k):
    """Exactly k clusters, which are then renamed, with 5% of the rows moved at random."""
    rng = np.random.default_rng(0)
    before = rng.permutation(np.r_[np.arange(k), rng.integers(k, size=n_rows - k)])
    after = np.where(rng.random(n_rows) < 0.05, rng.integers(k, size=n_rows), before)
    return before, rng.permutation(k)[after]


def check_values():
    """Against the package bcubed. er-evaluation averages over classes, and so differs."""
    truth, labels = labelings(1000, 400)
    ours = ce.agreement(truth, labels, indices=BCUBED)
    sets = [{row: {label} for row, label in enumerate(side)} for side in (labels, truth)]
    theirs = bcubed.precision(*sets), bcubed.recall(*sets)
    np.testing.assert_allclose(list(ours.values()), [*theirs, bcubed.fscore(*theirs)], rtol=1e-12)
    print("Ours, and that of bcubed:", *theirs)
    print("er-evaluation:", peer_bcubed(pd.Series(truth), pd.Series(labels)))


def peer_bcubed(truth, labels):
    return b_cubed_precision(labels, truth), b_cubed_recall(labels, truth)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--clusters", type=int, default=400_000)
    options = parser.parse_args()
    print(describe_machine())
    check_values()

    numbers = labelings(options.rows, options.clusters)
    texts = [np.char.add("c", side.astype(str)).astype(object) for side in numbers]
    series = [pd.Series(side).rename_axis("id") for side in numbers]
    shuffled = series[0], series[1].sample(frac=1, random_state=0)
    rand = partial(adjusted_rand_score, *numbers)
    cases = {
        "match": (partial(ce.match, *numbers), rand, 5),
        "match, printed": (lambda: repr(ce.match(*numbers)), rand, 5),
        "match, of Series in two orders": (
            partial(ce.match, *shuffled),
            lambda: adjusted_rand_score(*shuffled[0].align(shuffled[1])),
            5,
        ),
        "match, of text": (partial(ce.match, *texts), partial(adjusted_rand_score, *texts), 2),
        "B-cubed": (partial(ce.agreement, *series, indices=BCUBED), partial(peer_bcubed, *series), 2),
    }
    print("| Case | Ours | The peer | Times as fast |\n|---|---|---|---|")
    for name, (*contestants, rounds) in cases.items():
        ours, theirs = (each.seconds for each in race(*contestants, rounds=rounds))
        print(f"| {name} | {ours:.3g} s | {theirs:.3g} s | {theirs / ours:.3g} |", flush=True)
    print(f"match takes {peak_memory(partial(ce.match, *numbers))[1]:.0f} MB beyond its input")


if __name__ == "__main__":
    main()
