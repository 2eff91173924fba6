"""Time every public call on data that no path was tuned to, in units of scikit-learn's score."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.cluster import KMeans

import sklearn_silbound as sb

from .datasets import fetch
from .timing import Call, best_times, describe_machine

#: Rows, columns and clusters.
SHAPES = [(150, 7, 4), (3000, 50, 12), (30_000, 5, 60), (30_000, 100, 8)]
#: A verdict and a certificate get no time to tune, which benchmarks/verdict.py measures.
NO_TIME = 0


def uneven_groups(n: int, d: int, k: int) -> Any:
    """Return stretched groups with heavy tails, of which some are far larger than others."""
    rng = np.random.default_rng(n + d)
    groups = rng.choice(k, n, p=rng.dirichlet(np.full(k, 2)))
    stretches = rng.lognormal(sigma=0.5, size=(k, d))
    centres = rng.normal(scale=3, size=(k, d))
    return centres[groups] + stretches[groups] * rng.standard_t(5, size=(n, d))


def data_sets(folder: Path | None) -> Iterator[tuple[Any, int, str]]:
    """Yield features with a number of clusters and a metric."""
    for n, d, k in SHAPES:
        yield uneven_groups(n, d, k), k, "euclidean"
    if texts := fetch(folder, "banking"):
        yield texts["X"], 77, "cosine"


def calls(X: Any, k: int, metric: str) -> Iterator[tuple[str, Call]]:
    """Yield each public call, with default settings where it has no time limit."""
    model = KMeans(k, random_state=0).fit(X)
    labels = model.labels_
    runs = {n: KMeans(n, random_state=0).fit_predict(X) for n in (k - 1, k, k + 1)}
    for function in (
        sb.silhouette_score,
        sb.silhouette_report,
        sb.estimate_silhouette,
        sb.cluster_separation,
    ):
        yield function.__name__, partial(function, X, labels, metric=metric)
    yield "silhouette_bound", partial(sb.silhouette_bound, X, metric=metric)
    yield "SilhouetteBound", partial(sb.SilhouetteBound(metric=metric).fit_transform, X)
    yield "asw_scorer", partial(sb.asw_scorer, model, X)
    yield "ratio_scorer", partial(sb.ratio_scorer, model, X)
    yield "compare_clusterings, 3 runs", partial(sb.compare_clusterings, X, runs, metric=metric)
    yield "asw_and_groups_scorer", partial(sb.asw_and_groups_scorer, model, X)
    yield "cluster_stability", partial(sb.cluster_stability, X, model)
    yield "silhouette_baseline", partial(sb.silhouette_baseline, X, model, metric=metric)
    search = sb.SilhouetteClustering(k, metric=metric, random_state=0)
    yield "SilhouetteClustering", partial(search.fit, X)
    yield "FeatureWeightedKMeans", partial(sb.FeatureWeightedKMeans(k, random_state=0).fit, X)
    untuned: dict[str, Any] = {"max_time": NO_TIME, "metric": metric}
    yield "certify_silhouette", partial(sb.certify_silhouette, X, k, **untuned)
    yield "assess_clustering", partial(sb.assess_clustering, X, labels, **untuned)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of the data sets")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", default="", help="run the calls whose names hold this text")
    args = parser.parse_args()
    print(describe_machine())
    for X, k, metric in data_sets(args.folder):
        n, d = X.shape
        labels = KMeans(k, random_state=0).fit_predict(X)
        peer = partial(metrics.silhouette_score, X, labels, metric=metric)
        [unit] = best_times([peer], args.rounds)
        print(f"\n{f'{n:,} x {d}, {k} clusters':<32}{'ms':>10}{'scores':>10}")
        for name, call in calls(X, k, metric):
            if args.only in name:
                [taken] = best_times([call], args.rounds)
                print(f"{name:<32}{1e3 * taken:10.1f}{taken / unit:10.2f}", flush=True)


if __name__ == "__main__":
    main()
