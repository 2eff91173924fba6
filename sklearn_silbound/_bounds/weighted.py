"""The gains of points whose neighbours have weights.

A sorted row is a run of *pieces*, each a distance with the weight, or *mass*, that lies at it. A
cluster may end inside a piece, but there the gain is convex in 1 / size and has no inner maximum
(doc/proofs.rst). So only the ends of the pieces matter, and the limits on the size, which are
added as *cuts*.
"""

import numpy as np

from .._core.jit import helper, kernel
from .._core.types import Floats, Ints
from .._core.validation import Weights
from .gains import Gains


def weighted_gains(
    block: Floats, own: Ints, weights: Weights, to_copies: Floats, cuts: Floats
) -> Gains:
    """Return the gains of the points in columns `own`, at the rising `cuts` among other sizes.

    The block is overwritten. `to_copies` holds each of these points' distance to its copies.
    """
    # Once the point itself is taken out of its column, the mass that is left is its copies.
    block[np.arange(len(own)), own] = to_copies
    own_weights = weights.take(own).own
    order = block.argsort(axis=1)
    masses = weights.values[order]
    masses[order == own[:, None]] -= own_weights
    del order  # It is as large as the block, and the gains need that room.
    block.sort(axis=1)
    return gains_of_pieces(block, masses, own_weights, cuts)


def gains_of_pieces(distances: Floats, masses: Floats, own_weights: Floats, cuts: Floats) -> Gains:
    """Return the gains at the start of each piece and at each cut. See `_fill_gains`."""
    n_rows, n_pieces = distances.shape
    sizes, gains = np.empty((2, n_rows, n_pieces + len(cuts)))
    _fill_gains(distances, masses, own_weights, cuts, sizes, gains)
    return Gains(sizes, gains)


@helper
def _gain(near_sum: float, near_mass: float, far_mean: float) -> float:
    """Return 1 - A / B, where A is near_sum / near_mass and B is far_mean."""
    gain = 1.0 - near_sum / near_mass / far_mean
    return gain if gain > 0.0 else 0.0  # 0 / 0 gives 0 as well.


@kernel
def _fill_gains(
    distances: Floats,
    masses: Floats,
    own_weights: Floats,
    cuts: Floats,
    sizes: Floats,
    gains: Floats,
) -> None:
    """Let each point's cluster grow piece by piece, and note its size and gain on the way.

    distances : for each point, the rising distances of its pieces
    masses : the weight of each piece, without the point itself
    own_weights : the weight of each point itself, which counts towards its cluster's size
    cuts : rising sizes at which the gain is wanted too
    sizes, gains : get the results, with a column for each piece and for each cut
    """
    n_pieces = distances.shape[1]
    far_sums = np.zeros(n_pieces + 1)
    far_masses = np.zeros(n_pieces + 1)
    for r in range(len(distances)):
        # What lies outside is summed from the far end, since a difference of totals would cancel.
        far_sum = 0.0
        far_mass = 0.0
        for j in range(n_pieces - 1, -1, -1):
            far_sum += distances[r, j] * masses[r, j]
            far_mass += masses[r, j]
            far_sums[j] = far_sum
            far_masses[j] = far_mass

        own_weight = own_weights[r]
        near_sum = 0.0
        near_mass = 0.0
        cut = 0
        for j in range(n_pieces):
            distance = distances[r, j]
            mass = masses[r, j]
            size = own_weight + near_mass
            column = np.uint64(j + cut)
            sizes[r, column] = size
            gains[r, column] = _gain(near_sum, near_mass, far_sums[j] / far_masses[j])

            # The last piece also takes the cuts that lie beyond the whole mass.
            is_last = j == n_pieces - 1
            while cut < len(cuts) and (cuts[cut] <= own_weight + (near_mass + mass) or is_last):
                taken = min(max(cuts[cut] - size, 0.0), mass)
                left_out = mass - taken
                far_mass = far_masses[j + 1] + left_out
                far_mean = distance
                if far_mass:
                    far_mean = (far_sums[j + 1] + left_out * distance) / far_mass
                gain = _gain(near_sum + taken * distance, near_mass + taken, far_mean)
                sizes[r, j + cut + 1] = max(cuts[cut], size)
                gains[r, j + cut + 1] = gain
                cut += 1

            near_sum += distance * mass
            near_mass += mass
