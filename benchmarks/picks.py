"""Judge `best` beside single indices, by the adjusted Rand index of its pick with the known groups.

`merit` was not tuned on the default seed. It takes some minutes.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from suites import SUITES, Case, adjusted_rand, make_case, on_offer
from tables import header, row

import gpu_clustereval as ce
from gpu_clustereval.results.advice.picking import has_tiny_cluster

SINGLE = ["silhouette_covered", "calinski_harabasz", "dbcv", "path_silhouette", "modularity"]
SETS = {"shapes": 68, "mixtures": 48}  # and 16 of each other suite


def picks(result: ce.Comparison) -> Iterator[tuple[str, str]]:
    """Single indices get the help of passing over tiny clusters."""
    yield "`merit`", result.best()
    yield "`silhouette_covered` over all labelings", result.best("silhouette_covered")
    sound = {
        name: each for name, each in result.items() if each.n_clusters > 1 and not has_tiny_cluster(each)
    }
    for index in SINGLE:
        if index in next(iter(result.values())):
            scores = {
                name: np.nan_to_num(each[index], nan=-np.inf) for name, each in (sound or result).items()
            }
            yield f"`{index}`", max(scores, key=scores.get)


def judge(case: Case) -> Iterator[tuple[str, bool, float]]:
    """Each rule, whether only k-means was on offer, and how right its pick is."""
    labelings = on_offer(case)
    right = {name: adjusted_rand(case, labels) for name, labels in labelings.items()}
    result = ce.compare(case.X, labelings, metric=case.metric, indices=["merit", *SINGLE])
    kmeans = ce.Comparison({name: each for name, each in result.items() if name.startswith("kmeans")})
    for offered in (result, kmeans):
        for rule, name in (*picks(offered), ("The best on offer", max(offered, key=right.get))):
            yield rule, offered is kmeans, right[name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--only", choices=SUITES, action="append", help="just this suite; may be repeated")
    parser.add_argument("--sets", type=int, help="of each suite")
    parser.add_argument("--rows", type=int, help="of each set, in place of 150 to 1,500")
    arguments = parser.parse_args()
    for place, suite in enumerate(arguments.only or SUITES):
        found = defaultdict(lambda: ([], []))
        count = arguments.sets or SETS.get(suite, 16)
        for number in range(count):
            for rule, only_kmeans, right in judge(make_case(suite, number, arguments.seed, n=arguments.rows)):
                found[rule][only_kmeans].append(right)
        if not place:
            print(header("Suite", "Sets", *found))
        cells = (f"{np.mean(of_all):.2f} ({np.mean(of_kmeans):.2f})" for of_all, of_kmeans in found.values())
        print(row(suite, count, *cells), flush=True)


if __name__ == "__main__":
    main()
