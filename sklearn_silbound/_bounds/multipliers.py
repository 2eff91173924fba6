"""UB_K: the ceiling for at most K clusters. doc/proofs.rst derives it and its grid.

A point in a cluster uses up 1 / size of a cluster. Under the Lagrange multiplier p it picks the
size with the best g - p / size. As p falls, that choice moves along the upper concave hull of
(1 / size, g), taking each edge once p is under the edge's slope. A table adds up the edges of all
points by slope: what they gain in its first column, and what they use in its second.
"""

import numpy as np

from .._core.jit import helper, kernel
from .._core.types import Floats

# The grid is the floats with 8 bits of mantissa, so a slope's index is the head of its bits.
# Neighbouring multipliers differ by at most 1 / 256, which costs the ceiling at most 1 / 1024.
_SHIFT = 52 - 8
_FIRST = int(np.float64(2.0**-11).view(np.int64)) >> _SHIFT


def new_table(total: float) -> Floats:
    """Return an empty table that reaches the steepest edge between whole sizes, total ** 2."""
    return np.zeros(((int(np.float64(total * total).view(np.int64)) >> _SHIFT) - _FIRST + 2, 2))


@helper
def _extend_hull(sizes: Floats, gains: Floats, unit: float, x: Floats, y: Floats, top: int) -> int:
    """Add points, from the last to the first, to the rising part of the hull in x and y.

    `top` is the index of its last vertex, or -1. The new one is returned.
    """
    last_x, last_y = (x[top], y[top]) if top >= 0 else (0.0, -1.0)
    for j in range(len(sizes) - 1, -1, -1):
        gain = gains[np.uint64(j)]
        if gain <= last_y:
            continue
        share = unit / sizes[np.uint64(j)]
        while top > 0:
            before_x, before_y = x[np.uint64(top - 1)], y[np.uint64(top - 1)]
            if (gain - last_y) * (last_x - before_x) < (last_y - before_y) * (share - last_x):
                break
            last_x, last_y, top = before_x, before_y, top - 1
        top += top < 0 or share > last_x
        x[np.uint64(top)], y[np.uint64(top)] = last_x, last_y = share, gain
    return top


@kernel
def add_hulls(
    sizes: Floats, gains: Floats, spans: Floats, unit: float, weights: Floats, table: Floats
) -> None:
    """Add each row's hull over the allowed spans of sizes, times the row's weight."""
    x, y = np.empty(sizes.shape[1]), np.empty(sizes.shape[1])
    for r in range(len(gains)):
        own, top = sizes[min(r, len(sizes) - 1)], np.intp(-1)
        for span in range(len(spans) - 1, -1, -1):
            low = np.searchsorted(own, spans[span, 0])
            high = np.searchsorted(own, spans[span, 1], "right")
            top = _extend_hull(own[low:high], gains[r, low:high], unit, x, y, top)
        for v in range(top):
            run, rise = x[v + 1] - x[v], y[v + 1] - y[v]
            bits = int(np.float64(rise / run).view(np.int64))
            index = min((bits >> _SHIFT) - _FIRST, len(table) - 1)
            if index >= 0:
                table[index, 0] += weights[r] * rise
                table[index, 1] += weights[r] * run
        if top >= 0:  # The largest size is taken under any multiplier.
            table[-1, 0] += weights[r] * y[0]
            table[-1, 1] += weights[r] * x[0]


def by_multiplier(table: Floats) -> Floats:
    """Return what all points gain, and what they use, under each multiplier."""
    return np.cumsum(table[::-1].T, axis=1)[:, ::-1].copy()


def best_multiplier_bound(totals: Floats, total: float, max_clusters: int) -> float:
    """Return the lowest ceiling over the multipliers, from the result of `by_multiplier`."""
    gained, used = totals
    # Once K clusters suffice the ceiling only rises, and a higher multiplier magnifies rounding.
    stop = np.count_nonzero(used > max_clusters * (1 + 1e-10)) + 1
    multipliers = ((np.arange(len(used[:stop])) + _FIRST) << _SHIFT).view(np.float64)
    return float((gained[:stop] + multipliers * (max_clusters - used[:stop])).min() / total)
