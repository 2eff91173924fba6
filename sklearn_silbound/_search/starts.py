"""Partitions to start from, made on a small matrix whose row p holds the distances to point p.

OSil (Batool and Hennig, 2021) starts from the results of several clusterers, since no one of them
leads to the best ASW on all data. Here those are k-means, in a form that needs only distances, and
four kinds of hierarchical clustering.

A distance may differ in its last bits with the memory, the workers or the order of the rows. Values
are rounded before they are ranked, so that the search takes the same path all the same.
"""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from .._core.jit import helper, kernel, summing_kernel
from .._core.types import Floats, Ints
from .state import TIE

#: Single linkage cuts off the remotest points, which on data without clusters often scores best.
LINKAGES = ("average", "ward", "complete", "single")
#: A start need not converge, since the climb goes on from it.
_MOST_STEPS = 6
#: Stands for a centre's distance to the nearest centre, so that it keeps its own cluster.
_IS_CENTER = -1.0

DECIMALS = 9
_COARSE_TIE = 10.0**-DECIMALS


@summing_kernel
def add_columns(columns: Floats, labels: Ints, weights: Floats, sums: Floats) -> None:
    """Add to sums[cluster, i] the weighted distances from point i to some labelled points.

    Row p of `columns` holds the distances to a point with cluster labels[p] and weight weights[p].
    """
    for p in range(len(columns)):
        row = sums[labels[p]]
        column = columns[p]
        weight = weights[p]
        for i in range(len(row)):
            row[i] += weight * column[i]


@helper
def _pick(odds: Floats, draw: float) -> int:
    """Turn a uniform `draw` into a position, each with a chance in step with its `odds`."""
    total = 0.0
    for i in range(len(odds)):
        total += odds[i]
    left = draw * total
    picked = -1
    for i in range(len(odds)):
        if odds[i] > 0 and (picked < 0 or left >= 0):
            picked = i
            left -= odds[i]
    return picked


@helper
def _seed(columns: Floats, weights: Floats, draws: Floats) -> Ints:
    """Draw centres as k-means++ does (Arthur and Vassilvitskii, 2007), and label by the nearest.

    The arguments are those of `means_like`.
    """
    n = len(weights)
    labels = np.empty(n, np.intp)
    nearest = np.empty(n)
    odds = weights.copy()
    for c in range(len(draws)):
        center = _pick(odds, draws[c])
        for i in range(n):
            if c == 0 or columns[center, i] < nearest[i] * (1 - TIE):
                nearest[i] = columns[center, i]
                labels[i] = c
        nearest[center] = _IS_CENTER
        labels[center] = c

        # Distances are squared as shares of the largest, which cannot overflow.
        largest = 0.0
        for i in range(n):
            largest = max(largest, nearest[i])
        for i in range(n):
            if nearest[i] == _IS_CENTER:
                odds[i] = 0.0
            elif largest == 0:
                odds[i] = weights[i]
            else:
                odds[i] = weights[i] * (nearest[i] / largest) ** 2
    return labels


@summing_kernel
def means_like(columns: Floats, weights: Floats, draws: Floats) -> tuple[Ints, float]:
    """Return a k-means-like partition, and its scatter, which is lower for tighter clusters.

    Row p of `columns` holds the distances to the point with weight weights[p]. There is one cluster
    for each of the uniform `draws`, which pick the first centres.

    A point goes to the cluster with the least mean distance, less half of the mean within it.
    Between squared Euclidean distances, that is the squared distance to the centroid.
    """
    n = len(weights)
    n_clusters = len(draws)
    labels = _seed(columns, weights, draws)
    sums = np.zeros((n_clusters, n))
    add_columns(columns, labels, weights, sums)
    counts = np.zeros(n_clusters)
    sizes = np.zeros(n_clusters)
    for i in range(n):
        counts[labels[i]] += 1
        sizes[labels[i]] += weights[i]

    scatter = 0.0
    nearest = np.empty(n)
    targets = labels.copy()
    for _ in range(_MOST_STEPS):
        # All points choose before any moves, as in Lloyd's algorithm.
        scatter = 0.0
        for c in range(n_clusters):
            inverse_size = 1 / sizes[c]
            within = 0.0
            for i in range(n):
                within += weights[i] * sums[c, i] * inverse_size if labels[i] == c else 0.0
            scatter += within
            for i in range(n):
                to_center = (sums[c, i] - within / 2) * inverse_size
                if c == 0 or to_center < nearest[i] - TIE * abs(nearest[i]):
                    nearest[i] = to_center
                    targets[i] = c

        # Few points move, so updating the sums is cheaper than making them anew.
        has_moved = False
        for p in range(n):
            if targets[p] == labels[p] or counts[labels[p]] == 1:
                continue
            column = columns[p]
            for c, sign in ((labels[p], -1.0), (targets[p], 1.0)):
                row = sums[c]
                change = sign * weights[p]
                for i in range(n):
                    row[i] += change * column[i]
                counts[c] += sign
                sizes[c] += change
            labels[p] = targets[p]
            has_moved = True
        if not has_moved:
            break
    return labels, scatter


def grow_trees(columns: Floats) -> list[Floats]:
    """Return SciPy's hierarchy for each of the `LINKAGES`, of the distances made symmetric."""
    pairs = squareform(columns + columns.T, checks=False)
    # In single precision, so that ties do not hang on the last bits of a distance.
    pairs = (pairs / (pairs.max() or 1)).astype(np.float32)
    return [linkage(pairs, method) for method in LINKAGES]


def cut_tree(tree: Floats, n_clusters: int) -> Ints:
    """Return the labels that remain when a hierarchy's last merges are undone.

    SciPy's `fcluster` gives fewer clusters where merges tie, and its `cut_tree` is far slower.
    """
    n = len(tree) + 1
    n_merges = n - n_clusters
    # Nodes 0 to n - 1 are the points, and merge m makes node n + m.
    ancestors = np.arange(2 * n - 1)
    children = tree[:n_merges, :2].astype(np.intp)
    ancestors[children] = np.arange(n, n + n_merges)[:, None]
    # Each step doubles the generations that a node looks up, until it sees its root.
    for _ in range(n.bit_length()):
        ancestors = ancestors[ancestors]
    return np.unique(ancestors[:n], return_inverse=True)[1]


def rounded(values: Floats) -> Floats:
    """Return values of any scale as shares of the largest, rounded for ranking."""
    return (values / (np.abs(values).max() or 1)).round(DECIMALS)


def is_below(values: Floats, others: Floats) -> np.ndarray:
    """Flag the values that are lower than the others by more than rounding."""
    return values < others - _COARSE_TIE * np.abs(others)


@kernel
def lowest_rows(table: Floats) -> Ints:
    """Return the row with each column's lowest value in `table`, the first one in a tie."""
    rows = np.zeros(table.shape[1], np.intp)
    lowest = table[0].copy()
    for row in range(1, len(table)):
        for i in range(len(rows)):
            if table[row, i] < lowest[i] - _COARSE_TIE * abs(lowest[i]):
                rows[i] = row
                lowest[i] = table[row, i]
    return rows
