"""Partitions to start from, on a small matrix. Row p of `columns` holds the distances to p."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from .._core.jit import helper, summing_kernel
from .._core.types import Floats, Ints

_STEPS = 6


@summing_kernel
def sum_columns(columns: Floats, labels: Ints, weights: Floats, n_clusters: int) -> Floats:
    """Return each point's weighted sum of distances to each cluster, as sums[cluster, point]."""
    sums = np.zeros((n_clusters, columns.shape[1]))
    for p in range(len(columns)):
        row, column, w = sums[labels[p]], columns[p], weights[p]
        for i in range(len(row)):
            row[i] += w * column[i]
    return sums


@helper
def _seed(columns: Floats, weights: Floats, draws: Floats, labels: Ints) -> None:
    """Draw centres by weight times squared distance to the nearest one so far."""
    n, nearest, odds = len(labels), np.empty(len(labels)), weights.copy()
    for c in range(len(draws)):
        total = top = 0.0
        for i in range(n):
            total += odds[i]
        centre, left = -1, draws[c] * total
        for i in range(n):
            if odds[i] > 0 and (centre < 0 or left >= 0):
                centre, left = i, left - odds[i]
        for i in range(n):
            if c == 0 or (nearest[i] >= 0 and columns[centre, i] < nearest[i] * (1 - 1e-12)):
                nearest[i], labels[i] = columns[centre, i], c
        nearest[centre], labels[centre] = -1.0, c
        for i in range(n):
            top = max(top, nearest[i])
        for i in range(n):
            odds[i] = (
                weights[i] * (nearest[i] / top if top else 1.0) ** 2 if nearest[i] >= 0 else 0.0
            )


@summing_kernel
def means_like(columns: Floats, weights: Floats, draws: Floats) -> tuple[Ints, float]:
    """Return a k-means-like partition with a cluster for each uniform draw, and its scatter.

    A point goes to the cluster with the least mean distance, less half of the mean within it.
    Between squared Euclidean distances, that is the squared distance to the centroid.
    """
    n, n_clusters, scatter = len(weights), len(draws), 0.0
    labels, counts, sizes = np.empty(n, np.intp), np.zeros(n_clusters), np.zeros(n_clusters)
    _seed(columns, weights, draws, labels)
    sums = sum_columns(columns, labels, weights, n_clusters)
    best = np.empty(n)
    targets = labels.copy()
    for i in range(n):
        counts[labels[i]] += 1
        sizes[labels[i]] += weights[i]
    for _ in range(_STEPS):
        scatter, moved = 0.0, False
        for c in range(n_clusters):
            within, share = 0.0, 1 / sizes[c]
            for i in range(n):
                within += weights[i] * sums[c, i] * share if labels[i] == c else 0.0
            scatter += within
            for i in range(n):
                value = (sums[c, i] - within / 2) * share
                if c == 0 or value < best[i] - 1e-12 * abs(best[i]):
                    best[i], targets[i] = value, c
        for p in range(n):
            own, target, w = labels[p], targets[p], weights[p]
            if target != own and counts[own] > 1:
                for c, sign in ((own, -1.0), (target, 1.0)):
                    row, column = sums[c], columns[p]
                    for i in range(n):
                        row[i] += sign * w * column[i]
                    counts[c] += sign
                    sizes[c] += sign * w
                labels[p], moved = target, True
        if not moved:
            break
    return labels, scatter


def trees(columns: Floats, methods: tuple[str, ...]) -> list[Floats]:
    """Return a hierarchy for each linkage method, of the distances made symmetric."""
    pairs = squareform(columns + columns.T, checks=False)
    # In single precision, so that ties do not hang on the last bits of a distance.
    pairs = (pairs / (pairs.max() or 1)).astype(np.float32)
    return [linkage(pairs, method) for method in methods]


def cut(tree: Floats, n_clusters: int) -> Ints:
    """Undo the last merges, whatever their ties."""
    n = len(tree) + 1
    parents = np.arange(2 * n - 1)
    parents[tree[: n - n_clusters, :2].astype(np.intp)] = np.arange(n, 2 * n - n_clusters)[:, None]
    for _ in range(n.bit_length()):
        parents = parents[parents]
    return np.unique(parents[:n], return_inverse=True)[1]
