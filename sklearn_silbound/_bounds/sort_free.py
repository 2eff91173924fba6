"""Each point's ceiling without a sort, by branch and bound. doc/proofs.rst proves the bound.

Let P(r) be the sum of the r smallest of a point's N distances to others, and T(r) the sum of the
rest. With r mates its gain is 1 - q(r), where the *quotient* is q(r) = (P / r) / (T / (N - r)). So
its ceiling comes from the least quotient over the allowed r.

One pass over the row with a threshold t, a *split*, gives an exact point of the convex function P,
and a tangent of slope t there. Between two splits P lies above both tangents, which bounds q from
below. An interval that cannot beat the best q so far is dropped, a short one is sorted, and any
other is split at its mean. A few passes usually settle a row, and each of them vectorises.

A row also holds the point's zero distance to itself, so r is one less than a count of entries.
A whole weight counts its entry that many times.
"""

from typing import NamedTuple

import numpy as np

from .._core.jit import helper, kernel, summing_helper
from .._core.thresholds import THRESHOLDS
from .._core.types import Floats

#: An interval must beat the best quotient by this much. Otherwise rounding would keep every
#: interval of a nearly constant row alive.
_SLACK = 1e-13
#: The entries of a group, whose minimum lets `_gather` skip them all.
_GROUP = 8
#: The search begins by sorting the fewest mates that are allowed, and this many entries more.
_FIRST_LOOK = 8
#: A threshold under every distance.
_UNDER_ALL = -1.0


class Split(NamedTuple):
    """A row parted at a threshold: r, P(r) and T(r)."""

    mates: float
    near_sum: float
    far_sum: float
    threshold: float


def search_ceilings(block: Floats, weights: Floats | None, total: float, min_size: float) -> Floats:
    """Return each row's ceiling, or NaN where the row must be sorted instead.

    The weights must be counts that sum to `total`, and copies of a point must be at distance 0.
    """
    n_groups, n_left_over = divmod(block.shape[1], _GROUP)
    minima = np.empty(n_groups + n_left_over)
    gathered = np.empty(THRESHOLDS.short_interval + 1)
    pending = np.empty((THRESHOLDS.most_passes, len(Split._fields)))
    ceilings = np.empty(len(block))
    _search_rows(block, weights, total - 1.0, float(min_size), minima, gathered, pending, ceilings)
    return ceilings


@summing_helper
def _survey(row: Floats, weights: Floats | None, low: float, minima: Floats) -> tuple[float, float]:
    """Return the row's sum and maximum, and note each group's least entry above `low` in `minima`.

    A group is `_GROUP` evenly spaced entries, or one of those left over. The minima let gathering
    skip most of the row, however the points are ordered.
    """
    n_groups = len(row) // _GROUP
    total = 0.0
    # Floats from 0 on are ordered as their bits are, and only an integer's maximum vectorises.
    largest_bits = np.int64(0)
    for group in range(n_groups):
        least = np.inf
        most = 0.0
        subtotal = 0.0
        for entry in range(_GROUP):
            j = np.uint64(group + entry * n_groups)
            distance = row[j]
            subtotal += distance if weights is None else distance * weights[j]
            # Written as choices, these compile to single instructions. min and max do not.
            most = distance if distance > most else most
            distance = distance if distance > low else np.inf
            least = distance if distance < least else least
        minima[group] = least
        total += subtotal
        largest_bits = max(largest_bits, np.float64(most).view(np.int64))
    for left_over in range(_GROUP * n_groups, len(row)):
        distance = row[left_over]
        minima[left_over - (_GROUP - 1) * n_groups] = distance if distance > low else np.inf
        total += distance if weights is None else distance * weights[left_over]
        largest_bits = max(largest_bits, np.float64(distance).view(np.int64))
    return total, np.int64(largest_bits).view(np.float64)


