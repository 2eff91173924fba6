"""Each point's ceiling without a sort.

Let P(r) be the sum of the r smallest of a point's N distances and T(r) the sum of the others. The
ceiling is 1 - min q(r) over the allowed r, with q(r) = (P / r) / (T / (N - r)). One pass with a
threshold t gives an exact point of the convex function P, and a tangent of slope t there. Between
two such points P lies above both tangents, which bounds q from below. An interval that cannot beat
the best q so far is dropped, a short one is sorted, and any other is split.

A row also holds the point's zero distance to itself, so r is one less than a count of entries.
"""

import numpy as np

from .._jit import finite_kernel, kernel
from .._types import Floats

#: A row's minimum is noted for each stretch of this length, so that gathering can skip most.
_STRETCH = 128
#: An interval of at most this many entries is sorted.
_SHORT = 48
_MOST_PASSES = 48
#: Without it, rounding would keep every interval of a nearly constant row alive.
_SLACK = 1e-13

#: r, P(r), T(r) and the threshold.
Point = tuple[float, float, float, float]


@finite_kernel
def _survey(row: Floats, minima: Floats) -> tuple[float, float]:
    """Return the row's total and maximum, and note each stretch's minimum."""
    total = top = 0.0
    for s in range(len(minima)):
        stretch = row[s * _STRETCH : (s + 1) * _STRETCH]
        low = stretch[0]
        for j in range(len(stretch)):
            value = stretch[j]
            total += value
            low = value if value < low else low
            top = value if value > top else top
        minima[s] = low
    return total, top


@finite_kernel
def _split(row: Floats, threshold: float) -> Point:
    count, below, above = 0, 0.0, 0.0
    for j in range(len(row)):
        value = row[j]
        under = value <= threshold
        count += under
        below += value if under else 0.0
        above += 0.0 if under else value
    return count - 1.0, below, above, threshold


@kernel
def _insert(ordered: Floats, count: int, value: float) -> None:
    while count > 0 and ordered[count - 1] > value:
        ordered[count] = ordered[count - 1]
        count -= 1
    ordered[count] = value


@kernel
def _gather(row: Floats, minima: Floats, low: float, high: float, ordered: Floats) -> int:
    """Sort the entries in (low, high] into `ordered`, and return their number."""
    count = 0
    for s in range(len(minima)):
        if minima[s] <= high:
            stretch = row[s * _STRETCH : (s + 1) * _STRETCH]
            for j in range(len(stretch)):
                if (stretch[j] > low) & (stretch[j] <= high):
                    _insert(ordered, count, stretch[j])
                    count += 1
    return count


@kernel
def _opening(minima: Floats, ordered: Floats) -> float:
    """Return a threshold under which a handful of entries lie: the fourth smallest minimum."""
    count = 0
    for s in range(len(minima)):
        _insert(ordered, count, minima[s])
        count = min(count + 1, 4)
    return ordered[count - 1]


@kernel
def _quotient(r: float, below: float, above: float, N: float) -> float:
    return below * (N - r) / (r * above) if above > 0 else 1.0


@kernel
def _envelope(r: float, a: Point, b: Point, N: float) -> float:
    """Bound q(r) from below by the tangents at a and b."""
    gained, lost = max(a[3], 0.0) * (r - a[0]), b[3] * (b[0] - r)
    return _quotient(r, max(a[1] + gained, b[1] - lost), min(a[2] - gained, b[2] + lost), N)


@kernel
def _floor(first: float, last: float, a: Point, b: Point, N: float) -> float:
    """Bound q from below on first..last. Along a straight line q is least at one of its ends."""
    slope = max(a[3], 0.0)
    excess = b[1] - a[1] - slope * (b[0] - a[0])
    crossing = min(max(b[0] - excess / (b[3] - slope), first), last) if b[3] > slope else first
    return min(_envelope(first, a, b, N), _envelope(crossing, a, b, N), _envelope(last, a, b, N))


@kernel
def _least_quotient(
    row: Floats, lowest: float, highest: float, minima: Floats, ordered: Floats
) -> float:
    """Return the least q(r) for r in lowest..highest, or NaN if the passes run out."""
    N = len(row) - 1.0
    total, top = _survey(row, minima)
    best, passes = 1.0, 0
    a = (-1.0, 0.0, total, -1.0)
    ends = [(N, total, 0.0, top)]  # The right ends of the open intervals, nearest last.
    while len(ends) and total > 0:
        b = ends[-1]
        first, last = max(a[0] + 1, lowest), min(b[0] - 1, highest)
        count = b[0] - a[0]
        if first > last or _floor(first, last, a, b, N) >= best - _SLACK:
            pass
        elif count <= _SHORT:
            below, above, r = b[1], b[2], b[0]
            for j in range(_gather(row, minima, a[3], b[3], ordered) - 1, -1, -1):
                below, above, r = below - ordered[j], above + ordered[j], r - 1
                if first <= r <= last:
                    best = min(best, _quotient(r, below, above, N))
        elif passes == _MOST_PASSES:
            return np.nan
        else:
            mean = (b[1] - a[1]) / count
            opens = passes == 0 and lowest < _SHORT and len(minima) >= 8
            middle = _split(row, _opening(minima, ordered) if opens else mean)
            passes += 1
            if a[0] < middle[0] < b[0]:
                if lowest <= middle[0] <= highest:
                    best = min(best, _quotient(middle[0], middle[1], middle[2], N))
                ends.append(middle)
                continue
            if opens:
                continue
            # All entries lie on one side of their mean, so they are tied and P is straight.
            for r in (first, last):
                below, above = a[1] + mean * (r - a[0]), b[2] + mean * (b[0] - r)
                best = min(best, _quotient(r, below, above, N))
        a = ends.pop()
    return max(best, 0.0)


@kernel
def search_ceilings(block: Floats, min_size: int) -> Floats:
    """Return each row's ceiling, or NaN where the row must be sorted instead."""
    n = block.shape[1]
    minima, ordered = np.empty((n + _STRETCH - 1) // _STRETCH), np.empty(_SHORT + 1)
    lowest, highest = max(min_size - 1.0, 1.0), n - min_size - 1.0
    ceilings = np.empty(len(block))
    for r in range(len(block)):
        ceilings[r] = 1.0 - _least_quotient(block[r], lowest, highest, minima, ordered)
    return ceilings
