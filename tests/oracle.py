"""Slow, obvious versions of everything. Nothing here imports the package."""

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


def silhouettes(D, labels):
    labels = np.asarray(labels)
    result = np.zeros(len(D))
    for i, row in enumerate(D):
        own = (labels == labels[i]) & (np.arange(len(D)) != i)
        if own.any():
            a = row[own].mean()
            b = min(row[labels == c].mean() for c in set(labels) - {labels[i]})
            result[i] = (b - a) / max(a, b) if max(a, b) else 0
    return result


def macro(samples, labels):
    return np.mean([samples[labels == c].mean() for c in set(labels)])


def row_gains(others):
    """g(k) at place k - 1, from one point's distances to the others."""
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
    """The best price's value, from the linear programme whose dual it is."""
    n, ks = len(D), allowed(len(D), m)
    one_size_each = coo_array(np.kron(np.eye(n), np.ones(len(ks))))
    result = linprog(
        -gains(D)[:, ks - 1].ravel(), [np.tile(1 / ks, n)], [K], one_size_each, [1] * n
    )
    return -result.fun / n


def bound_k_by_search(all_gains, K, counts=1):
    """The best price's value by ternary search. Row i of gains stands for counts[i] points."""
    n = all_gains.shape[1] + 1

    def value(price):
        return (price * K + ((all_gains - price / np.arange(1, n)).max(axis=1) * counts).sum()) / n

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
