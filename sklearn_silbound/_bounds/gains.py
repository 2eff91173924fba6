"""A point's gain at every cluster size, from its sorted row of distances.

At size k, let A be the mean of its k - 1 smallest distances to other points, and B the mean of the
rest. Its gain is 1 - A / B. Running sums from both ends of the sorted row give all sizes at once.

Allowed sizes are given as *spans*: an array with a row (least, most) for each stretch of sizes.

Unsigned indices spare Numba its check for negative ones, which keeps loops from vectorising.

With weights, a sorted row is a run of *pieces*, each a distance with the weight, or *mass*, that
lies at it. A cluster may end inside a piece, but there the gain is convex in 1 / size and has no
inner maximum (doc/proofs.rst). So only the ends of the pieces matter, and the limits on the size,
which are added as *cuts*.
"""

from typing import NamedTuple

import numpy as np

from .._core.jit import bisect, helper, kernel
from .._core.types import Floats, Ints
from .._core.validation import Weights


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


@helper
def positions_within(sizes: Floats, least: float, most: float) -> tuple[int, int]:
    """Return the start and the stop of the rising sizes that are from `least` to `most`."""
    first = np.intp(0)  # For a literal, Numba would compile `bisect` twice.
    start = bisect(sizes, first, len(sizes), least)
    stop = bisect(sizes, start, len(sizes), most)
    while stop < len(sizes) and sizes[stop] == most:
        stop += 1
    return start, stop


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
            start, stop = positions_within(row_sizes, spans[span, 0], spans[span, 1])
            allowed = gains[r, start:stop]
            for j in range(len(allowed)):
                highest_bits = max(highest_bits, np.float64(allowed[j]).view(np.int64))
        highest[r] = np.int64(highest_bits).view(np.float64)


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
