"""UB_K: the ceiling for at most K clusters. doc/proofs.rst derives it and its grid of prices.

A point in a cluster of size k uses up 1 / k of a cluster. At price p it picks the k with the best
g(k) - p / k. As p falls, that choice moves along the upper concave hull of (1 / k, g(k)), taking
each edge once p is under the edge's slope. A table adds up the edges of all points by slope: what
they gain in its first column, and what they use in its second.
"""

import numpy as np

from .._base.jit import helper, kernel
from .._base.types import Floats, Ints

# The grid is the floats with 8 bits of mantissa, so a slope's place is the head of its bits.
# Neighbouring prices differ by at most 1 / 256, which costs the ceiling at most 1 / 1024.
_SHIFT = 52 - 8
_FIRST = int(np.float64(2.0**-11).view(np.int64)) >> _SHIFT


def new_table(n: int) -> Floats:
    """Return an empty table that reaches the steepest possible edge, of slope n ** 2."""
    return np.zeros(((int(np.float64(n * n).view(np.int64)) >> _SHIFT) - _FIRST + 2, 2))


@helper
def _upper_hull(gains: Floats, sizes: Ints, shares: Floats, x: Floats, y: Floats) -> int:
    """Put the rising part of a row's hull into x and y, and return its number of edges."""
    x[0], y[0], top = shares[0], gains[sizes[0] - 1], 0
    last_x, last_y, run, rise = x[0], y[0], 0.0, 1.0  # A vertical edge leads to the first vertex.
    for j in range(1, len(sizes)):
        share, gain = shares[np.uint64(j)], gains[np.uint64(sizes[np.uint64(j)] - 1)]
        if gain > last_y:
            while (gain - last_y) * run >= rise * (share - last_x):
                top -= 1
                here, before = np.uint64(top), np.uint64(max(top - 1, 0))
                last_x, last_y = x[here], y[here]
                run, rise = (last_x - x[before], last_y - y[before]) if top else (0.0, 1.0)
            run, rise, last_x, last_y, top = share - last_x, gain - last_y, share, gain, top + 1
            x[np.uint64(top)], y[np.uint64(top)] = share, gain
    return top


@kernel
def add_hulls(gains: Floats, sizes: Ints, table: Floats) -> None:
    """Add each row's hull over the allowed sizes, which are in descending order."""
    shares, x, y = 1.0 / sizes, np.empty(len(sizes)), np.empty(len(sizes))
    for r in range(len(gains)):
        for v in range(_upper_hull(gains[r], sizes, shares, x, y)):
            run, rise = x[v + 1] - x[v], y[v + 1] - y[v]
            bits = int(np.float64(rise / run).view(np.int64))
            place = min((bits >> _SHIFT) - _FIRST, len(table) - 1)
            if place >= 0:
                table[place, 0] += rise
                table[place, 1] += run
        table[-1, 0] += y[0]  # The largest size is taken at any price.
        table[-1, 1] += x[0]


def best_price_bound(table: Floats, n: int, max_clusters: int) -> float:
    """Return the lowest ceiling over the table's prices."""
    gained, used = np.cumsum(table[::-1], axis=0)[::-1].T
    # Once K clusters suffice the ceiling only rises, and a higher price would magnify rounding.
    stop = np.count_nonzero(used > max_clusters * (1 + 1e-10)) + 1
    prices = ((np.arange(len(table))[:stop] + _FIRST) << _SHIFT).view(np.float64)
    return float((gained[:stop] + prices * (max_clusters - used[:stop])).min() / n)
