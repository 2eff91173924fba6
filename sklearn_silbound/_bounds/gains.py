"""A point's gain g, its ceiling in a cluster of a given size, for every size from a sorted row."""

from typing import NamedTuple

import numpy as np

from .._core.jit import helper, kernel
from .._core.types import Floats


@helper
def _cumulate(row: Floats, near: Floats, far: Floats) -> None:
    """Sum a sorted row from its start to each entry, and from each entry to its end.

    The far sums are kept apart, since the total less the near sums would cancel. Taking two
    entries at a time halves the chain of additions that wait for each other.
    """
    n, one = np.uint64(len(row)), np.uint64(1)
    below = above = 0.0
    for pair in range(len(row) // 2):
        i = np.uint64(2 * pair)
        j = n - one - i
        a, b, c, d = row[i], row[i + one], row[j], row[j - one]
        near[i], below = below + a, below + (a + b)
        far[j], above = above + c, above + (c + d)
        near[i + one], far[j - one] = below, above


@kernel
def _sorted_to_gains(block: Floats, odds: Floats, near: Floats, far: Floats) -> None:
    """Column 0 is the point's zero distance to itself, which is g(1) as it stands."""
    for r in range(len(block)):
        _cumulate(block[r], near, far)
        gains, nearest, others = block[r, 1:-1], near[1:], far[2:]
        for j in range(len(gains)):
            gain = 1.0 - nearest[j] * odds[j] / others[j]
            gains[j] = gain if gain > 0.0 else 0.0  # 0 / 0 gives 0 as well.


@kernel
def _highest(sizes: Floats, gains: Floats, spans: Floats, out: Floats) -> None:
    for r in range(len(gains)):
        own, top = sizes[min(r, len(sizes) - 1)], np.int64(0)
        for span in range(len(spans)):
            ends = (
                np.searchsorted(own, spans[span, 0]),
                np.searchsorted(own, spans[span, 1], "right"),
            )
            values = gains[r, ends[0] : ends[1]]
            for j in range(len(values)):  # As bits, since only an integer's maximum vectorises.
                top = max(top, np.float64(values[j]).view(np.int64))
        out[r] = np.int64(top).view(np.float64)


class Gains(NamedTuple):
    """gains[r, j] is point r's gain at sizes[r, j]. Sizes rise, and one row may serve all."""

    sizes: Floats
    gains: Floats

    def best(self, spans: Floats) -> Floats:
        """Return each point's highest gain over these stretches of sizes."""
        out = np.empty(len(self.gains))
        _highest(self.sizes, self.gains, spans, out)
        return out


def plain_gains(block: Floats) -> Gains:
    """Overwrite a block of unweighted distances with its gains."""
    block.sort(axis=1)
    n = block.shape[1]
    sizes = np.arange(1.0, n)
    _sorted_to_gains(block, (n - 1 - sizes) / sizes, np.empty(n), np.empty(n))
    return Gains(sizes[None], block)
