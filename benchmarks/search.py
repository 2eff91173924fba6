"""Set SilhouetteClustering beside PAMSIL and FasterMSC, in ASW, time and adjusted Rand index."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import kmedoids
import numpy as np
from sklearn import datasets, metrics
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

import sklearn_silbound as sb

from .paper import references
from .timing import describe_machine, peak_megabytes, seconds

#: PAMSIL takes cubic time.
MOST_FOR_PAMSIL = 600


def real_sets(folder: Path | None) -> Iterator[tuple[str, Any, Any, int, str]]:
    for row, arrays in references(folder) if folder else []:
        yield row["name"], arrays["X"], arrays.get("y"), int(row["n_clusters"]), row["metric"]
    X, y = datasets.load_digits(return_X_y=True)
    yield "digits, first 300", X[:300], y[:300], 10, "euclidean"
    yield "digits 0 to 2", X[y < 3], y[y < 3], 3, "cosine"
    yield "diabetes", datasets.load_diabetes().data, None, 4, "cityblock"
    X, y = datasets.load_breast_cancer(return_X_y=True)
    yield "scaled breast cancer", scale(X), y, 2, "euclidean"


def by_medoids(method: Any, X: Any, k: int, metric: str = "euclidean") -> Any:
    return method(metrics.pairwise_distances(X, metric=metric), k, random_state=42).labels


def timed(call: Any) -> tuple[Any, float]:
    results: list[Any] = []
    elapsed = seconds(lambda: results.append(call()))
    return results[0], elapsed


def print_small(folder: Path | None, seeds: int) -> None:
    for name, X, y, k, metric in real_sets(folder):
        make = partial(sb.SilhouetteClustering, k, min_cluster_size=1, metric=metric, n_jobs=-1)
        fits = [timed(partial(make(random_state=seed).fit, X)) for seed in range(seeds)]
        widths, ours = [model.asw_ for model, _ in fits], np.median([time for _, time in fits])
        runs = {"k-means": KMeans(k, n_init=10, random_state=0).fit_predict(X)}
        line = f"{name:<21}ASW {min(widths):.4f} to {max(widths):.4f} in {ours * 1e3:4.0f} ms"
        if len(X) <= MOST_FOR_PAMSIL:
            runs["PAMSIL"], theirs = timed(partial(by_medoids, kmedoids.pamsil, X, k, metric))
            asw = sb.silhouette_score(X, runs["PAMSIL"], metric=metric)
            line += f"  PAMSIL {asw:.4f} in {theirs / ours:.0f}x"
        runs["ours"] = fits[0][0].labels_
        if y is not None:
            line += "  adjusted Rand: " + ", ".join(
                f"{run} {metrics.adjusted_rand_score(y, z):.2f}" for run, z in runs.items()
            )
        print(line, flush=True)


def refine(X: Any, k: int) -> tuple[float, float, float, float]:
    """Return the ASW of k-means and after refining it, the seconds, and the peak memory."""
    start = KMeans(k, n_init=1, random_state=0).fit_predict(X)
    model = sb.SilhouetteClustering(init=start, random_state=0, n_jobs=-1)
    peak = peak_megabytes(partial(model.fit, X))
    return sb.silhouette_score(X, start), model.asw_, seconds(partial(model.fit, X)), peak


def print_large(folder: Path | None) -> None:
    X = datasets.make_blobs(10_000, 32, centers=20, cluster_std=8, random_state=0)[0]
    before, after, ours, peak = refine(X, 20)
    labels, theirs = timed(partial(by_medoids, kmedoids.fastermsc, X, 20))
    print(
        f"10,000 blobs that overlap: {before:.4f} to {after:.4f} in {ours:.2f} s and "
        f"{peak:.0f} MB. FasterMSC {sb.silhouette_score(X, labels):.4f} in {theirs / ours:.1f}x"
    )
    if folder:
        letter = np.load(folder / "letter.npz")
        X = letter["X"].astype(float)
        before, after, ours, peak = refine(X, 26)
        score = seconds(partial(metrics.silhouette_score, X, letter["y"]))
        print(
            f"20,000 letters: {before:.4f} to {after:.4f} ({after / before - 1:+.0%}) in "
            f"{ours:.1f} s, {ours / score:.1f}x scikit-learn's silhouette_score, in {peak:.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="holds paper.csv and its .npz files")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    print(describe_machine())
    print_small(arguments.folder, arguments.seeds)
    print_large(arguments.folder)


if __name__ == "__main__":
    main()
