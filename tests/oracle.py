"""Slow, obvious versions of everything. Nothing here imports the package."""

from functools import cache

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array

P = np.array([[0.0], [1], [3], [10], [11], [14]])
L = np.array([0, 0, 0, 1, 1, 1])
D = np.abs(P - P.T)
ASW, UB = 0.771302, 0.827763


def euclidean(X):
    X = np.asarray(X, np.float64)
    return np.array([np.sqrt(((X - x) ** 2).sum(axis=1)) for x in X])


def means(D, labels, weights=None):
    """Each point's weighted mean distance to each cluster, in the order of their labels."""
    weights = np.ones(len(D)) if weights is None else np.asarray(weights)
    clusters = [np.asarray(labels) == c for c in np.unique(labels)]
    return np.transpose([D[:, c] @ weights[c] / weights[c].sum() for c in clusters])


def silhouettes(D, labels, weights=None):
    labels, w = np.asarray(labels), np.ones(len(D)) if weights is None else np.asarray(weights)
    counts = (w == np.floor(w)).all()  # Only then has a point copies.
    result, to_clusters, names = np.zeros(len(D)), means(D, labels, w), np.unique(labels)
    for i, row in enumerate(D):
        own = (labels == labels[i]) & (np.arange(len(D)) != i)
        if (mates := w[own].sum() + counts * max(w[i] - 1, 0)) > 0:
            a, b = row[own] @ w[own] / mates, to_clusters[i, names != labels[i]].min()
            result[i] = (b - a) / max(a, b) if max(a, b) else 0
    return result


def macro(samples, labels):
    return np.mean([samples[labels == c].mean() for c in set(labels)])


def row_gains(others):
    """g(k) at index k - 1, from one point's distances to the others."""
    ordered = np.sort(others).astype(np.longdouble)
    counts = np.arange(1, len(ordered))
    near = np.cumsum(ordered)[:-1] / counts
    far = (np.cumsum(ordered[::-1])[:-1] / counts)[::-1]
    quotients = np.divide(near, far, out=np.ones_like(near), where=far > 0)
    return np.concatenate([[0], 1 - quotients]).astype(np.float64)


def gains(D):
    return np.array([row_gains(np.delete(row, i)) for i, row in enumerate(D)])


def allowed(n, m=1, sizes=None):
    return np.arange(m, n - m + 1) if sizes is None else np.unique(sizes)


def ceilings(D, m=1, sizes=None):
    return gains(D)[:, allowed(len(D), m, sizes) - 1].max(axis=1)


def bound_k(D, K, m=1):
    """The best multiplier's value, from the linear programme whose dual it is."""
    n, ks = len(D), allowed(len(D), m)
    one_size_each = coo_array(np.kron(np.eye(n), np.ones(len(ks))))
    result = linprog(
        -gains(D)[:, ks - 1].ravel(), [np.tile(1 / ks, n)], [K], one_size_each, [1] * n
    )
    return -result.fun / n


def bound_k_by_search(all_gains, K, counts=1):
    """The best multiplier's value by ternary search. Row i of gains stands for counts[i] points."""
    n = all_gains.shape[1] + 1

    def value(multiplier):
        return (
            multiplier * K + ((all_gains - multiplier / np.arange(1, n)).max(axis=1) * counts).sum()
        ) / n

    low, high = 0.0, 2.0 * n
    for _ in range(70):
        a, b = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (low, b) if value(a) <= value(b) else (a, high)
    return value(low)


def partitions(n):
    """Every labelling of n points with 2 to n - 1 clusters."""
    found = [[0]]
    for _ in range(n - 1):
        found = [[*labels, c] for labels in found for c in range(max(labels) + 2)]
    return [np.array(labels) for labels in found if 0 < max(labels) < n - 1]


@cache
def _memberships(n):
    return (np.array(partitions(n))[:, :, None] == np.arange(n - 1)).astype(float)


def all_scores(D):
    """The ASW of each of `partitions`, and its clusters' sizes, padded with zeros."""
    member = _memberships(len(D))
    sizes, sums = member.sum(axis=1), D @ member
    own = (member * sizes[:, None]).sum(axis=2)
    a = (member * sums).sum(axis=2) / np.maximum(own - 1, 1)
    other = (member == 0) & (sizes[:, None] > 0)
    b = np.where(other, sums / np.maximum(sizes[:, None], 1), np.inf).min(axis=2)
    top = np.maximum(a, b)
    widths = np.divide(b - a, top, out=np.zeros_like(a), where=(top > 0) & (own > 1))
    return widths.mean(axis=1), sizes.astype(int)


def awkward_distances(rng, n, case):
    """Metric, non-metric, asymmetric, tied, duplicated, wildly scaled and clustered, in turn."""
    A = rng.random((n, n))
    D = [
        euclidean(rng.normal(size=(n, 2))),
        (A + A.T) ** 3,
        A,
        rng.integers(3, size=(n, n)).astype(float),
        euclidean(rng.choice([0, 1, 20, 21], size=(n, 1))),
        euclidean(10 ** rng.uniform(-9, 9, (n, 1))) * 10 ** rng.uniform(-100, 100),
        euclidean(rng.normal(size=(n, 2)) + 9 * rng.integers(2, size=(n, 2))),
    ][case % 7]
    np.fill_diagonal(D, 0)
    return D
