"""The ceiling for at most K clusters, by Lagrangian relaxation. doc/proofs.rst derives it.

A point in a cluster uses up 1 / size of a cluster, and all points together may use K. Drop that
limit, and charge a price p, the Lagrange multiplier, for each cluster that is used. Every point
then picks the size with its best gain - p / size. The sum of those values plus p K is a ceiling.

As p falls, a point's choice moves along the upper concave hull of its pairs (use, gain), taking
each edge once p is under the edge's slope. A table adds up the edges of all points by slope, on a
grid of multipliers. It does not involve K, so one sweep serves every K.
"""

from typing import NamedTuple

import numpy as np

from .._core.jit import helper, kernel
from .._core.types import Floats
from .._core.validation import Weights
from .gains import Gains, positions_within

#: The grid is the floats with 8 bits of mantissa, so a slope's place in it is the head of its bits.
#: Neighbouring multipliers differ by at most 1 / 256, which costs the ceiling at most 1 / 1024.
_DROPPED_BITS = 52 - 8
#: The head of the lowest multiplier. Leaving out those under it costs the ceiling at most as much.
_FIRST_HEAD = int(np.float64(2.0**-11).view(np.int64)) >> _DROPPED_BITS
#: A sum of uses that is over K by less than this share may be K but for rounding.
_ROUNDING = 1e-10
#: The columns of a table: what its edges gain, and what they use.
_GAINED = 0
_USED = 1


class Choices(NamedTuple):
    """What all points gain together, and how many clusters they use, under each multiplier."""

    gained: Floats
    used: Floats
    #: The weight of all points, in the unit of the table.
    total: float

    def bound(self, max_clusters: int) -> float:
        """Return the lowest ceiling on the ASW over the multipliers."""
        # Once K clusters suffice the ceiling only rises, and a high multiplier magnifies rounding.
        stop = np.count_nonzero(self.used > max_clusters * (1 + _ROUNDING)) + 1
        unused = max_clusters - self.used[:stop]
        heads = _FIRST_HEAD + np.arange(len(unused))
        multipliers = (heads << _DROPPED_BITS).view(np.float64)
        ceilings = self.gained[:stop] + multipliers * unused
        return float(ceilings.min() / self.total)


class EdgeTable:
    """The edges of the points' hulls, added up by their slopes.

    The grid suits points that weigh 1, so sizes are measured in the mean weight of a point.
    """

    def __init__(self, weights: Weights) -> None:
        self.unit = weights.total / weights.n_points
        self.total = weights.total / self.unit
        # No edge between whole sizes is steeper than this. A steeper one goes into the last row.
        steepest = np.float64(self.total * self.total)
        last_head = (int(steepest.view(np.int64)) >> _DROPPED_BITS) + 1
        self.edges = np.zeros((last_head - _FIRST_HEAD + 1, 2))

    def add(self, gains: Gains, spans: Floats, weights: Floats) -> None:
        """Add the hulls of some points over the allowed sizes, each times its weight."""
        hull = np.empty((2, gains.sizes.shape[1]))
        _add_hulls(gains.sizes, gains.gains, spans, self.unit, weights, *hull, self.edges)

    def choices(self, added_weight: float) -> Choices:
        """Return the choices of all points, of which those that were added may be a sample."""
        # Under a multiplier, the points take every edge that is at least as steep.
        taken = np.cumsum(self.edges[::-1].T, axis=1)[:, ::-1]
        taken = taken * (self.total / added_weight)
        return Choices(taken[_GAINED], taken[_USED], self.total)


@helper
def _extend_hull(
    sizes: Floats, gains: Floats, unit: float, hull_uses: Floats, hull_gains: Floats, top: int
) -> int:
    """Add sizes, from the largest down, to the rising part of a hull (Andrew's monotone chain).

    sizes, gains : rising sizes, all under those already added, and the gain at each
    unit : the unit of weight
    hull_uses, hull_gains : the hull's vertices
    top : the index of its last vertex, or -1 if it is empty. The new index is returned.
    """
    last_use = 0.0
    last_gain = -1.0
    if top >= 0:
        last_use = hull_uses[top]
        last_gain = hull_gains[top]
    for j in range(len(sizes) - 1, -1, -1):
        gain = gains[np.uint64(j)]
        if gain <= last_gain:  # Using more for no more gain never pays.
            continue
        use = unit / sizes[np.uint64(j)]

        # Drop each vertex at which the hull would not bend down. Products compare the slopes.
        while top > 0:
            previous_use = hull_uses[np.uint64(top - 1)]
            previous_gain = hull_gains[np.uint64(top - 1)]
            slope_after = (gain - last_gain) * (last_use - previous_use)
            slope_before = (last_gain - previous_gain) * (use - last_use)
            if slope_after < slope_before:
                break
            last_use = previous_use
            last_gain = previous_gain
            top -= 1

        # A higher gain for the same use replaces the last vertex.
        if top < 0 or use > last_use:
            top += 1
        hull_uses[np.uint64(top)] = last_use = use
        hull_gains[np.uint64(top)] = last_gain = gain
    return top


@kernel
def _add_hulls(
    sizes: Floats,
    gains: Floats,
    spans: Floats,
    unit: float,
    weights: Floats,
    hull_uses: Floats,
    hull_gains: Floats,
    edges: Floats,
) -> None:
    """Find each row's hull, and add its edges to a table.

    sizes, gains : as in `Gains`
    spans : the allowed sizes
    unit : the unit of weight
    weights : how much each row counts
    hull_uses, hull_gains : room for a vertex at each size
    edges : the table, with a row for each multiplier of the grid
    """
    for r in range(len(gains)):
        row_sizes = sizes[min(r, len(sizes) - 1)]
        top = np.intp(-1)
        for span in range(len(spans) - 1, -1, -1):
            start, stop = positions_within(row_sizes, spans[span, 0], spans[span, 1])
            top = _extend_hull(
                row_sizes[start:stop], gains[r, start:stop], unit, hull_uses, hull_gains, top
            )

        for vertex in range(top):
            used = hull_uses[vertex + 1] - hull_uses[vertex]
            gained = hull_gains[vertex + 1] - hull_gains[vertex]
            head = int(np.float64(gained / used).view(np.int64)) >> _DROPPED_BITS
            place = min(head - _FIRST_HEAD, len(edges) - 1)
            if place >= 0:  # No multiplier of the grid takes a flatter edge.
                edges[place, _GAINED] += weights[r] * gained
                edges[place, _USED] += weights[r] * used

        # The hull starts at the largest size, which is taken under any multiplier.
        if top >= 0:
            edges[-1, _GAINED] += weights[r] * hull_gains[0]
            edges[-1, _USED] += weights[r] * hull_uses[0]
