"""What a verdict's stability, labels and ceiling are worth, and how long it takes."""

import argparse
import random
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import igraph
import numpy as np
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import scale

import sklearn_silbound as sb

from .datasets import PAPER, fetch, sets_in
from .timing import describe_machine, seconds

#: Ward needs all pairs, so only so many of the letters are used.
LETTERS = 4000
NEIGHBOURS = 15
#: A cluster matches a class if their Jaccard index is above this.
MATCH = 0.75
#: The numbers of clusters whose limited ceilings are shown.
LIMITED = {"page_blocks": 5, "satimage": 6, "texture": 11, "pendigits": 10, "shuttle": 4}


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
    metrics = {name: published.metric for name, published in PAPER.items()}
    metrics |= dict.fromkeys(["zoo", "pbmc", "letter"], "euclidean")
    for name, metric in metrics.items():
        arrays = fetch(folder, name)
        if not arrays:
            continue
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


def print_harm(folder: Path) -> None:
    print(f"{'adjusted Rand index':<34}{'start':>7}{'advised':>9}{'best ASW':>10}{'moved':>7}")
    advised, highest = [], []
    for name, X, metric, classes, labels in starts(folder):
        verdict = sb.assess_clustering(X, labels, metric=metric, max_time=1, n_jobs=-1)
        before, after, best = (
            adjusted_rand_score(classes, one)
            for one in (labels, verdict.labels, verdict.certificate.labels)
        )
        moved = np.count_nonzero(verdict.labels != labels)
        print(f"{name:<34}{before:7.3f}{after:9.3f}{best:10.3f}{moved:7}", flush=True)
        advised.append(after - before)
        highest.append(best - before)
    for name, changes in (("the verdict's labels", advised), ("highest ASW", highest)):
        changed = [change for change in changes if change]
        print(
            f"{name}: {len(changed)} of {len(changes)} starts changed. The index moved by "
            f"{np.median(changes):+.3f} in the median of all, {np.median(changed):+.3f} in that of "
            f"the changed, and from {min(changes):+.3f} to {max(changes):+.3f}."
        )


def print_stability(folder: Path) -> None:
    """Run k-means at the true k and at twice that, up to 20."""
    rows = []
    for _, X, y in sets_in(folder, "labelled"):
        true_k = len(set(y))
        for k in {true_k, min(2 * true_k, 20)}:
            model = KMeans(k, n_init=3, random_state=0).fit(X)
            shared = contingency_matrix(model.labels_, y)
            union = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
            groups = sb.cluster_separation(X, model.labels_).groups
            rows += zip(
                (shared / union).max(axis=1) > MATCH,
                sb.silhouette_report(X, model.labels_).clusters().silhouette,
                sb.cluster_stability(X, model).values(),
                [(cluster,) in groups for cluster in range(k)],
                strict=True,
            )
    matches, silhouettes, stabilities, is_separated = map(np.array, zip(*rows, strict=True))
    for name, values in ("silhouette", silhouettes), ("stability", stabilities):
        print(f"AUC of the {name} for matching a class: {roc_auc_score(matches, values):.3f}")
    for separated, stable in product([True, False], repeat=2):
        chosen = matches[(is_separated == separated) & ((stabilities > 0.85) == stable)]
        print(f"  {separated=}, {stable=}: {chosen.sum()} of {len(chosen)} match")


def print_ceilings(folder: Path) -> None:
    wine = scale(load_wine().data)
    cases = {"wine": (wine, KMeans(3, n_init=5, random_state=0).fit_predict(wine))}
    if cells := fetch(folder, "pbmc"):
        cases["pbmc"] = cells["X"], cells["leiden"]
    for name, X, _ in sets_in(folder, "labelled"):
        if name in LIMITED:
            labels = KMeans(LIMITED[name], n_init=5, random_state=0).fit_predict(X[:1000])
            cases[name] = X[:1000], labels
    sb.assess_clustering(*cases["wine"])  # Compiles.
    for name, case in cases.items():
        start = perf_counter()
        default = sb.assess_clustering(*case).certificate
        taken = perf_counter() - start
        longer = sb.assess_clustering(*case, max_time=10).certificate
        print(
            f"{name:<12} limit {default.max_cluster_size}, quick ceiling {default.bound_k:.3f}, "
            f"default {default.bound:.3f} in {taken:.1f} s, with ten seconds {longer.bound:.4f}"
        )
    letter = fetch(folder, "letter")
    if not letter:
        return
    letters = letter["X"][:5000].astype(float)
    labels = KMeans(26, n_init=1, random_state=0).fit_predict(letters)
    sb.assess_clustering(letters, labels)  # Compiles.
    print(f"5,000 letters took {seconds(lambda: sb.assess_clustering(letters, labels)):.1f} s")


def print_large(n: int) -> None:
    """Twenty overlapping blobs and seven rare ones."""
    rare = [32, 40, 50, 60, 80, 100, 150]
    X, labels = make_blobs([(n - sum(rare)) // 20] * 20 + rare, 32, cluster_std=5, random_state=0)
    verdicts = []
    taken = seconds(lambda: verdicts.append(sb.assess_clustering(X, labels)))
    print(f"{verdicts[0]}\n{len(X):,} rows took {taken:.1f} s")


PARTS = {"stability": print_stability, "ceilings": print_ceilings, "labels": print_harm}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the data sets")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rows", type=int, nargs="*", default=[], help="time verdicts this large")
    arguments = parser.parse_args()
    print(describe_machine())
    for part in arguments.only:
        PARTS[part](arguments.folder)
    for n in arguments.rows:
        print_large(n)


if __name__ == "__main__":
    main()
