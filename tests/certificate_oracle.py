"""The certificate's ceiling, written slowly from its mathematics, without the package."""

from itertools import combinations

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import minimize_scalar


def size_lists(n, fewest, most, least, largest):
    """Every list of cluster sizes, falling, that starts with `largest`."""
    lists, done = [[largest]], []
    while lists:
        done += [sizes for sizes in lists if sum(sizes) == n and fewest <= len(sizes) <= most]
        lists = [[*s, k] for s in lists for k in range(least, min(s[-1], n - sum(s)) + 1)]
    return done


def term_in_z(D, V, U, counts):
    B = np.diag(U.sum(axis=1)) @ D + V - U.T @ D
    basis = null_space(np.ones((1, len(D))))
    values = np.sort(np.linalg.eigvals(-basis.T @ (B + B.T) @ basis / 2).real)[::-1]
    return max(values[: count - 1].sum() for count in counts) - B.sum() / len(D)


def width(u, delta, k):
    a, b = u * k / (k - 1), u + delta
    return (b - a) / max(a, b) if max(a, b) > 0 else 1.0


def highest(function):
    """The maximum of a function on [0, 1], from a grid and a local search."""
    start = max(np.linspace(0, 1, 21), key=function)
    bounds = max(start - 0.05, 0), min(start + 0.05, 1)
    found = minimize_scalar(lambda t: -function(t), bounds=bounds, options={"xatol": 1e-10})
    return max(function(start), -found.fun)


def point_term(i, k, D, V, U, C, grid):
    """Interpolate between the grid's sizes, and search the edges of the polygon."""
    n, others, row = len(D), [j for j in range(len(D)) if j != i], np.sort(np.delete(D[i], i))
    sizes, all_deltas, all_slopes = grid
    after = int(np.searchsorted(sizes, k))
    ends = [(after, 1.0)]
    if sizes[after] > k:
        share = (1 / k - 1 / sizes[after]) / (1 / sizes[after - 1] - 1 / sizes[after])
        ends = [(after - 1, share), (after, 1 - share)]
    deltas = slopes = worths = 0
    for a, share in ends:
        knots = np.append(all_deltas[i, a, :-1], 1.001 * row[-1])
        tops = []
        for delta, nu in zip(knots, all_slopes[i, a], strict=True):
            vector = (V[i] - nu * D[i]) / sizes[a] + C[i] + delta * U[i]
            tops.append(max(vector[list(mates)].sum() for mates in combinations(others, k - 1)))
        deltas = deltas + share * knots
        slopes = slopes + share * all_slopes[i, a] * k / sizes[a]
        worths = worths + share * (np.array(tops) - knots * U[i].sum())
    total, low = row.sum(), row[: k - 1].sum() / k
    high, reach = max(row[n - k :].sum() / k, total / n), (total - n * low) / (n - k)
    vertices = (low, 0), (high, -high), (low, -low), (high, (total - n * high) / (n - k))
    values = [width(u, d, k) + slopes[0] * u + worths[0] - d * U[i].sum() for u, d in vertices]
    for d0, d1 in zip(deltas[:-1], np.minimum(deltas[1:], reach), strict=True):
        if d0 <= reach:
            nu, worth = (np.interp([d0, d1], deltas, part) for part in (slopes, worths))
            for u in (np.array([low, low]), (total - (n - k) * np.array([d0, d1])) / n):
                corners = np.array([u, [d0, d1], nu * u + worth])

                def on_edge(t, corners=corners):
                    u, delta, linear = corners @ [1 - t, t]
                    return width(u, delta, k) + linear

                values.append(highest(on_edge) + max((nu[1] - nu[0]) * (u[0] - u[1]), 0) / 4)
    return max(values) + V[i, i] / k


def ceiling(D, fewest, most, least, largest, multipliers):
    """The ceiling for one size of the largest cluster."""
    (V, U, N, inside, outside), n = multipliers, len(D)
    U, N = (matrix * (1 - np.eye(n)) for matrix in (U, N))
    lists = size_lists(n, fewest, most, least, largest)
    within, without = np.zeros(n), np.full(n, -np.inf)
    for i in range(n):
        within[i] = point_term(i, largest, D, V, U, N, inside) - N[i].sum()
        for k in {size for sizes in lists for size in sizes[1:]}:
            term = V[i, i] if k == 1 else point_term(i, k, D, V, U, -N, outside)
            cheapest = np.sort(np.delete(N[i], i))[: n - largest - k].sum()
            without[i] = max(without[i], term + N[:, i].sum() - cheapest)
    gain = max((within - without)[list(c)].sum() for c in combinations(range(n), largest))
    return (without.sum() + gain + term_in_z(D, V, U, {len(sizes) for sizes in lists})) / n
