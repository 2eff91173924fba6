"""Reproduce Sträng and Dinh's experiments, with our search and ceilings beside theirs.

Published figures are in brackets. The error after each ceiling is the worst-case relative error,
1 - ASW / ceiling. UB_m is taken at the run's own smallest cluster.
"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import kmedoids
import numpy as np
import psutil
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches

import sklearn_silbound as sb

from .datasets import PIXELS, fetch, paper_sets
from .search import timed

#: Samples, features, centres and deviation of make_blobs, with the published ASW and UB.
SYNTHETIC = {
    (400, 64, 5, 6): (0.249, 0.376),
    (400, 64, 2, 2): (0.673, 0.673),
    (400, 128, 7, 3): (0.522, 0.566),
    (10_000, 32, 20, 2): (0.626, 0.774),
}
CITYBLOCK: dict[str, Any] = {"metric": "cityblock", "n_jobs": -1}
#: PAMSIL takes cubic time.
MOST_FOR_PAMSIL = 400


@dataclass
class DataSet:
    name: str
    X: Any
    k: int
    metric: str = "euclidean"
    #: The run that the published figures belong to, and those of asw, bound and bound_m.
    published_run: str = "PAMSIL"
    published: dict[str, float] = field(default_factory=dict)


def bundled() -> Iterator[DataSet]:
    for (n, d, k, std), (asw, bound) in SYNTHETIC.items():
        X = make_blobs(n, d, centers=k, cluster_std=std, random_state=0)[0]
        yield DataSet(
            f"{n}-{d}-{k}-{std}", X, k, "euclidean", "k-means", {"asw": asw, "bound": bound}
        )
    wine = StandardScaler().fit_transform(load_wine().data)
    yield DataSet("scaled wine", wine, 3, "cityblock", published={"asw": 0.315, "bound": 0.649})


def from_folder(folder: Path | None) -> Iterator[DataSet]:
    for name, paper, arrays in paper_sets(folder):
        published = {"asw": paper.asw, "bound": paper.bound, "bound_m": paper.bound_m}
        yield DataSet(name, arrays["X"], paper.n_clusters, paper.metric, published=published)


def cluster(data: DataSet) -> dict[str, Any]:
    runs = {}
    if data.metric == "euclidean":
        runs["k-means"] = KMeans(data.k, n_init=10, random_state=0).fit_predict(data.X)
    D = pairwise_distances(data.X, metric=data.metric)
    runs["FastMSC"] = kmedoids.fastmsc(D, data.k, random_state=42).labels
    if len(D) <= MOST_FOR_PAMSIL:
        runs["PAMSIL"] = kmedoids.pamsil(D, data.k, random_state=42).labels
    search = sb.SilhouetteClustering(data.k, min_cluster_size=1, metric=data.metric, random_state=0)
    runs["our search"] = search.fit_predict(data.X)
    return runs


def print_runs(data: DataSet) -> None:
    print(f"\n{data.name}: {len(data.X):,} points, k = {data.k}, {data.metric}")
    runs = cluster(data)
    if data.published and data.published_run not in runs:
        print(f"  {data.published_run} is too slow here. Published: {data.published}")
    for report in sb.compare_clusterings(data.X, runs, metric=data.metric, n_jobs=-1):
        published = data.published if report.name == data.published_run else {}
        line = f"  {report.name:<11}"
        for name, heading in (
            ("asw", "ASW"),
            ("bound", "UB"),
            ("bound_m", "UB_m"),
            ("bound_k", "UB_K"),
        ):
            value, theirs = getattr(report, name), published.get(name)
            line += f"{heading} {value:.3f} " + (f"[{theirs:.3f}] " if theirs else " " * 8)
            if name != "asw":
                line += f"error {1 - report.asw / value:.2f} "
                line += f"[{1 - published['asw'] / theirs:.2f}] " if theirs else " " * 7
        print(f"{line}m = {report.min_cluster_size}", flush=True)


def print_images(X: Any) -> None:
    """The paper has UB = 0.914 and, for 976 points or more, UB_m = 0.618, in other histograms."""
    print(f"\nALOI: {len(X):,} images in 27 bins, where the paper has 125, cityblock")
    limits: dict[str, Any] = {
        "UB": {},
        "UB_m for 1,000 points or more": {"min_cluster_size": 1000},
        "UB_K for 1,000 clusters": {"max_clusters": 1000},
    }
    for name, limit in limits.items():
        print(f"  {name} {sb.silhouette_bound(X, **CITYBLOCK, **limit):.3f}", flush=True)

    found = sb.certify_silhouette(X, 2, min_cluster_size=1000, max_time=120, **CITYBLOCK)
    print(
        f"  2 clusters of 1,000 or more: found {found.asw:.3f}, proved {found.bound:.3f}, a "
        f"shortfall of {found.gap:.1%} after {found.history[-1, 0]:.0f} s",
        flush=True,
    )
    # FasterMSC holds all distances in single precision, in at most half of the free memory.
    most_rows = math.isqrt(psutil.virtual_memory().available // 2 // 4)
    for n_rows in sorted({len(X), min(most_rows, len(X))}, reverse=True):
        print_search(X[np.sort(np.random.default_rng(0).permutation(len(X))[:n_rows])], most_rows)


def print_search(X: Any, most_for_peer: int) -> None:
    """Search for 1,000 clusters, beside FasterMSC if it can take so many rows."""
    model = sb.SilhouetteClustering(1000, random_state=0, **CITYBLOCK)
    runs = {"our search": lambda: model.fit_predict(X)}
    if len(X) <= most_for_peer:
        runs["FasterMSC"] = lambda: kmedoids.fastermsc(matrix_of(X), 1000, random_state=42).labels
    for name, run in runs.items():
        labels, taken = timed(run)
        asw = sb.silhouette_score(X, labels, **CITYBLOCK)
        print(
            f"  1,000 clusters of {len(X):,} rows, {name}: {asw:.3f} in {taken:.0f} s", flush=True
        )


def matrix_of(X: Any) -> Any:
    matrix = np.empty((len(X), len(X)), np.float32)
    for rows in gen_batches(len(X), 500):
        matrix[rows] = pairwise_distances(X[rows], X, **CITYBLOCK)
    return matrix


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of the data sets")
    folder = parser.parse_args().folder
    print(__doc__)
    for data in [*bundled(), *from_folder(folder)]:
        print_runs(data)
    if images := fetch(folder, "aloi"):
        print_images(images["X"] / PIXELS)


if __name__ == "__main__":
    main()
