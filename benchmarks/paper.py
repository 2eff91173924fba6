"""Reproduce Sträng and Dinh's experiments, with our search and ceilings beside theirs.

Published figures are in brackets. The error after each ceiling is the worst-case relative error,
1 - ASW / ceiling. UB_m is taken at the run's own smallest cluster.
"""

import argparse
import csv
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import kmedoids
import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import StandardScaler

import sklearn_silbound as sb

#: Samples, features, centres and deviation of make_blobs, with the published ASW and UB.
SYNTHETIC = {
    (400, 64, 5, 6): (0.249, 0.376),
    (400, 64, 2, 2): (0.673, 0.673),
    (400, 128, 7, 3): (0.522, 0.566),
    (10_000, 32, 20, 2): (0.626, 0.774),
}
#: PAMSIL takes cubic time, and FastMSC is slow with very many clusters.
MOST_FOR_PAMSIL, MOST_CLUSTERS_FOR_MEDOIDS = 400, 100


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
    X = make_blobs(20_000, 64, centers=1000, cluster_std=4, random_state=0)[0]
    yield DataSet("generated, 1,000 clusters (not the ALOI images)", X, 1000)


def references(folder: Path) -> Iterator[tuple[dict[str, str], Any]]:
    with (folder / "paper.csv").open() as file:
        for row in csv.DictReader(file):
            yield row, np.load(folder / f"{row['name']}.npz")


def from_folder(folder: Path) -> Iterator[DataSet]:
    for row, arrays in references(folder):
        keys = {"asw": "paper_asw", "bound": "paper_ub", "bound_m": "paper_ub_m"}
        published = {name: float(row[key]) for name, key in keys.items()}
        yield DataSet(
            row["name"], arrays["X"], int(row["n_clusters"]), row["metric"], published=published
        )


def cluster(data: DataSet) -> dict[str, Any]:
    runs = {}
    if data.metric == "euclidean":
        n_init = 10 if data.k <= MOST_CLUSTERS_FOR_MEDOIDS else 1
        runs["k-means"] = KMeans(data.k, n_init=n_init, random_state=0).fit_predict(data.X)
    if data.k <= MOST_CLUSTERS_FOR_MEDOIDS:
        D = pairwise_distances(data.X, metric=data.metric)
        runs["FastMSC"] = kmedoids.fastmsc(D, data.k, random_state=42).labels
        if len(D) <= MOST_FOR_PAMSIL:
            runs["PAMSIL"] = kmedoids.pamsil(D, data.k, random_state=42).labels
    search = sb.SilhouetteClustering(data.k, min_cluster_size=1, metric=data.metric, random_state=0)
    if data.k <= MOST_CLUSTERS_FOR_MEDOIDS:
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


def print_differences(folder: Path) -> None:
    print("\nOurs less the references of paper.csv")
    for row, arrays in references(folder):
        K = {"max_clusters": int(row["n_clusters"])}
        m = {"min_cluster_size": int(row["min_cluster_size"])}
        limits: dict[str, Any] = {"paper_ub": {}, "paper_ub_m": m, "ub_k": K, "ub_k_m": K | m}
        if "pamsil" in arrays:
            sizes = {"cluster_sizes": np.unique(arrays["pamsil"], return_counts=True)[1]}
            limits |= {"ub_sizes": sizes, "ub_macro": sizes | {"average": "macro"}}
        line = f"  {row['name']:<12}"
        for key, limit in limits.items():
            ours = sb.silhouette_bound(arrays["X"], metric=row["metric"], **limit)
            line += f"  {key} {ours - float(row[key]):+.0e}"
        print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, help="holds paper.csv and a .npz for each row"
    )
    folder = parser.parse_args().folder
    print(__doc__)
    for data in [*bundled(), *(from_folder(folder) if folder else [])]:
        print_runs(data)
    if folder:
        print_differences(folder)


if __name__ == "__main__":
    main()