@summing_helper
def _split(row: Floats, weights: Floats | None, threshold: float) -> Split:
    """Take the entries up to the threshold as the point's cluster."""
    size = 0.0
    near_sum = 0.0
    far_sum = 0.0
    for j in range(len(row)):
        weight = 1.0 if weights is None else weights[j]
        # As a factor, since sums of conditional terms do not vectorise.
        is_near = 1.0 if row[j] <= threshold else 0.0
        size += is_near * weight
        near_sum += is_near * weight * row[j]
        far_sum += (1.0 - is_near) * weight * row[j]
    return Split(size - 1.0, near_sum, far_sum, threshold)


@helper
def _gather(
    row: Floats,
    weights: Floats | None,
    minima: Floats,
    low: float,
    high: float,
    room: int,
    gathered: Floats,
) -> int:
    """Sort the smallest entries above `low` and up to `high` by insertion, and count them.

    minima : what `_survey` noted for this `low`
    room : the most entries to keep
    gathered : gets them, and has one place to spare
    """
    n_groups = len(row) // _GROUP
    count = 0
    for group in range(len(minima)):
        if minima[group] > high:
            continue
        first = group
        n_entries = _GROUP
        if group >= n_groups:
            first = group + (_GROUP - 1) * n_groups
            n_entries = 1
        for entry in range(n_entries):
            j = first + entry * n_groups
            distance = row[j]
            copies = 1.0 if weights is None else weights[j]
            while (distance > low) & (distance <= high) & (copies > 0):
                position = count
                while position > 0 and gathered[position - 1] > distance:
                    gathered[position] = gathered[position - 1]
                    position -= 1
                gathered[position] = distance
                count = min(count + 1, room)
                copies -= 1
                if count == room:  # Only something smaller than the last can still get in.
                    high = _just_under(gathered[room - 1])
    return count


@helper
def _just_under(distance: float) -> float:
    """Return the next lower float. The product finds it, and for 0 the difference does."""
    return distance * (1 - 2.0**-53) - 5e-324


@helper
def _quotient(mates: float, near_sum: float, far_sum: float, n_others: float) -> float:
    """Return q, which is 1 where all distances are 0."""
    if far_sum > 0:
        return near_sum * (n_others - mates) / (mates * far_sum)
    return 1.0


@helper
def _lower_bound(left: Split, right: Split, first: float, last: float, n_others: float) -> float:
    """Bound q from below for `first` to `last` mates, by the tangents at the splits around them.

    Along a straight line q is least at one of its ends. So three values settle it: the ends of the
    interval, and the crossing of the tangents.
    """
    left_slope = max(left.threshold, 0.0)
    right_slope = right.threshold
    crossing = first
    if right_slope > left_slope:
        above_tangent = right.near_sum - left.near_sum - left_slope * (right.mates - left.mates)
        crossing = right.mates - above_tangent / (right_slope - left_slope)
        crossing = min(max(crossing, first), last)
    least = 1.0
    for mates in (first, crossing, last):
        least_added = left_slope * (mates - left.mates)
        most_removed = right_slope * (right.mates - mates)
        near_sum = max(left.near_sum + least_added, right.near_sum - most_removed)
        far_sum = min(left.far_sum - least_added, right.far_sum + most_removed)
        least = min(least, _quotient(mates, near_sum, far_sum, n_others))
    return least


@helper
def _least_of_sorted(
    gathered: Floats, count: int, right: Split, first: float, last: float, n_others: float
) -> float:
    """Return the least q for `first` to `last` mates, from the `count` entries before `right`."""
    mates = right.mates
    near_sum = right.near_sum
    far_sum = right.far_sum
    least = 1.0
    for j in range(count - 1, -1, -1):
        mates -= 1
        near_sum -= gathered[j]
        far_sum += gathered[j]
        if first <= mates <= last:
            least = min(least, _quotient(mates, near_sum, far_sum, n_others))
    return least


@helper
def _least_of_tied(
    distance: float, left: Split, right: Split, first: float, last: float, n_others: float
) -> float:
    """Return the least q for `first` to `last` mates, where all entries are this one distance."""
    least = 1.0
    for mates in (first, last):
        near_sum = left.near_sum + distance * (mates - left.mates)
        far_sum = right.far_sum + distance * (right.mates - mates)
        least = min(least, _quotient(mates, near_sum, far_sum, n_others))
    return least


