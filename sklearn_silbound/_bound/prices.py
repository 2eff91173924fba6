"""UB_K: the ceiling for at most K clusters. doc/proofs.rst derives it and its grid of prices.

A point in a cluster of size k uses up 1 / k of a cluster. At price p it picks the k with the best
g(k) - p / k. As p falls, that choice moves along the upper concave hull of (1 / k, g(k)), taking
each edge once p is under the edge's slope. A table adds up the edges of all points by slope: what
they gain in its first column, and what they use in its second.
"""

import numpy as np

from .._jit import kernel
from .._types import Floats, Ints

# The grid is the floats with 8 bits of mantissa, so a slope's place is the head of its bits.
# Neighbouring prices differ by at most 1 / 256, which costs the ceiling at most 1 / 1024.
_SHIFT = 52 - 8
_FIRST = int(np.float64(2.0**-11).view(np.int64)) >> _SHIFT


def new_table(n: int) -> Floats:
    """Return an empty table that reaches the steepest possible edge, of slope n ** 2."""
    return np.zeros(((int(np.float64(n * n).view(np.int64)) >> _SHIFT) - _FIRST + 2, 2))


@kernel
def add_hulls(gains: Floats, sizes: Ints, table: Floats) -> None:
    """Add each row's hull over the allowed sizes, which are in descending order."""
    shares = 1.0 / sizes
    x, y, slopes = np.empty(len(sizes)), np.empty(len(sizes)), np.empty(len(sizes))
    bits = slopes.view(np.int64)
    for r in range(len(gains)):
        row = gains[r]
        x[0], y[0], top = shares[0], row[sizes[0] - 1], 0
        for j in range(1, len(sizes)):
            share, gain = shares[j], row[sizes[j] - 1]
            if gain > y[top]:
                while top > 0 and (gain - y[top]) * (x[top] - x[top - 1]) >= (
                    y[top] - y[top - 1]
                ) * (share - x[top]):
                    top -= 1
                top += 1
                x[top], y[top] = share, gain
        for v in range(top):
            slopes[v] = (y[v + 1] - y[v]) / (x[v + 1] - x[v])
        table[-1, 0] += y[0]  # The largest size is taken at any price.
        table[-1, 1] += x[0]
        for v in range(top):
            place = min((bits[v] >> _SHIFT) - _FIRST, len(table) - 1)
            if place >= 0:
                table[place, 0] += y[v + 1] - y[v]
                table[place, 1] += x[v + 1] - x[v]


def best_price_bound(table: Floats, n: int, max_clusters: int) -> float:
    """Return the lowest ceiling over the table's prices."""
    gained, used = np.cumsum(table[::-1], axis=0)[::-1].T
    # Once K clusters suffice the ceiling only rises, and a higher price would magnify rounding.
    stop = np.count_nonzero(used > max_clusters * (1 + 1e-10)) + 1
    prices = ((np.arange(len(table))[:stop] + _FIRST) << _SHIFT).view(np.float64)
    return float((gained[:stop] + prices * (max_clusters - used[:stop])).min() / n)
