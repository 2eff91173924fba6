"""A point's gain at every cluster size, from its sorted row of distances.

At size k, let A be the mean of its k - 1 smallest distances to other points, and B the mean of the
rest. Its gain is 1 - A / B. Running sums from both ends of the sorted row give all sizes at once.

Allowed sizes are given as *spans*: an array with a row (least, most) for each stretch of sizes.

Unsigned indices spare Numba its check for negative ones, which keeps loops from vectorising.
"""

from typing import NamedTuple

import numpy as np

from .._core.jit import helper, kernel
from .._core.types import Floats


class Gains(NamedTuple):
    """gains[r, j] is point r's gain at sizes[r, j]. Sizes rise, and one row may serve all."""

    sizes: Floats
    gains: Floats

    def best(self, spans: Floats) -> Floats:
        """Return each point's highest gain over these stretches of sizes."""
        highest = np.empty(len(self.gains))
        _find_highest(self.sizes, self.gains, spans, highest)
        return highest


def plain_gains(block: Floats) -> Gains:
    """Overwrite a block of whole rows of unweighted distances with its gains."""
    block.sort(axis=1)
    n = block.shape[1]
    sizes = np.arange(1.0, n)
    n_mates = np.arange(1.0, n - 1)
    outsiders_per_mate = (n - 1 - n_mates) / n_mates
    _sorted_to_gains(block, outsiders_per_mate, np.empty(n), np.empty(n))
    return Gains(sizes[None], block)


@helper
def _sum_from_both_ends(row: Floats, near_sums: Floats, far_sums: Floats) -> None:
    """Set near_sums[j] to the sum of row[: j + 1], and far_sums[j] to that of row[j:].

    The far sums are kept apart, since the total less the near sums would cancel. Taking two
    entries at a time halves the chain of additions that wait for each other. In a row of odd
    length that leaves out the two sums of the whole row, which no gain needs.
    """
    n = np.uint64(len(row))
    one = np.uint64(1)
    near = 0.0
    far = 0.0
    for pair in range(len(row) // 2):
        low = np.uint64(2 * pair)
        high = n - one - low
        nearest, next_nearest = row[low], row[low + one]
        farthest, next_farthest = row[high], row[high - one]
        near_sums[low] = near + nearest
        far_sums[high] = far + farthest
        near += nearest + next_nearest
        far += farthest + next_farthest
        near_sums[low + one] = near
        far_sums[high - one] = far


@kernel
def _sorted_to_gains(
    block: Floats, outsiders_per_mate: Floats, near_sums: Floats, far_sums: Floats
) -> None:
    """Replace column k - 1 of each sorted row with the gain at size k.

    Column 0 is the point's zero distance to itself, which is also its gain in a singleton.

    block : the sorted rows, each of n distances
    outsiders_per_mate : (n - k) / (k - 1) for k from 2 on. It turns a ratio of sums into A / B.
    near_sums, far_sums : room for n numbers each
    """
    for r in range(len(block)):
        _sum_from_both_ends(block[r], near_sums, far_sums)
        gains = block[r, 1:-1]
        to_mates = near_sums[1:]
        to_outsiders = far_sums[2:]
        for j in range(len(gains)):
            gain = 1.0 - to_mates[j] * outsiders_per_mate[j] / to_outsiders[j]
            gains[j] = gain if gain > 0.0 else 0.0  # 0 / 0 gives 0 as well.


@kernel
def _find_highest(sizes: Floats, gains: Floats, spans: Floats, highest: Floats) -> None:
    """Find each row's highest gain at an allowed size.

    sizes, gains : as in `Gains`
    spans : the allowed sizes
    highest : gets the result for each row
    """
    for r in range(len(gains)):
        row_sizes = sizes[min(r, len(sizes) - 1)]
        # Floats from 0 on are ordered as their bits are, and only an integer's maximum vectorises.
        highest_bits = np.int64(0)
        for span in range(len(spans)):
            start = np.searchsorted(row_sizes, spans[span, 0])
            stop = np.searchsorted(row_sizes, spans[span, 1], "right")
            allowed = gains[r, start:stop]
            for j in range(len(allowed)):
                highest_bits = max(highest_bits, np.float64(allowed[j]).view(np.int64))
        highest[r] = np.int64(highest_bits).view(np.float64)
