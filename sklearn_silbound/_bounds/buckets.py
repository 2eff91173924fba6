"""Gains that are a little too high, from a histogram in place of a sort.

Each distance is shared out between the two edges of its bucket, so that its mean stays. That can
only lower a sum of the nearest and raise that of the farthest. The edges are evenly spaced in the
bits of a float, and so about evenly in its logarithm.
"""

import numpy as np

from .._core.jit import summing_helper, summing_kernel
from .._core.types import Floats, Ints
from .gains import Gains
from .weighted import gains_of_pieces

_BUCKETS = 768
#: Distances under this share of their row's mean are all in the first bucket, which starts at 0.
_NEGLIGIBLE = 2.0**-11


@summing_helper
def _range_in_bits(row: Floats, weights: Floats | None, total: float) -> tuple[int, int]:
    least, most, mean = np.uint64(2**63), np.uint64(0), 0.0
    for j in range(len(row)):
        bits = np.float64(row[j]).view(np.uint64)
        least, most = min(least, bits - np.uint64(1)), max(most, bits)  # 0 wraps round.
        mean += row[j] if weights is None else row[j] * weights[j]
    floor = np.float64(mean / total * _NEGLIGIBLE).view(np.uint64)
    return int(min(max(least, floor), most)), int(most)


@summing_kernel
def _share_out(
    block: Floats, own: Ints, weights: Floats | None, total: float, edges: Floats, masses: Floats
) -> None:
    indices, tallies = np.empty(block.shape[1], np.uint32), np.empty((2, _BUCKETS, 2))
    for r in range(len(block)):
        row = block[r]
        least, most = _range_in_bits(row, weights, total)
        step = (most - least) // (_BUCKETS - 1) + 1
        for j in range(len(row)):
            position = (np.float64(row[j]).view(np.int64) - least) * (1 / step) + 1
            indices[j] = np.int32(min(max(position, 0.0), _BUCKETS - 1.0))
        tallies.fill(0.0)
        for j in range(len(row)):  # In two sets, so that a run of equal values waits less.
            weight, bucket = 1.0 if weights is None else weights[j], indices[j]
            count = tallies[j & 1, bucket, 0] + weight
            summed = tallies[j & 1, bucket, 1] + weight * row[j]
            tallies[j & 1, bucket, 0], tallies[j & 1, bucket, 1] = count, summed
        tallies[0, indices[own[r]], 0] -= 1.0
        low = carried = 0.0
        for b in range(_BUCKETS):
            high = np.int64(min(least + b * step, most)).view(np.float64)
            count, summed = tallies[0, b, 0] + tallies[1, b, 0], tallies[0, b, 1] + tallies[1, b, 1]
            upper = (
                min(max((summed - count * low) / (high - low), 0.0), count) if high > low else 0.0
            )
            edges[r, b], masses[r, b], low, carried = low, carried + count - upper, high, upper
        edges[r, _BUCKETS], masses[r, _BUCKETS] = low, carried


def bucket_gains(
    block: Floats, own: Ints, weights: Floats | None, total: float, spans: Floats
) -> Gains:
    """Return upper bounds on the gains of the points in columns `own`.

    Weights must be whole, and copies of a point must be at distance 0.
    """
    edges, masses = np.empty((2, len(block), _BUCKETS + 1))
    _share_out(block, own, weights, float(total), edges, masses)
    return gains_of_pieces(edges, masses, np.ones(len(block)), np.unique(spans))
