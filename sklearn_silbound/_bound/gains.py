"""The ceiling g(k) of a point in a cluster of size k, for every k, from a sorted row."""

import numpy as np

from .._jit import kernel
from .._types import Floats


@kernel
def _sorted_to_gains(block: Floats) -> None:
    n = block.shape[1]
    farthest = np.empty(n)
    for r in range(len(block)):
        row = block[r]
        below = above = 0.0
        for j in range(n - 1, -1, -1):
            above += row[j]
            farthest[j] = above
        for k in range(1, n):  # The k first entries are the point itself and its k - 1 nearest.
            below += row[k - 1]
            row[k - 1] = below
        row[0] = 0.0
        nearest, others = row[1:-1], farthest[2:]
        for j in range(len(nearest)):
            gain = 1.0 - nearest[j] * (n - 2.0 - j) / ((j + 1.0) * others[j])
            nearest[j] = gain if gain > 0.0 else 0.0  # 0 / 0 gives 0 as well.


def to_gains(block: Floats) -> None:
    """Overwrite a block, so that column k - 1 holds g(k) for k in 1..n - 1."""
    block.sort(axis=1)
    _sorted_to_gains(block)


def best_gains(gains: Floats, min_size: int) -> Floats:
    """Return each row's highest g(k) for k in min_size..n - min_size."""
    return gains[:, min_size - 1 : gains.shape[1] - min_size].max(axis=1)
