"""How often the best ASW has the true k with and without rescaling, and the time beside KMeans."""

import argparse
from functools import partial
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.preprocessing import minmax_scale

import sklearn_silbound as sb

from .timing import best_times, describe_machine

KS = range(2, 9)
#: Uniform noise columns for each real one.
NOISE = {"none": 0, "half as many": 0.5, "as many": 1, "three times as many": 3}
METHODS = {
    "k-means": (KMeans, sb.asw_scorer),
    "rescaled": (sb.FeatureWeightedKMeans, sb.SilhouetteScorer("asw", space="rescaled")),
}


def best_k(method: str, X: Any) -> tuple[int, float]:
    kind, scorer = METHODS[method]
    scores = {k: scorer(kind(k, n_init=5, random_state=0).fit(X), X) for k in KS}
    return max(scores.items(), key=lambda item: item[1])


def standardised(X: Any) -> Any:
    """Centre each column and divide it by its range, as de Amorim and Hennig do."""
    return (X - X.mean(axis=0)) / np.ptp(X, axis=0)


def print_hits(sets: int) -> None:
    print(f"Of {sets} sets of 2 to 5 blobs in 4 or 8 columns, the best ASW has the true k in")
    print(f"  {'noise columns':<22}{'k-means':>9}{'rescaled':>10}{'not centred':>13}")
    for name, ratio in NOISE.items():
        found = []
        for seed in range(sets):
            k, d = 2 + seed % 4, (4, 8)[seed // 4 % 2]
            blobs = make_blobs(400, d, centers=k, cluster_std=1.5, random_state=seed)[0]
            noise = np.random.default_rng(seed).random((400, int(ratio * d)))
            X = standardised(np.hstack([blobs, noise]))
            runs = [("k-means", X), ("rescaled", X), ("rescaled", minmax_scale(X))]
            found.append([best_k(*run)[0] == k for run in runs])
        plain, rescaled, uncentred = np.sum(found, axis=0)
        print(f"  {name:<22}{plain:>9}{rescaled:>10}{uncentred:>13}", flush=True)


def print_no_clusters(sets: int) -> None:
    print("The median of the best ASW on data without clusters, and the k that it picks")
    for shape in ("uniform", "normal"):
        for method in METHODS:
            draws = (getattr(np.random.default_rng(seed), shape) for seed in range(sets))
            found = [best_k(method, standardised(draw(size=(400, 8)))) for draw in draws]
            ks, scores = zip(*found, strict=True)
            print(f"  {shape:<9}{method:<10}{np.median(scores):.3f}  k = {min(ks)} to {max(ks)}")


def print_times() -> None:
    print("Time over that of KMeans, with 10 starts each")
    for n, d, k, std in (300, 8, 3, 2), (5000, 20, 8, 5), (50_000, 10, 5, 4), (10_000, 200, 30, 9):
        X = make_blobs(n, d, centers=k, cluster_std=std, random_state=0)[0]
        fits = [partial(kind(k, n_init=10, random_state=0).fit, X) for kind, _ in METHODS.values()]
        plain, ours = best_times(fits, rounds=2)
        print(f"  {n:,} x {d}, k = {k}: {ours / plain:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=32)
    sets = parser.parse_args().sets
    print(describe_machine())
    print_hits(sets)
    print_no_clusters(sets // 4)
    print_times()


if __name__ == "__main__":
    main()
