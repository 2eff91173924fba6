"""Whether a verdict's recommended labels harm, and how long a verdict on many rows takes."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import igraph
import numpy as np
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import sklearn_silbound as sb

from .paper import references
from .timing import describe_machine, seconds

#: Ward needs all pairs, so only so many of the letters are used.
LETTERS = 4000
NEIGHBOURS = 15


class Start(NamedTuple):
    name: str
    X: Any
    metric: str
    classes: Any
    labels: Any


def leiden(X: Any, metric: str, resolution: float) -> Any:
    """Cluster the graph of nearest neighbours, as is usual for single cells."""
    edges = np.column_stack(kneighbors_graph(X, NEIGHBOURS, metric=metric).nonzero())
    igraph.set_random_number_generator(random.Random(0))
    graph = igraph.Graph(len(X), edges.tolist()).simplify()
    return np.array(graph.community_leiden("modularity", resolution=resolution).membership)


def starts(folder: Path) -> Iterator[Start]:
    metrics = {row["name"]: row["metric"] for row, _ in references(folder)}
    metrics |= dict.fromkeys(["zoo", "pbmc", "letter"], "euclidean")
    for name, metric in metrics.items():
        arrays = np.load(folder / f"{name}.npz")
        X, classes = arrays["X"][:LETTERS].astype(float), arrays["y"][:LETTERS]
        k = len(set(classes))
        runs = {}
        for count in (k, k + 2):
            runs[f"k-means, {count}"] = KMeans(count, n_init=3, random_state=0).fit_predict(X)
            runs[f"Ward, {count}"] = AgglomerativeClustering(count).fit_predict(X)
        for resolution in (0.3, 1):
            runs[f"Leiden, {resolution}"] = leiden(X, metric, resolution)
        if "leiden" in arrays:
            runs["Leiden, as shipped"] = arrays["leiden"]
        for run, labels in runs.items():
            if len(set(labels)) > 1:
                yield Start(f"{name}: {run}", X, metric, classes, labels)


def print_harm(folder: Path, max_time: float) -> None:
    print(f"{'adjusted Rand index':<34}{'start':>7}{'advised':>9}{'best ASW':>10}{'moved':>7}")
    advised, highest = [], []
    for name, X, metric, classes, labels in starts(folder):
        verdict = sb.assess_clustering(X, labels, metric=metric, max_time=max_time, n_jobs=-1)
        before, after, best = (
            adjusted_rand_score(classes, one)
            for one in (labels, verdict.labels, verdict.certificate.labels)
        )
        moved = np.count_nonzero(verdict.labels != labels)
        print(f"{name:<34}{before:7.3f}{after:9.3f}{best:10.3f}{moved:7}", flush=True)
        advised.append(after - before)
        highest.append(best - before)
    for name, changes in (("recommended labels", advised), ("highest ASW", highest)):
        changed = [change for change in changes if change]
        print(
            f"{name}: {len(changed)} of {len(changes)} starts changed. The index moved by "
            f"{np.median(changes):+.3f} in the median of all, {np.median(changed):+.3f} in that of "
            f"the changed, and from {min(changes):+.3f} to {max(changes):+.3f}."
        )


def print_large(n: int) -> None:
    """Twenty overlapping blobs and seven rare ones."""
    rare = [32, 40, 50, 60, 80, 100, 150]
    X, labels = make_blobs([(n - sum(rare)) // 20] * 20 + rare, 32, cluster_std=5, random_state=0)
    verdicts = []
    taken = seconds(lambda: verdicts.append(sb.assess_clustering(X, labels)))
    print(f"{verdicts[0]}\n{len(X):,} rows took {taken:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="holds paper.csv and the .npz files")
    parser.add_argument("--max-time", type=float, default=1, help="for each start")
    parser.add_argument("--rows", type=int, nargs="*", default=[], help="time verdicts this large")
    arguments = parser.parse_args()
    print(describe_machine())
    if arguments.folder:
        print_harm(arguments.folder, arguments.max_time)
    for n in arguments.rows:
        print_large(n)


if __name__ == "__main__":
    main()
