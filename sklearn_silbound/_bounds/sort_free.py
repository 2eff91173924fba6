"""Each point's ceiling without a sort.

Let P(r) be the sum of the r smallest of a point's N distances and T(r) the sum of the others. The
ceiling is 1 - min q(r) over the allowed r, with q(r) = (P / r) / (T / (N - r)). One pass with a
threshold t gives an exact point of the convex function P, and a tangent of slope t there. Between
two such points P lies above both tangents, which bounds q from below. An interval that cannot beat
the best q so far is dropped, a short one is sorted, and any other is split.

A row also holds the point's zero distance to itself, so r is one less than a count of entries.
A whole weight counts its entry that many times.
"""

import numpy as np

from .._core.jit import helper, kernel, summing_helper
from .._core.types import Floats

#: An interval of at most this many entries is sorted.
_SHORT = 64
_MOST_PASSES = 48
#: Without it, rounding would keep every interval of a nearly constant row alive.
_SLACK = 1e-13

#: r, P(r), T(r) and the threshold.
Point = tuple[float, float, float, float]


@summing_helper
def _survey(row: Floats, weights: Floats | None, low: float, minima: Floats) -> tuple[float, float]:
    """Return the row's total and maximum, and note each group's least entry above `low`.

    A group is 8 evenly spaced entries, or one of those left over. The minima let gathering skip
    most of the row, however the points are ordered.
    """
    groups = len(row) // 8
    total, top = 0.0, np.int64(0)  # The maximum is kept as bits: only an integer's vectorises.
    for j in range(groups):
        least, most, subtotal = np.inf, 0.0, 0.0
        for entry in range(8):
            index = np.uint64(j + entry * groups)
            value = row[index]
            subtotal += value if weights is None else value * weights[index]
            most = value if value > most else most
            value = value if value > low else np.inf
            least = value if value < least else least
        minima[j] = least
        total, top = total + subtotal, max(top, np.float64(most).view(np.int64))
    for j in range(8 * groups, len(row)):
        minima[j - 7 * groups] = row[j] if row[j] > low else np.inf
        total += row[j] if weights is None else row[j] * weights[j]
        top = max(top, np.float64(row[j]).view(np.int64))
    return total, np.int64(top).view(np.float64)


@summing_helper
def _split(row: Floats, weights: Floats | None, threshold: float) -> Point:
    count, below, above = 0.0, 0.0, 0.0
    for j in range(len(row)):
        # As products, since sums of conditional terms do not vectorise.
        weight, under = 1.0 if weights is None else weights[j], 1.0 if row[j] <= threshold else 0.0
        count += under * weight
        below += under * weight * row[j]
        above += (1.0 - under) * weight * row[j]
    return count - 1.0, below, above, threshold


@helper
def _gather(
    row: Floats,
    weights: Floats | None,
    minima: Floats,
    low: float,
    high: float,
    room: int,
    out: Floats,
) -> int:
    """Sort the smallest entries in (low, high] into `out`, at most `room`, and count them."""
    count, groups = 0, len(row) // 8
    for group in range(len(minima)):
        if minima[group] > high:
            continue
        for entry in range(8 if group < groups else 1):
            index = group + (entry if group < groups else 7) * groups
            value, copies = row[index], 1.0 if weights is None else weights[index]
            while (value > low) & (value <= high) & (copies > 0):
                position = count
                while position > 0 and out[position - 1] > value:
                    out[position] = out[position - 1]
                    position -= 1
                out[position] = value
                count, copies = min(count + 1, room), copies - 1
                if count == room:  # Only something smaller than the last can still get in.
                    high = out[room - 1] * (1 - 2.0**-53) - 5e-324
    return count


@helper
def _quotient(r: float, below: float, above: float, N: float) -> float:
    return below * (N - r) / (r * above) if above > 0 else 1.0


