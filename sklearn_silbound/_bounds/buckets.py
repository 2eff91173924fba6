"""Gains that are a little too high, from a histogram in place of a sort.

Each distance is shared out between the two edges of its bucket, so that its mean stays. That can
only lower a sum of the nearest and raise that of the farthest, and so only raise a gain
(doc/proofs.rst). The edges, with the masses that they got, then stand for the sorted row.

The edges are evenly spaced in the bits of a float, and so about evenly in its logarithm.
"""

import numpy as np
from numpy.typing import NDArray

from .._core.jit import summing_helper, summing_kernel
from .._core.types import Floats, Ints
from .gains import Gains, gains_of_pieces

#: More buckets give a tighter ceiling. The tallies of this many still fit the fastest cache.
N_BUCKETS = 768
#: Distances under this share of their row's mean are all in the first bucket, which starts at 0.
_NEGLIGIBLE = 2.0**-11
#: The two things that are tallied for a bucket.
_MASS = 0
_SUM = 1


def bucket_gains(
    block: Floats, own: Ints, weights: Floats | None, total: float, spans: Floats
) -> Gains:
    """Return upper bounds on the gains of the points in columns `own`.

    The weights must be counts that sum to `total`, and copies of a point must be at distance 0.
    """
    edges, masses = np.empty((2, len(block), N_BUCKETS + 1))
    _share_out(block, own, weights, float(total), edges, masses)
    return gains_of_pieces(edges, masses, np.ones(len(block)), np.unique(spans))


@summing_helper
def _range_in_bits(row: Floats, weights: Floats | None, total: float) -> tuple[int, int]:
    """Return the bits of the upper edges of the first and of the last bucket."""
    least = np.uint64(2**63)
    most = np.uint64(0)
    row_sum = 0.0
    for j in range(len(row)):
        bits = np.float64(row[j]).view(np.uint64)
        # Less one, a distance of 0 wraps round to the top. So this finds the least positive one.
        least = min(least, bits - np.uint64(1))
        most = max(most, bits)
        weight = 1.0 if weights is None else weights[j]
        row_sum += row[j] * weight
    negligible = np.float64(row_sum / total * _NEGLIGIBLE).view(np.uint64)
    return int(min(max(least, negligible), most)), int(most)


@summing_helper
def _tally(
    row: Floats, weights: Floats | None, buckets: NDArray[np.uint32], tallies: Floats
) -> None:
    """Add up the mass and the weighted distances of each bucket.

    Even and odd columns have tallies of their own, so that a run of equal distances waits less
    for its own last addition.
    """
    tallies.fill(0.0)
    for j in range(len(row)):
        weight = 1.0 if weights is None else weights[j]
        bucket = buckets[j]
        # Reading both before writing either lets the compiler handle them as one pair.
        mass = tallies[j & 1, bucket, _MASS] + weight
        summed = tallies[j & 1, bucket, _SUM] + weight * row[j]
        tallies[j & 1, bucket, _MASS] = mass
        tallies[j & 1, bucket, _SUM] = summed


@summing_kernel
def _share_out(
    block: Floats, own: Ints, weights: Floats | None, total: float, edges: Floats, masses: Floats
) -> None:
    """Move each row's distances to the edges of their buckets.

    block : whole rows of distances
    own : the column of each row's own point
    weights : the count of each column, or None for 1
    total : the sum of the counts
    edges, masses : get each row's N_BUCKETS + 1 rising edges, and the mass at each
    """
    buckets = np.empty(block.shape[1], np.uint32)
    tallies = np.empty((2, N_BUCKETS, 2))
    for r in range(len(block)):
        row = block[r]
        least, most = _range_in_bits(row, weights, total)
        step = (most - least) // (N_BUCKETS - 1) + 1

        # Finding the buckets vectorises, so it is kept apart from the tallying, which cannot.
        for j in range(len(row)):
            position = (np.float64(row[j]).view(np.int64) - least) * (1 / step) + 1
            buckets[j] = np.int32(min(max(position, 0.0), N_BUCKETS - 1.0))
        _tally(row, weights, buckets, tallies)
        tallies[0, buckets[own[r]], _MASS] -= 1.0  # A point is not its own mate.

        # An edge gets mass from the bucket below it and from the bucket above it.
        low = 0.0
        from_below = 0.0
        for bucket in range(N_BUCKETS):
            high = np.int64(min(least + bucket * step, most)).view(np.float64)
            mass = tallies[0, bucket, _MASS] + tallies[1, bucket, _MASS]
            summed = tallies[0, bucket, _SUM] + tallies[1, bucket, _SUM]
            to_high = 0.0
            if high > low:
                keeping_the_sum = (summed - mass * low) / (high - low)
                to_high = min(max(keeping_the_sum, 0.0), mass)
            edges[r, bucket] = low
            masses[r, bucket] = from_below + mass - to_high
            low = high
            from_below = to_high
        edges[r, N_BUCKETS] = low
        masses[r, N_BUCKETS] = from_below
