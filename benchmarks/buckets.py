"""How far buckets raise the ceiling for at most K clusters over its value from sorted rows."""

from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.datasets import make_blobs

import sklearn_silbound as sb
from sklearn_silbound._core.thresholds import THRESHOLDS

N_ROWS = 6000
MAX_CLUSTERS = (2, 10, 100, 1000)


def data_sets() -> Iterator[tuple[str, Any]]:
    rng = np.random.default_rng(0)
    yield "blobs", make_blobs(N_ROWS, 32, centers=20, cluster_std=2, random_state=0)[0]
    yield "tight blobs", make_blobs(N_ROWS, 2, centers=20, cluster_std=0.01, random_state=0)[0]
    yield "uniform", rng.uniform(size=(N_ROWS, 2))
    yield "skewed", rng.lognormal(size=(N_ROWS, 10))
    yield "heavy tails", rng.standard_cauchy(size=(N_ROWS, 5))
    yield "counts", rng.poisson(3, size=(N_ROWS, 16))


def excess(X: Any, max_clusters: int) -> float:
    from_buckets = sb.silhouette_bound(X, max_clusters=max_clusters)
    with patch.object(THRESHOLDS, "buckets", N_ROWS + 1):
        from_sorted = sb.silhouette_bound(X, max_clusters=max_clusters)
    return from_buckets - from_sorted


def main() -> None:
    print(f"{'K':<12}" + "".join(f"{k:>10}" for k in MAX_CLUSTERS))
    for name, X in data_sets():
        print(f"{name:<12}" + "".join(f"{excess(X, k):10.1e}" for k in MAX_CLUSTERS))


if __name__ == "__main__":
    main()
