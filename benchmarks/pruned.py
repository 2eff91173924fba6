"""Time pruned Euclidean silhouettes beside scikit-learn's, and beside ours without pruning."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV

import sklearn_silbound as sb
from sklearn_silbound._core.thresholds import THRESHOLDS

from .datasets import fetch
from .timing import Call, best_times, describe_machine, peak_megabytes, seconds

N_ROWS = 20_000
#: The speed-ups over scikit-learn to reach: for each number of clusters, and in a grid search.
AIMS = {20: 30, 100: 60}
GRID_AIM = 25
#: A million points must take at most so many seconds, and megabytes beyond the data.
MILLION_SECONDS = 120
MILLION_MEGABYTES = 1000
#: Where pruning cannot help, the time may be this many times that without it. Noise is as large.
NO_SLOWER = 1.05


def data_sets(folder: Path | None) -> Iterator[tuple[str, Any]]:
    """Yield overlapping blobs, skewed data without clusters, and the letters if they are given."""
    yield "blobs, 32 columns", make_blobs(N_ROWS, 32, centers=20, cluster_std=6, random_state=0)[0]
    yield "skewed, 10 columns", np.random.default_rng(0).lognormal(size=(N_ROWS, 10))
    if letter := fetch(folder, "letter"):
        yield "letters, 16 columns", letter["X"].astype(float)


def kmeans_labels(X: Any, n_clusters: int) -> Any:
    return KMeans(n_clusters, max_iter=30, random_state=0).fit_predict(X)


def without_pruning(call: Call) -> Any:
    with patch.object(THRESHOLDS, "pruned_time", 0.0):
        return call()


def verdict(is_met: bool) -> str:
    return "" if is_met else "  MISSED"


def print_samples(args: argparse.Namespace) -> None:
    """Time `silhouette_samples` on k-means labels."""
    print(f"{'silhouette_samples, ms':<32}{'ours':>8}{'unpruned':>10}{'sklearn':>9}{'ratio':>8}")
    for name, X in data_sets(args.data):
        for n_clusters, aim in AIMS.items():
            labels = kmeans_labels(X, n_clusters)
            call = partial(sb.silhouette_samples, X, labels, n_jobs=args.n_jobs)
            peer_call = partial(metrics.silhouette_samples, X, labels)
            error = np.abs(call() - without_pruning(call)).max()
            calls = [call, partial(without_pruning, call), peer_call]
            ours, unpruned, peer = (1e3 * taken for taken in best_times(calls, args.rounds))
            print(
                f"{f'{name}, k = {n_clusters}':<32}{ours:8.1f}{unpruned:10.1f}{peer:9.0f}"
                f"{peer / ours:7.0f}x  aim {aim}x, off by {error:.0e}{verdict(peer >= aim * ours)}",
                flush=True,
            )


def scoring_seconds(X: Any, scorer: Any) -> float:
    """Return the time that a search over k from 2 to 40 spends in its scorer."""
    grid = {"n_clusters": range(2, 41)}
    model = KMeans(max_iter=30, random_state=0)
    search = GridSearchCV(model, grid, scoring=scorer, cv=sb.WholeData(), refit=False).fit(X)
    return search.cv_results_["mean_score_time"].sum()


def print_grid(args: argparse.Namespace) -> None:
    """Time the scoring in a grid search. `asw_scorer` takes the threads that BLAS would take."""

    def peer_scorer(model: KMeans, X: Any) -> float:
        return metrics.silhouette_score(X, model.labels_)

    print(f"{'GridSearchCV, seconds in scoring':<32}{'ours':>8}{'sklearn':>9}{'ratio':>8}")
    for name, X in data_sets(args.data):
        sb.silhouette_score(X, kmeans_labels(X, 20))
        ours = scoring_seconds(X, sb.asw_scorer)
        peer = scoring_seconds(X, peer_scorer)
        print(
            f"{name:<32}{ours:8.2f}{peer:9.1f}{peer / ours:7.0f}x  aim {GRID_AIM}x"
            f"{verdict(peer >= GRID_AIM * ours)}",
            flush=True,
        )


def unfavourable_cases() -> Iterator[tuple[str, Any, Any]]:
    """Yield data and labels on which pruning saves little or nothing."""
    rng = np.random.default_rng(0)
    for n, d in ((1000, 16), (4000, 16), (N_ROWS, 2), (N_ROWS, 32)):
        yield f"random labels, {n:,} x {d}", rng.normal(size=(n, d)), rng.integers(20, size=n)
    X = rng.normal(size=(N_ROWS, 16))
    for n_clusters in (2, 3, 5):
        yield f"{n_clusters} clusters, {N_ROWS:,} x 16", X, kmeans_labels(X, n_clusters)
    yield f"one giant cluster, {N_ROWS:,} x 16", X, kmeans_labels(X, 20) * (X[:, 0] > 1.3)
    yield "1,000 clusters, 5,000 x 16", X[:5000], kmeans_labels(X[:5000], 1000)
    for n, d in ((2000, 2000), (5000, 300), (10_000, 768)):
        X = rng.normal(size=(n, d))
        yield f"wide noise, {n:,} x {d:,}", X, kmeans_labels(X, 10)


def print_unfavourable(args: argparse.Namespace) -> None:
    """Show that the estimate keeps pruning away from where it would be slower."""
    print(f"{'unfavourable, ms':<32}{'ours':>8}{'unpruned':>10}{'ratio':>8}")
    for name, X, labels in unfavourable_cases():
        call = partial(sb.silhouette_samples, X, labels, n_jobs=args.n_jobs)
        call()
        ours, unpruned = best_times([call, partial(without_pruning, call)], args.rounds)
        print(
            f"{name:<32}{1e3 * ours:8.1f}{1e3 * unpruned:10.1f}{ours / unpruned:8.2f}"
            f"{verdict(ours <= NO_SLOWER * unpruned)}",
            flush=True,
        )


def print_million(args: argparse.Namespace) -> None:
    """Time every point of 1,000,000 x 32 in 30 blobs. A second run measures the memory."""
    X, labels = make_blobs(1_000_000, 32, centers=30, random_state=0)
    sb.silhouette_samples(X[:N_ROWS], labels[:N_ROWS])
    call = partial(sb.silhouette_samples, X, labels, n_jobs=args.n_jobs)
    taken = seconds(call)
    megabytes = peak_megabytes(call)
    is_met = taken <= MILLION_SECONDS and megabytes <= MILLION_MEGABYTES
    print(f"1,000,000 x 32, 30 blobs: {taken:.0f} s, {megabytes:.0f} MB{verdict(is_met)}")


GROUPS = {
    "samples": print_samples,
    "grid": print_grid,
    "unfavourable": print_unfavourable,
    "million": print_million,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="of the data sets")
    parser.add_argument(
        "--groups", nargs="+", choices=GROUPS, default=["samples", "grid", "unfavourable"]
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--n-jobs", type=int, default=-1)
    args = parser.parse_args()
    print(describe_machine())
    for group in args.groups:
        print()
        GROUPS[group](args)


if __name__ == "__main__":
    main()
