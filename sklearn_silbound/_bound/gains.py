"""The ceiling g(k) of a point in a cluster of size k, for every k, from a sorted row."""

import numpy as np

from .._base.jit import helper, kernel
from .._base.types import Floats


@helper
def _cumulate(row: Floats, near: Floats, far: Floats) -> None:
    """Sum a sorted row from its start to each place, and from each place to its end.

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


def to_gains(block: Floats) -> None:
    """Overwrite a block, so that column k - 1 holds g(k) for k in 1..n - 1."""
    block.sort(axis=1)
    n = block.shape[1]
    nearer = np.arange(1.0, n - 1)
    _sorted_to_gains(block, (n - 1 - nearer) / nearer, np.empty(n), np.empty(n))


def best_gains(gains: Floats, min_size: int) -> Floats:
    """Return each row's highest g(k) for k in min_size..n - min_size."""
    return gains[:, min_size - 1 : gains.shape[1] - min_size].max(axis=1)