@helper
def _least_quotient(
    row: Floats,
    weights: Floats | None,
    n_others: float,
    min_size: float,
    minima: Floats,
    gathered: Floats,
    pending: Floats,
) -> float:
    """Return the row's least q, or NaN if the passes run out. `_search_rows` has the arguments."""
    fewest_mates = max(min_size - 1, 1.0)
    most_mates = n_others - min_size
    short_interval = len(gathered) - 1
    total, largest = _survey(row, weights, _UNDER_ALL, minima)
    left = Split(-1.0, 0.0, total, _UNDER_ALL)
    right = Split(n_others, total, 0.0, largest)
    best = 1.0

    # The few smallest entries usually hold the answer, which then drops most intervals at once.
    if fewest_mates + _FIRST_LOOK <= short_interval / 2:
        room = int(fewest_mates) + _FIRST_LOOK
        found = _gather(row, weights, minima, _UNDER_ALL, largest, room, gathered)
        near_sum = 0.0
        for mates in range(found):
            near_sum += gathered[mates]
            if fewest_mates <= mates <= most_mates:
                best = min(best, _quotient(float(mates), near_sum, total - near_sum, n_others))
            # The last distance may have ties that found no room, so it is no threshold.
            if gathered[mates] < gathered[found - 1]:
                left = Split(float(mates), near_sum, total - near_sum, gathered[mates])

    # Go through the intervals from left to right. `pending` stacks the right ends of those to come.
    n_passes = 0
    n_pending = 0
    while True:
        first = max(left.mates + 1, fewest_mates)
        last = min(right.mates - 1, most_mates)
        count = right.mates - left.mates
        if first > last or _lower_bound(left, right, first, last, n_others) >= best - _SLACK:
            pass
        elif count <= short_interval:
            low, high = left.threshold, right.threshold
            _survey(row, weights, low, minima)
            found = _gather(row, weights, minima, low, high, int(count), gathered)
            best = min(best, _least_of_sorted(gathered, found, right, first, last, n_others))
        elif n_passes == len(pending):
            return np.nan
        else:
            mean = (right.near_sum - left.near_sum) / count
            middle = _split(row, weights, mean)
            n_passes += 1
            if left.mates < middle.mates < right.mates:
                if fewest_mates <= middle.mates <= most_mates:
                    quotient = _quotient(middle.mates, middle.near_sum, middle.far_sum, n_others)
                    best = min(best, quotient)
                _store(right, pending, n_pending)
                n_pending += 1
                right = middle
                continue
            # All entries lie on one side of their mean, so they are tied.
            best = min(best, _least_of_tied(mean, left, right, first, last, n_others))

        if n_pending == 0:
            return max(best, 0.0)
        n_pending -= 1
        left = right
        right = _load(pending, n_pending)


@helper
def _store(split: Split, stack: Floats, place: int) -> None:
    stack[place, 0], stack[place, 1], stack[place, 2], stack[place, 3] = split


@helper
def _load(stack: Floats, place: int) -> Split:
    return Split(stack[place, 0], stack[place, 1], stack[place, 2], stack[place, 3])


@kernel
def _search_rows(
    block: Floats,
    weights: Floats | None,
    n_others: float,
    min_size: float,
    minima: Floats,
    gathered: Floats,
    pending: Floats,
    ceilings: Floats,
) -> None:
    """Find the ceiling of each row.

    block : whole rows of distances
    weights : the count of each column, or None for 1
    n_others : N, the number of points less one
    min_size : the least size of a cluster
    minima : room for a number for each group of a row
    gathered : room for the longest interval that is sorted, and one number more
    pending : room for a `Split` for each pass that is allowed
    ceilings : gets the results, with NaN for a row that needs more passes
    """
    for r in range(len(block)):
        least = _least_quotient(block[r], weights, n_others, min_size, minima, gathered, pending)
        ceilings[r] = 1.0 - least
