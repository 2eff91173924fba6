"""Set SilhouetteClustering beside PAMSIL and FasterMSC, in ASW, time and adjusted Rand index."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import kmedoids
import numpy as np
from sklearn import datasets, metrics
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

import sklearn_silbound as sb

from .cases import blobs
from .datasets import fetch, paper_sets
from .timing import describe_machine, peak_megabytes, seconds

#: PAMSIL takes cubic time.
MOST_FOR_PAMSIL = 600
PARTS = ["small", "refined", "large"]


class DataSet(NamedTuple):
    name: str
    X: Any
    classes: Any
    k: int
    metric: str = "euclidean"


class Refinement(NamedTuple):
    before: float
    after: float
    seconds: float
    megabytes: float


def real_sets(folder: Path | None) -> Iterator[DataSet]:
    for name, published, arrays in paper_sets(folder):
        yield DataSet(name, arrays["X"], arrays["y"], published.n_clusters, published.metric)
    iris = datasets.load_iris()
    yield DataSet("iris", iris.data, iris.target, 3)
    X, y = datasets.load_digits(return_X_y=True)
    yield DataSet("digits, first 300", X[:300], y[:300], 10)
    yield DataSet("digits 0 to 2", X[y < 3], y[y < 3], 3, "cosine")
    yield DataSet("diabetes", datasets.load_diabetes().data, None, 4, "cityblock")
    X, y = datasets.load_breast_cancer(return_X_y=True)
    yield DataSet("scaled breast cancer", scale(X), y, 2)


def by_medoids(method: Any, X: Any, k: int, metric: str = "euclidean") -> Any:
    """Return the labels of one of the kmedoids package's methods."""
    return method(metrics.pairwise_distances(X, metric=metric), k, random_state=42).labels


def timed(call: Any) -> tuple[Any, float]:
    """Return a call's result and its seconds."""
    results: list[Any] = []
    elapsed = seconds(lambda: results.append(call()))
    return results[0], elapsed


def print_small(folder: Path | None, seeds: int) -> None:
    """Search real data for exactly k clusters of any size, as PAMSIL does."""
    for name, X, classes, k, metric in real_sets(folder):
        make = partial(sb.SilhouetteClustering, k, min_cluster_size=1, metric=metric, n_jobs=-1)
        fits = [timed(partial(make(random_state=seed).fit, X)) for seed in range(seeds)]
        models, times = zip(*fits, strict=True)
        widths = [model.asw_ for model in models]
        ours = np.median(times)
        line = f"{name:<21}ASW {min(widths):.4f} to {max(widths):.4f} in {ours * 1e3:4.0f} ms"

        runs = {"k-means": KMeans(k, n_init=10, random_state=0).fit_predict(X)}
        if len(X) <= MOST_FOR_PAMSIL:
            runs["PAMSIL"], theirs = timed(partial(by_medoids, kmedoids.pamsil, X, k, metric))
            asw = sb.silhouette_score(X, runs["PAMSIL"], metric=metric)
            line += f"  PAMSIL {asw:.4f} in {theirs / ours:.0f}x"
        runs["ours"] = models[0].labels_
        if classes is not None:
            line += "  adjusted Rand: " + ", ".join(
                f"{run} {metrics.adjusted_rand_score(classes, labels):.2f}"
                for run, labels in runs.items()
            )
        print(line, flush=True)


def refine(X: Any, k: int) -> Refinement:
    """Refine the labels of k-means."""
    start = KMeans(k, n_init=1, random_state=0).fit_predict(X)
    model = sb.SilhouetteClustering(init=start, random_state=0, n_jobs=-1)
    peak = peak_megabytes(partial(model.fit, X))
    taken = seconds(partial(model.fit, X))
    return Refinement(sb.silhouette_score(X, start), model.asw_, taken, peak)


def print_refined(folder: Path | None) -> None:
    X, _ = datasets.make_blobs(10_000, 32, centers=20, cluster_std=8, random_state=0)
    before, after, ours, peak = refine(X, 20)
    labels, theirs = timed(partial(by_medoids, kmedoids.fastermsc, X, 20))
    print(
        f"10,000 blobs that overlap: {before:.4f} to {after:.4f} in {ours:.2f} s and "
        f"{peak:.0f} MB. FasterMSC {sb.silhouette_score(X, labels):.4f} in {theirs / ours:.1f}x"
    )
    if letter := fetch(folder, "letter"):
        X = letter["X"].astype(float)
        before, after, ours, peak = refine(X, 26)
        score = seconds(partial(metrics.silhouette_score, X, letter["y"]))
        print(
            f"20,000 letters: {before:.4f} to {after:.4f} ({after / before - 1:+.0%}) in "
            f"{ours:.1f} s, {ours / score:.1f}x scikit-learn's silhouette_score, in {peak:.0f} MB"
        )


def print_large(sizes: list[int]) -> None:
    """Search 20 blobs in 32 columns for 10 clusters, and time one score of the result beside it."""
    model = sb.SilhouetteClustering(10, random_state=0, n_jobs=-1)
    model.fit(blobs(6000)[0])  # Compiles every kernel.
    for n in sizes:
        X, _ = blobs(n)
        ours = seconds(partial(model.fit, X))
        score = seconds(partial(sb.silhouette_score, X, model.labels_, n_jobs=-1))
        print(
            f"{n:,} blobs, fresh: ASW {model.asw_:.4f} in {ours:.1f} s, "
            f"{ours / score:.1f}x our silhouette_score of the result",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of the data sets")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seeds", type=int, default=20, help="for the small data")
    parser.add_argument(
        "--sizes", nargs="+", type=int, default=[50_000, 200_000], help="of the large data"
    )
    arguments = parser.parse_args()
    print(describe_machine())
    if "small" in arguments.parts:
        print_small(arguments.folder, arguments.seeds)
    if "refined" in arguments.parts:
        print_refined(arguments.folder)
    if "large" in arguments.parts:
        print_large(arguments.sizes)


if __name__ == "__main__":
    main()
