"""The gains of points whose neighbours have weights.

A sorted row is a run of pieces, each a distance with a mass. A cluster may end inside a piece, but
there g is convex in 1 / size and has no inner maximum (doc/proofs.rst). So only the ends of the
pieces matter, and the limits on the size, which are added as cuts.
"""

import numpy as np

from .._core.jit import helper, kernel
from .._core.types import Floats, Ints
from .._core.validation import Weights
from .gains import Gains


@helper
def _gain(near: float, mates: float, far_mean: float) -> float:
    gain = 1.0 - near / mates / far_mean
    return gain if gain > 0.0 else 0.0  # 0 / 0 gives 0 as well.


@kernel
def _fill_gains(
    values: Floats, masses: Floats, selves: Floats, cuts: Floats, sizes: Floats, gains: Floats
) -> None:
    n = values.shape[1]
    far, rest = np.zeros(n + 1), np.zeros(n + 1)
    for r in range(len(values)):
        itself, above, outside = selves[r], 0.0, 0.0
        for j in range(n - 1, -1, -1):
            above, outside = above + values[r, j] * masses[r, j], outside + masses[r, j]
            far[j], rest[j] = above, outside
        near, mates, cut = 0.0, 0.0, 0
        for j in range(n):
            value, mass, size, out = values[r, j], masses[r, j], itself + mates, np.uint64(j + cut)
            sizes[r, out], gains[r, out] = size, _gain(near, mates, far[j] / rest[j])
            while cut < len(cuts) and (cuts[cut] <= itself + (mates + mass) or j == n - 1):
                part = min(max(cuts[cut] - size, 0.0), mass)
                outside = rest[j + 1] + (mass - part)
                far_mean = (far[j + 1] + (mass - part) * value) / outside if outside else value
                sizes[r, j + cut + 1] = max(cuts[cut], size)
                gains[r, j + cut + 1] = _gain(near + part * value, mates + part, far_mean)
                cut += 1
            near, mates = near + value * mass, mates + mass


def gains_of_pieces(values: Floats, masses: Floats, selves: Floats, cuts: Floats) -> Gains:
    """Return the gains of rows of rising values with masses, for points that weigh `selves`."""
    sizes, gains = np.empty((2, len(values), values.shape[1] + len(cuts)))
    _fill_gains(values, masses, selves, cuts, sizes, gains)
    return Gains(sizes, gains)


def weighted_gains(
    block: Floats, own: Ints, weights: Weights, to_copies: Floats, cuts: Floats
) -> Gains:
    """Return the gains of the points in columns `own`, at the rising `cuts` among other sizes."""
    # Once the point itself is taken out of its column, the mass that is left is its copies.
    block[np.arange(len(own)), own] = to_copies
    selves = weights.take(own).own
    order = block.argsort(axis=1)
    masses = weights.values[order]
    masses[order == own[:, None]] -= selves
    del order
    block.sort(axis=1)
    return gains_of_pieces(block, masses, selves, cuts)