@helper
def _floor(first: float, last: float, a: Point, b: Point, N: float) -> float:
    """Bound q from below on first..last, by the tangents at a and b.

    Along a straight line q is least at one of its ends, so three values of r settle it.
    """
    slope = max(a[3], 0.0)
    excess = b[1] - a[1] - slope * (b[0] - a[0])
    crossing = min(max(b[0] - excess / (b[3] - slope), first), last) if b[3] > slope else first
    least = 1.0
    for r in (first, crossing, last):
        gained, lost = slope * (r - a[0]), b[3] * (b[0] - r)
        below, above = max(a[1] + gained, b[1] - lost), min(a[2] - gained, b[2] + lost)
        least = min(least, _quotient(r, below, above, N))
    return least


@helper
def _least_quotient(
    row: Floats,
    weights: Floats | None,
    N: float,
    min_size: float,
    minima: Floats,
    ordered: Floats,
    ends: Floats,
) -> float:
    """Return the least q(r) over the allowed r, or NaN if the passes run out.

    The current interval runs from a to b, and `ends` stacks the right ends of those to come.
    """
    lowest, highest, best, passes, depth = max(min_size - 1, 1.0), N - min_size, 1.0, 0, 0
    total, top = _survey(row, weights, -1.0, minima)
    a, b = (-1.0, 0.0, total, -1.0), (N, total, 0.0, top)
    if lowest + 8 <= _SHORT / 2:  # The few smallest entries usually hold the answer.
        below, found = 0.0, _gather(row, weights, minima, -1.0, top, int(lowest) + 8, ordered)
        for j in range(found):
            below += ordered[j]
            if lowest <= j <= highest:
                best = min(best, _quotient(float(j), below, total - below, N))
            if ordered[j] < ordered[found - 1]:
                a = float(j), below, total - below, ordered[j]
    while True:
        first, last = max(a[0] + 1, lowest), min(b[0] - 1, highest)
        count = b[0] - a[0]
        if first > last or _floor(first, last, a, b, N) >= best - _SLACK:
            pass
        elif count <= _SHORT:
            _survey(row, weights, a[3], minima)
            r, below, above = b[0], b[1], b[2]
            for j in range(
                _gather(row, weights, minima, a[3], b[3], int(count), ordered) - 1, -1, -1
            ):
                r, below, above = r - 1, below - ordered[j], above + ordered[j]
                if first <= r <= last:
                    best = min(best, _quotient(r, below, above, N))
        elif passes == _MOST_PASSES:
            return np.nan
        else:
            mean = (b[1] - a[1]) / count
            middle, passes = _split(row, weights, mean), passes + 1
            if a[0] < middle[0] < b[0]:
                if lowest <= middle[0] <= highest:
                    best = min(best, _quotient(middle[0], middle[1], middle[2], N))
                ends[depth, 0], ends[depth, 1], ends[depth, 2], ends[depth, 3] = b
                b, depth = middle, depth + 1
                continue
            # All entries lie on one side of their mean, so they are tied and P is straight.
            for r in (first, last):
                below, above = a[1] + mean * (r - a[0]), b[2] + mean * (b[0] - r)
                best = min(best, _quotient(r, below, above, N))
        if depth == 0:
            return max(best, 0.0)
        depth -= 1
        a, b = b, (ends[depth, 0], ends[depth, 1], ends[depth, 2], ends[depth, 3])


@kernel
def _search_rows(
    block: Floats,
    weights: Floats | None,
    N: float,
    min_size: float,
    minima: Floats,
    ordered: Floats,
    ends: Floats,
    out: Floats,
) -> None:
    for r in range(len(block)):
        out[r] = 1.0 - _least_quotient(block[r], weights, N, min_size, minima, ordered, ends)


def search_ceilings(block: Floats, weights: Floats | None, total: float, min_size: float) -> Floats:
    """Return each row's ceiling, or NaN where the row must be sorted instead."""
    ceilings, minima = np.empty(len(block)), np.empty(sum(divmod(block.shape[1], 8)))
    ordered, ends = np.empty(_SHORT + 1), np.empty((_MOST_PASSES, 4))
    _search_rows(block, weights, total - 1.0, float(min_size), minima, ordered, ends, ceilings)
    return ceilings
