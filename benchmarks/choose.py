"""How well each way of choosing k agrees with known classes, by the mean adjusted Rand index.

Every second set of a collection served to tune the rule. The others are reported beside all.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import Any

import kmedoids
import numpy as np
from joblib import Memory, Parallel, delayed
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, pairwise_distances
from sklearn.mixture import GaussianMixture

import sklearn_silbound as sb

from .datasets import fetch, sets_in
from .separation import families

METHODS = ("k-means", "Ward", "k-medoids")
MOST_CLUSTERS = 20
#: A mixture's covariances are diagonal in more columns than this.
MOST_FULL = 20


def range_of_k(X: Any) -> range:
    return range(2, min(MOST_CLUSTERS, len(X) // 5) + 1)


def sweep(X: Any, method: str, counts: Any) -> dict[int, Any]:
    """Return the labels for each k."""
    if method == "k-medoids":
        D = pairwise_distances(X)
        return {k: kmedoids.fasterpam(D, k, random_state=0, n_cpu=1).labels for k in counts}
    if method == "Ward":
        return {k: AgglomerativeClustering(k).fit_predict(X) for k in counts}
    return {k: KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in counts}


def peers(X: Any, true_k: int) -> dict[str, Any]:
    """Return the labels of the methods that need no sweep of ours."""
    covariance = "full" if X.shape[1] <= MOST_FULL else "diag"
    mixtures = [
        GaussianMixture(k, covariance_type=covariance, reg_covar=1e-3, random_state=0).fit(X)
        for k in range_of_k(X)
    ]
    return {
        "mixture's BIC": min(mixtures, key=lambda mixture: mixture.bic(X)).predict(X),
        "HDBSCAN": HDBSCAN(copy=True).fit_predict(X),
        "k-means, true k": sweep(X, "k-means", [true_k])[true_k],
    }


def choices(X: Any, labellings: dict[int, Any]) -> dict[str, Any]:
    """Return the labels that each rule picks from a sweep."""
    comparison = sb.compare_clusterings(X, {"run": labellings})
    table = comparison.to_frame()
    scores = {
        f"mean_test_{name}": table[name].astype(float) for name in sb.asw_and_groups_scorer.score
    }
    return {
        "highest ASW": comparison.best.labels,
        "recommended_index": comparison[sb.recommended_index(scores)].labels,
        "recommendation": comparison.recommendation.labels,
        "Calinski-Harabasz": max(labellings.values(), key=lambda y: calinski_harabasz_score(X, y)),
    }


def agreements(X: Any, y: Any, method: str, memory: Memory) -> dict[str, float]:
    known = y >= 0
    if method == "peers":
        picks = memory.cache(peers)(X, len(set(y[known])))
    else:
        picks = choices(X, memory.cache(sweep)(X, method, range_of_k(X)))
    return {rule: adjusted_rand_score(y[known], labels[known]) for rule, labels in picks.items()}


def print_agreements(folder: Path, methods: list[str], memory: Memory, n_jobs: int) -> None:
    for collection in "labelled", "artificial":
        sets = list(sets_in(folder, collection))
        for method in methods if sets else ():
            rows = Parallel(n_jobs)(delayed(agreements)(X, y, method, memory) for _, X, y in sets)
            by_rule = defaultdict(list)
            for row in rows:
                for rule, value in row.items():
                    by_rule[rule].append(value)
            print(f"{collection}, {method}: all {len(sets)} sets, and the held-out half")
            for rule, values in by_rule.items():
                print(f"  {rule:<20}{np.mean(values):.3f}  {np.mean(values[1::2]):.3f}", flush=True)
            if method != "peers":
                gains = np.subtract(by_rule["recommendation"], by_rule["highest ASW"])
                losses = [f"{sets[i][0]} {gains[i]:.2f}" for i in np.flatnonzero(gains < -0.02)]
                print(f"  gains on {np.sum(gains > 0.02)} sets, and loses on {losses}")


def claims_a_gap(cloud: Any, seed: tuple[int, int], memory: Memory) -> bool:
    X = cloud(np.random.default_rng(seed), 500) * 1.0
    counts = range(2, min(MOST_CLUSTERS, len(np.unique(X, axis=0))) + 1)
    comparison = sb.compare_clusterings(X, {"run": memory.cache(sweep)(X, "k-means", counts)})
    return "gaps separate" in comparison.recommendation.reason.lower()


def print_single_clouds(repeats: int, memory: Memory, n_jobs: int) -> None:
    clouds = [one for title, kinds in families() if "Single" in title for one in kinds.values()]
    claims = Parallel(n_jobs)(
        delayed(claims_a_gap)(cloud, (number, i), memory)
        for number, cloud in enumerate(clouds)
        for i in range(repeats)
    )
    print(f"Single clouds: the reason claims a gap in {sum(claims)} of {len(claims)} sweeps")


def print_texts(folder: Path, memory: Memory) -> None:
    texts = fetch(folder, "banking")
    if not texts:
        return
    X = texts["X"].astype(float)
    labellings = memory.cache(sweep)(X, "k-means", [10, 20, 40, 60, 80, 100, 150, 200])
    taken = sb.compare_clusterings(X, {"k-means": labellings}, metric="cosine").recommendation
    largest = np.bincount(taken.labels).max() / len(X)
    agreement = adjusted_rand_score(texts["y"], taken.labels)
    print(f"banking: {taken}\n  largest cluster {largest:.0%}, agreement {agreement:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the data sets")
    parser.add_argument("--methods", nargs="*", default=[*METHODS, "peers"])
    parser.add_argument("--repeats", type=int, default=3, help="sweeps for each kind of cloud")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the clusterings")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    memory = Memory(arguments.cache, verbose=0)
    print_agreements(arguments.folder, arguments.methods, memory, arguments.jobs)
    print_texts(arguments.folder, memory)
    print_single_clouds(arguments.repeats, memory, arguments.jobs)


if __name__ == "__main__":
    main()
