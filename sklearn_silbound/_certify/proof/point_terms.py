"""Part of the proof: the most that each point's term can be, at each size of its cluster.

With y for its mates, u for their sum of distances over the size k, and delta = b - u, the term is

    s(u, delta) + sum_j y_j (V_j / k + C_j) - delta sum_j (1 - y_j) U_j.

The best mates are found by sorting, at a grid of sizes and of values of delta. Their worth is
convex, so that interpolation bounds it in between. doc/certificate_proof.rst has the details.
"""

from typing import NamedTuple

import numpy as np

from ..._core.jit import helper, kernel
from ..._core.types import Floats, Ints


class Grid(NamedTuple):
    """Where the best mates are found. Any grid gives a valid bound."""

    #: Rising sizes of 2 or more. The bound covers every size from the first to the last.
    sizes: Ints
    #: For each point, size and knot: delta, and the multiplier nu that ties u to the mates.
    deltas: Floats
    slopes: Floats


def limits_of_u(D: Floats, sizes: Ints) -> tuple[Floats, Floats, Floats]:
    """Return the least and greatest u at each size, and the row sums, all rounded outwards."""
    ordered, n = np.sort(D, axis=1), D.shape[1]
    near, far = ordered.cumsum(axis=1), ordered[:, ::-1].cumsum(axis=1)
    slack = 4 * n * np.finfo(float).eps
    totals = near[:, -1] * (1 + slack)
    high = np.maximum(far[:, sizes - 2] / sizes * (1 + slack), totals[:, None] / n)
    return near[:, sizes - 1] / sizes * (1 - slack), high, totals


@helper
def _width(a: float, b: float) -> float:
    """At a = b = 0 this is the supremum of the silhouette, not its value."""
    return (b - a) / max(a, b) if max(a, b) > 0 else 1.0


@helper
def _best_on_edge(a0: float, b0: float, a1: float, b1: float, first: float, last: float) -> float:
    """Maximise the silhouette plus a linear term, along an edge where b rises and a does not."""
    best = max(_width(a0, b0) + first, _width(a1, b1) + last)
    if last < first and b0 < b1:
        t = (np.sqrt(max(a0 * b1 - a1 * b0, 0.0) / (first - last)) - b0) / (b1 - b0)
        if 0 < t < 1:
            width = _width((1 - t) * a0 + t * a1, (1 - t) * b0 + t * b1)
            best = max(best, width + (1 - t) * first + t * last)
    return best


@helper
def _best_in_polygon(
    n: int, k: int, low: float, high: float, total: float, penalty: float, knots: Floats
) -> float:
    """Maximise s + nu u + worth over u and delta. The rows of `knots` are delta, nu and worth."""
    factor, reach = k / (k - 1), max((total - n * low) / (n - k), 0.0)
    d0, nu0, worth0 = 0.0, knots[1, 0], knots[2, 0]
    # Under delta = 0, only the vertices count.
    best, last_b = -np.inf, max((total - k * high) / (n - k), 0.0)
    for u, b in ((low, 0.0), (high, 0.0), (high, last_b)):
        best = max(best, _width(factor * u, b) + nu0 * u + worth0 + (u - b) * penalty)
    for e in range(1, knots.shape[1]):
        d1, nu1, worth1 = knots[0, e], knots[1, e], knots[2, e]
        is_last = d1 > reach
        if is_last:
            t = (reach - d0) / (d1 - d0)
            d1, nu1, worth1 = reach, (1 - t) * nu0 + t * nu1, (1 - t) * worth0 + t * worth1
        right = max((total - (n - k) * d0) / n, low), max((total - (n - k) * d1) / n, low)
        for u0, u1 in ((low, low), right):
            first, last = nu0 * u0 + worth0, nu1 * u1 + worth1
            bulge = max((nu1 - nu0) * (u0 - u1), 0.0) / 4  # Of nu u over its chord.
            edge = _best_on_edge(factor * u0, u0 + d0, factor * u1, u1 + d1, first, last)
            best = max(best, edge + bulge)
        if is_last:
            break
        d0, nu0, worth0 = d1, nu1, worth1
    return best


@kernel
def _fill_between(
    k0: int, k1: int, left: tuple, right: tuple, limits: tuple, penalties: Floats, out: Floats
) -> None:
    """Bound the sizes from k0 to k1, from each end's deltas, slopes and sums of the best mates."""
    (n, lows, highs, totals), knots = limits, np.empty((3, left[0].shape[1]))
    for i in range(len(out)):
        for k in range(k0, k1 + 1):
            q = (k - k0) * k1 / ((k1 - k0) * k) if k1 > k0 else 0.0  # 1 / k = p / k0 + q / k1
            p = 1 - q
            for e in range(knots.shape[1]):
                knots[0, e] = delta = p * left[0][i, e] + q * right[0][i, e]
                knots[1, e] = k * (p * left[1][i, e] / k0 + q * right[1][i, e] / k1)
                mates = p * left[2][i, e, k - 2] + q * right[2][i, e, k - 2]
                knots[2, e] = mates - delta * penalties[i]
            low, high = lows[i, k - k0], highs[i, k - k0]
            out[i, k - k0] = _best_in_polygon(n, k, low, high, totals[i], penalties[i], knots)


def point_terms(rows: Ints, D: Floats, V: Floats, U: Floats, C: Floats, grid: Grid) -> Floats:
    """Return the term of each of these points at each size. The matrices hold their rows only."""
    n, sizes, own = D.shape[1], grid.sizes.tolist(), np.arange(len(rows))
    every = np.arange(sizes[0], sizes[-1] + 1)
    lows, highs, totals = limits_of_u(D, every)
    # The knots must rise from 0 to a delta that no clustering passes.
    farthest = 1.001 * D.max(axis=1)[:, None, None]
    deltas = np.maximum.accumulate(np.clip(grid.deltas[rows], 0, farthest), axis=2)
    deltas[..., :1], deltas[..., -1:] = 0, farthest
    parts, out = -np.stack([V, C, U, D], axis=1), np.empty((len(rows), len(every)))

    def at_size(a: int) -> tuple[Floats, Floats, Floats]:
        k, delta, nu = sizes[a], deltas[:, a].copy(), grid.slopes[rows, a]
        costs = np.stack(np.broadcast_arrays(1 / k, 1.0, delta, -nu / k), axis=2) @ parts
        costs[own, :, rows] = np.inf
        costs.sort(axis=2)
        return delta, nu, -costs[..., : sizes[min(a + 1, len(sizes) - 1)] - 1].cumsum(axis=2)

    left, penalties = at_size(0), U.sum(axis=1)
    for a in range(max(len(sizes) - 1, 1)):
        following = min(a + 1, len(sizes) - 1)
        k0, k1, right = sizes[a], sizes[following], at_size(following) if following else left
        span = slice(k0 - sizes[0], k1 - sizes[0] + 1)
        limits = n, lows[:, span].copy(), highs[:, span].copy(), totals
        _fill_between(k0, k1, left, right, limits, penalties, part := np.empty_like(limits[1]))
        out[:, span], left = part, right
    return out + V[own, rows, None] / every
