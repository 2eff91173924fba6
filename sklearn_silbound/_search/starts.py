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

from .._core.jit import kernel, summing_kernel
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


def _seeded(columns: Floats, weights: Floats, all_draws: Floats) -> Ints:
    """Draw centres as k-means++ does (Arthur and Vassilvitskii, 2007), and label by the nearest.

    The arguments are those of `means_like`. The result has a row for each start.
    """
    starts = np.arange(len(all_draws))
    labels = np.zeros((len(starts), len(weights)), np.intp)
    nearest = np.full(labels.shape, np.inf)
    odds = np.broadcast_to(weights, labels.shape)
    for cluster, draws in enumerate(all_draws.T):
        ends = odds.cumsum(axis=1)
        centres = (ends / ends[:, -1:] > draws[:, None]).argmax(axis=1)
        to_centres = columns[centres]
        to_centres[starts, centres] = _IS_CENTER
        is_nearer = to_centres < nearest * (1 - TIE)
        labels[is_nearer] = cluster
        np.copyto(nearest, to_centres, where=is_nearer)

        # Distances are squared as shares of the largest, which cannot overflow. Where that is 0,
        # the weights alone decide.
        largest = nearest.max(axis=1, keepdims=True)
        shares = np.divide(nearest.clip(0), largest, out=1.0 * (nearest == 0), where=largest > 0)
        odds = weights * shares**2
    return labels


def means_like(columns: Floats, weights: Floats, all_draws: Floats) -> list[Ints]:
    """Return a k-means-like partition for each row of `all_draws`, the tightest first.

    Row p of `columns` holds the distances to the point with weight weights[p]. There is one cluster
    for each of a row's uniform draws, which pick the first centres.
    """
    n_clusters = all_draws.shape[1]
    partitions = _seeded(columns, weights, all_draws)
    scatters = np.empty(len(partitions))
    for start, labels in enumerate(partitions):
        sums = np.zeros((n_clusters, len(labels)))
        add_columns(columns, labels, weights, sums)
        clusters = sums, np.bincount(labels), np.bincount(labels, weights)
        room = labels.copy(), np.empty(len(labels))
        scatters[start] = _improve(columns, weights, labels, *clusters, *room)
    return list(partitions[np.argsort(rounded(scatters), kind="stable")])


@summing_kernel
def _improve(
    columns: Floats,
    weights: Floats,
    labels: Ints,
    sums: Floats,
    counts: Ints,
    sizes: Floats,
    targets: Ints,
    nearest: Floats,
) -> float:
    """Take some of Lloyd's steps, and return the scatter, which is lower for tighter clusters.

    A point goes to the cluster with the least mean distance, less half of the mean within it.
    Between squared Euclidean distances, that is the squared distance to the centroid.

    columns, weights : as in `means_like`
    labels, sums, counts, sizes : the partition, with each cluster's rows and weight. They change.
    targets, nearest : room for each point's best cluster, and its distance to that
    """
    n_clusters, n = sums.shape
    scatter = 0.0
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
            for c, sign in ((labels[p], -1), (targets[p], 1)):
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
    return scatter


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
